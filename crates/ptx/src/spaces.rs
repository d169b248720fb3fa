//! Infers the state space of every pointer, across offsets, selects, block parameters and internal calls.
//!
//! Each pointer starts unknown and is widened by what flows into it, a few times at most, so the cost is linear.
//! Lowering holds a pointer as an address in its inferred space, and converts it where it flows into a wider one.
//! Null and other constants count as global addresses, which are generic ones as they stand.

use std::cell::LazyCell;

use rustc_hash::FxHashSet;
use warpsmith_ir::analysis::{CallGraph, Cfg, DefUse, Use};
use warpsmith_ir::{
    Block, CastOp, Def, EntityRef, FuncId, Function, GlobalData, Linkage, Module, Op, Space, Symbol,
    Terminator, Type, Value,
};

use crate::abi::is_private;

/// What a pointer is known to point to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Pointer {
    pub(crate) space: Space,
    /// Nothing writes the bytes that are read through it while the kernel runs.
    pub(crate) read_only: bool,
    /// It points into a constant global, whose initial value says what pointers are found there.
    into_constant: bool,
}

impl Pointer {
    const ANYWHERE: Self = Self::new(Space::Generic);

    const fn new(space: Space) -> Self {
        Self { space, read_only: false, into_constant: false }
    }

    /// Is it into memory that stays the same all through a launch?
    pub(crate) fn is_unchanging(self) -> bool {
        self.read_only || matches!(self.space, Space::Param | Space::Const)
    }

    fn to(data: &GlobalData) -> Self {
        Self { space: data.space, read_only: data.constant, into_constant: data.constant }
    }

    fn join(self, other: Self) -> Self {
        let space = if self.space == other.space { self.space } else { Space::Generic };
        Self {
            space,
            read_only: self.read_only && other.read_only,
            into_constant: self.into_constant && other.into_constant,
        }
    }
}

/// The pointers of a whole module. A function has one cell for each value, then one for each result.
pub(crate) struct Spaces {
    /// Where each function's values start, and where its results start.
    starts: Vec<(usize, usize)>,
    cells: Vec<Option<Pointer>>,
}

impl Spaces {
    /// `orders` holds each function with a body, and its reachable blocks.
    pub(crate) fn infer<'a>(
        module: &Module,
        graph: &CallGraph,
        orders: impl Iterator<Item = (FuncId, &'a [Block])> + Clone,
    ) -> Self {
        let mut starts = vec![(0, 0); module.functions.len()];
        let mut total = 0;
        for (id, _) in orders.clone() {
            let func = &module.functions[id];
            starts[id.index()] = (total, total + func.value_count());
            total += func.value_count() + func.header.results.len();
        }
        let spaces = Self { starts, cells: vec![None; total] };
        let mut solver = Solver {
            module,
            graph,
            spaces,
            last_flow: vec![NO_FLOW; total],
            flows: vec![],
            in_constants: pointers_in_constants(module, graph),
            pending: vec![],
        };
        for (id, order) in orders {
            solver.visit_function(id, order);
        }
        solver.propagate();
        solver.spaces
    }

    pub(crate) fn of(&self, module: &Module, id: FuncId, value: Value) -> Pointer {
        let func = &module.functions[id];
        let inferred = || self.cells[self.starts[id.index()].0 + value.index()];
        fixed(module, func, value).or_else(inferred).unwrap_or(Pointer::ANYWHERE)
    }

    /// The space in which a private function returns a pointer.
    pub(crate) fn of_result(&self, id: FuncId, index: usize) -> Space {
        self.cells[self.starts[id.index()].1 + index].map_or(Space::Generic, |pointer| pointer.space)
    }
}

/// The space of a pointer that nothing flows into.
fn fixed(module: &Module, func: &Function, value: Value) -> Option<Pointer> {
    let Type::Ptr(declared) = func.ty(value) else { return None };
    match func.def(value) {
        Def::Slot(_) => Some(Pointer::new(Space::Local)),
        Def::Global(global) => Some(Pointer::to(&module.globals[global])),
        Def::Function(_) => Some(Pointer::ANYWHERE),
        Def::Const(_) if declared == Space::Generic => Some(Pointer::new(Space::Global)),
        Def::Const(_) => Some(Pointer::new(declared)),
        _ => None,
    }
}

/// Is nothing done with a pointer, and those made from it, but to compare it and read through it? Unoptimised C++
/// does not say `readonly` of a `const T *__restrict__`.
fn is_only_read(func: &Function, def_use: &DefUse, pointer: Value) -> bool {
    let (mut seen, mut pending) = (FxHashSet::default(), vec![pointer]);
    while let Some(pointer) = pending.pop() {
        for &user in def_use.uses(pointer) {
            let derived = match user {
                Use::Operand(inst, operand) => match func.op(inst) {
                    Op::PtrAdd | Op::Select => func.result(inst),
                    Op::Load(_) | Op::ICmp(_) => continue,
                    Op::MemCopy(_) | Op::MemMove(_) if operand == 1 => continue,
                    _ => return false,
                },
                Use::Argument(edge, index) => func.params(func.edge(edge).target)[index as usize],
                _ => return false,
            };
            pending.extend(seen.insert(derived).then_some(derived));
        }
    }
    true
}

fn pointers_in_constants(module: &Module, graph: &CallGraph) -> Pointer {
    let constants =
        graph.globals().iter().map(|&global| &module.globals[global]).filter(|data| data.constant);
    let best = Pointer { space: Space::Global, read_only: true, into_constant: true };
    constants.fold(best, |all, data| {
        let targets = data.relocations.iter().filter_map(|relocation| match relocation.target {
            Symbol::Global(target) => Some(Pointer::to(&module.globals[target])),
            Symbol::Function(_) => None,
        });
        targets.fold(if data.linkage == Linkage::Imported { Pointer::ANYWHERE } else { all }, Pointer::join)
    })
}

