//! All that is known of one kernel, and the sentences that every format says of it.

use std::cmp::Reverse;

use warpsmith_ptx::{DeclaredVariable, KernelLocals, Placement};

use crate::census::Census;
use crate::entry::Entry;
use crate::ptxas::Resources;
use crate::quote::Sources;
use crate::wording::count;

#[derive(Clone, Debug)]
pub(crate) struct Kernel<'a> {
    pub(crate) locals: &'a KernelLocals,
    pub(crate) entries: Vec<Entry<'a>>,
    pub(crate) level: Option<u8>,
    pub(crate) declared: Option<&'a [DeclaredVariable]>,
    /// ptxas's figures or why there are none, if anyone asked.
    pub(crate) resources: Option<Result<Resources, String>>,
    /// The local transactions of a simulated launch.
    pub(crate) transactions: Option<u64>,
}

impl<'a> Kernel<'a> {
    pub(crate) fn new(locals: &'a KernelLocals, sources: &mut Sources) -> Self {
        let entries = Entry::gather(&locals.slots, sources);
        let mut kernel =
            Self { locals, entries, level: None, declared: None, resources: None, transactions: None };
        kernel.sort();
        kernel
    }

    pub(crate) fn sort(&mut self) {
        self.entries
            .sort_by_key(|entry| Reverse((entry.impact.transactions, entry.impact.weight, entry.bytes)));
    }

    pub(crate) fn known_resources(&self) -> Option<&Resources> {
        self.resources.as_ref()?.as_ref().ok()
    }

    /// Whether ptxas took the entry out of memory. It tells only a frame's size, which does not always settle that.
    pub(crate) fn is_removed(&self, entry: &Entry) -> Option<bool> {
        let resources = self.known_resources()?;
        if entry.slots.iter().all(|slot| u64::from(slot.size_bytes) > resources.frame_bytes) {
            Some(true)
        } else {
            (resources.frame_bytes >= self.locals.local_bytes && !resources.spills()).then_some(false)
        }
    }

    /// How much of the entry's variable went to shared memory.
    pub(crate) fn shared_bytes_of(&self, entry: &Entry) -> u64 {
        let parts = self.locals.moved.iter().filter(|array| {
            array.placement == Some(Placement::Shared)
                && array.root_variable == entry.slot.root_variable
                && array.declaration == entry.slot.declaration
        });
        parts.map(|array| u64::from(array.size_bytes)).sum()
    }

    /// What there is to say of an entry between its cause and its help.
    pub(crate) fn notes(&self, entry: &Entry) -> Vec<String> {
        let mut notes = entry.chain();
        if entry.accepted {
            notes.push("the source accepts it there".into());
        } else if let Some(reason) = &entry.slot.reason {
            notes.push(format!("it stays there because {reason}"));
        }
        if let bytes @ 1.. = self.shared_bytes_of(entry) {
            notes.push(format!("another {bytes} bytes of it are in shared memory"));
        }
        notes.push(entry.impact.describe());
        if let (Some(own), Some(all)) = (entry.impact.transactions, self.transactions) {
            notes.push(format!(
                "the simulator counted {} on it, of {all} in the launch",
                count(own, "local transaction")
            ));
        }
        if self.is_removed(entry) == Some(true) {
            notes.push(
                "ptxas removed it from memory by itself, which another version or the driver may not do"
                    .into(),
            );
        }
        let function = entry.declaration().and_then(|place| place.function.as_ref());
        notes.push(match function.unwrap_or(&entry.slot.function) {
            name if *name == self.locals.name => format!("in kernel `{name}`"),
            name => format!("in `{name}`, for kernel `{}`", self.locals.name),
        });
        notes
    }

    /// One sentence on the whole kernel, after its name.
    pub(crate) fn verdict(&self) -> String {
        if self.entries.is_empty() {
            return "nothing in local memory".into();
        }
        let (bytes, variables) =
            (count(self.locals.local_bytes, "byte"), count(self.entries.len(), "variable"));
        let more = if self.locals.recursive { ", and more for each level of recursion" } else { "" };
        format!("{variables} in {bytes} of local memory per thread{more}")
    }

    /// What else is known of it, each with a heading.
    pub(crate) fn facts(&self, census: &Census) -> Vec<(&'static str, String)> {
        let mut facts = Vec::new();
        if self.declared.is_some() {
            facts.push(("variables", census.counts.describe()));
        }
        if let Some(transactions) = self.transactions {
            facts.push(("simulated", count(transactions, "local transaction")));
        }
        match &self.resources {
            None => {}
            Some(Err(why)) => {
                facts.push(("spills", format!("not known, nor are registers and occupancy: {why}")))
            }
            Some(Ok(resources)) => {
                facts.push(("ptxas", resources.describe(self.locals.local_bytes)));
                facts.push(("spills", resources.describe_spills()));
                facts.extend(resources.occupancy.map(|occupancy| ("occupancy", occupancy.describe())));
            }
        }
        facts
    }
}
