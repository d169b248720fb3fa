//! Random programs compute the same after each level, each placement of arrays, and passes in any order.
//!
//! `WARPSMITH_SEEDS=FIRST..END` runs other seeds.

use warpsmith_ir::{Fault, Module, Placement, verify};
use warpsmith_opt::{Decision, Level, Options, Pass, Reason, optimise, run_passes};

use crate::generate::program;
use crate::run::outcomes;

fn seeds() -> std::ops::Range<u64> {
    let Ok(range) = std::env::var("WARPSMITH_SEEDS") else { return 0..400 };
    let (first, end) = range.split_once("..").expect("WARPSMITH_SEEDS is FIRST..END");
    first.parse().unwrap()..end.parse().unwrap()
}

/// Holds what `transform` makes of each program against the program itself.
fn check(transform: impl Fn(&mut Module, &mut Options, u64)) {
    let mut finished = 0;
    let mut is_right = |seed: u64| {
        let original = program(seed);
        verify(&original).unwrap();
        let (mut module, mut options) = (original.clone(), Options::default());
        (options.verify_each, options.compute_capability) = (true, 90);
        transform(&mut module, &mut options, seed);
        verify(&module).unwrap();
        (0..3).all(|input| {
            let expected = outcomes(&original, input);
            assert!(
                matches!(expected[0], Ok(_) | Err(Fault::Panic(_))),
                "the program is not well defined: {expected:?}"
            );
            finished += u64::from(expected[0].is_ok());
            outcomes(&module, input) == expected
        })
    };
    let fails = |&seed: &u64| {
        !std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| is_right(seed))).unwrap_or(false)
    };
    assert_eq!(seeds().filter(fails).take(12).collect::<Vec<_>>(), [], "these seeds fail");
    assert!(finished >= seeds().count() as u64 * 3 / 2, "too many programs panic to say much");
}

#[test]
fn each_level_and_placement() {
    check(|module, options, seed| {
        options.arrays =
            [None, None, None, Some(Placement::Registers), Some(Placement::Shared), Some(Placement::Local)]
                [seed as usize % 6];
        optimise(module, if seed % 6 == 0 { Level::O1 } else { Level::O2 }, options);
    });
}

#[test]
fn arrays_that_just_miss_their_share_of_shared_memory() {
    let splits = std::cell::Cell::new(0);
    check(|module, options, seed| {
        options.arrays = Some(Placement::Shared);
        options.shared_budget_bytes = Some(32 * 4 * (3 + seed as u32 % 8));
        let decisions = optimise(module, Level::O2, options).decisions;
        let is_tail = |pair: &[Decision]| {
            pair[0].placement == Some(Placement::Shared)
                && pair[1].slot.variable_offset == pair[0].slot.variable_offset + pair[0].slot.size_bytes
                && matches!(pair[1].reason, Reason::TooLarge { .. })
        };
        splits.set(splits.get() + decisions.windows(2).filter(|pair| is_tail(pair)).count());
    });
    assert!(splits.get() > 0, "no array was split");
}

#[test]
fn passes_in_any_order() {
    check(|module, options, seed| {
        let (mut rng, all) = (fastrand::Rng::with_seed(seed), Pass::all().collect::<Vec<_>>());
        let mut passes: Vec<Pass> = (0..12).map(|_| all[rng.usize(..all.len())]).collect();
        // Most passes find little to do before these two.
        for name in ["mem2reg", "loops"] {
            passes.insert(rng.usize(..4), name.parse().unwrap());
        }
        run_passes(module, &passes, options);
    });
}
