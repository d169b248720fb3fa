//! Draws a variable's bytes: its fields, the partitions that it was cut into, and the slices that are still accessed.

use std::collections::BTreeMap;
use std::ops::Range;

use warpsmith_ptx::{LocalSlot, Trace};

use super::escape;
use super::panes::Panes;
use crate::census::Home;
use crate::entry::{Entry, Identity};
use crate::kernel::Kernel;

/// Bars that overlap go in further rows, up to this many.
const MAX_ROWS: usize = 6;

struct Bar {
    bytes: Range<u64>,
    class: &'static str,
    label: String,
    anchor: Option<String>,
}

impl Bar {
    fn new(start: u64, size: u64, class: &'static str, label: impl Into<String>) -> Self {
        Self { bytes: start..start + size, class, label: label.into(), anchor: None }
    }
}

pub(super) fn render(kernel: &Kernel, entry: &Entry, panes: &Panes) -> String {
    let mut pieces = pieces(kernel, entry);
    let is_split_by_field = unstack(&mut pieces, entry);
    let (mut partitions, layout) = (partitions(&pieces), entry.slot.layout.as_ref());
    let size = partitions
        .iter()
        .map(|bar| bar.bytes.end)
        .chain(layout.map(|layout| layout.size_bytes))
        .max()
        .unwrap_or(1);
    fill_gaps(&mut partitions, size);
    let fields = layout.iter().flat_map(|layout| &layout.fields).filter(|(_, bytes)| !bytes.is_empty());
    let fields =
        fields.map(|(name, bytes)| Bar::new(bytes.start, bytes.end - bytes.start, "field", name)).collect();
    let mut html = format!(
        "<div class=\"map\"><span>bytes</span><div class=\"scale\"><span>0</span><span>{size}</span></div>\n"
    );
    for (heading, bars) in
        [("fields", fields), ("partitions", partitions), ("slices", slices(&pieces, panes))]
    {
        if !bars.is_empty() {
            html += &format!("<span>{heading}</span><div class=\"{heading}\">{}</div>\n", rows(bars, size));
        }
    }
    if is_split_by_field {
        html += "<span></span><span>It became one array for each field of its elements; they are drawn end to end.</span>\n";
    }
    html + "</div>\n"
}

/// A part of the variable that is in memory, or is an array in registers.
struct Piece<'a> {
    start: u64,
    size: u64,
    home: Home,
    /// Which inlined copy of the variable it belongs to.
    copy: &'a Trace,
    slot: Option<&'a LocalSlot>,
}

fn pieces<'a>(kernel: &Kernel<'a>, entry: &Entry<'a>) -> Vec<Piece<'a>> {
    let kept = entry.slots.iter().map(|&slot| {
        let (start, size) = (slot.variable_offset.into(), slot.size_bytes.into());
        Piece { start, size, home: Home::Local, copy: &slot.declaration, slot: Some(slot) }
    });
    let moved = kernel.locals.moved.iter().filter(|array| {
        Identity::new(array.declaration.user_place(), &array.root_variable, array.temporary)
            == Identity::of(entry.slot)
            && array.root_variable == entry.slot.root_variable
    });
    let moved = moved.map(|array| {
        let (start, size) = (array.variable_offset.into(), array.size_bytes.into());
        Piece { start, size, home: Home::of(array.placement), copy: &array.declaration, slot: None }
    });
    let mut pieces: Vec<Piece> = kept.chain(moved).collect();
    pieces.sort_by_key(|piece| (piece.start, piece.size, piece.home));
    pieces
}

/// An array of structs becomes one array for each field, and those all start where it did. This puts such pieces
/// end to end, keeping one copy of the variable, and says whether there were any.
fn unstack(pieces: &mut Vec<Piece>, entry: &Entry) -> bool {
    let is_shown = |piece: &Piece| {
        *piece.copy == entry.slot.declaration
            && piece.slot.is_none_or(|slot| slot.function == entry.slot.function)
    };
    let shown: Vec<&Piece> = pieces.iter().filter(|piece| is_shown(piece)).collect();
    if entry.temporary || shown.windows(2).all(|pair| pair[0].start + pair[0].size <= pair[1].start) {
        return false;
    }
    pieces.retain(is_shown);
    let mut end = 0;
    for piece in pieces {
        piece.start = piece.start.max(end);
        end = piece.start + piece.size;
    }
    true
}

