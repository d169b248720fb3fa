//! Every operation at many widths, on edge values, with garbage above the width of every operand.

use fastrand::Rng;
use warpsmith_ir::{
    Access, AtomicOp, Atomicity, BinaryOp, Builder, CastOp, FloatCond, IntCond, MemoryOrder, Module, Op,
    OverflowOp, Scope, Transfer, Type, UnaryOp, Value,
};

use crate::harness::{align, assemble, edgy, is_division, run_both, safe_divisor, start_kernel, without_nan};

const WIDTHS: [u8; 20] = [1, 2, 7, 8, 15, 16, 17, 24, 31, 32, 33, 40, 48, 63, 64, 65, 72, 96, 127, 128];
const THREADS: u32 = 256;

/// Builds a kernel from the values that `body` computes of three 128-bit inputs, and checks it.
fn check(
    what: &str,
    inputs: impl FnMut() -> [u128; 3],
    body: impl Fn(&mut Builder, [Value; 3]) -> Vec<Value>,
) {
    let build = |output_bytes| {
        let (mut func, input, output) = start_kernel(48, output_bytes);
        let mut b = Builder::new(&mut func);
        let operands = [0, 16, 32].map(|offset| {
            let address = b.field(input, offset);
            b.load(Type::I128, address, align(16))
        });
        let results = body(&mut b, operands);
        for (index, &result) in results.iter().enumerate() {
            let address = b.field(output, 16 * index as u64);
            // An extension would show known bits that are wrong, which a store does not look at.
            let result = if b.func.ty(result).is_int() { b.resize(result, Type::I128) } else { result };
            b.store(address, result, align(16));
        }
        b.ret(&[]);
        (func, 16 * results.len())
    };
    let (func, output_bytes) = build(build(0).1);
    let mut module = Module::new();
    module.functions.push(func);
    let input: Vec<u8> =
        std::iter::repeat_with(inputs).take(THREADS as usize).flatten().flat_map(u128::to_le_bytes).collect();
    let (ptx, _) = run_both(&module, THREADS, &input, output_bytes * THREADS as usize, what);
    assemble(&ptx, &["-O0"]);
}

/// Two edge values under garbage, and a shift amount.
fn int_inputs(width: u8) -> impl FnMut() -> [u128; 3] {
    let mut rng = Rng::with_seed(width.into());
    move || {
        let first = edgy(&mut rng, width.into());
        let second = if rng.u8(..8) == 0 { first } else { edgy(&mut rng, width.into()) };
        let amount = if rng.u8(..8) == 0 { edgy(&mut rng, 32) } else { rng.u128(..u128::from(width) + 3) };
        let [first, second] = [first, second].map(|bits| bits | rng.u128(..).unbounded_shl(width.into()));
        [first, second, amount]
    }
}

fn all_int_results(b: &mut Builder, x: Value, y: Value, amount: Value) -> Vec<Value> {
    let (ty, mut results) = (b.func.ty(x), Vec::new());
    for &op in BinaryOp::ALL.iter().filter(|op| !op.is_float()) {
        let right = match op {
            _ if op.is_shift() => amount,
            _ if is_division(op) && !(2..=64).contains(&ty.bits()) => continue,
            _ if is_division(op) => safe_divisor(b, op, x, y),
            _ => y,
        };
        results.push(b.binary(op, x, right));
    }
    for &op in OverflowOp::ALL {
        results.extend(<[Value; 2]>::from(b.overflow(op, x, y)));
    }
    results.extend(IntCond::ALL.iter().map(|&cond| b.icmp(cond, x, y)));
    results.extend([Op::FunnelLeft, Op::FunnelRight].map(|op| b.value(op, &[x, y, amount], ty)));
    results
}

#[test]
fn integer_operations() {
    for width in WIDTHS {
        check(&format!("i{width}"), int_inputs(width), |b, [x, y, amount]| {
            let ty = Type::Int(width);
            let (x, y, amount) = (b.resize(x, ty), b.resize(y, ty), b.resize(amount, Type::I32));
            let mut results = all_int_results(b, x, y, amount);
            let applies = |op: &&UnaryOp| !op.is_float() && (**op != UnaryOp::ByteSwap || width % 8 == 0);
            results.extend(UnaryOp::ALL.iter().filter(applies).map(|&op| b.unary(op, x)));
            results.extend(
                WIDTHS.into_iter().filter(|&to| to > width).map(|to| b.cast(CastOp::SExt, x, Type::Int(to))),
            );
            results
        });
    }
}

#[test]
fn integer_operations_with_a_constant() {
    for width in WIDTHS {
        check(&format!("i{width}"), int_inputs(width), |b, [x, ..]| {
            let (ty, mut rng) = (Type::Int(width), Rng::with_seed(7));
            let x = b.resize(x, ty);
            let amounts =
                [0, 1, 8, 31, 32, 33, 64, 100, 128].into_iter().filter(|&amount| amount <= width + 1);
            let results = amounts.map(|amount| {
                let (constant, amount) =
                    (b.func.constant(ty, edgy(&mut rng, width.into())), b.int(Type::I32, amount.into()));
                if rng.u8(..4) == 0 {
                    all_int_results(b, constant, x, amount)
                } else {
                    all_int_results(b, x, constant, amount)
                }
            });
            results.flatten().collect()
        });
    }
}

