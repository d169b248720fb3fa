//! Recognises an array that only loop counters index, in loops whose count is known only at run time.
//!
//! This is a guess that chooses advice: with constant counts, unrolling would make every index a constant.

use rustc_hash::FxHashSet;
use warpsmith_ir::{Def, Function, Terminator, Value};

use super::accesses::{Survey, Touch};

/// How many values one index or one loop's test may be made of.
const MAX_VALUES: usize = 256;

/// `touches` are those of a slot whose address does not leave `func`.
pub(super) fn needs_only_loop_bounds(func: &Function, survey: &Survey, touches: &[Touch]) -> bool {
    let (loops, mut around) = (&survey.loops, Vec::new());
    for touch in touches.iter().filter(|touch| touch.offset.is_none() || touch.size_bytes.is_none()) {
        let is_counted = touch.size_bytes.is_some() && is_made_of_counters(func, survey, touch.pointer);
        match loops.innermost(survey.def_use.block(touch.inst)) {
            Some(this) if is_counted => around.push(this),
            _ => return false,
        }
    }
    around.sort_unstable();
    around.dedup();
    // A bounds check ends a loop too, but is no count.
    let has_constant_count = |this| {
        loops.blocks(this).iter().any(|&block| {
            let leaves = func.edges(block).iter().any(|edge| {
                !loops.contains(this, edge.target)
                    && !matches!(func.terminator(edge.target), Terminator::Panic(_))
            });
            leaves
                && func
                    .terminator(block)
                    .operands()
                    .iter()
                    .all(|&test| is_made_of_counters(func, survey, test))
        })
    };
    around.into_iter().any(|this| !has_constant_count(this))
}

/// Is the value computed from constants, slots' addresses and what loops carry of those?
pub(super) fn is_made_of_counters(func: &Function, survey: &Survey, value: Value) -> bool {
    let (mut seen, mut pending) = (FxHashSet::default(), vec![value]);
    while let Some(value) = pending.pop() {
        match func.def(value) {
            _ if !seen.insert(value) => {}
            _ if seen.len() > MAX_VALUES => return false,
            Def::Const(_) | Def::Slot(_) => {}
            Def::Result(inst) if func.op(inst).is_pure() && !func.args(inst).is_empty() => {
                pending.extend(func.args(inst));
            }
            Def::Param(block)
                if survey.loops.innermost(block).is_some_and(|this| survey.loops.header(this) == block) =>
            {
                let Some(index) = func.params(block).iter().position(|&param| param == value) else {
                    return false;
                };
                pending.extend(survey.cfg.preds(block).iter().map(|&pred| func.edge(pred).args[index]));
            }
            _ => return false,
        }
    }
    true
}
