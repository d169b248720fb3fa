//! The parameters of a loop's header that go up or down in constant steps, and how often the loop can go round.

use smallvec::SmallVec;
use warpsmith_ir::{Block, EdgeId, Function, IntCond, Terminator, Type, Value};

use super::{Fact, Facts, is_tracked};
use crate::flow::Flow;
use crate::pattern::Pattern;

/// How many dominators of a latch are searched for a test that bounds the loop.
const MAX_TESTS: usize = 12;

/// A header's parameter that gains `step` on every back edge.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Counter {
    pub(crate) param: Value,
    /// Its place among the header's parameters.
    pub(crate) index: usize,
    pub(crate) step: i128,
}

/// Whenever a back edge is taken, `counter + ahead cond bound` has held, as tested on `edge`.
#[derive(Clone, Copy, Debug)]
struct Test {
    counter: Counter,
    ahead: i128,
    cond: IntCond,
    bound: Value,
    edge: EdgeId,
}

#[derive(Debug, Default)]
pub(crate) struct Inductions {
    pub(crate) counters: SmallVec<[Counter; 4]>,
    tests: SmallVec<[Test; 2]>,
}

impl Inductions {
    /// Finds nothing unless `header` heads a natural loop, and no other cycle.
    pub(crate) fn new(func: &Function, flow: &Flow, header: Block) -> Self {
        let mut found = Self::default();
        let (_, back_edges) = flow.entries_and_back_edges(header);
        if back_edges.is_empty() || !back_edges.iter().all(|edge| flow.tree().dominates(header, edge.from)) {
            return found;
        }
        for (index, &param) in func.params(header).iter().enumerate() {
            let ty = func.ty(param);
            let next = |edge: &EdgeId| func.plus_constant(func.resolve(func.edge(*edge).args[index]));
            let (base, step) = next(&back_edges[0]);
            if base == param
                && step != 0
                && is_tracked(ty)
                && back_edges.iter().all(|edge| next(edge) == (base, step))
            {
                found.counters.push(Counter { param, index, step: ty.signed(step) });
            }
        }
        if !found.counters.is_empty() {
            found.find_tests(func, flow, header, back_edges);
        }
        found
    }

    fn find_tests(&mut self, func: &Function, flow: &Flow, header: Block, back_edges: &[EdgeId]) {
        let latch = back_edges
            .iter()
            .fold(back_edges[0].from, |above, edge| flow.tree().common_dominator(above, edge.from));
        if let &[only] = back_edges {
            self.add_test(func, only);
        }
        // Most loops test first, however long their body is.
        for (index, edge) in (0..).zip(func.edges(header)) {
            let is_only_way = flow.cfg.preds(edge.target).len() == 1;
            if is_only_way && flow.tree().dominates(edge.target, latch) {
                self.add_test(func, EdgeId { from: header, index });
            }
        }
        let above = std::iter::successors(Some(latch), |&block| flow.tree().parent(block));
        for block in above.take_while(|&block| block != header).take(MAX_TESTS) {
            if let &[edge] = flow.cfg.preds(block)
                && edge.from != header
            {
                self.add_test(func, edge);
            }
        }
    }

    fn add_test(&mut self, func: &Function, edge: EdgeId) {
        let &Terminator::Branch(cond, _) = func.terminator(edge.from) else { return };
        let Some((cond, left, right)) = func.comparison_of(func.resolve(cond)) else { return };
        let cond = if edge.index == 0 { cond } else { cond.negated() };
        for (cond, tested, bound) in [(cond, left, right), (cond.swapped(), right, left)] {
            let (base, ahead) = func.plus_constant(tested);
            if let Some(&counter) = self.counters.iter().find(|counter| counter.param == base) {
                self.tests.push(Test { counter, ahead: func.ty(base).signed(ahead), cond, bound, edge });
            }
        }
    }

    /// For a loop that starts with these arguments, how often one of its tests passes before it fails, and its edge.
    pub(crate) fn exact_passes(&self, func: &Function, initial: &[Value]) -> Option<(u64, EdgeId)> {
        self.tests.iter().find_map(|test| {
            let exactly = |value| func.as_const(value).map(|bits| Fact::exactly(bits as u64));
            let (ty, bound) = (func.ty(test.bound), exactly(test.bound)?);
            let (passes, _) = test.limits(ty, exactly(initial[test.counter.index])?, bound)?;
            (!test.cond.is_signed() || bound.is_non_negative(ty)).then_some((passes, test.edge))
        })
    }

