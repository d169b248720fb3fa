//! Buffers and kernel launches, on a GPU or on the simulator.
//!
//! A program that uses this crate builds and starts on a machine with no CUDA; the driver is opened
//! only when a GPU is asked for. Both devices take the same [`Launch`], check it in the same way and
//! report a kernel's panic as the same [`Panic`]. The crate knows PTX text and nothing of the compiler,
//! and it prints nothing: telling the user that a run was simulated is the caller's duty.
//!
//! ```
//! use warpsmith_host::{Argument, Device, DeviceChoice, Launch};
//!
//! let ptx = "
//!     .version 7.0
//!     .target sm_75
//!     .address_size 64
//!     .visible .entry answer(.param .u64 out) {
//!         .reg .b64 %out;
//!         ld.param.u64 %out, [out];
//!         st.u32 [%out], 42;
//!         ret;
//!     }";
//! let mut out = [0; 4];
//! let mut device = Device::open(DeviceChoice::Simulator)?;
//! // SAFETY: on the simulator there is nothing to uphold.
//! unsafe { device.run(ptx, &Launch::new("answer", 1, 1), &mut [Argument::output("out", &mut out)]) }?;
//! assert_eq!(u32::from_le_bytes(out), 42);
//! # Ok::<(), warpsmith_host::Error>(())
//! ```

mod device;
mod error;
mod files;
#[cfg(feature = "cuda")]
mod gpu;
mod launch;
mod measurement;
mod panic;
mod simulator;
mod spec;

pub use device::{Device, DeviceChoice};
pub use error::Error;
pub use files::profile;
pub use launch::{Argument, Launch};
pub use measurement::{GpuFigures, Measurement};
pub use panic::Panic;
pub use spec::ArgumentSpec;
pub use warpsmith_sim::{Dim3, Fault, FaultKind, PtxError, SourcePosition, Stats};
