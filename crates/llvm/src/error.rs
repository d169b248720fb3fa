//! What is wrong with the input, and where.

use crate::Source;

/// Input that is not LLVM IR, or that uses something a GPU kernel cannot have.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{file}:{line}:{column}: {message}")]
#[non_exhaustive]
pub struct Error {
    /// The name of the source.
    pub file: String,
    /// Counted from 1.
    pub line: u32,
    /// Counted from 1, in characters.
    pub column: u32,
    /// What is wrong and, where known, what to do.
    pub message: String,
}

/// An error before its position is worked out. Boxed, so that results stay small on the hot path.
#[derive(Debug)]
pub(crate) struct Fault {
    /// The index of the source.
    pub(crate) unit: usize,
    pub(crate) offset: usize,
    pub(crate) message: String,
    /// The input is valid, so this matters only if the code can run.
    pub(crate) is_unsupported: bool,
}

pub(crate) type Result<T, E = Box<Fault>> = std::result::Result<T, E>;

/// Turns offsets in one text into lines and columns.
#[derive(Default)]
pub(crate) struct Lines {
    /// Where each line starts; filled when first needed.
    starts: Vec<u32>,
}

impl Lines {
    pub(crate) fn line_and_column(&mut self, text: &[u8], offset: usize) -> (u32, u32) {
        if self.starts.is_empty() {
            self.starts.push(if text.starts_with("\u{feff}".as_bytes()) { 3 } else { 0 });
            self.starts.extend(memchr::memchr_iter(b'\n', text).map(|newline| newline as u32 + 1));
        }
        let line = self.starts.partition_point(|&start| start as usize <= offset).max(1);
        let before = text.get(self.starts[line - 1] as usize..offset).unwrap_or_default();
        let characters = before.iter().filter(|&&byte| byte & 0xC0 != 0x80).count();
        (line as u32, characters as u32 + 1)
    }

    pub(crate) fn locate(&mut self, source: Source, fault: Fault) -> Error {
        let (line, column) = self.line_and_column(source.text, fault.offset);
        Error { file: source.name.to_owned(), line, column, message: fault.message }
    }
}
