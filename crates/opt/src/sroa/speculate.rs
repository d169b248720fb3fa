//! Frees slots whose addresses meet in a select or a block parameter.
//!
//! ```text
//!     %p = select %c, $a, $b            %tag = select %c, 0, 1
//!     %v = load %p                =>    %v = select %tag == 0, load $a, load $b
//!     store %p, %w                      store $a, (select %tag == 0, %w, load $a); and so for $b
//! ```
//!
//! A merged pointer that can be only a few known addresses becomes a tag that says which. A load of a slot or of a
//! constant is harmless, so it is speculated; a store becomes a conditional update, which no other thread can see.
//! Where the pointer may also be something else, and for copies, the access goes behind a branch on the tag.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use warpsmith_ir::analysis::{EscapeKind, SlotUses};
use warpsmith_ir::{
    Access, Block, Builder, Def, Function, Inst, IntCond, Loc, Module, Op, Slot, Terminator, Type, Value,
    Values,
};

use crate::flow::Flow;
use crate::pass::Changed;
use crate::pattern::Pattern;
use crate::simplify::load_constant;

/// The most addresses that one pointer may stand for. Each adds a select to every access.
const MAX_TARGETS: usize = 8;

/// A slot's or a constant's address plus an offset; or with `None`, whatever the pointer itself holds.
type Target = Option<(Value, i64)>;

type Targets = SmallVec<[Target; 4]>;

pub(crate) fn speculate_merges(func: &mut Function, module: &Module, flow: &Flow) -> Changed {
    let merges = find_merges(func, flow);
    if merges.is_empty() {
        return Changed::Nothing;
    }
    let mut web = Web {
        module,
        uses: flow.slot_uses(func),
        targets: FxHashMap::default(),
        tags: FxHashMap::default(),
        others: FxHashMap::default(),
        numbers: FxHashMap::default(),
        replaced: Vec::new(),
        updated: BTreeSet::new(),
    };
    web.targets = merges.iter().map(|(merge, _)| (*merge, Targets::new())).collect();
    web.grow_targets(func, &merges);
    web.targets.retain(|_, targets| targets.iter().any(Option::is_some));
    web.grow_targets(func, &merges);
    let mut insts = flow.cfg.order().iter().flat_map(|&block| func.insts(block));
    if web.targets.is_empty() || !insts.any(|&inst| web.merged_operand(func, inst).is_some()) {
        return Changed::Nothing;
    }
    web.make_tags(func, flow);
    flow.cfg.order().iter().for_each(|&block| web.rewrite_block(func, block));
    keep_alive(func, &web.updated);
    web.replaced.into_iter().for_each(|(old, new)| func.replace(old, new));
    func.resolve_aliases();
    Changed::Graph
}

/// Gives the slots their bytes for the whole function, as they may now be written outside their lifetimes. Their
/// markers still clear them.
fn keep_alive(func: &mut Function, slots: &BTreeSet<Slot>) {
    for block in func.blocks().filter(|_| !slots.is_empty()) {
        for index in 0..func.insts(block).len() {
            let inst = func.insts(block)[index];
            if let Op::LifetimeEnd(slot) = func.op(inst)
                && slots.contains(&slot)
            {
                func.set_op(inst, Op::LifetimeStart(slot));
            }
        }
    }
    let starts: Vec<Inst> =
        slots.iter().map(|&slot| func.create_inst(Op::LifetimeStart(slot), &[], &[], Loc::NONE)).collect();
    func.insts_mut(Block::ENTRY).splice(0..0, starts);
}

/// Every select and parameter of pointers, with its inputs.
fn find_merges(func: &Function, flow: &Flow) -> Vec<(Value, Values)> {
    let mut merges = Vec::new();
    for &block in flow.cfg.order() {
        let params = func
            .params(block)
            .iter()
            .enumerate()
            .filter(|&(_, &param)| block != Block::ENTRY && func.ty(param) == Type::PTR);
        merges.extend(params.map(|(index, &param)| {
            (param, flow.cfg.preds(block).iter().map(|&pred| func.edge(pred).args[index]).collect())
        }));
        let selects = func
            .insts(block)
            .iter()
            .filter(|&&inst| func.op(inst) == Op::Select && func.ty(func.result(inst)) == Type::PTR);
        merges.extend(selects.map(|&inst| (func.result(inst), func.args(inst)[1..].into())));
    }
    merges
}

