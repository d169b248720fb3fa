//! Floats of 16 bits. Every operation rounds once, to nearest even, and gives the same bits on the CPU.
//!
//! ```
//! use warpsmith_device::half::{bf16, f16};
//!
//! assert_eq!((f16::from_f32(2048.0) + f16::ONE).to_f32(), 2048.0);
//! assert_eq!(bf16::from_f32(1.5).mul_add(bf16::from_f32(2.0), bf16::ONE).to_f32(), 4.0);
//! ```
//!
//! A [`Vec2`](crate::vector::Vec2) or [`Vec4`](crate::vector::Vec4) of them computes two lanes in one instruction.

use crate::{AnyBits, DeviceCopy, NoPadding};
use core::{cmp, fmt, ops};

macro_rules! arithmetic {
    ($name:ident $family:literal: $($trait:ident $method:ident $pair:ident $op:tt),*) => {$(
        impl ops::$trait for $name {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                // An `f64` has over twice the digits, so rounding again changes nothing.
                Self(intrinsic!(
                    concat!($family, ".", stringify!($method), ".i16"),
                    (self.0 => u16, other.0 => u16) -> u16,
                    Self::from_f64(self.to_f64() $op other.to_f64()).0
                ))
            }
        }

        impl $name {
            #[inline(always)]
            pub(crate) fn $pair(a: [Self; 2], b: [Self; 2]) -> [Self; 2] {
                let pack = |[low, high]: [Self; 2]| u32::from(low.0) | u32::from(high.0) << 16;
                let both = intrinsic!(
                    concat!($family, ".", stringify!($method), ".i32"),
                    (pack(a) => u32, pack(b) => u32) -> u32,
                    pack([a[0] $op b[0], a[1] $op b[1]])
                );
                [Self(both as u16), Self((both >> 16) as u16)]
            }
        }
    )*};
}

macro_rules! assignments {
    ($name:ident: $($trait:ident $method:ident $op:tt),*) => {$(
        impl ops::$trait for $name {
            #[inline(always)]
            fn $method(&mut self, other: Self) {
                *self = *self $op other;
            }
        }
    )*};
}

