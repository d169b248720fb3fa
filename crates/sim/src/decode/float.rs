//! Arithmetic on `.f32` and `.f64`.
//!
//! Without a rounding modifier ptxas may fuse a multiply and an add; the simulator never does. An
//! approximate instruction gives the correctly rounded result or nearly, which is within its stated
//! error but not bit for bit what a GPU gives.

use super::softfloat::{self, Format, Operation, Rounding};
use super::{Decoder, half};
use crate::lanes::{Routine, dense, for_type, sparse};
use crate::program::Slot;
use crate::syntax::{Parsed, Type};

/// The only NaN that a GPU's `.f32` arithmetic gives.
#[inline(always)]
pub(super) fn canonical(value: f32) -> f32 {
    if value.is_nan() { f32::from_bits(0x7FFF_FFFF) } else { value }
}

#[inline(always)]
pub(super) fn flush(value: f32) -> f32 {
    if value.abs() < f32::MIN_POSITIVE { 0f32.copysign(value) } else { value }
}

pub(super) fn flush_routine() -> Routine {
    dense!(|a: f32| -> f32 { flush(a) })
}

/// What the GPU makes of a result.
trait Settle {
    fn settle(self) -> Self;
}

impl Settle for f32 {
    #[inline(always)]
    fn settle(self) -> Self {
        canonical(self)
    }
}

impl Settle for f64 {
    #[inline(always)]
    fn settle(self) -> Self {
        Self::from_bits(self.to_bits() | u64::from(self.is_nan()) << 51)
    }
}

macro_rules! floats {
    ($ty:expr, $name:ident, $body:expr) => {
        for_type!($ty, $name in [F32: f32, F64: f64], $body)
    };
}

/// `min` or `max`, for which -0 is below +0 and a NaN loses unless the immediate says otherwise.
macro_rules! extremum {
    ($ty:expr, $beats:tt, $merge_zeros:tt) => {
        floats!($ty, F, dense!(nan_wins, |a: F, b: F| -> F {
            let tie = F::from_bits(a.to_bits() $merge_zeros b.to_bits());
            let number = if a == b { tie } else if a $beats b || b.is_nan() { a } else { b };
            (if nan_wins != 0 && (a.is_nan() || b.is_nan()) { F::NAN } else { number }).settle()
        }))
    };
}

fn nearest(mnemonic: &str, ty: Type) -> Option<Routine> {
    let routine = match mnemonic {
        "add" => floats!(ty, F, dense!(|a: F, b: F| -> F { (a + b).settle() })),
        "sub" => floats!(ty, F, dense!(|a: F, b: F| -> F { (a - b).settle() })),
        "mul" => floats!(ty, F, dense!(|a: F, b: F| -> F { (a * b).settle() })),
        "fma" | "mad" => floats!(ty, F, dense!(|a: F, b: F, c: F| -> F { a.mul_add(b, c).settle() })),
        "div" => floats!(ty, F, dense!(|a: F, b: F| -> F { (a / b).settle() })),
        "rcp" => floats!(ty, F, dense!(|a: F| -> F { a.recip().settle() })),
        // LLVM folds a plain choice between a root and a NaN into the root, whose NaN is the host's.
        "sqrt" if ty == Type::F32 => Some(dense!(|a: f32| -> f32 {
            canonical(if a < 0.0 { f32::NAN } else { a.abs().sqrt().copysign(a) })
        })),
        "sqrt" => floats!(ty, F, dense!(|a: F| -> F { a.sqrt().settle() })),
        _ => None,
    };
    routine.map(|routine| Routine { steps: 2, ..routine })
}

/// `.ftz` flushes a result that is below the least normal number when rounded to full precision, even if
/// a subnormal's coarser rounding would lift it to that number. `scaled` gives the result times its
/// argument, and twice such a result has full precision.
#[inline(always)]
fn flush_tiny(scaled: impl Fn(f32) -> f32) -> f32 {
    let result = scaled(1.0);
    canonical(if scaled(2.0).abs() < 2.0 * f32::MIN_POSITIVE { 0f32.copysign(result) } else { result })
}

/// [`nearest`] for `.ftz.f32`. A tiny sum is exact, and no root or reciprocal is that close to the limit.
fn nearest_flushing(mnemonic: &str) -> Option<Routine> {
    let routine = match mnemonic {
        "mul" => dense!(|a: f32, b: f32| -> f32 { flush_tiny(|scale| scale * a * b) }),
        "div" => dense!(|a: f32, b: f32| -> f32 { flush_tiny(|scale| scale * a / b) }),
        "fma" | "mad" => {
            dense!(|a: f32, b: f32, c: f32| -> f32 { flush_tiny(|scale| (scale * a).mul_add(b, scale * c)) })
        }
        _ => return nearest(mnemonic, Type::F32),
    };
    Some(Routine { steps: 4, ..routine })
}

