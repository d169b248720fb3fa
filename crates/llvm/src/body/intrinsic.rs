//! LLVM's intrinsics. Those with no opcode of ours are expanded here.

use super::call::Arguments;
use super::{Body, Flow, asm};
use crate::error::Result;
use crate::kernel::ENTRY_PREFIX;
use crate::types::TypeId;
use smallvec::{SmallVec, smallvec};
use warpsmith_ir::{
    Access, Align, BinaryOp, Builder, CastOp, FloatCond, HalfFormat, HalfOp, IntCond, Op, OverflowOp,
    Terminator, Transfer, Type, UnaryOp, Value, Values,
};

/// The functions of C's maths library that LLVM has intrinsics for.
const MATHS: [&str; 19] = [
    "sin", "cos", "tan", "asin", "acos", "atan", "atan2", "sinh", "cosh", "tanh", "exp", "exp2", "exp10",
    "log", "log2", "log10", "pow", "powi", "ldexp",
];

/// `uadd.sat` for `llvm.uadd.sat.i32`. Stable Rust cannot name `llvm.*`, so `warpsmith.nvvm.*` stands for `llvm.nvvm.*`.
/// Our own keep their prefix.
pub(super) fn base_name(symbol: &[u8]) -> Option<&[u8]> {
    let mut name = match symbol.strip_prefix(b"warpsmith.") {
        None => symbol.strip_prefix(b"llvm.")?,
        Some(_) if symbol.starts_with(ENTRY_PREFIX) => return None,
        Some(_) if asm::in_name(symbol).is_some() => return Some(symbol),
        Some(alias) if alias.starts_with(b"nvvm.") => alias,
        Some(_) => symbol,
    };
    while let Some(dot) = memchr::memrchr(b'.', name)
        && let [b'i' | b'f' | b'v' | b'p', b'0'..=b'9', ..] = name[dot + 1..]
    {
        name = &name[..dot];
    }
    Some(name)
}

impl Body<'_, '_> {
    pub(super) fn intrinsic(&mut self, name: &[u8], ty: TypeId) -> Result<Flow> {
        if name.starts_with(b"dbg.") || name == b"experimental.noalias.scope.decl" {
            if name == b"dbg.declare" {
                self.declare_variable();
            }
            self.skip_instruction();
            return Ok(Flow::void());
        }
        if let Some((effect, rest)) = asm::in_name(name) {
            return self.named_ptx(effect, rest, ty);
        }
        let args = self.arguments(name.starts_with(b"mem"))?;
        let is_for_gpus = name.starts_with(b"nvvm.") || name.starts_with(b"warpsmith.");
        if ty == TypeId::VOID && !is_for_gpus {
            if let b"trap" | b"debugtrap" | b"ubsantrap" = name {
                return self.end_with(Terminator::Panic(None));
            }
            return self
                .effect(name, &args)
                .map(|()| Flow::void())
                .ok_or_else(|| self.unknown_intrinsic(name));
        }
        let results: SmallVec<[Type; 4]> = self.leaves(ty)?.iter().map(|leaf| leaf.0).collect();
        let values = if is_for_gpus {
            match str::from_utf8(name).ok().and_then(|name| name.split_once('.')) {
                Some(("nvvm", name)) => self.nvvm_intrinsic(name, &args.values, &results),
                own => own.and_then(|(_, name)| self.device_intrinsic(name, &args.values, &results)),
            }
        } else {
            self.whole(name, &args.values, &results).or_else(|| self.lane_by_lane(name, &args, &results))
        };
        match values
            .filter(|values| values.iter().map(|&value| self.func.ty(value)).eq(results.iter().copied()))
        {
            Some(values) => Ok(Flow::Value(ty, values)),
            None => Err(self.unknown_intrinsic(name)),
        }
    }

    fn unknown_intrinsic(&self, name: &[u8]) -> Box<crate::error::Fault> {
        let kind = match name.split(|&byte| byte == b'.').next() {
            Some(b"x86") => "x86 ",
            Some(b"aarch64" | b"arm") => "Arm ",
            Some(b"warpsmith") => {
                let name = name.escape_ascii();
                return self.start.unsupported(format!("the intrinsic `{name}` with these arguments"));
            }
            _ => "",
        };
        self.start.unsupported(format!("the {kind}intrinsic `llvm.{}`", name.escape_ascii()))
    }

