//! What the checks for uninitialised values and for races do at each load, store and atomic.
//!
//! Global memory has no shadow: it starts out zeroed, and what is stored there counts as initialised.

use super::Memory;
use super::group::Group;
use super::locate::Storage;
use super::{Kind, access};
use crate::FaultKind;
use crate::checks::{Conflict, Others, Races, Shadow, Stamp};
use crate::error::{Running, Stop};
use crate::lanes::{LANES, Registers, each_lane};
use crate::program::{Bank, Op, Place};

const WORD: u64 = u32::MAX as u64;

/// The row and the lane of the shadow that go with a word of local or shared memory.
#[inline(always)]
fn shadow_index(storage: Storage<'_>, word: usize, lane: usize) -> (usize, usize) {
    if let Storage::Local = storage { (word, lane) } else { (word / LANES, word % LANES) }
}

fn data_place(op: &Op, element: u32, element_bytes: u32) -> Place {
    Place {
        bank: if element_bytes == 8 { Bank::Wide } else { Bank::Narrow },
        slot: op.slots[1 + element as usize],
    }
}

impl Memory<'_> {
    #[inline(always)]
    fn shadow(&mut self, storage: Storage<'_>) -> Option<&mut Shadow> {
        match storage {
            _ if !self.context.checks.uninitialised => None,
            Storage::Local => Some(&mut self.local_shadow),
            Storage::Shared(_) => Some(self.shared_shadow),
            Storage::Buffer(_) | Storage::Param => None,
        }
    }

    #[inline(always)]
    pub(super) fn finds_races(&self, storage: Storage<'_>) -> bool {
        match storage {
            Storage::Shared(_) => self.context.checks.shared_races,
            Storage::Buffer(buffer) => self.context.checks.global_races && buffer.kind == Kind::Device,
            Storage::Local | Storage::Param => false,
        }
    }

    fn races(&mut self) -> &mut Races {
        self.races.as_mut().expect("a launch that looks for races has their records")
    }

    /// The lanes of the group that use a suspect word, among the `words` from byte `skip` of their access.
    #[inline(always)]
    fn suspect_lanes(&self, group: &Group<'_>, skip: u32, words: usize) -> u32 {
        let (shadow, is_local) = match group.storage {
            Storage::Local => (&self.local_shadow, true),
            Storage::Shared(_) => (&*self.shared_shadow, false),
            Storage::Buffer(_) | Storage::Param => return 0,
        };
        let mut lanes = 0;
        for word in (0..words).filter(|_| shadow.has_suspects()) {
            if is_local && group.is_uniform {
                lanes |= shadow.suspects((group.offset + skip) as usize / 4 + word);
                continue;
            }
            for lane in 0..LANES {
                let (row, bit) =
                    shadow_index(group.storage, (self.offset(group, lane) + skip) as usize / 4 + word, lane);
                lanes |= (shadow.suspects(row) >> bit & 1) << lane;
            }
        }
        lanes & group.lanes
    }

    /// A word in the other worlds.
    pub(super) fn others(&mut self, storage: Storage<'_>, word: usize, lane: usize) -> Others {
        let (real, (row, bit)) = (self.word(storage, word, lane).into(), shadow_index(storage, word, lane));
        self.shadow(storage).map_or([real; 2], |shadow| shadow.get(row, bit, real, WORD))
    }

    #[inline]
    pub(super) fn set_others(
        &mut self,
        storage: Storage<'_>,
        word: usize,
        lane: usize,
        real: u32,
        others: Others,
    ) {
        let (row, bit) = shadow_index(storage, word, lane);
        if let Some(shadow) = self.shadow(storage) {
            shadow.set(row, bit, real.into(), others);
        }
    }

    /// Follows a load of elements of `bytes` each.
    #[inline(always)]
    pub(super) fn watch_load(
        &mut self,
        registers: &mut Registers,
        op: &Op,
        group: &Group<'_>,
        (bytes, is_signed): (u32, bool),
    ) -> Running {
        for element in 0..op.shape.elements.into() {
            let place = data_place(op, element, bytes);
            if registers.shadow.has_suspects() {
                registers.shadow.clear(place.row(), group.lanes);
            }
            let suspects = self.suspect_lanes(group, element * bytes, bytes.div_ceil(4) as usize);
            if suspects != 0 {
                self.load_others(registers, group, (place, suspects), element * bytes, (bytes, is_signed));
            }
        }
        if op.shape.is_ordered {
            self.acquire();
        }
        if self.finds_races(group.storage) && !op.shape.is_word_update {
            self.note_reads(op, group)
        } else {
            Ok(())
        }
    }

    #[inline(never)]
    fn load_others(
        &mut self,
        registers: &mut Registers,
        group: &Group<'_>,
        (place, lanes): (Place, u32),
        skip: u32,
        (bytes, is_signed): (u32, bool),
    ) {
        for lane in each_lane(lanes) {
            let offset = self.offset(group, lane) + skip;
            let low = self.others(group.storage, offset as usize / 4, lane);
            let others = if bytes == 8 {
                let high = self.others(group.storage, offset as usize / 4 + 1, lane);
                [high[0] << 32 | low[0], high[1] << 32 | low[1]]
            } else {
                low.map(|word| access::extend(word as u32 >> (offset % 4 * 8), bytes, is_signed).into())
            };
            registers.set_others(place, lane, others);
        }
    }

    #[inline(never)]
    fn note_reads(&mut self, op: &Op, group: &Group<'_>) -> Running {
        let (stamp, size) = (self.stamp(op), group.size_bytes);
        let offsets = if group.is_uniform { &[group.offset; LANES] } else { &self.scratch.offsets.0 };
        let races = self.races.as_mut().expect("a launch that looks for races has their records");
        let outcome = match group.storage {
            Storage::Buffer(buffer) => each_lane(group.lanes).try_for_each(|lane| {
                (offsets[lane]..offsets[lane] + size).step_by(4).try_for_each(|offset| {
                    let cell = races.global_cell(std::ptr::from_ref(buffer).addr(), offset as usize / 4);
                    races
                        .read::<true>(cell, Races::field(offset, size), stamp.of_lane(lane))
                        .map_err(|it| (lane, it))
                })
            }),
            _ => races.read_shared(offsets, group.lanes, size, stamp),
        };
        outcome.map_err(|(lane, conflict)| self.race(op, group, lane, conflict))
    }

    /// Precedes a store. Returns whether it has also made it, which it does where lanes must take turns.
    #[inline(always)]
    pub(super) fn watch_store<const BYTES: u32>(
        &mut self,
        registers: &Registers,
        op: &Op,
        group: &Group<'_>,
    ) -> Running<bool> {
        let words = group.size_bytes.div_ceil(4) as usize;
        let has_shadow = self.shadow(group.storage).is_some();
        let stores_suspects = has_shadow
            && registers.shadow.has_suspects()
            && (0..op.shape.elements.into())
                .any(|it| registers.suspects(data_place(op, it, BYTES)) & group.lanes != 0);
        let is_whole_rows =
            matches!(group.storage, Storage::Local) && group.is_uniform && group.size_bytes >= 4;
        if has_shadow && is_whole_rows && !stores_suspects {
            (0..words)
                .for_each(|word| self.local_shadow.clear(group.offset as usize / 4 + word, group.lanes));
            return Ok(false);
        }
        let suspects = if stores_suspects { group.lanes } else { self.suspect_lanes(group, 0, words) };
        if suspects == 0 && !self.finds_races(group.storage) {
            return Ok(false);
        }
        self.store_in_turns::<BYTES>(registers, op, group, suspects, stores_suspects).map(|()| true)
    }

    /// `suspects` are the lanes that may have to change the shadow.
    #[inline(never)]
    fn store_in_turns<const BYTES: u32>(
        &mut self,
        registers: &Registers,
        op: &Op,
        group: &Group<'_>,
        suspects: u32,
        stores_suspects: bool,
    ) -> Running {
        let (storage, stamp) = (group.storage, self.stamp_for_writes(op, group));
        for piece in 0..group.size_bytes / BYTES.min(4) {
            let skip = piece * BYTES.min(4);
            let (place, shift) = (data_place(op, skip / BYTES, BYTES), skip % BYTES * 8);
            // Of lanes that share an address, the lowest wins.
            for lane in each_lane(group.lanes.reverse_bits()).map(|lane| LANES - 1 - lane) {
                let offset = self.offset(group, lane) + skip;
                let merge = |word: u64, value: u64| {
                    access::merge::<BYTES>(word as u32, offset, (value >> shift) as u32)
                };
                let (word, value) = (offset as usize / 4, registers.bits(place, lane));
                let old = self.word(storage, word, lane);
                let new = merge(old.into(), value);
                if BYTES >= 4 && !stores_suspects && suspects >> lane & 1 != 0 {
                    self.set_others(storage, word, lane, new, [new.into(); 2]);
                } else if suspects >> lane & 1 != 0 {
                    let (words, values) = (self.others(storage, word, lane), registers.others(place, lane));
                    self.set_others(
                        storage,
                        word,
                        lane,
                        new,
                        [0, 1].map(|it| merge(words[it], values[it]).into()),
                    );
                }
                if let Some(stamp) = stamp {
                    self.note_write(
                        op,
                        group,
                        (word, Races::field(offset, BYTES), old ^ new),
                        stamp.of_lane(lane),
                    )?;
                }
                self.flip(storage, word, lane, old ^ new);
            }
        }
        Ok(())
    }

    /// What [`Self::note_write`] needs, if the group's writes can race.
    pub(super) fn stamp_for_writes(&mut self, op: &Op, group: &Group<'_>) -> Option<Stamp> {
        if !self.finds_races(group.storage) {
            return None;
        }
        if let Storage::Shared(_) = group.storage {
            self.races().stop_deferring();
        }
        Some(self.stamp(op))
    }

    #[inline(always)]
    pub(super) fn note_write(
        &mut self,
        op: &Op,
        group: &Group<'_>,
        (word, field, changed): (usize, u32, u32),
        stamp: Stamp,
    ) -> Running {
        let races = self.races();
        let outcome = match group.storage {
            Storage::Buffer(buffer) => {
                let cell = races.global_cell(std::ptr::from_ref(buffer).addr(), word);
                races.write::<true>(cell, field, changed, stamp)
            }
            _ => races.write::<false>(word, field, changed, stamp),
        };
        outcome.map_err(|conflict| self.race(op, group, stamp.thread() % LANES, conflict))
    }

    /// Notes a compare-and-swap that flips the bits `changed` of a word, after an atomic load of it.
    pub(super) fn note_word_update(
        &mut self,
        op: &Op,
        group: &Group<'_>,
        (word, changed): (usize, u32),
        stamp: Stamp,
    ) -> Running {
        let field = u32::from_le_bytes(changed.to_le_bytes().map(|byte| if byte == 0 { 0 } else { 0xFF }));
        let races = self.races();
        let outcome = match group.storage {
            Storage::Buffer(buffer) => {
                let cell = races.global_cell(std::ptr::from_ref(buffer).addr(), word);
                races.read::<true>(cell, field, stamp)
            }
            _ => races.read::<false>(word, field, stamp),
        };
        outcome.map_err(|conflict| self.race(op, group, stamp.thread() % LANES, conflict))
    }

    fn stamp(&mut self, op: &Op) -> Stamp {
        let warp = self.warp;
        self.races().order.stamp(warp, op.origin, op.shape.is_ordered)
    }

    /// Notes that the warp has read something through which another may have spoken.
    pub(crate) fn acquire(&mut self) {
        if let Some(races) = &mut self.races {
            races.order.acquire(self.warp);
        }
    }

    /// Notes that the warp has made its earlier accesses visible to those that acquire.
    pub(crate) fn release(&mut self) {
        if let Some(races) = &mut self.races {
            races.order.release(self.warp);
        }
    }

    #[cold]
    fn race(
        &mut self,
        op: &Op,
        group: &Group<'_>,
        lane: usize,
        Conflict { access, is_write }: Conflict,
    ) -> Box<Stop> {
        let (context, offset) = (self.context, self.offset(group, lane));
        let (name, start) = match group.storage {
            Storage::Shared(index) => {
                (&context.program.shared_variables[index].name, context.shared_ranges[index].start)
            }
            Storage::Buffer(buffer) => (&buffer.name, 0),
            Storage::Local | Storage::Param => unreachable!("threads share neither"),
        };
        let (own, other) = (group.intent.noun(), if is_write { "write" } else { "read" });
        let mut thread = format!("thread {}", context.launch.block.index_of(access.thread() as u64));
        if let Some(block) = self.races().order.earlier_block(access) {
            thread += &format!(" of block {}", context.launch.grid.index_of(block as u64));
        }
        let place = access.origin().map_or(String::new(), |origin| format!(" {}", context.describe(origin)));
        let message = format!(
            "race on {name} at offset {}: nothing orders this {own} and the {other} by {thread}{place}",
            offset - start
        );
        Stop::new(FaultKind::Race, 1 << lane, op.origin, message)
    }
}
