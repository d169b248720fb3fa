//! A function's body: values, instructions, blocks and slots.
//!
//! Meaning and order are stored apart: instructions live in an arena, and each block lists the ones that it runs.
//! There are no use lists. To replace a value, make it an alias with [`Function::replace`], and call
//! [`Function::resolve_aliases`] once at the end of the pass. Blocks that the entry does not reach are garbage:
//! every analysis ignores them, and [`Function::compact`] frees them.

use cranelift_entity::{EntityList, EntityRef, ListPool, PrimaryMap};
use rustc_hash::FxHashMap;

use crate::{
    Align, Block, Edge, EdgeId, Flags, FuncId, Global, Header, Inst, Linkage, Loc, Op, Placement, Slot,
    Terminator, Type, Value, Variable,
};

/// A function: a header and, unless it is imported, a body.
#[derive(Clone, Debug)]
pub struct Function {
    /// Name, signature and attributes.
    pub header: Header,
    values: PrimaryMap<Value, ValueData>,
    insts: PrimaryMap<Inst, InstData>,
    blocks: PrimaryMap<Block, BlockData>,
    slots: PrimaryMap<Slot, (SlotData, Value)>,
    operands: ListPool<Value>,
    constant_bits: Vec<u128>,
    constants: FxHashMap<(Type, u128), Value>,
    symbols: FxHashMap<(Type, Def), Value>,
    /// The aliases made since operands were last resolved.
    fresh_aliases: Vec<Value>,
}

/// Where a value comes from. All but results and parameters are available everywhere in the function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Def {
    /// One of an instruction's results.
    Result(Inst),
    /// One of a block's parameters: the textbook's phi.
    Param(Block),
    /// A constant; [`Function::as_const`] gives its bits. Equal constants are the same value.
    Const(ConstIndex),
    /// Unspecified bits, which each use may pick afresh. Using them is no fault.
    Undef,
    /// The generic address of a slot.
    Slot(Slot),
    /// The generic address of a global.
    Global(Global),
    /// The address of a function.
    Function(FuncId),
    /// Replaced by another value. Between passes no operand is an alias.
    Alias(Value),
}

/// Where a function keeps the bits of one constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ConstIndex(u32);

#[derive(Clone, Copy, Debug)]
struct ValueData {
    ty: Type,
    def: Def,
}

#[derive(Clone, Copy, Debug)]
struct InstData {
    op: Op,
    operands: EntityList<Value>,
    /// The results are `result_count` values in a row.
    first_result: u32,
    result_count: u16,
    flags: Flags,
    loc: Loc,
}

#[derive(Clone, Debug)]
struct BlockData {
    params: Vec<Value>,
    insts: Vec<Inst>,
    terminator: Terminator,
    terminator_loc: Loc,
}

/// A piece of one thread's memory, which lands in `.local` unless a pass removes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SlotData {
    /// Its size.
    pub size_bytes: u32,
    /// Its alignment.
    pub align: Align,
    /// The source variable or temporary that it holds. Pieces and inlined copies inherit this.
    pub variable: Option<Variable>,
    /// Where in that variable the slot's first byte lies.
    pub variable_offset: u32,
    /// The declaration, with the calls that it was inlined through.
    pub loc: Loc,
    /// It must stay whole and in local memory, even under ptxas. The benchmark's baseline asks for this.
    pub pinned: bool,
    /// Where the source wishes it to be, if it is indexed at run time.
    pub placement: Option<Placement>,
}

impl SlotData {
    /// A slot with no source variable.
    pub fn new(size_bytes: u32, align: Align) -> Self {
        Self {
            size_bytes,
            align,
            variable: None,
            variable_offset: 0,
            loc: Loc::NONE,
            pinned: false,
            placement: None,
        }
    }
}

impl Function {
    /// The most results that one instruction, and so one function, can have.
    pub const MAX_RESULTS: usize = u16::MAX as usize;

    /// A function whose entry block has the header's parameters and nothing else yet; or, if the header says that
    /// it is imported, a function with no body.
    pub fn new(header: Header) -> Self {
        let mut func = Self::without_body(header);
        if func.header.linkage != Linkage::Imported {
            let entry = func.create_block();
            for index in 0..func.header.params.len() {
                func.append_param(entry, func.header.params[index].ty);
            }
        }
        func
    }

    pub(crate) fn without_body(header: Header) -> Self {
        Self {
            header,
            values: PrimaryMap::new(),
            insts: PrimaryMap::new(),
            blocks: PrimaryMap::new(),
            slots: PrimaryMap::new(),
            operands: ListPool::new(),
            constant_bits: Vec::new(),
            constants: FxHashMap::default(),
            symbols: FxHashMap::default(),
            fresh_aliases: Vec::new(),
        }
    }

