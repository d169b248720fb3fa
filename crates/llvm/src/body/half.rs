//! `half` and `bfloat`, which are held as their bits. What has no operation of its own goes through `f32`, which has
//! enough bits that rounding twice does no harm.

use super::Body;
use warpsmith_ir::{BinaryOp, CastOp, HalfFormat, HalfOp, Op, Type, Value};

impl Body<'_, '_> {
    pub(super) fn widen(&mut self, format: HalfFormat, bits: Value) -> Value {
        self.build().value(Op::Half(format, HalfOp::Widen), &[bits], Type::F32)
    }

    pub(super) fn narrow(&mut self, format: HalfFormat, float: Value) -> Value {
        self.build().value(Op::Half(format, HalfOp::Narrow), &[float], Type::I16)
    }

    pub(super) fn half_binary(
        &mut self,
        format: HalfFormat,
        op: BinaryOp,
        left: Value,
        right: Value,
    ) -> Value {
        let op = match op {
            BinaryOp::FAdd => HalfOp::Add,
            BinaryOp::FSub => HalfOp::Sub,
            BinaryOp::FMul => HalfOp::Mul,
            _ => {
                let (left, right) = (self.widen(format, left), self.widen(format, right));
                let single = self.build().binary(op, left, right);
                return self.narrow(format, single);
            }
        };
        self.build().value(Op::Half(format, op), &[left, right], Type::I16)
    }

    /// A conversion in which one side has 16 bits. `None` if there is no such one.
    pub(super) fn half_cast(
        &mut self,
        op: CastOp,
        formats: [Option<HalfFormat>; 2],
        value: Value,
        to: Type,
    ) -> Option<Value> {
        let from = self.func.ty(value);
        Some(match (op, formats) {
            (CastOp::FpTrunc, [None, Some(format)]) if from.is_float() => self.narrow(format, value),
            (CastOp::FpExt, [Some(format), None]) if to == Type::F32 => self.widen(format, value),
            (CastOp::FpExt | CastOp::FpToSi | CastOp::FpToUi, [Some(format), None]) => {
                let single = self.widen(format, value);
                self.checked(Op::Cast(op), &[single], &[to])?[0]
            }
            // An `f64` holds every integer that is finite as a `half`, but not as a `bfloat`.
            (CastOp::SiToFp | CastOp::UiToFp, [None, Some(format)])
                if format == HalfFormat::F16 || from.bits() <= 53 =>
            {
                let is_exact_in_f32 = format == HalfFormat::F16 || from.bits() <= 24;
                let float = self.checked(
                    Op::Cast(op),
                    &[value],
                    &[if is_exact_in_f32 { Type::F32 } else { Type::F64 }],
                )?[0];
                self.narrow(format, float)
            }
            _ => return None,
        })
    }
}
