//! Finds a loop's trip count and the size of its unrolled form, by running it on the constants that it starts with.
//!
//! This needs no pattern: a counter that is shifted, an iterator with a flag, or two counters that meet all work.

use smallvec::SmallVec;
use warpsmith_ir::{Block, EntityRef, Function, Op, Value, evaluate};

use super::{Shape, is_panic};
use crate::flow::Flow;

/// An inner loop is taken to run this often.
const INNER_LOOP_WEIGHT: usize = 2;

pub(super) struct Plan {
    /// No run of the loop reaches the header more often than this.
    pub(super) visits: usize,
    /// The instructions that are left after unrolling.
    pub(super) size: usize,
}

/// How much unrolling may cost.
#[derive(Clone, Copy)]
pub(super) struct Budget {
    pub(super) visits: usize,
    pub(super) size: usize,
    /// May a bounds check be what ends the loop?
    pub(super) ends_by_panic: bool,
}

pub(super) struct Planner<'a> {
    func: &'a Function,
    flow: &'a Flow,
    /// The constant that each value of the loop has in the current iteration.
    known: Vec<Option<u128>>,
    /// Whether an edge to the block has been taken since it last ran.
    reached: Vec<bool>,
}

impl<'a> Planner<'a> {
    pub(super) fn new(func: &'a Function, flow: &'a Flow) -> Self {
        Self { func, flow, known: vec![None; func.value_count()], reached: vec![false; func.block_count()] }
    }

    pub(super) fn plan(&mut self, shape: Shape, budget: Budget) -> Option<Plan> {
        let blocks = self.flow.loops().blocks(shape.this);
        let is_reducible = |&block: &Block| {
            self.flow
                .entries_and_back_edges(block)
                .1
                .iter()
                .all(|edge| self.flow.tree().dominates(block, edge.from))
        };
        let plan = (blocks.len() <= budget.size && blocks.iter().all(is_reducible))
            .then(|| self.run(shape, budget))?;
        for &block in blocks {
            self.reached[block.index()] = false;
            let results = self.func.insts(block).iter().flat_map(|&inst| self.func.results(inst));
            self.func
                .params(block)
                .iter()
                .copied()
                .chain(results)
                .for_each(|value| self.known[value.index()] = None);
        }
        plan
    }

    fn value(&self, value: Value) -> Option<u128> {
        self.known[value.index()].or_else(|| self.func.as_const(value))
    }

    fn take_edge(&mut self, from: Block, index: usize) {
        let edge = &self.func.edges(from)[index];
        let args: SmallVec<[Option<u128>; 8]> = edge.args.iter().map(|&arg| self.value(arg)).collect();
        let is_first = !std::mem::replace(&mut self.reached[edge.target.index()], true);
        for (param, arg) in self.func.params(edge.target).iter().zip(args) {
            let known = &mut self.known[param.index()];
            *known = arg.filter(|_| is_first || *known == arg);
        }
    }

    fn run(&mut self, shape: Shape, budget: Budget) -> Option<Plan> {
        let (func, loops) = (self.func, self.flow.loops());
        let mut size = 0;
        self.take_edge(shape.preheader, 0);
        for visits in 1..=budget.visits {
            let (mut has_decided, mut goes_round) = (false, false);
            for &block in loops.blocks(shape.this) {
                if !std::mem::take(&mut self.reached[block.index()]) {
                    continue;
                }
                let is_inner = loops.innermost(block) != Some(shape.this);
                if is_inner && self.flow.heads_cycle(block) {
                    func.params(block).iter().for_each(|param| self.known[param.index()] = None);
                }
                let terminator = func.terminator(block);
                let mut block_size = self.run_insts(block);
                let taken = terminator
                    .operands()
                    .first()
                    .and_then(|&tested| Some(terminator.edge_taken(self.value(tested)?)));
                for (index, edge) in terminator.edges().iter().enumerate() {
                    let leaves = !loops.contains(shape.this, edge.target);
                    if taken.is_some_and(|taken| taken != index) {
                        has_decided |= budget.ends_by_panic || !is_panic(func, edge.target);
                    } else if edge.target == shape.header {
                        goes_round = true;
                    } else if !leaves && self.flow.cfg.rank(edge.target) > self.flow.cfg.rank(block) {
                        self.take_edge(block, index);
                    }
                    block_size += usize::from(taken.is_none() && index > 0);
                }
                size += block_size * if is_inner { INNER_LOOP_WEIGHT } else { 1 };
            }
            if !goes_round {
                return (size <= budget.size).then_some(Plan { visits, size });
            } else if size > budget.size || !has_decided {
                return None;
            }
            self.take_edge(shape.back_edge.from, shape.back_edge.index as usize);
        }
        None
    }

    /// Gives the number of instructions that do not fold.
    fn run_insts(&mut self, block: Block) -> usize {
        let func = self.func;
        let mut size = 0;
        for &inst in func.insts(block) {
            let (op, args) = (func.op(inst), func.args(inst));
            let bits: Option<SmallVec<[u128; 3]>> = args.iter().map(|&arg| self.value(arg)).collect();
            let results = bits
                .filter(|bits| op.is_pure() && !bits.is_empty())
                .and_then(|bits| evaluate(op, func.ty(args[0]), func.ty(func.result(inst)), &bits));
            for (index, result) in func.results(inst).enumerate() {
                self.known[result.index()] = results.map(|results| results[index]);
            }
            size += match op {
                Op::LifetimeStart(_) | Op::LifetimeEnd(_) => 0,
                Op::PtrAdd => usize::from(self.value(args[1]).is_none()),
                Op::Select => usize::from(self.value(args[0]).is_none()),
                Op::Call(_) | Op::CallIndirect => 4 + args.len(),
                _ => usize::from(results.is_none()),
            };
        }
        size
    }
}
