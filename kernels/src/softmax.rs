//! The softmax of each row of a matrix. A block takes a row, and reads it three times; the cache serves two.

use warpsmith_device::thread::Dim3;
use warpsmith_device::{OutRows, block, kernel, thread};

const THREADS: u32 = 256;

#[kernel(max_threads = THREADS)]
pub fn softmax(scores: &[f32], probabilities: OutRows<f32>) {
    // Knowing the block's shape, the compiler drops the reduction's care for partial warps.
    assert!(thread::block_size() == Dim3 { x: THREADS, y: 1, z: 1 });
    let [width, _] = probabilities.size();
    for row in probabilities {
        let scores = &scores[row.index() * width..][..width];
        let mine = || thread::block_stride(width).map(|x| scores[x]);
        let greatest = block::reduce(mine().fold(f32::MIN, f32::max), f32::max);
        let total = block::reduce(mine().map(|score| (score - greatest).exp()).sum::<f32>(), |a, b| a + b);
        let scale = total.recip();
        for (x, probability) in row {
            *probability = (scores[x] - greatest).exp() * scale;
        }
    }
}
