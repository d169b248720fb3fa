//! The report as SARIF 2.1.0, which code-review tools show beside the source. Each cause is a rule.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::{Value, json};
use warpsmith_ptx::Place;

use crate::entry::{Entry, Kernel};
use crate::{advice, json};

pub(crate) fn render(kernels: &[Kernel]) -> String {
    let entries =
        || kernels.iter().flat_map(|kernel| kernel.entries.iter().map(move |entry| (kernel, entry)));
    let causes: BTreeSet<_> = entries().map(|(_, entry)| entry.cause()).collect();
    let rules = causes.into_iter().map(|cause| {
        let text = format!("A variable is in local memory because {}.", advice::describe(cause));
        json!({"id": cause.keyword(), "shortDescription": {"text": text}})
    });
    let driver =
        json!({"name": "warpsmith", "version": env!("CARGO_PKG_VERSION"), "rules": Value::from_iter(rules)});
    let results = Value::from_iter(entries().map(|(kernel, entry)| result(kernel, entry)));
    json::pretty(&json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{"tool": {"driver": driver}, "columnKind": "unicodeCodePoints", "results": results}],
    }))
}

fn result(kernel: &Kernel, entry: &Entry) -> Value {
    let text = format!("{}: {}. Help: {}.", entry.title(), advice::reason(entry), advice::help(entry));
    let mut location = json!({"logicalLocations": [{"name": kernel.locals.name, "kind": "function"}]});
    if let Some(place) = entry.declaration() {
        location["physicalLocation"] = physical_location(place);
    }
    let related = entry.cause_place().map(|place| {
        json!({"id": 0, "physicalLocation": physical_location(place), "message": message(&advice::reason(entry))})
    });
    json!({
        "ruleId": entry.cause().keyword(),
        "level": "warning",
        "message": message(&text),
        "locations": [location],
        "relatedLocations": Value::from_iter(related),
        "properties": {"kernel": kernel.locals.name, "variable": entry.variable, "bytes": entry.bytes},
    })
}

/// In a message, brackets followed by parentheses are a link and braces a placeholder.
fn message(text: &str) -> Value {
    json!({"text": text.replace("](", "] (").replace('{', "{{").replace('}', "}}")})
}

fn physical_location(place: &Place) -> Value {
    let mut location = json!({"artifactLocation": {"uri": uri(&place.file)}});
    if place.line > 0 {
        location["region"] = json!({"startLine": place.line});
        if place.column > 0 {
            location["region"]["startColumn"] = place.column.into();
        }
    }
    location
}

/// A path below the current folder is given relative to it, as review tools want.
fn uri(file: &str) -> String {
    let path = Path::new(file);
    let path = std::env::current_dir().ok().and_then(|folder| path.strip_prefix(folder).ok()).unwrap_or(path);
    let text = path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
    let mut uri = String::from(if path.is_absolute() { "file:///" } else { "" });
    for byte in text.trim_start_matches('/').bytes() {
        match byte {
            _ if byte.is_ascii_alphanumeric() || b"/-._~".contains(&byte) => uri.push(byte.into()),
            _ => uri += &format!("%{byte:02X}"),
        }
    }
    uri
}
