//! Compiles the runtime to LLVM IR, so that input other than Rust needs no rustc, and lists what it exports.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

const FLAGS: [&str; 7] = [
    "-Copt-level=3",
    "-Cno-prepopulate-passes",
    "-Cpanic=abort",
    "-Ccodegen-units=1",
    "-Cdebuginfo=0",
    "--emit=llvm-ir",
    "--cfg=warpsmith",
];

fn main() {
    let out = PathBuf::from(variable("OUT_DIR"));
    let runtime = Path::new(&variable("CARGO_MANIFEST_DIR")).join("../runtime");
    println!("cargo::rerun-if-changed={}", runtime.display());
    let folder = compile(&runtime, &out.join("runtime"));

    let [runtime, libm] = ["warpsmith_runtime", "libm"].map(|name| read_ir(&folder, name));
    println!("cargo::rustc-env=WARPSMITH_CORE_ID={}", core_id(&runtime));
    let release = runtime.rsplit_once("rustc version 1.").and_then(|(_, rest)| rest.split('.').next());
    println!("cargo::rustc-env=WARPSMITH_RUSTC_RELEASE={}", release.expect("rustc signs its IR"));

    let mut exports = BTreeMap::new();
    for (unit, text) in [extract(&runtime, is_basic), runtime, libm].iter().enumerate() {
        for name in text.lines().filter_map(exported_name) {
            exports.entry(name.to_owned()).or_insert(unit);
        }
        fs::write(out.join(format!("unit{unit}.ll")), text).expect("OUT_DIR is writable");
    }

    // Fixed-width rows in one string need no relocations when the program starts.
    let width = exports.keys().map(|name| name.len() + 2).max().unwrap_or(2);
    let mut table = String::new();
    for (name, unit) in exports {
        writeln!(table, "{unit}{name:0$}", width - 2).expect("a string takes any text");
    }
    fs::write(out.join("exports.txt"), table).expect("OUT_DIR is writable");
}

/// The routines that plain arithmetic and comparisons need. They get a small unit, which is quick to index.
fn is_basic(export: &str) -> bool {
    !export.contains("::") && ["128", "cmp", "fmod"].iter().any(|part| export.contains(part))
}

fn read_ir(folder: &Path, name: &str) -> String {
    let is_wanted = |path: &PathBuf| {
        let file = path.file_name().unwrap_or_default().to_string_lossy();
        file.starts_with(&format!("{name}-")) && file.ends_with(".ll")
    };
    let mut files =
        fs::read_dir(folder).expect("cargo has made this folder").flatten().map(|entry| entry.path());
    let text = fs::read_to_string(files.find(is_wanted).expect("rustc has written IR")).expect("IR is text");
    let lines: Vec<_> = text.lines().filter(|line| !line.is_empty() && !line.starts_with(';')).collect();
    // libm reads values as volatile to raise floating-point exceptions. A GPU has none, and would keep each in memory.
    lines.join("\n").replace(" = load volatile ", " = load ") + "\n"
}

/// A module of the chosen exports and all that they mention, with every type, attribute and piece of metadata.
fn extract(text: &str, is_chosen: fn(&str) -> bool) -> String {
    fn mentioned(text: &str) -> impl Iterator<Item = &str> {
        text.split('@').skip(1).filter_map(|rest| match rest.strip_prefix('"') {
            Some(quoted) => quoted.split('"').next(),
            None => rest.split([' ', '(', ')', ',', '\n']).next(),
        })
    }
    let (mut module, mut symbols, mut rest) = (String::new(), BTreeMap::new(), text);
    while !rest.is_empty() {
        let end = if rest.starts_with("define ") { "\n}\n" } else { "\n" };
        let entity;
        (entity, rest) = rest.split_at(rest.find(end).expect("the text ends in a newline") + end.len());
        match mentioned(entity).next().filter(|_| entity.starts_with(['d', '@'])) {
            Some(name) => _ = symbols.insert(name, entity),
            None => module.push_str(entity),
        }
    }
    let mut pending: Vec<_> = text.lines().filter_map(exported_name).filter(|name| is_chosen(name)).collect();
    let mut seen = BTreeSet::new();
    while let Some(name) = pending.pop() {
        if let Some(entity) = symbols.get(name).filter(|_| seen.insert(name)) {
            module.push_str(entity);
            pending.extend(mentioned(entity));
        }
    }
    module
}

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_else(|_| panic!("cargo sets {name}"))
}

/// Runs cargo on a manifest of our own, which spares it the resolving of the whole workspace.
/// Gives the folder that holds the IR.
fn compile(runtime: &Path, folder: &Path) -> PathBuf {
    // IR of an earlier build would lie beside the new under another hash.
    let _ = fs::remove_dir_all(folder);
    fs::create_dir_all(folder).expect("OUT_DIR is writable");
    let quoted = |file| format!("{:?}", runtime.join(file).to_string_lossy());
    let build = if runtime.join("build.rs").exists() { quoted("build.rs") } else { "false".to_owned() };
    let manifest = format!(
        "[package]\nname = 'warpsmith-runtime'\nedition = '2024'\nbuild = {build}\n[lib]\npath = {}\n\
         [dependencies]\nlibm = {{ version = '=0.2.16', default-features = false }}\n[workspace]\n",
        quoted("src/lib.rs")
    );
    fs::write(folder.join("Cargo.toml"), manifest).expect("OUT_DIR is writable");
    let target = variable("TARGET");
    let run = |extra: &[&str]| {
        let mut cargo = Command::new(variable("CARGO"));
        cargo
            .args(["check", "--release", "--target", &target, "--target-dir", "."])
            .args(extra)
            .current_dir(folder);
        cargo.env("CARGO_ENCODED_RUSTFLAGS", FLAGS.join("\x1f")).env("CARGO_INCREMENTAL", "0");
        cargo.env("CARGO_BUILD_BUILD_DIR", folder).env("CARGO_PROFILE_RELEASE_LTO", "false");
        cargo
            .env_remove("RUSTC_WORKSPACE_WRAPPER")
            .env_remove("RUSTC_WRAPPER")
            .output()
            .expect("cargo can be run")
    };
    // libm is also a dependency of this script, so the outer cargo has normally fetched it.
    let output =
        Some(run(&["--offline"])).filter(|output| output.status.success()).unwrap_or_else(|| run(&[]));
    assert!(
        output.status.success(),
        "cannot compile the runtime:\n{}",
        String::from_utf8_lossy(&output.stderr)
    );
    folder.join(target).join("release/deps")
}

/// How symbols name this toolchain's `core`, such as `CsgEmfK2I1SDS_4core`. It differs between releases.
fn core_id(text: &str) -> &str {
    let id =
        text.find("_4core9panicking").and_then(|end| Some(&text[text[..end].rfind("NtCs")? + 2..end + 6]));
    id.expect("the runtime calls one of core's panic functions")
}

fn exported_name(line: &str) -> Option<&str> {
    let (name, linkage) = match line.strip_prefix("define ") {
        Some(rest) => (rest.split_once('@')?.1.split_once('(')?.0, rest),
        None => line.strip_prefix('@')?.split_once(" = ")?,
    };
    let is_hidden =
        ["internal", "private", "external", "appending"].iter().any(|word| linkage.starts_with(word));
    (!is_hidden).then(|| name.trim_matches('"'))
}
