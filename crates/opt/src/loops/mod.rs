//! Passes on natural loops. All but [`form_loops`] skip a loop that is not in the form that it gives.

mod hoist;
mod plan;
mod rotate;
mod unroll;
mod wanted;

pub(crate) use hoist::hoist_invariants;
pub(crate) use rotate::rotate_loops;
pub(crate) use unroll::{unroll_fully, unroll_partly};
use warpsmith_ir::analysis::Loop;
use warpsmith_ir::{Block, Edge, EdgeId, Function, Op, Terminator};

use crate::copy::block_like;
use crate::flow::Flow;
use crate::pass::Changed;

/// Gives every loop a preheader, which is the only way in and does nothing but jump to the header, and one back edge.
pub(crate) fn form_loops(func: &mut Function, flow: &Flow) -> Changed {
    let mut changed = false;
    for this in flow.loops().loops().filter(|&this| is_natural(flow, this)) {
        let header = flow.loops().header(this);
        let (entries, back_edges) = flow.entries_and_back_edges(header);
        for edges in [entries, back_edges] {
            if edges.len() > 1
                || edges == entries && !matches!(func.terminator(edges[0].from), Terminator::Jump(_))
            {
                let (gather, params) = block_like(func, header);
                edges.iter().for_each(|&edge| func.edge_mut(edge).target = gather);
                let args = if let &[only] = edges {
                    func.params_mut(gather).clear();
                    std::mem::take(&mut func.edge_mut(only).args)
                } else {
                    params
                };
                func.set_terminator(
                    gather,
                    Terminator::Jump(Edge { target: header, args }),
                    func.terminator_loc(edges[0].from),
                );
                changed = true;
            }
        }
    }
    Changed::graph_if(changed)
}

/// Is every cycle through the loop's header part of the loop?
fn is_natural(flow: &Flow, this: Loop) -> bool {
    let (_, back_edges) = flow.entries_and_back_edges(flow.loops().header(this));
    back_edges.iter().all(|edge| flow.loops().contains(this, edge.from))
}

/// A loop in the form that [`form_loops`] gives.
#[derive(Clone, Copy)]
struct Shape {
    this: Loop,
    preheader: Block,
    header: Block,
    back_edge: EdgeId,
}

impl Shape {
    fn of(func: &Function, flow: &Flow, this: Loop) -> Option<Self> {
        let header = flow.loops().header(this);
        let (&[entry], &[back_edge]) = flow.entries_and_back_edges(header) else { return None };
        matches!(func.terminator(entry.from), Terminator::Jump(_)).then_some(Self {
            this,
            preheader: entry.from,
            header,
            back_edge,
        })
    }
}

/// How often the source wishes a loop to be unrolled, as [`Op::Unroll`] counts.
fn unroll_wish(func: &Function, flow: &Flow, this: Loop) -> Option<u32> {
    let own = flow.loops().blocks(this).iter().filter(|&&block| flow.loops().innermost(block) == Some(this));
    own.flat_map(|&block| func.insts(block)).find_map(|&inst| match func.op(inst) {
        Op::Unroll(count) => Some(count),
        _ => None,
    })
}

fn is_panic(func: &Function, block: Block) -> bool {
    matches!(func.terminator(block), Terminator::Panic(_))
}
