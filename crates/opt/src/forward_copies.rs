//! Reads a slot that is only ever a copy of unchanging memory from that memory.
//!
//! ```text
//!     memcpy $t, @TABLE; load $t + %i     =>     load @TABLE + %i
//! ```
//!
//! The slot becomes a pointer variable that each copy sets, so copies from different sources on different paths work
//! too, once mem2reg has run. A slot with only constant offsets is left for SROA, as registers beat any memory.
//! Preserves the CFG.

use warpsmith_ir::{Align, Block, Builder, EntityRef, Function, Inst, Loc, Module, Op, Slot, Type, Value};

use crate::alias::{Location, param_of};
use crate::flow::Flow;
use crate::occupancy::{Liveness, blocks_by_slot};
use crate::pass::Changed;
use crate::pattern::{Pattern, offset_like};

/// A slot that becomes a pointer.
#[derive(Clone, Copy)]
struct Forwarded {
    /// The new slot that holds the pointer.
    variable: Value,
    /// What every source is aligned to.
    align: Align,
}

pub(crate) fn forward_copies(func: &mut Function, module: &Module, flow: &Flow) -> Changed {
    let insts = || {
        flow.cfg.order().iter().flat_map(|&block| func.insts(block).iter().map(move |&inst| (block, inst)))
    };
    let copies: Vec<(Block, Inst, Slot, Align)> = insts()
        .filter_map(|(block, inst)| {
            whole_copy(func, module, inst).map(|(slot, align)| (block, inst, slot, align))
        })
        .collect();
    if copies.is_empty() {
        return Changed::Nothing;
    }
    let uses = flow.slot_uses(func);
    let mut aligns: Vec<Option<Align>> = vec![None; func.slots().len()];
    let mut from_param: Vec<Option<Block>> = vec![None; aligns.len()];
    let mut copy_counts = vec![0; aligns.len()];
    for &(block, inst, slot, align) in &copies {
        let is_only_copied =
            || uses.accesses(slot).iter().all(|access| !matches!(func.op(access.inst), Op::Load(_)));
        if !func.slot(slot).pinned
            && uses.escape(slot).map_or_else(is_only_copied, |escape| !escape.kind.leaks_address())
        {
            aligns[slot.index()] = Some(aligns[slot.index()].map_or(align, |others| others.min(align)));
        }
        if param_of(func, func.root_of(func.args(inst)[1]))
            .is_some_and(|(_, param)| param.by_value_bytes.is_some())
        {
            from_param[slot.index()] = Some(block);
        }
        copy_counts[slot.index()] += 1;
    }
    for (block, inst) in insts() {
        for (operand, slot) in func
            .args(inst)
            .iter()
            .enumerate()
            .filter_map(|(operand, &arg)| Some((operand, uses.pointee(arg).slot()?)))
        {
            let is_allowed = match (func.op(inst), operand) {
                (Op::PtrAdd, _) => true,
                // The address of a by-value parameter must not be merged with another.
                _ if from_param[slot.index()].is_some_and(|copy| {
                    copy_counts[slot.index()] > 1 || !flow.tree().dominates(copy, block)
                }) =>
                {
                    false
                }
                (Op::MemCopy(_) | Op::MemMove(_), 0) => whole_copy(func, module, inst).is_some(),
                _ => Location::read_by(func, module, inst).is_some(),
            };
            if !is_allowed {
                aligns[slot.index()] = None;
            }
        }
    }
    for value in flow.cfg.order().iter().flat_map(|&block| func.terminator(block).uses()) {
        if let Some(slot) = uses.pointee(value).slot() {
            aligns[slot.index()] = None;
        }
    }
    // Reading a slot that was never filled is harmless, but reading through a pointer that was never set is not.
    let mut blocks = None;
    for (slot, align) in func.slots().zip(&mut aligns).filter(|(_, align)| align.is_some()) {
        let touching = &blocks.get_or_insert_with(|| blocks_by_slot(func, flow, uses))[slot.index()];
        if Liveness::new(func, flow, uses, slot, touching).may_read_undefined(func, uses, slot, touching) {
            *align = None;
        }
    }
    if aligns.iter().all(Option::is_none) {
        return Changed::Nothing;
    }
    let forward = |align: Option<Align>| {
        align.map(|align| Forwarded { variable: Builder::new(func).slot(8, Align::of(Type::PTR)), align })
    };
    let forwarded: Vec<Option<Forwarded>> = aligns.into_iter().map(forward).collect();
    for &block in flow.cfg.order() {
        let insts = std::mem::take(func.insts_mut(block));
        let mut build = Builder::at(func, block, Loc::NONE);
        insts.into_iter().for_each(|inst| {
            rewrite(&mut build, inst, |pointer| forwarded[uses.pointee(pointer).slot()?.index()])
        });
    }
    Changed::Code
}

/// The slot, and the source's alignment, if `inst` fills all of a slot from memory that does not change.
fn whole_copy(func: &Function, module: &Module, inst: Inst) -> Option<(Slot, Align)> {
    let (Op::MemCopy(transfer) | Op::MemMove(transfer)) = func.op(inst) else { return None };
    let &[to, from, length] = func.args(inst) else { return None };
    let warpsmith_ir::Def::Slot(slot) = func.def(to) else { return None };
    let is_unchanging = |pointer| Location::new(func, module, pointer, 0).is_unchanging();
    let is_either = func
        .select_of(func.root_of(from))
        .is_some_and(|[_, first, second]| is_unchanging(first) && is_unchanging(second));
    let is_whole = func.as_const(length) == Some(func.slot(slot).size_bytes.into());
    (is_whole && !transfer.volatile && (is_either || is_unchanging(from))).then_some((slot, transfer.from))
}

fn rewrite(build: &mut Builder, inst: Inst, forwarded: impl Fn(Value) -> Option<Forwarded>) {
    let (mut op, pointer_align) = (build.func.op(inst), Align::of(Type::PTR));
    build.loc = build.func.loc(inst);
    let target = |build: &Builder, operand: usize| forwarded(*build.func.args(inst).get(operand)?);
    let (operand, align) = match &mut op {
        Op::PtrAdd if target(build, 0).is_some() => return,
        Op::Load(access) => (0, &mut access.align),
        Op::MemCopy(transfer) | Op::MemMove(transfer) => (1, &mut transfer.from),
        _ => return build.func.insts_mut(build.block).push(inst),
    };
    if let (1, Some(to)) = (operand, target(build, 0)) {
        return build.store(to.variable, build.func.args(inst)[1], pointer_align);
    }
    if let Some(from) = target(build, operand) {
        let old = build.func.args(inst)[operand];
        let source = build.load(Type::PTR, from.variable, pointer_align);
        build.func.args_mut(inst)[operand] = offset_like(build, source, old, 0);
        *align = from.align.min(*align);
        build.func.set_op(inst, op);
    }
    build.func.insts_mut(build.block).push(inst);
}
