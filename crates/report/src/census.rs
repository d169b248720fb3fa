//! Says where each of a kernel's variables went, and why those outside local memory could leave it.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use warpsmith_ptx::{Cause, DeclaredVariable, Place, Placement};

use crate::entry::{Identity, shown_name};
use crate::kernel::Kernel;
use crate::quote::Sources;

/// From the cheapest to the dearest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Home {
    Registers,
    Global,
    Shared,
    Local,
}

impl Home {
    pub(crate) fn of(placement: Option<Placement>) -> Self {
        match placement {
            Some(Placement::Registers) => Self::Registers,
            Some(Placement::Shared) => Self::Shared,
            Some(_) => Self::Local,
            None => Self::Global,
        }
    }

    pub(crate) fn words(self) -> &'static str {
        match self {
            Self::Registers => "registers",
            Self::Global => "global memory",
            Self::Shared => "shared memory",
            Self::Local => "local memory",
        }
    }
}

/// A variable whose parts went to several places counts once, in the dearest.
#[derive(Clone, Copy, Debug, Serialize)]
pub(crate) struct Counts {
    registers: usize,
    shared: usize,
    global: usize,
    local: usize,
}

impl Counts {
    pub(crate) fn describe(self) -> String {
        let Self { registers, shared, global, local } = self;
        let tables = if global > 0 { format!(", {global} to constant tables") } else { String::new() };
        format!(
            "{registers} moved to registers, {shared} to shared memory{tables}, {local} left in local memory"
        )
    }
}

/// A variable, or an array in one, that is not in local memory.
pub(crate) struct Promoted<'a> {
    pub(crate) variable: String,
    pub(crate) place: Option<&'a Place>,
    pub(crate) bytes: u32,
    pub(crate) home: Home,
    pub(crate) reason: &'a str,
}

pub(crate) struct Census<'a> {
    pub(crate) counts: Counts,
    /// In the order of the source.
    pub(crate) promoted: Vec<Promoted<'a>>,
}

impl<'a> Census<'a> {
    pub(crate) fn take(kernel: &Kernel<'a>, sources: &mut Sources) -> Self {
        let mut homes: BTreeMap<Identity, Home> =
            kernel.locals.slots.iter().map(|slot| (Identity::of(slot), Home::Local)).collect();
        let (mut promoted, mut listed) = (Vec::new(), BTreeSet::new());
        for array in &kernel.locals.moved {
            let (place, home) = (array.declaration.user_place(), Home::of(array.placement));
            let identity = Identity::new(place, &array.root_variable, array.temporary);
            homes.entry(identity).and_modify(|other| *other = home.max(*other)).or_insert(home);
            if listed.insert((identity, array.variable_offset, array.size_bytes, home)) {
                let variable = shown_name(&array.variable, array.temporary, &array.declaration, sources).0;
                promoted.push(Promoted {
                    variable,
                    place,
                    bytes: array.size_bytes,
                    home,
                    reason: &array.reason,
                });
            }
        }
        for declared in kernel.declared.unwrap_or_default() {
            let (place, home) = (declared.place.as_ref(), Home::Registers);
            homes.entry(Identity::new(place, &declared.name, false)).or_insert_with(|| {
                let (variable, bytes) = (declared.name.clone(), declared.size_bytes);
                promoted.push(Promoted { variable, place, bytes, home, reason: why_promoted(declared) });
                home
            });
        }
        promoted.sort_by_key(|variable| variable.place.map(|place| (&place.file, place.line, place.column)));
        let number_in = |home| homes.values().filter(|&&other| other == home).count();
        let [registers, shared, global] = [Home::Registers, Home::Shared, Home::Global].map(number_in);
        Self { counts: Counts { registers, shared, global, local: kernel.entries.len() }, promoted }
    }
}

/// The obstacle that the variable started with is gone, or it would still be in memory.
fn why_promoted(variable: &DeclaredVariable) -> &'static str {
    match variable.obstacle {
        _ if variable.is_copied => {
            "it needs no memory of its own: it is split into scalars, or is one with what it is copied from or to"
        }
        Cause::NotOptimised => "every access to it is at a constant offset",
        Cause::DynamicIndex => "unrolling or folding made its indices constants",
        Cause::PassedToCall => {
            "the calls that borrow it are inlined or take it by value, which leaves constant offsets"
        }
        Cause::AddressStored | Cause::AddressMerged => "every reference to it was resolved at compile time",
        _ => "the code that needs its address was folded away",
    }
}
