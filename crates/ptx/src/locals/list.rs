//! Lists the slots of each kernel: the variable in each, what keeps it in memory, and how it is used.

use std::cmp::Reverse;
use std::collections::VecDeque;

use rustc_hash::{FxHashMap, FxHashSet};
use warpsmith_ir::analysis::{EscapeKind, SlotUses, reverse_postorder};
use warpsmith_ir::{
    EntityRef, FuncId, Inline, Linkage, Loc, Op, Origin, Placement, Slot, SlotData, SourceMap, Variable,
};

use super::accesses::{Touch, Tracer};
use super::{Access, Callee, Cause, KernelLocals, Layout, LocalSlot, Place, Trace, counted};
use crate::{ArrayDecision, Compiled, Context, MovedArray, Remedy};

/// Lists each function's slots once, however many kernels call it.
pub(crate) struct Lister<'a> {
    context: &'a Context<'a>,
    compiled: &'a [Compiled],
    tracer: Tracer<'a>,
    listed: FxHashMap<FuncId, Vec<LocalSlot>>,
    /// The PTX lines that load (`false`) or store (`true`) for each location of each function.
    lines: FxHashMap<(FuncId, Loc, bool), Vec<u32>>,
}

impl<'a> Lister<'a> {
    /// `compiled` has an entry for every function of the module.
    pub(crate) fn new(context: &'a Context<'a>, compiled: &'a [Compiled]) -> Self {
        let mut lines: FxHashMap<_, Vec<u32>> = FxHashMap::default();
        for (id, function) in context.module.functions.keys().zip(compiled) {
            let (mut line, mut counted) = (function.first_line, 0);
            for site in &function.sites {
                line += super::count_lines(&function.text[counted..site.text_offset]);
                counted = site.text_offset;
                lines.entry((id, site.loc, site.writes)).or_default().push(line);
            }
        }
        Self { context, compiled, tracer: Tracer::new(context.module), listed: FxHashMap::default(), lines }
    }

    /// `reached` holds the kernel and all that it may call.
    pub(crate) fn kernel(&mut self, id: FuncId, reached: &[FuncId], local_bytes: u64) -> KernelLocals {
        let (context, header) = (self.context, &self.context.module.functions[id].header);
        KernelLocals {
            name: header.name.clone(),
            ptx_name: context.names.function(id).into(),
            max_threads: header.kernel.and_then(|kernel| kernel.max_threads),
            local_bytes,
            recursive: reached.iter().any(|&id| context.graph.is_recursive(id)),
            slots: self.gather(id, reached),
            moved: reached
                .iter()
                .flat_map(|&id| decisions_in(context, id))
                .filter(|decision| decision.placement != Some(Placement::Local))
                .map(|decision| moved_array(&context.module.source, decision))
                .collect(),
        }
    }

    /// The slots of a kernel and of its callees. One in a library's function is traced on through the calls that
    /// lead there, as far as the user's own code.
    fn gather(&mut self, kernel: FuncId, reached: &[FuncId]) -> Vec<LocalSlot> {
        let (context, compiled) = (self.context, self.compiled);
        let mut slots = self.slots_of(kernel);
        let has_frame = |id: &&FuncId| **id != kernel && compiled[id.index()].frame.bytes > 0;
        if !reached.iter().any(|id| has_frame(&id)) {
            return slots;
        }
        let (callers, depths) =
            (first_callers(context, kernel), self.tracer.call_depths(&context.graph, kernel));
        for &id in reached.iter().filter(has_frame) {
            for mut slot in self.slots_of(id) {
                // The runtime's routines have no positions for their instructions.
                if slot.cause_trace.frames.is_empty()
                    && !matches!(slot.cause, Cause::NotOptimised | Cause::Pinned)
                {
                    slot.cause_trace = slot.declaration.clone();
                }
                for trace in [&mut slot.declaration, &mut slot.cause_trace] {
                    let mut callee = id;
                    while trace.user_place().is_some_and(|place| place.origin != Origin::User)
                        && let Some((caller, loc)) = callers[callee.index()]
                    {
                        trace.frames.extend(Trace::new(&context.module.source, loc).frames);
                        callee = caller;
                    }
                }
                let around_calls = depths[id.index()].unwrap_or(0);
                slot.accesses.iter_mut().for_each(|access| access.loop_depth += around_calls);
                slots.push(slot);
            }
        }
        slots
    }

