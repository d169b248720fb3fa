//! Runs a module both ways, and has ptxas assemble it.

use std::cell::Cell;
use std::path::Path;
use std::process::Command;

use warpsmith_ir::{
    Align, BinaryOp, Builder, CastOp, FloatCond, Function, Header, Interpreter, Module, Special, Type, Value,
};
use warpsmith_ptx::{Options, emit};
use warpsmith_sim::{Arg, Dim3};

pub(crate) fn align(bytes: u64) -> Align {
    Align::new(bytes).unwrap()
}

pub(crate) fn compile(module: &Module) -> String {
    compile_for("sm_75", module)
}

pub(crate) fn compile_for(arch: &str, module: &Module) -> String {
    let mut options = Options::default();
    options.arch = arch.parse().unwrap();
    warpsmith_ir::verify(module).unwrap_or_else(|error| panic!("{error}\n{module}"));
    emit(module, &options).unwrap().ptx
}

/// What `ptxas -v` says, or `None` if it is not installed. It must accept the text.
pub(crate) fn assemble(ptx: &str, extra_args: &[&str]) -> Option<String> {
    let folder = tempfile::tempdir().unwrap();
    let (source, binary) = (folder.path().join("test.ptx"), folder.path().join("test.cubin"));
    std::fs::write(&source, ptx).unwrap();
    let mut ptxas = Command::new(std::env::var_os("PTXAS").unwrap_or_else(|| "ptxas".into()));
    let Ok(output) =
        ptxas.args(["-v", "-arch=sm_90"]).args(extra_args).arg(source).arg("-o").arg(binary).output()
    else {
        eprintln!("skipped: ptxas is not installed");
        return None;
    };
    let log = String::from_utf8_lossy(&output.stderr).into_owned();
    assert!(output.status.success(), "{ptx}\nptxas refuses this:\n{log}");
    Some(log)
}

/// Runs the kernel `test(input, output)` in one block both ways, and gives the PTX and the output that they agree on.
pub(crate) fn run_both(
    module: &Module,
    threads: u32,
    input: &[u8],
    output_bytes: usize,
    what: &str,
) -> (String, Vec<u8>) {
    run_both_on("sm_75", module, threads, input, output_bytes, what)
}

pub(crate) fn run_both_on(
    arch: &str,
    module: &Module,
    threads: u32,
    input: &[u8],
    output_bytes: usize,
    what: &str,
) -> (String, Vec<u8>) {
    let ptx = compile_for(arch, module);
    let mut actual = vec![0; output_bytes];
    let mut interpreter = Interpreter::new(module, 1 << 30).unwrap();
    let args = [input, &actual].map(|bytes| u128::from(interpreter.allocate(bytes).unwrap()));
    let kernel = module.find_function("test").unwrap();
    interpreter
        .launch(kernel, [1; 3], [threads, 1, 1], &args)
        .unwrap_or_else(|fault| panic!("{module}\n{what}: {fault}"));
    let expected = interpreter.bytes(args[1] as u64, output_bytes).unwrap();

    let args = &mut [Arg::Input(input), Arg::Buffer(&mut actual)];
    warpsmith_sim::run(&ptx, "test", Dim3::from(1), Dim3::from(threads), args)
        .unwrap_or_else(|error| panic!("{module}\n{ptx}\n{what}: {error}"));
    if let Some(at) = (0..output_bytes).find(|&at| actual[at] != expected[at]) {
        let (each, around) = (output_bytes / threads as usize, at & !15..(at | 15).min(output_bytes - 1) + 1);
        let (actual, expected) = (&actual[around.clone()], &expected[around]);
        panic!(
            "{module}\n{ptx}\n{what}: thread {}, byte {}: {actual:02x?} is not {expected:02x?}",
            at / each,
            at % each
        );
    }
    pack(&ptx, threads, input, &actual);
    (ptx, actual)
}

