//! Sine, cosine and tangent. libm's reduce large arguments in arrays, which would cost every kernel that calls
//! them a frame of local memory; these use registers only.

use core::f64::consts::{FRAC_2_PI, FRAC_PI_2};

/// π/2 as the sum of three doubles.
const HALF_PI: [f64; 3] = [FRAC_PI_2, 6.123233995736766e-17, -1.4973849048591698e-33];
/// π/2 × 2^63.
const HALF_PI_BITS: u64 = 0xC90F_DAA2_2168_C234;
/// The bits of 2/π, after one word of zeros before the point.
static TWO_OVER_PI: [u64; 20] = [
    0,
    0xA2F9836E4E441529,
    0xFC2757D1F534DDC0,
    0xDB6295993C439041,
    0xFE5163ABDEBBC561,
    0xB7246E3A424DD2E0,
    0x06492EEA09D1921C,
    0xFE1DEB1CB129A73E,
    0xE88235F52EBB4484,
    0xE99C7026B45F7E41,
    0x3991D639835339F4,
    0x9C845F8BBDF9283B,
    0x1FF897FFDE05980F,
    0xEF2F118B5A0A6D1F,
    0x6D367ECF27CB09B7,
    0x4F463F669E5FEA2D,
    0x7527BAC7EBE5F17B,
    0x3D0739F78A5292EA,
    0x6BFB5FB11F8D5D08,
    0x56033046FC7B6BAB,
];
/// Below this, three terms of π/2 leave enough bits even where the argument is closest to a multiple of it.
const MODERATE: f64 = (1 << 30) as f64;
/// Adding this rounds to an integer, which then stands in the sum's low bits.
const ROUNDER: f64 = (3_u64 << 51) as f64;

export! {
    "sinf" => pub(crate) fn sinf(x: f32) -> f32 {
        let (quadrant, angle, _) = reduce(x.into());
        if x == 0.0 { x } else { short_sine(quadrant, angle) as f32 }
    }

    "cosf" => pub(crate) fn cosf(x: f32) -> f32 {
        let (quadrant, angle, _) = reduce(x.into());
        short_sine(quadrant.wrapping_add(1), angle) as f32
    }

    "tanf" => pub(crate) fn tanf(x: f32) -> f32 {
        let (quadrant, angle, _) = reduce(x.into());
        if x == 0.0 { x } else { (short_sine(quadrant, angle) / short_sine(quadrant.wrapping_add(1), angle)) as f32 }
    }

    "sin" => pub(crate) fn sin(x: f64) -> f64 {
        let (quadrant, high, low) = reduce(x);
        if x == 0.0 { x } else { sine(quadrant, high, low) }
    }

    "cos" => pub(crate) fn cos(x: f64) -> f64 {
        let (quadrant, high, low) = reduce(x);
        sine(quadrant.wrapping_add(1), high, low)
    }

    "tan" => pub(crate) fn tan(x: f64) -> f64 {
        let (quadrant, high, low) = reduce(x);
        if x == 0.0 { x } else { sine(quadrant, high, low) / sine(quadrant.wrapping_add(1), high, low) }
    }
}

/// The reader turns this into one instruction.
#[inline(always)]
fn fma(a: f64, b: f64, c: f64) -> f64 {
    libm::fma(a, b, c)
}

/// A Taylor series in `z`: `±1/n!` for each `n`, from the highest power down, with alternating signs.
macro_rules! series {
    ($z:expr; $highest:literal $($n:literal)*) => {{
        let sum = const { term($highest) };
        $(let sum = fma(sum, $z, const { term($n) });)*
        sum
    }};
}

const fn term(n: u64) -> f64 {
    let (mut factorial, mut factor) = (1, 2);
    while factor <= n {
        (factorial, factor) = (factorial * factor, factor + 1);
    }
    (if n & 2 == 0 { 1.0 } else { -1.0 }) / factorial as f64
}

/// The sine of `quadrant × π/2 + x`, to about 36 bits.
#[inline(always)]
fn short_sine(quadrant: u32, x: f64) -> f64 {
    let z = x * x;
    let value = if quadrant & 1 == 0 { x * series!(z; 11 9 7 5 3 1) } else { series!(z; 12 10 8 6 4 2 0) };
    if quadrant & 2 == 0 { value } else { -value }
}

/// The sine of `quadrant × π/2 + x + low`.
#[inline(always)]
fn sine(quadrant: u32, x: f64, low: f64) -> f64 {
    let z = x * x;
    let value = if quadrant & 1 == 0 {
        x + fma(x * z, series!(z; 17 15 13 11 9 7 5 3), fma(-0.5 * z, low, low))
    } else {
        // The rounding errors of the two large terms join the small ones.
        let head = 1.0 - 0.5 * z;
        let errors = (1.0 - head) - 0.5 * z - 0.5 * fma(x, x, -z);
        head + fma(z * z, series!(z; 18 16 14 12 10 8 6 4), fma(-x, low, errors))
    };
    if quadrant & 2 == 0 { value } else { -value }
}

/// The nearest multiple of π/2, modulo 4 in its low bits, and what is left as the sum of two doubles.
#[inline(always)]
fn reduce(x: f64) -> (u32, f64, f64) {
    if x.abs() >= MODERATE {
        return reduce_large(x);
    }
    let rounded = fma(x, FRAC_2_PI, ROUNDER);
    let multiple = ROUNDER - rounded;
    let (exact, next) = (fma(multiple, HALF_PI[0], x), multiple * HALF_PI[1]);
    let high = exact + next;
    let taken = high - exact;
    let sum_error = (exact - (high - taken)) + (next - taken);
    (rounded.to_bits() as u32, high, sum_error + fma(multiple, HALF_PI[2], fma(multiple, HALF_PI[1], -next)))
}

/// Payne and Hanek's reduction: only a window of 2/π's bits affects the product modulo 4.
fn reduce_large(x: f64) -> (u32, f64, f64) {
    let exponent = (x.to_bits() >> 52 & 0x7FF) as usize;
    if !(1023..0x7FF).contains(&exponent) {
        return (0, f64::NAN, 0.0);
    }
    let significand = x.to_bits() << 12 >> 12 | 1 << 52;
    // x is the significand × 2^(exponent - 1075), and the window starts two bits before the product's point.
    let first_bit = exponent + 64 - 1075 - 2;
    let product = |index: usize| {
        // SAFETY: `first_bit` is at most 1033, so the last word read is 16 + 2 + 1.
        let word = |index: usize| unsafe { *TWO_OVER_PI.as_ptr().add(first_bit / 64 + index) };
        let window = word(index) << (first_bit % 64) | word(index + 1) >> 1 >> (63 - first_bit % 64);
        u128::from(window) * u128::from(significand)
    };
    let turns = (product(0) << 64).wrapping_add(product(1)).wrapping_add(product(2) >> 64);
    let turns = if x < 0.0 { turns.wrapping_neg() } else { turns };
    let (quadrant, fraction) = ((turns.wrapping_add(1 << 125) >> 126) as u32, (turns << 2) as i128);

    let size = fraction.unsigned_abs() | 1;
    let shift = size.leading_zeros();
    let angle = u128::from((size << shift >> 64) as u64) * u128::from(HALF_PI_BITS);
    let (head, tail) = ((angle >> 75) as u64, (angle >> 11) as u64);
    let scale = f64::from_bits(u64::from(fraction < 0) << 63 | u64::from(1023 - 52 - shift) << 52);
    (quadrant, head as f64 * scale, tail as f64 * (1.0 / (1_u128 << 64) as f64) * scale)
}