    /// The slots of one function's frame.
    fn slots_of(&mut self, id: FuncId) -> Vec<LocalSlot> {
        let (context, frame) = (self.context, &self.compiled[id.index()].frame);
        if frame.bytes == 0 {
            return Vec::new();
        }
        if let Some(listed) = self.listed.get(&id) {
            return listed.clone();
        }
        let (func, survey) = (&context.module.functions[id], self.tracer.survey(id));
        let uses = SlotUses::new(func, &survey.cfg);
        let kept: FxHashMap<_, _> = decisions_in(context, id)
            .filter(|decision| decision.placement == Some(Placement::Local))
            .map(|decision| (identity(&decision.slot), decision))
            .collect();
        let mut listed = Vec::new();
        for slot in func.slots().filter(|&slot| func.slot(slot).size_bytes > 0) {
            let Some(frame_offset) = frame.offset(slot) else { continue };
            let mut described = describe(context, id, &uses, slot, frame_offset);
            if let Some(decision) = kept.get(&identity(func.slot(slot))) {
                (described.reason, described.remedy) = (Some(decision.reason.clone()), decision.remedy);
                described.lanes_differ = decision.lanes_differ;
                described.shared_share_bytes = decision.shared_share_bytes;
            }
            self.add_accesses(id, slot, &mut described);
            listed.push(described);
        }
        if func.header.kernel.is_none() {
            self.listed.insert(id, listed.clone());
        }
        listed
    }

    fn add_accesses(&mut self, id: FuncId, slot: Slot, described: &mut LocalSlot) {
        let (module, usage) = (self.context.module, self.tracer.follow(id, slot));
        let (mut sites, mut in_loops) = (Vec::new(), FxHashSet::default());
        for touch in &usage.touches {
            let (func, survey) = (&module.functions[touch.function], self.tracer.survey(touch.function));
            let (loc, around) =
                (func.loc(touch.inst), survey.loops.innermost(survey.def_use.block(touch.inst)));
            let likeness = (touch.function, loc, around, touch.writes, touch.offset, touch.size_bytes);
            if around.is_some() && !in_loops.insert(likeness) {
                continue;
            }
            described.accesses.push(Access {
                reads: touch.reads,
                writes: touch.writes,
                offset: touch.offset,
                size_bytes: touch.size_bytes,
                is_counted: touch.offset.is_none()
                    && counted::is_made_of_counters(func, &survey, touch.pointer),
                loop_depth: touch.loop_depth,
                place: self.context.options.line_info.then(|| Place::of(&module.source, loc)).flatten(),
            });
            if !self.lines.is_empty() {
                sites.extend(touch.reads.then_some((touch.function, loc, false)));
                sites.extend(touch.writes.then_some((touch.function, loc, true)));
            }
        }
        sites.sort_unstable();
        sites.dedup();
        described.ptx_lines =
            sites.iter().filter_map(|site| self.lines.get(site)).flatten().copied().collect();
        described.ptx_lines.sort_unstable();
        described.has_unseen_accesses = usage.is_partial;
        described.accepted |= usage.is_wished_local;
        let is_uniform = |access: &Access| access.offset.is_some() || access.is_counted;
        if !usage.is_partial && described.accesses.iter().all(is_uniform) {
            described.lanes_differ = Some(false);
        }
        if described.cause == Cause::DynamicIndex && !usage.is_partial {
            self.find_true_index(id, &usage.touches, described);
        }
    }

    /// The first access at a run-time offset is often just the loop that fills the array. This blames the one that
    /// the user would.
    fn find_true_index(&mut self, id: FuncId, touches: &[Touch], described: &mut LocalSlot) {
        let (module, survey) = (self.context.module, self.tracer.survey(id));
        let func = &module.functions[id];
        let indexed = touches.iter().filter(|touch| touch.offset.is_none() || touch.size_bytes.is_none());
        let mut judge = counted::Judge::new(func, &survey);
        let judged = indexed.map(|touch| (judge.index_of(touch), func.loc(touch.inst)));
        match judged.min_by_key(|&(index, loc)| (Reverse(index), loc == Loc::NONE)) {
            // What moves is the pointer that it is merged with.
            None => described.cause = Cause::AddressMerged,
            Some((index, loc)) => {
                described.cause_trace = match loc {
                    Loc::NONE => described.declaration.clone(),
                    _ => Trace::new(&module.source, loc),
                };
                if index == counted::Index::UnboundedCounter {
                    described.remedy = Some(Remedy::BoundLoop);
                }
            }
        }
    }
}

fn decisions_in<'a>(context: &'a Context, id: FuncId) -> impl Iterator<Item = &'a ArrayDecision> {
    let name = &context.module.functions[id].header.name;
    context.options.decisions.iter().filter(move |decision| decision.function == *name)
}

/// What tells a slot from the others once passes have renumbered them.
fn identity(slot: &SlotData) -> (Option<Variable>, u32, u32, Loc) {
    (slot.variable, slot.variable_offset, slot.size_bytes, slot.loc)
}

