//! Shuffles, votes and the other instructions in which the lanes of a member mask meet.
//!
//! From sm_70 on the members may come from different branches and even different instructions of one
//! kind. So each path offers its values and waits; lanes go on once all their live members have offered.

use super::paths::{Path, Paths};
use crate::error::{Running, Stop};
use crate::lanes::{LANES, Registers, Value, blend, each_lane, has_lane, mask_of, per_lane};
use crate::program::{Bank, Block, Collective, CollectiveKind, End, Program};
use crate::{FaultKind, JUNK};

#[derive(Default)]
pub(super) struct Exchange {
    /// Each of these is at the block that ends in its instruction.
    waiting: Vec<Path>,
    values: [u64; LANES],
    members: [u32; LANES],
}

fn collective_at<'a>(program: &'a Program, path: &Path) -> (&'a Block, &'a Collective) {
    let block = &program.blocks[path.block as usize];
    let End::Collective(collective) = &block.end else { unreachable!("the path waits at a collective") };
    (block, collective)
}

impl Exchange {
    pub(super) fn offer(&mut self, program: &Program, registers: &Registers, path: Path) -> Running {
        let (block, &Collective { members, value, .. }) = collective_at(program, &path);
        let members = u32::source(registers, members);
        let outsiders = path.lanes & mask_of(|lane| !has_lane(members[lane], lane));
        if let Some(lane) = each_lane(outsiders).next() {
            let message = format!("lane {lane} is not in its own member mask {:#010x}", members[lane]);
            return Err(Stop::new(FaultKind::InvalidOperand, outsiders, block.origin, message));
        }
        let values = match value.bank {
            Bank::Predicate => per_lane(|lane| bool::get(registers, value.slot, lane).into()),
            Bank::Narrow => u32::source(registers, value.slot).map(u64::from),
            Bank::Wide => *u64::source(registers, value.slot),
        };
        blend(&mut self.values, path.lanes, &values);
        blend(&mut self.members, path.lanes, members);
        self.waiting.push(path);
        Ok(())
    }

    /// Gives their results to the lanes whose members have all come, and lets them go on.
    pub(super) fn complete(&mut self, program: &Program, registers: &mut Registers, paths: &mut Paths) {
        let (live, mut done) = (paths.live(), 0);
        for path in &self.waiting {
            let (block, collective) = collective_at(program, path);
            let peers =
                self.waiting.iter().filter(|other| collective_at(program, other).1.kind == collective.kind);
            let present = peers.fold(0, |lanes, other| lanes | other.lanes);
            let lanes = path.lanes & mask_of(|lane| self.members[lane] & live & !present == 0);
            if lanes == 0 {
                continue;
            }
            // Lanes with one mask get one answer from a vote or a reduction.
            let mut last = None;
            for lane in each_lane(lanes) {
                let members = self.members[lane] & live;
                let (result, predicate) = match (self.own_answer(collective, registers, lane, members), last)
                {
                    (Some(answer), _) => answer,
                    (None, Some((same, answer))) if same == members => answer,
                    (None, _) => last.insert((members, self.common_answer(collective.kind, members))).1,
                };
                collective.result.inspect(|&slot| u32::set(registers, slot, lane, result));
                collective.predicate.inspect(|&slot| bool::set(registers, slot, lane, predicate));
            }
            paths.resume(Path { block: block.next, lanes, scope: path.scope });
            done |= lanes;
        }
        self.waiting.retain_mut(|path| {
            path.lanes &= !done;
            path.lanes != 0
        });
    }

    /// The answer of an instruction that gives each lane its own.
    fn own_answer(
        &self,
        it: &Collective,
        registers: &Registers,
        lane: usize,
        members: u32,
    ) -> Option<(u32, bool)> {
        use CollectiveKind::*;
        if it.kind == MatchAny {
            return Some((members & mask_of(|other| self.values[other] == self.values[lane]), false));
        }
        if !matches!(it.kind, ShuffleUp | ShuffleDown | ShuffleButterfly | ShuffleIndex) {
            return None;
        }
        let [operand, bounds] = it.selectors.map(|slot| i32::get(registers, slot, lane));
        let (own, operand, segment) = (lane as i32, operand & 31, bounds >> 8 & 31);
        let bound = own & segment | bounds & 31 & !segment;
        let source = match it.kind {
            ShuffleUp => own - operand,
            ShuffleDown => own + operand,
            ShuffleButterfly => own ^ operand,
            _ => own & segment | operand & !segment,
        };
        let in_range = if it.kind == ShuffleUp { source >= bound } else { source <= bound };
        let source = if in_range { source as usize } else { lane };
        Some((if has_lane(members, source) { self.values[source] as u32 } else { JUNK }, in_range))
    }

    fn common_answer(&self, kind: CollectiveKind, members: u32) -> (u32, bool) {
        use CollectiveKind::*;
        let ayes = members & mask_of(|lane| self.values[lane] != 0);
        let reduce = |combine: fn(u32, u32) -> u32| {
            (each_lane(members).map(|lane| self.values[lane] as u32).reduce(combine).unwrap_or(0), false)
        };
        match kind {
            VoteAll => (0, ayes == members),
            VoteAny => (0, ayes != 0),
            VoteUniform => (0, ayes == 0 || ayes == members),
            Ballot => (ayes, false),
            MatchAll => {
                let first = self.values[members.trailing_zeros() as usize];
                let is_same = each_lane(members).all(|lane| self.values[lane] == first);
                (if is_same { members } else { 0 }, is_same)
            }
            Sum => reduce(u32::wrapping_add),
            And => reduce(|a, b| a & b),
            Or => reduce(|a, b| a | b),
            Xor => reduce(|a, b| a ^ b),
            Min { signed: false } => reduce(u32::min),
            Max { signed: false } => reduce(u32::max),
            Min { signed: true } => reduce(|a, b| (a as i32).min(b as i32) as u32),
            Max { signed: true } => reduce(|a, b| (a as i32).max(b as i32) as u32),
            Sync | ShuffleUp | ShuffleDown | ShuffleButterfly | ShuffleIndex | MatchAny => (0, false),
        }
    }

    pub(super) fn deadlock(&self, program: &Program) -> Box<Stop> {
        let path = self.waiting.first().expect("lanes that neither run nor wait at a barrier wait here");
        let members = self.members[path.lanes.trailing_zeros() as usize];
        let message =
            format!("deadlock: some lanes of the member mask {members:#010x} never reach this instruction");
        Stop::new(FaultKind::Deadlock, path.lanes, collective_at(program, path).0.origin, message)
    }
}
