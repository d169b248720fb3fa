//! A warp's registers, and the macros that turn a scalar formula into a loop over its 32 lanes.

use crate::JUNK;
use crate::checks::Shadow;
use crate::program::{ALWAYS, Bank, Compute, Place, Slot};
use crate::syntax::Type;

pub(crate) const LANES: usize = 32;
pub(crate) const ALL_LANES: u32 = u32::MAX;

/// Testing a mask against this table vectorises everywhere; shifting by the lane does not.
const LANE_BITS: [u32; LANES] = {
    let (mut bits, mut lane) = ([0; LANES], 0);
    while lane < LANES {
        bits[lane] = 1 << lane;
        lane += 1;
    }
    bits
};

/// One value for each lane, on cache lines of its own.
#[derive(Clone, Copy, Debug, Hash)]
#[repr(align(64))]
pub(crate) struct Row<T>(pub(crate) [T; LANES]);

/// The lanes in a mask, lowest first.
#[inline(always)]
pub(crate) fn each_lane(mut mask: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then_some(mask.trailing_zeros() as usize % LANES);
        mask &= mask.wrapping_sub(1);
        lane
    })
}

/// Like `array::from_fn`, but certain to be inlined, which vectorising depends on.
#[inline(always)]
pub(crate) fn per_lane<T: Copy + Default>(mut value: impl FnMut(usize) -> T) -> [T; LANES] {
    let mut values = [T::default(); LANES];
    for (lane, place) in values.iter_mut().enumerate() {
        *place = value(lane);
    }
    values
}

#[inline(always)]
pub(crate) fn mask_of(mut test: impl FnMut(usize) -> bool) -> u32 {
    let mut mask = 0;
    for (lane, bit) in LANE_BITS.iter().enumerate() {
        mask |= u32::from(test(lane)).wrapping_neg() & bit;
    }
    mask
}

#[inline(always)]
pub(crate) fn has_lane(mask: u32, lane: usize) -> bool {
    mask & LANE_BITS[lane] != 0
}

/// Overwrites the lanes in `mask`.
#[inline(always)]
#[allow(clippy::manual_memcpy)]
pub(crate) fn blend<T: Copy + Default>(row: &mut [T; LANES], mask: u32, values: &[T; LANES]) {
    // In place and lane by lane: with whole arrays, both arms would go through a copy on the stack.
    if mask == ALL_LANES {
        for lane in 0..LANES {
            row[lane] = values[lane];
        }
    } else {
        for lane in 0..LANES {
            row[lane] = std::hint::select_unpredictable(has_lane(mask, lane), values[lane], row[lane]);
        }
    }
}

#[derive(Clone, Debug, Default, Hash)]
pub(crate) struct Registers {
    /// One bit for each lane.
    pub(crate) predicates: Vec<u32>,
    /// A value of 8 or 16 bits is extended to 32 when written and cut when read.
    pub(crate) narrow: Vec<Row<u32>>,
    pub(crate) wide: Vec<Row<u64>>,
    /// Its rows are numbered by [`Place::row`].
    pub(crate) shadow: Shadow,
}

impl Registers {
    pub(crate) fn new([predicates, narrow, wide]: [u32; 3]) -> Self {
        let mut registers = Self {
            predicates: vec![JUNK; predicates as usize],
            narrow: vec![Row([JUNK; LANES]); narrow as usize],
            wide: vec![Row([0; LANES]); wide as usize],
            shadow: Shadow::default(),
        };
        registers.predicates[ALWAYS as usize] = ALL_LANES;
        registers
    }

    /// Gives every lane the low bits of `bits`.
    pub(crate) fn fill(&mut self, Place { bank, slot }: Place, bits: u64) {
        match bank {
            Bank::Predicate => self.predicates[slot as usize] = bits as u32,
            Bank::Narrow => self.narrow[slot as usize].0 = [bits as u32; LANES],
            Bank::Wide => self.wide[slot as usize].0 = [bits; LANES],
        }
    }

