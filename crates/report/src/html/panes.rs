//! The source and the PTX, each line linked to the other side by the PTX's `.loc` directives.
//!
//! Every source line with code has a number, which is a class of that line and of its instructions. Following a link
//! makes one of them the `:target`, and a style rule then marks the whole class.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;

use warpsmith_ptx::Place;

use super::escape;
use crate::kernel::Kernel;
use crate::quote::Sources;

/// How many lines are shown on each side of one that is referred to.
const CONTEXT_LINES: u32 = 8;

/// Browsers slow down under many `:has` rules. Past this many lines, only the target itself is marked.
const MAX_RULES: usize = 2000;

#[derive(Clone, Copy)]
struct SourceLine {
    key: usize,
    first_instruction: Option<u32>,
}

pub(super) struct Panes<'a> {
    files: BTreeMap<String, BTreeMap<u32, SourceLine>>,
    key_count: usize,
    /// Each line of the PTX, with the key of its source line.
    ptx: Vec<(&'a str, Option<usize>)>,
    /// The PTX lines that access a slot.
    accesses: BTreeSet<u32>,
}

impl<'a> Panes<'a> {
    pub(super) fn new(kernels: &[Kernel], ptx: Option<&'a str>) -> Self {
        let mut panes =
            Self { files: BTreeMap::new(), key_count: 0, ptx: Vec::new(), accesses: BTreeSet::new() };
        for kernel in kernels {
            for slot in &kernel.locals.slots {
                panes.accesses.extend(&slot.ptx_lines);
                let accessed = slot.accesses.iter().filter_map(|access| access.place.as_ref());
                for place in slot
                    .declaration
                    .user_place()
                    .into_iter()
                    .chain(slot.cause_trace.user_place())
                    .chain(accessed)
                {
                    panes.source_line(&place.file, place.line);
                }
            }
        }
        panes.read_ptx(ptx.unwrap_or_default());
        panes
    }

    fn source_line(&mut self, file: &str, line: u32) -> &mut SourceLine {
        self.files.entry(file.into()).or_default().entry(line).or_insert_with(|| {
            self.key_count += 1;
            SourceLine { key: self.key_count - 1, first_instruction: None }
        })
    }

    fn read_ptx(&mut self, ptx: &'a str) {
        let (mut paths, mut position) = (HashMap::new(), None);
        for (number, text) in (1..).zip(ptx.lines()) {
            let mut words = text.split([' ', '\t', ',']).filter(|word| !word.is_empty());
            let mut key = None;
            match words.next() {
                Some(".file") => paths.extend(words.next().zip(text.split('"').nth(1).map(decode_path))),
                Some(".loc") => position = words.next().zip(words.next().and_then(|line| line.parse().ok())),
                Some("}") if text == "}" => position = None,
                _ if !text.starts_with('\t') => {}
                _ if let Some((path, line)) =
                    position.and_then(|(file, line)| Some((paths.get(file)?, line))) =>
                {
                    let source = self.source_line(path, line);
                    source.first_instruction.get_or_insert(number);
                    key = Some(source.key);
                }
                _ => {}
            }
            self.ptx.push((text, key));
        }
    }

    pub(super) fn has_ptx(&self) -> bool {
        !self.ptx.is_empty()
    }

    /// A link's target for a line of the source pane.
    pub(super) fn anchor(&self, place: &Place) -> Option<String> {
        Some(format!("#s{}", self.files.get(&place.file)?.get(&place.line)?.key))
    }

    pub(super) fn highlighting_rules(&self) -> String {
        let rule = |key| format!("aside:has(.k{key}:target) .k{key} {{ background: var(--linked); }}\n");
        (0..self.key_count.min(MAX_RULES)).map(rule).collect()
    }

    pub(super) fn render(&self, sources: &mut Sources) -> String {
        let mut html =
            String::from("<aside>\n<h2>Source</h2>\n<div class=\"pane\" id=\"source\" tabindex=\"0\">\n");
        // The user's own files have the relative paths.
        let mut files = Vec::from_iter(&self.files);
        files.sort_by_key(|(path, _)| Path::new(path).is_absolute());
        for (path, lines) in files {
            html += &format!("<h3>{}</h3>\n", escape(path));
            let (file, mut next) = (sources.file(path), 1);
            for &referred in lines.keys() {
                let first = referred.saturating_sub(CONTEXT_LINES).max(next);
                html += if first > next { "<div class=\"gap\">⋮</div>\n" } else { "" };
                next = referred.saturating_add(CONTEXT_LINES + 1);
                for number in first..next {
                    html.extend(source_row(number, file.line(number), lines.get(&number)));
                }
            }
        }
        html += "</div>\n";
        if self.has_ptx() {
            html += "<h2>PTX</h2>\n<div class=\"pane\" id=\"ptx\" tabindex=\"0\">\n";
            html.extend((1..).zip(&self.ptx).map(|(number, &(text, key))| self.ptx_row(number, text, key)));
            html += "</div>\n";
        }
        html + "</aside>\n"
    }

    /// The links say what the directives do, so those are left out.
    fn ptx_row(&self, number: u32, text: &str, key: Option<usize>) -> String {
        if [".loc ", ".file "].iter().any(|directive| text.trim_start().starts_with(directive)) {
            return String::new();
        }
        let (class, href) =
            key.map(|key| (format!("k{key}"), format!(" href=\"#s{key}\""))).unwrap_or_default();
        let access = if self.accesses.contains(&number) { " access" } else { "" };
        format!(
            "<div id=\"p{number}\" class=\"{class}{access}\"><a{href}>{number}</a>{}</div>\n",
            escape(&text.replace('\t', "    "))
        )
    }
}

/// A line that links lead to has a row even if its text cannot be read.
fn source_row(number: u32, text: Option<&str>, line: Option<&SourceLine>) -> Option<String> {
    let Some(&SourceLine { key, first_instruction }) = line else {
        return Some(format!("<div><a>{number}</a>{}</div>\n", escape(text?)));
    };
    let href = first_instruction.map(|line| format!(" href=\"#p{line}\"")).unwrap_or_default();
    Some(format!(
        "<div id=\"s{key}\" class=\"k{key}\"><a{href}>{number}</a>{}</div>\n",
        escape(text.unwrap_or_default())
    ))
}

/// Undoes the percent-encoding of a `.file` directive, which leaves printable ASCII other than `"` as it is.
fn decode_path(text: &str) -> String {
    let mut parts = text.split('%');
    let mut bytes = Vec::from(parts.next().unwrap_or_default());
    for part in parts {
        match part.get(..2).and_then(|digits| u8::from_str_radix(digits, 16).ok()) {
            Some(byte) if byte == b'"' || !(b' '..=b'~').contains(&byte) => {
                bytes.extend([byte].iter().chain(&part.as_bytes()[2..]))
            }
            _ => bytes.extend(b"%".iter().chain(part.as_bytes())),
        }
    }
    String::from_utf8_lossy(&bytes).into_owned()
}
