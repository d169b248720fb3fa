//! Rules for conversions, and the narrowing of wide arithmetic: a GPU's registers have 32 bits.

use warpsmith_ir::{BinaryOp, CastOp, Def, Flags, Op, Type, Value};

use super::{Simplifier, Stage};
use crate::pattern::Pattern;

impl Simplifier<'_> {
    pub(super) fn rewrite_cast(&mut self, op: CastOp, value: Value, ty: Type) -> Option<Value> {
        use CastOp::*;
        if let Some([cond, if_true, if_false]) = self.func.select_of(value)
            && self.func.as_const(if_true).and(self.func.as_const(if_false)).is_some()
        {
            let (if_true, if_false) = (self.cast(op, if_true, ty), self.cast(op, if_false, ty));
            return Some(self.select(cond, if_true, if_false));
        }
        let inner = match self.func.defined_by(value) {
            Some((Op::Cast(inner), [source])) => Some((inner, source, self.func.ty(source))),
            _ => None,
        };
        match (op, inner) {
            (Bitcast, Some((Bitcast, source, from)))
            | (PtrToInt, Some((IntToPtr, source, from)))
            | (IntToPtr, Some((PtrToInt, source, from)))
            | (SpaceCast, Some((SpaceCast, source, from)))
            | (FpTrunc, Some((FpExt, source, from)))
                if from == ty =>
            {
                Some(source)
            }
            (ZExt | SExt | Trunc, Some((ZExt, source, _))) | (Trunc, Some((Trunc, source, _))) => {
                Some(self.resize(source, ty))
            }
            (SExt | Trunc, Some((SExt, source, from))) if from.bits() < ty.bits() => {
                Some(self.cast(SExt, source, ty))
            }
            (Trunc, Some((SExt, source, _))) => Some(self.resize(source, ty)),
            (SExt, _) if self.is_non_negative(value) => Some(self.cast(ZExt, value, ty)),
            (ZExt, Some((Trunc, source, from))) => self.extend_truncated(value, source, from, ty),
            (UiToFp | SiToFp, Some((ZExt, source, from))) if from.bits() >= 8 => {
                Some(self.cast(UiToFp, source, ty))
            }
            (SiToFp, Some((SExt, source, from))) if from.bits() >= 8 => Some(self.cast(SiToFp, source, ty)),
            (IntToPtr, _) if ty == Type::PTR => self.offset_in_slot(value),
            (Trunc, _) => self.rewrite_trunc(value, ty),
            _ => None,
        }
    }

    /// An address in a slot that was moved as an integer, if it is known to stay in that slot.
    fn offset_in_slot(&mut self, address: Value) -> Option<Value> {
        let (first, second) = self.func.binary_of(BinaryOp::Add, address)?;
        let split = |base, offset| Some((self.func.cast_of(CastOp::PtrToInt, base)?, offset));
        let (pointer, offset) = split(first, second).or_else(|| split(second, first))?;
        let (root, start) = self.func.base_and_offset(pointer);
        let Def::Slot(slot) = self.func.def(root) else { return None };
        let (least, most) = self.fact(offset).signed_bounds(Type::I64);
        let stays = i128::from(start) + least >= 0
            && i128::from(start) + most < self.func.slot(slot).size_bytes.into();
        stays.then(|| self.emit(Op::PtrAdd, Flags::NONE, &[pointer, offset], Type::PTR))
    }

    fn extend_truncated(&mut self, truncated: Value, source: Value, from: Type, ty: Type) -> Option<Value> {
        let narrow = self.func.ty(truncated);
        let loses_nothing = self.func.flags_of(truncated).contains(Flags::NO_UNSIGNED_WRAP)
            || self.fits(source, narrow.bits());
        // A word that is extended is the form that the narrowing rules look for.
        if narrow == Type::I32 && self.stage == Stage::Final {
            None
        } else if loses_nothing {
            Some(self.resize(source, ty))
        } else if from.bits() <= 32 || from == ty && narrow.bits() < 32 {
            let masked = self.binary_const(BinaryOp::And, source, narrow.mask());
            Some(self.resize(masked, ty))
        } else {
            None
        }
    }

    fn rewrite_trunc(&mut self, value: Value, ty: Type) -> Option<Value> {
        let simpler = self.demanded_through_shift(value, ty.mask());
        if simpler != value {
            return Some(self.resize(simpler, ty));
        }
        let (Op::Binary(op), [left, right]) = self.func.defined_by(value)? else { return None };
        if ty.bits() < 32 || !self.truncates_freely(value, ty, 2) {
            return None;
        }
        let left = self.resize(left, ty);
        let right = if op.is_shift() { right } else { self.resize(right, ty) };
        Some(self.binary(op, left, right))
    }

    /// Can the low bits of `value` be computed in `ty` from values that are no wider than that?
    fn truncates_freely(&self, value: Value, ty: Type, depth: u32) -> bool {
        use BinaryOp::*;
        if let Some((Op::Cast(CastOp::ZExt | CastOp::SExt), [source])) = self.func.defined_by(value) {
            return self.func.ty(source).bits() <= ty.bits();
        }
        match self.func.defined_by(value) {
            Some((Op::Binary(op @ (Add | Sub | Mul | And | Or | Xor | Shl)), [left, right])) if depth > 0 => {
                self.truncates_freely(left, ty, depth - 1)
                    && (op == Shl || self.truncates_freely(right, ty, depth - 1))
            }
            _ => self.func.as_const(value).is_some(),
        }
    }

    /// The type that arithmetic in `ty` is narrowed to.
    pub(super) fn half_of(&self, ty: Type) -> Option<Type> {
        match ty {
            Type::I64 => Some(Type::I32),
            Type::I128 => Some(Type::I64),
            _ => None,
        }
    }

    /// Is `value` a constant that fits `narrow`, or the zero extension of something that does?
    pub(super) fn is_extended(&self, value: Value, narrow: Type) -> bool {
        let source = self.func.cast_of(CastOp::ZExt, value);
        source.is_some_and(|source| self.func.ty(source).bits() <= narrow.bits())
            || self.func.as_const(value).is_some_and(|bits| bits <= narrow.mask())
    }

    /// Does an operation on extended values in half the width, if its result fits that.
    pub(super) fn narrow_binary(
        &mut self,
        op: BinaryOp,
        left: Value,
        right: Value,
        ty: Type,
    ) -> Option<Value> {
        use BinaryOp::*;
        let half = self.half_of(ty)?;
        let can_narrow = match op {
            LShr => self.is_extended(left, half),
            UDiv | URem
                if self.stage == Stage::Final
                    && self.fits(left, half.bits())
                    && self.fits(right, half.bits()) =>
            {
                true
            }
            And if self.is_extended(left, half) && self.func.as_const(right).is_some() => true,
            And | Or | Xor | UMin | UMax | UDiv | URem => {
                self.is_extended(left, half) && self.is_extended(right, half)
            }
            // A product with a constant stays wide: as an offset it is one `mad.wide`.
            Mul | Shl if self.func.as_const(right).is_some() => false,
            Add | Sub | Mul | Shl if self.stage == Stage::Final && ty == Type::I64 => {
                let is_free = |value| self.truncates_freely(value, half, 1);
                is_free(left)
                    && (op == Shl || is_free(right))
                    && self.fact(left).binary(op, self.fact(right), ty).max <= u32::MAX.into()
            }
            _ => false,
        };
        can_narrow.then(|| {
            let left = self.resize(left, half);
            let right = if op.is_shift() { right } else { self.resize(right, half) };
            let narrow = self.binary(op, left, right);
            self.resize(narrow, ty)
        })
    }

    /// Two operands in a narrower type, if comparing them there as unsigned gives the same and costs no conversion.
    pub(super) fn narrow_pair(&mut self, left: Value, right: Value) -> Option<(Value, Value)> {
        let ty = self.func.ty(left);
        let source_type = |value| self.func.cast_of(CastOp::ZExt, value).map(|source| self.func.ty(source));
        let narrow = source_type(left)
            .max(source_type(right))
            .filter(|&narrow| self.is_extended(left, narrow) && self.is_extended(right, narrow));
        let is_free = |value| self.fits(value, 32) && self.truncates_freely(value, Type::I32, 1);
        let narrow = narrow.or_else(|| {
            (self.stage == Stage::Final && ty == Type::I64 && is_free(left) && is_free(right))
                .then_some(Type::I32)
        })?;
        Some((self.resize(left, narrow), self.resize(right, narrow)))
    }
}
