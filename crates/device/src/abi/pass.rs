//! How an argument gets from the entry point to the kernel.
//!
//! rustc reshapes aggregates that are passed by value, so the entry point never takes one. Scalars,
//! pointers, slices and outputs are passed *directly*: Rust's own ABI leaves them as one or two scalars, and
//! marks references `noalias` and `readonly` where that is true. An output's further dimensions follow as
//! its *extent*. Everything else is passed *indirectly*, as a pointer that the compiler aims at the kernel
//! parameter's bytes.

use super::{Element, shape};
use crate::DeviceCopy;
use crate::out::{Matrix, Out, Out2d, Out3d, OutChunks, OutRows, OutTiles};
use core::marker::PhantomData;

/// `Probe::<T>::IS_DIRECT` finds an inherent constant for direct types and [`Indirect`]'s for the rest.
pub struct Probe<T>(PhantomData<T>);

impl<T: Element> Probe<T> {
    /// What a `T` holds, and whether a shared reference can change it.
    pub const SHAPE: u64 = shape::<T>("", &[T::Stored::SHAPE, T::IS_CELL as u64]);
}

/// The fallback of [`Probe`].
pub trait Indirect {
    /// Stands for any type that the host cannot pass in a typed launch.
    const SHAPE: u64 = 0;
    /// Whether the type is passed directly.
    const IS_DIRECT: bool = false;
}
impl<T> Indirect for Probe<T> {}

/// One of the two ways to pass a parameter.
pub struct Mode<const IS_DIRECT: bool>;

/// What the entry point takes in place of a `T`.
#[diagnostic::on_unimplemented(
    message = "`{T}` cannot be a kernel parameter",
    note = "every thread gets the same arguments, so none can be `&mut`: write results to an `Out<T>`",
    note = "a pointer or reference must be to a sized type, a slice or a `str`, and a value must be `Copy`"
)]
pub trait Pass<T> {
    /// A hash of what `T` is apart from its element: a value, a slice, one of the outputs.
    const KIND: u64;
    /// The entry point's parameter.
    type Raw;
    /// A second parameter, or `()`.
    type Extent;
    /// What the parameter holds, or holds a number of.
    type Element;
    /// `T`, borrowing only for the launch.
    type Local<'launch>;

    /// # Safety
    /// The parameters describe a valid `T`.
    unsafe fn receive(raw: Self::Raw, extent: Self::Extent, launch: &()) -> Self::Local<'_>;
}

impl<T: Copy + 'static> Pass<T> for Mode<false> {
    const KIND: u64 = shape::<T>("", &[]);
    type Raw = *const T;
    type Extent = ();
    type Element = T;
    type Local<'launch> = T;

    #[inline(always)]
    unsafe fn receive(raw: *const T, (): (), _: &()) -> T {
        // SAFETY: the caller promises a valid `T`.
        unsafe { *raw }
    }
}

/// The height and depth of an [`Out3d`].
#[repr(C)]
pub struct Volume(usize, usize);

macro_rules! direct {
    ($([$($generics:tt)*] $ty:ty as $local:ty, of $element:ty $([$($size:ident)*])?: |$raw:ident: $raw_ty:ty, $extent:tt: $extent_ty:ty| $make:expr;)*) => {$(
        impl<'a, $($generics)*> Pass<$ty> for Mode<true> {
            const KIND: u64 = shape::<($raw_ty, $extent_ty)>(stringify!($ty), &[$($($size as u64),*)?]);
            type Raw = $raw_ty;
            type Extent = $extent_ty;
            type Element = $element;
            type Local<'launch> = $local;

            #[inline(always)]
            #[allow(unused_unsafe, clippy::needless_lifetimes)]
            unsafe fn receive<'launch>($raw: $raw_ty, $extent: $extent_ty, _: &'launch ()) -> $local {
                // SAFETY: the caller promises that the memory is valid for the launch.
                unsafe { $make }
            }
        }
    )*};
}

macro_rules! probe {
    ($([$($generics:tt)*] $ty:ty),*) => {$(
        impl<$($generics)*> Probe<$ty> {
            /// Whether the type is passed directly.
            pub const IS_DIRECT: bool = true;
        }
    )*};
}

macro_rules! scalars {
    ($($ty:ty)*) => {
        probe!($([] $ty),*);
        direct!($([] $ty as $ty, of $ty: |raw: $ty, _: ()| raw;)*);
    };
}

scalars!(u8 u16 u32 u64 usize i8 i16 i32 i64 isize f32 f64 bool char);
probe! {
    [T: ?Sized] *const T, [T: ?Sized] *mut T, [T: ?Sized] &T, [T: ?Sized] &mut T,
    [T] Out<'_, T>, [T] Out2d<'_, T>, [T] Out3d<'_, T>, [T] OutRows<'_, T>, [T] OutChunks<'_, T>,
    [T, const W: usize, const H: usize] OutTiles<'_, T, W, H>
}
direct! {
    [T] *const T as *const T, of T: |raw: *const T, _: ()| raw;
    [T] *mut T as *mut T, of T: |raw: *mut T, _: ()| raw;
    [T] *const [T] as *const [T], of T: |raw: *const [T], _: ()| raw;
    [T] *mut [T] as *mut [T], of T: |raw: *mut [T], _: ()| raw;
    [T: Sync + 'static] &'a T as &'launch T, of T: |raw: &'a T, _: ()| &*(raw as *const T);
    [T: Sync + 'static] &'a [T] as &'launch [T], of T: |raw: &'a [T], _: ()| &*(raw as *const [T]);
    [] &'a str as &'launch str, of u8: |raw: &'a str, _: ()| &*(raw as *const str);
    [T: 'static] Out<'a, T> as Out<'launch, T>, of T: |raw: *mut [T], _: ()| Out::from_raw(raw);
    [T: 'static] Out2d<'a, T> as Out2d<'launch, T>, of T:
        |row: *mut [T], height: usize| Out2d(Matrix::from_raw(row, height));
    [T: 'static] OutRows<'a, T> as OutRows<'launch, T>, of T:
        |row: *mut [T], height: usize| OutRows(Matrix::from_raw(row, height));
    [T: 'static] OutChunks<'a, T> as OutChunks<'launch, T>, of T:
        |row: *mut [T], height: usize| OutChunks(Matrix::from_raw(row, height));
    [T: 'static, const W: usize, const H: usize] OutTiles<'a, T, W, H> as OutTiles<'launch, T, W, H>, of T [W H]:
        |row: *mut [T], height: usize| OutTiles(Matrix::from_raw(row, height));
    [T: 'static] Out3d<'a, T> as Out3d<'launch, T>, of T:
        |row: *mut [T], volume: Volume| Out3d { plane: Matrix::from_raw(row, volume.0), depth: volume.1 };
}
