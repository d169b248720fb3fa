//! warpsmith's back end: turns a verified module into PTX text, and lists every slot that it puts in `.local`.
#![allow(dead_code)]
mod arch;
mod error;
mod locals;

use warpsmith_ir::Module;

pub use arch::{Arch, UnknownArch};
pub use error::{Error, ErrorKind};
pub use locals::{Callee, Cause, KernelLocals, LocalSlot, Place, Trace};

/// How to write the PTX.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// The architecture to write it for.
    pub arch: Arch,
    /// Adds `.file` and `.loc` directives. The instructions stay the same.
    pub line_info: bool,
}

/// A compiled module.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Output {
    /// The PTX text, in ASCII.
    pub ptx: String,
    /// What each kernel keeps in `.local`, in the module's order.
    pub kernels: Vec<KernelLocals>,
}

/// Compiles what the exported symbols of a verified module reach.
pub fn emit(_module: &Module, _options: &Options) -> Result<Output, Error> {
    Err(Error { kind: ErrorKind::Unsupported("anything yet"), symbol: String::new(), place: None })
}
