//! Runs one warp until it ends, reaches a barrier or has had its turn.

use super::Context;
use super::block::{BARRIERS, Tally};
use super::calls::CallStack;
use super::collective::Exchange;
use super::paths::{Path, Paths};
use crate::checks::{LastStores, Shadow, Skips, Worlds};
use crate::error::{Running, Stop};
use crate::lanes::{ALL_LANES, Registers, Row, Value, mask_of};
use crate::memory::{Frame, Memory};
use crate::program::{Action, Bank, Barrier, Block, BlockId, End, Place, Program, Reduction, Slot};
use crate::{FaultKind, JUNK};

/// Steps in one turn: long enough that switching costs nothing, short enough to notice a fault elsewhere.
const TURN_STEPS: u64 = 1 << 20;
/// What splitting a path and joining it again is charged against the step limit.
const DIVERGENCE_STEPS: u64 = 12;
/// After this many atomic or volatile accesses that change nothing, a path is taken to be spinning,
/// and the rest of the block gets a chance to change what it waits for.
const MAX_IDLE_POLLS: u32 = 256;

#[derive(Hash)]
pub(super) struct Warp {
    pub(super) registers: Registers,
    local: Vec<Row<u32>>,
    local_shadow: Shadow,
    pub(super) paths: Paths,
    pub(super) calls: CallStack,
    pub(super) exchange: Exchange,
    /// Each of these is at the block that ends in its barrier.
    pub(super) at_barrier: Vec<Path>,
    pub(super) last_stores: LastStores,
}

pub(super) enum Pause {
    Ended,
    Yielded,
    Arrived(Arrival),
}

/// All live lanes of a warp are at one barrier.
#[derive(Hash)]
pub(super) struct Arrival {
    pub(super) barrier: usize,
    pub(super) threads: Option<u32>,
    pub(super) waits: bool,
    pub(super) ayes: u32,
    pub(super) noes: u32,
    pub(super) lanes: u32,
    pub(super) origin: u32,
}

impl Warp {
    pub(super) fn new(context: &Context<'_>) -> Self {
        Self {
            registers: context.new_registers(),
            local: Vec::new(),
            local_shadow: Shadow::default(),
            last_stores: LastStores::default(),
            paths: Paths::default(),
            calls: CallStack::new(context.program),
            exchange: Exchange::default(),
            at_barrier: Vec::new(),
        }
    }

    /// Makes this the `index`th warp of the block, with no trace of what it ran before.
    pub(super) fn start(&mut self, memory: &mut Memory<'_>, index: u32) {
        let (context, kernel) = (memory.context, &memory.context.program.functions[0]);
        for &place in context.program.functions.iter().flat_map(|function| &function.places) {
            self.registers.fill(place, u64::from(JUNK) << 32 | u64::from(JUNK));
        }
        for &(place, special) in &context.warp_presets {
            self.registers.narrow[place.slot as usize].0 =
                context.special(special, memory.ticket.block, index);
        }
        self.local.clear();
        self.local.resize(kernel.frame_bytes.div_ceil(4) as usize, Row([JUNK; 32]));
        memory.stats.local_bytes = memory.stats.local_bytes.max(kernel.frame_bytes.into());
        let threads = (context.launch.block.volume() as u32 - 32 * index).min(32);
        let lanes = ALL_LANES >> (32 - threads);
        if context.checks.uninitialised {
            self.local_shadow.reset(self.local.len(), lanes);
            if self.registers.shadow.has_suspects() {
                self.registers.shadow.reset(0, 0);
            }
            self.registers.shadow.grow(3 * context.program.bank_sizes.into_iter().fold(0, u32::max) as usize);
            kernel.unwritten.iter().for_each(|place| self.registers.shadow.unwrite(place.row(), lanes));
        }
        self.last_stores.clear();
        self.calls.clear();
        self.paths.start(kernel.entry, lanes, Frame { start: 0, end: kernel.frame_bytes });
    }

    pub(super) fn run(&mut self, memory: &mut Memory<'_>, skips: &mut Skips) -> Running<Pause> {
        self.swap_local(memory);
        let pause = self.take_turn(memory, skips);
        self.swap_local(memory);
        pause
    }

    fn swap_local(&mut self, memory: &mut Memory<'_>) {
        std::mem::swap(&mut self.local, &mut memory.local);
        std::mem::swap(&mut self.local_shadow, &mut memory.local_shadow);
    }

