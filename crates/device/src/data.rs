//! Which types can cross between the host and the device, and between threads.

use core::marker::PhantomData;
use core::num::{NonZero, Saturating, Wrapping};

/// A type that means the same on the host and on the device, so that buffers and launches can carry it.
///
/// ```
/// #[derive(Clone, Copy, warpsmith_device::DeviceCopy)]
/// enum Shape {
///     Empty,
///     Circle { centre: [f32; 2], radius: f32 },
/// }
/// ```
///
/// A reference into the host's memory would dangle on the device, so the derive refuses one:
///
/// ```compile_fail,E0277
/// #[derive(Clone, Copy, warpsmith_device::DeviceCopy)]
/// struct Table {
///     rows: &'static [f32],
/// }
/// ```
///
/// # Safety
///
/// The type holds no reference and no function pointer, and no safe code follows a raw pointer in it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be copied between the host and the device",
    note = "add `#[derive(DeviceCopy)]` to a `Copy` type of your own; it must hold no reference"
)]
pub unsafe trait DeviceCopy: Copy + 'static {}

/// A [`DeviceCopy`] type for which any bits are a value.
///
/// Shared memory and shuffles carry only these, so that a missing barrier or an absent lane gives a wrong
/// number and never an invalid enum. Derive it, beside `DeviceCopy`, for a struct of such fields.
///
/// # Safety
///
/// Every bit pattern of the type's size is a valid value that safe code may see. Padding is allowed.
#[diagnostic::on_unimplemented(
    message = "not every bit pattern is known to be a `{Self}`",
    note = "use numbers, arrays of them, or a struct of them with `#[derive(DeviceCopy, AnyBits)]`"
)]
pub unsafe trait AnyBits: DeviceCopy {}

macro_rules! implement {
    ($marker:ident: $($([$($generics:tt)*])? for $ty:ty),* $(,)?) => {$(
        // SAFETY: the type is made of numbers, and of parameters that have the same trait.
        unsafe impl<$($($generics)*)?> $marker for $ty {}
    )*};
}

macro_rules! implement_for_numbers {
    ($($marker:ident)*) => {$(implement! { $marker:
        for u8, for u16, for u32, for u64, for u128, for usize, for f32, for f64,
        for i8, for i16, for i32, for i64, for i128, for isize, for (),
        [T: $marker, const N: usize] for [T; N],
        [T: $marker] for Wrapping<T>,
        [T: $marker] for Saturating<T>,
        [T: ?Sized + 'static] for PhantomData<T>,
        [A: $marker] for (A,),
        [A: $marker, B: $marker] for (A, B),
        [A: $marker, B: $marker, C: $marker] for (A, B, C),
        [A: $marker, B: $marker, C: $marker, D: $marker] for (A, B, C, D),
    })*};
}
implement_for_numbers!(DeviceCopy AnyBits);

implement! { DeviceCopy:
    for bool, for char, for core::cmp::Ordering, for crate::thread::Dim3,
    for NonZero<u8>, for NonZero<u16>, for NonZero<u32>, for NonZero<u64>, for NonZero<u128>, for NonZero<usize>,
    for NonZero<i8>, for NonZero<i16>, for NonZero<i32>, for NonZero<i64>, for NonZero<i128>, for NonZero<isize>,
    [T: DeviceCopy] for Option<T>,
    [T: DeviceCopy, E: DeviceCopy] for Result<T, E>,
    [T: 'static] for *const T,
    [T: 'static] for *mut T,
}
