//! Loads, stores and atomics for a whole warp.
//!
//! The lanes are taken in groups that use the same object, which is nearly always one group. Each
//! group is checked at once, and only then is data moved, a word for each lane at a time.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, Ordering, fence};

use super::locate::{Intent, Storage};
use super::{Kind, Memory, transactions};
use crate::error::Running;
use crate::lanes::{LANES, Registers, Value, blend, each_lane, has_lane, mask_of, per_lane};
use crate::program::Op;

/// Lanes whose accesses are known to be allowed, aligned and inside one object.
struct Group<'a> {
    storage: Storage<'a>,
    lanes: u32,
    /// Bytes into the storage. A lane outside the group repeats the first lane's, so all are valid.
    offsets: [u32; LANES],
    is_uniform: bool,
}

#[inline(always)]
fn addresses(registers: &Registers, op: &Op) -> [u64; LANES] {
    if op.shape.has_narrow_address {
        let base = u32::source(registers, op.slots[0]);
        per_lane(|lane| base[lane].wrapping_add(op.immediate as u32).into())
    } else {
        let base = u64::source(registers, op.slots[0]);
        per_lane(|lane| base[lane].wrapping_add(op.immediate))
    }
}

impl<'a> Memory<'a> {
    /// Checks and counts an access of `size` bytes by each lane, and hands `transfer` each group.
    #[inline(always)]
    fn each_group(
        &mut self,
        op: &Op,
        intent: Intent,
        (addresses, size): (&[u64; LANES], u32),
        mut remaining: u32,
        mut transfer: impl FnMut(&mut Self, &Group<'a>),
    ) -> Running {
        let (mut shared_lanes, mut shared_offsets) = (0, None);
        while remaining != 0 {
            let first = remaining.trailing_zeros() as usize % LANES;
            let Some(group) = self.group(op, intent, (addresses, size), remaining) else {
                return Err(self.refuse(op, intent, first, addresses[first], size));
            };
            let Group { lanes, ref offsets, .. } = group;
            match group.storage {
                Storage::Local if group.is_uniform => {
                    self.stats.local_transactions += u64::from(size.div_ceil(4))
                }
                Storage::Local => self.stats.local_transactions += transactions::local(offsets, lanes, size),
                Storage::Buffer(buffer) => {
                    if op.shape.is_ordered || buffer.kind == Kind::Mapped {
                        self.ticket.wait_for_lower_blocks()?;
                        fence(Ordering::SeqCst);
                    }
                    if buffer.kind != Kind::Const {
                        self.stats.global_transactions += transactions::global(offsets, lanes);
                    }
                }
                Storage::Shared(_) => {
                    shared_lanes |= lanes;
                    blend(shared_offsets.get_or_insert(*offsets), lanes, offsets);
                }
                Storage::Param => {}
            }
            if matches!(group.storage, Storage::Buffer(_) | Storage::Shared(_)) {
                self.idle_polls = if intent == Intent::Write {
                    0
                } else {
                    self.idle_polls + u32::from(op.shape.is_ordered)
                };
            }
            transfer(self, &group);
            remaining &= !lanes;
        }
        if let Some(offsets) = &shared_offsets {
            self.stats.shared_transactions += transactions::shared(offsets, shared_lanes);
        }
        Ok(())
    }

    /// The group of the first of `lanes`, unless that lane's access is wrong.
    #[inline(always)]
    fn group(
        &self,
        op: &Op,
        intent: Intent,
        (addresses, size): (&[u64; LANES], u32),
        lanes: u32,
    ) -> Option<Group<'a>> {
        let first = lanes.trailing_zeros() as usize % LANES;
        let object = self.locate(op.shape.space, addresses[first]).filter(|object| object.allows(intent))?;
        let last_start = object.size_bytes.checked_sub(size)?;
        let low = per_lane(|lane| addresses[lane].wrapping_sub(object.address) as u32);
        let high = per_lane(|lane| (addresses[lane].wrapping_sub(object.address) >> 32) as u32);
        let offsets = per_lane(|lane| low[lane].wrapping_add(object.offset_bytes));
        let lanes = lanes
            & mask_of(|lane| (high[lane] | offsets[lane] & (size - 1) == 0) & (low[lane] <= last_start));
        if !has_lane(lanes, first) {
            return None;
        }
        let offsets = per_lane(|lane| if has_lane(lanes, lane) { offsets[lane] } else { offsets[first] });
        let is_uniform = offsets.iter().fold(0, |differences, offset| differences | offset ^ offsets[0]) == 0;
        Some(Group { storage: object.storage, lanes, offsets, is_uniform })
    }