    /// The most back edges that one run of the loop can take, and what each counter can be at the header.
    ///
    /// `initial` gives what is known of a parameter on entry, by its index, and `is_invariant` says whether a value
    /// is defined before the loop.
    pub(crate) fn bounds(
        &self,
        func: &Function,
        facts: &Facts,
        initial: impl Fn(usize) -> Fact,
        is_invariant: impl Fn(Value) -> bool,
    ) -> (Option<u64>, SmallVec<[Fact; 4]>) {
        let mut most_rounds: Option<u64> = None;
        let mut known: SmallVec<[Fact; 4]> = (self.counters.iter())
            .map(|counter| {
                let common_zeros = initial(counter.index).trailing_zeros().min(counter.step.trailing_zeros());
                Fact::any(func.ty(counter.param)).and(Fact::new(0, u64::MAX, (1 << common_zeros) - 1))
            })
            .collect();
        for test in self.tests.iter().filter(|test| is_invariant(test.bound)) {
            let (ty, start) = (func.ty(test.bound), initial(test.counter.index));
            let Some((rounds, range)) = test.limits(ty, start, facts.of(func, test.bound)) else { continue };
            most_rounds = Some(most_rounds.map_or(rounds, |most| most.min(rounds)));
            for (counter, known) in self.counters.iter().zip(&mut known) {
                if counter.param == test.counter.param {
                    *known = known.and(range);
                }
            }
        }
        for (counter, known) in self.counters.iter().zip(&mut known) {
            let start = initial(counter.index);
            let Some(travel) = most_rounds.and_then(|rounds| counter.step.checked_mul(rounds.into())) else {
                continue;
            };
            let (min, max) =
                (i128::from(start.min) + travel.min(0), i128::from(start.max).saturating_add(travel.max(0)));
            if let Some(range) = range_within(func.ty(counter.param), min, max) {
                *known = known.and(range);
            }
        }
        (most_rounds, known)
    }
}

fn range_within(ty: Type, min: i128, max: i128) -> Option<Fact> {
    (min >= 0 && max <= ty.mask() as i128).then(|| Fact::range(min as u64, max as u64))
}

impl Test {
    /// The most back edges that this test lets through, and the counter's range at the header. `None` if the counter
    /// may wrap before the test stops it.
    fn limits(&self, ty: Type, start: Fact, bound: Fact) -> Option<(u64, Fact)> {
        let (step, ahead) = (self.counter.step, self.ahead);
        let (first_min, first_max) = (i128::from(start.min) + ahead, i128::from(start.max) + ahead);
        let (bound_min, bound_max) = (i128::from(bound.min), i128::from(bound.max));
        let top = (if self.cond.is_signed() { ty.mask() >> 1 } else { ty.mask() }) as i128;
        if first_min < 0 || first_max > top || self.cond.is_signed() && step < 0 && bound_max > top {
            return None;
        }
        let lands_on_bound = match (start.constant(), bound.constant()) {
            (Some(_), Some(_)) => (bound_min - first_min) % step == 0,
            _ => {
                let zeros = start.trailing_zeros().min(bound.trailing_zeros()).min(ahead.trailing_zeros());
                step.unsigned_abs().is_power_of_two() && zeros >= step.trailing_zeros()
            }
        };
        // The farthest tested value that lets the loop go on.
        let last = match (self.cond, step > 0) {
            (IntCond::Ult | IntCond::Slt, true) => bound_max.min(top) - 1,
            (IntCond::Ule | IntCond::Sle, true) => bound_max.min(top),
            (IntCond::Ne, true) if lands_on_bound && first_max <= bound_min => bound_max - step,
            (IntCond::Ugt | IntCond::Sgt, false) => bound_min + 1,
            (IntCond::Uge | IntCond::Sge, false) => bound_min,
            (IntCond::Ne, false) if lands_on_bound && first_min >= bound_max => bound_min - step,
            _ => return None,
        };
        if !(0..=top).contains(&(last + step)) {
            return None;
        }
        let distance = if step > 0 { last - first_min } else { first_max - last };
        let rounds = if distance < 0 { 0 } else { distance / step.abs() + 1 };
        let end = last + step - ahead;
        let (min, max) = (i128::from(start.min), i128::from(start.max));
        let range =
            if step > 0 { range_within(ty, min, max.max(end)) } else { range_within(ty, min.min(end), max) };
        Some((rounds.try_into().ok()?, range?))
    }
}
