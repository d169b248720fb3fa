//! Lays out one function's slots in its `.local` frame. Slots that are never live together share bytes.

use warpsmith_ir::analysis::Cfg;
use warpsmith_ir::{Def, EntityRef, Function, Op, Slot, Value};

use crate::ErrorKind;

/// The most local memory that a thread can have.
pub(crate) const MAX_LOCAL_BYTES: u64 = 512 * 1024;

/// The widest access there is.
const VECTOR_BYTES: u32 = 16;

/// One bit for each of the largest slots with a lifetime; smaller ones get bytes of their own.
type SlotSet = u128;

#[derive(Clone, Debug, Default)]
pub(crate) struct Frame {
    /// `None` for a slot whose address nothing uses.
    offsets: Vec<Option<u32>>,
    pub(crate) bytes: u32,
    pub(crate) align: u32,
}

impl Frame {
    pub(crate) fn new(func: &Function, cfg: &Cfg) -> Result<Self, ErrorKind> {
        if func.slots().len() == 0 {
            return Ok(Self::default());
        }
        let (used, started) = survey(func, cfg);
        let size = |slot: Slot| u64::from(func.slot(slot).size_bytes);
        let align = |slot: Slot| u64::from(wanted_align(func, slot));
        let mut slots: Vec<Slot> = func.slots().filter(|slot| used[slot.index()]).collect();
        slots.sort_by_key(|&slot| std::cmp::Reverse(size(slot)));
        let can_share = |slot: &Slot| started[slot.index()] && !func.slot(*slot).pinned && size(*slot) > 0;
        let mut sharing: Vec<Slot> =
            slots.iter().copied().filter(can_share).take(SlotSet::BITS as usize).collect();
        if sharing.len() < 2 {
            sharing.clear();
        }
        let mut bit_of = vec![None; used.len()];
        sharing.iter().enumerate().for_each(|(bit, slot)| bit_of[slot.index()] = Some(bit));
        let conflicts = conflicts(func, cfg, &bit_of, sharing.len());

        let mut offsets = vec![None; used.len()];
        let mut placed: Vec<(u64, u64, usize)> = Vec::new();
        let mut end = 0;
        for (bit, &slot) in sharing.iter().enumerate() {
            let mut offset = 0;
            for &(start, stop, other) in &placed {
                let conflict = (conflicts[bit] >> other | conflicts[other] >> bit) & 1 == 1;
                if conflict && start < offset + size(slot) && offset < stop {
                    offset = stop.next_multiple_of(align(slot));
                }
            }
            placed
                .insert(placed.partition_point(|other| other.0 < offset), (offset, offset + size(slot), bit));
            offsets[slot.index()] = Some(offset as u32);
            end = end.max(offset + size(slot));
        }
        slots.sort_by_key(|&slot| std::cmp::Reverse(align(slot)));
        for &slot in slots.iter().filter(|slot| bit_of[slot.index()].is_none()) {
            let offset = end.next_multiple_of(align(slot));
            offsets[slot.index()] = Some(offset as u32);
            end = offset + size(slot);
        }
        let needed = slots.iter().map(|&slot| func.slot(slot).align.bytes()).max().unwrap_or(0);
        ErrorKind::check_size("local memory for each thread", end.max(needed.into()), MAX_LOCAL_BYTES)?;
        // Slots of no size still need an address. The frame's own alignment is free as far as it adds no padding
        // to the 8 bytes that ptxas rounds a frame to, and cheap for a large frame.
        let bytes = if slots.is_empty() { 0 } else { (end as u32).max(1) };
        let free = if bytes.next_multiple_of(8).is_multiple_of(VECTOR_BYTES) || bytes >= 128 {
            VECTOR_BYTES
        } else {
            8
        };
        Ok(Self { offsets, bytes, align: needed.max(free) })
    }

    pub(crate) fn offset(&self, slot: Slot) -> Option<u32> {
        self.offsets[slot.index()]
    }
}

/// The slot's alignment, raised for vector accesses as far as its size is a multiple.
fn wanted_align(func: &Function, slot: Slot) -> u32 {
    let data = func.slot(slot);
    data.align.bytes().max(1 << (data.size_bytes | VECTOR_BYTES).trailing_zeros())
}

/// Which slots have their address used, and which have a `LifetimeStart`.
fn survey(func: &Function, cfg: &Cfg) -> (Vec<bool>, Vec<bool>) {
    let (mut used, mut started) = (vec![false; func.slots().len()], vec![false; func.slots().len()]);
    let mut note = |value: Value| {
        if let Def::Slot(slot) = func.def(value) {
            used[slot.index()] = true;
        }
    };
    for &block in cfg.order() {
        for &inst in func.insts(block) {
            func.args(inst).iter().copied().for_each(&mut note);
            if let Op::LifetimeStart(slot) = func.op(inst) {
                started[slot.index()] = true;
            }
        }
        func.terminator(block).uses().for_each(&mut note);
    }
    (used, started)
}

/// For each slot, those that may be live where it starts.
fn conflicts(func: &Function, cfg: &Cfg, bit_of: &[Option<usize>], count: usize) -> Vec<SlotSet> {
    let mut conflicts = vec![0; count];
    if count == 0 {
        return conflicts;
    }
    // A block is visited again only when its set grows, so at most once for each bit.
    let mut live_in: Vec<SlotSet> = vec![0; func.block_count()];
    let mut pending: std::collections::BTreeSet<u32> = (0..cfg.order().len() as u32).collect();
    while let Some(rank) = pending.pop_first() {
        let block = cfg.order()[rank as usize];
        let mut live = live_in[block.index()];
        for &inst in func.insts(block) {
            match func.op(inst) {
                Op::LifetimeStart(slot) if let Some(bit) = bit_of[slot.index()] => {
                    conflicts[bit] |= live;
                    live |= 1 << bit;
                }
                Op::LifetimeEnd(slot) if let Some(bit) = bit_of[slot.index()] => live &= !(1 << bit),
                _ => {}
            }
        }
        for edge in func.edges(block) {
            if live & !live_in[edge.target.index()] != 0 {
                live_in[edge.target.index()] |= live;
                pending.insert(cfg.rank(edge.target));
            }
        }
    }
    conflicts
}
