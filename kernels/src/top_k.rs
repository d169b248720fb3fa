//! The largest values of each column of a matrix, kept in a small sorted array.

use warpsmith_device::{Out, kernel};

const K: usize = 8;

struct Leaders([u32; K]);

impl Leaders {
    fn offer(&mut self, mut value: u32) {
        if value > self.0[K - 1] {
            for leader in &mut self.0 {
                (*leader, value) = (value.max(*leader), value.min(*leader));
            }
        }
    }
}

/// In descending order. Neighbouring threads take neighbouring columns, so that their reads coalesce.
pub fn largest(matrix: &[u32], width: usize, column: usize) -> [u32; K] {
    let mut leaders = Leaders([0; K]);
    let mut at = column;
    while let Some(&value) = matrix.get(at) {
        leaders.offer(value);
        at += width;
    }
    leaders.0
}

/// The matrix has a column for each result.
#[kernel(max_threads = 128)]
pub fn top_k(matrix: &[u32], mut results: Out<[u32; K]>) {
    let width = results.len();
    if let Some((column, result)) = results.get_mut() {
        *result = largest(matrix, width, column);
    }
}
