//! A launch's counts, line by line and by the bytes of each frame.

use std::collections::BTreeMap;
use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::exec::Context;
use crate::program::{BlockId, Program};
use crate::{SourcePosition, Stats};

/// Where the counts of one launch came from. Each figure of [`Stats`] that is a sum is the sum of
/// that figure over `lines`, and `local_transactions` is also the sum over `frames`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Profile {
    /// The instructions that ran, in the order of the text.
    pub lines: Vec<LineCounts>,
    /// Sorted by function, then by offset, then by line.
    pub frames: Vec<FrameCounts>,
}

/// The counts of one instruction, summed over all warps.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LineCounts {
    /// Its line in the PTX text, which it may share with other instructions.
    pub ptx_line: u32,
    /// Its place in the source and then the places into which that was inlined, innermost first.
    /// Empty without line information.
    pub source: Vec<SourcePosition>,
    /// How often a warp, or a divergent part of one, reached it.
    pub executions: u64,
    /// The same, or 0 for an unpredicated `mov`.
    pub warp_instructions: u64,
    /// As in [`Stats`].
    pub local_transactions: u64,
    /// As in [`Stats`].
    pub shared_transactions: u64,
    /// As in [`Stats`].
    pub global_transactions: u64,
}

/// The local transactions of one PTX line on one word of a frame.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FrameCounts {
    /// The PTX name of the function that owns the frame. The access may be in a function that it calls.
    pub function: String,
    /// The first byte touched in that word. A frame holds the function's `.local` variables in order, from 0.
    pub offset_bytes: u32,
    /// The line of the access.
    pub ptx_line: u32,
    /// Of loads.
    pub reads: u64,
    /// Of stores.
    pub writes: u64,
}

impl Profile {
    /// The local transactions on these bytes of the frame of `function`, from whichever function they came.
    pub fn local_transactions(&self, function: &str, bytes: Range<u32>) -> u64 {
        let start =
            |offset| self.frames.partition_point(|it| (&*it.function, it.offset_bytes) < (function, offset));
        let inside = self.frames.get(start(bytes.start)..start(bytes.end)).unwrap_or_default();
        inside.iter().map(|it| it.reads + it.writes).sum()
    }
}

/// One local transaction.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Touch {
    pub(crate) origin: u32,
    pub(crate) offset_bytes: u32,
    pub(crate) is_write: bool,
}

/// A profile in the making, for the blocks of one host thread.
pub(crate) struct Profiler {
    block_runs: Vec<u64>,
    /// For each origin. Only `ret` and `exit` count their instructions here; others go by `block_runs`.
    pub(crate) origins: Vec<Stats>,
    /// Those of the basic block at hand, by their offsets in the thread's whole stack.
    pub(crate) touches: Vec<Touch>,
    /// By function, and by the offset in its frame.
    frames: FxHashMap<(usize, Touch), u64>,
}

impl Profiler {
    pub(crate) fn new(program: &Program) -> Self {
        Self {
            block_runs: vec![0; program.blocks.len()],
            origins: vec![Stats::default(); program.origins.len()],
            touches: Vec::new(),
            frames: FxHashMap::default(),
        }
    }

    /// `owner` gives the function whose frame holds a byte of the stack, and where that frame starts.
    #[cold]
    pub(crate) fn end_block(&mut self, block: BlockId, owner: impl Fn(u32) -> (usize, u32)) {
        self.block_runs[block as usize] += 1;
        for touch in self.touches.drain(..) {
            let (function, start) = owner(touch.offset_bytes);
            let touch = Touch { offset_bytes: touch.offset_bytes - start, ..touch };
            *self.frames.entry((function, touch)).or_default() += 1;
        }
    }

    pub(crate) fn merge(&mut self, other: Self) {
        self.block_runs.iter_mut().zip(other.block_runs).for_each(|(sum, runs)| *sum += runs);
        self.origins.iter_mut().zip(&other.origins).for_each(|(sum, stats)| sum.merge(stats));
        other.frames.into_iter().for_each(|(key, count)| *self.frames.entry(key).or_default() += count);
    }

    pub(crate) fn finish(self, context: &Context<'_>) -> Profile {
        let program = context.program;
        let mut lines = Vec::new();
        for (origin, stats) in program.origins.iter().zip(self.origins) {
            let executions = self.block_runs[origin.block as usize];
            if executions != 0 && (origin.is_instruction || stats != Stats::default()) {
                lines.push(LineCounts {
                    ptx_line: origin.ptx_line,
                    source: context.positions(origin).collect(),
                    executions,
                    warp_instructions: stats.warp_instructions + executions * u64::from(origin.counts),
                    local_transactions: stats.local_transactions,
                    shared_transactions: stats.shared_transactions,
                    global_transactions: stats.global_transactions,
                });
            }
        }
        lines.sort_by_key(|line| line.ptx_line);
        let mut sorted = BTreeMap::<_, [u64; 2]>::new();
        for ((function, touch), count) in self.frames {
            let ptx_line = program.origins[touch.origin as usize].ptx_line;
            let key = (&program.functions[function].name, touch.offset_bytes, ptx_line);
            sorted.entry(key).or_default()[usize::from(touch.is_write)] += count;
        }
        let frames = sorted.into_iter().map(|((function, offset_bytes, ptx_line), [reads, writes])| {
            FrameCounts { function: function.clone(), offset_bytes, ptx_line, reads, writes }
        });
        Profile { lines, frames: frames.collect() }
    }
}
