//! The text form, `.wir`. A [`Module`](crate::Module) prints as it with `Display` and parses from it with `FromStr`.
//!
//! Printing renumbers, and leaves out what is unreachable, so printing what was parsed from printed text gives the
//! same text. `docs/ir.md` has the grammar.

mod lexer;
mod parse;
mod parse_body;
mod print;

/// The version of the text form that this release writes. It reads this one and all earlier ones.
const VERSION: u32 = 1;

/// Text that is not a valid module.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{line}:{column}: {message}")]
#[non_exhaustive]
pub struct ParseError {
    /// The line, from 1.
    pub line: u32,
    /// The column in characters, from 1.
    pub column: u32,
    /// What is wrong there.
    pub message: String,
}

use crate::Op;

/// The first word of an instruction.
pub(crate) fn mnemonic(op: Op) -> &'static str {
    match op {
        Op::Binary(op) => op.keyword(),
        Op::Unary(op) => op.keyword(),
        Op::Overflow(op) => op.keyword(),
        Op::Approx(op) => op.keyword(),
        Op::Cast(op) => op.keyword(),
        Op::FunnelLeft => "fshl",
        Op::FunnelRight => "fshr",
        Op::Fma => "fma",
        Op::ICmp(_) => "icmp",
        Op::FCmp(_) => "fcmp",
        Op::Select => "select",
        Op::PtrAdd => "ptr_add",
        Op::Load(_) => "load",
        Op::Store(_) => "store",
        Op::MemCopy(_) => "memcpy",
        Op::MemMove(_) => "memmove",
        Op::MemSet(_) => "memset",
        Op::AtomicLoad(_) => "atomic_load",
        Op::AtomicStore(_) => "atomic_store",
        Op::AtomicUpdate(..) => "atomic_update",
        Op::CompareSwap(_) => "compare_swap",
        Op::Fence(_) => "fence",
        Op::Barrier => "barrier",
        Op::BarrierVote(_) => "barrier_vote",
        Op::Warp(_) => "warp",
        Op::Half(format, _) => format.keyword(),
        Op::Asm(..) => "asm",
        Op::Unroll(_) => "unroll",
        Op::Special(_) => "special",
        Op::Call(_) => "call",
        Op::CallIndirect => "call_indirect",
        Op::Place(_) => "place",
        Op::Assume => "assume",
        Op::LifetimeStart(_) => "lifetime_start",
        Op::LifetimeEnd(_) => "lifetime_end",
    }
}
