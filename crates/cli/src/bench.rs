//! `warpsmith bench`: registers against local memory, on the kernels that come with the binary.

use std::io;
use std::path::PathBuf;

use clap::builder::PossibleValuesParser;
use warpsmith_bench::{Built, KERNELS, Results, Size};

use crate::run::Where;
use crate::{Failure, output};

#[derive(clap::Args)]
pub(crate) struct Bench {
    /// Also write the figures as JSON
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Where to run
    #[arg(long, value_enum, default_value = "auto")]
    device: Where,
    /// First show what each kernel leaves in .local at -O2, and why
    #[arg(long, conflicts_with = "load_ptx")]
    report: bool,
    /// Measure only these kernels
    #[arg(long, value_name = "NAME,…", value_delimiter = ',')]
    #[arg(value_parser = PossibleValuesParser::new(KERNELS.iter().map(|kernel| kernel.name)))]
    only: Vec<String>,
    /// How many launches of each variant a GPU times
    #[arg(long, value_name = "N", default_value_t = 21, value_parser = clap::value_parser!(u32).range(1..))]
    repeat: u32,
    /// Use the simulator's small inputs on a GPU too
    #[arg(long)]
    small: bool,
    /// Write each variant's PTX to a folder, and run nothing
    #[arg(long, value_name = "FOLDER", conflicts_with_all = ["json", "load_ptx"])]
    save_ptx: Option<PathBuf>,
    /// Run the PTX that --save-ptx wrote, so that no rustc is needed
    #[arg(long, value_name = "FOLDER")]
    load_ptx: Option<PathBuf>,
}

impl Bench {
    pub(crate) fn run(self) -> Result<(), Failure> {
        if let Some(folder) = &self.save_ptx {
            return self.each_kernel("building", |built| Ok(built.save(folder)?));
        }
        let mut device = self.device.open()?;
        let size = if self.small || device.is_simulator() { Size::Small } else { Size::Large };
        let mut results = Results::new(&device);
        self.each_kernel("measuring", |built| {
            // SAFETY: running these kernels is what this process is for; they can harm nothing else.
            Ok(unsafe { results.measure(&mut device, built, size, self.repeat) }?)
        })?;
        // The table would spoil JSON that goes to stdout.
        if self.json.as_ref().is_none_or(|path| path.as_os_str() != "-") {
            output::to_stdout(&results.to_table())?;
        }
        self.json.iter().try_for_each(|path| output::to_file(path, &results.to_json()))
    }

    fn each_kernel(
        &self,
        verb: &str,
        mut step: impl FnMut(&Built) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        for &kernel in
            KERNELS.iter().filter(|kernel| self.only.is_empty() || self.only.contains(&kernel.name.into()))
        {
            output::to_stderr(&format!("note: {verb} {}\n", kernel.name));
            let built = match &self.load_ptx {
                Some(folder) => Built::load(kernel, folder)?,
                None => Built::compile(kernel, output::wants_colour(io::stdout()))?,
            };
            if self.report {
                output::to_stdout(&built.report)?;
            }
            step(&built)?;
        }
        Ok(())
    }
}
