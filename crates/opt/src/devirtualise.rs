//! Turns a call through a pointer that can be only a few known functions into direct calls, which can be inlined.
//!
//! ```text
//!     call_indirect %f, %x     =>     if %f == @first { call @first %x } else { call @second %x }
//! ```
//!
//! The functions are found by following the pointer back through merges and loads to constant tables.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use warpsmith_ir::{
    Block, Builder, Def, FuncId, Function, Global, Header, Inst, IntCond, Linkage, Module, Op, Symbol, Type,
    Value, Values,
};

use crate::flow::Flow;
use crate::pass::Changed;
use crate::pattern::Pattern;

/// With more candidates than this, the chain of tests costs more than an indirect call.
const MAX_CANDIDATES: usize = 8;

/// How many values are followed for one call, and through how many loads.
const MAX_VISITS: usize = 64;
const MAX_LOADS: u32 = 3;

/// Do the types of an indirect call fit this callee?
pub(crate) fn can_call(func: &Function, call: Inst, callee: &Header) -> bool {
    func.args(call)[1..].iter().map(|&arg| func.ty(arg)).eq(callee.params.iter().map(|param| param.ty))
        && func.results(call).map(|result| func.ty(result)).eq(callee.results.iter().copied())
}

pub(crate) fn devirtualise(func: &mut Function, module: &Module, flow: &Flow) -> Changed {
    let mut plans = Vec::new();
    for &block in flow.cfg.order() {
        let calls = func.insts(block).iter().filter(|&&inst| func.op(inst) == Op::CallIndirect);
        let tracer = Tracer { func, module, flow };
        let planned: Vec<_> = calls.filter_map(|&call| Some((call, tracer.candidates(call)?))).collect();
        if !planned.is_empty() {
            plans.push((block, planned));
        }
    }
    let changed = if plans.is_empty() { Changed::Nothing } else { Changed::Graph };
    plans.into_iter().for_each(|(block, planned)| rewrite_block(func, block, planned));
    func.resolve_aliases();
    changed
}

struct Tracer<'a> {
    func: &'a Function,
    module: &'a Module,
    flow: &'a Flow,
}

/// A symbol's address plus an offset, if that is known.
type Address = (Symbol, Option<i64>);

impl Tracer<'_> {
    fn candidates(&self, call: Inst) -> Option<Vec<FuncId>> {
        let mut candidates = Vec::new();
        for (symbol, _) in self.addresses(self.func.args(call)[0], MAX_LOADS)? {
            // Calling data, or a function of another type, is undefined.
            if let Symbol::Function(id) = symbol
                && can_call(self.func, call, &self.module.functions[id].header)
                && !candidates.contains(&id)
            {
                candidates.push(id);
            }
        }
        (1..=MAX_CANDIDATES).contains(&candidates.len()).then_some(candidates)
    }

    /// All that `pointer` can be, but for null.
    fn addresses(&self, pointer: Value, loads_left: u32) -> Option<Vec<Address>> {
        let func = self.func;
        let (mut found, mut seen, mut pending) =
            (Vec::new(), FxHashSet::default(), vec![(pointer, Some(0i64))]);
        while let Some((value, offset)) = pending.pop() {
            let address = func.address_of(value);
            let offset =
                offset.filter(|_| address.terms.is_empty()).map(|offset| offset.wrapping_add(address.offset));
            if !seen.insert((address.root, offset)) {
                continue;
            } else if seen.len() > MAX_VISITS {
                return None;
            }
            match func.def(address.root) {
                Def::Function(id) => found.push((Symbol::Function(id), offset)),
                Def::Global(id) => found.push((Symbol::Global(id), offset)),
                Def::Undef => {}
                Def::Const(_) if func.as_const(value) == Some(0) => {}
                Def::Param(block) if block != Block::ENTRY => {
                    let index = func.params(block).iter().position(|&param| param == address.root)?;
                    pending.extend(
                        self.flow.cfg.preds(block).iter().map(|&pred| (func.edge(pred).args[index], offset)),
                    );
                }
                Def::Result(inst) if func.op(inst) == Op::Select => {
                    pending.extend(func.args(inst)[1..].iter().map(|&arm| (arm, offset)))
                }
                Def::Result(inst) if matches!(func.op(inst), Op::Load(_)) && loads_left > 0 => {
                    for (table, at) in self.addresses(func.args(inst)[0], loads_left - 1)? {
                        let Symbol::Global(table) = table else { continue };
                        found.extend(self.entries(table, at)?.map(|(symbol, addend)| {
                            (symbol, offset.map(|offset| offset.wrapping_add(addend)))
                        }));
                    }
                }
                _ => return None,
            }
        }
        Some(found)
    }

    /// The addresses that a load at `offset` of a constant table can give.
    fn entries(&self, table: Global, offset: Option<i64>) -> Option<impl Iterator<Item = (Symbol, i64)>> {
        let table = &self.module.globals[table];
        let entries = table
            .relocations
            .iter()
            .filter(move |entry| offset.is_none_or(|offset| entry.offset == offset as u64));
        (table.constant && table.linkage != Linkage::Imported)
            .then(|| entries.map(|entry| (entry.target, entry.addend)))
    }
}

fn rewrite_block(func: &mut Function, block: Block, planned: Vec<(Inst, Vec<FuncId>)>) {
    let (terminator, loc) = (std::mem::take(func.terminator_mut(block)), func.terminator_loc(block));
    let mut planned = planned.into_iter().peekable();
    let insts = std::mem::take(func.insts_mut(block));
    let mut build = Builder::at(func, block, loc);
    for inst in insts {
        match planned.next_if(|(call, _)| *call == inst) {
            Some((_, candidates)) => call_each(&mut build, inst, &candidates),
            None => build.func.insts_mut(build.block).push(inst),
        }
    }
    build.loc = loc;
    build.terminate(terminator);
}

fn call_each(build: &mut Builder, call: Inst, candidates: &[FuncId]) {
    let args: Values = build.func.args(call).into();
    let types: SmallVec<[Type; 2]> = build.func.results(call).map(|result| build.func.ty(result)).collect();
    let join = build.func.create_block();
    build.loc = build.func.loc(call);
    for (index, &callee) in candidates.iter().enumerate() {
        let mut next = join;
        if index + 1 < candidates.len() {
            let (address, arm) = (build.func.function_address(callee), build.func.create_block());
            let is_it = build.icmp(IntCond::Eq, args[0], address);
            next = build.func.create_block();
            build.branch(is_it, arm, next);
            build.block = arm;
        }
        let results = build.call(callee, &args[1..], &types);
        build.jump(join, &results);
        build.block = next;
    }
    for (result, ty) in build.func.results(call).zip(types) {
        let param = build.func.append_param(join, ty);
        build.func.replace(result, param);
    }
}
