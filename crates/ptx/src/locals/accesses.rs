//! Follows a slot's address, into callees too, to the instructions that may read or write the slot.
//!
//! This only tells the user how much a slot matters. No code is changed by it.

use std::collections::hash_map::Entry;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use warpsmith_ir::analysis::{CallGraph, Cfg, DefUse, DominatorTree, LoopForest, Use};
use warpsmith_ir::{Block, CastOp, EntityRef, FuncId, Function, Inst, Module, Op, Placement, Slot, Value};

/// How many uses are followed for one slot. Many slots can reach one large callee, and this keeps that linear.
const MAX_USES: usize = 1 << 14;

/// The analyses of one function.
pub(super) struct Survey {
    pub(super) cfg: Cfg,
    pub(super) loops: LoopForest,
    pub(super) def_use: DefUse,
}

/// One instruction that may touch a slot.
pub(super) struct Touch {
    pub(super) function: FuncId,
    pub(super) inst: Inst,
    pub(super) pointer: Value,
    pub(super) reads: bool,
    pub(super) writes: bool,
    pub(super) offset: Option<u32>,
    pub(super) size_bytes: Option<u32>,
    pub(super) loop_depth: u32,
}

/// All that is done with one slot.
#[derive(Default)]
pub(super) struct Usage {
    pub(super) touches: Vec<Touch>,
    /// The address goes where it is not followed.
    pub(super) is_partial: bool,
    /// The source wishes it in `.local`, and no pass has moved that wish to the slot.
    pub(super) is_wished_local: bool,
}

/// A pointer that may point into the slot.
#[derive(Clone, Copy)]
struct Pointer {
    function: FuncId,
    value: Value,
    offset: Option<i64>,
    /// The loops around the calls that lead from the slot's function to this one.
    loop_depth: u32,
}

pub(super) struct Tracer<'a> {
    module: &'a Module,
    surveys: FxHashMap<FuncId, Rc<Survey>>,
}

impl<'a> Tracer<'a> {
    pub(super) fn new(module: &'a Module) -> Self {
        Self { module, surveys: FxHashMap::default() }
    }

    pub(super) fn survey(&mut self, id: FuncId) -> Rc<Survey> {
        let func = &self.module.functions[id];
        let survey = self.surveys.entry(id).or_insert_with(|| {
            let cfg = Cfg::new(func);
            let loops = LoopForest::new(&cfg, &DominatorTree::new(&cfg));
            Rc::new(Survey { def_use: DefUse::new(func, &cfg), cfg, loops })
        });
        Rc::clone(survey)
    }

    /// For each function, the most loops around any chain of direct calls from the kernel to it.
    pub(super) fn call_depths(&mut self, graph: &CallGraph, kernel: FuncId) -> Vec<Option<u32>> {
        let mut depths = vec![None; self.module.functions.len()];
        depths[kernel.index()] = Some(0);
        for &id in graph.bottom_up().iter().rev().filter(|&&id| !graph.callees(id).is_empty()) {
            let Some(outer) = depths[id.index()] else { continue };
            let (func, survey) = (&self.module.functions[id], self.survey(id));
            for &block in survey.cfg.order() {
                for &inst in func.insts(block) {
                    if let Op::Call(callee) = func.op(inst) {
                        let inner =
                            if graph.in_one_cycle(id, callee) { 0 } else { survey.loops.depth(block) };
                        depths[callee.index()] = depths[callee.index()].max(Some(outer + inner));
                    }
                }
            }
        }
        depths
    }

    pub(super) fn follow(&mut self, id: FuncId, slot: Slot) -> Usage {
        let mut usage = Usage::default();
        let mut budget = MAX_USES;
        for pointer in self.pointers_into(id, slot, &mut usage) {
            let (func, survey) = (&self.module.functions[pointer.function], self.survey(pointer.function));
            for &user in survey.def_use.uses(pointer.value) {
                if budget == 0 {
                    usage.is_partial = true;
                    return usage;
                }
                budget -= 1;
                match user {
                    Use::Operand(inst, operand) => {
                        self.note(func, &survey, pointer, (inst, operand), &mut usage)
                    }
                    Use::Terminator(_) => usage.is_partial = true,
                    Use::Argument(..) => {}
                }
            }
        }
        usage
    }

