//! Small pieces of English, and the source language that advice is worded for.

use std::path::Path;

pub(crate) fn count(number: impl TryInto<u64>, noun: &str) -> String {
    let number = number.try_into().unwrap_or(u64::MAX);
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Escapes what a terminal would obey: control characters, and those that reorder text.
pub(crate) fn printable(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    for letter in text.chars() {
        if is_control(letter) { out.extend(letter.escape_default()) } else { out.push(letter) }
    }
    out
}

pub(crate) fn is_control(letter: char) -> bool {
    letter.is_control() || matches!(letter, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Language {
    Rust,
    Cuda,
    /// IR text, or anything else.
    Other,
}

impl Language {
    pub(crate) fn of(file: &str) -> Self {
        match Path::new(file).extension().and_then(|extension| extension.to_str()) {
            Some("rs") => Self::Rust,
            Some("cu" | "cuh" | "c" | "cc" | "cpp" | "cxx" | "h" | "hh" | "hpp" | "hxx" | "inl") => {
                Self::Cuda
            }
            _ => Self::Other,
        }
    }
}
