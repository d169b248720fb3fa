//! NVVM's intrinsics, under the names of LLVM 14 to 22. Those that no pass needs to understand become inline PTX.

use super::Body;
use warpsmith_ir::{
    Access, Align, AsmEffect, AtomicOp, Atomicity, BarrierVote, BinaryOp, CastOp, Flags, IntCond,
    MemoryOrder, Op, Scope, Special, Type, UnaryOp, Value, Values, WarpOp,
};

const WORD: Type = Type::I32;

/// An intrinsic that is one line of PTX: its name, the text, its effect, and the types of its result and operands.
type Line = (&'static str, &'static str, AsmEffect, &'static [Type], &'static [Type]);

const LINES: &[Line] = {
    use AsmEffect::{Memory, Ordered, Pure};
    use Type::{F32, F64};
    const LONG: Type = Type::I64;
    &[
        ("read.ptx.sreg.dynamic_smem_size", "mov.u32 $0, %dynamic_smem_size;", Pure, &[WORD], &[]),
        ("read.ptx.sreg.total_smem_size", "mov.u32 $0, %total_smem_size;", Pure, &[WORD], &[]),
        ("read.ptx.sreg.lanemask.eq", "mov.u32 $0, %lanemask_eq;", Pure, &[WORD], &[]),
        ("read.ptx.sreg.lanemask.lt", "mov.u32 $0, %lanemask_lt;", Pure, &[WORD], &[]),
        ("read.ptx.sreg.lanemask.le", "mov.u32 $0, %lanemask_le;", Pure, &[WORD], &[]),
        ("read.ptx.sreg.lanemask.gt", "mov.u32 $0, %lanemask_gt;", Pure, &[WORD], &[]),
        ("read.ptx.sreg.lanemask.ge", "mov.u32 $0, %lanemask_ge;", Pure, &[WORD], &[]),
        ("read.ptx.sreg.nsmid", "mov.u32 $0, %nsmid;", Pure, &[WORD], &[]),
        ("read.ptx.sreg.nwarpid", "mov.u32 $0, %nwarpid;", Pure, &[WORD], &[]),
        ("read.ptx.sreg.smid", "mov.u32 $0, %smid;", Ordered, &[WORD], &[]),
        ("read.ptx.sreg.warpid", "mov.u32 $0, %warpid;", Ordered, &[WORD], &[]),
        // A clock is read to time accesses, so they stay on their side of it.
        ("read.ptx.sreg.clock", "mov.u32 $0, %clock;", Memory, &[WORD], &[]),
        ("read.ptx.sreg.clock64", "mov.u64 $0, %clock64;", Memory, &[LONG], &[]),
        ("read.ptx.sreg.globaltimer", "mov.u64 $0, %globaltimer;", Memory, &[LONG], &[]),
        ("nanosleep", "nanosleep.u32 $0;", Memory, &[], &[WORD]),
        ("exit", "exit;", Memory, &[], &[]),
        ("barrier.cta.sync.all", "barrier.sync $0;", Memory, &[], &[WORD]),
        ("barrier.cta.sync.count", "barrier.sync $0, $1;", Memory, &[], &[WORD; 2]),
        ("barrier.cta.arrive.count", "barrier.arrive $0, $1;", Memory, &[], &[WORD; 2]),
        ("prmt", "prmt.b32 $0, $1, $2, $3;", Pure, &[WORD], &[WORD; 3]),
        ("fns", "fns.b32 $0, $1, $2, $3;", Pure, &[WORD], &[WORD; 3]),
        ("sad.i", "sad.s32 $0, $1, $2, $3;", Pure, &[WORD], &[WORD; 3]),
        ("sad.ui", "sad.u32 $0, $1, $2, $3;", Pure, &[WORD], &[WORD; 3]),
        ("mul24.i", "mul24.lo.s32 $0, $1, $2;", Pure, &[WORD], &[WORD; 2]),
        ("mul24.ui", "mul24.lo.u32 $0, $1, $2;", Pure, &[WORD], &[WORD; 2]),
        ("saturate.f", "cvt.sat.f32.f32 $0, $1;", Pure, &[F32], &[F32]),
        ("saturate.d", "cvt.sat.f64.f64 $0, $1;", Pure, &[F64], &[F64]),
        ("isspacep.global", "isspacep.global $0, $1;", Pure, &[Type::I1], &[Type::PTR]),
        ("isspacep.shared", "isspacep.shared $0, $1;", Pure, &[Type::I1], &[Type::PTR]),
        ("isspacep.local", "isspacep.local $0, $1;", Pure, &[Type::I1], &[Type::PTR]),
        ("isspacep.const", "isspacep.const $0, $1;", Pure, &[Type::I1], &[Type::PTR]),
    ]
};

