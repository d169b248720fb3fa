//! Runs the `warpsmith` binary in a folder of its own, on the simulator or through cust on the stand-in driver.

#![allow(dead_code, reason = "each test file uses its own part")]

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

/// Small kernels, written for these tests.
pub(crate) const KERNELS: &str = include_str!("kernels.ptx");

pub(crate) struct Sandbox(TempDir);

#[derive(Debug)]
pub(crate) struct Outcome {
    pub(crate) status: i32,
    pub(crate) stderr: String,
}

impl Sandbox {
    /// A folder that holds [`KERNELS`] as `k.ptx`.
    pub(crate) fn new() -> Self {
        let sandbox = Self(TempDir::new().unwrap());
        sandbox.write("k.ptx", KERNELS);
        sandbox
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::write(self.path(name), bytes).unwrap();
    }

    pub(crate) fn write_words(&self, name: &str, words: impl IntoIterator<Item = u32>) {
        self.write(name, words.into_iter().flat_map(u32::to_le_bytes).collect::<Vec<_>>());
    }

    pub(crate) fn words(&self, name: &str) -> Vec<u32> {
        fs::read(self.path(name)).unwrap().as_chunks().0.iter().copied().map(u32::from_le_bytes).collect()
    }

    pub(crate) fn json(&self, name: &str) -> serde_json::Value {
        serde_json::from_slice(&fs::read(self.path(name)).unwrap()).unwrap()
    }

    /// Runs `warpsmith run` with the words of `line`. Its driver is the stand-in, whatever the machine has.
    pub(crate) fn run(&self, line: &str) -> Outcome {
        self.run_with(line, &[])
    }

    pub(crate) fn run_with(&self, line: &str, environment: &[(&str, &str)]) -> Outcome {
        let mut command = Command::new(env!("CARGO_BIN_EXE_warpsmith"));
        command.arg("run").args(line.split_whitespace()).current_dir(self.0.path());
        use_stand_in(&mut command, &self.path("driver"));
        let output = command.envs(environment.iter().copied()).output().unwrap();
        let stderr = String::from_utf8_lossy(&output.stderr).into_owned();
        Outcome {
            status: output.status.code().unwrap_or_else(|| panic!("killed by a signal: {stderr}")),
            stderr,
        }
    }
}

/// Makes `command` find the stand-in as `libcuda.so.1`, through a link in `folder`.
pub(crate) fn use_stand_in(command: &mut Command, folder: &Path) {
    // As a dev-dependency, it is built into the folder that holds the test itself.
    let test = std::env::current_exe().unwrap();
    let library = test.with_file_name(format!("{DLL_PREFIX}warpsmith_stand_in_driver{DLL_SUFFIX}"));
    assert!(library.exists(), "cargo has not built {}", library.display());
    if !folder.exists() {
        fs::create_dir(folder).unwrap();
        #[cfg(unix)]
        std::os::unix::fs::symlink(library, folder.join("libcuda.so.1")).unwrap();
    }
    let inherited = std::env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
    let folders = [folder.to_owned()].into_iter().chain(std::env::split_paths(&inherited));
    command.env("LD_LIBRARY_PATH", std::env::join_paths(folders).unwrap());
}

impl Outcome {
    #[track_caller]
    pub(crate) fn expect(self, status: i32, words: &str) -> Self {
        assert!(
            self.status == status && self.stderr.contains(words),
            "expected {status} and {words:?}: {self:#?}"
        );
        self
    }
}

/// Has ptxas assemble a file, and returns the kernel's stack frame in bytes; `None` if there is no ptxas.
#[track_caller]
pub(crate) fn assemble(ptx: &Path) -> Option<u32> {
    let mut ptxas = Command::new(std::env::var_os("PTXAS").unwrap_or_else(|| "ptxas".into()));
    ptxas.current_dir(ptx.parent().unwrap()).args(["-v", "-arch=sm_90", "-o", "out.cubin"]);
    let Ok(output) = ptxas.arg(ptx.file_name().unwrap()).output() else {
        println!("skipped the check of {}: there is no ptxas", ptx.display());
        return None;
    };
    let log = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "ptxas refuses {}:\n{log}", ptx.display());
    let frames = log.lines().filter_map(|line| line.trim().split_once(" bytes stack frame")?.0.parse().ok());
    Some(frames.max().expect("ptxas -v gives each function's frame"))
}
