//! How many warp instructions the simulator runs in a second. This is the CPU's time, and says nothing of a GPU's.

use criterion::{Criterion, Throughput};
use warpsmith_sim::Arg;

const BLOCKS: u32 = 16;
const THREADS: u32 = 128;

fn main() {
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/inputs/kernel.rs");
    let ptx =
        warpsmith_build::build(source.as_ref(), &Default::default()).expect("the workload compiles").ptx;
    let words: Vec<u8> =
        (0..BLOCKS * THREADS * 64).flat_map(|index| index.wrapping_mul(0x9e37_79b9).to_le_bytes()).collect();
    let mut out = vec![0; words.len() / 4];
    let mut launch = || {
        let args = &mut [Arg::Input(&words), Arg::Buffer(&mut out)];
        warpsmith_sim::run(&ptx, "entry", BLOCKS.into(), THREADS.into(), args).expect("the workload runs")
    };
    let mut criterion = Criterion::default().configure_from_args();
    criterion
        .benchmark_group("simulator")
        .throughput(Throughput::Elements(launch().warp_instructions))
        .bench_function("launch", |bencher| bencher.iter(&mut launch));
    criterion.final_summary();
}
