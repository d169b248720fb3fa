//! The formats that other programs read.

use serde_json::json;

use crate::build_support::{Outcome, Project};
use crate::{find, items, json, line_of, skip, text, tool};

/// Its temporary is named by an expression that looks like markup.
pub(crate) const KERNEL: &str = r#"use warpsmith_device::{kernel, place, thread};
struct Walker { depth: u32, visits: [u32; 64] }
#[inline(never)]
fn pick(a: &[usize; 40], i: usize) -> usize { a[i % 40] }
#[kernel]
pub unsafe fn walk(p: *mut u32, n: usize) { unsafe {
    let p = p.add(thread::global_index());
    /* ü */ let mut größe = Walker { depth: *p, visits: [0; 64] }; // </pre><script>document.title = 1</script>
    while größe.depth > 0 {
        größe.visits[größe.depth as usize % 64] += 1;
        größe.depth /= 3;
    }
    let mut spare = [0; 64];
    place::local(&spare);
    spare[n % 64] = pick(&["<img src=x>{0}](y)".len() + n; 40], n);
    *p = größe.visits[*p as usize % 64] + spare[n / 2 % 64] as u32;
} }
"#;

#[test]
fn sarif_is_valid_and_relative_to_the_repository() {
    let project = Project::new(&[(".git/HEAD", ""), ("gpu/my kernels/k.rs", KERNEL)]);
    let sarif = Outcome::of(
        project.command("report k.rs --format sarif").current_dir(project.path("gpu/my kernels")),
    );
    let document = json(&sarif.stdout);
    let results = items(&document["runs"][0]["results"]);
    let region = json!({"startLine": line_of(KERNEL, "let mut größe"), "startColumn": 21, "endColumn": 26});
    let location = json!({"artifactLocation": {"uri": "gpu/my%20kernels/k.rs"}, "region": region});
    assert_eq!((results.len(), &results[0]["locations"][0]["physicalLocation"]), (3, &location));

    let Some(schema) = std::env::var_os("SARIF_SCHEMA") else { return skip("$SARIF_SCHEMA names no schema") };
    let Some(mut validator) = tool("CHECK_JSONSCHEMA", "check-jsonschema") else { return };
    project.write("good.json", &sarif.stdout);
    project.write("bad.json", sarif.stdout.replace("\"warning\"", "\"grave\""));
    // One of the schema's patterns has a stray bracket, which only Python's dialect allows.
    validator.current_dir(project.path("")).args(["--regex-variant", "python", "--schemafile"]).arg(schema);
    let verdict = Outcome::of(validator.args(["--output-format", "json", "good.json", "bad.json"]));
    let verdict = json(&verdict.stdout);
    let errors = items(&verdict["errors"]);
    assert!(!errors.is_empty() && errors.iter().all(|error| error["filename"] == "bad.json"), "{verdict:#}");
    assert_eq!(verdict["parse_errors"], json!([]));
}

#[test]
fn cargo_messages_underline_the_variable_and_the_cause() {
    let source = format!("\u{feff}{}", KERNEL.replace('\n', "\r\n"));
    let project = Project::new(&[("k.rs", &source)]);
    let messages: Vec<_> = project.succeeds("report k.rs --format cargo").stdout.lines().map(json).collect();
    assert_eq!(json!([messages.len(), messages[0]["reason"]]), json!([2, "compiler-message"]));
    let message = &messages[0]["message"];
    assert!(text(&message["rendered"]).starts_with("warning[dynamic-index]: `größe.visits`"), "{message}");
    assert!(text(&find(items(&message["children"]), "level", "help")["message"]).contains("max_threads"));
    let marked = items(&message["spans"]).iter().map(|span| {
        let [start, end, line, from, to] =
            ["byte_start", "byte_end", "line_start", "column_start", "column_end"]
                .map(|field| span[field].as_u64().unwrap() as usize);
        assert_eq!(std::fs::read_to_string(text(&span["file_name"])).unwrap(), source);
        let by_column: String =
            source.lines().nth(line - 1).unwrap().chars().take(to - 1).skip(from - 1).collect();
        assert_eq!(by_column, source[start..end]);
        json!([by_column, span["is_primary"]])
    });
    assert_eq!(
        json!(Vec::from_iter(marked)),
        json!([["größe", true], ["größe.visits[größe.depth as usize % 64]", false]])
    );
}
