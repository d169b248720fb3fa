//! Two kernels that do one thing as fast as the card can, to set the others' rates against.

use warpsmith_device::vector::Vec4;
use warpsmith_device::{Out, kernel};

/// How many multiply-adds each step of [`multiply_add`] has. They do not wait for one another.
pub const CHAINS: usize = 8;
pub const STEPS: usize = 32;

#[kernel(max_threads = 256)]
pub fn copy(from: &[Vec4<u32>], mut to: Out<Vec4<u32>>) {
    if let Some((i, element)) = to.get_mut() {
        *element = from[i];
    }
}

pub fn iterate(start: f32, factor: f32, rounds: u32) -> f32 {
    let mut chains: [f32; CHAINS] = std::array::from_fn(|i| start + i as f32);
    for _ in 0..rounds {
        for _ in 0..STEPS {
            warpsmith_device::hint::unroll();
            chains = chains.map(|value| value.mul_add(factor, 1.0));
        }
    }
    chains.iter().sum()
}

#[kernel(max_threads = 256)]
pub fn multiply_add(factor: f32, rounds: u32, mut values: Out<f32>) {
    if let Some((_, value)) = values.get_mut() {
        *value = iterate(*value, factor, rounds);
    }
}
