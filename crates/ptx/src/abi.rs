//! How values cross a function's boundary.

use warpsmith_ir::analysis::CallGraph;
use warpsmith_ir::{FuncId, Header, Linkage, Module, Param, Type};

use crate::machine::Class;

/// Are all calls of the function direct and in this module? It then takes registers rather than `.param`
/// variables, and pointers in whichever space its callers agree on.
pub(crate) fn is_private(module: &Module, graph: &CallGraph, id: FuncId) -> bool {
    module.functions[id].header.linkage == Linkage::Internal && !graph.is_address_taken(id)
}

/// The registers that hold a value inside a function, lowest first.
pub(crate) fn classes(ty: Type) -> &'static [Class] {
    if ty == Type::I1 { &[Class::Pred] } else { passed_classes(ty) }
}

/// The registers that carry a value across a call.
pub(crate) fn passed_classes(ty: Type) -> &'static [Class] {
    match ty.bits() {
        ..=32 => &[Class::B32],
        33..=64 => &[Class::B64],
        _ => &[Class::B64, Class::B64],
    }
}

/// The bytes of a value in a `.param` variable of a call, which is also their alignment.
pub(crate) fn passed_bytes(ty: Type) -> u32 {
    ty.bytes().next_power_of_two().max(4)
}

/// The size and alignment of a kernel's parameter.
pub(crate) fn kernel_param_layout(param: &Param) -> (u32, u32) {
    match param.by_value_bytes {
        Some(bytes) => (bytes.max(1), param.align.bytes()),
        None => (param.ty.bytes().next_power_of_two(), param.ty.bytes().next_power_of_two()),
    }
}

/// The bytes that all of a kernel's parameters take.
pub(crate) fn kernel_param_bytes(header: &Header) -> u64 {
    let layouts = header.params.iter().map(kernel_param_layout);
    layouts.fold(0, |end: u64, (bytes, align)| end.next_multiple_of(align.into()) + u64::from(bytes))
}

/// Several results travel as one C struct.
pub(crate) struct ResultLayout {
    /// The offset of each register.
    pub(crate) offsets: Vec<u32>,
    pub(crate) bytes: u32,
    pub(crate) align: u32,
}

impl ResultLayout {
    pub(crate) fn new(results: &[Type]) -> Self {
        let mut layout = Self { offsets: Vec::new(), bytes: 0, align: 1 };
        for &ty in results {
            let bytes = Self::field_bytes(results, ty);
            let offset = layout.bytes.next_multiple_of(bytes);
            layout.offsets.extend((0..passed_classes(ty).len() as u32).map(|half| offset + 8 * half));
            (layout.bytes, layout.align) = (offset + bytes, layout.align.max(bytes));
        }
        layout.bytes = layout.bytes.next_multiple_of(layout.align);
        layout
    }

    /// A lone result is widened to 32 bits; the field of a struct is not.
    pub(crate) fn field_bytes(results: &[Type], ty: Type) -> u32 {
        if results.len() == 1 { passed_bytes(ty) } else { ty.bytes().next_power_of_two() }
    }
}
