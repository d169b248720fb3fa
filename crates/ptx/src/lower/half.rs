//! 16-bit floats. Every architecture has `f16`; `bf16` gets its conversion and `fma` with sm_80, and the rest with
//! sm_90. What is missing goes through `f32`, with the same results.

use smallvec::SmallVec;
use warpsmith_ir::{FloatCond, HalfFormat, HalfOp, IntCond, Type, Value};

use super::Lowering;
use crate::machine::{Class, Node, Nodes, Op, Sign, Test};

impl Lowering<'_> {
    pub(super) fn half(&mut self, format: HalfFormat, op: HalfOp, args: &[Value]) -> Node {
        let (ty, nodes): (_, Nodes) =
            (self.func.ty(args[0]), args.iter().map(|&arg| self.node(arg)).collect());
        let capability = self.context.options.arch.capability();
        let is_native = format == HalfFormat::F16 || capability >= 90;
        match op {
            HalfOp::Widen if format == HalfFormat::BF16 => self.b.shl_by(nodes[0], 16),
            HalfOp::Widen => self.instruction("cvt.f32.f16", ty, &nodes, Type::F32),
            HalfOp::Narrow if is_native => {
                self.instruction(&format!("cvt.rn.{format}.{ty}"), ty, &nodes, Type::I16)
            }
            HalfOp::Narrow if ty == Type::F32 => self.narrow_to_bf16(nodes[0]),
            HalfOp::Narrow => {
                let single = self.rounded_to_odd("cvt", ".f32.f64", ty, &nodes);
                self.narrow_to_bf16(single)
            }
            _ if is_native => self.half_arithmetic(format, op, ty, &nodes),
            _ if capability >= 80 => {
                let [one, minus_one, minus_zero] =
                    [0x3f80, 0xbf80, 0x8000].map(|bits| self.b.word(bits * 0x1_0001));
                let operands = match op {
                    HalfOp::Add => [nodes[0], one, nodes[1]],
                    HalfOp::Sub => [nodes[1], minus_one, nodes[0]],
                    HalfOp::Mul => [nodes[0], nodes[1], minus_zero],
                    _ => [nodes[0], nodes[1], nodes[2]],
                };
                self.half_arithmetic(format, HalfOp::Fma, ty, &operands)
            }
            _ => {
                let lower: Nodes = nodes.iter().map(|&node| self.b.shl_by(node, 16)).collect();
                let low = self.bf16_through_f32(op, &lower);
                if ty == Type::I16 {
                    return low;
                }
                let upper: Nodes = nodes.iter().map(|&node| self.b.and_const(node, 0xffff_0000)).collect();
                let high = self.bf16_through_f32(op, &upper);
                let high = self.b.shl_by(high, 16);
                self.b.or(low, high)
            }
        }
    }

    /// One instruction with no effect, whose operands all have type `ty`.
    fn instruction(&mut self, mnemonic: &str, ty: Type, nodes: &[Node], result: Type) -> Node {
        let operands = ["$0, $1", "$0, $1, $2", "$0, $1, $2, $3"][nodes.len() - 1];
        let inputs: SmallVec<[_; 3]> = nodes.iter().map(|&node| (ty, node)).collect();
        self.typed_template(&format!("{mnemonic} {operands};"), false, &inputs, &[result])[0]
    }

    fn half_arithmetic(&mut self, format: HalfFormat, op: HalfOp, ty: Type, nodes: &[Node]) -> Node {
        let pair = if ty == Type::I32 { "x2" } else { "" };
        self.instruction(&format!("{op}.rn.{format}{pair}"), ty, nodes, ty)
    }

    /// `f32` has over twice the precision, so rounding a sum or a product twice does no harm. An `fma` is neither.
    fn bf16_through_f32(&mut self, op: HalfOp, singles: &[Node]) -> Node {
        let single = match op {
            HalfOp::Fma => self.rounded_to_odd("fma", ".f32", Type::F32, singles),
            _ => self.instruction(&format!("{op}.rn.f32"), Type::F32, singles, Type::F32),
        };
        self.narrow_to_bf16(single)
    }

    /// Of the two `f32` around an inexact result, the odd one, which rounds to fewer bits as the result itself does.
    fn rounded_to_odd(&mut self, operation: &str, types: &str, ty: Type, nodes: &[Node]) -> Node {
        let [down, up] = [".rm", ".rp"]
            .map(|mode| self.instruction(&[operation, mode, types].concat(), ty, nodes, Type::F32));
        let last_bit = self.b.and_const(down, 1);
        let is_odd = self.b.compare_const(IntCond::Ne, last_bit, 0);
        // Where terms cancel, it is rounding up that gives the zero the sign of rounding to nearest.
        self.b.select(is_odd, down, up)
    }

    fn narrow_to_bf16(&mut self, single: Node) -> Node {
        if self.context.options.arch.capability() >= 80 {
            return self.instruction("cvt.rn.bf16.f32", Type::F32, &[single], Type::I16);
        }
        let upper = self.b.shr_by(Sign::Unsigned, single, 16);
        let tie_breaker = self.b.and_const(upper, 1);
        let sum = self.b.add(single, tie_breaker);
        let sum = self.b.add_const(sum, 0x7fff);
        let rounded = self.b.shr_by(Sign::Unsigned, sum, 16);
        let is_nan = self.b.pure(Op::Compare(Test::Float(FloatCond::Uno)), Class::Pred, &[single, single]);
        let nan = self.b.word(0x7fff);
        self.b.select(is_nan, nan, rounded)
    }
}
