//! Rules for bitwise operations and shifts. They also undo the packing and unpacking that SROA leaves behind.

use warpsmith_ir::{BinaryOp, CastOp, Flags, Op, Type, Value};

use super::Simplifier;
use crate::facts::{combine, is_tracked};
use crate::pattern::{Pattern, low_mask};

/// How many operations are looked through. Sixteen bytes packed one by one are the longest chain that matters.
const MAX_STEPS: u32 = 16;

/// Bits `from..from + width` of `source`, at bit `to` of a value that is otherwise zero.
#[derive(Clone, Copy)]
struct BitField {
    source: Value,
    from: u32,
    width: u32,
    to: u32,
}

impl Simplifier<'_> {
    /// The bits that are known to be zero, those above the width included.
    pub(super) fn zeros(&self, value: Value) -> u128 {
        self.zeros_within(value, &mut { 2 * MAX_STEPS })
    }

    fn zeros_within(&self, value: Value, budget: &mut u32) -> u128 {
        let ty = self.func.ty(value);
        if is_tracked(ty) {
            return u128::from(self.fact(value).zeros) | !ty.mask();
        }
        if let Some(bits) = self.func.as_const(value) {
            return !bits;
        }
        *budget = budget.saturating_sub(1);
        if let Some(narrow) = self.func.cast_of(CastOp::ZExt, value) {
            return self.zeros_within(narrow, budget);
        }
        let Some((Op::Binary(op), [left, right])) = self.func.defined_by(value).filter(|_| *budget > 0)
        else {
            return !ty.mask();
        };
        let mut ones = |value| !self.zeros_within(value, budget);
        let ones = match (op, self.func.as_const(right)) {
            (BinaryOp::And, _) => ones(right) & ones(left),
            (BinaryOp::Or | BinaryOp::Xor, _) => ones(right) | ones(left),
            (BinaryOp::Shl, Some(amount)) => ones(left).unbounded_shl(amount as u32),
            (BinaryOp::LShr, Some(amount)) => ones(left).unbounded_shr(amount as u32),
            _ => u128::MAX,
        };
        !(ones & ty.mask())
    }

    /// An existing value that agrees with `value` on the bits of `mask`, with what only affects the others left out.
    pub(super) fn demanded(&self, mut value: Value, mask: u128) -> Value {
        for _ in 0..MAX_STEPS {
            let Some((Op::Binary(op), [left, right])) = self.func.defined_by(value) else { break };
            let is_zero_on = |value, mask: u128| self.zeros(value) & mask == mask;
            let carries_from = low_mask(128 - mask.leading_zeros());
            value = match op {
                BinaryOp::And
                    if self.func.as_const(right).is_some_and(|kept| is_zero_on(left, mask & !kept)) =>
                {
                    left
                }
                BinaryOp::Or | BinaryOp::Xor if is_zero_on(right, mask) => left,
                BinaryOp::Or | BinaryOp::Xor if is_zero_on(left, mask) => right,
                BinaryOp::Add if is_zero_on(right, carries_from) => left,
                BinaryOp::Add if is_zero_on(left, carries_from) => right,
                _ => break,
            };
        }
        value
    }

    /// Like [`demanded`](Self::demanded), and it may also redo a right shift on a simpler operand.
    pub(super) fn demanded_through_shift(&mut self, value: Value, mask: u128) -> Value {
        let value = self.demanded(value, mask);
        let Some((source, amount @ ..128)) = self.func.with_constant(BinaryOp::LShr, value) else {
            return value;
        };
        let simpler = self.demanded(source, mask << amount & self.func.ty(value).mask());
        if simpler == source { value } else { self.binary_const(BinaryOp::LShr, simpler, amount) }
    }

    pub(super) fn rewrite_bitwise(
        &mut self,
        op: BinaryOp,
        left: Value,
        right: Value,
        ty: Type,
    ) -> Option<Value> {
        use BinaryOp::*;
        if left == right {
            return Some(if op == Xor { self.func.constant(ty, 0) } else { left });
        }
        if let Some(bits) = self.func.as_const(right) {
            return self.rewrite_with_mask(op, left, right, bits, ty);
        }
        for (first, second) in [(left, right), (right, left)] {
            if self.func.is_undef(first) {
                return Some(second);
            }
            let Some((Op::Binary(inner), [a, b])) = self.func.defined_by(first) else { continue };
            match (op, inner) {
                _ if a != second && b != second => {}
                (Xor, Xor) => return Some(if a == second { b } else { a }),
                (And, And) | (Or, Or) => return Some(first),
                (And, Or) | (Or, And) => return Some(second),
                (And | Or, Xor) if self.func.as_const(b) == Some(ty.mask()) => {
                    return Some(self.func.constant(ty, if op == And { 0 } else { u128::MAX }));
                }
                _ => {}
            }
        }
        if let (Some((first, a, b)), Some((second, c, d))) =
            (self.func.comparison_of(left), self.func.comparison_of(right))
        {
            let second =
                if (a, b) == (c, d) { second } else { ((a, b) == (d, c)).then(|| second.swapped())? };
            return Some(self.compare(combine(first, op, second)?, a, b));
        }
        if op == And || ty == Type::I1 {
            None
        } else {
            self.join_fields(left, right, ty).or_else(|| self.find_funnel(left, right, ty))
        }
    }

    fn rewrite_with_mask(
        &mut self,
        op: BinaryOp,
        value: Value,
        mask: Value,
        bits: u128,
        ty: Type,
    ) -> Option<Value> {
        use BinaryOp::*;
        let may_be_set = !self.zeros(value);
        match op {
            Or | Xor if bits == 0 => return Some(value),
            And if may_be_set & !bits == 0 => return Some(value),
            Or if may_be_set & !bits == 0 => return Some(mask),
            And if may_be_set & bits == 0 => return Some(self.func.constant(ty, 0)),
            _ => {}
        }
        if let Some((base, inner)) =
            self.func.binary_of(op, value).filter(|&(_, inner)| self.func.as_const(inner).is_some())
        {
            let both = self.binary(op, inner, mask);
            return Some(self.binary(op, base, both));
        }
        match (op, self.func.defined_by(value)) {
            (Xor, Some((Op::ICmp(cond), [left, right]))) => Some(self.compare(cond.negated(), left, right)),
            (Xor, Some((Op::FCmp(cond), args @ [_, _]))) => {
                Some(self.emit(Op::FCmp(cond.negated()), Flags::NONE, &args, ty))
            }
            (And, _) => {
                let simpler = self.demanded_through_shift(value, bits);
                (simpler != value).then(|| self.binary(And, simpler, mask))
            }
            _ => None,
        }
    }

    fn as_bit_field(&self, mut value: Value) -> BitField {
        let ty = self.func.ty(value);
        let (mut from, mut width, mut to) = (0, ty.bits(), 0);
        if let Some((source, amount)) =
            self.func.with_constant(BinaryOp::Shl, value).filter(|&(_, amount)| amount < width.into())
        {
            (value, to, width) = (source, amount as u32, width - amount as u32);
        } else if let Some((source, mask @ 1..)) = self.func.with_constant(BinaryOp::And, value)
            && mask >> mask.trailing_zeros() == low_mask(mask.count_ones())
        {
            (value, from, to, width) =
                (source, mask.trailing_zeros(), mask.trailing_zeros(), mask.count_ones());
        }
        for _ in 0..MAX_STEPS {
            // The bits of `source` from `skip` up to `end` are those of `value`, and the rest of `value` is zero.
            let (source, skip, end) = if let Some((Op::Cast(CastOp::ZExt | CastOp::Trunc), [source])) =
                self.func.defined_by(value)
            {
                (source, 0, self.func.ty(source).bits())
            } else if let Some((source, amount @ ..128)) = self.func.with_constant(BinaryOp::LShr, value) {
                (source, amount as u32, self.func.ty(source).bits())
            } else if let Some((source, mask)) = self
                .func
                .with_constant(BinaryOp::And, value)
                .filter(|&(_, mask)| mask == low_mask(mask.count_ones()))
            {
                (source, 0, mask.count_ones())
            } else {
                break;
            };
            if from + skip >= end {
                break;
            }
            (value, from, width) = (source, from + skip, width.min(end - from - skip));
        }
        BitField { source: value, from, width, to }
    }

    /// Two pieces that lay side by side in one value, and are put side by side again, as one piece.
    fn join_fields(&mut self, left: Value, right: Value, ty: Type) -> Option<Value> {
        if self.zeros(left) | self.zeros(right) != u128::MAX {
            return None;
        }
        let (left, right) = (self.as_bit_field(left), self.as_bit_field(right));
        let (low, high) = if left.to < right.to { (left, right) } else { (right, left) };
        if low.source != high.source || (low.from + low.width, low.to + low.width) != (high.from, high.to) {
            return None;
        }
        let shifted = self.binary_const(BinaryOp::LShr, low.source, low.from.into());
        let resized = self.resize(shifted, ty);
        let masked = self.binary_const(BinaryOp::And, resized, low_mask(low.width + high.width));
        Some(self.binary_const(BinaryOp::Shl, masked, low.to.into()))
    }

    fn find_funnel(&mut self, left: Value, right: Value, ty: Type) -> Option<Value> {
        let halves = |up, down| {
            Some((self.func.binary_of(BinaryOp::Shl, up)?, self.func.with_constant(BinaryOp::LShr, down)?))
        };
        let ((high, up), (low, down)) = halves(left, right).or_else(|| halves(right, left))?;
        let is_funnel = self.func.as_const(up)? + down == ty.bits().into()
            && (ty == Type::I32 || ty == Type::I64 && high == low);
        is_funnel.then(|| self.emit(Op::FunnelLeft, Flags::NONE, &[high, low, up], ty))
    }

    pub(super) fn rewrite_funnel(
        &mut self,
        op: Op,
        [high, low, amount]: [Value; 3],
        ty: Type,
    ) -> Option<Value> {
        let width = u128::from(ty.bits());
        let simpler = match self.func.as_const(amount) {
            Some(bits) if bits % width == 0 => return Some(if op == Op::FunnelLeft { high } else { low }),
            Some(bits) if op == Op::FunnelRight => {
                let leftward = self.func.constant(Type::I32, width - bits % width);
                return Some(self.emit(Op::FunnelLeft, Flags::NONE, &[high, low, leftward], ty));
            }
            Some(bits) => self.func.constant(Type::I32, bits % width),
            None if width.is_power_of_two() => self.demanded(amount, width - 1),
            None => amount,
        };
        (simpler != amount).then(|| self.emit(op, Flags::NONE, &[high, low, simpler], ty))
    }

    pub(super) fn rewrite_shift(
        &mut self,
        op: BinaryOp,
        flags: Flags,
        value: Value,
        amount: Value,
        ty: Type,
    ) -> Option<Value> {
        use BinaryOp::*;
        if op == AShr && self.is_non_negative(value) {
            return Some(self.emit(Op::Binary(LShr), flags, &[value, amount], ty));
        }
        let (amount, width) = (self.func.as_const(amount)?, u128::from(ty.bits()));
        if amount == 0 {
            return Some(value);
        } else if amount >= width {
            return Some(if op == AShr {
                self.binary_const(AShr, value, width - 1)
            } else {
                self.func.constant(ty, 0)
            });
        }
        let surviving = if op == Shl { ty.mask() >> amount } else { ty.mask() << amount & ty.mask() };
        let simpler = self.demanded(value, surviving);
        if simpler != value {
            return Some(self.binary_const(op, simpler, amount));
        }
        if op == Shl
            && let Some(product) = self.rescale(flags, value, 1 << amount)
        {
            return Some(product);
        }
        if let (LShr, Some((base, factor))) = (op, self.scaled_exactly(value)) {
            if u128::from(factor.trailing_zeros()) >= amount {
                return Some(self.flagged_const(Mul, Flags::NO_UNSIGNED_WRAP, base, factor >> amount));
            } else if factor.is_power_of_two() {
                return Some(self.binary_const(LShr, base, amount - u128::from(factor.ilog2())));
            }
        }
        let Some((Op::Binary(inner), [source, first])) = self.func.defined_by(value) else { return None };
        if (op, inner) == (LShr, Mul) {
            return self.multiply_high(source, first, amount, ty);
        }
        let first = self.func.as_const(first).filter(|&first| first < width)?;
        match (inner, op) {
            (LShr, LShr) | (AShr, AShr) => Some(self.binary_const(op, source, first + amount)),
            (Shl, LShr) if first == amount => Some(self.binary_const(And, source, ty.mask() >> amount)),
            (Shl, LShr) if self.fits(source, (width - first) as u32) => Some(self.binary_const(
                if first > amount { Shl } else { LShr },
                source,
                first.abs_diff(amount),
            )),
            (LShr | AShr, Shl) if first == amount && self.func.flags_of(value).contains(Flags::EXACT) => {
                Some(source)
            }
            (LShr | AShr, Shl) if first == amount => {
                Some(self.binary_const(And, source, ty.mask() << amount))
            }
            _ => None,
        }
    }

    /// `(left * right) >> amount`, if that lies in the upper half of a product of two half-width values.
    fn multiply_high(&mut self, left: Value, right: Value, amount: u128, ty: Type) -> Option<Value> {
        let half =
            self.half_of(ty).filter(|&half| self.is_extended(left, half) && self.is_extended(right, half))?;
        let further = amount.checked_sub(half.bits().into())?;
        let (left, right) = (self.resize(left, half), self.resize(right, half));
        let high = self.binary(BinaryOp::UMulHigh, left, right);
        let shifted = self.binary_const(BinaryOp::LShr, high, further);
        Some(self.resize(shifted, ty))
    }
}
