//! Turns an array of structs that stays in memory into one array for each field, without the padding and the fields
//! that nothing reads.
//!
//! ```text
//!     $s = slot 16*N; load $s + 16*%i + 8     =>     $total = slot 8*N; load $total + 8*%i
//! ```
//!
//! Each field can then be placed by itself. Every access must be a load or a store within one field, or a fill of
//! whole elements. Preserves the CFG.

use warpsmith_ir::analysis::SlotUses;
use warpsmith_ir::{
    Access, BinaryOp, Builder, EntityRef, Flags, Function, Inst, Loc, Module, Op, Slot, Type, Value,
};

use crate::flow::Flow;
use crate::indexed::{IndexedAccesses, gcd};
use crate::pass::Changed;
use crate::pattern::Pattern;

/// With more fields than this the element is itself an array, which is better left whole.
const MAX_FIELDS: usize = 8;

struct Layout {
    element_bytes: u32,
    fields: Vec<Field>,
}

#[derive(Clone, Copy)]
struct Field {
    start: u32,
    end: u32,
    is_read: bool,
    /// Its array, unless nothing reads it.
    array: Option<Slot>,
}

impl Field {
    fn stride_bytes(&self) -> u32 {
        (self.end - self.start).next_power_of_two()
    }
}

pub(crate) fn split_fields(func: &mut Function, module: &Module, flow: &Flow) -> Changed {
    let uses = flow.slot_uses(func);
    let indexed = flow.indexed(func, module);
    let mut layouts: Vec<Option<Layout>> =
        func.slots().map(|slot| find_layout(func, uses, indexed, slot)).collect();
    if layouts.iter().all(Option::is_none) {
        return Changed::Nothing;
    }
    for (slot, layout) in func.slots().zip(&mut layouts) {
        let Some(Layout { element_bytes, fields }) = layout else { continue };
        for field in fields.iter_mut().filter(|field| field.is_read) {
            let mut data = *func.slot(slot);
            // The slot may end within a field, whose first bytes a narrower access still reaches.
            data.size_bytes = (data.size_bytes - field.start).div_ceil(*element_bytes) * field.stride_bytes();
            field.array = Some(func.create_slot(data));
        }
    }
    for &block in flow.cfg.order() {
        let insts = std::mem::take(func.insts_mut(block));
        let mut build = Builder::at(func, block, Loc::NONE);
        for inst in insts {
            build.loc = build.func.loc(inst);
            let (op, pointer) = (build.func.op(inst), build.func.args(inst).first().copied());
            let slot = match op {
                Op::LifetimeStart(slot) | Op::LifetimeEnd(slot) => Some(slot),
                _ => pointer.and_then(|pointer| uses.pointee(pointer).slot()),
            };
            match (slot.and_then(|slot| layouts[slot.index()].as_ref()), op, pointer) {
                (None, ..) => build.func.insts_mut(block).push(inst),
                (Some(layout), Op::Load(_) | Op::Store(_), Some(pointer)) => {
                    layout.rewrite_access(&mut build, inst, pointer)
                }
                (Some(layout), ..) => layout.rewrite_for_each_field(&mut build, inst),
            }
        }
    }
    Changed::Code
}

fn accessed_bytes(func: &Function, inst: Inst) -> Option<u32> {
    match func.op(inst) {
        Op::Load(_) => Some(func.ty(func.result(inst)).bytes()),
        Op::Store(_) => Some(func.ty(func.args(inst)[1]).bytes()),
        _ => None,
    }
}

