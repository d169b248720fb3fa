//! A launch and its arguments, as both devices take them.

use crate::{Checks, Dim3};

/// Which kernel to run, and how.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Launch {
    /// The kernel's name in the PTX.
    pub kernel: String,
    /// Blocks in the grid.
    pub grid: Dim3,
    /// Threads in each block.
    pub block: Dim3,
    /// Dynamic shared memory for each block.
    pub shared_bytes: u32,
    /// Stack that each thread may use for recursion, beyond the kernel's own frame; 32 KiB if not given.
    pub stack_bytes: Option<u32>,
    /// The simulator's step limit for a block, in place of its default.
    pub max_steps: Option<u64>,
    /// What the simulator looks for.
    pub checks: Checks,
    /// How many launches a GPU times, after one that warms it up. Each starts from the same buffers and
    /// module variables. The simulator would only repeat itself, so it runs once.
    pub timed_launches: u32,
}

impl Launch {
    /// One launch that is not timed, with no dynamic shared memory and the default limits.
    pub fn new(kernel: impl Into<String>, grid: impl Into<Dim3>, block: impl Into<Dim3>) -> Self {
        let (kernel, grid, block) = (kernel.into(), grid.into(), block.into());
        Self {
            kernel,
            grid,
            block,
            shared_bytes: 0,
            stack_bytes: None,
            max_steps: None,
            checks: Checks::default(),
            timed_launches: 0,
        }
    }

    pub(crate) fn shape(&self) -> warpsmith_sim::Launch {
        let mut shape = warpsmith_sim::Launch::new(self.grid, self.block);
        shape.shared_bytes = self.shared_bytes;
        shape
    }
}

/// What one parameter of the kernel gets.
#[derive(Debug)]
pub struct Argument<'a> {
    /// `None` for a value.
    pub(crate) buffer_name: Option<&'a str>,
    contents: Contents<'a>,
}

#[derive(Debug)]
enum Contents<'a> {
    Kept(&'a [u8]),
    CopiedBack(&'a mut [u8]),
}

impl<'a> Argument<'a> {
    /// The bytes of a parameter that is passed by value.
    pub fn value(bytes: &'a [u8]) -> Self {
        Self { buffer_name: None, contents: Contents::Kept(bytes) }
    }

    /// The address of a copy of `bytes` on the device. Errors call that buffer by `name`.
    pub fn input(name: &'a str, bytes: &'a [u8]) -> Self {
        Self { buffer_name: Some(name), contents: Contents::Kept(bytes) }
    }

    /// Like [`Self::input`], and the buffer is copied back if the launch succeeds.
    pub fn output(name: &'a str, bytes: &'a mut [u8]) -> Self {
        Self { buffer_name: Some(name), contents: Contents::CopiedBack(bytes) }
    }

    pub(crate) fn bytes(&self) -> &[u8] {
        match &self.contents {
            Contents::Kept(bytes) => bytes,
            Contents::CopiedBack(bytes) => bytes,
        }
    }

    pub(crate) fn result(&mut self) -> Option<&mut [u8]> {
        if let Contents::CopiedBack(bytes) = &mut self.contents { Some(bytes) } else { None }
    }
}

/// The size of the parameter that each argument needs.
pub(crate) fn parameter_sizes(arguments: &[Argument<'_>]) -> Vec<usize> {
    let size = |it: &Argument<'_>| if it.buffer_name.is_some() { size_of::<u64>() } else { it.bytes().len() };
    arguments.iter().map(size).collect()
}
