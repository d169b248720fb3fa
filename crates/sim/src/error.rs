//! What can go wrong, from reading the text to the last instruction.

use std::fmt;

use crate::Dim3;

/// Why a module did not load or a launch did not finish.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The text is malformed, or uses something that the simulator lacks.
    #[error(transparent)]
    Ptx(#[from] PtxError),
    /// The launch was refused before it began.
    #[error("{0}")]
    Launch(String),
    /// An allocation or a copy by the host was refused.
    #[error("{0}")]
    Memory(String),
    /// A thread stopped the launch.
    #[error(transparent)]
    Fault(#[from] Box<Fault>),
}

/// A complaint about a place in the PTX text.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("PTX line {line}, column {column}: {message}")]
#[non_exhaustive]
pub struct PtxError {
    /// Counted from 1.
    pub line: u32,
    /// Counted from 1, in bytes.
    pub column: u32,
    /// What is wrong there.
    pub message: String,
}

/// The place in the source that `.file` and `.loc` give for an instruction.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SourcePosition {
    /// The path as `.file` spells it.
    pub file: String,
    /// Counted from 1.
    pub line: u32,
    /// Counted from 1, or 0 if unknown.
    pub column: u32,
}

impl fmt::Display for SourcePosition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)?;
        if self.column != 0 { write!(f, ":{}", self.column) } else { Ok(()) }
    }
}

/// The ways in which a thread can stop a launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FaultKind {
    /// It ran `trap`.
    Trap,
    /// It used an address outside every buffer and variable of the state space.
    OutOfBounds,
    /// It used an address that is no multiple of the access's size.
    Misaligned,
    /// It wrote to `.const` memory or to a kernel parameter, or used an atomic on `.local`.
    Forbidden,
    /// It gave an instruction a value for which the ISA defines nothing, such as a bad call target.
    InvalidOperand,
    /// It waits for threads that will never come.
    Deadlock,
    /// It is at a barrier or a shuffle that a thread which is named there went round.
    SkippedBarrier,
    /// A value that was never written decided where it goes or what it accesses.
    Uninitialised,
    /// It and another thread used the same memory, one of them to change it, in no certain order.
    Race,
    /// Its block came back to a state that it had been in before.
    EndlessLoop,
    /// Its block went past [`Limits::max_steps`](crate::Limits::max_steps).
    StepLimit,
    /// It went past [`Limits::stack_bytes`](crate::Limits::stack_bytes).
    StackOverflow,
    /// It went past [`Limits::max_call_depth`](crate::Limits::max_call_depth), or a fixed limit on memory.
    Resources,
}

/// A stopped launch. Of several faults, this is the first one of the lowest block.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Fault {
    /// What sort of thing happened.
    pub kind: FaultKind,
    /// What happened, in words.
    pub message: String,
    /// The kernel that was launched.
    pub kernel: String,
    /// The block's index in the grid.
    pub block: Dim3,
    /// The thread's index in its block.
    pub thread: Dim3,
    /// The instruction's line in the PTX text.
    pub ptx_line: u32,
    /// The instruction's place in the source, if the PTX has line information.
    pub source: Option<SourcePosition>,
    /// The places into which that code was inlined, innermost first.
    pub inlined_at: Vec<SourcePosition>,
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.message)?;
        if let Some(source) = &self.source {
            write!(f, "\n  at {source}")?;
        }
        for caller in &self.inlined_at {
            write!(f, "\n  inlined at {caller}")?;
        }
        let Self { kernel, block, thread, ptx_line, .. } = self;
        write!(f, "\n  in kernel `{kernel}`, block {block}, thread {thread}, PTX line {ptx_line}")
    }
}

impl std::error::Error for Fault {}

/// A fault on its way up: each level adds what it knows about the place.
#[derive(Debug)]
pub(crate) struct Stop {
    pub(crate) kind: FaultKind,
    pub(crate) message: String,
    /// The lane, until the block turns it into the thread's linear index.
    pub(crate) thread: u32,
    /// An index into the program's origins.
    pub(crate) origin: u32,
}

pub(crate) type Running<T = ()> = Result<T, Box<Stop>>;

impl Stop {
    /// Blames the lowest of `lanes`.
    #[cold]
    pub(crate) fn new(kind: FaultKind, lanes: u32, origin: u32, message: String) -> Box<Self> {
        Box::new(Self { kind, message, thread: lanes.trailing_zeros() % 32, origin })
    }

    /// Ends a block because a lower one has faulted. Never reported, since the lower fault wins.
    pub(crate) fn overtaken() -> Box<Self> {
        Self::new(FaultKind::Trap, 1, 0, String::new())
    }
}

/// "1 byte", "2 bytes".
pub(crate) fn count(number: u64, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
