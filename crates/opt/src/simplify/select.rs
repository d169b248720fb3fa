//! Rules for selects.

use warpsmith_ir::{BinaryOp, CastOp, Flags, IntCond, Op, Type, UnaryOp, Value};

use super::{Expression, Simplifier};
use crate::pattern::Pattern;

impl Simplifier<'_> {
    pub(super) fn rewrite_select(
        &mut self,
        cond: Value,
        if_true: Value,
        if_false: Value,
        ty: Type,
    ) -> Option<Value> {
        if let Some(bits) = self.func.as_const(cond) {
            return Some(if bits == 1 { if_true } else { if_false });
        }
        if if_true == if_false || self.func.is_undef(if_true) || self.func.is_undef(cond) {
            return Some(if_false);
        }
        if self.func.is_undef(if_false) {
            return Some(if_true);
        }
        if let Some(negated) = self.simpler_negation(cond) {
            return Some(self.select(negated, if_false, if_true));
        }
        // An arm that tests the same condition again goes the same way.
        let arm = |value: Value, taken: usize| {
            self.func.select_of(value).filter(|inner| inner[0] == cond).map_or(value, |inner| inner[taken])
        };
        let arms = (arm(if_true, 1), arm(if_false, 2));
        if arms != (if_true, if_false) {
            return Some(self.select(cond, arms.0, arms.1));
        }
        match (self.func.as_const(if_true), self.func.as_const(if_false)) {
            _ if !ty.is_int() => None,
            (Some(1), Some(0)) => Some(self.resize(cond, ty)),
            (Some(0), Some(1)) => {
                let negated = self.not(cond);
                Some(self.resize(negated, ty))
            }
            _ if ty == Type::I1 => self.select_truths(cond, if_true, if_false),
            _ => self
                .select_by_comparison(cond, if_true, if_false, ty)
                .or_else(|| self.narrow_select(cond, if_true, if_false, ty)),
        }
    }

    /// The opposite of `cond`, if `cond` only negates it, or if it is a comparison that was made earlier anyway.
    pub(super) fn simpler_negation(&self, cond: Value) -> Option<Value> {
        if let Some((negated, 1)) = self.func.with_constant(BinaryOp::Xor, cond) {
            return Some(negated);
        }
        let (test, left, right) = self.func.comparison_of(cond)?;
        let &(opposite, home) =
            self.numbers.get(&Expression::new(Op::ICmp(test.negated()), &[left, right], Type::I1))?;
        (opposite < cond && self.flow.tree().dominates(home, self.block)).then_some(opposite)
    }

    fn select_truths(&mut self, cond: Value, if_true: Value, if_false: Value) -> Option<Value> {
        let known =
            |arm: Value, outcome: u128| if arm == cond { Some(outcome) } else { self.func.as_const(arm) };
        let (op, negate, other) = match (known(if_true, 1), known(if_false, 0)) {
            (Some(1), _) => (BinaryOp::Or, false, if_false),
            (_, Some(0)) => (BinaryOp::And, false, if_true),
            (Some(_), _) => (BinaryOp::And, true, if_false),
            (_, Some(_)) => (BinaryOp::Or, true, if_true),
            _ => return None,
        };
        let cond = if negate { self.not(cond) } else { cond };
        Some(self.binary(op, cond, other))
    }

    /// Minimum, maximum and absolute value.
    fn select_by_comparison(
        &mut self,
        cond: Value,
        if_true: Value,
        if_false: Value,
        ty: Type,
    ) -> Option<Value> {
        use IntCond::*;
        let (cond, left, right) =
            self.func.comparison_of(cond).filter(|&(_, left, _)| self.func.ty(left) == ty)?;
        let (cond, other) = if if_true == left {
            (cond, if_false)
        } else {
            (if_false == left).then_some((cond.negated(), if_true))?
        };
        // Now the select gives `left` if `left cond right`, and otherwise `other`.
        let bound = self
            .func
            .as_const(right)
            .map(|bits| if cond.is_signed() { ty.signed(bits) } else { bits as i128 });
        if let Some((zero, negated)) = self.func.binary_of(BinaryOp::Sub, other)
            && (self.func.as_const(zero), negated) == (Some(0), left)
            && matches!((cond, bound), (Sgt, Some(-1 | 0)) | (Sge, Some(0 | 1)))
        {
            return Some(self.emit(Op::Unary(UnaryOp::Abs), Flags::NONE, &[left], ty));
        }
        // `x < 5 ? x : 4` is a minimum too.
        let chosen = self
            .func
            .as_const(other)
            .map(|bits| if cond.is_signed() { ty.signed(bits) } else { bits as i128 });
        let slack = if matches!(cond, Ult | Slt | Uge | Sge) { -1 } else { 1 };
        let is_next_to_bound = ty.bits() < 128
            && !matches!(cond, Eq | Ne)
            && chosen.is_some()
            && chosen == bound.map(|bound| bound + slack);
        let op = match cond {
            _ if other != right && !is_next_to_bound => return None,
            Eq => return Some(other),
            Ne => return Some(left),
            Ult | Ule => BinaryOp::UMin,
            Ugt | Uge => BinaryOp::UMax,
            Slt | Sle => BinaryOp::SMin,
            Sgt | Sge => BinaryOp::SMax,
            _ => return None,
        };
        Some(self.binary(op, left, other))
    }

    fn narrow_select(&mut self, cond: Value, if_true: Value, if_false: Value, ty: Type) -> Option<Value> {
        let half = self
            .half_of(ty)
            .filter(|&half| self.is_extended(if_true, half) && self.is_extended(if_false, half))?;
        self.func.cast_of(CastOp::ZExt, if_true).or(self.func.cast_of(CastOp::ZExt, if_false))?;
        let (if_true, if_false) = (self.resize(if_true, half), self.resize(if_false, half));
        let narrow = self.select(cond, if_true, if_false);
        Some(self.resize(narrow, ty))
    }
}
