//! What a launch measured. Counts and times are different types, so neither can pass for the other.

use serde_json::json;

use crate::{Resources, Stats, simulator};

/// Raised when a field of the JSON changes its meaning or goes.
const JSON_VERSION: u32 = 1;

/// What a finished launch measured.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Measurement {
    /// The simulator's counts.
    Simulated(Stats),
    /// A GPU's times and its driver's figures.
    Gpu(GpuFigures),
}

/// What a GPU and its driver say about a kernel.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct GpuFigures {
    /// The card's name.
    pub device: String,
    /// The time between two CUDA events around each timed launch, in order.
    pub milliseconds: Vec<f64>,
    /// Registers for each thread.
    pub registers: u32,
    /// Local memory for each thread, spills included.
    pub local_bytes: u32,
    /// Static shared memory for each block.
    pub shared_bytes: u32,
}

impl GpuFigures {
    /// The figures of launches that the caller has timed.
    pub fn new(device: &str, milliseconds: Vec<f64>, resources: Resources) -> Self {
        let Resources { registers, local_bytes, shared_bytes, .. } = resources;
        Self { device: device.to_owned(), milliseconds, registers, local_bytes, shared_bytes }
    }

    /// The median time, if any launch was timed.
    pub fn median_milliseconds(&self) -> Option<f64> {
        let mut sorted = self.milliseconds.clone();
        sorted.sort_by(f64::total_cmp);
        Some(sorted.get(sorted.len() / 2)?.midpoint(sorted[(sorted.len() - 1) / 2]))
    }
}

impl Measurement {
    /// The text that `warpsmith run --stats` writes.
    pub fn to_json(&self) -> String {
        let fields = match self {
            Self::Simulated(stats) => json!({
                "version": JSON_VERSION,
                "device": simulator::NAME,
                "warp_instructions": stats.warp_instructions,
                "local_transactions": stats.local_transactions,
                "shared_transactions": stats.shared_transactions,
                "global_transactions": stats.global_transactions,
                "local_bytes": stats.local_bytes,
            }),
            Self::Gpu(figures) => json!({
                "version": JSON_VERSION,
                "device": figures.device,
                "gpu_milliseconds": figures.median_milliseconds(),
                "launch_milliseconds": figures.milliseconds,
                "registers": figures.registers,
                "local_bytes": figures.local_bytes,
                "shared_bytes": figures.shared_bytes,
            }),
        };
        format!("{fields:#}\n")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_median_is_of_the_sorted_times() {
        let median = |times: &[f64]| {
            let (device, milliseconds) = (String::new(), times.to_vec());
            GpuFigures { device, milliseconds, registers: 0, local_bytes: 0, shared_bytes: 0 }
                .median_milliseconds()
        };
        assert_eq!(median(&[]), None);
        assert_eq!(median(&[9.0, 1.0, 2.0]), Some(2.0));
        assert_eq!(median(&[9.0, 1.0, 4.0, 2.0]), Some(3.0));
    }
}
