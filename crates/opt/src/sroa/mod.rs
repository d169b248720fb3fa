//! Scalar replacement of aggregates: splits a slot into one slot for each byte range that is used separately.
//!
//! ```text
//!     $s = slot 8; store $s, %a; store $s+4, %b; memcpy %out, $s, 8
//!  => $x = slot 4; $y = slot 4; store $x, %a; store $y, %b; store %out, load $x; store %out+4, load $y
//! ```
//!
//! Each access is a *slice* of the slot's bytes. The slices' ends cut the slot into *partitions*, and each partition
//! that can be one scalar gets a slot that is only loaded and stored whole, for mem2reg to promote. The model is that
//! of LLVM's SROA, with two changes: cuts are carried across copies before anything is rewritten, and an access at a
//! run-time offset pins only the bytes that it can reach.

mod partition;
mod rewrite;
mod slices;
mod speculate;
mod trace;

pub(crate) use speculate::speculate_merges;
pub(crate) use trace::Trace;
use warpsmith_ir::{Function, Module};

use self::partition::{Plan, partition};
use self::slices::Slices;
use crate::flow::Flow;
use crate::pass::Changed;

/// How far SROA goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Reach {
    /// Bytes that are only copied stay in memory: once the function is inlined, its caller may say what they hold.
    Typed,
    /// The fields around an array that is indexed at run time leave it, too.
    AroundArrays,
    /// And bytes that are only copied become words.
    Everything,
}

/// One round. It can leave bytes that are now never read or never written, so it is repeated until nothing splits.
pub(crate) fn split_slots(
    func: &mut Function,
    module: &Module,
    flow: &Flow,
    reach: Reach,
    trace: Option<&mut Trace>,
) -> Changed {
    let uses = flow.slot_uses(func);
    let indexed = (reach >= Reach::AroundArrays).then(|| flow.indexed(func, module));
    let slices = Slices::collect(func, uses, indexed);
    let plans: Vec<Option<Plan>> =
        func.slots().map(|slot| partition(func, slot, slices.of(slot)?, reach)).collect();
    if let Some(trace) = trace {
        for (slot, plan) in func.slots().zip(&plans) {
            trace.describe(func, module, uses, slot, slices.of(slot), plan.as_ref());
        }
    }
    let changed = plans.iter().any(Option::is_some);
    if changed {
        rewrite::rewrite(func, flow, uses, indexed, plans);
    }
    Changed::code_if(changed)
}
