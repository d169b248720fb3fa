//! A histogram and the range of each column of a matrix. The bins are indexed by the data, and share a
//! struct with plain numbers.

use warpsmith_device::{Out, kernel};

const BINS: usize = 14;

struct Summary {
    least: u32,
    most: u32,
    counts: [u32; BINS],
}

impl Summary {
    fn add(&mut self, value: u32) {
        self.least = self.least.min(value);
        self.most = self.most.max(value);
        self.counts[((u64::from(value) * BINS as u64) >> 32) as usize] += 1;
    }
}

/// The least value, the greatest, and the counts in equal parts of the range of `u32`.
pub fn summarise(matrix: &[u32], width: usize, column: usize, result: &mut [u32; 2 + BINS]) {
    let mut summary = Summary { least: u32::MAX, most: 0, counts: [0; BINS] };
    let mut at = column;
    while let Some(&value) = matrix.get(at) {
        summary.add(value);
        at += width;
    }
    (result[0], result[1]) = (summary.least, summary.most);
    result[2..].copy_from_slice(&summary.counts);
}

/// The matrix has a column for each result.
#[kernel(max_threads = 128)]
pub fn histogram(matrix: &[u32], mut results: Out<[u32; 2 + BINS]>) {
    let width = results.len();
    if let Some((column, result)) = results.get_mut() {
        summarise(matrix, width, column, result);
    }
}
