//! What the macros expand to, and what `warpsmith-host` builds on. Not part of the public API.
//!
//! A kernel `k` exports a function `warpsmith.entry.k`, a descriptor `warpsmith.kernel.k`, and sixteen
//! hexadecimal digits `warpsmith.fingerprint.k`, by which a typed launch knows that the PTX is from its source.
//!
//! The descriptor is an array of `u64`: the version, `max_threads`, whether fast math is on, `min_blocks`
//! and `max_registers`, with 0 for what is not given; then for each parameter of the entry point, whether it is
//! indirect, its size and its alignment.

mod expand;
mod launch;
mod pass;

pub use launch::*;
pub use pass::*;
pub use warpsmith_macros::parse_format;

/// The descriptor's version.
pub const VERSION: u64 = 2;

const HEADER_WORDS: usize = 5;

/// Whether a parameter of the entry point is indirect, its size and its alignment.
pub type Layout = [u64; 3];

/// The layout of a `T`.
pub const fn layout<T>(is_indirect: bool) -> Layout {
    [is_indirect as u64, size_of::<T>() as u64, align_of::<T>() as u64]
}

/// The length of a descriptor. Parameters of no size do not reach the IR.
pub const fn descriptor_words(mut layouts: &[Layout]) -> usize {
    let mut words = HEADER_WORDS;
    while let [[_, size, _], rest @ ..] = layouts {
        words += if *size == 0 { 0 } else { 3 };
        layouts = rest;
    }
    words
}

/// A descriptor.
pub const fn descriptor<const N: usize>(header: [u64; HEADER_WORDS], mut layouts: &[Layout]) -> [u64; N] {
    let mut words = [0; N];
    let (start, mut free) = words.split_at_mut(HEADER_WORDS);
    start.copy_from_slice(&header);
    while let [layout, rest @ ..] = layouts {
        if layout[1] != 0 {
            let place;
            (place, free) = free.split_at_mut(3);
            place.copy_from_slice(layout);
        }
        layouts = rest;
    }
    words
}

/// Adds `parts` to a hash. The hash of an item's text is not enough, since `cfg` can give one text two meanings.
pub const fn mix(mut hash: u64, mut parts: &[u64]) -> u64 {
    while let [part, rest @ ..] = parts {
        hash = (hash.rotate_left(23) ^ *part).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        hash ^= hash >> 32;
        parts = rest;
    }
    hash
}

/// A hash of a type's size, alignment, name and parts. Spaces do not count, as they depend on how rustc prints.
pub const fn shape<T>(name: &str, parts: &[u64]) -> u64 {
    let (mut hash, mut name) = (0xCBF2_9CE4_8422_2325_u64, name.as_bytes());
    while let [byte, rest @ ..] = name {
        if *byte > b' ' {
            hash = (hash ^ *byte as u64).wrapping_mul(0x100_0000_01B3);
        }
        name = rest;
    }
    mix(mix(hash, &[size_of::<T>() as u64, align_of::<T>() as u64]), parts)
}

/// Sixteen hexadecimal digits.
pub const fn digits(value: u64) -> [u8; 16] {
    let (mut text, mut index) = ([0; 16], 0);
    while index < 16 {
        text[index] = b"0123456789abcdef"[(value >> (60 - 4 * index)) as usize % 16];
        index += 1;
    }
    text
}

/// What inline PTX does on the CPU.
#[inline]
#[track_caller]
pub fn only_on_gpu() {
    panic!("inline PTX cannot run on the CPU; launch the kernel, or give it a `cfg(not(warpsmith))` twin");
}
