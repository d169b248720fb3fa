//! Renders the back end's list of `.local` slots for people and for machines.
//!
//! A [`Report`] has one entry for each source variable of each kernel, the costliest first. It can be told more: what
//! was declared before the passes ran, what [`Ptxas`] made of the PTX, and what a simulator counted. Every format is
//! made from that alone, and keeps names and source text as text whatever they contain. A source file that cannot be
//! read costs just its quotation. This crate prints nothing, and knows neither the optimiser nor the simulator.
//!
//! ```
//! # fn show(kernels: &[warpsmith_ptx::KernelLocals]) {
//! for line in warpsmith_report::Report::new(kernels).warnings(false).lines() {
//!     println!("cargo::warning={line}");
//! }
//! # }
//! ```

mod advice;
mod baseline;
mod cargo;
mod census;
mod entry;
mod explain;
mod expression;
mod html;
mod human;
mod impact;
mod json;
mod kernel;
mod occupancy;
mod ptxas;
mod quote;
mod sarif;
mod wording;

use std::path::Path;

use warpsmith_ptx::{Declared, KernelLocals};

pub use baseline::BaselineError;
pub use explain::{explain, explained_causes};
pub use impact::Traffic;
pub use ptxas::{Assembly, Ptxas, PtxasError};

use human::Severity;
use kernel::Kernel;
use quote::Sources;

/// What each kernel keeps in local memory, and why.
#[derive(Debug)]
pub struct Report<'a> {
    kernels: Vec<Kernel<'a>>,
    ptx: Option<&'a str>,
}

/// What a report is made from.
impl<'a> Report<'a> {
    /// A report on the kernels of [`warpsmith_ptx::Output`].
    pub fn new(kernels: &'a [KernelLocals]) -> Self {
        let mut sources = Sources::default();
        Self { kernels: kernels.iter().map(|locals| Kernel::new(locals, &mut sources)).collect(), ptx: None }
    }

    /// Says which `-O` level made the kernels, so that the advice fits it.
    pub fn set_level(&mut self, level: u8) {
        self.kernels.iter_mut().for_each(|kernel| kernel.level = Some(level));
    }

    /// Adds the variables that the kernels started with, so that those in registers are counted and can be listed.
    pub fn set_declared(&mut self, declared: &'a [Declared]) {
        for kernel in &mut self.kernels {
            let found = declared.iter().find(|declared| declared.kernel == kernel.locals.name);
            kernel.declared = found.map(|declared| declared.variables.as_slice());
        }
    }

    /// Adds the PTX for the HTML page, which links it to the source if it has line information.
    pub fn set_ptx(&mut self, ptx: &'a str) {
        self.ptx = Some(ptx);
    }

    /// Adds what ptxas made of the PTX, or why that is not known.
    pub fn set_assembly(&mut self, assembly: &Result<Assembly, PtxasError>) {
        for kernel in &mut self.kernels {
            let resources = assembly.as_ref().map_err(ToString::to_string);
            kernel.resources = Some(resources.and_then(|assembly| assembly.resources(kernel.locals)));
        }
    }

    /// Adds the local transactions of a simulated launch of the kernel with this name in the PTX, and sorts its
    /// entries by them. With line information in the PTX, variables that share bytes are told apart.
    pub fn set_traffic(&mut self, ptx_name: &str, traffic: &[Traffic]) {
        for kernel in self.kernels.iter_mut().filter(|kernel| kernel.locals.ptx_name == ptx_name) {
            kernel.transactions = Some(impact::attribute(&mut kernel.entries, traffic));
            kernel.sort();
        }
    }
}

/// Limits.
impl Report<'_> {
    /// Is nothing in local memory?
    pub fn is_empty(&self) -> bool {
        self.kernels.iter().all(|kernel| kernel.entries.is_empty())
    }

    /// The part of the report that the source does not accept.
    #[must_use]
    pub fn unaccepted(&self) -> Self {
        let mut kernels = self.kernels.clone();
        kernels.iter_mut().for_each(|kernel| kernel.entries.retain(|entry| !entry.accepted));
        Self { kernels, ..*self }
    }

    /// The part of the report on kernels with more than `max_bytes` of local memory.
    #[must_use]
    pub fn exceeding(&self, max_bytes: u64) -> Self {
        let kernels = self.kernels.iter().filter(|kernel| kernel.locals.local_bytes > max_bytes);
        Self { kernels: kernels.cloned().collect(), ..*self }
    }

    /// The part of the report that is new or has grown since `baseline`, which is the [`json`](Self::json) of an
    /// earlier one. Variables are matched by kernel and name, so moving code changes nothing.
    pub fn beyond(&self, baseline: &str) -> Result<Self, BaselineError> {
        Ok(Self { kernels: baseline::regressions(&self.unaccepted().kernels, baseline)?, ..*self })
    }
}

/// Formats.
impl Report<'_> {
    /// A warning in rustc's style for each entry that the source does not accept, with ANSI colours if asked;
    /// nothing if there is none.
    pub fn warnings(&self, colour: bool) -> String {
        human::diagnostics(&self.kernels, |entry| (!entry.accepted).then_some(Severity::Warning), colour)
    }

    /// Every entry as an error, for a build that forbids them.
    pub fn denied(&self, colour: bool) -> String {
        human::diagnostics(&self.kernels, |_| Some(Severity::Error), colour)
    }

    /// A few lines on each kernel.
    pub fn summary(&self) -> String {
        human::summary(&self.kernels)
    }

    /// A line for each variable that was kept out of local memory, with where it went and why.
    pub fn promoted(&self) -> String {
        human::promoted(&self.kernels)
    }

    /// The warnings, a note for each accepted entry, and the summary.
    pub fn human(&self, colour: bool) -> String {
        human::diagnostics(&self.kernels, |entry| Some(Severity::of(entry)), colour) + &self.summary()
    }

    /// JSON, in the versioned format that `docs/report.md` describes.
    pub fn json(&self) -> String {
        json::render(&self.kernels)
    }

    /// SARIF 2.1.0, with one result for each entry.
    pub fn sarif(&self) -> String {
        sarif::render(&self.kernels)
    }

    /// The warnings as `cargo --message-format json` would give them for `input`, one message on each line.
    pub fn cargo_messages(&self, input: &Path) -> String {
        cargo::render(&self.kernels, input)
    }

    /// One HTML page that has no script and loads nothing else.
    pub fn html(&self) -> String {
        html::render(&self.kernels, self.ptx)
    }
}
