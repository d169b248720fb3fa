//! Draws a variable's bytes: its fields, the partitions that it was cut into, and the slices that are still accessed.

use std::collections::BTreeMap;
use std::ops::Range;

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
    let (mut partitions, layout) = (partitions(kernel, entry), entry.slot.layout.as_ref());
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
    for (heading, bars) in [("fields", fields), ("partitions", partitions), ("slices", slices(entry, panes))]
    {
        if !bars.is_empty() {
            html += &format!("<span>{heading}</span><div class=\"{heading}\">{}</div>\n", rows(bars, size));
        }
    }
    html + "</div>\n"
}

fn partitions(kernel: &Kernel, entry: &Entry) -> Vec<Bar> {
    let kept = entry.slots.iter().map(|slot| (slot.variable_offset, slot.size_bytes, Home::Local));
    let moved = kernel.locals.moved.iter().filter(|array| {
        !entry.slot.temporary
            && Identity::new(array.declaration.user_place(), &array.root_variable, array.temporary)
                == Identity::of(entry.slot)
    });
    let mut all: Vec<_> = kept
        .chain(moved.map(|array| (array.variable_offset, array.size_bytes, Home::of(array.placement))))
        .collect();
    all.sort_unstable();
    all.dedup();
    let class = |home| if home == Home::Local { "local" } else { "moved" };
    all.into_iter()
        .map(|(start, size, home)| Bar::new(start.into(), size.into(), class(home), home.words()))
        .collect()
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
fn slices(entry: &Entry, panes: &Panes) -> Vec<Bar> {
    let mut bars = BTreeMap::new();
    for slot in &entry.slots {
        for access in &slot.accesses {
            let start = access.offset.unwrap_or(0).min(slot.size_bytes - 1);
            let size =
                access.offset.and(access.size_bytes).unwrap_or(u32::MAX).clamp(1, slot.size_bytes - start);
            let start = u64::from(slot.variable_offset) + u64::from(start);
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
