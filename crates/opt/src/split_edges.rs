//! Gives a block of its own to each conditional edge that passes many values.
//!
//! The back end makes an edge's copies before the branch, which saves a jump. With a whole struct on the edge, both
//! successors' versions of it are then in registers at once.

use warpsmith_ir::{EdgeId, Function};

use crate::flow::Flow;
use crate::pass::Changed;

/// An edge with up to this many arguments stays. Splitting those with more took a loop that rolls a 13-word state
/// back from 68 registers to 40.
const MAX_ARGUMENTS: usize = 8;

pub(crate) fn split_edges(func: &mut Function, flow: &Flow) -> Changed {
    let is_heavy =
        |edge: &EdgeId| func.edges(edge.from).len() > 1 && func.edge(*edge).args.len() > MAX_ARGUMENTS;
    // A back edge's arguments mostly share their registers with the parameters, and a jump there is paid every time.
    let forward = flow.cfg.order().iter().flat_map(|&block| flow.entries_and_back_edges(block).0);
    let heavy: Vec<EdgeId> = forward.copied().filter(is_heavy).collect();
    heavy.iter().for_each(|&edge| _ = func.split_edge(edge));
    Changed::graph_if(!heavy.is_empty())
}
