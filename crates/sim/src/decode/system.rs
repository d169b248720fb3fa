//! What a GPU and its driver provide besides instructions: special registers, clocks and system calls.

use super::slots::bank_of;
use super::{Decoder, convert};
use crate::error::Running;
use crate::lanes::{LANES, Registers, Value, each_lane};
use crate::memory::Memory;
use crate::program::{Action, Bank, Flow, FlowKind, Op, Preset, Role, Slot, Special, Words};
use crate::syntax::{Parsed, Type};
use crate::system_calls;

fn preset_register(name: &str) -> Option<Preset> {
    let (name, axis) = name.split_once('.').unwrap_or((name, ""));
    Some(Preset::Special(match (name, ["x", "y", "z", ""].iter().position(|&known| known == axis)?) {
        ("%tid", axis @ ..3) => Special::Thread(axis),
        ("%ntid", axis @ ..3) => Special::BlockSize(axis),
        ("%ctaid", axis @ ..3) => Special::Block(axis),
        ("%nctaid", axis @ ..3) => Special::GridSize(axis),
        ("%laneid", 3) => Special::Lane,
        ("%warpid", 3) => Special::Warp,
        ("%lanemask_lt", 3) => Special::LaneMask([true, false, false]),
        ("%lanemask_le", 3) => Special::LaneMask([true, true, false]),
        ("%lanemask_eq", 3) => Special::LaneMask([false, true, false]),
        ("%lanemask_ge", 3) => Special::LaneMask([false, true, true]),
        ("%lanemask_gt", 3) => Special::LaneMask([false, false, true]),
        ("%dynamic_smem_size", 3) => Special::DynamicSharedBytes,
        ("%total_smem_size", 3) => Special::TotalSharedBytes,
        // The simulated card has one multiprocessor, with room for 64 warps.
        ("%smid", 3) => return Some(Preset::Bits(0)),
        ("%nsmid", 3) => return Some(Preset::Bits(1)),
        ("%nwarpid", 3) => return Some(Preset::Bits(64)),
        _ => return None,
    }))
}

/// Cycles and nanoseconds are the same count: the block's steps and sleeps so far. It rises with each reading.
fn read_clock(registers: &mut Registers, memory: &mut Memory<'_>, op: &Op, mask: u32) -> Running {
    memory.has_outside_effects = true;
    memory.extra_ticks = memory.extra_ticks.wrapping_add(1);
    u64::write(registers, op.slots[0], mask, &[memory.steps.wrapping_add(memory.extra_ticks); LANES]);
    Ok(())
}

fn sleep(registers: &mut Registers, memory: &mut Memory<'_>, op: &Op, mask: u32) -> Running {
    /// The ISA's longest sleep, which is a millisecond.
    const MAX_NANOSECONDS: u32 = 1_000_000;
    let longest = each_lane(mask).map(|lane| u32::get(registers, op.slots[0], lane)).max().unwrap_or(0);
    memory.extra_ticks = memory.extra_ticks.wrapping_add(longest.min(MAX_NANOSECONDS).into());
    memory.idle_polls += 1;
    Ok(())
}

impl Decoder<'_> {
    /// The slot of a special register, or `None` if the simulator has none of this name.
    pub(super) fn special_register(&mut self, name: &str, ty: Type) -> Option<Parsed<Slot>> {
        let (slot, bank) = match name {
            "%gridid" => (self.preset(bank_of(ty), Preset::LaunchNumber), bank_of(ty).max(Bank::Narrow)),
            "%clock64" | "%globaltimer" => (self.clock(), Bank::Wide),
            "%clock" | "%globaltimer_lo" | "%clock_hi" | "%globaltimer_hi" => {
                let word = if name.ends_with("_hi") { convert::high_word() } else { convert::truncate() };
                let clock = self.clock();
                (self.compute(word, &[clock], 0), Bank::Narrow)
            }
            _ => (self.preset(Bank::Narrow, preset_register(name)?), Bank::Narrow),
        };
        let bits = if bank == Bank::Wide { 64 } else { 32 };
        Some(if bank == bank_of(ty) {
            Ok(slot)
        } else {
            Err(self.error(format!("`{name}` holds {bits} bits")))
        })
    }

    fn clock(&mut self) -> Slot {
        let slot = self.scratch(Bank::Wide);
        self.push(
            self.op(Action::Access(read_clock), &[slot]),
            Flow::new(FlowKind::Plain, [Role::Write(Bank::Wide)]),
            1,
        );
        slot
    }

    pub(super) fn nanosleep(&mut self) -> Parsed {
        if self.ty()? != Type::U32 {
            return Err(self.unsupported());
        }
        let duration = self.source(&self.arity(1)?[0], Type::U32)?;
        self.push(
            self.op(Action::Access(sleep), &[duration]),
            Flow::new(FlowKind::Plain, [Role::Read(Bank::Narrow)]),
            8,
        );
        Ok(())
    }

    /// The parameters of a function that the driver provides.
    pub(super) fn system_call_types(name: &str) -> Option<&'static [Type]> {
        match name {
            "vprintf" => Some(&[Type::B64; 2]),
            "__assertfail" => Some(&[Type::B64, Type::B64, Type::B32, Type::B64, Type::B64]),
            _ => None,
        }
    }

    pub(super) fn system_call(&mut self, name: &str, arguments: &Words, results: &Words) -> Parsed {
        let (types, prints) = (Self::system_call_types(name).unwrap_or_default(), name == "vprintf");
        let takes_results = results.slots.is_empty() || prints && results.sizes_bytes == [4];
        if !types.iter().map(|ty| ty.bytes()).eq(arguments.sizes_bytes.iter().copied()) || !takes_results {
            return Err(self.error(format!("this call does not match the parameters of `{name}`")));
        }
        let mut slots: Vec<_> = arguments
            .values()
            .take(3)
            .map(
                |words| {
                    if let [word] = *words { word } else { self.compute(convert::join_words(), words, 0) }
                },
            )
            .collect();
        if prints {
            slots.push(results.slots.first().copied().unwrap_or_else(|| self.scratch(Bank::Narrow)));
        }
        let run = if prints { system_calls::vprintf } else { system_calls::fail_assertion };
        let last = if prints { Role::Write(Bank::Narrow) } else { Role::Read(Bank::Narrow) };
        let flow = Flow::new(FlowKind::Plain, [Role::Read(Bank::Wide), Role::Read(Bank::Wide), last]);
        self.push(self.op(Action::Access(run), &slots), flow, 1);
        Ok(())
    }
}
