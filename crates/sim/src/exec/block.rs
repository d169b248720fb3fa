//! Runs the warps of one block in turns, and keeps its barriers.

use super::paths::{Path, Paths};
use super::repeats::Repeats;
use super::warp::{Arrival, Pause, Warp};
use super::{Context, Ticket};
use crate::checks::{Races, Shadow, Skips};
use crate::error::{Running, Stop};
use crate::memory::{Frame, Memory, Scratch};
use crate::profile::Profiler;
use crate::program::{BlockId, End};
use crate::{Checks, FaultKind, JUNK, Stats};

/// One host thread's storage, which serves block after block.
pub(super) struct Worker<'a> {
    context: &'a Context<'a>,
    shared: Vec<u32>,
    shared_shadow: Shadow,
    races: Option<Races>,
    skips: Skips,
    scratch: Scratch,
    /// Warps that have ended. Where none has to wait, one of these runs them all and stays in the cache.
    #[allow(clippy::vec_box, reason = "a warp is large, and moves between here and its seat")]
    spare_warps: Vec<Box<Warp>>,
    pub(super) stats: Stats,
    pub(super) profiler: Option<Profiler>,
}

#[derive(Hash)]
enum Seat {
    Unstarted,
    Ready(Box<Warp>),
    Waiting(Box<Warp>, Arrival),
    Ended,
}

/// The warps that have arrived at one barrier, and their votes.
#[derive(Clone, Copy, Default, Hash)]
pub(super) struct Tally {
    warps: u32,
    /// How many warps it waits for, if not for all.
    expected_warps: Option<u32>,
    pub(super) ayes: u32,
    pub(super) noes: u32,
}

/// The places of the last stores of the threads that have exited, each with one of those threads.
type Departed = Vec<(BlockId, usize)>;

pub(super) const BARRIERS: usize = 16;

impl<'a> Worker<'a> {
    pub(super) fn new(context: &'a Context<'a>) -> Self {
        let shared = vec![JUNK; context.shared_bytes.div_ceil(4) as usize];
        let profiler = context.is_profiling.then(|| Profiler::new(context.program));
        let Checks { shared_races, global_races, .. } = context.checks;
        let races = (shared_races || global_races).then(|| Races::new(shared.len(), global_races));
        Self {
            context,
            shared,
            shared_shadow: Shadow::default(),
            races,
            skips: Skips::default(),
            scratch: Scratch::new(),
            spare_warps: Vec::new(),
            stats: Stats::default(),
            profiler,
        }
    }

