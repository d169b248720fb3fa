//! The optimiser of the warpsmith GPU-kernel compiler.
