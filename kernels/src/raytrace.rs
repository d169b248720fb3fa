//! A ray tracer: spheres in a bounding-volume hierarchy, with shadows and reflections. Each lane walks the tree
//! with a stack of its own.

use std::ops::{Add, Mul, Sub};

use warpsmith_device::vector::Vec4;
use warpsmith_device::{Out2d, kernel};

/// The low and the high corner of a box. The root is node 1, the children of node `n` are `2n` and `2n + 1`, and a
/// leaf is the sphere that fills its box, with its radius in the low corner's `w`.
pub type Node = [Vec4<f32>; 2];

/// Enough for a tree with 2¹⁵ leaves.
const STACK_SIZE: usize = 16;
const BOUNCES: usize = 3;
const EYE: Vector = Vector(0.5, 0.55, -1.1);
const TO_SUN: Vector = Vector(0.48, 0.8, -0.36);
/// A ray ignores what is nearer than this, such as the surface that it leaves.
const NEAREST: f32 = 1e-3;

#[derive(Clone, Copy)]
pub struct Vector(pub f32, pub f32, pub f32);

impl Vector {
    fn of(corner: Vec4<f32>) -> Self {
        Self(corner.x, corner.y, corner.z)
    }

    fn zip(self, other: Self, combine: impl Fn(f32, f32) -> f32) -> Self {
        Self(combine(self.0, other.0), combine(self.1, other.1), combine(self.2, other.2))
    }

    fn dot(self, other: Self) -> f32 {
        self.0 * other.0 + self.1 * other.1 + self.2 * other.2
    }

    pub fn unit(self) -> Self {
        self * self.dot(self).sqrt().recip()
    }
}

impl Add for Vector {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        self.zip(other, f32::add)
    }
}

impl Sub for Vector {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        self.zip(other, f32::sub)
    }
}

impl Mul<f32> for Vector {
    type Output = Self;
    fn mul(self, scale: f32) -> Self {
        Self(self.0 * scale, self.1 * scale, self.2 * scale)
    }
}

pub struct Ray {
    pub origin: Vector,
    /// Of length 1.
    pub direction: Vector,
}

fn centre([low, high]: &Node) -> Vector {
    (Vector::of(*low) + Vector::of(*high)) * 0.5
}

impl Ray {
    /// How far along the ray the leaf's sphere begins; infinite if it is missed.
    pub fn meets_sphere(&self, leaf: &Node) -> f32 {
        let offset = centre(leaf) - self.origin;
        let along = offset.dot(self.direction);
        let squared = leaf[0].w * leaf[0].w - (offset.dot(offset) - along * along);
        let distance = along - squared.max(0.0).sqrt();
        if squared > 0.0 && distance > NEAREST { distance } else { f32::INFINITY }
    }

    fn meets_box(&self, inverse: Vector, [low, high]: &Node, limit: f32) -> bool {
        let [low, high] =
            [low, high].map(|&corner| (Vector::of(corner) - self.origin).zip(inverse, f32::mul));
        let (enters, leaves) = (low.zip(high, f32::min), low.zip(high, f32::max));
        enters.0.max(enters.1).max(enters.2).max(0.0) <= leaves.0.min(leaves.1).min(leaves.2).min(limit)
    }

    /// The first leaf that the ray meets, and how far away.
    pub fn cast(&self, tree: &[Node]) -> Option<(u32, f32)> {
        let inverse = Vector(1.0, 1.0, 1.0).zip(self.direction, |one, part| one / part);
        let (mut stack, mut depth) = ([0; STACK_SIZE], 1);
        let (mut leaf, mut nearest) = (0, f32::INFINITY);
        stack[0] = 1;
        while depth > 0 {
            depth -= 1;
            let index: u32 = stack[depth];
            let node = tree[index as usize];
            if 2 * index as usize >= tree.len() {
                let distance = self.meets_sphere(&node);
                if distance < nearest {
                    (leaf, nearest) = (index, distance);
                }
            } else if self.meets_box(inverse, &node, nearest) {
                (stack[depth], stack[depth + 1]) = (2 * index + 1, 2 * index);
                depth += 2;
            }
        }
        (leaf != 0).then_some((leaf, nearest))
    }
}

/// The pixel's colour, as `0xRRGGBB`.
pub fn shade(tree: &[Node], [width, height]: [usize; 2], [x, y]: [usize; 2]) -> u32 {
    let across = |at: usize, size: usize| (at as f32 + 0.5 - size as f32 * 0.5) / height as f32;
    let mut ray = Ray { origin: EYE, direction: Vector(across(x, width), -across(y, height), 1.0).unit() };
    let (mut colour, mut weight) = (Vector(0.0, 0.0, 0.0), 1.0);
    for _ in 0..BOUNCES {
        let Some((leaf, distance)) = ray.cast(tree) else {
            colour = colour + (Vector(0.7, 0.8, 0.95) - Vector(0.5, 0.35, 0.0) * ray.direction.1) * weight;
            break;
        };
        let point = ray.origin + ray.direction * distance;
        let middle = centre(&tree[leaf as usize]);
        let normal = (point - middle).unit();
        let facing = normal.dot(TO_SUN);
        let is_lit = facing > 0.0 && Ray { origin: point, direction: TO_SUN }.cast(tree).is_none();
        let paint = Vector(middle.0, middle.1, 1.0 - middle.0) * 0.8 + Vector(0.2, 0.2, 0.2);
        colour = colour + paint * (weight * if is_lit { 0.2 + 0.6 * facing } else { 0.2 });
        ray = Ray { origin: point, direction: ray.direction - normal * (2.0 * normal.dot(ray.direction)) };
        weight *= 0.3;
    }
    let [red, green, blue] = [colour.0, colour.1, colour.2].map(|part| (part.sqrt() * 255.0) as u8);
    u32::from_be_bytes([0, red, green, blue])
}

#[kernel(max_threads = 128)]
pub fn raytrace(tree: &[Node], mut picture: Out2d<u32>) {
    let size = picture.size();
    if let Some((at, pixel)) = picture.get_mut() {
        *pixel = shade(tree, size, at);
    }
}
