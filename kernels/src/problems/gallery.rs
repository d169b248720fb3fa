//! Work for the kernels that do something useful. Where a kernel allows it, the small sizes leave threads over.

use std::array::from_fn;

use warpsmith_device::vector::Vec4;

use super::{Problem, Size, each, random, scene};

/// The height of the matrices whose columns are summed up.
const ROWS: usize = 128;

fn floats(count: usize) -> Vec<f32> {
    random(count, |rng| rng.f32())
}

/// With a thread for each cell of a grid, whose result is `cell`.
fn over_grid<T: Send>(
    size @ [width, height]: [usize; 2],
    cell: impl Fn([usize; 2]) -> T + Sync,
) -> (Problem, Vec<T>) {
    (Problem::tiled(size, [32, 8], [32, 8]), each(width * height, |i| cell([i % width, i / width])))
}

pub(crate) fn saxpy(size: Size) -> Problem {
    let (a, len) = (1.7, size.pick(10_000, 1 << 26));
    let both = floats(2 * len);
    let (x, y) = both.split_at(len);
    let launch = Problem::linear(len / 4, 256).value(a).slice(x);
    launch.updated(y, &each(len, |i| y[i] + a * x[i]), [len]).within(1e-6).bound_by_memory(4 * len)
}

pub(crate) fn reduce(size: Size) -> Problem {
    let values: Vec<[f32; 4]> = random(size.pick(20_000, 1 << 24), |rng| from_fn(|_| rng.f32()));
    let total: f64 = values.as_flattened().iter().copied().map(f64::from).sum();
    let launch = Problem::linear(values.len() / 16, 256).slice(&values).updated(&[0.0], &[total as f32], []);
    Problem { rounds_differently: true, ..launch.within(2e-5).bound_by_memory(0) }
}

pub(crate) fn scan(size: Size) -> Problem {
    let [width, height] = size.pick([1000, 4], [2048, 8192]);
    let values: Vec<[u32; 4]> = random(width * height, |rng| from_fn(|_| rng.u32(..)));
    let mut sums = values.clone();
    for row in sums.as_flattened_mut().chunks_mut(4 * width) {
        (1..row.len()).for_each(|x| row[x] = row[x].wrapping_add(row[x - 1]));
    }
    Problem::linear(256 * height, 256).slice(&values).result(&sums, [width, height]).bound_by_memory(0)
}

pub(crate) fn transpose(size: Size) -> Problem {
    let sides @ [width, height] = size.pick([120, 90], [8192, 8192]);
    let input = floats(width * height);
    let output = each(input.len(), |i| input[i % width * height + i / width]);
    Problem::tiled(sides, [32, 32], [32, 8]).slice(&input).result(&output, sides).bound_by_memory(0)
}

pub(crate) fn matmul(size: Size) -> Problem {
    let [width, height, depth] = size.pick([128, 64, 96], [4096, 2048, 1024]);
    let (a, b) = (floats(height * depth), floats(depth * width));
    let rows = each(height, |y| {
        let mut row = vec![0.0; width];
        for (from_a, of_b) in a[y * depth..][..depth].iter().zip(b.chunks(width)) {
            row.iter_mut().zip(of_b).for_each(|(sum, from_b)| *sum += from_a * from_b);
        }
        row
    });
    let launch = Problem::tiled([width, height], [64, 64], [16, 16]).slice(&a).slice(&b).sizes([depth]);
    launch
        .result(&rows.concat(), [width, height])
        .within(1e-5)
        .bound_by_arithmetic(2 * width * height * depth)
}

pub(crate) fn stencil(size: Size) -> Problem {
    let sides @ [width, height] = size.pick([60, 45], [8192, 4096]);
    let (grid, weights) = (floats(width * height), [[0.04, 0.1, 0.06], [0.12, 0.4, 0.08], [0.03, 0.1, 0.07]]);
    let (launch, next) = over_grid(sides, |at| crate::stencil::weighted(&grid, sides, at, &weights));
    launch.slice(&grid).value(weights).result(&next, sides).within(1e-6).bound_by_memory(0)
}

