//! Finds where the lanes that part at each branch meet again: at its immediate post-dominator.
//!
//! Taken literally, one `trap` or early `ret` inside a branch would put that at the function's end,
//! and the two sides would never meet. A GPU drops such lanes and reconverges the rest. So the edges
//! to blocks that can only trap, or that do nothing but return or exit, are left out. A loop that is
//! then left with no way out gets one from the end of its body, where its lanes meet on each round.

use crate::program::{Block, BlockId, End, NO_BLOCK};

type Graph = Vec<Vec<usize>>;

const NONE: usize = usize::MAX;

/// Sets `join` in the blocks of one function, of which the first has the id `entry`.
pub(super) fn find_joins(blocks: &mut [Block], entry: BlockId) {
    let mut successors: Graph = blocks.iter().map(|block| successors_of(block, entry)).collect();
    drop_edges_to_ends(blocks, &mut successors);

    // Nodes beyond the blocks: the exit, then one for the end of each closed loop's body.
    let exit = blocks.len();
    let mut node_blocks: Vec<BlockId> = (entry..).take(exit).chain([NO_BLOCK]).collect();
    let loops = closed_loops(&successors);
    successors.iter_mut().filter(|targets| targets.is_empty()).for_each(|targets| targets.push(exit));
    successors.push(Vec::new());
    for members in loops {
        let (header, body_end) = (members[0], successors.len());
        for member in members {
            successors[member]
                .iter_mut()
                .filter(|target| **target == header)
                .for_each(|target| *target = body_end);
        }
        successors.push(vec![exit]);
        node_blocks.push(node_blocks[header]);
    }
    for (block, parent) in blocks.iter_mut().zip(post_dominators(&successors, exit)) {
        block.join = node_blocks.get(parent).copied().unwrap_or(NO_BLOCK);
    }
}

fn successors_of(block: &Block, entry: BlockId) -> Vec<usize> {
    block.successors().map(|target| (target - entry) as usize).collect()
}

fn drop_edges_to_ends(blocks: &[Block], successors: &mut Graph) {
    let predecessors = reversed(successors);
    let reaching = |is_end: &dyn Fn(&Block) -> bool, passes: &dyn Fn(&Block) -> bool| {
        let mut found: Vec<bool> = blocks.iter().map(is_end).collect();
        let mut stack: Vec<usize> = (0..blocks.len()).filter(|&block| found[block]).collect();
        while let Some(block) = stack.pop() {
            for &before in predecessors[block].iter().filter(|&&before| passes(&blocks[before])) {
                stack.extend((!std::mem::replace(&mut found[before], true)).then_some(before));
            }
        }
        found
    };
    let leaves = |block: &Block| matches!(block.end, End::Return { .. } | End::Exit { .. });
    let can_leave = reaching(&leaves, &|_| true);
    let only_leaves = reaching(&|block| leaves(block) && block.instructions == 0, &|block| {
        block.ops.is_empty() && matches!(block.end, End::Continue)
    });
    for (block, targets) in successors.iter_mut().enumerate().filter(|&(block, _)| can_leave[block]) {
        targets.retain(|&target| can_leave[target] && (only_leaves[block] || !only_leaves[target]));
    }
}

fn reversed(graph: &Graph) -> Graph {
    let mut reversed = vec![Vec::new(); graph.len()];
    for (from, targets) in graph.iter().enumerate() {
        targets.iter().for_each(|&to| reversed[to].push(from));
    }
    reversed
}

/// The nodes that `root` reaches and that were not `seen` before, with `root` last.
fn postorder(graph: &Graph, root: usize, seen: &mut [bool]) -> Vec<usize> {
    let (mut order, mut stack) = (Vec::new(), Vec::new());
    let mut enter =
        |node: usize| (!std::mem::replace(&mut seen[node], true)).then(|| (node, graph[node].iter()));
    stack.extend(enter(root));
    while let Some((node, targets)) = stack.last_mut() {
        match targets.next() {
            Some(&target) => stack.extend(enter(target)),
            None => {
                order.push(*node);
                stack.pop();
            }
        }
    }
    order
}

/// The strongly connected components that have edges but none that leads out, each with the node
/// through which it is first entered in front. This is Kosaraju's algorithm.
fn closed_loops(successors: &Graph) -> Vec<Vec<usize>> {
    let mut reached = vec![false; successors.len()];
    let order = postorder(successors, 0, &mut reached);
    let (predecessors, mut headers) = (reversed(successors), vec![NONE; successors.len()]);
    let mut seen: Vec<bool> = reached.iter().map(|reached| !reached).collect();
    let mut loops = Vec::new();
    for &header in order.iter().rev() {
        let mut members = postorder(&predecessors, header, &mut seen);
        members.reverse();
        members.iter().for_each(|&member| headers[member] = header);
        let mut targets = members.iter().flat_map(|&member| &successors[member]).peekable();
        if targets.peek().is_some() && targets.all(|&target| headers[target] == header) {
            loops.push(members);
        }
    }
    loops
}

/// Each node's immediate post-dominator, or `NONE`, by Cooper, Harvey and Kennedy's "A Simple, Fast
/// Dominance Algorithm" on the reversed graph.
fn post_dominators(successors: &Graph, exit: usize) -> Vec<usize> {
    let order = postorder(&reversed(successors), exit, &mut vec![false; successors.len()]);
    let (mut rank, mut parents) = (vec![0; successors.len()], vec![NONE; successors.len()]);
    order.iter().enumerate().for_each(|(position, &node)| rank[node] = position);
    parents[exit] = exit;
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &node in order.iter().rev().skip(1) {
            let known = successors[node].iter().copied().filter(|&target| parents[target] != NONE);
            let common = known.reduce(|mut a, mut b| {
                while a != b {
                    if rank[a] < rank[b] { a = parents[a] } else { b = parents[b] }
                }
                a
            });
            let common = common.expect("the node that discovered this one comes before it");
            changed |= std::mem::replace(&mut parents[node], common) != common;
        }
    }
    parents
}
