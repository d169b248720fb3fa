//! The functions that a GPU's driver gives a kernel: `vprintf` and `__assertfail`.

use std::sync::PoisonError;

use crate::FaultKind;
use crate::error::{Running, Stop};
use crate::lanes::{Registers, Value, each_lane};
use crate::memory::Memory;
use crate::printf::{self, Arguments};
use crate::program::Op;

/// What a device holds until the host takes it. A GPU's buffer is far smaller, and drops the oldest.
const MAX_OUTPUT_BYTES: usize = 64 << 20;
/// What each byte that is read or printed is charged against the step limit.
const BYTE_STEPS: u64 = 8;

/// One lane's view of memory through generic addresses.
struct Reader<'m, 'a> {
    memory: &'m mut Memory<'a>,
    op: &'m Op,
    lane: usize,
    /// Where the arguments that have not been printed start.
    next: u64,
    taken: u32,
}

impl Arguments for Reader<'_, '_> {
    type Error = Box<Stop>;

    fn next(&mut self, size_bytes: u32) -> Running<u64> {
        let address = self.next.wrapping_add(self.next.wrapping_neg() % u64::from(size_bytes));
        (self.next, self.taken) = (address.wrapping_add(size_bytes.into()), self.taken + 1);
        self.memory.peek(self.op, self.lane, address, size_bytes)
    }

    fn string(&mut self, address: u64, max_bytes: usize) -> Running<Vec<u8>> {
        let mut bytes = Vec::new();
        while bytes.len() < max_bytes {
            match self.memory.peek(self.op, self.lane, address.wrapping_add(bytes.len() as u64), 1)? {
                0 => break,
                byte => bytes.push(byte as u8),
            }
        }
        self.memory.steps += BYTE_STEPS * (bytes.len() as u64 + 1);
        Ok(bytes)
    }

    fn refuse(&self, message: String) -> Box<Stop> {
        Stop::new(FaultKind::InvalidOperand, 1 << self.lane, self.op.origin, message)
    }
}

/// The slots are the format, the arguments and the result.
pub(crate) fn vprintf(registers: &mut Registers, memory: &mut Memory<'_>, op: &Op, mask: u32) -> Running {
    // So that the text is in the order of the blocks, and holds nothing from above a fault.
    memory.ticket.wait_for_lower_blocks()?;
    memory.has_outside_effects = true;
    let mut output = memory.context.output.lock().unwrap_or_else(PoisonError::into_inner);
    for lane in each_lane(mask) {
        let [format, next] = [0, 1].map(|index| u64::get(registers, op.slots[index], lane));
        if format == 0 {
            i32::set(registers, op.slots[2], lane, -1);
            continue;
        }
        let mut reader = Reader { memory, op, lane, next, taken: 0 };
        let format = reader.string(format, usize::MAX)?;
        let room = MAX_OUTPUT_BYTES.saturating_sub(output.len());
        let Some(text) = printf::format(&format, &mut reader, room)? else {
            let message = "the printed text is past the simulator's limit of 64 MiB".to_owned();
            return Err(Stop::new(FaultKind::Resources, 1 << lane, op.origin, message));
        };
        u32::set(registers, op.slots[2], lane, reader.taken);
        memory.steps += BYTE_STEPS * text.len() as u64;
        output.extend(text);
    }
    Ok(())
}

/// The slots are the condition's text, the file and the line.
pub(crate) fn fail_assertion(
    registers: &mut Registers,
    memory: &mut Memory<'_>,
    op: &Op,
    mask: u32,
) -> Running {
    const MAX_TEXT_BYTES: usize = 4096;
    let lane = mask.trailing_zeros() as usize;
    let mut reader = Reader { memory, op, lane, next: 0, taken: 0 };
    let mut text = |index: usize| {
        let bytes = reader.string(u64::get(registers, op.slots[index], lane), MAX_TEXT_BYTES);
        bytes.map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
    };
    let (condition, file, line) = (text(0)?, text(1)?, u32::get(registers, op.slots[2], lane));
    Err(Stop::new(
        FaultKind::Trap,
        mask,
        op.origin,
        format!("assertion `{condition}` failed at {file}:{line}"),
    ))
}