    fn take_turn(&mut self, memory: &mut Memory<'_>, skips: &mut Skips) -> Running<Pause> {
        let (program, max_steps) = (memory.context.program, memory.context.limits.max_steps);
        let deadline = max_steps.min(memory.steps + TURN_STEPS);
        memory.idle_polls = 0;
        loop {
            while let Some(path) = self.paths.ready.pop() {
                let Some(path) = self.follow(path, memory, skips, deadline)? else { continue };
                if memory.steps > max_steps {
                    let message = format!(
                        "the block reached the simulator's step limit of {max_steps}; this may be an endless loop"
                    );
                    let origin = program.blocks[path.block as usize].origin;
                    return Err(Stop::new(FaultKind::StepLimit, path.lanes, origin, message));
                }
                if memory.idle_polls > MAX_IDLE_POLLS {
                    self.paths.release_early();
                    self.paths.ready.insert(0, path);
                } else {
                    self.paths.ready.push(path);
                }
                return Ok(Pause::Yielded);
            }
            let live = self.paths.live();
            if live == 0 {
                return Ok(Pause::Ended);
            }
            if self.at_barrier.iter().fold(0, |lanes, path| lanes | path.lanes) == live {
                return self.arrival(program).map(Pause::Arrived);
            }
            self.complete_exchange(memory, skips)?;
            if self.paths.ready.is_empty() && !self.paths.release_early() {
                return Err(self.exchange.deadlock(program));
            }
        }
    }

    /// Runs a path until it splits, waits or ends. Returns it if it was interrupted instead.
    fn follow(
        &mut self,
        mut path: Path,
        memory: &mut Memory<'_>,
        skips: &mut Skips,
        deadline: u64,
    ) -> Running<Option<Path>> {
        let program = memory.context.program;
        let join = self.paths.join_of(path.scope);
        memory.frame = self.paths.scopes[path.scope].frame;
        while path.block != join {
            if memory.steps > deadline || memory.idle_polls > MAX_IDLE_POLLS {
                return Ok(Some(path));
            }
            let block = &program.blocks[path.block as usize];
            memory.stats.warp_instructions += u64::from(block.instructions);
            memory.steps += u64::from(block.steps);
            let ops = block.ops.start as usize..block.ops.end as usize;
            for (op, flow) in program.ops[ops.clone()].iter().zip(&program.flows[ops]) {
                if self.registers.shadow.has_suspects() {
                    Worlds::step(&mut self.registers, memory, op, flow, path.lanes)?;
                    continue;
                }
                let lanes =
                    path.lanes & (self.registers.predicates[op.guard.slot as usize] ^ op.guard.invert);
                match op.action {
                    _ if lanes == 0 => {}
                    Action::Compute(compute) => compute(&mut self.registers, op, lanes),
                    Action::Access(access) => access(&mut self.registers, memory, op, lanes)?,
                }
            }
            if self.registers.shadow.has_suspects() {
                self.registers.check_end(block, path.lanes)?;
            }
            if memory.context.checks.skipped_barriers && std::mem::take(&mut memory.has_stored) {
                self.last_stores.note(path.lanes, self.paths.outer_block(path));
            }
            if let Some(profiler) = &mut memory.profiler {
                profiler.end_block(path.block, |offset| self.paths.frame_owner(path.scope, offset));
            }
            path.block = match block.end {
                End::Continue => block.next,
                End::Branch(guard, target) => {
                    match path.lanes & (self.registers.predicates[guard.slot as usize] ^ guard.invert) {
                        0 => block.next,
                        taken if taken == path.lanes => target,
                        taken => {
                            memory.steps += DIVERGENCE_STEPS;
                            let scope = self.paths.diverge(path, block.join);
                            self.paths.ready.push(Path { block: target, lanes: taken, scope });
                            self.paths.ready.push(Path {
                                block: block.next,
                                lanes: path.lanes & !taken,
                                scope,
                            });
                            return Ok(None);
                        }
                    }
                }
                _ => return self.end_block(path, block, memory, skips).map(|()| None),
            };
        }
        self.paths.arrive(path.scope, path.lanes);
        Ok(None)
    }

    fn end_block(
        &mut self,
        path: Path,
        block: &Block,
        memory: &mut Memory<'_>,
        skips: &mut Skips,
    ) -> Running {
        let program = memory.context.program;
        if let End::Return { counts: true } | End::Exit { counts: true } = block.end {
            let count = u64::from(self.paths.is_first_to_end(path));
            memory.stats.warp_instructions += count;
            if let Some(profiler) = &mut memory.profiler {
                profiler.origins[block.origin as usize].warp_instructions += count;
            }
        }
        match &block.end {
            End::Table(index, targets) => self.jump_through_table(path, block, *index, targets)?,
            End::Call(call) => self.call(path, block, call, memory)?,
            End::Return { .. } => self.return_from(path, program),
            End::Exit { .. } => self.paths.exit(path),
            End::Trap => {
                return Err(Stop::new(
                    FaultKind::Trap,
                    path.lanes,
                    block.origin,
                    "the kernel ran `trap`".into(),
                ));
            }
            End::Barrier(_) => self.at_barrier.push(path),
            End::Collective(_) => {
                self.exchange.offer(program, &self.registers, path)?;
                self.complete_exchange(memory, skips)?;
            }
            End::Continue | End::Branch(..) => unreachable!("`follow` takes plain branches"),
        }
        Ok(())
    }