    /// An intrinsic with no result.
    fn effect(&mut self, name: &[u8], args: &Arguments) -> Option<()> {
        let is_zero = |value| self.func.as_const(value) == Some(0);
        match (name, &args.values[..]) {
            (b"lifetime.start" | b"lifetime.end", values) => {
                self.lifetime_marker(name == b"lifetime.start", values);
            }
            (b"assume", &[condition]) if self.func.ty(condition) == Type::I1 => {
                if self.func.as_const(condition) != Some(1) {
                    self.build().inst(Op::Assume, &[condition], &[]);
                }
            }
            (
                b"memcpy" | b"memcpy.inline" | b"memmove" | b"memset" | b"memset.inline",
                &[to, from, size, volatile],
            ) => {
                let volatile = !is_zero(volatile);
                let transfer = Transfer { to: args.aligns[0], from: args.aligns[1], volatile };
                let (op, source_fits) = match name {
                    b"memmove" => (Op::MemMove(transfer), self.func.ty(from).is_ptr()),
                    b"memcpy" | b"memcpy.inline" => (Op::MemCopy(transfer), self.func.ty(from).is_ptr()),
                    _ => {
                        (Op::MemSet(Access { align: transfer.to, volatile }), self.func.ty(from) == Type::I8)
                    }
                };
                (source_fits && self.func.ty(to).is_ptr() && self.func.ty(size).is_int()).then_some(())?;
                let size = self.resize(size, Type::I64);
                self.build().inst(op, &[to, from, size], &[]);
            }
            (
                b"donothing" | b"sideeffect" | b"prefetch" | b"invariant.end" | b"x86.sse2.pause"
                | b"aarch64.isb",
                _,
            ) => {}
            _ => return None,
        }
        Some(())
    }

    /// An intrinsic whose result is not computed lane by lane.
    fn whole(&mut self, name: &[u8], args: &[Value], results: &[Type]) -> Option<Values> {
        let mut build = self.build();
        let value = match (name, args) {
            (
                b"expect" | b"expect.with.probability" | b"launder.invariant.group" | b"ssa.copy",
                &[value, ..],
            ) => value,
            (b"is.constant", _) => build.int(Type::I1, 0),
            (b"invariant.start", _) => build.func.undef(Type::PTR),
            (b"objectsize", &[_, minimum, ..]) => {
                build.int(*results.first()?, build.func.as_const(minimum)? as i128 - 1)
            }
            // The table has been widened to whole addresses.
            (b"load.relative", &[table, offset])
                if build.func.ty(table).is_ptr() && build.func.ty(offset).is_int() =>
            {
                let offset = build.resize(offset, Type::I64);
                let offset = build.binary_const(BinaryOp::Shl, offset, 1);
                let entry = build.ptr_add(table, offset);
                build.load(Type::PTR, entry, Align::of(Type::PTR))
            }
            (_, &[left, right]) if let Some(op) = overflow_op(name) => {
                let ty = build.func.ty(left);
                (ty.is_int() && ty == build.func.ty(right)).then_some(())?;
                let (wrapped, overflowed) = build.overflow(op, left, right);
                return Some(smallvec![wrapped, overflowed]);
            }
            (_, &[first, ref rest @ ..]) if let Some(name) = name.strip_prefix(b"vector.reduce.") => {
                let ty = build.func.ty(first);
                let op =
                    BinaryOp::from_keyword(str::from_utf8(name).ok()?).filter(|op| op.is_commutative())?;
                (!ty.is_ptr()
                    && op.is_float() == ty.is_float()
                    && rest.iter().all(|&lane| build.func.ty(lane) == ty))
                .then_some(())?;
                rest.iter().fold(first, |sum, &lane| build.binary(op, sum, lane))
            }
            _ => return self.x86_intrinsic(name, args),
        };
        Some(smallvec![value])
    }

    /// An intrinsic on scalars, or on the lanes of vectors. A last, scalar argument serves every lane.
    fn lane_by_lane(&mut self, name: &[u8], args: &Arguments, results: &[Type]) -> Option<Values> {
        let (values, lanes) = (&args.values, args.lanes);
        (lanes == results.len() && lanes > 0).then_some(())?;
        let one_lane = |lane: usize| {
            let operands: Option<Values> =
                values.chunks(lanes).map(|chunk| chunk.get(lane % chunk.len()).copied()).collect();
            let (operands, ty) = (operands?, self.func.ty(values[0]));
            let name = str::from_utf8(name).ok()?;
            match (ty, args.half_format) {
                (_, Some(format)) => self.half_lane(format, name, &operands, results[lane]),
                (Type::Int(_), _) => integer(&mut self.build(), name, &operands, results[lane]),
                (Type::F32 | Type::F64, _) => self.float_lane(name, &operands, results[lane]),
                _ => pointer(&mut self.build(), name, &operands),
            }
        };
        (0..lanes).map(one_lane).collect()
    }

    fn float_lane(&mut self, name: &str, args: &[Value], result: Type) -> Option<Value> {
        if MATHS.contains(&name) {
            self.maths_call(name, args)
        } else {
            float(&mut self.build(), name, args, result)
        }
    }

