//! Moves a loop's test from its top to its bottom, which saves a jump in every iteration.
//!
//! ```text
//!     pre:  jump head                        pre:  branch %c, body, exit      (often decided)
//!     head: branch %c, body, exit     =>     body: …; jump head
//!     body: …; jump head                     head: branch %c, body, exit
//! ```

use warpsmith_ir::{EntityRef, Function, Terminator};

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
    };
    let chosen: Vec<Shape> =
        loops.loops().filter_map(|this| Shape::of(func, flow, this)).filter(is_worth).collect();
    if chosen.is_empty() {
        return Changed::Nothing;
    }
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
