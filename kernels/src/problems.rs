//! Seeded inputs for each kernel, and its results on the CPU.

use std::array::from_fn;

use bytemuck::{Pod, cast_slice};
use fastrand::Rng;
use rayon::prelude::*;

use crate::nearest::{Bounds, Point};
use crate::{Input, Problem, Size};

/// The height of the matrices whose columns are summed up.
const ROWS: usize = 128;

fn pick(size: Size, small: usize, large: usize) -> usize {
    if size == Size::Small { small } else { large }
}

fn random<T>(count: usize, mut element: impl FnMut(&mut Rng) -> T) -> Vec<T> {
    let mut rng = Rng::with_seed(count as u64);
    (0..count).map(|_| element(&mut rng)).collect()
}

fn number(value: usize) -> Vec<Input> {
    vec![Input { bytes: (value as u64).to_le_bytes().into(), is_buffer: false }]
}

/// A slice is two parameters: its address and its length.
fn slice<T: Pod>(elements: &[T]) -> Vec<Input> {
    let mut inputs = vec![Input { bytes: cast_slice(elements).into(), is_buffer: true }];
    inputs.extend(number(elements.len()));
    inputs
}

fn problem<T: Pod + Send, const N: usize>(
    inputs: [Vec<Input>; N],
    threads: usize,
    result: impl Fn(usize) -> T + Send + Sync,
) -> Problem {
    let results: Vec<T> = (0..threads).into_par_iter().map(result).collect();
    Problem {
        threads: threads as u32,
        inputs: inputs.into_iter().flatten().collect(),
        expected: cast_slice(&results).into(),
    }
}

pub(crate) fn nbody(size: Size) -> Problem {
    // All pairs of enough particles to fill a GPU would keep the CPU's reference busy for a minute.
    let particles = random(pick(size, 250, 1 << 18), |rng| from_fn(|_| rng.f32()));
    let bodies = &particles[..pick(size, 250, 1 << 10)];
    problem([slice(&particles), slice(bodies)], particles.len(), |i| {
        crate::nbody::acceleration(&particles[i], bodies)
    })
}

pub(crate) fn median(size: Size) -> Problem {
    let width = pick(size, 60, 4096);
    let image = random(width * width, |rng| rng.u32(..256));
    problem([slice(&image), number(width)], image.len(), |i| crate::median::filtered(&image, width, i))
}

pub(crate) fn sha256(size: Size) -> Problem {
    let blocks = random(pick(size, 1000, 1 << 21), |rng| from_fn(|_| rng.u32(..)));
    problem([slice(&blocks)], blocks.len(), |i| crate::sha256::digest(&blocks[i]))
}

pub(crate) fn top_k(size: Size) -> Problem {
    let width = pick(size, 500, 1 << 18);
    let matrix = random(width * ROWS, |rng| rng.u32(..));
    problem([slice(&matrix), number(width)], width, |column| crate::top_k::largest(&matrix, width, column))
}

pub(crate) fn solve(size: Size) -> Problem {
    // One large coefficient in each row and column makes a system regular, and its place makes lanes pivot differently.
    let systems = random(pick(size, 1000, 1 << 21), |rng| {
        let mut rows: crate::solve::System =
            from_fn(|row| from_fn(|column| rng.f32() + if row == column { 4.0 } else { 0.0 }));
        rng.shuffle(&mut rows);
        rows
    });
    problem([slice(&systems)], systems.len(), |i| crate::solve::solution(&systems[i]))
}

pub(crate) fn histogram(size: Size) -> Problem {
    let width = pick(size, 500, 1 << 18);
    let matrix = random(width * ROWS, |rng| rng.u32(..));
    problem([slice(&matrix), number(width)], width, |column| {
        let mut result = [0; _];
        crate::histogram::summarise(&matrix, width, column, &mut result);
        result
    })
}

pub(crate) fn nearest(size: Size) -> Problem {
    let tree = hierarchy(points(pick(size, 1 << 8, 1 << 14)));
    let queries = points(pick(size, 500, 1 << 20));
    problem([slice(&tree), slice(&queries)], queries.len(), |i| {
        crate::nearest::nearest_leaf(&tree, &queries[i])
    })
}

pub(crate) fn points(count: usize) -> Vec<Point> {
    random(count, |rng| from_fn(|_| rng.f32()))
}

/// A complete tree over a power of two of points, each level split at the median of the next axis.
pub(crate) fn hierarchy(mut points: Vec<Point>) -> Vec<Bounds> {
    let leaves = points.len();
    for level in 0..leaves.ilog2() as usize {
        for part in points.chunks_mut(leaves >> level) {
            part.sort_by(|a, b| a[level % 3].total_cmp(&b[level % 3]));
        }
    }
    let mut tree = vec![Bounds::default(); leaves];
    tree.extend(points.into_iter().map(|point| [point; 2]));
    for node in (1..leaves).rev() {
        let ([left_low, left_high], [right_low, right_high]) = (tree[2 * node], tree[2 * node + 1]);
        tree[node] = [
            from_fn(|axis| left_low[axis].min(right_low[axis])),
            from_fn(|axis| left_high[axis].max(right_high[axis])),
        ];
    }
    tree
}
