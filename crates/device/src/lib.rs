//! What a warpsmith kernel imports.
//!
//! ```
//! use warpsmith_device::{kernel, thread};
//!
//! /// # Safety
//! /// `y` points to as many elements as `x` has.
//! #[kernel(max_threads = 256)]
//! pub unsafe fn saxpy(a: f32, x: &[f32], y: *mut f32) {
//!     let i = thread::global_index();
//!     if i < x.len() {
//!         unsafe { *y.add(i) += a * x[i] };
//!     }
//! }
//!
//! // On the CPU a kernel is an ordinary function, run by the only thread of a launch.
//! let mut y = [1.0];
//! unsafe { saxpy(2.0, &[3.0], y.as_mut_ptr()) };
//! assert_eq!(y, [7.0]);
//! ```
//!
//! `cfg(warpsmith)` is set when code is compiled for the GPU. This crate knows nothing of the compiler
//! beyond the names of a few symbols, and has no dependency but its attribute macro.

#![no_std]

#[doc(hidden)]
pub mod abi;
pub mod place;
pub mod thread;

/// Marks a function as a GPU kernel, launched under the function's name.
///
/// | Option | Meaning |
/// |---|---|
/// | `max_threads = N` | No block has more than `N` threads (a constant from 1 to 1024). |
/// | `fast_math` | Allows fused and approximate float instructions in this kernel. |
///
/// | Parameter | What the host passes |
/// |---|---|
/// | an integer up to 64 bits, a float, `bool`, `char` | the value |
/// | `*const T`, `*mut T`, `&T` | a device address |
/// | `&[T]`, `&str`, `*const [T]`, `*mut [T]` | two parameters: a device address, then a 64-bit length |
/// | any other `Copy` type | its bytes, with the size and alignment that it has on the host |
///
/// Every thread gets the same arguments, so `&mut` is refused:
///
/// ```compile_fail,E0277
/// #[warpsmith_device::kernel]
/// fn clear(out: &mut [u32]) {}
/// ```
///
/// So is a shared reference to what threads cannot share:
///
/// ```compile_fail,E0277
/// #[warpsmith_device::kernel]
/// fn count(total: &core::cell::Cell<u32>) {}
/// ```
///
/// And a value that borrows from the host:
///
/// ```compile_fail,E0521
/// #[warpsmith_device::kernel]
/// fn first(pair: (&u32, &u32)) {}
/// ```
pub use warpsmith_macros::kernel;
