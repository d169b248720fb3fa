//! The warnings as the JSON messages of `cargo --message-format json`, which editors turn into underlines.

use std::path::Path;

use serde_json::{Value, json};
use warpsmith_ptx::Place;

use crate::entry::Entry;
use crate::human::{self, Severity};
use crate::kernel::Kernel;
use crate::quote::{Quote, Sources};
use crate::{advice, explain};

pub(crate) fn render(kernels: &[Kernel], input: &Path) -> String {
    let name = input.file_stem().unwrap_or("kernel".as_ref()).to_string_lossy();
    let (path, mut sources, mut out) = (absolute(input), Sources::default(), String::new());
    let manifest = if input.is_dir() { absolute(&input.join("Cargo.toml")) } else { path.clone() };
    let target = json!({
        "kind": ["lib"], "crate_types": ["lib"], "name": name, "src_path": path, "edition": "2024",
        "doc": false, "doctest": false, "test": false,
    });
    for kernel in kernels {
        for entry in kernel.entries.iter().filter(|entry| !entry.accepted) {
            let message = json!({
                "reason": "compiler-message",
                "package_id": format!("path+file://{path}#0.0.0"),
                "manifest_path": manifest,
                "target": target,
                "message": diagnostic(kernel, entry, &mut sources),
            });
            out += &format!("{message}\n");
        }
    }
    out
}

/// An editor resolves a relative path against its own workspace, which need not be the current folder.
fn absolute(path: &Path) -> String {
    std::path::absolute(path).as_deref().unwrap_or(path).to_string_lossy().into_owned()
}

fn diagnostic(kernel: &Kernel, entry: &Entry, sources: &mut Sources) -> Value {
    let declared = entry
        .declaration()
        .map(|at| span(at, entry.quote_declaration(sources), entry.declaration_label(), true));
    let cause = entry
        .cause_place()
        .map(|at| span(at, sources.expression(at), advice::reason(entry), declared.is_none()));
    let child = |level: &str, text: String| json!({"message": text, "code": null, "level": level, "spans": [], "children": [], "rendered": null});
    let notes = cause.is_none().then(|| advice::reason(entry)).into_iter().chain(kernel.notes(entry));
    let children = notes.map(|note| child("note", note)).chain([child("help", advice::help(kernel, entry))]);
    json!({
        "$message_type": "diagnostic",
        "message": entry.title(),
        "code": {"code": entry.cause().keyword(), "explanation": explain(entry.cause().keyword())},
        "level": "warning",
        "children": Value::from_iter(children),
        "spans": Value::from_iter(declared.into_iter().chain(cause)),
        "rendered": human::render(kernel, entry, Severity::Warning, false, sources),
    })
}

fn span(place: &Place, quote: Option<Quote>, label: String, is_primary: bool) -> Value {
    let column = place.column.max(1) as usize;
    let columns = quote.as_ref().map_or(column..column, Quote::columns);
    let bytes = quote
        .as_ref()
        .map_or([0; 2], |quote| [quote.span.start, quote.span.end].map(|at| quote.line_offset + at));
    let text = quote.map(
        |quote| json!({"text": quote.text, "highlight_start": columns.start, "highlight_end": columns.end}),
    );
    json!({
        "file_name": absolute(Path::new(&place.file)),
        "byte_start": bytes[0],
        "byte_end": bytes[1],
        "line_start": place.line,
        "line_end": place.line,
        "column_start": columns.start,
        "column_end": columns.end,
        "is_primary": is_primary,
        "text": Value::from_iter(text),
        "label": label,
        "suggested_replacement": null,
        "suggestion_applicability": null,
        "expansion": null,
    })
}
