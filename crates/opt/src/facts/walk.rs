//! A walk that changes nothing, for passes that need to know ranges at certain instructions.

use warpsmith_ir::{Block, Def, EntityRef, Function, Inst, Module, Op, Value};

use super::{Fact, Facts, Inductions, is_tracked};
use crate::flow::Flow;

/// Calls `visit` for every reachable instruction, with what is known just after it. Gives back what the definitions
/// alone say, which holds at every use.
pub(crate) fn walk_with_facts<'a>(
    func: &Function,
    module: &'a Module,
    flow: &Flow,
    mut visit: impl FnMut(&Facts, Block, Inst),
) -> Facts<'a> {
    let mut facts = Facts::new(func, module);
    // For each parameter, what is known of the arguments on the edges walked so far.
    let mut arriving: Vec<Option<Fact>> = vec![None; func.value_count()];
    let mut defined = vec![false; func.value_count()];
    for &block in flow.tree().preorder() {
        facts.enter(flow.tree().depth(block));
        let params = func.params(block);
        let initial =
            |index: usize| arriving[params[index].index()].unwrap_or(Fact::any(func.ty(params[index])));
        if flow.heads_cycle(block) {
            let inductions = Inductions::new(func, flow, block);
            let is_invariant =
                |value: Value| defined[value.index()] || matches!(func.def(value), Def::Const(_));
            let (_, known) = inductions.bounds(func, &facts, initial, is_invariant);
            inductions
                .counters
                .iter()
                .zip(known)
                .for_each(|(counter, fact)| facts.define(counter.param, fact));
        } else if block != Block::ENTRY {
            (0..params.len()).for_each(|index| facts.define(params[index], initial(index)));
        }
        params.iter().for_each(|param| defined[param.index()] = true);
        if let &[edge] = flow.cfg.preds(block) {
            facts.assume_edge(func, edge);
        }
        for &inst in func.insts(block) {
            let (op, args) = (func.op(inst), func.args(inst));
            if op == Op::Assume {
                facts.assume(func, args[0], true);
            } else if func.results(inst).len() == 1 {
                let result = func.result(inst);
                facts.define(result, facts.of_result(func, op, func.flags(inst), args, func.ty(result)));
            }
            func.results(inst).for_each(|result| defined[result.index()] = true);
            visit(&facts, block, inst);
        }
        for (index, edge) in (0..).zip(func.edges(block)).filter(|(_, edge)| !edge.args.is_empty()) {
            facts.on_edge(func, warpsmith_ir::EdgeId { from: block, index }, |facts| {
                for (&arg, param) in edge.args.iter().zip(func.params(edge.target)) {
                    if is_tracked(func.ty(arg)) {
                        let (fact, joined) = (facts.of(func, arg), &mut arriving[param.index()]);
                        *joined = Some(joined.map_or(fact, |joined| joined.or(fact)));
                    }
                }
            });
        }
    }
    facts.enter(0);
    // Now that the back edges have been seen too, what all edges bring holds of a header's parameters.
    for &param in flow.cfg.order()[1..].iter().flat_map(|&block| func.params(block)) {
        if let Some(fact) = arriving[param.index()] {
            facts.define(param, fact.and(facts.of(func, param)));
        }
    }
    facts
}
