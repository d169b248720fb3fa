//! Floating-point operations and conversions.

use warpsmith_ir::{BinaryOp, CastOp, FloatCond, Type, UnaryOp, Value};

use super::{Lowering, Val};
use crate::machine::{Class, FloatOp, Node, Nodes, Op, Round, Scalar, Sign, Test, low_mask};

fn class_for(width: u32) -> Class {
    if width <= 32 { Class::B32 } else { Class::B64 }
}

/// The bits of `1 / x`, if `x` is a power of two and both are normal, so that multiplying by it is dividing by `x`.
fn exact_reciprocal(ty: Type, bits: u64) -> Option<u64> {
    let (fraction_bits, bias) = if ty == Type::F32 { (23, 127) } else { (52, 1023) };
    let sign = bits & ty.sign_bit() as u64;
    let exponent = (bits ^ sign) >> fraction_bits;
    (bits & low_mask(fraction_bits) == 0 && (1..2 * bias).contains(&exponent))
        .then(|| sign | (2 * bias - exponent) << fraction_bits)
}

impl Lowering<'_> {
    pub(super) fn float(&mut self, op: FloatOp, args: &[Value]) -> Node {
        let inputs: Nodes = args.iter().map(|&arg| self.node(arg)).collect();
        self.b.pure(Op::Float(op), self.b.class(inputs[0]), &inputs)
    }

    /// PTX has approximate instructions for `f32` alone.
    fn may_approximate(&self, value: Value) -> bool {
        self.func.header.fast_math && self.func.ty(value) == Type::F32
    }

    pub(super) fn float_binary(&mut self, op: BinaryOp, a: Value, b: Value) -> Node {
        match op {
            BinaryOp::FAdd => self.float(FloatOp::Add, &[a, b]),
            BinaryOp::FSub => self.float(FloatOp::Sub, &[a, b]),
            BinaryOp::FMul => self.float(FloatOp::Mul, &[a, b]),
            BinaryOp::FMin => self.float(FloatOp::Min, &[a, b]),
            BinaryOp::FMax => self.float(FloatOp::Max, &[a, b]),
            BinaryOp::CopySign => self.float(FloatOp::CopySign, &[b, a]),
            BinaryOp::FDiv => self.float_divide(a, b),
            _ => {
                self.unsupported("a floating-point remainder");
                self.node(a)
            }
        }
    }

    fn float_divide(&mut self, dividend: Value, divisor: Value) -> Node {
        let (ty, a, b) = (self.func.ty(dividend), self.node(dividend), self.node(divisor));
        let class = self.b.class(a);
        if let Some(bits) = self.b.code.as_const(b).and_then(|bits| exact_reciprocal(ty, bits)) {
            let reciprocal = self.b.like(b, bits);
            return self.b.pure(Op::Float(FloatOp::Mul), class, &[a, reciprocal]);
        }
        let one = if ty == Type::F32 { 1f32.to_bits().into() } else { 1f64.to_bits() };
        match (self.b.code.as_const(a) == Some(one), self.may_approximate(dividend)) {
            (true, true) if self.b.code[b].op == Op::Float(FloatOp::ApproxSqrt) => {
                self.b.pure(Op::Float(FloatOp::ApproxRsqrt), class, &[self.b.code[b].operands[0]])
            }
            (true, true) => self.float(FloatOp::ApproxRcp, &[divisor]),
            (true, false) => self.float(FloatOp::Rcp, &[divisor]),
            (false, true) => self.float(FloatOp::ApproxDiv, &[dividend, divisor]),
            (false, false) => self.float(FloatOp::Div, &[dividend, divisor]),
        }
    }

    pub(super) fn float_unary(&mut self, op: UnaryOp, value: Value) -> Node {
        let round = match op {
            UnaryOp::FNeg => return self.float(FloatOp::Neg, &[value]),
            UnaryOp::FAbs => return self.float(FloatOp::Abs, &[value]),
            UnaryOp::Sqrt if self.may_approximate(value) => return self.float(FloatOp::ApproxSqrt, &[value]),
            UnaryOp::Sqrt => return self.float(FloatOp::Sqrt, &[value]),
            UnaryOp::Floor => Round::IntegerDown,
            UnaryOp::Ceil => Round::IntegerUp,
            UnaryOp::FTrunc => Round::IntegerZero,
            UnaryOp::RoundEven => Round::IntegerNearest,
            _ => unreachable!("{op} is not a float operation"),
        };
        let (scalar, node) = (Scalar::Float(self.func.ty(value).bits() as u8), self.node(value));
        self.convert(scalar, scalar, round, node)
    }

    fn convert(&mut self, to: Scalar, from: Scalar, round: Round, node: Node) -> Node {
        let (Scalar::Int(_, width) | Scalar::Float(width)) = to;
        self.b.pure(Op::Convert { to, from, round }, class_for(width.into()), &[node])
    }

    pub(super) fn float_cast(&mut self, op: CastOp, value: Value, to: Type) -> Val {
        let from = self.func.ty(value);
        if from.bits().max(to.bits()) > 64 {
            self.unsupported("a conversion between a float and an integer of more than 64 bits");
            return self.constant(to, 0);
        }
        let (sign, node) = (Sign::new(matches!(op, CastOp::FpToSi | CastOp::SiToFp)), self.int(value).low());
        Val::One(match op {
            CastOp::FpTrunc => self.convert(Scalar::Float(32), Scalar::Float(64), Round::Nearest, node),
            CastOp::FpExt => self.convert(Scalar::Float(64), Scalar::Float(32), Round::Exact, node),
            CastOp::FpToUi | CastOp::FpToSi => self.saturate(sign, node, to.bits()),
            _ => self.int_to_float(sign, node, from.bits(), Scalar::Float(to.bits() as u8)),
        })
    }

    fn int_to_float(&mut self, sign: Sign, node: Node, width: u32, to: Scalar) -> Node {
        // `cvt` reads only as many bits as its source type has.
        if matches!(width, 8 | 16) && !self.b.bits(node).fits(sign, width) {
            return self.convert(to, Scalar::Int(sign, width as u8), Round::Nearest, node);
        }
        let mut node = self.b.extend(sign, node, width);
        if self.b.both_narrow(sign, node, node) {
            node = self.b.low(node);
        }
        self.convert(to, Scalar::Int(sign, self.b.class(node).bits() as u8), Round::Nearest, node)
    }

    /// Rust's `as`. `cvt` saturates too, but gives 0 for NaN only from `f32` to at most 32 bits; for every other
    /// pair the hardware sets just the top bit.
    fn saturate(&mut self, sign: Sign, mut float: Node, width: u32) -> Node {
        let (source, class) = (self.b.class(float), class_for(width));
        let mishandles_nan = source == Class::B64 || class == Class::B64;
        if mishandles_nan && sign == Sign::Unsigned {
            let zero = self.b.like(float, 0);
            float = self.b.pure(Op::Float(FloatOp::Max), source, &[float, zero]);
        }
        let converted_width = if matches!(width, 8 | 16) && !mishandles_nan { width } else { class.bits() };
        let (to, from) = (Scalar::Int(sign, converted_width as u8), Scalar::Float(source.bits() as u8));
        let mut result = self.convert(to, from, Round::IntegerZero, float);
        if width < converted_width {
            let greatest = low_mask(width - u32::from(sign == Sign::Signed));
            let bound = self.b.like(result, greatest);
            result = self.b.pure(Op::Min(sign), class, &[result, bound]);
            if sign == Sign::Signed {
                let bound = self.b.like(result, !greatest);
                result = self.b.pure(Op::Max(sign), class, &[result, bound]);
                self.b.code[result].bits.signed_width = width;
            }
        }
        if mishandles_nan && sign == Sign::Signed {
            let is_nan = self.b.pure(Op::Compare(Test::Float(FloatCond::Uno)), Class::Pred, &[float, float]);
            let zero = self.b.like(result, 0);
            result = self.b.select(is_nan, zero, result);
        }
        result
    }
}
