//! Turns a function's calls of itself, whose results it returns at once, into a loop.

use warpsmith_ir::{Block, Edge, FuncId, Function, Op, Terminator, Value};

use crate::copy::block_like;
use crate::flow::Flow;
use crate::pass::Changed;

pub(crate) fn loop_tail_calls(id: FuncId, func: &mut Function, flow: &Flow) -> Changed {
    let sites: Vec<Block> =
        flow.cfg.order().iter().copied().filter(|&block| ends_in_tail_call(id, func, block)).collect();
    // The callee may be given a slot of this call, which the next iteration would reuse.
    let uses_slot = |&block: &Block| {
        let mut operands = func
            .insts(block)
            .iter()
            .flat_map(|&inst| func.args(inst))
            .copied()
            .chain(func.terminator(block).uses());
        operands.any(|value| matches!(func.def(value), warpsmith_ir::Def::Slot(_)))
    };
    if sites.is_empty() || sites[0] == Block::ENTRY || flow.cfg.order().iter().any(uses_slot) {
        return Changed::Nothing;
    }
    let (header, params) = block_like(func, Block::ENTRY);
    for block in sites {
        let Some(call) = func.insts_mut(block).pop() else { continue };
        func.set_terminator(block, Terminator::Jump(Edge::new(header, func.args(call))), func.loc(call));
    }
    *func.insts_mut(header) = std::mem::take(func.insts_mut(Block::ENTRY));
    let terminator = std::mem::take(func.terminator_mut(Block::ENTRY));
    func.set_terminator(header, terminator, func.terminator_loc(Block::ENTRY));
    for (old, new) in std::mem::take(func.params_mut(Block::ENTRY)).into_iter().zip(params) {
        func.append_param(Block::ENTRY, func.ty(old));
        func.replace(old, new);
    }
    *func.terminator_mut(Block::ENTRY) = Terminator::Jump(Edge::new(header, func.params(Block::ENTRY)));
    func.resolve_aliases();
    // What was promised for one call need not hold across all of them.
    func.header.params.iter_mut().for_each(|param| param.no_alias = false);
    Changed::Graph
}

fn ends_in_tail_call(id: FuncId, func: &Function, block: Block) -> bool {
    let Some(&call) = func.insts(block).last().filter(|&&inst| func.op(inst) == Op::Call(id)) else {
        return false;
    };
    let returns = |values: &[Value]| func.results(call).eq(values.iter().copied());
    match func.terminator(block) {
        Terminator::Return(values) => returns(values),
        Terminator::Jump(edge) if func.insts(edge.target).is_empty() => {
            returns(&edge.args)
                && matches!(func.terminator(edge.target), Terminator::Return(values) if values[..] == *func.params(edge.target))
        }
        _ => false,
    }
}
