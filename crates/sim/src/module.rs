//! A parsed module and the signatures of its kernels.

use std::sync::{Arc, OnceLock};

use crate::error::count;
use crate::launch::MAX_THREADS;
use crate::program::Program;
use crate::syntax::{self, Operand, Space, Unit};
use crate::{Dim3, Error, Launch, PtxError, decode};

/// What sm_70 and later take, from PTX 8.1 on.
const MAX_PARAMETER_BYTES: usize = 32_764;

/// A parsed PTX module. Cloning it is cheap.
///
/// A kernel's instructions are decoded at its first launch, so one that the simulator cannot run
/// does not keep the others from running.
#[derive(Clone, Debug)]
pub struct Module {
    pub(crate) unit: Arc<Unit>,
    kernels: Arc<[Kernel]>,
}

/// A kernel's signature.
#[derive(Debug)]
pub struct Kernel {
    unit: Arc<Unit>,
    function: usize,
    parameters: Vec<Parameter>,
    program: OnceLock<Result<Program, PtxError>>,
}

/// One parameter of a kernel.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Parameter {
    /// Its name in the PTX.
    pub name: String,
    /// Its size.
    pub size_bytes: usize,
    /// Where it lies among the kernel's parameters.
    pub offset_bytes: usize,
}

impl Module {
    /// Reads PTX text.
    pub fn parse(text: &str) -> Result<Self, PtxError> {
        let unit = Arc::new(syntax::parse(text)?);
        let is_kernel = |&index: &usize| unit.functions[index].is_kernel && unit.functions[index].has_body;
        let kernels = (0..unit.functions.len()).filter(is_kernel).map(|index| Kernel::new(&unit, index));
        Ok(Self { kernels: kernels.collect::<Result<_, _>>()?, unit })
    }

    /// The kernels, in the order of the text.
    pub fn kernels(&self) -> &[Kernel] {
        &self.kernels
    }

    /// The names of the variables that a kernel can change: those defined in the `.global` space.
    pub fn global_variables(&self) -> impl Iterator<Item = &str> {
        let variables = self.unit.variables.iter();
        variables.filter(|it| it.space == Space::Global && !it.is_extern).map(|it| it.name.as_str())
    }

    /// Finds a kernel; the error lists those that there are.
    pub fn kernel(&self, name: &str) -> Result<&Kernel, Error> {
        self.kernels.iter().find(|kernel| kernel.name() == name).ok_or_else(|| {
            let names: Vec<_> = self.kernels.iter().map(|kernel| format!("`{}`", kernel.name())).collect();
            let names = if names.is_empty() { "no kernels".to_owned() } else { names.join(", ") };
            Error::Launch(format!("there is no kernel named `{name}`; the module has {names}"))
        })
    }
}

impl Kernel {
    fn new(unit: &Arc<Unit>, index: usize) -> Result<Self, PtxError> {
        let function = &unit.functions[index];
        let (mut parameters, mut end) = (Vec::new(), 0usize);
        for param in &function.params {
            let &Operand::Own(variable, _) = param else { unreachable!("a kernel has no `.reg` parameters") };
            let variable = &function.variables[variable];
            let (offset_bytes, size_bytes) =
                (end.next_multiple_of(variable.align_bytes as usize), variable.size_bytes as usize);
            end = offset_bytes + size_bytes;
            if end > MAX_PARAMETER_BYTES {
                let message = format!("the parameters are past a GPU's limit of {MAX_PARAMETER_BYTES} bytes");
                return Err(variable.at.error(message));
            }
            parameters.push(Parameter { name: variable.name.clone(), size_bytes, offset_bytes });
        }
        Ok(Self { unit: Arc::clone(unit), function: index, parameters, program: OnceLock::new() })
    }

    /// Its name in the PTX.
    pub fn name(&self) -> &str {
        &self.unit.functions[self.function].name
    }

    /// Its parameters, in order.
    pub fn parameters(&self) -> &[Parameter] {
        &self.parameters
    }

    /// The size of its own `.local` variables, without those of the functions that it calls.
    pub fn frame_bytes(&self) -> Result<u32, PtxError> {
        Ok(self.program()?.functions[0].frame_bytes)
    }

    /// The size of the `.shared` variables that it can reach, with the padding before the dynamic part.
    pub fn static_shared_bytes(&self) -> Result<u32, PtxError> {
        Ok(self.program()?.static_shared_bytes)
    }

    /// The most threads that a block may have, by `.maxntid`, `.reqntid` and a GPU's limit.
    pub fn max_threads(&self) -> u32 {
        let function = &self.unit.functions[self.function];
        let bounds = [function.max_block, function.required_block].into_iter().flatten();
        bounds.map(Dim3::volume).fold(MAX_THREADS, u64::min) as u32
    }

    /// Checks a launch's shape and the size of each argument against this signature and a GPU's limits.
    pub fn check(&self, launch: &Launch, argument_sizes: &[usize]) -> Result<(), Error> {
        launch.check()?;
        let (function, name, block) = (&self.unit.functions[self.function], self.name(), launch.block);
        let refuse = |message| Err(Error::Launch(message));
        if let Some(bound) = function.max_block.map(Dim3::volume).filter(|&bound| block.volume() > bound) {
            let threads = block.volume();
            return refuse(format!(
                "kernel `{name}` takes at most {bound} threads in a block, not {threads}"
            ));
        }
        if let Some(required) = function.required_block.filter(|&required| required != block) {
            return refuse(format!("kernel `{name}` needs a block of exactly {required}, not {block}"));
        }
        if argument_sizes.len() != self.parameters.len() {
            let sizes: Vec<_> = self.parameters.iter().map(|param| param.size_bytes.to_string()).collect();
            let wanted = count(sizes.len() as u64, "argument");
            let sizes =
                if sizes.is_empty() { String::new() } else { format!(" (of {} bytes)", sizes.join(", ")) };
            return refuse(format!(
                "kernel `{name}` takes {wanted}{sizes}, but got {}",
                argument_sizes.len()
            ));
        }
        for ((number, parameter), &size) in (1..).zip(&self.parameters).zip(argument_sizes) {
            if size != parameter.size_bytes {
                return refuse(format!(
                    "argument {number} has {}, but parameter `{}` of kernel `{name}` has {}",
                    count(size as u64, "byte"),
                    parameter.name,
                    parameter.size_bytes
                ));
            }
        }
        Ok(())
    }

    pub(crate) fn program(&self) -> Result<&Program, PtxError> {
        let program =
            self.program.get_or_init(|| decode::decode(&self.unit, self.function, &self.parameters));
        program.as_ref().map_err(Clone::clone)
    }
}
