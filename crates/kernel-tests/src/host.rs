//! Buffers, streams, modules and the choice of device.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};

use warpsmith_host::{DeviceChoice, include_kernels};

use crate::kernels::outputs::{saxpy, visit_list};
use crate::support::*;

#[test]
fn buffers_are_filled_sliced_copied_and_cast() -> Outcome {
    let (device, module) = open();
    let mut big = device.filled([1_u8, 2, 3], 70_001)?;
    assert_eq!(big.to_vec()?, vec![[1, 2, 3]; 70_001]);
    big.slice_mut(1..=2).clear()?;
    assert_eq!(big.slice(..4).to_vec()?, [[1, 2, 3], [0; 3], [0; 3], [1, 2, 3]]);

    let mut numbers = device.zeroed::<u32>(8)?;
    for chunk in numbers.chunks_mut(3) {
        module.launch::<visit_list>(Shape::new(1, 2), (chunk,))?;
    }
    let (mut left, right) = numbers.split_at_mut(2);
    left.copy_from(&right.slice(..2))?;
    let mut back = [0; 8];
    numbers.read(&mut back)?;
    assert_eq!(back, [3, 1, 3, 1, 2, 3, 1, 2]);
    assert_eq!(numbers.slice(2..4).cast::<u64>()?.to_vec()?, [3 + (1 << 32)]);

    refused(numbers.slice(1..3).cast::<u64>(), "aligned");
    refused(numbers.slice(..3).cast::<u64>(), "whole");
    refused(numbers.write(&[1]), "cannot copy 1 elements to a place for 8");
    refused(device.zeroed::<u64>(usize::MAX / 2), "too many");
    assert!(device.zeroed::<u8>(1 << 50).is_err());
    assert_eq!(
        (device.upload::<u32>(&[])?.to_vec()?, device.filled((), 3)?.to_vec()?),
        (vec![], vec![(); 3])
    );
    Ok(())
}

#[test]
fn streams_overlap_chunks_and_hand_a_buffer_on() -> Outcome {
    const LEN: usize = 4096;
    let (device, module) = open();
    let (mut input, mut output) = (device.pinned(0.0_f32, LEN)?, device.pinned(0.0_f32, LEN)?);
    input.iter_mut().zip(0_u16..).for_each(|(x, n)| *x = n.into());
    let (ones, mut work) = (device.filled(1.0, LEN / 4)?, device.zeroed::<f32>(LEN)?);
    let (start, end) = device.scope(|scope| {
        let (copies, kernels) = (scope.stream()?, scope.stream()?);
        let start = kernels.record()?;
        for ((work, input), output) in
            work.chunks_mut(LEN / 4).zip(input.chunks(LEN / 4)).zip(output.chunks_mut(LEN / 4))
        {
            let mut work = scope.lend(work);
            copies.upload(&mut work, input)?;
            for factor in [2.0, 3.0] {
                kernels.launch::<saxpy>(
                    &module,
                    Shape::covering(work.len(), 128),
                    (factor, &ones, &mut work),
                )?;
            }
            copies.download(output, &work)?;
        }
        Ok((start, kernels.record()?))
    })?;
    assert!(output.iter().zip(&*input).all(|(y, x)| *y == x + 5.0));
    assert!(end.has_happened()?);
    match end.time_since(&start)? {
        Some(time) => assert!(!time.is_zero() && !device.is_simulator()),
        None => assert!(device.is_simulator()),
    }
    Ok(())
}

#[test]
fn a_stream_copies_clears_and_follows_an_event() -> Outcome {
    let (device, _) = open();
    let (mut from, mut to) = (device.filled(7_u8, 9)?, device.filled(1_u8, 9)?);
    device.scope(|scope| {
        let (first, second, mut from) = (scope.stream()?, scope.stream()?, scope.lend(&mut from));
        first.copy(&mut to, &from)?;
        let copied = first.record()?;
        second.wait_for(&copied)?;
        second.wait()?;
        assert!(copied.has_happened()?);
        second.clear(&mut from)?;
        refused(device.scope(|inner| inner.stream()?.clear(&mut from)), "lent to another scope");
        Ok(())
    })?;
    assert_eq!((from.to_vec()?, to.to_vec()?), (vec![0; 9], vec![7; 9]));
    Ok(())
}

#[test]
fn a_scope_waits_even_when_it_unwinds() -> Outcome {
    let (device, _) = open();
    let (buffer, mut output) = (device.filled(7_u8, 1 << 20)?, device.pinned(0, 1 << 20)?);
    let unwound = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
        device.scope::<()>(|scope| {
            scope.stream()?.download(&mut output, &buffer)?;
            std::panic::resume_unwind(Box::new(()))
        })
    }));
    assert!(unwound.is_err() && output.iter().all(|&byte| byte == 7));
    Ok(())
}

#[test]
fn threads_share_a_device_and_a_module() {
    let (device, module) = open();
    let work = || {
        let mut out = device.zeroed(100).unwrap();
        (0..5).for_each(|_| module.launch::<visit_list>(Shape::new(2, 32), (&mut out,)).unwrap());
        out
    };
    for out in
        std::thread::scope(|threads| [(); 3].map(|()| threads.spawn(work)).map(|it| it.join().unwrap()))
    {
        assert_eq!(out.to_vec().unwrap(), (1..=100).map(|n| 5 * n).collect::<Vec<_>>());
    }
}

