//! Copies code, folding what its new operands make constant. Inlining, unrolling and threading are built on it.

use smallvec::SmallVec;
use warpsmith_ir::{
    BinaryOp, Block, Def, Edge, EntityRef, Flags, Function, Inst, Loc, Op, Terminator, Type, Value, Values,
    evaluate,
};

use crate::pattern::Pattern;

/// An instruction taken out of its function, with its operands already mapped.
pub(crate) struct Template {
    pub(crate) op: Op,
    flags: Flags,
    pub(crate) args: Values,
    types: SmallVec<[Type; 4]>,
    pub(crate) loc: Loc,
}

impl Template {
    #[inline]
    pub(crate) fn new(func: &Function, inst: Inst, args: Values) -> Self {
        let mut types = SmallVec::new();
        func.results(inst).for_each(|result| types.push(func.ty(result)));
        Self { op: func.op(inst), flags: func.flags(inst), args, types, loc: func.loc(inst) }
    }

    /// Appends the instruction to `block` unless it folds, and gives the values of its results.
    #[inline]
    pub(crate) fn append(mut self, func: &mut Function, block: Block) -> Values {
        if let Some(values) = self.fold(func) {
            return values;
        }
        let inst = func.create_inst(self.op, &self.args, &self.types, self.loc);
        func.set_flags(inst, self.flags);
        func.insts_mut(block).push(inst);
        let mut results = Values::new();
        func.results(inst).for_each(|result| results.push(result));
        results
    }

    #[inline]
    fn fold(&mut self, func: &mut Function) -> Option<Values> {
        let one = |value| Some(Values::from_slice(&[value]));
        match (self.op, &self.args[..]) {
            (Op::Select, &[cond, if_true, if_false]) => {
                one(if func.as_const(cond)? == 1 { if_true } else { if_false })
            }
            (Op::Assume, &[cond]) => func.as_const(cond).map(|_| Values::new()),
            (Op::PtrAdd | Op::Binary(BinaryOp::Add), &[base, offset]) if func.as_const(base).is_none() => {
                let mut total = func.as_const(offset)?;
                if let Some((op, [inner, first])) = func.defined_by(base)
                    && let (true, Some(first)) = (op == self.op, func.as_const(first))
                {
                    total = total.wrapping_add(first) & func.ty(offset).mask();
                    self.flags =
                        self.flags & func.flags_of(base) & (Flags::IN_BOUNDS | Flags::NO_UNSIGNED_WRAP);
                    (self.args[0], self.args[1]) = (inner, func.constant(func.ty(offset), total));
                }
                if total == 0 { one(self.args[0]) } else { None }
            }
            (op, &[first, ..]) if func.as_const(first).is_some() && op.is_pure() => {
                let bits: SmallVec<[u128; 3]> =
                    self.args.iter().map(|&arg| func.as_const(arg)).collect::<Option<_>>()?;
                let results = evaluate(op, func.ty(first), self.types[0], &bits)?;
                Some(self.types.iter().zip(results).map(|(&ty, bits)| func.constant(ty, bits)).collect())
            }
            _ => None,
        }
    }
}

/// As `map` and `collect`, which cost several times as much on lists this short.
#[inline]
pub(crate) fn mapped(values: &[Value], mut map: impl FnMut(Value) -> Value) -> Values {
    let mut list = Values::new();
    values.iter().for_each(|&value| list.push(map(value)));
    list
}

/// A terminator whose operands are in `func`, as a jump if they decide it.
pub(crate) fn fold_terminator(func: &Function, terminator: Terminator) -> Terminator {
    match terminator {
        Terminator::Branch(tested, _) | Terminator::Switch { selector: tested, .. }
            if let Some(bits) = func.as_const(tested) =>
        {
            Terminator::Jump(terminator.edges()[terminator.edge_taken(bits)].clone())
        }
        _ => terminator,
    }
}

/// Copies blocks within one function. Values that it has not copied stand for themselves.
pub(crate) struct Copier {
    copies: Vec<Option<Value>>,
    copied: Vec<Value>,
}

impl Copier {
    pub(crate) fn new(func: &Function) -> Self {
        Self { copies: vec![None; func.value_count()], copied: Vec::new() }
    }

    /// Starts another copy.
    pub(crate) fn reset(&mut self) {
        self.copied.drain(..).for_each(|value| self.copies[value.index()] = None);
    }

    #[inline]
    pub(crate) fn map(&self, value: Value) -> Value {
        self.copies.get(value.index()).copied().flatten().unwrap_or(value)
    }

    #[inline]
    pub(crate) fn bind(&mut self, originals: impl IntoIterator<Item = Value>, copies: &[Value]) {
        for (original, &copy) in originals.into_iter().zip(copies) {
            if original.index() >= self.copies.len() {
                self.copies.resize(original.index() + 64, None);
            }
            self.copies[original.index()] = Some(copy);
            self.copied.push(original);
        }
    }

