//! Tells a thread that went round a barrier from one that left before it.
//!
//! A barrier or a warp instruction does not wait for threads that have exited, so `if (i >= n) return;`
//! before one is valid. But for the same reason a GPU runs `if (i < n) barrier(); store();` without
//! complaint: the others make their stores and exit. What gives those away is that their last store is in
//! code that only comes after the barrier. Places are blocks of the kernel itself; a call stands for all
//! that happens inside it.

use rustc_hash::FxHashMap;

use crate::lanes::{LANES, blend, mask_of};
use crate::program::{BlockId, Program};

/// Where each lane of a warp last wrote to shared or global memory.
#[derive(Default, Hash)]
pub(crate) struct LastStores {
    /// Those that have written at all.
    lanes: u32,
    blocks: [BlockId; LANES],
}

impl LastStores {
    pub(crate) fn clear(&mut self) {
        self.lanes = 0;
    }

    pub(crate) fn note(&mut self, lanes: u32, block: BlockId) {
        self.lanes |= lanes;
        blend(&mut self.blocks, lanes, &[block; LANES]);
    }

    /// Each place that is the last of one of `lanes`, with the lowest such lane.
    pub(crate) fn of(&self, mut lanes: u32) -> impl Iterator<Item = (BlockId, usize)> {
        lanes &= self.lanes;
        std::iter::from_fn(move || {
            let first = lanes.trailing_zeros() as usize;
            let block = *self.blocks.get(first)?;
            lanes &= !mask_of(|lane| self.blocks[lane] == block);
            Some((block, first))
        })
    }
}

/// The answers so far.
#[derive(Default)]
pub(crate) struct Skips(FxHashMap<(BlockId, BlockId), bool>);

impl Skips {
    /// Whether control can go from `barrier` to `store`, and not back.
    pub(crate) fn is_past(&mut self, program: &Program, barrier: BlockId, store: BlockId) -> bool {
        let is_past = || reaches(program, barrier, store) && !reaches(program, store, barrier);
        *self.0.entry((barrier, store)).or_insert_with(is_past)
    }
}

fn reaches(program: &Program, from: BlockId, to: BlockId) -> bool {
    let (mut seen, mut stack) = (vec![false; program.blocks.len()], vec![from]);
    while let Some(block) = stack.pop() {
        if block == to {
            return true;
        }
        if !std::mem::replace(&mut seen[block as usize], true) {
            stack.extend(program.blocks[block as usize].successors());
        }
    }
    false
}
