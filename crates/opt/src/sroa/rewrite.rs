//! Makes the partitions' slots, and rewrites every access of a split slot in their terms.

use smallvec::SmallVec;
use warpsmith_ir::analysis::{Pointee, SlotUses};
use warpsmith_ir::{
    Access, Align, BinaryOp, Builder, EntityRef, Function, Inst, Loc, Op, Slot, SlotData, Transfer, Type,
    Value,
};

use super::partition::{Fate, Plan};
use crate::flow::Flow;
use crate::indexed::IndexedAccesses;
use crate::pattern::{int_of_bytes, low_mask, offset_like};
use crate::scalars::{as_int, extract, repeat_byte, widen};

/// A partition with its new slot.
#[derive(Clone, Copy)]
struct Piece {
    start: u32,
    end: u32,
    home: Home,
}

#[derive(Clone, Copy)]
enum Home {
    Nowhere,
    Scalar(Slot, Type),
    Memory(Slot),
}

/// Where an access starts.
#[derive(Clone, Copy)]
enum Place<'a> {
    /// At this offset of a slot that is split into these pieces.
    Split(&'a [Piece], u32),
    /// In memory that keeps its shape, at a pointer with this alignment.
    Whole(Value, Align),
}

pub(super) fn rewrite(
    func: &mut Function,
    flow: &Flow,
    uses: &SlotUses,
    indexed: Option<&IndexedAccesses>,
    plans: Vec<Option<Plan>>,
) {
    let pieces = func.slots().zip(plans).map(|(slot, plan)| Some(make_pieces(func, slot, &plan?))).collect();
    let rewriter = Rewriter { uses, indexed, pieces };
    for &block in flow.cfg.order() {
        let insts = std::mem::take(func.insts_mut(block));
        func.insts_mut(block).reserve(insts.len());
        let mut build = Builder::at(func, block, Loc::NONE);
        for inst in insts {
            build.loc = build.func.loc(inst);
            if !rewriter.rewrite_inst(&mut build, inst) {
                build.func.insts_mut(block).push(inst);
            }
        }
    }
    func.resolve_aliases();
}

fn make_pieces(func: &mut Function, slot: Slot, plan: &Plan) -> Vec<Piece> {
    let whole = *func.slot(slot);
    let mut make_slot = |start: u32, end: u32| {
        let mut data: SlotData = whole;
        data.size_bytes = end - start;
        data.align = whole.align.at_offset(start.into());
        data.variable_offset = whole.variable_offset.saturating_add(start);
        func.create_slot(data)
    };
    let pieces = plan.0.iter().map(|partition| {
        let (start, end) = (partition.start, partition.end);
        let home = match partition.fate {
            Fate::Dropped => Home::Nowhere,
            Fate::Scalar(ty) => Home::Scalar(make_slot(start, end), ty),
            Fate::Memory => Home::Memory(make_slot(start, end)),
        };
        Piece { start, end, home }
    });
    pieces.collect()
}

struct Rewriter<'a> {
    uses: &'a SlotUses,
    indexed: Option<&'a IndexedAccesses>,
    pieces: Vec<Option<Vec<Piece>>>,
}

