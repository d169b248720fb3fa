//! What the optimiser decided about arrays that are indexed at run time. The back end only carries it to the list of
//! slots, in the source's terms; it never changes the PTX.

use warpsmith_ir::{Placement, SlotData};

use crate::Trace;

/// Where one array went, and why.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ArrayDecision {
    /// The symbol of the function that holds it.
    pub function: String,
    /// Its size, variable and declaration.
    pub slot: SlotData,
    /// Where each thread's copy is; `None` if threads need no copy of their own.
    pub placement: Option<Placement>,
    /// Why, as a clause.
    pub reason: String,
    /// What would move it out of `.local`, if it is there.
    pub remedy: Option<Remedy>,
}

impl ArrayDecision {
    /// A decision with no remedy.
    pub fn new(function: String, slot: SlotData, placement: Option<Placement>, reason: String) -> Self {
        Self { function, slot, placement, reason, remedy: None }
    }
}

/// A change that lets an array go to shared memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Remedy {
    /// Bound the kernel's block size.
    BoundThreads,
    /// Make the array at most this many bytes.
    Shrink(u32),
    /// Inline its function into the kernel.
    Inline,
    /// Say how much shared memory is free.
    GiveBudget,
}

/// An array that is indexed at run time and is not in `.local`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MovedArray {
    /// The variable, down to the field.
    pub variable: String,
    /// Its size.
    pub size_bytes: u32,
    /// Where it is declared.
    pub declaration: Trace,
    /// Where each thread's copy is; `None` if threads need no copy of their own.
    pub placement: Option<Placement>,
    /// Why, as a clause.
    pub reason: String,
}
