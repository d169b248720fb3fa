//! Finds the source text that a place points at.

use std::collections::HashMap;
use std::ops::Range;

use warpsmith_ptx::Place;

/// Larger files are not quoted. Debug information can name any path, so only plain files are read at all.
const MAX_FILE_BYTES: u64 = 16 << 20;

/// The files read so far.
#[derive(Default)]
pub(crate) struct Sources {
    files: HashMap<String, Vec<String>>,
}

/// One line of source, and the bytes of it to mark.
pub(crate) struct Quote {
    pub(crate) text: String,
    pub(crate) span: Range<usize>,
}

impl Sources {
    /// The lines of the place's file; none if it cannot be read.
    pub(crate) fn lines(&mut self, place: &Place) -> &[String] {
        self.files.entry(place.file.clone()).or_insert_with(|| read_lines(&place.file))
    }

    /// Quotes a declaration, marking `name` if the line has it.
    pub(crate) fn declaration(&mut self, place: &Place, name: &str) -> Option<Quote> {
        let Quote { text, span } = self.expression(place)?;
        let is_whole_word =
            |&at: &usize| !text[..at].ends_with(is_word) && !text[at + name.len()..].starts_with(is_word);
        let mut uses = text[span.start..].match_indices(name).map(|(at, _)| span.start + at);
        let span = uses.find(is_whole_word).map_or(span, |at| at..at + name.len());
        Some(Quote { text, span })
    }

    /// Quotes a line, marking the expression at the place's column, or all of it if there is no column.
    pub(crate) fn expression(&mut self, place: &Place) -> Option<Quote> {
        let text = self.lines(place).get((place.line as usize).checked_sub(1)?)?.clone();
        let at_column =
            (place.column as usize).checked_sub(1).and_then(|column| text.char_indices().nth(column));
        let span = match at_column {
            Some((start, _)) => start..start + expression_length(&text[start..]),
            None => text.len() - text.trim_start().len()..text.len(),
        };
        Some(Quote { text, span })
    }
}

fn read_lines(path: &str) -> Vec<String> {
    let is_plain = std::fs::metadata(path)
        .is_ok_and(|about| about.is_file() && (1..=MAX_FILE_BYTES).contains(&about.len()));
    let bytes = if is_plain { std::fs::read(path).unwrap_or_default() } else { Vec::new() };
    let text = String::from_utf8_lossy(&bytes);
    text.trim_start_matches('\u{feff}').lines().map(|line| line.trim_end().into()).collect()
}

fn is_word(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

/// How far a path with its calls, fields and indices goes. Debug information has only its start.
fn expression_length(text: &str) -> usize {
    let mut depth = 0;
    for (at, letter) in text.char_indices() {
        match letter {
            '(' | '[' | '{' => depth += 1,
            ')' | ']' | '}' if depth > 0 => depth -= 1,
            ' ' if text[..at].ends_with("&mut") => {}
            ')' | ']' | '}' | ' ' | '\t' | ',' | ';' if depth == 0 && at > 0 => return at,
            _ => {}
        }
    }
    text.len()
}
