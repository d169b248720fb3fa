//! Instructions that compute values. On a vector, each works lane by lane.

use super::{Body, Flow};
use crate::error::Result;
use crate::types::{TypeId, window_between};
use warpsmith_ir::{
    BinaryOp, CastOp, Def, Flags, FloatCond, IntCond, Op, Space, Type, UnaryOp, Value, Values,
};

impl Body<'_, '_> {
    /// Reads flags. Those of fast maths only permit changes, so dropping them is right.
    #[inline]
    pub(super) fn flags(&mut self) -> Flags {
        let mut flags = Flags::NONE;
        while matches!(self.cursor.peek(), b'n' | b'e' | b'd' | b's' | b'f' | b'a' | b'c' | b'r')
            || self.cursor.rest().starts_with(b"in")
        {
            let word = self.cursor.peek_word();
            flags = flags
                | match word {
                    b"nuw" => Flags::NO_UNSIGNED_WRAP,
                    b"nsw" => Flags::NO_SIGNED_WRAP,
                    b"exact" => Flags::EXACT,
                    b"inbounds" => Flags::IN_BOUNDS,
                    b"nusw" | b"disjoint" | b"nneg" | b"samesign" => Flags::NONE,
                    b"fast" | b"nnan" | b"ninf" | b"nsz" | b"arcp" | b"contract" | b"afn" | b"reassoc" => {
                        Flags::NONE
                    }
                    _ => break,
                };
            self.cursor.skip(word);
        }
        flags
    }

    /// A binary operation or a conversion; `None` if the opcode is neither.
    pub(super) fn arithmetic(&mut self, opcode: &[u8]) -> Option<Result<Flow>> {
        let op = match opcode {
            b"add" => BinaryOp::Add,
            b"sub" => BinaryOp::Sub,
            b"mul" => BinaryOp::Mul,
            b"udiv" => BinaryOp::UDiv,
            b"sdiv" => BinaryOp::SDiv,
            b"urem" => BinaryOp::URem,
            b"srem" => BinaryOp::SRem,
            b"and" => BinaryOp::And,
            b"or" => BinaryOp::Or,
            b"xor" => BinaryOp::Xor,
            b"shl" => BinaryOp::Shl,
            b"lshr" => BinaryOp::LShr,
            b"ashr" => BinaryOp::AShr,
            b"fadd" => BinaryOp::FAdd,
            b"fsub" => BinaryOp::FSub,
            b"fmul" => BinaryOp::FMul,
            b"fdiv" => BinaryOp::FDiv,
            b"frem" => BinaryOp::FRem,
            _ => return cast_op(opcode).map(|op| self.cast(op)),
        };
        Some(self.binary(op))
    }

    /// The type of the lanes of `ty`, if `is_allowed`.
    #[inline]
    fn lane_of(&self, ty: TypeId, is_allowed: impl Fn(Type) -> bool) -> Result<Type> {
        let kind =
            |lane| if lane == Type::I16 && self.types().half_format(ty).is_some() { Type::F32 } else { lane };
        self.types().lane(ty).filter(|&lane| is_allowed(kind(lane))).ok_or_else(|| {
            let wrong =
                || self.start.error(format!("this instruction does not take `{}`", self.types().name(ty)));
            self.leaves(ty).err().unwrap_or_else(wrong)
        })
    }

    /// Takes `type left, right` and the tail.
    #[inline]
    fn operand_pair(&mut self) -> Result<(TypeId, Values, Values)> {
        let (ty, left) = self.typed_operand()?;
        self.cursor.expect(b',')?;
        let right = self.operand(ty)?;
        self.tail()?;
        Ok((ty, left, right))
    }

    fn binary(&mut self, op: BinaryOp) -> Result<Flow> {
        use BinaryOp::*;
        let flags = self.flags()
            & match op {
                Add | Sub | Mul | Shl => Flags::NO_SIGNED_WRAP | Flags::NO_UNSIGNED_WRAP,
                UDiv | SDiv | LShr | AShr => Flags::EXACT,
                _ => Flags::NONE,
            };
        let (ty, mut values, right) = self.operand_pair()?;
        let lane = self.lane_of(ty, |lane| if op.is_float() { lane.is_float() } else { lane.is_int() })?;
        for (value, &right) in values.iter_mut().zip(&right) {
            let right = if op.is_shift() { self.resize(right, Type::I32) } else { right };
            *value = match self.types().half_format(ty) {
                Some(format) => self.half_binary(format, op, *value, right),
                None => self.build().flagged(Op::Binary(op), flags, &[*value, right], lane),
            };
        }
        Ok(Flow::Value(ty, values))
    }

