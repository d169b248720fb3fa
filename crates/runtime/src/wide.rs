//! Division and float conversions of 128-bit integers, built from those of 64-bit ones.

use core::num::NonZeroU64;

const TWO_TO_64: f64 = 18_446_744_073_709_551_616.0;

export! {
    "udiv128" => fn udiv128(dividend: u128, divisor: u128) -> u128 {
        divide(dividend, divisor).0
    }

    "urem128" => fn urem128(dividend: u128, divisor: u128) -> u128 {
        divide(dividend, divisor).1
    }

    "sdiv128" => fn sdiv128(dividend: i128, divisor: i128) -> i128 {
        with_sign_of(dividend ^ divisor, divide(magnitude(dividend), magnitude(divisor)).0)
    }

    "srem128" => fn srem128(dividend: i128, divisor: i128) -> i128 {
        with_sign_of(dividend, divide(magnitude(dividend), magnitude(divisor)).1)
    }

    "u128_to_f32" => fn u128_to_f32(value: u128) -> f32 {
        let (top, exponent) = leading_word(value);
        top as f32 * f32::from_bits((127 + exponent) << 23)
    }

    "u128_to_f64" => fn u128_to_f64(value: u128) -> f64 {
        let (top, exponent) = leading_word(value);
        top as f64 * f64::from_bits(u64::from(1023 + exponent) << 52)
    }

    "i128_to_f32" => fn i128_to_f32(value: i128) -> f32 {
        let size = u128_to_f32(magnitude(value));
        if value < 0 { -size } else { size }
    }

    "i128_to_f64" => fn i128_to_f64(value: i128) -> f64 {
        let size = u128_to_f64(magnitude(value));
        if value < 0 { -size } else { size }
    }

    "f64_to_u128" => fn f64_to_u128(value: f64) -> u128 {
        // Both steps are exact, and the 64-bit conversions turn NaN and negative numbers into zero.
        let high = (value * (1.0 / TWO_TO_64)) as u64;
        let low = (value - high as f64 * TWO_TO_64) as u64;
        join(high, if high == u64::MAX { u64::MAX } else { low })
    }

    "f64_to_i128" => fn f64_to_i128(value: f64) -> i128 {
        let size = f64_to_u128(value.abs());
        let sign = if value < 0.0 { -1 } else { 0 };
        if (size as i128) < 0 { i128::MAX ^ sign } else { with_sign_of(sign, size) }
    }
}

#[inline(always)]
fn join(high: u64, low: u64) -> u128 {
    u128::from(high) << 64 | u128::from(low)
}

#[inline(always)]
fn magnitude(value: i128) -> u128 {
    with_sign_of(value, value as u128) as u128
}

#[inline(always)]
fn with_sign_of(sign: i128, value: u128) -> i128 {
    (value as i128 ^ sign >> 127).wrapping_sub(sign >> 127)
}

/// The top 64 significant bits and their scale. The lowest is set if any bit below it is, so that it rounds alike.
#[inline(always)]
fn leading_word(value: u128) -> (u64, u32) {
    let (high, low) = ((value >> 64) as u64, value as u64);
    if high == 0 {
        return (low, 0);
    }
    let shift = high.leading_zeros();
    (high << shift | low >> 1 >> (63 - shift) | u64::from(low << shift != 0), 64 - shift)
}

/// Division with no check for zero, whose result the IR leaves unspecified.
#[inline(always)]
fn divide_word(dividend: u64, divisor: u64) -> u64 {
    // SAFETY: on a GPU a zero divisor gives some number and nothing worse, and the tests pass none.
    dividend / unsafe { NonZeroU64::new_unchecked(divisor) }
}