    /// Is there a body?
    #[inline]
    pub fn has_body(&self) -> bool {
        !self.blocks.is_empty()
    }

    /// Makes room for about this many more instructions and blocks.
    pub fn reserve(&mut self, insts: usize, blocks: usize) {
        self.values.reserve(insts);
        self.insts.reserve(insts);
        self.blocks.reserve(blocks);
    }
}

/// Values.
impl Function {
    /// One more than the highest value's index: the size of a dense side table.
    #[inline]
    pub fn value_count(&self) -> usize {
        self.values.len()
    }

    /// The value's type.
    #[inline]
    pub fn ty(&self, value: Value) -> Type {
        self.values[value].ty
    }

    /// Where the value comes from.
    #[inline]
    pub fn def(&self, value: Value) -> Def {
        self.values[value].def
    }

    /// The instruction that has `value` as a result.
    #[inline]
    pub fn def_inst(&self, value: Value) -> Option<Inst> {
        match self.def(value) {
            Def::Result(inst) => Some(inst),
            _ => None,
        }
    }

    /// The bits of a constant, zero-extended.
    #[inline]
    pub fn as_const(&self, value: Value) -> Option<u128> {
        match self.def(value) {
            Def::Const(ConstIndex(index)) => Some(self.constant_bits[index as usize]),
            _ => None,
        }
    }

    /// The constant of any type with these bits; those above the width are dropped. Null is the pointer 0.
    pub fn constant(&mut self, ty: Type, bits: u128) -> Value {
        let bits = bits & ty.mask();
        *self.constants.entry((ty, bits)).or_insert_with(|| {
            let index = ConstIndex(self.constant_bits.len() as u32);
            self.constant_bits.push(bits);
            self.values.push(ValueData { ty, def: Def::Const(index) })
        })
    }

    /// The undefined value of a type.
    pub fn undef(&mut self, ty: Type) -> Value {
        self.symbol(ty, Def::Undef)
    }

    /// The generic address of a global.
    pub fn global_address(&mut self, global: Global) -> Value {
        self.symbol(Type::PTR, Def::Global(global))
    }

    /// The address of a function.
    pub fn function_address(&mut self, func: FuncId) -> Value {
        self.symbol(Type::PTR, Def::Function(func))
    }

    /// Gives the functions and globals that the body names other ids. It must be [compact](Self::compact).
    pub(crate) fn renumber_symbols(
        &mut self,
        function: impl Fn(FuncId) -> FuncId,
        global: impl Fn(Global) -> Global,
    ) {
        for inst in self.insts.values_mut() {
            if let Op::Call(callee) = &mut inst.op {
                *callee = function(*callee);
            }
        }
        for ((ty, def), value) in std::mem::take(&mut self.symbols) {
            let def = match def {
                Def::Function(id) => Def::Function(function(id)),
                Def::Global(id) => Def::Global(global(id)),
                other => other,
            };
            self.values[value].def = def;
            self.symbols.insert((ty, def), value);
        }
    }

    fn symbol(&mut self, ty: Type, def: Def) -> Value {
        *self.symbols.entry((ty, def)).or_insert_with(|| self.values.push(ValueData { ty, def }))
    }

    /// A value to use before its definition is known. [`replace`](Self::replace) it later; until then it is undefined.
    pub fn placeholder(&mut self, ty: Type) -> Value {
        self.values.push(ValueData { ty, def: Def::Undef })
    }

    /// Makes `old`, which is a result, a parameter or a placeholder, an alias of `new`.
    /// The caller removes `old`'s instruction or parameter from its block.
    #[inline]
    pub fn replace(&mut self, old: Value, new: Value) {
        let new = self.resolve(new);
        debug_assert_eq!(self.ty(old), self.ty(new), "{old} is replaced by a value of another type");
        if old != new {
            self.values[old].def = Def::Alias(new);
            self.fresh_aliases.push(old);
        }
    }

    /// The value that `value` has been replaced by, or itself.
    #[inline]
    pub fn resolve(&self, value: Value) -> Value {
        resolve(&self.values, value)
    }

    /// Rewrites the operands and edge arguments of one terminator that are aliases.
    #[inline]
    pub fn resolve_terminator(&mut self, block: Block) {
        self.blocks[block].terminator.map_uses(|value| resolve(&self.values, value));
    }

    /// Says that no operand in a reachable block is an alias, for a pass that has resolved them on its way.
    pub fn assume_aliases_resolved(&mut self) {
        self.fresh_aliases.clear();
    }

