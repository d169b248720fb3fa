//! A folder in which to run the binary as a user would.

#![allow(dead_code)]

use std::fs;
use std::path::PathBuf;
use std::process::Command;

pub(crate) struct Project(tempfile::TempDir);

pub(crate) struct Outcome {
    pub(crate) status: Option<i32>,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Project {
    pub(crate) fn new(files: &[(&str, &str)]) -> Self {
        let project = Self(tempfile::Builder::new().prefix("a prøject ").tempdir().unwrap());
        files.iter().for_each(|(name, text)| project.write(name, text));
        project
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    pub(crate) fn words(&self, name: &str) -> Vec<u32> {
        fs::read(self.path(name)).unwrap().as_chunks().0.iter().copied().map(u32::from_le_bytes).collect()
    }

    /// The binary with these blank-separated arguments.
    pub(crate) fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_warpsmith"));
        command.args(arguments.split_whitespace()).current_dir(self.0.path());
        command.env("WARPSMITH_CACHE", concat!(env!("CARGO_TARGET_TMPDIR"), "/cache"));
        command.envs(std::env::var_os("WARPSMITH_TEST_RUSTC").map(|rustc| ("RUSTC", rustc)));
        command
    }

    pub(crate) fn run(&self, arguments: &str) -> Outcome {
        Outcome::of(&mut self.command(arguments))
    }

    #[track_caller]
    pub(crate) fn succeeds(&self, arguments: &str) -> Outcome {
        let outcome = self.run(arguments);
        assert_eq!(outcome.status, Some(0), "{arguments}:\n{}", outcome.stderr);
        outcome
    }

    /// The command exits with 1, and its error holds these parts in this order.
    #[track_caller]
    pub(crate) fn fails(&self, arguments: &str, parts: &[&str]) {
        let Outcome { status, stderr, .. } = self.run(arguments);
        assert_eq!(status, Some(1), "{arguments}:\n{stderr}");
        let mut rest = stderr.as_str();
        for part in parts {
            rest = rest
                .split_once(part)
                .unwrap_or_else(|| panic!("{arguments}: no `{part}` in its place in:\n{stderr}"))
                .1;
        }
    }
}

impl Outcome {
    pub(crate) fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { status: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }
}

/// A kernel that gives each thread's 16 words to `program::run`.
pub(crate) const HARNESS: &str = "
mod program;

#[warpsmith_device::kernel(max_threads = 64)]
unsafe fn entry(input: *const [u32; 16], out: *mut [u32; 16]) {
    let i = warpsmith_device::thread::global_index();
    unsafe { program::run(&*input.add(i), &mut *out.add(i)) }
}";

/// A manifest that depends on the device crate, and then on `dependencies`.
pub(crate) fn manifest(name: &str, dependencies: &str) -> String {
    let device = concat!(env!("CARGO_MANIFEST_DIR"), "/../device");
    format!(
        "[package]\nname = '{name}'\nedition = '2024'\n[dependencies]\nwarpsmith-device = {{ path = '{device}' }}\n{dependencies}"
    )
}
