//! The types of values. There are no aggregates and no vectors: front ends flatten them.

use std::fmt;

/// The type of an SSA value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Type {
    /// An integer of 1 to 128 bits. Operations, not types, are signed or unsigned.
    Int(u8),
    /// An IEEE 754 binary32 number.
    F32,
    /// An IEEE 754 binary64 number.
    F64,
    /// A 64-bit address in a state space.
    Ptr(Space),
}

keywords! {
    /// A PTX state space.
    pub enum Space {
        /// Any of the others. Front ends use this one; the back end infers the rest.
        Generic = "generic",
        /// Device memory, which all threads and the host see.
        Global = "global",
        /// Memory that the threads of one block share.
        Shared = "shared",
        /// Read-only memory behind the constant cache.
        Const = "const",
        /// Memory of one thread, where slots live.
        Local = "local",
        /// A kernel's parameters.
        Param = "param",
    }
}

impl Type {
    /// A truth value.
    pub const I1: Self = Self::Int(1);
    /// An 8-bit integer.
    pub const I8: Self = Self::Int(8);
    /// A 16-bit integer.
    pub const I16: Self = Self::Int(16);
    /// A 32-bit integer.
    pub const I32: Self = Self::Int(32);
    /// A 64-bit integer.
    pub const I64: Self = Self::Int(64);
    /// A 128-bit integer.
    pub const I128: Self = Self::Int(128);
    /// A generic pointer.
    pub const PTR: Self = Self::Ptr(Space::Generic);

    /// The integer type of that width, if there is one.
    pub fn int(width_bits: u32) -> Option<Self> {
        (1..=128).contains(&width_bits).then_some(Self::Int(width_bits as u8))
    }

    /// The width in bits.
    #[inline]
    pub fn bits(self) -> u32 {
        match self {
            Self::Int(bits) => bits.into(),
            Self::F32 => 32,
            Self::F64 | Self::Ptr(_) => 64,
        }
    }

    /// The bytes that a load or a store touches. A store writes zeros above the width; a load drops them.
    #[inline]
    pub fn bytes(self) -> u32 {
        self.bits().div_ceil(8)
    }

    /// All bits of the type set.
    #[inline]
    pub fn mask(self) -> u128 {
        u128::MAX >> (128 - self.bits())
    }

    /// Only the highest bit set.
    #[inline]
    pub fn sign_bit(self) -> u128 {
        1 << (self.bits() - 1)
    }

    /// Reads `bits` as a two's complement number of this width.
    #[inline]
    pub fn signed(self, bits: u128) -> i128 {
        let spare = 128 - self.bits();
        (bits << spare) as i128 >> spare
    }

    /// Is this an integer type?
    #[inline]
    pub fn is_int(self) -> bool {
        matches!(self, Self::Int(_))
    }

    /// Is this a floating-point type?
    #[inline]
    pub fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }

    /// Is this a pointer type?
    #[inline]
    pub fn is_ptr(self) -> bool {
        matches!(self, Self::Ptr(_))
    }
}

impl fmt::Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Int(bits) => write!(out, "i{bits}"),
            Self::F32 => out.write_str("f32"),
            Self::F64 => out.write_str("f64"),
            Self::Ptr(Space::Generic) => out.write_str("ptr"),
            Self::Ptr(space) => write!(out, "ptr.{space}"),
        }
    }
}

/// A power-of-two alignment in bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Align {
    log2: u8,
}

impl Align {
    /// No alignment.
    pub const ONE: Self = Self { log2: 0 };

    /// `None` unless `bytes` is a power of two of at most 2^31.
    pub fn new(bytes: u64) -> Option<Self> {
        (bytes.is_power_of_two() && bytes <= 1 << 31).then(|| Self { log2: bytes.trailing_zeros() as u8 })
    }

    /// The alignment that lets one instruction access a value of type `ty`.
    pub fn of(ty: Type) -> Self {
        Self { log2: ty.bytes().next_power_of_two().trailing_zeros() as u8 }
    }

    /// The alignment in bytes.
    #[inline]
    pub fn bytes(self) -> u32 {
        1 << self.log2
    }

    /// What is left of this alignment `offset` bytes further on.
    #[inline]
    #[must_use]
    pub fn at_offset(self, offset: u64) -> Self {
        Self { log2: self.log2.min(offset.trailing_zeros() as u8) }
    }
}
