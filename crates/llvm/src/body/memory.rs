//! Addresses, loads, stores and atomics.

use super::{Body, Flow};
use crate::constant::{IndexWalk, Step, parse_integer};
use crate::error::Result;
use crate::types::{Kind, TypeId};
use smallvec::{SmallVec, smallvec};
use warpsmith_ir::{
    Access, Align, AtomicOp, Atomicity, BinaryOp, CastOp, Flags, IntCond, MemoryOrder, Op, Scope, Type,
    UnaryOp, Value, Values,
};

impl Body<'_, '_> {
    /// Takes a pointer with its type; `None` if it points into a spill slot.
    #[inline]
    fn pointer_or_spill(&mut self) -> Result<Option<(TypeId, Value)>> {
        if self.slots.has_spills {
            let start = self.cursor;
            if self.parse_type()? == TypeId::PTR && self.eat_spill() {
                return Ok(None);
            }
            self.cursor = start;
        }
        self.typed_scalar(Type::is_ptr, "a pointer type").map(Some)
    }

    #[inline]
    fn pointer(&mut self) -> Result<Value> {
        self.typed_scalar(Type::is_ptr, "a pointer type").map(|(_, pointer)| pointer)
    }

    pub(super) fn element_pointer(&mut self) -> Result<Flow> {
        // Our `nuw` says that the offset is not negative, which LLVM's implies only together with `inbounds`.
        let mut flags = self.flags() & (Flags::IN_BOUNDS | Flags::NO_UNSIGNED_WRAP);
        if !flags.contains(Flags::IN_BOUNDS) {
            flags = Flags::NONE;
        }
        let mut walk = IndexWalk::new(self.parse_type()?);
        self.cursor.expect(b',')?;
        let Some((ty, mut pointer)) = self.pointer_or_spill()? else {
            self.skip_instruction();
            return Ok(Flow::Spill);
        };
        // Each term is a constant number of bytes, or an index and its stride.
        let mut terms = SmallVec::<[(Option<Value>, i64); 4]>::new();
        while self.eat_operand_comma() {
            let at = self.cursor;
            let (index, constant) = self.element_index()?;
            let term = match (walk.step(self.reader, constant, &at)?, constant) {
                (Step::Field(bytes), _) => (None, bytes as i64),
                (Step::Stride(bytes), Some(constant)) => (None, constant.wrapping_mul(bytes as i64)),
                (Step::Stride(bytes), None) => (index, bytes as i64),
            };
            match (terms.last_mut(), term) {
                (_, (_, 0)) => {}
                (Some((None, sum)), (None, bytes)) => *sum = sum.wrapping_add(bytes),
                _ => terms.push(term),
            }
        }
        self.tail()?;
        for (index, bytes) in terms {
            let offset = match index {
                Some(index) => self.scale(index, bytes, flags),
                None => self.build().int(Type::I64, bytes.into()),
            };
            let pointer_type = self.func.ty(pointer);
            pointer = self.build().flagged(Op::PtrAdd, flags, &[pointer, offset], pointer_type);
        }
        Ok(Flow::Value(ty, smallvec![pointer]))
    }

    /// Takes an index: a value, or a constant that needs none.
    #[inline]
    fn element_index(&mut self) -> Result<(Option<Value>, Option<i64>)> {
        let start = self.cursor;
        if let (Some(ty @ Type::Int(_)), Some(bits)) =
            (self.parse_type()?.scalar(), parse_integer(self.cursor.word()))
        {
            return Ok((None, Some(ty.signed(bits & ty.mask()) as i64)));
        }
        self.cursor = start;
        let (_, index) = self.typed_scalar(Type::is_int, "an integer index")?;
        Ok((Some(index), self.func.as_const(index).map(|bits| self.func.ty(index).signed(bits) as i64)))
    }

    fn scale(&mut self, index: Value, stride: i64, address_flags: Flags) -> Value {
        let mut build = self.build();
        let is_narrow = build.func.ty(index).bits() < 64;
        let index = if is_narrow {
            build.cast(CastOp::SExt, index, Type::I64)
        } else {
            build.resize(index, Type::I64)
        };
        if stride == 1 {
            return index;
        }
        let signed =
            if address_flags.contains(Flags::IN_BOUNDS) { Flags::NO_SIGNED_WRAP } else { Flags::NONE };
        let stride = build.int(Type::I64, stride.into());
        build.flagged(
            Op::Binary(BinaryOp::Mul),
            signed | (address_flags & Flags::NO_UNSIGNED_WRAP),
            &[index, stride],
            Type::I64,
        )
    }

