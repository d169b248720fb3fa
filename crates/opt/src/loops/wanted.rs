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

/// For each loop, whether it is wanted.
pub(super) fn wanted_loops(func: &Function, module: &Module, flow: &Flow) -> Vec<bool> {
    let mut wanted = vec![false; flow.loops().loops().len()];
    let uses = SlotUses::new(func, &flow.cfg);
    let indices = slot_indices(func, flow, &uses);
    if indices.is_empty() {
        return wanted;
    }
    let is_dynamic = variations(func, module, flow)
        .into_iter()
        .map(|variation| variation != Variation::Static)
        .collect::<Vec<_>>();
    let mut is_hopeless: Vec<bool> = (func.slots())
        .map(|slot| {
            let data = func.slot(slot);
            data.pinned
                || data.size_bytes > NEVER_WORTH_BYTES
                || uses.escape(slot).is_some_and(|escape| escape.kind.leaks_address())
        })
        .collect();
    for (pointee, index) in &indices {
        if let Some(slot) = pointee
            .slot()
            .filter(|&slot| is_dynamic[index.index()] && func.slot(slot).size_bytes > ALWAYS_WORTH_BYTES)
        {
            is_hopeless[slot.index()] = true;
        }
    }
    let is_useful = |(pointee, index): &&(Pointee, Value)| {
        !is_dynamic[index.index()] && pointee.slot().is_none_or(|slot| !is_hopeless[slot.index()])
    };
    let mut pending: Vec<Value> = indices.iter().filter(is_useful).map(|&(_, index)| index).collect();
    let mut seen = is_dynamic.clone();
    while let Some(value) = pending.pop() {
        match func.def(value) {
            _ if std::mem::replace(&mut seen[value.index()], true) => {}
            Def::Result(inst) => pending.extend(func.args(inst)),
            Def::Param(block) => {
                pending.extend(arguments(func, flow, block, value));
                if let Some(this) = flow
                    .loop_headed_by(block)
                    .filter(|this| !std::mem::replace(&mut wanted[this.index()], true))
                {
                    pending.extend(exit_tests(func, flow, this));
                }
            }
            _ => {}
        }
    }
    wanted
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
