//! Turns one function's IR into machine code, in a single walk in the order of the final text.
//!
//! Legalisation happens here. An `i1` is a predicate. Any other integer sits in the smallest of one 32-bit
//! register, one 64-bit register and two of them, and the bits above its width are garbage: an operation that would
//! see them extends first, which the builder skips when it knows them.

mod asm;
mod atomic;
mod call;
mod clean;
mod collective;
mod control;
mod copy;
mod divide;
mod float;
mod half;
mod integer;
mod memory;
mod offset;
mod switch;
mod uniform;
mod wide;

use warpsmith_ir::analysis::{Cfg, DominatorTree};
use warpsmith_ir::{
    self as ir, BinaryOp, CastOp, Def, EntityRef, Flags, FuncId, Function, Inst, IntCond, Space, Special,
    Symbol, Type, Value,
};

use crate::abi::classes;
use crate::frame::Frame;
use crate::machine::{Address, Builder, Class, Code, FloatOp, Mode, Node, Op, Sign, Test, low_mask};
use crate::spaces::Pointer;
use crate::{Context, Error, ErrorKind, globals};

/// The registers of one IR value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Val {
    One(Node),
    /// The low and the high half of more than 64 bits.
    Two(Node, Node),
}

impl Val {
    /// The only register, or the lower one.
    fn low(self) -> Node {
        let (Self::One(low) | Self::Two(low, _)) = self;
        low
    }

    fn nodes(self) -> impl Iterator<Item = Node> {
        let high = if let Self::Two(_, high) = self { Some(high) } else { None };
        std::iter::once(self.low()).chain(high)
    }

    /// Takes as many nodes as a value of type `ty` has.
    fn take(ty: Type, nodes: &mut impl Iterator<Item = Node>) -> Self {
        let mut next = || nodes.next().expect("there is a node for each register");
        if ty.bits() > 64 { Self::Two(next(), next()) } else { Self::One(next()) }
    }
}

struct Lowering<'a> {
    context: &'a Context<'a>,
    id: FuncId,
    func: &'a Function,
    frame: &'a Frame,
    cfg: &'a Cfg,
    tree: &'a DominatorTree,
    /// The block being lowered.
    block: ir::Block,
    /// The blocks that wish their loop not to be unrolled.
    rolled: Vec<ir::Block>,
    b: Builder<'a>,
    /// The registers of each result and parameter lowered so far.
    values: Vec<Option<Val>>,
    /// The values that are used as more than an address to access or to offset.
    materialised: Vec<bool>,
    /// For a pointer that is only accessed, in shared or local memory: a 32-bit base and an addend.
    short_addresses: Vec<Option<(Node, u32)>>,
    /// The narrow values that are expected to have zeros above their width. For a parameter, every edge sees to it.
    clean: Vec<bool>,
    /// The frame's address, hidden from ptxas, if a slot is pinned.
    pinned_frame: Option<Node>,
    /// The blocks that the threads of a block reach together; found when a barrier first asks.
    uniform_blocks: Option<Vec<bool>>,
    /// The first thing that could not be lowered. The walk goes on with a stand-in, and is thrown away.
    error: Option<Error>,
}

pub(crate) fn lower_function(context: &Context, id: FuncId, cfg: &Cfg, frame: &Frame) -> Result<Code, Error> {
    let func = &context.module.functions[id];
    let tree = DominatorTree::new(cfg);
    let order = control::lay_out(func, cfg, &tree);
    let inst_count = order.iter().map(|&block| func.insts(block).len() + func.params(block).len()).sum();
    let mut lowering = Lowering {
        context,
        id,
        func,
        frame,
        cfg,
        tree: &tree,
        block: ir::Block::ENTRY,
        rolled: Vec::new(),
        b: Builder::new(&tree, inst_count),
        values: vec![None; func.value_count()],
        materialised: offset::find_materialised(func, &order),
        short_addresses: vec![None; func.value_count()],
        clean: clean::find_clean(func, &order),
        pinned_frame: None,
        uniform_blocks: None,
        error: None,
    };
    lowering.blocks(&order);
    lowering.error.map_or(Ok(lowering.b.code), Err)
}