    fn jump_through_table(&mut self, path: Path, block: &Block, index: Slot, targets: &[BlockId]) -> Running {
        let indices = u32::source(&self.registers, index);
        let chosen = indices.map(|index| targets.get(index as usize).copied());
        let (mut remaining, mut scope) = (path.lanes, None);
        while remaining != 0 {
            let first = remaining.trailing_zeros() as usize;
            let Some(target) = chosen[first] else {
                let message = format!("`brx.idx` got index {} for {} targets", indices[first], targets.len());
                return Err(Stop::new(FaultKind::InvalidOperand, remaining, block.origin, message));
            };
            let lanes = remaining & mask_of(|lane| chosen[lane] == Some(target));
            let scope = *scope.get_or_insert_with(|| {
                if lanes == path.lanes { path.scope } else { self.paths.diverge(path, block.join) }
            });
            self.paths.ready.push(Path { block: target, lanes, scope });
            remaining &= !lanes;
        }
        Ok(())
    }

    fn arrival(&self, program: &Program) -> Running<Arrival> {
        let first = self.at_barrier[0];
        let operand =
            |slot, path: &Path| u32::get(&self.registers, slot, path.lanes.trailing_zeros() as usize);
        let (block, barrier) = barrier_at(program, &first);
        let (id, threads) = (operand(barrier.id, &first), barrier.threads.map(|slot| operand(slot, &first)));
        let stop = |kind, message| Err(Stop::new(kind, first.lanes, block.origin, message));
        if id as usize >= BARRIERS {
            return stop(
                FaultKind::InvalidOperand,
                format!("there is no barrier {id}; a block has {BARRIERS}"),
            );
        }
        if let Some(threads) = threads.filter(|threads| threads % 32 != 0) {
            return stop(
                FaultKind::InvalidOperand,
                format!("a barrier for {threads} threads: not a multiple of 32"),
            );
        }
        let (mut ayes, mut noes, mut waits) = (0, 0, false);
        for path in &self.at_barrier {
            let (other_block, other) = barrier_at(program, path);
            let line = program.origins[other_block.origin as usize].ptx_line;
            if operand(other.id, path) != id {
                let message =
                    format!("deadlock: the rest of the warp waits at another barrier, on PTX line {line}");
                return stop(FaultKind::Deadlock, message);
            }
            if path.block != first.block && (barrier.is_aligned || other.is_aligned) {
                let message = format!(
                    "an aligned barrier needs the whole warp at one instruction, but part of it is on PTX line {line}"
                );
                return stop(FaultKind::Deadlock, message);
            }
            waits |= other.waits;
            if let Some((_, _, vote)) = other.reduction {
                ayes += (path.lanes & self.registers.predicates[vote as usize]).count_ones();
                noes += (path.lanes & !self.registers.predicates[vote as usize]).count_ones();
            }
        }
        let (barrier, threads) = (id as usize, threads.filter(|&threads| threads != 0));
        Ok(Arrival { barrier, threads, waits, ayes, noes, lanes: first.lanes, origin: block.origin })
    }

    pub(super) fn leave_barrier(&mut self, program: &Program, tally: &Tally) {
        while let Some(path) = self.at_barrier.pop() {
            let (block, barrier) = barrier_at(program, &path);
            if let Some((kind, slot, _)) = barrier.reduction.filter(|_| self.registers.shadow.has_suspects())
            {
                let bank = if let Reduction::Count = kind { Bank::Narrow } else { Bank::Predicate };
                self.registers.shadow.clear(Place { bank, slot }.row(), path.lanes);
            }
            match barrier.reduction {
                Some((Reduction::Count, slot, _)) => {
                    u32::write(&mut self.registers, slot, path.lanes, &[tally.ayes; 32])
                }
                Some((Reduction::All, slot, _)) => {
                    bool::write(&mut self.registers, slot, path.lanes, &[tally.noes == 0; 32])
                }
                Some((Reduction::Any, slot, _)) => {
                    bool::write(&mut self.registers, slot, path.lanes, &[tally.ayes != 0; 32])
                }
                None => {}
            }
            self.paths.resume(Path { block: block.next, ..path });
        }
    }
}

fn barrier_at<'a>(program: &'a Program, path: &Path) -> (&'a Block, &'a Barrier) {
    let block = &program.blocks[path.block as usize];
    let End::Barrier(barrier) = &block.end else { unreachable!("the path waits at a barrier") };
    (block, barrier)
}
