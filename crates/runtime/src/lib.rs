//! What a kernel may call that has no body in its IR and no instruction in PTX.
//!
//! `warpsmith-build` compiles this crate to LLVM IR when it is itself built, and links single routines into
//! kernels, where they go through the same passes as the user's code. A routine is exported as `__warpsmith_`
//! followed by the name that it stands in for: a C name, or the path of a function of `core`.
//!
//! The routines keep no arrays where they can avoid it, so that they add nothing to `.local`. On the host this is
//! an ordinary crate that exports nothing, and its tests hold each routine against the standard library.

#![cfg_attr(not(test), no_std)]
#![cfg_attr(not(warpsmith), allow(dead_code))]

/// Exports each item under `__warpsmith_` and the name before it.
macro_rules! export {
    ($($name:expr => $item:item)*) => {$(
        #[cfg_attr(warpsmith, unsafe(export_name = concat!("__warpsmith_", $name)))]
        $item
    )*};
}

mod decimal;
mod maths;
mod memory;
mod remainder;
mod searcher;
mod text;
mod trigonometry;
mod unicode;
mod wide;
