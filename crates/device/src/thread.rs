//! Where the running thread is in its launch.
//!
//! On the CPU these functions describe a launch of one block with one thread, so a kernel with a
//! grid-stride loop does all of its work when it is called as an ordinary function.

/// An index or a size in each of a launch's three dimensions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dim3 {
    /// The dimension along which neighbouring threads share a warp.
    pub x: u32,
    /// The second dimension.
    pub y: u32,
    /// The third dimension.
    pub z: u32,
}

/// Reads the three parts of a special register; on the CPU each is `$on_host`.
macro_rules! special_register {
    ($name:literal, $on_host:literal) => {{
        #[cfg(warpsmith)]
        unsafe extern "C" {
            #[link_name = concat!("warpsmith.nvvm.read.ptx.sreg.", $name, ".x")]
            safe fn x() -> u32;
            #[link_name = concat!("warpsmith.nvvm.read.ptx.sreg.", $name, ".y")]
            safe fn y() -> u32;
            #[link_name = concat!("warpsmith.nvvm.read.ptx.sreg.", $name, ".z")]
            safe fn z() -> u32;
        }
        #[cfg(warpsmith)]
        let value = Dim3 { x: x(), y: y(), z: z() };
        #[cfg(not(warpsmith))]
        let value = Dim3 { x: $on_host, y: $on_host, z: $on_host };
        value
    }};
}

/// The thread's index within its block: CUDA's `threadIdx`.
#[inline(always)]
pub fn index() -> Dim3 {
    special_register!("tid", 0)
}

/// The block's index within the grid: CUDA's `blockIdx`.
#[inline(always)]
pub fn block_index() -> Dim3 {
    special_register!("ctaid", 0)
}

/// The number of threads in a block: CUDA's `blockDim`.
#[inline(always)]
pub fn block_size() -> Dim3 {
    special_register!("ntid", 1)
}

/// The number of blocks in the grid: CUDA's `gridDim`.
#[inline(always)]
pub fn grid_size() -> Dim3 {
    special_register!("nctaid", 1)
}

/// The thread's index along `x` in the whole launch: `blockIdx.x * blockDim.x + threadIdx.x`, without overflow.
///
/// In a 2-D or 3-D launch, threads that differ only in `y` or `z` get the same number.
#[inline(always)]
pub fn global_index() -> usize {
    block_index().x as usize * block_size().x as usize + index().x as usize
}

/// The number of threads along `x` in the whole launch, which is the step of a grid-stride loop.
#[inline(always)]
pub fn global_size() -> usize {
    grid_size().x as usize * block_size().x as usize
}

/// The thread's number in its block, counting `x` fastest. Each run of 32 is a warp.
#[inline(always)]
pub fn rank_in_block() -> u32 {
    let (at, size) = (index(), block_size());
    (at.z * size.y + at.y) * size.x + at.x
}

/// The number of threads in a block.
#[inline(always)]
pub fn count_in_block() -> u32 {
    let size = block_size();
    size.x * size.y * size.z
}

/// The block's number in the grid, counting `x` fastest.
#[inline(always)]
pub fn block_rank() -> usize {
    let (at, size) = (block_index(), grid_size());
    // A grid's `y` and `z` have 16 bits each.
    (at.z * size.y + at.y) as usize * size.x as usize + at.x as usize
}

/// The number of blocks in the grid.
#[inline(always)]
pub fn block_count() -> usize {
    let size = grid_size();
    (size.y * size.z) as usize * size.x as usize
}

/// The thread's number in the whole launch, which no other thread has, whatever the launch's shape.
#[inline(always)]
pub fn rank() -> usize {
    block_rank() * count_in_block() as usize + rank_in_block() as usize
}

/// The number of threads in the whole launch.
#[inline(always)]
pub fn count() -> usize {
    block_count() * count_in_block() as usize
}

/// The thread's `[x, y, z]` in the whole launch: `blockIdx * blockDim + threadIdx`.
#[inline(always)]
pub fn position() -> [usize; 3] {
    let (block, size, at) = (block_index(), block_size(), index());
    [global_index(), (block.y * size.y + at.y) as usize, (block.z * size.z + at.z) as usize]
}

/// The number of threads along `[x, y, z]` in the whole launch: `gridDim * blockDim`.
#[inline(always)]
pub fn extent() -> [usize; 3] {
    let (grid, block) = (grid_size(), block_size());
    [global_size(), (grid.y * block.y) as usize, (grid.z * block.z) as usize]
}

/// This thread's share of `0..len`: a grid-stride loop. Each index goes to one thread of the launch.
///
/// ```
/// use warpsmith_device::{Atomic, Ordering::Relaxed, kernel, thread};
///
/// #[kernel]
/// fn count_odd(values: &[u32], odd: &Atomic<u32>) {
///     for i in thread::grid_stride(values.len()) {
///         odd.fetch_add(values[i] % 2, Relaxed);
///     }
/// }
/// # let odd = Atomic::new(0);
/// # count_odd(&[1, 2, 3], &odd);
/// # assert_eq!(odd.load(Relaxed), 2);
/// ```
#[inline(always)]
pub fn grid_stride(len: usize) -> Stride {
    Stride::new(rank(), count(), len)
}

/// This thread's share of `0..len`, when the threads of each block go through all of it together.
#[inline(always)]
pub fn block_stride(len: usize) -> Stride {
    Stride::new(rank_in_block() as usize, count_in_block() as usize, len)
}

/// The indices of [`grid_stride`] or [`block_stride`].
#[derive(Clone, Debug)]
pub struct Stride {
    next: usize,
    step: usize,
    end: usize,
}

impl Stride {
    #[inline(always)]
    pub(crate) fn new(first: usize, step: usize, end: usize) -> Self {
        Self { next: first, step, end }
    }

    #[inline(always)]
    fn is_done(&self) -> bool {
        self.next >= self.end
    }
}

impl Iterator for Stride {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        if self.is_done() {
            return None;
        }
        let index = self.next;
        // A launch has fewer than 2^63 threads, so this cannot wrap within the length of an array.
        self.next = index.wrapping_add(self.step);
        Some(index)
    }
}

/// The multiprocessor's cycle counter: CUDA's `clock64`. On the CPU it is 0.
#[inline(always)]
pub fn clock() -> u64 {
    intrinsic!("nvvm.read.ptx.sreg.clock64", () -> u64, 0)
}

/// Lets other threads run for about this long: CUDA's `__nanosleep`.
#[inline(always)]
pub fn sleep(nanoseconds: u32) {
    intrinsic!("nvvm.nanosleep", (nanoseconds => u32) -> (), ())
}