    fn half_lane(&mut self, format: HalfFormat, name: &str, args: &[Value], result: Type) -> Option<Value> {
        if let "fma" | "fmuladd" = name {
            return Some(self.checked(Op::Half(format, HalfOp::Fma), args, &[result])?[0]);
        }
        args.iter().all(|&arg| self.func.ty(arg) == Type::I16).then_some(())?;
        let singles: Values = args.iter().map(|&arg| self.widen(format, arg)).collect();
        let value = self.float_lane(name, &singles, result)?;
        Some(if self.func.ty(value) == Type::F32 { self.narrow(format, value) } else { value })
    }

    fn maths_call(&mut self, name: &str, args: &[Value]) -> Option<Value> {
        let ty = self.func.ty(args[0]);
        let params: &[Type] = match name {
            "atan2" | "pow" => &[ty, ty],
            "powi" | "ldexp" => &[ty, Type::I32],
            _ => &[ty],
        };
        args.iter().map(|&arg| self.func.ty(arg)).eq(params.iter().copied()).then_some(())?;
        let routine = format!("__warpsmith_{name}{}", if ty == Type::F32 { "f" } else { "" });
        let routine = self.reader.import(&routine, params, &[ty]);
        Some(self.build().call(routine, args, &[ty])[0])
    }
}

fn overflow_op(name: &[u8]) -> Option<OverflowOp> {
    Some(match name.strip_suffix(b".with.overflow")? {
        b"uadd" => OverflowOp::UAdd,
        b"sadd" => OverflowOp::SAdd,
        b"usub" => OverflowOp::USub,
        b"ssub" => OverflowOp::SSub,
        b"umul" => OverflowOp::UMul,
        b"smul" => OverflowOp::SMul,
        _ => return None,
    })
}

fn integer(build: &mut Builder, name: &str, args: &[Value], result: Type) -> Option<Value> {
    let ty = build.func.ty(args[0]);
    let all_alike = args.iter().all(|&arg| build.func.ty(arg) == ty);
    Some(match (name, args) {
        ("ctlz", &[x, _]) => build.unary(UnaryOp::Clz, x),
        ("cttz", &[x, _]) => build.unary(UnaryOp::Ctz, x),
        ("abs", &[x, _]) => build.unary(UnaryOp::Abs, x),
        _ if !all_alike => return None,
        ("ctpop", &[x]) => build.unary(UnaryOp::Popcount, x),
        ("bswap", &[x]) if ty.bits().is_multiple_of(8) => build.unary(UnaryOp::ByteSwap, x),
        ("bitreverse", &[x]) => build.unary(UnaryOp::BitReverse, x),
        ("umin" | "umax" | "smin" | "smax", &[x, y]) => build.binary(BinaryOp::from_keyword(name)?, x, y),
        ("fshl" | "fshr", &[high, low, amount]) => {
            let amount = match build.func.as_const(amount) {
                Some(bits) => build.func.constant(Type::I32, bits % u128::from(ty.bits())),
                None if ty.bits().is_power_of_two() => build.resize(amount, Type::I32),
                None => {
                    let reduced = build.binary_const(BinaryOp::URem, amount, ty.bits().into());
                    build.resize(reduced, Type::I32)
                }
            };
            build.value(
                if name == "fshl" { Op::FunnelLeft } else { Op::FunnelRight },
                &[high, low, amount],
                ty,
            )
        }
        // x + min(y, !x)
        ("uadd.sat", &[x, y]) => {
            let room = build.binary_const(BinaryOp::Xor, x, -1);
            let added = build.binary(BinaryOp::UMin, y, room);
            build.binary(BinaryOp::Add, x, added)
        }
        // max(x, y) - y
        ("usub.sat", &[x, y]) => {
            let larger = build.binary(BinaryOp::UMax, x, y);
            build.binary(BinaryOp::Sub, larger, y)
        }
        // An overflow goes past the limit on the side of x's sign.
        ("sadd.sat" | "ssub.sat", &[x, y]) => {
            let (wrapped, overflowed) =
                build.overflow(if name == "sadd.sat" { OverflowOp::SAdd } else { OverflowOp::SSub }, x, y);
            let sign = build.binary_const(BinaryOp::AShr, x, (ty.bits() - 1).into());
            let limit = build.binary_const(BinaryOp::Xor, sign, (ty.sign_bit() - 1) as i128);
            build.select(overflowed, limit, wrapped)
        }
        ("ucmp" | "scmp", &[x, y]) if result.is_int() => {
            let (less, greater) =
                if name == "ucmp" { (IntCond::Ult, IntCond::Ugt) } else { (IntCond::Slt, IntCond::Sgt) };
            let [minus_one, zero, one] = [-1, 0, 1].map(|value| build.int(result, value));
            let (is_less, is_greater) = (build.icmp(less, x, y), build.icmp(greater, x, y));
            let unless_less = build.select(is_greater, one, zero);
            build.select(is_less, minus_one, unless_less)
        }
        _ => return None,
    })
}

