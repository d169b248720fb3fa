//! What a module keeps in `.local`, in the source's terms. Nothing here refers back to the module.

mod accesses;
mod counted;
mod declared;
mod list;

use std::fmt;

pub use declared::{Declared, DeclaredVariable};
pub(crate) use list::Lister;
use warpsmith_ir::analysis::EscapeKind;
use warpsmith_ir::{Loc, Origin, Position, SourceMap, SourceType};

use crate::{MovedArray, Remedy};

/// What one kernel keeps in `.local`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct KernelLocals {
    /// The kernel's name in the module.
    pub name: String,
    /// Its name in the PTX, which differs only if PTX does not allow the other.
    pub ptx_name: String,
    /// The bound on its block size.
    pub max_threads: Option<u32>,
    /// The `.local` bytes of one thread: the frames along the deepest chain of calls, with each recursive function
    /// counted once. Slots that are never live together share bytes, so this can be less than their sum.
    pub local_bytes: u64,
    /// The kernel may reach a recursive function, so there may be more frames than `local_bytes` counts.
    pub recursive: bool,
    /// The slots of the kernel, then those of every function that it may call.
    pub slots: Vec<LocalSlot>,
    /// The indexed arrays of those functions that the optimiser kept out of `.local`.
    pub moved: Vec<MovedArray>,
}

/// One slot in `.local`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LocalSlot {
    /// The variable down to the field that the slot holds (`walker.visits`), or the slot's name in the IR.
    pub variable: String,
    /// The whole variable (`walker`).
    pub root_variable: String,
    /// Where in the whole variable the slot starts.
    pub variable_offset: u32,
    /// The source has no such name.
    pub temporary: bool,
    /// The source type of `variable`.
    pub type_name: Option<String>,
    /// The slot's size.
    pub size_bytes: u32,
    /// The symbol of the function whose frame holds it.
    pub function: String,
    /// That function's name in the PTX.
    pub ptx_function: String,
    /// Where in that frame.
    pub frame_offset: u32,
    /// Where the variable is declared.
    pub declaration: Trace,
    /// What keeps it in memory.
    pub cause: Cause,
    /// Where that happens.
    pub cause_trace: Trace,
    /// The function that the address is passed to, if the cause is a direct call.
    pub callee: Option<Callee>,
    /// Why the optimiser left it here, if it is an array that it could have moved.
    pub reason: Option<String>,
    /// What would let the optimiser move it.
    pub remedy: Option<Remedy>,
    /// The shared memory that each thread's arrays get in a kernel with a usual block size, if it is such an array.
    pub shared_share_bytes: Option<u32>,
    /// The type of the whole variable.
    pub layout: Option<Layout>,
    /// The source says that it belongs in `.local`.
    pub accepted: bool,
    /// What may read or write it, in its function and in those that its address is passed to.
    pub accesses: Vec<Access>,
    /// Its address goes where it cannot be followed, so there may be more accesses.
    pub has_unseen_accesses: bool,
    /// Whether the lanes of a warp may reach different parts of it in one access, if that is known.
    pub lanes_differ: Option<bool>,
    /// With [`line_info`](crate::Options::line_info), the lines of the PTX that make those accesses, from 1.
    pub ptx_lines: Vec<u32>,
}

/// A load, store, copy or fill of a slot. The copies that a partly unrolled loop has of one are one.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Access {
    /// It reads the slot.
    pub reads: bool,
    /// It writes the slot.
    pub writes: bool,
    /// Where in the slot it starts, if that is constant.
    pub offset: Option<u32>,
    /// How many bytes it touches, if that is constant.
    pub size_bytes: Option<u32>,
    /// Only loop counters make its offset, so the lanes of a warp agree on it.
    pub is_counted: bool,
    /// How many loops are around it, those around the calls that lead there included.
    pub loop_depth: u32,
    /// With [`line_info`](crate::Options::line_info), where it is in the source.
    pub place: Option<Place>,
}

impl Access {
    /// Is its offset or its length known only at run time?
    pub fn is_indexed(&self) -> bool {
        self.offset.is_none() || self.size_bytes.is_none()
    }
}

/// A source type, as far as its own fields.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Layout {
    /// The type as the source writes it.
    pub name: String,
    /// Its size.
    pub size_bytes: u64,
    /// The name and the bytes of each field of a struct or a tuple.
    pub fields: Vec<(String, std::ops::Range<u64>)>,
}

impl Layout {
    fn new(source: &SourceMap, ty: SourceType) -> Self {
        let data = &source.types[ty];
        let fields = data.fields.iter().map(|field| {
            (field.name.clone(), field.offset..field.offset.saturating_add(source.types[field.ty].size_bytes))
        });
        Self { name: data.name.clone(), size_bytes: data.size_bytes, fields: fields.collect() }
    }
}

