//! Launches each variant of a kernel once, and checks what it gives.

use warpsmith_host::{Buffer, Device, Function, GpuFigures, Measurement, Module, Shape};
use warpsmith_kernels::Input;

use crate::check::first_wrong_byte;
use crate::results::Row;
use crate::{Error, Problem, Results, Variant, variants};

/// Variants that are on a device.
#[derive(Debug)]
pub struct Loaded<'a> {
    device: Device,
    modules: Vec<(&'a Variant, Module)>,
}

/// One kernel, every variant of which has given the right result.
#[derive(Debug)]
pub struct Trial<'a> {
    pub(crate) device: &'a Device,
    pub(crate) kernel: &'a str,
    pub(crate) problem: &'a Problem,
    pub(crate) variants: Vec<Checked<'a>>,
    /// What the `best` variant left in each output.
    pub outputs: Vec<Vec<u8>>,
}

#[derive(Debug)]
pub(crate) struct Checked<'a> {
    pub(crate) name: &'a str,
    pub(crate) function: Function<'a>,
    /// `None` on a GPU.
    counts: Option<warpsmith_host::Stats>,
}

/// A problem's buffers on the device, and the parameters that name them.
pub(crate) struct Placed {
    pub(crate) parameters: Vec<Vec<u8>>,
    pub(crate) results: Vec<Buffer<u8>>,
    _inputs: Vec<Buffer<u8>>,
}

impl Placed {
    pub(crate) fn new(device: &Device, problem: &Problem) -> Result<Self, warpsmith_host::Error> {
        let (mut parameters, mut results, mut inputs) = (Vec::new(), Vec::new(), Vec::new());
        for input in &problem.inputs {
            let (bytes, buffers) = match input {
                Input::Value(bytes) => {
                    parameters.push(bytes.clone());
                    continue;
                }
                Input::Buffer(bytes) => (bytes, &mut inputs),
                Input::Result(bytes) => (bytes, &mut results),
            };
            let buffer = device.upload(bytes)?;
            parameters.push(buffer.address().to_le_bytes().into());
            buffers.push(buffer);
        }
        Ok(Self { parameters, results, _inputs: inputs })
    }

    /// Launches `function` on these buffers, and gives its outputs.
    ///
    /// # Safety
    ///
    /// As for [`Loaded::check`].
    pub(crate) unsafe fn run(
        self,
        function: &Function,
        problem: &Problem,
    ) -> Result<Vec<Vec<u8>>, warpsmith_host::Error> {
        // SAFETY: the caller vouches for the kernel, and any bytes are valid in its buffers.
        unsafe { function.launch(shape(problem), &self.parameters) }?;
        self.results.iter().map(|buffer| buffer.to_vec()).collect()
    }
}

pub(crate) fn shape(problem: &Problem) -> Shape {
    Shape::new(problem.grid, problem.block).with_shared_bytes(problem.shared_bytes)
}

impl<'a> Loaded<'a> {
    /// Loads the variants of the file `name`.
    pub fn new(
        device: &Device,
        name: &str,
        variants: impl IntoIterator<Item = &'a Variant>,
    ) -> Result<Self, Error> {
        let mut modules: Vec<(&Variant, Module)> = Vec::new();
        for variant in variants {
            if modules.iter().any(|(other, _)| other.name == variant.name) {
                return Err(Error::NameTaken(variant.name.clone()));
            }
            modules.push((variant, device.load(&variant.ptx).map_err(Error::run(name, &variant.name))?));
        }
        Ok(Self { device: device.clone(), modules })
    }

    /// Runs each variant that has the kernel, on buffers of its own.
    ///
    /// # Safety
    ///
    /// On a GPU, the kernels write only to the buffers that they are given.
    pub unsafe fn check(&'a self, kernel: &'a str, problem: &'a Problem) -> Result<Trial<'a>, Error> {
        let mut trial =
            Trial { device: &self.device, kernel, problem, variants: Vec::new(), outputs: Vec::new() };
        for (variant, module) in &self.modules {
            let (name, failure) = (variant.name.as_str(), Error::run(kernel, &variant.name));
            if !variants::MAIN.contains(&name) && !variant.has_kernel(kernel) {
                continue;
            }
            let function = module.function(kernel).map_err(&failure)?;
            // SAFETY: the caller vouches for the kernel.
            let outputs =
                unsafe { Placed::new(&self.device, problem)?.run(&function, problem) }.map_err(&failure)?;
            let tolerance =
                problem.tolerance.filter(|_| problem.rounds_differently || !variants::is_exact(name));
            for (output, (got, expected)) in (1..).zip(outputs.iter().zip(&problem.expected)) {
                if let Some(byte) = first_wrong_byte(got, expected, tolerance) {
                    return Err(Error::WrongResult {
                        kernel: kernel.to_owned(),
                        variant: name.to_owned(),
                        output,
                        byte,
                    });
                }
            }
            if name == variants::BEST {
                trial.outputs = outputs;
            }
            trial.variants.push(Checked { name, function, counts: self.device.last_stats() });
        }
        Ok(trial)
    }
}

impl Results {
    /// Adds the kernel's figures. A GPU times `repeats` launches of each variant.
    pub fn add(&mut self, trial: &Trial, repeats: u32) -> Result<(), Error> {
        let times = trial.time(repeats)?;
        let figures = |(index, variant): (usize, &Checked)| {
            let on_gpu =
                |resources| Measurement::Gpu(GpuFigures::new(&self.device, times[index].clone(), resources));
            let figures = variant
                .counts
                .map(Measurement::Simulated)
                .or_else(|| variant.function.resources().map(on_gpu));
            (
                variant.name.to_owned(),
                figures.expect("the simulator counts a launch, and a driver describes a kernel"),
            )
        };
        let sides = trial.problem.grid.iter().chain(&trial.problem.block);
        let row = Row {
            name: trial.kernel.to_owned(),
            threads: sides.map(|&side| u64::from(side)).product(),
            work: trial.problem.work,
            variants: trial.variants.iter().enumerate().map(figures).collect(),
        };
        self.rows.push(row);
        Ok(())
    }
}
