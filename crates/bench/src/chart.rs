//! The figures as an SVG chart: a panel for each kernel, with a bar for each variant.

use std::fmt::Write;

use crate::Results;
use crate::results::{MODELLED_COST, Row, score};
use crate::variants::{BEST, FAST, LOCAL, NVCC, TEXTBOOK};

const COLUMNS: usize = 3;
const MARGIN: usize = 16;
const PANEL_WIDTH: usize = 300;
const LABEL_WIDTH: usize = 100;
const BAR_WIDTH: f64 = 120.0;
const LINE_HEIGHT: usize = 15;
const TITLE_HEIGHT: usize = 64;

impl Results {
    /// The chart.
    pub fn to_svg(&self) -> String {
        let (mut panels, mut top) = (String::new(), TITLE_HEIGHT);
        for rows in self.rows.chunks(COLUMNS) {
            for (column, row) in rows.iter().enumerate() {
                self.draw_panel(&mut panels, row, MARGIN + column * PANEL_WIDTH, top);
            }
            top += (2 + rows.iter().map(|row| row.variants.len()).max().unwrap_or(0)) * LINE_HEIGHT;
        }
        let what = if self.gpu.is_some() {
            "Median time".to_owned()
        } else {
            format!("Modelled cost: {MODELLED_COST}")
        };
        let (width, title) = (2 * MARGIN + COLUMNS * PANEL_WIDTH, escape(&self.title()));
        format!(
            r##"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{top}" viewBox="0 0 {width} {top}" font-family="sans-serif" font-size="11" fill="#222">
<title>{title}</title>
<rect width="100%" height="100%" fill="#fff"/>
<text x="{MARGIN}" y="24" font-size="14" font-weight="bold">{title}</text>
<text x="{MARGIN}" y="42">{what}. Shorter is better, and each kernel has its own scale.</text>
{panels}</svg>
"##
        )
    }

    fn draw_panel(&self, svg: &mut String, row: &Row, left: usize, top: usize) {
        _ = writeln!(
            svg,
            r#"<text x="{left}" y="{}" font-weight="bold">{}</text>"#,
            top + 10,
            escape(&row.name)
        );
        let longest = row.variants.iter().map(|(_, it)| score(it)).fold(f64::MIN_POSITIVE, f64::max);
        for (line, (name, measurement)) in (1..).zip(&row.variants) {
            let (value, x, y) = (score(measurement), left + LABEL_WIDTH, top + line * LINE_HEIGHT);
            let (length, baseline) = (BAR_WIDTH * value / longest, y + 10);
            let figure = if self.gpu.is_some() { format!("{value:.3} ms") } else { format!("{value:.0}") };
            _ = writeln!(
                svg,
                r#"<text x="{left}" y="{baseline}">{}</text><rect x="{x}" y="{y}" width="{length:.1}" height="12" fill="{}"/><text x="{:.1}" y="{baseline}">{figure}</text>"#,
                escape(name),
                colour(name),
                x as f64 + length + 4.0,
            );
        }
    }
}

fn colour(variant: &str) -> &'static str {
    match variant {
        LOCAL => "#d55e00",
        TEXTBOOK => "#e6b566",
        BEST => "#0072b2",
        FAST => "#56b4e9",
        NVCC => "#009e73",
        _ => "#999",
    }
}

/// XML has no way to write most control characters.
fn escape(text: &str) -> String {
    let is_unwritable =
        |character: char| character.is_control() || matches!(character, '\u{fffe}' | '\u{ffff}');
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace(is_unwritable, "\u{fffd}")
}
