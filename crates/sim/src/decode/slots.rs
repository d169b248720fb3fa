//! Gives registers, constants and intermediate values their slots.
//!
//! Compilers use a new virtual register for nearly every value, and a slot for each would not stay in
//! the cache. Most are written and then read within one basic block. Those *temporaries* share slots,
//! and since no path is ever interrupted inside a block, writing one need not spare the other lanes.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Decoder, control};
use crate::lanes::ALL_LANES;
use crate::program::{ALWAYS, Bank, Place, Preset, Slot};
use crate::syntax::{Function, Operand, Type};

pub(super) fn bank_of(ty: Type) -> Bank {
    match ty.bits() {
        1 => Bank::Predicate,
        ..=32 => Bank::Narrow,
        _ => Bank::Wide,
    }
}

/// The slots that all functions share.
#[derive(Default)]
pub(super) struct Pool {
    presets: FxHashMap<(Bank, Preset), Slot>,
    temporaries: FxHashSet<(Bank, Slot)>,
    free: [Vec<Slot>; 3],
    /// Those to free after the instruction at hand.
    scratch: Vec<Place>,
    pub(super) has_indirect_calls: bool,
}

/// For each temporary register, the index of the last instruction that mentions it.
#[derive(Default)]
pub(super) struct Lifetimes(Vec<Option<usize>>);

impl Lifetimes {
    pub(super) fn of(function: &Function, is_labelled: &[bool]) -> Self {
        const UNSEEN: usize = usize::MAX;
        let mut first_blocks = vec![UNSEEN; function.registers.len()];
        let mut last_uses = vec![None; function.registers.len()];
        let mut block = 0;
        for (index, instruction) in function.instructions.iter().enumerate() {
            let ends_block = control::ends_block(instruction.mnemonic());
            block += usize::from(is_labelled[index] || ends_block);
            // An instruction that ends a block may read its operands after other paths have run.
            let defines = instruction.guard.is_none() && !ends_block;
            // Backwards, so that sources come before the destination.
            for (position, operand) in instruction.operands.iter().enumerate().rev() {
                let is_definition = defines && position == 0 && !matches!(operand, Operand::Address(..));
                operand.each_leaf(&mut |leaf| {
                    let &Operand::Register(register) = leaf else { return };
                    let is_temporary = match first_blocks[register] {
                        UNSEEN => is_definition && function.registers[register].ty != Type::Pred,
                        first => first == block && last_uses[register].is_some(),
                    };
                    first_blocks[register] = block;
                    last_uses[register] = is_temporary.then_some(index);
                });
            }
            block += usize::from(ends_block);
        }
        for operand in function.params.iter().chain(&function.results) {
            if let &Operand::Register(register) = operand {
                last_uses[register] = None;
            }
        }
        Self(last_uses)
    }
}

impl Decoder<'_> {
    fn new_slot(&mut self, bank: Bank) -> Slot {
        let size = &mut self.program.bank_sizes[bank as usize];
        *size += 1;
        *size - 1
    }

    /// A slot of the function's own, which keeps its value across blocks and calls.
    pub(super) fn lasting(&mut self, bank: Bank) -> Slot {
        let slot = self.new_slot(bank);
        self.body.places.push(Place { bank, slot });
        slot
    }

    fn temporary(&mut self, bank: Bank) -> Slot {
        self.pool.free[bank as usize].pop().unwrap_or_else(|| {
            let slot = self.new_slot(bank);
            self.pool.temporaries.insert((bank, slot));
            slot
        })
    }

    /// A slot that is free again after the instruction at hand.
    pub(super) fn scratch(&mut self, bank: Bank) -> Slot {
        let slot = self.temporary(bank);
        self.pool.scratch.push(Place { bank, slot });
        slot
    }

    pub(super) fn preset(&mut self, bank: Bank, preset: Preset) -> Slot {
        if let Some(&slot) = self.pool.presets.get(&(bank, preset)) {
            return slot;
        }
        let slot = self.new_slot(bank);
        self.pool.presets.insert((bank, preset), slot);
        self.program.presets.push((Place { bank, slot }, preset));
        slot
    }

    pub(super) fn constant(&mut self, bank: Bank, bits: u64) -> Slot {
        let bits = match bank {
            Bank::Predicate if bits != 0 => ALL_LANES.into(),
            Bank::Narrow => bits & u64::from(u32::MAX),
            _ => bits,
        };
        self.preset(bank, Preset::Bits(bits))
    }

    /// The slot of a register; `half` is 1 for the upper half of a `.b128`.
    pub(super) fn register(&mut self, register: usize, half: usize) -> Slot {
        if let Some(place) = self.body.registers[register][half] {
            return place.slot;
        }
        let bank = bank_of(self.function.registers[register].ty);
        let slot =
            if self.body.lifetimes.0[register].is_some() { self.temporary(bank) } else { self.lasting(bank) };
        self.body.registers[register][half] = Some(Place { bank, slot });
        slot
    }

    /// The lanes of `destinations` that an operation of this instruction may overwrite besides its own.
    pub(super) fn spare_lanes(&self, bank: Bank, destinations: &[Slot]) -> u32 {
        let are_temporary = destinations.iter().all(|&slot| self.pool.temporaries.contains(&(bank, slot)));
        if are_temporary && bank != Bank::Predicate && self.guard.slot == ALWAYS { ALL_LANES } else { 0 }
    }

    pub(super) fn release_slots(&mut self, index: usize) {
        let Self { operands, body, pool, .. } = self;
        for operand in *operands {
            operand.each_leaf(&mut |leaf| {
                if let &Operand::Register(register) = leaf
                    && body.lifetimes.0[register] == Some(index)
                {
                    pool.scratch.extend(std::mem::take(&mut body.registers[register]).into_iter().flatten());
                }
            });
        }
        for Place { bank, slot } in pool.scratch.drain(..) {
            pool.free[bank as usize].push(slot);
        }
    }
}