    pub(super) fn run_block(&mut self, ticket: &Ticket<'_>) -> Running {
        self.shared.fill(JUNK);
        let context = self.context;
        if context.checks.uninitialised {
            let (rows, rest) = (self.shared.len().div_ceil(32), self.shared.len() % 32);
            self.shared_shadow.reset(rows, u32::MAX);
            if rest != 0 {
                self.shared_shadow.clear(rows - 1, u32::MAX << rest);
            }
        }
        self.races.iter_mut().for_each(Races::start_block);
        let (mut repeats, mut departed) = (Repeats::new(), Departed::new());
        let mut live_warps = context.launch.block.volume().div_ceil(32) as u32;
        let mut seats: Vec<_> = (0..live_warps).map(|_| Seat::Unstarted).collect();
        let mut tallies = [Tally::default(); BARRIERS];
        let mut memory = Memory {
            context,
            ticket,
            shared: &mut self.shared,
            local: Vec::new(),
            frame: Frame::default(),
            local_shadow: Shadow::default(),
            shared_shadow: &mut self.shared_shadow,
            races: self.races.as_mut(),
            warp: 0,
            has_stored: false,
            has_outside_effects: false,
            scratch: &mut self.scratch,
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
                memory.warp = index;
                let pause = warp.run(&mut memory, &mut self.skips).map_err(|stop| in_warp(stop, index))?;
                for (block, lane) in warp.last_stores.of(!warp.paths.live()) {
                    if departed.iter().all(|known| known.0 != block) {
                        departed.push((block, 32 * index + lane));
                    }
                }
                match pause {
                    Pause::Yielded => seats[index] = Seat::Ready(warp),
                    Pause::Ended => {
                        live_warps -= 1;
                        self.spare_warps.push(warp);
                    }
                    Pause::Arrived(arrival) => {
                        if arrival.threads.is_some() {
                            memory.release();
                        }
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
                open_barriers(
                    &mut memory,
                    &mut tallies,
                    &mut seats,
                    live_warps,
                    (&departed, &mut self.skips),
                )?;
            }
            if !has_run {
                return Err(deadlock(&seats));
            }
            if live_warps > 0 && repeats.is_repeat(&mut memory, (&seats, &tallies))? {
                return Err(endless_loop(context, &seats));
            }
        }
        Ok(())
    }
}

/// Releases the warps at each barrier that is complete. Warps that have ended are not waited for.
fn open_barriers(
    memory: &mut Memory<'_>,
    tallies: &mut [Tally],
    seats: &mut [Seat],
    live_warps: u32,
    (departed, skips): (&Departed, &mut Skips),
) -> Running {
    let context = memory.context;
    for (barrier, tally) in tallies.iter_mut().enumerate() {
        if tally.warps == 0 || tally.warps < tally.expected_warps.unwrap_or(live_warps) {
            continue;
        }
        let is_for_all = tally.expected_warps.is_none();
        if let Some(races) = memory.races.as_mut().filter(|_| is_for_all) {
            races.pass_barrier();
        }
        for (index, seat) in seats.iter_mut().enumerate() {
            *seat = match std::mem::replace(seat, Seat::Ended) {
                Seat::Waiting(mut warp, arrival) if arrival.barrier == barrier => {
                    if is_for_all {
                        for &path in &warp.at_barrier {
                            let departed = departed.iter().copied();
                            check_skips(context, skips, &warp.paths, path, departed)
                                .map_err(|it| in_warp(it, index))?;
                        }
                    } else if let Some(races) = &mut memory.races {
                        races.order.acquire(index);
                    }
                    warp.leave_barrier(context.program, tally);
                    Seat::Ready(warp)
                }
                other => other,
            };
        }
        *tally = Tally::default();
    }
    Ok(())
}

/// Checks that none of the `departed` threads went round the instruction at which `path` waits.
pub(super) fn check_skips(
    context: &Context<'_>,
    skips: &mut Skips,
    paths: &Paths,
    path: Path,
    mut departed: impl Iterator<Item = (BlockId, usize)>,
) -> Running {
    let Some((_, thread)) =
        departed.find(|&(store, _)| skips.is_past(context.program, paths.outer_block(path), store))
    else {
        return Ok(());
    };
    let (block, thread) =
        (&context.program.blocks[path.block as usize], context.launch.block.index_of(thread as u64));
    let what = match block.end {
        End::Barrier(_) => "barrier, which is for the whole block",
        _ => "instruction, whose member mask names it",
    };
    let message = format!("thread {thread} went round this {what}, and ran the code after it");
    Err(Stop::new(FaultKind::SkippedBarrier, path.lanes, block.origin, message))
}

fn endless_loop(context: &Context<'_>, seats: &[Seat]) -> Box<Stop> {
    let mut running = seats.iter().enumerate().filter_map(|(index, seat)| match seat {
        Seat::Ready(warp) => Some((index, *warp.paths.ready.last()?)),
        Seat::Waiting(warp, _) => Some((index, *warp.at_barrier.last()?)),
        Seat::Unstarted | Seat::Ended => None,
    });
    let ready = running.clone().find(|&(index, _)| matches!(seats[index], Seat::Ready(_)));
    let (index, path) = ready.or(running.next()).expect("a live warp has a path");
    let message = "endless loop: the block has come back to a state that it was in before".to_owned();
    let origin = context.program.blocks[path.block as usize].origin;
    in_warp(Stop::new(FaultKind::EndlessLoop, path.lanes, origin, message), index)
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
