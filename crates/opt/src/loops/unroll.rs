//! Unrolls loops whose trip count is a constant: fully if they are small or that frees a slot, and otherwise a few
//! iterations at a time.

use smallvec::SmallVec;
use warpsmith_ir::{Block, Edge, EdgeId, EntityRef, Function, Module, Op, Terminator, Values};

use super::plan::{Budget, Planner};
use super::wanted::{Gain, gains};
use super::{Shape, unroll_wish};
use crate::copy::{Copier, block_like, block_size, is_convergent, isolate_regions, repair_ssa};
use crate::facts::Inductions;
use crate::flow::Flow;
use crate::pass::Changed;

/// For any loop. More code than this gains little: the counter and the branch are already a small share of the work.
/// More iterations let two loops over one buffer share their loads, which then all stay in registers.
const ANY_LOOP: Budget = Budget { visits: 17, size: 256, ends_by_panic: false };

/// For a loop whose counter indexes a slot that could then live in registers. The 64 rounds of SHA-256 fit.
const WANTED_LOOP: Budget = Budget { visits: 130, size: 4096, ends_by_panic: true };

/// For a loop that the source asks to have unrolled.
const ASKED_LOOP: Budget = Budget { visits: 4097, size: MAX_FUNCTION, ends_by_panic: false };

/// No function is unrolled beyond this many instructions, unless it had them to begin with.
const MAX_FUNCTION: usize = 24_000;

/// A partly unrolled body has at most this many instructions, and this many iterations.
const MAX_BODY: usize = 72;
const MAX_FACTOR: usize = 8;

/// Unrolls what it can of each nest, innermost first. A loop around one that was unrolled waits for the next run.
pub(crate) fn unroll_fully(func: &mut Function, module: &Module, flow: &Flow) -> Changed {
    let loops = flow.loops();
    if loops.loops().len() == 0 {
        return Changed::Nothing;
    }
    let gains = gains(func, module, flow);
    let size: usize = flow.cfg.order().iter().map(|&block| func.insts(block).len()).sum();
    let mut room = MAX_FUNCTION.saturating_sub(size);
    let mut planner = Planner::new(func, flow);
    let mut must_wait = vec![false; gains.len()];
    let mut chosen = Vec::new();
    for this in loops.loops() {
        let budget = match gains[this.index()] {
            Gain::Nothing => ANY_LOOP,
            Gain::FewerSelects => Budget { visits: 49, size: 2 * ANY_LOOP.size, ..ANY_LOOP },
            Gain::FreesSlot => WANTED_LOOP,
        };
        let budget = match unroll_wish(func, flow, this) {
            None => budget,
            Some(0) => Budget { ends_by_panic: budget.ends_by_panic, ..ASKED_LOOP },
            Some(count) => {
                Budget { visits: ASKED_LOOP.visits.min((count as usize).saturating_add(1)), ..ASKED_LOOP }
            }
        };
        let budget = Budget { size: budget.size.min(room.max(16)), ..budget };
        if !must_wait[this.index()]
            && let Some(shape) = Shape::of(func, flow, this)
            && let Some(plan) = planner.plan(shape, budget)
            && keeps_convergence(func, flow, shape)
        {
            chosen.push((shape, plan.visits));
            room = room.saturating_sub(plan.size);
            must_wait[this.index()] = true;
        }
        if let Some(parent) = loops.parent(this) {
            must_wait[parent.index()] |= must_wait[this.index()];
        }
    }
    rewrite(func, flow, &chosen, |unroller, func, shape, &visits| {
        grant_wishes(func, flow, shape, None);
        let mut entries = vec![EdgeId { from: shape.preheader, index: 0 }];
        for _ in 0..visits {
            entries = unroller.copy_iteration(func, shape, entries, None);
        }
        let never = func.create_block();
        entries.into_iter().for_each(|edge| *func.edge_mut(edge) = never.into());
    })
}

