//! Many small linear systems, by Gaussian elimination. Pivoting indexes the matrix by its own values.

use warpsmith_device::{kernel, thread};

const N: usize = 4;

/// Each row is its coefficients and then its right-hand side.
pub type System = [[f32; N + 1]; N];

pub fn solution(system: &System) -> [f32; N] {
    let mut rows = *system;
    for column in 0..N {
        let mut pivot = column;
        for row in column + 1..N {
            if rows[row][column].abs() > rows[pivot][column].abs() {
                pivot = row;
            }
        }
        rows.swap(column, pivot);
        let top = rows[column];
        for row in &mut rows[column + 1..] {
            let factor = row[column] / top[column];
            for (element, above) in row.iter_mut().zip(&top) {
                *element -= factor * above;
            }
        }
    }
    let mut unknowns = [0.0; N];
    for row in (0..N).rev() {
        let known: f32 = (row + 1..N).map(|column| rows[row][column] * unknowns[column]).sum();
        unknowns[row] = (rows[row][N] - known) / rows[row][row];
    }
    unknowns
}

/// # Safety
/// `solutions` has an element for each system.
#[kernel(max_threads = 128)]
pub unsafe fn solve(systems: &[System], solutions: *mut [f32; N]) {
    let i = thread::global_index();
    if let Some(system) = systems.get(i) {
        // SAFETY: the element exists, and no other thread has this index.
        unsafe { solutions.add(i).write(solution(system)) };
    }
}
