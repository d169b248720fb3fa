//! The meaning of every pure operation on constants. Folding and the interpreter both use it.

use crate::{BinaryOp, CastOp, FloatCond, IntCond, Op, OverflowOp, Type, UnaryOp};

/// The results of `op` on operands with these bits, or `None` if they do not follow from the bits alone.
///
/// `operand` is the type of the first operand and `result` that of the first result. Only overflow arithmetic has a
/// second result. Where the IR leaves a result unspecified, this picks one: a division by zero gives all ones, its
/// remainder is the dividend, and a NaN that arithmetic produces is the positive quiet one.
#[inline]
pub fn evaluate(op: Op, operand: Type, result: Type, args: &[u128]) -> Option<[u128; 2]> {
    let ty = operand;
    let bits = match (op, args) {
        (Op::Binary(op), &[a, b]) if op.is_float() => float_binary(op, ty, a, b),
        (Op::Binary(op), &[a, b]) => int_binary(op, ty, a, b),
        (Op::Unary(op), &[a]) => unary(op, ty, a),
        (Op::Overflow(op), &[a, b]) => {
            return Some([int_binary(op.wrapping(), ty, a, b) & ty.mask(), overflows(op, ty, a, b).into()]);
        }
        (Op::FunnelLeft, &[high, low, amount]) => match amount as u32 % ty.bits() {
            0 => high,
            amount => high << amount | low >> (ty.bits() - amount),
        },
        (Op::FunnelRight, &[high, low, amount]) => match amount as u32 % ty.bits() {
            0 => low,
            amount => low >> amount | high << (ty.bits() - amount),
        },
        (Op::Fma, &[a, b, c]) if ty == Type::F32 => {
            narrow(ty, single(a).mul_add(single(b), single(c)).into())
        }
        (Op::Fma, &[a, b, c]) => narrow(ty, widen(ty, a).mul_add(widen(ty, b), widen(ty, c))),
        (Op::ICmp(cond), &[a, b]) => compare_ints(cond, ty, a, b).into(),
        (Op::FCmp(cond), &[a, b]) => compare_floats(cond, widen(ty, a), widen(ty, b)).into(),
        (Op::Select, &[cond, a, b]) => [b, a][cond as usize & 1],
        (Op::Cast(op), &[a]) => cast(op, ty, result, a)?,
        (Op::Half(format, op), _) => format.evaluate(op, ty, args),
        (Op::PtrAdd, &[a, b]) => a.wrapping_add(b),
        _ => return None,
    };
    Some([bits & result.mask(), 0])
}

fn int_binary(op: BinaryOp, ty: Type, a: u128, b: u128) -> u128 {
    let (signed_a, signed_b) = (ty.signed(a), ty.signed(b));
    match op {
        BinaryOp::Add => a.wrapping_add(b),
        BinaryOp::Sub => a.wrapping_sub(b),
        BinaryOp::Mul => a.wrapping_mul(b),
        BinaryOp::UMulHigh => multiply_high(ty, a, b),
        BinaryOp::SMulHigh => {
            let correction = |negative: bool, other: u128| if negative { other } else { 0 };
            multiply_high(ty, a, b)
                .wrapping_sub(correction(signed_a < 0, b))
                .wrapping_sub(correction(signed_b < 0, a))
        }
        BinaryOp::UDiv | BinaryOp::SDiv if b == 0 => u128::MAX,
        BinaryOp::URem | BinaryOp::SRem if b == 0 => a,
        BinaryOp::UDiv => a / b,
        BinaryOp::URem => a % b,
        BinaryOp::SDiv => signed_a.wrapping_div(signed_b) as u128,
        BinaryOp::SRem => signed_a.wrapping_rem(signed_b) as u128,
        BinaryOp::And => a & b,
        BinaryOp::Or => a | b,
        BinaryOp::Xor => a ^ b,
        BinaryOp::Shl => a.unbounded_shl(b as u32),
        BinaryOp::LShr => a.unbounded_shr(b as u32),
        BinaryOp::AShr => signed_a.unbounded_shr(b as u32) as u128,
        BinaryOp::UMin => a.min(b),
        BinaryOp::UMax => a.max(b),
        BinaryOp::SMin => signed_a.min(signed_b) as u128,
        BinaryOp::SMax => signed_a.max(signed_b) as u128,
        _ => unreachable!("{op} is not an integer operation"),
    }
}

fn multiply_high(ty: Type, a: u128, b: u128) -> u128 {
    let (low, high) = a.carrying_mul(b, 0);
    low.unbounded_shr(ty.bits()) | high << (128 - ty.bits())
}

