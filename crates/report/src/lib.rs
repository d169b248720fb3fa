//! Renders the back end's list of `.local` slots for people and for machines.
//!
//! A [`Report`] has one entry for each source variable of each kernel, largest first. Every format is made from those
//! entries alone, and keeps names and source text as text whatever they contain. Source files are read only for the
//! formats that quote them, and one that cannot be read costs just its quotation. This crate prints nothing, and knows
//! nothing of how the slots came to be.

mod advice;
mod baseline;
mod entry;
mod explain;
mod html;
mod human;
mod json;
mod quote;
mod sarif;

use warpsmith_ptx::KernelLocals;

pub use baseline::BaselineError;
pub use explain::{explain, explained_causes};

use entry::Kernel;

/// What each kernel keeps in local memory, and why.
#[derive(Debug)]
pub struct Report<'a> {
    kernels: Vec<Kernel<'a>>,
}

impl<'a> Report<'a> {
    /// A report on the kernels of [`warpsmith_ptx::Output`].
    pub fn new(kernels: &'a [KernelLocals]) -> Self {
        Self { kernels: kernels.iter().map(Kernel::new).collect() }
    }

    /// Is nothing in local memory?
    pub fn is_empty(&self) -> bool {
        self.kernels.iter().all(|kernel| kernel.entries.is_empty())
    }

    /// The part of the report on kernels with more than `max_bytes` of local memory.
    #[must_use]
    pub fn exceeding(&self, max_bytes: u64) -> Self {
        Self {
            kernels: self
                .kernels
                .iter()
                .filter(|kernel| kernel.locals.local_bytes > max_bytes)
                .cloned()
                .collect(),
        }
    }

    /// The part of the report that is new or has grown since `baseline`, which is the [`json`](Self::json) of an
    /// earlier one. Variables are matched by kernel and name, so moving code changes nothing.
    pub fn beyond(&self, baseline: &str) -> Result<Self, BaselineError> {
        Ok(Self { kernels: baseline::regressions(&self.kernels, baseline)? })
    }

    /// A line for each indexed array that was kept out of local memory, with where it went and why.
    pub fn moved(&self) -> String {
        human::moved(&self.kernels)
    }

    /// A warning in rustc's style for each entry, with ANSI colours if asked; nothing if there is no entry.
    pub fn warnings(&self, colour: bool) -> String {
        human::diagnostics(&self.kernels, human::Severity::Warning, colour)
    }

    /// The same as errors, for a build that forbids local memory.
    pub fn denied(&self, colour: bool) -> String {
        human::diagnostics(&self.kernels, human::Severity::Error, colour)
    }

    /// The warnings, then a line for each kernel.
    pub fn human(&self, colour: bool) -> String {
        self.warnings(colour) + &human::summary(&self.kernels)
    }

    /// JSON, in the versioned format that `docs/report.md` describes.
    pub fn json(&self) -> String {
        json::render(&self.kernels)
    }

    /// SARIF 2.1.0, with one result for each entry.
    pub fn sarif(&self) -> String {
        sarif::render(&self.kernels)
    }

    /// One HTML page that loads nothing else.
    pub fn html(&self) -> String {
        html::render(&self.kernels)
    }
}
