//! Sends an edge whose arguments decide a later branch straight to where that branch goes.
//!
//! ```text
//!     some: jump test(1, %x)                           some: jump body(%x)
//!     none: jump test(0, undef)                  =>    none: jump done
//!     test(%tag, %v): branch %tag, body(%v), done
//! ```
//!
//! This is what turns `while let Some(x) = iter.next()` into a plain loop. The blocks on the way are copied, so they
//! must be small, and free of convergent operations. A loop's header is never passed, which keeps loops natural.

use smallvec::SmallVec;
use warpsmith_ir::{Block, EdgeId, EntityRef, Function, Terminator, Value, evaluate};

use crate::copy::{Copier, block_like, block_size, is_convergent, isolate_regions, repair_ssa};
use crate::flow::Flow;
use crate::pass::Changed;

/// The most instructions that are copied for one edge, those that fold not counted. A warp whose lanes take
/// different edges runs every copy.
const MAX_COPIED: usize = 3;

/// The most blocks, and the most instructions in one, that are looked through.
const MAX_BLOCKS: usize = 6;
const MAX_BLOCK_SIZE: usize = 24;

/// The edge to redirect, and the edges that it is known to go on along.
struct Thread {
    edge: EdgeId,
    path: SmallVec<[EdgeId; 2]>,
}

pub(crate) fn thread_jumps(func: &mut Function, flow: &Flow) -> Changed {
    let joins = flow
        .cfg
        .order()
        .iter()
        .filter(|&&block| flow.cfg.preds(block).len() > 1 && !func.params(block).is_empty());
    let edges = joins.flat_map(|&block| flow.cfg.preds(block));
    let threads: Vec<Thread> = edges.filter_map(|&edge| find_thread(func, flow, edge)).collect();
    if threads.is_empty() {
        return Changed::Nothing;
    }
    let mut is_copied = vec![false; func.block_count()];
    threads.iter().flat_map(|thread| &thread.path).for_each(|edge| is_copied[edge.from.index()] = true);
    let needs_repair =
        isolate_regions(func, flow.cfg.order(), |block| is_copied[block.index()].then_some(block.index()));
    let mut copier = Copier::new(func);
    let copies: Vec<Block> = threads.iter().map(|thread| copy_path(func, &mut copier, thread)).collect();
    for (thread, copy) in threads.iter().zip(copies) {
        func.edge_mut(thread.edge).target = copy;
    }
    if needs_repair {
        repair_ssa(func);
    }
    Changed::Graph
}

/// Follows `edge` as far as the last branch that constants decide.
fn find_thread(func: &Function, flow: &Flow, edge: EdgeId) -> Option<Thread> {
    let mut known: SmallVec<[(Value, u128); 8]> = SmallVec::new();
    let lookup = |known: &[(Value, u128)], value| {
        func.as_const(value).or_else(|| Some(known.iter().find(|entry| entry.0 == value)?.1))
    };
    let (mut path, mut decided, mut copied) = (SmallVec::<[EdgeId; 2]>::new(), 0, 0);
    let mut next = func.edge(edge);
    while path.len() < MAX_BLOCKS {
        let block = next.target;
        let args = func
            .params(block)
            .iter()
            .zip(&next.args)
            .filter_map(|(&param, &arg)| Some((param, lookup(&known, arg)?)));
        known.extend(args.take(MAX_BLOCK_SIZE).collect::<SmallVec<[_; 8]>>());
        if known.is_empty()
            || flow.heads_cycle(block)
            || func.insts(block).len() > MAX_BLOCK_SIZE
            || is_convergent(func, block)
        {
            break;
        }
        copied += block_size(func, block);
        for &inst in func.insts(block).iter().filter(|&&inst| func.op(inst).is_pure()) {
            let args: Option<SmallVec<[u128; 3]>> =
                func.args(inst).iter().map(|&arg| lookup(&known, arg)).collect();
            let run = |args: &[u128]| {
                evaluate(func.op(inst), func.ty(*func.args(inst).first()?), func.ty(func.result(inst)), args)
            };
            if let Some(results) = args.and_then(|args| run(&args)) {
                known.extend(func.results(inst).zip(results));
                copied -= 1;
            }
        }
        let terminator = func.terminator(block);
        let index = match *terminator {
            _ if copied > MAX_COPIED => break,
            Terminator::Jump(_) => 0,
            Terminator::Branch(tested, _) | Terminator::Switch { selector: tested, .. } => {
                let Some(bits) = lookup(&known, tested) else { break };
                decided = path.len() + 1;
                terminator.edge_taken(bits)
            }
            _ => break,
        };
        path.push(EdgeId { from: block, index: index as u32 });
        next = &terminator.edges()[index];
    }
    path.truncate(decided);
    (decided > 0).then_some(Thread { edge, path })
}

/// Makes one block that does what the thread's path does, and takes the edge's arguments.
fn copy_path(func: &mut Function, copier: &mut Copier, thread: &Thread) -> Block {
    copier.reset();
    let (copy, params) = block_like(func, thread.path[0].from);
    let mut onward = func.edge(thread.edge).clone();
    for (arg, param) in onward.args.iter_mut().zip(params) {
        *arg = if func.as_const(*arg).is_some() { *arg } else { param };
    }
    for &edge in &thread.path {
        copier.copy_insts(func, edge.from, &onward.args, copy);
        onward = copier.copy_edge(func.edge(edge));
    }
    func.set_terminator(copy, Terminator::Jump(onward), func.terminator_loc(thread.edge.from));
    copy
}