fn overflows(op: OverflowOp, ty: Type, a: u128, b: u128) -> bool {
    let unsigned = |exact: Option<u128>| exact.is_none_or(|exact| exact > ty.mask());
    let signed = |exact: Option<i128>| exact.is_none_or(|exact| ty.signed(exact as u128) != exact);
    match op {
        OverflowOp::UAdd => unsigned(a.checked_add(b)),
        OverflowOp::USub => unsigned(a.checked_sub(b)),
        OverflowOp::UMul => unsigned(a.checked_mul(b)),
        OverflowOp::SAdd => signed(ty.signed(a).checked_add(ty.signed(b))),
        OverflowOp::SSub => signed(ty.signed(a).checked_sub(ty.signed(b))),
        OverflowOp::SMul => signed(ty.signed(a).checked_mul(ty.signed(b))),
    }
}

fn single(bits: u128) -> f32 {
    f32::from_bits(bits as u32)
}

/// `f32` arithmetic is done in `f64`: with more than twice the precision, rounding twice is exact for the four
/// operations and the square root.
fn widen(ty: Type, bits: u128) -> f64 {
    if ty == Type::F32 { single(bits).into() } else { f64::from_bits(bits as u64) }
}

fn narrow(ty: Type, value: f64) -> u128 {
    match (ty, value.is_nan()) {
        (Type::F32, true) => 0x7fc0_0000,
        (Type::F32, false) => (value as f32).to_bits().into(),
        (_, true) => 0x7ff8 << 48,
        (_, false) => value.to_bits().into(),
    }
}

fn float_binary(op: BinaryOp, ty: Type, a: u128, b: u128) -> u128 {
    let (x, y) = (widen(ty, a), widen(ty, b));
    let value = match op {
        BinaryOp::FAdd => x + y,
        BinaryOp::FSub => x - y,
        BinaryOp::FMul => x * y,
        BinaryOp::FDiv => x / y,
        BinaryOp::FRem => x % y,
        BinaryOp::FMin if x == y => return a | b,
        BinaryOp::FMax if x == y => return a & b,
        BinaryOp::FMin => x.min(y),
        BinaryOp::FMax => x.max(y),
        BinaryOp::CopySign => return a & !ty.sign_bit() | b & ty.sign_bit(),
        _ => unreachable!("{op} is not a float operation"),
    };
    narrow(ty, value)
}

fn unary(op: UnaryOp, ty: Type, a: u128) -> u128 {
    let spare = 128 - ty.bits();
    match op {
        UnaryOp::Clz => (a.leading_zeros() - spare).into(),
        UnaryOp::Ctz => a.trailing_zeros().min(ty.bits()).into(),
        UnaryOp::Popcount => a.count_ones().into(),
        UnaryOp::ByteSwap => a.swap_bytes() >> spare,
        UnaryOp::BitReverse => a.reverse_bits() >> spare,
        UnaryOp::Abs => ty.signed(a).unsigned_abs(),
        UnaryOp::FNeg => a ^ ty.sign_bit(),
        UnaryOp::FAbs => a & !ty.sign_bit(),
        UnaryOp::Sqrt => narrow(ty, widen(ty, a).sqrt()),
        UnaryOp::Floor => narrow(ty, widen(ty, a).floor()),
        UnaryOp::Ceil => narrow(ty, widen(ty, a).ceil()),
        UnaryOp::FTrunc => narrow(ty, widen(ty, a).trunc()),
        UnaryOp::RoundEven => narrow(ty, widen(ty, a).round_ties_even()),
    }
}

fn compare_ints(cond: IntCond, ty: Type, a: u128, b: u128) -> bool {
    let order = if cond.is_signed() { ty.signed(a).cmp(&ty.signed(b)) } else { a.cmp(&b) };
    match cond {
        IntCond::Eq => order.is_eq(),
        IntCond::Ne => order.is_ne(),
        IntCond::Ult | IntCond::Slt => order.is_lt(),
        IntCond::Ule | IntCond::Sle => order.is_le(),
        IntCond::Ugt | IntCond::Sgt => order.is_gt(),
        IntCond::Uge | IntCond::Sge => order.is_ge(),
    }
}

fn compare_floats(cond: FloatCond, x: f64, y: f64) -> bool {
    match cond {
        FloatCond::Oeq => x == y,
        FloatCond::One => x.partial_cmp(&y).is_some_and(std::cmp::Ordering::is_ne),
        FloatCond::Olt => x < y,
        FloatCond::Ole => x <= y,
        FloatCond::Ogt => x > y,
        FloatCond::Oge => x >= y,
        FloatCond::Ord => x.partial_cmp(&y).is_some(),
        unordered => !compare_floats(unordered.negated(), x, y),
    }
}

