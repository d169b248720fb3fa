//! The report as a user meets it: every cause from real source, the advice for it, each format, and the limits for CI.

mod advice;
mod browser;
#[path = "../build_support/mod.rs"]
mod build_support;
mod causes;
mod costs;
mod formats;
mod limits;

use std::io::Write;
use std::process::Command;

use build_support::Project;
use serde_json::Value;

impl Project {
    /// The JSON report's kernels.
    #[track_caller]
    fn kernels(&self, arguments: &str) -> Vec<Value> {
        let report = json(&self.succeeds(&format!("report --format json {arguments}")).stdout);
        items(&report["kernels"]).to_vec()
    }
}

#[track_caller]
fn json(text: &str) -> Value {
    serde_json::from_str(text).unwrap()
}

#[track_caller]
fn items(list: &Value) -> &[Value] {
    list.as_array().unwrap_or_else(|| panic!("no list: {list}"))
}

#[track_caller]
fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("no text: {value}"))
}

/// The record of a list whose `key` is `name`.
#[track_caller]
fn find<'a>(list: &'a [Value], key: &str, name: &str) -> &'a Value {
    list.iter().find(|record| record[key] == name).unwrap_or_else(|| panic!("no `{name}` in {list:#?}"))
}

/// The number of the first line that holds `part`.
#[track_caller]
fn line_of(source: &str, part: &str) -> usize {
    source.lines().position(|line| line.contains(part)).unwrap_or_else(|| panic!("no `{part}`")) + 1
}

/// The program that `$variable` names, which has to work, or else `name` if it is on the PATH.
fn tool(variable: &str, name: &str) -> Option<Command> {
    if let Some(program) = std::env::var_os(variable) {
        return Some(Command::new(program));
    }
    let is_installed = Command::new(name).arg("--version").output().is_ok();
    if !is_installed {
        skip(&format!("{name} is not installed"));
    }
    is_installed.then(|| Command::new(name))
}

/// Writes past the test harness, which would hide it.
fn skip(why: &str) {
    let _ =
        writeln!(std::io::stderr(), "skipped {}: {why}", std::thread::current().name().unwrap_or("a test"));
}