const NO_FLOW: u32 = u32::MAX;

#[derive(Clone, Copy)]
struct Flow {
    to: usize,
    /// What flows is not the pointer, but one that is loaded through it.
    is_load: bool,
    /// The next flow out of the same cell.
    next: u32,
}

struct Solver<'a> {
    module: &'a Module,
    graph: &'a CallGraph,
    spaces: Spaces,
    /// The flows out of each cell are a list that starts here.
    last_flow: Vec<u32>,
    flows: Vec<Flow>,
    /// Where the pointers in constant globals point.
    in_constants: Pointer,
    pending: Vec<usize>,
}

impl Solver<'_> {
    fn cell(&self, id: FuncId, value: Value) -> usize {
        self.spaces.starts[id.index()].0 + value.index()
    }

    fn widen(&mut self, cell: usize, pointer: Pointer) {
        let old = self.spaces.cells[cell];
        let new = Some(old.map_or(pointer, |old| old.join(pointer)));
        if new != old {
            self.spaces.cells[cell] = new;
            self.pending.push(cell);
        }
    }

    /// Where a pointer points that is loaded through `address`.
    fn loaded(&self, address: Pointer) -> Pointer {
        match address {
            Pointer { into_constant: true, .. } => self.in_constants,
            // The host wrote it, and like a kernel's pointer parameter it is to global memory.
            Pointer { space: Space::Param, .. } => Pointer::new(Space::Global),
            _ => Pointer::ANYWHERE,
        }
    }

    fn link(&mut self, from: usize, to: usize, is_load: bool) {
        self.flows.push(Flow { to, is_load, next: self.last_flow[from] });
        self.last_flow[from] = self.flows.len() as u32 - 1;
    }

    fn flow(&mut self, id: FuncId, from: Value, to: usize) {
        let func = &self.module.functions[id];
        match fixed(self.module, func, from) {
            Some(pointer) => self.widen(to, pointer),
            None if func.ty(from).is_ptr() => self.link(self.cell(id, from), to, false),
            None => {}
        }
    }

    /// Says that a value comes from outside, so that only its type tells where it points.
    fn opaque(&mut self, id: FuncId, value: Value) {
        if let Type::Ptr(space) = self.module.functions[id].ty(value) {
            self.widen(self.cell(id, value), Pointer::new(space));
        }
    }

    fn visit_function(&mut self, id: FuncId, order: &[Block]) {
        let func = &self.module.functions[id];
        let private = is_private(self.module, self.graph, id);
        let def_use = LazyCell::new(|| DefUse::new(func, &Cfg::new(func)));
        for (param, &value) in func.header.params.iter().zip(func.params(Block::ENTRY)) {
            if func.header.kernel.is_some() && param.ty == Type::PTR {
                let space = if param.by_value_bytes.is_some() { Space::Param } else { Space::Global };
                let read_only = param.no_alias && (param.read_only || is_only_read(func, &def_use, value));
                self.widen(self.cell(id, value), Pointer { read_only, ..Pointer::new(space) });
            } else if !private {
                self.opaque(id, value);
            }
        }
        for &block in order {
            for &inst in func.insts(block) {
                let args = func.args(inst);
                match func.op(inst) {
                    Op::PtrAdd | Op::Select => {
                        let result = self.cell(id, func.result(inst));
                        args.iter().for_each(|&arg| self.flow(id, arg, result));
                    }
                    Op::Cast(CastOp::SpaceCast) if func.ty(func.result(inst)) == Type::PTR => {
                        self.flow(id, args[0], self.cell(id, func.result(inst)));
                    }
                    Op::Load(_) if func.ty(func.result(inst)) == Type::PTR => {
                        let result = self.cell(id, func.result(inst));
                        match fixed(self.module, func, args[0]) {
                            Some(address) => self.widen(result, self.loaded(address)),
                            None => self.link(self.cell(id, args[0]), result, true),
                        }
                    }
                    Op::Call(callee) if is_private(self.module, self.graph, callee) => {
                        for (&arg, &param) in
                            args.iter().zip(self.module.functions[callee].params(Block::ENTRY))
                        {
                            self.flow(id, arg, self.cell(callee, param));
                        }
                        for (index, result) in func.results(inst).enumerate() {
                            self.link(
                                self.spaces.starts[callee.index()].1 + index,
                                self.cell(id, result),
                                false,
                            );
                        }
                    }
                    _ => func.results(inst).for_each(|result| self.opaque(id, result)),
                }
            }
            for edge in func.edges(block) {
                for (&arg, &param) in edge.args.iter().zip(func.params(edge.target)) {
                    self.flow(id, arg, self.cell(id, param));
                }
            }
            if let Terminator::Return(values) = func.terminator(block) {
                for (index, &value) in values.iter().enumerate() {
                    self.flow(id, value, self.spaces.starts[id.index()].1 + index);
                }
            }
        }
    }

    fn propagate(&mut self) {
        while let Some(cell) = self.pending.pop() {
            let Some(pointer) = self.spaces.cells[cell] else { continue };
            let mut next = self.last_flow[cell];
            while next != NO_FLOW {
                let flow = self.flows[next as usize];
                self.widen(flow.to, if flow.is_load { self.loaded(pointer) } else { pointer });
                next = flow.next;
            }
        }
    }
}
