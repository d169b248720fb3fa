//! warpsmith's SSA IR: its data structures, builder, text form, verifier, analyses and reference interpreter.
//!
//! This crate knows nothing of LLVM, of passes or of PTX text. Values that meet at a join are *block parameters*,
//! the textbook's phi. [`Op`] says what each instruction means, and [`evaluate`] defines the arithmetic once, for
//! constant folding and the interpreter alike.
//!
//! A kernel that writes each thread's index, built, checked and run:
//!
//! ```
//! use warpsmith_ir::{Align, BinaryOp, Builder, Function, Header, Interpreter, Module, Special, Type, verify};
//!
//! let mut func = Function::new(Header::kernel("iota", &[Type::PTR]));
//! let mut build = Builder::new(&mut func);
//! let thread = build.special(Special::ThreadX);
//! let index = build.resize(thread, Type::I64);
//! let offset = build.binary_const(BinaryOp::Mul, index, 4);
//! let element = build.ptr_add(build.param(0), offset);
//! build.store(element, thread, Align::of(Type::I32));
//! build.ret(&[]);
//!
//! let mut module = Module::new();
//! let kernel = module.functions.push(func);
//! verify(&module)?;
//!
//! let mut interpreter = Interpreter::new(&module, 1000)?;
//! let out = interpreter.allocate(&[0; 12])?;
//! interpreter.launch(kernel, [1, 1, 1], [3, 1, 1], &[out.into()])?;
//! assert_eq!(interpreter.bytes(out, 12)?, [0, 0, 0, 0, 1, 0, 0, 0, 2, 0, 0, 0]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#[macro_use]
mod keywords;

pub mod analysis;
mod asm;
mod builder;
mod collective;
mod compact;
mod entities;
mod eval;
mod function;
mod half;
mod header;
mod interpret;
mod module;
mod op;
mod source;
mod terminator;
mod text;
mod types;
mod verify;

pub use asm::{AsmEffect, AsmPart};
pub use builder::Builder;
pub use collective::{BarrierVote, WarpOp};
pub use cranelift_entity::EntityRef;
pub use entities::{Block, File, FuncId, Global, Inst, Loc, Name, Slot, SourceType, Value, Variable};
pub use eval::evaluate;
pub use function::{ConstIndex, Def, Function, SlotData};
pub use half::{HalfFormat, HalfOp};
pub use header::{Header, Inline, Kernel, Linkage, Param};
pub use interpret::{Fault, Interpreter};
pub use module::{GlobalData, Module, Relocation, Symbol};
pub use op::{
    Access, ApproxOp, AtomicOp, Atomicity, BinaryOp, CastOp, Effects, Flags, FloatCond, IntCond, MemoryOrder,
    Op, OverflowOp, Placement, Scope, Special, Transfer, UnaryOp,
};
pub use source::{Field, FileData, Origin, Position, SourceMap, SourceTypeData, VariableData};
pub use terminator::{Edge, EdgeId, Terminator, Values};
pub use text::ParseError;
pub use types::{Align, Space, Type};
pub use verify::{VerifyError, verify, verify_function};
