//! Removes the instructions and block parameters whose values reach no effect, cycles of them included.
//!
//! Everything starts dead, and what an effect or a terminator needs is marked. Preserves the CFG.

use warpsmith_ir::analysis::Cfg;
use warpsmith_ir::{Block, Def, EntityRef, Function, Inst, Op, Terminator, Value};

use crate::pass::Changed;

pub(crate) fn remove_dead_code(func: &mut Function, cfg: &Cfg) -> Changed {
    let mut changed = false;
    for &block in cfg.order() {
        changed |= clear_before_panic(func, block);
    }
    let live = mark_live(func, cfg);
    let is_live = |value: Value| live.get(value.index()).is_none_or(|&live| live);
    for &block in cfg.order() {
        let before = func.insts(block).len();
        func.retain_insts(block, |func, inst| match func.op(inst) {
            Op::LifetimeStart(slot) | Op::LifetimeEnd(slot) => is_live(func.slot_address(slot)),
            op => op.effects().must_stay || func.results(inst).any(is_live),
        });
        changed |= func.insts(block).len() != before;
        for index in 0..func.insts(block).len() {
            changed |= drop_unused_overflow(func, block, index, is_live);
        }
        if block != Block::ENTRY && !func.params(block).iter().copied().all(is_live) {
            let keep: Vec<bool> = func.params(block).iter().copied().map(is_live).collect();
            retain_params(func, cfg, block, &keep);
            changed = true;
        }
    }
    func.resolve_aliases();
    Changed::code_if(changed)
}

/// Removes every assumption. The code that computes one stays for [`remove_dead_code`].
pub(crate) fn drop_assumptions(func: &mut Function, cfg: &Cfg) -> Changed {
    let mut changed = false;
    for &block in cfg.order() {
        let before = func.insts(block).len();
        func.retain_insts(block, |func, inst| func.op(inst) != Op::Assume);
        changed |= func.insts(block).len() != before;
    }
    Changed::code_if(changed)
}

/// Keeps the block's parameters, and the arguments for them, that `keep` selects.
pub(crate) fn retain_params(func: &mut Function, cfg: &Cfg, block: Block, keep: &[bool]) {
    let mut kept = keep.iter();
    func.params_mut(block).retain(|_| kept.next() == Some(&true));
    for &pred in cfg.preds(block) {
        let mut kept = keep.iter();
        func.edge_mut(pred).args.retain(|_| kept.next() == Some(&true));
    }
}

/// Nothing that a launch wrote can be read after a panic, so only calls matter on the way there.
fn clear_before_panic(func: &mut Function, block: Block) -> bool {
    if !matches!(func.terminator(block), Terminator::Panic(_)) {
        return false;
    }
    let insts = func.insts(block);
    let keep = insts.iter().rposition(|&inst| func.op(inst).effects().convergent).map_or(0, |last| last + 1);
    let changed = keep < insts.len();
    func.insts_mut(block).truncate(keep);
    changed
}

fn mark_live(func: &Function, cfg: &Cfg) -> Vec<bool> {
    let mut live = vec![false; func.value_count()];
    let mut places = vec![0u32; func.value_count()];
    let mut pending: Vec<Value> = Vec::new();
    for &block in cfg.order() {
        (0..).zip(func.params(block)).for_each(|(place, param)| places[param.index()] = place);
        let effects = func.insts(block).iter().filter(|&&inst| func.op(inst).effects().must_stay);
        pending.extend(effects.flat_map(|&inst| func.args(inst)).chain(func.terminator(block).operands()));
    }
    while let Some(value) = pending.pop() {
        if std::mem::replace(&mut live[value.index()], true) {
            continue;
        }
        match func.def(value) {
            Def::Result(inst) => pending.extend(func.args(inst).iter().filter(|arg| !live[arg.index()])),
            Def::Param(block) => {
                pending.extend(
                    cfg.preds(block).iter().map(|&pred| func.edge(pred).args[places[value.index()] as usize]),
                );
            }
            _ => {}
        }
    }
    live
}

/// Makes plain arithmetic of overflow arithmetic whose flag is not used.
fn drop_unused_overflow(
    func: &mut Function,
    block: Block,
    index: usize,
    is_live: impl Fn(Value) -> bool,
) -> bool {
    let inst: Inst = func.insts(block)[index];
    let Op::Overflow(op) = func.op(inst) else { return false };
    if func.results(inst).skip(1).any(is_live) {
        return false;
    }
    let (args, result) = ([func.args(inst)[0], func.args(inst)[1]], func.result(inst));
    let plain = func.create_inst(Op::Binary(op.wrapping()), &args, &[func.ty(result)], func.loc(inst));
    func.replace(result, func.result(plain));
    func.insts_mut(block)[index] = plain;
    true
}
