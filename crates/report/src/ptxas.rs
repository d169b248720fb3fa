//! Runs NVIDIA's assembler, and reads what it says of registers, frames and spills.

use std::fs::{self, File};
use std::io;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use warpsmith_ptx::{Arch, KernelLocals};

use crate::occupancy::Occupancy;
use crate::wording::count;

/// ptxas can take hours on a huge function, and the report is worth having without it.
const TIME_LIMIT: Duration = Duration::from_secs(60);

/// NVIDIA's assembler.
#[derive(Clone, Debug)]
pub struct Ptxas {
    program: PathBuf,
}

/// Why there are no figures from ptxas. It displays as a clause.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum PtxasError {
    /// The caller chose not to run it.
    #[error("ptxas was not run")]
    NotRun,
    /// There is no such program.
    #[error("ptxas is not installed; put it on PATH or name it in $PTXAS")]
    NotFound,
    /// It could not be run, or refused the PTX.
    #[error("ptxas failed: {0}")]
    Failed(String),
    /// It was stopped.
    #[error("ptxas took more than {} seconds", TIME_LIMIT.as_secs())]
    TimedOut,
}

impl Ptxas {
    /// The program that `$PTXAS` names, or else `ptxas` on the `PATH`.
    pub fn from_environment() -> Self {
        let named = std::env::var_os("PTXAS").filter(|name| !name.is_empty());
        Self { program: named.unwrap_or_else(|| "ptxas".into()).into() }
    }

    /// Assembles `ptx` for `arch` in a temporary folder, and keeps only the figures.
    pub fn assemble(&self, ptx: &str, arch: Arch) -> Result<Assembly, PtxasError> {
        let failed = |error: io::Error| PtxasError::Failed(error.to_string());
        let folder = tempfile::tempdir().map_err(failed)?;
        let [input, output, log] = ["kernel.ptx", "kernel.cubin", "log"].map(|name| folder.path().join(name));
        fs::write(&input, ptx).map_err(failed)?;
        // A module that calls functions of another can only be compiled for linking.
        let is_unlinked = ptx.lines().any(|line| line.starts_with(".extern .func"));
        let mut command = Command::new(&self.program);
        command
            .args(["-v", "-arch", arch.name()])
            .args(is_unlinked.then_some("-c"))
            .arg(&input)
            .arg("-o")
            .arg(output);
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(File::create(&log).map_err(failed)?);
        let mut child = command.spawn().map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => PtxasError::NotFound,
            _ => failed(error),
        })?;
        let started = Instant::now();
        let status = loop {
            match child.try_wait().map_err(failed)? {
                Some(status) => break status,
                None if started.elapsed() < TIME_LIMIT => std::thread::sleep(Duration::from_millis(2)),
                None => {
                    return child
                        .kill()
                        .and_then(|()| child.wait())
                        .map_err(failed)
                        .and(Err(PtxasError::TimedOut));
                }
            }
        };
        let log = String::from_utf8_lossy(&fs::read(log).map_err(failed)?).into_owned();
        if !status.success() {
            let complaint = log.lines().find(|line| line.contains("error") || line.contains("fatal"));
            let message =
                complaint.map(|line| line.split_once(": ").map_or(line, |(_, message)| message).into());
            return Err(PtxasError::Failed(message.unwrap_or_else(|| status.to_string())));
        }
        Ok(Assembly { arch, is_unlinked, functions: parse(&log) })
    }
}

/// What ptxas made of a module.
#[derive(Clone, Debug)]
pub struct Assembly {
    arch: Arch,
    is_unlinked: bool,
    functions: Vec<Assembled>,
}

/// ptxas compiles a function anew for each kernel that calls it, unless the module is to be linked.
#[derive(Clone, Debug, Default)]
struct Assembled {
    name: String,
    kernel: String,
    registers: Option<u64>,
    shared_bytes: u64,
    frame_bytes: u64,
    spill_store_bytes: u64,
    spill_load_bytes: u64,
}

