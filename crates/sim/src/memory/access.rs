//! Moves the data of loads, stores and atomics, a word for each lane at a time.

use std::sync::atomic::Ordering::Relaxed;

use super::Memory;
use super::group::Group;
use super::locate::{Intent, Storage};
use crate::checks::Races;
use crate::error::Running;
use crate::lanes::{LANES, Registers, Value, blend, each_lane, per_lane};
use crate::program::{Bank, Op, Place};

impl Memory<'_> {
    /// Reads up to 8 bytes for a system call. That is checked like a load, but not counted.
    pub(crate) fn peek(&self, op: &Op, lane: usize, address: u64, size: u32) -> Running<u64> {
        let object = self.locate(op.shape.space, address).filter(|object| object.holds(address, size));
        let object = object.ok_or_else(|| self.refuse(op, Intent::Read, lane, address, size))?;
        let offset = address.wrapping_sub(object.address) as u32 + object.offset_bytes;
        let word = |skip: u32| u64::from(self.word(object.storage, (offset + skip) as usize / 4, lane));
        Ok(if size == 8 {
            word(4) << 32 | word(0)
        } else {
            word(0) >> (offset % 4 * 8) & u64::MAX >> (64 - 8 * size)
        })
    }

    #[inline(always)]
    pub(super) fn flip(&mut self, storage: Storage<'_>, index: usize, lane: usize, bits: u32) {
        match storage {
            Storage::Local => self.local[index].0[lane] ^= bits,
            // Another block may be writing the word's other bytes.
            Storage::Buffer(buffer) => drop(buffer.words[index].fetch_xor(bits, Relaxed)),
            Storage::Shared(_) => self.shared[index] ^= bits,
            Storage::Param => unreachable!("parameters are read-only"),
        }
    }

    #[inline(always)]
    pub(super) fn word(&self, storage: Storage<'_>, index: usize, lane: usize) -> u32 {
        match storage {
            Storage::Local => self.local[index].0[lane],
            Storage::Buffer(buffer) => buffer.words[index].load(Relaxed),
            Storage::Shared(_) => self.shared[index],
            Storage::Param => self.context.parameter_words[index],
        }
    }

    #[inline(always)]
    pub(super) fn offset(&self, group: &Group<'_>, lane: usize) -> u32 {
        if group.is_uniform { group.offset } else { self.scratch.offsets.0[lane] }
    }

    /// For each lane, the word that holds the byte `skip` bytes into its access, shifted down to that byte.
    #[inline(always)]
    fn read_words(&self, group: &Group<'_>, skip: u32) -> [u32; LANES] {
        if !group.is_uniform {
            return self.gather(group, skip);
        }
        let (index, shift) = ((group.offset + skip) as usize / 4, (group.offset + skip) % 4 * 8);
        let word = match group.storage {
            Storage::Local => {
                let row = &self.local[index].0;
                return per_lane(|lane| row[lane] >> shift);
            }
            Storage::Buffer(buffer) => buffer.words[index].load(Relaxed),
            Storage::Shared(_) => self.shared[index],
            Storage::Param => self.context.parameter_words[index],
        };
        [word >> shift; LANES]
    }

    #[inline(never)]
    fn gather(&self, group: &Group<'_>, skip: u32) -> [u32; LANES] {
        #[inline(always)]
        fn each(offsets: &[u32; LANES], skip: u32, word: impl Fn(usize, usize) -> u32) -> [u32; LANES] {
            per_lane(|lane| {
                word((offsets[lane] + skip) as usize / 4, lane) >> ((offsets[lane] + skip) % 4 * 8)
            })
        }
        let offsets = &self.scratch.offsets.0;
        match group.storage {
            Storage::Local => each(offsets, skip, |index, lane| self.local[index].0[lane]),
            Storage::Buffer(buffer) => {
                let words = &buffer.words[..];
                each(offsets, skip, |index, _| words[index].load(Relaxed))
            }
            Storage::Shared(_) => each(offsets, skip, |index, _| self.shared[index]),
            Storage::Param => each(offsets, skip, |index, _| self.context.parameter_words[index]),
        }
    }

    /// Stores the low `BYTES` of each value, which are at most four.
    #[inline(always)]
    fn write_words<const BYTES: u32>(&mut self, group: &Group<'_>, skip: u32, values: &[u32; LANES]) {
        if let (Storage::Local, true) = (group.storage, group.is_uniform) {
            let offset = group.offset + skip;
            let row = &mut self.local[offset as usize / 4].0;
            let merged = per_lane(|lane| merge::<BYTES>(row[lane], offset, values[lane]));
            blend(row, group.lanes, &merged);
        } else {
            self.scatter::<BYTES>(group, skip, values);
        }
    }

    /// Of lanes that share an address, the lowest wins.
    #[inline(never)]
    fn scatter<const BYTES: u32>(&mut self, group: &Group<'_>, skip: u32, values: &[u32; LANES]) {
        let (offsets, mut lanes) = (&mut self.scratch.offsets.0, group.lanes);
        if group.is_uniform {
            lanes = 1 << lanes.trailing_zeros();
            offsets[lanes.trailing_zeros() as usize] = group.offset;
        }
        let lanes = each_lane(lanes.reverse_bits()).map(|lane| LANES - 1 - lane);
        let stores = lanes.map(|lane| (lane, offsets[lane] + skip, values[lane]));
        match group.storage {
            Storage::Local => {
                let rows = &mut self.local[..];
                for (lane, offset, value) in stores {
                    let word = &mut rows[offset as usize / 4].0[lane];
                    *word = merge::<BYTES>(*word, offset, value);
                }
            }
            Storage::Shared(_) => {
                for (_, offset, value) in stores {
                    let word = &mut self.shared[offset as usize / 4];
                    *word = merge::<BYTES>(*word, offset, value);
                }
            }
            Storage::Buffer(buffer) => {
                let words = &buffer.words[..];
                for (_, offset, value) in stores {
                    let word = &words[offset as usize / 4];
                    match BYTES {
                        4.. => word.store(value, Relaxed),
                        // Another block may be writing the word's other bytes.
                        _ => drop(word.update(Relaxed, Relaxed, |old| merge::<BYTES>(old, offset, value))),
                    }
                }
            }
            Storage::Param => unreachable!("parameters are read-only"),
        }
    }
}