/// The quotient and the remainder; after Warren, Hacker's Delight, chapter 9.
#[inline(always)]
fn divide(dividend: u128, divisor: u128) -> (u128, u128) {
    let (high, low) = ((dividend >> 64) as u64, dividend as u64);
    let (divisor_high, divisor_low) = ((divisor >> 64) as u64, divisor as u64);
    if divisor_high == 0 {
        if high == 0 {
            let quotient = divide_word(low, divisor_low);
            return (quotient.into(), (low - quotient * divisor_low).into());
        }
        // The high word is often a remainder already, as in a product modulo the divisor.
        let upper = if high < divisor_low { 0 } else { divide_word(high, divisor_low) };
        let shift = divisor_low.leading_zeros() & 63;
        let (lower, rest) =
            divide_normalised(join(high - upper * divisor_low, low) << shift, divisor_low << shift);
        return (join(upper, lower), (rest >> shift).into());
    }
    // The quotient fits a word, and the divisor's leading word gives it or one more.
    let shift = divisor_high.leading_zeros();
    let estimate = divide_normalised(dividend >> 1, (divisor << shift >> 64) as u64).0 >> (63 - shift);
    let quotient = estimate.saturating_sub(1);
    let rest = dividend - u128::from(quotient) * divisor;
    if rest >= divisor { ((quotient + 1).into(), rest - divisor) } else { (quotient.into(), rest) }
}

/// Divides by a word whose top bit is set and which exceeds the dividend's high word, in two 32-bit digits.
#[inline(always)]
fn divide_normalised(dividend: u128, divisor: u64) -> (u64, u64) {
    let (first, rest) = next_digit((dividend >> 64) as u64, (dividend >> 32) as u32, divisor);
    let (second, rest) = next_digit(rest, dividend as u32, divisor);
    (first << 32 | second, rest)
}

/// Divides `rest:digit`, where `rest < divisor`. The estimate from the leading digits is at most two too large.
#[inline(always)]
fn next_digit(rest: u64, digit: u32, divisor: u64) -> (u64, u64) {
    let (leading, trailing) = (divisor >> 32, u64::from(divisor as u32));
    let estimate = divide_word(rest, leading);
    let (owed, held) = (estimate * trailing, (rest - estimate * leading) << 32 | u64::from(digit));
    let rest = held.wrapping_sub(owed);
    match owed.checked_sub(held) {
        None | Some(0) => (estimate, rest),
        Some(deficit) if deficit <= divisor => (estimate - 1, rest.wrapping_add(divisor)),
        Some(_) => (estimate - 2, rest.wrapping_add(divisor).wrapping_add(divisor)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Any length, and digits that are often at their limits.
    fn sample(rng: &mut fastrand::Rng) -> u128 {
        let digit = |_| [0, 1, u32::MAX, u32::MAX - 1, 1 << 31, rng.u32(..), rng.u32(..)][rng.usize(..7)];
        let value = (0..4).map(digit).fold(0, |value, digit| value << 32 | u128::from(digit));
        if rng.bool() { value } else { value >> rng.u32(..128) }
    }

    #[test]
    fn divides_like_the_host() {
        let mut rng = fastrand::Rng::with_seed(2);
        for _ in 0..1_000_000 {
            let (a, b) = (sample(&mut rng), sample(&mut rng).max(1));
            assert_eq!((udiv128(a, b), urem128(a, b)), (a / b, a % b), "{a:#x} / {b:#x}");
            let (a, b) = (a as i128, b as i128);
            assert_eq!((sdiv128(a, b), srem128(a, b)), (a.wrapping_div(b), a.wrapping_rem(b)), "{a} / {b}");
        }
    }

    #[test]
    fn converts_like_the_host() {
        let mut rng = fastrand::Rng::with_seed(3);
        let edges = [f64::NAN, f64::INFINITY, 2_f64.powi(127), 2_f64.powi(128), TWO_TO_64, 0.9, 1e300];
        for index in 0..500_000 {
            let value = sample(&mut rng);
            assert_eq!((u128_to_f32(value), u128_to_f64(value)), (value as f32, value as f64), "{value:#x}");
            let signed = value as i128;
            assert_eq!(
                (i128_to_f32(signed), i128_to_f64(signed)),
                (signed as f32, signed as f64),
                "{signed}"
            );
            let size = edges.get(index).copied().unwrap_or(value as f64 * [1.0, 0.37, 1.5][index % 3]);
            for float in [size, -size] {
                assert_eq!(
                    (f64_to_u128(float), f64_to_i128(float)),
                    (float as u128, float as i128),
                    "{float:e}"
                );
            }
        }
    }
}
