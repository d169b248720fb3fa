//! How much an entry matters: estimated from its accesses, or counted by a simulator.

use warpsmith_ptx::LocalSlot;

use crate::entry::Entry;
use crate::wording::count;

/// How often a loop is taken to run, and how many different words the lanes of a warp to reach. The optimiser's cost
/// model has the same figures.
const LOOP_TRIPS: u64 = 8;
const ACTIVE_LANES: u64 = 16;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Impact {
    pub(crate) reads: u32,
    pub(crate) writes: u32,
    /// The accesses whose offset or length is known only at run time.
    pub(crate) indexed: u32,
    pub(crate) loop_depth: u32,
    /// There may be more accesses.
    pub(crate) is_partial: bool,
    pub(crate) lanes_differ: Option<bool>,
    /// A guess at one warp's transactions, good only for sorting.
    pub(crate) weight: u64,
    /// What a simulator counted.
    pub(crate) transactions: Option<u64>,
}

impl Impact {
    pub(crate) fn new(slots: &[&LocalSlot]) -> Self {
        let mut impact = Self { lanes_differ: Some(false), ..Self::default() };
        for slot in slots {
            impact.is_partial |= slot.has_unseen_accesses;
            impact.lanes_differ = match (impact.lanes_differ, slot.lanes_differ) {
                (Some(true), _) | (_, Some(true)) => Some(true),
                (known, other) => known.and(other),
            };
            let words = |bytes: u32| u64::from(bytes.div_ceil(4));
            for access in &slot.accesses {
                impact.reads += u32::from(access.reads);
                impact.writes += u32::from(access.writes);
                impact.indexed += u32::from(access.is_indexed());
                impact.loop_depth = impact.loop_depth.max(access.loop_depth);
                let is_scattered =
                    access.offset.is_none() && !access.is_counted && slot.lanes_differ != Some(false);
                let spread = if is_scattered { words(slot.size_bytes).min(ACTIVE_LANES) } else { 1 };
                let each = spread * words(access.size_bytes.unwrap_or(slot.size_bytes / 2));
                let all = each.saturating_mul(LOOP_TRIPS.saturating_pow(access.loop_depth));
                impact.weight = impact.weight.saturating_add(all);
            }
        }
        impact
    }

    /// The accesses in the compiled code, in words.
    pub(crate) fn describe(&self) -> String {
        if self.is_partial && self.reads + self.writes == 0 {
            return "all its accesses are through a pointer that cannot be followed".into();
        }
        let bound = if self.is_partial { "at least " } else { "" };
        let mut text = format!("{bound}{} and {}", count(self.reads, "read"), count(self.writes, "write"));
        text += &match self.loop_depth {
            0 => ", in no loop".into(),
            depth => format!(", at loop depth up to {depth}"),
        };
        text += match self.lanes_differ {
            _ if self.indexed == 0 && self.is_partial => "",
            _ if self.indexed == 0 => "; every offset is constant, so lanes agree",
            Some(true) => "; lanes may index it differently, at up to 32 transactions an access",
            Some(false) => "; lanes index it alike",
            None => "; whether lanes index it alike is not known",
        };
        text
    }
}

/// The local transactions that one line of PTX made on one word of a frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Traffic<'a> {
    function: &'a str,
    frame_offset: u32,
    ptx_line: u32,
    transactions: u64,
}

impl<'a> Traffic<'a> {
    /// `function` is the PTX name of the function that owns the frame, wherever the line is.
    pub fn new(function: &'a str, frame_offset: u32, ptx_line: u32, transactions: u64) -> Self {
        Self { function, frame_offset, ptx_line, transactions }
    }
}

/// Charges each transaction to one entry, and gives their total. Of variables that share the bytes, it goes to the
/// one that the line is known to access.
pub(crate) fn attribute(entries: &mut [Entry], traffic: &[Traffic]) -> u64 {
    let mut totals = vec![0; entries.len()];
    for record in traffic {
        let slots =
            entries.iter().enumerate().flat_map(|(at, entry)| entry.slots.iter().map(move |slot| (at, slot)));
        let holders = slots.filter(|(_, slot)| {
            record.frame_offset.checked_sub(slot.frame_offset).is_some_and(|inside| inside < slot.size_bytes)
                && slot.ptx_function == record.function
        });
        let likeliest = holders.min_by_key(|(_, slot)| {
            (slot.ptx_lines.binary_search(&record.ptx_line).is_err(), !slot.has_unseen_accesses)
        });
        if let Some((at, _)) = likeliest {
            totals[at] += record.transactions;
        }
    }
    entries.iter_mut().zip(totals).for_each(|(entry, total)| entry.impact.transactions = Some(total));
    traffic.iter().map(|record| record.transactions).sum()
}
