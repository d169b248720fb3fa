//! Which bytes of a slot each access at a run-time offset can reach.
//!
//! The range comes from what is known of the index where the access happens, which is mostly its bounds check. An
//! access outside its slot is undefined, so the slot's ends bound whatever is not known.

use rustc_hash::FxHashMap;
use warpsmith_ir::analysis::{EscapeKind, Pointee, SlotUses};
use warpsmith_ir::{Align, BinaryOp, Block, EntityRef, Flags, Function, Inst, Module, Op, Slot, Value};

use crate::facts::{Facts, walk_with_facts};
use crate::flow::Flow;
use crate::pattern::Pattern;

/// How far an index is followed into its operands for their ranges and strides.
const MAX_DEPTH: u32 = 4;

/// An access whose offset or length is known only at run time.
#[derive(Clone, Copy, Debug)]
pub(crate) struct IndexedAccess {
    pub(crate) inst: Inst,
    pub(crate) block: Block,
    /// Which operand is the address.
    pub(crate) operand: usize,
    pub(crate) writes: bool,
    /// It touches no byte outside `start..end`.
    pub(crate) start: u32,
    pub(crate) end: u32,
    /// Its offset is `start` plus a multiple of this.
    pub(crate) stride: u32,
    /// Its greatest offset.
    pub(crate) last: u32,
}

/// The indexed accesses of each slot that nothing but indexing keeps in memory.
pub(crate) struct IndexedAccesses {
    by_slot: Vec<Option<Vec<IndexedAccess>>>,
    by_operand: FxHashMap<(Inst, usize), IndexedAccess>,
}

impl IndexedAccesses {
    pub(crate) fn new(func: &Function, module: &Module, flow: &Flow, uses: &SlotUses) -> Self {
        let is_indexed = |slot| {
            uses.escape(slot).is_some_and(|escape| escape.kind == EscapeKind::DynamicIndex)
                && !func.slot(slot).pinned
        };
        let mut found = Self {
            by_slot: func.slots().map(|slot| is_indexed(slot).then(Vec::new)).collect(),
            by_operand: FxHashMap::default(),
        };
        if found.by_slot.iter().all(Option::is_none) {
            return found;
        }
        walk_with_facts(func, module, flow, |facts, block, inst| {
            for (operand, &pointer) in func.args(inst).iter().enumerate() {
                let Some(slot) =
                    uses.pointee(pointer).slot().filter(|slot| found.by_slot[slot.index()].is_some())
                else {
                    continue;
                };
                match func.op(inst) {
                    Op::PtrAdd => {}
                    Op::Load(_) | Op::Store(_) | Op::MemSet(_) | Op::MemCopy(_) | Op::MemMove(_) => {
                        found.note(func, facts, uses, slot, (block, inst, operand));
                    }
                    _ => found.by_slot[slot.index()] = None,
                }
            }
        });
        for &block in flow.cfg.order() {
            for slot in func.terminator(block).uses().filter_map(|value| uses.pointee(value).slot()) {
                found.by_slot[slot.index()] = None;
            }
        }
        found
    }

    /// `None` unless the slot is indexed, and every other use of it is an access at a constant offset.
    pub(crate) fn of(&self, slot: Slot) -> Option<&[IndexedAccess]> {
        self.by_slot.get(slot.index())?.as_deref()
    }

    pub(crate) fn at(&self, inst: Inst, operand: usize) -> Option<&IndexedAccess> {
        self.by_operand.get(&(inst, operand))
    }

