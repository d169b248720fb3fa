//! Shuffles, votes and reductions over the 32 threads of a warp, or over a [`Group`] of them.
//!
//! The functions are for the whole warp: every lane that has not returned must make the call. Reading from a
//! lane that takes no part gives an unspecified value. On the CPU a warp has one lane.
//!
//! ```
//! use warpsmith_device::{Atomic, Ordering::Relaxed, kernel, thread, warp};
//!
//! #[kernel]
//! fn sum(values: &[f32], total: &Atomic<f32>) {
//!     let mine: f32 = thread::grid_stride(values.len()).map(|i| values[i]).sum();
//!     let ours = warp::reduce(mine, |a, b| a + b);
//!     if warp::lane() == 0 {
//!         total.fetch_add(ours, Relaxed);
//!     }
//! }
//! # let total = Atomic::new(0.0);
//! # sum(&[1.0, 2.0], &total);
//! # assert_eq!(total.load(Relaxed), 3.0);
//! ```

use crate::AnyBits;
use core::marker::PhantomData;
use core::mem::MaybeUninit;

/// The number of lanes in a warp.
pub const SIZE: u32 = 32;

/// The thread's number in its warp.
#[inline(always)]
pub fn lane() -> u32 {
    intrinsic!("nvvm.read.ptx.sreg.laneid", () -> u32, 0)
}

/// The mask of the lanes below this one.
#[inline(always)]
pub fn lanes_below() -> u32 {
    intrinsic!("nvvm.read.ptx.sreg.lanemask.lt", () -> u32, 0)
}

/// Some lanes of a warp, this thread's among them: CUDA's member mask and width. Every member must make each
/// call, with the same group.
#[derive(Clone, Copy, Debug)]
pub struct Group {
    mask: u32,
    /// Shuffles count lanes within each run of this many.
    width: u32,
    /// Whether the members are one whole such run.
    is_tile: bool,
    of_this_thread: PhantomData<*const ()>,
}

/// A word of a value, which may be padding.
type Bits = MaybeUninit<u32>;

