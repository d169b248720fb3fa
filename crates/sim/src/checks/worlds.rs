//! Runs operations in the other worlds of a [`Shadow`](super::Shadow), where a register is suspect.
//!
//! A warp with no suspect register does not come here at all.

use super::Others;
use crate::FaultKind;
use crate::error::{Running, Stop};
use crate::lanes::{LANES, Registers, each_lane, has_lane};
use crate::memory::Memory;
use crate::program::{Action, Bank, Block, CARRY, Compute, End, Flow, FlowKind, Op, Place, Role};

/// Where [`Worlds`] keeps an operation's operands: in each bank, past the predicates with a fixed meaning.
const OPERAND_SLOTS: [u32; 5] = [2, 3, 4, 5, 6];

/// The suspect values of some registers, set aside. Each has its position in the list of those registers.
#[derive(Default, Hash)]
pub(crate) struct Doubts(Vec<(usize, u32, [Others; LANES])>);

impl Doubts {
    pub(crate) fn size_bytes(&self) -> usize {
        size_of_val(&*self.0)
    }
}

impl Registers {
    #[inline(always)]
    pub(crate) fn suspects(&self, place: Place) -> u32 {
        self.shadow.suspects(place.row())
    }

    #[inline]
    pub(crate) fn others(&self, place: Place, lane: usize) -> Others {
        let ones = [1, u32::MAX.into(), u64::MAX][place.bank as usize];
        self.shadow.get(place.row(), lane, self.bits(place, lane), ones)
    }

    /// The real value must be in place.
    #[inline]
    pub(crate) fn set_others(&mut self, place: Place, lane: usize, others: Others) {
        self.shadow.set(place.row(), lane, self.bits(place, lane), others);
    }

    pub(crate) fn take_doubts(&self, places: impl Iterator<Item = Place>, lanes: u32) -> Doubts {
        if !self.shadow.has_suspects() {
            return Doubts::default();
        }
        let suspects = places.enumerate().filter(|&(_, place)| self.suspects(place) & lanes != 0);
        let doubt = |(index, place)| {
            (index, self.suspects(place), std::array::from_fn(|lane| self.others(place, lane)))
        };
        Doubts(suspects.map(doubt).collect())
    }

    /// Puts `doubts` on registers that have just got the real values that go with them.
    pub(crate) fn put_doubts(&mut self, places: impl Iterator<Item = Place>, lanes: u32, doubts: &Doubts) {
        if !self.shadow.has_suspects() && doubts.0.is_empty() {
            return;
        }
        let mut doubts = doubts.0.iter().peekable();
        for (index, place) in places.enumerate() {
            self.shadow.clear(place.row(), lanes);
            if let Some((_, suspects, values)) = doubts.next_if(|doubt| doubt.0 == index) {
                each_lane(suspects & lanes).for_each(|lane| self.set_others(place, lane, values[lane]));
            }
        }
    }

    #[inline(always)]
    fn require_known(&self, place: Place, lanes: u32, origin: u32, what: &str) -> Running {
        match self.suspects(place) & lanes {
            0 => Ok(()),
            lanes => Err(uninitialised(lanes, origin, what)),
        }
    }

    /// Checks the operand that says where the lanes go, or whom they wait for.
    pub(crate) fn check_end(&self, block: &Block, lanes: u32) -> Running {
        let (bank, slot, what) = match &block.end {
            End::Branch(guard, _) => (Bank::Predicate, guard.slot, "a branch"),
            End::Table(index, _) => (Bank::Narrow, *index, "a branch"),
            End::Call(call) => (Bank::Wide, call.target, "which function is called"),
            End::Barrier(barrier) => (Bank::Narrow, barrier.id, "a barrier's number"),
            End::Collective(collective) => (Bank::Narrow, collective.members, "a member mask"),
            End::Continue | End::Return { .. } | End::Exit { .. } | End::Trap => return Ok(()),
        };
        self.require_known(Place { bank, slot }, lanes, block.origin, what)
    }
}

#[cold]
fn uninitialised(lanes: u32, origin: u32, what: &str) -> Box<Stop> {
    Stop::new(FaultKind::Uninitialised, lanes, origin, format!("an uninitialised value decides {what}"))
}

/// A small register file for each of the other worlds.
pub(crate) struct Worlds([Registers; 2]);

impl Worlds {
    pub(crate) fn new() -> Self {
        Self([(); 2].map(|()| Registers::new([OPERAND_SLOTS[4] + 1; 3])))
    }