fn cast(op: CastOp, from: Type, to: Type, a: u128) -> Option<u128> {
    Some(match op {
        CastOp::Trunc | CastOp::ZExt | CastOp::Bitcast | CastOp::PtrToInt | CastOp::IntToPtr => a,
        CastOp::SExt => from.signed(a) as u128,
        CastOp::FpTrunc | CastOp::FpExt => narrow(to, widen(from, a)),
        CastOp::FpToUi => (widen(from, a) as u128).min(to.mask()),
        CastOp::FpToSi => {
            (widen(from, a) as i128).clamp(to.signed(to.sign_bit()), (to.mask() >> 1) as i128) as u128
        }
        CastOp::UiToFp if to == Type::F32 => (a as f32).to_bits().into(),
        CastOp::SiToFp if to == Type::F32 => (from.signed(a) as f32).to_bits().into(),
        CastOp::UiToFp => (a as f64).to_bits().into(),
        CastOp::SiToFp => (from.signed(a) as f64).to_bits().into(),
        CastOp::SpaceCast => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn binary(op: BinaryOp, ty: Type, a: u128, b: u128) -> u128 {
        evaluate(Op::Binary(op), ty, ty, &[a, b]).unwrap()[0]
    }

    #[test]
    fn byte_arithmetic_agrees_with_rust_on_every_pair() {
        for (a, b) in (0..=255u8).flat_map(|a| (0..=255u8).map(move |b| (a, b))) {
            let (x, y, args) = (a as i8, b as i8, [a.into(), b.into()]);
            let check = |op, expected: u8| {
                assert_eq!(binary(op, Type::I8, args[0], args[1]), expected.into(), "{op}")
            };
            check(BinaryOp::UMulHigh, ((u16::from(a) * u16::from(b)) >> 8) as u8);
            check(BinaryOp::SMulHigh, ((i16::from(x) * i16::from(y)) >> 8) as u8);
            check(BinaryOp::Shl, a.unbounded_shl(b.into()));
            check(BinaryOp::AShr, x.unbounded_shr(b.into()) as u8);
            check(BinaryOp::SMin, x.min(y) as u8);
            if b != 0 {
                check(BinaryOp::SDiv, x.wrapping_div(y) as u8);
                check(BinaryOp::SRem, x.wrapping_rem(y) as u8);
            }
            let signed = |(value, overflowed): (i8, bool)| (value as u8, overflowed);
            for (op, (value, overflowed)) in [
                (OverflowOp::UAdd, a.overflowing_add(b)),
                (OverflowOp::USub, a.overflowing_sub(b)),
                (OverflowOp::UMul, a.overflowing_mul(b)),
                (OverflowOp::SAdd, signed(x.overflowing_add(y))),
                (OverflowOp::SSub, signed(x.overflowing_sub(y))),
                (OverflowOp::SMul, signed(x.overflowing_mul(y))),
            ] {
                assert_eq!(
                    evaluate(Op::Overflow(op), Type::I8, Type::I8, &args),
                    Some([value.into(), overflowed.into()])
                );
            }
        }
    }

    #[test]
    fn wide_and_odd_widths() {
        assert_eq!(binary(BinaryOp::UMulHigh, Type::I128, u128::MAX, u128::MAX), u128::MAX - 1);
        assert_eq!(binary(BinaryOp::SMulHigh, Type::I128, u128::MAX, 5), u128::MAX);
        assert_eq!(binary(BinaryOp::UMulHigh, Type::Int(96), 1 << 95, 1 << 95), 1 << 94);
        let i24 = Type::Int(24);
        assert_eq!(evaluate(Op::Unary(UnaryOp::ByteSwap), i24, i24, &[0x010203]), Some([0x030201, 0]));
        assert_eq!(evaluate(Op::FunnelLeft, i24, i24, &[0x010203, 0x040506, 32]), Some([0x020304, 0]));
    }

    #[test]
    fn float_to_integer_saturates() {
        let convert = |op, value: f32| {
            evaluate(Op::Cast(op), Type::F32, Type::I8, &[value.to_bits().into()]).unwrap()[0]
        };
        for value in [f32::NAN, -300.0, -128.9, -0.9, 127.9, 255.5, 1e30, f32::NEG_INFINITY] {
            assert_eq!(convert(CastOp::FpToUi, value), (value as u8).into());
            assert_eq!(convert(CastOp::FpToSi, value), (value as i8 as u8).into());
        }
    }
}
