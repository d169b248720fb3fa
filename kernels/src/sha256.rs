//! SHA-256 of many one-block messages. The schedule's indices become constants only once the rounds are unrolled.

use warpsmith_device::{kernel, thread};

/// The first 32 fractional bits of the `degree`th roots of the first `N` primes, as FIPS 180-4 defines its constants.
const fn roots_of_primes<const N: usize>(degree: u32) -> [u32; N] {
    let (mut roots, mut found, mut candidate) = ([0; N], 0, 2u128);
    while found < N {
        let mut divisor = 2;
        while candidate % divisor != 0 {
            divisor += 1;
        }
        if divisor == candidate {
            let (mut root, mut bit) = (0u128, 1 << 36);
            while bit != 0 {
                if (root | bit).pow(degree) <= candidate << (32 * degree) {
                    root |= bit;
                }
                bit >>= 1;
            }
            roots[found] = root as u32;
            found += 1;
        }
        candidate += 1;
    }
    roots
}

const INITIAL: [u32; 8] = roots_of_primes(2);
static ROUND_CONSTANTS: [u32; 64] = roots_of_primes(3);

fn round(state: &mut [u32; 8], word: u32) {
    let [a, b, c, d, e, f, g, h] = *state;
    let first = (e.rotate_right(6) ^ e.rotate_right(11) ^ e.rotate_right(25))
        .wrapping_add(e & f ^ !e & g)
        .wrapping_add(h)
        .wrapping_add(word);
    let second =
        (a.rotate_right(2) ^ a.rotate_right(13) ^ a.rotate_right(22)).wrapping_add(a & b ^ a & c ^ b & c);
    *state = [first.wrapping_add(second), a, b, c, d.wrapping_add(first), e, f, g];
}

/// The digest of one padded block.
pub fn digest(block: &[u32; 16]) -> [u32; 8] {
    let (mut schedule, mut state) = (*block, INITIAL);
    for (i, constant) in ROUND_CONSTANTS.iter().enumerate() {
        if i >= 16 {
            let (early, late) = (schedule[(i + 1) % 16], schedule[(i + 14) % 16]);
            schedule[i % 16] = schedule[i % 16]
                .wrapping_add(early.rotate_right(7) ^ early.rotate_right(18) ^ early >> 3)
                .wrapping_add(schedule[(i + 9) % 16])
                .wrapping_add(late.rotate_right(17) ^ late.rotate_right(19) ^ late >> 10);
        }
        round(&mut state, schedule[i % 16].wrapping_add(*constant));
    }
    let mut digest = state;
    for (word, initial) in digest.iter_mut().zip(&INITIAL) {
        *word = word.wrapping_add(*initial);
    }
    digest
}

/// # Safety
/// `digests` has an element for each block.
#[kernel(max_threads = 128)]
pub unsafe fn sha256(blocks: &[[u32; 16]], digests: *mut [u32; 8]) {
    let i = thread::global_index();
    if let Some(block) = blocks.get(i) {
        // SAFETY: the element exists, and no other thread has this index.
        unsafe { digests.add(i).write(digest(block)) };
    }
}
