//! The `%` of floats, which is exact: long division of the significands, as many bits at a time as fit in a word.

macro_rules! float_remainder {
    ($name:ident, $float:ty, $bits:ty) => {
        export! {
            stringify!($name) => fn $name(x: $float, y: $float) -> $float {
                const FRACTION_BITS: u32 = <$float>::MANTISSA_DIGITS - 1;
                const SIGN: $bits = 1 << (<$bits>::BITS - 1);
                const INFINITY: $bits = <$float>::INFINITY.to_bits();
                let (dividend, divisor) = (x.to_bits() & !SIGN, y.to_bits() & !SIGN);
                if dividend >= INFINITY || divisor > INFINITY || divisor == 0 {
                    return <$float>::NAN;
                }
                if dividend < divisor {
                    return x;
                }
                // Subnormals have the scale of exponent 1, without the leading bit.
                let split = |bits: $bits| {
                    let scale = (bits >> FRACTION_BITS).saturating_sub(1);
                    ((bits - (scale << FRACTION_BITS)) as u64, scale as u32)
                };
                let ((mut rest, rest_scale), (divisor, scale)) = (split(dividend), split(divisor));
                let mut distance = rest_scale - scale;
                loop {
                    let step = if distance < 63 - FRACTION_BITS { distance } else { 63 - FRACTION_BITS };
                    // The divisor is not zero, which the `max` only tells the compiler.
                    rest = (rest << step) % divisor.max(1);
                    distance -= step;
                    if distance == 0 {
                        break;
                    }
                }
                let shift = (rest.leading_zeros() - (63 - FRACTION_BITS)).min(scale);
                let exponent = if rest == 0 { 0 } else { ((scale - shift) as $bits) << FRACTION_BITS };
                <$float>::from_bits(((rest << shift) as $bits + exponent) | (x.to_bits() & SIGN))
            }
        }
    };
}

float_remainder!(fmodf, f32, u32);
float_remainder!(fmod, f64, u64);

#[test]
fn equals_the_remainder_operator() {
    let mut rng = fastrand::Rng::with_seed(1);
    let edges = [0.0, -0.0, 1.0, -3.0, 0.1, 5e-324, 1e-45, 1e-40, 1e-310, f64::MAX, f64::INFINITY, f64::NAN];
    let mut value = || match rng.u8(..4) {
        0 => edges[rng.usize(..edges.len())],
        1 => f64::from_bits(rng.u64(..) >> rng.u32(..16)),
        2 => f32::from_bits(rng.u32(..)).into(),
        _ => f64::from(rng.i32(-500..500)) / 8.0,
    };
    for _ in 0..200_000 {
        let (x, y) = (value(), value());
        let (narrow, expected) = (fmodf(x as f32, y as f32), x as f32 % y as f32);
        assert!(
            narrow.to_bits() == expected.to_bits() || narrow.is_nan() && expected.is_nan(),
            "{x:e} % {y:e}"
        );
        assert!(
            fmod(x, y).to_bits() == (x % y).to_bits() || fmod(x, y).is_nan() && (x % y).is_nan(),
            "{x:e} % {y:e}"
        );
    }
}
