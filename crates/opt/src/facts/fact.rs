//! What is known of one integer or pointer of up to 64 bits, and how operations transform that.

use warpsmith_ir::{BinaryOp, IntCond, Type};

/// The value lies in `min..=max`, read as unsigned, and has no bit of `zeros` set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Fact {
    pub(crate) min: u64,
    pub(crate) max: u64,
    pub(crate) zeros: u64,
}

/// Every bit up to the highest one of `value`.
fn smear(value: u64) -> u64 {
    u64::MAX.unbounded_shr(value.leading_zeros())
}

fn low_bits(count: u32) -> u64 {
    !u64::MAX.unbounded_shl(count)
}

impl Fact {
    /// Nothing is known but the type. Of a type above 64 bits, no other fact is ever made.
    #[inline]
    pub(crate) fn any(ty: Type) -> Self {
        let max = u64::MAX >> 64u32.saturating_sub(ty.bits());
        Self { min: 0, max, zeros: !max }
    }

    #[inline]
    pub(crate) fn exactly(value: u64) -> Self {
        Self { min: value, max: value, zeros: !value }
    }

    /// Each of the range and the zeros tightens the other. A contradiction, which only dead code can give, is dropped.
    #[inline]
    pub(crate) fn new(min: u64, max: u64, zeros: u64) -> Self {
        let low = low_bits(zeros.trailing_ones());
        let max = max.min(!zeros) & !low;
        let min = min.checked_add(low).map_or(min, |min| min & !low);
        Self { min: if min <= max { min } else { 0 }, max, zeros: zeros | !smear(max) }
    }

    pub(crate) fn range(min: u64, max: u64) -> Self {
        Self::new(min, max, 0)
    }

    /// A pointer that is a multiple of `align_bytes`.
    pub(crate) fn pointer(non_null: bool, align_bytes: u32) -> Self {
        Self::new(non_null.into(), u64::MAX, u64::from(align_bytes) - 1)
    }

    #[inline]
    pub(crate) fn constant(self) -> Option<u64> {
        (self.min == self.max).then_some(self.min)
    }

    pub(crate) fn trailing_zeros(self) -> u32 {
        self.zeros.trailing_ones()
    }

    /// Is the sign bit known to be clear?
    pub(crate) fn is_non_negative(self, ty: Type) -> bool {
        ty.bits() <= 64 && u128::from(self.max) < ty.sign_bit()
    }

    /// Both hold.
    #[inline]
    pub(crate) fn and(self, other: Self) -> Self {
        Self::new(self.min.max(other.min), self.max.min(other.max), self.zeros | other.zeros)
    }