/// With `WARPSMITH_PACK_BACKEND=FOLDER`, leaves there what `ci/gpu` needs to repeat a run on a GPU.
fn pack(ptx: &str, threads: u32, input: &[u8], expected: &[u8]) {
    thread_local!(static RUNS: Cell<u32> = const { Cell::new(0) });
    let Some(folder) = std::env::var_os("WARPSMITH_PACK_BACKEND") else { return };
    let test = std::thread::current().name().unwrap().replace("::", "-");
    let folder = Path::new(&folder).join(format!("{test}-{}", RUNS.replace(RUNS.get() + 1)));
    std::fs::create_dir_all(&folder).unwrap();
    let launch = format!("test 1 {threads} {}\n", expected.len());
    for (name, bytes) in [
        ("test.ptx", ptx.as_bytes()),
        ("launch", launch.as_bytes()),
        ("input.bin", input),
        ("expected.bin", expected),
    ] {
        std::fs::write(folder.join(name), bytes).unwrap();
    }
}

/// The kernel `test`, and in it the addresses of one thread's part of the input and of the output.
pub(crate) fn start_kernel(input_bytes: usize, output_bytes: usize) -> (Function, Value, Value) {
    let mut func = Function::new(Header::kernel("test", &[Type::PTR; 2]));
    let mut b = Builder::new(&mut func);
    let thread = b.special(Special::ThreadX);
    let thread = b.cast(CastOp::ZExt, thread, Type::I64);
    let [input, output] = [(0, input_bytes), (1, output_bytes)].map(|(index, bytes)| {
        let offset = b.binary_const(BinaryOp::Mul, thread, bytes as i128);
        b.ptr_add(b.param(index), offset)
    });
    (func, input, output)
}

/// Replaces a NaN, whose bits are unspecified, by a number.
pub(crate) fn without_nan(b: &mut Builder, value: Value) -> Value {
    let (is_nan, marker) =
        (b.fcmp(FloatCond::Uno, value, value), b.func.constant(b.func.ty(value), 0x1234_5678));
    b.select(is_nan, marker, value)
}

/// Changes a divisor for which the quotient is unspecified.
pub(crate) fn safe_divisor(b: &mut Builder, op: BinaryOp, dividend: Value, divisor: Value) -> Value {
    let ty = b.func.ty(divisor);
    let mut equals = |value, bits| {
        let constant = b.func.constant(ty, bits);
        b.icmp(warpsmith_ir::IntCond::Eq, value, constant)
    };
    let (mut is_bad, is_least, is_minus_one) =
        (equals(divisor, 0), equals(dividend, ty.sign_bit()), equals(divisor, ty.mask()));
    if matches!(op, BinaryOp::SDiv | BinaryOp::SRem) {
        let overflows = b.binary(BinaryOp::And, is_least, is_minus_one);
        is_bad = b.binary(BinaryOp::Or, is_bad, overflows);
    }
    let one = b.int(ty, 1);
    b.select(is_bad, one, divisor)
}

pub(crate) fn is_division(op: BinaryOp) -> bool {
    matches!(op, BinaryOp::UDiv | BinaryOp::SDiv | BinaryOp::URem | BinaryOp::SRem)
}

/// Bits that tend to be near a power of two, a small number, or a run of ones.
pub(crate) fn edgy(rng: &mut fastrand::Rng, width: u32) -> u128 {
    let bits = match rng.u8(..8) {
        0 => rng.u128(..10),
        1 => (1u128 << (width - 1)).wrapping_add(rng.u128(..3)).wrapping_sub(1),
        2 => (1u128 << rng.u32(..width)).wrapping_add(rng.u128(..3)).wrapping_sub(1),
        3 => (u128::MAX >> rng.u32(..128)) << rng.u32(..width),
        4 => rng.u128(..) >> (128 - rng.u32(1..=width)),
        5 => u128::from_le_bytes([(); 16].map(|()| if rng.bool() { 0xff } else { 0 })),
        _ => rng.u128(..),
    };
    (if rng.u8(..4) == 0 { bits.wrapping_neg() } else { bits }) & (u128::MAX >> (128 - width))
}