    /// Takes `atomic` and `volatile` if they are there.
    #[inline]
    fn access_keywords(&mut self) -> (bool, bool) {
        (
            self.cursor.peek() == b'a' && self.cursor.eat_word("atomic"),
            self.cursor.peek() == b'v' && self.cursor.eat_word("volatile"),
        )
    }

    pub(super) fn load_instruction(&mut self) -> Result<Flow> {
        let (is_atomic, volatile) = self.access_keywords();
        let ty = self.parse_type()?;
        self.cursor.expect(b',')?;
        let pointer = self.pointer()?;
        let atomicity = if is_atomic { Some(self.atomicity()?) } else { None };
        let tail = self.tail()?;
        let align = tail.align.unwrap_or_else(|| self.types().layout(ty).align);
        let values = match (atomicity, ty.scalar()) {
            (Some(_), Some(Type::I8)) if self.is_feature_cache(pointer) => {
                smallvec![self.func.constant(Type::I8, 0)]
            }
            (Some(atomicity), _) => {
                let scalar = self.atomic_type(ty, Some(align))?;
                smallvec![self.build().value(Op::AtomicLoad(atomicity), &[pointer], scalar)]
            }
            (None, Some(scalar)) => {
                let flags = if tail.is_non_null && scalar.is_ptr() { Flags::NON_NULL } else { Flags::NONE };
                let flags = if tail.is_invariant { flags | Flags::INVARIANT } else { flags };
                smallvec![self.build().flagged(
                    Op::Load(Access { align, volatile }),
                    flags,
                    &[pointer],
                    scalar
                )]
            }
            (None, None) => self.load(ty, pointer, align, volatile)?,
        };
        Ok(Flow::Value(ty, values))
    }

    /// The integer that holds a vector whose lanes lie bit by bit in memory.
    fn packed_type(&self, ty: TypeId) -> Result<Option<(Type, Type, usize)>> {
        let Some(lane) = self.types().lane(ty).filter(|_| self.types().is_bit_packed(ty)) else {
            return Ok(None);
        };
        let count = self.types().layout(ty).leaf_count as u32;
        let whole = Type::int(lane.bits() * count)
            .ok_or_else(|| self.start.unsupported("a long vector of odd-sized lanes"))?;
        Ok(Some((whole, lane, count as usize)))
    }

    /// Loads a value scalar by scalar.
    pub(super) fn load(
        &mut self,
        ty: TypeId,
        pointer: Value,
        align: Align,
        volatile: bool,
    ) -> Result<Values> {
        if let Some((whole, lane, count)) = self.packed_type(ty)? {
            let bits = self.build().value(Op::Load(Access { align, volatile }), &[pointer], whole);
            return Ok(self.repack(&[bits], lane, count));
        }
        let leaves = self.leaves(ty)?;
        let mut build = self.build();
        let load = |&(leaf, offset): &(Type, u64)| {
            let address = build.field(pointer, offset);
            build.value(Op::Load(Access { align: align.at_offset(offset), volatile }), &[address], leaf)
        };
        Ok(leaves.iter().map(load).collect())
    }

    pub(super) fn store_instruction(&mut self) -> Result<Flow> {
        let (is_atomic, volatile) = self.access_keywords();
        let (ty, mut values) = self.typed_operand()?;
        self.cursor.expect(b',')?;
        let Some((_, pointer)) = self.pointer_or_spill()? else {
            self.skip_instruction();
            return Ok(Flow::void());
        };
        let atomicity = if is_atomic { Some(self.atomicity()?) } else { None };
        let align = self.tail()?.align.unwrap_or_else(|| self.types().layout(ty).align);
        if let Some(atomicity) = atomicity {
            self.atomic_type(ty, Some(align))?;
            self.build().inst(Op::AtomicStore(atomicity), &[pointer, values[0]], &[]);
        } else if ty.scalar().is_some() {
            self.build().inst(Op::Store(Access { align, volatile }), &[pointer, values[0]], &[]);
        } else {
            if let Some((whole, ..)) = self.packed_type(ty)? {
                values = self.repack(&values, whole, 1);
            }
            for (&(_, offset), value) in self.leaves(ty)?.iter().zip(values) {
                let address = self.build().field(pointer, offset);
                self.build().inst(
                    Op::Store(Access { align: align.at_offset(offset), volatile }),
                    &[address, value],
                    &[],
                );
            }
        }
        Ok(Flow::void())
    }

    fn atomic_type(&self, ty: TypeId, align: Option<Align>) -> Result<Type> {
        let fits = |scalar: &Type| {
            matches!(scalar.bits(), 8 | 16 | 32 | 64) && align.is_none_or(|a| a >= Align::of(*scalar))
        };
        ty.scalar()
            .filter(fits)
            .ok_or_else(|| self.start.unsupported("an atomic operation of this type or alignment"))
    }

