//! `new`, `doctor` and `completions`, and the manual's code in a project that `new` has made.

mod build_support;
mod run_support;

use build_support::{Outcome, Project};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");
const SCRATCH: &str = env!("CARGO_TARGET_TMPDIR");

#[track_caller]
fn succeeds(command: &mut Command) -> Outcome {
    let outcome = Outcome::of(command);
    assert_eq!(outcome.status, Some(0), "{command:?}:\n{}{}", outcome.stdout, outcome.stderr);
    outcome
}

#[track_caller]
fn holds(text: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(text.contains(part), "no `{part}` in:\n{text}"));
}

/// Commits the working tree to a repository of its own. Equal files give an equal commit, which cargo has cached.
fn snapshot() -> PathBuf {
    let repository = Path::new(SCRATCH).join("snapshot.git");
    let _ = fs::remove_dir_all(&repository);
    succeeds(Command::new("git").args(["init", "--bare", "--quiet"]).arg(&repository));
    let add = ["add", "Cargo.toml", "crates", "kernels", "benches"];
    for arguments in [&add[..], &["commit", "--quiet", "--message=Snapshot"]] {
        let mut git = Command::new("git");
        git.current_dir(ROOT)
            .env("GIT_DIR", &repository)
            .env("GIT_WORK_TREE", ROOT)
            .env_remove("GIT_INDEX_FILE");
        git.env("GIT_CONFIG_GLOBAL", "/dev/null");
        for (field, value) in
            [("NAME", "test"), ("EMAIL", "test@example.invalid"), ("DATE", "2000-01-01T00:00:00Z")]
        {
            git.env(format!("GIT_AUTHOR_{field}"), value).env(format!("GIT_COMMITTER_{field}"), value);
        }
        succeeds(git.args(arguments));
    }
    repository
}

/// A project outside the checkout.
struct App(Project);

impl App {
    fn new() -> Self {
        let project = Project::new(&[]);
        succeeds(project.command("new app --git").arg(format!("file://{}", snapshot().display())));
        // So that it gets the versions that have been downloaded already.
        fs::copy(format!("{ROOT}/Cargo.lock"), project.path("app/Cargo.lock")).unwrap();
        Self(project)
    }

    fn write(&self, file: &str, text: &str) {
        self.0.write(&format!("app/{file}"), text);
    }

    fn read(&self, file: &str) -> String {
        fs::read_to_string(self.0.path(&format!("app/{file}"))).unwrap()
    }

    /// Cargo, with a driver that finds no card. Nothing is optimised, as that builds soonest.
    fn cargo(&self, arguments: &str) -> Command {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args([
            "--config=profile.dev.package.warpsmith-sim.opt-level=0",
            "--config=profile.dev.debug=false",
        ]);
        cargo.args(arguments.split(' ')).current_dir(self.0.path("app")).env("CARGO_TERM_COLOR", "never");
        cargo.env("CARGO_TARGET_DIR", format!("{SCRATCH}/app")).env("CARGO_INCREMENTAL", "0");
        run_support::use_stand_in(&mut cargo, &self.0.path("driver"));
        cargo.env_remove("WARPSMITH_DEVICE").env("STAND_IN_FAIL", "cuInit=100");
        cargo
    }

    fn on_stand_in(&self, arguments: &str) -> Outcome {
        succeeds(self.cargo(arguments).env_remove("STAND_IN_FAIL"))
    }

    /// Whether building runs the build script.
    fn compiles_kernels(&self) -> bool {
        succeeds(&mut self.cargo("build --verbose"))
            .stderr
            .lines()
            .any(|line| line.ends_with("build-script-build`"))
    }

    /// Writes each of the page's blocks that starts with a file's name to that file.
    fn follow(&self, page: &str) {
        for block in rust_blocks(&manual(page)) {
            let (heading, code) = block.split_once('\n').unwrap();
            match heading.strip_prefix("// ").unwrap().split_once(", continued") {
                Some((file, _)) => self.write(file, &(self.read(file) + code)),
                None => self.write(&heading[3..], code),
            }
        }
    }
}

fn manual(page: &str) -> String {
    fs::read_to_string(format!("{ROOT}/docs/{page}")).unwrap()
}

fn rust_blocks(text: &str) -> impl Iterator<Item = &str> {
    text.split("```rust\n").skip(1).map(|rest| rest.split("```").next().unwrap())
}

