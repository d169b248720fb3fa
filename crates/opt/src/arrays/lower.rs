//! Breaks every access of the arrays that move into aligned loads and stores of at most one unit each, and hands
//! those to the array's new home.

use smallvec::SmallVec;
use warpsmith_ir::analysis::{Pointee, SlotUses};
use warpsmith_ir::{
    Align, BinaryOp, Builder, Edge, EntityRef, Function, Inst, IntCond, Loc, Op, Type, Value,
};

use super::registers::Registers;
use super::shared::Shared;
use super::split::Split;
use crate::flow::Flow;
use crate::indexed::IndexedAccesses;
use crate::pattern::{Pattern, int_of_bytes};
use crate::scalars::{extract, repeat_byte, widen};

/// A copy or a fill of up to this many pieces is written out; a longer one is a loop.
const MAX_STRAIGHT: u32 = 64;

/// A copy of up to this many pieces holds them all in registers, and so need not ask which way it overlaps.
const MAX_HELD: u32 = 8;

pub(super) enum Home {
    Registers(Registers),
    Shared(Shared),
    Split(Split),
}

/// A byte offset into an array.
#[derive(Clone, Copy)]
pub(super) struct Offset {
    /// An `i32` to add to `constant`. It is a multiple of `stride`.
    pub(super) variable: Option<Value>,
    pub(super) constant: i64,
    pub(super) stride: u32,
    /// The sum lies in `first..=last`.
    pub(super) first: u32,
    pub(super) last: u32,
}

impl Offset {
    /// The whole offset, as an `i32`.
    pub(super) fn value(&self, build: &mut Builder) -> Value {
        match self.variable {
            Some(variable) => build.binary_const(BinaryOp::Add, variable, self.constant.into()),
            None => build.int(Type::I32, self.constant.into()),
        }
    }
}

/// One end of an access.
#[derive(Clone, Copy)]
enum Place<'a> {
    /// In an array that moves. Nothing from `end` on is touched.
    Array {
        home: &'a Home,
        offset: Offset,
        end: u32,
    },
    Memory(Value),
}

pub(super) struct Lowering<'a> {
    pub(super) uses: &'a SlotUses,
    pub(super) indexed: &'a IndexedAccesses,
    /// By slot.
    pub(super) homes: &'a [Option<Home>],
}

impl<'a> Lowering<'a> {
    pub(super) fn rewrite(&self, func: &mut Function, flow: &Flow) {
        let mut replaced = Vec::new();
        for &block in flow.cfg.order() {
            let (terminator, loc) = (std::mem::take(func.terminator_mut(block)), func.terminator_loc(block));
            let insts = std::mem::take(func.insts_mut(block));
            let mut build = Builder::at(func, block, Loc::NONE);
            for inst in insts {
                build.loc = build.func.loc(inst);
                self.rewrite_inst(&mut build, inst, &mut replaced);
            }
            build.loc = loc;
            build.terminate(terminator);
        }
        replaced.into_iter().for_each(|(old, new)| func.replace(old, new));
        func.resolve_aliases();
    }

