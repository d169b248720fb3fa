//! The ends of a block: its parameters on the way in, and its terminator on the way out.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use warpsmith_ir::{
    BinaryOp, Block, CastOp, Def, EdgeId, EntityRef, IntCond, Terminator, Type, Value, Values,
};

use super::Simplifier;
use crate::facts::{Fact, Inductions, is_tracked};
use crate::pass::Changed;
use crate::pattern::Pattern;

/// A live edge, and where the facts about its arguments start in `argument_facts`.
#[derive(Clone, Copy)]
pub(super) struct Arrival {
    pub(super) edge: EdgeId,
    facts: usize,
}

impl Simplifier<'_> {
    fn arrivals(&self) -> &[Arrival] {
        &self.arrivals[self.block.index()]
    }

    /// The edges into the current block from blocks that the walk has yet to reach.
    pub(super) fn pending_edges(&self) -> impl Iterator<Item = EdgeId> {
        let (_, back_edges) = self.flow.entries_and_back_edges(self.block);
        back_edges.iter().copied().filter(|edge| self.visited[edge.from.index()].is_none())
    }

    /// Settles what is known on entering the current block, or says that it is dead.
    pub(super) fn enter_block(&mut self) -> bool {
        let block = self.block;
        let pending: SmallVec<[EdgeId; 2]> = self.pending_edges().collect();
        if let Some(parent) = self.flow.tree().parent(block) {
            let only_loops_back = pending.iter().all(|edge| self.flow.tree().dominates(block, edge.from));
            if self.visited[parent.index()] == Some(false) || self.arrivals().is_empty() && only_loops_back {
                return false;
            }
            if let (&[only], true) = (self.arrivals(), only_loops_back) {
                self.facts.assume_edge(self.func, only.edge);
            }
            self.merge_memory(&pending);
            if !self.func.params(block).is_empty() {
                self.loc = self.func.terminator_loc(block);
                self.merge_params(&pending);
            }
        }
        (0..self.func.params(block).len()).for_each(|index| self.set_home(self.func.params(block)[index]));
        true
    }

    fn arriving_fact(&self, index: usize) -> Fact {
        let facts = self.arrivals().iter().map(|arrival| self.argument_facts[arrival.facts + index]);
        facts.reduce(Fact::or).unwrap_or(Fact::any(self.func.ty(self.func.params(self.block)[index])))
    }

    fn merge_params(&mut self, pending: &[EdgeId]) {
        let params: Values = self.func.params(self.block).into();
        let edges: SmallVec<[EdgeId; 4]> =
            self.arrivals().iter().map(|arrival| arrival.edge).chain(pending.iter().copied()).collect();
        if pending.is_empty() {
            (0..params.len()).for_each(|index| self.facts.define(params[index], self.arriving_fact(index)));
        } else if pending.len() == self.flow.entries_and_back_edges(self.block).1.len() {
            self.bound_counters(&edges[..edges.len() - pending.len()]);
        }
        let mut seen = FxHashMap::default();
        for (index, &param) in params.iter().enumerate() {
            if self.func.resolve(param) != param {
                continue;
            }
            let args = |index: usize| edges.iter().map(move |&edge| (edge, index));
            let arg = |this: &Self, (edge, index): (EdgeId, usize)| {
                this.func.resolve(this.func.edge(edge).args[index])
            };
            let mut others =
                args(index).map(|at| arg(self, at)).filter(|&arg| arg != param && !self.func.is_undef(arg));
            let first = others.next();
            let replacement = match first {
                None => Some(self.func.undef(self.func.ty(param))),
                Some(only) if others.all(|other| other == only) => {
                    // An edge that brings `undef` need not have passed the value's definition.
                    let is_always_brought = !self.arrivals().is_empty()
                        && !args(index).any(|at| self.func.is_undef(arg(self, at)));
                    (is_always_brought && self.func.def(only) != Def::Param(self.block)
                        || self.is_available(only))
                    .then_some(only)
                }
                Some(first) if params.len() > 1 => {
                    let twin =
                        *seen.entry((first, arg(self, (edges[edges.len() - 1], index)))).or_insert(index);
                    let is_twin = twin != index
                        && args(index).zip(args(twin)).all(|(a, b)| arg(self, a) == arg(self, b));
                    is_twin.then(|| params[twin])
                }
                Some(_) => None,
            };
            if let Some(value) = replacement {
                // What each edge knew of its argument holds of the value here.
                let fact = self.fact(param);
                self.replace(param, value);
                self.facts.refine(self.func, value, fact);
            }
        }
        self.drop_replaced_params(&params, &edges);
    }

    /// Gives the counters of a loop their ranges, and expresses those that move in step by one of them.
    fn bound_counters(&mut self, entries: &[EdgeId]) {
        let inductions = Inductions::new(self.func, self.flow, self.block);
        let (_, known) = inductions.bounds(
            self.func,
            &self.facts,
            |index| self.arriving_fact(index),
            |value| self.is_available(value),
        );
        for (place, (counter, fact)) in inductions.counters.iter().zip(known).enumerate() {
            self.facts.define(counter.param, fact);
            let &[entry] = entries else { continue };
            let start = |index: usize| {
                let start = self.func.edge(entry).args[index];
                self.func
                    .as_const(start)
                    .map_or_else(|| self.func.plus_constant(start), |bits| (Value::new(0), bits))
            };
            let is_const = |index: usize| self.func.as_const(self.func.edge(entry).args[index]).is_some();
            let leader = inductions.counters[..place].iter().take(16).find(|leader| {
                (leader.step, self.func.ty(leader.param)) == (counter.step, self.func.ty(counter.param))
                    && self.func.resolve(leader.param) == leader.param
                    && (is_const(leader.index), start(leader.index).0)
                        == (is_const(counter.index), start(counter.index).0)
            });
            if let Some(leader) = leader {
                let gap = start(counter.index).1.wrapping_sub(start(leader.index).1);
                let value = self.binary_const(BinaryOp::Add, leader.param, gap);
                self.replace(counter.param, value);
                self.facts.refine(self.func, value, fact);
            }
        }
    }

    fn drop_replaced_params(&mut self, params: &[Value], edges: &[EdgeId]) {
        let keep: SmallVec<[bool; 16]> =
            params.iter().map(|&param| self.func.resolve(param) == param).collect();
        if !keep.contains(&false) {
            return;
        }
        let mut kept = keep.iter();
        self.func.params_mut(self.block).retain(|_| kept.next() == Some(&true));
        for &edge in edges {
            let mut kept = keep.iter();
            self.func.edge_mut(edge).args.retain(|_| kept.next() == Some(&true));
        }
        for arrival in &self.arrivals[self.block.index()] {
            for (to, from) in (0..keep.len()).filter(|&index| keep[index]).enumerate() {
                self.argument_facts[arrival.facts + to] = self.argument_facts[arrival.facts + from];
            }
        }
    }

    /// A comparison of one of the current block's parameters with a constant, as a new parameter, if every edge
    /// decides it. Jump threading then sees constants: this is how the null test of an `Option<&T>` goes.
    pub(super) fn decide_on_edges(&mut self, cond: IntCond, param: Value, bits: u128) -> Option<Value> {
        let ty = self.func.ty(param);
        // The parameters made here are truth values, and no facts were kept for their arguments.
        let is_merged_here =
            self.func.def(param) == Def::Param(self.block) && is_tracked(ty) && ty != Type::I1;
        if !is_merged_here || self.block == Block::ENTRY || self.flow.heads_cycle(self.block) {
            return None;
        }
        let index = self.func.params(self.block).iter().position(|&other| other == param)?;
        let decide = |arrival: &Arrival| {
            let fact = self.argument_facts[arrival.facts + index];
            Some((arrival.edge, fact.compare(cond, Fact::exactly(bits as u64), ty)?))
        };
        let outcomes: SmallVec<[(EdgeId, bool); 4]> =
            self.arrivals().iter().map(decide).collect::<Option<_>>()?;
        for (edge, outcome) in outcomes {
            let outcome = self.truth(outcome);
            self.func.edge_mut(edge).args.push(outcome);
        }
        let decided = self.func.append_param(self.block, Type::I1);
        self.set_home(decided);
        Some(decided)
    }

    pub(super) fn leave_block(&mut self) {
        let block = self.block;
        self.loc = self.func.terminator_loc(block);
        self.func.resolve_terminator(block);
        self.rewrite_switch();
        self.rewrite_branch();
        self.save_memory();
        for index in 0..self.func.edges(block).len() as u32 {
            let (id, start) = (EdgeId { from: block, index }, self.argument_facts.len());
            let edge = self.func.edge(id);
            if self.visited[edge.target.index()].is_some() {
                continue;
            }
            self.arrivals[edge.target.index()].push(Arrival { edge: id, facts: start });
            if !edge.args.is_empty() {
                self.facts.on_edge(self.func, id, |facts| {
                    self.argument_facts.extend(edge.args.iter().map(|&arg| facts.of(self.func, arg)));
                });
                self.expose_tested_argument(id, start);
            }
        }
    }

    /// If the edge's target branches on a parameter whose argument is known here, passes the constant.
    fn expose_tested_argument(&mut self, id: EdgeId, facts: usize) {
        let target = self.func.edge(id).target;
        if let Terminator::Branch(tested, _) | Terminator::Switch { selector: tested, .. } =
            *self.func.terminator(target)
            && self.func.def(tested) == Def::Param(target)
            && let Some(index) = self.func.params(target).iter().position(|&param| param == tested)
            && let Some(bits) = self.argument_facts[facts + index].constant()
        {
            let constant = self.func.constant(self.func.ty(tested), bits.into());
            self.func.edge_mut(id).args[index] = constant;
        }
    }

    fn jump_along(&mut self, index: usize) {
        let edge = self.func.edges(self.block)[index].clone();
        *self.func.terminator_mut(self.block) = Terminator::Jump(edge);
        self.note(Changed::Graph);
    }

    fn rewrite_branch(&mut self) {
        let &Terminator::Branch(old, _) = self.func.terminator(self.block) else { return };
        let cond = self.operand(old);
        let known = self
            .func
            .comparison_of(cond)
            .and_then(|(cond, left, right)| self.facts.compare(self.func, cond, left, right));
        if let Some(outcome) = known.or(self.func.as_const(cond).map(|bits| bits == 1)) {
            self.jump_along(usize::from(!outcome));
        } else if self.func.is_undef(cond) {
            self.jump_along(1);
        } else if let Some(negated) = self.simpler_negation(cond)
            && let Terminator::Branch(cond, edges) = self.func.terminator_mut(self.block)
        {
            *cond = negated;
            edges.swap(0, 1);
            self.note(Changed::Graph);
        }
    }

    fn rewrite_switch(&mut self) {
        let &Terminator::Switch { selector, .. } = self.func.terminator(self.block) else { return };
        let mut selector = self.operand(selector);
        if let Some(bits) = self.func.as_const(selector).or(self.func.is_undef(selector).then_some(0)) {
            return self.jump_along(self.func.terminator(self.block).edge_taken(bits));
        }
        let Terminator::Switch { mut cases, mut edges, .. } =
            std::mem::take(self.func.terminator_mut(self.block))
        else {
            return;
        };
        let count = cases.len();
        if is_tracked(self.func.ty(selector)) {
            let fact = self.fact(selector);
            let is_possible = |&case: &u128| {
                fact.compare(IntCond::Eq, Fact::exactly(case as u64), Type::I64) != Some(false)
            };
            let mut possible = std::iter::once(true).chain(cases.iter().map(is_possible));
            edges.retain(|_| possible.next() == Some(true));
            cases.retain(is_possible);
            if fact.max - fact.min < cases.len() as u64 {
                cases.pop();
                edges.swap_remove(0);
            }
            selector = self.func.cast_of(CastOp::ZExt, selector).unwrap_or(selector);
        }
        if cases.len() != count || cases.len() < 2 {
            self.note(Changed::Graph);
        }
        *self.func.terminator_mut(self.block) = match cases[..] {
            [] => Terminator::Jump(edges.remove(0)),
            [case] => Terminator::Branch(
                self.compare_const(IntCond::Eq, selector, case),
                [edges.remove(1), edges.remove(0)],
            ),
            _ => Terminator::Switch { selector, cases, edges },
        };
    }
}
