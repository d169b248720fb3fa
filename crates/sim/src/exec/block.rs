//! Runs the warps of one block in turns, and keeps its barriers.

use super::warp::{Arrival, Pause, Warp};
use super::{Context, Ticket};
use crate::error::{Running, Stop};
use crate::memory::{Frame, Memory, Scratch};
use crate::profile::Profiler;
use crate::{FaultKind, JUNK, Stats};

/// One host thread's storage, which serves block after block.
pub(super) struct Worker<'a> {
    context: &'a Context<'a>,
    shared: Vec<u32>,
    /// Warps that have ended. Where none has to wait, one of these runs them all and stays in the cache.
    #[allow(clippy::vec_box, reason = "a warp is large, and moves between here and its seat")]
    spare_warps: Vec<Box<Warp>>,
    pub(super) stats: Stats,
    pub(super) profiler: Option<Profiler>,
}

enum Seat {
    Unstarted,
    Ready(Box<Warp>),
    Waiting(Box<Warp>, Arrival),
    Ended,
}

/// The warps that have arrived at one barrier, and their votes.
#[derive(Clone, Copy, Default)]
pub(super) struct Tally {
    warps: u32,
    /// How many warps it waits for, if not for all.
    expected_warps: Option<u32>,
    pub(super) ayes: u32,
    pub(super) noes: u32,
}

pub(super) const BARRIERS: usize = 16;

impl<'a> Worker<'a> {
    pub(super) fn new(context: &'a Context<'a>) -> Self {
        let shared = vec![JUNK; context.shared_bytes.div_ceil(4) as usize];
        let profiler = context.is_profiling.then(|| Profiler::new(context.program));
        Self { context, shared, spare_warps: Vec::new(), stats: Stats::default(), profiler }
    }

    pub(super) fn run_block(&mut self, ticket: &Ticket<'_>) -> Running {
        self.shared.fill(JUNK);
        let context = self.context;
        let mut live_warps = context.launch.block.volume().div_ceil(32) as u32;
        let mut seats: Vec<_> = (0..live_warps).map(|_| Seat::Unstarted).collect();
        let mut tallies = [Tally::default(); BARRIERS];
        let mut memory = Memory {
            context,
            ticket,
            shared: &mut self.shared,
            local: Vec::new(),
            frame: Frame::default(),
            scratch: Scratch::new(),
            stats: &mut self.stats,
            profiler: self.profiler.as_mut(),
            steps: 0,
            extra_ticks: 0,
            idle_polls: 0,
        };
        while live_warps > 0 {
            let mut has_run = false;
            for index in 0..seats.len() {
                let mut warp = match std::mem::replace(&mut seats[index], Seat::Ended) {
                    Seat::Unstarted => {
                        let mut warp = self.spare_warps.pop().unwrap_or_else(|| Box::new(Warp::new(context)));
                        warp.start(&mut memory, index as u32);
                        warp
                    }
                    Seat::Ready(warp) => warp,
                    other => {
                        seats[index] = other;
                        continue;
                    }
                };
                has_run = true;
                ticket.check_still_wanted()?;
                match warp.run(&mut memory).map_err(|stop| in_warp(stop, index))? {
                    Pause::Yielded => seats[index] = Seat::Ready(warp),
                    Pause::Ended => {
                        live_warps -= 1;
                        self.spare_warps.push(warp);
                    }
                    Pause::Arrived(arrival) => {
                        let tally = &mut tallies[arrival.barrier];
                        tally.warps += 1;
                        tally.expected_warps = arrival.threads.map(|threads| threads / 32);
                        tally.ayes += arrival.ayes;
                        tally.noes += arrival.noes;
                        seats[index] = if arrival.waits {
                            Seat::Waiting(warp, arrival)
                        } else {
                            warp.leave_barrier(context.program, tally);
                            Seat::Ready(warp)
                        };
                    }
                }
                open_barriers(context, &mut tallies, &mut seats, live_warps);
            }
            if !has_run {
                return Err(deadlock(&seats));
            }
        }
        Ok(())
    }
}

/// Releases the warps at each barrier that is complete. Warps that have ended are not waited for.
fn open_barriers(context: &Context<'_>, tallies: &mut [Tally], seats: &mut [Seat], live_warps: u32) {
    for (barrier, tally) in tallies.iter_mut().enumerate() {
        if tally.warps == 0 || tally.warps < tally.expected_warps.unwrap_or(live_warps) {
            continue;
        }
        for seat in &mut *seats {
            *seat = match std::mem::replace(seat, Seat::Ended) {
                Seat::Waiting(mut warp, arrival) if arrival.barrier == barrier => {
                    warp.leave_barrier(context.program, tally);
                    Seat::Ready(warp)
                }
                other => other,
            };
        }
        *tally = Tally::default();
    }
}

fn in_warp(mut stop: Box<Stop>, warp: usize) -> Box<Stop> {
    stop.thread += 32 * warp as u32;
    stop
}

fn deadlock(seats: &[Seat]) -> Box<Stop> {
    let mut waiting = seats.iter().enumerate().filter_map(|(index, seat)| match seat {
        Seat::Waiting(_, arrival) => Some((index, arrival)),
        _ => None,
    });
    let (index, arrival) = waiting.next().expect("a live warp that cannot run waits at a barrier");
    let message = format!("deadlock: barrier {} waits for threads that will never reach it", arrival.barrier);
    in_warp(Stop::new(FaultKind::Deadlock, arrival.lanes, arrival.origin, message), index)
}