    /// Truncates or zero-extends, at once if the value is a constant.
    pub(super) fn resize(&mut self, value: Value, ty: Type) -> Value {
        match self.func.as_const(value) {
            Some(bits) => self.func.constant(ty, bits),
            None => self.build().resize(value, ty),
        }
    }

    pub(super) fn compare(&mut self, is_float: bool) -> Result<Flow> {
        let mut at = self.cursor;
        let mut predicate = self.cursor.word();
        while predicate.len() > 3 && !matches!(predicate, b"true" | b"false")
            || matches!(predicate, b"nsz" | b"afn")
        {
            at = self.cursor;
            predicate = self.cursor.word();
        }
        let keyword = str::from_utf8(predicate).unwrap_or_default();
        let op = if is_float {
            FloatCond::from_keyword(keyword).map(Op::FCmp)
        } else {
            IntCond::from_keyword(keyword).map(Op::ICmp)
        };
        if op.is_none() && !(is_float && matches!(keyword, "true" | "false")) {
            return Err(at.expected("a condition"));
        }
        let (ty, mut values, right) = self.operand_pair()?;
        self.lane_of(ty, |lane| lane.is_float() == is_float)?;
        for (value, &right) in values.iter_mut().zip(&right) {
            *value = match op {
                Some(op) if let Some(format) = self.types().half_format(ty) => {
                    let singles = [*value, right].map(|bits| self.widen(format, bits));
                    self.build().value(op, &singles, Type::I1)
                }
                Some(op) => self.build().value(op, &[*value, right], Type::I1),
                None => self.func.constant(Type::I1, (keyword == "true").into()),
            };
        }
        Ok(Flow::Value(self.types_mut().with_lane(ty, TypeId::I1), values))
    }

    pub(super) fn select(&mut self) -> Result<Flow> {
        self.flags();
        let (condition_type, conditions) = self.typed_operand()?;
        self.cursor.expect(b',')?;
        let (ty, mut values) = self.typed_operand()?;
        self.cursor.expect(b',')?;
        let (other_type, others) = self.typed_operand()?;
        self.tail()?;
        if other_type != ty
            || condition_type != TypeId::I1 && condition_type != self.types_mut().with_lane(ty, TypeId::I1)
        {
            return Err(self.start.error("`select` takes an `i1` and two values of one type"));
        }
        for ((value, &other), &condition) in values.iter_mut().zip(&others).zip(conditions.iter().cycle()) {
            *value = self.build().select(condition, *value, other);
        }
        Ok(Flow::Value(ty, values))
    }

    pub(super) fn negate_or_freeze(&mut self, is_negation: bool) -> Result<Flow> {
        self.flags();
        let (ty, mut values) = self.typed_operand()?;
        self.tail()?;
        if is_negation {
            self.lane_of(ty, Type::is_float)?;
        }
        for value in &mut values {
            if is_negation && self.func.ty(*value) == Type::I16 {
                *value = self.build().binary_const(BinaryOp::Xor, *value, 0x8000);
            } else if is_negation {
                *value = self.build().unary(UnaryOp::FNeg, *value);
            } else if self.func.def(*value) == Def::Undef {
                *value = self.func.constant(self.func.ty(*value), 0);
            }
        }
        Ok(Flow::Value(ty, values))
    }

