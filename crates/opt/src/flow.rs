//! The control-flow analyses of one function, computed when first asked for and shared between passes.

use std::cell::OnceCell;

use warpsmith_ir::analysis::{Cfg, DominatorTree, Loop, LoopForest};
use warpsmith_ir::{Block, EdgeId, Function};

pub(crate) struct Flow {
    pub(crate) cfg: Cfg,
    pub(crate) tree: DominatorTree,
    loops: OnceCell<LoopForest>,
}

impl Flow {
    pub(crate) fn new(func: &Function) -> Self {
        let cfg = Cfg::new(func);
        Self { tree: DominatorTree::new(func, &cfg), cfg, loops: OnceCell::new() }
    }

    pub(crate) fn loops(&self) -> &LoopForest {
        self.loops.get_or_init(|| LoopForest::new(&self.cfg, &self.tree))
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
