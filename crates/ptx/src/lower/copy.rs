//! `memcpy`, `memmove` and `memset`: straight-line code when short, and loops otherwise.
//!
//! Bytes move in elements of at most a word, so that each side can later be merged into the widest vectors that its
//! own alignment allows.

use warpsmith_ir::{Access, IntCond, Space, Transfer, Value};

use super::memory::Place;
use super::{Lowering, Val};
use crate::machine::{Class, End, Jump, Node, Nodes, Sign};

/// Up to this many elements need no loop.
const STRAIGHT_ELEMENTS: u64 = 64;
/// How many elements are loaded before they are stored, which bounds the registers that a copy takes.
const BATCH_ELEMENTS: u64 = 8;
/// The same for overlapping ranges, where it has to be all of them.
const OVERLAPPING_ELEMENTS: u64 = 16;
/// What one turn of a loop of known length moves.
const LOOP_ELEMENTS: u64 = 16;

#[derive(Clone, Copy)]
enum Source {
    Memory(Place),
    /// A word with the same byte four times.
    Pattern(Node),
}

#[derive(Clone, Copy)]
struct Move {
    to: Place,
    from: Source,
}

impl Move {
    fn map(self, mut change: impl FnMut(Place) -> Place) -> Self {
        let to = change(self.to);
        Self {
            to,
            from: if let Source::Memory(from) = self.from { Source::Memory(change(from)) } else { self.from },
        }
    }

    fn after(self, bytes: u64) -> Self {
        self.map(|place| place.after(bytes))
    }

    fn align(self) -> u64 {
        u64::from(if let Source::Memory(from) = self.from {
            from.align.min(self.to.align)
        } else {
            self.to.align
        })
    }

    fn element_bytes(self) -> u64 {
        self.align().min(4)
    }
}

impl Lowering<'_> {
    pub(super) fn copy(&mut self, transfer: Transfer, args: &[Value], may_overlap: bool) {
        let to = self.place(args[0], Access { align: transfer.to, volatile: transfer.volatile });
        let from = self.place(args[1], Access { align: transfer.from, volatile: transfer.volatile });
        let (job, length) = (Move { to, from: Source::Memory(from) }, self.node(args[2]));
        let may_overlap =
            may_overlap && (to.space == from.space || [to.space, from.space].contains(&Space::Generic));
        match self.b.code.as_const(length) {
            _ if !may_overlap => self.move_forward(job, length),
            // The last bytes may need two smaller elements.
            Some(bytes) if bytes <= OVERLAPPING_ELEMENTS * job.element_bytes() => {
                self.move_straight(job, bytes, OVERLAPPING_ELEMENTS + 2);
            }
            _ => self.move_either_way(job, from, length),
        }
    }

    pub(super) fn fill(&mut self, access: Access, args: &[Value]) {
        let (to, byte, length) = (self.place(args[0], access), self.node(args[1]), self.node(args[2]));
        let pattern = match self.b.code.as_const(byte) {
            Some(byte) => self.b.word(u32::from(byte as u8) * 0x0101_0101),
            None if to.align == 1 => byte,
            None => self.permute(byte, 0),
        };
        self.move_forward(Move { to, from: Source::Pattern(pattern) }, length);
    }

    fn move_forward(&mut self, job: Move, length: Node) {
        if let Some(bytes) = self.b.code.as_const(length) {
            let step = LOOP_ELEMENTS * job.element_bytes();
            let looped =
                if bytes <= STRAIGHT_ELEMENTS * job.element_bytes() { 0 } else { bytes - bytes % step };
            let (distance, stride) = (self.b.like(length, looped), self.b.like(length, step));
            self.move_in_loop(job, step, stride, distance);
            return self.move_straight(job.after(looped), bytes - looped, BATCH_ELEMENTS);
        }
        // Whole aligned steps first, then what the length's low bits leave.
        let (step, unit) = (job.align(), self.unit_bytes(job, length));
        let (bulk, stride) = (self.b.and_const(length, !(step - 1)), self.b.like(length, step));
        self.move_in_loop(job, step, stride, bulk);
        let (rest, stride) = (self.b.and_const(length, step - 1), self.b.like(length, unit));
        let job = job.map(|place| Place { address: self.b.add(place.address, bulk), ..place });
        self.move_in_loop(job, unit, stride, rest);
    }

    /// The largest step that divides the length and keeps both sides aligned.
    fn unit_bytes(&self, job: Move, length: Node) -> u64 {
        1 << (self.b.bits(length).possible | job.align()).trailing_zeros()
    }

    /// One loop, which runs down from the end if the destination is above the source.
    fn move_either_way(&mut self, job: Move, from: Place, length: Node) {
        let space = if job.to.space == from.space { from.space } else { Space::Generic };
        let [to, from] =
            [job.to, from].map(|place| self.b.convert_address(place.address, place.space, space));
        let (unit, downward) = (self.unit_bytes(job, length), self.b.compare(IntCond::Ugt, to, from));
        let (step, zero) = (self.b.like(length, unit), self.b.like(length, 0));
        let last = self.b.sub(length, step);
        let start = self.b.select(downward, last, zero);
        let [stride, distance] = [step, length].map(|upward| {
            let negated = self.b.neg(upward);
            self.b.select(downward, negated, upward)
        });
        let job = job.map(|place| Place { address: self.b.add(place.address, start), ..place });
        self.move_in_loop(job, unit, stride, distance);
    }

    /// Moves `step` bytes and goes on by `stride`, until the addresses have moved by `distance`.
    fn move_in_loop(&mut self, job: Move, step: u64, stride: Node, distance: Node) {
        let has_work = self.b.compare_const(IntCond::Ne, distance, 0);
        if self.b.code.as_const(has_work) == Some(0) {
            return;
        }
        let mut starts = Nodes::new();
        job.map(|place| {
            starts.push(place.address);
            place
        });
        let stop = self.b.add(job.to.address, distance);
        let (body, after) = (self.b.create_block(starts.iter().map(|_| Class::B64)), self.b.create_block([]));
        self.branch(has_work, Jump { target: body, args: starts }, after.into());

        self.b.begin_side(body);
        let mut cursors = Nodes::new();
        let turn = job.map(|place| {
            let address = self.b.param(body, cursors.len() as u32);
            cursors.push(address);
            Place { address, align: place.align.min(step as u32), ..place }
        });
        self.move_straight(turn, step, BATCH_ELEMENTS);
        let next: Nodes = cursors.iter().map(|&cursor| self.b.add(cursor, stride)).collect();
        let goes_on = self.b.compare(IntCond::Ne, next[0], stop);
        self.b.end(End::Branch(goes_on, [Jump { target: body, args: next }, after.into()]));
        self.b.begin(after);
    }

    fn move_straight(&mut self, job: Move, bytes: u64, batch_elements: u64) {
        let mut batch: Vec<(u64, u32, Val)> = Vec::new();
        let mut done = 0;
        while done < bytes {
            let size = job.element_bytes().min(1 << (bytes - done).ilog2()) as u32;
            let element = match job.from {
                Source::Memory(from) => self.load(from.after(done), size),
                Source::Pattern(word) if self.b.code.as_const(word).is_some() => {
                    Val::One(self.b.extend(Sign::Unsigned, word, 8 * size))
                }
                Source::Pattern(word) => Val::One(word),
            };
            batch.push((done, size, element));
            done += u64::from(size);
            if batch.len() as u64 == batch_elements || done == bytes {
                batch
                    .drain(..)
                    .for_each(|(offset, size, element)| self.store(job.to.after(offset), element, size));
            }
        }
    }
}
