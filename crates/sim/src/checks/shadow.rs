//! What registers or words of memory would hold if the unwritten ones had started with other bits.
//!
//! Besides the real run, in which they start as junk, there are two *worlds*: one in which they start as
//! zeros and one in which they start as ones. A value is *suspect* if it differs in either. So a mask, a
//! selection or a subtraction that gets rid of the unwritten bits gives a value that is not, with no rule
//! for any of them; and a suspect value does depend on what was never written.

use crate::lanes::{LANES, has_lane};

/// A value in each of the other worlds.
pub(crate) type Others = [u64; 2];

/// What was never written holds in them.
pub(crate) const FILLINGS: Others = [0, !0];

/// Rows of 32 values: the lanes of a register or of a local word, or 32 words of shared memory.
#[derive(Clone, Debug, Default, Hash)]
pub(crate) struct Shadow {
    marks: Vec<Marks>,
    /// Allocated as they are needed, which for most rows is never.
    values: Vec<Option<Box<[Others; LANES]>>>,
    suspect_rows: usize,
}

#[derive(Clone, Copy, Debug, Default, Hash)]
struct Marks {
    suspect: u32,
    /// Of the suspect lanes, those that have their own entry in `values` and do not hold the fillings.
    recorded: u32,
}

impl Shadow {
    /// Starts afresh with rows in which these lanes were never written.
    pub(crate) fn reset(&mut self, rows: usize, unwritten: u32) {
        self.marks.clear();
        self.marks.resize(rows, Marks { suspect: unwritten, recorded: 0 });
        self.suspect_rows = if unwritten == 0 { 0 } else { rows };
    }

    pub(crate) fn grow(&mut self, rows: usize) {
        self.marks.resize(self.marks.len().max(rows), Marks::default());
    }

    #[inline(always)]
    pub(crate) fn has_suspects(&self) -> bool {
        self.suspect_rows != 0
    }

    #[inline(always)]
    pub(crate) fn suspects(&self, row: usize) -> u32 {
        self.marks[row].suspect
    }

    #[inline(always)]
    fn mark(&mut self, row: usize, suspect: u32) {
        let old = std::mem::replace(&mut self.marks[row].suspect, suspect);
        self.suspect_rows = self.suspect_rows + usize::from(suspect != 0) - usize::from(old != 0);
    }

    /// Records that these lanes hold the same in every world.
    #[inline(always)]
    pub(crate) fn clear(&mut self, row: usize, lanes: u32) {
        self.mark(row, self.suspects(row) & !lanes);
    }

    /// Records that these lanes have not been written.
    #[inline]
    pub(crate) fn unwrite(&mut self, row: usize, lanes: u32) {
        self.mark(row, self.suspects(row) | lanes);
        self.marks[row].recorded &= !lanes;
    }

    /// The other worlds' values beside `real`. `ones` has a bit for each of the value's bits.
    #[inline]
    pub(crate) fn get(&self, row: usize, lane: usize, real: u64, ones: u64) -> Others {
        let Marks { suspect, recorded } = self.marks[row];
        match self.values.get(row) {
            _ if !has_lane(suspect, lane) => [real; 2],
            Some(Some(values)) if has_lane(recorded, lane) => values[lane],
            _ => [FILLINGS[0] & ones, FILLINGS[1] & ones],
        }
    }

    #[inline]
    pub(crate) fn set(&mut self, row: usize, lane: usize, real: u64, others: Others) {
        if others == [real; 2] {
            return self.clear(row, 1 << lane);
        }
        if row >= self.values.len() {
            self.values.resize(row + 1, None);
        }
        self.values[row].get_or_insert_default()[lane] = others;
        self.mark(row, self.suspects(row) | 1 << lane);
        self.marks[row].recorded |= 1 << lane;
    }
}
