//! Each kernel's Rust against an answer that is found another way.

use crate::*;

fn words(count: usize) -> Vec<u32> {
    let mut rng = fastrand::Rng::with_seed(1);
    (0..count).map(|_| rng.u32(..)).collect()
}

#[test]
fn a_body_is_pulled_by_the_inverse_square() {
    let bodies = [[1.0, 1.0, 1.0, 7.0], [1.0, 3.0, 1.0, 8.0]];
    let [x, y, z] = nbody::acceleration(&bodies[0], &bodies);
    assert!(x == 0.0 && (y - 2.0).abs() < 1e-3 && z == 0.0, "{x} {y} {z}");
}

#[test]
fn the_digest_of_abc_is_the_standards() {
    let mut block = [0; 16];
    (block[0], block[15]) = (u32::from_be_bytes(*b"abc\x80"), 24);
    let hex: String = sha256::digest(&block).map(|word| format!("{word:08x}")).concat();
    assert_eq!(hex, "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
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
        assert_eq!(median::filtered(window, 3, 4), sorted[4]);
    }
    assert_eq!(median::filtered(&[9, 1, 2, 3], 2, 0), 3);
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
fn the_walk_finds_what_a_full_search_does() {
    let tree = problems::hierarchy(problems::points(256));
    for query in problems::points(100) {
        let distance = |leaf: &u32| nearest::squared_distance(&query, &tree[*leaf as usize]);
        assert_eq!(
            Some(nearest::nearest_leaf(&tree, &query)),
            (256..512).min_by(|a, b| distance(a).total_cmp(&distance(b)))
        );
    }
}