impl Rewriter<'_> {
    fn pieces_of(&self, pointer: Value) -> Option<&[Piece]> {
        self.pieces[self.uses.pointee(pointer).slot()?.index()].as_deref()
    }

    /// Appends what replaces `inst`, or says that it stays.
    fn rewrite_inst(&self, build: &mut Builder, inst: Inst) -> bool {
        let op = build.func.op(inst);
        if let Op::LifetimeStart(slot) | Op::LifetimeEnd(slot) = op {
            let Some(pieces) = &self.pieces[slot.index()] else { return false };
            for piece in pieces {
                if let Home::Scalar(slot, _) | Home::Memory(slot) = piece.home {
                    build.inst(
                        if let Op::LifetimeStart(_) = op {
                            Op::LifetimeStart(slot)
                        } else {
                            Op::LifetimeEnd(slot)
                        },
                        &[],
                        &[],
                    );
                }
            }
            return true;
        }
        if !build.func.args(inst).iter().any(|&arg| self.pieces_of(arg).is_some()) {
            return false;
        }
        let args: SmallVec<[Value; 3]> = build.func.args(inst).into();
        let length = args.get(2).and_then(|&length| build.func.as_const(length));
        match op {
            Op::Load(access) => {
                let result = build.func.result(inst);
                let from = self.place(build, inst, 0, access.align);
                let value = load(build, from, build.func.ty(result));
                build.func.replace(result, value);
            }
            Op::Store(access) => {
                let to = self.place(build, inst, 0, access.align);
                store(build, to, build.func.resolve(args[1]));
            }
            Op::MemSet(access) => match (self.place(build, inst, 0, access.align), length) {
                (to @ Place::Split(..), Some(length)) => fill(build, to, args[1], length as u32),
                (Place::Whole(to, align), _) => {
                    _ = build.inst(Op::MemSet(Access::plain(align)), &[to, args[1], args[2]], &[])
                }
                (Place::Split(..), None) => {}
            },
            Op::MemCopy(transfer) | Op::MemMove(transfer) => {
                match (
                    self.place(build, inst, 0, transfer.to),
                    self.place(build, inst, 1, transfer.from),
                    length,
                ) {
                    (Place::Whole(to, to_align), Place::Whole(from, from_align), _) => {
                        build.inst(with_alignments(op, to_align, from_align), &[to, from, args[2]], &[]);
                    }
                    (to, from, Some(length)) => copy(build, op, to, from, length as u32),
                    _ => {}
                }
            }
            // What is left computes an address in the slot, and nothing uses that any more.
            _ => {}
        }
        true
    }

    /// Where an operand of `inst` points. An access at a run-time offset lies in one piece, and gets a pointer into it;
    /// if that piece is dropped, it gets a place in no piece at all.
    fn place(&self, build: &mut Builder, inst: Inst, operand: usize, align: Align) -> Place<'_> {
        let pointer = build.func.args(inst)[operand];
        let Some(pieces) = self.pieces_of(pointer) else { return Place::Whole(pointer, align) };
        let Some(start) = self.indexed.and_then(|indexed| Some(indexed.at(inst, operand)?.start)) else {
            let Pointee::Exact(_, offset) = self.uses.pointee(pointer) else {
                unreachable!("an access is exact or indexed")
            };
            return Place::Split(pieces, offset as u32);
        };
        let Some(&Piece { start, home: Home::Memory(slot), .. }) =
            pieces.iter().find(|piece| piece.end > start)
        else {
            return Place::Split(&[], 0);
        };
        let moved = offset_like(build, build.func.slot_address(slot), pointer, start);
        Place::Whole(moved, align.min(build.func.slot(slot).align))
    }
}

fn with_alignments(op: Op, to: Align, from: Align) -> Op {
    let transfer = Transfer { to, from, volatile: false };
    if let Op::MemMove(_) = op { Op::MemMove(transfer) } else { Op::MemCopy(transfer) }
}

/// A run of bytes that lies in one piece, or outside split slots.
#[derive(Clone, Copy)]
enum Run {
    Nowhere,
    /// From this byte on of a scalar's slot.
    Scalar(Slot, Type, u32),
    Memory(Value, Align, u32),
}

impl Place<'_> {
    /// The run that starts `skip` bytes on, and how many bytes it can have.
    fn run(self, func: &Function, skip: u32) -> (Run, u32) {
        match self {
            Self::Whole(pointer, align) => (Run::Memory(pointer, align, skip), u32::MAX),
            Self::Split(pieces, offset) => {
                let at = offset + skip;
                let Some(piece) = pieces.get(pieces.partition_point(|piece| piece.end <= at)) else {
                    return (Run::Nowhere, u32::MAX);
                };
                let run = match piece.home {
                    Home::Nowhere => Run::Nowhere,
                    Home::Scalar(slot, ty) => Run::Scalar(slot, ty, at - piece.start),
                    Home::Memory(slot) => {
                        Run::Memory(func.slot_address(slot), func.slot(slot).align, at - piece.start)
                    }
                };
                (run, piece.end - at)
            }
        }
    }

    /// The runs that make up `size_bytes` bytes from here, each with its offset and its size.
    fn runs(self, func: &Function, size_bytes: u32) -> SmallVec<[(Run, u32, u32); 4]> {
        let (mut runs, mut done) = (SmallVec::new(), 0);
        while done < size_bytes {
            let (run, room) = self.run(func, done);
            runs.push((run, done, room.min(size_bytes - done)));
            done += room.min(size_bytes - done);
        }
        runs
    }
}

fn pointer_to(build: &mut Builder, pointer: Value, align: Align, offset: u32) -> (Value, Align) {
    (build.field(pointer, offset.into()), align.at_offset(offset.into()))
}

fn read(build: &mut Builder, run: Run, ty: Type) -> Value {
    match run {
        Run::Nowhere => build.func.undef(ty),
        Run::Scalar(slot, held, offset) => {
            let whole = build.load(held, build.func.slot_address(slot), build.func.slot(slot).align);
            extract(build, whole, offset, ty)
        }
        Run::Memory(pointer, align, offset) => {
            let (pointer, align) = pointer_to(build, pointer, align, offset);
            build.load(ty, pointer, align)
        }
    }
}

