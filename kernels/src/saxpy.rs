//! `y = a x + y`. Memory bandwidth is all that limits it.

use warpsmith_device::{Out, kernel};

#[kernel(max_threads = 256)]
pub fn saxpy(a: f32, x: &[f32], y: Out<f32>) {
    for (i, y) in y {
        *y += a * x[i];
    }
}
