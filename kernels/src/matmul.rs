//! A matrix product. A block stages slabs of both operands in shared memory, and each thread keeps a 4×4 patch of
//! the result in registers.

use std::array::from_fn;

use warpsmith_device::thread::Dim3;
use warpsmith_device::{OutTiles, block, kernel, shared, thread};

/// The side of a block, and the depth of a slab.
const SIDE: usize = 16;
const PATCH: usize = 4;
const TILE: usize = SIDE * PATCH;

/// `product = a b`, where `a` has `depth` columns. Needs a block for each tile, sides that are multiples of 64, and
/// a depth that is a multiple of 16.
#[kernel(max_threads = 256)]
pub fn matmul(a: &[f32], b: &[f32], depth: usize, mut product: OutTiles<f32, TILE, TILE>) {
    assert!(thread::block_size() == Dim3 { x: SIDE as u32, y: SIDE as u32, z: 1 });
    let (of_a, of_b) = (shared![f32; TILE, SIDE], shared![f32; SIDE, TILE]);
    let (x, y) = (thread::index().x as usize, thread::index().y as usize);
    let [width, _] = product.size();
    let Some(mut tile) = product.get_mut() else { return };
    let [left, top] = tile.origin();
    let mut sums = [[0.0; PATCH]; PATCH];
    for slab in 0..depth / SIDE {
        let start = slab * SIDE;
        for step in 0..PATCH {
            of_a[y + step * SIDE][x].set(a[(top + y + step * SIDE) * depth + start + x]);
            of_b[y][x + step * SIDE].set(b[(start + y) * width + left + x + step * SIDE]);
        }
        block::sync();
        for (k, of_b) in of_b.iter().enumerate() {
            warpsmith_device::hint::unroll();
            let column: [f32; PATCH] = from_fn(|j| of_a[y + j * SIDE][k].get());
            let row: [f32; PATCH] = from_fn(|i| of_b[x + i * SIDE].get());
            for (sums, from_a) in sums.iter_mut().zip(column) {
                for (sum, from_b) in sums.iter_mut().zip(row) {
                    *sum += from_a * from_b;
                }
            }
        }
        block::sync();
    }
    for (j, sums) in sums.iter().enumerate() {
        for (i, &sum) in sums.iter().enumerate() {
            if let Some(element) = tile.step_mut([i, j]) {
                *element = sum;
            }
        }
    }
}
