//! Gets LLVM IR from stable rustc, for one file or for a crate.

mod cache;
pub(crate) mod cargo;
pub(crate) mod file;

use crate::{Error, Options};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use warpsmith_ir::Origin;

/// What rustc made of the input.
#[derive(Default)]
pub(crate) struct Compiled {
    /// The name and text of each crate's IR.
    pub(crate) modules: Vec<(String, Vec<u8>)>,
    /// Whose code lies in which folder, where the path alone does not tell.
    pub(crate) folders: Vec<(PathBuf, Origin)>,
    /// rustc's warnings.
    pub(crate) messages: String,
    /// The dependency files that rustc wrote, each with a folder in or above which its relative paths start.
    pub(crate) dependency_files: Vec<(PathBuf, PathBuf)>,
    /// Other files that the result depends on.
    pub(crate) files: Vec<PathBuf>,
    /// Other environment variables that it depends on.
    pub(crate) variables: Vec<String>,
}

/// A line of one of rustc's dependency files.
pub(crate) enum Dependency<'a> {
    File(PathBuf),
    Variable(&'a str),
}

pub(crate) fn dependencies(text: &str) -> impl Iterator<Item = Dependency<'_>> {
    text.lines().filter_map(|line| match line.strip_prefix("# env-dep:") {
        Some(setting) => setting.split('=').next().map(Dependency::Variable),
        None => line.strip_suffix(':').map(|path| Dependency::File(path.replace("\\ ", " ").into())),
    })
}

/// Level 3 gives rustc's own inlining and the attributes of references; LLVM's passes stay off.
/// Debug information is always on, so that a report describes the very code that runs.
fn rustc_flags(options: &Options) -> Vec<&'static str> {
    let mut flags = vec![
        "-Copt-level=3",
        "-Cno-prepopulate-passes",
        "-Cpanic=abort",
        "-Ccodegen-units=1",
        "-Cdebuginfo=2",
        "--emit=llvm-ir",
        "--cfg=warpsmith",
    ];
    flags.extend(options.overflow_checks.then_some("-Coverflow-checks=on"));
    flags
}

fn colour_flag(options: &Options) -> &'static str {
    if options.colour { "--color=always" } else { "--color=never" }
}

/// `rustc` or `cargo`, unless the variable of that name in capitals gives another program.
fn tool(name: &str) -> Command {
    let mut command =
        Command::new(std::env::var_os(name.to_uppercase()).unwrap_or_else(|| OsString::from(name)));
    command.stdin(Stdio::null());
    command
}

fn unusable(command: &Command, problem: impl ToString) -> Error {
    Error::Toolchain {
        tool: command.get_program().to_string_lossy().into_owned(),
        problem: problem.to_string(),
    }
}

/// Runs rustc or cargo on `input`; if it fails, its messages are the error.
fn run(command: &mut Command, input: &Path) -> Result<Output, Error> {
    let output = command.output().map_err(|problem| unusable(command, problem))?;
    if output.status.success() {
        return Ok(output);
    }
    let messages = String::from_utf8_lossy(&output.stderr).into_owned();
    Err(if messages.is_empty() {
        unusable(command, output.status)
    } else {
        Error::Rust { input: input.to_owned(), messages }
    })
}

/// What `rustc -vV` prints in `folder`, where a toolchain file may choose the compiler.
fn rustc_version(folder: &Path) -> Result<String, Error> {
    let mut rustc = tool("rustc");
    match rustc.arg("-vV").current_dir(folder).output() {
        Ok(output) if output.status.success() => {
            let (version, oldest) =
                (String::from_utf8_lossy(&output.stdout), warpsmith_llvm::RUSTC_RELEASES.into_inner().0);
            match version
                .strip_prefix("rustc 1.")
                .and_then(|rest| rest.split('.').next()?.parse::<u32>().ok())
            {
                Some(release) if release < oldest => Err(unusable(
                    &rustc,
                    format!("it is release 1.{release}, and kernels need 1.{oldest} or later"),
                )),
                _ => Ok(version.into_owned()),
            }
        }
        Ok(output) => Err(unusable(&rustc, String::from_utf8_lossy(&output.stderr).trim())),
        Err(problem) => Err(unusable(&rustc, problem)),
    }
}
