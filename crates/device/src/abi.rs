//! How `#[kernel]` tells the compiler about a kernel. Not part of the public API.
//!
//! A kernel `k` exports a function `warpsmith.entry.k` and a descriptor `warpsmith.kernel.k`.
//!
//! rustc reshapes aggregates that are passed by value, so the entry point never takes one. Scalars,
//! pointers and slices are passed *directly*: Rust's own ABI leaves them as one or two scalars, and marks
//! references `noalias` and `readonly` where that is true. Everything else is passed *indirectly*, as a
//! pointer that the compiler aims at the kernel parameter's bytes.
//!
//! The descriptor is an array of `u64`: the version, `max_threads` or 0, whether fast math is on, and for
//! each parameter whether it is indirect, its size and its alignment.

use core::marker::PhantomData;

/// The descriptor's version.
pub const VERSION: u64 = 1;

/// `Probe::<T>::IS_DIRECT` finds an inherent constant for direct types and [`Indirect`]'s for the rest.
pub struct Probe<T>(PhantomData<T>);

/// The fallback of [`Probe`].
pub trait Indirect {
    /// Whether the type is passed directly.
    const IS_DIRECT: bool = false;
}
impl<T> Indirect for Probe<T> {}

/// A type that can be passed directly.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a kernel parameter",
    note = "every thread gets the same arguments, so none can be `&mut`: write results through `*mut T`",
    note = "a pointer or reference must be to a sized type, a slice or a `str`"
)]
pub trait Direct {}

impl<T> Direct for *const T {}
impl<T> Direct for *mut T {}
impl<T> Direct for *const [T] {}
impl<T> Direct for *mut [T] {}
impl<T: Sync> Direct for &T {}
impl<T: Sync> Direct for &[T] {}
impl Direct for &str {}

macro_rules! direct {
    (scalars: $($scalar:ty)*; pointers: $($pointer:ty),*) => {
        $(impl Direct for $scalar {})*
        $(impl Probe<$scalar> {
            /// Whether the type is passed directly.
            pub const IS_DIRECT: bool = true;
        })*
        $(impl<T: ?Sized> Probe<$pointer> {
            /// Whether the type is passed directly.
            pub const IS_DIRECT: bool = true;
        })*
    };
}
direct! {
    scalars: u8 u16 u32 u64 usize i8 i16 i32 i64 isize f32 f64 bool char;
    pointers: *const T, *mut T, &T, &mut T
}

/// One of the two ways to pass a parameter.
pub struct Mode<const IS_DIRECT: bool>;

/// What the entry point takes in place of a `T`.
pub trait Pass<T> {
    /// The entry point's parameter type.
    type Raw;

    /// # Safety
    /// An indirect `raw` points to a valid `T`.
    unsafe fn receive(raw: Self::Raw) -> T;
}

impl<T: Direct> Pass<T> for Mode<true> {
    type Raw = T;

    #[inline(always)]
    unsafe fn receive(raw: T) -> T {
        raw
    }
}

impl<T: Copy + 'static> Pass<T> for Mode<false> {
    type Raw = *const T;

    #[inline(always)]
    unsafe fn receive(raw: *const T) -> T {
        // SAFETY: the caller promises a valid `T`.
        unsafe { *raw }
    }
}

/// Exports the item under a name when compiling for the GPU. On the host it is only type-checked.
#[cfg(warpsmith)]
#[doc(hidden)]
#[macro_export]
macro_rules! __export {
    ($name:expr, $item:item) => {
        #[unsafe(export_name = $name)]
        $item
    };
}

/// Exports the item under a name when compiling for the GPU. On the host it is only type-checked.
#[cfg(not(warpsmith))]
#[doc(hidden)]
#[macro_export]
macro_rules! __export {
    ($name:expr, $item:item) => {
        #[allow(dead_code)]
        $item
    };
}

/// The entry point and the descriptor of one kernel.
#[doc(hidden)]
#[macro_export]
macro_rules! __entry_point {
    ($name:literal $function:ident ($($parameter:ident: $ty:ty,)*) [$($max_threads:expr)?] $fast_math:literal) => {
        const _: () = {
            #[allow(unused_imports)]
            use $crate::abi::Indirect as _;

            $(::core::assert!(::core::matches!($max_threads as i128, 1..=1024), "max_threads must be from 1 to 1024");)?
            $(::core::assert!(::core::mem::size_of::<$ty>() != 0, "a kernel parameter cannot be zero-sized");)*

            $crate::__export! {
                ::core::concat!("warpsmith.entry.", $name),
                #[allow(unused_unsafe, non_snake_case, clippy::too_many_arguments)]
                unsafe fn __warpsmith_entry($(
                    $parameter: <$crate::abi::Mode<{ $crate::abi::Probe::<$ty>::IS_DIRECT }> as $crate::abi::Pass<$ty>>::Raw
                ),*) {
                    // SAFETY: whoever launches the kernel passes valid arguments and keeps its contract.
                    let () = unsafe {
                        $function($(
                            <$crate::abi::Mode<{ $crate::abi::Probe::<$ty>::IS_DIRECT }> as $crate::abi::Pass<$ty>>::receive($parameter)
                        ),*)
                    };
                }
            }
            $crate::__export! {
                ::core::concat!("warpsmith.kernel.", $name),
                static __WARPSMITH_DESCRIPTOR: [u64; 3 + 3 * <[&str]>::len(&[$(::core::stringify!($parameter)),*])] = [
                    $crate::abi::VERSION,
                    0 $(+ $max_threads as u64)?,
                    $fast_math as u64,
                    $(
                        !$crate::abi::Probe::<$ty>::IS_DIRECT as u64,
                        ::core::mem::size_of::<$ty>() as u64,
                        ::core::mem::align_of::<$ty>() as u64,
                    )*
                ];
            }
        };
    };
}
