//! Makes 32-bit parameters of the 64-bit ones whose values fit, which most `usize` counters and indices do.
//!
//! The simplifier then narrows the arithmetic around them. Preserves the CFG.

use warpsmith_ir::{Builder, Function, Loc, Module, Type};

use crate::dead_code::retain_params;
use crate::facts::walk_with_facts;
use crate::flow::Flow;
use crate::pass::Changed;

pub(crate) fn narrow_params(func: &mut Function, module: &Module, flow: &Flow) -> Changed {
    let joins = &flow.cfg.order()[1..];
    if !joins.iter().flat_map(|&block| func.params(block)).any(|&param| func.ty(param) == Type::I64) {
        return Changed::Nothing;
    }
    let facts = walk_with_facts(func, module, flow, |_, _, _| {});
    let mut changed = false;
    for &block in joins {
        let stays = |&param: &_| func.ty(param) != Type::I64 || facts.of(func, param).max > u32::MAX.into();
        if func.params(block).iter().all(stays) {
            continue;
        }
        let mut keep: Vec<bool> = func.params(block).iter().map(stays).collect();
        let rest = std::mem::take(func.insts_mut(block));
        let narrowed: Vec<usize> = (0..keep.len()).filter(|&index| !keep[index]).collect();
        for &index in &narrowed {
            let (wide, narrow) = (func.params(block)[index], func.append_param(block, Type::I32));
            let extended = Builder::at(func, block, Loc::NONE).resize(narrow, Type::I64);
            func.replace(wide, extended);
            keep.push(true);
        }
        func.insts_mut(block).extend(rest);
        for &pred in flow.cfg.preds(block) {
            for &index in &narrowed {
                let (wide, loc) = (func.edge(pred).args[index], func.terminator_loc(pred.from));
                let narrow = Builder::at(func, pred.from, loc).resize(wide, Type::I32);
                func.edge_mut(pred).args.push(narrow);
            }
        }
        retain_params(func, &flow.cfg, block, &keep);
        changed = true;
    }
    func.resolve_aliases();
    Changed::code_if(changed)
}
