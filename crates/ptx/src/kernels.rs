//! Adds up what each kernel needs of the hardware.

use warpsmith_ir::{EntityRef, FuncId, Global, Linkage, Space, Symbol};

use crate::frame::MAX_LOCAL_BYTES;
use crate::locals::Lister;
use crate::{Compiled, Context, Error, ErrorKind, KernelLocals, globals};

/// The most shared memory that a kernel can declare; more has to be dynamic.
const MAX_STATIC_SHARED_BYTES: u64 = 48 * 1024;

/// `compiled` has an entry for every function of the module.
pub(crate) fn summarise(context: &Context, compiled: &[Compiled]) -> Result<Vec<KernelLocals>, Error> {
    let (module, graph) = (context.module, &context.graph);
    // The members of a cycle are next to each other, and all of them may be on the stack at once.
    let mut deepest = vec![0u64; module.functions.len()];
    for cycle in graph.bottom_up().chunk_by(|&first, &second| graph.in_one_cycle(first, second)) {
        let below =
            cycle.iter().flat_map(|&id| graph.callees(id)).map(|callee| deepest[callee.index()]).max();
        let own: u64 = cycle.iter().map(|id| u64::from(compiled[id.index()].frame.bytes)).sum();
        cycle.iter().for_each(|id| deepest[id.index()] = own + below.unwrap_or(0));
    }
    let mut lister = Lister::new(context, compiled);
    let summary = |id: FuncId| {
        let (header, reached) = (&module.functions[id].header, graph.reachable_from(id));
        let mut shared: Vec<Global> =
            reached.iter().flat_map(|id| &compiled[id.index()].shared).copied().collect();
        shared.sort_unstable();
        shared.dedup();
        // ptxas places them in the order of their declarations.
        let used = graph.globals().iter().filter(|global| shared.binary_search(global).is_ok());
        let declared = used.map(|&global| &module.globals[global]);
        let shared_bytes = declared
            .filter(|data| data.space == Space::Shared && data.linkage != Linkage::Imported)
            .fold(0, |end: u64, data| {
                end.next_multiple_of(globals::declared_align(data).into()) + globals::declared_bytes(data)
            });
        ErrorKind::check_size("static shared memory", shared_bytes, MAX_STATIC_SHARED_BYTES)
            .and(ErrorKind::check_size("local memory for each thread", deepest[id.index()], MAX_LOCAL_BYTES))
            .map_err(|kind| kind.at(module, Symbol::Function(id), header.loc))?;

        Ok(lister.kernel(id, &reached, deepest[id.index()]))
    };
    module.kernels().map(summary).collect()
}
