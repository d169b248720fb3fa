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
    /// Whether the lanes of a warp may index it differently, if that is known.
    pub lanes_differ: Option<bool>,
    /// The shared memory that each thread's arrays get in a kernel with a usual block size.
    pub shared_share_bytes: Option<u32>,
}

impl ArrayDecision {
    /// A decision with no remedy.
    pub fn new(function: String, slot: SlotData, placement: Option<Placement>, reason: String) -> Self {
        Self { function, slot, placement, reason, remedy: None, lanes_differ: None, shared_share_bytes: None }
    }
}

/// A change that lets an array leave `.local`.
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
    /// Give the loops that index it a constant count, so that they can be unrolled.
    BoundLoop,
}

/// An array that is indexed at run time and is not in `.local`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MovedArray {
    /// The variable, down to the field.
    pub variable: String,
    /// The whole variable.
    pub root_variable: String,
    /// Where in the whole variable the array starts.
    pub variable_offset: u32,
    /// The source has no such name.
    pub temporary: bool,
    /// Its size.
    pub size_bytes: u32,
    /// Where it is declared.
    pub declaration: Trace,
    /// Where each thread's copy is; `None` if threads need no copy of their own.
    pub placement: Option<Placement>,
    /// Why, as a clause.
    pub reason: String,
}