macro_rules! shuffles {
    ($($(#[$doc:meta])* $name:ident($operand:ident) $mode:literal $clamp:literal;)*) => {$(
        $(#[$doc])*
        #[inline(always)]
        pub fn $name<T: AnyBits>(self, value: T, $operand: u32) -> T {
            let control = (SIZE - self.width) << 8 | $clamp;
            word_by_word(value, #[inline(always)] |word| intrinsic!(
                concat!("nvvm.shfl.sync.", $mode, ".i32"),
                (self.mask => u32, word => Bits, $operand => u32, control => u32) -> Bits,
                word
            ))
        }
    )*};
}

impl Group {
    /// The whole warp.
    pub const WARP: Self = Self { mask: u32::MAX, width: SIZE, is_tile: true, of_this_thread: PhantomData };

    /// The lanes whose bits are set. Panics unless this thread's is.
    #[inline(always)]
    #[track_caller]
    pub fn of(mask: u32) -> Self {
        assert!(mask >> lane() & 1 == 1, "a group must hold the thread's own lane");
        Self { mask, is_tile: false, ..Self::WARP }
    }

    /// The lanes that happen to run this call together: CUDA's `__activemask`.
    #[inline(always)]
    pub fn active() -> Self {
        Self { mask: intrinsic!("nvvm.activemask", () -> u32, 1), is_tile: false, ..Self::WARP }
    }

    /// This thread's run of `WIDTH` lanes, a power of two. Shuffles count lanes within the run.
    #[inline(always)]
    pub fn tile<const WIDTH: u32>() -> Self {
        const { assert!(WIDTH.is_power_of_two() && WIDTH <= SIZE, "a tile has 1, 2, 4, 8, 16 or 32 lanes") };
        Self { mask: u32::MAX >> (SIZE - WIDTH) << (lane() & (SIZE - WIDTH)), width: WIDTH, ..Self::WARP }
    }

    /// A bit for each member.
    #[inline(always)]
    pub fn mask(self) -> u32 {
        self.mask
    }

    /// Waits for the members, and makes what they wrote before visible: CUDA's `__syncwarp`.
    #[inline(always)]
    pub fn sync(self) {
        intrinsic!("nvvm.bar.warp.sync", (self.mask => u32) -> (), ())
    }

    shuffles! {
        /// The value of lane `source`, taken modulo the width.
        shuffle(source) "idx" 31;
        /// The value of the lane `distance` below, or the thread's own if there is none. `distance` is below 32.
        shuffle_up(distance) "up" 0;
        /// The value of the lane `distance` above, or the thread's own if there is none. `distance` is below 32.
        shuffle_down(distance) "down" 31;
        /// The value of the lane whose number differs in these `bits`.
        shuffle_xor(bits) "bfly" 31;
    }

    /// Whether the condition holds in every member.
    #[inline(always)]
    pub fn all(self, condition: bool) -> bool {
        intrinsic!("nvvm.vote.all.sync", (self.mask => u32, condition => bool) -> bool, condition)
    }

    /// Whether the condition holds in any member.
    #[inline(always)]
    pub fn any(self, condition: bool) -> bool {
        intrinsic!("nvvm.vote.any.sync", (self.mask => u32, condition => bool) -> bool, condition)
    }

    /// The mask of the members in which the condition holds.
    #[inline(always)]
    pub fn ballot(self, condition: bool) -> u32 {
        intrinsic!("nvvm.vote.ballot.sync", (self.mask => u32, condition => bool) -> u32, condition as u32)
    }

    /// The members that have the same key as this thread: CUDA's `__match_any_sync`.
    #[inline(always)]
    pub fn matching<K: Copy + Into<u64>>(self, key: K) -> Self {
        let key: u64 = key.into();
        let mask = if size_of::<K>() <= 4 {
            intrinsic!("nvvm.match.any.sync.i32", (self.mask => u32, key as u32 => u32) -> u32, 1)
        } else {
            intrinsic!("nvvm.match.any.sync.i64", (self.mask => u32, key => u64) -> u32, 1)
        };
        Self { mask, is_tile: false, ..Self::WARP }
    }

    /// Combines the members' values, and gives each the result. `combine` must be associative and commutative.
    ///
    /// For the warp or a tile, all of its lanes must exist and take part; other groups take a step for each member.
    #[inline(always)]
    pub fn reduce<T: AnyBits>(self, mut value: T, combine: impl Fn(T, T) -> T) -> T {
        if cfg!(not(warpsmith)) {
            return value;
        } else if !self.is_tile {
            return self.fold_members(value, SIZE - 1, combine);
        }
        for step in 0..self.width.trailing_zeros() {
            value = combine(value, self.shuffle_xor(value, self.width >> 1 >> step));
        }
        value
    }

    /// Combines the values of the members up to and with this thread, in order. `combine` must be associative.
    #[inline(always)]
    pub fn inclusive_scan<T: AnyBits>(self, mut value: T, combine: impl Fn(T, T) -> T) -> T {
        if cfg!(not(warpsmith)) {
            return value;
        } else if !self.is_tile {
            return self.fold_members(value, lane(), combine);
        }
        for step in 0..self.width.trailing_zeros() {
            let below = self.shuffle_up(value, 1 << step);
            if lane() % self.width >= 1 << step {
                value = combine(below, value);
            }
        }
        value
    }

    #[inline(always)]
    fn fold_members<T: AnyBits>(self, value: T, last_lane: u32, combine: impl Fn(T, T) -> T) -> T {
        let mut total = self.shuffle(value, self.mask.trailing_zeros());
        let mut left = self.mask & (self.mask - 1);
        while left != 0 {
            let next = self.shuffle(value, left.trailing_zeros());
            if left.trailing_zeros() <= last_lane {
                total = combine(total, next);
            }
            left &= left - 1;
        }
        total
    }

    /// The wrapping sum of the members' values. Like `min` and `max`, it is one instruction from sm_80 on.
    #[inline(always)]
    pub fn sum<T: Reducible>(self, value: T) -> T {
        value.sum(self.mask)
    }

    /// The least of the members' values.
    #[inline(always)]
    pub fn min<T: Reducible>(self, value: T) -> T {
        value.least(self.mask)
    }

    /// The greatest of the members' values.
    #[inline(always)]
    pub fn max<T: Reducible>(self, value: T) -> T {
        value.greatest(self.mask)
    }
}

/// `u32` and `i32`, which a warp reduces in hardware. [`reduce`] takes other types.
pub trait Reducible: sealed::Redux {}

mod sealed {
    pub trait Redux: Copy {
        fn sum(self, mask: u32) -> Self;
        fn least(self, mask: u32) -> Self;
        fn greatest(self, mask: u32) -> Self;
    }
}

macro_rules! reducible {
    ($ty:ty: $($method:ident $op:literal)*) => {
        impl Reducible for $ty {}
        impl sealed::Redux for $ty {$(
            #[inline(always)]
            fn $method(self, mask: u32) -> Self {
                intrinsic!(concat!("nvvm.redux.sync.", $op), (self as u32 => u32, mask => u32) -> u32, self as u32) as $ty
            }
        )*}
    };
}
reducible!(u32: sum "add" least "umin" greatest "umax");
reducible!(i32: sum "add" least "min" greatest "max");

macro_rules! for_the_whole_warp {
    ($($name:ident [$($generics:tt)*] ($($parameter:ident: $ty:ty),*) $(-> $result:ty)?;)*) => {$(
        #[doc = concat!("[`Group::", stringify!($name), "`] for the whole warp.")]
        #[inline(always)]
        pub fn $name<$($generics)*>($($parameter: $ty),*) $(-> $result)? {
            Group::WARP.$name($($parameter),*)
        }
    )*};
}

for_the_whole_warp! {
    sync[]();
    shuffle[T: AnyBits](value: T, source: u32) -> T;
    shuffle_up[T: AnyBits](value: T, distance: u32) -> T;
    shuffle_down[T: AnyBits](value: T, distance: u32) -> T;
    shuffle_xor[T: AnyBits](value: T, bits: u32) -> T;
    all[](condition: bool) -> bool;
    any[](condition: bool) -> bool;
    ballot[](condition: bool) -> u32;
    matching[K: Copy + Into<u64>](key: K) -> Group;
    reduce[T: AnyBits](value: T, combine: impl Fn(T, T) -> T) -> T;
    inclusive_scan[T: AnyBits](value: T, combine: impl Fn(T, T) -> T) -> T;
    sum[T: Reducible](value: T) -> T;
    min[T: Reducible](value: T) -> T;
    max[T: Reducible](value: T) -> T;
}

/// Sends each word of a value through `exchange`.
#[inline(always)]
fn word_by_word<T: AnyBits>(value: T, exchange: impl Fn(Bits) -> Bits) -> T {
    /// The value, padded to whole words.
    #[repr(C)]
    struct Words<T>(T, [u32; 0]);

    let mut words = MaybeUninit::new(Words(value, []));
    let (first, count) = (words.as_mut_ptr().cast::<Bits>(), size_of::<Words<T>>() / 4);
    // SAFETY: each index is below `count`, and any bits are a `T`.
    unsafe {
        // Scalars take no loop, so they stay in registers even where nothing is unrolled.
        if count > 0 {
            *first = exchange(*first);
        }
        if count > 1 {
            *first.add(1) = exchange(*first.add(1));
        }
        if count > 2 {
            for index in 2..count {
                *first.add(index) = exchange(*first.add(index));
            }
        }
        words.assume_init().0
    }
}
