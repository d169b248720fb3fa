//! What the ray tracer looks at.

use std::array::from_fn;

use super::random;
use crate::raytrace::Node;

/// A node as plain numbers.
type Bounds = [[f32; 4]; 2];

/// A complete tree over a power of two of spheres in the unit cube, each level split at the median of the next axis.
pub(crate) fn spheres(leaves: usize) -> Vec<Bounds> {
    let largest = 0.36 / (leaves as f32).cbrt();
    let mut balls: Vec<([f32; 3], f32)> =
        random(leaves, |rng| (from_fn(|_| rng.f32()), largest * (0.4 + 0.6 * rng.f32())));
    for level in 0..leaves.ilog2() as usize {
        for part in balls.chunks_mut(leaves >> level) {
            part.sort_by(|a, b| a.0[level % 3].total_cmp(&b.0[level % 3]));
        }
    }
    let mut tree = vec![Bounds::default(); leaves];
    tree.extend(
        balls
            .into_iter()
            .map(|([x, y, z], radius)| [-radius, radius].map(|step| [x + step, y + step, z + step, radius])),
    );
    for node in (1..leaves).rev() {
        let ([left_low, left_high], [right_low, right_high]) = (tree[2 * node], tree[2 * node + 1]);
        tree[node] = [
            from_fn(|axis| left_low[axis].min(right_low[axis])),
            from_fn(|axis| left_high[axis].max(right_high[axis])),
        ];
    }
    tree
}

pub(crate) fn as_nodes(tree: &[Bounds]) -> Vec<Node> {
    tree.iter().map(|corners| corners.map(Into::into)).collect()
}
