//! Calls and returns.
//!
//! A lane only ever touches its own column of the registers and of local memory, so paths at
//! different depths of different calls do not disturb each other.

use super::paths::Path;
use super::warp::Warp;
use crate::checks::Doubts;
use crate::error::{Running, Stop};
use crate::lanes::{Registers, Row, Value, blend, mask_of};
use crate::memory::{Frame, MAX_LOCAL_BYTES, Memory, function_at};
use crate::program::{Block, BlockId, Call, End, Place, Program, Slot};
use crate::{FaultKind, JUNK};

/// What a call takes of the stack besides its variables. A GPU keeps the return address and saved
/// registers there, so it needs at least this.
const CALL_OVERHEAD_BYTES: u32 = 16;
/// Host memory for the registers that one warp's recursive calls have saved.
const MAX_SAVED_BYTES: usize = 256 << 20;

#[derive(Hash)]
pub(super) struct CallStack {
    /// For each function, the lanes that are inside it.
    active_lanes: Vec<u32>,
    in_transit: Vec<Row<u32>>,
    doubts_in_transit: Doubts,
}

/// One call that is under way.
#[derive(Hash)]
pub(super) struct Activation {
    pub(super) function: usize,
    call_block: BlockId,
    /// The `call_block` of the outermost call, which is the kernel's.
    pub(super) outer_block: BlockId,
    depth: u32,
    /// The lanes for which this call is recursive, and what the callee's registers held before.
    reentered: u32,
    saved: Registers,
    saved_doubts: Doubts,
    /// For this call and the calls around it.
    saved_bytes: usize,
}

impl CallStack {
    pub(super) fn new(program: &Program) -> Self {
        Self {
            active_lanes: vec![0; program.functions.len()],
            in_transit: Vec::new(),
            doubts_in_transit: Doubts::default(),
        }
    }

    pub(super) fn clear(&mut self) {
        self.active_lanes.fill(0);
    }

    fn pick_up(&mut self, registers: &Registers, slots: &[Slot], lanes: u32) {
        self.doubts_in_transit = registers.take_doubts(slots.iter().copied().map(Place::narrow), lanes);
        self.in_transit.clear();
        self.in_transit.extend(slots.iter().map(|&slot| registers.narrow[slot as usize]));
    }

    fn put_down(&self, registers: &mut Registers, slots: &[Slot], lanes: u32) {
        slots
            .iter()
            .zip(&self.in_transit)
            .for_each(|(&slot, row)| u32::write(registers, slot, lanes, &row.0));
        registers.put_doubts(slots.iter().copied().map(Place::narrow), lanes, &self.doubts_in_transit);
    }
}

impl Warp {
    pub(super) fn call(
        &mut self,
        path: Path,
        block: &Block,
        call: &Call,
        memory: &mut Memory<'_>,
    ) -> Running {
        let targets = *u64::source(&self.registers, call.target);
        let (mut remaining, mut scope) = (path.lanes, None);
        self.calls.pick_up(&self.registers, &call.arguments.slots, path.lanes);
        while remaining != 0 {
            let target = targets[remaining.trailing_zeros() as usize];
            let lanes = remaining & mask_of(|lane| targets[lane] == target);
            let scope = *scope.get_or_insert_with(|| {
                if lanes == path.lanes { path.scope } else { self.paths.diverge(path, block.next) }
            });
            self.enter(Path { lanes, scope, ..path }, call, target, memory)?;
            remaining &= !lanes;
        }
        Ok(())
    }

