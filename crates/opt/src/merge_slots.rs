//! Makes one slot of two that are copied whole from one to the other, if neither is written while the other is live.
//!
//! An array that is built in one place and then moved, as Rust does when it returns one or puts one in a struct, is
//! then built where it ends up. This is register coalescing, on slots. Preserves the CFG.

use rustc_hash::FxHashSet;
use warpsmith_ir::analysis::SlotUses;
use warpsmith_ir::{Block, Def, EntityRef, Function, Inst, Loc, Module, Op, Slot};

use crate::flow::Flow;
use crate::occupancy::{Liveness, Touch, blocks_by_slot};
use crate::pass::Changed;

/// What becomes of the lifetime markers of two merged slots.
struct Markers {
    /// These would clear the other slot's bytes.
    dropped: Vec<Inst>,
    /// These ends come while the other slot may still be used, so they only clear the bytes.
    restarted: Vec<Inst>,
    /// One of the slots has no marker.
    is_always_live: bool,
}

pub(crate) fn merge_slots(func: &mut Function, module: &Module, flow: &Flow) -> Changed {
    let insts = flow.cfg.order().iter().flat_map(|&block| func.insts(block));
    let moves: Vec<[Slot; 2]> = insts.filter_map(|&inst| moved(func, inst)).collect();
    if moves.is_empty() {
        return Changed::Nothing;
    }
    let uses = flow.slot_uses(func);
    let indexed = flow.indexed(func, module);
    let blocks = blocks_by_slot(func, flow, uses);
    let mut is_free: Vec<bool> = func
        .slots()
        .map(|slot| !func.slot(slot).pinned && (uses.escape(slot).is_none() || indexed.of(slot).is_some()))
        .collect();
    let mut merged_into: Vec<Option<Slot>> = vec![None; is_free.len()];
    let (mut dropped, mut restarted) = (FxHashSet::default(), FxHashSet::default());
    for pair @ [to, from] in moves {
        let is_wanted = pair.iter().all(|slot| is_free[slot.index()])
            && pair.iter().any(|&slot| uses.escape(slot).is_some());
        let Some(markers) = is_wanted.then(|| try_merge(func, flow, uses, &blocks, pair)).flatten() else {
            continue;
        };
        pair.iter().for_each(|slot| is_free[slot.index()] = false);
        // The slot that stays is the one that the report should name.
        let is_named = |slot| {
            func.slot(slot).variable.is_some_and(|variable| !module.source.variables[variable].temporary)
        };
        let is_users = |slot| {
            module
                .source
                .frames(func.slot(slot).loc)
                .next()
                .map(|at| std::cmp::Reverse(module.source.files[at.file].origin))
        };
        let (kept, gone) = if (is_named(from), is_users(from)) > (is_named(to), is_users(to)) {
            (from, to)
        } else {
            (to, from)
        };
        let (other, data) = (*func.slot(gone), func.slot_mut(kept));
        (data.align, data.placement) = (data.align.max(other.align), data.placement.or(other.placement));
        merged_into[gone.index()] = Some(kept);
        dropped.extend(markers.dropped);
        restarted.extend(markers.restarted);
        if markers.is_always_live {
            let start = func.create_inst(Op::LifetimeStart(kept), &[], &[], Loc::NONE);
            func.insts_mut(Block::ENTRY).insert(0, start);
        }
    }
    if merged_into.iter().all(Option::is_none) {
        return Changed::Nothing;
    }
    let renamed = |slot: Slot| merged_into[slot.index()].unwrap_or(slot);
    for &block in flow.cfg.order() {
        func.retain_insts(block, |func, inst| {
            match func.op(inst) {
                Op::LifetimeEnd(slot) if !restarted.contains(&inst) => {
                    func.set_op(inst, Op::LifetimeEnd(renamed(slot)))
                }
                Op::LifetimeStart(slot) | Op::LifetimeEnd(slot) => {
                    func.set_op(inst, Op::LifetimeStart(renamed(slot)))
                }
                _ => {}
            }
            for operand in 0..func.args(inst).len() {
                if let Def::Slot(slot) = func.def(func.args(inst)[operand]) {
                    func.args_mut(inst)[operand] = func.slot_address(renamed(slot));
                }
            }
            // What was a copy from one to the other may now overlap.
            if let (Op::MemCopy(transfer), &[to, from, _]) = (func.op(inst), func.args(inst))
                && uses
                    .pointee(to)
                    .slot()
                    .map(renamed)
                    .is_some_and(|to| uses.pointee(from).slot().map(renamed) == Some(to))
            {
                func.set_op(inst, Op::MemMove(transfer));
            }
            !dropped.contains(&inst)
        });
    }
    Changed::Code
}

