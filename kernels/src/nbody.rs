//! The gravitational pull of a set of bodies on each particle. Small structs and operators, as in most geometry.

use std::ops::{AddAssign, Mul, Sub};

use warpsmith_device::vector::Vec4;
use warpsmith_device::{Out, kernel};

/// A position, and a mass in `w`.
pub type Body = Vec4<f32>;

/// Added to each squared distance, so that a body's pull on itself is zero rather than infinite.
const SOFTENING: f32 = 1e-4;

#[derive(Clone, Copy, Default)]
struct Vector {
    x: f32,
    y: f32,
    z: f32,
}

impl Vector {
    fn position_of(body: &Body) -> Self {
        Self { x: body.x, y: body.y, z: body.z }
    }

    fn dot(&self, other: &Self) -> f32 {
        self.x * other.x + self.y * other.y + self.z * other.z
    }
}

impl Sub for Vector {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        Self { x: self.x - other.x, y: self.y - other.y, z: self.z - other.z }
    }
}

impl Mul<f32> for Vector {
    type Output = Self;
    fn mul(self, scale: f32) -> Self {
        Self { x: self.x * scale, y: self.y * scale, z: self.z * scale }
    }
}

impl AddAssign for Vector {
    fn add_assign(&mut self, other: Self) {
        *self = Self { x: self.x + other.x, y: self.y + other.y, z: self.z + other.z };
    }
}

pub fn acceleration(particle: &Body, bodies: &[Body]) -> [f32; 3] {
    let position = Vector::position_of(particle);
    let mut total = Vector::default();
    for other in bodies {
        let offset = Vector::position_of(other) - position;
        let squared = offset.dot(&offset) + SOFTENING;
        total += offset * (other.w / (squared * squared.sqrt()));
    }
    [total.x, total.y, total.z]
}

/// For all pairs, pass one slice twice.
#[kernel(max_threads = 128)]
pub fn nbody(particles: &[Body], bodies: &[Body], mut accelerations: Out<[f32; 3]>) {
    if let Some((i, result)) = accelerations.get_mut() {
        *result = acceleration(&particles[i], bodies);
    }
}
