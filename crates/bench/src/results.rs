//! The figures, what follows from them, and their JSON.

use serde_json::{Map, Value, json};
use warpsmith_host::{Device, GpuInfo, Measurement};
use warpsmith_kernels::Work;

use crate::variants::{self, BEST};

const JSON_VERSION: u32 = 1;

/// The figures of the kernels that have been measured on one device.
#[derive(Clone, Debug)]
pub struct Results {
    pub(crate) device: String,
    /// `None` for the simulator.
    pub(crate) gpu: Option<GpuInfo>,
    pub(crate) rows: Vec<Row>,
    /// The kernels that show what the card can do at most.
    ceilings: Vec<Row>,
}

#[derive(Clone, Debug)]
pub(crate) struct Row {
    pub(crate) name: String,
    pub(crate) threads: u64,
    pub(crate) work: Option<Work>,
    pub(crate) variants: Vec<(String, Measurement)>,
}

/// The quartiles of a variant's times, in milliseconds.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Times {
    pub(crate) low: f64,
    pub(crate) median: f64,
    pub(crate) high: f64,
}

/// How many times as fast one variant is as another.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Speedup {
    pub(crate) ratio: f64,
    /// The middle halves of their times overlap, or the medians are closer than one run resembles the next.
    pub(crate) is_noise: bool,
}

/// Medians move by about this much from one process to the next, however tight the quartiles within one.
const LEAST_DIFFERENCE: f64 = 0.01;

impl Times {
    pub(crate) fn of(measurement: &Measurement) -> Option<Self> {
        let Measurement::Gpu(figures) = measurement else { return None };
        let (median, mut sorted) = (figures.median_milliseconds()?, figures.milliseconds.clone());
        sorted.sort_by(f64::total_cmp);
        Some(Self {
            low: sorted[sorted.len() / 4],
            median,
            high: sorted[sorted.len() - 1 - sorted.len() / 4],
        })
    }

    pub(crate) fn speedup_over(self, other: Self) -> Speedup {
        let (ratio, overlaps) =
            (other.median / self.median, other.low <= self.high && self.low <= other.high);
        Speedup { ratio, is_noise: overlaps || (ratio - 1.0).abs() < LEAST_DIFFERENCE }
    }
}

/// A GPU's median time; or for the simulator, a modelled cost that is no time.
pub(crate) fn score(measurement: &Measurement) -> f64 {
    match measurement {
        Measurement::Simulated(it) => {
            (it.warp_instructions + 2 * (it.local_transactions + it.shared_transactions)) as f64
        }
        _ => Times::of(measurement).map_or(f64::NAN, |times| times.median),
    }
}

pub(crate) const MODELLED_COST: &str = "warp instructions + 2 × local and shared transactions";

impl Row {
    pub(crate) fn variant(&self, name: &str) -> Option<&Measurement> {
        self.variants.iter().find(|(known, _)| known == name).map(|(_, measurement)| measurement)
    }

    pub(crate) fn times(&self, name: &str) -> Option<Times> {
        Times::of(self.variant(name)?)
    }

    /// The variant's baseline, and its speedup over that.
    pub(crate) fn speedup(&self, name: &str) -> Option<(&'static str, Speedup)> {
        let baseline = variants::baseline(name)?;
        Some((baseline, self.times(name)?.speedup_over(self.times(baseline)?)))
    }

    /// In GB/s or GFLOP/s, as the row's work is.
    pub(crate) fn rate(&self, name: &str) -> Option<f64> {
        let (Work::Bytes(amount) | Work::Flops(amount)) = self.work?;
        Some(amount as f64 / self.times(name)?.median / 1e6)
    }
}

impl Results {
    /// No figures yet.
    pub fn new(device: &Device) -> Self {
        Self {
            device: device.name().to_owned(),
            gpu: device.gpu_info().cloned(),
            rows: Vec::new(),
            ceilings: Vec::new(),
        }
    }

    /// Takes the kernels that have been added so far as the card's ceilings.
    pub fn take_as_ceilings(&mut self) {
        self.ceilings = std::mem::take(&mut self.rows);
    }

    /// The card's rate at this kind of work.
    pub(crate) fn ceiling(&self, work: Work) -> Option<f64> {
        let is_alike = |other: Work| std::mem::discriminant(&other) == std::mem::discriminant(&work);
        self.ceilings.iter().find(|row| row.work.is_some_and(is_alike))?.rate(BEST)
    }

    /// The text that `--json` writes. Each variant has the fields of `run --stats`.
    pub fn to_json(&self) -> String {
        let kernels: Vec<_> = self.rows.iter().map(row_to_json).collect();
        let mut json = json!({ "version": JSON_VERSION, "device": self.device, "kernels": kernels });
        if let Some(GpuInfo { driver_version: (major, minor), .. }) = self.gpu {
            json["cuda_driver"] = format!("{major}.{minor}").into();
        }
        for work in [Work::Bytes(0), Work::Flops(0)] {
            if let Some(rate) = self.ceiling(work) {
                json["ceiling"][rate_field(work)] = rate.into();
            }
        }
        format!("{json:#}\n")
    }
}

fn rate_field(work: Work) -> &'static str {
    if matches!(work, Work::Bytes(_)) { "gigabytes_per_second" } else { "gigaflops_per_second" }
}

fn row_to_json(row: &Row) -> Value {
    let variant = |(name, measurement): &(String, Measurement)| {
        let mut fields: Value = serde_json::from_str(&measurement.to_json()).expect("the host writes JSON");
        if let Some((baseline, Speedup { ratio, is_noise })) = row.speedup(name) {
            fields["speedup"] = json!({ "over": baseline, "ratio": ratio, "within_noise": is_noise });
        }
        if let Some((work, rate)) = row.work.zip(row.rate(name)) {
            fields[rate_field(work)] = rate.into();
        }
        (name.clone(), fields)
    };
    json!({ "name": row.name, "threads": row.threads, "variants": row.variants.iter().map(variant).collect::<Map<_, _>>() })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_difference_inside_the_noise_is_marked() {
        let speedup = |before: [f64; 3], after: [f64; 3]| {
            let [before, after] = [before, after].map(|[low, median, high]| Times { low, median, high });
            let Speedup { ratio, is_noise } = after.speedup_over(before);
            (ratio, is_noise)
        };
        assert_eq!(speedup([2.9, 3.0, 3.1], [1.9, 2.0, 2.1]), (1.5, false));
        assert_eq!(speedup([1.9, 2.0, 2.1], [3.9, 4.0, 4.1]), (0.5, false));
        assert_eq!(speedup([2.0, 2.2, 2.4], [1.9, 2.0, 2.1]), (1.1, true));
        assert_eq!(speedup([1.005; 3], [1.0; 3]), (1.005, true));
    }
}
