//! The report as compiler diagnostics.

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use warpsmith_ptx::Place;

use crate::advice;
use crate::census::{Census, Promoted};
use crate::entry::Entry;
use crate::kernel::Kernel;
use crate::quote::{Quote, Sources};
use crate::wording::{count, printable};

#[derive(Clone, Copy)]
pub(crate) enum Severity {
    Note,
    Warning,
    Error,
}

impl Severity {
    pub(crate) fn of(entry: &Entry) -> Self {
        if entry.accepted { Self::Note } else { Self::Warning }
    }
}

/// An entry with no severity is left out.
pub(crate) fn diagnostics(
    kernels: &[Kernel],
    severity: fn(&Entry) -> Option<Severity>,
    colour: bool,
) -> String {
    let (mut sources, mut out) = (Sources::default(), String::new());
    for kernel in kernels {
        for entry in &kernel.entries {
            out.extend(severity(entry).map(|severity| render(kernel, entry, severity, colour, &mut sources)));
        }
    }
    out
}

pub(crate) fn render(
    kernel: &Kernel,
    entry: &Entry,
    severity: Severity,
    colour: bool,
    sources: &mut Sources,
) -> String {
    let renderer = if colour { Renderer::styled() } else { Renderer::plain() };
    renderer.render(&[diagnostic(kernel, entry, severity, sources)]) + "\n\n"
}

pub(crate) fn summary(kernels: &[Kernel]) -> String {
    if kernels.is_empty() {
        return "there are no kernels\n".into();
    }
    let (mut sources, mut out) = (Sources::default(), String::new());
    for kernel in kernels {
        out += &format!("kernel `{}`: {}\n", printable(&kernel.locals.name), kernel.verdict());
        for (heading, fact) in kernel.facts(&Census::take(kernel, &mut sources)) {
            out += &format!("  {:11}{}\n", format!("{heading}:"), printable(&fact));
        }
    }
    out
}

pub(crate) fn promoted(kernels: &[Kernel]) -> String {
    let (mut sources, mut out) = (Sources::default(), String::new());
    for kernel in kernels {
        for Promoted { variable, place, bytes, home, reason } in Census::take(kernel, &mut sources).promoted {
            let place = place.map(|place| format!("{place}: ")).unwrap_or_default();
            let (bytes, kernel, home) = (count(bytes, "byte"), &kernel.locals.name, home.words());
            out += &printable(&format!(
                "{place}`{variable}` ({bytes}) of kernel `{kernel}` is in {home} because {reason}"
            ));
            out.push('\n');
        }
    }
    out
}

fn diagnostic(kernel: &Kernel, entry: &Entry, severity: Severity, sources: &mut Sources) -> Group<'static> {
    let level = match severity {
        Severity::Note => Level::NOTE,
        Severity::Warning => Level::WARNING,
        Severity::Error => Level::ERROR,
    };
    let mut group =
        Group::with_title(level.primary_title(printable(&entry.title())).id(entry.cause().keyword()));
    let mut marks = Vec::new();
    if let Some(place) = entry.declaration() {
        match entry.quote_declaration(sources) {
            Some(quote) => {
                marks.push(Mark {
                    place,
                    quote,
                    kind: AnnotationKind::Primary,
                    label: entry.declaration_label(),
                });
            }
            None => group = group.element(origin(place)),
        }
    }
    let mut notes = kernel.notes(entry);
    match (entry.cause_place(), advice::reason(entry)) {
        (Some(place), label) if let Some(quote) = sources.expression(place) => {
            marks.push(Mark { place, quote, kind: AnnotationKind::Context, label });
        }
        (Some(place), reason) => notes.insert(0, format!("{reason} at {place}")),
        (None, reason) => notes.insert(0, reason),
    }
    let help = (!matches!(severity, Severity::Note)).then(|| advice::help(kernel, entry));
    group
        .elements(marks.chunk_by(Mark::precedes).map(|marks| snippet(marks, sources)))
        .elements(notes.iter().map(|note| Level::NOTE.message(printable(note))))
        .elements(help.map(|help| Level::HELP.message(printable(&help))))
}

fn origin(place: &Place) -> Origin<'static> {
    let origin = Origin::path(printable(&place.file)).line(place.line as usize);
    if place.column > 0 { origin.char_column(place.column as usize) } else { origin }
}

struct Mark<'a> {
    place: &'a Place,
    quote: Quote,
    kind: AnnotationKind,
    label: String,
}

impl Mark<'_> {
    /// Can the two be one snippet?
    fn precedes(&self, other: &Self) -> bool {
        self.place.file == other.place.file && self.place.line <= other.place.line
    }
}

fn snippet(
    marks: &[Mark],
    sources: &mut Sources,
) -> Snippet<'static, annotate_snippets::Annotation<'static>> {
    let first = &marks[0];
    let (mut text, mut line, mut line_start) = (first.quote.text.clone(), first.place.line, 0);
    let mut annotations = Vec::new();
    for mark in marks {
        if mark.place.line > line {
            let file = sources.file(&mark.place.file);
            for between in (line + 1..mark.place.line).filter_map(|number| file.line(number)) {
                text.extend(["\n", between]);
            }
            text.push('\n');
            (line, line_start) = (mark.place.line, text.len());
            text += &mark.quote.text;
        }
        let span = line_start + mark.quote.span.start..line_start + mark.quote.span.end;
        annotations.push(mark.kind.span(span).label(printable(&mark.label)));
    }
    Snippet::source(without_wide_controls(text))
        .path(printable(&first.place.file))
        .line_start(first.place.line as usize)
        .annotations(annotations)
}

/// The renderer shows ASCII control characters as pictures, but not U+0080 to U+009F, which some terminals obey too.
/// Their stand-in has the same length, so spans stay right.
fn without_wide_controls(text: String) -> String {
    if text.is_ascii() {
        text
    } else {
        text.replace(|letter| matches!(letter, '\u{80}'..='\u{9f}'), "\u{a4}")
    }
}