    #[inline(always)]
    pub(crate) fn bits(&self, Place { bank, slot }: Place, lane: usize) -> u64 {
        match bank {
            Bank::Predicate => bool::get(self, slot, lane).into(),
            Bank::Narrow => u32::get(self, slot, lane).into(),
            Bank::Wide => u64::get(self, slot, lane),
        }
    }

    #[inline(always)]
    pub(crate) fn set_bits(&mut self, Place { bank, slot }: Place, lane: usize, bits: u64) {
        match bank {
            Bank::Predicate => bool::set(self, slot, lane, bits != 0),
            Bank::Narrow => u32::set(self, slot, lane, bits as u32),
            Bank::Wide => u64::set(self, slot, lane, bits),
        }
    }

    /// Both places are of one bank.
    pub(crate) fn copy_from(&mut self, to: Place, other: &Self, from: Place) {
        let (bank, to, from) = (to.bank, to.slot as usize, from.slot as usize);
        match bank {
            Bank::Predicate => self.predicates[to] = other.predicates[from],
            Bank::Narrow => self.narrow[to] = other.narrow[from],
            Bank::Wide => self.wide[to] = other.wide[from],
        }
    }

    /// Both places are of one bank.
    pub(crate) fn differing_lanes(&self, own: Place, other: &Self, theirs: Place) -> u32 {
        let (bank, own, theirs) = (own.bank, own.slot as usize, theirs.slot as usize);
        match bank {
            Bank::Predicate => self.predicates[own] ^ other.predicates[theirs],
            Bank::Narrow => mask_of(|lane| self.narrow[own].0[lane] != other.narrow[theirs].0[lane]),
            Bank::Wide => mask_of(|lane| self.wide[own].0[lane] != other.wide[theirs].0[lane]),
        }
    }

    /// Copies `places` into a register file of their own.
    pub(crate) fn save(&self, places: &[Place]) -> Self {
        let of =
            |bank| places.iter().filter(move |place| place.bank == bank).map(|place| place.slot as usize);
        Self {
            predicates: of(Bank::Predicate).map(|slot| self.predicates[slot]).collect(),
            narrow: of(Bank::Narrow).map(|slot| self.narrow[slot]).collect(),
            wide: of(Bank::Wide).map(|slot| self.wide[slot]).collect(),
            shadow: Shadow::default(),
        }
    }

    /// Undoes [`Self::save`] for the lanes in `mask`.
    pub(crate) fn restore(&mut self, places: &[Place], saved: &Self, mask: u32) {
        let mut taken = [0; 3];
        for &Place { bank, slot } in places {
            let from = taken[bank as usize];
            taken[bank as usize] += 1;
            match bank {
                Bank::Predicate => self.set_predicate(slot, mask, saved.predicates[from]),
                Bank::Narrow => blend(&mut self.narrow[slot as usize].0, mask, &saved.narrow[from].0),
                Bank::Wide => blend(&mut self.wide[slot as usize].0, mask, &saved.wide[from].0),
            }
        }
    }

    pub(crate) fn size_bytes(&self) -> usize {
        size_of_val(&*self.predicates) + size_of_val(&*self.narrow) + size_of_val(&*self.wide)
    }

    #[inline(always)]
    pub(crate) fn set_predicate(&mut self, slot: Slot, mask: u32, bits: u32) {
        let predicate = &mut self.predicates[slot as usize];
        *predicate = *predicate & !mask | bits & mask;
    }
}

