//! Whether one thread's access happens before another's.
//!
//! Exact vector clocks for 1024 threads would cost more than the simulation. Instead this keeps what any
//! chain of synchronisation from one access to another must begin and end with: after the first access its
//! thread or warp has released, and the second's has acquired. Accesses are taken as ordered if both have
//! happened, so a race can be missed where they belong to different chains, but none is made up.

use crate::lanes::{LANES, each_lane};
use crate::launch::MAX_THREADS;

const WARPS: usize = MAX_THREADS as usize / LANES;

/// One access: its time, instruction, flags and thread, from the top bits down. Zero stands for none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Stamp(pub(super) u64);

impl Stamp {
    const THREAD: u64 = MAX_THREADS - 1;
    /// Atomic or volatile.
    const STRONG: u64 = 1 << 10;
    /// A store that is harmless to readers, since the value is there with or without it.
    const SILENT: u64 = 1 << 11;
    const ORIGIN_SHIFT: u32 = 12;
    const UNKNOWN_ORIGIN: u32 = (1 << 20) - 1;

    fn time(self) -> u32 {
        (self.0 >> 32) as u32
    }

    #[inline(always)]
    pub(crate) fn of_lane(self, lane: usize) -> Self {
        Self(self.0 | lane as u64)
    }

    #[inline(always)]
    pub(crate) fn thread(self) -> usize {
        (self.0 & Self::THREAD) as usize
    }

    pub(crate) fn origin(self) -> Option<u32> {
        Some(self.0 as u32 >> Self::ORIGIN_SHIFT).filter(|&origin| origin != Self::UNKNOWN_ORIGIN)
    }

    #[inline(always)]
    pub(crate) fn is_strong(self) -> bool {
        self.0 & Self::STRONG != 0
    }

    #[inline(always)]
    pub(super) fn is_silent(self) -> bool {
        self.0 & Self::SILENT != 0
    }

    pub(super) fn silent(self) -> Self {
        Self(self.0 | Self::SILENT)
    }
}

/// Time goes up by one at each act of synchronisation, and on from block to block.
pub(crate) struct Order {
    now: u32,
    /// Accesses of this block below this stamp are before a barrier of the whole block.
    pub(super) floor: Stamp,
    block_start: Stamp,
    /// When each thread last took part in a warp instruction.
    met: Vec<u32>,
    /// When each warp last made its writes visible, and last looked for those of others.
    released: [u32; WARPS],
    acquired: [u32; WARPS],
    /// For each earlier block, when it ended and when it last released. Kept only for global memory.
    earlier_blocks: Option<Vec<(u32, u32)>>,
}

impl Order {
    pub(super) fn new(spans_blocks: bool) -> Self {
        Self {
            now: 0,
            floor: Stamp(0),
            block_start: Stamp(0),
            met: vec![0; MAX_THREADS as usize],
            released: [0; WARPS],
            acquired: [0; WARPS],
            earlier_blocks: spans_blocks.then(Vec::new),
        }
    }

    fn tick(&mut self) -> u32 {
        self.now = self.now.saturating_add(1);
        self.now
    }

    /// Whether time is so late that it had better start again, which it can if blocks share nothing.
    pub(super) fn is_old(&self) -> bool {
        self.now > u32::MAX / 2 && self.earlier_blocks.is_none()
    }

    pub(super) fn start_block(&mut self) {
        if let Some(blocks) = self.earlier_blocks.as_mut().filter(|_| self.now != 0) {
            blocks.push((self.now, self.released.into_iter().fold(0, u32::max)));
        }
        self.pass_barrier();
        self.block_start = self.floor;
    }

    pub(super) fn pass_barrier(&mut self) {
        self.floor = Stamp(u64::from(self.tick()) << 32);
    }

    pub(crate) fn meet(&mut self, warp: usize, lanes: u32) {
        let now = self.tick();
        each_lane(lanes).for_each(|lane| self.met[LANES * warp + lane] = now);
    }

    pub(crate) fn release(&mut self, warp: usize) {
        self.released[warp] = self.tick();
    }

    pub(crate) fn acquire(&mut self, warp: usize) {
        self.acquired[warp] = self.tick();
    }

    /// For an access that lane 0 of `warp` makes now.
    #[inline]
    pub(crate) fn stamp(&self, warp: usize, origin: u32, is_strong: bool) -> Stamp {
        let origin = u64::from(origin.min(Stamp::UNKNOWN_ORIGIN)) << Stamp::ORIGIN_SHIFT;
        Stamp(
            u64::from(self.now) << 32
                | origin
                | (u64::from(is_strong) * Stamp::STRONG)
                | (LANES * warp) as u64,
        )
    }

    /// The linear index of the block that made an access to global memory, unless it is the running one.
    pub(crate) fn earlier_block(&self, access: Stamp) -> Option<usize> {
        let blocks = self.earlier_blocks.as_ref().filter(|_| access < self.block_start)?;
        Some(blocks.partition_point(|&(end, _)| end < access.time()))
    }

    /// Whether two accesses may happen at once. Two that are atomic or volatile are meant to.
    #[inline(always)]
    pub(super) fn is_race<const GLOBAL: bool>(&self, earlier: Stamp, later: Stamp) -> bool {
        let is_plainly_ordered = earlier < self.floor || earlier.thread() == later.thread();
        (!is_plainly_ordered || GLOBAL && earlier < self.block_start) && !self.is_synchronised(earlier, later)
    }

    fn is_synchronised(&self, earlier: Stamp, later: Stamp) -> bool {
        // Once time has run out, nothing can be told apart.
        if earlier == Stamp(0) || earlier.is_strong() && later.is_strong() || self.now == u32::MAX {
            return true;
        }
        let (time, from, to) = (earlier.time(), earlier.thread(), later.thread());
        if let Some((block, blocks)) = self.earlier_block(earlier).zip(self.earlier_blocks.as_ref()) {
            return blocks[block].1 > time && self.acquired.iter().any(|&it| it > self.block_start.time());
        }
        let have_met = from / LANES == to / LANES && self.met[from] > time && self.met[to] > time;
        have_met || self.released[from / LANES] > time && self.acquired[to / LANES] > time
    }
}
