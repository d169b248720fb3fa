//! Integer arithmetic.
//!
//! The ISA leaves division by zero to the machine; here the quotient and the remainder are all ones.

use super::Decoder;
use crate::lanes::{Registers, Routine, Value, dense, for_type, mask_of, per_lane, sparse};
use crate::program::{CARRY, FlowKind, Op};
use crate::syntax::{Parsed, Type};

/// For operations to which the sign makes no difference.
macro_rules! by_width {
    ($ty:expr, $name:ident, $body:expr) => {
        for_type!($ty, $name in [U16 | S16: u16, U32 | S32: u32, U64 | S64: u64], $body)
    };
}

macro_rules! by_sign {
    ($ty:expr, $name:ident, $body:expr) => {
        for_type!($ty, $name in [U16: u16, S16: i16, U32: u32, S32: i32, U64: u64, S64: i64], $body)
    };
}

macro_rules! signed {
    ($ty:expr, $name:ident, $body:expr) => {
        for_type!($ty, $name in [S16: i16, S32: i32, S64: i64], $body)
    };
}

fn add(ty: Type) -> Option<Routine> {
    by_width!(ty, T, dense!(|a: T, b: T| -> T { a.wrapping_add(b) }))
}

fn saturating_add() -> Routine {
    dense!(|a: i32, b: i32| -> i32 { a.saturating_add(b) })
}

fn multiply(part: &str, ty: Type) -> Option<Routine> {
    macro_rules! high {
        ($kind:ident, $T:ty, $Wide:ty) => {
            $kind!(|a: $T, b: $T| -> $T { (<$Wide>::from(a).wrapping_mul(b.into()) >> <$T>::BITS) as $T })
        };
    }
    macro_rules! wide {
        ($T:ty, $Wide:ty) => {
            dense!(|a: $T, b: $T| -> $Wide { <$Wide>::from(a).wrapping_mul(b.into()) })
        };
    }
    Some(match (part, ty) {
        ("lo", _) => by_width!(ty, T, dense!(|a: T, b: T| -> T { a.wrapping_mul(b) }))?,
        ("hi", Type::U16) => high!(dense, u16, u32),
        ("hi", Type::S16) => high!(dense, i16, i32),
        ("hi", Type::U32) => high!(dense, u32, u64),
        ("hi", Type::S32) => high!(dense, i32, i64),
        ("hi", Type::U64) => high!(sparse, u64, u128),
        ("hi", Type::S64) => high!(sparse, i64, i128),
        ("wide", Type::U16) => wide!(u16, u32),
        ("wide", Type::S16) => wide!(i16, i32),
        ("wide", Type::U32) => wide!(u32, u64),
        ("wide", Type::S32) => wide!(i32, i64),
        _ => return None,
    })
}

fn multiply_24(part: &str, ty: Type) -> Option<Routine> {
    macro_rules! product {
        ($shift:expr) => {
            for_type!(ty, T in [U32: u32, S32: i32], sparse!(|a: T, b: T| -> T {
                ((i64::from(a << 8 >> 8) * i64::from(b << 8 >> 8)) >> $shift) as T
            }))
        };
    }
    match part {
        "lo" => product!(0),
        "hi" => product!(16),
        _ => None,
    }
}

const READS_CARRY: u64 = 1;
const WRITES_CARRY: u64 = 2;

