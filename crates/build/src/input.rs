//! Reads the files that a user names.

use crate::Error;
use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::Path;

/// Some twenty times the IR of a large crate. It keeps a wrong path, or a pipe without end, from exhausting memory.
const MAX_FILE_BYTES: u64 = 256 << 20;

/// The bytes of a file that is to hold text.
pub fn read_input(path: &Path) -> Result<Vec<u8>, Error> {
    read(path).map_err(Error::reading(path))
}

fn read(path: &Path) -> io::Result<Vec<u8>> {
    let too_large = || io::Error::new(ErrorKind::FileTooLarge, "it is over the limit of 256 MiB for a file");
    let file = File::open(path)?;
    let size_bytes = file.metadata()?.len();
    if size_bytes > MAX_FILE_BYTES {
        return Err(too_large());
    }
    let mut bytes = Vec::with_capacity(size_bytes as usize);
    // A pipe or a device does not tell its size.
    if file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_FILE_BYTES {
        return Err(too_large());
    }
    // Windows PowerShell's `>` writes this.
    if let [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] = bytes[..] {
        return Err(io::Error::new(ErrorKind::InvalidData, "it is UTF-16; save it as UTF-8"));
    }
    // The first comment would run to the end of the file.
    if memchr::memchr(b'\n', &bytes).is_none() && bytes.contains(&b'\r') {
        let message = "its lines end in a carriage return alone; save it with LF or CRLF";
        return Err(io::Error::new(ErrorKind::InvalidData, message));
    }
    Ok(bytes)
}

/// The text, or the line and column of the first byte that is not UTF-8.
pub(crate) fn as_text(bytes: &[u8]) -> Result<&str, (usize, usize)> {
    str::from_utf8(bytes).map_err(|error| {
        let before = String::from_utf8_lossy(&bytes[..error.valid_up_to()]);
        let last_line = before.trim_start_matches('\u{feff}').rsplit('\n').next().unwrap_or_default();
        (before.matches('\n').count() + 1, last_line.chars().count() + 1)
    })
}
