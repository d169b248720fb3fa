//! Gathers the pieces and inlined copies of each variable into one entry.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use warpsmith_ptx::{Cause, KernelLocals, LocalSlot, Place};

#[derive(Clone, Debug)]
pub(crate) struct Kernel<'a> {
    pub(crate) locals: &'a KernelLocals,
    pub(crate) entries: Vec<Entry<'a>>,
}

/// One variable of one kernel.
#[derive(Clone, Debug)]
pub(crate) struct Entry<'a> {
    /// The smallest field that holds all its slots.
    pub(crate) variable: &'a str,
    pub(crate) type_name: Option<&'a str>,
    /// The frame bytes that its slots cover.
    pub(crate) bytes: u64,
    /// The slot with the gravest cause, which speaks for all.
    pub(crate) slot: &'a LocalSlot,
    pub(crate) slots: Vec<&'a LocalSlot>,
}

impl<'a> Kernel<'a> {
    pub(crate) fn new(locals: &'a KernelLocals) -> Self {
        let mut variables: BTreeMap<_, Vec<&LocalSlot>> = BTreeMap::new();
        for slot in &locals.slots {
            // Without a position, a name means one variable only within its function.
            let home = match slot.declaration.user_place() {
                Some(place) => (place.file.as_str(), place.line, place.column),
                None => (slot.function.as_str(), 0, 0),
            };
            variables.entry((home, &slot.root_variable)).or_default().push(slot);
        }
        let mut entries: Vec<Entry> = variables.into_values().map(Entry::new).collect();
        entries.sort_by_key(|entry| Reverse(entry.bytes));
        Self { locals, entries }
    }

    /// One sentence on the whole kernel, after its name.
    pub(crate) fn verdict(&self) -> String {
        if self.entries.is_empty() {
            return "nothing in local memory".into();
        }
        let (bytes, variables) =
            (count(self.locals.local_bytes, "byte"), count(self.entries.len() as u64, "variable"));
        let more = if self.locals.recursive { ", and more for each level of recursion" } else { "" };
        format!("{variables} in {bytes} of local memory per thread{more}")
    }
}

impl<'a> Entry<'a> {
    fn new(mut slots: Vec<&'a LocalSlot>) -> Self {
        let gravest = slots.iter().copied().min_by_key(|slot| Reverse((slot.cause, slot.size_bytes)));
        let slot = gravest.expect("a variable has a slot");
        let mut variable = slot.variable.as_str();
        for other in &slots {
            while !other
                .variable
                .strip_prefix(variable)
                .is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
                && let Some((parent, _)) = variable.rsplit_once('.')
            {
                variable = parent;
            }
        }
        let whole = slots.iter().find(|slot| slot.variable == variable);
        let type_name = whole.and_then(|slot| slot.type_name.as_deref());
        // Copies that are never live together may share their bytes.
        slots.sort_by_key(|slot| (&slot.function, slot.frame_offset));
        let mut bytes = 0;
        for frame in slots.chunk_by(|first, second| first.function == second.function) {
            let mut covered = 0;
            for slot in frame {
                let end = (slot.frame_offset + slot.size_bytes).max(covered);
                bytes += u64::from(end - covered.max(slot.frame_offset));
                covered = end;
            }
        }
        Self { variable, type_name, bytes, slot, slots }
    }

    pub(crate) fn cause(&self) -> Cause {
        self.slot.cause
    }

    pub(crate) fn declaration(&self) -> Option<&'a Place> {
        self.slot.declaration.user_place()
    }

    pub(crate) fn cause_place(&self) -> Option<&'a Place> {
        self.slot.cause_trace.user_place()
    }

    /// The calls from the user's line down to the code that is the cause.
    pub(crate) fn inlined_through(&self) -> impl Iterator<Item = &'a Place> {
        let frames = &self.slot.cause_trace.frames;
        let shown = frames.iter().position(|place| Some(place) == self.cause_place());
        frames[..shown.unwrap_or(0)].iter().rev()
    }

    pub(crate) fn title(&self) -> String {
        let kind = if self.slot.temporary { "the temporary " } else { "" };
        format!("{kind}`{}` is in local memory ({} per thread)", self.variable, count(self.bytes, "byte"))
    }
}

fn count(number: u64, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
