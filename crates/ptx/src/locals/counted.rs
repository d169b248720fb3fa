//! Tells the indices that loop counters make from those that data does.
//!
//! This is a guess that chooses what to blame and what to advise: in loops with constant counts, unrolling can make
//! every counter a constant.

use rustc_hash::{FxHashMap, FxHashSet};
use warpsmith_ir::analysis::Loop;
use warpsmith_ir::{Def, Function, Terminator, Value};

use super::accesses::{Survey, Touch};

/// How many values one index or one loop's test may be made of.
const MAX_VALUES: usize = 256;

/// What a run-time offset is made of, from the mildest to the gravest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Index {
    BoundedCounter,
    UnboundedCounter,
    Data,
}

pub(super) struct Judge<'a> {
    func: &'a Function,
    survey: &'a Survey,
    loops: FxHashMap<Loop, Index>,
}

impl<'a> Judge<'a> {
    pub(super) fn new(func: &'a Function, survey: &'a Survey) -> Self {
        Self { func, survey, loops: FxHashMap::default() }
    }

    /// `touch` is in the judge's function.
    pub(super) fn index_of(&mut self, touch: &Touch) -> Index {
        let (func, survey) = (self.func, self.survey);
        match survey.loops.innermost(survey.def_use.block(touch.inst)) {
            Some(this) if touch.size_bytes.is_some() && is_made_of_counters(func, survey, touch.pointer) => {
                *self.loops.entry(this).or_insert_with(|| {
                    if has_constant_count(func, survey, this) {
                        Index::BoundedCounter
                    } else {
                        Index::UnboundedCounter
                    }
                })
            }
            _ => Index::Data,
        }
    }
}

/// A bounds check ends a loop too, but is no count.
fn has_constant_count(func: &Function, survey: &Survey, this: Loop) -> bool {
    survey.loops.blocks(this).iter().any(|&block| {
        let leaves = func.edges(block).iter().any(|edge| {
            !survey.loops.contains(this, edge.target)
                && !matches!(func.terminator(edge.target), Terminator::Panic(_))
        });
        leaves
            && func.terminator(block).operands().iter().all(|&test| is_made_of_counters(func, survey, test))
    })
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
