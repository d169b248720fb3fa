//! Finds a block that has come back to a state that it was in before, and so will never end.
//!
//! That takes far less than the step limit, which remains for loops that keep changing something.

use std::hash::{DefaultHasher, Hash, Hasher};

use rustc_hash::FxHashSet;

use crate::error::Running;
use crate::memory::Memory;

/// Few blocks that do end take this many steps, so few pay anything.
const FIRST_LOOK_STEPS: u64 = 1 << 24;
const MIN_INTERVAL_STEPS: u64 = 1 << 20;

pub(super) struct Repeats {
    next_look: u64,
    /// The hashes of the states since the block last dealt with the world outside it.
    seen: FxHashSet<u64>,
}

/// Counts the bytes that it hashes.
#[derive(Default)]
struct Meter(DefaultHasher, u64);

impl Hasher for Meter {
    fn write(&mut self, bytes: &[u8]) {
        self.0.write(bytes);
        self.1 += bytes.len() as u64;
    }

    fn finish(&self) -> u64 {
        self.0.finish()
    }
}

impl Repeats {
    pub(super) fn new() -> Self {
        Self { next_look: FIRST_LOOK_STEPS, seen: FxHashSet::default() }
    }

    /// To be called between rounds, with all the state of the warps and the barriers.
    pub(super) fn is_repeat(&mut self, memory: &mut Memory<'_>, state: impl Hash) -> Running<bool> {
        if memory.steps < self.next_look {
            return Ok(false);
        }
        self.next_look = memory.steps + MIN_INTERVAL_STEPS;
        if std::mem::take(&mut memory.has_outside_effects) {
            self.seen.clear();
            return Ok(false);
        }
        let mut meter = Meter::default();
        (state, &*memory.shared, memory.ticket.is_lowest()).hash(&mut meter);
        // Hashing a byte takes less than a step, so this keeps it to a small part of the time.
        self.next_look += 8 * meter.1;
        let is_repeat = !self.seen.insert(meter.finish());
        if is_repeat && !memory.ticket.is_lowest() {
            // One of those may yet store what this block waits for.
            return memory.ticket.wait_for_lower_blocks().map(|()| false);
        }
        Ok(is_repeat)
    }
}