    /// One of the two holds.
    #[inline]
    pub(crate) fn or(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max), zeros: self.zeros & other.zeros }
    }

    /// The range of true results `min..=max` once it is wrapped to `ty`. It survives if both ends wrap alike.
    fn wrapped(ty: Type, min: i128, max: i128, trailing_zeros: u32) -> Self {
        let any = Self::any(ty);
        let zeros = any.zeros | low_bits(trailing_zeros);
        if min >> ty.bits() == max >> ty.bits() {
            Self::new(min as u64 & any.max, max as u64 & any.max, zeros)
        } else {
            Self::new(0, any.max, zeros)
        }
    }

    pub(crate) fn truncated(self, ty: Type) -> Self {
        let narrow = Self::wrapped(ty, self.min.into(), self.max.into(), 0);
        Self::new(narrow.min, narrow.max, narrow.zeros | self.zeros)
    }

    /// What is known of `self op other`, for an integer type of up to 64 bits.
    pub(crate) fn binary(self, op: BinaryOp, other: Self, ty: Type) -> Self {
        let (a, b, any) = (self, other, Self::any(ty));
        let wide = i128::from;
        let common_zeros = || a.trailing_zeros().min(b.trailing_zeros());
        let both_non_negative = || a.is_non_negative(ty) && b.is_non_negative(ty);
        let amount = |amount: u64| amount.min(64) as u32;
        match op {
            BinaryOp::Add if a.zeros | b.zeros == u64::MAX => {
                Self::new(a.min + b.min, a.max + b.max, a.zeros & b.zeros)
            }
            BinaryOp::Add => {
                Self::wrapped(ty, wide(a.min) + wide(b.min), wide(a.max) + wide(b.max), common_zeros())
            }
            BinaryOp::Sub => {
                Self::wrapped(ty, wide(a.min) - wide(b.max), wide(a.max) - wide(b.min), common_zeros())
            }
            BinaryOp::Mul => {
                let zeros = any.zeros | low_bits(a.trailing_zeros() + b.trailing_zeros());
                match a.max.checked_mul(b.max).filter(|&max| max <= any.max) {
                    Some(max) => Self::new(a.min * b.min, max, zeros),
                    None => Self::new(0, any.max, zeros),
                }
            }
            BinaryOp::UMulHigh => {
                Self::range(0, ((u128::from(a.max) * u128::from(b.max)) >> ty.bits()) as u64)
            }
            BinaryOp::UDiv if b.min > 0 => Self::range(a.min / b.max, a.max / b.min),
            BinaryOp::URem if b.min > 0 => Self::range(0, a.max.min(b.max - 1)),
            BinaryOp::And => Self::new(0, a.max.min(b.max), a.zeros | b.zeros),
            BinaryOp::Or => Self::new(a.min.max(b.min), a.max.saturating_add(b.max), a.zeros & b.zeros),
            BinaryOp::Xor => Self::new(0, a.max.saturating_add(b.max), a.zeros & b.zeros),
            BinaryOp::Shl => {
                let (least, most) = (amount(b.min), amount(b.max));
                let shifted_zeros = !(!a.zeros).unbounded_shl(least);
                let zeros = any.zeros
                    | if least == most { shifted_zeros } else { low_bits(a.trailing_zeros() + least) };
                if most < 64 && a.max <= any.max >> most {
                    Self::new(a.min << least, a.max << most, zeros)
                } else {
                    Self::new(0, any.max, zeros)
                }
            }
            BinaryOp::LShr => {
                let (least, most) = (amount(b.min), amount(b.max));
                let zeros = if least == most { !(!a.zeros).unbounded_shr(least) } else { 0 };
                Self::new(a.min.unbounded_shr(most), a.max.unbounded_shr(least), zeros)
            }
            BinaryOp::UMin => Self::new(a.min.min(b.min), a.max.min(b.max), a.zeros & b.zeros),
            BinaryOp::UMax => Self::new(a.min.max(b.min), a.max.max(b.max), a.zeros & b.zeros),
            BinaryOp::SMin if both_non_negative() => a.binary(BinaryOp::UMin, b, ty),
            BinaryOp::SMax if both_non_negative() => a.binary(BinaryOp::UMax, b, ty),
            BinaryOp::SMax if b.is_non_negative(ty) => Self::range(b.min, any.max >> 1),
            BinaryOp::SMin | BinaryOp::SMax => a.or(b),
            _ => any,
        }
    }

    /// The outcome of comparing `self` with `other`, if the facts decide it.
    pub(crate) fn compare(self, cond: IntCond, other: Self, ty: Type) -> Option<bool> {
        let order = |fact: Self| {
            if cond.is_signed() { fact.signed_bounds(ty) } else { (fact.min.into(), fact.max.into()) }
        };
        let ((a_min, a_max), (b_min, b_max)) = (order(self), order(other));
        let decide = |always: bool, never: bool| (always || never).then_some(always);
        match cond {
            IntCond::Eq => {
                let excludes =
                    |fact: Self, other: Self| other.constant().is_some_and(|bits| bits & fact.zeros != 0);
                let differ = a_max < b_min || b_max < a_min || excludes(self, other) || excludes(other, self);
                decide(a_max == b_min && a_min == b_max, differ)
            }
            IntCond::Ult | IntCond::Slt => decide(a_max < b_min, a_min >= b_max),
            IntCond::Ule | IntCond::Sle => decide(a_max <= b_min, a_min > b_max),
            _ => self.compare(cond.negated(), other, ty).map(|outcome| !outcome),
        }
    }

    /// The least and the greatest value, read as signed.
    pub(crate) fn signed_bounds(self, ty: Type) -> (i128, i128) {
        let (min, max) = (ty.signed(self.min.into()), ty.signed(self.max.into()));
        if (min < 0) == (max < 0) { (min, max) } else { (ty.signed(ty.sign_bit()), (ty.mask() >> 1) as i128) }
    }

    /// `self`, given that `self cond other` holds.
    pub(crate) fn given(self, cond: IntCond, other: Self, ty: Type) -> Self {
        let at_most = |max: u64| self.and(Self { min: 0, max, zeros: 0 });
        let at_least = |min: u64| self.and(Self { min, max: u64::MAX, zeros: 0 });
        let signed_max = Self::any(ty).max >> 1;
        match cond {
            IntCond::Eq => self.and(other),
            IntCond::Ne if other.constant() == Some(self.max) => at_most(self.max.saturating_sub(1)),
            IntCond::Ne if other.constant() == Some(self.min) => at_least(self.min.saturating_add(1)),
            IntCond::Ult => at_most(other.max.saturating_sub(1)),
            IntCond::Ule => at_most(other.max),
            IntCond::Ugt => at_least(other.min.saturating_add(1)),
            IntCond::Uge => at_least(other.min),
            IntCond::Slt if self.is_non_negative(ty) => at_most(other.max.min(signed_max).saturating_sub(1)),
            IntCond::Sle if self.is_non_negative(ty) => at_most(other.max),
            IntCond::Sgt if other.constant() == Some(Self::any(ty).max) => at_most(signed_max),
            IntCond::Sgt if other.is_non_negative(ty) => self.and(Self::range(other.min + 1, signed_max)),
            IntCond::Sge if other.is_non_negative(ty) => self.and(Self::range(other.min, signed_max)),
            _ => self,
        }
    }
}

