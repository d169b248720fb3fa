//! The functions of CUDA's libdevice, which clang leaves undefined under `-nocudalib`.

/// The intrinsic that does what a function such as `__nv_sqrtf` does. The runtime has the remaining maths.
pub(super) fn equivalent(symbol: &[u8]) -> Option<&'static [u8]> {
    Some(match symbol.strip_prefix(b"__nv_")? {
        b"sqrt" | b"sqrtf" => b"sqrt",
        b"fabs" | b"fabsf" => b"fabs",
        b"floor" | b"floorf" => b"floor",
        b"ceil" | b"ceilf" => b"ceil",
        b"trunc" | b"truncf" => b"trunc",
        b"round" | b"roundf" => b"round",
        b"rint" | b"rintf" | b"nearbyint" | b"nearbyintf" => b"rint",
        b"fmin" | b"fminf" => b"minnum",
        b"fmax" | b"fmaxf" => b"maxnum",
        b"fma" | b"fmaf" => b"fma",
        b"copysign" | b"copysignf" => b"copysign",
        b"min" | b"llmin" => b"smin",
        b"max" | b"llmax" => b"smax",
        b"umin" | b"ullmin" => b"umin",
        b"umax" | b"ullmax" => b"umax",
        b"popc" => b"ctpop",
        b"brev" | b"brevll" => b"bitreverse",
        b"mulhi" | b"mul64hi" => b"nvvm.mulhi.i",
        b"umulhi" | b"umul64hi" => b"nvvm.mulhi.ui",
        b"rsqrtf" => b"nvvm.rsqrt.approx",
        b"saturatef" => b"nvvm.saturate.f",
        b"fast_sinf" => b"nvvm.sin.approx",
        b"fast_cosf" => b"nvvm.cos.approx",
        b"fast_log2f" => b"nvvm.lg2.approx",
        b"fast_fdividef" => b"nvvm.div.approx",
        _ => return None,
    })
}
