//! The sum of an array: each thread adds its share, each block combines its threads, and an atomic the blocks.

use warpsmith_device::thread::Dim3;
use warpsmith_device::vector::Vec4;
use warpsmith_device::{Atomic, Ordering, block, kernel, thread};

const THREADS: u32 = 256;

#[kernel(max_threads = THREADS)]
pub fn reduce(values: &[Vec4<f32>], total: &Atomic<f32>) {
    // Knowing the block's shape, the compiler drops the reduction's care for partial warps.
    assert!(thread::block_size() == Dim3 { x: THREADS, y: 1, z: 1 });
    let mut sums = Vec4::splat(0.0);
    for i in thread::grid_stride(values.len()) {
        sums += values[i];
    }
    let of_block = block::reduce((sums.x + sums.y) + (sums.z + sums.w), |a, b| a + b);
    if thread::rank_in_block() == 0 {
        total.fetch_add(of_block, Ordering::Relaxed);
    }
}