    /// Appends a copy of `from`'s instructions to `to`, with its parameters standing for `args`.
    pub(crate) fn copy_insts(&mut self, func: &mut Function, from: Block, args: &[Value], to: Block) {
        self.bind(func.params(from).iter().copied(), args);
        for index in 0..func.insts(from).len() {
            let inst = func.insts(from)[index];
            let template = Template::new(func, inst, mapped(func.args(inst), |arg| self.map(arg)));
            let results = template.append(func, to);
            self.bind(func.results(inst), &results);
        }
    }

    /// A copy of `from`'s terminator, with the same targets.
    pub(crate) fn copy_terminator(&self, func: &Function, from: Block) -> Terminator {
        let mut terminator = func.terminator(from).clone();
        terminator.map_uses(|value| self.map(value));
        fold_terminator(func, terminator)
    }

    pub(crate) fn copy_edge(&self, edge: &Edge) -> Edge {
        Edge { target: edge.target, args: edge.args.iter().map(|&arg| self.map(arg)).collect() }
    }
}

/// Makes a block with parameters of the same types as `like`'s.
pub(crate) fn block_like(func: &mut Function, like: Block) -> (Block, Values) {
    let block = func.create_block();
    (
        block,
        (0..func.params(like).len())
            .map(|index| func.append_param(block, func.ty(func.params(like)[index])))
            .collect(),
    )
}

/// Makes regions of blocks free to be copied: each value that is used outside the region that defines it goes
/// through a new slot, for mem2reg to turn back into SSA afterwards. Says whether there was any.
pub(crate) fn isolate_regions(
    func: &mut Function,
    order: &[Block],
    region_of: impl Fn(Block) -> Option<usize>,
) -> bool {
    #[derive(Clone, Copy)]
    struct Definition {
        block: Block,
        region: usize,
        /// Its slot's address, and the latest block to load it with the value loaded.
        demoted: Option<(Value, Block, Value)>,
    }
    let mut definitions: Vec<Option<Definition>> = vec![None; func.value_count()];
    let mut any = false;
    for &block in order {
        let region = region_of(block);
        let mut loads = Vec::new();
        let mut reload = |func: &mut Function, value: Value| {
            let Some(Some(definition)) = definitions.get_mut(value.index()) else { return value };
            if Some(definition.region) == region {
                return value;
            }
            let (ty, align) = (func.ty(value), warpsmith_ir::Align::of(func.ty(value)));
            let address = match definition.demoted {
                Some((_, user, loaded)) if user == block => return loaded,
                Some((address, ..)) => address,
                None => {
                    let mut build = warpsmith_ir::Builder::at(func, definition.block, Loc::NONE);
                    let address = build.slot(ty.bytes(), align);
                    build.store(address, value, align);
                    address
                }
            };
            let load =
                func.create_inst(Op::Load(warpsmith_ir::Access::plain(align)), &[address], &[ty], Loc::NONE);
            loads.push(load);
            definition.demoted = Some((address, block, func.result(load)));
            func.result(load)
        };
        for index in 0..func.insts(block).len() {
            let inst = func.insts(block)[index];
            for operand in 0..func.args(inst).len() {
                let arg = func.args(inst)[operand];
                if matches!(func.def(arg), Def::Result(_) | Def::Param(_)) {
                    func.args_mut(inst)[operand] = reload(func, arg);
                }
            }
        }
        let mut terminator = std::mem::take(func.terminator_mut(block));
        terminator.map_uses(|value| reload(func, value));
        *func.terminator_mut(block) = terminator;
        if let Some(region) = region {
            let results = func.insts(block).iter().flat_map(|&inst| func.results(inst));
            for value in func.params(block).iter().copied().chain(results) {
                definitions[value.index()] = Some(Definition { block, region, demoted: None });
            }
        }
        if !loads.is_empty() {
            any = true;
            func.insts_mut(block).splice(0..0, loads);
        }
    }
    any
}

/// Makes SSA again after [`isolate_regions`] and the copying.
pub(crate) fn repair_ssa(func: &mut Function) {
    crate::mem2reg::promote_slots(func, &crate::flow::Flow::new(func));
}

/// The instructions of a block that become code.
pub(crate) fn block_size(func: &Function, block: Block) -> usize {
    let is_code =
        |&&inst: &&Inst| !matches!(func.op(inst), Op::LifetimeStart(_) | Op::LifetimeEnd(_) | Op::Assume);
    func.insts(block).iter().filter(is_code).count()
}

/// Would a second copy of the block split the threads that a barrier, or a call that may reach one, gathers?
pub(crate) fn is_convergent(func: &Function, block: Block) -> bool {
    func.insts(block).iter().any(|&inst| func.op(inst).effects().convergent)
}
