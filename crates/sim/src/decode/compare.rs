//! Comparisons and selections.

use super::slots::bank_of;
use super::{Decoder, bits, float, half};
use crate::lanes::{Routine, dense, for_type};
use crate::program::{ALWAYS, Bank, FlowKind, Guard, Slot};
use crate::syntax::{Operand, Parsed, Type};

/// Every comparison is one of these, perhaps with its operands swapped and its result negated.
#[derive(Clone, Copy)]
enum Relation {
    Equal,
    Less,
    LessOrEqual,
    LessOrGreater,
    Unordered,
}

/// The relation, whether to swap and whether to negate.
fn relation(name: &str, ty: Type) -> Option<(Relation, bool, bool)> {
    use Relation::*;
    let (is_float, is_unsigned) = (ty.is_float(), ty.is_integer() && !ty.is_signed());
    Some(match name {
        "eq" => (Equal, false, false),
        "ne" if is_float => (LessOrGreater, false, false),
        "ne" => (Equal, false, true),
        _ if !is_float && !ty.is_integer() => return None,
        "lt" | "gt" => (Less, name == "gt", false),
        "le" | "ge" if is_float => (LessOrEqual, name == "ge", false),
        "le" | "ge" => (Less, name == "le", true),
        "lo" | "hi" if is_unsigned => (Less, name == "hi", false),
        "ls" | "hs" if is_unsigned => (Less, name == "ls", true),
        _ if !is_float => return None,
        "equ" => (LessOrGreater, false, true),
        "neu" => (Equal, false, true),
        "ltu" | "gtu" => (LessOrEqual, name == "ltu", true),
        "leu" | "geu" => (Less, name == "leu", true),
        "nan" | "num" => (Unordered, false, name == "num"),
        _ => return None,
    })
}

fn comparison(relation: Relation, ty: Type) -> Option<Routine> {
    macro_rules! test {
        ([$($types:tt)*], |$a:ident, $b:ident| $test:expr) => {
            for_type!(ty, T in [$($types)*], dense!(negates, |$a: T, $b: T| -> bool { $test ^ (negates != 0) }))
        };
    }
    match relation {
        Relation::Equal => {
            test!([B16 | U16 | S16: u16, B32 | U32 | S32: u32, B64 | U64 | S64: u64, F32: f32, F64: f64], |a, b| a == b)
        }
        Relation::Less => {
            test!([U16: u16, S16: i16, U32: u32, S32: i32, U64: u64, S64: i64, F32: f32, F64: f64], |a, b| a < b)
        }
        Relation::LessOrEqual => test!([F32: f32, F64: f64], |a, b| a <= b),
        Relation::LessOrGreater => test!([F32: f32, F64: f64], |a, b| (a < b) | (b < a)),
        Relation::Unordered => test!([F32: f32, F64: f64], |a, b| a.is_nan() | b.is_nan()),
    }
}

fn selection(ty: Type) -> Option<Routine> {
    use std::hint::select_unpredictable;
    match ty.bits() {
        16 | 32 => Some(dense!(|a: u32, b: u32, c: bool| -> u32 { select_unpredictable(c, a, b) })),
        64 => Some(dense!(|a: u64, b: u64, c: bool| -> u64 { select_unpredictable(c, a, b) })),
        _ => None,
    }
}

fn is_pair(ty: Type) -> bool {
    matches!(ty, Type::F16x2 | Type::Bf16x2)
}