#[test]
fn division_by_constants() {
    for (width, dividend_width) in
        [(8, 8), (16, 16), (24, 24), (32, 32), (32, 31), (48, 48), (64, 64), (64, 32), (64, 8)]
    {
        check(&format!("i{width} from i{dividend_width}"), int_inputs(dividend_width), |b, [x, ..]| {
            let (ty, mut rng, mut results) = (Type::Int(width), Rng::with_seed(3), Vec::new());
            let x = b.resize(x, Type::Int(dividend_width));
            let dividends = if width == dividend_width {
                vec![x]
            } else {
                vec![b.resize(x, ty), b.cast(CastOp::SExt, x, ty)]
            };
            let usual =
                [1, 2, 3, 7, 8, 10, 14, 641, 1_000_000_007, ty.sign_bit(), ty.mask() - 1, ty.mask() - 6];
            let divisors =
                usual.into_iter().chain(std::iter::repeat_with(|| edgy(&mut rng, width.into())).take(20));
            for bits in divisors.filter(|bits| ![0, ty.mask()].contains(&(bits & ty.mask()))) {
                let divisor = b.func.constant(ty, bits);
                for &op in BinaryOp::ALL.iter().filter(|&&op| is_division(op)) {
                    results.extend(dividends.iter().map(|&dividend| b.binary(op, dividend, divisor)));
                }
            }
            results
        });
    }
}

#[test]
fn float_operations_and_conversions() {
    for ty in [Type::F32, Type::F64] {
        let mut rng = Rng::with_seed(5);
        let mut float = || {
            let special =
                [0.0, f64::NAN, f64::INFINITY, 0.5, 1.5, 2.5, 1e-40, 1e-310, f64::MAX][rng.usize(..9)];
            let value =
                if rng.bool() { special } else { edgy(&mut rng, 66) as f64 / f64::from(rng.u8(1..3)) };
            let value = if rng.bool() { -value } else { value };
            let bits = if ty == Type::F32 { (value as f32).to_bits().into() } else { value.to_bits() };
            u128::from(bits) | edgy(&mut rng, 64) << 64
        };
        check(
            &ty.to_string(),
            || [(); 3].map(|()| float()),
            |b, operands| {
                let [x, y, z] = operands.map(|operand| {
                    let bits = b.resize(operand, Type::Int(ty.bits() as u8));
                    b.cast(CastOp::Bitcast, bits, ty)
                });
                let binary = BinaryOp::ALL.iter().filter(|&&op| op.is_float() && op != BinaryOp::FRem);
                let mut floats: Vec<Value> = binary.map(|&op| b.binary(op, x, y)).collect();
                floats.extend(UnaryOp::ALL.iter().filter(|op| op.is_float()).map(|&op| b.unary(op, x)));
                floats.push(b.value(Op::Fma, &[x, y, z], ty));
                floats.push(if ty == Type::F32 {
                    b.cast(CastOp::FpExt, x, Type::F64)
                } else {
                    b.cast(CastOp::FpTrunc, x, Type::F32)
                });
                for value in [1.0, -0.25, 3.0, 2f64.powi(127), 2f64.powi(-126), 2f64.powi(1023), 0.0] {
                    let constant = if ty == Type::F32 { b.f32(value as f32) } else { b.f64(value) };
                    floats.extend([
                        b.binary(BinaryOp::FDiv, x, constant),
                        b.binary(BinaryOp::FDiv, constant, x),
                    ]);
                }
                let mut results: Vec<Value> = FloatCond::ALL.iter().map(|&cond| b.fcmp(cond, x, y)).collect();
                let integer = b.binary_const(BinaryOp::LShr, operands[0], 64);
                for int in WIDTHS.into_iter().filter(|&width| width <= 64).map(Type::Int) {
                    results.extend([CastOp::FpToUi, CastOp::FpToSi].map(|op| b.cast(op, x, int)));
                    let integer = b.resize(integer, int);
                    floats.extend([CastOp::UiToFp, CastOp::SiToFp].map(|op| b.cast(op, integer, ty)));
                }
                results.extend(floats.into_iter().map(|float| without_nan(b, float)));
                results
            },
        );
    }
}

/// A slot full of the inputs' bytes.
fn filled_slot(b: &mut Builder, bytes: u64, operands: [Value; 3]) -> Value {
    let slot = b.slot(bytes as u32, align(16));
    for index in 0..bytes / 16 {
        let (address, value) = (
            b.field(slot, 16 * index),
            b.binary_const(BinaryOp::Mul, operands[index as usize % 2], index as i128 + 1),
        );
        b.store(address, value, align(16));
    }
    slot
}