    fn atomicity(&mut self) -> Result<Atomicity> {
        let mut scope = Scope::System;
        if self.cursor.eat_word("syncscope") {
            self.cursor.expect(b'(')?;
            scope = match self.cursor.string()? {
                b"singlethread" | b"block" => Scope::Block,
                b"cluster" | b"device" => Scope::Device,
                _ => Scope::System,
            };
            self.cursor.expect(b')')?;
        }
        Ok(Atomicity { order: self.memory_order()?, scope })
    }

    fn memory_order(&mut self) -> Result<MemoryOrder> {
        let at = self.cursor;
        Ok(match self.cursor.word() {
            b"unordered" | b"monotonic" => MemoryOrder::Relaxed,
            b"acquire" => MemoryOrder::Acquire,
            b"release" => MemoryOrder::Release,
            b"acq_rel" => MemoryOrder::AcqRel,
            b"seq_cst" => MemoryOrder::SeqCst,
            _ => return Err(at.expected("a memory ordering")),
        })
    }

    pub(super) fn fence(&mut self) -> Result<Flow> {
        let atomicity = self.atomicity()?;
        self.tail()?;
        self.build().inst(Op::Fence(atomicity), &[], &[]);
        Ok(Flow::void())
    }

    pub(super) fn atomic_update(&mut self) -> Result<Flow> {
        self.cursor.eat_word("volatile");
        let name = self.cursor.word();
        let op = match name {
            b"xchg" => AtomicOp::Swap,
            b"add" => AtomicOp::Add,
            b"sub" => AtomicOp::Sub,
            b"and" => AtomicOp::And,
            b"nand" => AtomicOp::Nand,
            b"or" => AtomicOp::Or,
            b"xor" => AtomicOp::Xor,
            b"max" => AtomicOp::SMax,
            b"min" => AtomicOp::SMin,
            b"umax" => AtomicOp::UMax,
            b"umin" => AtomicOp::UMin,
            b"fmin" => AtomicOp::FMin,
            b"fmax" => AtomicOp::FMax,
            b"uinc_wrap" => AtomicOp::Inc,
            b"udec_wrap" => AtomicOp::Dec,
            b"fadd" | b"fsub" => AtomicOp::FAdd,
            _ => return Err(self.start.unsupported(format!("`atomicrmw {}`", name.escape_ascii()))),
        };
        let pointer = self.pointer()?;
        self.cursor.expect(b',')?;
        let (ty, values) = self.typed_operand()?;
        let (atomicity, tail) = (self.atomicity()?, self.tail()?);
        let scalar = self.atomic_type(ty, tail.align)?;
        if op != AtomicOp::Swap && self.types().half_format(ty).is_some() {
            return Err(self.start.unsupported("atomic arithmetic on 16-bit floats"));
        }
        if op != AtomicOp::Swap && !(if op.is_float() { scalar.is_float() } else { scalar.is_int() }) {
            return Err(self.start.error(format!("this update does not take `{}`", self.types().name(ty))));
        }
        let value = if name == b"fsub" { self.build().unary(UnaryOp::FNeg, values[0]) } else { values[0] };
        Ok(Flow::Value(
            ty,
            smallvec![self.build().value(Op::AtomicUpdate(op, atomicity), &[pointer, value], scalar)],
        ))
    }

    pub(super) fn compare_exchange(&mut self) -> Result<Flow> {
        self.cursor.eat_word("weak");
        self.cursor.eat_word("volatile");
        let pointer = self.pointer()?;
        self.cursor.expect(b',')?;
        let (ty, expected) = self.typed_operand()?;
        self.cursor.expect(b',')?;
        let (new_type, new) = self.typed_operand()?;
        let mut atomicity = self.atomicity()?;
        // One ordering has to serve for success and for failure.
        atomicity.order = match (atomicity.order, self.memory_order()?) {
            (_, MemoryOrder::SeqCst) => MemoryOrder::SeqCst,
            (MemoryOrder::Relaxed, failure) => failure,
            (MemoryOrder::Release, MemoryOrder::Acquire) => MemoryOrder::AcqRel,
            (success, _) => success,
        };
        let align = self.tail()?.align;
        let scalar = self.atomic_type(ty, align)?;
        if new_type != ty || scalar.is_float() {
            return Err(self.start.error("`cmpxchg` takes two integers or pointers of one type"));
        }
        let old = self.build().value(Op::CompareSwap(atomicity), &[pointer, expected[0], new[0]], scalar);
        let swapped = self.build().icmp(IntCond::Eq, old, expected[0]);
        let pair = self.types_mut().intern(Kind::Struct { fields: [ty, TypeId::I1].into(), packed: false });
        Ok(Flow::Value(pair, smallvec![old, swapped]))
    }
}
