//! The report as one HTML page, with no script and nothing to fetch.

use warpsmith_ptx::Place;

use crate::advice;
use crate::entry::{Entry, Kernel};
use crate::quote::{Quote, Sources};

const HEAD: &str = r#"<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Local memory report</title>
<style>
:root { color-scheme: light dark; }
body { font: 16px/1.5 system-ui, sans-serif; max-width: 60rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere; }
article { border-left: 4px solid #d98e04; padding: 0 1rem; margin: 1.5rem 0; }
h3 { font-size: 1.05rem; margin: 0; }
figure { margin: .75rem 0; }
figcaption, .quiet { opacity: .75; font-size: .9rem; }
pre { background: #8882; padding: .5rem .75rem; margin: .25rem 0; overflow-x: auto; tab-size: 4; }
</style>
</head>
<body>
<h1>Local memory report</h1>
"#;

pub(crate) fn render(kernels: &[Kernel]) -> String {
    let (mut page, mut sources) = (String::from(HEAD), Sources::default());
    if kernels.is_empty() {
        page += "<p>There are no kernels.</p>\n";
    }
    for kernel in kernels {
        page += &format!(
            "<h2>Kernel <code>{}</code></h2>\n<p>{}</p>\n",
            escape(&kernel.locals.name),
            kernel.verdict()
        );
        page.extend(kernel.entries.iter().map(|entry| article(entry, &mut sources)));
    }
    page + "</body>\n</html>\n"
}

fn article(entry: &Entry, sources: &mut Sources) -> String {
    let mut html = format!("<article>\n<h3>{}</h3>\n", prose(&entry.title()));
    let ty =
        entry.type_name.map(|name| format!(", of type <code>{}</code>", escape(name))).unwrap_or_default();
    if let Some(place) = entry.declaration() {
        html +=
            &figure(&format!("Declared{ty}"), place, sources.declaration(place, &entry.slot.root_variable));
    }
    let cause = format!("<b>{}</b>: {}", entry.cause().keyword(), prose(&advice::reason(entry)));
    html += &match entry.cause_place() {
        Some(place) => figure(&cause, place, sources.expression(place)),
        None => format!("<p>{cause}</p>\n"),
    };
    if let Some(reason) = &entry.slot.reason {
        html += &format!("<p>It stays there because {}.</p>\n", prose(reason));
    }
    for place in entry.inlined_through() {
        let function = escape(place.function.as_deref().unwrap_or("a call"));
        html += &format!(
            "<div class=\"quiet\">through <code>{function}</code> at {}</div>\n",
            escape(&place.to_string())
        );
    }
    html + &format!("<p><b>Help:</b> {}</p>\n</article>\n", prose(&advice::help(entry)))
}

/// `caption` is HTML already.
fn figure(caption: &str, place: &Place, quote: Option<Quote>) -> String {
    let code = quote.map_or_else(String::new, |Quote { text, span }| {
        let [before, marked, after] =
            [&text[..span.start], &text[span.clone()], &text[span.end..]].map(escape);
        format!("<pre>{before}<mark>{marked}</mark>{after}</pre>")
    });
    format!("<figure><figcaption>{caption}, at {}</figcaption>{code}</figure>\n", escape(&place.to_string()))
}

/// Text in which backticks enclose code.
fn prose(text: &str) -> String {
    let parts = text.split('`').map(escape).enumerate();
    parts.map(|(index, part)| if index % 2 == 1 { format!("<code>{part}</code>") } else { part }).collect()
}

fn escape(text: &str) -> String {
    let mut html = String::with_capacity(text.len());
    for letter in text.chars() {
        match letter {
            '&' => html += "&amp;",
            '<' => html += "&lt;",
            '>' => html += "&gt;",
            '"' => html += "&quot;",
            _ if letter.is_control() && letter != '\t' => html.push(char::REPLACEMENT_CHARACTER),
            _ => html.push(letter),
        }
    }
    html
}
