//! Guesses which narrow loop-carried integers are zero-extended on every edge anyway.
//!
//! Lowering reaches a loop's header before its back edges, so it cannot see their bits. For the parameters found
//! here it assumes zeros above the width, and makes every edge provide them. A wrong guess costs one mask.

use warpsmith_ir::{BinaryOp, Block, CastOp, Def, EntityRef, Function, Op, Type, UnaryOp, Value};

fn is_narrow(ty: Type) -> bool {
    matches!(ty, Type::Int(2..32))
}

/// For each value, whether it is a narrow integer that comes only from operations that leave zeros above it.
/// Empty if no block has a narrow parameter.
pub(super) fn find_clean(func: &Function, order: &[Block]) -> Vec<bool> {
    if !order[1..].iter().flat_map(|&block| func.params(block)).any(|&param| is_narrow(func.ty(param))) {
        return Vec::new();
    }
    let mut clean: Vec<bool> =
        (0..func.value_count()).map(|index| is_narrow(func.ty(Value::new(index)))).collect();
    let mut flows: Vec<(Value, Value)> = Vec::new();
    let mut dirty = func.params(Block::ENTRY).to_vec();
    for &block in order {
        for &inst in func.insts(block) {
            let args = func.args(inst);
            for result in func.results(inst).filter(|result| clean[result.index()]) {
                use BinaryOp::*;
                match func.op(inst) {
                    Op::Load(_) | Op::Cast(CastOp::ZExt | CastOp::FpToUi) => {}
                    Op::Binary(LShr | UDiv | URem | UMin | UMax) => {}
                    Op::Unary(UnaryOp::Clz | UnaryOp::Ctz | UnaryOp::Popcount) => {}
                    Op::Binary(And) if matches!(func.def(args[1]), Def::Const(_)) => {}
                    Op::Binary(And | Or | Xor) | Op::Select => {
                        flows.extend(args.iter().map(|&arg| (arg, result)))
                    }
                    // What is cut from a small value, such as an enum's tag, mostly fits.
                    Op::Cast(CastOp::Trunc) if is_small(func, args[0], func.ty(result)) => {}
                    _ => dirty.push(result),
                }
            }
        }
        for edge in func.edges(block) {
            let pairs = edge.args.iter().copied().zip(func.params(edge.target).iter().copied());
            flows.extend(pairs.filter(|(arg, _)| clean[arg.index()]));
        }
    }
    flows.sort_unstable();
    while let Some(value) = dirty.pop() {
        if std::mem::take(&mut clean[value.index()]) {
            let rest = &flows[flows.partition_point(|&(from, _)| from < value)..];
            dirty.extend(rest.iter().take_while(|&&(from, _)| from == value).map(|&(_, to)| to));
        }
    }
    clean
}

/// Does the operation that defines `value` show that it fits `ty`?
fn is_small(func: &Function, value: Value, ty: Type) -> bool {
    let Some(inst) = func.def_inst(value) else { return false };
    let constant = func.args(inst).get(1).and_then(|&operand| func.as_const(operand));
    match (func.op(inst), constant) {
        (Op::Binary(BinaryOp::And | BinaryOp::URem | BinaryOp::UMin), Some(bound)) => bound <= ty.mask(),
        (Op::Binary(BinaryOp::LShr), Some(amount)) => {
            amount + u128::from(ty.bits()) >= func.ty(value).bits().into()
        }
        _ => false,
    }
}
