//! Counts what a warp's access would cost a GPU's memory system.
//!
//! Each access is aligned to its size, so two of them either coincide in their words or are disjoint.

use crate::lanes::{LANES, each_lane, mask_of, per_lane};

/// Calls `visit` once for each distinct key of the lanes in `mask`.
#[inline(always)]
fn each_distinct(keys: &[u32; LANES], mut mask: u32, mut visit: impl FnMut(u32)) {
    while mask != 0 {
        let key = keys[mask.trailing_zeros() as usize % LANES];
        mask &= !mask_of(|lane| keys[lane] == key);
        visit(key);
    }
}

/// Whether the keys never fall from one lane to the next, and if so how many distinct ones there are.
#[inline(always)]
fn count_if_sorted(keys: &[u32; LANES]) -> Option<u64> {
    let (mut falls, mut rises) = (0, 0);
    for lane in 1..LANES {
        falls += u32::from(keys[lane] < keys[lane - 1]);
        rises += u32::from(keys[lane] > keys[lane - 1]);
    }
    (falls == 0).then_some(u64::from(rises) + 1)
}

#[inline(always)]
fn count_distinct(keys: &[u32; LANES], mask: u32) -> u64 {
    if let Some(count) = (mask == u32::MAX).then(|| count_if_sorted(keys)).flatten() {
        return count;
    }
    let mut count = 0;
    each_distinct(keys, mask, |_| count += 1);
    count
}

/// The 128-byte lines touched in one buffer.
#[inline(always)]
pub(super) fn global(offsets: &[u32; LANES], mask: u32) -> u64 {
    count_distinct(&per_lane(|lane| offsets[lane] / 128), mask)
}

/// Word `n` of all 32 lanes makes one line, so this is the number of distinct words.
#[inline(always)]
pub(super) fn local(offsets: &[u32; LANES], mask: u32, size_bytes: u32) -> u64 {
    count_distinct(&per_lane(|lane| offsets[lane] / 4), mask) * u64::from(size_bytes.div_ceil(4))
}

/// A bank serves one word in a pass, to any number of lanes. The later words of a wide access
/// conflict exactly as its first ones do, in other banks, so the first ones decide.
#[inline(always)]
pub(super) fn shared(offsets: &[u32; LANES], mask: u32) -> u64 {
    let words = per_lane(|lane| offsets[lane] / 4);
    let banks = each_lane(mask).fold(0u32, |banks, lane| banks | 1 << (words[lane] % 32));
    if banks.count_ones() == mask.count_ones() {
        return 1;
    }
    let mut passes = [0u8; 32];
    each_distinct(&words, mask, |word| passes[word as usize % 32] += 1);
    passes.into_iter().max().unwrap_or(0).into()
}