/// The coarse `.f64` instructions read and write only the upper 32 bits.
#[inline(always)]
fn upper_word(value: f64) -> f64 {
    f64::from_bits(if value.is_nan() { 0x7FFF_FFFF << 32 } else { value.to_bits() >> 32 << 32 })
}

fn approximate(mnemonic: &str, ty: Type) -> Option<Routine> {
    let routine = match (mnemonic, ty) {
        ("rcp", Type::F64) => dense!(|a: f64| -> f64 { upper_word(upper_word(a).recip()) }),
        ("rcp" | "sqrt", Type::F32) => return nearest(mnemonic, ty),
        // The ISA has it multiply by a reciprocal that is flushed to zero.
        ("div", Type::F32) => dense!(|a: f32, b: f32| -> f32 {
            canonical(if b.abs() > f32::from_bits((127 + 126) << 23) { a * 0f32.copysign(b) } else { a / b })
        }),
        ("rsqrt", Type::F32) => dense!(|a: f32| -> f32 { canonical(f64::from(a).sqrt().recip() as f32) }),
        ("rsqrt", Type::F64) => dense!(|a: f64| -> f64 { a.sqrt().recip() }),
        ("sin", Type::F32) => sparse!(|a: f32| -> f32 { canonical(libm::sinf(a)) }),
        ("cos", Type::F32) => sparse!(|a: f32| -> f32 { canonical(libm::cosf(a)) }),
        ("lg2", Type::F32) => sparse!(|a: f32| -> f32 { canonical(libm::log2f(a)) }),
        ("ex2", Type::F32) => sparse!(|a: f32| -> f32 { canonical(libm::exp2f(a)) }),
        ("tanh", Type::F32) => sparse!(|a: f32| -> f32 { canonical(libm::tanhf(a)) }),
        _ => return None,
    };
    Some(Routine { steps: 48, ..routine })
}