fn digest(b: &mut Builder, slot: Value, bytes: u64) -> Value {
    (0..bytes / 8).fold(b.int(Type::I64, 0), |hash, index| {
        let address = b.field(slot, 8 * index);
        let (word, mixed) =
            (b.load(Type::I64, address, align(8)), b.binary_const(BinaryOp::Mul, hash, 0x1234_5679));
        b.binary(BinaryOp::Add, word, mixed)
    })
}

#[test]
fn accesses_of_every_size_and_alignment() {
    for offset in [1, 2, 4, 8, 16] {
        check(&format!("at {offset}"), int_inputs(128), |b, operands| {
            let mut results = Vec::new();
            for ty in WIDTHS.map(Type::Int) {
                let slot = filled_slot(b, 32, operands);
                let (address, value) = (b.field(slot, offset), b.resize(operands[1], ty));
                results.push(b.load(ty, address, align(offset)));
                b.store(address, value, align(offset));
                results.push(digest(b, slot, 32));
            }
            results
        });
    }
}

#[test]
fn copies_and_fills_of_fixed_and_varying_length() {
    for unit in [1, 4, 16] {
        check(&format!("aligned to {unit}"), int_inputs(128), |b, operands| {
            let (first, second) = (filled_slot(b, 384, operands), filled_slot(b, 384, operands));
            let [x, y, any_length] = operands.map(|operand| b.resize(operand, Type::I64));
            let [to, from, other] = [(first, x), (first, y), (second, y)].map(|(slot, bits)| {
                let offset = b.binary_const(BinaryOp::And, bits, 31 & -i128::from(unit));
                b.ptr_add(slot, offset)
            });
            let any_length = b.binary_const(BinaryOp::And, any_length, 127);
            let mut lengths = vec![any_length, b.binary_const(BinaryOp::And, any_length, 124)];
            lengths.extend([0, 1, 7, 16, 63, 67, 301].map(|bytes| b.int(Type::I64, bytes)));
            let transfer = Transfer { to: align(unit), from: align(unit), volatile: false };
            let (byte, mut results) = (b.resize(y, Type::I8), Vec::new());
            for length in lengths {
                let fill = Op::MemSet(Access::plain(align(unit)));
                for (op, source) in
                    [(fill, byte), (Op::MemCopy(transfer), other), (Op::MemMove(transfer), from)]
                {
                    b.inst(op, &[to, source, length], &[]);
                    results.push(digest(b, first, 384));
                }
            }
            results
        });
    }
}

/// Each thread works on its own bytes, in a slot, in the output, or by a run-time choice in either.
#[test]
fn atomics_of_every_width_in_every_space() {
    for (ty, place) in [Type::I8, Type::I16, Type::I32, Type::I64]
        .into_iter()
        .flat_map(|ty| (0..3).map(move |place| (ty, place)))
    {
        let (mut func, input, output) = start_kernel(16, 256);
        let mut b = Builder::new(&mut func);
        let (slot, operand) = (b.slot(16, align(16)), b.load(ty, input, align(16)));
        let choice = b.resize(operand, Type::I1);
        let base = [slot, output, b.select(choice, slot, output)][place];
        b.copy((base, align(16)), (input, align(16)), 16);
        let cell = b.field(base, (16 - ty.bytes()).into());
        let mut results = Vec::new();
        for (&op, &order) in
            AtomicOp::ALL.iter().filter(|op| !op.is_float()).zip(MemoryOrder::ALL.iter().cycle())
        {
            let operand = b.binary_const(BinaryOp::Mul, operand, 77 * results.len() as i128 + 1);
            results.push(b.value(
                Op::AtomicUpdate(op, Atomicity { order, scope: Scope::Device }),
                &[cell, operand],
                ty,
            ));
        }
        let atomicity = Atomicity { order: MemoryOrder::SeqCst, scope: Scope::System };
        let current = b.value(Op::AtomicLoad(atomicity), &[cell], ty);
        results.extend(
            [operand, current]
                .map(|expected| b.value(Op::CompareSwap(atomicity), &[cell, expected, results[0]], ty)),
        );
        results.push(digest(&mut b, base, 16));
        b.inst(Op::AtomicStore(atomicity), &[cell, operand], &[]);
        results.push(digest(&mut b, base, 16));
        for (index, result) in (2..).zip(results) {
            let address = b.field(output, 8 * index);
            b.store(address, result, align(8));
        }
        b.ret(&[]);
        let (mut module, mut rng) = (Module::new(), Rng::with_seed(9));
        module.functions.push(func);
        let input: Vec<u8> = std::iter::repeat_with(|| rng.u8(..)).take(16 * 64).collect();
        assemble(&run_both(&module, 64, &input, 256 * 64, &format!("{ty} in place {place}")).0, &["-O0"]);
    }
}
