//! Finds the loops whose unrolling would let a slot go to registers.
//!
//! A value is *static* if it becomes a constant once the loops that count in constants are unrolled. This is a guess
//! that only steers the budget: the unroller proves every trip count for itself.

use warpsmith_ir::analysis::{Loop, Pointee, SlotUses};
use warpsmith_ir::{Block, Def, EntityRef, Function, Module, Op, Value};

use crate::flow::Flow;
use crate::pattern::Pattern;

/// An array of up to this size may go to registers even if some index stays unknown, so each access that becomes
/// constant is a gain.
const ALWAYS_WORTH_BYTES: u32 = 48;

/// A larger array would not fit the registers anyway.
const NEVER_WORTH_BYTES: u32 = 512;

/// For each loop, whether it is wanted.
pub(super) fn wanted_loops(func: &Function, module: &Module, flow: &Flow) -> Vec<bool> {
    let mut wanted = vec![false; flow.loops().loops().len()];
    let uses = SlotUses::new(func, &flow.cfg);
    let indices = slot_indices(func, flow, &uses);
    if indices.is_empty() {
        return wanted;
    }
    let is_dynamic = find_dynamic(func, module, flow);
    let mut is_hopeless: Vec<bool> = (func.slots())
        .map(|slot| {
            let data = func.slot(slot);
            data.pinned
                || data.size_bytes > NEVER_WORTH_BYTES
                || uses.escape(slot).is_some_and(|escape| escape.kind.leaks_address())
        })
        .collect();
    for (pointee, index) in &indices {
        if let Some(slot) = pointee
            .slot()
            .filter(|&slot| is_dynamic[index.index()] && func.slot(slot).size_bytes > ALWAYS_WORTH_BYTES)
        {
            is_hopeless[slot.index()] = true;
        }
    }
    let is_useful = |(pointee, index): &&(Pointee, Value)| {
        !is_dynamic[index.index()] && pointee.slot().is_none_or(|slot| !is_hopeless[slot.index()])
    };
    let mut pending: Vec<Value> = indices.iter().filter(is_useful).map(|&(_, index)| index).collect();
    let mut seen = is_dynamic.clone();
    while let Some(value) = pending.pop() {
        match func.def(value) {
            _ if std::mem::replace(&mut seen[value.index()], true) => {}
            Def::Result(inst) => pending.extend(func.args(inst)),
            Def::Param(block) => {
                pending.extend(arguments(func, flow, block, value));
                if let Some(this) =
                    headed_by(flow, block).filter(|this| !std::mem::replace(&mut wanted[this.index()], true))
                {
                    pending.extend(exit_tests(func, flow, this));
                }
            }
            _ => {}
        }
    }
    wanted
}

/// The run-time offsets and lengths of the accesses to slots.
fn slot_indices(func: &Function, flow: &Flow, uses: &SlotUses) -> Vec<(Pointee, Value)> {
    let mut indices = Vec::new();
    for &inst in flow.cfg.order().iter().flat_map(|&block| func.insts(block)) {
        let args = func.args(inst);
        let (pointers, length) = match func.op(inst) {
            Op::Load(_) | Op::Store(_) => (&args[..1], None),
            Op::MemSet(_) => (&args[..1], Some(args[2])),
            Op::MemCopy(_) | Op::MemMove(_) => (&args[..2], Some(args[2])),
            _ => continue,
        };
        for &pointer in pointers.iter().filter(|&&pointer| uses.pointee(pointer) != Pointee::Elsewhere) {
            let terms = func.address_of(pointer).terms.into_iter().map(|(term, _)| term);
            indices.extend(
                terms
                    .chain(length.filter(|&length| func.as_const(length).is_none()))
                    .map(|index| (uses.pointee(pointer), index)),
            );
        }
    }
    indices
}

fn headed_by(flow: &Flow, block: Block) -> Option<Loop> {
    flow.loops().innermost(block).filter(|&this| flow.loops().header(this) == block)
}

fn arguments<'a>(
    func: &'a Function,
    flow: &'a Flow,
    block: Block,
    param: Value,
) -> impl Iterator<Item = Value> + 'a {
    let index = func.params(block).iter().position(|&other| other == param);
    flow.cfg.preds(block).iter().filter_map(move |&pred| Some(func.edge(pred).args[index?]))
}

/// The conditions under which the loop's own blocks leave it.
fn exit_tests<'a>(func: &'a Function, flow: &'a Flow, this: Loop) -> impl Iterator<Item = Value> + 'a {
    let loops = flow.loops();
    let exits = move |&&block: &&Block| {
        loops.innermost(block) == Some(this)
            && func.edges(block).iter().any(|edge| !loops.contains(this, edge.target))
    };
    loops.blocks(this).iter().filter(exits).flat_map(|&block| func.terminator(block).operands()).copied()
}

/// Everything starts static, and is found not to be.
fn find_dynamic(func: &Function, module: &Module, flow: &Flow) -> Vec<bool> {
    let mut is_dynamic = vec![false; func.value_count()];
    func.params(Block::ENTRY).iter().for_each(|param| is_dynamic[param.index()] = true);
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &block in flow.cfg.order() {
            if let (Some(parent), [_, ..]) = (flow.tree.parent(block), func.params(block)) {
                let is_control_dynamic = match headed_by(flow, block) {
                    Some(this) => exit_tests(func, flow, this).all(|test| is_dynamic[test.index()]),
                    None => func.terminator(parent).operands().iter().any(|test| is_dynamic[test.index()]),
                };
                for (index, param) in func.params(block).iter().enumerate() {
                    let mut args = flow.cfg.preds(block).iter().map(|&pred| func.edge(pred).args[index]);
                    if !is_dynamic[param.index()]
                        && (is_control_dynamic || args.any(|arg| is_dynamic[arg.index()]))
                    {
                        (is_dynamic[param.index()], changed) = (true, true);
                    }
                }
            }
            for &inst in func.insts(block) {
                let (op, args) = (func.op(inst), func.args(inst));
                let reads_table = || matches!(func.def(func.root_of(args[0])), Def::Global(global) if module.globals[global].constant);
                let folds = op.is_pure() && !args.is_empty() || matches!(op, Op::Load(_)) && reads_table();
                if !folds || args.iter().any(|arg| is_dynamic[arg.index()]) {
                    func.results(inst).for_each(|result| is_dynamic[result.index()] = true);
                }
            }
        }
    }
    is_dynamic
}