    fn home(&self, pointer: Value) -> Option<&'a Home> {
        self.homes[self.uses.pointee(pointer).slot()?.index()].as_ref()
    }

    fn rewrite_inst(&self, build: &mut Builder, inst: Inst, replaced: &mut Vec<(Value, Value)>) {
        let (mut op, args): (Op, SmallVec<[Value; 3]>) = (build.func.op(inst), build.func.args(inst).into());
        if let Op::LifetimeStart(slot) | Op::LifetimeEnd(slot) = &mut op {
            match self.homes.get(slot.index()) {
                Some(Some(Home::Registers(registers))) => return registers.reset(build),
                Some(Some(Home::Split(split))) => {
                    *slot = split.tail;
                    build.func.set_op(inst, op);
                }
                _ => {}
            }
        }
        if !args.iter().any(|&arg| self.home(arg).is_some()) {
            return build.func.insts_mut(build.block).push(inst);
        }
        match op {
            Op::Load(access) => {
                let (result, from) = (build.func.result(inst), self.place(build, inst, 0));
                replaced.push((result, load(build, from, access.align, build.func.ty(result))));
            }
            Op::Store(access) => {
                let to = self.place(build, inst, 0);
                store(build, to, access.align, args[1]);
            }
            Op::MemSet(access) => {
                let to = self.place(build, inst, 0);
                for_each_piece(build, args[2], piece_bytes(&[to], access.align), None, |build, step, ty| {
                    let (value, to) = (repeat_byte(build, args[1], ty), to.advanced(build, step, ty));
                    to.write(build, value);
                });
            }
            Op::MemCopy(transfer) | Op::MemMove(transfer) => {
                let (to, from) = (self.place(build, inst, 0), self.place(build, inst, 1));
                let piece_bytes = piece_bytes(&[to, from], transfer.to.min(transfer.from));
                let short =
                    build.func.as_const(args[2]).filter(|&bytes| bytes <= (MAX_HELD * piece_bytes).into());
                if let Some(size_bytes) = short {
                    return move_at_once(build, (to, from), size_bytes as u32, piece_bytes);
                }
                let goes_down = match (to, from) {
                    (
                        Place::Array { home, offset: to, .. },
                        Place::Array { home: other, offset: from, .. },
                    ) if std::ptr::eq(home, other) => {
                        let (to, from) = (to.value(build), from.value(build));
                        Some(build.icmp(IntCond::Ugt, to, from))
                    }
                    _ => None,
                };
                for_each_piece(build, args[2], piece_bytes, goes_down, |build, step, ty| {
                    let (to, from) = (to.advanced(build, step, ty), from.advanced(build, step, ty));
                    let value = from.read(build, ty);
                    to.write(build, value);
                });
            }
            // What is left computes an address in the array, and nothing uses that any more.
            _ => {}
        }
    }

    fn place(&self, build: &mut Builder, inst: Inst, operand: usize) -> Place<'a> {
        let pointer = build.func.args(inst)[operand];
        let Some(home) = self.home(pointer) else { return Place::Memory(pointer) };
        let (address, access) = (build.func.address_of(pointer), self.indexed.at(inst, operand));
        let narrow = |build: &mut Builder, term| build.resize(term, Type::I32);
        let terms: SmallVec<[Value; 2]> =
            address.terms.iter().map(|&(term, _)| narrow(build, term)).collect();
        let variable = terms.into_iter().reduce(|sum, term| build.binary(BinaryOp::Add, sum, term));
        let end = access.map_or(u32::MAX, |access| access.end);
        let offset = match (self.uses.pointee(pointer), access) {
            (Pointee::Exact(_, at), _) => Offset {
                variable: None,
                constant: at.into(),
                stride: 1 << 31,
                first: at as u32,
                last: at as u32,
            },
            (_, Some(access)) => {
                // The variable must be a multiple of the stride, and a large constant must wrap along with it.
                let start = i64::from(access.start);
                let can_stay_apart = address.offset.unsigned_abs() < 1 << 16
                    && (address.offset - start) % i64::from(access.stride) == 0;
                let constant = if can_stay_apart { address.offset } else { start };
                let variable = variable.map(|sum| {
                    build.binary_const(BinaryOp::Add, sum, address.offset.wrapping_sub(constant).into())
                });
                Offset { variable, constant, stride: access.stride, first: access.start, last: access.last }
            }
            _ => unreachable!("an access to an array is exact or indexed"),
        };
        Place::Array { home, offset, end }
    }
}

/// How far into an access one piece lies.
#[derive(Clone, Copy)]
enum Step {
    Constant(u32),
    /// An `i32`, which is a multiple of the piece's size.
    Variable(Value),
}

