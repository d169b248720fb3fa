//! The simulator's tests. Their PTX also goes through ptxas, where there is one, so that they cannot
//! share a mistaken idea of the syntax with the simulator.

mod calls;
mod checks;
mod conformance;
mod control;
mod counts;
mod edges;
mod instructions;
mod memory;
mod system;
mod text;
mod warps;

use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};

use warpsmith_sim::{Checks, Device, Error, Fault, Launch, Limits, Module, Stats};

/// A kernel `k` around `body`. Each thread starts with its index in the block in `%t`, and with the
/// address of the output buffer in `%out`; what it leaves in `%r0` goes to its word of that buffer.
struct Test {
    ptx: String,
    launch: Launch,
    limits: Limits,
    checks: Checks,
}

/// What the frame of a [`Test`] adds to each warp's count of instructions.
const FRAME_INSTRUCTIONS: u64 = 5;

fn test(threads: u32, items: &str, body: &str) -> Test {
    let ptx = format!(
        ".version 8.3\n.target sm_90\n.address_size 64\n{items}\n.visible .entry k(.param .u64 out) {{
        .reg .pred %p<8>; .reg .b16 %h<8>; .reg .b32 %r<16>, %t, %i; .reg .b64 %d<16>, %out, %own;
        ld.param.u64 %out, [out]; mov.u32 %t, %tid.x; mov.u32 %r0, %ctaid.x; mad.lo.u32 %i, %r0, {threads}, %t;
        mad.wide.u32 %own, %i, 4, %out; mov.u32 %r0, 0;
        {body}
        st.global.u32 [%own], %r0; ret; }}"
    );
    Test { ptx, launch: Launch::new(1, threads), limits: Limits::default(), checks: Checks::default() }
}

impl Test {
    fn blocks(mut self, blocks: u32) -> Self {
        self.launch.grid.x = blocks;
        self
    }

    fn try_run(&self) -> Result<(Vec<u32>, Stats), Error> {
        self.try_run_on(&mut Device::new())
    }

    fn try_run_on(&self, device: &mut Device) -> Result<(Vec<u32>, Stats), Error> {
        *device.limits_mut() = self.limits;
        *device.checks_mut() = self.checks;
        let module = device.load(&Module::parse(&self.ptx)?)?;
        let mut words = vec![[0; 4]; (self.launch.grid.x * self.launch.block.x) as usize];
        let out = device.allocate("`out`", 4 * words.len() as u64)?;
        let stats = device.launch(&module, "k", &self.launch, &[out.to_le_bytes()])?;
        device.read(out, words.as_flattened_mut())?;
        Ok((words.into_iter().map(u32::from_le_bytes).collect(), stats))
    }

    #[track_caller]
    fn run(&self) -> (Vec<u32>, Stats) {
        assemble(&self.ptx);
        self.try_run().unwrap_or_else(|error| panic!("{error}"))
    }

    /// Checks each thread's word, given its index in the grid.
    #[track_caller]
    fn expect(&self, word: impl Fn(u32) -> u32) -> Stats {
        let (words, stats) = self.run();
        assert_eq!(words, (0..words.len() as u32).map(word).collect::<Vec<_>>());
        stats
    }

    #[track_caller]
    fn fault(&self) -> Fault {
        match self.try_run() {
            Err(Error::Fault(fault)) => *fault,
            other => panic!("expected a fault, got {other:?}"),
        }
    }
}

#[track_caller]
fn assemble(ptx: &str) {
    static COUNT: AtomicUsize = AtomicUsize::new(0);
    let name = format!("sim-{}-{}.ptx", std::process::id(), COUNT.fetch_add(1, Ordering::Relaxed));
    let path = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    std::fs::write(&path, ptx).unwrap();
    let mut ptxas = Command::new(std::env::var_os("PTXAS").unwrap_or_else(|| "ptxas".into()));
    let output =
        ptxas.args(["-arch=sm_90", "-O0", "-o"]).arg(path.with_extension("cubin")).arg(&path).output();
    match output {
        Ok(output) => assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr)),
        Err(_) => println!("skipped the check of this PTX: there is no ptxas"),
    }
    let _ = (std::fs::remove_file(&path), std::fs::remove_file(path.with_extension("cubin")));
}