impl Decoder<'_> {
    /// Emits the instruction's comparison of `a` and `b` into `result`.
    fn compare(
        &mut self,
        result: Slot,
        found: Option<(Relation, bool, bool)>,
        ty: Type,
        mut sides: [Slot; 2],
    ) -> Parsed {
        let (relation, swaps, negates) = found.ok_or_else(|| self.unsupported())?;
        let routine = comparison(relation, ty).ok_or_else(|| self.unsupported())?;
        if ty == Type::F32 && self.flag("ftz") {
            sides = sides.map(|side| self.compute(float::flush_routine(), &[side], 0));
        }
        self.emit_with(
            routine,
            &[result, sides[usize::from(swaps)], sides[usize::from(!swaps)]],
            negates.into(),
        );
        if matches!(relation, Relation::Equal) && !ty.is_float() {
            self.refine_flow(FlowKind::Equality { ones: u64::MAX >> (64 - ty.bits()) });
        }
        Ok(())
    }

    /// What `setp` and `set` share: `p = (a ? b) op c` and, if wanted, `q = !(a ? b) op c`. For a type
    /// that is a pair, `p` is about the low halves and `q` about the high ones, and nothing is negated.
    fn compare_and_combine(&mut self, p: Slot, q: Option<Slot>, ty: Type) -> Parsed {
        let (found, combiner) = (self.take(|name| relation(name, ty)), self.one_of(&["and", "or", "xor"]));
        let operands = self.arity(3 + usize::from(combiner.is_some()))?;
        let sides = [self.source(&operands[1], ty)?, self.source(&operands[2], ty)?];
        let flushes = matches!(ty, Type::F16 | Type::F16x2) && self.flag("ftz");
        let compare = |decoder: &mut Self, result, index| match half::mode_of(ty) {
            Some(_) => {
                let singles = sides.map(|side| decoder.single_of(side, ty, index, flushes));
                decoder.compare(result, found, Type::F32, singles)
            }
            None => decoder.compare(result, found, ty, sides),
        };
        if combiner.is_none() && q.is_none() {
            return compare(self, p, 0);
        }
        let [test, other] = [(); 2].map(|()| self.scratch(Bank::Predicate));
        compare(self, test, 0)?;
        // `c` and the guard are copied, since either may be the result that is written first.
        let c = if combiner.is_some() { self.source(&operands[3], Type::Pred)? } else { ALWAYS };
        self.copy(Bank::Predicate, other, c);
        let table = |a| bits::truth_table(combiner.unwrap_or("and"), a, bits::SECOND);
        if let Some(q) = q {
            let (mut second, mut input) = (test, !bits::FIRST);
            if is_pair(ty) {
                (second, input) = (self.scratch(Bank::Predicate), bits::FIRST);
                compare(self, second, 1)?;
            }
            let guard = self.scratch(Bank::Predicate);
            let original = std::mem::replace(&mut self.guard, Guard::NONE);
            self.copy(Bank::Predicate, guard, original.slot);
            self.guard = Guard { slot: guard, ..original };
            self.emit_with(bits::predicate_logic(), &[q, second, other, other], table(input));
        }
        self.emit_with(bits::predicate_logic(), &[p, test, other, other], table(bits::FIRST));
        Ok(())
    }

    pub(super) fn setp(&mut self) -> Parsed {
        let ty = self.ty()?;
        let (p, q) = match self.operands.first().unwrap_or(&Operand::Sink) {
            Operand::Pair(pair) => (&pair[0], Some(self.destination(&pair[1], Type::Pred)?)),
            p => (p, None),
        };
        let p = self.destination(p, Type::Pred)?;
        self.compare_and_combine(p, q, ty)
    }

    pub(super) fn set(&mut self) -> Parsed {
        let (to, from, test) = (self.ty()?, self.ty()?, self.scratch(Bank::Predicate));
        let truth = match (to, is_pair(from)) {
            (Type::U32 | Type::S32, false) => u32::MAX,
            (Type::U16 | Type::S16, false) | (Type::U32 | Type::S32, true) => u16::MAX.into(),
            (Type::F32, false) => 1f32.to_bits(),
            (Type::F16, false) | (Type::F16x2, true) => 0x3C00,
            (Type::Bf16, false) | (Type::Bf16x2, true) => 0x3F80,
            _ => return Err(self.unsupported()),
        };
        let high_test = is_pair(from).then(|| self.scratch(Bank::Predicate));
        self.compare_and_combine(test, high_test, from)?;
        let result = self.destination(&self.operands[0], to)?;
        let [yes, no] = [truth.into(), 0].map(|bits| self.constant(bank_of(to), bits));
        self.select(to, &[result, yes, no, test])?;
        if let Some(high_test) = high_test {
            let routine =
                dense!(|low: u32, yes: u32, test: bool| -> u32 { if test { yes << 16 | low } else { low } });
            self.emit(routine, &[result, result, yes, high_test]);
        }
        Ok(())
    }

    fn select(&mut self, ty: Type, slots: &[Slot]) -> Parsed {
        self.emit(selection(ty).ok_or_else(|| self.unsupported())?, slots);
        Ok(())
    }

    pub(super) fn selp(&mut self) -> Parsed {
        let ty = self.ty()?;
        let slots = self.bind(&[ty, ty, ty, Type::Pred])?;
        self.select(ty, &slots)
    }

    pub(super) fn slct(&mut self) -> Parsed {
        let (ty, tested @ (Type::S32 | Type::F32)) = (self.ty()?, self.ty()?) else {
            return Err(self.unsupported());
        };
        let mut slots = self.bind(&[ty, ty, ty, tested])?;
        let (test, zero) = (self.scratch(Bank::Predicate), self.constant(Bank::Narrow, 0));
        self.compare(test, relation("ge", tested), tested, [slots[3], zero])?;
        slots[3] = test;
        self.select(ty, &slots)
    }
}