    /// A pointer is visited twice at most: once with a constant offset, and once without.
    fn pointers_into(&mut self, id: FuncId, slot: Slot, usage: &mut Usage) -> Vec<Pointer> {
        let value = self.module.functions[id].slot_address(slot);
        let mut pending = vec![Pointer { function: id, value, offset: Some(0), loop_depth: 0 }];
        let (mut found, mut places, mut steps) = (Vec::<Pointer>::new(), FxHashMap::default(), 0);
        while let Some(mut pointer) = pending.pop() {
            match places.entry((pointer.function, pointer.value)) {
                Entry::Vacant(place) => {
                    place.insert(found.len());
                    found.push(pointer);
                }
                Entry::Occupied(place) => {
                    let known = &mut found[*place.get()];
                    if known.offset.is_none() || known.offset == pointer.offset {
                        continue;
                    }
                    known.offset = None;
                    pointer = *known;
                }
            }
            let survey = self.survey(pointer.function);
            let uses = survey.def_use.uses(pointer.value);
            pending
                .extend(uses.iter().take(MAX_USES).filter_map(|&user| self.derive(&survey, pointer, user)));
            steps += uses.len();
            if steps > 2 * MAX_USES {
                usage.is_partial = true;
                break;
            }
        }
        found.sort_by_key(|pointer| (pointer.function != id, pointer.function, pointer.value));
        found
    }

    /// The pointer that a use makes of another.
    fn derive(&self, survey: &Survey, from: Pointer, user: Use) -> Option<Pointer> {
        let func = &self.module.functions[from.function];
        let (inst, operand) = match user {
            Use::Operand(inst, operand) => (inst, operand as usize),
            Use::Argument(edge, index) => {
                return Some(Pointer { value: func.params(func.edge(edge).target)[index as usize], ..from });
            }
            Use::Terminator(_) => return None,
        };
        match func.op(inst) {
            Op::PtrAdd => {
                let step = func.as_const(func.args(inst)[1]).map(|bits| bits as i64);
                let offset = from.offset.zip(step).map(|(offset, step)| offset.wrapping_add(step));
                Some(Pointer { value: func.result(inst), offset, ..from })
            }
            Op::Cast(CastOp::SpaceCast) | Op::Select => Some(Pointer { value: func.result(inst), ..from }),
            Op::Call(callee) if self.module.functions[callee].has_body() => Some(Pointer {
                function: callee,
                value: *self.module.functions[callee].params(Block::ENTRY).get(operand)?,
                offset: from.offset,
                loop_depth: from.loop_depth + survey.loops.depth(survey.def_use.block(inst)),
            }),
            _ => None,
        }
    }

    fn note(&self, func: &Function, survey: &Survey, pointer: Pointer, user: (Inst, u32), usage: &mut Usage) {
        let ((inst, operand), args) = (user, func.args(user.0));
        let length = || func.as_const(args[2]).and_then(|bytes| u32::try_from(bytes).ok());
        let (reads, writes, size_bytes) = match (func.op(inst), operand) {
            (Op::Load(_) | Op::AtomicLoad(_), _) => (true, false, Some(func.ty(func.result(inst)).bytes())),
            (Op::Store(_) | Op::AtomicStore(_), 0) => (false, true, Some(func.ty(args[1]).bytes())),
            (Op::AtomicUpdate(..) | Op::CompareSwap(_), 0) => (true, true, Some(func.ty(args[1]).bytes())),
            (Op::MemSet(_) | Op::MemCopy(_) | Op::MemMove(_), _) => (operand == 1, operand == 0, length()),
            (Op::PtrAdd | Op::Cast(CastOp::SpaceCast) | Op::Select | Op::ICmp(_), _) => return,
            (Op::Call(callee), _) if self.module.functions[callee].has_body() => return,
            (Op::Place(placement), _) => return usage.is_wished_local |= placement == Placement::Local,
            _ => return usage.is_partial = true,
        };
        usage.touches.push(Touch {
            function: pointer.function,
            inst,
            pointer: pointer.value,
            reads,
            writes,
            offset: pointer.offset.and_then(|offset| u32::try_from(offset).ok()),
            size_bytes,
            loop_depth: pointer.loop_depth + survey.loops.depth(survey.def_use.block(inst)),
        });
    }
}
