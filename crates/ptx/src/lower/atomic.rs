//! Atomic operations. What `atom` lacks (updates of halves, `nand`, float minima) is a compare-and-swap loop, which
//! for a byte works on the enclosing word.

use warpsmith_ir::{
    self as ir, Access, Align, AtomicOp, Atomicity, BinaryOp, Inst, IntCond, MemoryOrder, Space, Type,
};

use super::memory::Place;
use super::{Lowering, Val};
use crate::abi::passed_classes;
use crate::machine::Sign::{Signed, Unsigned};
use crate::machine::{Atom, Class, End, FloatOp, Jump, Mode, Node, Nodes, Op, low_mask};

#[derive(Clone, Copy)]
enum Action {
    Load,
    Store(Node),
    Update(AtomicOp, Node),
    /// The expected value and the new one.
    CompareSwap(Node, Node),
}

impl Lowering<'_> {
    pub(super) fn atomic(&mut self, inst: Inst, atomicity: Atomicity) {
        let (args, result) = (self.func.args(inst), self.func.results(inst).next());
        let ty = self.func.ty(result.unwrap_or_else(|| args[1]));
        if ty.bits() > 64 {
            return self.unsupported("an atomic operation on more than 64 bits");
        }
        let operands: Nodes = args[1..].iter().map(|&arg| self.stored(arg).low()).collect();
        let action = match self.func.op(inst) {
            ir::Op::AtomicLoad(_) => Action::Load,
            ir::Op::AtomicStore(_) => Action::Store(operands[0]),
            ir::Op::AtomicUpdate(op, _) => Action::Update(op, operands[0]),
            _ => Action::CompareSwap(operands[0], operands[1]),
        };
        let place = Place { mode: Mode::Plain, ..self.place(args[0], Access::plain(Align::of(ty))) };
        let old = match place.space {
            Space::Global | Space::Shared => self.shared_atomic(place, action, ty, atomicity),
            Space::Generic => self.generic_atomic(place, action, ty, atomicity),
            _ => self.private_atomic(place, action, ty),
        };
        result.into_iter().for_each(|result| self.define(result, Val::One(old)));
    }

    /// `atom` faults on local memory, so an address that may be local is tested first.
    fn generic_atomic(&mut self, place: Place, action: Action, ty: Type, atomicity: Atomicity) -> Node {
        let is_local = self.b.pure(Op::IsLocal, Class::Pred, &[place.address]);
        let (local, other) = (self.b.create_block([]), self.b.create_block([]));
        let join = self.b.create_block([passed_classes(ty)[0]]);
        self.b.end(End::Branch(is_local, [local.into(), other.into()]));
        self.b.begin_side(local);
        let old = self.private_atomic(place, action, ty);
        self.b.end(End::Jump(Jump { target: join, args: Nodes::from_slice(&[old]) }));
        self.b.begin_side(other);
        let old = self.shared_atomic(place, action, ty, atomicity);
        self.b.end(End::Jump(Jump { target: join, args: Nodes::from_slice(&[old]) }));
        self.b.begin(join);
        self.b.param(join, 0)
    }

    /// No other thread writes the memory, so plain accesses do.
    fn private_atomic(&mut self, place: Place, action: Action, ty: Type) -> Node {
        let old = self.load(place, ty.bytes()).low();
        if !matches!(action, Action::Load) {
            let new = self.updated(action, old, ty);
            self.store(place, Val::One(new), ty.bytes());
        }
        old
    }

    /// What memory holds after the action, zero-extended.
    fn updated(&mut self, action: Action, old: Node, ty: Type) -> Node {
        let binary = |this: &mut Self, op, operand| {
            this.int_binary(op, Val::One(old), Val::One(operand), ty.bits()).low()
        };
        let new = match action {
            Action::Load => old,
            Action::Store(new) | Action::Update(AtomicOp::Swap, new) => new,
            Action::CompareSwap(expected, new) => {
                let matches = self.compare(IntCond::Eq, Val::One(old), Val::One(expected), ty.bits());
                self.b.select(matches, new, old)
            }
            Action::Update(op, operand) if op.is_float() => {
                let op = match op {
                    AtomicOp::FMin => FloatOp::Min,
                    AtomicOp::FMax => FloatOp::Max,
                    _ => FloatOp::Add,
                };
                self.b.pure(Op::Float(op), self.b.class(old), &[old, operand])
            }
            Action::Update(op @ (AtomicOp::Inc | AtomicOp::Dec), limit) => {
                // Below zero lies the greatest number, which no limit exceeds.
                let next = self.b.add_const(old, if op == AtomicOp::Inc { 1 } else { u64::MAX });
                let (tested, restart) =
                    if op == AtomicOp::Inc { (old, self.b.like(old, 0)) } else { (next, limit) };
                let wraps = self.compare(IntCond::Uge, Val::One(tested), Val::One(limit), ty.bits());
                self.b.select(wraps, restart, next)
            }
            Action::Update(AtomicOp::Nand, operand) => {
                let both = self.b.and(old, operand);
                self.b.not(both)
            }
            Action::Update(op, operand) => {
                let op = BinaryOp::from_keyword(op.keyword())
                    .expect("the other updates are named after their operation");
                binary(self, op, operand)
            }
        };
        self.b.extend(Unsigned, new, ty.bits())
    }

    /// An atomic operation on memory that other threads see. A store gives a stand-in for the old value.
    fn shared_atomic(&mut self, place: Place, action: Action, ty: Type, mut atomicity: Atomicity) -> Node {
        if atomicity.order == MemoryOrder::SeqCst {
            self.b.emit(Op::Fence(atomicity), Class::Void, &[]);
            atomicity.order = MemoryOrder::AcqRel;
        }
        let ordered = |kept| {
            let order = if [kept, MemoryOrder::AcqRel].contains(&atomicity.order) {
                kept
            } else {
                MemoryOrder::Relaxed
            };
            Place { mode: Mode::Atomic(order, atomicity.scope), ..place }
        };
        let (atom, inputs): (_, &[Node]) = match action {
            Action::Load => {
                return self.load(ordered(MemoryOrder::Acquire), ty.bytes().next_power_of_two()).low();
            }
            Action::Store(new) if ty.bytes().is_power_of_two() => {
                self.store(ordered(MemoryOrder::Release), Val::One(new), ty.bytes());
                return new;
            }
            Action::CompareSwap(expected, new) if ty.bits() == 16 => {
                (Atom::CompareSwapHalf, &[expected, new])
            }
            _ if !matches!(ty.bits(), 32 | 64) => return self.atomic_loop(place, action, ty, atomicity),
            Action::CompareSwap(expected, new) => (Atom::CompareSwap, &[expected, new]),
            Action::Update(AtomicOp::Sub, operand) => (Atom::Add, &[self.b.neg(operand)]),
            Action::Update(op, operand) if let Some(atom) = native(op, ty) => (atom, &[operand]),
            _ => return self.atomic_loop(place, action, ty, atomicity),
        };
        self.atom(atom, place, inputs, atomicity)
    }

    fn atom(&mut self, atom: Atom, place: Place, operands: &[Node], atomicity: Atomicity) -> Node {
        let address = self.b.materialise(place.address);
        let inputs: Nodes = std::iter::once(address).chain(operands.iter().copied()).collect();
        self.b.emit(Op::Atomic(atom, place.space, atomicity), self.b.class(operands[0]), &inputs)
    }

    fn atomic_loop(&mut self, place: Place, action: Action, ty: Type, atomicity: Atomicity) -> Node {
        let class = passed_classes(ty)[0];
        let (swap, word_bytes) =
            if ty.bytes() == 2 { (Atom::CompareSwapHalf, 2) } else { (Atom::CompareSwap, class.bits() / 8) };
        let (address, shift) = if place.align >= word_bytes.min(4) {
            (place.address, self.b.word(0))
        } else {
            let low = self.b.low(place.address);
            let byte = self.b.and_const(low, 3);
            (self.b.and_const(place.address, !3), self.b.shl_by(byte, 3))
        };
        let mode = Mode::Atomic(MemoryOrder::Relaxed, atomicity.scope);
        let word = Place { address, align: word_bytes, mode, ..place };
        let field = self.b.constant(class, low_mask(8 * ty.bytes()));
        let field = self.b.shl(field, shift);
        let others = if word_bytes == ty.bytes() { self.b.constant(class, 0) } else { self.b.not(field) };
        let first = self.load(word, word.align).low();
        let (retry, done) = (self.b.create_block([class]), self.b.create_block([]));
        self.b.end(End::Jump(Jump { target: retry, args: Nodes::from_slice(&[first]) }));

        self.b.begin_side(retry);
        let guess = self.b.param(retry, 0);
        let old = self.b.shr(Unsigned, guess, shift);
        let new = self.updated(action, old, ty);
        let (kept, placed) = (self.b.and(guess, others), self.b.shl(new, shift));
        let replacement = self.b.or(kept, placed);
        let found = self.atom(swap, word, &[guess, replacement], atomicity);
        let lost = self.b.compare(IntCond::Ne, found, guess);
        self.b
            .end(End::Branch(lost, [Jump { target: retry, args: Nodes::from_slice(&[found]) }, done.into()]));
        self.b.begin_side(done);
        old
    }
}

fn native(op: AtomicOp, ty: Type) -> Option<Atom> {
    Some(match op {
        AtomicOp::Swap => Atom::Swap,
        AtomicOp::Add => Atom::Add,
        AtomicOp::FAdd => Atom::FloatAdd,
        AtomicOp::Inc if ty == Type::I32 => Atom::Inc,
        AtomicOp::Dec if ty == Type::I32 => Atom::Dec,
        AtomicOp::And => Atom::And,
        AtomicOp::Or => Atom::Or,
        AtomicOp::Xor => Atom::Xor,
        AtomicOp::UMin => Atom::Min(Unsigned),
        AtomicOp::UMax => Atom::Max(Unsigned),
        AtomicOp::SMin => Atom::Min(Signed),
        AtomicOp::SMax => Atom::Max(Signed),
        _ => return None,
    })
}
