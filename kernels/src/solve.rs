//! Many small linear systems, by Gaussian elimination. Pivoting indexes the matrix by its own values.

use warpsmith_device::{Out, kernel};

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

#[kernel(max_threads = 128)]
pub fn solve(systems: &[System], mut solutions: Out<[f32; N]>) {
    if let Some((i, unknowns)) = solutions.get_mut() {
        *unknowns = solution(&systems[i]);
    }
}
