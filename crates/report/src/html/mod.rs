//! The report as one HTML page, with no script and nothing to fetch.

mod byte_map;
mod panes;

use std::collections::BTreeSet;

use warpsmith_ptx::Place;

use self::panes::Panes;
use crate::advice;
use crate::census::{Census, Promoted};
use crate::entry::Entry;
use crate::kernel::Kernel;
use crate::quote::{Quote, Sources};
use crate::wording::{count, is_control};

/// How many of an entry's PTX lines get a link. The pane marks them all.
const MAX_LINKS: usize = 16;

const HEAD: &str = r#"<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Local memory report</title>
"#;

pub(crate) fn render(kernels: &[Kernel], ptx: Option<&str>) -> String {
    let mut writer = Writer { panes: Panes::new(kernels, ptx), sources: Sources::default() };
    let mut main: String = kernels.iter().map(|kernel| writer.kernel(kernel)).collect();
    if kernels.is_empty() {
        main += "<p>There are no kernels.</p>\n";
    }
    let (style, rules) = (include_str!("page.css"), writer.panes.highlighting_rules());
    let panes = writer.panes.render(&mut writer.sources);
    format!(
        "{HEAD}<style>\n{style}{rules}</style>\n</head>\n<body>\n<main>\n<h1>Local memory report</h1>\n{main}</main>\n\
         {panes}</body>\n</html>\n"
    )
}

struct Writer<'a> {
    panes: Panes<'a>,
    sources: Sources,
}

impl Writer<'_> {
    fn kernel(&mut self, kernel: &Kernel) -> String {
        let census = Census::take(kernel, &mut self.sources);
        let (name, verdict) = (escape(&kernel.locals.name), kernel.verdict());
        let mut html =
            format!("<section>\n<h2>Kernel <code>{name}</code></h2>\n<dl><dt>frame</dt><dd>{verdict}</dd>");
        for (heading, fact) in kernel.facts(&census) {
            html += &format!("<dt>{heading}</dt><dd>{}</dd>", escape(&fact));
        }
        html += "</dl>\n";
        html.extend(kernel.entries.iter().map(|entry| self.article(kernel, entry)));
        if !census.promoted.is_empty() {
            html += &format!(
                "<details><summary>{} kept out of local memory</summary><ul>\n",
                count(census.promoted.len(), "variable")
            );
            for Promoted { variable, place, bytes, home, reason } in &census.promoted {
                let place = place.map(|place| format!(" at {}", self.link(place))).unwrap_or_default();
                let (variable, bytes, home, reason) =
                    (escape(variable), count(*bytes, "byte"), home.words(), prose(reason));
                html += &format!(
                    "<li><code>{variable}</code> ({bytes}){place} is in {home} because {reason}</li>\n"
                );
            }
            html += "</ul></details>\n";
        }
        html + "</section>\n"
    }

    fn article(&mut self, kernel: &Kernel, entry: &Entry) -> String {
        let (class, cause) =
            (if entry.accepted { " class=\"accepted\"" } else { "" }, entry.cause().keyword());
        let mut html = format!(
            "<article{class}>\n<h3><span class=\"cause\">{cause}</span> {}</h3>\n",
            prose(&entry.title())
        );
        if let Some(place) = entry.declaration() {
            let quote = entry.quote_declaration(&mut self.sources);
            html += &self.figure(&entry.declaration_label(), place, quote);
        }
        html += &match entry.cause_place() {
            Some(place) => {
                let quote = self.sources.expression(place);
                self.figure(&advice::reason(entry), place, quote)
            }
            None => format!("<p>{}</p>\n", prose(&advice::reason(entry))),
        };
        html += &byte_map::render(kernel, entry, &self.panes);
        html += "<ul>\n";
        html.extend(kernel.notes(entry).iter().map(|note| format!("<li>{}</li>\n", prose(note))));
        let lines: BTreeSet<u32> = entry.slots.iter().flat_map(|slot| &slot.ptx_lines).copied().collect();
        if self.panes.has_ptx() && !lines.is_empty() {
            html += "<li class=\"lines\">in the PTX at";
            html.extend(lines.iter().take(MAX_LINKS).map(|line| format!(" <a href=\"#p{line}\">{line}</a>")));
            html.extend((lines.len() > MAX_LINKS).then(|| format!(" and {} more", lines.len() - MAX_LINKS)));
            html += "</li>\n";
        }
        html + &format!(
            "</ul>\n<p class=\"help\"><b>Help:</b> {}</p>\n</article>\n",
            prose(&advice::help(kernel, entry))
        )
    }

    fn figure(&self, caption: &str, place: &Place, quote: Option<Quote>) -> String {
        let code = quote.map_or_else(String::new, |Quote { text, span, .. }| {
            let [before, marked, after] =
                [text[..span.start].trim_start(), &text[span.clone()], &text[span.end..]].map(escape);
            format!("<pre>{before}<mark>{marked}</mark>{after}</pre>")
        });
        format!("<figure><figcaption>{}: {}</figcaption>{code}</figure>\n", self.link(place), prose(caption))
    }

    fn link(&self, place: &Place) -> String {
        let text = escape(&place.to_string());
        self.panes
            .anchor(place)
            .map_or_else(|| text.clone(), |anchor| format!("<a href=\"{anchor}\">{text}</a>"))
    }
}

/// Text in which backticks enclose code. If a name has one of its own, they stay as they are.
fn prose(text: &str) -> String {
    if text.matches('`').count() % 2 == 1 {
        return escape(text);
    }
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
            _ if is_control(letter) && letter != '\t' => html.push(char::REPLACEMENT_CHARACTER),
            _ => html.push(letter),
        }
    }
    html
}
