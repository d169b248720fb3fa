//! The kernels that `warpsmith bench` measures.
//!
//! Each kernel is one file that `warpsmith build` takes as it is, and also a module of this crate. So the
//! CPU reference is the very same Rust, and a result must match it bit for bit; `tests.rs` checks that
//! Rust against independent answers. The sources are embedded, so an installed binary needs no checkout.

#![allow(unreachable_pub, reason = "each kernel's file is also the root of a crate of its own")]

mod histogram;
mod median;
mod nbody;
mod nearest;
mod problems;
mod sha256;
mod solve;
#[cfg(test)]
mod tests;
mod top_k;

/// Threads in each block, which is every kernel's `max_threads`.
pub const BLOCK_THREADS: u32 = 128;

/// One kernel, and a way to make work for it.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Kernel {
    /// The name of its function and of its file.
    pub name: &'static str,
    /// That file's text.
    pub source: &'static str,
    problem: fn(Size) -> Problem,
}

/// How much work to make.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Size {
    /// A few blocks, for the simulator.
    Small,
    /// Enough to fill a large GPU.
    Large,
}

/// The arguments of one launch, and its right result. It is the same each time.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Problem {
    /// How many threads have work.
    pub threads: u32,
    /// Every argument but the last.
    pub inputs: Vec<Input>,
    /// What the buffer that is the last argument must hold afterwards.
    pub expected: Vec<u8>,
}

/// An argument that the kernel only reads.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Input {
    /// A buffer's contents or a parameter's value.
    pub bytes: Vec<u8>,
    /// Which of the two it is.
    pub is_buffer: bool,
}

impl Kernel {
    /// Makes the inputs, and runs the kernel's own code over them on the CPU.
    pub fn problem(&self, size: Size) -> Problem {
        (self.problem)(size)
    }
}

macro_rules! kernels {
    ($($name:ident),*) => {
        /// All the kernels.
        pub const KERNELS: &[Kernel] = &[$(Kernel {
            name: stringify!($name),
            source: include_str!(concat!(stringify!($name), ".rs")),
            problem: problems::$name,
        }),*];
    };
}

kernels!(nbody, median, sha256, top_k, solve, histogram, nearest);