fn parse(log: &str) -> Vec<Assembled> {
    let (mut functions, mut kernel) = (Vec::<Assembled>::new(), "");
    for line in log.lines() {
        let number = |unit: &str| line.split_once(unit)?.0.rsplit(' ').next()?.parse::<u64>().ok();
        if let Some((_, rest)) = line.split_once("Compiling entry function '") {
            kernel = rest.split('\'').next().unwrap_or_default();
        } else if let Some((_, name)) = line.split_once("Function properties for ") {
            functions.push(Assembled {
                name: name.trim().into(),
                kernel: kernel.into(),
                ..Assembled::default()
            });
        } else if let Some(last) = functions.last_mut() {
            if let Some(bytes) = number(" bytes stack frame") {
                last.frame_bytes = bytes;
                last.spill_store_bytes = number(" bytes spill stores").unwrap_or(0);
                last.spill_load_bytes = number(" bytes spill loads").unwrap_or(0);
            } else if let Some(registers) = number(" registers") {
                (last.registers, last.shared_bytes) = (Some(registers), number(" bytes smem").unwrap_or(0));
            }
        }
    }
    functions
}

impl Assembly {
    pub(crate) fn resources(&self, locals: &KernelLocals) -> Result<Resources, String> {
        let own = self.functions.iter().find(|function| function.name == locals.ptx_name);
        let (own, registers) =
            own.and_then(|own| Some((own, own.registers?))).ok_or("ptxas gave no figures for it")?;
        let is_reached = |function: &&Assembled| {
            if self.is_unlinked {
                function.name == own.name
                    || locals.slots.iter().any(|slot| slot.ptx_function == function.name)
            } else {
                function.kernel == own.name
            }
        };
        let sum = |figure: fn(&Assembled) -> u64| {
            self.functions.iter().filter(is_reached).map(figure).fold(0, u64::saturating_add)
        };
        Ok(Resources {
            arch: self.arch,
            registers,
            shared_bytes: own.shared_bytes,
            frame_bytes: sum(|function| function.frame_bytes),
            spill_store_bytes: sum(|function| function.spill_store_bytes),
            spill_load_bytes: sum(|function| function.spill_load_bytes),
            occupancy: Occupancy::of(self.arch, registers, own.shared_bytes, locals.max_threads),
        })
    }
}

/// What one kernel takes of the hardware, with the functions that it calls.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Resources {
    pub(crate) arch: Arch,
    pub(crate) registers: u64,
    pub(crate) shared_bytes: u64,
    /// The slots that are left, and room for spills.
    pub(crate) frame_bytes: u64,
    /// What the instructions that spill move, each counted once.
    pub(crate) spill_store_bytes: u64,
    pub(crate) spill_load_bytes: u64,
    pub(crate) occupancy: Option<Occupancy>,
}

impl Resources {
    pub(crate) fn spills(&self) -> bool {
        self.spill_store_bytes > 0 || self.spill_load_bytes > 0
    }

    pub(crate) fn describe(&self, local_bytes: u64) -> String {
        let Self { arch, frame_bytes, shared_bytes, .. } = *self;
        let registers = count(self.registers, "register");
        let removed = match local_bytes.saturating_sub(frame_bytes) {
            0 => String::new(),
            bytes => format!("; it removed {bytes} of the {local_bytes} bytes of slots by itself"),
        };
        format!(
            "{registers}, a stack frame of {frame_bytes} bytes and {shared_bytes} bytes of shared memory on {arch}{removed}"
        )
    }

    pub(crate) fn describe_spills(&self) -> String {
        if !self.spills() {
            return "none".into();
        }
        format!(
            "{} bytes of stores and {} of loads; these are registers that ptxas saves in the frame, and no variable above",
            self.spill_store_bytes, self.spill_load_bytes
        )
    }
}
