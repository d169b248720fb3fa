//! Hands blocks to rayon's threads so that the outcome is that of running them one after another.
//!
//! Blocks start in order. One that reaches an atomic or volatile access to global memory first waits
//! until all lower blocks have ended; the lowest running block never waits, so this cannot deadlock.
//! A fault ends the blocks above it but not those below, which may yet have a fault of their own.

use std::cell::Cell;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use super::Context;
use super::block::Worker;
use crate::error::{Running, Stop};
use crate::profile::Profiler;
use crate::{Error, Profile, Stats};

/// What a launch leaves.
pub(crate) struct Outcome {
    pub(crate) result: Result<Stats, Error>,
    pub(crate) profile: Option<Profile>,
}

struct Schedule {
    state: Mutex<State>,
    block_ended: Condvar,
    /// No block from this one on needs to run: the size of the grid, or the lowest faulting block.
    end: AtomicU64,
}

#[derive(Default)]
struct State {
    next: u64,
    /// In ascending order.
    running: Vec<u64>,
    waiters: usize,
    /// The fault of block `Schedule::end`.
    fault: Option<Box<Stop>>,
    stats: Stats,
    profiler: Option<Profiler>,
}

/// The right to run one block. Dropping it tells the others that the block has ended.
pub(crate) struct Ticket<'a> {
    schedule: &'a Schedule,
    pub(super) block: u64,
    is_lowest: Cell<bool>,
}

pub(crate) fn run_grid(context: &Context<'_>) -> Outcome {
    let blocks = context.launch.grid.volume();
    let schedule = Schedule { state: Mutex::default(), block_ended: Condvar::new(), end: blocks.into() };
    let work = || {
        let mut worker = Worker::new(context);
        while let Some(ticket) = schedule.next_ticket() {
            if let Err(stop) = worker.run_block(&ticket) {
                let mut state = schedule.lock();
                if ticket.block < schedule.end.fetch_min(ticket.block, Relaxed) {
                    state.fault = Some(stop);
                }
            }
        }
        let mut state = schedule.lock();
        state.stats.merge(&worker.stats);
        match (&mut state.profiler, worker.profiler) {
            (Some(sum), Some(own)) => sum.merge(own),
            (sum, own) => *sum = own,
        }
    };
    if blocks == 1 || context.checks.global_races {
        work();
    } else {
        rayon::in_place_scope(|scope| {
            (1..blocks.min(rayon::current_num_threads() as u64)).for_each(|_| scope.spawn(|_| work()));
            work();
        });
    }
    let mut state = schedule.lock();
    let result = match state.fault.take() {
        Some(stop) => Err(Box::new(context.fault(schedule.end.load(Relaxed), *stop)).into()),
        None => Ok(state.stats),
    };
    let profile = state.profiler.take().filter(|_| result.is_ok()).map(|it| it.finish(context));
    Outcome { result, profile }
}

impl Schedule {
    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn next_ticket(&self) -> Option<Ticket<'_>> {
        let mut state = self.lock();
        let block = state.next;
        (block < self.end.load(Relaxed)).then(|| {
            state.next += 1;
            state.running.push(block);
            Ticket { schedule: self, block, is_lowest: Cell::new(false) }
        })
    }
}

impl Ticket<'_> {
    pub(super) fn check_still_wanted(&self) -> Running {
        if self.block < self.schedule.end.load(Relaxed) { Ok(()) } else { Err(Stop::overtaken()) }
    }

    /// Whether all lower blocks are known to have ended.
    pub(super) fn is_lowest(&self) -> bool {
        self.is_lowest.get()
    }

    pub(crate) fn wait_for_lower_blocks(&self) -> Running {
        if self.is_lowest.replace(true) {
            return Ok(());
        }
        let mut state = self.schedule.lock();
        state.waiters += 1;
        let waited = self.schedule.block_ended.wait_while(state, |state| state.running[0] != self.block);
        waited.unwrap_or_else(PoisonError::into_inner).waiters -= 1;
        self.check_still_wanted()
    }
}

impl Drop for Ticket<'_> {
    fn drop(&mut self) {
        let mut state = self.schedule.lock();
        state.running.retain(|&block| block != self.block);
        if state.waiters > 0 {
            self.schedule.block_ended.notify_all();
        }
    }
}
