//! A matrix transpose. Tiles pass through shared memory, so that both the reads and the writes of a warp are
//! neighbours; a spare column keeps the tile's columns in different banks.

use warpsmith_device::thread::Dim3;
use warpsmith_device::{OutTiles, block, kernel, shared, thread};

const TILE: usize = 32;
const BLOCK_ROWS: usize = 8;

/// Needs a block for each tile of the output.
#[kernel(max_threads = 256)]
pub fn transpose(input: &[f32], mut output: OutTiles<f32, TILE, TILE>) {
    assert!(thread::block_size() == Dim3 { x: TILE as u32, y: BLOCK_ROWS as u32, z: 1 });
    let staged = shared![f32; TILE, TILE + 1];
    let (x, y) = (thread::index().x as usize, thread::index().y as usize);
    let [width, height] = output.size();
    let Some(mut tile) = output.get_mut() else { return };
    let [left, top] = tile.origin();
    // All loads start before any is used, or each would wait for the one before it behind its bounds check.
    let mine: [f32; TILE / BLOCK_ROWS] = std::array::from_fn(|step| {
        let row = left + y + step * BLOCK_ROWS;
        if row < width && top + x < height { input[row * height + top + x] } else { 0.0 }
    });
    for (step, value) in mine.into_iter().enumerate() {
        staged[y + step * BLOCK_ROWS][x].set(value);
    }
    block::sync();
    for step in 0..TILE / BLOCK_ROWS {
        if let Some(element) = tile.step_mut([0, step]) {
            *element = staged[x][y + step * BLOCK_ROWS].get();
        }
    }
}