#[cfg(test)]
mod tests {
    use warpsmith_ir::{Op, evaluate};

    use super::*;

    fn holds(fact: Fact, value: u64) -> bool {
        (fact.min..=fact.max).contains(&value) && value & fact.zeros == 0
    }

    /// A value, and a fact that is true of it.
    fn sample(rng: &mut fastrand::Rng, ty: Type) -> (u64, Fact) {
        let mask = ty.mask() as u64;
        let mut draw = || {
            let bits = rng.u64(..) >> rng.u32(..64) << rng.u32(..4);
            (if rng.u8(..4) == 0 { !bits } else { bits }) & mask
        };
        let (value, others) = (draw(), [draw(), draw()]);
        (
            value,
            others[..rng.usize(..=2)]
                .iter()
                .fold(Fact::exactly(value), |fact, &other| fact.or(Fact::exactly(other))),
        )
    }

    #[test]
    fn every_transfer_holds_of_the_real_result() {
        let mut rng = fastrand::Rng::with_seed(3);
        for _ in 0..60_000 {
            let ty = Type::Int([1, 3, 8, 32, 63, 64][rng.usize(..6)]);
            let ((a, known_a), (b, known_b)) = (sample(&mut rng, ty), sample(&mut rng, ty));
            let run = |op, b: u64| evaluate(op, ty, ty, &[a.into(), b.into()]).unwrap()[0] as u64;
            for &op in BinaryOp::ALL.iter().filter(|op| !op.is_float()) {
                let (b, known_b) = if op.is_shift() { sample(&mut rng, Type::Int(7)) } else { (b, known_b) };
                let fact = known_a.binary(op, known_b, ty);
                assert!(
                    holds(fact, run(Op::Binary(op), b)),
                    "{op} {ty} {a} {b}: {known_a:?} {known_b:?} {fact:?}"
                );
            }
            for &cond in IntCond::ALL {
                let outcome = run(Op::ICmp(cond), b) == 1;
                assert_ne!(known_a.compare(cond, known_b, ty), Some(!outcome), "{cond} {ty} {a} {b}");
                assert!(!outcome || holds(known_a.given(cond, known_b, ty), a), "{cond} {ty} {a} {b}");
            }
            assert!(holds(known_a.truncated(Type::I1), a & 1));
        }
    }
}
