//! Counts of what promotion removes and adds.

use warpsmith_ir::analysis::reverse_postorder;
use warpsmith_ir::{Def, EntityRef, Module, Op};

/// What the reachable blocks of a module's functions hold.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Statistics {
    /// Slots whose address is used.
    pub slots: usize,
    /// Loads, of any memory.
    pub loads: usize,
    /// Stores, to any memory.
    pub stores: usize,
    /// Block parameters, the entry blocks' left out.
    pub block_params: usize,
}

impl Statistics {
    /// Counts them.
    pub fn of(module: &Module) -> Self {
        let mut counts = Self::default();
        for func in module.functions.values() {
            let mut is_used = vec![false; func.slots().len()];
            for (rank, block) in reverse_postorder(func).into_iter().enumerate() {
                counts.block_params += if rank == 0 { 0 } else { func.params(block).len() };
                let ops = || func.insts(block).iter().map(|&inst| func.op(inst));
                counts.loads += ops().filter(|op| matches!(op, Op::Load(_))).count();
                counts.stores += ops().filter(|op| matches!(op, Op::Store(_))).count();
                let operands = func.insts(block).iter().flat_map(|&inst| func.args(inst)).copied();
                for value in operands.chain(func.terminator(block).uses()) {
                    if let Def::Slot(slot) = func.def(value) {
                        is_used[slot.index()] = true;
                    }
                }
            }
            counts.slots += is_used.iter().filter(|&&is_used| is_used).count();
        }
        counts
    }
}
