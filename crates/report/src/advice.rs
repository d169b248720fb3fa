//! What the report says of each cause, and what it suggests.

use warpsmith_ptx::{Callee, Cause, Origin, Remedy};

use crate::entry::Entry;
use crate::kernel::Kernel;
use crate::wording::Language;

/// rustc passes a value of up to this size in registers.
const REGISTER_ARGUMENT_BYTES: u32 = 16;
/// The optimiser does the same up to this size, if the callee uses constant offsets.
const SPLIT_ARGUMENT_BYTES: u32 = 128;
/// Loops are unrolled to free an array of up to this size, and up to this count.
const UNROLLED_BYTES: u32 = 512;
const UNROLLED_ELEMENTS: u32 = 128;
/// If an array of this size is not in registers, its size is not the reason.
const SELECTED_BYTES: u32 = 16;
/// The most static shared memory that a block can have.
const MAX_SHARED_BYTES: u64 = 48 * 1024;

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

/// How a language says what the advice asks for.
struct Spelling {
    bound: &'static str,
    never_inline: &'static str,
    always_inline: &'static str,
    direct_call: &'static str,
    table: &'static str,
}

const RUST: Spelling = Spelling {
    bound: "#[kernel(max_threads = N)]",
    never_inline: "#[inline(never)]",
    always_inline: "#[inline(always)]",
    direct_call: "a generic or an enum in place of the `dyn` or function pointer",
    table: "static",
};

const CUDA: Spelling = Spelling {
    bound: "__launch_bounds__(N)",
    never_inline: "__noinline__",
    always_inline: "__forceinline__",
    direct_call: "a template or a `switch` in place of the virtual call or function pointer",
    table: "static const",
};

/// What to change so that the variable leaves local memory.
pub(crate) fn help(kernel: &Kernel, entry: &Entry) -> String {
    let spelling = if entry.language() == Language::Cuda { &CUDA } else { &RUST };
    let name = if entry.temporary { "the temporary".into() } else { entry.subject() };
    let advisor = Advisor { kernel, entry, spelling, name };
    (advisor.about_the_build())
        .or_else(|| advisor.about_placement().map(|help| help + &advisor.as_table()))
        .or_else(|| advisor.about_foreign_code())
        .unwrap_or_else(|| advisor.about_the_cause())
}

struct Advisor<'a> {
    kernel: &'a Kernel<'a>,
    entry: &'a Entry<'a>,
    spelling: &'static Spelling,
    name: String,
}