    fn enter(&mut self, path: Path, call: &Call, target: u64, memory: &mut Memory<'_>) -> Running {
        let (program, limits) = (memory.context.program, memory.context.limits);
        let block = &program.blocks[path.block as usize];
        let stop = |kind, message| Err(Stop::new(kind, path.lanes, block.origin, message));
        let Some(&function) = function_at(target).and_then(|index| program.function_ids.get(&index)) else {
            return stop(
                FaultKind::InvalidOperand,
                format!("call to {target:#x}, where no function has its body"),
            );
        };
        let callee = &program.functions[function];
        let name = &callee.name;
        let takes_results =
            call.results.sizes_bytes.is_empty() || call.results.sizes_bytes == callee.results.sizes_bytes;
        if call.arguments.sizes_bytes != callee.params.sizes_bytes || !takes_results {
            return stop(
                FaultKind::InvalidOperand,
                format!("this call does not match the parameters of `{name}`"),
            );
        }

        let caller = &self.paths.scopes[self.paths.scopes[path.scope].call];
        let (depth, saved_bytes) =
            caller.activation.as_ref().map_or((1, 0), |it| (it.depth + 1, it.saved_bytes));
        let start = caller.frame.end.next_multiple_of(callee.frame_align_bytes);
        let frame = if callee.frame_bytes == 0 {
            Frame { start: caller.frame.end, ..caller.frame }
        } else {
            Frame { start, end: start + callee.frame_bytes }
        };
        let reentered = self.calls.active_lanes[function] & path.lanes;
        let stack_bytes = u64::from(frame.end - program.functions[0].frame_bytes)
            + u64::from(depth) * u64::from(CALL_OVERHEAD_BYTES);
        if reentered != 0 && stack_bytes > limits.stack_bytes.into() {
            let limit = limits.stack_bytes;
            let message = format!(
                "stack overflow: {depth} calls deep, `{name}` is past the stack limit of {limit} bytes"
            );
            return Err(Stop::new(FaultKind::StackOverflow, reentered, block.origin, message));
        }
        if depth > limits.max_call_depth {
            let limit = limits.max_call_depth;
            return stop(
                FaultKind::Resources,
                format!("calling `{name}` is past the call depth limit of {limit}"),
            );
        }
        if frame.end > MAX_LOCAL_BYTES {
            let message = format!(
                "calling `{name}` is past a GPU's limit of {MAX_LOCAL_BYTES} local bytes for a thread"
            );
            return stop(FaultKind::Resources, message);
        }
        let saved = if reentered == 0 { Registers::default() } else { self.registers.save(&callee.places) };
        let saved_places = if reentered == 0 { &[][..] } else { &callee.places };
        let saved_doubts = self.registers.take_doubts(saved_places.iter().copied(), reentered);
        let saved_bytes = saved_bytes + saved.size_bytes() + saved_doubts.size_bytes();
        if saved_bytes > MAX_SAVED_BYTES {
            let message = format!(
                "calling `{name}` is past the simulator's limit of 256 MiB of saved registers for a warp"
            );
            return stop(FaultKind::Resources, message);
        }

        let rows = start as usize / 4..(start + callee.frame_bytes).div_ceil(4) as usize;
        memory.steps += (rows.len() + callee.params.slots.len() + saved.size_bytes() / 64) as u64;
        memory.local.resize(memory.local.len().max(rows.end), Row([JUNK; 32]));
        if memory.context.checks.uninitialised {
            memory.local_shadow.grow(rows.end);
            rows.clone().for_each(|row| memory.local_shadow.unwrite(row, path.lanes));
            callee.unwritten.iter().for_each(|place| self.registers.shadow.unwrite(place.row(), path.lanes));
        }
        memory.local[rows].iter_mut().for_each(|row| blend(&mut row.0, path.lanes, &[JUNK; 32]));
        memory.stats.local_bytes = memory.stats.local_bytes.max(frame.end.into());
        self.calls.active_lanes[function] |= path.lanes;
        self.calls.put_down(&mut self.registers, &callee.params.slots, path.lanes);
        let activation = Activation {
            function,
            call_block: path.block,
            outer_block: self.paths.outer_block(path),
            depth,
            reentered,
            saved,
            saved_doubts,
            saved_bytes,
        };
        let scope = self.paths.open_call(Path { block: block.next, ..path }, frame, activation);
        self.paths.ready.push(Path { block: callee.entry, lanes: path.lanes, scope });
        Ok(())
    }

    pub(super) fn return_from(&mut self, path: Path, program: &Program) {
        let scope = self.paths.scopes[path.scope].call;
        let Some(activation) = &self.paths.scopes[scope].activation else { return self.paths.exit(path) };
        let callee = &program.functions[activation.function];
        let End::Call(call) = &program.blocks[activation.call_block as usize].end else {
            unreachable!("an activation comes from a call")
        };
        self.calls.pick_up(&self.registers, &callee.results.slots, path.lanes);
        if activation.reentered != 0 {
            self.registers.restore(&callee.places, &activation.saved, path.lanes);
            self.registers.put_doubts(callee.places.iter().copied(), path.lanes, &activation.saved_doubts);
        }
        self.calls.put_down(&mut self.registers, &call.results.slots, path.lanes);
        self.calls.active_lanes[activation.function] &= !path.lanes | activation.reentered;
        self.paths.unwind(path, scope);
        self.paths.arrive(scope, path.lanes);
    }
}
