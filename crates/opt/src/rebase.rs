//! Turns a merge of pointers into one object into a merge of offsets.
//!
//! ```text
//!     jump head($s)                                   jump head(0)
//!     head(%p): load %p; jump head(%p + 4)     =>     head(%i): load $s + %i; jump head(%i + 4)
//! ```
//!
//! A slice iterator then has an index with a range and a trip count, its comparison with the end folds, and the slot
//! or the parameter that it walks is in plain sight of SROA and alias analysis. A merge's base is its immediate
//! dominator in the graph of which pointer comes from which. Preserves the CFG.

use smallvec::SmallVec;
use warpsmith_ir::{BinaryOp, Block, Builder, EntityRef, Flags, Function, Loc, Op, Type, Value};

use crate::flow::Flow;
use crate::pass::Changed;
use crate::pattern::Pattern;

/// A pointer that is a parameter, a select or a `ptr_add`, or the root of some.
struct Node {
    value: Value,
    inputs: SmallVec<[usize; 2]>,
    is_merge: bool,
    /// The nearest node that every input comes from. `NO_BASE` if there is none; `None` until an input has one.
    base: Option<usize>,
    /// What every `ptr_add` between the base and here promises.
    flags: Flags,
    /// A merge's offset from its base, once it is made.
    offset: Option<Value>,
}

/// Node 0, which every root hangs from.
const NO_BASE: usize = 0;

struct Graph {
    /// In reverse postorder of their definitions.
    nodes: Vec<Node>,
    numbers: Vec<u32>,
}

pub(crate) fn rebase_merges(func: &mut Function, flow: &Flow) -> Changed {
    let is_pointer_select = |&inst: &_| func.op(inst) == Op::Select && func.ty(func.result(inst)).is_ptr();
    let has_merge = |&block: &Block| {
        block != Block::ENTRY && func.params(block).iter().any(|&param| func.ty(param).is_ptr())
            || func.insts(block).iter().any(is_pointer_select)
    };
    if !flow.cfg.order().iter().any(has_merge) {
        return Changed::Nothing;
    }
    let mut graph = Graph::new(func, flow);
    graph.find_bases();
    if !(0..graph.nodes.len()).any(|node| graph.is_rebased(node)) {
        return Changed::Nothing;
    }
    graph.find_flags();
    graph.rewrite(func, flow);
    Changed::Code
}

impl Graph {
    fn new(func: &Function, flow: &Flow) -> Self {
        let mut graph = Self { nodes: Vec::new(), numbers: vec![0; func.value_count()] };
        graph.nodes.push(Self::node(Value::new(0), false));
        // Roots that are constants or addresses come first, as they do in the function.
        for value in (0..func.value_count()).map(Value::new).filter(|&value| func.ty(value).is_ptr()) {
            if !matches!(
                func.def(value),
                warpsmith_ir::Def::Result(_) | warpsmith_ir::Def::Param(_) | warpsmith_ir::Def::Alias(_)
            ) {
                graph.add(value, false);
            }
        }
        for &block in flow.cfg.order() {
            for &param in func.params(block).iter().filter(|&&param| func.ty(param).is_ptr()) {
                graph.add(param, block != Block::ENTRY);
            }
            for &inst in func.insts(block) {
                for result in func.results(inst).filter(|&result| func.ty(result).is_ptr()) {
                    let (op, node) = (func.op(inst), graph.nodes.len());
                    graph.add(result, op == Op::Select);
                    if matches!(op, Op::Select | Op::PtrAdd) {
                        let inputs = func.args(inst).iter().filter(|&&arg| func.ty(arg).is_ptr());
                        graph.nodes[node].inputs = inputs.map(|&arg| graph.number(arg)).collect();
                        graph.nodes[node].flags =
                            if op == Op::PtrAdd { func.flags(inst) } else { graph.nodes[node].flags };
                    }
                }
            }
        }
        for edge in flow.cfg.order().iter().flat_map(|&block| func.edges(block)) {
            for (&arg, &param) in
                edge.args.iter().zip(func.params(edge.target)).filter(|(arg, _)| func.ty(**arg).is_ptr())
            {
                let (input, node) = (graph.number(arg), graph.number(param));
                graph.nodes[node].inputs.push(input);
            }
        }
        graph
    }

    fn node(value: Value, is_merge: bool) -> Node {
        let flags = Flags::IN_BOUNDS | Flags::NO_UNSIGNED_WRAP;
        Node { value, inputs: SmallVec::new(), is_merge, base: None, flags, offset: None }
    }

    fn add(&mut self, value: Value, is_merge: bool) {
        self.numbers[value.index()] = self.nodes.len() as u32;
        self.nodes.push(Self::node(value, is_merge));
    }

    fn number(&self, value: Value) -> usize {
        self.numbers.get(value.index()).map_or(NO_BASE, |&number| number as usize)
    }

    fn base(&self, node: usize) -> usize {
        self.nodes[node].base.unwrap_or(NO_BASE)
    }

