//! Finds the source text that a place points at.

use std::collections::HashMap;
use std::ops::Range;

use warpsmith_ptx::Place;

use crate::expression::{self, is_word};
use crate::wording::Language;

/// Larger files are not quoted. Debug information can name any path, so only plain files are read at all.
const MAX_FILE_BYTES: u64 = 16 << 20;

/// A longer expression is cut short where it serves as a name.
const MAX_NAME_CHARS: usize = 48;

/// The files read so far.
#[derive(Default)]
pub(crate) struct Sources {
    files: HashMap<String, SourceFile>,
}

/// It has no lines if it cannot be read.
pub(crate) struct SourceFile {
    text: String,
    lines: Vec<Range<usize>>,
}

/// One line of source, and the bytes of it to mark.
pub(crate) struct Quote {
    pub(crate) text: String,
    pub(crate) span: Range<usize>,
    /// Where in its file the line starts.
    pub(crate) line_offset: usize,
}

impl Quote {
    /// The marked characters, counted from 1.
    pub(crate) fn columns(&self) -> Range<usize> {
        let column = |at| self.text[..at].chars().count() + 1;
        column(self.span.start)..column(self.span.end)
    }
}

impl SourceFile {
    fn read(path: &str) -> Self {
        let is_plain = std::fs::metadata(path)
            .is_ok_and(|about| about.is_file() && (1..=MAX_FILE_BYTES).contains(&about.len()));
        let bytes = if is_plain { std::fs::read(path).unwrap_or_default() } else { Vec::new() };
        let text =
            String::from_utf8(bytes).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into());
        let mut start = text.len() - text.trim_start_matches('\u{feff}').len();
        let lines = text[start..].split_inclusive('\n').map(|line| {
            start += line.len();
            start - line.len()..start
        });
        Self { lines: lines.collect(), text }
    }

    /// Lines count from 1.
    pub(crate) fn line(&self, number: u32) -> Option<&str> {
        Some(self.text[self.lines.get((number as usize).checked_sub(1)?)?.clone()].trim_end())
    }
}

impl Sources {
    pub(crate) fn file(&mut self, path: &str) -> &SourceFile {
        self.files.entry(path.into()).or_insert_with(|| SourceFile::read(path))
    }

    /// The place's line, and the byte of it that the column means. clang counts bytes, and rustc characters.
    fn locate(&mut self, place: &Place) -> Option<(&str, Option<usize>)> {
        let text = self.file(&place.file).line(place.line)?;
        let at = (place.column as usize).checked_sub(1).and_then(|column| match Language::of(&place.file) {
            Language::Cuda => (column < text.len() && text.is_char_boundary(column)).then_some(column),
            _ => text.char_indices().nth(column).map(|(at, _)| at),
        });
        Some((text, at))
    }

    /// Quotes a declaration, marking `name` if the line has it.
    pub(crate) fn declaration(&mut self, place: &Place, name: &str) -> Option<Quote> {
        let quote = self.expression(place)?;
        let (text, from) = (&quote.text, quote.span.start);
        let is_whole_word =
            |&at: &usize| !text[..at].ends_with(is_word) && !text[at + name.len()..].starts_with(is_word);
        let found = text[from..].match_indices(name).map(|(at, _)| from + at).find(is_whole_word);
        Some(Quote { span: found.map_or(quote.span.clone(), |at| at..at + name.len()), ..quote })
    }

    /// Quotes a line, marking the expression at the place's column, or all of it if there is no column.
    pub(crate) fn expression(&mut self, place: &Place) -> Option<Quote> {
        let (text, at) = self.locate(place)?;
        let whole = text.len() - text.trim_start().len()..text.len();
        let (span, text) = (at.map_or(whole, |at| expression::extent(text, at)), text.to_owned());
        Some(Quote { text, span, line_offset: self.file(&place.file).lines[place.line as usize - 1].start })
    }

    /// What to call a temporary that is made at this place.
    pub(crate) fn name_of_temporary(&mut self, place: &Place) -> Option<String> {
        if Language::of(&place.file) == Language::Other {
            return None;
        }
        let (text, at) = self.locate(place)?;
        let whole = text[expression::with_receiver(text, at?)].trim();
        let mut name: String = whole.chars().take(MAX_NAME_CHARS).collect();
        if name.len() < whole.len()
            || whole.matches(['(', '[', '{']).count() > whole.matches([')', ']', '}']).count()
        {
            name.push('…');
        }
        name.contains(is_word).then_some(name)
    }

    /// The variable that a C++ statement declares. An optimised build has lines, but no variables.
    pub(crate) fn declared_name(&mut self, place: &Place) -> Option<String> {
        if Language::of(&place.file) != Language::Cuda {
            return None;
        }
        let (text, at) = self.locate(place)?;
        expression::declared_name(&text[at?..]).map(Into::into)
    }
}
