//! Where in a function the bytes of a slot matter, for slots that nothing but indexing and copying keeps in memory.

use warpsmith_ir::analysis::SlotUses;
use warpsmith_ir::{Block, EntityRef, Function, Inst, Op, Slot};

use crate::flow::Flow;

/// What an instruction does to one slot.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Touch {
    pub(crate) reads: bool,
    pub(crate) writes: bool,
    /// It leaves none of the old bytes: a lifetime marker, or a write of the whole slot.
    pub(crate) replaces: bool,
}

impl Touch {
    pub(crate) fn of(func: &Function, uses: &SlotUses, inst: Inst, slot: Slot) -> Self {
        let args = func.args(inst);
        let is_ours = |operand: usize| uses.pointee(args[operand]).slot() == Some(slot);
        let is_whole = || func.as_const(args[2]) == Some(func.slot(slot).size_bytes.into());
        match func.op(inst) {
            Op::LifetimeStart(marked) | Op::LifetimeEnd(marked) => {
                Self { replaces: marked == slot, ..Self::default() }
            }
            Op::Load(_) => Self { reads: is_ours(0), ..Self::default() },
            Op::Store(_) => Self { writes: is_ours(0), ..Self::default() },
            Op::MemSet(_) => Self { reads: false, writes: is_ours(0), replaces: is_ours(0) && is_whole() },
            Op::MemCopy(_) | Op::MemMove(_) => {
                Self { reads: is_ours(1), writes: is_ours(0), replaces: is_ours(0) && is_whole() }
            }
            _ => Self::default(),
        }
    }

    /// Whether the slot is live before the instruction, given whether it is after it.
    pub(crate) fn live_before(self, live_after: bool) -> bool {
        self.reads || live_after && !self.replaces
    }
}

/// The blocks that access or mark each slot, in reverse postorder.
pub(crate) fn blocks_by_slot(func: &Function, flow: &Flow, uses: &SlotUses) -> Vec<Vec<Block>> {
    let mut blocks = vec![Vec::new(); func.slots().len()];
    for &block in flow.cfg.order() {
        for &inst in func.insts(block) {
            let marked = if let Op::LifetimeStart(slot) | Op::LifetimeEnd(slot) = func.op(inst) {
                Some(slot)
            } else {
                None
            };
            let pointers = if func.op(inst) == Op::PtrAdd { &[] } else { func.args(inst) };
            for slot in pointers.iter().filter_map(|&arg| uses.pointee(arg).slot()).chain(marked) {
                let list: &mut Vec<Block> = &mut blocks[slot.index()];
                if list.last() != Some(&block) {
                    list.push(block);
                }
            }
        }
    }
    blocks
}

/// The blocks at whose end a slot is live: some path from there reads it before it is replaced.
pub(crate) struct Liveness {
    pub(crate) at_end: rustc_hash::FxHashSet<Block>,
}

impl Liveness {
    /// `touching` holds the blocks that access or mark the slot.
    pub(crate) fn new(func: &Function, flow: &Flow, uses: &SlotUses, slot: Slot, touching: &[Block]) -> Self {
        let (mut pending, mut stops) = (Vec::new(), rustc_hash::FxHashSet::default());
        for &block in touching {
            let mut touches = func.insts(block).iter().map(|&inst| Touch::of(func, uses, inst, slot));
            if let Some(first) = touches.find(|touch| touch.reads || touch.replaces) {
                stops.insert(block);
                pending.extend(first.reads.then_some(block));
            }
        }
        let mut at_end = rustc_hash::FxHashSet::default();
        while let Some(block) = pending.pop() {
            let preds = flow.cfg.preds(block).iter().map(|pred| pred.from);
            pending.extend(preds.filter(|&pred| at_end.insert(pred) && !stops.contains(&pred)));
        }
        Self { at_end }
    }

    /// May the slot be read before anything has replaced all of it, since the entry or a lifetime marker?
    pub(crate) fn may_read_undefined(
        &self,
        func: &Function,
        uses: &SlotUses,
        slot: Slot,
        touching: &[Block],
    ) -> bool {
        touching.iter().chain([&Block::ENTRY]).any(|&block| {
            let mut is_live = self.at_end.contains(&block);
            for &inst in func.insts(block).iter().rev() {
                let touch = Touch::of(func, uses, inst, slot);
                if is_live && touch.replaces && !touch.writes {
                    return true;
                }
                is_live = touch.live_before(is_live);
            }
            is_live && block == Block::ENTRY
        })
    }
}
