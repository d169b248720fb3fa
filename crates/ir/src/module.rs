//! A module: the functions and globals that become one PTX file.

use cranelift_entity::PrimaryMap;

use crate::{Align, FuncId, Function, Global, Linkage, SourceMap, Space};

/// Functions, globals, and what is known of their source.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Module {
    /// The functions. An internal one that nothing exported reaches is garbage, which the back end skips.
    pub functions: PrimaryMap<FuncId, Function>,
    /// The global variables and constants; the same holds for them.
    pub globals: PrimaryMap<Global, GlobalData>,
    /// Files, locations, variables and their types.
    pub source: SourceMap,
}

/// A global variable or constant.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct GlobalData {
    /// The symbol, unique among the module's functions and globals.
    pub name: String,
    /// Its size.
    pub size_bytes: u64,
    /// Its alignment.
    pub align: Align,
    /// `Global`, `Shared` or `Const`. An imported shared global is the launch's dynamic shared memory.
    pub space: Space,
    /// Who else sees it.
    pub linkage: Linkage,
    /// Nothing ever writes it, the host included, so a load from it may be folded.
    pub constant: bool,
    /// Its first bytes at the start; the rest are zero. Empty for shared memory, which starts undefined.
    pub bytes: Vec<u8>,
    /// The addresses in it, sorted by offset. Each takes eight bytes, which are zero in `bytes`.
    pub relocations: Vec<Relocation>,
}

impl GlobalData {
    /// An internal, writable global of zeros in device memory.
    pub fn new(name: impl Into<String>, size_bytes: u64, align: Align) -> Self {
        Self {
            name: name.into(),
            size_bytes,
            align,
            space: Space::Global,
            linkage: Linkage::Internal,
            constant: false,
            bytes: Vec::new(),
            relocations: Vec::new(),
        }
    }
}

/// A generic address in a global's initial value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Relocation {
    /// Where in the global it lies.
    pub offset: u64,
    /// What it points into.
    pub target: Symbol,
    /// How many bytes past the target's start it points.
    pub addend: i64,
}

/// Something in a module that has an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Symbol {
    /// A function.
    Function(FuncId),
    /// A global.
    Global(Global),
}

impl Module {
    /// An empty module.
    pub fn new() -> Self {
        Self::default()
    }

    /// The function with this symbol, by a linear search.
    pub fn find_function(&self, name: &str) -> Option<FuncId> {
        self.functions.iter().find_map(|(id, func)| (func.header.name == name).then_some(id))
    }

    /// The kernels, in order.
    pub fn kernels(&self) -> impl Iterator<Item = FuncId> {
        self.functions.iter().filter_map(|(id, func)| func.header.kernel.map(|_| id))
    }

    /// The name of a function or a global.
    pub fn symbol_name(&self, symbol: Symbol) -> &str {
        match symbol {
            Symbol::Function(func) => &self.functions[func].header.name,
            Symbol::Global(global) => &self.globals[global].name,
        }
    }

    /// Moves a function's body out, so that it can be changed while the module is read. Its header stays.
    /// Assign the function back to `functions[id]` afterwards.
    pub fn take_function(&mut self, id: FuncId) -> Function {
        let stand_in = Function::without_body(self.functions[id].header.clone());
        std::mem::replace(&mut self.functions[id], stand_in)
    }
}
