//! The user's variables that are in memory before any pass has run, so that a report can say what became of each.

use rustc_hash::FxHashMap;
use warpsmith_ir::analysis::{CallGraph, Cfg, SlotUses};
use warpsmith_ir::{FuncId, Module, Op, Origin};

use super::{Cause, Place};

/// The variables that one kernel starts with, in its own body and in all that it may call.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Declared {
    /// The kernel's name in the module.
    pub kernel: String,
    /// The variables; one that several functions hold is listed for each.
    pub variables: Vec<DeclaredVariable>,
}

/// A variable that the user has named, and that the front end put in memory.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DeclaredVariable {
    /// Its name.
    pub name: String,
    /// Its size.
    pub size_bytes: u32,
    /// Where it is declared.
    pub place: Option<Place>,
    /// What would keep it in memory if its function stayed as it is.
    pub obstacle: Cause,
    /// It is copied whole from or to somewhere else, so the two may come to be one.
    pub is_copied: bool,
}

impl Declared {
    /// Surveys every kernel of a module that has not been optimised yet.
    pub fn survey(module: &Module) -> Vec<Self> {
        let (graph, mut surveyed) = (CallGraph::new(module), FxHashMap::default());
        let of_kernel = |kernel| {
            let mut variables = Vec::new();
            for id in graph.reachable_from(kernel) {
                variables.extend_from_slice(surveyed.entry(id).or_insert_with(|| variables_of(module, id)));
            }
            Self { kernel: module.functions[kernel].header.name.clone(), variables }
        };
        module.kernels().map(of_kernel).collect()
    }
}

fn variables_of(module: &Module, id: FuncId) -> Vec<DeclaredVariable> {
    let (func, source) = (&module.functions[id], &module.source);
    let uses = std::cell::LazyCell::new(|| SlotUses::new(func, &Cfg::new(func)));
    let declared = func.slots().filter_map(|slot| {
        let data = func.slot(slot);
        let (variable, position) = (&source.variables[data.variable?], source.frames(data.loc).next());
        let is_users = position.is_none_or(|position| source.files[position.file].origin == Origin::User);
        (is_users && !variable.temporary && data.size_bytes > 0).then(|| DeclaredVariable {
            name: variable.name.clone(),
            size_bytes: data.size_bytes,
            place: position.map(|position| Place::new(source, position)),
            obstacle: Cause::of(uses.escape(slot).map(|escape| escape.kind)),
            is_copied: uses.accesses(slot).iter().any(|access| {
                access.size_bytes == data.size_bytes && matches!(func.op(access.inst), Op::MemCopy(_))
            }),
        })
    });
    declared.collect()
}
