//! Removes the edges that are never taken and the blocks that do nothing, and joins straight lines of blocks.

use warpsmith_ir::{Block, Edge, EdgeId, EntityRef, Function, Terminator, Values};

use crate::flow::Flow;
use crate::pass::Changed;

pub(crate) fn tidy_cfg(func: &mut Function, flow: &Flow) -> Changed {
    if flow.cfg.order().len() == 1 {
        return Changed::Nothing;
    }
    let mut changed = false;
    // Backwards, so that a block's successors have already been bypassed.
    let mut is_bypassed = vec![false; func.block_count()];
    for &block in flow.cfg.order().iter().rev() {
        for index in 0..func.edges(block).len() as u32 {
            changed |= bypass(func, EdgeId { from: block, index }, &is_bypassed);
        }
        changed |= drop_needless_edges(func, block);
        is_bypassed[block.index()] = can_bypass(func, flow, block);
    }
    changed |= join_lines(func, flow);
    func.resolve_aliases();
    if changed { Changed::Graph } else { Changed::Nothing }
}

/// May the edges into `block` go straight to where it jumps?
fn can_bypass(func: &Function, flow: &Flow, block: Block) -> bool {
    let Terminator::Jump(edge) = func.terminator(block) else { return false };
    if !func.insts(block).is_empty() || flow.heads_cycle(block) {
        return false;
    }
    if flow.heads_cycle(edge.target) {
        // A block that gathers a loop's entries or back edges stays: it is where a warp comes together again.
        return func.params(block).is_empty() && flow.cfg.preds(block).len() == 1;
    }
    // Unless the block dominates its target, only its own jump can use its parameters.
    func.params(block).is_empty() || !flow.tree().dominates(block, edge.target)
}

fn bypass(func: &mut Function, edge: EdgeId, is_bypassed: &[bool]) -> bool {
    let Edge { target: middle, args } = func.edge(edge);
    if !is_bypassed[middle.index()] {
        return false;
    }
    let (params, onward) = (func.params(*middle), &func.edges(*middle)[0]);
    let pass_on = |value| params.iter().position(|&param| param == value).map_or(value, |index| args[index]);
    *func.edge_mut(edge) =
        Edge { target: onward.target, args: onward.args.iter().copied().map(pass_on).collect() };
    true
}

fn is_never_reached(func: &Function, block: Block) -> bool {
    let could_stop_first = |&inst| func.op(inst).effects().must_stay && func.op(inst).effects().may_trap;
    *func.terminator(block) == Terminator::Unreachable && !func.insts(block).iter().any(could_stop_first)
}

/// Drops the edges that lead to `unreachable`, and the cases that do what the default does.
fn drop_needless_edges(func: &mut Function, block: Block) -> bool {
    let is_possible = |edge: &Edge| !is_never_reached(func, edge.target);
    let simpler = match func.terminator(block) {
        Terminator::Branch(_, [first, second]) if first == second || !is_possible(second) => {
            Terminator::Jump(first.clone())
        }
        Terminator::Branch(_, [first, second]) if !is_possible(first) => Terminator::Jump(second.clone()),
        Terminator::Switch { selector, cases, edges } => {
            let default = if is_possible(&edges[0]) {
                &edges[0]
            } else {
                edges.iter().rfind(|edge| is_possible(edge)).unwrap_or(&edges[0])
            };
            let kept =
                || cases.iter().zip(&edges[1..]).filter(|&(_, edge)| edge != default && is_possible(edge));
            match kept().count() {
                0 => Terminator::Jump(default.clone()),
                count if count == cases.len() => return false,
                _ => Terminator::Switch {
                    selector: *selector,
                    cases: kept().map(|(&case, _)| case).collect(),
                    edges: std::iter::once(default).chain(kept().map(|(_, edge)| edge)).cloned().collect(),
                },
            }
        }
        _ => return false,
    };
    *func.terminator_mut(block) = simpler;
    true
}

/// Appends to each block that ends in a jump the block that only it leads to.
fn join_lines(func: &mut Function, flow: &Flow) -> bool {
    let mut entries = vec![0u32; func.block_count()];
    let mut pending = vec![Block::ENTRY];
    entries[0] = 1;
    while let Some(block) = pending.pop() {
        for edge in func.edges(block) {
            entries[edge.target.index()] += 1;
            if entries[edge.target.index()] == 1 {
                pending.push(edge.target);
            }
        }
    }
    let mut changed = false;
    for &block in flow.cfg.order() {
        while let Terminator::Jump(Edge { target: next, args }) = func.terminator(block)
            && entries[block.index()] > 0
            && entries[next.index()] == 1
        {
            let (next, args): (Block, Values) = (*next, args.clone());
            for (param, arg) in std::mem::take(func.params_mut(next)).into_iter().zip(args) {
                func.replace(param, arg);
            }
            let insts = std::mem::take(func.insts_mut(next));
            func.insts_mut(block).extend(insts);
            let terminator = std::mem::take(func.terminator_mut(next));
            func.set_terminator(block, terminator, func.terminator_loc(next));
            (entries[next.index()], changed) = (0, true);
        }
    }
    changed
}
