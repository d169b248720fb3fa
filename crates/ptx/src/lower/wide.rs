//! Arithmetic on whole containers of 32, 64 or 128 bits. The last is a pair of registers.

use warpsmith_ir::IntCond;

use super::Val::{One, Two};
use super::{Lowering, Val};
use crate::machine::Sign::{Signed, Unsigned};
use crate::machine::{Builder, Class, Node, Op, Sign, low_mask};

impl<'a> Lowering<'a> {
    pub(super) fn container_bits(&self, val: Val) -> u32 {
        match val {
            One(node) => self.b.class(node).bits(),
            Two(..) => 128,
        }
    }

    /// A constant in the same container as `like`.
    pub(super) fn like(&mut self, like: Val, bits: u128) -> Val {
        match like {
            One(node) => One(self.b.like(node, bits as u64)),
            Two(low, high) => Two(self.b.like(low, bits as u64), self.b.like(high, (bits >> 64) as u64)),
        }
    }

    /// Does the same to each register of two values.
    pub(super) fn each(&mut self, a: Val, b: Val, op: impl Fn(&mut Builder<'a>, Node, Node) -> Node) -> Val {
        match (a, b) {
            (Two(a_low, a_high), Two(b_low, b_high)) => {
                Two(op(&mut self.b, a_low, b_low), op(&mut self.b, a_high, b_high))
            }
            _ => One(op(&mut self.b, a.low(), b.low())),
        }
    }

    pub(super) fn select(&mut self, pred: Node, if_true: Val, if_false: Val) -> Val {
        self.each(if_true, if_false, |builder, a, b| builder.select(pred, a, b))
    }

    /// Fills the container above the lowest `width` bits.
    pub(super) fn extend(&mut self, sign: Sign, val: Val, width: u32) -> Val {
        match val {
            One(node) => One(self.b.extend(sign, node, width)),
            Two(low, high) => Two(low, self.b.extend(sign, high, width - 64)),
        }
    }

    /// Moves a value to the container for `width` bits. If that is larger, the value fills its old one.
    pub(super) fn resize(&mut self, sign: Sign, val: Val, width: u32) -> Val {
        let low = match (self.b.class(val.low()), width) {
            (Class::B32, 33..) => self.b.widen(sign, val.low()),
            (Class::B64, ..=32) => self.b.low(val.low()),
            _ => val.low(),
        };
        match val {
            _ if width <= 64 => One(low),
            One(_) => Two(low, self.b.shr_by(sign, low, 64)),
            Two(..) => val,
        }
    }

    pub(super) fn add(&mut self, a: Val, b: Val) -> Val {
        let (Two(a_low, a_high), Two(b_low, b_high)) = (a, b) else { return self.each(a, b, Builder::add) };
        let greatest = |node| self.b.bits(node).possible;
        if greatest(a_low).checked_add(greatest(b_low)).is_some() {
            return self.each(a, b, Builder::add);
        }
        let high_bound = greatest(a_high).saturating_add(greatest(b_high)).saturating_add(1);
        let sum = self.b.emit_with_outputs(Op::AddPair, &[a_low, a_high, b_low, b_high], &[Class::B64; 2]);
        Two(sum[0], self.b.promise(sum[1], low_mask(64 - high_bound.leading_zeros())))
    }

    pub(super) fn sub(&mut self, a: Val, b: Val) -> Val {
        let (Two(a_low, a_high), Two(b_low, b_high)) = (a, b) else { return self.each(a, b, Builder::sub) };
        let parts = self.b.emit_with_outputs(Op::SubPair, &[a_low, a_high, b_low, b_high], &[Class::B64; 2]);
        Two(parts[0], parts[1])
    }

    pub(super) fn mul(&mut self, a: Val, b: Val) -> Val {
        let (Two(a_low, a_high), Two(b_low, b_high)) = (a, b) else { return self.each(a, b, Builder::mul) };
        let low = self.b.mul(a_low, b_low);
        if self.b.shr_by(Signed, a_low, 63) == a_high && self.b.shr_by(Signed, b_low, 63) == b_high {
            return Two(low, self.b.mul_high(Signed, a_low, b_low));
        }
        let mut high = self.b.mul_high(Unsigned, a_low, b_low);
        for (first, second) in [(a_low, b_high), (a_high, b_low)] {
            let cross = self.b.mul(first, second);
            high = self.b.add(high, cross);
        }
        Two(low, high)
    }

    /// The upper half of the product of two full containers.
    pub(super) fn mul_high(&mut self, sign: Sign, a: Val, b: Val) -> Val {
        let (Two(a_low, a_high), Two(b_low, b_high)) = (a, b) else {
            return One(self.b.mul_high(sign, a.low(), b.low()));
        };
        let zero = self.b.like(a_low, 0);
        // No step overflows: a product of two digits has room for two more digits.
        let digit_product = |this: &mut Self, first, second, addend| {
            let product = this.mul(Two(first, zero), Two(second, zero));
            this.add(product, Two(addend, zero))
        };
        let carry = self.b.mul_high(Unsigned, a_low, b_low);
        let first = digit_product(self, a_high, b_low, carry);
        let second = digit_product(self, a_low, b_high, first.low());
        let [first, second] = [first, second].map(|partial| self.shr_by(Unsigned, partial, 64));
        let top = digit_product(self, a_high, b_high, first.low());
        let mut high = self.add(top, second);
        if sign == Signed {
            for (maybe_negative, other) in [(a, b), (b, a)] {
                let mask = self.shr_by(Signed, maybe_negative, 127);
                let correction = self.each(mask, other, Builder::and);
                high = self.sub(high, correction);
            }
        }
        high
    }

    /// The upper half of `high:low` shifted left by a constant below 64.
    pub(super) fn funnel_halves(&mut self, high: Node, low: Node, amount: u32) -> Node {
        if self.b.code.as_const(low) == Some(0) {
            return self.b.shl_by(high, amount);
        }
        if self.b.code.as_const(high) == Some(0) {
            return self.b.shr_by(Unsigned, low, 64 - amount);
        }
        let words = [self.b.low(low), self.b.high(low), self.b.low(high), self.b.high(high)];
        let (top, by) = (3 - amount as usize / 32, self.b.word(amount % 32));
        let [low, high] = [top - 1, top].map(|index| match amount % 32 {
            0 => words[index],
            _ => self.b.pure(Op::FunnelLeft, Class::B32, &[words[index - 1], words[index], by]),
        });
        self.b.pack(low, high)
    }

    pub(super) fn shl_by(&mut self, val: Val, amount: u32) -> Val {
        match val {
            One(node) => One(self.b.shl_by(node, amount)),
            Two(low, _) if amount >= 64 => Two(self.b.like(low, 0), self.b.shl_by(low, amount - 64)),
            Two(low, high) => Two(self.b.shl_by(low, amount), self.funnel_halves(high, low, amount)),
        }
    }

    pub(super) fn shr_by(&mut self, sign: Sign, val: Val, amount: u32) -> Val {
        match val {
            _ if amount == 0 => val,
            One(node) => One(self.b.shr_by(sign, node, amount)),
            Two(_, high) if amount >= 64 => {
                Two(self.b.shr_by(sign, high, amount - 64), self.b.shr_by(sign, high, 64))
            }
            Two(low, high) => {
                Two(self.funnel_halves(high, low, 64 - amount), self.b.shr_by(sign, high, amount))
            }
        }
    }

    /// `64 - amount` and `amount - 64`. Whichever wraps is so large that a shift by it gives zero.
    fn amounts_across(&mut self, amount: Node) -> (Node, Node) {
        let half = self.b.word(64);
        (self.b.sub(half, amount), self.b.sub(amount, half))
    }

    pub(super) fn shl(&mut self, val: Val, amount: Node) -> Val {
        if let Some(amount) = self.b.code.as_const(amount) {
            return self.shl_by(val, amount as u32);
        }
        let Two(low, high) = val else { return One(self.b.shl(val.low(), amount)) };
        let (short, beyond) = self.amounts_across(amount);
        let (kept, near, far) =
            (self.b.shl(high, amount), self.b.shr(Unsigned, low, short), self.b.shl(low, beyond));
        let crossing = self.b.or(near, far);
        Two(self.b.shl(low, amount), self.b.or(kept, crossing))
    }

    pub(super) fn shr(&mut self, sign: Sign, val: Val, amount: Node) -> Val {
        if let Some(amount) = self.b.code.as_const(amount) {
            return self.shr_by(sign, val, amount as u32);
        }
        let Two(low, high) = val else { return One(self.b.shr(sign, val.low(), amount)) };
        let (short, beyond) = self.amounts_across(amount);
        let (kept, near, far) =
            (self.b.shr(Unsigned, low, amount), self.b.shl(high, short), self.b.shr(sign, high, beyond));
        let within = self.b.or(kept, near);
        let low = match sign {
            Unsigned => self.b.or(within, far),
            Signed => {
                let is_within = self.b.compare_const(IntCond::Ult, amount, 64);
                self.b.select(is_within, within, far)
            }
        };
        Two(low, self.b.shr(sign, high, amount))
    }

    /// Compares two full containers.
    pub(super) fn compare_containers(&mut self, cond: IntCond, a: Val, b: Val) -> Node {
        let (Two(a_low, a_high), Two(b_low, b_high)) = (a, b) else {
            return self.b.compare(cond, a.low(), b.low());
        };
        let (on_high, on_low) = match cond {
            IntCond::Eq => (None, cond),
            IntCond::Ne => (Some(cond), cond),
            IntCond::Ult | IntCond::Ule => (Some(IntCond::Ult), cond),
            IntCond::Ugt | IntCond::Uge => (Some(IntCond::Ugt), cond),
            IntCond::Slt => (Some(IntCond::Slt), IntCond::Ult),
            IntCond::Sle => (Some(IntCond::Slt), IntCond::Ule),
            IntCond::Sgt => (Some(IntCond::Sgt), IntCond::Ugt),
            _ => (Some(IntCond::Sgt), IntCond::Uge),
        };
        let mut holds = self.b.compare(on_low, a_low, b_low);
        if cond != IntCond::Ne {
            let tied = self.b.compare(IntCond::Eq, a_high, b_high);
            holds = self.b.and(holds, tied);
        }
        let Some(on_high) = on_high else { return holds };
        let decided = self.b.compare(on_high, a_high, b_high);
        self.b.or(holds, decided)
    }
}
