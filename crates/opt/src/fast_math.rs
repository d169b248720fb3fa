//! Replaces calls of the runtime's `f32` transcendentals by the GPU's approximations, where fast maths is allowed.

use std::f32::consts::{LN_2, LOG2_10, LOG2_E, LOG10_2};

use warpsmith_ir::{ApproxOp, BinaryOp, Block, Builder, Function, Header, Inst, Module, Op, Type, Value};

type Recipe = fn(&mut Builder, &[Value]) -> Value;

fn approx(build: &mut Builder, op: ApproxOp, x: Value) -> Value {
    build.value(Op::Approx(op), &[x], Type::F32)
}

fn times(build: &mut Builder, x: Value, factor: f32) -> Value {
    let factor = build.f32(factor);
    build.binary(BinaryOp::FMul, x, factor)
}

fn exponential(build: &mut Builder, x: Value, log2_base: f32) -> Value {
    let exponent = times(build, x, log2_base);
    approx(build, ApproxOp::Exp2, exponent)
}

fn logarithm(build: &mut Builder, x: Value, log_of_two: f32) -> Value {
    let binary = approx(build, ApproxOp::Log2, x);
    times(build, binary, log_of_two)
}

/// The functions go by their C names. `powf` is left exact, as the approximation has no negative bases.
fn recipe(header: &Header) -> Option<Recipe> {
    if header.results != [Type::F32] || !header.params.iter().map(|param| param.ty).eq([Type::F32]) {
        return None;
    }
    Some(match header.name.as_str() {
        "sinf" => |build, args| approx(build, ApproxOp::Sin, args[0]),
        "cosf" => |build, args| approx(build, ApproxOp::Cos, args[0]),
        "tanf" => |build, args| {
            let (sin, cos) = (approx(build, ApproxOp::Sin, args[0]), approx(build, ApproxOp::Cos, args[0]));
            build.binary(BinaryOp::FDiv, sin, cos)
        },
        "exp2f" => |build, args| approx(build, ApproxOp::Exp2, args[0]),
        "expf" => |build, args| exponential(build, args[0], LOG2_E),
        "exp10f" => |build, args| exponential(build, args[0], LOG2_10),
        "log2f" => |build, args| approx(build, ApproxOp::Log2, args[0]),
        "logf" => |build, args| logarithm(build, args[0], LN_2),
        "log10f" => |build, args| logarithm(build, args[0], LOG10_2),
        _ => return None,
    })
}

pub(crate) fn can_approximate(callee: &Header) -> bool {
    recipe(callee).is_some()
}

/// If `inst` is a call that can be approximated, appends the approximation to `block` in its place.
pub(crate) fn approximate(func: &mut Function, module: &Module, block: Block, inst: Inst) -> bool {
    let Op::Call(callee) = func.op(inst) else { return false };
    let Some(recipe) = recipe(&module.functions[callee].header) else { return false };
    let (args, loc) = (func.args(inst).to_vec(), func.loc(inst));
    let value = recipe(&mut Builder::at(func, block, loc), &args);
    func.replace(func.result(inst), value);
    true
}
