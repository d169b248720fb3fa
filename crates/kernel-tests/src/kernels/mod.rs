//! Each file has the kernels for one part of the device crate, and their tests.

pub mod atomics;
pub mod blocks;
pub mod bugs;
pub mod mismatches;
pub mod numbers;
pub mod outputs;
pub mod parameters;
pub mod reporting;
pub mod statics;
pub mod warps;
