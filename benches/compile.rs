//! The time of the reader, of each main pass, of the back end, and of all three together.

use std::process::Command;

use criterion::{BatchSize, Criterion, Throughput};
use warpsmith_ir::Module;
use warpsmith_llvm::Source;
use warpsmith_opt::{Level, Options, Pass, optimise, run_passes};

/// Each is timed on what those before it have made.
const PASSES: &str =
    "inline,sroa,mem2reg,simplify,dce,cfg,thread,rebase,loops,unroll,if-convert,hoist,rotate";

/// rustc's unoptimised IR for the workload.
fn llvm_text() -> Vec<u8> {
    let folder = tempfile::tempdir().expect("a temporary folder can be made");
    let path = folder.path().join("workload.ll");
    let status = Command::new("rustc")
        .args([
            "--edition=2024",
            "--crate-type=lib",
            "-Copt-level=3",
            "-Cno-prepopulate-passes",
            "-Cpanic=abort",
        ])
        .args([
            "-Ccodegen-units=1",
            "--emit=llvm-ir",
            concat!(env!("CARGO_MANIFEST_DIR"), "/inputs/workload.rs"),
            "-o",
        ])
        .arg(&path)
        .status();
    assert!(status.is_ok_and(|status| status.success()), "rustc compiles the workload");
    std::fs::read(path).expect("rustc has written the IR")
}

fn read(text: &[u8]) -> Module {
    warpsmith_llvm::read(&[Source::new("workload.ll", text)], &Default::default())
        .expect("rustc's IR is valid")
        .module
}

fn optimised(mut module: Module) -> Module {
    optimise(&mut module, Level::O2, &Options::default());
    module
}

fn emit(module: &Module) -> warpsmith_ptx::Output {
    warpsmith_ptx::emit(module, &Default::default()).expect("the workload can run on a GPU")
}

fn main() {
    let (mut criterion, text) = (Criterion::default().configure_from_args(), llvm_text());
    let mut module = read(&text);
    let finished = optimised(module.clone());

    let mut stages = criterion.benchmark_group("stage");
    stages.throughput(Throughput::Bytes(text.len() as u64));
    stages.bench_function("read", |bencher| bencher.iter(|| read(&text)));
    stages.bench_function("optimise", |bencher| {
        bencher.iter_batched(|| module.clone(), optimised, BatchSize::SmallInput)
    });
    stages.bench_function("emit", |bencher| bencher.iter(|| emit(&finished)));
    stages.bench_function("all", |bencher| bencher.iter(|| emit(&optimised(read(&text)))));
    stages.finish();

    for pass in PASSES.split(',').map(|name| name.parse::<Pass>().expect("the pass exists")) {
        let run = |module: &mut Module| run_passes(module, &[pass], &Options::default());
        criterion.bench_function(&format!("pass/{pass}"), |bencher| {
            bencher.iter_batched_ref(|| module.clone(), run, BatchSize::SmallInput)
        });
        run(&mut module);
    }
    criterion.final_summary();
}
