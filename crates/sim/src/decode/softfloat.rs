//! Float arithmetic that the host's instructions do not give: directed rounding.
//!
//! Values travel as bits, and a *mode* packs a format and a rounding into an operation's immediate.

use rustc_apfloat::ieee::{BFloat, Double, Half, Single};
use rustc_apfloat::{Float, FloatConvert, Round};

use crate::lanes::Routine;
use crate::syntax::Type;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Format {
    Half,
    Brain,
    Single,
    Double,
}

impl Format {
    pub(super) fn of(ty: Type) -> Option<Self> {
        match ty {
            Type::F16 => Some(Self::Half),
            Type::Bf16 => Some(Self::Brain),
            Type::F32 => Some(Self::Single),
            Type::F64 => Some(Self::Double),
            _ => None,
        }
    }

    pub(super) fn bits(self) -> u32 {
        [16, 16, 32, 64][self as usize]
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Rounding {
    Nearest,
    Zero,
    Down,
    Up,
}

#[derive(Clone, Copy)]
pub(super) enum Operation {
    Add,
    Subtract,
    Multiply,
    Divide,
    MultiplyAdd,
    SquareRoot,
}

/// In a mode, makes zero of a product or quotient that only a subnormal's rounding lifts to a normal number.
pub(super) const FLUSH: u64 = 1 << 7;

pub(super) fn mode(format: Format, rounding: Rounding) -> u64 {
    format as u64 | (rounding as u64) << 2
}

pub(super) fn mode_for(operation: Operation, format: Format, rounding: Rounding) -> u64 {
    mode(format, rounding) | (operation as u64) << 4
}

/// Charges a routine that uses this module for what it takes.
pub(super) fn slow(routine: Routine) -> Routine {
    Routine { steps: 400, ..routine }
}

fn round(mode: u64) -> Round {
    [Round::NearestTiesToEven, Round::TowardZero, Round::TowardNegative, Round::TowardPositive]
        [mode as usize >> 2 & 3]
}

/// Evaluates `$value` with `$F` as the mode's format, and gives its bits. As on a GPU, a NaN of under
/// 64 bits has every bit set but the sign.
macro_rules! in_format {
    ($mode:expr, $F:ident, $value:expr) => {
        in_format!(@arms $mode, $F, $value, Half Half, Brain BFloat, Single Single, Double Double)
    };
    (@arms $mode:expr, $F:ident, $value:expr, $($format:ident $ty:ident),*) => {
        match [$(Format::$format),*][$mode as usize & 3] {
            $(Format::$format => {
                type $F = $ty;
                let value: $F = $value;
                if value.is_nan() && $F::BITS < 64 { (1 << ($F::BITS - 1)) - 1 } else { value.to_bits() as u64 }
            })*
        }
    };
}

pub(super) fn from_integer(mode: u64, value: i128) -> u64 {
    in_format!(mode, F, F::from_i128_r(value, round(mode)).value)
}

pub(super) fn from_double(mode: u64, value: f64) -> u64 {
    in_format!(mode, F, Double::from_bits(value.to_bits().into()).convert_r(round(mode), &mut false).value)
}

pub(super) fn calculate(mode: u64, operands: [u64; 3]) -> u64 {
    use Operation::*;
    let (operation, round) =
        ([Add, Subtract, Multiply, Divide, MultiplyAdd, SquareRoot][mode as usize >> 4 & 7], round(mode));
    in_format!(mode, F, {
        let [a, b, c] = operands.map(|bits| F::from_bits((bits & u64::MAX >> (64 - F::BITS)).into()));
        let evaluate = |a: F, c: F| match operation {
            Add => a.add_r(b, round).value,
            Subtract => a.sub_r(b, round).value,
            Multiply => a.mul_r(b, round).value,
            Divide => a.div_r(b, round).value,
            MultiplyAdd => a.mul_add_r(b, c, round).value,
            SquareRoot => {
                let double: Double = a.convert(&mut false).value;
                let root = square_root(f64::from_bits(double.to_bits() as u64), round);
                // Rounding twice in one direction is the same as rounding once.
                Double::from_bits(root.to_bits().into()).convert_r(round, &mut false).value
            }
        };
        let result = evaluate(a, c);
        let least = F::smallest_normalized();
        // Twice the result is rounded to full precision.
        let is_tiny = mode & FLUSH != 0
            && matches!(operation, Multiply | Divide | MultiplyAdd)
            && evaluate(a.scalbn(1), c.scalbn(1)).abs() < least.scalbn(1);
        if is_tiny { F::ZERO.copy_sign(result) } else { result }
    })
}

/// Corrects the nearest root by the sign of `root² - value`.
fn square_root(value: f64, round: Round) -> f64 {
    // Scaling by an even power of two keeps that difference from underflowing.
    let scale = if value < 1e-200 { f64::from_bits((1023 + 200) << 52) } else { 1.0 };
    let root = value.sqrt();
    let excess = (root * scale).mul_add(root * scale, -(value * scale * scale));
    match round {
        Round::TowardZero | Round::TowardNegative if excess > 0.0 => root.next_down(),
        Round::TowardPositive if excess < 0.0 => root.next_up(),
        _ => root,
    }
}
