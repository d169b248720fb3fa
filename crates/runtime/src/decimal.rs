//! Parses floats, correctly rounded, and non-zero integers.
//!
//! A 64-bit estimate decides nearly every number. One that lies too near the middle between two floats is compared
//! with that middle exactly, digit by digit; only this step needs memory.

use core::cmp::Ordering;
use core::num::{IntErrorKind, NonZero, ParseFloatError, ParseIntError};

/// With 19 digits, any power of ten outside this range gives zero or infinity.
const LEAST_POWER: i32 = -343;
const GREATEST_POWER: i32 = 308;
/// The true value lies above the estimate by less than this many units of its last place.
const ESTIMATE_ERROR: u128 = 32;
/// Enough for 2^1075 × 10 × a 54-bit number.
const BIG_WORDS: usize = 37;

/// The leading 64 bits of each power of ten, rounded down.
static POWERS: [u64; (GREATEST_POWER - LEAST_POWER + 1) as usize] = {
    let mut table = [0; _];
    let (mut up, mut down, mut distance) = (1_u128 << 127, 1_u128 << 127, 0);
    while distance <= -LEAST_POWER {
        table[(-LEAST_POWER - distance) as usize] = (down >> 64) as u64;
        if distance <= GREATEST_POWER {
            table[(-LEAST_POWER + distance) as usize] = (up >> 64) as u64;
        }
        (up, down) = ((up >> 3) * 5, down / 5);
        (up, down, distance) = (up << up.leading_zeros(), down << down.leading_zeros(), distance + 1);
    }
    table
};

export! {
    "<f32 as core::str::traits::FromStr>::from_str" => fn parse_f32(text: &str) -> Result<f32, ParseFloatError> {
        parse(text.as_bytes(), 23, 8).map(|bits| f32::from_bits(bits as u32))
    }

    "<f64 as core::str::traits::FromStr>::from_str" => fn parse_f64(text: &str) -> Result<f64, ParseFloatError> {
        parse(text.as_bytes(), 52, 11).map(f64::from_bits)
    }
}

macro_rules! parse_non_zero {
    ($($ty:ident)*) => {$(
        const _: () = {
            export! {
                concat!("<core::num::nonzero::NonZero<", stringify!($ty), "> as core::str::traits::FromStr>::from_str") =>
                fn parse(text: &str) -> Result<NonZero<$ty>, ParseIntError> {
                    NonZero::new(text.parse()?).ok_or(IS_ZERO)
                }
            }
        };
    )*};
}

parse_non_zero!(u8 u16 u32 u64 usize i8 i16 i32 i64 isize);

// SAFETY: the error only wraps its kind, which the assertion confirms.
const IS_ZERO: ParseIntError = unsafe { core::mem::transmute(IntErrorKind::Zero) };
const _: () = assert!(matches!(IS_ZERO.kind(), IntErrorKind::Zero));

#[inline(always)]
fn parse(text: &[u8], fraction_bits: u32, exponent_bits: u32) -> Result<u64, ParseFloatError> {
    let infinity = ((1 << exponent_bits) - 1) << fraction_bits;
    let (is_negative, unsigned) = split_sign(text);
    let size = match Decimal::scan(unsigned) {
        Some(decimal) => decimal.round(fraction_bits, exponent_bits).min(infinity),
        None if is_word(unsigned, b"inf") || is_word(unsigned, b"infinity") => infinity,
        None if is_word(unsigned, b"nan") => infinity | 1 << (fraction_bits - 1),
        // SAFETY: the error is an enum of `Empty` and `Invalid`, which a test confirms.
        None => return Err(unsafe { core::mem::transmute::<bool, ParseFloatError>(!text.is_empty()) }),
    };
    Ok(size | u64::from(is_negative) << (fraction_bits + exponent_bits))
}

fn is_word(text: &[u8], word: &[u8]) -> bool {
    text.len() == word.len() && text.iter().zip(word).all(|(byte, letter)| byte | 0x20 == *letter)
}

#[inline(always)]
fn split_sign(text: &[u8]) -> (bool, &[u8]) {
    match text {
        [sign @ (b'-' | b'+'), rest @ ..] => (*sign == b'-', rest),
        _ => (false, text),
    }
}

/// The number `0.digits × 10^point`.
struct Decimal<'a> {
    /// From the first that is not zero; a decimal point may stand among them.
    digits: &'a [u8],
    point: i64,
    /// The first digits as a number, and how many they are.
    leading: u64,
    leading_count: i64,
}

impl<'a> Decimal<'a> {
    #[inline(always)]
    fn scan(text: &'a [u8]) -> Option<Self> {
        let (mut leading, mut leading_count, mut point) = (0_u64, 0, 0_i64);
        let (mut start, mut end, mut is_fraction) = (0, 0, false);
        while let Some(&byte @ (b'0'..=b'9' | b'.')) = text.get(end) {
            end += 1;
            if byte == b'.' {
                (!core::mem::replace(&mut is_fraction, true)).then_some(())?;
            } else if leading == 0 && byte == b'0' {
                (start, point) = (end, point - i64::from(is_fraction));
            } else {
                point += i64::from(!is_fraction);
                if leading_count < 19 {
                    (leading, leading_count) = (leading * 10 + u64::from(byte - b'0'), leading_count + 1);
                }
            }
        }
        (end > usize::from(is_fraction)).then_some(())?;
        if let [marker, rest @ ..] = text.get(end..)? {
            let (is_negative, digits) = split_sign(rest);
            (marker | 0x20 == b'e' && !digits.is_empty()).then_some(())?;
            let mut exponent = 0_i64;
            for digit in digits {
                digit.is_ascii_digit().then_some(())?;
                exponent = (exponent * 10 + i64::from(digit - b'0')).min(1 << 48);
            }
            point += if is_negative { -exponent } else { exponent };
        }
        Some(Self { digits: text.get(start..end)?, point, leading, leading_count })
    }

