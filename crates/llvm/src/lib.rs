//! Reads and links LLVM IR text, from LLVM 14 to 22, into warpsmith's IR.
//!
//! ```
//! use warpsmith_llvm::{Options, Source, read};
//!
//! let text = "define i32 @twice(i32 %x) {\n  %y = add i32 %x, %x\n  ret i32 %y\n}";
//! let program = read(&[Source::new("twice.ll", text.as_bytes())], &Options::default())?;
//! assert!(program.module.find_function("twice").is_some());
//! # Ok::<(), warpsmith_llvm::Error>(())
//! ```
//!
//! The result passes the verifier, or the input is refused with a position; no input makes the reader panic.
//! Only what an exported symbol can reach is parsed, down to single blocks, so faults elsewhere go unseen.
//!
//! On the way, aggregates and vectors become scalars, phis become block parameters, and calls of Rust's panic
//! functions become terminators, without the code that prepares their messages. A maths intrinsic that has no
//! opcode, such as `llvm.sin.f32`, becomes a call of an import, such as `__warpsmith_sinf`.
//!
//! NVVM's intrinsics become operations of the IR or, where no pass needs to understand them, inline PTX.
//!
//! This crate knows nothing of passes, and opens no file.

mod body;
mod constant;
mod cursor;
mod debug;
mod error;
mod global;
mod index;
mod kernel;
mod linker;
mod signature;
mod types;

pub use error::Error;
use linker::Reader;
use std::ops::RangeInclusive;
use warpsmith_ir::{FuncId, Module, Origin, Symbol};

/// The text of one LLVM module.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Source<'a> {
    /// What to call it in errors and locations.
    pub name: &'a str,
    /// The text, in UTF-8.
    pub text: &'a [u8],
    /// Whose code it is.
    pub origin: Origin,
}

impl<'a> Source<'a> {
    /// A module of the user's.
    pub fn new(name: &'a str, text: &'a [u8]) -> Self {
        Self { name, text, origin: Origin::User }
    }
}

/// How to read.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// The modules are Rust crates. Only their kernels are exported or, if they have none, their `#[no_mangle]`
    /// items. Otherwise everything with external linkage is.
    pub is_rust: bool,
    /// Without debug information an instruction's location is its place in the text. rustc's output is too large
    /// for that to be free, so there it takes this option; slots and panics always have a location.
    pub always_text_positions: bool,
}

/// What was read.
#[derive(Debug)]
#[non_exhaustive]
pub struct Program {
    /// The linked module.
    pub module: Module,
    /// The valid constructs in it that cannot be compiled. They are faults only if they can run.
    pub unsupported: Vec<Unsupported>,
    /// The 95 of 1.95.0, if rustc wrote the first module.
    pub rustc_release: Option<u32>,
}

/// The releases of rustc 1 whose output has been tested. Later ones are read as far as they are understood.
pub const RUSTC_RELEASES: RangeInclusive<u32> = 88..=96;

/// Something such as inline assembly or an x86 intrinsic, left for the caller to judge once dead code is gone.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Unsupported {
    /// An import whose call stands for the construct, and ends its block.
    pub stand_in: FuncId,
    /// Where the construct is. The message only names it, as in "inline assembly".
    pub construct: Error,
}

/// Reads and links modules.
pub fn read(sources: &[Source], options: &Options) -> Result<Program, Error> {
    let mut reader = Reader::new(Module::new(), sources, options)?;
    let outcome = reader.request_roots(options).and_then(|()| reader.run()).and_then(|()| reader.verify());
    finish(reader, outcome)
}

/// Defines imports of `module` from a library that is trusted to be valid. Each import comes with the name that
/// the library exports it by; it stays an import if there is no such definition, or one of another type.
pub fn link(module: Module, library: &[Source], imports: &[(Symbol, &str)]) -> Result<Program, Error> {
    let mut reader = Reader::new(module, library, &Options::default())?;
    let requests =
        imports.iter().try_for_each(|&(import, name)| reader.request_import(import, name).map(drop));
    let outcome = requests.and_then(|()| reader.run());
    finish(reader, outcome)
}

fn finish(mut reader: Reader, outcome: error::Result<()>) -> Result<Program, Error> {
    let Err(mut fault) = outcome else {
        let version = reader.units.first().and_then(|_| reader.rustc_version(0));
        let rustc_release = version.and_then(|version| version.split('.').nth(1)?.parse().ok());
        return Ok(Program { module: reader.module, unsupported: reader.unsupported, rustc_release });
    };
    if fault.is_unsupported {
        fault.message.push_str(" is not supported on a GPU");
    } else if let Some(version) = reader.rustc_version(fault.unit) {
        let (oldest, newest) = RUSTC_RELEASES.into_inner();
        fault.message += &format!(
            "; rustc {} wrote this, and warpsmith is tested with 1.{oldest} to 1.{newest}",
            version.escape_debug()
        );
    }
    Err(reader.locate(*fault))
}
