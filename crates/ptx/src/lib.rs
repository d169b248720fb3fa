//! The PTX back end of the warpsmith GPU-kernel compiler.