fn find_layout(func: &Function, uses: &SlotUses, indexed: &IndexedAccesses, slot: Slot) -> Option<Layout> {
    let (varying, size_bytes) = (indexed.of(slot)?, func.slot(slot).size_bytes);
    let element_bytes = varying.iter().fold(0, |common, access| gcd(common, access.stride.into())) as u32;
    (1..=size_bytes / 2).contains(&element_bytes).then_some(())?;
    let mut fields = Vec::new();
    let mut add = |inst: Inst, offset: u32| {
        let start = offset % element_bytes;
        let end = Some(start + accessed_bytes(func, inst)?).filter(|&end| end <= element_bytes)?;
        fields.push(Field { start, end, is_read: matches!(func.op(inst), Op::Load(_)), array: None });
        Some(())
    };
    for access in varying {
        // The run-time part must count whole elements.
        let constant = func.address_of(func.args(access.inst)[access.operand]).offset;
        ((constant - i64::from(access.start)) % i64::from(element_bytes) == 0).then_some(())?;
        add(access.inst, access.start)?;
    }
    for access in uses.accesses(slot) {
        let is_boundary = |offset: u32| offset.is_multiple_of(element_bytes) || offset == size_bytes;
        let is_whole_fill = matches!(func.op(access.inst), Op::MemSet(_))
            && is_boundary(access.offset)
            && is_boundary(access.offset + access.size_bytes);
        if !is_whole_fill {
            add(access.inst, access.offset)?;
        }
    }
    fields.sort_unstable_by_key(|field| field.start);
    fields.dedup_by(|next, last| {
        let overlaps = next.start < last.end;
        if overlaps {
            (last.end, last.is_read) = (last.end.max(next.end), last.is_read || next.is_read);
        }
        overlaps
    });
    let kept_bytes: u32 = fields.iter().filter(|field| field.is_read).map(Field::stride_bytes).sum();
    (fields.len() <= MAX_FIELDS
        && kept_bytes <= element_bytes
        && (fields.len() > 1 || kept_bytes < element_bytes))
        .then_some(Layout { element_bytes, fields })
}

impl Layout {
    fn rewrite_access(&self, build: &mut Builder, inst: Inst, pointer: Value) {
        let (address, element_bytes) = (build.func.address_of(pointer), i64::from(self.element_bytes));
        let within = address.offset.rem_euclid(element_bytes) as u32;
        let field = self.fields[self.fields.partition_point(|field| field.end <= within)];
        let Some(array) = field.array else { return };
        let mut moved = build.func.slot_address(array);
        if let Some(sum) = address
            .terms
            .iter()
            .map(|&(term, _)| term)
            .reduce(|sum, term| build.binary(BinaryOp::Add, sum, term))
        {
            let divisor = build.int(Type::I64, element_bytes.into());
            let index = build.flagged(Op::Binary(BinaryOp::SDiv), Flags::EXACT, &[sum, divisor], Type::I64);
            let offset = build.binary_const(BinaryOp::Mul, index, field.stride_bytes().into());
            moved = build.ptr_add(moved, offset);
        }
        let constant = address.offset.div_euclid(element_bytes) * i64::from(field.stride_bytes())
            + i64::from(within - field.start);
        let offset = build.int(Type::I64, constant.into());
        build.func.args_mut(inst)[0] = build.ptr_add(moved, offset);
        let align =
            build.func.slot(array).align.at_offset((field.stride_bytes() | (within - field.start)).into());
        let op = if let Op::Load(_) = build.func.op(inst) { Op::Load } else { Op::Store };
        build.func.set_op(inst, op(Access::plain(align)));
        build.func.insts_mut(build.block).push(inst);
    }

    /// A lifetime marker or a fill. Anything else only computes an address, which nothing uses any more.
    fn rewrite_for_each_field(&self, build: &mut Builder, inst: Inst) {
        for (field, array) in self.fields.iter().filter_map(|field| Some((field, field.array?))) {
            match (build.func.op(inst), build.func.args(inst)) {
                (Op::LifetimeStart(_), _) => _ = build.inst(Op::LifetimeStart(array), &[], &[]),
                (Op::LifetimeEnd(_), _) => _ = build.inst(Op::LifetimeEnd(array), &[], &[]),
                (Op::MemSet(_), &[to, byte, length]) => {
                    let (start, data) = (build.func.base_and_offset(to).1 as u32, *build.func.slot(array));
                    let end = start + build.func.as_const(length).unwrap_or(0) as u32;
                    let [start, end] = [start, end].map(|at| {
                        (at.div_ceil(self.element_bytes) * field.stride_bytes()).min(data.size_bytes)
                    });
                    let (to, length) = (
                        build.field(build.func.slot_address(array), start.into()),
                        build.int(Type::I64, (end - start).into()),
                    );
                    build.inst(
                        Op::MemSet(Access::plain(data.align.at_offset(start.into()))),
                        &[to, byte, length],
                        &[],
                    );
                }
                _ => {}
            }
        }
    }
}