impl Body<'_, '_> {
    /// `name` follows `nvvm.`.
    pub(super) fn nvvm_intrinsic(&mut self, name: &str, args: &[Value], results: &[Type]) -> Option<Values> {
        if let Some(register) = name.strip_prefix("read.ptx.sreg.").and_then(Special::from_keyword) {
            return self.checked(Op::Special(register), args, results);
        }
        // Whether a warp arrives at a barrier together is for the back end to prove.
        let name = match name {
            "barrier.n" | "bar.sync" | "barrier.sync" => "barrier.cta.sync.all".into(),
            "barrier" | "barrier.sync.cnt" => "barrier.cta.sync.count".into(),
            _ => name.replace(".aligned", ""),
        };
        let parts: Vec<&str> = name.split('.').collect();
        let is_first_barrier = args.first().is_some_and(|&id| self.func.as_const(id) == Some(0));
        let fence = |scope| Op::Fence(Atomicity { order: MemoryOrder::SeqCst, scope });
        let op = match parts[..] {
            ["read", "ptx", "sreg", "warpsize"] => {
                return Some(Values::from_slice(&[self.func.constant(WORD, 32)]));
            }
            ["barrier0"] => Op::Barrier,
            ["barrier", "cta", "sync", "all"] if is_first_barrier => {
                return self.checked(Op::Barrier, &args[1..], results);
            }
            ["barrier0", vote] => return self.barrier_vote(vote, args, results),
            ["barrier", "cta", "red", vote, "all"] if is_first_barrier => {
                return self.barrier_vote(vote, &args[1..], results);
            }
            ["membar", "cta"] => fence(Scope::Block),
            ["membar", "gl"] => fence(Scope::Device),
            ["membar", "sys"] => fence(Scope::System),
            ["shfl" | "vote" | "match" | "redux" | "bar" | "activemask", ..] => {
                return self.warp_intrinsic(&parts, args, results);
            }
            ["atomic", ref rest @ ..] => scoped_atomic(rest)?,
            ["ldg" | "ldu", "global", _] => return self.read_only_load(args, results),
            ["mulhi", "i" | "ll" | "s"] => Op::Binary(BinaryOp::SMulHigh),
            ["mulhi", "ui" | "ull" | "us"] => Op::Binary(BinaryOp::UMulHigh),
            ["bitcast", _] => Op::Cast(CastOp::Bitcast),
            ["fmin", "f" | "d"] => Op::Binary(BinaryOp::FMin),
            ["fmax", "f" | "d"] => Op::Binary(BinaryOp::FMax),
            ["fabs"] | ["fabs" | "floor" | "ceil" | "sqrt", "f" | "d"] => {
                Op::Unary(UnaryOp::from_keyword(parts[0])?)
            }
            ["trunc", "f" | "d"] => Op::Unary(UnaryOp::FTrunc),
            ["round", "f" | "d"] => Op::Unary(UnaryOp::RoundEven),
            ["fma", "rn", "f" | "d"] => Op::Fma,
            _ => {
                let types: Vec<Type> = args.iter().map(|&arg| self.func.ty(arg)).collect();
                let (effect, text) = match LINES.iter().find(|line| line.0 == name) {
                    Some(&(_, text, effect, gives, takes)) => {
                        (gives == results && takes == types).then(|| (effect, text.into()))?
                    }
                    None => (
                        AsmEffect::Pure,
                        float_arithmetic(&parts, &types, results)
                            .or_else(|| conversion(&parts, &types, results))?,
                    ),
                };
                return self.ptx(effect, &text, args, results).ok();
            }
        };
        self.checked(op, args, results)
    }