/// Removes the loop's wishes before it is copied, or makes them `rest`.
fn grant_wishes(func: &mut Function, flow: &Flow, shape: Shape, rest: Option<Op>) {
    let loops = flow.loops();
    for &block in loops.blocks(shape.this).iter().filter(|&&block| loops.innermost(block) == Some(shape.this))
    {
        func.retain_insts(block, |func, inst| {
            !matches!(func.op(inst), Op::Unroll(_)) || rest.map(|rest| func.set_op(inst, rest)).is_some()
        });
    }
}

/// Threads that wait at one barrier in different iterations would wait at different copies of it. They cannot be in
/// different iterations if every iteration passes it.
fn keeps_convergence(func: &Function, flow: &Flow, shape: Shape) -> bool {
    let blocks = flow.loops().blocks(shape.this).iter();
    blocks
        .filter(|&&block| is_convergent(func, block))
        .all(|&block| flow.tree().dominates(block, shape.back_edge.from))
}

/// Repeats the body of each small innermost loop, and keeps the exit test in only one of the copies.
pub(crate) fn unroll_partly(func: &mut Function, flow: &Flow) -> Changed {
    let loops = flow.loops();
    let choose = |shape: Shape| {
        let blocks = loops.blocks(shape.this);
        let is_plain = |&block: &Block| {
            (block == shape.header || !flow.heads_cycle(block)) && !is_convergent(func, block)
        };
        let wish = unroll_wish(func, flow, shape.this).filter(|&count| count > 0).map(|count| count as usize);
        let is_innermost = blocks.iter().all(|&block| block == shape.header || !flow.heads_cycle(block));
        (blocks.iter().all(is_plain)
            || wish.is_some() && is_innermost && keeps_convergence(func, flow, shape))
        .then_some(())?;
        let size: usize = blocks.iter().map(|&block| block_size(func, block) + 1).sum();
        wish.is_none_or(|count| count > 1 && count.saturating_mul(size) <= WANTED_LOOP.size).then_some(())?;
        let with_every_test = wish.map(|factor| (shape, (factor, 0, None)));
        let inductions = Inductions::new(func, flow, shape.header);
        let Some((passes, test)) = inductions.exact_passes(func, &func.edges(shape.preheader)[0].args) else {
            return with_every_test;
        };
        // The test stays where it is, in the first copy or the last, so that rotation finds it there.
        let is_at_end =
            test.from == shape.back_edge.from && test.from != shape.header || test == shape.back_edge;
        let iterations = usize::try_from(passes).ok()?.checked_add(usize::from(is_at_end))?;
        let mut factors = wish.map_or(2..=MAX_FACTOR.min(MAX_BODY / size), |count| count..=count).rev();
        let Some(factor) = factors.find(|&factor| iterations.is_multiple_of(factor)) else {
            return with_every_test;
        };
        Some((shape, (factor, if is_at_end { factor - 1 } else { 0 }, Some(test))))
    };
    let chosen: Vec<_> = loops.loops().filter_map(|this| choose(Shape::of(func, flow, this)?)).collect();
    rewrite(func, flow, &chosen, |unroller, func, shape, &(factor, testing_copy, test)| {
        grant_wishes(func, flow, shape, Some(Op::Unroll(1)));
        let (header, params) = block_like(func, shape.header);
        func.set_terminator(
            header,
            Terminator::Jump(Edge::new(shape.header, &params)),
            func.terminator_loc(shape.preheader),
        );
        func.terminator_mut(shape.preheader).edges_mut()[0].target = header;
        let mut entries = vec![EdgeId { from: header, index: 0 }];
        for copy in 0..factor {
            entries = unroller.copy_iteration(func, shape, entries, test.filter(|_| copy != testing_copy));
        }
        entries.into_iter().for_each(|edge| func.edge_mut(edge).target = header);
    })
}