/// `word` with the low `BYTES` of `value` at the byte that `offset` names.
#[inline(always)]
pub(super) fn merge<const BYTES: u32>(word: u32, offset: u32, value: u32) -> u32 {
    if BYTES >= 4 {
        return value;
    }
    let (field, shift) = (u32::MAX >> (32 - 8 * BYTES.min(4)), offset % 4 * 8);
    word & !(field << shift) | (value & field) << shift
}

/// The low `bytes` of `word`, extended to 32 bits.
#[inline(always)]
pub(super) fn extend(word: u32, bytes: u32, is_signed: bool) -> u32 {
    let unused_bits = 32 - 8 * bytes.min(4);
    if is_signed {
        ((word << unused_bits) as i32 >> unused_bits) as u32
    } else {
        word << unused_bits >> unused_bits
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
    let elements = u32::from(op.shape.elements);
    let mut group = Group::before_first(Intent::Read, BYTES * elements, mask);
    while group.advance(memory, registers, op)? {
        let lanes = if group.lanes == mask { mask | op.spare_lanes } else { group.lanes };
        for (element, &slot) in (0..elements).zip(&op.slots[1..]) {
            let words = memory.read_words(&group, element * BYTES);
            if BYTES == 8 {
                let high = memory.read_words(&group, element * BYTES + 4);
                u64::write(
                    registers,
                    slot,
                    lanes,
                    &per_lane(|lane| u64::from(high[lane]) << 32 | u64::from(words[lane])),
                );
            } else {
                u32::write(registers, slot, lanes, &per_lane(|lane| extend(words[lane], BYTES, SIGNED)));
            }
        }
        memory.watch_load(registers, op, &group, (BYTES, SIGNED))?;
    }
    Ok(())
}

/// The reverse of [`load`].
#[inline(always)]
pub(crate) fn store<const BYTES: u32>(
    registers: &mut Registers,
    memory: &mut Memory<'_>,
    op: &Op,
    mask: u32,
) -> Running {
    let elements = u32::from(op.shape.elements);
    let mut group = Group::before_first(Intent::Write, BYTES * elements, mask);
    while group.advance(memory, registers, op)? {
        if memory.watch_store::<BYTES>(registers, op, &group)? {
            continue;
        }
        for (element, &slot) in (0..elements).zip(&op.slots[1..]) {
            if BYTES == 8 {
                let values = u64::source(registers, slot);
                for half in 0..2 {
                    let words = per_lane(|lane| (values[lane] >> (32 * half)) as u32);
                    memory.write_words::<4>(&group, element * 8 + 4 * half, &words);
                }
            } else {
                memory.write_words::<BYTES>(&group, element * BYTES, u32::source(registers, slot));
            }
        }
    }
    Ok(())
}

/// Replaces a value of `size` bytes by `update(old, b, c, is_global)`, lane after lane. The slots are
/// the address, the destination, `b` and `c`.
///
/// No lock is needed: a block makes ordered accesses to a buffer only once all lower blocks are done.
#[inline(never)]
pub(crate) fn atomic(
    registers: &mut Registers,
    memory: &mut Memory<'_>,
    (op, size): (&Op, u32),
    mask: u32,
    update: fn(u64, u64, u64, bool) -> u64,
) -> Running {
    let (field, bank) = (u64::MAX >> (64 - 8 * size), if size == 8 { Bank::Wide } else { Bank::Narrow });
    let [result, b, c] = [1, 2, 3].map(|index| Place { bank, slot: op.slots[index] });
    let mut group = Group::before_first(Intent::Update, size, mask);
    memory.acquire();
    while group.advance(memory, registers, op)? {
        let (storage, is_global) = (group.storage, matches!(group.storage, Storage::Buffer(_)));
        let stamp = memory.stamp_for_writes(op, &group);
        let has_suspects =
            registers.shadow.has_suspects() || !is_global && memory.shared_shadow.has_suspects();
        for lane in each_lane(group.lanes) {
            let offset = memory.offset(&group, lane);
            let (first, last, shift) =
                (offset as usize / 4, (offset + size - 1) as usize / 4, offset % 4 * 8);
            // Gives the old value and the new words. A value within one word has that word in both halves.
            let apply = |low: u64, high: u64, b: u64, c: u64| {
                let words = high << 32 | low;
                let old = words >> shift & field;
                (old, words ^ (update(old, b & field, c & field, is_global) & field ^ old) << shift)
            };
            let word = |index| u64::from(memory.word(storage, index, lane));
            let (old, new) = apply(word(first), word(last), registers.bits(b, lane), registers.bits(c, lane));
            let others = has_suspects.then(|| {
                let [low, high] = [first, last].map(|index| memory.others(storage, index, lane));
                let [b, c] = [b, c].map(|place| registers.others(place, lane));
                [0, 1].map(|world| apply(low[world], high[world], b[world], c[world]))
            });
            for (index, half) in (first..=last).zip([0, 32]) {
                let flipped = memory.word(storage, index, lane) ^ (new >> half) as u32;
                if let Some(others) = others {
                    let others = others.map(|(_, new)| u64::from((new >> half) as u32));
                    memory.set_others(storage, index, lane, (new >> half) as u32, others);
                }
                if flipped != 0 {
                    if let Some(stamp) = stamp.filter(|_| op.shape.is_word_update) {
                        memory.note_word_update(op, &group, (index, flipped), stamp.of_lane(lane))?;
                    } else if let Some(stamp) = stamp.filter(|_| !op.shape.is_swap) {
                        memory.note_write(
                            op,
                            &group,
                            (index, Races::field(offset, size), flipped),
                            stamp.of_lane(lane),
                        )?;
                    }
                    memory.flip(storage, index, lane, flipped);
                    memory.idle_polls = 0;
                    memory.has_outside_effects |= is_global;
                }
            }
            registers.set_bits(result, lane, old);
            others.inspect(|others| registers.set_others(result, lane, others.map(|(old, _)| old)));
        }
    }
    Ok(())
}
