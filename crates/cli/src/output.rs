//! Writes to files and to the standard streams.

use crate::Failure;
use std::io::{self, ErrorKind, IsTerminal, Write};
use std::path::Path;
use std::{env, fs};

/// Whether text for this stream should be coloured.
pub(crate) fn wants_colour(stream: impl IsTerminal) -> bool {
    let is_refused = || env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty());
    stream.is_terminal() && !is_refused() && env::var_os("TERM").is_none_or(|term| term != "dumb")
}

/// There is nowhere to report that this failed.
pub(crate) fn to_stderr(text: &str) {
    let _ = io::stderr().write_all(text.as_bytes());
}

pub(crate) fn to_stdout(text: &str) -> Result<(), Failure> {
    bytes_to_stdout(text.as_bytes())
}

fn bytes_to_stdout(contents: &[u8]) -> Result<(), Failure> {
    let mut stdout = io::stdout().lock();
    finish(stdout.write_all(contents).and_then(|()| stdout.flush()), Path::new("the standard output"))
}

/// Replaces a file as a whole, so that a failed or interrupted build leaves the old one. `-` is the standard output.
pub(crate) fn to_file(path: &Path, text: &str) -> Result<(), Failure> {
    bytes_to_file(path, text.as_bytes())
}

/// As [`to_file`], for what is not text.
pub(crate) fn bytes_to_file(path: &Path, contents: &[u8]) -> Result<(), Failure> {
    if path == Path::new("-") || path == Path::new("/dev/stdout") {
        return bytes_to_stdout(contents);
    }
    let outcome = match fs::symlink_metadata(path) {
        Err(_) => replace(path, contents),
        Ok(found) if found.is_file() => replace(path, contents),
        // A link stays a link, and a device or a pipe is written to.
        Ok(_) => match fs::canonicalize(path) {
            Ok(target) if target.is_file() && !path.starts_with("/dev") => replace(&target, contents),
            _ => fs::write(path, contents),
        },
    };
    finish(outcome, path)
}

fn replace(path: &Path, contents: &[u8]) -> io::Result<()> {
    let folder = path.parent().unwrap_or(Path::new(""));
    let create = |draft: &Path| fs::File::create_new(draft);
    let mut draft = tempfile::Builder::new().prefix(".warpsmith-").make_in(folder, create)?;
    draft.as_file_mut().write_all(contents)?;
    // Dropping the draft then removes the old file.
    if exchange(draft.path(), path) {
        return Ok(());
    }
    draft.persist(path).map(drop).map_err(|failure| failure.error)
}

/// Swaps two files at once, if both exist and the file system can. Renaming over a file makes ext4 start writing to
/// the disk there and then, which takes a fifth as long as a small build; a product that can be built again needs no
/// such guard against a power cut.
#[cfg(target_os = "linux")]
fn exchange(first: &Path, second: &Path) -> bool {
    use rustix::fs::{CWD, RenameFlags, renameat_with};
    renameat_with(CWD, first, CWD, second, RenameFlags::EXCHANGE).is_ok()
}

#[cfg(not(target_os = "linux"))]
fn exchange(_: &Path, _: &Path) -> bool {
    false
}

/// A reader that has closed its pipe has all that it wants.
fn finish(outcome: io::Result<()>, path: &Path) -> Result<(), Failure> {
    match outcome {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(format!("cannot write {}: {error}", path.display()).into())
        }
        _ => Ok(()),
    }
}
