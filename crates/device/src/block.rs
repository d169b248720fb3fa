//! Barriers, votes and reductions over the threads of a block.
//!
//! Every thread of the block that has not returned must make each call. Otherwise a GPU may hang, and the
//! simulator says where.

use crate::{AnyBits, thread, warp};

/// Waits for the block's threads, and makes what they wrote before visible: CUDA's `__syncthreads`.
#[inline(always)]
pub fn sync() {
    intrinsic!("nvvm.barrier0", () -> (), ())
}

/// A [`sync`] that tells whether the condition holds in every thread.
#[inline(always)]
pub fn all(condition: bool) -> bool {
    intrinsic!("nvvm.barrier0.and", (condition as u32 => u32) -> u32, condition as u32) != 0
}

/// A [`sync`] that tells whether the condition holds in any thread.
#[inline(always)]
pub fn any(condition: bool) -> bool {
    intrinsic!("nvvm.barrier0.or", (condition as u32 => u32) -> u32, condition as u32) != 0
}

/// A [`sync`] that counts the threads in which the condition holds.
#[inline(always)]
pub fn count(condition: bool) -> u32 {
    intrinsic!("nvvm.barrier0.popc", (condition as u32 => u32) -> u32, condition as u32)
}

/// Combines the values of all the block's threads, in their order, and gives each the result.
///
/// `combine` must be associative. The block may have any shape, and none of its threads may have returned.
/// This takes two barriers, and shared memory for 33 values.
#[inline(always)]
pub fn reduce<T: AnyBits>(value: T, combine: impl Fn(T, T) -> T) -> T {
    let (of_warps, of_block) = (crate::shared![T; 32], crate::shared![T]);
    let (rank, threads) = (thread::rank_in_block(), thread::count_in_block());
    let (lane, warp) = (rank % warp::SIZE, rank / warp::SIZE);
    let of_warp = fold_down(value, lane, (threads - warp * warp::SIZE).min(warp::SIZE), &combine);
    if lane == 0 {
        of_warps[warp as usize % 32].set(of_warp);
    }
    sync();
    if warp == 0 {
        let warps = threads.div_ceil(warp::SIZE);
        let total = fold_down(of_warps[lane.min(warps - 1) as usize % 32].get(), lane, warps, &combine);
        if lane == 0 {
            of_block.set(total);
        }
    }
    sync();
    of_block.get()
}

/// Leaves in lane 0 the combination of the first `lanes` lanes, and reads from no other.
#[inline(always)]
fn fold_down<T: AnyBits>(mut value: T, lane: u32, lanes: u32, combine: &impl Fn(T, T) -> T) -> T {
    for step in 0..5 {
        let source = lane + (1 << step);
        let other = warp::shuffle(value, source.min(lanes - 1));
        if source < lanes {
            value = combine(value, other);
        }
    }
    value
}
