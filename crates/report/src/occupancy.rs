//! How many warps of a kernel fit one multiprocessor, given its registers and shared memory.
//!
//! The limits and the rounding are those of the CUDA toolkit's occupancy calculator, `cuda_occupancy.h`, and of the
//! programming guide's table of compute capabilities.

use serde::Serialize;
use warpsmith_ptx::Arch;

const WARP_LANES: u64 = 32;
const MAX_BLOCK_WARPS: u64 = 32;
/// A multiprocessor has four quarters, each with its own registers, and a warp lives in one.
const QUARTERS: u64 = 4;
const QUARTER_REGISTERS: u64 = 16 * 1024;
const REGISTER_UNIT: u64 = 256;

struct Multiprocessor {
    warps: u64,
    blocks: u64,
    shared_kib: u64,
    shared_unit_bytes: u64,
    /// What the driver takes of shared memory for each block.
    reserved_bytes: u64,
}

impl Multiprocessor {
    fn of(arch: Arch) -> Option<Self> {
        let capability: u32 =
            arch.name().trim_matches(|letter: char| !letter.is_ascii_digit()).parse().ok()?;
        let (warps, blocks, shared_kib) = match capability {
            70 | 72 => (64, 32, 96),
            75 => (32, 16, 64),
            80 => (64, 32, 164),
            86 => (48, 16, 100),
            87 => (48, 16, 164),
            89 | 120 | 121 => (48, 24, 100),
            90 | 100 | 103 => (64, 32, 228),
            101 | 110 => (48, 24, 228),
            _ => return None,
        };
        let (shared_unit_bytes, reserved_bytes) = if capability < 80 { (256, 0) } else { (128, 1024) };
        Some(Self { warps, blocks, shared_kib, shared_unit_bytes, reserved_bytes })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub(crate) struct Occupancy {
    warps: u64,
    max_warps: u64,
    block_threads: u64,
    /// The block size is the kernel's bound, and not just the one that fits best.
    is_bounded: bool,
    limited_by: Option<&'static str>,
}

impl Occupancy {
    pub(crate) fn of(
        arch: Arch,
        registers: u64,
        shared_bytes: u64,
        max_threads: Option<u32>,
    ) -> Option<Self> {
        let machine = Multiprocessor::of(arch)?;
        let warp_registers =
            (registers.clamp(1, QUARTER_REGISTERS) * WARP_LANES).next_multiple_of(REGISTER_UNIT);
        let block_bytes = shared_bytes
            .saturating_add(machine.reserved_bytes)
            .checked_next_multiple_of(machine.shared_unit_bytes)?;
        let in_blocks_of = |block_threads: u64| {
            let block_warps = block_threads.div_ceil(WARP_LANES).max(1);
            let limits = [
                ((machine.warps / block_warps).min(machine.blocks), "the block size"),
                (QUARTER_REGISTERS / warp_registers * QUARTERS / block_warps, "registers"),
                ((machine.shared_kib * 1024).checked_div(block_bytes).unwrap_or(u64::MAX), "shared memory"),
            ];
            let (blocks, limit) = limits.into_iter().min_by_key(|limit| limit.0)?;
            let (warps, max_warps) = (blocks * block_warps, machine.warps);
            let limited_by = (warps < max_warps).then_some(limit);
            Some(Self { warps, max_warps, block_threads, is_bounded: max_threads.is_some(), limited_by })
        };
        match max_threads {
            Some(threads) => in_blocks_of(threads.into()),
            None => (1..=MAX_BLOCK_WARPS)
                .rev()
                .filter_map(|warps| in_blocks_of(warps * WARP_LANES))
                .max_by_key(|it| it.warps),
        }
    }

    pub(crate) fn describe(self) -> String {
        let Self { warps, max_warps, block_threads, .. } = self;
        let best = if self.is_bounded { "" } else { "at best " };
        let limit = self.limited_by.map(|limit| format!(", limited by {limit}")).unwrap_or_default();
        format!(
            "{best}{}% ({warps} of {max_warps} warps) in blocks of {block_threads}{limit}",
            100 * warps / max_warps
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_limit_binds_in_its_turn() {
        for (arch, registers, shared_bytes, threads, expected) in [
            ("sm_90", 32, 0, Some(256), "100% (64 of 64 warps) in blocks of 256"),
            ("sm_90", 33, 0, Some(256), "75% (48 of 64 warps) in blocks of 256, limited by registers"),
            (
                "sm_90",
                24,
                32768,
                Some(128),
                "37% (24 of 64 warps) in blocks of 128, limited by shared memory",
            ),
            (
                "sm_75",
                24,
                16384,
                Some(128),
                "50% (16 of 32 warps) in blocks of 128, limited by shared memory",
            ),
            ("sm_86", 24, 0, Some(32), "33% (16 of 48 warps) in blocks of 32, limited by the block size"),
            ("sm_80", 255, 0, None, "at best 12% (8 of 64 warps) in blocks of 32, limited by registers"),
        ] {
            let occupancy = Occupancy::of(arch.parse().unwrap(), registers, shared_bytes, threads);
            assert_eq!(occupancy.unwrap().describe(), expected);
        }
    }
}
