//! Measures what keeping variables in registers is worth, on the kernels in `kernels/`.
//!
//! Each kernel is built in three [`Variant`]s. A variant's figures are kept only if its result is the
//! CPU's, bit for bit. A GPU gives times and the simulator gives counts; no count is ever shown as a
//! time or a speedup. This crate prints nothing, and is the inside of `warpsmith bench`, not an API.

#![doc(hidden)]

mod results;
mod variants;

use std::io;
use std::path::PathBuf;

pub use results::Results;
pub use variants::{Built, Variant};
use warpsmith_host::{Argument, Device, Launch, Measurement};
use warpsmith_kernels::{BLOCK_THREADS, Problem};
pub use warpsmith_kernels::{KERNELS, Kernel, Size};

/// Why the benchmark has no figures.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A kernel did not compile.
    #[error("cannot build kernel `{0}`: {1}")]
    Build(&'static str, warpsmith_build::Error),
    /// A launch failed.
    #[error("the `{1}` variant of `{0}` did not run: {2}")]
    Run(&'static str, Variant, warpsmith_host::Error),
    /// A launch gave something other than the CPU's result; the number is the first thread that did.
    #[error("the `{1}` variant of `{0}` gives a wrong result, first in thread {2}")]
    WrongResult(&'static str, Variant, usize),
    /// A file could not be read or written.
    #[error("cannot use `{}`: {}", .0.display(), .1)]
    File(PathBuf, io::Error),
}

impl Results {
    /// Runs each variant of a kernel, checks it and adds its figures. A GPU times `repeats` launches.
    ///
    /// # Safety
    ///
    /// As for [`Device::run`], which matters where the PTX was [loaded](Built::load) rather than built.
    pub unsafe fn measure(
        &mut self,
        device: &mut Device,
        built: &Built,
        size: Size,
        repeats: u32,
    ) -> Result<(), Error> {
        let (name, problem) = (built.kernel.name, built.kernel.problem(size));
        let mut launch = Launch::new(name, problem.threads.div_ceil(BLOCK_THREADS), BLOCK_THREADS);
        launch.timed_launches = repeats;
        // SAFETY: the caller vouches for the PTX.
        let mut run = |variant| unsafe { run_checked(device, built, variant, &launch, &problem) };
        let variants = [run(Variant::Local)?, run(Variant::Textbook)?, run(Variant::Best)?];
        self.rows.push(results::Row { name, threads: problem.threads, variants });
        Ok(())
    }
}

/// # Safety
///
/// As for [`Device::run`].
unsafe fn run_checked(
    device: &mut Device,
    built: &Built,
    variant: Variant,
    launch: &Launch,
    problem: &Problem,
) -> Result<Measurement, Error> {
    // Every byte starts out wrong, so none can be right by not being written.
    let mut result: Vec<u8> = problem.expected.iter().map(|byte| !byte).collect();
    let inputs = problem.inputs.iter().map(|input| match input.is_buffer {
        true => Argument::input("input", &input.bytes),
        false => Argument::value(&input.bytes),
    });
    let mut arguments: Vec<_> = inputs.chain([Argument::output("result", &mut result)]).collect();
    // SAFETY: the caller vouches for the PTX.
    let measurement = unsafe { device.run(built.ptx(variant), launch, &mut arguments) };
    let measurement = measurement.map_err(|error| Error::Run(built.kernel.name, variant, error))?;
    match result.iter().zip(&problem.expected).position(|(got, expected)| got != expected) {
        Some(byte) => Err(Error::WrongResult(
            built.kernel.name,
            variant,
            byte / (result.len() / problem.threads as usize),
        )),
        None => Ok(measurement),
    }
}