/// A Rust type as which a register can be read and written.
pub(crate) trait Value: Copy + Default {
    const TYPE: Type;
    type Source<'a>: Copy;
    fn source(registers: &Registers, slot: Slot) -> Self::Source<'_>;
    fn lane(source: Self::Source<'_>, lane: usize) -> Self;
    fn set(registers: &mut Registers, slot: Slot, lane: usize, value: Self);
    fn write(registers: &mut Registers, slot: Slot, mask: u32, values: &[Self; LANES]);

    #[inline(always)]
    fn get(registers: &Registers, slot: Slot, lane: usize) -> Self {
        Self::lane(Self::source(registers, slot), lane)
    }
}

macro_rules! values {
    ($($rust:ty: $ty:ident in $bank:ident as $raw:ty, $from_raw:expr, $to_raw:expr;)*) => {$(
        impl Value for $rust {
            const TYPE: Type = Type::$ty;
            type Source<'a> = &'a [$raw; LANES];
            #[inline(always)]
            fn source(registers: &Registers, slot: Slot) -> Self::Source<'_> {
                &registers.$bank[slot as usize].0
            }
            #[inline(always)]
            fn lane(source: Self::Source<'_>, lane: usize) -> Self {
                $from_raw(source[lane])
            }
            #[inline(always)]
            fn set(registers: &mut Registers, slot: Slot, lane: usize, value: Self) {
                registers.$bank[slot as usize].0[lane] = $to_raw(value);
            }
            #[inline(always)]
            fn write(registers: &mut Registers, slot: Slot, mask: u32, values: &[Self; LANES]) {
                blend(&mut registers.$bank[slot as usize].0, mask, &per_lane(|lane| $to_raw(values[lane])));
            }
        }
    )*};
}

values! {
    u16: U16 in narrow as u32, |raw| raw as u16, u32::from;
    i16: S16 in narrow as u32, |raw| raw as i16, |value| value as u32;
    u32: U32 in narrow as u32, u32::from, u32::from;
    i32: S32 in narrow as u32, u32::cast_signed, i32::cast_unsigned;
    f32: F32 in narrow as u32, f32::from_bits, f32::to_bits;
    u64: U64 in wide as u64, u64::from, u64::from;
    i64: S64 in wide as u64, u64::cast_signed, i64::cast_unsigned;
    f64: F64 in wide as u64, f64::from_bits, f64::to_bits;
}

impl Value for bool {
    const TYPE: Type = Type::Pred;
    type Source<'a> = u32;
    #[inline(always)]
    fn source(registers: &Registers, slot: Slot) -> u32 {
        registers.predicates[slot as usize]
    }
    #[inline(always)]
    fn lane(source: u32, lane: usize) -> Self {
        has_lane(source, lane)
    }
    #[inline(always)]
    fn set(registers: &mut Registers, slot: Slot, lane: usize, value: Self) {
        registers.set_predicate(slot, 1 << lane, u32::from(value) << lane);
    }
    #[inline(always)]
    fn write(registers: &mut Registers, slot: Slot, mask: u32, values: &[Self; LANES]) {
        registers.set_predicate(slot, mask, mask_of(|lane| values[lane]));
    }
}

/// A formula made into a loop.
#[derive(Clone, Copy)]
pub(crate) struct Routine {
    pub(crate) run: Compute,
    /// The destination's type, then those of the sources.
    pub(crate) types: &'static [Type],
    /// Its charge against the step limit.
    pub(crate) steps: u32,
}

#[cfg(target_arch = "x86_64")]
#[inline(never)]
pub(crate) fn has_avx2() -> bool {
    use std::arch::is_x86_feature_detected as has;
    has!("avx2") && has!("fma") && has!("bmi1") && has!("bmi2") && has!("lzcnt") && has!("popcnt")
}