    fn note(
        &mut self,
        func: &Function,
        facts: &Facts,
        uses: &SlotUses,
        slot: Slot,
        (block, inst, operand): (Block, Inst, usize),
    ) {
        let args = func.args(inst);
        let exactly = |bytes: u32| (u64::from(bytes), u64::from(bytes));
        let ((shortest, longest), align) = match func.op(inst) {
            Op::Load(access) => (exactly(func.ty(func.result(inst)).bytes()), access.align),
            Op::Store(access) => (exactly(func.ty(args[1]).bytes()), access.align),
            _ => {
                let length = facts.afresh(func, args[2], MAX_DEPTH);
                ((length.min, length.max), Align::ONE)
            }
        };
        let size_bytes = i128::from(func.slot(slot).size_bytes);
        // Both ends of a copy within one slot stay together unless both are constant, for its direction matters.
        let is_exact = |&pointer: &Value| uses.pointee(pointer) != Pointee::Within(slot);
        if let Pointee::Exact(_, offset) = uses.pointee(args[operand])
            && args.get(2).is_none_or(|&length| func.as_const(length).is_some())
            && args.iter().all(is_exact)
        {
            if offset < 0 || i128::from(offset) + i128::from(longest) > size_bytes {
                self.by_slot[slot.index()] = None;
            }
            return;
        }
        let address = func.address_of(args[operand]);
        let (mut lowest, mut highest, mut stride) =
            (i128::from(address.offset), i128::from(address.offset), 0);
        let mut may_wrap = address.root != func.slot_address(slot);
        for &(term, flags) in &address.terms {
            let fact = facts.afresh(func, term, MAX_DEPTH);
            let (min, max) = match fact.signed_bounds(func.ty(term)) {
                (..0, _) if flags.contains(Flags::NO_UNSIGNED_WRAP) => (0, i64::MAX.into()),
                bounds => bounds,
            };
            may_wrap |= min < -(1 << 48) || max > 1 << 48 && !address.flags.contains(Flags::IN_BOUNDS);
            (lowest, highest) = (lowest + min, highest + max);
            stride = gcd(stride, factor(func, facts, term, MAX_DEPTH));
        }
        if may_wrap {
            (lowest, highest) = (0, size_bytes + 1);
        }
        // The offsets are `phase` plus multiples of `stride`.
        let aligned = u64::from(align.min(func.slot(slot).align).bytes());
        let (stride, phase) = match stride {
            _ if address.root != func.slot_address(slot) => (aligned, 0),
            0 => (1, 0),
            _ if stride < aligned => (aligned, 0),
            _ => (stride.min(1 << 32), i128::from(address.offset)),
        };
        let (step, lowest) = (i128::from(stride), lowest.max(0));
        let start = lowest + (phase - lowest).rem_euclid(step);
        let last = highest.min(size_bytes - i128::from(shortest));
        let last = last - (last - phase).rem_euclid(step);
        let end = (last + i128::from(longest)).min(size_bytes);
        match &mut self.by_slot[slot.index()] {
            Some(accesses) if start <= last && start < end && stride <= u32::MAX.into() => {
                let writes = operand == 0 && !matches!(func.op(inst), Op::Load(_));
                let (start, end, stride) = (start as u32, end as u32, stride as u32);
                let access =
                    IndexedAccess { inst, block, operand, writes, start, end, stride, last: last as u32 };
                accesses.push(access);
                self.by_operand.insert((inst, operand), access);
            }
            unusable => *unusable = None,
        }
    }
}

pub(crate) fn gcd(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { gcd(b, a % b) }
}

/// A number that divides `value`, read as signed. It is never zero.
fn factor(func: &Function, facts: &Facts, value: Value, depth: u32) -> u64 {
    let power_of_two = 1 << facts.of(func, value).trailing_zeros().min(31);
    let Some((index, scale)) = func.with_constant(BinaryOp::Mul, value).filter(|_| depth > 0) else {
        return power_of_two;
    };
    // Other factors do not survive a wrap.
    let cannot_wrap = func.flags_of(value).contains(Flags::NO_SIGNED_WRAP)
        || u128::from(facts.afresh(func, index, depth).max) * scale < 1 << 63;
    if cannot_wrap && (1..1 << 31).contains(&scale) { scale as u64 } else { power_of_two }
}
