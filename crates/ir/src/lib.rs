//! The SSA IR of the warpsmith GPU-kernel compiler.
