//! The GPU's approximate `f32` instructions, one by one: CUDA's `__sinf`, `__expf` and so on.
//!
//! `#[kernel(fast_math)]` chooses them for a whole kernel. The PTX ISA gives their errors. On the CPU these
//! are the ordinary functions, so the last bits differ.
//!
//! ```
//! use warpsmith_device::fast;
//!
//! let sigmoid = |x: f32| fast::recip(1.0 + fast::exp(-x));
//! assert!((sigmoid(0.0) - 0.5).abs() < 1e-6);
//! ```

use core::f32::consts::{LN_2, LOG2_E, LOG10_2};

macro_rules! instructions {
    ($($(#[$doc:meta])* $name:ident $instruction:literal $twin:expr;)*) => {$(
        $(#[$doc])*
        #[inline(always)]
        pub fn $name(x: f32) -> f32 {
            intrinsic!(concat!("nvvm.", $instruction, ".f"), (x => f32) -> f32, $twin(x))
        }
    )*};
}

instructions! {
    /// The sine, best between -π and π.
    sin "sin.approx" f32::sin;
    /// The cosine, best between -π and π.
    cos "cos.approx" f32::cos;
    /// 2 to the power `x`.
    exp2 "ex2.approx" f32::exp2;
    /// The logarithm to base 2.
    log2 "lg2.approx" f32::log2;
    /// The square root.
    sqrt "sqrt.approx" f32::sqrt;
    /// 1 over the square root.
    rsqrt "rsqrt.approx" |x: f32| x.sqrt().recip();
    /// 1 over `x`.
    recip "rcp.approx" f32::recip;
    /// `x` clamped to the range from 0 to 1, and 0 for a NaN. This one is exact.
    saturate "saturate" |x: f32| if x > 0.0 { x.min(1.0) } else { 0.0 };
}

/// `x / y`, for a `y` below 2^126 in size.
#[inline(always)]
pub fn div(x: f32, y: f32) -> f32 {
    intrinsic!("nvvm.div.approx.f", (x => f32, y => f32) -> f32, x / y)
}

/// The tangent.
#[inline(always)]
pub fn tan(x: f32) -> f32 {
    div(sin(x), cos(x))
}

/// e to the power `x`.
#[inline(always)]
pub fn exp(x: f32) -> f32 {
    exp2(x * LOG2_E)
}

/// The natural logarithm.
#[inline(always)]
pub fn ln(x: f32) -> f32 {
    log2(x) * LN_2
}

/// The logarithm to base 10.
#[inline(always)]
pub fn log10(x: f32) -> f32 {
    log2(x) * LOG10_2
}

/// A positive `x` to the power `y`.
#[inline(always)]
pub fn powf(x: f32, y: f32) -> f32 {
    exp2(y * log2(x))
}
