//! Appends instructions to a function.

use crate::{
    Access, Align, BinaryOp, Block, CastOp, Edge, Flags, FloatCond, FuncId, Function, Inst, IntCond, Loc, Op,
    OverflowOp, SlotData, Special, Terminator, Transfer, Type, UnaryOp, Value, Values,
};

/// Appends to one block of a function at a time. It checks nothing and folds nothing; [`verify`](crate::verify)
/// the module afterwards. The crate's front page has an example.
#[derive(Debug)]
#[non_exhaustive]
pub struct Builder<'a> {
    /// The function being built.
    pub func: &'a mut Function,
    /// The block that instructions are appended to.
    pub block: Block,
    /// The location that they get.
    pub loc: Loc,
}

impl<'a> Builder<'a> {
    /// A builder at the end of the entry block.
    pub fn new(func: &'a mut Function) -> Self {
        Self::at(func, Block::ENTRY, Loc::NONE)
    }

    /// A builder at the end of `block`, before its terminator.
    pub fn at(func: &'a mut Function, block: Block, loc: Loc) -> Self {
        Self { func, block, loc }
    }

    /// The function's parameter with this index.
    pub fn param(&self, index: usize) -> Value {
        self.func.params(Block::ENTRY)[index]
    }

    /// Makes a block with parameters of these types.
    pub fn create_block<const N: usize>(&mut self, types: [Type; N]) -> (Block, [Value; N]) {
        let block = self.func.create_block();
        (block, types.map(|ty| self.func.append_param(block, ty)))
    }

    /// Makes a slot, and gives its address.
    pub fn slot(&mut self, size_bytes: u32, align: Align) -> Value {
        let slot = self.func.create_slot(SlotData { loc: self.loc, ..SlotData::new(size_bytes, align) });
        self.func.slot_address(slot)
    }

    /// Appends any instruction.
    #[inline]
    pub fn inst(&mut self, op: Op, args: &[Value], results: &[Type]) -> Inst {
        let inst = self.func.create_inst(op, args, results, self.loc);
        self.func.insts_mut(self.block).push(inst);
        inst
    }

    /// Appends any instruction with one result.
    #[inline]
    pub fn value(&mut self, op: Op, args: &[Value], ty: Type) -> Value {
        self.flagged(op, Flags::NONE, args, ty)
    }

    /// Appends any instruction with one result, and makes promises about it.
    #[inline]
    pub fn flagged(&mut self, op: Op, flags: Flags, args: &[Value], ty: Type) -> Value {
        let inst = self.inst(op, args, &[ty]);
        self.func.set_flags(inst, flags);
        self.func.result(inst)
    }

    /// An integer constant, wrapped to the type.
    pub fn int(&mut self, ty: Type, value: i128) -> Value {
        self.func.constant(ty, value as u128)
    }

    /// An `f32` constant.
    pub fn f32(&mut self, value: f32) -> Value {
        self.func.constant(Type::F32, value.to_bits().into())
    }

    /// An `f64` constant.
    pub fn f64(&mut self, value: f64) -> Value {
        self.func.constant(Type::F64, value.to_bits().into())
    }

    /// `left op right`.
    pub fn binary(&mut self, op: BinaryOp, left: Value, right: Value) -> Value {
        self.value(Op::Binary(op), &[left, right], self.func.ty(left))
    }

    /// `left op right`, where `right` is an integer constant of the type that `op` wants.
    pub fn binary_const(&mut self, op: BinaryOp, left: Value, right: i128) -> Value {
        let right = self.int(if op.is_shift() { Type::I32 } else { self.func.ty(left) }, right);
        self.binary(op, left, right)
    }

    /// `op value`.
    pub fn unary(&mut self, op: UnaryOp, value: Value) -> Value {
        self.value(Op::Unary(op), &[value], self.func.ty(value))
    }

    /// The wrapped result, and whether it overflowed.
    pub fn overflow(&mut self, op: OverflowOp, left: Value, right: Value) -> (Value, Value) {
        let inst = self.inst(Op::Overflow(op), &[left, right], &[self.func.ty(left), Type::I1]);
        let wrapped = self.func.result(inst);
        (wrapped, Value::from_u32(wrapped.as_u32() + 1))
    }

    /// Compares integers or pointers.
    pub fn icmp(&mut self, cond: IntCond, left: Value, right: Value) -> Value {
        self.value(Op::ICmp(cond), &[left, right], Type::I1)
    }

    /// Compares floats.
    pub fn fcmp(&mut self, cond: FloatCond, left: Value, right: Value) -> Value {
        self.value(Op::FCmp(cond), &[left, right], Type::I1)
    }

