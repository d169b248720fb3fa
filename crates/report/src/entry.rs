//! Gathers the pieces and inlined copies of each variable into one entry.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use warpsmith_ptx::{Cause, LocalSlot, Origin, Place, Trace};

use crate::impact::Impact;
use crate::quote::{Quote, Sources};
use crate::wording::{Language, count};

/// A longer chain of inlined calls is shown by its two ends.
const MAX_CALLS: usize = 4;

/// One variable of one kernel.
#[derive(Clone, Debug)]
pub(crate) struct Entry<'a> {
    /// The smallest field that holds all its slots, or the expression that makes a temporary.
    pub(crate) variable: String,
    pub(crate) temporary: bool,
    pub(crate) type_name: Option<&'a str>,
    /// The frame bytes that its slots cover.
    pub(crate) bytes: u64,
    pub(crate) accepted: bool,
    pub(crate) impact: Impact,
    /// The slot with the gravest cause, which speaks for all.
    pub(crate) slot: &'a LocalSlot,
    pub(crate) slots: Vec<&'a LocalSlot>,
}

/// What tells one variable from another: where the user sees it, and its name unless that is made up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Identity<'a> {
    position: Option<(&'a str, u32, u32)>,
    name: Option<&'a str>,
}

impl<'a> Identity<'a> {
    pub(crate) fn new(place: Option<&'a Place>, name: &'a str, temporary: bool) -> Self {
        let is_expression =
            temporary && place.is_some_and(|place| Language::of(&place.file) != Language::Other);
        let position = place.map(|place| (place.file.as_str(), place.line, place.column));
        Self { position, name: (!is_expression).then_some(name) }
    }

    pub(crate) fn of(slot: &'a LocalSlot) -> Self {
        Self::new(slot.declaration.user_place(), &slot.root_variable, slot.temporary)
    }
}

/// The name to show for a variable, and whether it is a temporary after all.
pub(crate) fn shown_name(
    name: &str,
    temporary: bool,
    declaration: &Trace,
    sources: &mut Sources,
) -> (String, bool) {
    match declaration.user_place().filter(|_| temporary) {
        Some(place) if let Some(declared) = sources.declared_name(place) => (declared, false),
        Some(place) if let Some(expression) = sources.name_of_temporary(place) => (expression, true),
        _ => (name.into(), temporary),
    }
}

impl<'a> Entry<'a> {
    pub(crate) fn gather(slots: &'a [LocalSlot], sources: &mut Sources) -> Vec<Self> {
        let mut variables: BTreeMap<_, Vec<&LocalSlot>> = BTreeMap::new();
        for slot in slots {
            // Without a position, a name means one variable only within its function. One call of a library can
            // bring in several variables of one name.
            let home = match slot.declaration.frames.first() {
                None => Some((slot.function.as_str(), 0)),
                Some(own) => (!slot.temporary).then_some((own.file.as_str(), own.line)),
            };
            variables.entry((Identity::of(slot), home)).or_default().push(slot);
        }
        variables.into_values().map(|slots| Self::new(slots, sources)).collect()
    }

    fn new(mut slots: Vec<&'a LocalSlot>, sources: &mut Sources) -> Self {
        let gravest = slots.iter().copied().min_by_key(|slot| Reverse((slot.cause, slot.size_bytes)));
        let slot = gravest.expect("a variable has a slot");
        let mut field = slot.variable.as_str();
        for other in &slots {
            while !other
                .variable
                .strip_prefix(field)
                .is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
                && let Some((parent, _)) = field.rsplit_once('.')
            {
                field = parent;
            }
        }
        let whole =
            slots.iter().find(|slot| slot.variable == field).and_then(|slot| slot.type_name.as_deref());
        let root = slot.layout.as_ref().filter(|_| field == slot.root_variable);
        let type_name = whole.or(root.map(|layout| layout.name.as_str()));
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
        let (variable, temporary) = shown_name(field, slot.temporary, &slot.declaration, sources);
        let accepted = slots.iter().any(|slot| slot.accepted);
        Self { variable, temporary, type_name, bytes, accepted, impact: Impact::new(&slots), slot, slots }
    }

    pub(crate) fn cause(&self) -> Cause {
        self.slot.cause
    }

    pub(crate) fn declaration(&self) -> Option<&'a Place> {
        self.slot.declaration.user_place()
    }

    /// The declaration itself, if it is in a library or a dependency.
    pub(crate) fn foreign_declaration(&self) -> Option<&'a Place> {
        self.slot.declaration.frames.first().filter(|place| place.origin != Origin::User)
    }

    pub(crate) fn cause_place(&self) -> Option<&'a Place> {
        self.slot.cause_trace.user_place()
    }

    pub(crate) fn language(&self) -> Language {
        self.declaration().map_or(Language::Other, |place| Language::of(&place.file))
    }

    pub(crate) fn quote_declaration(&self, sources: &mut Sources) -> Option<Quote> {
        let place = self.declaration()?;
        if self.temporary || self.foreign_declaration().is_some_and(|own| own != place) {
            sources.expression(place)
        } else {
            sources.declaration(
                place,
                if self.slot.temporary { &self.variable } else { &self.slot.root_variable },
            )
        }
    }

    pub(crate) fn declaration_label(&self) -> String {
        let is_here = self.slot.declaration.frames.first() == self.declaration();
        let verb = if self.temporary { "made" } else { "declared" };
        let place = if is_here { "here" } else { "in a function called here" };
        let ty = match (self.type_name, self.variable.rsplit_once('.')) {
            (Some(name), Some((_, field))) if !self.temporary => format!("; `{field}` is of type `{name}`"),
            (Some(name), _) => format!(", of type `{name}`"),
            (None, _) => String::new(),
        };
        format!("{verb} {place}{ty}")
    }

    /// The calls from the user's line down to the code that is the cause.
    pub(crate) fn inlined_through(&self) -> impl Iterator<Item = &'a Place> {
        let frames = &self.slot.cause_trace.frames;
        let shown = frames.iter().position(|place| Some(place) == self.cause_place());
        frames[..shown.unwrap_or(0)].iter().rev()
    }

    /// Those calls in words.
    pub(crate) fn chain(&self) -> Vec<String> {
        let calls: Vec<&Place> = self.inlined_through().collect();
        let lines = calls.iter().enumerate().filter_map(|(index, place)| match place.function.as_deref() {
            _ if index >= MAX_CALLS - 1 && index + 1 < calls.len() => {
                (index == MAX_CALLS - 1).then(|| format!("through {} more", calls.len() - MAX_CALLS))
            }
            Some(function) => Some(format!("through `{function}` at {place}")),
            None => Some(format!("through {place}")),
        });
        lines.collect()
    }

    /// How a sentence refers to it.
    pub(crate) fn subject(&self) -> String {
        let name = &self.variable;
        match self.foreign_declaration() {
            Some(_) if self.temporary && *name != self.slot.variable => {
                format!("a temporary inside `{name}`")
            }
            _ if self.temporary => format!("the temporary `{name}`"),
            _ => format!("`{name}`"),
        }
    }

    pub(crate) fn title(&self) -> String {
        format!("{} is in local memory ({} per thread)", self.subject(), count(self.bytes, "byte"))
    }
}
