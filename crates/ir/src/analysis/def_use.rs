//! Def-use chains, built when a pass needs them.

use cranelift_entity::EntityRef;

use super::Cfg;
use crate::{Block, EdgeId, Function, Inst, Value};

/// One use of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Use {
    /// An instruction's operand, with its index.
    Operand(Inst, u32),
    /// The condition, the selector or a result of the block's terminator.
    Terminator(Block),
    /// An edge's argument, with its index.
    Argument(EdgeId, u32),
}

/// The uses of every value and the block of every instruction, in reachable code. It goes stale with any change.
#[derive(Clone, Debug)]
pub struct DefUse {
    starts: Vec<u32>,
    uses: Vec<Use>,
    blocks: Vec<Block>,
}

impl DefUse {
    /// Builds the table in one walk.
    pub fn new(func: &Function, cfg: &Cfg) -> Self {
        let mut pairs = Vec::with_capacity(2 * func.inst_count());
        let mut blocks = vec![Block::ENTRY; func.inst_count()];
        for &block in cfg.order() {
            for &inst in func.insts(block) {
                blocks[inst.index()] = block;
                pairs.extend((0..).zip(func.args(inst)).map(|(i, arg)| (arg.index(), Use::Operand(inst, i))));
            }
            let terminator = func.terminator(block);
            pairs.extend(terminator.operands().iter().map(|value| (value.index(), Use::Terminator(block))));
            for (index, edge) in (0..).zip(terminator.edges()) {
                let id = EdgeId { from: block, index };
                pairs.extend((0..).zip(&edge.args).map(|(i, arg)| (arg.index(), Use::Argument(id, i))));
            }
        }
        let (starts, uses) = super::group(func.value_count(), &pairs);
        Self { starts, uses, blocks }
    }

    /// The value's uses, in reverse postorder of their blocks and in program order within one.
    #[inline]
    pub fn uses(&self, value: Value) -> &[Use] {
        match self.starts.get(value.index()..value.index() + 2) {
            Some(&[start, end]) => &self.uses[start as usize..end as usize],
            _ => &[],
        }
    }

    /// The block that holds an instruction.
    #[inline]
    pub fn block(&self, inst: Inst) -> Block {
        self.blocks[inst.index()]
    }

    /// The block in which a use happens; for an argument, the block that its edge leaves.
    #[inline]
    pub fn use_block(&self, user: Use) -> Block {
        match user {
            Use::Operand(inst, _) => self.block(inst),
            Use::Terminator(block) | Use::Argument(EdgeId { from: block, .. }, _) => block,
        }
    }
}
