//! The rest of C's maths library, which the methods of `f32` and `f64` call. Most of it is the libm crate.

macro_rules! from_libm {
    ($($single:ident $double:ident ($($argument:ident),*);)*) => {$(
        export! {
            stringify!($single) => fn $single($($argument: f32),*) -> f32 {
                libm::$single($($argument),*)
            }

            stringify!($double) => fn $double($($argument: f64),*) -> f64 {
                libm::$double($($argument),*)
            }
        }
    )*};
}

from_libm! {
    asinf asin (x);
    acosf acos (x);
    atanf atan (x);
    atan2f atan2 (y, x);
    sinhf sinh (x);
    coshf cosh (x);
    tanhf tanh (x);
    asinhf asinh (x);
    acoshf acosh (x);
    atanhf atanh (x);
    expf exp (x);
    exp2f exp2 (x);
    exp10f exp10 (x);
    expm1f expm1 (x);
    logf log (x);
    log2f log2 (x);
    log10f log10 (x);
    log1pf log1p (x);
    powf pow (x, y);
    cbrtf cbrt (x);
    hypotf hypot (x, y);
    fdimf fdim (x, y);
    erff erf (x);
    erfcf erfc (x);
}

/// Squares and multiplies in the same order as the host's routine, and so rounds alike.
macro_rules! integer_power {
    ($name:ident, $float:ty) => {
        export! {
            stringify!($name) => fn $name(mut base: $float, exponent: i32) -> $float {
                let (mut product, mut rest) = (1.0, exponent.unsigned_abs());
                loop {
                    if rest & 1 != 0 {
                        product *= base;
                    }
                    rest >>= 1;
                    if rest == 0 {
                        return if exponent < 0 { 1.0 / product } else { product };
                    }
                    base *= base;
                }
            }
        }
    };
}

integer_power!(powif, f32);
integer_power!(powi, f64);

export! {
    "ldexpf" => fn ldexpf(x: f32, exponent: i32) -> f32 {
        libm::ldexpf(x, exponent)
    }

    "ldexp" => fn ldexp(x: f64, exponent: i32) -> f64 {
        libm::ldexp(x, exponent)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::trigonometry::{cos, cosf, sin, sinf, tan, tanf};

    /// Any bits, everyday sizes, and neighbours of multiples of π/2.
    fn samples() -> impl Iterator<Item = (f64, f64)> {
        let mut rng = fastrand::Rng::with_seed(4);
        let edges = [0.0, -0.0, 1.0, -1.0, f64::INFINITY, f64::NAN, f64::MAX];
        let mut one = move || match rng.u8(..16) {
            0 => edges[rng.usize(..edges.len())],
            1 | 2 => f64::from_bits(rng.u64(..)),
            3 | 4 => f32::from_bits(rng.u32(..)).into(),
            5 => (rng.u64(..) >> rng.u32(20..64)) as f64 * std::f64::consts::FRAC_PI_2,
            _ => (rng.f64() - 0.5) * 2_f64.powi(rng.i32(-3..9)),
        };
        (0..200_000).map(move |_| (one(), one()))
    }

    /// The error of an `f32` result against the host's `f64` one, which stands for the true value.
    fn single_error(got: f32, exact: f64) -> f64 {
        if got.to_bits() == (exact as f32).to_bits() && !got.is_finite() || got.is_nan() && exact.is_nan() {
            return 0.0;
        }
        let size = (exact as f32).abs().min(f32::MAX.next_down());
        let error = (f64::from(got) - exact).abs() / f64::from(size.next_up() - size);
        if error.is_nan() || got.is_sign_negative() != exact.is_sign_negative() {
            f64::INFINITY
        } else {
            error
        }
    }

    /// How many doubles lie between ours and the host's.
    fn double_distance(got: f64, host: f64) -> u64 {
        if got.is_nan() && host.is_nan() { 0 } else { got.to_bits().abs_diff(host.to_bits()) }
    }

    /// The bounds are those of `docs/kernels.md`.
    #[test]
    fn errors_stay_within_the_stated_bounds() {
        let mut failures = Vec::new();
        macro_rules! check {
            ($($method:ident: $single:ident $single_bound:literal, $double:ident $double_bound:literal $(, $y:ident)?;)*) => {$(
                let (mut single, mut double) = (0_f64, 0);
                for (x, _y) in samples() {
                    $(let $y = _y;)?
                    let exact = f64::from(x as f32).$method($(f64::from($y as f32))?);
                    single = single.max(single_error($single(x as f32 $(, $y as f32)?), exact));
                    double = double.max(double_distance($double(x $(, $y)?), x.$method($($y)?)));
                }
                println!("{}: f32 {single:.3} ULP, f64 {double} from the host", stringify!($method));
                failures.extend((single > $single_bound || double > $double_bound).then_some(stringify!($method)));
            )*};
        }
        check! {
            sin: sinf 0.51, sin 1;
            cos: cosf 0.51, cos 1;
            tan: tanf 0.51, tan 3;
            asin: asinf 1.0, asin 1;
            acos: acosf 1.0, acos 1;
            atan: atanf 1.0, atan 1;
            atan2: atan2f 2.0, atan2 2, y;
            sinh: sinhf 2.0, sinh 2;
            cosh: coshf 2.0, cosh 2;
            tanh: tanhf 2.5, tanh 3;
            exp: expf 1.0, exp 1;
            exp2: exp2f 1.0, exp2 1;
            exp_m1: expm1f 1.0, expm1 1;
            ln: logf 1.0, log 1;
            log2: log2f 1.0, log2 1;
            log10: log10f 1.0, log10 2;
            ln_1p: log1pf 1.0, log1p 1;
            powf: powf 1.0, pow 1, y;
            cbrt: cbrtf 1.0, cbrt 1;
            hypot: hypotf 1.5, hypot 1, y;
        }
        assert!(failures.is_empty(), "{failures:?}");
    }

    /// The double that is nearest to a multiple of π/2. glibc's own result is several ULP off here.
    #[test]
    fn the_hardest_reduction_keeps_every_bit() {
        let x = 6_381_956_970_095_103.0 * 2_f64.powi(797);
        assert_eq!(cos(x), libm::cos(x));
    }

    #[test]
    fn integer_powers_equal_the_hosts() {
        for (x, y) in samples().take(20_000) {
            let n = std::hint::black_box(y as i32);
            assert_eq!(double_distance(powi(x, n), x.powi(n)), 0, "{x}^{n}");
            assert_eq!(double_distance(powif(x as f32, n).into(), (x as f32).powi(n).into()), 0, "{x}^{n}");
        }
    }
}
