//! 16-bit floats give the same bits on the architectures that have their instructions and on those that lack them.

use warpsmith_ir::{BinaryOp, CastOp, HalfFormat, HalfOp, IntCond, Module, Op, Type};

use crate::harness::{align, assemble, run_both_on, start_kernel, without_nan};

const THREADS: usize = 1024;

/// A thread reads three pairs, an `f32` and an `f64`.
const INPUT_BYTES: usize = 24;

fn kernel(format: HalfFormat) -> (Module, usize) {
    let arithmetic = [(HalfOp::Add, 2), (HalfOp::Sub, 2), (HalfOp::Mul, 2), (HalfOp::Fma, 3)];
    let (mut func, input, output) = start_kernel(INPUT_BYTES, 32);
    let mut b = warpsmith_ir::Builder::new(&mut func);
    let mut load = |ty, offset| {
        let address = b.field(input, offset);
        b.load(ty, address, align(4))
    };
    let (pairs, single, double) =
        ([0, 4, 8].map(|at| load(Type::I32, at)), load(Type::F32, 12), load(Type::F64, 16));
    let lows = pairs.map(|pair| b.cast(CastOp::Trunc, pair, Type::I16));
    let mut results: Vec<_> =
        [single, double].map(|x| b.value(Op::Half(format, HalfOp::Narrow), &[x], Type::I16)).into();
    for (op, count) in arithmetic {
        results.push(b.value(Op::Half(format, op), &lows[..count], Type::I16));
        let pair = b.value(Op::Half(format, op), &pairs[..count], Type::I32);
        let high = b.binary_const(BinaryOp::LShr, pair, 16);
        results.extend([pair, high].map(|word| b.cast(CastOp::Trunc, word, Type::I16)));
    }
    for (result, offset) in results.into_iter().zip((4..).step_by(2)) {
        let magnitude = b.binary_const(BinaryOp::And, result, 0x7fff);
        let (infinity, marker) =
            (b.int(Type::I16, format.encode(f64::INFINITY).into()), b.int(Type::I16, -1));
        let is_nan = b.icmp(IntCond::Ugt, magnitude, infinity);
        let (result, address) = (b.select(is_nan, marker, result), b.field(output, offset));
        b.store(address, result, align(2));
    }
    let wide = b.value(Op::Half(format, HalfOp::Widen), &lows[..1], Type::F32);
    let wide = without_nan(&mut b, wide);
    b.store(output, wide, align(4));
    b.ret(&[]);
    let mut module = Module::new();
    module.functions.push(func);
    (module, 32 * THREADS)
}

#[test]
fn every_architecture_rounds_alike() {
    let mut rng = fastrand::Rng::with_seed(5);
    for &format in HalfFormat::ALL {
        let (one, infinity) = (format.encode(1.0), format.encode(f64::INFINITY));
        // Products of numbers just above one are often ties, which the least addend must break.
        let mut half = || {
            [0, 1, infinity - 1, infinity, one + 8 * rng.u16(..8), one + 8 * rng.u16(..8), rng.u16(..)]
                [rng.usize(..7)]
                ^ rng.u16(..2) << 15
        };
        let mut input = Vec::new();
        for thread in 0..THREADS {
            (0..6).for_each(|_| input.extend(half().to_le_bytes()));
            let below = half();
            let tie = format.decode(below).midpoint(format.decode(below.wrapping_add(1)));
            let single = tie as f32;
            input.extend([single.next_down(), single, single.next_up()][thread % 3].to_le_bytes());
            input.extend([tie.next_down(), tie, tie.next_up()][thread % 3].to_le_bytes());
        }
        let (module, output_bytes) = kernel(format);
        for arch in ["sm_75", "sm_80", "sm_90"] {
            assemble(&run_both_on(arch, &module, THREADS as u32, &input, output_bytes, arch).0, &[]);
        }
    }
}
