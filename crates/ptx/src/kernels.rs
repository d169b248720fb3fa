//! Adds up what each kernel needs of the hardware, and lists its slots.

use warpsmith_ir::analysis::{Cfg, EscapeKind, SlotUses};
use warpsmith_ir::{EntityRef, FuncId, Global, Inline, Linkage, Loc, Slot, Space, Symbol};

use crate::frame::{Frame, MAX_LOCAL_BYTES};
use crate::{Callee, Cause, Compiled, Context, Error, ErrorKind, KernelLocals, LocalSlot, Trace, globals};

/// The most shared memory that a kernel can declare; more has to be dynamic.
const MAX_STATIC_SHARED_BYTES: u64 = 48 * 1024;

/// The slots of one function's frame.
pub(crate) fn list_slots(context: &Context, id: FuncId, cfg: &Cfg, frame: &Frame) -> Vec<LocalSlot> {
    let func = &context.module.functions[id];
    if frame.bytes == 0 {
        return Vec::new();
    }
    let uses = SlotUses::new(func, cfg);
    let sized = func.slots().filter(|&slot| func.slot(slot).size_bytes > 0);
    sized.filter_map(|slot| Some(describe(context, id, &uses, slot, frame.offset(slot)?))).collect()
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
        callee: called.filter(|_| !data.pinned).map(|callee| {
            let header = &context.module.functions[callee].header;
            let source_name = source.frames(header.loc).next().and_then(|position| position.function);
            Callee {
                name: source_name.map_or(header.name.as_str(), |name| source.name(name)).into(),
                never_inline: header.inline == Inline::Never,
                imported: header.linkage == Linkage::Imported,
            }
        }),
    }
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
        let functions = std::iter::once(id).chain(reached.iter().copied().filter(|&other| other != id));
        Ok(KernelLocals {
            name: header.name.clone(),
            ptx_name: context.names.function(id).into(),
            local_bytes: deepest[id.index()],
            recursive: reached.iter().any(|&id| graph.is_recursive(id)),
            slots: functions.flat_map(|id| &compiled[id.index()].slots).cloned().collect(),
        })
    };
    module.kernels().map(summary).collect()
}
