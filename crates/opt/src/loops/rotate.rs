//! Moves a loop's test from its top to its bottom, which saves a jump in every iteration.
//!
//! ```text
//!     pre:  jump head                        pre:  branch %c, body, exit      (often decided)
//!     head: branch %c, body, exit     =>     body: …; jump head
//!     body: …; jump head                     head: branch %c, body, exit
//! ```

use warpsmith_ir::analysis::{DefUse, Use};
use warpsmith_ir::{EntityRef, Function, Inst, Terminator};

use super::Shape;
use crate::copy::{Copier, block_size, is_convergent, isolate_regions, repair_ssa};
use crate::flow::Flow;
use crate::pass::Changed;

/// The header is copied, so it may have only this many instructions.
const MAX_HEADER: usize = 16;

pub(crate) fn rotate_loops(func: &mut Function, flow: &Flow) -> Changed {
    let loops = flow.loops();
    let is_worth = |shape: &Shape| {
        let leaves = |block| {
            func.edges(block).iter().filter(|edge| !loops.contains(shape.this, edge.target)).count() == 1
        };
        matches!(func.terminator(shape.header), Terminator::Branch(..))
            && leaves(shape.header)
            && !leaves(shape.back_edge.from)
            && block_size(func, shape.header) <= MAX_HEADER
            && !is_convergent(func, shape.header)
            // A copy of a wish would be taken for that of the loop around.
            && !func.insts(shape.header).iter().any(|&inst| matches!(func.op(inst), warpsmith_ir::Op::Unroll(_)))
    };
    let chosen: Vec<Shape> =
        loops.loops().filter_map(|this| Shape::of(func, flow, this)).filter(is_worth).collect();
    if chosen.is_empty() {
        return Changed::Nothing;
    }
    let def_use = DefUse::new(func, &flow.cfg);
    chosen.iter().for_each(|&shape| sink_into_body(func, flow, &def_use, shape));
    let mut is_copied = vec![false; func.block_count()];
    chosen.iter().for_each(|shape| is_copied[shape.header.index()] = true);
    let needs_repair =
        isolate_regions(func, flow.cfg.order(), |block| is_copied[block.index()].then_some(block.index()));
    let mut copier = Copier::new(func);
    for Shape { preheader, header, .. } in chosen {
        let args = func.edges(preheader)[0].args.clone();
        copier.copy_insts(func, header, &args, preheader);
        func.set_terminator(preheader, copier.copy_terminator(func, header), func.terminator_loc(header));
        copier.reset();
    }
    if needs_repair {
        repair_ssa(func);
    }
    Changed::Graph
}

/// Moves what only the body needs out of the header, or each such value would become a parameter of the body.
fn sink_into_body(func: &mut Function, flow: &Flow, def_use: &DefUse, shape: Shape) {
    let mut inside = func
        .edges(shape.header)
        .iter()
        .map(|edge| edge.target)
        .filter(|&to| flow.loops().contains(shape.this, to));
    let Some(body) = inside.next().filter(|&body| flow.cfg.preds(body).len() == 1) else { return };
    let mut sunk: Vec<Inst> = Vec::new();
    for &inst in func.insts(shape.header).iter().rev() {
        let is_below = |&user: &Use| {
            flow.tree().dominates(body, def_use.use_block(user))
                || matches!(user, Use::Operand(user, _) if sunk.contains(&user))
        };
        if func.op(inst).is_pure() && func.results(inst).flat_map(|result| def_use.uses(result)).all(is_below)
        {
            sunk.push(inst);
        }
    }
    func.insts_mut(shape.header).retain(|inst| !sunk.contains(inst));
    func.insts_mut(body).splice(0..0, sunk.into_iter().rev());
}
