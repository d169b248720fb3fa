//! Turns short branches into selects, and chains of tests into one.
//!
//! ```text
//!     branch %c, arm, join(%x);  arm: %y = …; jump join(%y)     =>     %y = …; jump join(select %c, %y, %x)
//!     branch %a, next, no;  next: branch %b, yes, no            =>     branch (and %a, %b), yes, no
//! ```
//!
//! A warp whose lanes disagree runs both arms anyway, so only the selects and the skipped arm of a uniform branch are
//! the price. Small switches become branches first, so that they take part.

use warpsmith_ir::{
    BinaryOp, Block, Builder, Edge, EntityRef, Function, Inst, IntCond, Module, Op, Terminator, Type,
    UnaryOp, Value,
};

use crate::alias::can_speculate_load;
use crate::flow::Flow;
use crate::pass::Changed;

/// The most that the instructions which now always run, and the selects, may cost together.
const MAX_COST: usize = 6;

/// A switch with up to this many cases becomes a chain of comparisons.
const MAX_CASES: usize = 2;

pub(crate) fn convert_branches(func: &mut Function, module: &Module, flow: &Flow) -> Changed {
    let mut converter = Converter {
        entries: func.blocks().map(|block| flow.cfg.preds(block).len()).collect(),
        func,
        module,
        flow,
    };
    let mut changed = false;
    for &block in flow.cfg.order().iter().rev() {
        if let Some(second) = converter.expand_switch(block) {
            changed = true;
            while converter.convert(second) {}
        }
        while converter.convert(block) {
            changed = true;
        }
    }
    func.resolve_aliases();
    Changed::graph_if(changed)
}

struct Converter<'a> {
    func: &'a mut Function,
    module: &'a Module,
    flow: &'a Flow,
    /// How many edges lead to each block now.
    entries: Vec<usize>,
}

