//! 16-bit floats. They have no type of their own: an `i16` holds one, and an `i32` a pair.

use crate::Type;

keywords! {
    /// A format of 16-bit float.
    pub enum HalfFormat {
        /// IEEE binary16, with 5 bits of exponent.
        F16 = "f16",
        /// The upper half of an `f32`.
        BF16 = "bf16",
    }
}

keywords! {
    /// An operation on 16-bit floats. Each rounds once, to nearest even, and keeps subnormals.
    pub enum HalfOp {
        /// `i16 = F`.
        Narrow = "narrow",
        /// `f32 = i16`.
        Widen = "widen",
        /// `T = T, T`, for `i16` and `i32`.
        Add = "add",
        /// `T = T, T`.
        Sub = "sub",
        /// `T = T, T`.
        Mul = "mul",
        /// `T = T, T, T`.
        Fma = "fma",
    }
}

impl HalfOp {
    pub(crate) fn types_fit(self, args: &[Type], results: &[Type]) -> bool {
        match (self, args, results) {
            (Self::Narrow, [Type::F32 | Type::F64], [Type::I16])
            | (Self::Widen, [Type::I16], [Type::F32]) => true,
            (Self::Add | Self::Sub | Self::Mul, [_, _], &[result @ (Type::I16 | Type::I32)])
            | (Self::Fma, [_, _, _], &[result @ (Type::I16 | Type::I32)]) => {
                args.iter().all(|&arg| arg == result)
            }
            _ => false,
        }
    }
}

/// The NaN that the GPU's arithmetic gives in both formats.
const NAN: u16 = 0x7fff;

impl HalfFormat {
    fn fraction_bits(self) -> i32 {
        if self == Self::F16 { 10 } else { 7 }
    }

    /// The exponent of the least normal number.
    fn least_exponent(self) -> i32 {
        if self == Self::F16 { -14 } else { -126 }
    }

    fn infinity(self) -> u16 {
        NAN >> self.fraction_bits() << self.fraction_bits()
    }

    /// The number with these bits.
    pub fn decode(self, bits: u16) -> f64 {
        let magnitude = bits & NAN;
        let value = if magnitude >= self.infinity() {
            if magnitude == self.infinity() { f64::INFINITY } else { f64::NAN }
        } else {
            // How often the spacing of the subnormals has doubled.
            let doublings = (magnitude >> self.fraction_bits()).saturating_sub(1);
            let units = magnitude - (doublings << self.fraction_bits());
            f64::from(units)
                * power_of_two(i32::from(doublings) + self.least_exponent() - self.fraction_bits())
        };
        if bits > NAN { -value } else { value }
    }

    /// The bits of the nearest number.
    pub fn encode(self, value: f64) -> u16 {
        if value.is_nan() {
            return NAN;
        }
        let exponent = ((value.abs().to_bits() >> 52) as i32 - 1023).clamp(self.least_exponent(), 128);
        let units = (value.abs() * power_of_two(self.fraction_bits() - exponent)).round_ties_even();
        let magnitude = units + f64::from((exponent - self.least_exponent()) << self.fraction_bits());
        u16::from(value.is_sign_negative()) << 15 | magnitude.min(self.infinity().into()) as u16
    }

    /// `ty` is the first operand's.
    pub(crate) fn evaluate(self, op: HalfOp, ty: Type, args: &[u128]) -> u128 {
        let lane = |shift: u32| {
            let arg = |index: usize| self.decode((args[index] >> shift) as u16);
            let (product, addend) = match op {
                HalfOp::Add => (arg(0), arg(1)),
                HalfOp::Sub => (arg(0), -arg(1)),
                HalfOp::Fma => (arg(0) * arg(1), arg(2)),
                _ => (arg(0) * arg(1), -0.0),
            };
            u128::from(self.encode(sum_rounded_to_odd(product, addend))) << shift
        };
        match op {
            HalfOp::Narrow if ty == Type::F32 => self.encode(f32::from_bits(args[0] as u32).into()).into(),
            HalfOp::Narrow => self.encode(f64::from_bits(args[0] as u64)).into(),
            HalfOp::Widen if self == Self::BF16 => args[0] << 16,
            HalfOp::Widen => (self.decode(args[0] as u16) as f32).to_bits().into(),
            _ => (0..ty.bits()).step_by(16).map(lane).sum(),
        }
    }
}

fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((1023 + exponent) as u64) << 52)
}

/// An inexact sum gets an odd last bit, so that rounding it again to fewer bits is as rounding it once.
fn sum_rounded_to_odd(a: f64, b: f64) -> f64 {
    let sum = a + b;
    let from_b = sum - a;
    let error = (a - (sum - from_b)) + (b - from_b);
    match error {
        _ if !sum.is_finite() || error == 0.0 || sum.to_bits() & 1 == 1 => sum,
        ..0.0 => sum.next_down(),
        _ => sum.next_up(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounds_to_the_nearest_and_ties_to_even() {
        assert_eq!(
            [0x3c00, 0x7bff, 0x8001].map(|bits| HalfFormat::F16.decode(bits)),
            [1.0, 65504.0, -5.960464477539063e-8]
        );
        assert_eq!(
            [65519.9, 65520.0, 1e300].map(|value| HalfFormat::F16.encode(value)),
            [0x7bff, 0x7c00, 0x7c00]
        );
        for &format in HalfFormat::ALL {
            for bits in 0..format.infinity() - 1 {
                let (value, middle) =
                    (format.decode(bits), format.decode(bits).midpoint(format.decode(bits + 1)));
                assert!(format == HalfFormat::F16 || value == f32::from_bits(u32::from(bits) << 16).into());
                let rounded =
                    [-value, middle.next_down(), middle, middle.next_up()].map(|x| format.encode(x));
                assert_eq!(rounded, [0x8000 | bits, bits, (bits + 1) & !1, bits + 1]);
            }
        }
    }

    #[test]
    fn a_tiny_addend_breaks_a_tie() {
        // 1.0625 squared lies halfway between 0x3f90 and 0x3f91.
        let fma = |addend| HalfFormat::BF16.evaluate(HalfOp::Fma, Type::I16, &[0x3f88, 0x3f88, addend]);
        assert_eq!([0, 1, 0x8001].map(fma), [0x3f90, 0x3f91, 0x3f90]);
    }
}
