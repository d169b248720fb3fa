//! Integer expressions of any width, with floats on the way.

use warpsmith_ir::{
    Align, BinaryOp, CastOp, Edge, Flags, FloatCond, IntCond, Op, OverflowOp, Type, UnaryOp, Value,
};

use super::Generator;
use crate::choices::edgy;

/// The widths of accesses to objects.
const WIDTHS: [u8; 15] = [8, 8, 16, 16, 24, 32, 32, 32, 32, 48, 64, 64, 64, 96, 128];

impl Generator<'_> {
    pub(super) fn ty(&mut self) -> Type {
        Type::Int(match self.rng.u8(..12) {
            0 => 1,
            1 => self.rng.u8(2..128),
            _ => self.rng.pick(&WIDTHS),
        })
    }

    pub(super) fn memory_type(&mut self) -> Type {
        if self.rng.one_in(8) {
            self.rng.pick(&[Type::F32, Type::F64])
        } else {
            Type::Int(self.rng.pick(&WIDTHS))
        }
    }

    pub(super) fn constant(&mut self, ty: Type) -> Value {
        self.build.func.constant(ty, edgy(self.rng, ty.bits()))
    }

    fn convert(&mut self, value: Value, ty: Type) -> Value {
        let is_wider = self.build.func.ty(value).bits() < ty.bits();
        if is_wider && self.rng.one_in(4) {
            self.build.cast(CastOp::SExt, value, ty)
        } else {
            self.build.resize(value, ty)
        }
    }

    fn leaf(&mut self, ty: Type) -> Value {
        let value = match self.rng.u8(..10) {
            0..4 if !self.values.is_empty() => {
                self.values[self.values.len() - 1 - self.rng.usize(..self.values.len().min(6))]
            }
            0..7 if !self.variables.is_empty() => {
                let (address, ty, _) = self.variables[self.rng.usize(..self.variables.len())];
                self.build.load(ty, address, Align::ONE)
            }
            0..9 => {
                let ty = self.memory_type();
                let may_vary = self.rng.bool();
                let Some((from, align)) = self.window(ty.bytes(), 1, false, may_vary) else {
                    return self.constant(Type::I32);
                };
                let loaded = self.build.load(ty, from, align);
                self.build.reinterpret(loaded, Type::Int(ty.bits() as u8))
            }
            _ => return self.constant(ty),
        };
        self.convert(value, ty)
    }

    pub(super) fn expression(&mut self, ty: Type, depth: u32) -> Value {
        self.part(|this| this.operation(ty, depth)).unwrap_or_else(|| self.build.int(ty, 1))
    }

    fn operation(&mut self, ty: Type, depth: u32) -> Value {
        use BinaryOp::*;
        if depth == 0 {
            let leaf = self.leaf(ty);
            return self.build.resize(leaf, ty);
        }
        let inner = if ty == Type::I1 || self.rng.one_in(4) { self.ty() } else { ty };
        let left = self.expression(inner, depth - 1);
        let right = if self.rng.bool() { self.constant(inner) } else { self.expression(inner, depth - 1) };
        let bits = self.rng.u32(..=inner.bits()) & self.rng.pick(&[!0, !7]);
        let amount = if self.rng.one_in(4) {
            self.expression(Type::I32, 0)
        } else {
            self.build.int(Type::I32, bits.into())
        };
        let (left, right) = if self.rng.one_in(6) { (right, left) } else { (left, right) };
        let value = match self.rng.u8(if ty == Type::I1 { 0..6 } else { 3..23 }) {
            0..4 => {
                let cond = self.rng.pick(IntCond::ALL);
                self.build.icmp(cond, left, right)
            }
            4..12 => {
                let op = self.rng.pick(&[
                    Add, Add, Sub, Sub, Mul, And, And, Or, Or, Xor, UMin, UMax, SMin, SMax, UMulHigh,
                    SMulHigh,
                ]);
                self.build.binary(op, left, right)
            }
            12..15 => {
                let op = self.rng.pick(&[Shl, Shl, LShr, LShr, AShr]);
                self.build.binary(op, left, amount)
            }
            15 => self.divide(left, right),
            16 => {
                let op = self.rng.pick(OverflowOp::ALL);
                let (wrapped, flag) = self.build.overflow(op, left, right);
                self.build.select(flag, right, wrapped)
            }
            17 if self.rng.bool() => {
                let op = self.rng.pick(&[
                    UnaryOp::Clz,
                    UnaryOp::Ctz,
                    UnaryOp::Popcount,
                    UnaryOp::Abs,
                    UnaryOp::BitReverse,
                ]);
                self.build.unary(op, left)
            }
            17 => {
                let op = self.rng.pick(&[Op::FunnelLeft, Op::FunnelRight]);
                self.build.value(op, &[left, right, amount], inner)
            }
            18 => self.promise(left, right),
            19 => self.float(left, right),
            20 if inner.bits().is_multiple_of(16) => self.build.unary(UnaryOp::ByteSwap, left),
            _ => {
                let (cond, other) = (self.rng.pick(IntCond::ALL), self.constant(inner));
                let cond = if self.rng.bool() {
                    self.build.icmp(cond, left, right)
                } else {
                    self.expression(Type::I1, 1)
                };
                let (first, second) =
                    (self.rng.pick(&[left, left, other]), self.rng.pick(&[right, right, other]));
                self.either(cond, first, second)
            }
        };
        self.values.push(value);
        self.convert(value, ty)
    }

    /// A select, or a branch and a merge.
    pub(super) fn either(&mut self, cond: Value, first: Value, second: Value) -> Value {
        if !self.rng.one_in(3) {
            return self.build.select(cond, first, second);
        }
        let (join, [merged]) = self.build.create_block([self.build.func.ty(first)]);
        self.build.branch(cond, Edge::new(join, &[first]), Edge::new(join, &[second]));
        self.build.block = join;
        merged
    }

    fn divide(&mut self, left: Value, right: Value) -> Value {
        use BinaryOp::*;
        let ty = self.build.func.ty(left);
        // A wider division links a routine, which takes longer than all the rest.
        if ty == Type::I1 || ty.bits() > 64 && !self.rng.one_in(40) {
            return self.build.binary(Xor, left, right);
        }
        let (op, divisor) =
            (self.rng.pick(&[UDiv, URem, SDiv, SRem]), self.build.binary_const(UMax, right, 1));
        let least = self.build.func.constant(ty, ty.sign_bit() + 1);
        let left = if matches!(op, SDiv | SRem) { self.build.binary(SMax, left, least) } else { left };
        self.build.binary(op, left, divisor)
    }

    /// Arithmetic that promises not to wrap, behind the test that makes it true; and then perhaps without the promise.
    fn promise(&mut self, left: Value, right: Value) -> Value {
        let (unsigned, signed) = (Flags::NO_UNSIGNED_WRAP, Flags::NO_SIGNED_WRAP);
        let (test, op, flags) = self.rng.pick(&[
            (OverflowOp::UAdd, BinaryOp::Add, unsigned),
            (OverflowOp::SAdd, BinaryOp::Add, signed),
            (OverflowOp::USub, BinaryOp::Sub, unsigned),
            (OverflowOp::SSub, BinaryOp::Sub, signed),
            (OverflowOp::UMul, BinaryOp::Mul, unsigned),
            (OverflowOp::SMul, BinaryOp::Mul, signed),
        ]);
        let (ty, (_, wraps)) = (self.build.func.ty(left), self.build.overflow(test, left, right));
        let ((fits, []), (join, [result])) = (self.build.create_block([]), self.build.create_block([ty]));
        self.build.branch(wraps, Edge::new(join, &[right]), fits);
        self.build.block = fits;
        let exact = self.build.flagged(Op::Binary(op), flags, &[left, right], ty);
        self.build.jump(join, &[exact]);
        self.build.block = join;
        self.values.push(result);
        if self.rng.bool() { result } else { self.build.binary(op, left, right) }
    }

    /// Takes two integers through floats. A NaN's bits are unspecified, so they never come back.
    fn float(&mut self, left: Value, right: Value) -> Value {
        use {BinaryOp::*, UnaryOp::*};
        let (ty, whole) =
            (self.rng.pick(&[Type::F32, Type::F64]), Type::Int(self.rng.pick(&[8, 16, 32, 32, 64])));
        let bits = Type::Int(ty.bits() as u8);
        let [left, right] = [left, right].map(|value| {
            let (op, from) =
                self.rng.pick(&[(CastOp::Bitcast, bits), (CastOp::UiToFp, whole), (CastOp::SiToFp, whole)]);
            let value = self.convert(value, from);
            self.build.cast(op, value, ty)
        });
        let value = match self.rng.u8(..6) {
            0 => self.build.unary(self.rng.pick(&[FNeg, FAbs, Sqrt, Floor, Ceil, FTrunc, RoundEven]), left),
            1 => self.build.value(Op::Fma, &[left, right, left], ty),
            2 => {
                let cond = self.build.fcmp(self.rng.pick(FloatCond::ALL), left, right);
                self.either(cond, left, right)
            }
            _ => self.build.binary(self.rng.pick(&[FAdd, FSub, FMul, FDiv, FMin, FMax]), left, right),
        };
        match self.rng.u8(..4) {
            0 => self.build.fcmp(self.rng.pick(FloatCond::ALL), value, right),
            1 => self.build.cast(self.rng.pick(&[CastOp::FpToUi, CastOp::FpToSi]), value, whole),
            _ => {
                let (is_nan, marker) =
                    (self.build.fcmp(FloatCond::Uno, value, value), self.build.int(bits, 7));
                let value = self.build.cast(CastOp::Bitcast, value, bits);
                self.build.select(is_nan, marker, value)
            }
        }
    }
}