    /// Rewrites every operand that is an alias.
    pub fn resolve_aliases(&mut self) {
        if self.fresh_aliases.is_empty() {
            return;
        }
        // Shortens every chain first, so that long ones are walked once.
        for value in self.fresh_aliases.drain(..).rev() {
            let root = resolve(&self.values, value);
            let mut link = value;
            while let Def::Alias(next) = self.values[link].def {
                self.values[link].def = Def::Alias(root);
                link = next;
            }
        }
        for block in self.blocks.values_mut() {
            for &inst in &block.insts {
                for operand in self.insts[inst].operands.as_mut_slice(&mut self.operands) {
                    *operand = resolve(&self.values, *operand);
                }
            }
            block.terminator.map_uses(|value| resolve(&self.values, value));
        }
    }
}

#[inline]
fn resolve(values: &PrimaryMap<Value, ValueData>, mut value: Value) -> Value {
    while let Def::Alias(next) = values[value].def {
        value = next;
    }
    value
}

/// Instructions.
impl Function {
    /// One more than the highest instruction's index, removed ones included.
    #[inline]
    pub fn inst_count(&self) -> usize {
        self.insts.len()
    }

    /// Makes an instruction that is in no block yet, with at most [`MAX_RESULTS`](Self::MAX_RESULTS) results.
    #[inline]
    pub fn create_inst(&mut self, op: Op, args: &[Value], results: &[Type], loc: Loc) -> Inst {
        let inst = self.insts.push(InstData {
            op,
            operands: EntityList::from_slice(args, &mut self.operands),
            first_result: self.values.len() as u32,
            result_count: results.len().try_into().expect("an instruction has at most MAX_RESULTS results"),
            flags: Flags::NONE,
            loc,
        });
        for &ty in results {
            self.values.push(ValueData { ty, def: Def::Result(inst) });
        }
        inst
    }

    /// What the instruction does.
    #[inline]
    pub fn op(&self, inst: Inst) -> Op {
        self.insts[inst].op
    }

    /// Changes what the instruction does; its results keep their types.
    #[inline]
    pub fn set_op(&mut self, inst: Inst, op: Op) {
        self.insts[inst].op = op;
    }

    /// The instruction's operands.
    #[inline]
    pub fn args(&self, inst: Inst) -> &[Value] {
        self.insts[inst].operands.as_slice(&self.operands)
    }

    /// The operands, to change.
    #[inline]
    pub fn args_mut(&mut self, inst: Inst) -> &mut [Value] {
        self.insts[inst].operands.as_mut_slice(&mut self.operands)
    }

    /// Gives the instruction other operands, in any number.
    #[inline]
    pub fn set_args(&mut self, inst: Inst, args: &[Value]) {
        if self.args(inst).len() == args.len() {
            self.args_mut(inst).copy_from_slice(args);
        } else {
            self.insts[inst].operands = EntityList::from_slice(args, &mut self.operands);
        }
    }

    /// The instruction's results.
    #[inline]
    pub fn results(
        &self,
        inst: Inst,
    ) -> impl ExactSizeIterator<Item = Value> + DoubleEndedIterator + Clone + use<> {
        let data = &self.insts[inst];
        (data.first_result..data.first_result + u32::from(data.result_count)).map(Value::from_u32)
    }

    /// The first result of an instruction that has one.
    #[inline]
    pub fn result(&self, inst: Inst) -> Value {
        debug_assert!(self.insts[inst].result_count > 0, "{inst} has no result");
        Value::from_u32(self.insts[inst].first_result)
    }

    /// What the instruction promises.
    #[inline]
    pub fn flags(&self, inst: Inst) -> Flags {
        self.insts[inst].flags
    }

    /// Changes what the instruction promises.
    #[inline]
    pub fn set_flags(&mut self, inst: Inst, flags: Flags) {
        self.insts[inst].flags = flags;
    }

    /// Where in the source the instruction comes from.
    #[inline]
    pub fn loc(&self, inst: Inst) -> Loc {
        self.insts[inst].loc
    }
}

/// Blocks.
impl Function {
    /// One more than the highest block's index.
    #[inline]
    pub fn block_count(&self) -> usize {
        self.blocks.len()
    }

    /// Every block, unreachable ones too. [`Cfg::order`](crate::analysis::Cfg::order) has only the reachable ones.
    pub fn blocks(&self) -> impl ExactSizeIterator<Item = Block> + DoubleEndedIterator + use<> {
        (0..self.blocks.len()).map(Block::new)
    }

