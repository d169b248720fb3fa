//! Keeps the latest write and two latest readers of each word, to find accesses that race with them.

use rustc_hash::FxHashMap;

use super::order::{Order, Stamp};
use crate::lanes::{LANES, each_lane};

/// Global memory gets its cells a page at a time.
const PAGE_WORDS: usize = 1024;
/// Enough for the reads of a block of 32 warps over a large tile.
const MAX_DEFERRED_READS: usize = 4096;

#[derive(Clone, Copy, Default)]
struct Cell {
    write: Stamp,
    /// The latest, and the latest by another thread.
    reads: [Stamp; 2],
}

/// As a word's `write`, says that its bytes have cells of their own, whose index is in `reads[0]`.
const SPLIT: Stamp = Stamp(u64::MAX);

#[derive(Default)]
struct Cells {
    words: Vec<Cell>,
    bytes: Vec<[Cell; 4]>,
}

/// The earlier access of a race.
#[derive(Clone, Copy)]
pub(crate) struct Conflict {
    pub(crate) access: Stamp,
    pub(crate) is_write: bool,
}

/// A warp's load from shared memory.
struct Read {
    offsets: [u32; LANES],
    lanes: u32,
    size_bytes: u32,
    stamp: Stamp,
}

pub(crate) struct Races {
    pub(crate) order: Order,
    /// Shared memory's come first.
    cells: Cells,
    /// From a buffer and a page of it to that page's first cell.
    pages: FxHashMap<(usize, usize), usize>,
    /// Between two barriers a kernel often only reads shared memory, which cannot race. So reads are
    /// merely listed until there is a write.
    deferred: Vec<Read>,
    defers: bool,
}

impl Cells {
    /// Visits the cells of the bytes that `field` covers in a word, each with its own part of `field`.
    #[inline(always)]
    fn visit(
        &mut self,
        word: usize,
        field: u32,
        mut visit: impl FnMut(&mut Cell, u32) -> Result<(), Conflict>,
    ) -> Result<(), Conflict> {
        let cell = &mut self.words[word];
        if cell.write != SPLIT {
            if field == u32::MAX {
                return visit(cell, field);
            }
            self.bytes.push([*cell; 4]);
            *cell = Cell { write: SPLIT, reads: [Stamp(self.bytes.len() as u64 - 1); 2] };
        }
        let bytes =
            self.bytes[cell.reads[0].0 as usize].iter_mut().zip([0xFF, 0xFF << 8, 0xFF << 16, 0xFF << 24]);
        bytes.filter(|(_, byte)| field & byte != 0).try_for_each(|(cell, byte)| visit(cell, byte))
    }
}

impl Races {
    pub(crate) fn new(shared_words: usize, covers_global: bool) -> Self {
        Self {
            order: Order::new(covers_global),
            cells: Cells { words: vec![Cell::default(); shared_words], bytes: Vec::new() },
            pages: FxHashMap::default(),
            deferred: Vec::new(),
            defers: true,
        }
    }

    pub(crate) fn start_block(&mut self) {
        if self.order.is_old() {
            *self = Self::new(self.cells.words.len(), false);
        }
        self.order.start_block();
        self.pass_barrier();
    }

    /// A barrier of the whole block.
    pub(crate) fn pass_barrier(&mut self) {
        self.order.pass_barrier();
        self.deferred.clear();
        self.defers = true;
    }

    /// The cell of a word of the buffer that `key` stands for. That of a shared word is its own index.
    pub(crate) fn global_cell(&mut self, key: usize, word: usize) -> usize {
        let words = &mut self.cells.words;
        let start = self.pages.entry((key, word / PAGE_WORDS)).or_insert_with(|| {
            words.resize(words.len() + PAGE_WORDS, Cell::default());
            words.len() - PAGE_WORDS
        });
        *start + word % PAGE_WORDS
    }

    /// The bits of its word that an access of up to four bytes covers, or all of them for a larger one.
    #[inline(always)]
    pub(crate) fn field(offset: u32, size_bytes: u32) -> u32 {
        u32::MAX >> (32 - 8 * size_bytes.min(4)) << (offset % 4 * 8)
    }

    #[inline(always)]
    pub(crate) fn read<const GLOBAL: bool>(
        &mut self,
        cell: usize,
        field: u32,
        stamp: Stamp,
    ) -> Result<(), Conflict> {
        self.cells.visit(
            cell,
            field,
            #[inline(always)]
            |cell, _| {
                if self.order.is_race::<GLOBAL>(cell.write, stamp) && !cell.write.is_silent() {
                    return Err(Conflict { access: cell.write, is_write: true });
                }
                cell.reads = [stamp, cell.reads[usize::from(cell.reads[0].thread() == stamp.thread())]];
                Ok(())
            },
        )
    }

    /// The error has the lane.
    pub(crate) fn read_shared(
        &mut self,
        offsets: &[u32; LANES],
        lanes: u32,
        size_bytes: u32,
        stamp: Stamp,
    ) -> Result<(), (usize, Conflict)> {
        if self.defers && self.deferred.len() < MAX_DEFERRED_READS {
            self.deferred.push(Read { offsets: *offsets, lanes, size_bytes, stamp });
            return Ok(());
        }
        self.stop_deferring();
        for lane in each_lane(lanes) {
            let (first, field) = (offsets[lane] as usize / 4, Self::field(offsets[lane], size_bytes));
            for word in first..first + size_bytes.div_ceil(4) as usize {
                self.read::<false>(word, field, stamp.of_lane(lane)).map_err(|conflict| (lane, conflict))?;
            }
        }
        Ok(())
    }

    /// Must come before a write to shared memory.
    pub(crate) fn stop_deferring(&mut self) {
        if std::mem::take(&mut self.defers) {
            let deferred = std::mem::take(&mut self.deferred);
            for read in &deferred {
                let outcome = self.read_shared(&read.offsets, read.lanes, read.size_bytes, read.stamp);
                debug_assert!(outcome.is_ok(), "nothing has been written since the barrier");
            }
            self.deferred = deferred;
        }
    }

    /// A write to the bits of `field`, of which it flips `changed`. Threads that store the value that is
    /// already there, as when several set one flag, race harmlessly and are let be.
    #[inline(always)]
    pub(crate) fn write<const GLOBAL: bool>(
        &mut self,
        cell: usize,
        field: u32,
        changed: u32,
        stamp: Stamp,
    ) -> Result<(), Conflict> {
        let order = &self.order;
        self.cells.visit(
            cell,
            field,
            #[inline(always)]
            |cell, part| {
                let races_with_write = order.is_race::<GLOBAL>(cell.write, stamp);
                if changed & part == 0 {
                    if stamp.is_strong() {
                        // An atomic on a byte is one on its word, which must leave the other bytes alone.
                    } else if races_with_write {
                        cell.write = cell.write.silent();
                    } else if cell.write < order.floor && !(GLOBAL && cell.write != Stamp(0)) {
                        cell.write = stamp.silent();
                    }
                    return Ok(());
                }
                if races_with_write {
                    return Err(Conflict { access: cell.write, is_write: true });
                }
                if let Some(access) =
                    cell.reads.into_iter().find(|&read| order.is_race::<GLOBAL>(read, stamp))
                {
                    return Err(Conflict { access, is_write: false });
                }
                // An atomic must not hide a plain write, with which the next atomic may race.
                let hides = stamp.is_strong()
                    && !cell.write.is_strong()
                    && (cell.write >= order.floor || GLOBAL && cell.write != Stamp(0));
                if !hides {
                    cell.write = stamp;
                }
                Ok(())
            },
        )
    }
}