#[test]
fn a_typed_launch_needs_the_ptx_of_that_very_kernel() -> Outcome {
    mod impostors {
        #[warpsmith_device::kernel]
        pub(super) fn visit_list(_: warpsmith_device::Out<u8>) {}
        #[warpsmith_device::kernel]
        pub(super) fn absent() {}
    }
    let ((device, module), shape) = (open(), Shape::new(1, 1));
    let (mut bytes, mut words) = (device.zeroed(4)?, device.zeroed(4)?);
    refused(module.launch::<impostors::visit_list>(shape, (&mut bytes,)), "is not this one");
    refused(module.launch::<impostors::absent>(shape, ()), "has no kernel `absent`");
    refused(
        device.load(include_kernels!().as_str())?.launch::<visit_list>(shape, (&mut words,)),
        "include_kernels!()",
    );
    let mut foreign = Device::open(DeviceChoice::Simulator)?.zeroed(4)?;
    refused(
        module.launch::<visit_list>(shape, (&mut foreign,)),
        "argument 1: the memory belongs to another device",
    );
    Ok(())
}

#[test]
fn an_untyped_launch_checks_sizes_and_has_figures() -> Outcome {
    let (device, _) = open();
    let module = device.load(include_kernels!().as_str())?;
    let (function, out) = (module.function("visit_list")?, device.zeroed::<u32>(3)?);
    let arguments = [out.address(), 3].map(u64::to_le_bytes);
    // SAFETY: they are the address and the length of a buffer that nothing else uses.
    unsafe {
        function.launch(Shape::new(1, 32), &arguments)?;
        refused(function.launch(Shape::new(1, 32), &arguments[..1]), "takes 2 arguments");
    }
    assert_eq!(out.to_vec()?, [1, 2, 3]);
    refused(module.function("absent"), "no kernel named `absent`");

    let threads = function.best_block_size(0)?;
    assert!(threads.is_multiple_of(32) && (32..=1024).contains(&threads));
    let (resources, blocks) = (function.resources(), function.blocks_per_multiprocessor(threads, 0)?);
    if let Some(info) = device.gpu_info() {
        println!("{info:?} {resources:?} {threads} threads, {blocks:?} blocks");
        assert!(resources.is_some_and(|it| it.registers > 0 && it.local_bytes == 0) && blocks > Some(0));
        assert!(info.multiprocessors > 0 && info.l2_bytes > 0 && info.driver_version >= (11, 0));
        assert!(Device::gpus()?.contains(info) && device.last_stats().is_none());
    } else {
        assert_eq!(
            (resources, blocks, device.last_stats().map(|it| it.global_transactions)),
            (None, None, Some(2))
        );
    }
    Ok(())
}

#[test]
fn the_kernels_pass_unoptimised_too() {
    // Without the two slowest.
    run_self(|child| {
        child
            .args(["kernels::", "--skip", "a_block_of_any_size", "--skip", "every_shape"])
            .env(UNOPTIMISED, "1")
    });
}

#[test]
fn ptxas_takes_every_kernel() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("kernels.ptx"), include_kernels!().as_str()).unwrap();
    let mut ptxas = std::process::Command::new(std::env::var_os("PTXAS").unwrap_or_else(|| "ptxas".into()));
    let Ok(output) = ptxas.args(["-arch=sm_90", "-O1", "kernels.ptx"]).current_dir(folder.path()).output()
    else {
        return println!("skipped: there is no ptxas");
    };
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

/// Runs some of these tests again with the stand-in as the driver; `None` where this binary has been copied away.
fn on_stand_in(arguments: &[&str], variables: &[(&str, &str)]) -> Option<String> {
    let name = format!("{DLL_PREFIX}warpsmith_stand_in_driver{DLL_SUFFIX}");
    let (library, folder) =
        (std::env::current_exe().unwrap().with_file_name(name), tempfile::tempdir().unwrap());
    if !library.exists() || cfg!(not(unix)) {
        println!("skipped: there is no stand-in driver beside this program");
        return None;
    }
    #[cfg(unix)]
    std::os::unix::fs::symlink(library, folder.path().join("libcuda.so.1")).unwrap();
    Some(run_self(|child| {
        child.args(arguments).env("LD_LIBRARY_PATH", folder.path()).envs(variables.iter().copied())
    }))
}

#[test]
fn all_passes_through_cust_on_the_stand_in() {
    on_stand_in(
        &["--skip", "stand_in", "--skip", "ptxas", "--skip", "unoptimised"],
        &[("WARPSMITH_DEVICE", "gpu")],
    );
}

#[test]
fn falling_back_from_the_stand_in_is_said_once_unless_asked_for() {
    for (choice, notes) in [("", 1), ("auto", 1), ("sim", 0)] {
        let variables = [("STAND_IN_FAIL", "cuInit=100"), ("WARPSMITH_DEVICE", choice)];
        let Some(output) = on_stand_in(&["saxpy_gives", "the_clock_runs"], &variables) else { return };
        assert_eq!(
            output.matches("note: running on the simulator, because the CUDA driver says").count(),
            notes
        );
    }
    assert_eq!("gpu:2".parse::<DeviceChoice>().unwrap(), DeviceChoice::GpuNumber(2));
    refused("gpu:x".parse::<DeviceChoice>(), "write auto, gpu, gpu:N or sim");
}
