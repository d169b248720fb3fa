//! Finds the mistakes that a GPU hides. Each check would rather miss a bug than stop a valid kernel.

mod order;
mod races;
mod shadow;
mod skips;
mod worlds;

pub(crate) use order::Stamp;
pub(crate) use races::{Conflict, Races};
pub(crate) use shadow::{FILLINGS, Others, Shadow};
pub(crate) use skips::{LastStores, Skips};
pub(crate) use worlds::{Doubts, Worlds};

/// The checks that can be turned on and off. Those of addresses, deadlocks and limits are always on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Checks {
    /// A value from a register, local memory or shared memory that was never written decides a branch
    /// or an address. On by default.
    pub uninitialised: bool,
    /// Two threads use one byte of shared memory, one of them changes it, and nothing orders the two.
    /// On by default.
    pub shared_races: bool,
    /// The same for global memory. Off by default: it runs the blocks on one core, and takes several
    /// times the memory of the bytes that they touch.
    pub global_races: bool,
    /// A thread goes round a barrier or a shuffle that names it, and on to the stores that
    /// follow it. On by default.
    pub skipped_barriers: bool,
}

impl Checks {
    /// Only the checks that are always on.
    pub const NONE: Self =
        Self { uninitialised: false, shared_races: false, global_races: false, skipped_barriers: false };
}

impl Default for Checks {
    fn default() -> Self {
        Self { uninitialised: true, shared_races: true, global_races: false, skipped_barriers: true }
    }
}
