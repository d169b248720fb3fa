//! The text of `--trace sroa`.

use std::fmt::Write;

use warpsmith_ir::analysis::{EscapeKind, SlotUses};
use warpsmith_ir::{EntityRef, Function, Module, Slot};

use super::partition::{Fate, Plan};
use super::slices::{Kind, Slice};

/// The trace of one function's rounds.
#[derive(Default)]
pub(crate) struct Trace {
    pub(crate) text: String,
    /// The slots below this index have been described.
    described: usize,
    /// The slots from this index on were made by a round, which announced them as partitions.
    first_piece: Option<usize>,
}

impl Trace {
    /// Says what SROA found in one slot and what it did with it. A slot that nothing uses is left out, and so is one
    /// that an earlier round has shown, unless it splits now.
    pub(super) fn describe(
        &mut self,
        func: &Function,
        module: &Module,
        uses: &SlotUses,
        slot: Slot,
        slices: Option<&[Slice]>,
        plan: Option<&Plan>,
    ) {
        let (data, escape) = (func.slot(slot), uses.escape(slot));
        let is_piece = slot.index() >= *self.first_piece.get_or_insert(func.slots().len())
            && crate::mem2reg::promoted_type(func, uses, slot).is_some();
        let is_news = plan.is_some() || slot.index() >= self.described && !is_piece;
        self.described = self.described.max(slot.index() + 1);
        if !is_news || escape.is_none() && uses.accesses(slot).is_empty() {
            return;
        }
        let name = data.variable.map_or_else(
            || slot.to_string(),
            |variable| {
                module.source.field_path(variable, data.variable_offset.into(), data.size_bytes.into()).0
            },
        );
        let mut line = |text: std::fmt::Arguments| _ = writeln!(self.text, "{text}");
        line(format_args!("sroa: slot {name:?} of @{}, {} bytes", func.header.name, data.size_bytes));
        let mut slices = slices.unwrap_or_default().to_vec();
        slices.sort_by_key(|slice| (slice.start, slice.end));
        for slice in slices {
            let what = match (slice.kind, slice.writes) {
                (Kind::Scalar(ty), true) => format!("store {ty}"),
                (Kind::Scalar(ty), false) => format!("load {ty}"),
                (Kind::Bytes, true) => "copy in or fill".into(),
                (Kind::Bytes, false) => "copy out".into(),
                (Kind::Indexed, true) => "write at a run-time offset".into(),
                (Kind::Indexed, false) => "read at a run-time offset".into(),
            };
            let splittable = if slice.is_splittable() { "splittable" } else { "unsplittable" };
            let carried = if slice.carried { ", carried across a copy" } else { "" };
            line(format_args!("  slice [{}, {}): {what}, {splittable}{carried}", slice.start, slice.end));
        }
        for partition in plan.into_iter().flat_map(|plan| &plan.0) {
            let fate = match partition.fate {
                Fate::Dropped => "dropped, as it is never read or never written".into(),
                Fate::Scalar(ty) => format!("a scalar {ty}, ready for mem2reg"),
                Fate::Memory => "stays in memory".into(),
            };
            line(format_args!("  partition [{}, {}): {fate}", partition.start, partition.end));
        }
        if plan.is_none() {
            let reason = match escape.map(|escape| escape.kind) {
                _ if data.pinned => "it is pinned",
                None if crate::mem2reg::promoted_type(func, uses, slot).is_some() => {
                    "it is one scalar, ready for mem2reg"
                }
                None => "it is only ever copied",
                Some(EscapeKind::PassedToCall(_)) => "its address is passed to a call",
                Some(EscapeKind::AddressStored) => "its address is stored",
                Some(EscapeKind::AddressCast) => "its address is cast to an integer",
                Some(EscapeKind::DynamicIndex) => "it is indexed at run time",
                Some(EscapeKind::Merged) => "its address is merged with another",
                Some(EscapeKind::Compared) => "its address is compared",
                Some(EscapeKind::OutOfBounds) => "it is accessed out of bounds",
                Some(_) => "it has a volatile or atomic access",
            };
            line(format_args!("  kept whole: {reason}"));
        }
    }
}
