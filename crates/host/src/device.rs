//! Chooses between a GPU and the simulator.

use std::str::FromStr;
use std::sync::{Arc, Once};

use crate::backend::Backend;
use crate::simulated::Simulator;
use crate::{Argument, Checks, Error, Launch, Limits, Measurement, Stats, simulator};

/// The variable that [`DeviceChoice::from_env`] reads.
const VARIABLE: &str = "WARPSMITH_DEVICE";

/// Where to run. As text it is `auto`, `gpu`, `gpu:N` or `sim`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum DeviceChoice {
    /// The first GPU if there is one, and otherwise the simulator.
    #[default]
    Auto,
    /// The first GPU, of those that `CUDA_VISIBLE_DEVICES` leaves.
    Gpu,
    /// The GPU with this number among them, counted from 0.
    GpuNumber(u32),
    /// The simulator.
    Simulator,
}

impl DeviceChoice {
    /// What `WARPSMITH_DEVICE` says, or [`Self::Auto`] if it is empty or not set.
    pub fn from_env() -> Result<Self, Error> {
        let Some(text) = std::env::var_os(VARIABLE).filter(|text| !text.is_empty()) else {
            return Ok(Self::Auto);
        };
        text.to_string_lossy().parse().map_err(|error| Error::Refused(format!("{VARIABLE}: {error}")))
    }
}

impl FromStr for DeviceChoice {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        match text {
            "auto" => Ok(Self::Auto),
            "gpu" => Ok(Self::Gpu),
            "sim" => Ok(Self::Simulator),
            _ => (text.strip_prefix("gpu:").and_then(|number| number.parse().ok()).map(Self::GpuNumber))
                .ok_or_else(|| {
                    Error::Refused(format!("`{text}` is no device; write auto, gpu, gpu:N or sim"))
                }),
        }
    }
}

/// A GPU or the simulator. Clones are the same device, and threads may share one.
///
/// Once a kernel has panicked or faulted, the device refuses all further work. A GPU stays so until the process
/// ends; each simulator that is opened is a new one.
#[derive(Clone, Debug)]
pub struct Device(Arc<Kind>);

#[derive(Debug)]
enum Kind {
    Simulator {
        simulator: Simulator,
        why_no_gpu: Option<String>,
    },
    #[cfg(feature = "cuda")]
    Gpu(Arc<crate::gpu::Gpu>),
}

/// What the driver says of a GPU.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct GpuInfo {
    /// The card's name.
    pub name: String,
    /// Major and minor: `(9, 0)` for sm_90.
    pub compute_capability: (u32, u32),
    /// The newest CUDA that the driver supports: `(13, 0)`.
    pub driver_version: (u32, u32),
    /// The number of multiprocessors.
    pub multiprocessors: u32,
    /// All of its memory.
    pub memory_bytes: u64,
    /// Its L2 cache.
    pub l2_bytes: u64,
    /// The most shared memory that a block can have, static and dynamic together.
    pub max_shared_bytes: u32,
}

#[cfg(feature = "cuda")]
fn open_gpu(number: u32) -> Result<Kind, Error> {
    crate::gpu::Gpu::open(number).map(|gpu| Kind::Gpu(Arc::new(gpu)))
}

#[cfg(not(feature = "cuda"))]
fn open_gpu(_: u32) -> Result<Kind, Error> {
    Err(Error::NoGpu("this program was built without the `cuda` feature".to_owned()))
}

impl Device {
    /// Opens the device that `WARPSMITH_DEVICE` names. By default that is the first GPU; if there is none it is
    /// the simulator, and a note on stderr says so, once in a process.
    pub fn from_env() -> Result<Self, Error> {
        static NOTE: Once = Once::new();
        let device = Self::open(DeviceChoice::from_env()?)?;
        if let Some(why) = device.why_no_gpu() {
            // Not `eprintln!`, which a test would swallow.
            let note = format!(
                "note: running on the simulator, because {why}; {VARIABLE}=gpu forbids that, and {VARIABLE}=sim asks for it\n"
            );
            NOTE.call_once(|| _ = std::io::Write::write_all(&mut std::io::stderr(), note.as_bytes()));
        }
        Ok(device)
    }

