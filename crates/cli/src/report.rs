//! `warpsmith report`.

use std::io;
use std::path::PathBuf;

use clap::{Args, ValueEnum};
use warpsmith_host::{ArgumentSpec, Dim3, Launch};
use warpsmith_ptx::Declared;
use warpsmith_report::{PtxasError, Traffic};

use crate::compile::{Flags, INPUT_HELP};
use crate::locals::Limits;
use crate::run::dimensions;
use crate::{Failure, output};

#[derive(Args)]
pub(crate) struct Report {
    #[arg(help = INPUT_HELP)]
    input: PathBuf,
    /// How to write the report
    #[arg(long, value_enum, default_value = "human")]
    format: Format,
    /// Also list the variables that are not in .local, and why (JSON and HTML always have them)
    #[arg(long)]
    all: bool,
    /// Do not run ptxas, even if it is installed
    #[arg(long)]
    no_ptxas: bool,
    #[command(flatten)]
    limits: Limits,
    #[command(flatten)]
    flags: Flags,
    #[command(flatten)]
    simulation: Simulation,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    /// Diagnostics like rustc's
    Human,
    /// Versioned JSON
    Json,
    /// SARIF 2.1.0, for code review
    Sarif,
    /// One page with the source, byte maps and the PTX
    Html,
    /// cargo's JSON messages, for editors
    Cargo,
}

#[derive(Args)]
#[command(next_help_heading = "Counting transactions")]
struct Simulation {
    /// Run this kernel on the simulator, and sort its variables by their local transactions
    #[arg(long, value_name = "NAME", requires_all = ["grid", "block"])]
    kernel: Option<String>,
    /// Blocks in the grid
    #[arg(long, value_name = "X[,Y,Z]", value_parser = dimensions, requires = "kernel")]
    grid: Option<Dim3>,
    /// Threads in each block
    #[arg(long, value_name = "X[,Y,Z]", value_parser = dimensions, requires = "kernel")]
    block: Option<Dim3>,
    /// Dynamic shared memory for each block
    #[arg(long, value_name = "BYTES", requires = "kernel")]
    shared: Option<u32>,
    /// The kernel's arguments, as for `run`; no file is written
    #[arg(value_name = "ARG", requires = "kernel")]
    arguments: Vec<ArgumentSpec>,
}

impl Simulation {
    fn count(&self, ptx: &str, report: &mut warpsmith_report::Report) -> Result<(), Failure> {
        let (Some(kernel), Some(grid), Some(block)) = (&self.kernel, self.grid, self.block) else {
            return Ok(());
        };
        let mut launch = Launch::new(kernel, grid, block);
        launch.shared_bytes = self.shared.unwrap_or(0);
        let frames = warpsmith_host::profile(ptx, &launch, &self.arguments)?.frames;
        let traffic = frames
            .iter()
            .map(|it| Traffic::new(&it.function, it.offset_bytes, it.ptx_line, it.reads + it.writes));
        report.set_traffic(kernel, &traffic.collect::<Vec<_>>());
        Ok(())
    }
}

impl Report {
    pub(crate) fn run(mut self) -> Result<(), Failure> {
        // It changes no instruction, and links each one to its variable and its line.
        self.flags.line_info = true;
        let mut declared = Vec::new();
        let built = self
            .flags
            .compile_after(&self.input, true, |program| declared = Declared::survey(&program.module))?;
        let mut report = self.flags.report(&built);
        report.set_declared(&declared);
        report.set_ptx(&built.ptx);
        self.simulation.count(&built.ptx, &mut report)?;
        // The other formats say nothing of whole kernels.
        if matches!(self.format, Format::Human | Format::Json | Format::Html) {
            report.set_assembly(&if self.no_ptxas {
                Err(PtxasError::NotRun)
            } else {
                self.flags.assemble(&built)
            });
        }
        output::to_stdout(&match self.format {
            Format::Human if self.all => {
                report.human(output::wants_colour(io::stdout())) + &report.promoted()
            }
            Format::Human => report.human(output::wants_colour(io::stdout())),
            Format::Json => report.json(),
            Format::Sarif => report.sarif(),
            Format::Html => report.html(),
            Format::Cargo => report.cargo_messages(&self.input),
        })?;
        self.limits.enforce(&report)
    }
}