impl Lowering<'_> {
    fn unsupported(&mut self, what: &'static str) {
        let loc = if self.b.loc == ir::Loc::NONE { self.func.header.loc } else { self.b.loc };
        let error = || ErrorKind::Unsupported(what).at(self.context.module, Symbol::Function(self.id), loc);
        self.error.get_or_insert_with(error);
    }

    fn constant(&mut self, ty: Type, bits: u128) -> Val {
        match *classes(ty) {
            [class] => Val::One(self.b.constant(class, bits as u64)),
            _ => Val::Two(
                self.b.constant(Class::B64, bits as u64),
                self.b.constant(Class::B64, (bits >> 64) as u64),
            ),
        }
    }

    fn val(&mut self, value: Value) -> Val {
        if let Some(val) = self.values[value.index()] {
            return val;
        }
        // An address is computed where it is used, so it cannot be remembered for the whole function.
        match self.func.def(value) {
            Def::Slot(slot) => {
                let pinned = self.pinned_frame.filter(|_| self.func.slot(slot).pinned);
                let base = pinned.unwrap_or_else(|| self.address_of(Address::Frame, self.frame.align));
                let offset = self.frame.offset(slot).expect("a slot in use has a place");
                Val::One(self.b.add_const(base, offset.into()))
            }
            Def::Global(global) => {
                let align = globals::declared_align(&self.context.module.globals[global]);
                Val::One(self.address_of(Address::Global(global), align))
            }
            Def::Function(func) => Val::One(self.address_of(Address::Function(func), 1)),
            _ => {
                // Undefined bits are zeros: a register that is never written would be live from the entry.
                let val = self.constant(self.func.ty(value), self.func.as_const(value).unwrap_or(0));
                self.values[value.index()] = Some(val);
                val
            }
        }
    }

    fn node(&mut self, value: Value) -> Node {
        self.val(value).low()
    }

    fn address_of(&mut self, address: Address, align: u32) -> Node {
        let node = self.b.pure(Op::AddressOf(address), Class::B64, &[]);
        self.b.promise(node, !u64::from(align - 1))
    }

    fn pointer(&self, value: Value) -> Pointer {
        self.context.spaces.of(self.context.module, self.id, value)
    }

    /// A pointer as an address in `space`.
    fn address_in(&mut self, value: Value, space: Space) -> Node {
        let (node, from) = (self.node(value), self.pointer(value).space);
        if from != space && (from == Space::Param || space == Space::Param) {
            self.unsupported(
                "the address of a by-value kernel parameter as a value; copy it to a variable first",
            );
        }
        if self.func.def(value) == Def::Undef { node } else { self.b.convert_address(node, from, space) }
    }

    /// A value as memory and other modules hold it: a pointer is in the space that its type says.
    fn exported(&mut self, value: Value) -> Val {
        match self.func.ty(value) {
            Type::Ptr(space) => Val::One(self.address_in(value, space)),
            _ => self.val(value),
        }
    }

    /// A value as `target` holds it.
    fn flowing_into(&mut self, value: Value, target: Value) -> Val {
        match self.func.ty(value) {
            Type::Ptr(_) => Val::One(self.address_in(value, self.pointer(target).space)),
            _ => self.val(value),
        }
    }

    /// A value in ordinary registers, which a predicate is not.
    fn in_register(&mut self, val: Val) -> Val {
        match val {
            Val::One(pred) if self.b.class(pred) == Class::Pred => Val::One(self.b.truth_to_word(pred)),
            _ => val,
        }
    }

    fn int(&mut self, value: Value) -> Val {
        let val = self.val(value);
        self.in_register(val)
    }

    /// Gives a value its registers. An `i1` may come in an ordinary one.
    fn define(&mut self, value: Value, mut val: Val) {
        if self.func.ty(value) == Type::I1 && self.b.class(val.low()) != Class::Pred {
            val = Val::One(self.b.word_to_truth(val.low()));
        }
        self.values[value.index()] = Some(val);
    }

    fn inst(&mut self, inst: Inst) {
        let (func, args) = (self.func, self.func.args(inst));
        self.b.loc = func.loc(inst);
        let val = match func.op(inst) {
            ir::Op::Binary(op) if op.is_float() => Val::One(self.float_binary(op, args[0], args[1])),
            ir::Op::Binary(op) => self.binary(op, args[0], args[1]),
            ir::Op::Unary(op) if op.is_float() => Val::One(self.float_unary(op, args[0])),
            ir::Op::Unary(op) => {
                let operand = self.int(args[0]);
                self.int_unary(op, operand, func.ty(args[0]).bits())
            }
            ir::Op::Overflow(op) => {
                let (a, b) = (self.int(args[0]), self.int(args[1]));
                let (wrapped, overflowed) = self.overflow(op, a, b, func.ty(args[0]).bits());
                func.results(inst).skip(1).for_each(|flag| self.define(flag, Val::One(overflowed)));
                wrapped
            }
            op @ (ir::Op::FunnelLeft | ir::Op::FunnelRight) => {
                let (high, low, amount) = (self.int(args[0]), self.int(args[1]), self.node(args[2]));
                self.funnel(op == ir::Op::FunnelLeft, high, low, amount, func.ty(args[0]).bits())
            }
            ir::Op::Fma => Val::One(self.float(FloatOp::Fma, args)),
            ir::Op::Approx(op) => Val::One(self.float(FloatOp::Approx(op), args)),
            ir::Op::Half(format, op) => Val::One(self.half(format, op, args)),
            ir::Op::ICmp(cond) => Val::One(self.icmp(cond, args[0], args[1])),
            ir::Op::FCmp(cond) => {
                let operands = [self.node(args[0]), self.node(args[1])];
                Val::One(self.b.pure(Op::Compare(Test::Float(cond)), Class::Pred, &operands))
            }
            ir::Op::Select => {
                let [if_true, if_false] =
                    [args[1], args[2]].map(|arm| self.flowing_into(arm, func.result(inst)));
                let pred = self.node(args[0]);
                self.select(pred, if_true, if_false)
            }
            ir::Op::Cast(op) => self.cast(op, func.flags(inst), args[0], func.result(inst)),
            ir::Op::PtrAdd => Val::One(self.ptr_add(args[0], args[1], func.result(inst))),
            ir::Op::Special(register) => Val::One(self.special(register)),
            ir::Op::Load(access) => {
                let mut place = self.short_place(args[0], access);
                if func.flags(inst).contains(Flags::INVARIANT)
                    && (place.space, place.mode) == (Space::Global, Mode::Plain)
                {
                    place.mode = Mode::ReadOnly;
                }
                self.load(place, func.ty(func.result(inst)).bytes())
            }
            _ => return self.effect(inst),
        };
        self.define(func.result(inst), val);
    }

    fn effect(&mut self, inst: Inst) {
        let args = self.func.args(inst);
        match self.func.op(inst) {
            ir::Op::Store(access) => {
                let (place, val) = (self.short_place(args[0], access), self.stored(args[1]));
                self.store(place, val, self.func.ty(args[1]).bytes());
            }
            ir::Op::MemCopy(transfer) => self.copy(transfer, args, false),
            ir::Op::MemMove(transfer) => self.copy(transfer, args, true),
            ir::Op::MemSet(access) => self.fill(access, args),
            ir::Op::AtomicLoad(atomicity)
            | ir::Op::AtomicStore(atomicity)
            | ir::Op::AtomicUpdate(_, atomicity)
            | ir::Op::CompareSwap(atomicity) => self.atomic(inst, atomicity),
            ir::Op::Fence(atomicity) => _ = self.b.emit(Op::Fence(atomicity), Class::Void, &[]),
            ir::Op::Barrier => self.barrier(inst, None),
            ir::Op::BarrierVote(vote) => self.barrier(inst, Some(vote)),
            ir::Op::Warp(op) => self.warp(inst, op),
            ir::Op::Asm(effect, text) => self.inline_ptx(inst, effect, text),
            ir::Op::Unroll(1) => self.rolled.push(self.block),
            ir::Op::Unroll(_) => {}
            ir::Op::Call(callee) => self.call(inst, Some(callee)),
            ir::Op::CallIndirect => self.call(inst, None),
            ir::Op::Assume | ir::Op::Place(_) | ir::Op::LifetimeStart(_) | ir::Op::LifetimeEnd(_) => {}
            op => unreachable!("every operation has a lowering, but {op:?} has none"),
        }
    }

    fn binary(&mut self, op: BinaryOp, left: Value, right: Value) -> Val {
        let (a, b) = match op {
            BinaryOp::And | BinaryOp::Or | BinaryOp::Xor => (self.val(left), self.val(right)),
            _ => (self.int(left), self.int(right)),
        };
        self.int_binary(op, a, b, self.func.ty(left).bits())
    }

    fn icmp(&mut self, mut cond: IntCond, left: Value, right: Value) -> Node {
        let ty = self.func.ty(left);
        if ty == Type::I1 && matches!(cond, IntCond::Eq | IntCond::Ne) {
            let (a, b) = (self.node(left), self.node(right));
            let differ = self.b.xor(a, b);
            return if cond == IntCond::Eq { self.b.not(differ) } else { differ };
        }
        let (a, b) = if !ty.is_ptr() {
            (self.int(left), self.int(right))
        } else if self.pointer(left).space == self.pointer(right).space {
            // A pointer just below a window's start is a negative offset into it.
            if !matches!(self.pointer(left).space, Space::Generic | Space::Global) {
                cond = match cond {
                    IntCond::Ult => IntCond::Slt,
                    IntCond::Ule => IntCond::Sle,
                    IntCond::Ugt => IntCond::Sgt,
                    IntCond::Uge => IntCond::Sge,
                    other => other,
                };
            }
            (self.val(left), self.val(right))
        } else {
            (self.exported(left), self.exported(right))
        };
        self.compare(cond, a, b, ty.bits())
    }

    fn cast(&mut self, op: CastOp, flags: Flags, value: Value, result: Value) -> Val {
        let (from, to) = (self.func.ty(value), self.func.ty(result));
        match op {
            CastOp::Bitcast | CastOp::IntToPtr => self.val(value),
            CastOp::PtrToInt => self.exported(value),
            CastOp::SpaceCast => self.flowing_into(value, result),
            CastOp::Trunc => {
                let val = self.val(value);
                let val = self.resize(Sign::Unsigned, val, to.bits());
                if to == Type::I1
                    && flags.contains(Flags::NO_UNSIGNED_WRAP)
                    && self.b.bits(val.low()).fits(Sign::Unsigned, from.bits())
                {
                    return Val::One(self.b.compare_const(IntCond::Ne, val.low(), 0));
                }
                val
            }
            CastOp::SExt if from == Type::I1 => {
                let (pred, ones, zero) =
                    (self.node(value), self.constant(to, u128::MAX), self.constant(to, 0));
                self.select(pred, ones, zero)
            }
            CastOp::ZExt | CastOp::SExt => {
                let (sign, val) = (Sign::new(op == CastOp::SExt), self.int(value));
                let val = self.extend(sign, val, from.bits());
                self.resize(sign, val, to.bits())
            }
            _ => self.float_cast(op, value, to),
        }
    }

    fn special(&mut self, register: Special) -> Node {
        let most_threads =
            self.func.header.kernel.and_then(|kernel| kernel.max_threads).unwrap_or(1024).max(1);
        let greatest: u32 = match register {
            Special::ThreadX | Special::ThreadY | Special::ThreadZ => most_threads - 1,
            Special::BlockSizeX | Special::BlockSizeY | Special::BlockSizeZ => most_threads,
            Special::BlockY | Special::BlockZ | Special::GridSizeY | Special::GridSizeZ => 0xffff,
            Special::BlockX | Special::GridSizeX => 0x7fff_ffff,
            Special::Lane => 31,
            _ => u32::MAX,
        };
        let node = self.b.pure(Op::Special(register), Class::B32, &[]);
        self.b.promise(node, low_mask(32 - greatest.leading_zeros()).max(1))
    }
}