/// `[to, from]`, if `inst` copies all of one slot to another of the same size.
fn moved(func: &Function, inst: Inst) -> Option<[Slot; 2]> {
    let (Op::MemCopy(_) | Op::MemMove(_), &[to, from, length]) = (func.op(inst), func.args(inst)) else {
        return None;
    };
    let (Def::Slot(to), Def::Slot(from), length) = (func.def(to), func.def(from), func.as_const(length)?)
    else {
        return None;
    };
    (to != from && [to, from].iter().all(|&slot| length == func.slot(slot).size_bytes.into()))
        .then_some([to, from])
}

fn try_merge(
    func: &Function,
    flow: &Flow,
    uses: &SlotUses,
    blocks: &[Vec<Block>],
    pair: [Slot; 2],
) -> Option<Markers> {
    let liveness = pair.map(|slot| Liveness::new(func, flow, uses, slot, &blocks[slot.index()]));
    let in_life = pair.map(|slot| may_be_in_life(func, slot, &blocks[slot.index()]));
    let mut markers = Markers {
        dropped: Vec::new(),
        restarted: Vec::new(),
        is_always_live: in_life.iter().any(Option::is_none),
    };
    let mut touching: Vec<Block> = pair.iter().flat_map(|slot| &blocks[slot.index()]).copied().collect();
    touching.sort_unstable();
    touching.dedup();
    for block in touching {
        let mut live = [0, 1].map(|side| liveness[side].at_end.contains(&block));
        for &inst in func.insts(block).iter().rev() {
            let touches = pair.map(|slot| Touch::of(func, uses, inst, slot));
            let is_move = moved(func, inst).is_some_and(|slots| slots.iter().all(|slot| pair.contains(slot)));
            for (side, other) in [(0, 1), (1, 0)] {
                if touches[side].writes && live[other] && !is_move {
                    return None;
                } else if touches[side].replaces && !touches[side].writes && live[other] {
                    markers.dropped.push(inst);
                }
            }
            live = [0, 1].map(|side| touches[side].live_before(live[side]));
        }
        let mut alive =
            [0, 1].map(|side| in_life[side].as_ref().is_none_or(|blocks| blocks.contains(&block)));
        for &inst in func.insts(block) {
            let (Op::LifetimeStart(slot) | Op::LifetimeEnd(slot)) = func.op(inst) else { continue };
            let Some(side) = pair.iter().position(|&one| one == slot) else { continue };
            alive[side] = func.op(inst) == Op::LifetimeStart(slot);
            if !alive[side] && alive[1 - side] {
                markers.restarted.push(inst);
            }
        }
    }
    Some(markers)
}

/// The blocks at whose start the slot's lifetime may have begun and not ended; `None` if no marker starts it.
fn may_be_in_life(func: &Function, slot: Slot, touching: &[Block]) -> Option<FxHashSet<Block>> {
    let markers = |block: Block| {
        func.insts(block)
            .iter()
            .map(|&inst| func.op(inst))
            .filter(move |&op| op == Op::LifetimeStart(slot) || op == Op::LifetimeEnd(slot))
    };
    touching.iter().any(|&block| markers(block).any(|op| op == Op::LifetimeStart(slot))).then_some(())?;
    let marked: FxHashSet<Block> =
        touching.iter().copied().filter(|&block| markers(block).next().is_some()).collect();
    let mut pending: Vec<Block> = touching
        .iter()
        .copied()
        .filter(|&block| markers(block).next_back() == Some(Op::LifetimeStart(slot)))
        .collect();
    let mut found = FxHashSet::default();
    while let Some(block) = pending.pop() {
        let successors = func.edges(block).iter().map(|edge| edge.target);
        pending.extend(successors.filter(|&next| found.insert(next) && !marked.contains(&next)));
    }
    Some(found)
}