    /// For each lane, the word that holds the byte `skip` bytes into its access.
    #[inline(always)]
    fn read_words(&self, group: &Group<'_>, skip: u32) -> [u32; LANES] {
        let index = |lane: usize| ((group.offsets[lane] + skip) / 4) as usize;
        match group.storage {
            Storage::Local if group.is_uniform => self.local[index(0)].0,
            Storage::Local => per_lane(|lane| self.local[index(lane)].0[lane]),
            Storage::Buffer(buffer) if group.is_uniform => [buffer.words[index(0)].load(Relaxed); LANES],
            Storage::Buffer(buffer) => {
                let words = &buffer.words[..];
                per_lane(|lane| words[index(lane)].load(Relaxed))
            }
            Storage::Shared(_) => per_lane(|lane| self.shared[index(lane)]),
            Storage::Param => per_lane(|lane| self.context.parameter_words[index(lane)]),
        }
    }

    /// Stores the low `BYTES` of each value. Of lanes that share an address, the lowest wins.
    #[inline(always)]
    fn write_words<const BYTES: u32>(&mut self, group: &Group<'_>, skip: u32, values: &[u32; LANES]) {
        let index = |lane: usize| ((group.offsets[lane] + skip) / 4) as usize;
        let merge = |lane: usize, old: u32| {
            if BYTES >= 4 {
                return values[lane];
            }
            let shift = (group.offsets[lane] + skip) % 4 * 8;
            let field = u32::MAX >> (32 - 8 * BYTES.min(4)) << shift;
            old & !field | values[lane] << shift & field
        };
        let lanes = each_lane(group.lanes.reverse_bits()).map(|lane| LANES - 1 - lane);
        match group.storage {
            Storage::Local if group.is_uniform => {
                let row = &mut self.local[index(0)].0;
                let merged = per_lane(|lane| merge(lane, row[lane]));
                blend(row, group.lanes, &merged);
            }
            Storage::Local => lanes.for_each(|lane| {
                let word = &mut self.local[index(lane)].0[lane];
                *word = merge(lane, *word);
            }),
            Storage::Shared(_) => {
                lanes.for_each(|lane| self.shared[index(lane)] = merge(lane, self.shared[index(lane)]))
            }
            Storage::Buffer(buffer) if BYTES >= 4 => {
                let words = &buffer.words[..];
                lanes.for_each(|lane| words[index(lane)].store(values[lane], Relaxed));
            }
            // Another block may be writing the word's other bytes.
            Storage::Buffer(buffer) => lanes.for_each(|lane| {
                buffer.words[index(lane)].update(Relaxed, Relaxed, |old| merge(lane, old));
            }),
            Storage::Param => unreachable!("parameters are read-only"),
        }
    }
}

