//! What goes into a launch and what comes out of it.

use std::fmt;

/// In one block.
pub(crate) const MAX_THREADS: u64 = 1024;

/// A size or an index in three dimensions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dim3 {
    /// The dimension that varies fastest.
    pub x: u32,
    /// The second dimension.
    pub y: u32,
    /// The dimension that varies slowest.
    pub z: u32,
}

impl Dim3 {
    pub(crate) fn axes(self) -> [u32; 3] {
        [self.x, self.y, self.z]
    }

    pub(crate) fn volume(self) -> u64 {
        (u64::from(self.x) * u64::from(self.y)).saturating_mul(self.z.into())
    }

    /// The index of the `linear`th element of a box of this size.
    pub(crate) fn index_of(self, linear: u64) -> Self {
        let (width, height) = (u64::from(self.x), u64::from(self.y));
        let row = linear / width;
        Self { x: (linear % width) as u32, y: (row % height) as u32, z: (row / height) as u32 }
    }
}

impl From<u32> for Dim3 {
    fn from(x: u32) -> Self {
        Self { x, y: 1, z: 1 }
    }
}

impl From<[u32; 2]> for Dim3 {
    fn from([x, y]: [u32; 2]) -> Self {
        Self { x, y, z: 1 }
    }
}

impl From<[u32; 3]> for Dim3 {
    fn from([x, y, z]: [u32; 3]) -> Self {
        Self { x, y, z }
    }
}

impl fmt::Display for Dim3 {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "({}, {}, {})", self.x, self.y, self.z)
    }
}

/// The shape of a launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Launch {
    /// Blocks in the grid.
    pub grid: Dim3,
    /// Threads in each block.
    pub block: Dim3,
    /// Dynamic shared memory for each block.
    pub shared_bytes: u32,
}

impl Launch {
    /// A launch with no dynamic shared memory.
    pub fn new(grid: impl Into<Dim3>, block: impl Into<Dim3>) -> Self {
        Self { grid: grid.into(), block: block.into(), shared_bytes: 0 }
    }

    /// Checks the shape against the limits that every GPU from sm_70 on has.
    pub fn check(&self) -> Result<(), crate::Error> {
        let boxes =
            [("grid", self.grid, [i32::MAX as u32, 65_535, 65_535]), ("block", self.block, [1024, 1024, 64])];
        for (what, size, limits) in boxes {
            for ((axis, length), limit) in ["x", "y", "z"].into_iter().zip(size.axes()).zip(limits) {
                if !(1..=limit).contains(&length) {
                    let message =
                        format!("the {what}'s {axis} size is {length}, but must be from 1 to {limit}");
                    return Err(crate::Error::Launch(message));
                }
            }
        }
        match self.block.volume() {
            ..=MAX_THREADS => Ok(()),
            threads => Err(crate::Error::Launch(format!(
                "a block of {} has {threads} threads, but a GPU takes at most {MAX_THREADS}",
                self.block
            ))),
        }
    }
}

/// Where the simulator gives up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// Steps for one block, all its warps together. A warp instruction is one step, or several if it
    /// is slow to simulate, so that an endless loop of any kind ends after a similar time.
    pub max_steps: u64,
    /// Calls that one thread may have under way.
    pub max_call_depth: u32,
    /// Stack that one thread may use for recursion, beyond the kernel's own frame.
    pub stack_bytes: u32,
    /// All buffers and module variables together.
    pub memory_bytes: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            max_steps: 1_500_000_000,
            max_call_depth: 16_384,
            stack_bytes: 32 << 10,
            memory_bytes: 8 << 30,
        }
    }
}

/// What a launch did, summed over all warps. These are counts, not times.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// Each instruction once for each warp, or divergent part of one, that executes it. An
    /// unpredicated `mov` is left out.
    pub warp_instructions: u64,
    /// 128-byte lines per warp access, with local memory interleaved word by word across the warp.
    pub local_transactions: u64,
    /// Passes per warp access: the most distinct words that it touches in one of the 32 banks.
    pub shared_transactions: u64,
    /// 128-byte lines per warp access.
    pub global_transactions: u64,
    /// The most `.local` bytes that one thread had at a time, over its chain of calls.
    pub local_bytes: u64,
}

impl Stats {
    pub(crate) fn merge(&mut self, other: &Self) {
        self.warp_instructions += other.warp_instructions;
        self.local_transactions += other.local_transactions;
        self.shared_transactions += other.shared_transactions;
        self.global_transactions += other.global_transactions;
        self.local_bytes = self.local_bytes.max(other.local_bytes);
    }
}
