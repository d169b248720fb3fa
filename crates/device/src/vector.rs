//! Vectors that are aligned to their size, up to 16 bytes, so that one instruction loads or stores them.
//!
//! ```
//! use warpsmith_device::{Out, kernel, vector::Vec4};
//!
//! #[kernel]
//! fn saxpy(a: f32, x: &[Vec4<f32>], y: Out<Vec4<f32>>) {
//!     for (i, y) in y {
//!         *y += x[i] * a;
//!     }
//! }
//! # let mut y = [Vec4::splat(1.0)];
//! # saxpy(2.0, &[Vec4::new(1.0, 2.0, 3.0, 4.0)], Out::new(&mut y));
//! # assert_eq!(y[0].to_array(), [3.0, 5.0, 7.0, 9.0]);
//! ```
//!
//! A struct of your own with `#[repr(C, align(16))]` is accessed in the same way.

use crate::half::{bf16, f16};
use crate::{AnyBits, DeviceCopy, NoPadding};
use core::{fmt, ops};

/// A number that a vector can hold.
pub trait Lane: NoPadding + Default + PartialEq + fmt::Debug + sealed::Pairs {}

mod sealed {
    use core::ops::{Add, Div, Mul, Sub};

    macro_rules! lane_by_lane {
        ($($name:ident $op:tt)*) => {$(
            #[inline(always)]
            fn $name(a: [Self; 2], b: [Self; 2]) -> [Self; 2] {
                [a[0] $op b[0], a[1] $op b[1]]
            }
        )*};
    }

    pub trait Pairs:
        Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Div<Output = Self>
    {
        /// Types with the alignments of the two vectors.
        type Align2: Copy + Send + Sync;
        type Align4: Copy + Send + Sync;
        lane_by_lane!(add_pairs + sub_pairs - mul_pairs * div_pairs /);
    }
}

macro_rules! lanes {
    ($($($ty:ident)*: $align2:ty, $align4:ty;)*) => {$($(
        impl Lane for $ty {}
        impl sealed::Pairs for $ty {
            type Align2 = $align2;
            type Align4 = $align4;
        }
    )*)*};
}
lanes! { u8 i8: u16, u32; u16 i16: u32, u64; u32 i32 f32: u64, u128; u64 i64 f64: u128, u128; }

macro_rules! packed_lanes {
    ($($ty:ident)*) => {$(
        impl Lane for $ty {}
        impl sealed::Pairs for $ty {
            type Align2 = u32;
            type Align4 = u64;
            packed_lanes!(@methods add_pairs add_pair sub_pairs sub_pair mul_pairs mul_pair);
        }
    )*};
    (@methods $($name:ident $packed:ident)*) => {$(
        #[inline(always)]
        fn $name(a: [Self; 2], b: [Self; 2]) -> [Self; 2] {
            Self::$packed(a, b)
        }
    )*};
}
packed_lanes!(f16 bf16);

macro_rules! vector {
    ($(#[$doc:meta])* $name:ident $align:ident $len:literal: $(($low:ident $high:ident))*) => {
        $(#[$doc])*
        #[derive(Clone, Copy)]
        #[repr(C)]
        pub struct $name<T: Lane> {
            $(
                #[allow(missing_docs)]
                pub $low: T,
                #[allow(missing_docs)]
                pub $high: T,
            )*
            align: [T::$align; 0],
        }

        // SAFETY: it is made of numbers.
        unsafe impl<T: Lane> DeviceCopy for $name<T> {
            const SHAPE: u64 = crate::abi::shape::<Self>(stringify!($name), &[T::SHAPE]);
        }
        // SAFETY: likewise.
        unsafe impl<T: Lane> AnyBits for $name<T> {}
        // SAFETY: no vector is aligned to more than the size of its lanes together.
        unsafe impl<T: Lane> NoPadding for $name<T> {}

        impl<T: Lane> $name<T> {
            /// A vector of these lanes.
            #[inline(always)]
            pub const fn new($($low: T, $high: T),*) -> Self {
                Self { $($low, $high,)* align: [] }
            }

            /// A vector with one value in every lane.
            #[inline(always)]
            pub const fn splat(value: T) -> Self {
                Self { $($low: value, $high: value,)* align: [] }
            }

            /// The lanes.
            #[inline(always)]
            pub const fn to_array(self) -> [T; $len] {
                [$(self.$low, self.$high),*]
            }

            /// Applies a function to each lane.
            #[inline(always)]
            pub fn map<U: Lane>(self, mut change: impl FnMut(T) -> U) -> $name<U> {
                $name::new($(change(self.$low), change(self.$high)),*)
            }

            /// Views numbers as vectors, with those before the first aligned one and after the last.
            #[inline(always)]
            pub fn split(numbers: &[T]) -> (&[T], &[Self], &[T]) {
                // SAFETY: a vector is its lanes and nothing else.
                unsafe { numbers.align_to() }
            }
        }

        impl<T: Lane> From<[T; $len]> for $name<T> {
            #[inline(always)]
            fn from([$($low, $high),*]: [T; $len]) -> Self {
                Self::new($($low, $high),*)
            }
        }

        impl<T: Lane> Default for $name<T> {
            #[inline(always)]
            fn default() -> Self {
                Self::splat(T::default())
            }
        }

        impl<T: Lane> PartialEq for $name<T> {
            #[inline(always)]
            fn eq(&self, other: &Self) -> bool {
                $(self.$low == other.$low && self.$high == other.$high)&&*
            }
        }

        impl<T: Lane> fmt::Debug for $name<T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.to_array().fmt(f)
            }
        }

        operator!($name $(($low $high))*: Add add AddAssign add_assign add_pairs);
        operator!($name $(($low $high))*: Sub sub SubAssign sub_assign sub_pairs);
        operator!($name $(($low $high))*: Mul mul MulAssign mul_assign mul_pairs);
        operator!($name $(($low $high))*: Div div DivAssign div_assign div_pairs);
    };
}

/// An operator, lane by lane, with a vector or a number on its right.
macro_rules! operator {
    ($name:ident $(($low:ident $high:ident))*: $trait:ident $method:ident $assign_trait:ident $assign:ident $pairs:ident) => {
        impl<T: Lane> ops::$trait for $name<T> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                $(let [$low, $high] = T::$pairs([self.$low, self.$high], [other.$low, other.$high]);)*
                Self::new($($low, $high),*)
            }
        }

        impl<T: Lane> ops::$trait<T> for $name<T> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: T) -> Self {
                ops::$trait::$method(self, Self::splat(other))
            }
        }

        impl<T: Lane, Other> ops::$assign_trait<Other> for $name<T>
        where
            Self: ops::$trait<Other, Output = Self>,
        {
            #[inline(always)]
            fn $assign(&mut self, other: Other) {
                *self = ops::$trait::$method(*self, other);
            }
        }
    };
}

vector! {
    /// Two numbers: CUDA's `float2`, `int2`, `__half2` and so on.
    Vec2 Align2 2: (x y)
}
vector! {
    /// Four numbers: CUDA's `float4`, `uchar4` and so on.
    Vec4 Align4 4: (x y) (z w)
}