impl Decoder<'_> {
    pub(super) fn float(&mut self, mnemonic: &str) -> Parsed {
        let ty = self.ty()?;
        if let Some(mode) = half::mode_of(ty) {
            return self.half_arithmetic(mnemonic, ty, mode);
        }
        let is_approximate = self.flag("approx");
        let flushes = (ty == Type::F32 || is_approximate) && self.flag("ftz");
        let saturates =
            ty == Type::F32 && matches!(mnemonic, "add" | "sub" | "mul" | "fma" | "mad") && self.flag("sat");
        let mut immediate = 0;
        let routine = match mnemonic {
            "rsqrt" if is_approximate && flushes && ty == Type::F64 => {
                Some(dense!(|a: f64| -> f64 { upper_word(upper_word(a).sqrt().recip()) }))
            }
            _ if is_approximate => approximate(mnemonic, ty),
            "div" if ty == Type::F32 && self.flag("full") => nearest(mnemonic, ty),
            "abs" => floats!(ty, F, dense!(|a: F| -> F { if a.is_nan() { a.settle() } else { a.abs() } })),
            "neg" => floats!(ty, F, dense!(|a: F| -> F { if a.is_nan() { a.settle() } else { -a } })),
            "copysign" => floats!(ty, F, dense!(|a: F, b: F| -> F { b.copysign(a) })),
            "min" | "max" => {
                immediate = u64::from(ty == Type::F32 && self.flag("NaN"));
                if mnemonic == "min" { extremum!(ty, <, |) } else { extremum!(ty, >, &) }
            }
            "testp" => return self.testp(ty),
            "add" | "sub" | "mul" | "fma" | "mad" | "div" | "rcp" | "sqrt" => {
                match self.rounding(!matches!(mnemonic, "add" | "sub" | "mul"))? {
                    Rounding::Nearest if flushes => nearest_flushing(mnemonic),
                    Rounding::Nearest => nearest(mnemonic, ty),
                    rounding => return self.directed(mnemonic, ty, rounding, (flushes, saturates)),
                }
            }
            _ => None,
        };
        let routine = routine.ok_or_else(|| self.unsupported())?;
        let slots = self.bind_floats(routine.types, flushes)?;
        self.emit_with(routine, &slots, immediate);
        self.finish_float(slots[0], ty, flushes, saturates)
    }

    pub(super) fn rounding(&mut self, is_required: bool) -> Parsed<Rounding> {
        match self.one_of(&["rn", "rz", "rm", "rp"]) {
            None if is_required => Err(self.error("needs `.rn`, `.rz`, `.rm` or `.rp`")),
            None | Some("rn") => Ok(Rounding::Nearest),
            Some("rz") => Ok(Rounding::Zero),
            Some("rm") => Ok(Rounding::Down),
            Some(_) => Ok(Rounding::Up),
        }
    }

    fn flusher(ty: Type) -> Routine {
        match ty {
            Type::F64 => {
                dense!(|a: f64| -> f64 { if a.abs() < f64::MIN_POSITIVE { 0f64.copysign(a) } else { a } })
            }
            _ => flush_routine(),
        }
    }

    fn bind_floats(&mut self, types: &[Type], flushes: bool) -> Parsed<Vec<Slot>> {
        let mut slots = self.bind(types)?;
        for slot in slots[1..].iter_mut().filter(|_| flushes) {
            *slot = self.compute(Self::flusher(types[1]), &[*slot], 0);
        }
        Ok(slots)
    }

    /// Applies `.ftz` and `.sat` to a result.
    pub(super) fn finish_float(&mut self, result: Slot, ty: Type, flushes: bool, saturates: bool) -> Parsed {
        if flushes && ty.bits() >= 32 {
            self.emit(Self::flusher(ty), &[result, result]);
        }
        if saturates {
            let routine = floats!(ty, F, dense!(|a: F| -> F { if a > 0.0 { a.min(1.0) } else { 0.0 } }));
            self.emit(routine.ok_or_else(|| self.unsupported())?, &[result, result]);
        }
        Ok(())
    }

    fn directed(
        &mut self,
        mnemonic: &str,
        ty: Type,
        rounding: Rounding,
        (flushes, saturates): (bool, bool),
    ) -> Parsed {
        let (operation, sources) = match mnemonic {
            "add" => (Operation::Add, 2),
            "sub" => (Operation::Subtract, 2),
            "mul" => (Operation::Multiply, 2),
            "div" => (Operation::Divide, 2),
            "rcp" => (Operation::Divide, 1),
            "sqrt" => (Operation::SquareRoot, 1),
            _ => (Operation::MultiplyAdd, 3),
        };
        let routine = for_type!(ty, Bits in [F32: u32, F64: u64], sparse!(mode, |a: Bits, b: Bits, c: Bits| -> Bits {
            softfloat::calculate(mode, [a, b, c].map(u64::from)) as Bits
        }));
        let (routine, format) = routine.zip(Format::of(ty)).ok_or_else(|| self.unsupported())?;
        let mut slots = self.bind_floats(&[ty; 4][..=sources], flushes)?;
        if mnemonic == "rcp" {
            let one = if ty == Type::F32 { 1f32.to_bits().into() } else { 1f64.to_bits() };
            slots.insert(1, self.constant(super::slots::bank_of(ty), one));
        }
        slots.resize(4, slots[1]);
        let mode =
            softfloat::mode_for(operation, format, rounding) | if flushes { softfloat::FLUSH } else { 0 };
        self.emit_with(softfloat::slow(routine), &slots, mode);
        self.finish_float(slots[0], ty, flushes, saturates)
    }

    fn testp(&mut self, ty: Type) -> Parsed {
        const NAN: u64 = 1;
        const INFINITE: u64 = 2;
        const SUBNORMAL: u64 = 4;
        /// Zero is normal to the ISA.
        const NORMAL: u64 = 8;
        let classes =
            match self.one_of(&["finite", "infinite", "number", "notanumber", "normal", "subnormal"]) {
                Some("finite") => SUBNORMAL | NORMAL,
                Some("infinite") => INFINITE,
                Some("number") => !NAN,
                Some("notanumber") => NAN,
                Some("normal") => NORMAL,
                Some(_) => SUBNORMAL,
                None => return Err(self.unsupported()),
            };
        let routine = floats!(
            ty,
            F,
            sparse!(classes, |a: F| -> bool {
                use std::num::FpCategory::*;
                let class = match a.classify() {
                    Nan => NAN,
                    Infinite => INFINITE,
                    Subnormal => SUBNORMAL,
                    Zero | Normal => NORMAL,
                };
                classes & class != 0
            })
        );
        self.apply_with(routine, classes)
    }
}
