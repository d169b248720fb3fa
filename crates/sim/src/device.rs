//! A simulated GPU: its memory, the modules loaded into it, and launches.

use std::sync::{Mutex, PoisonError};

use crate::memory::{self, Buffers, Kind};
use crate::syntax::{Relocation, Space, Symbol};
use crate::{Checks, Dim3, Error, Launch, Limits, Module, Profile, Stats, exec};

/// A simulated GPU. Buffers are named by their addresses, which are multiples of 256.
#[derive(Debug, Default)]
pub struct Device {
    pub(crate) limits: Limits,
    pub(crate) checks: Checks,
    pub(crate) buffers: Buffers,
    pub(crate) is_profiling: bool,
    profile: Option<Profile>,
    pub(crate) output: Mutex<Vec<u8>>,
    pub(crate) launches: u64,
}

/// A module whose variables have places in one [`Device`].
#[derive(Debug)]
pub struct LoadedModule {
    pub(crate) module: Module,
    /// The generic address of each variable that has a buffer.
    pub(crate) addresses: Vec<Option<u64>>,
}

impl LoadedModule {
    /// The module that was loaded.
    pub fn module(&self) -> &Module {
        &self.module
    }

    /// The address and size of a `.global` or `.const` variable.
    pub fn variable(&self, name: &str) -> Option<(u64, u64)> {
        let &Symbol::Variable(index) = self.module.unit.symbols.get(name)? else { return None };
        Some((self.addresses[index]?, self.module.unit.variables[index].size_bytes))
    }

    /// The address of a variable in its own state space.
    pub(crate) fn own_address(&self, index: usize) -> Option<u64> {
        Some(self.addresses[index]?.wrapping_sub(memory::window(self.module.unit.variables[index].space)))
    }

    fn resolve(&self, relocation: &Relocation) -> Result<u64, Error> {
        let address = match self.module.unit.symbols.get(&relocation.name) {
            Some(&Symbol::Function(index)) => Some(memory::function_address(index)),
            Some(&Symbol::Variable(index)) if relocation.is_generic => self.addresses[index],
            Some(&Symbol::Variable(index)) => self.own_address(index),
            None => None,
        };
        let message =
            || format!("`{}` is no function, `.global` or `.const` variable of this module", relocation.name);
        let address = address.ok_or_else(|| relocation.at.error(message()))?;
        Ok(address.wrapping_add_signed(relocation.addend) >> relocation.shift_bits)
    }
}

impl Device {
    /// A device with no buffers and the default limits and checks.
    pub fn new() -> Self {
        Self::default()
    }

    /// The limits for later allocations and launches.
    pub fn limits_mut(&mut self) -> &mut Limits {
        &mut self.limits
    }

    /// The checks for later launches.
    pub fn checks_mut(&mut self) -> &mut Checks {
        &mut self.checks
    }

    /// Whether later launches leave a [`Profile`], which slows them down. At first they do not.
    pub fn set_profiling(&mut self, is_on: bool) {
        self.is_profiling = is_on;
    }

    /// The profile of the latest launch, if that was profiled and ran to its end.
    pub fn take_profile(&mut self) -> Option<Profile> {
        self.profile.take()
    }

    /// What kernels have printed with `vprintf` since the last call, in the order of launches and of
    /// blocks. A launch that faulted leaves what it had printed until then.
    pub fn take_output(&mut self) -> Vec<u8> {
        std::mem::take(self.output.get_mut().unwrap_or_else(PoisonError::into_inner))
    }

    /// Allocates a zeroed buffer. Faults call it by `name`.
    pub fn allocate(&mut self, name: &str, size_bytes: u64) -> Result<u64, Error> {
        self.buffers.allocate(name.to_owned(), Kind::Device, size_bytes, self.limits.memory_bytes)
    }

    /// Allocates a buffer that stands for mapped host memory. Blocks reach it strictly in their order,
    /// so after a fault it holds nothing from a block above the faulting one.
    pub fn allocate_mapped(&mut self, name: &str, size_bytes: u64) -> Result<u64, Error> {
        self.buffers.allocate(name.to_owned(), Kind::Mapped, size_bytes, self.limits.memory_bytes)
    }

    /// Frees the buffer that starts at `address`. The address is not used again.
    pub fn free(&mut self, address: u64) -> Result<(), Error> {
        self.buffers.free(address)
    }

    /// Copies into the device.
    pub fn write(&mut self, address: u64, bytes: &[u8]) -> Result<(), Error> {
        self.buffers.write(address, bytes)
    }