    fn cast(&mut self, op: CastOp) -> Result<Flow> {
        let wraps = Flags::NO_SIGNED_WRAP | Flags::NO_UNSIGNED_WRAP;
        let flags = self.flags() & if op == CastOp::Trunc { wraps } else { Flags::NONE };
        let start = self.cursor;
        let from_type = self.parse_type()?;
        let from_window = window_between(&start, &self.cursor);
        if from_type == TypeId::PTR && op == CastOp::Bitcast && self.eat_spill() {
            self.skip_instruction();
            return Ok(Flow::Spill);
        }
        let mut values = self.operand(from_type)?;
        self.cursor.expect_word("to")?;
        let start = self.cursor;
        let ty = self.parse_type()?;
        let to_window = window_between(&start, &self.cursor);
        self.tail()?;
        let (from, to) = (self.lane_of(from_type, |_| true)?, self.lane_of(ty, |_| true)?);
        let lanes = self.types().layout(ty).leaf_count as usize;
        let formats = [from_type, ty].map(|ty| self.types().half_format(ty));
        if formats != [None; 2] && op != CastOp::Bitcast && lanes == values.len() {
            let converted: Option<Values> =
                values.iter().map(|&value| self.half_cast(op, formats, value, to)).collect();
            return converted.map(|values| Flow::Value(ty, values)).ok_or_else(|| {
                let [from, to] = [from_type, ty].map(|ty| self.types().name(ty));
                self.start.unsupported(format!("this conversion of `{from}` to `{to}`"))
            });
        }
        let is_valid = match op {
            CastOp::Trunc => from.is_int() && to.is_int() && from.bits() > to.bits(),
            CastOp::ZExt | CastOp::SExt => from.is_int() && to.is_int() && from.bits() < to.bits(),
            CastOp::FpTrunc => (from, to) == (Type::F64, Type::F32),
            CastOp::FpExt => (from, to) == (Type::F32, Type::F64),
            CastOp::FpToUi | CastOp::FpToSi => from.is_float() && to.is_int(),
            CastOp::UiToFp | CastOp::SiToFp => from.is_int() && to.is_float(),
            CastOp::PtrToInt => from.is_ptr() && to.is_int(),
            CastOp::IntToPtr => from.is_int() && to.is_ptr(),
            CastOp::SpaceCast => from.is_ptr() && to.is_ptr(),
            _ if from.is_ptr() || to.is_ptr() => from_type == ty,
            _ => from.bits() as usize * values.len() == to.bits() as usize * lanes,
        };
        if !is_valid || op != CastOp::Bitcast && lanes != values.len() {
            let [from, to] = [from_type, ty].map(|ty| self.types().name(ty));
            return Err(self.start.error(format!("this instruction cannot turn `{from}` into `{to}`")));
        }
        if op == CastOp::Bitcast {
            return Ok(Flow::Value(ty, self.repack(&values, to, lanes)));
        }
        for value in &mut values {
            *value = match op {
                CastOp::PtrToInt => self.address_as_integer(*value, from_window, to),
                CastOp::IntToPtr => {
                    let address = self.resize(*value, Type::I64);
                    let pointer = self.build().cast(op, address, to_window.map_or(to, Type::Ptr));
                    to_window.map_or(pointer, |_| self.build().cast(CastOp::SpaceCast, pointer, to))
                }
                CastOp::SpaceCast => *value,
                _ => self.build().flagged(Op::Cast(op), flags, &[*value], to),
            };
        }
        Ok(Flow::Value(ty, values))
    }

    /// Our pointers are all generic, but one that LLVM has in a window counts from that window's start.
    pub(super) fn address_as_integer(&mut self, pointer: Value, window: Option<Space>, ty: Type) -> Value {
        let mut build = self.build();
        let pointer =
            window.map_or(pointer, |space| build.cast(CastOp::SpaceCast, pointer, Type::Ptr(space)));
        let address = build.cast(CastOp::PtrToInt, pointer, Type::I64);
        self.resize(address, ty)
    }

    /// `extractvalue` and `insertvalue`, which only choose among scalars that exist already.
    pub(super) fn aggregate_member(&mut self, is_insert: bool) -> Result<Flow> {
        let (ty, mut values) = self.typed_operand()?;
        let inserted = if is_insert {
            Some(self.cursor.expect(b',').and_then(|()| self.typed_operand())?)
        } else {
            None
        };
        let (mut member_type, mut first) = (ty, 0);
        while self.eat_operand_comma() {
            let (at, index) = (self.cursor, self.cursor.number()?);
            let missing = || at.error(format!("`{}` has no member {index}", self.types().name(member_type)));
            let member = self.types().member(member_type, index).ok_or_else(missing)?;
            (member_type, first) = (member.ty, first + member.first_leaf as usize);
        }
        self.tail()?;
        let range = first..first + self.types().layout(member_type).leaf_count as usize;
        match inserted {
            None => Ok(Flow::Value(member_type, Values::from_slice(&values[range]))),
            Some((inserted_type, new)) if inserted_type == member_type => {
                values[range].copy_from_slice(&new);
                Ok(Flow::Value(ty, values))
            }
            Some(_) => {
                Err(self.start.error(format!("this member is of type `{}`", self.types().name(member_type))))
            }
        }
    }
}

fn cast_op(opcode: &[u8]) -> Option<CastOp> {
    Some(match opcode {
        b"trunc" => CastOp::Trunc,
        b"zext" => CastOp::ZExt,
        b"sext" => CastOp::SExt,
        b"fptrunc" => CastOp::FpTrunc,
        b"fpext" => CastOp::FpExt,
        b"fptoui" => CastOp::FpToUi,
        b"fptosi" => CastOp::FpToSi,
        b"uitofp" => CastOp::UiToFp,
        b"sitofp" => CastOp::SiToFp,
        b"bitcast" => CastOp::Bitcast,
        b"ptrtoint" | b"ptrtoaddr" => CastOp::PtrToInt,
        b"inttoptr" => CastOp::IntToPtr,
        b"addrspacecast" => CastOp::SpaceCast,
        _ => return None,
    })
}
