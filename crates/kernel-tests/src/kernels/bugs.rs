//! Planted bugs, which the simulator must find and place. They never run on a GPU.

use warpsmith_device::*;

/// # Safety
/// Only the simulator may run it.
#[kernel(max_threads = 64)]
pub unsafe fn planted(bug: u32, words: *mut u32, flag: &Atomic<u32>) {
    let (cells, me) = (shared![u32; 64], thread::rank_in_block() as usize);
    // SAFETY: none.
    unsafe {
        match bug {
            0 => *words.add(me + 1) = 1,                        // out of bounds
            1 => *words.add(me).byte_add(me & 2) = 2,           // misaligned
            2 => *words.add(cells[me].get() as usize % 64) = 3, // uninitialised
            3 => cells[me / 2].set(me as u32),                  // shared race
            4 => *words.add(me / 2) = me as u32,                // global race
            5 => {
                if me != 5 {
                    block::sync(); // skipped barrier
                }
                *words.add(me) = 6;
            }
            _ => while flag.load(Ordering::Relaxed) == 0 {}, // endless
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::support::{Device, Error, Outcome, Shape};
    use warpsmith_host::{Checks, DeviceChoice, FaultKind::*, Limits};

    fn run(bug: u32, checks: Checks) -> Outcome {
        let (device, mut limits) = (Device::open(DeviceChoice::Simulator)?, Limits::default());
        limits.max_steps = 100_000;
        device.set_limits(limits);
        device.set_checks(checks);
        let module = device.load(warpsmith_host::include_kernels!())?;
        let (mut words, mut flag) = (device.zeroed(64)?, device.zeroed(1)?);
        // SAFETY: this is the simulator.
        unsafe { module.launch_unsafe::<planted>(Shape::new(1, 64), (bug, &mut words, &mut flag)) }
    }

    #[test]
    fn the_simulator_names_the_line_of_each() {
        let mut all = Checks::default();
        all.global_races = true;
        let bugs = [
            (OutOfBounds, "out of bounds"),
            (Misaligned, "misaligned"),
            (Uninitialised, "uninitialised"),
            (Race, "shared race"),
            (Race, "global race"),
            (SkippedBarrier, "skipped barrier"),
            (StepLimit, "endless"),
        ];
        for (bug, (kind, comment)) in (0..).zip(bugs) {
            let line =
                include_str!("bugs.rs").lines().position(|line| line.ends_with(&format!("// {comment}")));
            let Err(Error::Fault(fault)) = run(bug, all) else { panic!("{comment} is not found") };
            let place = format!("src/kernels/bugs.rs:{}:", line.unwrap() + 1);
            assert!(fault.kind == kind && fault.to_string().contains(&place), "{comment}: {fault}");
        }
        assert!(run(4, Checks::default()).is_ok() && run(3, Checks::NONE).is_ok());
    }
}
