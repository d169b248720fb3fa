//! The little x86 that portable crates use when they are built for an x86-64 host.
//!
//! A GPU is presented as a processor with SSE2 and nothing more: `cpuid` reports no extension, so that code which
//! detects them takes its portable path.

use super::{Body, Flow};
use crate::error::Result;
use crate::linker::demangle;
use crate::types::TypeId;
use warpsmith_ir::{AsmEffect, BinaryOp, CastOp, Def, FloatCond, Type, UnaryOp, Value, Values};

/// An intrinsic of our own, which is false.
const HAS_FEATURE: &[u8] = b"x86.has.feature";

/// The intrinsic for a function that asks about the processor, or that is one exact instruction on a GPU.
/// On the host, libm's are assembly behind run-time detection, or long routines on integers.
pub(super) fn portable_equivalent(symbol: &[u8]) -> Option<&'static [u8]> {
    let start = &symbol[..symbol.len().min(64)];
    start.windows(10).any(|window| window == b"4libm4math" || window == b"std_detect").then_some(())?;
    match demangle(symbol)?.replace("arch::x86::", "").as_str() {
        "libm::math::fma::fma" | "libm::math::fma::fmaf" => Some(b"fma"),
        "libm::math::sqrt::sqrt" | "libm::math::sqrt::sqrtf" => Some(b"sqrt"),
        "std_detect::detect::cache::test" => Some(HAS_FEATURE),
        path => path.starts_with("std_detect::detect::__is_feature_detected::").then_some(HAS_FEATURE),
    }
}

impl Body<'_, '_> {
    /// Whether this is the byte in which the cpufeatures crate remembers what `cpuid` said. Reading it as zero, for
    /// "absent", lets the optimiser remove the paths that need an extension.
    pub(super) fn is_feature_cache(&self, pointer: Value) -> bool {
        let Def::Global(global) = self.func.def(pointer) else { return false };
        let path = demangle(self.reader.module.globals[global].name.as_bytes()).unwrap_or_default();
        let Some(module) = path.strip_suffix("::STORAGE") else { return false };
        let detector = Some(format!("{module}::init_get::init_inner"));
        let symbols = &self.reader.units[self.cursor.unit].index.symbols;
        symbols.iter().any(|symbol| {
            memchr::memmem::find(symbol.name, b"init_inner").is_some() && demangle(symbol.name) == detector
        })
    }

    pub(super) fn inline_assembly(&mut self, ty: TypeId) -> Result<Flow> {
        let mut effect = AsmEffect::Ordered;
        while let word @ [_, ..] = self.cursor.word() {
            effect = if word == b"sideeffect" { AsmEffect::Memory } else { effect };
        }
        let template = self.cursor.string()?;
        self.cursor.expect(b',')?;
        let constraints = self.cursor.string()?;
        let start = self.cursor;
        let args = self.arguments(false)?.values;
        let results: Vec<Type> = self.leaves(ty)?.iter().map(|leaf| leaf.0).collect();
        let lines = crate::cursor::to_text(template);
        let mnemonics: Vec<_> = lines.lines().filter_map(|line| line.split_whitespace().next()).collect();
        let is_tied = constraints.split(|&byte| byte == b',').any(|constraint| constraint == b"0");
        let values = match (&mnemonics[..], &args[..], &results[..]) {
            // `black_box` and other barriers to the optimiser, which are only hints.
            ([], _, []) => Values::new(),
            ([], &[value], &[result]) if is_tied && self.func.ty(value) == result => args[..].into(),
            (["sqrtss" | "sqrtsd"], &[x], &[result]) if result.is_float() && self.func.ty(x) == result => {
                Values::from_slice(&[self.build().unary(UnaryOp::Sqrt, x)])
            }
            (["cpuid"] | ["mov" | "movq", "cpuid", "xchg" | "xchgq"], ..) => {
                results.iter().map(|&result| self.func.constant(result, 0)).collect()
            }
            _ if self.reader.may_target_gpu(self.cursor.unit) && !constraints.ends_with(b"~{flags}") => {
                let constraints = crate::cursor::to_text(constraints);
                let args = self.in_their_windows(args.to_vec(), start)?;
                self.constrained_ptx(effect, [&lines, &constraints], &args, &results)?
            }
            _ => return Err(self.start.unsupported("inline assembly")),
        };
        Ok(Flow::Value(ty, values))
    }

    /// The SSE and SSE2 intrinsics that `core::arch` does not already express as operations on vectors.
    pub(super) fn x86_intrinsic(&mut self, name: &[u8], args: &[Value]) -> Option<Values> {
        if name == HAS_FEATURE {
            return Some(Values::from_slice(&[self.func.constant(Type::I1, 0)]));
        }
        let name = name.strip_prefix(b"x86.sse.").or(name.strip_prefix(b"x86.sse2."))?;
        let (lane, lanes) = if name.ends_with(b"d") { (Type::F64, 2) } else { (Type::F32, 4) };
        let (operands, immediate) = args.split_at(args.len() / lanes * lanes);
        operands.iter().all(|&operand| self.func.ty(operand) == lane).then_some(())?;
        let (left, right) = operands.split_at_checked(lanes)?;
        let int = Type::Int(lane.bits() as u8);
        let mut build = self.build();
        let one_lane = |index: usize| {
            let (x, y) = (left[index], right.get(index).copied());
            Some(match name {
                // The `ss` and `sd` forms work on the first lane, and pass the others through.
                [.., b'.', b's', b's' | b'd'] if index > 0 => x,
                [b'm', b'i', b'n', b'.', _, _] | [b'm', b'a', b'x', b'.', _, _] => {
                    let is_first =
                        build.fcmp(if name[1] == b'i' { FloatCond::Olt } else { FloatCond::Ogt }, x, y?);
                    build.select(is_first, x, y?)
                }
                [b'c', b'm', b'p', b'.', _, _] => {
                    use FloatCond::*;
                    let conditions = [Oeq, Olt, Ole, Uno, Une, Uge, Ugt, Ord];
                    let condition = *conditions.get(build.func.as_const(*immediate.first()?)? as usize)?;
                    let holds = build.fcmp(condition, x, y?);
                    let mask = build.cast(CastOp::SExt, holds, int);
                    build.cast(CastOp::Bitcast, mask, lane)
                }
                // What does not fit, NaN included, gives `i32::MIN`; saturation gives that for the negative ones.
                b"cvttps2dq" | b"cvtps2dq" => {
                    let whole = if name == b"cvtps2dq" { build.unary(UnaryOp::RoundEven, x) } else { x };
                    let (limit, least) = (build.f32(2_147_483_648.0), build.int(int, i32::MIN.into()));
                    let (fits, value) =
                        (build.fcmp(FloatCond::Olt, whole, limit), build.cast(CastOp::FpToSi, whole, int));
                    build.select(fits, value, least)
                }
                // Processors differ in these approximations, so the exact value is one of the right ones.
                b"rcp.ps" | b"rcp.ss" | b"rsqrt.ps" | b"rsqrt.ss" => {
                    let divisor = if name[1] == b's' { build.unary(UnaryOp::Sqrt, x) } else { x };
                    let one = build.f32(1.0);
                    build.binary(BinaryOp::FDiv, one, divisor)
                }
                _ => return None,
            })
        };
        (0..lanes).map(one_lane).collect()
    }
}
