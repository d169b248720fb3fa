//! Looks at how a value is defined. Every operand comes back with its aliases resolved.

use smallvec::SmallVec;
use warpsmith_ir::{BinaryOp, Builder, CastOp, Def, Flags, Function, IntCond, Op, Type, Value};

/// A pointer as `root + terms… + offset`.
#[derive(Clone, Debug)]
pub(crate) struct Address {
    /// The first value on the way back that is no `ptr_add`.
    pub(crate) root: Value,
    /// The offsets that are not constant, outermost first, each with its `ptr_add`'s flags.
    pub(crate) terms: SmallVec<[(Value, Flags); 2]>,
    pub(crate) offset: i64,
    /// What every `ptr_add` on the way promises.
    pub(crate) flags: Flags,
}

pub(crate) trait Pattern {
    /// The operation and the operands of the instruction that defines `value`, if it has `N` operands and one result.
    fn defined_by<const N: usize>(&self, value: Value) -> Option<(Op, [Value; N])>;
    fn flags_of(&self, value: Value) -> Flags;
    fn is_undef(&self, value: Value) -> bool;
    fn constant_of(&self, value: Value) -> Option<u128>;

    /// The operands of the instruction that defines `value`, if it is an `op`.
    fn operands_of<const N: usize>(&self, op: Op, value: Value) -> Option<[Value; N]>;

    #[inline]
    fn binary_of(&self, op: BinaryOp, value: Value) -> Option<(Value, Value)> {
        self.operands_of(Op::Binary(op), value).map(<(Value, Value)>::from)
    }

    /// `(x, c)` if `value` is `x op c` for a constant `c`.
    #[inline]
    fn with_constant(&self, op: BinaryOp, value: Value) -> Option<(Value, u128)> {
        let (left, right) = self.binary_of(op, value)?;
        Some((left, self.constant_of(right)?))
    }

    #[inline]
    fn cast_of(&self, op: CastOp, value: Value) -> Option<Value> {
        self.operands_of(Op::Cast(op), value).map(|[source]| source)
    }

    #[inline]
    fn comparison_of(&self, value: Value) -> Option<(IntCond, Value, Value)> {
        match self.defined_by(value)? {
            (Op::ICmp(cond), [left, right]) => Some((cond, left, right)),
            _ => None,
        }
    }

    #[inline]
    fn select_of(&self, value: Value) -> Option<[Value; 3]> {
        self.operands_of(Op::Select, value)
    }

    #[inline]
    fn ptr_add_of(&self, value: Value) -> Option<(Value, Value)> {
        self.operands_of(Op::PtrAdd, value).map(<(Value, Value)>::from)
    }

    /// An integer as `x + c`, where `c` may be zero.
    #[inline]
    fn plus_constant(&self, value: Value) -> (Value, u128) {
        self.with_constant(BinaryOp::Add, value).unwrap_or((value, 0))
    }

    /// A pointer as `base + c`, where `c` may be zero.
    #[inline]
    fn base_and_offset(&self, mut pointer: Value) -> (Value, i64) {
        let mut total = 0i64;
        while let Some((base, offset)) = self.ptr_add_of(pointer)
            && let Some(offset) = self.constant_of(offset)
        {
            (pointer, total) = (base, total.wrapping_add(offset as i64));
        }
        (pointer, total)
    }

    #[inline]
    fn root_of(&self, mut pointer: Value) -> Value {
        while let Some((base, _)) = self.ptr_add_of(pointer) {
            pointer = base;
        }
        pointer
    }

    fn address_of(&self, pointer: Value) -> Address {
        let flags = Flags::IN_BOUNDS | Flags::NO_UNSIGNED_WRAP;
        let mut address = Address { root: pointer, terms: SmallVec::new(), offset: 0, flags };
        while let Some((base, offset)) = self.ptr_add_of(address.root) {
            let flags = self.flags_of(address.root);
            match self.constant_of(offset) {
                Some(bits) => address.offset = address.offset.wrapping_add(bits as i64),
                None => address.terms.push((offset, flags)),
            }
            (address.root, address.flags) = (base, address.flags & flags);
        }
        address
    }
}

impl Pattern for Function {
    #[inline]
    fn defined_by<const N: usize>(&self, value: Value) -> Option<(Op, [Value; N])> {
        let inst = self.def_inst(value)?;
        let mut args: [Value; N] = self.args(inst).try_into().ok()?;
        args.iter_mut().for_each(|arg| *arg = self.resolve(*arg));
        (self.results(inst).len() == 1).then(|| (self.op(inst), args))
    }

    #[inline(always)]
    fn operands_of<const N: usize>(&self, op: Op, value: Value) -> Option<[Value; N]> {
        self.def_inst(value).filter(|&inst| self.op(inst) == op)?;
        Some(self.defined_by(value)?.1)
    }

    #[inline]
    fn flags_of(&self, value: Value) -> Flags {
        self.def_inst(value).map_or(Flags::NONE, |inst| self.flags(inst))
    }

    #[inline]
    fn is_undef(&self, value: Value) -> bool {
        self.def(value) == Def::Undef
    }

    #[inline]
    fn constant_of(&self, value: Value) -> Option<u128> {
        self.as_const(value)
    }
}

/// The integer type of this many bytes, from 1 to 16.
pub(crate) fn int_of_bytes(bytes: u32) -> Type {
    Type::int(8 * bytes).expect("a scalar has from 1 to 16 bytes")
}

/// The lowest `bits` bits set, for up to 128 of them.
pub(crate) fn low_mask(bits: u32) -> u128 {
    !u128::MAX.unbounded_shl(bits)
}

/// Appends the address that is as far from `root` as `pointer` is from its own root, less `skip` bytes.
pub(crate) fn offset_like(build: &mut Builder, root: Value, pointer: Value, skip: u32) -> Value {
    let address = build.func.address_of(pointer);
    let offset = address.offset.wrapping_sub(skip.into());
    let keeps_promises = offset >= 0 && address.flags.contains(Flags::IN_BOUNDS | Flags::NO_UNSIGNED_WRAP);
    let moved = address.terms.iter().rev().fold(root, |moved, &(term, flags)| {
        let flags = if keeps_promises { flags } else { flags & Flags::NO_UNSIGNED_WRAP };
        build.flagged(Op::PtrAdd, flags, &[moved, term], Type::PTR)
    });
    if keeps_promises || offset == 0 {
        return build.field(moved, offset as u64);
    }
    let offset = build.int(Type::I64, offset.into());
    build.ptr_add(moved, offset)
}
