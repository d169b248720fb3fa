//! The random choices behind one program, arranged so that any part of it can be left out.
//!
//! Each statement and expression draws from a generator of its own, whose seed is also its name. Leaving one out
//! therefore disturbs little else, and the smaller program still comes from the generator, so it is well defined.
//! Deleting instructions from the finished program would not ensure that.

use std::collections::BTreeSet;
use std::ops::{Deref, DerefMut};

use fastrand::Rng;

pub(crate) struct Choices {
    rng: Rng,
    omitted: BTreeSet<u64>,
    /// The parts that were made, each before those inside it.
    parts: Vec<u64>,
}

/// Where the choices go on after a part.
pub(crate) struct Outer(Rng);

impl Choices {
    pub(crate) fn new(seed: u64) -> Self {
        Self::without(seed, BTreeSet::new())
    }

    fn without(seed: u64, omitted: BTreeSet<u64>) -> Self {
        Self { rng: Rng::with_seed(seed), omitted, parts: Vec::new() }
    }

    /// Starts a part, unless it is to be left out.
    pub(crate) fn enter(&mut self) -> Option<Outer> {
        let name = self.rng.u64(..);
        if self.omitted.contains(&name) {
            return None;
        }
        self.parts.push(name);
        Some(Outer(std::mem::replace(&mut self.rng, Rng::with_seed(name))))
    }

    pub(crate) fn leave(&mut self, outer: Outer) {
        self.rng = outer.0;
    }

    pub(crate) fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.rng.usize(..items.len())].clone()
    }

    pub(crate) fn one_in(&mut self, odds: u32) -> bool {
        self.rng.u32(..odds) == 0
    }
}

impl Deref for Choices {
    type Target = Rng;
    fn deref(&self) -> &Rng {
        &self.rng
    }
}

impl DerefMut for Choices {
    fn deref_mut(&mut self) -> &mut Rng {
        &mut self.rng
    }
}

/// Leaves out of a failing program every part without which it still fails, in at most `attempts` tries.
pub(crate) fn shrink<P>(
    seed: u64,
    mut attempts: usize,
    generate: impl Fn(&mut Choices) -> P,
    mut fails: impl FnMut(&P) -> bool,
) -> P {
    let mut best = Choices::new(seed);
    let mut program = generate(&mut best);
    loop {
        let (omitted_before, mut next) = (best.omitted.len(), 0);
        while let Some(&part) = best.parts.get(next).filter(|_| attempts > 0) {
            attempts -= 1;
            let mut trial = Choices::without(seed, best.omitted.iter().copied().chain([part]).collect());
            let smaller = generate(&mut trial);
            if trial.parts.len() < best.parts.len() && fails(&smaller) {
                (best, program) = (trial, smaller);
            } else {
                next += 1;
            }
        }
        if best.omitted.len() == omitted_before {
            return program;
        }
    }
}

/// Bits that tend to lie at an edge of some width.
pub(crate) fn edgy(rng: &mut Rng, width_bits: u32) -> u128 {
    let power = 1u128 << rng.u32(..width_bits);
    let bits = match rng.u8(..10) {
        0 => 0,
        1 => 1,
        2 => rng.u128(..9),
        3 => power,
        4 => power - 1,
        5 => !(power - 1),
        6 => u128::MAX,
        7 => (1 << (width_bits - 1)) - rng.u128(..2),
        8 => 0xff << (8 * rng.u32(..4)),
        _ => rng.u128(..),
    };
    bits & u128::MAX >> (128 - width_bits)
}

/// Input for a program: half of it edge values, and the rest random.
pub(crate) fn input_bytes(seed: u64, size_bytes: usize) -> Vec<u8> {
    let mut rng = Rng::with_seed(!seed);
    let mut word = || if rng.bool() { edgy(&mut rng, 32) as u32 } else { rng.u32(..) };
    (0..size_bytes / 4).flat_map(|_| word().to_le_bytes()).collect()
}
