//! The nearest point to each query, by a walk of a bounding-volume hierarchy. Each lane has its own stack.

use warpsmith_device::{kernel, thread};

pub type Point = [f32; 3];
/// The low and the high corner of a box.
pub type Bounds = [Point; 2];

/// Enough for a tree with 2¹⁵ leaves.
const STACK_SIZE: usize = 16;

struct Stack {
    nodes: [u32; STACK_SIZE],
    length: usize,
}

impl Stack {
    fn push(&mut self, node: usize) {
        self.nodes[self.length] = node as u32;
        self.length += 1;
    }

    fn pop(&mut self) -> Option<usize> {
        self.length = self.length.checked_sub(1)?;
        Some(self.nodes[self.length] as usize)
    }
}

pub fn squared_distance(point: &Point, [low, high]: &Bounds) -> f32 {
    let gap = |axis: usize| (low[axis] - point[axis]).max(point[axis] - high[axis]).max(0.0);
    let gaps = [gap(0), gap(1), gap(2)];
    gaps[0] * gaps[0] + gaps[1] * gaps[1] + gaps[2] * gaps[2]
}

/// The root is node 1, the children of node `n` are `2n` and `2n + 1`, and a leaf's box is one point.
pub fn nearest_leaf(tree: &[Bounds], query: &Point) -> u32 {
    let mut stack = Stack { nodes: [0; STACK_SIZE], length: 0 };
    let (point, mut best_leaf, mut best_distance) = (*query, 0, f32::INFINITY);
    stack.push(1);
    while let Some(node) = stack.pop() {
        let distance = squared_distance(&point, &tree[node]);
        if distance >= best_distance {
            continue;
        }
        if let Some([left, right]) = tree.get(2 * node..2 * node + 2) {
            // The nearer child is visited first, since it is more likely to rule the other out.
            let nearer =
                2 * node + usize::from(squared_distance(&point, right) < squared_distance(&point, left));
            stack.push(nearer ^ 1);
            stack.push(nearer);
        } else {
            (best_leaf, best_distance) = (node as u32, distance);
        }
    }
    best_leaf
}

/// # Safety
/// `leaves` has an element for each query.
#[kernel(max_threads = 128)]
pub unsafe fn nearest(tree: &[Bounds], queries: &[Point], leaves: *mut u32) {
    let i = thread::global_index();
    if let Some(query) = queries.get(i) {
        // SAFETY: the element exists, and no other thread has this index.
        unsafe { leaves.add(i).write(nearest_leaf(tree, query)) };
    }
}
