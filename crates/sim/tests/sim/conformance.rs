//! Kernels that run each instruction on edge values, to compare the simulator with a GPU.
//!
//! With `$WARPSMITH_PACK` set, the first test leaves there folders `instructions-N`, and one called
//! `instructions-open` for what the ISA leaves open. Each has `kernel.ptx`, `input.bin`, the simulator's
//! `expected.bin`, and `vectors.txt`, whose line `n` is the code behind the `n`th 8192 bytes of that.
//! Once a GPU has written `actual.bin` beside them, the second test words the differences.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use warpsmith_sim::{Arg, Dim3};

use crate::assemble;
use crate::edges::{KINDS, THREADS, kind_of, operand};

const BLOCKS: u32 = 4;
/// Keeps the driver's compile of one kernel to seconds.
const VECTORS_PER_KERNEL: usize = 400;

/// A few instructions, which each thread runs on its own inputs for an 8-byte result.
#[derive(Clone)]
struct Vector {
    code: String,
    is_open: bool,
}

fn expand(line: &str) -> Vec<String> {
    let Some((before, rest)) = line.split_once('<') else { return vec![line.to_owned()] };
    let (choices, after) = rest.split_once('>').unwrap();
    choices.split('|').flat_map(|choice| expand(&format!("{before}{choice}{after}"))).collect()
}

fn vectors() -> Vec<Vector> {
    let lines = |text: &'static str| text.lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
    let mut vectors = Vec::new();
    for line in lines(include_str!("families.txt")) {
        let (types, code) = line.trim_start_matches("? ").split_once(": ").unwrap();
        let (firsts, seconds) = types.split_once(" / ").unwrap_or((types, ""));
        for (t, u) in firsts.split(' ').flat_map(|t| seconds.split(' ').map(move |u| (t, u))) {
            let codes = expand(&code.replace("$T", t).replace("$U", u));
            vectors.extend(codes.into_iter().map(|code| Vector { code, is_open: line.starts_with('?') }));
        }
    }
    for line in lines(include_str!("instructions.txt")).filter(|line| !line.contains(".approx")) {
        let (code, expected) = line.split_once(" => ").unwrap();
        let result = if expected.len() > 8 { "mov.b64 b64:d, %d0;" } else { "mov.b32 b32:d, %r0;" };
        vectors.push(Vector { code: format!("{code} {result}"), is_open: false });
    }
    vectors
}

impl Vector {
    /// Each `TYPE:NAME` in the code, once, with the longest first so that none is taken for a part of another.
    fn operands(&self) -> Vec<(&str, &str)> {
        let words = self.code.split(|c: char| !c.is_ascii_alphanumeric() && c != ':');
        let mut operands: Vec<_> = words.filter_map(|word| word.split_once(':')).collect();
        operands.sort_by_key(|&(ty, name)| (std::cmp::Reverse(ty.len()), ty, name));
        operands.dedup();
        operands
    }

    fn inputs(&self) -> impl Iterator<Item = (&str, usize)> {
        let position = |name| ["a", "b", "c"].iter().position(|&known| known == name);
        self.operands().into_iter().filter_map(move |(ty, name)| Some((ty, position(name)?)))
    }

    /// PTX that leaves the result at `%own`.
    fn ptx(&self) -> String {
        let (mut code, mut before, mut after) = (self.code.clone(), String::new(), String::new());
        for (ty, name) in self.operands() {
            let (register, bits) = (format!("%{name}_{ty}"), KINDS[kind_of(ty)].1);
            code = code.replace(&format!("{ty}:{name}"), &register);
            let declared = if ty == "pred" { ty.to_owned() } else { format!("b{bits}") };
            write!(before, ".reg .{declared} {register}; ").unwrap();
            if name == "d" {
                write!(before, "mov.{declared} {register}, 0; ").unwrap();
                after = match ty {
                    "pred" => format!("selp.u64 %result, 1, 0, {register};"),
                    "f64" if !self.is_open => {
                        format!(
                            "setp.nan.f64 %p7, {register}, {register}; selp.b64 %result, -1, {register}, %p7;"
                        )
                    }
                    _ => format!("cvt.u64.u{bits} %result, {register};"),
                };
                continue;
            }
            let offset = 8 * THREADS * (3 * kind_of(ty) + usize::from(name.as_bytes()[0] - b'a'));
            before += &match ty {
                "pred" => format!("ld.global.b32 %r15, [%in+{offset}]; setp.ne.b32 {register}, %r15, 0; "),
                _ => format!("ld.global.{declared} {register}, [%in+{offset}]; "),
            };
        }
        format!("{{ {before}{code} {after} }}")
    }
}