/// A load or a store in a function's text that may reach `.local`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Site {
    pub(crate) text_offset: usize,
    pub(crate) loc: Loc,
    pub(crate) writes: bool,
}

pub(crate) fn count_lines(text: &str) -> u32 {
    text.bytes().filter(|&byte| byte == b'\n').count() as u32
}

/// A function that receives a slot's address.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Callee {
    /// Its name in the source, or else its symbol.
    pub name: String,
    /// Whose code it is, if that is known.
    pub origin: Option<Origin>,
    /// It is marked `#[inline(never)]`.
    pub never_inline: bool,
    /// It has no body in this module.
    pub imported: bool,
}

/// Why a slot is in `.local`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Cause {
    /// Nothing keeps it there, but no pass promoted it.
    NotOptimised,
    /// An access at a constant offset lies outside it.
    OutOfBounds,
    /// Its address is compared.
    AddressCompared,
    /// A run-time choice is made between its address and another.
    AddressMerged,
    /// It is accessed at an offset known only at run time.
    DynamicIndex,
    /// It is accessed atomically.
    Atomic,
    /// It is accessed by a volatile operation.
    Volatile,
    /// Its address is cast to an integer.
    AddressCast,
    /// Its address is stored or returned.
    AddressStored,
    /// Its address is passed to a call.
    PassedToCall,
    /// Its address is passed to a recursive function.
    Recursion,
    /// It was pinned there on request.
    Pinned,
}

impl Cause {
    /// The cause that an escape is, whoever the callee.
    fn of(escape: Option<EscapeKind>) -> Self {
        match escape {
            None => Self::NotOptimised,
            Some(EscapeKind::OutOfBounds) => Self::OutOfBounds,
            Some(EscapeKind::Compared) => Self::AddressCompared,
            Some(EscapeKind::Merged) => Self::AddressMerged,
            Some(EscapeKind::DynamicIndex) => Self::DynamicIndex,
            Some(EscapeKind::Atomic) => Self::Atomic,
            Some(EscapeKind::Volatile) => Self::Volatile,
            Some(EscapeKind::AddressCast) => Self::AddressCast,
            Some(EscapeKind::PassedToCall(_)) => Self::PassedToCall,
            Some(_) => Self::AddressStored,
        }
    }

    /// The cause's stable name in reports.
    pub fn keyword(self) -> &'static str {
        match self {
            Self::NotOptimised => "not-optimised",
            Self::OutOfBounds => "out-of-bounds",
            Self::AddressCompared => "address-compared",
            Self::AddressMerged => "address-merged",
            Self::DynamicIndex => "dynamic-index",
            Self::Atomic => "atomic",
            Self::Volatile => "volatile",
            Self::AddressCast => "address-cast",
            Self::AddressStored => "address-stored",
            Self::PassedToCall => "passed-to-call",
            Self::Recursion => "recursion",
            Self::Pinned => "pinned",
        }
    }
}

/// A place in a source file.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Place {
    /// The file's path.
    pub file: String,
    /// The line, from 1.
    pub line: u32,
    /// The column in characters, from 1; 0 if it is not known.
    pub column: u32,
    /// The source name of the function around it.
    pub function: Option<String>,
    /// Whose code it is.
    pub origin: Origin,
}

impl Place {
    fn new(source: &SourceMap, position: Position) -> Self {
        let file = &source.files[position.file];
        Self {
            file: file.path.clone(),
            line: position.line,
            column: position.column,
            function: position.function.map(|name| source.name(name).into()),
            origin: file.origin,
        }
    }

    pub(crate) fn of(source: &SourceMap, loc: Loc) -> Option<Self> {
        source.user_position(loc).map(|position| Self::new(source, position))
    }
}

impl fmt::Display for Place {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}:{}", self.file, self.line)?;
        if self.column > 0 { write!(out, ":{}", self.column) } else { Ok(()) }
    }
}

/// A place with the calls that lead there: those inlined, and others as far as it takes to reach the user's code.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Trace {
    /// The code's own place, then that of each call, outward. Empty without debug information.
    pub frames: Vec<Place>,
}

impl Trace {
    pub(crate) fn new(source: &SourceMap, loc: Loc) -> Self {
        Self { frames: source.frames(loc).map(|position| Place::new(source, position)).collect() }
    }

    /// The place to show: the innermost of the frames that are nearest to the user.
    pub fn user_place(&self) -> Option<&Place> {
        self.frames.iter().min_by_key(|place| place.origin)
    }
}