/// Has `unroll` replace each of the loops, none of which lies in another.
fn rewrite<T>(
    func: &mut Function,
    flow: &Flow,
    chosen: &[(Shape, T)],
    unroll: impl Fn(&mut Unroller, &mut Function, Shape, &T),
) -> Changed {
    if chosen.is_empty() {
        return Changed::Nothing;
    }
    let mut regions = vec![None; func.block_count()];
    for (region, (shape, _)) in chosen.iter().enumerate() {
        flow.loops().blocks(shape.this).iter().for_each(|block| regions[block.index()] = Some(region));
    }
    let needs_repair = isolate_regions(func, flow.cfg.order(), |block| regions[block.index()]);
    let mut unroller = Unroller {
        flow,
        copier: Copier::new(func),
        waiting: vec![SmallVec::new(); regions.len()],
        copies: vec![Block::ENTRY; regions.len()],
    };
    for (shape, how) in chosen {
        unroll(&mut unroller, func, *shape, how);
        unroller.copier.reset();
    }
    if needs_repair {
        repair_ssa(func);
    }
    Changed::Graph
}

struct Unroller<'a> {
    flow: &'a Flow,
    copier: Copier,
    /// For each block of the loop, the copied edges that must lead to its next copy.
    waiting: Vec<SmallVec<[EdgeId; 2]>>,
    /// The latest copy of each inner loop's header.
    copies: Vec<Block>,
}

impl Unroller<'_> {
    /// Copies the loop's blocks once for `entries` to lead to, and gives the copies of its back edge. The branch that
    /// has the edge `forced` always takes it.
    fn copy_iteration(
        &mut self,
        func: &mut Function,
        shape: Shape,
        entries: Vec<EdgeId>,
        forced: Option<EdgeId>,
    ) -> Vec<EdgeId> {
        let loops = self.flow.loops();
        self.waiting[shape.header.index()] = entries.into();
        for &block in loops.blocks(shape.this) {
            let incoming = std::mem::take(&mut self.waiting[block.index()]);
            if incoming.is_empty() {
                continue;
            }
            let is_inner_header = block != shape.header && self.flow.heads_cycle(block);
            let (copy, args) = receive(func, block, &incoming, is_inner_header);
            self.copies[block.index()] = copy;
            self.copier.copy_insts(func, block, &args, copy);
            let mut terminator = match forced.filter(|forced| forced.from == block) {
                Some(forced) => Terminator::Jump(self.copier.copy_edge(func.edge(forced))),
                None => self.copier.copy_terminator(func, block),
            };
            for (index, edge) in
                (0..).zip(terminator.edges_mut()).filter(|(_, edge)| loops.contains(shape.this, edge.target))
            {
                if edge.target != shape.header && self.flow.cfg.rank(edge.target) <= self.flow.cfg.rank(block)
                {
                    edge.target = self.copies[edge.target.index()];
                } else {
                    self.waiting[edge.target.index()].push(EdgeId { from: copy, index });
                }
            }
            func.set_terminator(copy, terminator, func.terminator_loc(block));
        }
        std::mem::take(&mut self.waiting[shape.header.index()]).into_vec()
    }
}

/// The block in which a copy of `block` goes after these edges, and what its parameters are there.
fn receive(func: &mut Function, block: Block, incoming: &[EdgeId], has_later_edges: bool) -> (Block, Values) {
    if let (&[only], false) = (incoming, has_later_edges) {
        let args = std::mem::take(&mut func.edge_mut(only).args);
        if let Terminator::Jump(_) = func.terminator(only.from) {
            return (only.from, args);
        }
        let copy = func.create_block();
        func.edge_mut(only).target = copy;
        return (copy, args);
    }
    let (copy, mut params) = block_like(func, block);
    incoming.iter().for_each(|&edge| func.edge_mut(edge).target = copy);
    for (index, param) in params.iter_mut().enumerate().filter(|_| !has_later_edges) {
        let first = func.edge(incoming[0]).args[index];
        if incoming.iter().all(|&edge| func.edge(edge).args[index] == first) {
            *param = first;
        }
    }
    (copy, params)
}
