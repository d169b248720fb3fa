//! Hints about the loop in whose body they stand: CUDA's `#pragma unroll`. They never change a result.
//!
//! ```
//! let mut sum = 0;
//! for i in 0..100 {
//!     warpsmith_device::hint::unroll_by::<4>();
//!     sum += i;
//! }
//! ```

/// Unrolls the loop completely, if its trip count is a constant.
#[inline(always)]
pub fn unroll() {
    intrinsic!("unroll", (0 => u32) -> (), ())
}

/// Unrolls the loop `N` times. With 1 it stays as it is.
#[inline(always)]
pub fn unroll_by<const N: u32>() {
    const { assert!(N > 0, "a loop is unrolled at least once") };
    intrinsic!("unroll", (N => u32) -> (), ())
}
