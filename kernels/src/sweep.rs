//! What an indexed array costs in each place: by its size in words, by whether the lanes of a warp index it alike,
//! and by whether it is only read or also updated. The cost model's constants can be checked against these.

use warpsmith_device::{Out, kernel};

/// A chain of `steps` accesses, with as little else as will keep them from being folded away.
pub fn walk<const WORDS: usize, const APART: bool, const UPDATES: bool>(
    seed: u32,
    steps: u32,
    factor: u32,
) -> u32 {
    let mut words: [u32; WORDS] = std::array::from_fn(|i| seed.rotate_left(i as u32) ^ i as u32);
    let (mut own, mut common) = (seed, factor);
    for _ in 0..steps {
        common = common.wrapping_mul(factor);
        let word = &mut words[(if APART { own } else { common } >> 16) as usize % WORDS];
        own = own.wrapping_mul(factor).wrapping_add(*word);
        if UPDATES {
            *word = own;
        }
    }
    own
}

#[kernel(max_threads = 128, instances(
    read_alike_4 = <4, false, false>,
    read_alike_16 = <16, false, false>,
    read_alike_32 = <32, false, false>,
    read_alike_64 = <64, false, false>,
    read_apart_4 = <4, true, false>,
    read_apart_16 = <16, true, false>,
    read_apart_32 = <32, true, false>,
    read_apart_64 = <64, true, false>,
    update_alike_4 = <4, false, true>,
    update_alike_16 = <16, false, true>,
    update_alike_32 = <32, false, true>,
    update_alike_64 = <64, false, true>,
    update_apart_4 = <4, true, true>,
    update_apart_16 = <16, true, true>,
    update_apart_32 = <32, true, true>,
    update_apart_64 = <64, true, true>,
))]
pub fn sweep<const WORDS: usize, const APART: bool, const UPDATES: bool>(
    steps: u32,
    factor: u32,
    mut seeds: Out<u32>,
) {
    if let Some((_, seed)) = seeds.get_mut() {
        *seed = walk::<WORDS, APART, UPDATES>(*seed, steps, factor);
    }
}
