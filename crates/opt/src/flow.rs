//! The analyses of one function, computed when first asked for and shared between passes.

use std::cell::OnceCell;

use warpsmith_ir::analysis::{Cfg, DominatorTree, Loop, LoopForest, SlotUses};
use warpsmith_ir::{Block, EdgeId, Function, Module};

use crate::indexed::IndexedAccesses;

pub(crate) struct Flow {
    pub(crate) cfg: Cfg,
    tree: OnceCell<DominatorTree>,
    loops: OnceCell<LoopForest>,
    slot_uses: OnceCell<SlotUses>,
    indexed: OnceCell<IndexedAccesses>,
}

impl Flow {
    pub(crate) fn new(func: &Function) -> Self {
        Self {
            cfg: Cfg::new(func),
            tree: OnceCell::new(),
            loops: OnceCell::new(),
            slot_uses: OnceCell::new(),
            indexed: OnceCell::new(),
        }
    }

    #[inline]
    pub(crate) fn tree(&self) -> &DominatorTree {
        self.tree.get_or_init(|| DominatorTree::new(&self.cfg))
    }

    #[inline]
    pub(crate) fn loops(&self) -> &LoopForest {
        self.loops.get_or_init(|| LoopForest::new(&self.cfg, self.tree()))
    }

    /// A pass asks for this before it changes anything.
    pub(crate) fn slot_uses(&self, func: &Function) -> &SlotUses {
        self.slot_uses.get_or_init(|| SlotUses::new(func, &self.cfg))
    }

    /// The same holds for this.
    pub(crate) fn indexed(&self, func: &Function, module: &Module) -> &IndexedAccesses {
        self.indexed.get_or_init(|| IndexedAccesses::new(func, module, self, self.slot_uses(func)))
    }

    /// Forgets what depends on the instructions.
    pub(crate) fn code_changed(&mut self) {
        self.slot_uses.take();
        self.indexed.take();
    }

    /// The edges into `block` that come from earlier blocks, and those that close a cycle.
    pub(crate) fn entries_and_back_edges(&self, block: Block) -> (&[EdgeId], &[EdgeId]) {
        let preds = self.cfg.preds(block);
        preds.split_at(preds.partition_point(|pred| self.cfg.rank(pred.from) < self.cfg.rank(block)))
    }

    /// Does an edge into `block` close a cycle?
    pub(crate) fn heads_cycle(&self, block: Block) -> bool {
        self.cfg.preds(block).last().is_some_and(|pred| self.cfg.rank(pred.from) >= self.cfg.rank(block))
    }

    pub(crate) fn loop_headed_by(&self, block: Block) -> Option<Loop> {
        self.loops().innermost(block).filter(|&this| self.loops().header(this) == block)
    }
}