    fn is_rebased(&self, node: usize) -> bool {
        self.nodes[node].is_merge && self.base(node) != NO_BASE
    }

    /// The dominator algorithm of Cooper, Harvey and Kennedy.
    fn find_bases(&mut self) {
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for node in 1..self.nodes.len() {
                let known =
                    self.nodes[node].inputs.iter().copied().filter(|&input| self.nodes[input].base.is_some());
                let base = known.reduce(|mut first, mut second| {
                    while first != second {
                        if first > second { first = self.base(first) } else { second = self.base(second) }
                    }
                    first
                });
                let base = Some(base.unwrap_or(NO_BASE));
                changed |= std::mem::replace(&mut self.nodes[node].base, base) != base;
            }
        }
    }

    /// The nodes from `input` up to `base`, which is left out.
    fn chain(&self, input: usize, base: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(input), |&node| Some(self.base(node)))
            .take_while(move |&node| node != base)
    }

    fn find_flags(&mut self) {
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for node in (0..self.nodes.len()).filter(|&node| self.is_rebased(node)).collect::<Vec<_>>() {
                let links =
                    self.nodes[node].inputs.iter().flat_map(|&input| self.chain(input, self.base(node)));
                let flags = links.fold(self.nodes[node].flags, |flags, link| flags & self.nodes[link].flags);
                changed |= std::mem::replace(&mut self.nodes[node].flags, flags) != flags;
            }
        }
    }

    /// Appends the sum of the offsets between `input` and the base of `merge`.
    fn offset_from_base(&self, build: &mut Builder, input: Value, merge: usize) -> Value {
        let mut links: SmallVec<[Value; 4]> =
            (self.chain(self.number(input), self.base(merge)).map(|link| &self.nodes[link]))
                .filter_map(|link| link.offset.or_else(|| Some(build.func.ptr_add_of(link.value)?.1)))
                .collect();
        let first = links.pop().unwrap_or_else(|| build.int(Type::I64, 0));
        let flags = self.nodes[merge].flags & Flags::NO_UNSIGNED_WRAP;
        links
            .into_iter()
            .rev()
            .fold(first, |sum, link| build.flagged(Op::Binary(BinaryOp::Add), flags, &[sum, link], Type::I64))
    }

    fn rewrite(&mut self, func: &mut Function, flow: &Flow) {
        let mut replaced = Vec::new();
        let mut rebased_params: Vec<SmallVec<[(usize, usize); 2]>> =
            vec![SmallVec::new(); func.block_count()];
        for &block in flow.cfg.order() {
            let insts = std::mem::take(func.insts_mut(block));
            let mut build = Builder::at(func, block, insts.first().map_or(Loc::NONE, |&inst| func.loc(inst)));
            let mut rebuild = |graph: &mut Self, build: &mut Builder, node: usize, offset: Value| {
                let (base, Node { value, flags, .. }) =
                    (graph.nodes[graph.base(node)].value, &graph.nodes[node]);
                replaced
                    .push((*value, build.flagged(Op::PtrAdd, *flags, &[base, offset], build.func.ty(base))));
                graph.nodes[node].offset = Some(offset);
            };
            for index in 0..build.func.params(block).len() {
                let node = self.number(build.func.params(block)[index]);
                if self.is_rebased(node) {
                    let offset = build.func.append_param(block, Type::I64);
                    rebuild(self, &mut build, node, offset);
                    rebased_params[block.index()].push((index, node));
                }
            }
            for inst in insts {
                let node = if build.func.op(inst) == Op::Select {
                    self.number(build.func.result(inst))
                } else {
                    NO_BASE
                };
                if let (true, &[cond, if_true, if_false]) = (self.is_rebased(node), build.func.args(inst)) {
                    build.loc = build.func.loc(inst);
                    let [if_true, if_false] =
                        [if_true, if_false].map(|arm| self.offset_from_base(&mut build, arm, node));
                    let offset = build.select(cond, if_true, if_false);
                    rebuild(self, &mut build, node, offset);
                } else {
                    build.func.insts_mut(block).push(inst);
                }
            }
        }
        for &block in flow.cfg.order() {
            for &(index, node) in &rebased_params[block.index()] {
                for &pred in flow.cfg.preds(block) {
                    let (input, loc) = (func.edge(pred).args[index], func.terminator_loc(pred.from));
                    let offset = self.offset_from_base(&mut Builder::at(func, pred.from, loc), input, node);
                    func.edge_mut(pred).args.push(offset);
                }
            }
            if !rebased_params[block.index()].is_empty() {
                let mut keep = vec![true; func.params(block).len()];
                rebased_params[block.index()].iter().for_each(|&(index, _)| keep[index] = false);
                crate::dead_code::retain_params(func, &flow.cfg, block, &keep);
            }
        }
        replaced.into_iter().for_each(|(old, new)| func.replace(old, new));
        func.resolve_aliases();
    }
}
