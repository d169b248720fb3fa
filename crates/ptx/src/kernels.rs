//! Adds up what each kernel needs of the hardware, and lists its slots.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;
use warpsmith_ir::analysis::{Cfg, EscapeKind, SlotUses, reverse_postorder};
use warpsmith_ir::{
    EntityRef, FuncId, Global, Inline, Linkage, Loc, Op, Origin, Placement, Slot, SlotData, SourceMap, Space,
    Symbol, Variable,
};

use crate::frame::{Frame, MAX_LOCAL_BYTES};
use crate::{
    ArrayDecision, Callee, Cause, Compiled, Context, Error, ErrorKind, KernelLocals, LocalSlot, MovedArray,
    Trace, globals,
};

/// The most shared memory that a kernel can declare; more has to be dynamic.
const MAX_STATIC_SHARED_BYTES: u64 = 48 * 1024;

/// The slots of one function's frame.
pub(crate) fn list_slots(context: &Context, id: FuncId, cfg: &Cfg, frame: &Frame) -> Vec<LocalSlot> {
    let func = &context.module.functions[id];
    if frame.bytes == 0 {
        return Vec::new();
    }
    let uses = SlotUses::new(func, cfg);
    let kept: FxHashMap<_, _> = decisions_in(context, id)
        .filter(|decision| decision.placement == Some(Placement::Local))
        .map(|decision| (identity(&decision.slot), decision))
        .collect();
    let sized = func.slots().filter(|&slot| func.slot(slot).size_bytes > 0);
    let with_reason = |slot| {
        let (described, decision) =
            (describe(context, id, &uses, slot, frame.offset(slot)?), kept.get(&identity(func.slot(slot))));
        Some(LocalSlot {
            reason: decision.map(|decision| decision.reason.clone()),
            remedy: decision.and_then(|decision| decision.remedy),
            ..described
        })
    };
    sized.filter_map(with_reason).collect()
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
    MovedArray {
        variable: path.unwrap_or_else(|| "_".into()),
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
        None => Cause::NotOptimised,
        Some(EscapeKind::OutOfBounds) => Cause::OutOfBounds,
        Some(EscapeKind::Compared) => Cause::AddressCompared,
        Some(EscapeKind::Merged) => Cause::AddressMerged,
        Some(EscapeKind::DynamicIndex) => Cause::DynamicIndex,
        Some(EscapeKind::Atomic) => Cause::Atomic,
        Some(EscapeKind::Volatile) => Cause::Volatile,
        Some(EscapeKind::AddressCast) => Cause::AddressCast,
        Some(EscapeKind::PassedToCall(_)) => Cause::PassedToCall,
        Some(_) => Cause::AddressStored,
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
        frame_offset,
        declaration: Trace::new(source, declared.unwrap_or(Loc::NONE)),
        cause,
        cause_trace: Trace::new(source, escape_loc),
        reason: None,
        remedy: None,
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

/// The slots of a kernel and of its callees. One in a library's function is traced on through the calls that lead
/// there, as far as the user's own code.
fn gather_slots(
    context: &Context,
    compiled: &[Compiled],
    kernel: FuncId,
    reached: &[FuncId],
) -> Vec<LocalSlot> {
    let mut slots = compiled[kernel.index()].slots.clone();
    let mut callers = None;
    for &id in reached.iter().filter(|&&id| id != kernel) {
        for slot in &compiled[id.index()].slots {
            let (callers, mut slot) =
                (callers.get_or_insert_with(|| first_callers(context, kernel)), slot.clone());
            for trace in [&mut slot.declaration, &mut slot.cause_trace] {
                let mut callee = id;
                while trace.user_place().is_some_and(|place| place.origin != Origin::User)
                    && let Some((caller, loc)) = callers[callee.index()]
                {
                    trace.frames.extend(Trace::new(&context.module.source, loc).frames);
                    callee = caller;
                }
            }
            slots.push(slot);
        }
    }
    slots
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

/// `compiled` has an entry for every function of the module.
pub(crate) fn summarise(context: &Context, compiled: &[Compiled]) -> Result<Vec<KernelLocals>, Error> {
    let (module, graph) = (context.module, &context.graph);
    // The members of a cycle are next to each other, and all of them may be on the stack at once.
    let mut deepest = vec![0u64; module.functions.len()];
    for cycle in graph.bottom_up().chunk_by(|&first, &second| graph.in_one_cycle(first, second)) {
        let below =
            cycle.iter().flat_map(|&id| graph.callees(id)).map(|callee| deepest[callee.index()]).max();
        let own: u64 = cycle.iter().map(|id| u64::from(compiled[id.index()].frame_bytes)).sum();
        cycle.iter().for_each(|id| deepest[id.index()] = own + below.unwrap_or(0));
    }
    let summary = |id: FuncId| {
        let (header, reached) = (&module.functions[id].header, graph.reachable_from(id));
        let mut shared: Vec<Global> =
            reached.iter().flat_map(|id| &compiled[id.index()].shared).copied().collect();
        shared.sort_unstable();
        shared.dedup();
        let declared = shared.iter().map(|&global| &module.globals[global]);
        let shared_bytes = declared
            .filter(|data| data.space == Space::Shared && data.linkage != Linkage::Imported)
            .map(globals::declared_bytes)
            .sum();
        ErrorKind::check_size("static shared memory", shared_bytes, MAX_STATIC_SHARED_BYTES)
            .and(ErrorKind::check_size("local memory for each thread", deepest[id.index()], MAX_LOCAL_BYTES))
            .map_err(|kind| kind.at(module, Symbol::Function(id), header.loc))?;

        Ok(KernelLocals {
            name: header.name.clone(),
            ptx_name: context.names.function(id).into(),
            local_bytes: deepest[id.index()],
            recursive: reached.iter().any(|&id| graph.is_recursive(id)),
            slots: gather_slots(context, compiled, id, &reached),
            moved: reached
                .iter()
                .flat_map(|&id| decisions_in(context, id))
                .filter(|decision| decision.placement != Some(Placement::Local))
                .map(|decision| moved_array(&module.source, decision))
                .collect(),
        })
    };
    module.kernels().map(summary).collect()
}