/// A pointer to `$function`, compiled for AVX2 if this processor has it. The function must be
/// `#[inline(always)]`.
macro_rules! tuned {
    ($function:expr, fn$(<$life:lifetime>)?($($arg:ident: $ty:ty),*) $(-> $result:ty)?) => {{
        fn portable$(<$life>)?($($arg: $ty),*) $(-> $result)? {
            $function($($arg),*)
        }
        $crate::lanes::tuned!($function, else portable, fn$(<$life>)?($($arg: $ty),*) $(-> $result)?)
    }};
    ($function:expr, else $portable:expr, fn$(<$life:lifetime>)?($($arg:ident: $ty:ty),*) $(-> $result:ty)?) => {{
        let chosen: $(for<$life>)? fn($($ty),*) $(-> $result)? = $portable;
        #[cfg(target_arch = "x86_64")]
        let chosen: $(for<$life>)? fn($($ty),*) $(-> $result)? = if $crate::lanes::has_avx2() {
            #[target_feature(enable = "avx2,fma,bmi1,bmi2,lzcnt,popcnt")]
            fn with_avx2$(<$life>)?($($arg: $ty),*) $(-> $result)? {
                $function($($arg),*)
            }
            // SAFETY: the processor has just been seen to have each of those features.
            |$($arg),*| unsafe { with_avx2($($arg),*) }
        } else {
            chosen
        };
        chosen
    }};
}

/// A [`Routine`] that computes all 32 lanes and keeps the active ones, for formulas that vectorise.
/// A name before the formula is bound to the operation's immediate.
macro_rules! dense {
    ($($immediate:ident,)? |$($arg:ident: $ty:ty),*| -> $result:ty $body:block) => {{
        use $crate::lanes::{Registers, Routine, Value};
        use $crate::program::Op;
        #[inline(always)]
        fn run(registers: &mut Registers, op: &Op, mask: u32) {
            $(let $immediate = op.immediate;)?
            let [destination, $($arg,)* ..] = op.slots;
            $(let $arg = <$ty>::source(registers, $arg);)*
            let values = $crate::lanes::per_lane(#[inline(always)] |lane| -> $result {
                $(let $arg = <$ty>::lane($arg, lane);)*
                $body
            });
            <$result>::write(registers, destination, mask | op.spare_lanes, &values);
        }
        // An x86 without AVX2 is too rare to be worth compiling every unrolled loop twice.
        #[cfg(target_arch = "x86_64")]
        let portable = $crate::lanes::sparse!($($immediate,)? |$($arg: $ty),*| -> $result $body).run;
        #[cfg(not(target_arch = "x86_64"))]
        let portable = run;
        let run = $crate::lanes::tuned!(run, else portable, fn(registers: &mut Registers, op: &Op, mask: u32));
        let steps = if size_of::<$result>() == 8 $(|| size_of::<$ty>() == 8)* { 2 } else { 1 };
        Routine { run, types: &[<$result>::TYPE, $(<$ty>::TYPE),*], steps }
    }};
}

/// Like [`dense`], but visits only the active lanes, for formulas that are slow or rare.
macro_rules! sparse {
    ($($immediate:ident,)? |$($arg:ident: $ty:ty),*| -> $result:ty $body:block) => {{
        use $crate::lanes::{Registers, Routine, Value};
        fn run(registers: &mut Registers, op: &$crate::program::Op, mask: u32) {
            $(let $immediate = op.immediate;)?
            let [destination, $($arg,)* ..] = op.slots;
            for lane in $crate::lanes::each_lane(mask) {
                $(let $arg = <$ty>::get(registers, $arg, lane);)*
                <$result>::set(registers, destination, lane, $body);
            }
        }
        Routine { run, types: &[<$result>::TYPE, $(<$ty>::TYPE),*], steps: 32 }
    }};
}

/// Evaluates `$body` with `$name` standing for the Rust type that matches `$ty`, or gives `None`.
macro_rules! for_type {
    ($ty:expr, $name:ident in [$($($pattern:ident)|+: $rust:ty),*], $body:expr) => {
        match $ty {
            $($($crate::syntax::Type::$pattern)|+ => {
                type $name = $rust;
                Some($body)
            })*
            _ => None,
        }
    };
}

pub(crate) use {dense, for_type, sparse, tuned};