    /// The older intrinsics take and give an `i32` for a truth.
    fn barrier_vote(&mut self, name: &str, args: &[Value], results: &[Type]) -> Option<Values> {
        let vote = match name {
            "and" => BarrierVote::All,
            "or" => BarrierVote::Any,
            "popc" => BarrierVote::Count,
            _ => return None,
        };
        let (&[value], &[result]) = (args, results) else { return None };
        let (mut build, ty) = (self.build(), result);
        (build.func.ty(value).is_int() && ty.is_int()).then_some(())?;
        let zero = build.int(build.func.ty(value), 0);
        let truth = build.icmp(IntCond::Ne, value, zero);
        let outcome = build.value(Op::BarrierVote(vote), &[truth], vote.result());
        Some(Values::from_slice(&[build.resize(outcome, ty)]))
    }

    fn warp_intrinsic(&mut self, parts: &[&str], args: &[Value], results: &[Type]) -> Option<Values> {
        let mut args = Values::from_slice(args);
        let op = match *parts {
            ["shfl", "sync", "idx"] => WarpOp::ShuffleIndex,
            ["shfl", "sync", "up"] => WarpOp::ShuffleUp,
            ["shfl", "sync", "down"] => WarpOp::ShuffleDown,
            ["shfl", "sync", "bfly"] => WarpOp::ShuffleXor,
            ["vote", "all", "sync"] => WarpOp::All,
            ["vote", "any", "sync"] => WarpOp::Any,
            ["vote", "uni", "sync"] => WarpOp::Same,
            ["vote", "ballot", "sync"] => WarpOp::Ballot,
            ["match", "any", "sync"] => WarpOp::MatchAny,
            ["match", "all", "sync"] => WarpOp::MatchAll,
            ["redux", "sync", name] => {
                // Only these have their mask last.
                args.reverse();
                match name {
                    "min" => WarpOp::SMin,
                    "max" => WarpOp::SMax,
                    _ => WarpOp::from_keyword(name).filter(|op| op.reduction().is_some())?,
                }
            }
            ["bar", "warp", "sync"] => WarpOp::Sync,
            ["activemask"] => WarpOp::Active,
            _ => return None,
        };
        if parts[0] != "shfl" && op != WarpOp::MatchAll {
            return self.checked(Op::Warp(op), &args, results);
        }
        // Ours always give a truth as well, and shuffle floats as their bits.
        let is_float = results.first() == Some(&Type::F32);
        if is_float {
            let value = args.get_mut(1).filter(|value| self.func.ty(**value) == Type::F32)?;
            *value = self.build().reinterpret(*value, WORD);
        }
        let mut values = self.checked(Op::Warp(op), &args, &[WORD, Type::I1])?;
        if is_float {
            values[0] = self.build().reinterpret(values[0], Type::F32);
        }
        values.truncate(results.len());
        Some(values)
    }

    fn read_only_load(&mut self, args: &[Value], results: &[Type]) -> Option<Values> {
        let &[pointer, align] = args else { return None };
        let align =
            Align::new(self.func.as_const(align)? as u64).filter(|_| self.func.ty(pointer).is_ptr())?;
        let mut build = self.build();
        let lanes = results.iter().zip(0..).map(|(&ty, lane)| {
            let offset = lane * u64::from(ty.bytes());
            let address = build.field(pointer, offset);
            build.flagged(Op::Load(Access::plain(align.at_offset(offset))), Flags::INVARIANT, &[address], ty)
        });
        Some(lanes.collect())
    }
}

