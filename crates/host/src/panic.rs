//! How a kernel's panic reaches the host.
//!
//! A trap leaves a CUDA context unusable, so nothing can be copied back after one. A module that can
//! panic has the variable [`POINTER_NAME`], where the host stores the address of a zeroed [`Record`] in
//! mapped host memory. A panicking thread fills that in and then traps. The record names a *site*, which
//! a comment line in the PTX describes:
//!
//! ```text
//! // warpsmith-panic {"version":1,"site":0,"file":"src/lib.rs","line":7,"column":5,"message":"…"}
//! ```

use std::fmt;

use warpsmith_sim::{Device, FaultKind, LoadedModule};

use crate::Dim3;

pub(crate) const POINTER_NAME: &str = "__warpsmith_panic_record";
const SITE_PREFIX: &str = "// warpsmith-panic ";
const SITE_VERSION: u32 = 1;

/// `[site + 1, tid.x | tid.y << 11 | tid.z << 22, ctaid.x, ctaid.y | ctaid.z << 16]`
pub(crate) type Record = [u32; 4];

/// Gives the module a record, and returns its address.
pub(crate) fn install_on_simulator(device: &mut Device, module: &LoadedModule) -> Result<u64, crate::Error> {
    let record = device.allocate_mapped("the panic record", size_of::<Record>() as u64)?;
    device.write(record, &[0; size_of::<Record>()])?;
    if let Some((pointer, 8)) = module.variable(POINTER_NAME) {
        device.write(pointer, &record.to_le_bytes())?;
    }
    Ok(record)
}

/// The simulator's error, or the panic for which it stands.
pub(crate) fn or_fault(error: warpsmith_sim::Error, device: &Device, record: u64, ptx: &str) -> crate::Error {
    let mut words = [[0; 4]; 4];
    if let warpsmith_sim::Error::Fault(fault) = &error
        && fault.kind == FaultKind::Trap
        && device.read(record, words.as_flattened_mut()).is_ok()
        && let Some(panic) = Panic::from_record(words.map(u32::from_le_bytes), ptx, &fault.kernel)
    {
        return crate::Error::Panic(Box::new(panic));
    }
    error.into()
}

/// A panic in a kernel. If several threads panic, a GPU reports any one of them, and the simulator
/// always the same one, from the lowest block.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Panic {
    /// The kernel that was launched.
    pub kernel: String,
    /// The source file, if known.
    pub file: Option<String>,
    /// The line in it, if known.
    pub line: Option<u32>,
    /// The column in that line, if known.
    pub column: Option<u32>,
    /// The message, if known.
    pub message: Option<String>,
    /// The block's index in the grid.
    pub block: Dim3,
    /// The thread's index in its block.
    pub thread: Dim3,
}

#[derive(Default, serde::Deserialize)]
struct Site {
    version: u32,
    site: u32,
    file: Option<String>,
    line: Option<u32>,
    column: Option<u32>,
    message: Option<String>,
}

impl Panic {
    /// `None` if no thread has written the record.
    pub(crate) fn from_record(
        [site, thread, block_x, block_yz]: Record,
        ptx: &str,
        kernel: &str,
    ) -> Option<Self> {
        let number = site.checked_sub(1)?;
        let comments = ptx.lines().filter_map(|line| line.trim_start().strip_prefix(SITE_PREFIX));
        let mut sites = comments.filter_map(|json| serde_json::from_str::<Site>(json).ok());
        let Site { file, line, column, message, .. } =
            sites.find(|site| (site.version, site.site) == (SITE_VERSION, number)).unwrap_or_default();
        let block = Dim3::from([block_x, block_yz & 0xFFFF, block_yz >> 16]);
        let thread = Dim3::from([thread & 0x7FF, thread >> 11 & 0x7FF, thread >> 22]);
        Some(Self { kernel: kernel.to_owned(), file, line, column, message, block, thread })
    }
}

impl fmt::Display for Panic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "kernel `{}` panicked", self.kernel)?;
        if let Some(file) = &self.file {
            write!(f, " at {file}")?;
            for number in
                [self.line, self.column].into_iter().map_while(|number| number.filter(|&it| it != 0))
            {
                write!(f, ":{number}")?;
            }
        }
        if let Some(message) = &self.message {
            write!(f, ": {message}")?;
        }
        write!(f, "\n  in block {}, thread {}", self.block, self.thread)
    }
}

impl std::error::Error for Panic {}