struct Web<'a> {
    module: &'a Module,
    uses: &'a SlotUses,
    /// What each merge that is being replaced can be.
    targets: FxHashMap<Value, Targets>,
    tags: FxHashMap<Value, Value>,
    /// Beside each merge that can be something else, a merge of only those other pointers.
    others: FxHashMap<Value, Value>,
    /// The tag's value for each target.
    numbers: FxHashMap<Target, i128>,
    /// Results with what stands for them. They become aliases only at the end, so that the tables above stay right.
    replaced: Vec<(Value, Value)>,
    /// The slots that a conditional update writes whether or not it is meant for them.
    updated: BTreeSet<Slot>,
}

impl Web<'_> {
    /// Is `base` an address that speculation can do something for?
    fn is_target(&self, func: &Function, base: Value) -> bool {
        match func.def(base) {
            Def::Slot(slot) => {
                !func.slot(slot).pinned
                    && self.uses.escape(slot).is_none_or(|escape| escape.kind <= EscapeKind::Merged)
            }
            // A table of functions: loads from it become their addresses, and calls through those can be made direct.
            Def::Global(global) => {
                let global = &self.module.globals[global];
                global.constant
                    && global
                        .relocations
                        .iter()
                        .any(|relocation| matches!(relocation.target, warpsmith_ir::Symbol::Function(_)))
            }
            _ => false,
        }
    }

    /// What an input of a merge can be.
    fn targets_of(&self, func: &Function, input: Value) -> Option<Targets> {
        let (base, offset) = func.base_and_offset(input);
        match self.targets.get(&base) {
            Some(targets) => Some(
                targets
                    .iter()
                    .map(|target| target.map(|(base, at)| (base, at.wrapping_add(offset))))
                    .collect(),
            ),
            None if self.is_target(func, base) => Some([Some((base, offset))].into_iter().collect()),
            None if func.is_undef(base) || func.as_const(input) == Some(0) => Some(Targets::new()),
            None => Some([None].into_iter().collect()),
        }
    }

    /// Grows each merge's targets until nothing changes. A merge with too many is given up, and is then
    /// "something else" to those that it flows into.
    fn grow_targets(&mut self, func: &Function, merges: &[(Value, Values)]) {
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for (merge, inputs) in merges {
                let Some(mut targets) = self.targets.get(merge).cloned() else { continue };
                let before = targets.len();
                for target in inputs.iter().filter_map(|&input| self.targets_of(func, input)).flatten() {
                    if !targets.contains(&target) && targets.len() <= MAX_TARGETS {
                        targets.push(target);
                    }
                }
                changed |= targets.len() != before;
                if targets.len() > MAX_TARGETS {
                    self.targets.remove(merge);
                } else {
                    self.targets.insert(*merge, targets);
                }
            }
        }
    }

    fn number(&mut self, target: Target) -> i128 {
        let next = self.numbers.len() as i128 + 1;
        *self.numbers.entry(target).or_insert(next)
    }

    /// The tag that an input brings; 0 for null.
    fn tag_of(&mut self, build: &mut Builder, input: Value) -> Value {
        let (base, offset) = build.func.base_and_offset(input);
        let moved = self.targets_of(build.func, input).unwrap_or_default();
        let Some(&tag) = self.tags.get(&base) else {
            let number = moved.first().map_or(0, |&target| self.number(target));
            return if build.func.is_undef(base) {
                build.func.undef(Type::I32)
            } else {
                build.int(Type::I32, number)
            };
        };
        let mut moved_tag = tag;
        if offset != 0 {
            // Null that has been moved is neither null nor a target.
            let (null, nothing) = (build.int(Type::I32, 0), build.int(Type::I32, -1));
            let is_null = build.icmp(IntCond::Eq, tag, null);
            moved_tag = build.select(is_null, nothing, tag);
        }
        for (from, to) in self.targets[&base].clone().into_iter().zip(moved).filter(|_| offset != 0) {
            let (is_it, number) = (self.is(build, tag, from), self.number(to));
            let number = build.int(Type::I32, number);
            moved_tag = build.select(is_it, number, moved_tag);
        }
        moved_tag
    }

    /// `pointer`, where it is none of the targets.
    fn without_targets(&self, build: &mut Builder, pointer: Value) -> Value {
        let (base, offset) = build.func.base_and_offset(pointer);
        match self.others.get(&base) {
            Some(&other) => {
                let offset = build.int(Type::I64, offset.into());
                build.ptr_add(other, offset)
            }
            None if self.targets.contains_key(&base) || self.is_target(build.func, base) => {
                build.func.undef(Type::PTR)
            }
            None => pointer,
        }
    }

    fn is(&mut self, build: &mut Builder, tag: Value, target: Target) -> Value {
        let number = build.int(Type::I32, self.number(target));
        build.icmp(IntCond::Eq, tag, number)
    }

    /// Gives each merge a tag beside it. The pointer itself stays for any other use, and dies if there is none.
    fn make_tags(&mut self, func: &mut Function, flow: &Flow) {
        let mut tagged_params = Vec::new();
        for &block in flow.cfg.order() {
            for index in 0..func.params(block).len() {
                let param = func.params(block)[index];
                if let Some(targets) = self.targets.get(&param) {
                    self.tags.insert(param, func.append_param(block, Type::I32));
                    if targets.contains(&None) {
                        self.others.insert(param, func.append_param(block, Type::PTR));
                    }
                    tagged_params.push((block, index));
                }
            }
            for inst in std::mem::take(func.insts_mut(block)) {
                func.insts_mut(block).push(inst);
                if let (Op::Select, &[cond, if_true, if_false]) = (func.op(inst), func.args(inst))
                    && self.targets.contains_key(&func.result(inst))
                {
                    let mut build = Builder::at(func, block, func.loc(inst));
                    let (merge, tags) = (
                        build.func.result(inst),
                        [if_true, if_false].map(|arm| self.tag_of(&mut build, arm)),
                    );
                    self.tags.insert(merge, build.select(cond, tags[0], tags[1]));
                    if self.targets[&merge].contains(&None) {
                        let others = [if_true, if_false].map(|arm| self.without_targets(&mut build, arm));
                        self.others.insert(merge, build.select(cond, others[0], others[1]));
                    }
                }
            }
        }
        for (block, index) in tagged_params {
            for &pred in flow.cfg.preds(block) {
                let (input, loc) = (func.edge(pred).args[index], func.terminator_loc(pred.from));
                let mut build = Builder::at(func, pred.from, loc);
                let tag = self.tag_of(&mut build, input);
                let other = self
                    .others
                    .contains_key(&build.func.params(block)[index])
                    .then(|| self.without_targets(&mut build, input));
                func.edge_mut(pred).args.extend(std::iter::once(tag).chain(other));
            }
        }
    }

    /// Does the tag of `merge` say whether it is `other`? A pointer past a slot's end may equal another slot's start.
    fn tag_tells_apart(&self, func: &Function, merge: Value, other: Value) -> bool {
        let Some(targets) = self.targets.get(&merge).filter(|targets| !targets.contains(&None)) else {
            return false;
        };
        let is_in_slot = |(base, at): (Value, i64)| matches!(func.def(base), Def::Slot(slot) if (0..func.slot(slot).size_bytes.into()).contains(&at));
        let place = func.base_and_offset(other);
        func.as_const(other) == Some(0)
            || self.is_target(func, place.0)
                && targets.iter().flatten().copied().chain([place]).all(is_in_slot)
    }

    /// The first operand of `inst` that is a merged pointer, if speculation can rewrite it.
    fn merged_operand(&self, func: &Function, inst: Inst) -> Option<usize> {
        let args = func.args(inst);
        let pointers = match func.op(inst) {
            Op::Load(access) | Op::Store(access) | Op::MemSet(access) if !access.volatile => &args[..1],
            Op::MemCopy(transfer) | Op::MemMove(transfer) if !transfer.volatile => &args[..2],
            Op::ICmp(IntCond::Eq | IntCond::Ne) => {
                return (0..2).find(|&side| self.tag_tells_apart(func, args[side], args[1 - side]));
            }
            _ => return None,
        };
        pointers.iter().position(|&pointer| self.targets.contains_key(&func.base_and_offset(pointer).0))
    }

    fn rewrite_block(&mut self, func: &mut Function, block: Block) {
        if !func.insts(block).iter().any(|&inst| self.merged_operand(func, inst).is_some()) {
            return;
        }
        let (terminator, loc) = (std::mem::take(func.terminator_mut(block)), func.terminator_loc(block));
        let insts = std::mem::take(func.insts_mut(block));
        let mut build = Builder::at(func, block, loc);
        for inst in insts {
            build.loc = build.func.loc(inst);
            self.rewrite_inst(&mut build, inst);
        }
        let last = build.block;
        func.set_terminator(last, terminator, loc);
    }

    /// Appends `inst`, or what replaces it.
    fn rewrite_inst(&mut self, build: &mut Builder, inst: Inst) {
        let Some(operand) = self.merged_operand(build.func, inst) else {
            return build.func.insts_mut(build.block).push(inst);
        };
        let (merge, offset) = build.func.base_and_offset(build.func.args(inst)[operand]);
        let (op, tag) = (build.func.op(inst), self.tags[&merge]);
        if let Op::ICmp(cond) = op {
            let other = self.tag_of(build, build.func.args(inst)[1 - operand]);
            let outcome = build.icmp(cond, tag, other);
            return self.replaced.push((build.func.result(inst), outcome));
        }
        // An address that the access would overrun, or a constant that it would write, cannot be the one.
        let size_bytes = match op {
            Op::Load(_) => build.func.ty(build.func.result(inst)).bytes().into(),
            Op::Store(_) => build.func.ty(build.func.args(inst)[1]).bytes().into(),
            _ => build.func.as_const(build.func.args(inst)[2]).unwrap_or(0) as u64,
        };
        let is_possible = |&(base, at): &(Value, i64)| {
            let room = u64::try_from(at.wrapping_add(offset))
                .ok()
                .and_then(|at| crate::alias::readable_bytes(build.func, self.module, base).checked_sub(at));
            let is_written = operand == 0 && !matches!(op, Op::Load(_));
            room.is_some_and(|room| room >= size_bytes)
                && !(is_written && matches!(build.func.def(base), Def::Global(_)))
        };
        let targets: Targets = self.targets[&merge]
            .iter()
            .copied()
            .filter(|target| target.as_ref().is_none_or(is_possible))
            .collect();
        let known: Option<SmallVec<[(Value, i64); 4]>> = targets.iter().copied().collect();
        match (op, known) {
            (Op::Load(access) | Op::Store(access), Some(known)) if !known.is_empty() => {
                self.speculate(build, inst, access, (tag, offset), &known)
            }
            _ => self.branch_on_tag(build, inst, operand, (tag, offset), &targets),
        }
    }

    fn speculate(
        &mut self,
        build: &mut Builder,
        inst: Inst,
        access: Access,
        (tag, offset): (Value, i64),
        targets: &[(Value, i64)],
    ) {
        let stored = build.func.args(inst).get(1).copied();
        let ty = build.func.ty(stored.unwrap_or_else(|| build.func.result(inst)));
        let mut chosen = None;
        for &(base, at) in targets {
            let at_access = at.wrapping_add(offset);
            let pointer = build.field(base, at_access as u64);
            // Only the address that is really chosen is promised to be aligned.
            let align = match build.func.def(base) {
                Def::Slot(slot) => access.align.min(build.func.slot(slot).align.at_offset(at_access as u64)),
                _ => warpsmith_ir::Align::ONE,
            };
            let held = match load_constant(build.func, self.module, (base, at_access), ty) {
                Some((constant, 0)) => constant,
                _ => build.load(ty, pointer, align),
            };
            let is_it = self.is(build, tag, Some((base, at)));
            if let Some(stored) = stored {
                let updated = build.select(is_it, stored, held);
                build.store(pointer, updated, align);
                self.updated.extend(self.uses.pointee(base).slot());
            } else {
                chosen = Some(chosen.map_or(held, |others| build.select(is_it, held, others)));
            }
        }
        if let Some(chosen) = chosen {
            self.replaced.push((build.func.result(inst), chosen));
        }
    }

    fn branch_on_tag(
        &mut self,
        build: &mut Builder,
        inst: Inst,
        operand: usize,
        (tag, offset): (Value, i64),
        targets: &[Target],
    ) {
        let join = build.func.create_block();
        let types: SmallVec<[Type; 1]> =
            build.func.results(inst).map(|result| build.func.ty(result)).collect();
        for (index, &target) in targets.iter().enumerate() {
            let mut otherwise = None;
            if index + 1 < targets.len() {
                let (is_it, arm) = (self.is(build, tag, target), build.func.create_block());
                let rest = *otherwise.insert(build.func.create_block());
                build.branch(is_it, arm, rest);
                build.block = arm;
            }
            let mut args: Values = build.func.args(inst).into();
            args[operand] = match target {
                Some((base, at)) => build.field(base, at.wrapping_add(offset) as u64),
                None => self.without_targets(build, args[operand]),
            };
            let copy = build.func.create_inst(build.func.op(inst), &args, &types, build.loc);
            self.rewrite_inst(build, copy);
            build.jump(join, &build.func.results(copy).collect::<Values>());
            build.block = otherwise.unwrap_or(join);
        }
        if targets.is_empty() {
            build.terminate(Terminator::Unreachable);
        }
        for (result, ty) in build.func.results(inst).zip(types) {
            self.replaced.push((result, build.func.append_param(join, ty)));
        }
        build.block = join;
    }
}