/// As in CUDA, these order nothing else. `min` and `max` are refused: clang uses one name for both signs.
fn scoped_atomic(parts: &[&str]) -> Option<Op> {
    let (name, scope) = match *parts {
        ["load", "add"] => ("fadd", Scope::Device),
        ["load", name, "32"] => (name, Scope::Device),
        ["add", "gen", "f", scope] => ("fadd", if scope == "cta" { Scope::Block } else { Scope::System }),
        [name, "gen", "i", scope] => (name, if scope == "cta" { Scope::Block } else { Scope::System }),
        _ => return None,
    };
    let atomicity = Atomicity { order: MemoryOrder::Relaxed, scope };
    let op = match name {
        "cas" => return Some(Op::CompareSwap(atomicity)),
        "exch" => AtomicOp::Swap,
        _ => AtomicOp::from_keyword(name)?,
    };
    Some(Op::AtomicUpdate(op, atomicity))
}

/// The PTX of an intrinsic such as `div.rz.ftz.f`, which is named after its instruction.
fn float_arithmetic(parts: &[&str], args: &[Type], results: &[Type]) -> Option<String> {
    let parts = parts.strip_suffix(&["f"]).or(parts.strip_suffix(&["d"])).unwrap_or(parts);
    let (&[ty @ (Type::F32 | Type::F64)], [name, mode, flush @ ..]) = (results, parts) else { return None };
    let exists = match (*name, *mode, flush) {
        (_, _, [_, _, ..]) => false,
        (_, _, [word]) if *word != "ftz" => false,
        ("add" | "mul" | "div" | "fma" | "sqrt" | "rcp", "rn" | "rz" | "rm" | "rp", _) => {
            ty == Type::F32 || flush.is_empty()
        }
        ("rsqrt", "approx", _) | ("rcp", "approx", [_]) => true,
        ("sin" | "cos" | "ex2" | "lg2" | "sqrt" | "rcp" | "div", "approx", _) | ("div", "full", _) => {
            ty == Type::F32
        }
        _ => false,
    };
    let (count, operands) = match *name {
        "fma" => (3, "$1, $2, $3"),
        "add" | "mul" | "div" => (2, "$1, $2"),
        _ => (1, "$1"),
    };
    (exists && args == &[ty; 3][..count]).then(|| format!("{}.{ty} $0, {operands};", parts.join(".")))
}

/// The PTX of a conversion such as `f2ui.rn`, or of `d2i.hi` and `lohi.i2d`, which split and join a `double`.
fn conversion(parts: &[&str], args: &[Type], results: &[Type]) -> Option<String> {
    let scalar = |name| match name {
        "f" => Some((Type::F32, "f32")),
        "d" => Some((Type::F64, "f64")),
        "i" => Some((WORD, "s32")),
        "ui" => Some((WORD, "u32")),
        "ll" => Some((Type::I64, "s64")),
        "ull" => Some((Type::I64, "u64")),
        _ => None,
    };
    match (parts, args, results) {
        (["d2i", "lo"], [Type::F64], [WORD]) => Some("mov.b64 {$0, _}, $1;".into()),
        (["d2i", "hi"], [Type::F64], [WORD]) => Some("mov.b64 {_, $0}, $1;".into()),
        (["lohi", ..], [WORD, WORD], [Type::F64]) => Some("mov.b64 $0, {$1, $2};".into()),
        ([name, mode @ ("rn" | "rz" | "rm" | "rp"), flush @ ..], &[arg], &[result]) => {
            let (from, to) = name.split_once('2')?;
            let (from, to) = (scalar(from)?, scalar(to)?);
            let rounds = arg.is_float() != result.is_float() || (arg, result) == (Type::F64, Type::F32);
            let flush = match flush {
                [] => "",
                ["ftz"] if arg == Type::F32 || result == Type::F32 => ".ftz",
                _ => return None,
            };
            let to_integer = if result.is_int() { "i" } else { "" };
            (rounds && (from.0, to.0) == (arg, result))
                .then(|| format!("cvt.{mode}{to_integer}{flush}.{}.{} $0, $1;", to.1, from.1))
        }
        _ => None,
    }
}
