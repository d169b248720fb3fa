//! warpsmith's SSA IR: its data structures, builder, text form, verifier, analyses and reference interpreter.
//!
//! This crate knows nothing of LLVM, of passes or of PTX text. Values that meet at a join are *block parameters*,
//! the textbook's phi. [`Op`] says what each instruction means, and [`evaluate`] defines the arithmetic once, for
//! constant folding and the interpreter alike.

#[macro_use]
mod keywords;

pub mod analysis;
mod builder;
mod compact;
mod entities;
mod function;
mod header;
mod module;
mod op;
mod source;
mod terminator;
mod types;

pub use builder::Builder;
pub use cranelift_entity::EntityRef;
pub use entities::{Block, File, FuncId, Global, Inst, Loc, Name, Slot, SourceType, Value, Variable};
pub use function::{ConstIndex, Def, Function, SlotData};
pub use header::{Header, Inline, Kernel, Linkage, Param};
pub use module::{GlobalData, Module, Relocation, Symbol};
pub use op::{
    Access, ApproxOp, AtomicOp, Atomicity, BinaryOp, CastOp, Effects, Flags, FloatCond, IntCond, MemoryOrder,
    Op, OverflowOp, Scope, Special, Transfer, UnaryOp,
};
pub use source::{Field, FileData, Origin, Position, SourceMap, SourceTypeData, VariableData};
pub use terminator::{Edge, EdgeId, Terminator, Values};
pub use types::{Align, Space, Type};
