//! What the report says of each cause, and what it suggests.

use warpsmith_ptx::{Cause, Origin, Placement, Remedy};

use crate::entry::Entry;

/// What the cause is, for any variable.
pub(crate) fn describe(cause: Cause) -> &'static str {
    match cause {
        Cause::PassedToCall => "its address is passed to a call",
        Cause::Recursion => "its address is passed to a recursive function",
        Cause::AddressStored => "its address is stored or returned",
        Cause::AddressCast => "its address is cast to an integer",
        Cause::DynamicIndex => "it is indexed by a value known only at run time",
        Cause::Volatile => "it is accessed by a volatile operation",
        Cause::Atomic => "it is accessed by an atomic operation",
        Cause::AddressMerged => "a run-time choice is made between its address and another",
        Cause::AddressCompared => "its address is compared with another",
        Cause::OutOfBounds => "it is accessed outside its bounds",
        Cause::Pinned => "it is pinned there on request",
        _ => "no pass promoted it",
    }
}

/// The cause of one entry.
pub(crate) fn reason(entry: &Entry) -> String {
    match (&entry.slot.callee, entry.cause()) {
        (Some(callee), Cause::Recursion) => {
            format!("its address is passed to the recursive `{}`", callee.name)
        }
        (Some(callee), _) => format!("its address is passed to `{}`", callee.name),
        (None, Cause::PassedToCall) => "its address is passed to a call through a pointer".into(),
        (None, cause) => describe(cause).into(),
    }
}

/// What to change so that the variable leaves local memory.
pub(crate) fn help(entry: &Entry) -> String {
    let name = entry.variable;
    let is_foreign = |origin| origin != Origin::User;
    let owner = entry.slot.declaration.frames.first().filter(|place| is_foreign(place.origin));
    match (entry.cause(), &entry.slot.callee) {
        (Cause::DynamicIndex, _)
            if let Some(remedy) = entry.slot.remedy
                && let Some(help) = remedy_help(entry, remedy, owner.is_none()) =>
        {
            help
        }
        (cause, _)
            if let Some(owner) = owner
                && !matches!(cause, Cause::NotOptimised | Cause::Pinned) =>
        {
            let function = owner.function.as_ref().unwrap_or(&entry.slot.function);
            format!(
                "`{name}` belongs to `{function}`, which is not your code; replace the call that leads there, or accept the cost"
            )
        }
        (_, Some(callee))
            if callee.origin.is_some_and(is_foreign)
                && (callee.never_inline || entry.cause() == Cause::Recursion) =>
        {
            format!(
                "`{}` is not your code and cannot be inlined; replace the call with a loop of your own over `{name}`",
                callee.name
            )
        }
        (Cause::Recursion, _) => {
            format!("pass `{name}` by value and return the new value, or turn the recursion into a loop")
        }
        (Cause::PassedToCall, Some(callee)) if callee.imported => {
            format!(
                "`{}` has no body here; compile it with the kernel, or pass `{name}` by value",
                callee.name
            )
        }
        (Cause::PassedToCall, Some(callee)) if callee.never_inline => {
            format!("remove `#[inline(never)]` from `{}`, or pass `{name}` by value", callee.name)
        }
        (Cause::PassedToCall, Some(callee)) => {
            format!(
                "build with -O1 or above and mark `{}` `#[inline(always)]`, or pass `{name}` by value",
                callee.name
            )
        }
        (Cause::PassedToCall, None) => {
            format!(
                "use a generic or an enum in place of the `dyn` or function pointer, or pass `{name}` by value"
            )
        }
        (Cause::AddressStored, _) => {
            format!("store a copy of `{name}`, or an index into it, rather than a reference")
        }
        (Cause::AddressCast, _) => format!("compute with offsets into `{name}` rather than with its address"),
        (Cause::DynamicIndex, _) => format!(
            "registers cannot be indexed: reach `{name}` with constants, in a loop of constant length, or through a \
             `match`; if it never changes, make it a `static`"
        ),
        (Cause::Volatile, _) => format!("no other thread can see `{name}`, so read and write it plainly"),
        (Cause::Atomic, _) => {
            format!("no other thread can see `{name}`, so a plain integer or a `Cell` does the same")
        }
        (Cause::AddressMerged, _) => {
            format!("choose between values rather than references, or access `{name}` in each branch")
        }
        (Cause::AddressCompared, _) => {
            format!("compare indices or values rather than the address of `{name}`")
        }
        (Cause::OutOfBounds, _) => {
            format!("the access is undefined behaviour if it runs; check it against the size of `{name}`")
        }
        (Cause::Pinned, _) => {
            "this build is a baseline for measurement; an ordinary one does not pin variables".into()
        }
        _ => "build with -O1 or above, which promotes variables like this one to registers".into(),
    }
}

/// `is_own` says that the user can change the variable and its function.
fn remedy_help(entry: &Entry, remedy: Remedy, is_own: bool) -> Option<String> {
    let name = entry.variable;
    Some(match remedy {
        Remedy::BoundThreads => format!(
            "bound the block size with `#[kernel(max_threads = N)]`, so that `{name}` can go to shared memory"
        ),
        Remedy::GiveBudget => {
            format!("say with `--shared-budget BYTES` how much shared memory is free for `{name}`")
        }
        Remedy::Shrink(bytes @ 1..) if is_own => format!(
            "shrink `{name}` to at most {bytes} bytes, or raise `--shared-budget`, so that it fits shared memory"
        ),
        Remedy::Inline if is_own => format!(
            "mark the function that declares `{name}` `#[inline(always)]`, so that it can go to shared memory"
        ),
        _ => return None,
    })
}

/// Where an array went, as JSON has it and in words.
pub(crate) fn home(placement: Option<Placement>) -> (&'static str, &'static str) {
    match placement {
        Some(Placement::Registers) => ("registers", "registers"),
        Some(Placement::Shared) => ("shared", "shared memory"),
        Some(_) => ("local", "local memory"),
        None => ("global", "global memory"),
    }
}
