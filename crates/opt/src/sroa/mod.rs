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
use warpsmith_ir::analysis::SlotUses;
use warpsmith_ir::{EntityRef, Function, Module};

use self::partition::{Plan, partition};
use self::slices::Slices;
use crate::flow::Flow;
use crate::indexed::IndexedAccesses;
use crate::pass::Changed;

/// A round can leave bytes that are now never read or never written, which the next one drops. Real code settles in
/// two or three; a long chain of copies may take more, and the pipeline runs SROA again anyway.
const MAX_ROUNDS: usize = 8;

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

pub(crate) fn split_slots(
    func: &mut Function,
    module: &Module,
    flow: &Flow,
    reach: Reach,
    mut trace: Option<&mut String>,
) -> Changed {
    let mut changed = Changed::Nothing;
    for round in 0..MAX_ROUNDS {
        let uses = SlotUses::new(func, &flow.cfg);
        let indexed = (reach >= Reach::AroundArrays).then(|| IndexedAccesses::new(func, module, flow, &uses));
        let slices = Slices::collect(func, &uses, indexed.as_ref());
        let plans: Vec<Option<Plan>> =
            func.slots().map(|slot| partition(func, slot, slices.of(slot)?, reach)).collect();
        if let Some(out) = trace.as_deref_mut() {
            for slot in func.slots().filter(|slot| round == 0 || plans[slot.index()].is_some()) {
                trace::describe(
                    out,
                    func,
                    module,
                    &uses,
                    slot,
                    slices.of(slot),
                    plans[slot.index()].as_ref(),
                );
            }
        }
        if plans.iter().all(Option::is_none) {
            break;
        }
        changed = Changed::Code;
        let leaves_memory = plans.iter().flatten().any(Plan::leaves_memory);
        rewrite::rewrite(func, flow, &uses, indexed.as_ref(), plans);
        if !leaves_memory {
            break;
        }
    }
    changed
}
