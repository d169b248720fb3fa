//! How the time from IR to PTX grows with ten times the blocks, the slots, the arrays or the depth of inlining.

use criterion::{BatchSize, BenchmarkId, Criterion};
use warpsmith_ir::Module;
use warpsmith_opt::{Level, Options, optimise};

fn kernel(body: String) -> String {
    format!("wir 1\nkernel @entry(%out: ptr, %x: i32) {{\n{body}}}\n")
}

/// A chain of branches and small loops over one variable, four blocks to a link.
fn blocks(count: usize) -> String {
    let link = |i: usize| {
        let next = i + 1;
        format!(
            "test{i}:\n%v{i}: i32 = load $s\n%c{i}: i1 = icmp ugt %v{i}, i32 {i}\nbranch %c{i}, loop{i}, arm{i}\n\
             loop{i}:\n%w{i}: i32 = load $s\n%h{i}: i32 = lshr %w{i}, i32 1\nstore $s, %h{i}\n\
             %d{i}: i1 = icmp ugt %h{i}, %x\nbranch %d{i}, loop{i}, end{i}\n\
             arm{i}:\n%m{i}: i32 = load volatile align 4 %out\nstore $s, %m{i}\njump end{i}\nend{i}:\njump test{next}\n"
        )
    };
    let (links, last): (String, _) = ((0..count / 4).map(link).collect(), count / 4);
    kernel(format!(
        "$s = slot 4\nstart:\nstore $s, %x\njump test0\n{links}test{last}:\n%r: i32 = load $s\nstore %out, %r\nreturn\n"
    ))
}

/// Pairs, each copied from the one before it and then changed.
fn slots(count: usize) -> String {
    let declared: String = (0..=count).map(|i| format!("$s{i} = slot 8 align 4\n")).collect();
    let step = |i: usize| {
        let (before, field) = (i - 1, i % 2 * 4);
        format!(
            "memcpy $s{i}, $s{before}, i64 8\n%p{i}: ptr = ptr_add $s{i}, i64 {field}\n%v{i}: i32 = load %p{i}\n\
             %w{i}: i32 = mul %v{i}, %x\nstore %p{i}, %w{i}\n"
        )
    };
    let steps: String = (1..=count).map(step).collect();
    kernel(format!(
        "{declared}start:\nmemcpy $s0, %out, i64 8\n{steps}memcpy %out, $s{count}, i64 8\nreturn\n"
    ))
}

/// Functions that each change a variable and lend it to the next.
fn depth(count: usize) -> String {
    let level = |i: usize| {
        let call = if i + 1 < count { format!("call @f{} %p, %x\n", i + 1) } else { String::new() };
        format!(
            "func @f{i}(%p: ptr, %x: i32) {{\nstart:\n%v: i32 = load %p\n%w: i32 = mul %v, %x\n\
             %y: i32 = xor %w, i32 {i}\nstore %p, %y\n{call}return\n}}\n"
        )
    };
    let entry = kernel(
        "$s = slot 4\nstart:\nstore $s, %x\ncall @f0 $s, %x\n%r: i32 = load $s\nstore %out, %r\nreturn\n"
            .into(),
    );
    entry + &(0..count).map(level).collect::<String>()
}

/// Small arrays, one after another, each read at a run-time index.
fn arrays(count: usize) -> String {
    let declared: String = (0..count).map(|i| format!("$s{i} = slot 16 align 4\n")).collect();
    let step = |i: usize| {
        let next = i + 1;
        format!(
            "read{i}:\nlifetime_start $s{i}\nmemcpy align 4 4 $s{i}, %out, i64 16\n\
             %v{i}: i64 = load volatile align 8 %out\n%a{i}: i64 = and %v{i}, i64 12\n\
             %p{i}: ptr = ptr_add $s{i}, %a{i}\n%w{i}: i32 = load align 4 %p{i}\nstore %out, %w{i}\n\
             lifetime_end $s{i}\n%c{i}: i1 = icmp eq %w{i}, %x\nbranch %c{i}, read{count}, read{next}\n"
        )
    };
    let steps: String = (0..count).map(step).collect();
    kernel(format!("{declared}start:\njump read0\n{steps}read{count}:\nreturn\n"))
}

fn main() {
    let mut criterion = Criterion::default().sample_size(10).configure_from_args();
    type Shape = fn(usize) -> String;
    for (name, text, size) in [
        ("blocks", blocks as Shape, 10_000),
        ("slots", slots, 10_000),
        ("arrays", arrays, 1_000),
        ("depth", depth, 2_000),
    ] {
        let mut group = criterion.benchmark_group(name);
        for size in [size, 10 * size] {
            let module: Module = text(size).parse().expect("the generated text is valid");
            let compile = |module: &mut Module| {
                optimise(module, Level::O2, &Options::default());
                warpsmith_ptx::emit(module, &Default::default()).expect("the kernel can run on a GPU")
            };
            group.bench_function(BenchmarkId::from_parameter(size), |bencher| {
                bencher.iter_batched_ref(|| module.clone(), compile, BatchSize::PerIteration)
            });
        }
    }
    criterion.final_summary();
}
