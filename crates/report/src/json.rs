//! The report as JSON. Within a version, fields are only ever added.

use serde::Serialize;
use warpsmith_ptx::{MovedArray, Place};

use crate::advice;
use crate::entry::{Entry, Kernel};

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
    slots: Vec<SlotRecord<'a>>,
    moved: Vec<MovedRecord<'a>>,
}

#[derive(Serialize)]
struct MovedRecord<'a> {
    variable: &'a str,
    file: Option<&'a str>,
    line: Option<u32>,
    bytes: u32,
    to: &'static str,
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
    pieces: Vec<PieceRecord<'a>>,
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
    let kernels = kernels.iter().map(|Kernel { locals, entries }| KernelRecord {
        name: &locals.name,
        local_bytes: locals.local_bytes,
        recursive: locals.recursive,
        slots: entries.iter().map(slot_record).collect(),
        moved: locals.moved.iter().map(moved_record).collect(),
    });
    pretty(&Document { version: VERSION, kernels: kernels.collect() })
}

pub(crate) fn pretty(document: &impl Serialize) -> String {
    serde_json::to_string_pretty(document).expect("every key is a string") + "\n"
}

fn moved_record(array: &MovedArray) -> MovedRecord<'_> {
    let place = array.declaration.user_place();
    MovedRecord {
        variable: &array.variable,
        file: place.map(|place| place.file.as_str()),
        line: place.map(|place| place.line),
        bytes: array.size_bytes,
        to: advice::home(array.placement).0,
        reason: &array.reason,
    }
}

fn slot_record<'a>(entry: &Entry<'a>) -> SlotRecord<'a> {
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
        variable: entry.variable,
        type_name: entry.type_name,
        temporary: entry.slot.temporary,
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
        help: advice::help(entry),
        pieces: pieces.collect(),
    }
}
