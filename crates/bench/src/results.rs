//! The figures, as a table and as JSON.

use serde_json::{Map, Value, json};
use warpsmith_host::{Device, GpuFigures, Measurement};

use crate::Variant;

const JSON_VERSION: u32 = 1;

/// The figures of the kernels that have been measured on one device.
#[derive(Clone, Debug)]
pub struct Results {
    device: String,
    is_simulated: bool,
    pub(crate) rows: Vec<Row>,
}

#[derive(Clone, Debug)]
pub(crate) struct Row {
    pub(crate) name: &'static str,
    pub(crate) threads: u32,
    /// In the order of `Variant::ALL`.
    pub(crate) variants: [Measurement; 3],
}

const LEGEND: &str = "\
local     -O1 with the source's named variables pinned in .local
textbook  -O1: SROA and mem2reg
best      -O2
Every result is the CPU's, bit for bit.
";

impl Results {
    /// No figures yet.
    pub fn new(device: &Device) -> Self {
        Self { device: device.name().to_owned(), is_simulated: device.is_simulator(), rows: Vec::new() }
    }

    /// The text that `--json` writes. Each variant has the fields of `run --stats`.
    pub fn to_json(&self) -> String {
        let kernel = |row: &Row| {
            let fields = |it: &Measurement| {
                serde_json::from_str::<Value>(&it.to_json()).expect("the host writes JSON")
            };
            let variants =
                Variant::ALL.iter().zip(&row.variants).map(|(name, it)| (name.to_string(), fields(it)));
            json!({ "name": row.name, "threads": row.threads, "variants": variants.collect::<Map<_, _>>() })
        };
        let kernels: Vec<_> = self.rows.iter().map(kernel).collect();
        format!("{:#}\n", json!({ "version": JSON_VERSION, "device": self.device, "kernels": kernels }))
    }

    /// A table for people.
    pub fn to_table(&self) -> String {
        let (title, headings, notes) = if self.is_simulated {
            (
                "Counts from the simulator. They are not times: a speedup needs a GPU.".to_owned(),
                "kernel|variant|local bytes|local transactions|shared transactions|warp instructions",
                "",
            )
        } else {
            (
                format!("Times on {}, by CUDA events.", self.device),
                "kernel|variant|local bytes|registers|median ms|spread|speedup",
                "A speedup is over the line above, and `~` marks one whose middle halves of times overlap.\n\
                 Local bytes and registers are the driver's figures.\n",
            )
        };
        let mut lines = vec![headings.split('|').map(str::to_owned).collect::<Vec<_>>()];
        for row in &self.rows {
            for (index, variant) in Variant::ALL.into_iter().enumerate() {
                let name = if index == 0 { row.name } else { "" };
                let before = index.checked_sub(1).map(|before| &row.variants[before]);
                lines.push(
                    [vec![name.to_owned(), variant.to_string()], cells(&row.variants[index], before)]
                        .concat(),
                );
            }
        }
        format!("{title}\n\n{}\n{LEGEND}{notes}", align(&lines))
    }
}

fn cells(measurement: &Measurement, before: Option<&Measurement>) -> Vec<String> {
    match measurement {
        Measurement::Simulated(it) => {
            [it.local_bytes, it.local_transactions, it.shared_transactions, it.warp_instructions]
                .map(|count| count.to_string())
                .into()
        }
        Measurement::Gpu(figures) => {
            let mut cells = vec![figures.local_bytes.to_string(), figures.registers.to_string()];
            let Some([low, median, high]) = quartiles(figures) else { return cells };
            cells.extend([format!("{median:.4}"), format!("{:.1}%", 100.0 * (high - low) / median)]);
            if let Some(Measurement::Gpu(before)) = before {
                cells.extend(quartiles(before).map(|before| speedup(before, [low, median, high])));
            }
            cells
        }
        _ => Vec::new(),
    }
}

fn quartiles(figures: &GpuFigures) -> Option<[f64; 3]> {
    let (median, mut sorted) = (figures.median_milliseconds()?, figures.milliseconds.clone());
    sorted.sort_by(f64::total_cmp);
    Some([sorted[sorted.len() / 4], median, sorted[sorted.len() - 1 - sorted.len() / 4]])
}

fn speedup(before: [f64; 3], after: [f64; 3]) -> String {
    let overlaps = before[0] <= after[2] && after[0] <= before[2];
    format!("{}{:.2}x", if overlaps { "~" } else { "" }, before[1] / after[1])
}

/// Puts the two columns of names to the left and the numbers to the right.
fn align(lines: &[Vec<String>]) -> String {
    let width =
        |column: usize| lines.iter().filter_map(|line| line.get(column)).map(String::len).max().unwrap_or(0);
    let pad = |(column, cell): (usize, &String)| match (column, width(column)) {
        (..2, width) => format!("{cell:width$}"),
        (_, width) => format!("{cell:>width$}"),
    };
    lines.iter().map(|line| line.iter().enumerate().map(pad).collect::<Vec<_>>().join("  ") + "\n").collect()
}

#[cfg(test)]
mod tests {
    use super::speedup;

    #[test]
    fn a_difference_inside_the_noise_is_marked() {
        assert_eq!(speedup([2.9, 3.0, 3.1], [1.9, 2.0, 2.1]), "1.50x");
        assert_eq!(speedup([1.9, 2.0, 2.1], [3.9, 4.0, 4.1]), "0.50x");
        assert_eq!(speedup([2.0, 2.2, 2.4], [1.9, 2.0, 2.1]), "~1.10x");
    }
}