impl Place<'_> {
    fn advanced(self, build: &mut Builder, step: Step, piece: Type) -> Self {
        match (self, step) {
            (Self::Memory(pointer), Step::Constant(bytes)) => {
                Self::Memory(build.field(pointer, bytes.into()))
            }
            (Self::Memory(pointer), Step::Variable(bytes)) => {
                let bytes = build.resize(bytes, Type::I64);
                Self::Memory(build.ptr_add(pointer, bytes))
            }
            (Self::Array { home, offset, end }, Step::Constant(bytes)) => {
                let (first, last) = (offset.first + bytes, offset.last + bytes);
                Self::Array {
                    home,
                    offset: Offset { constant: offset.constant + i64::from(bytes), first, last, ..offset },
                    end,
                }
            }
            (Self::Array { home, offset, end }, Step::Variable(bytes)) => {
                let variable = Some(
                    offset.variable.map_or(bytes, |variable| build.binary(BinaryOp::Add, variable, bytes)),
                );
                let stride = crate::indexed::gcd(offset.stride.into(), piece.bytes().into()) as u32;
                Self::Array {
                    home,
                    offset: Offset { variable, stride, last: end.saturating_sub(piece.bytes()), ..offset },
                    end,
                }
            }
        }
    }

    fn read(self, build: &mut Builder, ty: Type) -> Value {
        match self {
            Self::Memory(pointer) => build.load(ty, pointer, Align::of(ty)),
            Self::Array { home: Home::Registers(registers), offset, .. } => registers.read(build, offset, ty),
            Self::Array { home: Home::Shared(shared), offset, .. } => {
                let pointer = shared.address(build, offset);
                build.load(ty, pointer, Align::of(ty))
            }
            Self::Array { home: Home::Split(split), offset, .. } => split
                .access(build, offset, Some(ty), |build, pointer| {
                    Some(build.load(ty, pointer, Align::of(ty)))
                })
                .expect("a load gives a value"),
        }
    }

    fn write(self, build: &mut Builder, value: Value) {
        let ty = build.func.ty(value);
        match self {
            Self::Memory(pointer) => build.store(pointer, value, Align::of(ty)),
            Self::Array { home: Home::Registers(registers), offset, .. } => {
                registers.write(build, offset, value)
            }
            Self::Array { home: Home::Shared(shared), offset, .. } => {
                let pointer = shared.address(build, offset);
                build.store(pointer, value, Align::of(ty));
            }
            Self::Array { home: Home::Split(split), offset, .. } => {
                split.access(build, offset, None, |build, pointer| {
                    build.store(pointer, value, Align::of(ty));
                    None
                });
            }
        }
    }
}

/// The largest piece that lies in one unit of each array, wherever an access with this alignment starts.
fn piece_bytes(places: &[Place], align: Align) -> u32 {
    let limits = places.iter().filter_map(|place| match place {
        Place::Array { home: Home::Registers(registers), .. } => Some(registers.unit_bytes()),
        Place::Array { home: Home::Shared(shared) | Home::Split(Split { head: shared, .. }), .. } => {
            Some(shared.unit_bytes)
        }
        Place::Memory(_) => None,
    });
    let offsets = places.iter().filter_map(|place| match place {
        Place::Array { offset, .. } => Some(1 << (offset.first | offset.stride).trailing_zeros()),
        Place::Memory(_) => None,
    });
    limits.chain(offsets).fold(align.bytes(), u32::min)
}

/// Pieces of at most `piece_bytes` that make up `size_bytes`, each aligned to its size.
fn pieces(size_bytes: u32, piece_bytes: u32) -> impl Iterator<Item = (u32, Type)> {
    let size_at = move |done: u32| {
        (done < size_bytes).then(|| (done, piece_bytes.min(1 << (size_bytes - done).ilog2())))
    };
    std::iter::successors(size_at(0), move |&(done, bytes)| size_at(done + bytes))
        .map(|(done, bytes)| (done, int_of_bytes(bytes)))
}