/// One test, since the steps share the build of the dependencies.
#[test]
fn a_new_project_runs_and_so_does_the_manual() {
    let app = App::new();
    let simulated = succeeds(&mut app.cargo("run"));
    assert_eq!(simulated.stdout, "simulator: [12.0, 24.0, 36.0]\n");
    holds(&simulated.stderr, &["note: running on the simulator, because"]);
    assert!(!simulated.stderr.contains("warning"), "{}", simulated.stderr);
    holds(&app.on_stand_in("run").stdout, &["Stand-in driver", ": [12.0, 24.0, 36.0]\n"]);
    holds(&succeeds(&mut app.cargo("test")).stdout, &["1 passed"]);
    holds(
        &Outcome::of(app.cargo("run").env("WARPSMITH_DEVICE", "gpu")).stderr,
        &["Error: no GPU can be used"],
    );

    let template = app.read("src/kernels.rs");
    app.write(
        "Cargo.toml",
        &app.read("Cargo.toml").replace("[dependencies]", "[dependencies]\ncust = \"0.3\""),
    );
    app.follow("host.md");
    holds(&app.on_stand_in("run --example streams").stdout, &["7 after Some("]);
    assert_eq!(app.on_stand_in("run --example plain_cust").stdout, "[12.0, 24.0]\n");
    fs::remove_dir_all(app.0.path("app/examples")).unwrap();

    the_table_from_cuda_compiles(&app, &template);
    misuse_does_not_compile(&app);
    the_tutorial_works(&app);
    only_a_change_to_the_kernels_compiles_them(&app);
    kernels_can_have_a_crate_of_their_own(&app);
}

fn the_table_from_cuda_compiles(app: &App, template: &str) {
    let page = manual("cuda.md");
    let [kernel, host] = [1, 2].map(|index| {
        let section = page.split("\n## ").nth(index).unwrap();
        let cells = section.lines().filter_map(|line| line.strip_suffix("` |")?.rsplit_once(" | `"));
        let statements = cells.map(|(_, code)| code.replace("`, `", ";\n").replace("\\|", "|") + ";\n");
        let (statics, statements): (String, String) =
            statements.partition(|code| code.starts_with("#[global"));
        assert!(statements.lines().count() > 20);
        rust_blocks(section).next().unwrap().replace('…', &statements)
            + &statics.replace(" static ", " pub static ")
    });
    app.write("src/kernels.rs", &format!("{template}\npub mod table {{\n{kernel}}}"));
    let prelude =
        "#![allow(warnings)]\nmod kernels;\nuse kernels::{saxpy, table::{GAIN, HITS}};\nfn main() {}\n";
    app.write("src/main.rs", &format!("{prelude}{host}"));
    succeeds(&mut app.cargo("build"));
}

fn misuse_does_not_compile(app: &App) {
    for source in [include_str!("misuse/types.rs"), include_str!("misuse/borrows.rs")] {
        app.write("src/main.rs", source);
        let output = Outcome::of(&mut app.cargo("build --message-format=json")).stdout;
        let messages = output.lines().filter_map(|line| serde_json::from_str::<serde_json::Value>(line).ok());
        let mut errors = vec![String::new(); source.lines().count()];
        for message in messages.map(|line| line["message"].clone()).filter(|it| it["level"] == "error") {
            let text = message["rendered"].as_str().unwrap();
            let line = text.split_once("--> src/main.rs:").and_then(|(_, rest)| rest.split(':').next());
            errors[line.unwrap_or_else(|| panic!("{text}")).parse::<usize>().unwrap() - 1] += text;
        }
        for (line, error) in source.lines().zip(errors) {
            // The error quotes the line.
            let wanted =
                line.split_once(" // ").map(|(_, words)| (words, error.replace(&format!("// {words}"), "")));
            assert!(wanted.map_or(error.is_empty(), |(words, rest)| rest.contains(words)), "{line}\n{error}");
        }
    }
}

fn the_tutorial_works(app: &App) {
    app.follow("tutorial.md");
    assert_eq!(succeeds(&mut app.cargo("run")).stdout, "[1.0, 4.0, 5.0, 5.0]\n");
    holds(&succeeds(&mut app.cargo("test")).stdout, &["histogram_counts_each_byte ... ok"]);
    let kernels = app.read("src/kernels.rs");
    app.write("src/kernels.rs", &kernels.replacen("block::sync();", "", 1));
    holds(&Outcome::of(&mut app.cargo("test")).stdout, &["FAILED", "race", "src/kernels.rs:"]);
    app.write("src/kernels.rs", &kernels);
}

fn only_a_change_to_the_kernels_compiles_them(app: &App) {
    app.write("src/kernels.rs", &(app.read("src/kernels.rs") + "pub mod more;\n"));
    app.write("src/kernels/more.rs", "");
    assert!(app.compiles_kernels());
    app.write("src/main.rs", &(app.read("src/main.rs") + "\n"));
    assert!(!app.compiles_kernels());

    let indexed = "#[warpsmith_device::kernel]\npub fn count(bytes: &[u8], out: warpsmith_device::Out<u32>) {
        let mut counts = [0; 256];
        bytes.iter().for_each(|&byte| counts[usize::from(byte)] += 1);
        out.into_iter().for_each(|(i, out)| *out = counts[i]);\n}";
    app.write("src/kernels/more.rs", indexed);
    holds(
        &succeeds(&mut app.cargo("build")).stderr,
        &["warning: app@", "`counts` is in local memory", "src/kernels/more.rs:3"],
    );
    app.write("src/kernels/more.rs", &indexed.replace("= counts[i]", "= vec![i as u32; i][0]"));
    holds(&Outcome::of(&mut app.cargo("build")).stderr, &["cannot run on a GPU", "src/kernels/more.rs:5"]);
}