    /// The bits of the nearest float; more than those of infinity if it is too large.
    #[inline(always)]
    fn round(&self, fraction_bits: u32, exponent_bits: u32) -> u64 {
        let power = self.point - self.leading_count;
        if self.leading == 0 || power < LEAST_POWER.into() {
            return 0;
        }
        let Some(&scale) = POWERS.get((power - i64::from(LEAST_POWER)) as usize) else { return u64::MAX };
        let shift = self.leading.leading_zeros();
        let product = u128::from(self.leading << shift) * u128::from(scale);
        let spare = u32::from(product >> 127 == 0);
        let estimate = product << spare >> 64;
        // 217706 / 2^16 is log2(10) closely enough. The estimate's top bit is worth 2^exponent.
        let exponent = ((power as i32 * 217_706) >> 16) + 64 - (shift + spare) as i32;
        let bias = (1 << (exponent_bits - 1)) - 1;
        let float_exponent = exponent.max(1 - bias);
        let dropped = 63 - fraction_bits + (float_exponent - exponent) as u32;
        if exponent > bias || dropped > 66 {
            return if exponent > bias { u64::MAX } else { 0 };
        }
        let (below, rest, half) =
            ((estimate >> dropped) as u64, estimate & ((1 << dropped) - 1), 1 << (dropped - 1));
        let rounds_up = rest > half
            || rest + ESTIMATE_ERROR >= half && {
                let order = compare(
                    self.digits,
                    self.point as i32,
                    2 * below + 1,
                    float_exponent - fraction_bits as i32 - 1,
                );
                order.is_gt() || order.is_eq() && below & 1 == 1
            };
        (((float_exponent + bias - 1) as u64) << fraction_bits) + below + u64::from(rounds_up)
    }
}

/// Compares `0.digits × 10^point` with `significand × 2^exponent`, by long division of the latter by `10^point`.
fn compare(digits: &[u8], point: i32, significand: u64, exponent: i32) -> Ordering {
    let (mut rest, mut unit) = ([0_u32; BIG_WORDS], [0_u32; BIG_WORDS]);
    (rest[0], rest[1], unit[0]) = (significand as u32, (significand >> 32) as u32, 1);
    for (number, twos, fives) in [(&mut rest, exponent - point, -point), (&mut unit, point - exponent, point)]
    {
        let (mut twos, mut fives) = (twos.max(0) as u32, fives.max(0) as u32);
        while twos + fives > 0 {
            let (two_step, five_step) = (twos.min(15), fives.min(7));
            multiply_subtract(number, 5_u32.pow(five_step) << two_step, &[0; BIG_WORDS], 0);
            (twos, fives) = (twos - two_step, fives - five_step);
        }
    }
    for digit in digits.iter().filter(|&&byte| byte != b'.') {
        if multiply_subtract(&mut rest, 10, &unit, digit - b'0') {
            return Ordering::Greater;
        }
        if rest.iter().rev().ge(unit.iter().rev()) {
            return Ordering::Less;
        }
    }
    if rest.iter().all(|&word| word == 0) { Ordering::Equal } else { Ordering::Less }
}

/// Sets `number` to `number × factor - other × times`; true if that is negative.
#[inline(always)]
fn multiply_subtract(
    number: &mut [u32; BIG_WORDS],
    factor: u32,
    other: &[u32; BIG_WORDS],
    times: u8,
) -> bool {
    let mut carry = 0_i128;
    for (word, &taken) in number.iter_mut().zip(other) {
        carry += i128::from(u64::from(*word) * u64::from(factor))
            - i128::from(u64::from(taken) * u64::from(times));
        (*word, carry) = (carry as u32, carry >> 32);
    }
    carry < 0
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(text: &str) {
        assert_eq!(parse_f64(text).map(f64::to_bits), text.parse().map(f64::to_bits), "{text:?}");
        assert_eq!(parse_f32(text).map(f32::to_bits), text.parse().map(f32::to_bits), "{text:?}");
    }

    #[test]
    fn accepts_the_same_syntax_as_the_host() {
        let mut rng = fastrand::Rng::with_seed(7);
        let pieces =
            ["0", "00", "1", "5", "99", "308", ".", "e", "E", "-", "+", "inf", "Inity", "NaN", " ", "_"];
        for _ in 0..200_000 {
            check(&(0..rng.usize(..7)).map(|_| pieces[rng.usize(..pieces.len())]).collect::<String>());
        }
        ["1e99999999999999999999999", "2.4703282292062327e-324", "2.4703282292062328e-324"]
            .into_iter()
            .for_each(check);
        ["1.7976931348623158e308", "1.7976931348623159e308", "9007199254740993", "9007199254740993.0001"]
            .into_iter()
            .for_each(check);
    }

    #[test]
    fn rounds_like_the_host_near_every_middle() {
        let mut rng = fastrand::Rng::with_seed(8);
        for _ in 0..50_000 {
            let digits: String = (0..rng.usize(1..30)).map(|_| rng.digit(10)).collect();
            check(&format!("{digits}e{}", rng.i32(-360..320)));
            let single = f32::from_bits(rng.u32(..f32::MAX.to_bits()) >> rng.u32(..3));
            let middle = f64::from(single).midpoint(single.next_up().into());
            for near in [middle, middle.next_up(), middle.next_down()] {
                check(&format!("{near:.0$e}", rng.usize(5..120)));
            }
            let odd = u128::from(rng.u64(1 << 53..1 << 54) | 1) << rng.u32(..70);
            [odd - 1, odd, odd + 1].into_iter().for_each(|near| check(&near.to_string()));
        }
    }
}