/// Loads `op.shape.elements` values of `BYTES` each, into narrow slots unless they have 8 bytes.
#[inline(always)]
pub(crate) fn load<const BYTES: u32, const SIGNED: bool>(
    registers: &mut Registers,
    memory: &mut Memory<'_>,
    op: &Op,
    mask: u32,
) -> Running {
    let (addresses, elements) = (addresses(registers, op), u32::from(op.shape.elements));
    memory.each_group(
        op,
        Intent::Read,
        (&addresses, BYTES * elements),
        mask,
        #[inline(always)]
        |memory, group| {
            let lanes = if group.lanes == mask { mask | op.spare_lanes } else { group.lanes };
            for (element, &slot) in (0..elements).zip(&op.slots[1..]) {
                let skip = element * BYTES;
                let words = memory.read_words(group, skip);
                if BYTES == 8 {
                    let high = memory.read_words(group, skip + 4);
                    u64::write(
                        registers,
                        slot,
                        lanes,
                        &per_lane(|lane| u64::from(high[lane]) << 32 | u64::from(words[lane])),
                    );
                } else if BYTES == 4 {
                    u32::write(registers, slot, lanes, &words);
                } else {
                    let unused_bits = 32 - 8 * BYTES.min(4);
                    let values = per_lane(|lane| {
                        let top = words[lane] >> ((group.offsets[lane] + skip) % 4 * 8) << unused_bits;
                        if SIGNED { (top as i32 >> unused_bits) as u32 } else { top >> unused_bits }
                    });
                    u32::write(registers, slot, lanes, &values);
                }
            }
        },
    )
}

/// The reverse of [`load`].
#[inline(always)]
pub(crate) fn store<const BYTES: u32>(
    registers: &mut Registers,
    memory: &mut Memory<'_>,
    op: &Op,
    mask: u32,
) -> Running {
    let (addresses, elements) = (addresses(registers, op), u32::from(op.shape.elements));
    memory.each_group(
        op,
        Intent::Write,
        (&addresses, BYTES * elements),
        mask,
        #[inline(always)]
        |memory, group| {
            for (element, &slot) in (0..elements).zip(&op.slots[1..]) {
                if BYTES == 8 {
                    let values = u64::source(registers, slot);
                    for half in 0..2 {
                        let words = per_lane(|lane| (values[lane] >> (32 * half)) as u32);
                        memory.write_words::<4>(group, element * 8 + 4 * half, &words);
                    }
                } else {
                    memory.write_words::<BYTES>(group, element * BYTES, u32::source(registers, slot));
                }
            }
        },
    )
}

/// Replaces a value of `size` bytes by `update(old, b, c, is_global)`, lane after lane. The slots are
/// the address, the destination, `b` and `c`.
///
/// No lock is needed: a block makes ordered accesses to a buffer only once all lower blocks are done.
pub(crate) fn atomic(
    registers: &mut Registers,
    memory: &mut Memory<'_>,
    (op, size): (&Op, u32),
    mask: u32,
    update: fn(u64, u64, u64, bool) -> u64,
) -> Running {
    let addresses = addresses(registers, op);
    let field = u64::MAX >> (64 - 8 * size);
    memory.each_group(op, Intent::Update, (&addresses, size), mask, |memory, group| {
        for lane in each_lane(group.lanes) {
            let [b, c] = [op.slots[2], op.slots[3]].map(|slot| match size {
                8 => u64::get(registers, slot, lane),
                _ => u64::from(u32::get(registers, slot, lane)) & field,
            });
            let (first, shift) = (group.offsets[lane] as usize / 4, group.offsets[lane] % 4 * 8);
            let words = first..first + size.div_ceil(4) as usize;
            let join = |high: u64, word: u32| high << 32 | u64::from(word);
            let global: Option<&[AtomicU32]> = if let Storage::Buffer(buffer) = group.storage {
                Some(&buffer.words[words.clone()])
            } else {
                None
            };
            let old = match global {
                Some(global) => global.iter().rev().map(|word| word.load(Relaxed)).fold(0, join),
                None => memory.shared[words.clone()].iter().rev().copied().fold(0, join),
            } >> shift
                & field;
            let flipped = (update(old, b, c, global.is_some()) & field ^ old) << shift;
            for (half, word) in words.enumerate().filter(|_| flipped != 0) {
                let flipped = (flipped >> (32 * half)) as u32;
                match global {
                    Some(global) => drop(global[half].fetch_xor(flipped, Relaxed)),
                    None => memory.shared[word] ^= flipped,
                }
                memory.idle_polls = 0;
            }
            match size {
                8 => u64::set(registers, op.slots[1], lane, old),
                _ => u32::set(registers, op.slots[1], lane, old as u32),
            }
        }
    })
}
