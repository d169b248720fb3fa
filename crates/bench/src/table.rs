//! The figures as text for people.

use std::fmt::Write;

use warpsmith_host::Measurement;
use warpsmith_kernels::Work;

use crate::Results;
use crate::results::{MODELLED_COST, Row, Speedup, Times, score};
use crate::variants::{BEST, FAST, LOCAL, NVCC, PLACEMENTS, TEXTBOOK};

const LEGEND: [(&str, &str); 5] = [
    (LOCAL, "-O1 with the source's named variables pinned in .local"),
    (TEXTBOOK, "-O1: SROA and mem2reg"),
    (BEST, "-O2"),
    (NVCC, "the twin in CUDA C++, with nvcc's fast maths"),
    (FAST, "-O2 --fast-math"),
];

impl Results {
    /// Where the figures come from.
    pub(crate) fn title(&self) -> String {
        self.gpu.as_ref().map_or_else(
            || "Counts from the simulator. They are not times: a speedup needs a GPU.".to_owned(),
            |gpu| {
                let (major, minor) = gpu.driver_version;
                format!("Times on {}, by CUDA events, with a driver for CUDA {major}.{minor}.", self.device)
            },
        )
    }

    /// The table, with its legend.
    pub fn to_table(&self) -> String {
        let headings = match self.gpu {
            Some(_) => "kernel|variant|local bytes|registers|median ms|spread|speedup|over|rate|of ceiling",
            None => {
                "kernel|variant|local bytes|local transactions|shared transactions|global transactions|warp instructions"
            }
        };
        let mut lines = vec![headings.split('|').map(str::to_owned).collect::<Vec<_>>()];
        for row in &self.rows {
            for (index, (name, measurement)) in row.variants.iter().enumerate() {
                let names = [if index == 0 { &row.name } else { "" }, name]
                    .map(|name| name.escape_debug().to_string());
                lines.push(names.into_iter().chain(self.cells(row, name, measurement)).collect());
            }
        }
        let mut text = format!("{}\n\n{}\n", self.title(), align(&lines));
        for (name, meaning) in LEGEND {
            if self.rows.iter().any(|row| row.variant(name).is_some()) {
                _ = writeln!(text, "{name:10}{meaning}");
            }
        }
        text.push_str("Every variant's result has been checked.\n");
        if self.gpu.is_some() {
            text.push_str(
                "Local bytes and registers are the driver's figures. `~` marks a speedup inside the noise.\n",
            );
        }
        if let (Some(bytes), Some(flops)) = (self.ceiling(Work::Bytes(0)), self.ceiling(Work::Flops(0))) {
            _ = writeln!(
                text,
                "The ceilings, as measured: a copy moves {bytes:.0} GB/s, and multiply-adds make {flops:.0} GFLOP/s."
            );
        }
        text + &self.beside_twins().unwrap_or_default()
    }

    fn cells(&self, row: &Row, name: &str, measurement: &Measurement) -> Vec<String> {
        match (measurement, Times::of(measurement)) {
            (Measurement::Simulated(it), _) => [
                it.local_bytes,
                it.local_transactions,
                it.shared_transactions,
                it.global_transactions,
                it.warp_instructions,
            ]
            .map(|count| count.to_string())
            .into(),
            (Measurement::Gpu(figures), Some(Times { low, median, high })) => {
                let mut cells = vec![figures.local_bytes.to_string(), figures.registers.to_string()];
                cells.extend([format!("{median:.4}"), format!("{:.1}%", 100.0 * (high - low) / median)]);
                cells.extend(
                    row.speedup(name).map(|(over, it)| [word(it), over.to_owned()]).unwrap_or_default(),
                );
                if let Some((work, rate)) = row.work.zip(row.rate(name)) {
                    cells.push(format!(
                        "{rate:.0} {}",
                        if matches!(work, Work::Bytes(_)) { "GB/s" } else { "GFLOP/s" }
                    ));
                    cells.extend(self.ceiling(work).map(|ceiling| format!("{:.0}%", 100.0 * rate / ceiling)));
                }
                cells
            }
            _ => Vec::new(),
        }
    }

    fn beside_twins(&self) -> Option<String> {
        let figure = |measurement: &Measurement| match measurement {
            Measurement::Simulated(it) => it.warp_instructions as f64,
            _ => score(measurement),
        };
        let ratio = |row: &Row| Some((figure(row.variant(FAST)?) / figure(row.variant(NVCC)?)).ln());
        let logarithms: Vec<f64> = self.rows.iter().filter_map(ratio).collect();
        let (count, what) = (logarithms.len(), if self.gpu.is_some() { "time" } else { "warp instructions" });
        let mean = (logarithms.iter().sum::<f64>() / count as f64).exp();
        (count > 0).then(|| {
            format!(
                "Over {count} twins, `{FAST}` takes {mean:.3}x the {what} of `{NVCC}` (geometric mean).\n"
            )
        })
    }

    /// Which setting of `--arrays` suits the latest kernel. Another must beat `auto` by more than the noise.
    pub fn verdict(&self) -> String {
        let Some((row, auto)) = self.rows.last().and_then(|row| Some((row, row.variant(BEST)?))) else {
            return String::new();
        };
        let tried = PLACEMENTS.iter().filter_map(|(name, _)| Some((*name, row.variant(name)?)));
        let Some((name, rival)) = tried.min_by(|a, b| score(a.1).total_cmp(&score(b.1))) else {
            return "Every setting of `--arrays` gives the same code.\n".to_owned();
        };
        let speedup = row.speedup(name).map(|(_, speedup)| speedup);
        let wins = score(rival) < score(auto) && speedup.is_none_or(|speedup| !speedup.is_noise);
        let setting = if wins { name.trim_start_matches("arrays-") } else { "auto" };
        match speedup {
            Some(speedup) if wins => {
                format!("Winner: `--arrays {setting}`, {} as fast as `--arrays auto`.\n", word(speedup))
            }
            Some(_) => {
                format!("Winner: `--arrays {setting}`. No other setting is faster by more than the noise.\n")
            }
            None => format!("Winner by a model and not by time ({MODELLED_COST}): `--arrays {setting}`.\n"),
        }
    }
}

fn word(speedup: Speedup) -> String {
    format!("{}{:.2}x", if speedup.is_noise { "~" } else { "" }, speedup.ratio)
}

/// Puts the two columns of names to the left and the rest to the right.
fn align(lines: &[Vec<String>]) -> String {
    let width = |column: usize| {
        lines.iter().filter_map(|line| line.get(column)).map(|cell| cell.chars().count()).max().unwrap_or(0)
    };
    let pad = |(column, cell): (usize, &String)| match (column, width(column)) {
        (..2, width) => format!("{cell:width$}"),
        (_, width) => format!("{cell:>width$}"),
    };
    let join = |line: &Vec<String>| line.iter().enumerate().map(pad).collect::<Vec<_>>().join("  ");
    lines.iter().map(|line| format!("{}\n", join(line).trim_end())).collect()
}
