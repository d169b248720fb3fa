//! What `build`, `report` and `opt` write, and when they compile again.

mod build_support;

use build_support::{Outcome, Project};
use std::process::Stdio;

const LARGER: &str = "
define i32 @larger(i32 %a, i32 %b) {
  %result = alloca i32
  store i32 %b, i32* %result
  %greater = icmp sgt i32 %a, %b
  br i1 %greater, label %first, label %join
first:
  %asked = call i32 @ask(i32 %a)
  store i32 %asked, i32* %result
  br label %join
join:
  %value = load i32, i32* %result
  ret i32 %value
}
declare i32 @ask(i32)";

const STORE: &str =
    "mod value;\n#[warpsmith_device::kernel]\nunsafe fn k(out: *mut u32) { unsafe { *out = value::get() } }";

/// The `variable`, `line` and `cause` of each slot of the first kernel.
fn slots(project: &Project, arguments: &str) -> Vec<String> {
    let report: serde_json::Value =
        serde_json::from_str(&project.succeeds(&format!("report {arguments} --format json")).stdout).unwrap();
    let describe = |slot: &serde_json::Value| {
        format!("{} {}:{} {}", slot["variable"], slot["file"], slot["line"], slot["cause"])
    };
    let mut slots: Vec<_> = report["kernels"][0]["slots"]
        .as_array()
        .unwrap()
        .iter()
        .map(|slot| describe(slot).replace('"', ""))
        .collect();
    slots.sort();
    slots
}

#[test]
fn opt_counts_what_is_left_and_its_text_builds() {
    let project = Project::new(&[("larger.ll", LARGER)]);
    let promoted =
        project.succeeds("opt larger.ll --passes mem2reg --stats stats.json --print-after-all --time-passes");
    let stats: serde_json::Value =
        serde_json::from_slice(&std::fs::read(project.path("stats.json")).unwrap()).unwrap();
    assert_eq!(
        ["slots", "loads", "stores", "block_params"].map(|key| stats[key].as_u64().unwrap()),
        [0, 0, 0, 1]
    );
    assert!(
        promoted.stderr.contains("@larger") && promoted.stderr.contains("ms    mem2reg"),
        "{}",
        promoted.stderr
    );
    assert!(project.succeeds("opt larger.ll --passes sroa --trace sroa").stderr.contains("result"));

    project.write("larger.wir", &promoted.stdout);
    assert_eq!(project.succeeds("opt larger.wir --passes=").stdout, promoted.stdout);
    let ptx = project.succeeds("build larger.wir --arch sm_90 -o -").stdout;
    assert!(
        [".target sm_90", ".visible .func", ".extern .func"].iter().all(|part| ptx.contains(part)),
        "{ptx}"
    );
}

#[test]
#[cfg(unix)]
fn output_goes_to_devices_links_and_closed_pipes() {
    let project = Project::new(&[("larger.ll", LARGER), ("real.ptx", "old")]);
    let ptx = project.succeeds("build larger.ll -o /dev/stdout").stdout;
    assert!(ptx.contains("larger") && project.succeeds("build larger.ll -o /dev/null").stdout.is_empty());
    std::os::unix::fs::symlink("real.ptx", project.path("link.ptx")).unwrap();
    project.succeeds("build larger.ll -o link.ptx");
    assert!(project.path("link.ptx").is_symlink());
    assert_eq!(std::fs::read_to_string(project.path("real.ptx")).unwrap(), ptx);

    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let outcome = Outcome::of(project.command("opt larger.ll").stdout(writer));
    assert_eq!((outcome.status, outcome.stderr.as_str()), (Some(0), ""));
}

#[test]
fn a_result_is_reused_until_anything_that_rustc_read_changes() {
    let project =
        Project::new(&[("kernel.rs", STORE), ("value.rs", "pub fn get() -> u32 { let unused = 0; 1111 }")]);
    let entries = || {
        let entries = std::fs::read_dir(project.path("cache")).unwrap().map(Result::unwrap);
        let files = entries.filter(|entry| entry.file_name().to_string_lossy().starts_with("file-"));
        files.map(|entry| (entry.path(), entry.metadata().unwrap().modified().unwrap())).collect::<Vec<_>>()
    };
    let command = |number: &str| {
        let mut command = project.command("build kernel.rs -o -");
        command
            .env("WARPSMITH_CACHE", project.path("cache"))
            .env("NUMBER", number)
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
    };
    let build = |number| Outcome::of(&mut command(number));

    // Two builds race to fill an empty cache.
    let rival = command("").spawn().unwrap();
    let first = build("");
    assert_eq!(String::from_utf8(rival.wait_with_output().unwrap().stdout).unwrap(), first.stdout);
    assert!(first.stdout.contains("1111") && first.stderr.contains("unused variable"), "{}", first.stderr);
    let (before, second) = (entries(), build(""));
    assert_eq!(
        (before.len(), &before, second.stdout, second.stderr),
        (1, &entries(), first.stdout.clone(), first.stderr)
    );

    std::fs::write(&before[0].0, "damaged\n").unwrap();
    assert_eq!(build("").stdout, first.stdout);
    project.write("value.rs", "pub fn get() -> u32 { 2220 + env!(\"NUMBER\").len() as u32 }");
    assert!(build("a").stdout.contains("2221") && build("abc").stdout.contains("2223"));
}

