//! How many threads a launch has.

use crate::{Dim3, Error};

/// The blocks and threads of a launch, and their dynamic shared memory: CUDA's `<<<grid, block, bytes>>>`.
///
/// ```
/// use warpsmith_host::Shape;
///
/// assert_eq!(Shape::covering(1000, 256), Shape::new(4, 256));
/// assert_eq!(Shape::covering_2d([100, 20], [32, 8]), Shape::new([4, 3], [32, 8]));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Shape {
    /// Blocks in the grid.
    pub grid: Dim3,
    /// Threads in each block.
    pub block: Dim3,
    /// Dynamic shared memory for each block.
    pub shared_bytes: u32,
}

impl Shape {
    /// Each is a number, `[x, y]` or `[x, y, z]`.
    pub fn new(grid: impl Into<Dim3>, block: impl Into<Dim3>) -> Self {
        Self { grid: grid.into(), block: block.into(), shared_bytes: 0 }
    }

    /// Enough blocks of this size to give each of `len` elements a thread, and at least one.
    pub fn covering(len: usize, block: u32) -> Self {
        Self::covering_3d([len, 1, 1], [block, 1, 1])
    }

    /// As [`Self::covering`], for `[width, height]`.
    pub fn covering_2d([width, height]: [usize; 2], [x, y]: [u32; 2]) -> Self {
        Self::covering_3d([width, height, 1], [x, y, 1])
    }

    /// As [`Self::covering`], for `[width, height, depth]`.
    pub fn covering_3d(size: [usize; 3], block: [u32; 3]) -> Self {
        // A launch refuses a grid that is too large, or a block with no threads.
        let blocks =
            |axis: usize| size[axis].div_ceil(block[axis].max(1) as usize).clamp(1, u32::MAX as usize) as u32;
        Self::new([0, 1, 2].map(blocks), block)
    }

    /// Gives each block dynamic shared memory, above 48 KiB too.
    #[must_use]
    pub fn with_shared_bytes(self, shared_bytes: u32) -> Self {
        Self { shared_bytes, ..self }
    }

    pub(crate) fn for_simulator(self) -> warpsmith_sim::Launch {
        let mut launch = warpsmith_sim::Launch::new(self.grid, self.block);
        launch.shared_bytes = self.shared_bytes;
        launch
    }

    /// Checks a GPU's limits, and that every thread's rank fits in an `isize`, as outputs rely on.
    pub(crate) fn check(self) -> Result<(), Error> {
        self.for_simulator().check()?;
        let sides = [self.grid, self.block].into_iter().flat_map(|Dim3 { x, y, z }| [x, y, z]);
        if sides.map(u128::from).product::<u128>() > isize::MAX as u128 {
            return Err(Error::Refused("a launch must have fewer than 2^63 threads".to_owned()));
        }
        Ok(())
    }
}
