//! Arithmetic on `.f16` and `.bf16`, alone and in pairs.
//!
//! Each value is widened to `f64`, which has more than twice its precision, so rounding a sum or a
//! product there and then to 16 bits is the same as rounding once. Only `fma` needs more care.

use super::Decoder;
use super::softfloat::{Format, Rounding};
use crate::lanes::{Routine, dense, sparse};
use crate::program::Slot;
use crate::syntax::{Parsed, Type};

const SIGN: u16 = 0x8000;
/// The only NaN that a GPU's 16-bit arithmetic gives.
const NAN: u16 = 0x7FFF;

/// The bits of an operation's immediate, above the [`Rounding`] or the index into [`OPERATIONS`].
const BRAIN: u64 = 1 << 4;
const PAIR: u64 = 1 << 5;
const FLUSH: u64 = 1 << 6;
const SATURATE: u64 = 1 << 7;
const RELU: u64 = 1 << 8;
const NAN_WINS: u64 = 1 << 9;
const XOR_SIGN: u64 = 1 << 10;
const STAY_FINITE: u64 = 1 << 11;

/// Each with its number of sources.
#[rustfmt::skip]
const OPERATIONS: [(&str, usize); 10] = [
    ("add", 2), ("sub", 2), ("mul", 2), ("fma", 3), ("neg", 1),
    ("abs", 1), ("min", 2), ("max", 2), ("tanh", 1), ("ex2", 1),
];

/// The mode for a 16-bit type or a pair of them.
pub(super) fn mode_of(ty: Type) -> Option<u64> {
    match ty {
        Type::F16 => Some(0),
        Type::F16x2 => Some(PAIR),
        Type::Bf16 => Some(BRAIN),
        Type::Bf16x2 => Some(BRAIN | PAIR),
        _ => None,
    }
}

#[inline(always)]
fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((1023 + exponent) as u64) << 52)
}

/// The bits of the fraction, and the exponent of the least normal number.
#[inline(always)]
fn layout(mode: u64) -> (i32, i32) {
    if mode & BRAIN == 0 { (10, -14) } else { (7, -126) }
}

#[inline(always)]
fn flushed(mode: u64, bits: u16) -> u16 {
    if mode & FLUSH != 0 && (bits & !SIGN) >> layout(mode).0 == 0 { bits & SIGN } else { bits }
}

/// Exact, and keeps a NaN's payload.
#[inline(always)]
fn widen(mode: u64, bits: u16) -> f32 {
    let bits = u32::from(flushed(mode, bits));
    let (sign, shifted) = (bits >> 15 << 31, (bits & 0x7FFF) << 13);
    let magnitude = match bits & 0x7FFF {
        small @ ..0x400 => (small as f32 / (1 << 24) as f32).to_bits(),
        ..0x7C00 => shifted + ((127 - 15) << 23),
        _ => shifted | 0xFF << 23,
    };
    f32::from_bits(if mode & BRAIN == 0 { sign | magnitude } else { bits << 16 })
}

#[inline(always)]
fn narrow(mode: u64, rounding: Rounding, value: f64) -> u16 {
    let (fraction_bits, least_exponent) = layout(mode);
    let (infinity, is_negative) = (NAN >> fraction_bits << fraction_bits, value.is_sign_negative());
    let exponent = ((value.abs().to_bits() >> 52) as i32 - 1023).clamp(least_exponent, 128);
    // The magnitude in units of the last place. Rounding it up may carry into the exponent, as it should.
    let units = value.abs().min(power_of_two(129)) * power_of_two(fraction_bits - exponent);
    let goes_out = rounding == if is_negative { Rounding::Down } else { Rounding::Up };
    let (units, most) = match rounding {
        Rounding::Nearest => (units.round_ties_even(), infinity),
        _ if goes_out => (units.ceil().max(f64::from(u8::from(value != 0.0))), infinity),
        _ => (units.floor(), infinity - u16::from(value.is_finite())),
    };
    let most = if mode & STAY_FINITE != 0 { infinity - 1 } else { most };
    let magnitude = (((exponent - least_exponent) << fraction_bits) + units as i32).min(most.into()) as u16;
    match value {
        _ if value.is_nan() => NAN,
        _ if is_negative && mode & RELU != 0 => 0,
        _ => flushed(mode, u16::from(is_negative) << 15 | magnitude),
    }
}

