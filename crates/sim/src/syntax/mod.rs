//! PTX text as a tree. This layer knows PTX's grammar but no instruction, so it can read the
//! signature of a kernel that the simulator cannot run.

mod body;
mod items;
mod lexer;
mod types;

use rustc_hash::FxHashMap;

pub(crate) use items::parse;
pub(crate) use types::{Space, Type};

use crate::{Dim3, PtxError};

pub(crate) type Parsed<T = ()> = Result<T, PtxError>;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Position {
    pub(crate) line: u32,
    pub(crate) column: u32,
}

impl Position {
    pub(crate) fn error(self, message: impl Into<String>) -> PtxError {
        PtxError { line: self.line, column: self.column, message: message.into() }
    }
}

/// One `.loc` directive.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Loc {
    pub(crate) file: u32,
    pub(crate) line: u32,
    pub(crate) column: u32,
    /// An earlier entry of [`Unit::locs`].
    pub(crate) inlined_at: Option<u32>,
}

/// A whole PTX file.
#[derive(Debug, Default)]
pub(crate) struct Unit {
    pub(crate) variables: Vec<Variable>,
    pub(crate) functions: Vec<Function>,
    pub(crate) symbols: FxHashMap<String, Symbol>,
    pub(crate) files: FxHashMap<u32, String>,
    pub(crate) locs: Vec<Loc>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Symbol {
    Variable(usize),
    Function(usize),
}

#[derive(Clone, Debug)]
pub(crate) struct Variable {
    pub(crate) name: String,
    pub(crate) at: Position,
    pub(crate) space: Space,
    pub(crate) ty: Type,
    pub(crate) size_bytes: u64,
    pub(crate) align_bytes: u64,
    pub(crate) is_extern: bool,
    /// The start of the initial value; the rest is zero.
    pub(crate) bytes: Vec<u8>,
    pub(crate) relocations: Vec<Relocation>,
}

/// An address, or one byte of it, inside an initial value.
#[derive(Clone, Debug)]
pub(crate) struct Relocation {
    pub(crate) at: Position,
    pub(crate) offset_bytes: usize,
    pub(crate) size_bytes: usize,
    pub(crate) name: String,
    pub(crate) addend: i64,
    pub(crate) is_generic: bool,
    pub(crate) shift_bits: u32,
}

#[derive(Debug, Default)]
pub(crate) struct Function {
    pub(crate) name: String,
    pub(crate) at: Position,
    pub(crate) is_kernel: bool,
    pub(crate) has_body: bool,
    /// Each is an `Operand::Own`, or an `Operand::Register` for a `.reg` parameter.
    pub(crate) params: Vec<Operand>,
    pub(crate) results: Vec<Operand>,
    pub(crate) max_block: Option<Dim3>,
    pub(crate) required_block: Option<Dim3>,
    /// The registers that are mentioned, of those that are declared.
    pub(crate) registers: Vec<Register>,
    /// Its `.param` and `.local` variables.
    pub(crate) variables: Vec<Variable>,
    pub(crate) instructions: Vec<Instruction>,
    /// Keyed by the `{ }` scope that holds the label.
    pub(crate) labels: FxHashMap<(u32, String), Label>,
    /// Scope 0 is the outermost, and its own parent.
    pub(crate) scope_parents: Vec<u32>,
}

impl Function {
    pub(crate) fn label(&self, mut scope: u32, name: &str) -> Option<&Label> {
        let mut key = (scope, name.to_owned());
        loop {
            key.0 = scope;
            match self.labels.get(&key) {
                None if scope != 0 => scope = self.scope_parents[scope as usize],
                found => return found,
            }
        }
    }
}

#[derive(Debug)]
pub(crate) struct Register {
    pub(crate) name: String,
    pub(crate) ty: Type,
}

#[derive(Debug)]
pub(crate) enum Label {
    /// The index of the instruction that follows.
    Code(usize),
    BranchTargets(Vec<String>),
    /// The types of a `.callprototype`'s parameters. Calls are checked against the actual callee.
    Prototype(Vec<Type>),
    CallTargets(Vec<String>),
}

#[derive(Debug)]
pub(crate) struct Instruction {
    pub(crate) at: Position,
    pub(crate) loc: Option<u32>,
    pub(crate) scope: u32,
    pub(crate) guard: Option<Operand>,
    /// With its modifiers: `ld.global.u32`.
    pub(crate) opcode: String,
    pub(crate) operands: Vec<Operand>,
}

impl Instruction {
    pub(crate) fn mnemonic(&self) -> &str {
        self.opcode.split('.').next().unwrap_or_default()
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Operand {
    Register(usize),
    /// `!%p`
    Not(usize),
    Literal(Literal),
    /// One of the function's variables, plus a byte offset.
    Own(usize, i64),
    /// One of the module's variables, plus a byte offset.
    Variable(usize, i64),
    /// A label, a function, a special register, or a mistake.
    Name(String),
    /// `_`
    Sink,
    /// `[base + offset]`
    Address(Box<Operand>, i64),
    /// `{a, b}`
    Vector(Vec<Operand>),
    /// `(a, b)`
    List(Vec<Operand>),
    /// `a|b`
    Pair(Box<[Operand; 2]>),
}

impl Operand {
    /// Visits the operands that this one is made of, or itself. The parser bounds the nesting.
    pub(crate) fn each_leaf(&self, visit: &mut impl FnMut(&Operand)) {
        match self {
            Self::Address(base, _) => base.each_leaf(visit),
            Self::Vector(parts) | Self::List(parts) => parts.iter().for_each(|part| part.each_leaf(visit)),
            Self::Pair(parts) => parts.iter().for_each(|part| part.each_leaf(visit)),
            leaf => visit(leaf),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Literal {
    Integer(u64),
    Single(u32),
    Double(u64),
}

impl Literal {
    /// The bits that the literal stands for in an operand of type `ty`, if it can be one.
    pub(crate) fn bits(self, ty: Type) -> Option<u64> {
        match (self, ty) {
            (Self::Integer(_), Type::F32 | Type::F64) => None,
            (Self::Integer(bits), _) => Some(bits),
            (Self::Single(bits), Type::F64) => Some(f64::from(f32::from_bits(bits)).to_bits()),
            (Self::Single(bits), _) if ty.bits() == 32 => Some(bits.into()),
            (Self::Double(bits), Type::F32) => Some((f64::from_bits(bits) as f32).to_bits().into()),
            (Self::Double(bits), _) if ty.bits() == 64 => Some(bits),
            _ => None,
        }
    }
}