/// An addition or subtraction that uses the carry flag as its immediate says.
///
/// A GPU subtracts by adding the complement, so after `sub.cc` the flag is set where there was *no*
/// borrow. The ISA's text has it the other way round. Only a chain that mixes the two can tell, and
/// the 128-bit division that libNVVM emits is one: it needs the GPU's way.
fn with_carry(subtracts: bool, ty: Type) -> Option<Routine> {
    for_type!(ty, T in [U32 | S32: u32, U64 | S64: u64], {
        fn run<const SUBTRACTS: bool>(registers: &mut Registers, op: &Op, mask: u32) {
            let carries = match op.immediate & READS_CARRY {
                0 => u32::from(SUBTRACTS).wrapping_neg(),
                _ => bool::source(registers, CARRY),
            };
            let (a, b) = (T::source(registers, op.slots[1]), T::source(registers, op.slots[2]));
            let addend = |lane: usize| if SUBTRACTS { !b[lane] } else { b[lane] };
            let results = per_lane(|lane| a[lane].carrying_add(addend(lane), bool::lane(carries, lane)));
            T::write(registers, op.slots[0], mask, &per_lane(|lane| results[lane].0));
            if op.immediate & WRITES_CARRY != 0 {
                registers.set_predicate(CARRY, mask, mask_of(|lane| results[lane].1));
            }
        }
        Routine { run: if subtracts { run::<true> } else { run::<false> }, types: &[T::TYPE; 3], steps: 24 }
    })
}

/// Field `index` of `word`, `bits` wide.
fn field(word: u32, index: u32, bits: u32, is_signed: bool) -> i32 {
    let top = word >> (index * bits) << (32 - bits);
    if is_signed { top as i32 >> (32 - bits) } else { (top >> (32 - bits)) as i32 }
}

