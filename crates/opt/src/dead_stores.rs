//! Removes a write whose bytes are written again, on every path that does not panic, before anything may read them.
//!
//! Blocks are walked backwards with the list of what is about to be overwritten. Preserves the CFG.

use warpsmith_ir::{EntityRef, Function, Module, Terminator};

use crate::alias::Location;
use crate::flow::Flow;
use crate::pass::Changed;

/// How many later writes are remembered.
const MAX_WRITES: usize = 24;

type Overwritten = Vec<Location>;

pub(crate) fn remove_dead_stores(func: &mut Function, module: &Module, flow: &Flow) -> Changed {
    let mut on_entry: Vec<Overwritten> = vec![Vec::new(); func.block_count()];
    let mut changed = false;
    for &block in flow.cfg.order().iter().rev() {
        let panics_at_once =
            |target| func.insts(target).is_empty() && matches!(func.terminator(target), Terminator::Panic(_));
        let mut successors =
            func.edges(block).iter().map(|edge| edge.target).filter(|&target| !panics_at_once(target));
        // Nothing comes round a cycle: there the same pointer value may be another address.
        let at_start =
            |target| if flow.heads_cycle(target) { &[][..] } else { &on_entry[EntityRef::index(target)] };
        let mut overwritten: Overwritten = successors.next().map(at_start).unwrap_or_default().to_vec();
        for others in successors.map(at_start) {
            overwritten.retain(|location| is_covered(others, location));
        }
        let mut dead = Vec::new();
        for &inst in func.insts(block).iter().rev() {
            let effects = func.op(inst).effects();
            if !effects.reads && !effects.writes {
                continue;
            }
            let (read, written) =
                (Location::read_by(func, module, inst), Location::written_by(func, module, inst));
            if let Some(written) = written {
                if is_covered(&overwritten, &written) {
                    dead.push(inst);
                    continue;
                } else if overwritten.len() == MAX_WRITES {
                    overwritten.remove(0);
                }
                overwritten.push(written);
            }
            match (read, written) {
                (Some(read), _) => overwritten.retain(|location| !location.may_overlap(&read)),
                (None, Some(_)) => {}
                (None, None) => overwritten.clear(),
            }
        }
        changed |= !dead.is_empty();
        func.insts_mut(block).retain(|inst| dead.pop_if(|next| next == inst).is_none());
        on_entry[block.index()] = overwritten;
    }
    Changed::code_if(changed)
}

fn is_covered(overwritten: &[Location], location: &Location) -> bool {
    overwritten.iter().any(|later| later.offset_of(location).is_some())
}