fn moved_array(source: &SourceMap, decision: &ArrayDecision) -> MovedArray {
    let SlotData { variable, variable_offset, size_bytes, loc, .. } = decision.slot;
    let path =
        variable.map(|variable| source.field_path(variable, variable_offset.into(), size_bytes.into()).0);
    let root = variable.map(|variable| &source.variables[variable]);
    MovedArray {
        variable: path.unwrap_or_else(|| "_".into()),
        root_variable: root.map_or_else(|| "_".into(), |root| root.name.clone()),
        variable_offset,
        temporary: root.is_none_or(|root| root.temporary),
        size_bytes,
        declaration: Trace::new(source, loc),
        placement: decision.placement,
        reason: decision.reason.clone(),
    }
}

fn describe(context: &Context, id: FuncId, uses: &SlotUses, slot: Slot, frame_offset: u32) -> LocalSlot {
    let (func, source) = (&context.module.functions[id], &context.module.source);
    let (data, escape) = (func.slot(slot), uses.escape(slot));
    let called = match escape.map(|escape| escape.kind) {
        Some(EscapeKind::PassedToCall(callee)) => callee,
        _ => None,
    };
    let cause = match escape.map(|escape| escape.kind) {
        _ if data.pinned => Cause::Pinned,
        _ if called.is_some_and(|callee| context.graph.is_recursive(callee)) => Cause::Recursion,
        kind => Cause::of(kind),
    };
    let escape_loc = escape.filter(|_| !data.pinned).map_or(Loc::NONE, |escape| escape.loc);
    let root = data.variable.map(|variable| &source.variables[variable]);
    let (variable, ty) = match data.variable {
        Some(variable) => source.field_path(variable, data.variable_offset.into(), data.size_bytes.into()),
        None => (slot.to_string(), None),
    };
    // A slot with no position of its own is shown where it is used, or else at its function.
    let first_access = uses.accesses(slot).first().map_or(Loc::NONE, |access| func.loc(access.inst));
    let declared =
        [data.loc, first_access, escape_loc, func.header.loc].into_iter().find(|&loc| loc != Loc::NONE);
    LocalSlot {
        root_variable: root.map_or(&variable, |root| &root.name).clone(),
        variable,
        variable_offset: data.variable_offset,
        temporary: root.is_none_or(|root| root.temporary),
        type_name: ty.map(|ty| source.types[ty].name.clone()),
        size_bytes: data.size_bytes,
        function: func.header.name.clone(),
        ptx_function: context.names.function(id).into(),
        frame_offset,
        declaration: Trace::new(source, declared.unwrap_or(Loc::NONE)),
        cause,
        cause_trace: Trace::new(source, escape_loc),
        layout: root.and_then(|root| root.ty).map(|ty| Layout::new(source, ty)),
        accepted: data.placement == Some(Placement::Local),
        reason: None,
        remedy: None,
        shared_share_bytes: None,
        accesses: Vec::new(),
        has_unseen_accesses: false,
        lanes_differ: None,
        ptx_lines: Vec::new(),
        callee: called.filter(|_| !data.pinned).map(|callee| {
            let header = &context.module.functions[callee].header;
            let position = source.frames(header.loc).next();
            let source_name = position.and_then(|position| position.function);
            Callee {
                name: source_name.map_or(header.name.as_str(), |name| source.name(name)).into(),
                origin: position.map(|position| source.files[position.file].origin),
                never_inline: header.inline == Inline::Never,
                imported: header.linkage == Linkage::Imported,
            }
        }),
    }
}

/// For each function, the last call on a shortest chain from the kernel to it.
fn first_callers(context: &Context, kernel: FuncId) -> Vec<Option<(FuncId, Loc)>> {
    let mut callers = vec![None; context.module.functions.len()];
    let mut pending = VecDeque::from([kernel]);
    while let Some(id) = pending.pop_front() {
        let (func, mut indirect) = (&context.module.functions[id], None);
        let mut reach = |callee: FuncId, loc| {
            if callee != kernel && callers[callee.index()].is_none() {
                callers[callee.index()] = Some((id, loc));
                pending.push_back(callee);
            }
        };
        for &inst in reverse_postorder(func).into_iter().flat_map(|block| func.insts(block)) {
            match func.op(inst) {
                Op::Call(callee) => reach(callee, func.loc(inst)),
                Op::CallIndirect => indirect = indirect.or(Some(func.loc(inst))),
                _ => {}
            }
        }
        if let Some(loc) = indirect {
            context.graph.callees(id).iter().for_each(|&callee| reach(callee, loc));
        }
    }
    callers
}
