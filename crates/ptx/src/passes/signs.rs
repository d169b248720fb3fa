//! Negates a float, or takes its absolute value, on its bits wherever a NaN's bits could be seen.
//!
//! ```text
//! neg.f32 t, a; st [p], t  =>  xor.b32 t, a, 0x80000000; st [p], t
//! ```
//!
//! Rust and the IR change the sign bit alone, even of a NaN, while PTX's `neg` and `abs` give an unspecified NaN. Those
//! stay where only arithmetic reads them, because ptxas then folds them into its operands.
//!
//! Needs the uses counted, and keeps them so.

use super::uses::rewrite;
use crate::machine::{Code, FloatOp, Node, Op, Scalar, Test};

pub(super) fn keep_nan_bits(code: &mut Code) {
    let changes_sign = |op| matches!(op, Op::Float(FloatOp::Neg | FloatOp::Abs));
    if !code.nodes.iter().any(|data| changes_sign(data.op)) {
        return;
    }
    let live: Vec<Node> = code.order.iter().flat_map(|&label| code.body(label)).collect();
    // For each node, the uses that treat all NaNs alike.
    let mut blind_uses = vec![0; code.nodes.len()];
    // Users first, since some only hand the bits on.
    for node in live.into_iter().rev() {
        let data = &code[node];
        if data.uses == 0 {
            continue;
        }
        let is_unseen = blind_uses[node.index()] == data.uses;
        let is_blind = match data.op {
            Op::Float(FloatOp::CopySign) => false,
            Op::Float(FloatOp::Neg | FloatOp::Abs) | Op::Select => is_unseen,
            Op::Float(_) | Op::Compare(Test::Float(_)) | Op::Convert { from: Scalar::Float(_), .. } => true,
            _ => false,
        };
        if is_blind {
            data.inputs().iter().for_each(|input| blind_uses[input.index()] += 1);
        } else if changes_sign(data.op) {
            let (value, class, sign) = (data.operands[0], data.class, 1 << (data.class.bits() - 1));
            let (op, mask) =
                if data.op == Op::Float(FloatOp::Neg) { (Op::Xor, sign) } else { (Op::And, sign - 1) };
            let mask = code.push_constant(class, mask);
            rewrite(code, node, op, &[value, mask]);
        }
    }
}