impl Decoder<'_> {
    pub(super) fn integer(&mut self, mnemonic: &str) -> Parsed {
        if let Some(ty) = self.one_of(&["u16x2", "s16x2"]) {
            return self.integer_pair(mnemonic, ty == "s16x2");
        }
        let ty = self.ty()?;
        let routine = match mnemonic {
            "add" | "sub" | "addc" | "subc" => match self.carry_use(mnemonic) {
                0 if ty == Type::S32 && self.flag("sat") => Some(match mnemonic {
                    "add" => saturating_add(),
                    _ => dense!(|a: i32, b: i32| -> i32 { a.saturating_sub(b) }),
                }),
                0 if mnemonic == "add" => add(ty),
                0 => by_width!(ty, T, dense!(|a: T, b: T| -> T { a.wrapping_sub(b) })),
                carry => {
                    self.apply_with(with_carry(mnemonic.starts_with("sub"), ty), carry)?;
                    self.note_carry(carry);
                    return Ok(());
                }
            },
            "mul" => self.one_of(&["lo", "hi", "wide"]).and_then(|part| multiply(part, ty)),
            "mul24" => self.one_of(&["lo", "hi"]).and_then(|part| multiply_24(part, ty)),
            "mad" | "madc" | "mad24" => return self.multiply_add(mnemonic, ty),
            "div" => {
                by_sign!(ty, T, sparse!(|a: T, b: T| -> T { if b == 0 { !0 } else { a.wrapping_div(b) } }))
            }
            "rem" => {
                by_sign!(ty, T, sparse!(|a: T, b: T| -> T { if b == 0 { !0 } else { a.wrapping_rem(b) } }))
            }
            "min" if ty == Type::S32 && self.flag("relu") => {
                Some(sparse!(|a: i32, b: i32| -> i32 { a.min(b).max(0) }))
            }
            "max" if ty == Type::S32 && self.flag("relu") => {
                Some(sparse!(|a: i32, b: i32| -> i32 { a.max(b).max(0) }))
            }
            "min" => by_sign!(ty, T, dense!(|a: T, b: T| -> T { a.min(b) })),
            "max" => by_sign!(ty, T, dense!(|a: T, b: T| -> T { a.max(b) })),
            "abs" => signed!(ty, T, dense!(|a: T| -> T { a.wrapping_abs() })),
            "neg" => signed!(ty, T, dense!(|a: T| -> T { a.wrapping_neg() })),
            "sad" => by_sign!(
                ty,
                T,
                sparse!(|a: T, b: T, c: T| -> T { c.wrapping_add(a.max(b).wrapping_sub(a.min(b))) })
            ),
            "dp2a" | "dp4a" => return self.dot_product(mnemonic == "dp2a", ty),
            _ => None,
        };
        self.apply(routine)
    }

    /// Two 16-bit integers in each operand.
    fn integer_pair(&mut self, mnemonic: &str, is_signed: bool) -> Parsed {
        if !matches!(mnemonic, "add" | "min" | "max") {
            return Err(self.unsupported());
        }
        let has_relu = is_signed && mnemonic != "add" && self.flag("relu");
        let flags = [is_signed, mnemonic == "add", mnemonic == "min", has_relu];
        let routine = sparse!(flags, |a: u32, b: u32| -> u32 {
            let [is_signed, adds, wants_least, has_relu, ..] = flags.to_le_bytes().map(|flag| flag != 0);
            let half = |index| {
                let (a, b) = (field(a, index, 16, is_signed), field(b, index, 16, is_signed));
                let value = if adds {
                    a + b
                } else if wants_least {
                    a.min(b)
                } else {
                    a.max(b)
                };
                u32::from(if has_relu { value.max(0) } else { value } as u16)
            };
            half(1) << 16 | half(0)
        });
        self.apply_with(Some(routine), u32::from_le_bytes(flags.map(u8::from)).into())
    }

    fn carry_use(&mut self, mnemonic: &str) -> u64 {
        u64::from(mnemonic.ends_with('c')) * READS_CARRY + u64::from(self.flag("cc")) * WRITES_CARRY
    }

    fn note_carry(&mut self, carry: u64) {
        self.refine_flow(FlowKind::Carry {
            reads: carry & READS_CARRY != 0,
            writes: carry & WRITES_CARRY != 0,
        });
    }

    fn multiply_add(&mut self, mnemonic: &str, ty: Type) -> Parsed {
        let (part, carry) = (self.one_of(&["lo", "hi", "wide"]).unwrap_or(""), self.carry_use(mnemonic));
        if (mnemonic, part, carry, ty.bits()) == ("mad", "lo", 0, 32) && ty.is_integer() {
            return self
                .apply(Some(dense!(|a: u32, b: u32, c: u32| -> u32 { a.wrapping_mul(b).wrapping_add(c) })));
        }
        let product = if mnemonic == "mad24" { multiply_24(part, ty) } else { multiply(part, ty) };
        let product = product.ok_or_else(|| self.unsupported())?;
        let result = product.types[0];
        let sum = match carry {
            0 if (part, ty) == ("hi", Type::S32) && self.flag("sat") => Some(saturating_add()),
            0 => add(result),
            _ => with_carry(false, result),
        };
        let sum = sum.ok_or_else(|| self.unsupported())?;
        let slots = self.bind(&[result, ty, ty, result])?;
        let product = self.compute(product, &slots[1..3], 0);
        self.emit_with(sum, &[slots[0], product, slots[3]], carry);
        self.note_carry(carry);
        Ok(())
    }

    fn dot_product(&mut self, is_two_way: bool, a_type: Type) -> Parsed {
        let b_type = self.ty()?;
        let half = if is_two_way { self.one_of(&["lo", "hi"]) } else { Some("lo") };
        if half.is_none() || ![a_type, b_type].iter().all(|ty| matches!(ty, Type::U32 | Type::S32)) {
            return Err(self.unsupported());
        }
        let flags = [a_type.is_signed(), b_type.is_signed(), is_two_way, half == Some("hi")];
        let routine = sparse!(flags, |a: u32, b: u32, c: i32| -> i32 {
            let [a_is_signed, b_is_signed, is_two_way, is_high, ..] =
                flags.to_le_bytes().map(|flag| flag != 0);
            let (terms, skipped) = (if is_two_way { 2 } else { 4 }, if is_high { 2 } else { 0 });
            let term =
                |index| field(a, index, 32 / terms, a_is_signed) * field(b, index + skipped, 8, b_is_signed);
            (0..terms).map(term).fold(c, i32::wrapping_add)
        });
        self.apply_with(Some(routine), u32::from_le_bytes(flags.map(u8::from)).into())
    }
}
