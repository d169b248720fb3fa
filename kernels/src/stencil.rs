//! A 3×3 stencil, such as a step of diffusion or a blur. The weights arrive by value.

use warpsmith_device::{Out2d, kernel};

pub type Weights = [[f32; 3]; 3];

/// Past an edge the grid repeats its last cell.
pub fn weighted(grid: &[f32], [width, height]: [usize; 2], [x, y]: [usize; 2], weights: &Weights) -> f32 {
    let columns = [x.saturating_sub(1), x, (x + 1).min(width - 1)];
    let rows = [y.saturating_sub(1), y, (y + 1).min(height - 1)];
    let mut sum = 0.0;
    for (y, weights) in rows.into_iter().zip(weights) {
        let row = &grid[y * width..][..width];
        for (x, weight) in columns.into_iter().zip(weights) {
            sum += weight * row[x];
        }
    }
    sum
}

#[kernel(max_threads = 256)]
pub fn stencil(grid: &[f32], weights: Weights, mut next: Out2d<f32>) {
    let size = next.size();
    if let Some((at, cell)) = next.get_mut() {
        *cell = weighted(grid, size, at, &weights);
    }
}
