//! The report as SARIF 2.1.0, which code-review tools show beside the source. Each cause is a rule.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use warpsmith_ptx::Place;

use crate::entry::Entry;
use crate::kernel::Kernel;
use crate::quote::{Quote, Sources};
use crate::{advice, explain, json};

pub(crate) fn render(kernels: &[Kernel]) -> String {
    let entries =
        || kernels.iter().flat_map(|kernel| kernel.entries.iter().map(move |entry| (kernel, entry)));
    let causes: BTreeSet<_> = entries().map(|(_, entry)| entry.cause()).collect();
    let rules = causes.into_iter().map(|cause| {
        let text = format!("A variable is in local memory because {}.", advice::describe(cause));
        let mut rule = json!({"id": cause.keyword(), "shortDescription": {"text": text}});
        if let Some(page) = explain(cause.keyword()) {
            rule["help"] = json!({"text": page, "markdown": page});
        }
        rule
    });
    let driver =
        json!({"name": "warpsmith", "version": env!("CARGO_PKG_VERSION"), "rules": Value::from_iter(rules)});
    let first_file = entries().find_map(|(_, entry)| entry.declaration()).map(|place| Path::new(&place.file));
    let mut writer = Writer { root: source_root(first_file), sources: Sources::default() };
    let results = Value::from_iter(entries().map(|(kernel, entry)| writer.result(kernel, entry)));
    json::pretty(&json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{"tool": {"driver": driver}, "columnKind": "unicodeCodePoints", "results": results}],
    }))
}

/// The repository that holds the current folder, or else the one that holds the source, or else the current folder.
fn source_root(source: Option<&Path>) -> Option<PathBuf> {
    let repository =
        |path: &Path| Some(path.ancestors().find(|folder| folder.join(".git").exists())?.to_owned());
    let (here, source) =
        (Path::new(".").canonicalize().ok(), source.and_then(|path| path.canonicalize().ok()));
    let holds_source = |root: &PathBuf| source.as_ref().is_none_or(|source| source.starts_with(root));
    (here.as_deref().and_then(repository).filter(holds_source))
        .or_else(|| repository(source.as_deref()?))
        .or(here)
}

struct Writer {
    root: Option<PathBuf>,
    sources: Sources,
}

impl Writer {
    fn result(&mut self, kernel: &Kernel, entry: &Entry) -> Value {
        let (reason, help) = (advice::reason(entry), advice::help(kernel, entry));
        let text = format!("{}: {reason}. Cost: {}. Help: {help}.", entry.title(), entry.impact.describe());
        let mut location = json!({"logicalLocations": [{"name": kernel.locals.name, "kind": "function"}]});
        if let Some(place) = entry.declaration() {
            let quote = entry.quote_declaration(&mut self.sources);
            location["physicalLocation"] = self.physical_location(place, quote);
        }
        let related = entry.cause_place().map(|place| {
            let quote = self.sources.expression(place);
            json!({"id": 0, "physicalLocation": self.physical_location(place, quote), "message": message(&reason)})
        });
        json!({
            "ruleId": entry.cause().keyword(),
            "level": "warning",
            "message": message(&text),
            "locations": [location],
            "relatedLocations": Value::from_iter(related),
            "suppressions": Value::from_iter(entry.accepted.then(|| json!({"kind": "inSource"}))),
            "properties": {"kernel": kernel.locals.name, "variable": entry.variable, "bytes": entry.bytes},
        })
    }

    fn physical_location(&self, place: &Place, quote: Option<Quote>) -> Value {
        let mut location = json!({"artifactLocation": {"uri": self.uri(&place.file)}});
        if place.line > 0 {
            location["region"] = json!({"startLine": place.line});
            if let Some(columns) = quote.map(|quote| quote.columns()) {
                location["region"]["startColumn"] = columns.start.into();
                location["region"]["endColumn"] = columns.end.into();
            } else if place.column > 0 {
                location["region"]["startColumn"] = place.column.into();
            }
        }
        location
    }

    /// A path below the root is given relative to it, as review tools want.
    fn uri(&self, file: &str) -> String {
        let real = Path::new(file).canonicalize().unwrap_or_else(|_| file.into());
        let path = self.root.as_ref().and_then(|root| real.strip_prefix(root).ok()).unwrap_or(&real);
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
}

/// In a message, brackets followed by parentheses are a link and braces a placeholder.
fn message(text: &str) -> Value {
    json!({"text": text.replace("](", "] (").replace('{', "{{").replace('}', "}}")})
}
