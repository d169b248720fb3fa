//! Chooses between a GPU and the simulator.

use crate::{Argument, Error, Launch, Measurement, simulator};

/// Where to run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum DeviceChoice {
    /// The first GPU if there is one, and otherwise the simulator.
    #[default]
    Auto,
    /// The first GPU, of those that `CUDA_VISIBLE_DEVICES` leaves.
    Gpu,
    /// The simulator.
    Simulator,
}

/// A GPU or the simulator.
#[derive(Debug)]
pub struct Device(Backend);

#[derive(Debug)]
enum Backend {
    Simulator {
        why_no_gpu: Option<String>,
    },
    #[cfg(feature = "cuda")]
    Gpu(crate::gpu::Gpu),
}

#[cfg(feature = "cuda")]
fn open_gpu() -> Result<Backend, Error> {
    crate::gpu::Gpu::open().map(Backend::Gpu)
}

#[cfg(not(feature = "cuda"))]
fn open_gpu() -> Result<Backend, Error> {
    Err(Error::NoGpu("this program was built without the `cuda` feature".to_owned()))
}

impl Device {
    /// Opens a device. Under [`DeviceChoice::Auto`], see [`Self::why_no_gpu`].
    pub fn open(choice: DeviceChoice) -> Result<Self, Error> {
        if choice == DeviceChoice::Simulator {
            return Ok(Self(Backend::Simulator { why_no_gpu: None }));
        }
        match open_gpu() {
            Err(Error::NoGpu(why)) if choice == DeviceChoice::Auto => {
                Ok(Self(Backend::Simulator { why_no_gpu: Some(why) }))
            }
            opened => opened.map(Self),
        }
    }

    /// The card's name, or `simulator`.
    pub fn name(&self) -> &str {
        match &self.0 {
            Backend::Simulator { .. } => simulator::NAME,
            #[cfg(feature = "cuda")]
            Backend::Gpu(gpu) => &gpu.name,
        }
    }

    /// Whether kernels run on the CPU.
    pub fn is_simulator(&self) -> bool {
        matches!(self.0, Backend::Simulator { .. })
    }

    /// Why [`DeviceChoice::Auto`] fell back to the simulator, if it did.
    pub fn why_no_gpu(&self) -> Option<&str> {
        match &self.0 {
            Backend::Simulator { why_no_gpu } => why_no_gpu.as_deref(),
            #[cfg(feature = "cuda")]
            Backend::Gpu(_) => None,
        }
    }

    /// Loads `ptx`, checks the arguments against the kernel's parameters, copies the buffers in, runs
    /// the kernel to its end and copies the outputs back.
    ///
    /// # Safety
    ///
    /// On a GPU, the kernel must not write to this process's memory. It gets no address of any, but a
    /// GPU checks no bounds, and on some systems it can reach every host address that a kernel makes
    /// up. On the simulator, which checks every address, there is nothing to uphold.
    pub unsafe fn run(
        &mut self,
        ptx: &str,
        launch: &Launch,
        arguments: &mut [Argument<'_>],
    ) -> Result<Measurement, Error> {
        match &self.0 {
            Backend::Simulator { .. } => simulator::run(ptx, launch, arguments).map(Measurement::Simulated),
            #[cfg(feature = "cuda")]
            // SAFETY: the caller vouches for the kernel.
            Backend::Gpu(gpu) => unsafe { gpu.run(ptx, launch, arguments) }.map(Measurement::Gpu),
        }
    }
}
