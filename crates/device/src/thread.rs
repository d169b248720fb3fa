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