#[test]
fn deny_local_fails_and_writes_nothing() {
    let helper =
        "pub fn get() -> u32 {\n    let mut größe = 5;\n    unsafe { (&raw mut größe).read_volatile() }\n}";
    let project = Project::new(&[("kernel.rs", STORE), ("value.rs", helper)]);
    assert_eq!(slots(&project, "kernel.rs"), ["größe value.rs:2 volatile"]);
    project
        .fails("build kernel.rs -o out.ptx --deny-local", &["error", "größe", "value.rs:2", "--deny-local"]);
    assert!(!project.path("out.ptx").exists());
    assert!(project.succeeds("build kernel.rs -o out.ptx").stderr.contains("warning"));
}

#[test]
fn pinning_keeps_only_what_the_user_named() {
    let source = "
        #[warpsmith_device::kernel]
        unsafe fn k(input: &[u32; 4], out: *mut u32) {
            let mut sums = [0_u32; 2];
            let mut iter = input.iter();
            for i in 0..3 {
                sums[0] += iter.next().map_or(0, |x| x + i);
            }
            unsafe { *out = sums[0] + sums[1] };
        }";
    let project = Project::new(&[("kernel.rs", source)]);
    assert_eq!(slots(&project, "kernel.rs"), [""; 0]);
    let pinned = slots(&project, "kernel.rs --pin-variables");
    let places: Vec<_> = pinned.iter().map(|slot| slot.rsplit_once(' ').unwrap().0).collect();
    assert_eq!(places, ["i kernel.rs:6", "iter kernel.rs:5", "sums kernel.rs:4"]);
}

#[test]
fn fast_math_reaches_only_the_kernels_that_ask() {
    let source = "
        use warpsmith_device::kernel;
        #[kernel(fast_math)]
        unsafe fn quick(x: *mut f32) { unsafe { *x = (*x).sin() } }
        #[kernel]
        unsafe fn exact(x: *mut f32) { unsafe { *x = (*x).cos() } }";
    let project = Project::new(&[("kernel.rs", source)]);
    let mixed = project.succeeds("build kernel.rs -o - --deny-local").stdout;
    assert!(mixed.contains("sin.approx") && !mixed.contains("cos.approx") && !mixed.contains(".loc"));
    let all = project.succeeds("build kernel.rs -o - --fast-math --line-info").stdout;
    assert!(all.contains("cos.approx") && all.contains(".loc"));
}

#[test]
fn overflow_wraps_unless_checks_are_asked_for() {
    let project = Project::new(&[(
        "kernel.rs",
        "#[warpsmith_device::kernel]\nunsafe fn k(n: u32, out: *mut u32) { unsafe { *out = n + 2 } }",
    )]);
    let run = "run kernel.rs --kernel k --grid 1 --block 1 --device sim u32:4294967295 out:out.bin:4";
    project.succeeds(run);
    assert_eq!(project.words("out.bin"), [1]);
    project.fails(&format!("{run} --overflow-checks"), &["kernel.rs:2", "attempt to add with overflow"]);
}

#[test]
fn the_source_overrules_the_flag_in_placing_an_array() {
    let source = |wish: &str| {
        format!(
            "
        #[warpsmith_device::kernel(max_threads = 32)]
        unsafe fn k(input: &[u8], out: *mut u32) {{
            let mut counts = [0_u32; 8];
            {wish};
            for &byte in input {{
                counts[byte as usize % 8] += 1;
            }}
            unsafe {{ *out = counts[input.len() % 8] }};
        }}"
        )
    };
    let cases = [
        ("", "--arrays local", ".local"),
        ("", "--arrays shared", ".shared"),
        ("", "--arrays shared --shared-budget 16", "not shared"),
        ("", "--arrays registers", "neither"),
        ("warpsmith_device::place::local(&counts)", "--arrays registers", ".local"),
        ("warpsmith_device::place::shared(&counts)", "--arrays local", ".shared"),
        ("warpsmith_device::place::registers(&counts[..])", "--arrays local", "neither"),
        ("warpsmith_device::place::registers(&counts)", "-O0", ".local"),
    ];
    for (wish, flags, space) in cases {
        let project = Project::new(&[("kernel.rs", &source(wish)), ("text", "d4dl")]);
        let ptx = project.succeeds(&format!("build kernel.rs -o - {flags}")).stdout;
        let (is_local, is_shared) = (ptx.contains(".local"), ptx.contains(".shared"));
        let is_as_asked = match space {
            ".local" => is_local && !is_shared,
            ".shared" => is_shared && !is_local,
            "not shared" => !is_shared,
            _ => !is_local && !is_shared,
        };
        assert!(is_as_asked, "{wish} {flags}:\n{ptx}");
        project.succeeds(&format!(
            "run kernel.rs {flags} --kernel k --grid 1 --block 1 --device sim in:text u64:4 out:out.bin:4"
        ));
        assert_eq!(project.words("out.bin"), [4]);
    }
}