fn pointer(build: &mut Builder, name: &str, args: &[Value]) -> Option<Value> {
    let ("ptrmask", &[pointer, mask]) = (name, args) else { return None };
    (build.func.ty(mask) == Type::I64).then_some(())?;
    let address = build.cast(CastOp::PtrToInt, pointer, Type::I64);
    let masked = build.binary(BinaryOp::And, address, mask);
    let offset = build.binary(BinaryOp::Sub, masked, address);
    Some(build.ptr_add(pointer, offset))
}

fn float(build: &mut Builder, name: &str, args: &[Value], result: Type) -> Option<Value> {
    let ty = build.func.ty(args[0]);
    let all_alike = args.iter().all(|&arg| build.func.ty(arg) == ty);
    Some(match (name, args) {
        ("is.fpclass", &[x, classes]) => is_in_classes(build, x, build.func.as_const(classes)?),
        _ if !all_alike => return None,
        ("fptoui.sat", &[x]) if result.is_int() => build.cast(CastOp::FpToUi, x, result),
        ("fptosi.sat", &[x]) if result.is_int() => build.cast(CastOp::FpToSi, x, result),
        ("fabs", &[x]) => build.unary(UnaryOp::FAbs, x),
        ("sqrt", &[x]) => build.unary(UnaryOp::Sqrt, x),
        ("floor", &[x]) => build.unary(UnaryOp::Floor, x),
        ("ceil", &[x]) => build.unary(UnaryOp::Ceil, x),
        ("trunc", &[x]) => build.unary(UnaryOp::FTrunc, x),
        ("rint" | "nearbyint" | "roundeven", &[x]) => build.unary(UnaryOp::RoundEven, x),
        ("canonicalize" | "arithmetic.fence", &[x]) => x,
        // Adding the float just below one half carries exactly the ties and all above them.
        ("round", &[x]) => {
            let almost_half =
                if ty == Type::F32 { build.f32(0.5_f32.next_down()) } else { build.f64(0.5_f64.next_down()) };
            let outward = build.binary(BinaryOp::CopySign, almost_half, x);
            let sum = build.binary(BinaryOp::FAdd, x, outward);
            build.unary(UnaryOp::FTrunc, sum)
        }
        ("minnum" | "minimumnum", &[x, y]) => build.binary(BinaryOp::FMin, x, y),
        ("maxnum" | "maximumnum", &[x, y]) => build.binary(BinaryOp::FMax, x, y),
        ("minimum" | "maximum", &[x, y]) => {
            let chosen = build.binary(if name == "minimum" { BinaryOp::FMin } else { BinaryOp::FMax }, x, y);
            let (has_nan, nan) = (build.fcmp(FloatCond::Uno, x, y), build.binary(BinaryOp::FAdd, x, y));
            build.select(has_nan, nan, chosen)
        }
        ("copysign", &[x, y]) => build.binary(BinaryOp::CopySign, x, y),
        ("fma" | "fmuladd", &[_, _, _]) => build.value(Op::Fma, args, ty),
        _ => return None,
    })
}

/// `llvm.is.fpclass`. Each class is one range of bit patterns.
fn is_in_classes(build: &mut Builder, x: Value, classes: u128) -> Value {
    let ty = build.func.ty(x);
    let int = Type::Int(ty.bits() as u8);
    let least_normal: u128 = if ty == Type::F32 { 1 << 23 } else { 1 << 52 };
    let (sign, infinity) = (ty.sign_bit(), ty.sign_bit() - least_normal);
    let quiet = infinity + least_normal / 2;
    // For each range of magnitudes, the class bit of its positive and of its negative numbers.
    let ranges = [
        (0..1, [6, 5]),
        (1..least_normal, [7, 4]),
        (least_normal..infinity, [8, 3]),
        (infinity..infinity + 1, [9, 2]),
        (infinity + 1..quiet, [0, 0]),
        (quiet..sign, [1, 1]),
    ];
    let bits = build.cast(CastOp::Bitcast, x, int);
    let mut found = build.int(Type::I1, 0);
    for (range, class_bits) in ranges {
        let (tested, start) = match class_bits.map(|bit| classes >> bit & 1 != 0) {
            [false, false] => continue,
            [true, false] => (bits, range.start),
            [false, true] => (bits, sign + range.start),
            [true, true] => (build.binary_const(BinaryOp::And, bits, (sign - 1) as i128), range.start),
        };
        let distance = build.binary_const(BinaryOp::Sub, tested, start as i128);
        let length = build.func.constant(int, range.end - range.start);
        let is_inside = build.icmp(IntCond::Ult, distance, length);
        found = build.binary(BinaryOp::Or, found, is_inside);
    }
    found
}
