//! Turns the uses of each slot into slices, and carries them across copies.

use rustc_hash::FxHashSet;
use warpsmith_ir::analysis::{Pointee, SlotUses};
use warpsmith_ir::{EntityRef, Function, Op, Slot, Type};

use crate::indexed::IndexedAccesses;
use crate::mem2reg::promoted_type;

/// Slices carried across copies, per slice of the function's own. Beyond this the cuts stop spreading, which costs
/// quality but bounds the time that a large array copied many times can take.
const CARRY_BUDGET: usize = 64;

/// The bytes `start..end` of a slot, and what one instruction does with them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Slice {
    pub(super) start: u32,
    pub(super) end: u32,
    pub(super) kind: Kind,
    pub(super) writes: bool,
    /// The access is to another slot, whose bytes are copied to or from these.
    pub(super) carried: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    /// A load or a store.
    Scalar(Type),
    /// A copy or a fill.
    Bytes,
    /// An access somewhere in the slice, at an offset that is known only at run time.
    Indexed,
}

impl Slice {
    /// A pointer is not cut, as its halves would have to be integers, which would make its target escape.
    pub(super) fn is_splittable(&self) -> bool {
        !matches!(self.kind, Kind::Scalar(Type::Ptr(_)) | Kind::Indexed)
    }
}

/// `size_bytes` bytes at `start` in one slot are copied to or from those at `other_start` in `other`.
#[derive(Clone, Copy)]
struct Link {
    start: u32,
    size_bytes: u32,
    other: Slot,
    other_start: u32,
}

/// The slices of each slot that SROA may change.
pub(super) struct Slices(Vec<Option<Vec<Slice>>>);

impl Slices {
    pub(super) fn collect(func: &Function, uses: &SlotUses, indexed: Option<&IndexedAccesses>) -> Self {
        let mut slices = Self(func.slots().map(|slot| own_slices(func, uses, indexed, slot)).collect());
        slices.carry_across_copies(func, uses);
        slices
    }

    pub(super) fn of(&self, slot: Slot) -> Option<&[Slice]> {
        self.0[slot.index()].as_deref()
    }

    fn links(&self, func: &Function, uses: &SlotUses, slot: Slot) -> Vec<Link> {
        let copies = uses
            .accesses(slot)
            .iter()
            .filter(|access| matches!(func.op(access.inst), Op::MemCopy(_) | Op::MemMove(_)));
        let link = |access: &warpsmith_ir::analysis::SlotAccess| {
            let Pointee::Exact(other, at) =
                uses.pointee(func.args(access.inst)[usize::from(1 - access.operand)])
            else {
                return None;
            };
            let link =
                Link { start: access.offset, size_bytes: access.size_bytes, other, other_start: at as u32 };
            let fits = at >= 0
                && u64::from(link.other_start) + u64::from(link.size_bytes)
                    <= func.slot(other).size_bytes.into();
            (fits && other != slot && self.of(other).is_some()).then_some(link)
        };
        if self.of(slot).is_some() { copies.filter_map(link).collect() } else { Vec::new() }
    }

    /// Gives both sides of every copy the same cuts, so that it becomes loads and stores of whole partitions.
    fn carry_across_copies(&mut self, func: &Function, uses: &SlotUses) {
        let links: Vec<Vec<Link>> = func.slots().map(|slot| self.links(func, uses, slot)).collect();
        let mut seen = FxHashSet::default();
        let mut pending = Vec::new();
        for slot in func.slots().filter(|slot| !links[slot.index()].is_empty()) {
            let own = self.of(slot).into_iter().flatten().filter(|slice| slice.kind != Kind::Indexed);
            pending.extend(
                own.map(|&slice| (slot, Slice { carried: true, ..slice })).filter(|&item| seen.insert(item)),
            );
        }
        let mut budget = CARRY_BUDGET * pending.len();
        while let Some((slot, slice)) = pending.pop() {
            for link in &links[slot.index()] {
                let (start, end) = (slice.start.max(link.start), slice.end.min(link.start + link.size_bytes));
                let is_whole = (start, end) == (slice.start, slice.end);
                if start >= end || !is_whole && slice.kind != Kind::Bytes {
                    continue;
                }
                let moved = |offset: u32| offset - link.start + link.other_start;
                let carried = Slice { start: moved(start), end: moved(end), ..slice };
                if budget > 0 && seen.insert((link.other, carried)) {
                    budget -= 1;
                    self.0[link.other.index()].get_or_insert_default().push(carried);
                    pending.push((link.other, carried));
                }
            }
        }
    }
}

fn own_slices(
    func: &Function,
    uses: &SlotUses,
    indexed: Option<&IndexedAccesses>,
    slot: Slot,
) -> Option<Vec<Slice>> {
    let reaches = match uses.escape(slot) {
        _ if func.slot(slot).pinned => return None,
        None if uses.accesses(slot).is_empty() || promoted_type(func, uses, slot).is_some() => return None,
        None => &[],
        Some(_) => indexed?.of(slot)?,
    };
    let constant = uses.accesses(slot).iter().map(|access| {
        let (kind, writes) = match func.op(access.inst) {
            Op::Load(_) => (Kind::Scalar(func.ty(func.result(access.inst))), false),
            Op::Store(_) => (Kind::Scalar(func.ty(func.args(access.inst)[1])), true),
            _ => (Kind::Bytes, access.operand == 0),
        };
        Slice { start: access.offset, end: access.offset + access.size_bytes, kind, writes, carried: false }
    });
    let varying = (reaches.iter()).map(|access| Slice {
        start: access.start,
        end: access.end,
        kind: Kind::Indexed,
        writes: access.writes,
        carried: false,
    });
    Some(constant.chain(varying).collect())
}