/// `a * b + c`, made odd if it is inexact, so that it rounds to 16 bits as the exact sum does.
fn multiply_add(a: f64, b: f64, c: f64) -> f64 {
    let (product, sum) = (a * b, a * b + c);
    // Knuth's two-sum. The product is exact.
    let part = sum - product;
    let error = (product - (sum - part)) + (c - part);
    match sum.to_bits() & 1 {
        0 if error > 0.0 => sum.next_up(),
        0 if error < 0.0 => sum.next_down(),
        _ => sum,
    }
}

fn extremum(mode: u64, wants_least: bool, a: f64, b: f64) -> f64 {
    let (x, y) = if mode & XOR_SIGN != 0 { (a.abs(), b.abs()) } else { (a, b) };
    let takes_first = y.is_nan() || !x.is_nan() && x.total_cmp(&y).is_lt() == wants_least;
    let chosen = if takes_first { x } else { y };
    match chosen {
        _ if mode & NAN_WINS != 0 && (a.is_nan() || b.is_nan()) => f64::NAN,
        _ if mode & XOR_SIGN != 0 && a.is_sign_negative() != b.is_sign_negative() => -chosen,
        _ => chosen,
    }
}

/// An operation of [`OPERATIONS`] on one value or a pair in each operand.
fn calculate(mode: u64, operands: [u32; 3]) -> u32 {
    let one = |shift: u32| {
        let [a, b, c] = operands.map(|bits| f64::from(widen(mode, (bits >> shift) as u16)));
        let exact = match mode & 15 {
            0 => a + b,
            1 => a - b,
            2 => a * b,
            3 => multiply_add(a, b, c),
            4 => -a,
            5 => a.abs(),
            index @ (6 | 7) => extremum(mode, index == 6, a, b),
            8 => libm::tanh(a),
            _ => libm::exp2(a),
        };
        // `.ftz` flushes what is below the least normal number when rounded to full precision.
        let (fraction_bits, least_exponent) = layout(mode);
        let limit = power_of_two(least_exponent) * (1.0 - power_of_two(-fraction_bits - 2));
        let exact = if mode & FLUSH != 0 && exact.abs() < limit { 0f64.copysign(exact) } else { exact };
        let saturated = if exact > 0.0 { exact.min(1.0) } else { 0.0 };
        u32::from(narrow(mode, Rounding::Nearest, if mode & SATURATE != 0 { saturated } else { exact }))
            << shift
    };
    if mode & PAIR != 0 { one(0) | one(16) } else { one(0) }
}

/// What `atom.add.noftz` stores.
pub(super) fn add(ty: Type, a: u64, b: u64) -> u64 {
    calculate(mode_of(ty).unwrap_or_default(), [a as u32, b as u32, 0]).into()
}

