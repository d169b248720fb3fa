//! Moves the data of loads, stores and atomics, a word for each lane at a time.

use std::sync::atomic::Ordering::Relaxed;

use super::Memory;
use super::group::Group;
use super::locate::{Intent, Storage};
use crate::error::Running;
use crate::lanes::{LANES, Registers, Value, blend, each_lane, per_lane};
use crate::program::Op;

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

    fn word(&self, storage: Storage<'_>, index: usize, lane: usize) -> u32 {
        match storage {
            Storage::Local => self.local[index].0[lane],
            Storage::Buffer(buffer) => buffer.words[index].load(Relaxed),
            Storage::Shared(_) => self.shared[index],
            Storage::Param => self.context.parameter_words[index],
        }
    }

    #[inline(always)]
    fn offset(&self, group: &Group<'_>, lane: usize) -> u32 {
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
fn merge<const BYTES: u32>(word: u32, offset: u32, value: u32) -> u32 {
    if BYTES >= 4 {
        return value;
    }
    let (field, shift) = (u32::MAX >> (32 - 8 * BYTES.min(4)), offset % 4 * 8);
    word & !(field << shift) | (value & field) << shift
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
                let unused_bits = 32 - 8 * BYTES.min(4);
                let values = per_lane(|lane| {
                    let top = words[lane] << unused_bits;
                    if SIGNED { (top as i32 >> unused_bits) as u32 } else { top >> unused_bits }
                });
                u32::write(registers, slot, lanes, &values);
            }
        }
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
    let field = u64::MAX >> (64 - 8 * size);
    let mut group = Group::before_first(Intent::Update, size, mask);
    while group.advance(memory, registers, op)? {
        let global = if let Storage::Buffer(buffer) = group.storage { Some(&buffer.words[..]) } else { None };
        for lane in each_lane(group.lanes) {
            let operand = |index: usize| match size {
                8 => u64::get(registers, op.slots[index], lane),
                _ => u64::from(u32::get(registers, op.slots[index], lane)) & field,
            };
            let offset = memory.offset(&group, lane);
            let (first, shift) = (offset as usize / 4, offset % 4 * 8);
            let word = |index: usize| {
                u64::from(global.map_or_else(|| memory.shared[index], |words| words[index].load(Relaxed)))
            };
            let words = if size == 8 { word(first + 1) << 32 | word(first) } else { word(first) };
            let old = words >> shift & field;
            let flipped = (update(old, operand(2), operand(3), global.is_some()) & field ^ old) << shift;
            for half in (0..size.div_ceil(4) as usize).filter(|_| flipped != 0) {
                let new = ((words ^ flipped) >> (32 * half)) as u32;
                match global {
                    Some(global) if size < 4 => drop(global[first].fetch_xor(flipped as u32, Relaxed)),
                    Some(global) => global[first + half].store(new, Relaxed),
                    None => memory.shared[first + half] = new,
                }
                memory.idle_polls = 0;
            }
            match size {
                8 => u64::set(registers, op.slots[1], lane, old),
                _ => u32::set(registers, op.slots[1], lane, old as u32),
            }
        }
    }
    Ok(())
}