pub(crate) fn softmax(size: Size) -> Problem {
    let [width, height] = size.pick([4000, 3], [4096, 8192]);
    let scores = random(width * height, |rng| 8.0 * rng.f32());
    let rows = each(height, |y| {
        let powers = || scores[y * width..][..width].iter().map(|&score| f64::from(score).exp());
        let total: f64 = powers().sum();
        powers().map(|power| (power / total) as f32).collect::<Vec<_>>()
    });
    let launch = Problem::linear(256 * height, 256).slice(&scores).result(&rows.concat(), [width, height]);
    Problem { rounds_differently: true, ..launch.within(1e-5).bound_by_memory(0) }
}

pub(crate) fn nbody(size: Size) -> Problem {
    // All pairs of enough particles to fill a GPU would keep the CPU's reference busy for a minute.
    let numbers: Vec<[f32; 4]> = random(size.pick(250, 1 << 18), |rng| from_fn(|_| rng.f32()));
    let particles: Vec<Vec4<f32>> = numbers.iter().copied().map(Vec4::from).collect();
    let (len, bodies) = (particles.len(), size.pick(250, 1 << 10));
    let pulls = each(len, |i| crate::nbody::acceleration(&particles[i], &particles[..bodies]));
    let launch = Problem::linear(len, 128).slice(&numbers).slice(&numbers[..bodies]).result(&pulls, [len]);
    // 18 for each pair, with the division and the square root as one each.
    launch.within(1e-4).bound_by_arithmetic(18 * len * bodies)
}

pub(crate) fn sha256(size: Size) -> Problem {
    let len = size.pick(250, 1 << 21);
    let messages = random(len, |rng| from_fn(|_| rng.u32(..)));
    Problem::linear(len, 128)
        .slice(&messages)
        .result(&each(len, |i| crate::sha256::digest(&messages[i])), [len])
}

pub(crate) fn histogram(size: Size) -> Problem {
    let width = size.pick(250, 1 << 19);
    let matrix = random(width * ROWS, |rng| rng.u32(..));
    let results = each(width, |column| {
        let mut result = [0; _];
        crate::histogram::summarise(&matrix, width, column, &mut result);
        result
    });
    Problem::linear(width, 128).slice(&matrix).result(&results, [width]).bound_by_memory(0)
}

pub(crate) fn top_k(size: Size) -> Problem {
    let width = size.pick(250, 1 << 19);
    let matrix = random(width * ROWS, |rng| rng.u32(..));
    let results = each(width, |column| crate::top_k::largest(&matrix, width, column));
    Problem::linear(width, 128).slice(&matrix).result(&results, [width]).bound_by_memory(0)
}

pub(crate) fn median(size: Size) -> Problem {
    let sides @ [width, height] = size.pick([60, 45], [8192, 4096]);
    let image = random(width * height, |rng| rng.u32(..256));
    let (launch, result) = over_grid(sides, |at| crate::median::filtered(&image, sides, at));
    launch.slice(&image).result(&result, sides).bound_by_memory(0)
}

pub(crate) fn solve(size: Size) -> Problem {
    // One large coefficient in each row and column makes a system regular, and its place makes lanes pivot differently.
    let len = size.pick(500, 1 << 21);
    let systems = random(len, |rng| {
        let mut rows: crate::solve::System =
            from_fn(|row| from_fn(|column| rng.f32() + if row == column { 4.0 } else { 0.0 }));
        rng.shuffle(&mut rows);
        rows
    });
    let solutions = each(len, |i| crate::solve::solution(&systems[i]));
    Problem::linear(len, 128).slice(&systems).result(&solutions, [len]).within(1e-5).bound_by_memory(0)
}

pub(crate) fn raytrace(size: Size) -> Problem {
    let (sides @ [width, height], tree) =
        (size.pick([44, 30], [1920, 1080]), scene::spheres(size.pick(32, 1024)));
    let nodes = scene::as_nodes(&tree);
    let pixels = each(width * height, |i| crate::raytrace::shade(&nodes, sides, [i % width, i / width]));
    let launch = Problem::tiled(sides, [8, 16], [8, 16]).slice(&tree).result(&pixels, sides);
    Problem { picture_width: Some(width as u32), ..launch }
}
