//! Decides where a slot is cut, and what becomes of each partition.
//!
//! Every write cuts at its ends, so that no store has to merge with old bits. A load cuts too, unless it only picks
//! bytes out of a word that is stored whole, or out of a float: a shift is cheaper there than more registers.

use warpsmith_ir::{Function, Slot, Type};

use super::Reach;
use super::slices::{Kind, Slice};
use crate::pattern::int_of_bytes;

/// Bytes that are only copied become words up to this size; beyond it they would crowd the registers.
const MAX_WORDS_BYTES: u32 = 512;

const WORD_BYTES: u32 = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Fate {
    /// Nothing reads it, or nothing writes it.
    Dropped,
    /// It becomes a slot that is only loaded and stored as this type.
    Scalar(Type),
    /// It becomes a slot that stays in memory.
    Memory,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Partition {
    pub(super) start: u32,
    pub(super) end: u32,
    pub(super) fate: Fate,
}

/// The partitions of a slot, in order; together they cover it.
#[derive(Clone, Debug)]
pub(super) struct Plan(pub(super) Vec<Partition>);

/// What the slices that overlap one partition do.
#[derive(Clone, Copy, Default)]
struct Usage {
    read: bool,
    written: bool,
    indexed: bool,
    has_scalar: bool,
    /// The best type among the loads and stores of exactly this partition.
    ty: Option<Type>,
}

/// `None` if the slot stays as it is.
pub(super) fn partition(func: &Function, slot: Slot, slices: &[Slice], reach: Reach) -> Option<Plan> {
    let size_bytes = func.slot(slot).size_bytes;
    let cuts = cuts(size_bytes, slices);
    let mut usages = vec![Usage::default(); cuts.len() - 1];
    for slice in
        slices.iter().filter(|slice| slice.start < slice.end && !(slice.carried && slice.kind == Kind::Bytes))
    {
        let first = cuts.partition_point(|&cut| cut <= slice.start) - 1;
        for (usage, ends) in usages[first..]
            .iter_mut()
            .zip(cuts[first..].windows(2))
            .take_while(|(_, ends)| ends[0] < slice.end)
        {
            usage.read |= !slice.carried && !slice.writes;
            usage.written |= !slice.carried && slice.writes;
            usage.indexed |= slice.kind == Kind::Indexed;
            if let Kind::Scalar(ty) = slice.kind {
                usage.has_scalar = true;
                if ends == [slice.start, slice.end]
                    && ty.bits() % 8 == 0
                    && (usage.ty.is_none() || ty.is_ptr())
                {
                    usage.ty = Some(ty);
                }
            }
        }
    }
    let mut partitions = Vec::with_capacity(usages.len());
    for (usage, ends) in usages.iter().zip(cuts.windows(2)) {
        let (start, end) = (ends[0], ends[1]);
        let fate = match end - start {
            _ if !(usage.read && usage.written) => Fate::Dropped,
            _ if usage.indexed => Fate::Memory,
            size @ ..=16 if usage.has_scalar => Fate::Scalar(usage.ty.unwrap_or(int_of_bytes(size))),
            // Too short to hold a pointer: padding, mostly.
            size @ ..8 => Fate::Scalar(int_of_bytes(size)),
            ..=MAX_WORDS_BYTES if reach == Reach::Everything => {
                partitions.extend(words(start, end));
                continue;
            }
            _ => Fate::Memory,
        };
        partitions.push(Partition { start, end, fate });
    }
    (!matches!(partitions[..], [Partition { fate: Fate::Memory, .. }])).then_some(Plan(partitions))
}

fn words(start: u32, end: u32) -> impl Iterator<Item = Partition> {
    let word_end = move |start: u32| (start + 1).next_multiple_of(WORD_BYTES).min(end);
    std::iter::successors(Some(start), move |&start| Some(word_end(start)).filter(|&next| next < end)).map(
        move |start| Partition {
            start,
            end: word_end(start),
            fate: Fate::Scalar(int_of_bytes(word_end(start) - start)),
        },
    )
}

/// The offsets at which partitions start or end, in order, from 0 to `size_bytes`.
fn cuts(size_bytes: u32, slices: &[Slice]) -> Vec<u32> {
    let (mut unsplittable, mut words) = (Vec::new(), Vec::new());
    for slice in slices {
        match slice.kind {
            _ if !slice.is_splittable() => unsplittable.push((slice.start, slice.end)),
            Kind::Scalar(ty) if ty.is_float() => words.push((slice.start, slice.end)),
            Kind::Scalar(_) if slice.writes => {
                let starts = (slice.start..slice.end).step_by(WORD_BYTES as usize);
                words.extend(starts.map(|start| (start, start.saturating_add(WORD_BYTES).min(slice.end))));
            }
            _ => {}
        }
    }
    let (unsplittable, words) = (Ranges::new(unsplittable), Ranges::new(words));
    let mut cuts = vec![0, size_bytes];
    for slice in slices {
        let is_load = matches!(slice.kind, Kind::Scalar(_)) && !slice.writes;
        let is_allowed = |&cut: &u32| !(unsplittable.has_inside(cut) || is_load && words.has_inside(cut));
        cuts.extend([slice.start, slice.end].into_iter().filter(is_allowed));
    }
    cuts.sort_unstable();
    cuts.dedup();
    cuts
}

/// Byte ranges in order, with those that overlap joined.
struct Ranges(Vec<(u32, u32)>);

impl Ranges {
    fn new(mut ranges: Vec<(u32, u32)>) -> Self {
        ranges.sort_unstable();
        ranges.dedup_by(|next, last| {
            let overlaps = next.0 < last.1;
            if overlaps {
                last.1 = last.1.max(next.1);
            }
            overlaps
        });
        Self(ranges)
    }

    /// Would a cut at `offset` split one of them?
    fn has_inside(&self, offset: u32) -> bool {
        self.0
            .get(self.0.partition_point(|&(_, end)| end <= offset))
            .is_some_and(|&(start, _)| start < offset)
    }
}
