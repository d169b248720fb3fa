//! The reference interpreter: the plainest reading of the IR, for tests to hold passes and the back end against.

mod memory;
mod thread;
mod together;

use cranelift_entity::EntityRef;

use self::memory::Memory;
use self::thread::{Place, Stop, Thread, Wait};
use crate::{Align, FuncId, Global, Module, Symbol};

/// Why a run stopped early.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Fault {
    /// The program panicked, with this message.
    #[error("panic: {}", .0.as_deref().unwrap_or("no message"))]
    Panic(Option<String>),
    /// It reached `unreachable`, or broke an `assume`.
    #[error("the program broke a promise")]
    Unreachable,
    /// It accessed this address, which no object holds.
    #[error("an access at {0:#x} is out of bounds")]
    OutOfBounds(u64),
    /// It accessed this address, which is less aligned than the access says.
    #[error("an access at {0:#x} is misaligned")]
    Misaligned(u64),
    /// It copied to this address with `memcpy`, from a range that partly overlaps.
    #[error("a copy to {0:#x} overlaps its source")]
    Overlap(u64),
    /// It called something that has no body, or with the wrong number of arguments or results.
    #[error("{0} cannot be called like this")]
    BadCall(String),
    /// Every thread that has not ended waits for one that waits elsewhere, or is not in its own mask.
    #[error("the threads of a block wait for each other forever")]
    Deadlock,
    /// It reached inline PTX, which only a GPU or the simulator can run.
    #[error("inline PTX cannot be interpreted")]
    InlinePtx,
    /// It used too much of this.
    #[error("the run exceeds the limit on {0}")]
    Limit(&'static str),
}

/// Runs the functions of a verified module on the CPU.
///
/// Values are given as their bits. Undefined values read as zero, and undefined memory as a pattern. The threads
/// of a block take turns, each running to its next barrier or warp operation.
#[derive(Debug)]
pub struct Interpreter<'a> {
    module: &'a Module,
    memory: Memory,
    globals: Vec<u64>,
    steps_left: u64,
}

/// Functions lie here, above every object.
const FUNCTIONS: u64 = 0x7fff << 48;

impl<'a> Interpreter<'a> {
    /// Lays out the module's globals. All runs together may take `step_limit` instructions and terminators.
    pub fn new(module: &'a Module, step_limit: u64) -> Result<Self, Fault> {
        let mut memory = Memory::default();
        let globals = module
            .globals
            .values()
            .map(|global| memory.allocate(global.size_bytes, 0))
            .collect::<Result<_, _>>()?;
        let mut this = Self { module, memory, globals, steps_left: step_limit };
        for (id, global) in &module.globals {
            let start = this.global_address(id);
            this.bytes(start, global.bytes.len())?.copy_from_slice(&global.bytes);
            for relocation in &global.relocations {
                let address = this.symbol_address(relocation.target).wrapping_add_signed(relocation.addend);
                this.memory.store(start + relocation.offset, 8, Align::ONE, address.into())?;
            }
        }
        Ok(this)
    }

    /// Makes an object that holds these bytes, and gives its address.
    pub fn allocate(&mut self, bytes: &[u8]) -> Result<u64, Fault> {
        let address = self.memory.allocate(bytes.len() as u64, 0)?;
        self.bytes(address, bytes.len())?.copy_from_slice(bytes);
        Ok(address)
    }

    /// The bytes at an address, to read or to write.
    pub fn bytes(&mut self, address: u64, size_bytes: usize) -> Result<&mut [u8], Fault> {
        self.memory.bytes(address, size_bytes as u64, Align::ONE)
    }

    /// Where a global lies.
    pub fn global_address(&self, global: Global) -> u64 {
        self.globals[global.index()]
    }

    fn symbol_address(&self, symbol: Symbol) -> u64 {
        match symbol {
            Symbol::Function(func) => FUNCTIONS + func.index() as u64,
            Symbol::Global(global) => self.global_address(global),
        }
    }

    /// Calls a function as the only thread of a launch, and gives its results.
    pub fn call(&mut self, func: FuncId, args: &[u128]) -> Result<Vec<u128>, Fault> {
        let place = Place { thread: [0; 3], block_size: [1; 3], block: [0; 3], grid_size: [1; 3] };
        let thread = Thread::new(self, place, func, args)?;
        self.run_block(vec![thread])
    }

    /// Gives the results of the last thread to end.
    fn run_block(&mut self, mut threads: Vec<Thread<'a>>) -> Result<Vec<u128>, Fault> {
        let mut waits: Vec<Option<Wait>> = threads.iter().map(|_| None).collect();
        let (mut ready, mut returned): (Vec<usize>, _) = ((0..threads.len()).collect(), Vec::new());
        while !ready.is_empty() {
            for index in ready.drain(..) {
                waits[index] = None;
                match threads[index].run(self)? {
                    Stop::Waiting(wait) => waits[index] = Some(wait),
                    Stop::Returned(results) => returned = results,
                }
            }
            for (index, results) in together::complete(&waits).into_iter().enumerate() {
                if let Some(results) = results {
                    threads[index].resume(results);
                    ready.push(index);
                }
            }
        }
        if waits.iter().any(Option::is_some) { Err(Fault::Deadlock) } else { Ok(returned) }
    }

    /// Runs a kernel over a grid of blocks. The argument for a by-value parameter is the address of its bytes.
    pub fn launch(
        &mut self,
        kernel: FuncId,
        grid_size: [u32; 3],
        block_size: [u32; 3],
        args: &[u128],
    ) -> Result<(), Fault> {
        for block in indices(grid_size) {
            let start =
                |thread| Thread::new(self, Place { thread, block_size, block, grid_size }, kernel, args);
            let threads = indices(block_size).map(start).collect::<Result<_, _>>()?;
            self.run_block(threads)?;
        }
        Ok(())
    }
}

fn indices([width, height, depth]: [u32; 3]) -> impl Iterator<Item = [u32; 3]> {
    (0..depth).flat_map(move |z| (0..height).flat_map(move |y| (0..width).map(move |x| [x, y, z])))
}