    /// Opens a device. Under [`DeviceChoice::Auto`] it is for the caller to show [`Self::why_no_gpu`].
    pub fn open(choice: DeviceChoice) -> Result<Self, Error> {
        let simulator = |why_no_gpu| Kind::Simulator { simulator: Simulator::default(), why_no_gpu };
        let kind = match choice {
            DeviceChoice::Simulator => simulator(None),
            DeviceChoice::Gpu => open_gpu(0)?,
            DeviceChoice::GpuNumber(number) => open_gpu(number)?,
            DeviceChoice::Auto => match open_gpu(0) {
                Err(Error::NoGpu(why)) => simulator(Some(why)),
                opened => opened?,
            },
        };
        Ok(Self(Arc::new(kind)))
    }

    /// The GPUs, in the order of their numbers. Without any, the error says why.
    pub fn gpus() -> Result<Vec<GpuInfo>, Error> {
        #[cfg(feature = "cuda")]
        return crate::gpu::list();
        #[cfg(not(feature = "cuda"))]
        open_gpu(0).map(|_| Vec::new())
    }

    /// The card's name, or `simulator`.
    pub fn name(&self) -> &str {
        self.gpu_info().map_or(simulator::NAME, |info| &info.name)
    }

    /// `None` for the simulator.
    pub fn gpu_info(&self) -> Option<&GpuInfo> {
        match &*self.0 {
            Kind::Simulator { .. } => None,
            #[cfg(feature = "cuda")]
            Kind::Gpu(gpu) => Some(&gpu.info),
        }
    }

    /// Whether kernels run on the CPU.
    pub fn is_simulator(&self) -> bool {
        self.simulator().is_some()
    }

    /// Why [`DeviceChoice::Auto`] fell back to the simulator, if it did.
    pub fn why_no_gpu(&self) -> Option<&str> {
        match &*self.0 {
            Kind::Simulator { why_no_gpu, .. } => why_no_gpu.as_deref(),
            #[cfg(feature = "cuda")]
            Kind::Gpu(_) => None,
        }
    }

    /// What the simulator counted in the latest launch of a [`Module`](crate::Module); `None` on a GPU.
    pub fn last_stats(&self) -> Option<Stats> {
        self.simulator()?.state().last_stats
    }

    /// Sets what the simulator looks for in a [`Module`](crate::Module)'s launches. A GPU ignores it.
    pub fn set_checks(&self, checks: Checks) {
        if let Some(simulator) = self.simulator() {
            *simulator.state().device.checks_mut() = checks;
        }
    }

    /// Sets where the simulator gives up on a [`Module`](crate::Module)'s launches. A GPU ignores it.
    pub fn set_limits(&self, limits: Limits) {
        if let Some(simulator) = self.simulator() {
            *simulator.state().device.limits_mut() = limits;
        }
    }

    /// A whole launch in one call: loads `ptx`, checks the arguments against the kernel's parameters, copies the
    /// buffers in, runs the kernel to its end and copies the outputs back.
    ///
    /// # Safety
    ///
    /// On a GPU, the kernel must not write to this process's memory or to its other buffers. It gets no address
    /// of any, but a GPU checks no bounds, and on some systems it can reach every host address that a kernel
    /// makes up. On the simulator, which checks every address, there is nothing to uphold.
    pub unsafe fn run(
        &mut self,
        ptx: &str,
        launch: &Launch,
        arguments: &mut [Argument<'_>],
    ) -> Result<Measurement, Error> {
        match &*self.0 {
            Kind::Simulator { .. } => simulator::run(ptx, launch, arguments).map(Measurement::Simulated),
            #[cfg(feature = "cuda")]
            // SAFETY: the caller vouches for the kernel.
            Kind::Gpu(gpu) => unsafe { gpu.run(ptx, launch, arguments) }.map(Measurement::Gpu),
        }
    }

    fn simulator(&self) -> Option<&Simulator> {
        match &*self.0 {
            Kind::Simulator { simulator, .. } => Some(simulator),
            #[cfg(feature = "cuda")]
            Kind::Gpu(_) => None,
        }
    }

    pub(crate) fn backend(&self) -> &dyn Backend {
        match &*self.0 {
            Kind::Simulator { simulator, .. } => simulator,
            #[cfg(feature = "cuda")]
            Kind::Gpu(gpu) => gpu,
        }
    }

    /// Fails unless `other`, which has `what`, shares this device's memory.
    pub(crate) fn check_same(&self, other: &Self, what: &str) -> Result<(), Error> {
        let is_same = match (&*self.0, &*other.0) {
            #[cfg(feature = "cuda")]
            (Kind::Gpu(one), Kind::Gpu(other)) => one.number == other.number,
            _ => Arc::ptr_eq(&self.0, &other.0),
        };
        if is_same { Ok(()) } else { Err(Error::Refused(format!("{what} belongs to another device"))) }
    }
}