    /// Copies out of the device.
    pub fn read(&self, address: u64, bytes: &mut [u8]) -> Result<(), Error> {
        self.buffers.read(address, bytes)
    }

    /// Gives the module's variables their places and initial values.
    pub fn load(&mut self, module: &Module) -> Result<LoadedModule, Error> {
        let mut loaded = LoadedModule { module: module.clone(), addresses: Vec::new() };
        match self.initialise(&mut loaded) {
            Ok(()) => Ok(loaded),
            Err(error) => self.unload(loaded).and(Err(error)),
        }
    }

    /// Frees the module's variables.
    pub fn unload(&mut self, loaded: LoadedModule) -> Result<(), Error> {
        loaded.addresses.into_iter().flatten().try_for_each(|address| self.free(address))
    }

    fn initialise(&mut self, loaded: &mut LoadedModule) -> Result<(), Error> {
        let variables = &loaded.module.unit.variables;
        for variable in variables {
            if variable.is_extern || variable.space == Space::Shared {
                loaded.addresses.push(None);
                continue;
            }
            let kind = if variable.space == Space::Const { Kind::Const } else { Kind::Device };
            let name = format!("{} variable `{}`", variable.space.name(), variable.name);
            let address = self.buffers.allocate(name, kind, variable.size_bytes, self.limits.memory_bytes)?;
            loaded.addresses.push(Some(address));
        }
        for (variable, &address) in variables.iter().zip(&loaded.addresses) {
            let Some(address) = address else { continue };
            self.write(address, &variable.bytes)?;
            for relocation in &variable.relocations {
                let bytes = loaded.resolve(relocation)?.to_le_bytes();
                self.write(address + relocation.offset_bytes as u64, &bytes[..relocation.size_bytes])?;
            }
        }
        Ok(())
    }

    /// Runs a kernel to its end. Each argument is the bytes of one parameter.
    pub fn launch(
        &mut self,
        module: &LoadedModule,
        kernel: &str,
        launch: &Launch,
        arguments: &[impl AsRef<[u8]>],
    ) -> Result<Stats, Error> {
        self.profile = None;
        let kernel = module.module.kernel(kernel)?;
        kernel.check(launch, &arguments.iter().map(|bytes| bytes.as_ref().len()).collect::<Vec<_>>())?;
        let mut parameters = Vec::new();
        for (parameter, argument) in kernel.parameters().iter().zip(arguments) {
            parameters.resize(parameter.offset_bytes, 0);
            parameters.extend(argument.as_ref());
        }
        self.launches += 1;
        let outcome =
            exec::run_grid(&exec::Context::new(self, module, kernel.program()?, *launch, parameters)?);
        self.profile = outcome.profile;
        outcome.result
    }
}

/// An argument of [`run`].
#[derive(Debug)]
#[non_exhaustive]
pub enum Arg<'a> {
    /// The bytes of a parameter that is passed by value.
    Value(&'a [u8]),
    /// A buffer, whose address the kernel gets. It is not copied back.
    Input(&'a [u8]),
    /// A buffer, whose address the kernel gets. It is copied back after the launch.
    Buffer(&'a mut [u8]),
}

/// Parses `ptx` and runs one launch on a new [`Device`]. The crate's front page has an example.
pub fn run(ptx: &str, kernel: &str, grid: Dim3, block: Dim3, args: &mut [Arg<'_>]) -> Result<Stats, Error> {
    let mut device = Device::new();
    let module = device.load(&Module::parse(ptx)?)?;
    let (mut arguments, mut addresses) = (Vec::new(), Vec::new());
    for (number, arg) in (1..).zip(&*args) {
        let bytes: &[u8] = match arg {
            Arg::Value(bytes) => {
                arguments.push(bytes.to_vec());
                addresses.push(0);
                continue;
            }
            Arg::Input(bytes) => bytes,
            Arg::Buffer(bytes) => bytes,
        };
        let address = device.allocate(&format!("argument {number}"), bytes.len() as u64)?;
        device.write(address, bytes)?;
        arguments.push(address.to_le_bytes().to_vec());
        addresses.push(address);
    }
    let stats = device.launch(&module, kernel, &Launch::new(grid, block), &arguments)?;
    for (arg, address) in args.iter_mut().zip(addresses) {
        if let Arg::Buffer(bytes) = arg {
            device.read(address, bytes)?;
        }
    }
    Ok(stats)
}