fn write(build: &mut Builder, run: Run, value: Value) {
    match run {
        Run::Nowhere => {}
        Run::Scalar(slot, held, offset) => {
            let (pointer, align) = (build.func.slot_address(slot), build.func.slot(slot).align);
            let (size_bytes, mut whole) = (build.func.ty(value).bytes(), value);
            if size_bytes < held.bytes() {
                let old = build.load(held, pointer, align);
                let old = as_int(build, old);
                let kept = build.binary_const(
                    BinaryOp::And,
                    old,
                    !(low_mask(8 * size_bytes) << (8 * offset)) as i128,
                );
                let part = widen(build, value, offset, int_of_bytes(held.bytes()));
                whole = build.binary(BinaryOp::Or, kept, part);
            }
            let whole = build.reinterpret(whole, held);
            build.store(pointer, whole, align);
        }
        Run::Memory(pointer, align, offset) => {
            let (pointer, align) = pointer_to(build, pointer, align, offset);
            build.store(pointer, value, align);
        }
    }
}

fn load(build: &mut Builder, from: Place, ty: Type) -> Value {
    let runs = from.runs(build.func, ty.bytes());
    if let [(run, ..)] = runs[..] {
        return read(build, run, ty);
    }
    let mut whole = None;
    for (run, offset, size_bytes) in runs.into_iter().filter(|(run, ..)| !matches!(run, Run::Nowhere)) {
        let part = read(build, run, int_of_bytes(size_bytes));
        let part = widen(build, part, offset, int_of_bytes(ty.bytes()));
        whole = Some(whole.map_or(part, |whole| build.binary(BinaryOp::Or, whole, part)));
    }
    match whole {
        Some(whole) => build.reinterpret(whole, ty),
        None => build.func.undef(ty),
    }
}

fn store(build: &mut Builder, to: Place, value: Value) {
    let runs = to.runs(build.func, build.func.ty(value).bytes());
    if let [(run, ..)] = runs[..] {
        return write(build, run, value);
    }
    for (run, offset, size_bytes) in runs.into_iter().filter(|(run, ..)| !matches!(run, Run::Nowhere)) {
        let part = extract(build, value, offset, int_of_bytes(size_bytes));
        write(build, run, part);
    }
}

fn fill(build: &mut Builder, to: Place, byte: Value, size_bytes: u32) {
    let byte = build.func.resolve(byte);
    for (run, _, size_bytes) in to.runs(build.func, size_bytes) {
        match run {
            Run::Nowhere => {}
            Run::Scalar(_, held, _) => {
                let value = repeat_byte(
                    build,
                    byte,
                    if held.bytes() == size_bytes { held } else { int_of_bytes(size_bytes) },
                );
                write(build, run, value);
            }
            Run::Memory(pointer, align, offset) => {
                let (pointer, align) = pointer_to(build, pointer, align, offset);
                let length = build.int(Type::I64, size_bytes.into());
                build.inst(Op::MemSet(Access::plain(align)), &[pointer, byte, length], &[]);
            }
        }
    }
}

fn copy(build: &mut Builder, op: Op, to: Place, from: Place, size_bytes: u32) {
    let mut steps: SmallVec<[(Run, Run, u32); 8]> = SmallVec::new();
    let mut done = 0;
    while done < size_bytes {
        let ((target, room), (source, available)) = (to.run(build.func, done), from.run(build.func, done));
        let step = room.min(available).min(size_bytes - done);
        steps.push((target, source, step));
        done += step;
    }
    // A move up within one slot must start at the top, or it would overwrite what it has yet to read.
    if let (Place::Split(targets, to), Place::Split(sources, from)) = (to, from)
        && std::ptr::eq(targets, sources)
        && to > from
    {
        steps.reverse();
    }
    for (target, source, size_bytes) in steps {
        let whole_type = |run| match run {
            Run::Scalar(_, ty, _) if ty.bytes() == size_bytes => Some(ty),
            _ => None,
        };
        match (target, source) {
            (Run::Nowhere, _) | (Run::Memory(..), Run::Nowhere) => {}
            (Run::Memory(to, to_align, to_offset), Run::Memory(from, from_align, from_offset)) => {
                let (to, to_align) = pointer_to(build, to, to_align, to_offset);
                let (from, from_align) = pointer_to(build, from, from_align, from_offset);
                let length = build.int(Type::I64, size_bytes.into());
                build.inst(with_alignments(op, to_align, from_align), &[to, from, length], &[]);
            }
            _ => {
                let ty =
                    whole_type(source).or(whole_type(target)).unwrap_or_else(|| int_of_bytes(size_bytes));
                let value = read(build, source, ty);
                write(build, target, value);
            }
        }
    }
}
