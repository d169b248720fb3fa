//! What the host learns of kernels and statics from their types.

use crate::atomic::{Atomic, Scope, Word};
use crate::{DeviceCopy, Uniform};
use core::sync::atomic::*;

/// The type that `#[kernel]` declares beside a function, under the same name.
///
/// # Safety
///
/// Only `#[kernel]` implements this.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a kernel",
    note = "mark the function with `#[kernel]`; a generic one has only the `instances(…)` that it lists"
)]
pub unsafe trait Kernel {
    /// Its name in the PTX.
    const NAME: &'static str;
    #[doc(hidden)]
    const FINGERPRINT: u64;
}

/// A kernel that is not an `unsafe fn`.
///
/// # Safety
///
/// Only `#[kernel]` implements this.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a safe kernel",
    note = "an `unsafe fn` is launched with `launch_unsafe`",
    note = "a generic kernel has only the `instances(…)` that it lists"
)]
pub unsafe trait SafeKernel: Kernel {}

/// A tuple of arguments for the kernel `K`, each of which the host's `E` can pass.
///
/// # Safety
///
/// Only `#[kernel]` implements this.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not fit the parameters of kernel `{K}`",
    note = "pass a tuple with one argument for each parameter; one alone is written `(a,)`"
)]
pub unsafe trait Arguments<K, E> {
    #[doc(hidden)]
    fn encode(self, encoder: &mut E);
}

/// The host's way to pass an `A`. `P` is `fn(Parameter)`, as only there can a type leave out its lifetimes.
///
/// # Safety
///
/// What is passed is a valid parameter of that type until the kernel ends.
#[diagnostic::on_unimplemented(
    message = "a kernel that takes `{P}` cannot be given `{A}`",
    label = "wrong argument",
    note = "`&[T]` takes `&buffer`; `Out<T>` and atomics take `&mut buffer`; the other outputs take \
            `(&mut buffer, [width, height])`",
    note = "a value needs `#[derive(DeviceCopy)]`"
)]
pub unsafe trait Accept<P, A> {
    /// Adds the argument to the launch.
    fn accept(&mut self, argument: A);
}

/// The type that `#[global]` declares beside a static, under the same name.
///
/// # Safety
///
/// Only `#[global]` implements this.
#[diagnostic::on_unimplemented(message = "`{Self}` is not a `#[global]` static")]
pub unsafe trait Global {
    /// Its name in the PTX.
    const NAME: &'static str;
    #[doc(hidden)]
    const FINGERPRINT: u64;
    /// What the host reads and writes: `T` for a `Uniform<T>` or an `Atomic<T>`.
    type Value: DeviceCopy;
}

/// The kernel only reads the memory.
pub struct Reads;
/// The kernel may write the memory.
pub struct Writes;

/// What a kernel can have a shared reference to.
///
/// # Safety
///
/// `Self` and `Stored` have the same size and the same values, and only with [`Writes`] does a `&Self`
/// allow a change. `Self` is aligned at most to its size, or as `Stored` is.
pub unsafe trait Element {
    /// What the host's buffer holds.
    type Stored: DeviceCopy;
    /// [`Reads`] or [`Writes`].
    type Access;
    /// Whether that is [`Writes`].
    const IS_CELL: bool;
}

// SAFETY: a `Copy` type has no cell in it.
unsafe impl<T: DeviceCopy> Element for T {
    type Stored = T;
    type Access = Reads;
    const IS_CELL: bool = false;
}

/// The type of a `#[global]` static.
///
/// # Safety
///
/// `Self` and `Value` have the same size and the same values, and all of `Self` is in a cell.
#[diagnostic::on_unimplemented(
    message = "the host cannot change a static of type `{Self}`",
    note = "use `Uniform<T>`, an atomic, or an array of those"
)]
pub unsafe trait Variable {
    /// What the host reads and writes.
    type Value: DeviceCopy;
}

/// The type of a `#[global(constant)]` static.
#[diagnostic::on_unimplemented(message = "constant memory holds a `Uniform<T>`, not `{Self}`")]
pub trait ReadOnly: Variable {}

impl<T: DeviceCopy> ReadOnly for Uniform<T> {}

// SAFETY: it is a transparent cell.
unsafe impl<T: DeviceCopy> Variable for Uniform<T> {
    type Value = T;
}

// SAFETY: as for each element.
unsafe impl<T: Variable, const N: usize> Variable for [T; N] {
    type Value = [T::Value; N];
}

macro_rules! atomics {
    ($($([$($generics:tt)*])? for $atomic:ty: $value:ty),*) => {$(
        // SAFETY: an atomic is a cell around its value.
        unsafe impl<$($($generics)*)?> Element for $atomic {
            type Stored = $value;
            type Access = Writes;
            const IS_CELL: bool = true;
        }
        // SAFETY: likewise.
        unsafe impl<$($($generics)*)?> Variable for $atomic {
            type Value = $value;
        }
    )*};
}

atomics! {
    [T: Word, S: Scope] for Atomic<T, S>: T, for AtomicBool: bool,
    for AtomicU8: u8, for AtomicU16: u16, for AtomicU32: u32, for AtomicU64: u64, for AtomicUsize: usize,
    for AtomicI8: i8, for AtomicI16: i16, for AtomicI32: i32, for AtomicI64: i64, for AtomicIsize: isize
}
