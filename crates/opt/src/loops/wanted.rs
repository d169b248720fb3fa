//! Finds the loops whose unrolling would let a slot go to registers.
//!
//! This is a guess that only steers the budget: the unroller proves every trip count for itself.

use warpsmith_ir::analysis::{Pointee, SlotUses};
use warpsmith_ir::{Block, Def, EntityRef, Function, Module, Op, Value};

use crate::flow::Flow;
use crate::pattern::Pattern;
use crate::variation::{Variation, exit_tests, variations};

/// An array of up to this size may go to registers even if some index stays unknown, so each access that becomes
/// constant is a gain.
const ALWAYS_WORTH_BYTES: u32 = 48;

/// A larger array would not fit the registers anyway.
const NEVER_WORTH_BYTES: u32 = 512;

/// What unrolling a loop would do for the slots that its counter indexes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Gain {
    Nothing,
    /// Some accesses of a small array become constant, but others stay unknown.
    FewerSelects,
    /// Together with the other loops like it, every access of a slot becomes constant.
    FreesSlot,
}

/// The gain for each loop.
pub(super) fn gains(func: &Function, module: &Module, flow: &Flow) -> Vec<Gain> {
    let mut by_loop = vec![Gain::Nothing; flow.loops().loops().len()];
    let uses = flow.slot_uses(func);
    let indices = slot_indices(func, flow, uses);
    if indices.is_empty() {
        return by_loop;
    }
    let known = variations(func, module, flow);
    let is_static = |value: Value| known[value.index()] == Variation::Static;
    let could_go = |slot| {
        let data = func.slot(slot);
        !data.pinned
            && data.size_bytes <= NEVER_WORTH_BYTES
            && !uses.escape(slot).is_some_and(|escape| escape.kind.leaks_address())
    };
    let mut by_slot: Vec<Gain> =
        func.slots().map(|slot| if could_go(slot) { Gain::FreesSlot } else { Gain::Nothing }).collect();
    for slot in
        indices.iter().filter(|&&(_, index)| !is_static(index)).filter_map(|(pointee, _)| pointee.slot())
    {
        let left =
            if func.slot(slot).size_bytes <= ALWAYS_WORTH_BYTES { Gain::FewerSelects } else { Gain::Nothing };
        by_slot[slot.index()] = by_slot[slot.index()].min(left);
    }
    let mut seen = vec![false; func.value_count()];
    for gain in [Gain::FreesSlot, Gain::FewerSelects] {
        let has_gain = |(pointee, _): &&(Pointee, Value)| {
            pointee.slot().map_or(Gain::FreesSlot, |slot| by_slot[slot.index()]) == gain
        };
        let mut pending: Vec<Value> = indices.iter().filter(has_gain).map(|&(_, index)| index).collect();
        while let Some(value) = pending.pop() {
            match func.def(value) {
                _ if !is_static(value) || std::mem::replace(&mut seen[value.index()], true) => {}
                Def::Result(inst) => pending.extend(func.args(inst)),
                Def::Param(block) => {
                    pending.extend(arguments(func, flow, block, value));
                    if let Some(this) = flow.loop_headed_by(block).filter(|this| by_loop[this.index()] < gain)
                    {
                        by_loop[this.index()] = gain;
                        pending.extend(exit_tests(func, flow, this));
                    }
                }
                _ => {}
            }
        }
    }
    by_loop
}

/// The run-time offsets and lengths of the accesses to slots.
fn slot_indices(func: &Function, flow: &Flow, uses: &SlotUses) -> Vec<(Pointee, Value)> {
    let mut indices = Vec::new();
    for &inst in flow.cfg.order().iter().flat_map(|&block| func.insts(block)) {
        let args = func.args(inst);
        let (pointers, length) = match func.op(inst) {
            Op::Load(_) | Op::Store(_) => (&args[..1], None),
            Op::MemSet(_) => (&args[..1], Some(args[2])),
            Op::MemCopy(_) | Op::MemMove(_) => (&args[..2], Some(args[2])),
            _ => continue,
        };
        for &pointer in pointers.iter().filter(|&&pointer| uses.pointee(pointer) != Pointee::Elsewhere) {
            let terms = func.address_of(pointer).terms.into_iter().map(|(term, _)| term);
            indices.extend(
                terms
                    .chain(length.filter(|&length| func.as_const(length).is_none()))
                    .map(|index| (uses.pointee(pointer), index)),
            );
        }
    }
    indices
}

fn arguments<'a>(
    func: &'a Function,
    flow: &'a Flow,
    block: Block,
    param: Value,
) -> impl Iterator<Item = Value> + 'a {
    let index = func.params(block).iter().position(|&other| other == param);
    flow.cfg.preds(block).iter().filter_map(move |&pred| Some(func.edge(pred).args[index?]))
}
