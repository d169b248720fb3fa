//! What the exported symbols of a module reach, and by which shortest way.

use std::collections::{HashMap, VecDeque};
use warpsmith_ir::analysis::Cfg;
use warpsmith_ir::{Def, Linkage, Loc, Module, Op, Symbol};

/// How a symbol was first reached.
#[derive(Clone, Copy)]
pub(crate) struct Step {
    /// What refers to it, and where; `None` for a root.
    pub(crate) from: Option<(Symbol, Loc)>,
    /// No chain of direct calls leads here, only the address of a function.
    pub(crate) only_by_address: bool,
}

pub(crate) struct Reach {
    /// Nearest first.
    pub(crate) order: Vec<Symbol>,
    pub(crate) steps: HashMap<Symbol, Step>,
}

impl Reach {
    pub(crate) fn from_exports(module: &Module) -> Self {
        Self::from_roots(module, exports(module))
    }

    pub(crate) fn from_roots(module: &Module, roots: impl Iterator<Item = Symbol>) -> Self {
        let mut reach = Self { order: Vec::new(), steps: HashMap::new() };
        let mut direct: VecDeque<_> =
            roots.map(|root| (root, Step { from: None, only_by_address: false })).collect();
        let mut by_address = VecDeque::new();
        while let Some((symbol, step)) = direct.pop_front().or_else(|| by_address.pop_front()) {
            if reach.steps.contains_key(&symbol) {
                continue;
            }
            reach.steps.insert(symbol, step);
            reach.order.push(symbol);
            for_each_reference(module, symbol, |target, loc, is_call| {
                let only_by_address =
                    step.only_by_address || !is_call && matches!(target, Symbol::Function(_));
                let queue = if only_by_address { &mut by_address } else { &mut direct };
                queue.push_back((target, Step { from: Some((symbol, loc)), only_by_address }));
            });
        }
        reach
    }

    /// The references that lead to `symbol`, from the last back to the one in a root.
    pub(crate) fn way_back(&self, symbol: Symbol) -> impl Iterator<Item = (Symbol, Loc)> {
        std::iter::successors(self.steps[&symbol].from, |(referrer, _)| self.steps[referrer].from)
    }
}

pub(crate) fn exports(module: &Module) -> impl Iterator<Item = Symbol> {
    let functions = module.functions.iter().filter(|(_, func)| func.header.linkage == Linkage::Exported);
    let globals = module.globals.iter().filter(|(_, global)| global.linkage == Linkage::Exported);
    functions.map(|(id, _)| Symbol::Function(id)).chain(globals.map(|(id, _)| Symbol::Global(id)))
}

fn for_each_reference(module: &Module, symbol: Symbol, mut visit: impl FnMut(Symbol, Loc, bool)) {
    let func = match symbol {
        Symbol::Function(id) if module.functions[id].has_body() => &module.functions[id],
        Symbol::Function(_) => return,
        Symbol::Global(id) => {
            return module.globals[id].relocations.iter().for_each(|r| visit(r.target, Loc::NONE, false));
        }
    };
    for &block in Cfg::new(func).order() {
        let operands = func
            .insts(block)
            .iter()
            .flat_map(|&inst| func.args(inst).iter().map(move |&arg| (arg, func.loc(inst))));
        for (value, loc) in
            operands.chain(func.terminator(block).uses().map(|value| (value, func.terminator_loc(block))))
        {
            match func.def(value) {
                Def::Function(id) => visit(Symbol::Function(id), loc, false),
                Def::Global(id) => visit(Symbol::Global(id), loc, false),
                _ => {}
            }
        }
        for &inst in func.insts(block) {
            if let Op::Call(callee) = func.op(inst) {
                visit(Symbol::Function(callee), func.loc(inst), true);
            }
        }
    }
}
