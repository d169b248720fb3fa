//! Which functions and globals a module uses, and which functions may call themselves.

use cranelift_entity::EntityRef;

use super::reverse_postorder;
use crate::{Def, FuncId, Global, Linkage, Module, Op, Symbol};

/// The part of a module that its exported symbols reach.
///
/// An indirect call is taken to reach every function whose address is taken and whose parameter count fits.
#[derive(Clone, Debug)]
pub struct CallGraph {
    nodes: Vec<Node>,
    bottom_up: Vec<FuncId>,
    globals: Vec<Global>,
}

#[derive(Clone, Debug, Default)]
struct Node {
    callees: Vec<FuncId>,
    call_sites: u32,
    address_taken: bool,
    /// Which strongly connected component it is in.
    component: u32,
    recursive: bool,
}

impl CallGraph {
    /// Walks every body that an exported function or global reaches.
    pub fn new(module: &Module) -> Self {
        let mut graph = Self {
            nodes: vec![Node::default(); module.functions.len()],
            bottom_up: Vec::new(),
            globals: Vec::new(),
        };
        let mut reached = graph.explore(module);
        reached.sort_unstable();
        graph.globals.sort_unstable();
        graph.find_components(&reached);
        graph
    }

    fn explore(&mut self, module: &Module) -> Vec<FuncId> {
        let functions = module.functions.iter().filter(|(_, func)| func.header.linkage == Linkage::Exported);
        let globals = module.globals.iter().filter(|(_, global)| global.linkage == Linkage::Exported);
        let mut pending: Vec<Symbol> = functions
            .map(|(id, _)| Symbol::Function(id))
            .chain(globals.map(|(id, _)| Symbol::Global(id)))
            .collect();
        let mut seen_functions = vec![false; module.functions.len()];
        let mut seen_globals = vec![false; module.globals.len()];
        let (mut reached, mut indirect_calls) = (Vec::new(), Vec::new());
        while let Some(symbol) = pending.pop() {
            let first_address = pending.len();
            let mut callees = Vec::new();
            match symbol {
                Symbol::Global(id) if !std::mem::replace(&mut seen_globals[id.index()], true) => {
                    self.globals.push(id);
                    pending.extend(module.globals[id].relocations.iter().map(|relocation| relocation.target));
                }
                Symbol::Function(id) if !std::mem::replace(&mut seen_functions[id.index()], true) => {
                    reached.push(id);
                    let func = &module.functions[id];
                    let mut note_address = |value| match func.def(value) {
                        Def::Global(global) => pending.push(Symbol::Global(global)),
                        Def::Function(target) => pending.push(Symbol::Function(target)),
                        _ => {}
                    };
                    for block in reverse_postorder(func) {
                        for &inst in func.insts(block) {
                            func.args(inst).iter().copied().for_each(&mut note_address);
                            match func.op(inst) {
                                Op::Call(callee) => callees.push(callee),
                                Op::CallIndirect => indirect_calls.push((id, func.args(inst).len() - 1)),
                                _ => {}
                            }
                        }
                        func.terminator(block).uses().for_each(&mut note_address);
                    }
                }
                _ => continue,
            }
            for symbol in &pending[first_address..] {
                if let Symbol::Function(target) = symbol {
                    self.nodes[target.index()].address_taken = true;
                }
            }
            for &callee in &callees {
                self.nodes[callee.index()].call_sites += 1;
                pending.push(Symbol::Function(callee));
            }
            if let Symbol::Function(id) = symbol {
                self.nodes[id.index()].callees = callees;
            }
        }
        indirect_calls.sort_unstable();
        indirect_calls.dedup();
        let targets: Vec<FuncId> = reached.iter().copied().filter(|&id| self.is_address_taken(id)).collect();
        for (caller, arity) in indirect_calls {
            let fitting = targets.iter().filter(|&&id| module.functions[id].header.params.len() == arity);
            self.nodes[caller.index()].callees.extend(fitting);
        }
        for node in &mut self.nodes {
            node.callees.sort_unstable();
            node.callees.dedup();
        }
        reached
    }

    /// Tarjan's algorithm, which finishes a component only after all that it calls.
    fn find_components(&mut self, reached: &[FuncId]) {
        const UNSEEN: u32 = 0;
        const FINISHED: u32 = u32::MAX;
        let mut low = vec![UNSEEN; self.nodes.len()];
        let (mut open, mut walk, mut clock) = (Vec::new(), Vec::new(), 0);
        for &root in reached {
            let mut entering = (low[root.index()] == UNSEEN).then_some(root);
            loop {
                if let Some(id) = entering.take() {
                    clock += 1;
                    low[id.index()] = clock;
                    walk.push((id, 0, clock, open.len()));
                    open.push(id);
                }
                let Some((id, next, number, first_member)) = walk.last_mut() else { break };
                if let Some(&callee) = self.nodes[id.index()].callees.get(*next) {
                    if low[callee.index()] == UNSEEN {
                        entering = Some(callee);
                    } else {
                        low[id.index()] = low[id.index()].min(low[callee.index()]);
                        *next += 1;
                    }
                    continue;
                }
                if low[id.index()] == *number {
                    let has_several = open.len() - *first_member > 1;
                    for member in open.drain(*first_member..).rev() {
                        let node = &mut self.nodes[member.index()];
                        node.component = *number;
                        node.recursive = has_several || node.callees.binary_search(&member).is_ok();
                        low[member.index()] = FINISHED;
                        self.bottom_up.push(member);
                    }
                }
                walk.pop();
            }
        }
    }

    /// The functions in use, imported ones too, each after those that it calls, as far as recursion allows.
    pub fn bottom_up(&self) -> &[FuncId] {
        &self.bottom_up
    }

    /// The globals in use, in order.
    pub fn globals(&self) -> &[Global] {
        &self.globals
    }

    /// The functions that `func` may call, directly or through a pointer, each once.
    pub fn callees(&self, func: FuncId) -> &[FuncId] {
        &self.nodes[func.index()].callees
    }

    /// How many direct calls of `func` there are.
    pub fn call_sites(&self, func: FuncId) -> u32 {
        self.nodes[func.index()].call_sites
    }

    /// Is the function's address used as a value, or stored in a global?
    pub fn is_address_taken(&self, func: FuncId) -> bool {
        self.nodes[func.index()].address_taken
    }

    /// May the function be called while it runs?
    pub fn is_recursive(&self, func: FuncId) -> bool {
        self.nodes[func.index()].recursive
    }

    /// May each of the two call the other, however indirectly?
    pub fn in_one_cycle(&self, first: FuncId, second: FuncId) -> bool {
        self.is_recursive(first)
            && self.nodes[first.index()].component == self.nodes[second.index()].component
    }

    /// `root` and every function that may run during a call of it, in order.
    pub fn reachable_from(&self, root: FuncId) -> Vec<FuncId> {
        let mut seen = vec![false; self.nodes.len()];
        let mut pending = vec![root];
        while let Some(id) = pending.pop() {
            if !std::mem::replace(&mut seen[id.index()], true) {
                pending.extend(self.callees(id));
            }
        }
        (0..seen.len()).filter(|&index| seen[index]).map(FuncId::new).collect()
    }
}
