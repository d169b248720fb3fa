//! Runs PTX text on the CPU, warp by warp, and finds the mistakes that a GPU hides.
//!
//! The simulator is the compiler's judge, so it knows none of the compiler's crates and has its own
//! arithmetic, written from the PTX ISA. It promises that:
//!
//! - an instruction that it lacks is an error with its line, never a guess;
//! - results, counts and faults are the same for any number of host threads, unless blocks race on
//!   plain loads and stores;
//! - what a kernel never wrote reads as [`JUNK`], not as zero;
//! - its [`Checks`] change no result and no count;
//! - it counts work and never estimates time.
//!
//! [`run`] does a whole launch in one call; a [`Device`] keeps memory between launches.
//!
//! ```
//! use warpsmith_sim::{Arg, Dim3, run};
//!
//! let ptx = "
//!     .version 7.0
//!     .target sm_75
//!     .address_size 64
//!     .visible .entry scale(.param .u64 out, .param .u32 factor) {
//!         .reg .b32 %r<2>;
//!         .reg .b64 %rd0;
//!         ld.param.u64 %rd0, [out];
//!         ld.param.u32 %r1, [factor];
//!         mov.u32 %r0, %tid.x;
//!         mad.wide.u32 %rd0, %r0, 4, %rd0;
//!         mul.lo.u32 %r0, %r0, %r1;
//!         st.global.u32 [%rd0], %r0;
//!         ret;
//!     }";
//! let mut out = [0; 4 * 32];
//! let args = &mut [Arg::Buffer(&mut out), Arg::Value(&3u32.to_le_bytes())];
//! let stats = run(ptx, "scale", Dim3::from(1), Dim3::from(32), args)?;
//! assert_eq!(out[4 * 5], 15);
//! assert_eq!((stats.warp_instructions, stats.global_transactions), (6, 1));
//! # Ok::<(), warpsmith_sim::Error>(())
//! ```

mod checks;
mod decode;
mod device;
mod error;
mod exec;
mod lanes;
mod launch;
mod memory;
mod module;
mod printf;
mod profile;
mod program;
mod syntax;
mod system_calls;

pub use checks::Checks;
pub use device::{Arg, Device, LoadedModule, run};
pub use error::{Error, Fault, FaultKind, PtxError, SourcePosition};
pub use launch::{Dim3, Launch, Limits, Stats};
pub use module::{Kernel, Module, Parameter};
pub use profile::{FrameCounts, LineCounts, Profile};

/// What each word of a register, of local memory and of shared memory holds until it is written.
pub const JUNK: u32 = 0xBAAD_F00D;
