//! Division and remainder. ptxas keeps a division by a constant as it is, so here it becomes a multiplication.
//!
//! The method is that of Granlund and Montgomery, "Division by Invariant Integers using Multiplication" (1994).
//! Their multiplier often needs one bit more than a register has; leading zeros known in the dividend are used to
//! find one that does not.

use warpsmith_ir::IntCond;

use super::Lowering;
use crate::machine::Sign::{Signed, Unsigned};
use crate::machine::{Class, Node, Op, Sign, low_mask};

/// A multiplier below `2^register_bits` and the least shift such that `n * multiplier >> (register_bits + shift)`
/// is `n / divisor` for every `n` up to `2^dividend_bits`, that bound excluded. The divisor is no power of two.
fn find_multiplier(divisor: u64, register_bits: u32, dividend_bits: u32) -> Option<(u64, u32)> {
    (0..=divisor.ilog2()).find_map(|shift| {
        let scale = 1u128 << (register_bits + shift);
        let multiplier = scale.div_ceil(divisor.into());
        let excess = multiplier * u128::from(divisor) - scale;
        (excess <= scale >> dividend_bits).then_some((multiplier as u64, shift))
    })
}

impl Lowering<'_> {
    /// Both operands fill their registers.
    pub(super) fn quotient(&mut self, sign: Sign, dividend: Node, divisor: Node) -> Node {
        self.divide(sign, dividend, divisor, false)
    }

    pub(super) fn remainder(&mut self, sign: Sign, dividend: Node, divisor: Node) -> Node {
        self.divide(sign, dividend, divisor, true)
    }

    fn divide(&mut self, sign: Sign, dividend: Node, divisor: Node, wants_remainder: bool) -> Node {
        let class = self.b.class(dividend);
        let (dividend_bits, divisor_bits) = (self.b.bits(dividend), self.b.bits(divisor));
        let sign =
            if dividend_bits.join(divisor_bits).fits(Unsigned, class.bits() - 1) { Unsigned } else { sign };
        // The least 32-bit number divided by -1 needs 33 bits.
        if self.b.both_narrow(sign, dividend, divisor) && (sign == Unsigned || dividend_bits.fits(Signed, 31))
        {
            let (dividend, divisor) = (self.b.low(dividend), self.b.low(divisor));
            let result = self.divide(sign, dividend, divisor, wants_remainder);
            return self.b.widen(sign, result);
        }
        match (self.b.code.as_const(dividend), self.b.code.as_const(divisor)) {
            (_, None | Some(0)) => {
                let op = if wants_remainder { Op::Rem(sign) } else { Op::Div(sign) };
                self.b.pure(op, class, &[dividend, divisor])
            }
            (Some(a), Some(b)) if sign == Unsigned => {
                self.b.like(dividend, if wants_remainder { a % b } else { a / b })
            }
            (_, Some(bits)) if sign == Unsigned && wants_remainder && bits.is_power_of_two() => {
                self.b.and_const(dividend, bits - 1)
            }
            (_, Some(bits)) => {
                let quotient = match sign {
                    Unsigned => self.unsigned_by_constant(dividend, bits),
                    Signed => self.signed_by_constant(dividend, class.signed(bits)),
                };
                if wants_remainder { self.left_over(sign, dividend, quotient, bits) } else { quotient }
            }
        }
    }

    /// `dividend - quotient * divisor`, in the form that becomes one `mad`.
    fn left_over(&mut self, sign: Sign, dividend: Node, quotient: Node, divisor: u64) -> Node {
        if self.b.class(dividend) == Class::B64 && divisor < 1 << 31 {
            let (dividend, quotient) = (self.b.low(dividend), self.b.low(quotient));
            let remainder = self.left_over(sign, dividend, quotient, divisor);
            return self.b.widen(sign, remainder);
        }
        let negated = self.b.like(dividend, divisor.wrapping_neg());
        let product = self.b.mul(quotient, negated);
        let remainder = self.b.add(product, dividend);
        if sign == Unsigned { self.b.promise(remainder, low_mask(divisor.ilog2() + 1)) } else { remainder }
    }

    fn unsigned_by_constant(&mut self, dividend: Node, divisor: u64) -> Node {
        let (register_bits, known) = (self.b.class(dividend).bits(), self.b.bits(dividend));
        if divisor.is_power_of_two() {
            return self.b.shr_by(Unsigned, dividend, divisor.ilog2());
        }
        if divisor > known.possible / 2 {
            let reaches = self.b.compare_const(IntCond::Uge, dividend, divisor);
            let (one, zero) = (self.b.like(dividend, 1), self.b.like(dividend, 0));
            return self.b.select(reaches, one, zero);
        }
        if let Some((multiplier, shift)) = find_multiplier(divisor, register_bits, known.width()) {
            let multiplier = self.b.like(dividend, multiplier);
            let scaled = self.b.mul_high(Unsigned, dividend, multiplier);
            return self.b.shr_by(Unsigned, scaled, shift);
        }
        if let twos @ 1.. = divisor.trailing_zeros() {
            let halved = self.b.shr_by(Unsigned, dividend, twos);
            return self.unsigned_by_constant(halved, divisor >> twos);
        }
        // The multiplier's top bit is left out and its product added back, halved so that the sum fits.
        let shift = divisor.ilog2();
        let multiplier = (1u128 << (register_bits + shift + 1)).div_ceil(divisor.into());
        let multiplier = self.b.like(dividend, multiplier as u64);
        let partial = self.b.mul_high(Unsigned, dividend, multiplier);
        let gap = self.b.sub(dividend, partial);
        let half_gap = self.b.shr_by(Unsigned, gap, 1);
        let mean = self.b.add(half_gap, partial);
        self.b.shr_by(Unsigned, mean, shift)
    }

    fn signed_by_constant(&mut self, dividend: Node, divisor: i64) -> Node {
        let (register_bits, magnitude) = (self.b.class(dividend).bits(), divisor.unsigned_abs());
        let quotient = if magnitude.is_power_of_two() {
            // A negative dividend is raised by `magnitude - 1`, so that the shift rounds toward zero.
            let shift = magnitude.ilog2();
            let signs =
                if shift == 1 { dividend } else { self.b.shr_by(Signed, dividend, register_bits - 1) };
            let bias = self.b.shr_by(Unsigned, signs, register_bits - shift);
            let raised = self.b.add(dividend, bias);
            self.b.shr_by(Signed, raised, shift)
        } else {
            let (multiplier, shift) =
                find_multiplier(magnitude, register_bits, self.b.bits(dividend).signed_width - 1)
                    .expect("the sign bit leaves room for the multiplier");
            let factor = self.b.like(dividend, multiplier);
            let mut scaled = self.b.mul_high(Signed, dividend, factor);
            if multiplier >> (register_bits - 1) == 1 {
                scaled = self.b.add(scaled, dividend);
            }
            let floor = self.b.shr_by(Signed, scaled, shift);
            let is_negative = self.b.shr_by(Unsigned, dividend, register_bits - 1);
            self.b.add(floor, is_negative)
        };
        if divisor < 0 { self.b.neg(quotient) } else { quotient }
    }
}

#[cfg(test)]
mod tests {
    use super::find_multiplier;

    #[test]
    fn multipliers_are_exact_for_every_twelve_bit_pair() {
        let mut found = 0;
        for divisor in (3..1u64 << 12).filter(|divisor| !divisor.is_power_of_two()) {
            for dividend_bits in [5, 11, 12] {
                let Some((multiplier, shift)) = find_multiplier(divisor, 12, dividend_bits) else {
                    assert_eq!(dividend_bits, 12, "one spare bit is enough for {divisor}");
                    continue;
                };
                found += 1;
                assert!(multiplier < 1 << 12);
                assert!((0..1 << dividend_bits).all(|n| (n * multiplier) >> (12 + shift) == n / divisor));
            }
        }
        assert!(found > 10_000);
    }
}
