//! Runs a module on the reference interpreter, to hold it against what a pass made of it.

use warpsmith_ir::{Fault, Interpreter, Linkage, Module};

/// What a pointer parameter points to, for each thread.
pub(crate) const BUFFER_BYTES: usize = 256;

/// Kernels run as one block of this many threads.
pub(crate) const THREADS: u32 = 2;

const EDGES: [u128; 10] = [0, 1, 2, 7, 31, 0x80, 0xff, 0x7fff_ffff, 0x8000_0000, u128::MAX];

/// A function's results and what it leaves in its buffers, or how it stopped.
type Outcome = Result<(Vec<u128>, Vec<u8>), Fault>;

/// Runs each exported function.
pub(crate) fn outcomes(module: &Module, seed: u64) -> Vec<Outcome> {
    let exported = module.functions.iter().filter(|(_, func)| func.header.linkage == Linkage::Exported);
    let run = |(id, func): (_, &warpsmith_ir::Function)| {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut draw =
            || if rng.bool() { EDGES[rng.usize(..EDGES.len())] } else { rng.u128(..) >> rng.u32(..128) };
        let mut interpreter = Interpreter::new(module, 5_000_000)?;
        let (mut args, mut buffers) = (Vec::new(), Vec::new());
        let size_bytes = BUFFER_BYTES * THREADS as usize;
        for param in &func.header.params {
            args.push(if param.ty.is_ptr() {
                let bytes: Vec<u8> =
                    (0..size_bytes / 4).flat_map(|_| (draw() as u32).to_le_bytes()).collect();
                buffers.push(interpreter.allocate(&bytes)?);
                buffers[buffers.len() - 1].into()
            } else {
                draw()
            });
        }
        let results = match func.header.kernel {
            Some(_) => interpreter.launch(id, [1; 3], [THREADS, 1, 1], &args).map(|()| Vec::new())?,
            None => interpreter.call(id, &args)?,
        };
        let mut memory = Vec::new();
        for buffer in buffers {
            memory.extend_from_slice(interpreter.bytes(buffer, size_bytes)?);
        }
        Ok((results, memory))
    };
    exported.map(run).collect()
}
