//! Counts what a warp's access would cost a GPU's memory system.
//!
//! Each access is aligned to its size, so two of them either coincide in their words or are disjoint.

use crate::lanes::{LANES, each_lane, has_lane, mask_of, per_lane};

/// Calls `visit` once for each distinct key of the lanes in `mask`.
#[inline(always)]
fn each_distinct(keys: &[u32; LANES], mut mask: u32, mut visit: impl FnMut(u32)) {
    while mask != 0 {
        let key = keys[mask.trailing_zeros() as usize % LANES];
        mask &= !mask_of(|lane| keys[lane] == key);
        visit(key);
    }
}

#[inline(always)]
fn count_distinct(keys: &[u32; LANES], mask: u32) -> u64 {
    let (mut least, mut most) = (u32::MAX, 0);
    for &key in keys {
        (least, most) = (least.min(key), most.max(key));
    }
    // Keys that lie close together fit in a bit set. An idle lane repeats another's, and adds none.
    if most - least < u32::BITS {
        let mut seen = 0u32;
        for key in keys {
            seen |= 1u32.wrapping_shl(key.wrapping_sub(least));
        }
        return seen.count_ones().into();
    }
    // So that a stride costs one pass: where keys never fall, each rise is a new one.
    let mut before = *keys;
    before[1..].copy_from_slice(&keys[..LANES - 1]);
    let is_prefix = mask & mask.wrapping_add(1) == 0;
    if is_prefix && mask & mask_of(|lane| keys[lane] < before[lane]) == 0 {
        return u64::from((mask & mask_of(|lane| keys[lane] != before[lane])).count_ones()) + 1;
    }
    let (mut count, mut latest, mut is_sorted) = (0, None, true);
    for lane in each_lane(mask) {
        count += u64::from(latest != Some(keys[lane]));
        is_sorted &= latest.replace(keys[lane]) <= Some(keys[lane]);
    }
    if !is_sorted {
        count = 0;
        each_distinct(keys, mask, |_| count += 1);
    }
    count
}

/// The 128-byte lines touched in one buffer.
#[inline(always)]
pub(super) fn global(offsets: &[u32; LANES], mask: u32) -> u64 {
    count_distinct(&per_lane(|lane| offsets[lane] / 128), mask)
}

/// Word `n` of all 32 lanes makes one line, so this is the number of distinct first words.
#[inline(always)]
pub(super) fn local(offsets: &[u32; LANES], mask: u32) -> u64 {
    count_distinct(&per_lane(|lane| offsets[lane] / 4), mask)
}

/// A bank serves one word in a pass, to any number of lanes. The later words of a wide access
/// conflict exactly as its first ones do, in other banks, so the first ones decide.
#[inline(always)]
pub(super) fn shared(offsets: &[u32; LANES], mask: u32) -> u64 {
    let words = per_lane(|lane| offsets[lane] / 4);
    let mut banks = 0;
    for (lane, word) in words.iter().enumerate() {
        banks |= u32::from(has_lane(mask, lane)) << (word % 32);
    }
    if banks.count_ones() == mask.count_ones() {
        return 1;
    }
    let mut passes = [0u8; 32];
    each_distinct(&words, mask, |word| passes[word as usize % 32] += 1);
    passes.into_iter().max().unwrap_or(0).into()
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn the_shortcuts_agree_with_sets() {
        let mut seed = 1u64;
        let mut random = || {
            seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            (seed >> 32) as u32
        };
        for round in 0..3000 {
            let mask = [u32::MAX, u32::MAX >> (random() % 32), random() | 1 << 31][round % 3];
            let mut keys = per_lane(|_| random() % [3, 33, 70, 5000][round % 4]);
            if round % 5 < 2 {
                keys.sort_unstable();
            }
            let keys = per_lane(|lane| {
                keys[if has_lane(mask, lane) { lane } else { mask.trailing_zeros() as usize }]
            });
            let distinct: BTreeSet<_> = keys.into_iter().collect();
            assert_eq!(count_distinct(&keys, mask), distinct.len() as u64, "{keys:?} {mask:x}");
            let worst_bank =
                (0..32).map(|bank| distinct.iter().filter(|&word| word % 32 == bank).count() as u64).max();
            assert_eq!(Some(shared(&keys.map(|word| 4 * word), mask)), worst_bank, "{keys:?} {mask:x}");
        }
    }
}