macro_rules! half_float {
    ($(#[$doc:meta])* $name:ident $family:literal $fraction_bits:literal) => {
        $(#[$doc])*
        #[allow(non_camel_case_types)]
        #[derive(Clone, Copy, Default)]
        #[repr(transparent)]
        pub struct $name(u16);

        // SAFETY: it is a number.
        unsafe impl DeviceCopy for $name {
            const SHAPE: u64 = crate::abi::shape::<Self>(stringify!($name), &[]);
        }
        // SAFETY: likewise.
        unsafe impl AnyBits for $name {}
        // SAFETY: likewise.
        unsafe impl NoPadding for $name {}

        impl $name {
            /// 0.
            pub const ZERO: Self = Self(0);
            /// 1.
            pub const ONE: Self = Self(0x3FFF >> $fraction_bits << $fraction_bits);
            /// The greatest finite value.
            pub const MAX: Self = Self(Self::INFINITY.0 - 1);
            /// Infinity.
            pub const INFINITY: Self = Self(0x7FFF >> $fraction_bits << $fraction_bits);
            /// Negative infinity.
            pub const NEG_INFINITY: Self = Self(Self::INFINITY.0 | 0x8000);
            /// Not a number.
            pub const NAN: Self = Self(0x7FFF);

            /// The value with these bits.
            #[inline(always)]
            pub const fn from_bits(bits: u16) -> Self {
                Self(bits)
            }

            /// The value's bits.
            #[inline(always)]
            pub const fn to_bits(self) -> u16 {
                self.0
            }

            /// The nearest value.
            #[inline(always)]
            pub fn from_f32(value: f32) -> Self {
                Self(intrinsic!(concat!($family, ".from_f32"), (value => f32) -> u16, narrow(value.into(), $fraction_bits)))
            }

            /// The nearest value.
            #[inline(always)]
            pub fn from_f64(value: f64) -> Self {
                Self(intrinsic!(concat!($family, ".from_f64"), (value => f64) -> u16, narrow(value, $fraction_bits)))
            }

            /// The same value.
            #[inline(always)]
            pub fn to_f32(self) -> f32 {
                intrinsic!(concat!($family, ".to_f32"), (self.0 => u16) -> f32, widen(self.0, $fraction_bits) as f32)
            }

            /// The same value.
            #[inline(always)]
            pub fn to_f64(self) -> f64 {
                self.to_f32().into()
            }

            /// `self * a + b`, rounded once.
            #[inline(always)]
            pub fn mul_add(self, a: Self, b: Self) -> Self {
                Self(intrinsic!(
                    concat!($family, ".fma.i16"),
                    (self.0 => u16, a.0 => u16, b.0 => u16) -> u16,
                    narrow(sum_rounded_to_odd(self.to_f64() * a.to_f64(), b.to_f64()), $fraction_bits)
                ))
            }

            /// The square root.
            #[inline(always)]
            pub fn sqrt(self) -> Self {
                Self::from_f32(self.to_f32().sqrt())
            }

            /// The value without its sign.
            #[inline(always)]
            pub const fn abs(self) -> Self {
                Self(self.0 & 0x7FFF)
            }

            /// Whether this is not a number.
            #[inline(always)]
            pub const fn is_nan(self) -> bool {
                self.abs().0 > Self::INFINITY.0
            }

            /// The lesser; of a NaN and a number, the number.
            #[inline(always)]
            pub fn min(self, other: Self) -> Self {
                Self::from_f32(self.to_f32().min(other.to_f32()))
            }

            /// The greater; of a NaN and a number, the number.
            #[inline(always)]
            pub fn max(self, other: Self) -> Self {
                Self::from_f32(self.to_f32().max(other.to_f32()))
            }
        }

        arithmetic!($name $family: Add add add_pair +, Sub sub sub_pair -, Mul mul mul_pair *);
        assignments!($name: AddAssign add_assign +, SubAssign sub_assign -, MulAssign mul_assign *, DivAssign div_assign /);

        impl ops::Div for $name {
            type Output = Self;

            #[inline(always)]
            fn div(self, other: Self) -> Self {
                Self::from_f32(self.to_f32() / other.to_f32())
            }
        }

        impl ops::Neg for $name {
            type Output = Self;

            #[inline(always)]
            fn neg(self) -> Self {
                Self(self.0 ^ 0x8000)
            }
        }

        impl PartialEq for $name {
            #[inline(always)]
            fn eq(&self, other: &Self) -> bool {
                self.to_f32() == other.to_f32()
            }
        }

        impl PartialOrd for $name {
            #[inline(always)]
            fn partial_cmp(&self, other: &Self) -> Option<cmp::Ordering> {
                self.to_f32().partial_cmp(&other.to_f32())
            }
        }

        impl From<$name> for f32 {
            #[inline(always)]
            fn from(value: $name) -> f32 {
                value.to_f32()
            }
        }

        formats!($name: Debug Display LowerExp UpperExp);
    };
}

macro_rules! formats {
    ($name:ident: $($trait:ident)*) => {$(
        impl fmt::$trait for $name {
            #[inline]
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::$trait::fmt(&self.to_f32(), f)
            }
        }
    )*};
}

half_float! {
    /// IEEE 754's binary16, with 11 significant bits: CUDA's `__half`.
    f16 "half" 10
}
half_float! {
    /// The upper half of an `f32`, with 8 significant bits: CUDA's `__nv_bfloat16`.
    bf16 "bfloat" 7
}

#[cfg(not(warpsmith))]
fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

#[cfg(not(warpsmith))]
fn widen(bits: u16, fraction_bits: i32) -> f64 {
    let (bias, field) = (0x3FFF >> fraction_bits, i32::from(bits & 0x7FFF) >> fraction_bits);
    let fraction = i32::from(bits) % (1 << fraction_bits);
    let size = if field == 2 * bias + 1 {
        if fraction == 0 { f64::INFINITY } else { f64::NAN }
    } else {
        f64::from(fraction + (field.min(1) << fraction_bits))
            * power_of_two(field.max(1) - bias - fraction_bits)
    };
    if bits & 0x8000 == 0 { size } else { -size }
}

#[cfg(not(warpsmith))]
fn narrow(value: f64, fraction_bits: i32) -> u16 {
    if value.is_nan() {
        return 0x7FFF;
    }
    let bias = 0x3FFF >> fraction_bits;
    let exponent = ((value.abs().to_bits() >> 52) as i32 - 1023).clamp(1 - bias, bias + 1);
    // The leading bit counts one into the exponent's field, as does a carry out of the rounding.
    let units = (value.abs() * power_of_two(fraction_bits - exponent)).round_ties_even() as i32;
    let bits = ((exponent + bias - 1) << fraction_bits).saturating_add(units);
    bits.min((2 * bias + 1) << fraction_bits) as u16 | u16::from(value.is_sign_negative()) << 15
}

/// An inexact sum gets an odd last bit, so that a later rounding cannot mistake it for a tie.
#[cfg(not(warpsmith))]
fn sum_rounded_to_odd(a: f64, b: f64) -> f64 {
    let sum = a + b;
    let error = (a - (sum - (sum - a))) + (b - (sum - a));
    match sum.to_bits() % 2 {
        0 if error > 0.0 => sum.next_up(),
        0 if error < 0.0 => sum.next_down(),
        _ => sum,
    }
}
