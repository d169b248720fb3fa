//! The report as a user meets it: every cause from real Rust, the advice for it, and the limits for CI.

use std::path::Path;
use std::process::{Command, Output};

use serde_json::Value;

fn warpsmith(folder: &Path, args: &[&str]) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_warpsmith"));
    command.env("WARPSMITH_CACHE", concat!(env!("CARGO_TARGET_TMPDIR"), "/cache"));
    command.current_dir(folder).args(args).output().unwrap()
}

/// The report's entries for the only kernel of a source file.
fn slots(source: &str, flags: &[&str]) -> Vec<Value> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("kernel.rs"), source).unwrap();
    let output = warpsmith(folder.path(), &[&["report", "kernel.rs", "--format", "json"], flags].concat());
    assert!(output.status.success(), "{source}\n{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice::<Value>(&output.stdout).unwrap()["kernels"][0]["slots"]
        .as_array()
        .unwrap()
        .clone()
}

#[test]
fn each_explanation_shows_its_cause_and_then_mends_it() {
    for cause in warpsmith_report::explained_causes() {
        let page = String::from_utf8(warpsmith(Path::new("."), &["explain", cause]).stdout).unwrap();
        let examples: Vec<&str> = page.split("```").filter_map(|part| part.strip_prefix("rust\n")).collect();
        let (before, after) = (examples[0], examples[examples.len() - 1]);
        let found = slots(before, if cause == "not-optimised" { &["-O0"] } else { &[] });
        let slot = found
            .iter()
            .find(|slot| slot["cause"] == cause && slot["file"] == "kernel.rs" && slot["temporary"] == false);
        let slot = slot.unwrap_or_else(|| panic!("{cause}: {found:#?}"));
        let line = before.lines().nth(slot["line"].as_u64().unwrap() as usize - 1).unwrap();
        assert!(line.contains(slot["variable"].as_str().unwrap()), "{cause}: {slot}");
        assert_eq!(slots(after, &[]), [] as [Value; 0], "{cause}");
    }
}

const HISTOGRAM: &str = "use warpsmith_device::{kernel, thread};
#[kernel(max_threads = 128)]
pub unsafe fn count(data: *mut [u32; 256]) {
    let data = unsafe { &mut *data.add(thread::global_index()) };
    let mut counts = [0u32; BINS];
    for &x in data.iter() {
        counts[x as usize % BINS] += 1;
    }
    data[0] = counts[data[1] as usize % BINS];
}
const BINS: usize = 32;
";

#[test]
fn the_advice_for_an_indexed_array_moves_it() {
    assert_eq!(slots(HISTOGRAM, &[]), [] as [Value; 0]);
    let help = |source: String| slots(&source, &[])[0]["help"].as_str().unwrap().to_owned();
    assert!(help(HISTOGRAM.replace("(max_threads = 128)", "")).contains("max_threads"));
    let advice = help(HISTOGRAM.replace("= 32;", "= 1024;"));
    let bytes: u32 =
        advice.split(' ').find_map(|word| word.parse().ok()).unwrap_or_else(|| panic!("{advice}"));
    assert_eq!(
        slots(&HISTOGRAM.replace("= 32;", &format!("= {};", bytes / 4)), &[]),
        [] as [Value; 0],
        "{advice}"
    );
}

#[test]
fn limits_fail_only_when_they_are_broken() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &[u8]| std::fs::write(folder.path().join(name), text).unwrap();
    let build = |flags: &[&str]| {
        let output = warpsmith(
            folder.path(),
            &[&["build", "kernel.rs", "-o", "-", "--arrays", "local"], flags].concat(),
        );
        assert_eq!(output.status.success(), !output.stdout.is_empty());
        (output.status.code().unwrap(), String::from_utf8(output.stderr).unwrap())
    };
    write("kernel.rs", HISTOGRAM.as_bytes());
    let all = warpsmith(folder.path(), &["report", "kernel.rs", "--all"]).stdout;
    assert!(
        String::from_utf8(all)
            .unwrap()
            .contains("kernel.rs:5:9: `counts` (128 bytes) of kernel `count` is in")
    );
    write(
        "old.json",
        &warpsmith(folder.path(), &["report", "kernel.rs", "--arrays", "local", "--format", "json"]).stdout,
    );
    assert_eq!([build(&["--max-local", "128"]).0, build(&["--max-local", "127"]).0], [0, 1]);
    assert_eq!(build(&["--baseline", "old.json"]).0, 0);
    write("kernel.rs", HISTOGRAM.replace("= 32;", "= 64;").as_bytes());
    let (status, errors) = build(&["--baseline", "old.json"]);
    assert!(status == 1 && errors.contains("error[dynamic-index]: `counts`"), "{errors}");
    assert!(build(&["--baseline", "absent.json"]).1.contains("cannot read absent.json"));
}
