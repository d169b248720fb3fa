//! Each kernel's Rust against an answer that is found another way.

use warpsmith_device::vector::Vec4;

use crate::problems::scene;
use crate::raytrace::{Ray, Vector};
use crate::*;

fn words(count: usize) -> Vec<u32> {
    let mut rng = fastrand::Rng::with_seed(1);
    (0..count).map(|_| rng.u32(..)).collect()
}

#[test]
fn a_body_is_pulled_by_the_inverse_square() {
    let bodies = [[1.0, 1.0, 1.0, 7.0], [1.0, 3.0, 1.0, 8.0]].map(Vec4::from);
    let [x, y, z] = nbody::acceleration(&bodies[0], &bodies);
    assert!(x == 0.0 && (y - 2.0).abs() < 1e-3 && z == 0.0, "{x} {y} {z}");
}

#[test]
fn the_digest_of_zeros_is_what_sha256sum_gives() {
    let hex: String = sha256::digest(&[0; 8]).map(|word| format!("{:08x}", word.swap_bytes())).concat();
    assert_eq!(hex, "66687aadf862bd776c8fc18b8e9f8e20089714856ee233b3902a591d0d5f2925");
}

#[test]
fn a_stencil_weighs_each_neighbour_and_repeats_the_edge() {
    let (grid, weights) = ([1.0, 2.0, 3.0, 4.0], [[0.0, 1.0, 0.0], [10.0, 0.0, 100.0], [0.0, 1000.0, 0.0]]);
    assert_eq!(stencil::weighted(&grid, [2, 2], [0, 0], &weights), 3211.0);
    assert_eq!(stencil::weighted(&grid, [2, 2], [1, 1], &weights), 4432.0);
}

#[test]
fn a_system_that_needs_pivots_is_solved() {
    let system = [[0., 2., 0., 1., 8.], [0., 0., 0., 2., 8.], [4., 1., 0., 0., 6.], [1., 1., 1., 1., 10.]];
    assert_eq!(solve::solution(&system), [1.0, 2.0, 3.0, 4.0]);
}

#[test]
fn the_median_is_the_middle_of_the_sorted_window() {
    for window in words(9000).chunks(9) {
        let mut sorted = window.to_vec();
        sorted.sort_unstable();
        assert_eq!(median::filtered(window, [3, 3], [1, 1]), sorted[4]);
    }
    assert_eq!(median::filtered(&[9, 1, 2, 3], [2, 2], [0, 0]), 3);
}

#[test]
fn a_column_is_summed_up_as_sorting_it_would() {
    let matrix = words(3 * 100);
    let mut column: Vec<u32> = matrix.chunks(3).map(|row| row[1]).collect();
    column.sort_unstable_by(|a, b| b.cmp(a));
    assert_eq!(top_k::largest(&matrix, 3, 1), column[..8]);

    let mut summary = [0; 16];
    histogram::summarise(&matrix, 3, 1, &mut summary);
    let bin_of = |value: u32| (f64::from(value) / 2f64.powi(32) * 14.0) as usize;
    let counts = (0..14).map(|bin| column.iter().filter(|&&value| bin_of(value) == bin).count() as u32);
    assert_eq!(summary.to_vec(), [column[99], column[0]].into_iter().chain(counts).collect::<Vec<_>>());
}

#[test]
fn a_ray_meets_the_sphere_that_a_full_search_finds() {
    let (tree, mut rng, mut hits) = (scene::as_nodes(&scene::spheres(256)), fastrand::Rng::with_seed(1), 0);
    for _ in 0..300 {
        let direction = Vector(rng.f32() - 0.5, rng.f32() - 0.5, 1.0).unit();
        let ray = Ray { origin: Vector(0.5, 0.5, -0.5), direction };
        let distances = (256..512).map(|leaf| (leaf, ray.meets_sphere(&tree[leaf as usize])));
        let first = distances.filter(|hit| hit.1.is_finite()).min_by(|a, b| a.1.total_cmp(&b.1));
        assert_eq!(ray.cast(&tree), first);
        hits += u32::from(first.is_some());
    }
    assert!((30..270).contains(&hits), "{hits}");
}