fn load(build: &mut Builder, from: Place, align: Align, ty: Type) -> Value {
    let piece_bytes = piece_bytes(&[from], align);
    if ty.bits() == 8 * ty.bytes().next_power_of_two() && ty.bytes() <= piece_bytes {
        return from.read(build, ty);
    }
    let mut whole = build.int(int_of_bytes(ty.bytes()), 0);
    for (done, piece) in pieces(ty.bytes(), piece_bytes) {
        let part = from.advanced(build, Step::Constant(done), piece).read(build, piece);
        let part = widen(build, part, done, int_of_bytes(ty.bytes()));
        whole = build.binary(BinaryOp::Or, whole, part);
    }
    build.reinterpret(whole, ty)
}

fn store(build: &mut Builder, to: Place, align: Align, value: Value) {
    let (ty, piece_bytes) = (build.func.ty(value), piece_bytes(&[to], align));
    if ty.bits() == 8 * ty.bytes().next_power_of_two() && ty.bytes() <= piece_bytes {
        return to.write(build, value);
    }
    for (done, piece) in pieces(ty.bytes(), piece_bytes) {
        let part = extract(build, value, done, piece);
        to.advanced(build, Step::Constant(done), piece).write(build, part);
    }
}

/// Reads every piece before it writes any.
fn move_at_once(build: &mut Builder, (to, from): (Place, Place), size_bytes: u32, piece_bytes: u32) {
    let read = |(done, ty)| from.advanced(build, Step::Constant(done), ty).read(build, ty);
    let values: SmallVec<[Value; 8]> = pieces(size_bytes, piece_bytes).map(read).collect();
    for ((done, ty), value) in pieces(size_bytes, piece_bytes).zip(values) {
        to.advanced(build, Step::Constant(done), ty).write(build, value);
    }
}

/// Has `body` handle each piece of `length` bytes: from the top down if `goes_down` holds, and otherwise upward.
fn for_each_piece(
    build: &mut Builder,
    length: Value,
    piece_bytes: u32,
    goes_down: Option<Value>,
    mut body: impl FnMut(&mut Builder, Step, Type),
) {
    let constant = build.func.as_const(length).and_then(|bytes| u32::try_from(bytes).ok());
    if let (Some(size_bytes), None) =
        (constant.filter(|&bytes| bytes <= MAX_STRAIGHT * piece_bytes), goes_down)
    {
        return pieces(size_bytes, piece_bytes).for_each(|(done, ty)| body(build, Step::Constant(done), ty));
    }
    let scale = build.func.with_constant(BinaryOp::Shl, length).map(|(_, amount)| amount.min(4) as u32);
    let factor = build.func.with_constant(BinaryOp::Mul, length).map(|(_, factor)| factor.trailing_zeros());
    let piece_bytes =
        piece_bytes.min(1 << constant.map(u32::trailing_zeros).or(scale).or(factor).unwrap_or(0).min(4));
    let (length, zero) = (build.resize(length, Type::I32), build.int(Type::I32, 0));
    let ((head, [done]), (copy, []), (exit, [])) =
        (build.create_block([Type::I32]), build.create_block([]), build.create_block([]));
    build.jump(head, &[zero]);
    build.block = head;
    let is_left = build.icmp(IntCond::Ult, done, length);
    build.branch(is_left, Edge::from(copy), Edge::from(exit));
    build.block = copy;
    let next = build.binary_const(BinaryOp::Add, done, piece_bytes.into());
    let step = goes_down.map_or(done, |goes_down| {
        let from_top = build.binary(BinaryOp::Sub, length, next);
        build.select(goes_down, from_top, done)
    });
    body(build, Step::Variable(step), int_of_bytes(piece_bytes));
    build.jump(head, &[next]);
    build.block = exit;
}
