//! Compiles Rust kernels to PTX with stable rustc and warpsmith.