impl Decoder<'_> {
    fn mode_flag(&mut self, is_allowed: bool, name: &'static str, bit: u64) -> u64 {
        if is_allowed && self.flag(name) { bit } else { 0 }
    }

    pub(super) fn half_arithmetic(&mut self, mnemonic: &str, ty: Type, mut mode: u64) -> Parsed {
        let index = OPERATIONS.iter().position(|it| it.0 == mnemonic).ok_or_else(|| self.unsupported())?;
        let (is_brain, is_extremum) = (mode & BRAIN != 0, matches!(mnemonic, "min" | "max"));
        let rounds = matches!(mnemonic, "add" | "sub" | "mul" | "fma");
        let is_complete = match mnemonic {
            "tanh" | "ex2" => self.flag("approx"),
            _ => rounds && self.flag("rn") || mnemonic != "fma",
        };
        mode |= self.mode_flag(mnemonic != "tanh" && is_brain == (mnemonic == "ex2"), "ftz", FLUSH)
            | self.mode_flag(rounds && !is_brain, "sat", SATURATE)
            | self.mode_flag(mnemonic == "fma", "relu", RELU)
            | self.mode_flag(is_extremum, "NaN", NAN_WINS)
            | self.mode_flag(is_extremum, "xorsign", XOR_SIGN);
        if !is_complete || mode & XOR_SIGN != 0 && !self.flag("abs") {
            return Err(self.unsupported());
        }
        let mut slots = self.bind(&[ty; 4][..=OPERATIONS[index].1])?;
        slots.resize(4, slots[1]);
        let routine = sparse!(mode, |a: u32, b: u32, c: u32| -> u32 { calculate(mode, [a, b, c]) });
        self.emit_with(Routine { steps: 10 * ty.bits(), ..routine }, &slots, mode | index as u64);
        Ok(())
    }

    /// The `.f32` that equals a value of the 16-bit type `ty`, or element `index` of a pair.
    pub(super) fn single_of(&mut self, value: Slot, ty: Type, index: u64, flushes: bool) -> Slot {
        let mode = mode_of(ty).unwrap_or_default() | if flushes { FLUSH } else { 0 } | index;
        let routine = dense!(mode, |a: u32| -> f32 { widen(mode, (a >> (16 * (mode & 1))) as u16) });
        self.compute(Routine { steps: 3, ..routine }, &[value], mode)
    }

    /// Takes the modifiers that only a conversion to 16 bits has, and gives the mode for [`Self::round_to_half`].
    pub(super) fn narrowing_mode(&mut self, to: Format, rounding: Rounding) -> u64 {
        let format = if to == Format::Brain { BRAIN } else { 0 };
        let limits = self.mode_flag(true, "relu", RELU) | self.mode_flag(true, "satfinite", STAY_FINITE);
        format | limits | self.mode_flag(true, "sat", SATURATE) | rounding as u64
    }

    pub(super) fn round_to_half(&mut self, result: Slot, double: Slot, mode: u64) {
        let routine = dense!(mode, |a: f64| -> u16 {
            let rounding =
                [Rounding::Nearest, Rounding::Zero, Rounding::Down, Rounding::Up][mode as usize & 3];
            let saturated = if a > 0.0 { a.min(1.0) } else { 0.0 };
            narrow(mode, rounding, if mode & SATURATE != 0 { saturated } else { a })
        });
        self.emit_with(Routine { steps: 48, ..routine }, &[result, double], mode);
    }
}

#[cfg(test)]
mod tests {
    use super::super::softfloat::{self, Operation};
    use super::*;

    /// The reference is LLVM's arbitrary-precision float, through `rustc_apfloat`.
    #[test]
    fn the_shortcuts_agree_with_soft_floats() {
        let mut seed = 1u64;
        for (format, mode) in [(Format::Half, 0), (Format::Brain, BRAIN)] {
            for bits in 0..=u16::MAX {
                seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
                // Few fraction bits make ties, which a tiny addend must break.
                let operands =
                    [bits, (seed >> 48) as u16 & [!0, !0x1F][usize::from(bits % 2)], (seed >> 30) as u16];
                for (index, operation) in
                    [(0, Operation::Add), (2, Operation::Multiply), (3, Operation::MultiplyAdd)]
                {
                    let reference = softfloat::mode_for(operation, format, Rounding::Nearest);
                    let expected = softfloat::calculate(reference, operands.map(u64::from));
                    assert_eq!(
                        u64::from(calculate(mode | index, operands.map(u32::from))),
                        expected,
                        "{operands:x?}"
                    );
                }
                let exact = f64::from(widen(mode, bits));
                let halfway = exact.midpoint(widen(mode, bits.wrapping_add(1)).into());
                for value in [exact, halfway, halfway.next_up(), exact.next_down(), f64::from_bits(seed)] {
                    for rounding in [Rounding::Nearest, Rounding::Zero, Rounding::Down, Rounding::Up] {
                        let expected = softfloat::from_double(softfloat::mode(format, rounding), value);
                        assert_eq!(u64::from(narrow(mode, rounding, value)), expected, "{value:e}");
                    }
                }
                assert!(exact.is_nan() || narrow(mode, Rounding::Nearest, exact) == bits);
            }
        }
    }
}
