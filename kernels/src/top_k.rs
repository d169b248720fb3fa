//! The largest values of each column of a matrix, kept in a small sorted array.

use warpsmith_device::{kernel, thread};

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
    for &value in matrix[column..].iter().step_by(width) {
        leaders.offer(value);
    }
    leaders.0
}

/// # Safety
/// `results` has `width` elements.
#[kernel(max_threads = 128)]
pub unsafe fn top_k(matrix: &[u32], width: usize, results: *mut [u32; K]) {
    let column = thread::global_index();
    if column < width {
        // SAFETY: the element exists, and no other thread has this index.
        unsafe { results.add(column).write(largest(matrix, width, column)) };
    }
}
