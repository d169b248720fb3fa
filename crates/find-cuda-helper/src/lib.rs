//! Takes the place of the crates.io crate of this name, through `[patch.crates-io]`.
//!
//! The build scripts of cust and cust_raw call it to find a CUDA toolkit and link against its driver
//! stub, and it panics where there is none. `warpsmith-host` opens the driver at run time instead.

/// Does nothing: there is nothing to find and nothing to link.
pub fn include_cuda() {}