fn partitions(pieces: &[Piece]) -> Vec<Bar> {
    let distinct =
        pieces.chunk_by(|a, b| (a.start, a.size, a.home) == (b.start, b.size, b.home)).map(|equal| &equal[0]);
    let class = |home| if home == Home::Local { "local" } else { "moved" };
    distinct.map(|piece| Bar::new(piece.start, piece.size, class(piece.home), piece.home.words())).collect()
}

/// `bars` are sorted by their starts.
fn fill_gaps(bars: &mut Vec<Bar>, size: u64) {
    let (mut covered, mut gaps) = (0, Vec::new());
    for bytes in bars.iter().map(|bar| bar.bytes.clone()).chain(std::iter::once(size..size)) {
        if covered < bytes.start {
            gaps.push(Bar::new(covered, bytes.start - covered, "free", "registers, or unused"));
        }
        covered = covered.max(bytes.end);
    }
    bars.append(&mut gaps);
}

/// An access at a run-time offset is drawn over all that it may reach. Equal ones are one bar.
fn slices(pieces: &[Piece], panes: &Panes) -> Vec<Bar> {
    let mut bars = BTreeMap::new();
    for (piece, slot) in pieces.iter().filter_map(|piece| Some((piece, piece.slot?))) {
        for access in &slot.accesses {
            let start = access.offset.unwrap_or(0).min(slot.size_bytes - 1);
            let size =
                access.offset.and(access.size_bytes).unwrap_or(u32::MAX).clamp(1, slot.size_bytes - start);
            let start = piece.start + u64::from(start);
            let verb = match (access.reads, access.writes) {
                (true, true) => "update",
                (true, false) => "read",
                _ => "write",
            };
            let line = access.place.as_ref().map(|place| place.line);
            bars.entry((start, size, access.is_indexed(), verb, line)).or_insert_with(|| {
                let (class, how) =
                    if access.is_indexed() { ("indexed", " at a run-time offset") } else { (verb, "") };
                let line = line.map(|line| format!(", line {line}")).unwrap_or_default();
                let anchor = access.place.as_ref().and_then(|place| panes.anchor(place));
                Bar { anchor, ..Bar::new(start, size.into(), class, format!("{verb}{how}{line}")) }
            });
        }
    }
    bars.into_values().collect()
}

fn rows(mut bars: Vec<Bar>, size: u64) -> String {
    bars.sort_by_key(|bar| (bar.bytes.start, bar.class != "indexed"));
    let (mut rows, mut left_out) = (Vec::<(u64, String)>::new(), 0);
    let percent = |bytes: u64| 100.0 * bytes as f64 / size as f64;
    for Bar { bytes: Range { start, end }, class, label, anchor } in bars {
        if rows.len() < MAX_ROWS && rows.iter().all(|row| row.0 > start) {
            rows.push((0, String::new()));
        }
        let Some(row) = rows.iter_mut().find(|row| row.0 <= start) else {
            left_out += 1;
            continue;
        };
        let (label, href) =
            (escape(&label), anchor.map(|anchor| format!(" href=\"{anchor}\"")).unwrap_or_default());
        let (left, width) = (percent(start), percent(end - start));
        row.0 = end;
        row.1 += &format!(
            "<a class=\"{class}\"{href} style=\"left:{left:.3}%;width:{width:.3}%\" title=\"bytes {start} to {end}: {label}\">{label}</a>"
        );
    }
    let more = (left_out > 0).then(|| format!("and {left_out} more"));
    rows.into_iter().map(|(_, bars)| format!("<div class=\"row\">{bars}</div>")).chain(more).collect()
}