    /// `if cond { if_true } else { if_false }`.
    pub fn select(&mut self, cond: Value, if_true: Value, if_false: Value) -> Value {
        self.value(Op::Select, &[cond, if_true, if_false], self.func.ty(if_true))
    }

    /// Converts `value` to `ty`.
    pub fn cast(&mut self, op: CastOp, value: Value, ty: Type) -> Value {
        self.value(Op::Cast(op), &[value], ty)
    }

    /// Truncates or zero-extends an integer to `ty`, or leaves it alone.
    pub fn resize(&mut self, value: Value, ty: Type) -> Value {
        match self.func.ty(value).bits().cmp(&ty.bits()) {
            std::cmp::Ordering::Less => self.cast(CastOp::ZExt, value, ty),
            std::cmp::Ordering::Equal => value,
            std::cmp::Ordering::Greater => self.cast(CastOp::Trunc, value, ty),
        }
    }

    /// What loading a `ty` gives after `value` was stored, where both take the same number of bytes.
    pub fn reinterpret(&mut self, value: Value, ty: Type) -> Value {
        let from = self.func.ty(value);
        if from == ty {
            return value;
        }
        let int_of = |ty: Type| Type::Int(ty.bits() as u8);
        let bits = match from {
            Type::Int(_) => value,
            Type::F32 | Type::F64 => self.cast(CastOp::Bitcast, value, int_of(from)),
            Type::Ptr(_) => self.cast(CastOp::PtrToInt, value, Type::I64),
        };
        let bits = self.resize(bits, int_of(ty));
        match ty {
            Type::Int(_) => bits,
            Type::F32 | Type::F64 => self.cast(CastOp::Bitcast, bits, ty),
            Type::Ptr(_) => self.cast(CastOp::IntToPtr, bits, ty),
        }
    }

    /// Adds an `i64` number of bytes to a pointer.
    pub fn ptr_add(&mut self, pointer: Value, offset: Value) -> Value {
        self.value(Op::PtrAdd, &[pointer, offset], self.func.ty(pointer))
    }

    /// The address `offset` bytes further on in the same object.
    pub fn field(&mut self, pointer: Value, offset: u64) -> Value {
        if offset == 0 {
            return pointer;
        }
        let offset = self.int(Type::I64, offset.into());
        let flags = Flags::IN_BOUNDS | Flags::NO_UNSIGNED_WRAP;
        self.flagged(Op::PtrAdd, flags, &[pointer, offset], self.func.ty(pointer))
    }

    /// Loads a `ty`.
    pub fn load(&mut self, ty: Type, pointer: Value, align: Align) -> Value {
        self.value(Op::Load(Access::plain(align)), &[pointer], ty)
    }

    /// Stores `value`.
    pub fn store(&mut self, pointer: Value, value: Value, align: Align) {
        self.inst(Op::Store(Access::plain(align)), &[pointer, value], &[]);
    }

    /// Copies `size_bytes` between ranges that do not overlap, each given with its alignment.
    pub fn copy(&mut self, to: (Value, Align), from: (Value, Align), size_bytes: u64) {
        let size = self.int(Type::I64, size_bytes.into());
        self.inst(
            Op::MemCopy(Transfer { to: to.1, from: from.1, volatile: false }),
            &[to.0, from.0, size],
            &[],
        );
    }

    /// Reads a special register.
    pub fn special(&mut self, register: Special) -> Value {
        self.value(Op::Special(register), &[], Type::I32)
    }

    /// Calls a function that returns these types.
    pub fn call(&mut self, callee: FuncId, args: &[Value], results: &[Type]) -> Values {
        let inst = self.inst(Op::Call(callee), args, results);
        self.func.results(inst).collect()
    }

    /// Ends the block in any way.
    pub fn terminate(&mut self, terminator: Terminator) {
        self.func.set_terminator(self.block, terminator, self.loc);
    }

    /// Ends the block with a jump.
    pub fn jump(&mut self, target: Block, args: &[Value]) {
        self.terminate(Terminator::Jump(Edge::new(target, args)));
    }

    /// Ends the block with a branch.
    pub fn branch(&mut self, cond: Value, if_true: impl Into<Edge>, if_false: impl Into<Edge>) {
        self.terminate(Terminator::Branch(cond, [if_true.into(), if_false.into()]));
    }

    /// Ends the block by returning.
    pub fn ret(&mut self, results: &[Value]) {
        self.terminate(Terminator::Return(Values::from_slice(results)));
    }
}
