//! A switch becomes a tree of comparisons, whose dense subtrees are `brx.idx` tables.

use rustc_hash::FxHashMap;
use warpsmith_ir::{Edge, IntCond, Value};

use super::{Lowering, Val};
use crate::machine::{Class, End, Jump, Label, Node, Op, Sign};

/// Up to this many ranges are tested one after the other. A divergent warp runs every test of a tree anyway.
const MAX_CHAIN: usize = 3;
/// A table may have this many entries for each range.
const TABLE_ENTRIES_PER_RANGE: u128 = 16;

/// The selectors from `first` to `last` take the edge with this index.
#[derive(Clone, Copy)]
struct Range {
    first: u128,
    last: u128,
    edge: usize,
}

struct Switch {
    selector: Val,
    /// The distinct edges.
    jumps: Vec<Jump>,
    /// `None` if the selector is always in a range.
    default: Option<usize>,
}

impl Lowering<'_> {
    pub(super) fn switch(&mut self, selector: Value, cases: &[u128], edges: &[Edge]) {
        let (val, mut jumps) = (self.int(selector), Vec::new());
        let selector = match self.extend(Sign::Unsigned, val, self.func.ty(selector).bits()) {
            Val::One(node) if self.b.both_narrow(Sign::Unsigned, node, node) => Val::One(self.b.low(node)),
            selector => selector,
        };
        let greatest =
            if let Val::One(node) = selector { self.b.bits(node).possible.into() } else { u128::MAX };
        let mut indices = FxHashMap::default();
        let edges: Vec<Option<usize>> = edges
            .iter()
            .map(|edge| {
                (!self.is_never_taken(edge)).then(|| {
                    *indices.entry((edge.target, &edge.args)).or_insert_with(|| {
                        jumps.push(self.jump(edge));
                        jumps.len() - 1
                    })
                })
            })
            .collect();
        let possible =
            cases.iter().zip(&edges[1..]).filter(|&(&case, &edge)| case <= greatest && edge != edges[0]);
        let mut ranges: Vec<Range> = possible
            .filter_map(|(&case, &edge)| Some(Range { first: case, last: case, edge: edge? }))
            .collect();
        let default = edges[0].filter(|_| ranges.len() as u128 <= greatest);
        ranges.sort_unstable_by_key(|range| range.first);
        ranges.dedup_by(|next, range| {
            let joins = next.edge == range.edge && (default.is_none() || next.first == range.last + 1);
            range.last = if joins { next.last } else { range.last };
            joins
        });
        self.search(&Switch { selector, jumps, default }, &ranges, greatest);
    }

    /// Recurses once for each halving of the ranges.
    fn search(&mut self, switch: &Switch, ranges: &[Range], greatest: u128) {
        let (Some(first), Some(last)) = (ranges.first(), ranges.last()) else {
            return self
                .b
                .end(switch.default.map_or(End::Trap, |edge| End::Jump(switch.jumps[edge].clone())));
        };
        let is_dense = last.last - first.first < TABLE_ENTRIES_PER_RANGE * ranges.len() as u128;
        let tests = ranges.len() - usize::from(switch.default.is_none());
        if let (Val::One(selector), true, MAX_CHAIN..) = (switch.selector, is_dense, tests) {
            return self.table(switch, selector, ranges, greatest);
        }
        if ranges.len() > MAX_CHAIN {
            let (lower, upper) = ranges.split_at(ranges.len() / 2);
            let (labels, pivot) =
                ([(); 2].map(|()| self.b.create_block([])), self.like(switch.selector, upper[0].first));
            let is_lower = self.compare_containers(IntCond::Ult, switch.selector, pivot);
            self.branch(is_lower, labels[0].into(), labels[1].into());
            self.b.begin_side(labels[0]);
            self.search(switch, lower, upper[0].first - 1);
            self.b.begin_side(labels[1]);
            return self.search(switch, upper, greatest);
        }
        let otherwise = &switch.jumps[switch.default.unwrap_or(last.edge)];
        if tests == 0 {
            self.b.end(End::Jump(otherwise.clone()));
        }
        for (index, range) in ranges[..tests].iter().enumerate() {
            let (is_inside, taken) =
                (self.is_inside(switch.selector, range), switch.jumps[range.edge].clone());
            if index + 1 == tests {
                return self.branch(is_inside, taken, otherwise.clone());
            }
            let next = self.b.create_block([]);
            self.branch(is_inside, taken, next.into());
            self.b.begin_side(next);
        }
    }

    fn is_inside(&mut self, selector: Val, range: &Range) -> Node {
        let (first, span) = (self.like(selector, range.first), self.like(selector, range.last - range.first));
        if range.first == range.last {
            return self.compare_containers(IntCond::Eq, selector, first);
        }
        let distance = self.sub(selector, first);
        self.compare_containers(IntCond::Ule, distance, span)
    }

    fn table(&mut self, switch: &Switch, selector: Node, ranges: &[Range], greatest: u128) {
        // A few more entries at either end save the subtraction and the clamp.
        let start = if ranges[0].first < TABLE_ENTRIES_PER_RANGE { 0 } else { ranges[0].first };
        let last = ranges[ranges.len() - 1].last;
        let covers_all = start == 0 && greatest - last < TABLE_ENTRIES_PER_RANGE;
        let mut index = self.b.add_const(selector, (start as u64).wrapping_neg());
        let length = match switch.default {
            None => last - start + 1,
            Some(_) if covers_all => greatest + 1,
            Some(_) => {
                let beyond = self.b.like(index, (last - start + 1) as u64);
                index = self.b.pure(Op::Min(Sign::Unsigned), self.b.class(index), &[index, beyond]);
                last - start + 2
            }
        };
        if self.b.class(index) == Class::B64 {
            index = self.b.low(index);
        }
        let index = self.b.materialise(index);
        let mut entries = vec![switch.default.unwrap_or(ranges[0].edge); length as usize];
        for range in ranges {
            entries[(range.first - start) as usize..=(range.last - start) as usize].fill(range.edge);
        }
        // A second edge to one block has other arguments, so it needs a block of its own.
        let (mut jumps, mut detours) = (Vec::new(), Vec::new());
        let (mut labels, mut direct): (FxHashMap<usize, Label>, FxHashMap<Label, usize>) = Default::default();
        let mut label_for = |edge: usize| {
            *labels.entry(edge).or_insert_with(|| {
                let mut jump = switch.jumps[edge].clone();
                if *direct.entry(jump.target).or_insert(edge) != edge {
                    let detour = self.b.create_block([]);
                    detours.push((detour, std::mem::replace(&mut jump, detour.into())));
                }
                jumps.push(jump);
                jumps[jumps.len() - 1].target
            })
        };
        let targets = entries.into_iter().map(&mut label_for).collect();
        self.b.end(End::Table { index, targets, jumps });
        for (detour, jump) in detours {
            self.b.begin_side(detour);
            self.b.end(End::Jump(jump));
        }
    }
}
