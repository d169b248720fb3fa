//! The report as JSON. Within a version, fields are only ever added.

use serde::Serialize;
use warpsmith_ptx::Place;

use crate::advice;
use crate::census::{Census, Counts, Home, Promoted};
use crate::entry::Entry;
use crate::kernel::Kernel;
use crate::occupancy::Occupancy;
use crate::ptxas::Resources;
use crate::quote::Sources;

pub(crate) const VERSION: u32 = 1;

#[derive(Serialize)]
struct Document<'a> {
    version: u32,
    kernels: Vec<KernelRecord<'a>>,
}

#[derive(Serialize)]
struct KernelRecord<'a> {
    name: &'a str,
    local_bytes: u64,
    recursive: bool,
    variables: Option<Counts>,
    ptxas: Option<PtxasRecord>,
    why_no_ptxas: Option<&'a str>,
    simulated_transactions: Option<u64>,
    slots: Vec<SlotRecord<'a>>,
    moved: Vec<MovedRecord<'a>>,
}

#[derive(Serialize)]
struct PtxasRecord {
    arch: &'static str,
    registers: u64,
    stack_frame_bytes: u64,
    spill_store_bytes: u64,
    spill_load_bytes: u64,
    shared_bytes: u64,
    occupancy: Option<Occupancy>,
}

#[derive(Serialize)]
struct MovedRecord<'a> {
    variable: String,
    file: Option<&'a str>,
    line: Option<u32>,
    bytes: u32,
    to: Home,
    reason: &'a str,
}

#[derive(Serialize)]
struct SlotRecord<'a> {
    variable: &'a str,
    #[serde(rename = "type")]
    type_name: Option<&'a str>,
    temporary: bool,
    file: Option<&'a str>,
    line: Option<u32>,
    column: Option<u32>,
    bytes: u64,
    cause: &'static str,
    cause_file: Option<&'a str>,
    cause_line: Option<u32>,
    cause_column: Option<u32>,
    inlined_through: Vec<CallRecord<'a>>,
    message: String,
    reason: Option<&'a str>,
    help: String,
    accepted: bool,
    accesses: AccessRecord,
    simulated_transactions: Option<u64>,
    removed_by_ptxas: Option<bool>,
    pieces: Vec<PieceRecord<'a>>,
}

#[derive(Serialize)]
struct AccessRecord {
    reads: u32,
    writes: u32,
    indexed: u32,
    loop_depth: u32,
    lanes_alike: Option<bool>,
    complete: bool,
}

#[derive(Serialize)]
struct CallRecord<'a> {
    function: Option<&'a str>,
    file: &'a str,
    line: u32,
}

#[derive(Serialize)]
struct PieceRecord<'a> {
    variable: &'a str,
    offset: u32,
    bytes: u32,
    cause: &'static str,
    function: &'a str,
    frame_offset: u32,
}

pub(crate) fn render(kernels: &[Kernel]) -> String {
    let mut sources = Sources::default();
    let kernels = kernels.iter().map(|kernel| {
        let census = Census::take(kernel, &mut sources);
        KernelRecord {
            name: &kernel.locals.name,
            local_bytes: kernel.locals.local_bytes,
            recursive: kernel.locals.recursive,
            variables: kernel.declared.map(|_| census.counts),
            ptxas: kernel.known_resources().map(ptxas_record),
            why_no_ptxas: kernel
                .resources
                .as_ref()
                .and_then(|known| known.as_ref().err())
                .map(String::as_str),
            simulated_transactions: kernel.transactions,
            slots: kernel.entries.iter().map(|entry| slot_record(kernel, entry)).collect(),
            moved: census.promoted.into_iter().map(moved_record).collect(),
        }
    });
    pretty(&Document { version: VERSION, kernels: kernels.collect() })
}

pub(crate) fn pretty(document: &impl Serialize) -> String {
    serde_json::to_string_pretty(document).expect("every key is a string") + "\n"
}

fn ptxas_record(resources: &Resources) -> PtxasRecord {
    PtxasRecord {
        arch: resources.arch.name(),
        registers: resources.registers,
        stack_frame_bytes: resources.frame_bytes,
        spill_store_bytes: resources.spill_store_bytes,
        spill_load_bytes: resources.spill_load_bytes,
        shared_bytes: resources.shared_bytes,
        occupancy: resources.occupancy,
    }
}

fn moved_record(Promoted { variable, place, bytes, home, reason }: Promoted) -> MovedRecord {
    let (file, line) = place.map(|place| (place.file.as_str(), place.line)).unzip();
    MovedRecord { variable, file, line, bytes, to: home, reason }
}

fn slot_record<'a>(kernel: &Kernel, entry: &'a Entry) -> SlotRecord<'a> {
    let impact = entry.impact;
    let (declaration, cause) = (entry.declaration(), entry.cause_place());
    let column = |place: &Place| Some(place.column).filter(|&column| column > 0);
    let calls = entry.inlined_through();
    let pieces = entry.slots.iter().map(|slot| PieceRecord {
        variable: &slot.variable,
        offset: slot.variable_offset,
        bytes: slot.size_bytes,
        cause: slot.cause.keyword(),
        function: &slot.function,
        frame_offset: slot.frame_offset,
    });
    SlotRecord {
        variable: &entry.variable,
        type_name: entry.type_name,
        temporary: entry.temporary,
        file: declaration.map(|place| place.file.as_str()),
        line: declaration.map(|place| place.line),
        column: declaration.and_then(column),
        bytes: entry.bytes,
        cause: entry.cause().keyword(),
        cause_file: cause.map(|place| place.file.as_str()),
        cause_line: cause.map(|place| place.line),
        cause_column: cause.and_then(column),
        inlined_through: calls
            .map(|place| CallRecord {
                function: place.function.as_deref(),
                file: &place.file,
                line: place.line,
            })
            .collect(),
        message: advice::reason(entry),
        reason: entry.slot.reason.as_deref(),
        help: advice::help(kernel, entry),
        accepted: entry.accepted,
        accesses: AccessRecord {
            reads: impact.reads,
            writes: impact.writes,
            indexed: impact.indexed,
            loop_depth: impact.loop_depth,
            lanes_alike: impact.lanes_differ.map(|differ| !differ),
            complete: !impact.is_partial,
        },
        simulated_transactions: impact.transactions,
        removed_by_ptxas: kernel.is_removed(entry),
        pieces: pieces.collect(),
    }
}