fn kernel(vectors: &[Vector]) -> String {
    let threads = THREADS as u32 / BLOCKS;
    let mut ptx = format!(
        ".version 8.3\n.target sm_90\n.address_size 64
.visible .entry entry(.param .u64 input, .param .u64 output) .maxntid {threads} {{
.reg .pred %p<8>; .reg .b16 %h<8>; .reg .b32 %r<16>, %t, %cell; .reg .b64 %d<16>, %in, %own, %result;
.shared .align 8 .b64 cells[{threads}];
mov.u32 %t, %tid.x; mov.u32 %cell, cells; mad.lo.u32 %cell, %t, 8, %cell; mov.u32 %r0, %ctaid.x; mad.lo.u32 %t, %r0, {threads}, %t;
ld.param.u64 %in, [input]; cvta.to.global.u64 %in, %in; mad.wide.u32 %in, %t, 8, %in;
ld.param.u64 %own, [output]; cvta.to.global.u64 %own, %own; mad.wide.u32 %own, %t, 8, %own;\n"
    );
    for vector in vectors {
        writeln!(ptx, "{} st.global.u64 [%own], %result; add.u64 %own, %own, {};", vector.ptx(), 8 * THREADS)
            .unwrap();
    }
    ptx + "ret; }\n"
}

fn input() -> Vec<u8> {
    let columns = (0..KINDS.len()).flat_map(|kind| (0..3).map(move |position| (kind, position)));
    let values =
        columns.flat_map(|(kind, position)| (0..THREADS).map(move |thread| operand(kind, position, thread)));
    values.flat_map(u64::to_le_bytes).collect()
}

/// Each folder's name, its vectors and the simulator's results.
fn simulate_all() -> Vec<(String, Vec<Vector>, Vec<u8>)> {
    let (open, defined): (Vec<_>, Vec<_>) = vectors().into_iter().partition(|vector| vector.is_open);
    let numbered =
        (1..).zip(defined.chunks(VECTORS_PER_KERNEL)).map(|(number, part)| (number.to_string(), part));
    let input = input();
    let simulate = |(suffix, vectors): (String, &[Vector])| {
        let mut results = vec![0; 8 * THREADS * vectors.len()];
        let args = &mut [Arg::Input(&input), Arg::Buffer(&mut results)];
        let (grid, block) = (Dim3::from(BLOCKS), Dim3::from(THREADS as u32 / BLOCKS));
        warpsmith_sim::run(&kernel(vectors), "entry", grid, block, args)
            .unwrap_or_else(|error| panic!("{error}"));
        (format!("instructions-{suffix}"), vectors.to_vec(), results)
    };
    numbered.chain([("open".to_owned(), &open[..])]).map(simulate).collect()
}

fn pack_folder() -> Option<PathBuf> {
    std::env::var_os("WARPSMITH_PACK").map(PathBuf::from)
}

#[test]
fn ptxas_and_the_simulator_take_every_vector() {
    for (name, vectors, results) in simulate_all() {
        let ptx = kernel(&vectors);
        if let Some(folder) = pack_folder().map(|pack| pack.join(name)) {
            let list: String = vectors.iter().map(|vector| format!("{}\n", vector.code)).collect();
            std::fs::create_dir_all(&folder).unwrap();
            std::fs::write(folder.join("kernel.ptx"), &ptx).unwrap();
            std::fs::write(folder.join("vectors.txt"), list).unwrap();
            std::fs::write(folder.join("input.bin"), input()).unwrap();
            std::fs::write(folder.join("expected.bin"), results).unwrap();
        }
        assemble(&ptx);
    }
}

/// The first few threads on which a vector's results differ.
fn differences(vector: &Vector, simulated: &[[u8; 8]], actual: &[[u8; 8]]) -> Option<String> {
    let wrong: Vec<_> = (0..THREADS).filter(|&thread| simulated[thread] != actual[thread]).collect();
    let mut text = format!("{} differs in {} threads\n", vector.code, wrong.len());
    for &thread in wrong.iter().step_by(wrong.len().div_ceil(6).max(1)) {
        for (ty, position) in vector.inputs() {
            write!(text, "  {ty}:{}={:x}", ["a", "b", "c"][position], operand(kind_of(ty), position, thread))
                .unwrap();
        }
        let [simulated, actual] = [simulated, actual].map(|results| u64::from_le_bytes(results[thread]));
        writeln!(text, "  in thread {thread}: simulator {simulated:x}, GPU {actual:x}").unwrap();
    }
    (!wrong.is_empty()).then_some(text)
}

fn gpu_results(pack: &Path, name: &str, vectors: &[Vector]) -> Vec<u8> {
    let results = std::fs::read(pack.join(name).join("actual.bin")).unwrap();
    assert_eq!(results.len(), 8 * THREADS * vectors.len(), "{name} was packed from other vectors");
    results
}

#[test]
#[ignore = "needs a GPU's `actual.bin` in each folder of $WARPSMITH_PACK"]
fn a_gpu_gives_the_same_results() {
    let (pack, mut faults) = (pack_folder().expect("$WARPSMITH_PACK is set"), 0);
    for (name, vectors, simulated) in simulate_all() {
        let actual = gpu_results(&pack, &name, &vectors);
        let [simulated, actual] = [&simulated, &actual].map(|bytes| bytes.as_chunks().0.chunks(THREADS));
        for (vector, (simulated, actual)) in vectors.iter().zip(simulated.zip(actual)) {
            if let Some(text) = differences(vector, simulated, actual) {
                print!("{name}: {text}");
                faults += usize::from(!vector.is_open);
            }
        }
    }
    assert_eq!(faults, 0, "vectors differ where the ISA defines the result");
}