fn kernels_can_have_a_crate_of_their_own(app: &App) {
    let manifest = app.read("Cargo.toml");
    let device = manifest.lines().find(|line| line.starts_with("warpsmith-device")).unwrap();
    let package = |name: &str, dependencies: &str| {
        format!("[package]\nname = '{name}'\nedition = '2024'\n[dependencies]\n{dependencies}")
    };
    app.write(
        "kernels/Cargo.toml",
        &package("kernels", &format!("{device}\nweights = {{ path = '../weights' }}")),
    );
    let kernels =
        app.read("src/kernels.rs").replace("pub mod more;", "").replace("3.0", "weights::divisor()");
    app.write("kernels/src/lib.rs", &kernels);
    app.write("weights/Cargo.toml", &package("weights", ""));
    app.write("weights/src/lib.rs", "pub fn divisor() -> f32 { 3.0 }");
    app.write(
        "Cargo.toml",
        &manifest.replace("[dependencies]", "[dependencies]\nkernels = { path = 'kernels' }"),
    );
    app.write("build.rs", &app.read("build.rs").replace("src/kernels.rs", "kernels"));
    app.write("src/main.rs", &app.read("src/main.rs").replace("mod kernels;", ""));
    assert_eq!(succeeds(&mut app.cargo("run")).stdout, "[1.0, 4.0, 5.0, 5.0]\n");
    app.write("src/main.rs", &(app.read("src/main.rs") + "\n"));
    assert!(!app.compiles_kernels());
    app.write("weights/src/lib.rs", "pub fn divisor() -> f32 { 1.0 }");
    assert_eq!(succeeds(&mut app.cargo("run")).stdout, "[3.0, 12.0, 15.0, 15.0]\n");
}

#[test]
fn new_touches_nothing_that_exists_and_quotes_what_it_is_given() {
    let project = Project::new(&[("taken/notes.txt", "mine")]);
    project.fails("new taken", &["taken exists already"]);
    project.fails("new 1st", &["`1st` cannot be the package's name", "--name"]);
    project.fails("new app --path taken", &["source is not in taken", "--git"]);
    assert_eq!(fs::read_dir(project.path("")).unwrap().count(), 1);

    project.succeeds(r#"new deep/1st --name first --git ssh://git@host@/a"\b"#);
    let manifest = fs::read_to_string(project.path("deep/1st/Cargo.toml")).unwrap();
    holds(&manifest, &["name = \"first\"", r#"warpsmith-host = { git = "ssh://git@host@/a\"\\b" }"#]);
    project.succeeds("new local");
    let device = fs::canonicalize(format!("{ROOT}/crates/device")).unwrap();
    holds(&fs::read_to_string(project.path("local/Cargo.toml")).unwrap(), &[device.to_str().unwrap()]);
}

#[test]
fn the_doctor_names_each_gap_and_its_cure() {
    let project = Project::new(&[]);
    let doctor = |variables: &[(&str, &str)], status, parts: &[&str]| {
        let mut command = project.command("doctor");
        run_support::use_stand_in(&mut command, &project.path("driver"));
        let outcome = Outcome::of(command.env_remove("WARPSMITH_DEVICE").envs(variables.iter().copied()));
        holds(&outcome.stdout, parts);
        assert_eq!(outcome.status, Some(status));
    };
    doctor(
        &[],
        0,
        &["ok       rustc: rustc 1.", "CUDA 12.4", "GPU 0: Stand-in", "sm_90", "device: Stand-in"],
    );
    let (no_card, no_ptxas) = (("STAND_IN_FAIL", "cuInit=100"), ("PTXAS", "no such program"));
    doctor(
        &[no_card, no_ptxas],
        0,
        &["missing  GPU", "nvidia-smi", "missing  ptxas", "pip install", "device: simulator"],
    );
    doctor(&[no_card, ("WARPSMITH_DEVICE", "gpu")], 1, &["error    device: no GPU"]);
    doctor(&[("WARPSMITH_DEVICE", "gpu:1")], 1, &["there is no GPU number 1"]);
    doctor(&[("RUSTC", "no such program")], 1, &["error    rustc", "rustup.rs"]);
}

#[test]
fn bash_completes_commands_and_flags() {
    let project = Project::new(&[]);
    project.write("completions.sh", project.succeeds("completions bash").stdout);
    let script = r#". ./completions.sh
        complete() { COMP_WORDS=(warpsmith "$@") COMP_CWORD=$#; _warpsmith warpsmith "${!#}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}"; }
        complete doc; complete build --deny-l"#;
    let completed = succeeds(Command::new("bash").args(["-c", script]).current_dir(project.path("")));
    assert_eq!(completed.stdout, "doctor\n--deny-local\n");
}