impl Advisor<'_> {
    /// No edit is worth making before the passes have run.
    fn about_the_build(&self) -> Option<String> {
        let is_inlinable = |callee: &Callee| !callee.never_inline && !callee.imported;
        let text = match (self.entry.cause(), self.kernel.level) {
            (Cause::Pinned, _) => {
                "this build is a baseline for measurement; an ordinary one does not pin variables"
            }
            (Cause::NotOptimised, None | Some(0)) => {
                "build with -O1 or above, which promotes variables like this one to registers"
            }
            (Cause::DynamicIndex, Some(0 | 1)) => {
                "build with -O2, the default, which unrolls loops and moves arrays to registers or shared memory"
            }
            (
                Cause::PassedToCall | Cause::AddressStored | Cause::AddressMerged | Cause::AddressCompared,
                Some(0),
            ) if self.entry.slot.callee.as_ref().is_none_or(is_inlinable) => {
                "build with -O2, the default, which inlines calls and resolves references"
            }
            _ => return None,
        };
        Some(text.into())
    }

    /// What would let the optimiser move an indexed array.
    fn about_placement(&self) -> Option<String> {
        let (Self { name, spelling, .. }, slot) = (self, self.entry.slot);
        let (is_own, bound) = (self.entry.foreign_declaration().is_none(), spelling.bound);
        let share = slot.shared_share_bytes.filter(|&share| share < slot.size_bytes);
        let unbounded = format!("bound the block size with `{bound}`");
        Some(match (slot.remedy.filter(|_| slot.cause == Cause::DynamicIndex)?, share) {
            (Remedy::BoundThreads, None) => format!("{unbounded}, so that {name} can go to shared memory"),
            (Remedy::BoundThreads, Some(share)) if is_own => {
                format!(
                    "shrink {name} to at most {share} bytes and {unbounded}, so that it can go to shared memory"
                )
            }
            (Remedy::GiveBudget, _) => {
                format!("say with `--shared-budget BYTES` how much shared memory is free for {name}")
            }
            (Remedy::Shrink(free_bytes), _) => self.about_room(free_bytes)?,
            (Remedy::Inline, None) if is_own => {
                let also = if self.kernel.locals.max_threads.is_none() {
                    format!(", and {unbounded}")
                } else {
                    String::new()
                };
                format!(
                    "mark the function that declares {name} `{}`{also}, so that it can go to shared memory",
                    spelling.always_inline
                )
            }
            (Remedy::BoundLoop, _) if is_own && slot.size_bytes <= UNROLLED_BYTES => {
                let indexed = slot.accesses.iter().filter(|access| access.is_indexed());
                let length = slot.size_bytes / indexed.filter_map(|access| access.size_bytes).min()?.max(1);
                (length <= UNROLLED_ELEMENTS).then(|| {
                    format!(
                        "bound the loop over {name} by a constant of at most {UNROLLED_ELEMENTS}, and test the run-time \
                         count inside it, so that it can be unrolled"
                    )
                })?
            }
            _ => return None,
        })
    }

    /// The array is larger than its share of shared memory, where its first bytes may be already.
    fn about_room(&self, free_bytes: u32) -> Option<String> {
        let (Self { name, entry, .. }, locals) = (self, self.kernel.locals);
        let is_own = entry.foreign_declaration().is_none();
        let bytes = entry.bytes + self.kernel.shared_bytes_of(entry);
        let threads = u64::from(locals.max_threads.unwrap_or(1)).next_multiple_of(32);
        let ask = if is_own && !entry.temporary && entry.language() == Language::Rust {
            "ask with `place::shared` or "
        } else {
            ""
        };
        let shrink = (is_own && free_bytes > 0)
            .then(|| format!("shrink {name} to at most {free_bytes} bytes, so that it fits shared memory"));
        let raise = (bytes.saturating_mul(threads) <= MAX_SHARED_BYTES).then(|| {
            format!("{ask}raise `--shared-budget` to put all of it in shared memory at the cost of occupancy")
        });
        shrink.into_iter().chain(raise).reduce(|first, second| format!("{first}; or {second}"))
    }

    fn about_foreign_code(&self) -> Option<String> {
        let (name, slot) = (&self.name, self.entry.slot);
        if let Some(owner) = self.entry.foreign_declaration() {
            let function = owner.function.as_ref().unwrap_or(&slot.function);
            return Some(format!(
                "{name} belongs to `{function}`, which is not your code; replace the call that leads there, or accept \
                 the cost with `--baseline`"
            ));
        }
        // With no reason given, the optimiser could not follow the pointers that the library moves through it.
        if slot.cause == Cause::DynamicIndex
            && slot.reason.is_none()
            && let Some(function) =
                self.entry.inlined_through().next().and_then(|place| place.function.as_ref())
        {
            return Some(format!(
                "`{function}` indexes it, and is not your code; replace the call with a loop of your own over {name}"
            ));
        }
        let callee = slot
            .callee
            .as_ref()
            .filter(|callee| callee.origin.is_some_and(|origin| origin != Origin::User))?;
        Some(format!(
            "`{}` is not your code and is not inlined; replace the call with a loop of your own over {name}",
            callee.name
        ))
    }

    /// Would a copy travel in registers? A larger one is passed by its address again.
    fn can_pass_by_value(&self) -> bool {
        let (impact, bytes) = (self.entry.impact, self.entry.slot.size_bytes);
        let can_split = !impact.is_partial && self.entry.language() != Language::Cuda;
        !self.entry.temporary
            && impact.indexed == 0
            && bytes <= if can_split { SPLIT_ARGUMENT_BYTES } else { REGISTER_ARGUMENT_BYTES }
    }

    /// An array that is filled in order and then looked up may be a table that all threads could share.
    fn as_table(&self) -> String {
        let (entry, accesses) = (self.entry, &self.entry.slot.accesses);
        let is_filled =
            accesses.iter().all(|access| !access.writes || !access.is_indexed() || access.is_counted);
        let is_looked_up =
            accesses.iter().any(|access| access.reads && access.is_indexed() && !access.is_counted);
        if is_filled && is_looked_up && entry.foreign_declaration().is_none() {
            format!("; if its contents are always the same, make it `{}`", self.spelling.table)
        } else {
            String::new()
        }
    }

    /// Local memory is a fair place for what the lanes index alike.
    fn acceptance(&self) -> &'static str {
        let entry = self.entry;
        let is_cheap = entry.impact.lanes_differ == Some(false);
        let can_say_so = entry.language() == Language::Rust && !entry.temporary && !entry.accepted;
        if is_cheap && can_say_so { "; or, as it is cheap here, accept it with `place::local`" } else { "" }
    }

    fn about_the_cause(&self) -> String {
        let Self { name, spelling, entry, .. } = self;
        let by_value =
            if self.can_pass_by_value() { format!(", or pass {name} by value") } else { String::new() };
        match (entry.cause(), &entry.slot.callee) {
            (Cause::Recursion, _) => format!("turn the recursion into a loop{by_value}"),
            (Cause::PassedToCall, Some(callee)) if callee.imported => {
                format!("`{}` has no body here; compile it with the kernel{by_value}", callee.name)
            }
            (Cause::PassedToCall, Some(callee)) if callee.never_inline => {
                format!("remove `{}` from `{}`{by_value}", spelling.never_inline, callee.name)
            }
            (Cause::PassedToCall, Some(callee)) => {
                format!(
                    "`{}` is too large to inline unasked; mark it `{}`{by_value}",
                    callee.name, spelling.always_inline
                )
            }
            (Cause::PassedToCall, None) => format!("use {}{by_value}", spelling.direct_call),
            (Cause::AddressStored, _) => {
                format!("store a copy of {name}, or an index into it, rather than a reference")
            }
            (Cause::AddressCast, _) => {
                format!("compute with offsets into {name} rather than with its address")
            }
            (Cause::DynamicIndex, _) => {
                let shrink = if entry.slot.size_bytes > SELECTED_BYTES {
                    ", or make it small enough for selects"
                } else {
                    ""
                };
                format!(
                    "registers cannot be indexed: reach {name} with constants{shrink}{}{}",
                    self.as_table(),
                    self.acceptance()
                )
            }
            (Cause::Volatile, _) => format!("no other thread can see {name}, so read and write it plainly"),
            (Cause::Atomic, _) => format!("no other thread can see {name}, so a plain integer does the same"),
            (Cause::AddressMerged, _) => {
                format!("choose between values rather than references, or access {name} in each branch")
            }
            (Cause::AddressCompared, _) => {
                format!("compare indices or values rather than the address of {name}")
            }
            (Cause::OutOfBounds, _) => {
                format!("the access is undefined behaviour if it runs; check it against the size of {name}")
            }
            _ => "nothing in the source keeps it there, so this is an optimisation that warpsmith missed"
                .into(),
        }
    }
}
