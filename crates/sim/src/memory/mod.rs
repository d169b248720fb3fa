//! The address spaces, and how a warp reaches them.
//!
//! Addresses are chosen so that a mistake lands nowhere instead of in a neighbour. A generic address
//! is a 24-bit region and a 40-bit offset. Each buffer has a region to itself and starts in the
//! middle of it, so an address on either side still tells which buffer was meant. Shared variables
//! are spread out likewise. An address that was not converted between two spaces is valid in neither.

mod access;
mod global;
mod group;
mod locate;
mod transactions;
mod watch;

pub(crate) use access::{atomic, load, store};
pub(crate) use global::{Buffer, Buffers, Kind};
pub(crate) use group::Scratch;

use crate::Stats;
use crate::checks::{Races, Shadow};
use crate::exec::{Context, Ticket};
use crate::lanes::Row;
use crate::profile::Profiler;
use crate::syntax::Space;

const REGION_BITS: u32 = 40;
const LOCAL_REGION: u64 = 1;
const SHARED_REGION: u64 = 2;
const PARAM_REGION: u64 = 3;
const FUNCTION_REGION: u64 = 4;
const FIRST_BUFFER_REGION: u64 = 16;
/// Sets the addresses of the `.const` space apart from the generic addresses of the same buffers.
const CONST_BIAS: u64 = 1 << 63;

pub(crate) const LOCAL_BASE: u64 = 0x0100_0000;
pub(crate) const PARAM_BASE: u64 = 0x0400_0000;
const SHARED_BASE: u64 = 0x1000_0000;
const SHARED_SPACING_BITS: u32 = 20;
const SHARED_MARGIN: u64 = 1 << (SHARED_SPACING_BITS - 1);
pub(crate) const MAX_SHARED_VARIABLES: usize = 1024;

/// A GPU's limits: local memory for a thread, static shared memory, and all shared memory on sm_90.
pub(crate) const MAX_LOCAL_BYTES: u32 = 512 << 10;
pub(crate) const MAX_STATIC_SHARED_BYTES: u32 = 48 << 10;
pub(crate) const MAX_SHARED_BYTES: u32 = 227 << 10;

/// What `cvta` adds, wrapping, to an address of `space`.
pub(crate) fn window(space: Space) -> u64 {
    match space {
        Space::Generic | Space::Global => 0,
        Space::Const => CONST_BIAS,
        Space::Local => LOCAL_REGION << REGION_BITS,
        Space::Shared => SHARED_REGION << REGION_BITS,
        Space::Param => PARAM_REGION << REGION_BITS,
    }
}

/// The `.shared` address of the byte at `offset` in the block's memory, inside the given variable.
/// The two agree in their low bits, so banks are those of the packed layout.
pub(crate) fn shared_address(variable: usize, offset: u32) -> u64 {
    SHARED_BASE + ((variable as u64) << SHARED_SPACING_BITS) + SHARED_MARGIN + u64::from(offset)
}

pub(crate) fn function_address(index: usize) -> u64 {
    (FUNCTION_REGION << REGION_BITS) + 16 * index as u64
}

pub(crate) fn function_at(address: u64) -> Option<usize> {
    (address >> REGION_BITS == FUNCTION_REGION && address.is_multiple_of(16))
        .then(|| (address - function_address(0)) as usize / 16)
}

/// The part of a thread's local memory that the running function owns.
#[derive(Clone, Copy, Debug, Default, Hash)]
pub(crate) struct Frame {
    pub(crate) start: u32,
    /// Everything below is in use by this function or its callers.
    pub(crate) end: u32,
}

/// Memory as one warp sees it.
pub(crate) struct Memory<'a> {
    pub(crate) context: &'a Context<'a>,
    pub(crate) ticket: &'a Ticket<'a>,
    pub(crate) shared: &'a mut [u32],
    /// Interleaved as on a GPU: row `n` holds word `n` of each lane.
    pub(crate) local: Vec<Row<u32>>,
    pub(crate) local_shadow: Shadow,
    pub(crate) shared_shadow: &'a mut Shadow,
    pub(crate) races: Option<&'a mut Races>,
    /// The running warp's index in its block.
    pub(crate) warp: usize,
    /// Set by each write to shared or global memory.
    pub(crate) has_stored: bool,
    /// Set by each write to global memory, print and reading of the clock.
    pub(crate) has_outside_effects: bool,
    pub(crate) frame: Frame,
    pub(crate) scratch: &'a mut Scratch,
    pub(crate) stats: &'a mut Stats,
    pub(crate) profiler: Option<&'a mut Profiler>,
    /// The block's steps so far.
    pub(crate) steps: u64,
    /// What the block's clock has besides the steps.
    pub(crate) extra_ticks: u64,
    /// Ordered accesses since the warp last changed anything that other threads can see.
    pub(crate) idle_polls: u32,
}

impl Memory<'_> {
    pub(crate) fn space_of(&self, generic: u64) -> Space {
        match generic >> REGION_BITS {
            LOCAL_REGION => Space::Local,
            SHARED_REGION => Space::Shared,
            PARAM_REGION => Space::Param,
            _ => self.context.buffers.near(generic).map_or(Space::Global, |(_, buffer)| buffer.space()),
        }
    }
}