impl Converter<'_> {
    /// Gives the block of the second test.
    fn expand_switch(&mut self, block: Block) -> Option<Block> {
        let Terminator::Switch { selector, cases, edges } = self.func.terminator(block) else { return None };
        let (selector, cases, edges) =
            (*selector, <[u128; MAX_CASES]>::try_from(&cases[..]).ok()?, edges.clone());
        let (second, loc) = (self.func.create_block(), self.func.terminator_loc(block));
        self.entries.push(1);
        for (index, (at, otherwise)) in
            [(block, second.into()), (second, edges[0].clone())].into_iter().enumerate()
        {
            let case = self.func.constant(self.func.ty(selector), cases[index]);
            let mut build = Builder::at(self.func, at, loc);
            let is_it = build.icmp(IntCond::Eq, selector, case);
            build.branch(is_it, edges[index + 1].clone(), otherwise);
        }
        Some(second)
    }

    fn cost(&self, inst: Inst) -> Option<usize> {
        use BinaryOp::*;
        match self.func.op(inst) {
            Op::Binary(UDiv | SDiv | URem | SRem | FDiv | FRem) | Op::Unary(UnaryOp::Sqrt) => None,
            Op::PtrAdd if self.func.as_const(self.func.args(inst)[1]).is_some() => Some(0),
            Op::Load(_) => can_speculate_load(self.func, self.module, inst).then_some(3),
            op => {
                op.is_pure().then(|| self.func.ty(self.func.result(inst)).bits().div_ceil(64).pow(2) as usize)
            }
        }
    }

    /// The cost of always running the block that only `edge` leads to.
    fn speculation_cost(&self, edge: &Edge) -> Option<usize> {
        let insts = self.func.insts(edge.target);
        let is_candidate =
            self.entries[edge.target.index()] == 1 && edge.args.is_empty() && insts.len() <= 2 * MAX_COST;
        is_candidate.then(|| insts.iter().map(|&inst| self.cost(inst)).sum())?
    }

    /// Where `edge` leads once its target, if that is an arm, has been run; and what that costs.
    fn through_arm<'e>(&'e self, edge: &'e Edge) -> (&'e Edge, Option<usize>) {
        match (self.func.terminator(edge.target), self.speculation_cost(edge)) {
            (Terminator::Jump(onward), Some(cost)) => (onward, Some(cost)),
            _ => (edge, None),
        }
    }

    fn select_count(&self, first: &Edge, second: &Edge) -> usize {
        let resolved = |value| self.func.resolve(value);
        let is_defined = |value| self.func.def(value) != warpsmith_ir::Def::Undef;
        let pairs = first.args.iter().zip(&second.args).map(|(&a, &b)| (resolved(a), resolved(b)));
        // A choice between true and false is the condition itself.
        let is_truth = |value| self.func.ty(value) == Type::I1 && self.func.as_const(value).is_some();
        pairs
            .filter(|&(a, b)| a != b && is_defined(a) && is_defined(b) && !(is_truth(a) && is_truth(b)))
            .count()
    }

    /// Moves the instructions of `arm` to the end of `block`.
    fn absorb(&mut self, block: Block, arm: Block) {
        let insts = std::mem::take(self.func.insts_mut(arm));
        self.func.insts_mut(block).extend(insts);
        self.entries[arm.index()] = 0;
    }

    /// One edge that does what `first` does if `cond` holds, and otherwise what `second` does.
    fn merge_edges(&mut self, block: Block, cond: Value, first: &Edge, second: &Edge) -> Edge {
        let loc = self.func.terminator_loc(block);
        let mut build = Builder::at(self.func, block, loc);
        let args = first
            .args
            .iter()
            .zip(&second.args)
            .map(|(&a, &b)| if a == b { a } else { build.select(cond, a, b) })
            .collect();
        self.entries[first.target.index()] -= 1;
        Edge { target: first.target, args }
    }

    fn convert(&mut self, block: Block) -> bool {
        let Terminator::Branch(cond, edges) = self.func.terminator(block) else { return false };
        let (cond, edges) = (*cond, edges.clone());
        self.flatten(block, cond, &edges) || (0..2).any(|side| self.chain(block, cond, &edges, side))
    }

    fn flatten(&mut self, block: Block, cond: Value, edges: &[Edge; 2]) -> bool {
        let [(first, first_cost), (second, second_cost)] =
            [self.through_arm(&edges[0]), self.through_arm(&edges[1])];
        let selects = self.select_count(first, second);
        let branches = if first_cost.and(second_cost).is_some()
            || !edges[0].args.is_empty() && !edges[1].args.is_empty()
        {
            2
        } else {
            1
        };
        let cost = first_cost.unwrap_or(0) + second_cost.unwrap_or(0) + selects;
        // No more selects than the branch instructions that they save.
        let is_dear =
            edges[0].target != edges[1].target && (selects > branches || cost > MAX_COST * branches);
        if first.target != second.target || is_dear {
            return false;
        }
        let (first, second) = (first.clone(), second.clone());
        for (edge, _) in edges.iter().zip([first_cost, second_cost]).filter(|(_, cost)| cost.is_some()) {
            self.absorb(block, edge.target);
        }
        let merged = self.merge_edges(block, cond, &first, &second);
        let (join, args) = (merged.target, merged.args.clone());
        *self.func.terminator_mut(block) = Terminator::Jump(merged);
        // Taking in the join lets the branch around this one see a single arm.
        if self.entries[join.index()] == 1 && self.func.insts(join).len() <= 2 * MAX_COST {
            for (param, arg) in std::mem::take(self.func.params_mut(join)).into_iter().zip(args) {
                self.func.replace(param, arg);
            }
            self.absorb(block, join);
            let terminator = std::mem::take(self.func.terminator_mut(join));
            self.func.set_terminator(block, terminator, self.func.terminator_loc(join));
        }
        true
    }

    /// Joins the branch with the one that `edges[side]` leads to, if the two share their other target.
    fn chain(&mut self, block: Block, cond: Value, edges: &[Edge; 2], side: usize) -> bool {
        let (next, away) = (edges[side].target, &edges[1 - side]);
        let Terminator::Branch(second, onward) = self.func.terminator(next) else { return false };
        let Some(shared) = onward.iter().position(|edge| edge.target == away.target) else { return false };
        let is_cheap = self
            .speculation_cost(&edges[side])
            .is_some_and(|cost| cost + 2 * self.select_count(away, &onward[shared]) <= MAX_COST / 2);
        // A loop keeps a test of its own at the top, for the loop passes to find.
        if !is_cheap || self.flow.cfg.is_reachable(block) && self.flow.heads_cycle(block) {
            return false;
        }
        let (second, onward, loc) = (*second, onward.clone(), self.func.terminator_loc(block));
        self.absorb(block, next);
        *self.func.terminator_mut(next) = Terminator::Unreachable;
        let mut build = Builder::at(self.func, block, loc);
        let mut holds_if =
            |cond, outcome: bool| if outcome { cond } else { build.binary_const(BinaryOp::Xor, cond, 1) };
        let (reaches_next, goes_on) = (holds_if(cond, side == 0), holds_if(second, shared == 1));
        let both = build.binary(BinaryOp::And, reaches_next, goes_on);
        let merged = self.merge_edges(block, reaches_next, &onward[shared], away);
        *self.func.terminator_mut(block) = Terminator::Branch(both, [onward[1 - shared].clone(), merged]);
        true
    }
}