    /// Runs `op` for the lanes of a path, and keeps the shadow of the registers up to date.
    #[inline(never)]
    pub(crate) fn step(
        registers: &mut Registers,
        memory: &mut Memory<'_>,
        op: &Op,
        flow: &Flow,
        path: u32,
    ) -> Running {
        let guard = Place { bank: Bank::Predicate, slot: op.guard.slot };
        let lanes = path & (registers.predicates[guard.slot as usize] ^ op.guard.invert);
        match op.action {
            Action::Compute(compute) => {
                let mut suspects = registers.suspects(guard) & path;
                flow.each_read(op, |place| suspects |= registers.suspects(place) & lanes);
                if suspects != 0 {
                    memory.scratch.worlds.compute(registers, compute, op, flow, path);
                } else if lanes != 0 {
                    compute(registers, op, lanes);
                    flow.each_write(op, |place| registers.shadow.clear(place.row(), lanes | op.spare_lanes));
                }
            }
            Action::Access(access) => {
                registers.require_known(guard, path, op.origin, "whether an instruction runs")?;
                if flow.kind == FlowKind::Memory {
                    registers.require_known(Place::wide(op.slots[0]), lanes, op.origin, "an address")?;
                } else {
                    flow.each_write(op, |place| registers.shadow.clear(place.row(), lanes));
                }
                if lanes != 0 {
                    access(registers, memory, op, lanes)?;
                }
            }
        }
        Ok(())
    }

    fn compute(&mut self, registers: &mut Registers, compute: Compute, op: &Op, flow: &Flow, path: u32) {
        let guard = Place { bank: Bank::Predicate, slot: op.guard.slot };
        let carry = Place { bank: Bank::Predicate, slot: CARRY };
        let copy = Op { slots: OPERAND_SLOTS, spare_lanes: 0, ..*op };
        let lanes = path & (registers.predicates[guard.slot as usize] ^ op.guard.invert);
        // Where the guard is suspect, the destination's old value is an input too.
        let undecided = registers.suspects(guard) & path;
        let touched = lanes | undecided;
        let mut bring = |from: Place, to: Place| {
            self.0.iter_mut().for_each(|world| world.copy_from(to, registers, from));
            for lane in each_lane(registers.suspects(from) & touched) {
                let others = registers.others(from, lane);
                self.0.iter_mut().zip(others).for_each(|(world, bits)| world.set_bits(to, lane, bits));
            }
        };
        for ((role, from), to) in flow.roles.into_iter().zip(op.slots).zip(OPERAND_SLOTS) {
            match role {
                Role::Write(_) if undecided == 0 => {}
                Role::Read(bank) | Role::Write(bank) => {
                    bring(Place { bank, slot: from }, Place { bank, slot: to })
                }
                Role::Unused => {}
            }
        }
        if let FlowKind::Carry { .. } = flow.kind {
            bring(carry, carry);
        }
        for (index, world) in self.0.iter_mut().enumerate() {
            let runs = |&lane: &usize| registers.others(guard, lane)[index] != u64::from(op.guard.invert & 1);
            let extra = each_lane(undecided).filter(runs).fold(0, |mask, lane| mask | 1 << lane);
            compute(world, &copy, lanes & !undecided | extra);
        }
        compute(registers, op, lanes);
        if let FlowKind::Equality { ones } = flow.kind {
            self.doubt_equality(registers, op, flow, lanes & !undecided, ones);
        }
        let mut results = [carry; 2];
        let mut count = 0;
        flow.each_write(&copy, |place| (results[count], count) = (place, count + 1));
        let mut results = results.into_iter();
        flow.each_write(op, |place| {
            let from = results.next().expect("an operation has at most two results");
            registers.shadow.clear(place.row(), touched | op.spare_lanes);
            let differs =
                self.0.iter().fold(0, |mask, world| mask | world.differing_lanes(from, registers, place));
            for lane in each_lane(differs & touched) {
                registers.set_others(place, lane, [self.0[0].bits(from, lane), self.0[1].bits(from, lane)]);
            }
        });
    }

    /// `x == 5` is false for junk, zeros and ones alike. So where the two sides differ only in bits that
    /// vary from world to world, one world is given the other answer.
    fn doubt_equality(&mut self, registers: &Registers, op: &Op, flow: &Flow, lanes: u32, ones: u64) {
        let Role::Read(bank) = flow.roles[1] else { return };
        let difference = |registers: &Registers, slots: [u32; 5], lane| {
            (registers.bits(Place { bank, slot: slots[1] }, lane)
                ^ registers.bits(Place { bank, slot: slots[2] }, lane))
                & ones
        };
        for lane in each_lane(lanes) {
            let real = difference(registers, op.slots, lane);
            let varying =
                self.0.iter().fold(0, |bits, world| bits | real ^ difference(world, OPERAND_SLOTS, lane));
            let answer = has_lane(registers.predicates[op.slots[0] as usize], lane);
            let agrees =
                |world: &Registers| has_lane(world.predicates[OPERAND_SLOTS[0] as usize], lane) == answer;
            if varying != 0 && real & !varying == 0 && self.0.iter().all(agrees) {
                self.0[1].predicates[OPERAND_SLOTS[0] as usize] ^= 1 << lane;
            }
        }
    }
}
