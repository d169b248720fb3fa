//! The ways to compile a program.

use std::cell::Cell;
use std::fmt;
use std::panic::{self, AssertUnwindSafe};

use warpsmith_build::{Level, Options, Placement, Program};
use warpsmith_opt::{Log, Pass};

#[derive(Clone, Debug, Default)]
pub(crate) struct Setting {
    pub(crate) options: Options,
    /// Run in place of the level's passes.
    pub(crate) passes: Option<Vec<Pass>>,
}

impl Setting {
    pub(crate) fn level(level: Level) -> Self {
        let mut setting = Self::default();
        setting.options.level = level;
        setting
    }

    pub(crate) fn arrays(placement: Placement, shared_budget_bytes: Option<u32>) -> Self {
        let mut setting = Self::default();
        (setting.options.arrays, setting.options.shared_budget_bytes) =
            (Some(placement), shared_budget_bytes);
        setting
    }

    pub(crate) fn passes(passes: Vec<Pass>) -> Self {
        Self { passes: Some(passes), ..Self::default() }
    }

    /// The oldest architecture lacks some instructions, and the cost model differs.
    pub(crate) fn on_new_gpu(mut self, is_new: bool) -> Self {
        self.options.arch = if is_new { "sm_90" } else { "sm_75" }.parse().expect("both are known");
        self
    }

    /// Optimises a program that was loaded with these options, and gives its PTX.
    pub(crate) fn compile(&self, program: &mut Program, verify_each: bool) -> Result<(String, Log), String> {
        let mut recording = warpsmith_opt::Options::default();
        recording.verify_each = verify_each;
        let log = match &self.passes {
            Some(passes) => program.run_passes(passes, &recording),
            None => program.optimise(&recording).map_err(|error| format!("it is refused: {error}"))?,
        };
        warpsmith_ir::verify(&program.module).map_err(|error| format!("the IR is broken: {error}"))?;
        Ok((program.emit().map_err(|error| format!("it is refused: {error}"))?.ptx, log))
    }
}

/// As the command line has it.
impl fmt::Display for Setting {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.passes {
            Some(passes) if passes.is_empty() => write!(out, "-O0")?,
            Some(passes) => write!(
                out,
                "--passes {}",
                passes.iter().map(|pass| pass.name()).collect::<Vec<_>>().join(",")
            )?,
            None => write!(out, "-{:?}", self.options.level)?,
        }
        if let Some(placement) = self.options.arrays {
            write!(out, " --arrays {}", placement.keyword())?;
        }
        if let Some(bytes) = self.options.shared_budget_bytes {
            write!(out, " --shared-budget {bytes}")?;
        }
        write!(out, " --arch {}", self.options.arch.name())
    }
}

thread_local!(static IS_CATCHING: Cell<bool> = const { Cell::new(false) });

/// Makes a panic of the compiler a failure like any other.
pub(crate) fn catching<T>(work: impl FnOnce() -> Result<T, String>) -> Result<T, String> {
    IS_CATCHING.set(true);
    let result = panic::catch_unwind(AssertUnwindSafe(work));
    IS_CATCHING.set(false);
    result.unwrap_or_else(|payload| {
        let text = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref().copied());
        Err(format!("the compiler panics: {}", text.unwrap_or_default()))
    })
}

/// Keeps the panics that [`catching`] reports off the terminal, as shrinking repeats each hundreds of times.
pub(crate) fn silence_caught_panics() {
    let usual = panic::take_hook();
    panic::set_hook(Box::new(move |info| {
        if !IS_CATCHING.get() {
            usual(info)
        }
    }));
}

/// The start of a complaint, up to its details. A shrunk program must keep it.
pub(crate) fn kind_of(complaint: &str) -> &str {
    complaint.split(':').next().unwrap_or_default()
}
