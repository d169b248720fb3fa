//! The order of the passes, and why.

use warpsmith_ir::{FuncId, Module};

use crate::driver::Driver;
use crate::inline::Inliner;
use crate::pass::{Changed, Pass, Step};
use crate::simplify::Stage;
use crate::sroa::Reach;
use crate::{Level, Log, Options};

/// Each round of [`settle`] can undo one more level of references to references, or of nested `Option`s.
const MAX_ROUNDS: usize = 12;

/// A call that was made direct and inlined can bring in another indirect one.
const MAX_INLINING_ROUNDS: usize = 4;

pub(crate) fn optimise(module: &mut Module, level: Level, options: &Options) -> Log {
    let mut log = Log::default();
    if level == Level::O0 {
        return log;
    }
    inline_bottom_up(module, options, &mut log, |driver, module, inliner, id| {
        (driver.stage, driver.reach) = (Stage::Inlining, Reach::Typed);
        for round in 0..MAX_INLINING_ROUNDS {
            if !inline(driver, module, inliner, id) && round > 0 {
                break;
            }
            settle(driver, module);
            driver.run(module, Step::Devirtualise);
        }
    });
    for_each_function(module, options, &mut log, |driver, module| settle(driver, module));
    log
}

/// Runs the passes as given, each once over the whole module.
pub(crate) fn run_passes(module: &mut Module, passes: &[Pass], options: &Options) -> Log {
    let mut log = Log::default();
    for &Pass(step) in passes {
        match step {
            Step::Inline => inline_bottom_up(module, options, &mut log, |driver, module, inliner, id| {
                _ = inline(driver, module, inliner, id)
            }),
            Step::Sroa => for_each_function(module, options, &mut log, split_as_far_as_possible),
            _ => for_each_function(module, options, &mut log, |driver, module| _ = driver.run(module, step)),
        }
    }
    log
}

/// SROA on its own, with the steps that the full pipeline interleaves with it.
fn split_as_far_as_possible(driver: &mut Driver, module: &Module) {
    if driver.run(module, Step::Speculate) {
        driver.run(module, Step::DeadCode);
    }
    driver.run(module, Step::Sroa);
}

fn inline(driver: &mut Driver, module: &mut Module, inliner: &Inliner, id: FuncId) -> bool {
    driver.run_with(module, Step::Inline, |func, module, flow| {
        inliner.inline_calls(id, func, module, flow.cfg.order())
    })
}

/// Promotes and cleans up until neither finds more for the other to do.
fn settle(driver: &mut Driver, module: &Module) {
    for _ in 0..MAX_ROUNDS {
        // Promoting a pointer's slot can free the slot that it points to.
        for _ in 0..MAX_ROUNDS {
            driver.run(module, Step::Sroa);
            if !driver.run(module, Step::Mem2Reg) {
                break;
            }
        }
        let simplified = driver.run_for_change(module, Step::Simplify);
        let cleaned = driver.run(module, Step::DeadCode) | driver.run(module, Step::TidyCfg);
        // An iterator's pointer is rebased only once threading has taken its `None` away.
        let reshaped = driver.run(module, Step::ThreadJumps)
            || driver.run(module, Step::Rebase)
            || driver.run(module, Step::Speculate);
        if reshaped {
            driver.run(module, Step::DeadCode);
        } else if simplified == Changed::Nothing && !cleaned {
            break;
        }
    }
}

/// Visits callees before their callers, and offers each function for inlining once `work` is done with it.
fn inline_bottom_up(
    module: &mut Module,
    options: &Options,
    log: &mut Log,
    work: impl Fn(&mut Driver, &mut Module, &Inliner, FuncId),
) {
    let mut inliner = Inliner::new(module);
    for id in inliner.graph().bottom_up().to_vec() {
        if module.functions[id].has_body() {
            let mut driver = Driver::new(module.take_function(id), options);
            work(&mut driver, module, &inliner, id);
            driver.compact();
            inliner.finish(id, &driver.func);
            log.append(driver.log);
            module.functions[id] = driver.func;
        }
    }
    module.compact();
}

/// Below this many instructions outside the largest function, starting threads costs more than it saves.
const WORTH_THREADS: usize = 4000;

/// Does `work` on every function, in parallel if that pays. The result is the same either way.
fn for_each_function(
    module: &mut Module,
    options: &Options,
    log: &mut Log,
    work: impl Fn(&mut Driver, &Module) + Sync,
) {
    use rayon::prelude::*;

    let ids: Vec<FuncId> =
        module.functions.iter().filter(|(_, func)| func.has_body()).map(|(id, _)| id).collect();
    let mut drivers: Vec<Driver> =
        ids.iter().map(|&id| Driver::new(module.take_function(id), options)).collect();
    let sizes = || drivers.iter().map(|driver| driver.func.inst_count());
    let run = |driver: &mut Driver| {
        work(driver, module);
        driver.compact();
    };
    if sizes().sum::<usize>() - sizes().max().unwrap_or(0) < WORTH_THREADS {
        drivers.iter_mut().for_each(run);
    } else {
        drivers.par_iter_mut().for_each(run);
    }
    for (id, driver) in ids.into_iter().zip(drivers) {
        log.append(driver.log);
        module.functions[id] = driver.func;
    }
}