    /// Makes an empty block that ends in [`Terminator::Unreachable`].
    pub fn create_block(&mut self) -> Block {
        self.blocks.push(BlockData {
            params: Vec::new(),
            insts: Vec::new(),
            terminator: Terminator::Unreachable,
            terminator_loc: Loc::NONE,
        })
    }

    /// The block's parameters.
    #[inline]
    pub fn params(&self, block: Block) -> &[Value] {
        &self.blocks[block].params
    }

    /// The parameters, to remove some. The caller removes the matching arguments from the edges.
    #[inline]
    pub fn params_mut(&mut self, block: Block) -> &mut Vec<Value> {
        &mut self.blocks[block].params
    }

    /// Gives the block one more parameter. The caller adds the matching arguments to the edges.
    pub fn append_param(&mut self, block: Block, ty: Type) -> Value {
        let param = self.values.push(ValueData { ty, def: Def::Param(block) });
        self.blocks[block].params.push(param);
        param
    }

    /// The block's instructions in order, without its terminator.
    #[inline]
    pub fn insts(&self, block: Block) -> &[Inst] {
        &self.blocks[block].insts
    }

    /// The list of instructions, to change. To rewrite a block, take the list and push onto the empty one.
    #[inline]
    pub fn insts_mut(&mut self, block: Block) -> &mut Vec<Inst> {
        &mut self.blocks[block].insts
    }

    /// Removes from the block each instruction that `keep` rejects.
    pub fn retain_insts(&mut self, block: Block, mut keep: impl FnMut(&mut Self, Inst) -> bool) {
        let mut insts = std::mem::take(self.insts_mut(block));
        insts.retain(|&inst| keep(self, inst));
        *self.insts_mut(block) = insts;
    }

    /// How the block ends.
    #[inline]
    pub fn terminator(&self, block: Block) -> &Terminator {
        &self.blocks[block].terminator
    }

    /// The terminator, to change.
    #[inline]
    pub fn terminator_mut(&mut self, block: Block) -> &mut Terminator {
        &mut self.blocks[block].terminator
    }

    /// Where in the source the terminator comes from.
    #[inline]
    pub fn terminator_loc(&self, block: Block) -> Loc {
        self.blocks[block].terminator_loc
    }

    /// Ends the block another way.
    #[inline]
    pub fn set_terminator(&mut self, block: Block, terminator: Terminator, loc: Loc) {
        let data = &mut self.blocks[block];
        (data.terminator, data.terminator_loc) = (terminator, loc);
    }

    /// The edges that leave the block.
    #[inline]
    pub fn edges(&self, block: Block) -> &[Edge] {
        self.blocks[block].terminator.edges()
    }

    /// One edge.
    #[inline]
    pub fn edge(&self, edge: EdgeId) -> &Edge {
        &self.edges(edge.from)[edge.index as usize]
    }

    /// One edge, to change.
    #[inline]
    pub fn edge_mut(&mut self, edge: EdgeId) -> &mut Edge {
        &mut self.blocks[edge.from].terminator.edges_mut()[edge.index as usize]
    }

    /// Puts a new block on an edge, and returns it. The arguments move to the new block's jump.
    pub fn split_edge(&mut self, edge: EdgeId) -> Block {
        let middle = self.create_block();
        let onward = std::mem::replace(self.edge_mut(edge), middle.into());
        self.set_terminator(middle, Terminator::Jump(onward), self.terminator_loc(edge.from));
        middle
    }
}

/// Slots.
impl Function {
    /// Every slot. One whose address nothing uses takes no memory, and [`compact`](Self::compact) frees it.
    pub fn slots(&self) -> impl ExactSizeIterator<Item = Slot> + use<> {
        (0..self.slots.len()).map(Slot::new)
    }

    /// Makes a slot.
    pub fn create_slot(&mut self, data: SlotData) -> Slot {
        let address = self.values.push(ValueData { ty: Type::PTR, def: Def::Slot(self.slots.next_key()) });
        self.slots.push((data, address))
    }

    /// The slot's size, alignment and origin.
    #[inline]
    pub fn slot(&self, slot: Slot) -> &SlotData {
        &self.slots[slot].0
    }

    /// The same, to change.
    #[inline]
    pub fn slot_mut(&mut self, slot: Slot) -> &mut SlotData {
        &mut self.slots[slot].0
    }

    /// The slot's generic address.
    #[inline]
    pub fn slot_address(&self, slot: Slot) -> Value {
        self.slots[slot].1
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn instructions_and_values_stay_small() {
        assert_eq!((size_of::<Op>(), size_of::<InstData>(), size_of::<ValueData>()), (8, 24, 12));
    }
}
