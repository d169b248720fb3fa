//! The report as compiler diagnostics.

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use warpsmith_ptx::Place;

use crate::advice;
use crate::entry::{Entry, Kernel};
use crate::quote::{Quote, Sources};

/// A longer chain of inlined calls is shown by its two ends.
const MAX_CALLS: usize = 4;

#[derive(Clone, Copy)]
pub(crate) enum Severity {
    Warning,
    Error,
}

pub(crate) fn diagnostics(kernels: &[Kernel], severity: Severity, colour: bool) -> String {
    let renderer = if colour { Renderer::styled() } else { Renderer::plain() };
    let (mut sources, mut out) = (Sources::default(), String::new());
    for kernel in kernels {
        for entry in &kernel.entries {
            out += &renderer.render(&[diagnostic(kernel, entry, severity, &mut sources)]);
            out += "\n\n";
        }
    }
    out
}

pub(crate) fn summary(kernels: &[Kernel]) -> String {
    if kernels.is_empty() {
        return "there are no kernels\n".into();
    }
    kernels
        .iter()
        .map(|kernel| format!("kernel `{}`: {}\n", printable(&kernel.locals.name), kernel.verdict()))
        .collect()
}

pub(crate) fn moved(kernels: &[Kernel]) -> String {
    let mut out = String::new();
    for kernel in kernels {
        for array in &kernel.locals.moved {
            let place = array.declaration.user_place().map(|place| format!("{place}: ")).unwrap_or_default();
            let (name, bytes, home) = (&array.variable, array.size_bytes, advice::home(array.placement).1);
            out += &printable(&format!(
                "{place}`{name}` ({bytes} bytes) of kernel `{}` is in {home} because {}",
                kernel.locals.name, array.reason
            ));
            out.push('\n');
        }
    }
    out
}

/// Escapes control characters, which a terminal would obey.
fn printable(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    for letter in text.chars() {
        if letter.is_control() { out.extend(letter.escape_default()) } else { out.push(letter) }
    }
    out
}

fn diagnostic(kernel: &Kernel, entry: &Entry, severity: Severity, sources: &mut Sources) -> Group<'static> {
    let level = match severity {
        Severity::Warning => Level::WARNING,
        Severity::Error => Level::ERROR,
    };
    let note = |text: String| Level::NOTE.message(printable(&text));
    let mut group =
        Group::with_title(level.primary_title(printable(&entry.title())).id(entry.cause().keyword()));
    let is_own = entry.slot.declaration.frames.first() == entry.declaration();
    let declared = if is_own { "declared here" } else { "declared in a function called here" };
    let declared =
        entry.type_name.map_or_else(|| declared.into(), |name| format!("{declared}, of type `{name}`"));
    let declaration =
        entry.declaration().map(|place| (place, sources.declaration(place, &entry.slot.root_variable)));
    let cause = entry.cause_place().map(|place| (place, sources.expression(place)));
    let unquoted_cause = match &cause {
        Some((_, Some(_))) => None,
        Some((place, None)) => Some(format!("{} at {place}", advice::reason(entry))),
        None => Some(advice::reason(entry)),
    };
    let mut marks = Vec::new();
    match declaration {
        Some((place, Some(quote))) => {
            marks.push(Mark { place, quote, kind: AnnotationKind::Primary, label: declared })
        }
        Some((place, None)) => group = group.element(origin(place)),
        None => {}
    }
    if let Some((place, Some(quote))) = cause {
        marks.push(Mark { place, quote, kind: AnnotationKind::Context, label: advice::reason(entry) });
    }
    let group = group
        .elements(marks.chunk_by(Mark::precedes).map(|marks| snippet(marks, sources)))
        .elements(unquoted_cause.map(note));

    let calls: Vec<&Place> = entry.inlined_through().collect();
    let chain = calls.iter().enumerate().filter_map(|(index, place)| match place.function.as_deref() {
        _ if index >= MAX_CALLS - 1 && index + 1 < calls.len() => {
            (index == MAX_CALLS - 1).then(|| format!("through {} more", calls.len() - MAX_CALLS))
        }
        Some(function) => Some(format!("through `{function}` at {place}")),
        None => Some(format!("through {place}")),
    });
    let function = entry.slot.declaration.user_place().and_then(|place| place.function.as_ref());
    let home = match function.unwrap_or(&entry.slot.function) {
        name if *name == kernel.locals.name => format!("in kernel `{name}`"),
        name => format!("in `{name}`, for kernel `{}`", kernel.locals.name),
    };
    group
        .elements(chain.map(note))
        .elements(entry.slot.reason.as_ref().map(|reason| note(format!("it stays there because {reason}"))))
        .element(note(home))
        .element(Level::HELP.message(printable(&advice::help(entry))))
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
            for between in
                sources.lines(mark.place).iter().take(mark.place.line as usize - 1).skip(line as usize)
            {
                text.extend(["\n", between]);
            }
            text.push('\n');
            (line, line_start) = (mark.place.line, text.len());
            text += &mark.quote.text;
        }
        let span = line_start + mark.quote.span.start..line_start + mark.quote.span.end;
        annotations.push(mark.kind.span(span).label(printable(&mark.label)));
    }
    Snippet::source(text)
        .path(printable(&first.place.file))
        .line_start(first.place.line as usize)
        .annotations(annotations)
}
