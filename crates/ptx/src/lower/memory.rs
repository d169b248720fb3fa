//! Loads and stores. An access that is under-aligned or of an odd size is split into aligned pieces.

use warpsmith_ir::{Access, EntityRef, Space, Value};

use super::{Lowering, Val};
use crate::machine::{Class, Memory, Mode, Node, Op, Sign};

/// Somewhere in memory.
#[derive(Clone, Copy, Debug)]
pub(super) struct Place {
    pub(super) address: Node,
    /// Added to `address`.
    pub(super) offset: u64,
    /// What the sum is promised to be a multiple of.
    pub(super) align: u32,
    pub(super) space: Space,
    pub(super) mode: Mode,
}

impl Place {
    pub(super) fn after(self, bytes: u64) -> Self {
        let align = 1 << (u64::from(self.align) | bytes).trailing_zeros();
        Self { offset: self.offset.wrapping_add(bytes), align, ..self }
    }
}

impl Lowering<'_> {
    pub(super) fn place(&mut self, pointer: Value, access: Access) -> Place {
        let target = self.pointer(pointer);
        let mode = match target.space {
            _ if access.volatile => Mode::Volatile,
            Space::Global if target.read_only => Mode::ReadOnly,
            _ => Mode::Plain,
        };
        let place = Place {
            address: self.node(pointer),
            offset: 0,
            align: access.align.bytes(),
            space: target.space,
            mode,
        };
        Place { align: self.align_of(place), ..place }
    }

    /// The same with a 32-bit address if there is one, so it is good for a load or a store only.
    pub(super) fn short_place(&mut self, pointer: Value, access: Access) -> Place {
        let place = self.place(pointer, access);
        self.short_addresses[pointer.index()].map_or(place, |(address, addend)| Place {
            address,
            offset: addend.into(),
            ..place
        })
    }

    /// The promised alignment or the one that the address's bits show, whichever is more, up to 16.
    fn align_of(&self, place: Place) -> u32 {
        let (base, addend) = self.b.split_addend(place.address);
        let possible = self.b.bits(base).possible | addend.wrapping_add(place.offset);
        place.align.max(1 << possible.trailing_zeros().min(4)).min(16)
    }

    /// The base register and the rest of an access.
    pub(super) fn access(&mut self, place: Place, bytes: u32) -> (Node, Memory) {
        let (base, addend) = self.b.split_addend(place.address);
        let addend = addend.wrapping_add(place.offset);
        // Half the range, so that a vector's other elements are in range too.
        let (base, offset) = match self.b.class(base).signed(addend) {
            offset @ -0x4000_0000..0x4000_0000 => (base, offset as i32),
            _ => (self.b.add_const(base, addend), 0),
        };
        let base = self.b.materialise(base);
        let (align, sign) = (self.align_of(place) as u8, Sign::Unsigned);
        (base, Memory { space: place.space, mode: place.mode, bytes: bytes as u8, sign, align, offset })
    }

    /// The largest piece that can be accessed `done` bytes into a value, within one of its registers.
    fn piece_bytes(&self, place: Place, done: u32, total: u32) -> u32 {
        let fits = 1 << (total - done).ilog2().min((done | 8).trailing_zeros());
        self.align_of(place.after(done.into())).min(fits)
    }

    /// Loads 1 to 16 bytes, zero-extended.
    pub(super) fn load(&mut self, place: Place, bytes: u32) -> Val {
        let mut words = [None; 4];
        let mut halves = [None; 2];
        let mut done = 0;
        while done < bytes {
            let size = self.piece_bytes(place, done, bytes);
            let (base, memory) = self.access(place.after(done.into()), size);
            let piece =
                self.b.emit(Op::Load(memory), if size == 8 { Class::B64 } else { Class::B32 }, &[base]);
            if size == 8 {
                halves[done as usize / 8] = Some(piece);
            } else {
                let (word, placed) = (&mut words[done as usize / 4], self.b.shl_by(piece, 8 * (done % 4)));
                *word = Some(word.map_or(placed, |lower| self.b.or(lower, placed)));
            }
            done += size;
        }
        let mut word = |index: usize| words[index].unwrap_or_else(|| self.b.word(0));
        if bytes <= 4 {
            return Val::One(word(0));
        }
        let words = [0, 1, 2, 3].map(word);
        let mut half = |index: usize| {
            halves[index].unwrap_or_else(|| self.b.pack(words[2 * index], words[2 * index + 1]))
        };
        if bytes <= 8 { Val::One(half(0)) } else { Val::Two(half(0), half(1)) }
    }

    /// A value with zeros from its width up to a whole byte.
    pub(super) fn stored(&mut self, value: Value) -> Val {
        let (val, width) = (self.exported(value), self.func.ty(value).bits());
        let val = self.in_register(val);
        if width.is_multiple_of(8) { val } else { self.extend(Sign::Unsigned, val, width) }
    }

    pub(super) fn store(&mut self, place: Place, val: Val, bytes: u32) {
        if matches!(place.space, Space::Const | Space::Param) {
            return self.unsupported("a store to constant memory or to a by-value kernel parameter");
        }
        let mut done = 0;
        while done < bytes {
            let size = self.piece_bytes(place, done, bytes);
            let mut piece = if let (Val::Two(_, high), 8..) = (val, done) { high } else { val.low() };
            if size < 8 {
                if self.b.class(piece) == Class::B64 {
                    piece = if done % 8 < 4 { self.b.low(piece) } else { self.b.high(piece) };
                }
                piece = self.b.shr_by(Sign::Unsigned, piece, 8 * (done % 4));
                piece = match self.b.code.as_const(piece) {
                    Some(_) => self.b.extend(Sign::Unsigned, piece, 8 * size),
                    None => self.b.keeping(piece, 8 * size),
                };
            }
            let (base, memory) = self.access(place.after(done.into()), size);
            self.b.emit(Op::Store(memory), Class::Void, &[base, piece]);
            done += size;
        }
    }
}
