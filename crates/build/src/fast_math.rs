//! Decides which functions may use fast maths.

use crate::reach::{Reach, exports};
use warpsmith_ir::{Module, Symbol};

/// Extends a kernel's permission to its helpers, except those that an exact kernel uses too.
/// This comes before the runtime is linked, whose routines depend on exact arithmetic.
pub(crate) fn permit(module: &mut Module, everywhere: bool) {
    if !everywhere && !module.functions.values().any(|func| func.header.fast_math) {
        return;
    }
    let is_fast = |symbol| matches!(symbol, Symbol::Function(id) if module.functions[id].header.fast_math);
    let exact = Reach::from_roots(module, exports(module).filter(|&root| !everywhere && !is_fast(root)));
    for (id, func) in module.functions.iter_mut() {
        func.header.fast_math |= func.has_body() && !exact.steps.contains_key(&Symbol::Function(id));
    }
}
