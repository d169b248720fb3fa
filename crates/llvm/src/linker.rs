//! Resolves symbols across modules, and reads each one when something first refers to it.

use crate::body::{self, Callee};
use crate::constant::check_initialiser_bytes;
use crate::cursor::{Cursor, to_text};
use crate::debug::DebugCache;
use crate::error::{Error, Fault, Lines, Result};
use crate::global::parse_prefix;
use crate::index::{self, Index, Linkage as TextLinkage, SymbolKind};
use crate::kernel::{Annotation, CONSTANT_PREFIX, ENTRY_PREFIX, host_name};
use crate::signature::{Attributes, Signature, skip_to_result_type};
use crate::types::{MAX_NESTING, TypeId, Types};
use crate::{Options, Source, Unsupported};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::VecDeque;
use warpsmith_ir::{
    Align, File, FuncId, Function, Global, GlobalData, Header, Linkage, Module, SlotData, Space, Symbol, Type,
};

/// One LLVM module.
pub(crate) struct Unit<'a> {
    pub(crate) source: Source<'a>,
    pub(crate) index: Index<'a>,
    pub(crate) types: Types,
    pub(crate) named_types: FxHashMap<&'a [u8], TypeId>,
    pub(crate) attribute_groups: FxHashMap<u64, Attributes>,
    pub(crate) annotations: FxHashMap<&'a [u8], Annotation>,
    pub(crate) debug: DebugCache,
    pub(crate) lines: Lines,
    /// Where it has no debug information, instructions get their position in this text.
    pub(crate) wants_text_positions: bool,
    /// For each symbol, what a call of it means.
    pub(crate) callees: Vec<Option<Callee<'a>>>,
    /// For each symbol, what it is in the result.
    addresses: Vec<Option<Symbol>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct SymbolId {
    pub(crate) unit: usize,
    pub(crate) index: usize,
}

enum Work<'a> {
    Body(SymbolId, FuncId, Signature<'a>),
    Global(SymbolId, Global),
}

/// Which symbols are seen from outside the result.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Exports {
    /// Those with external linkage.
    AsWritten,
    /// In a Rust crate every `pub` item has external linkage, though most of them are for the host.
    /// Exported are the kernels and `#[no_mangle]` items.
    Unmangled,
    /// None, in a library.
    Nothing,
}

pub(crate) struct Reader<'a> {
    pub(crate) module: Module,
    pub(crate) units: Vec<Unit<'a>>,
    pub(crate) unsupported: Vec<Unsupported>,
    pub(crate) files: FxHashMap<String, File>,
    /// For a pointer parameter, the variable that the callee keeps behind it.
    pub(crate) parameter_variables: FxHashMap<(FuncId, usize), SlotData>,
    /// The global whose initial value is being read.
    pub(crate) initialising: Option<Symbol>,
    /// The instructions and named scalars of the bodies read so far, and the bytes of the initial values.
    pub(crate) code_size: usize,
    initialiser_bytes: u64,
    exports: Exports,
    work: VecDeque<Work<'a>>,
    /// Symbols that several modules, or none, may name alike: imports, and all that the module held at the start.
    by_name: FxHashMap<String, Symbol>,
    /// The names by which the host knows kernels and statics.
    host_names: FxHashSet<&'a [u8]>,
    /// Where each function with a body is defined.
    definitions: Vec<(FuncId, SymbolId)>,
}

impl<'a> Reader<'a> {
    pub(crate) fn new(module: Module, sources: &[Source<'a>], options: &Options) -> Result<Self, Error> {
        let symbols =
            module.functions.keys().map(Symbol::Function).chain(module.globals.keys().map(Symbol::Global));
        let mut reader = Self {
            by_name: symbols.map(|symbol| (module.symbol_name(symbol).to_owned(), symbol)).collect(),
            files: module.source.files.iter().map(|(file, data)| (data.path.clone(), file)).collect(),
            module,
            units: Vec::new(),
            unsupported: Vec::new(),
            parameter_variables: FxHashMap::default(),
            initialising: None,
            code_size: 0,
            initialiser_bytes: 0,
            exports: Exports::Nothing,
            work: VecDeque::new(),
            host_names: FxHashSet::default(),
            definitions: Vec::new(),
        };
        for (unit, &source) in sources.iter().enumerate() {
            let locate = |fault: Box<Fault>| Lines::default().locate(source, *fault);
            let index = Index::build(Cursor::new(source.text, 0, unit)).map_err(locate)?;
            reader.units.push(Unit {
                source,
                types: Types::new(index.has_narrow_i128),
                named_types: FxHashMap::default(),
                attribute_groups: FxHashMap::default(),
                annotations: FxHashMap::default(),
                debug: DebugCache::default(),
                lines: Lines::default(),
                wants_text_positions: false,
                callees: vec![None; index.symbols.len()],
                addresses: vec![None; index.symbols.len()],
                index,
            });
            reader.units[unit].annotations = reader.parse_annotations(unit).map_err(locate)?;
            reader.units[unit].wants_text_positions =
                options.always_text_positions || !reader.is_from_rustc(unit);
        }
        Ok(reader)
    }

    pub(crate) fn locate(&mut self, fault: Fault) -> Error {
        let unit = &mut self.units[fault.unit];
        unit.lines.locate(unit.source, fault)
    }

    pub(crate) fn symbol(&self, id: SymbolId) -> index::Symbol<'a> {
        self.units[id.unit].index.symbols[id.index]
    }

    pub(crate) fn cursor_at(&self, id: SymbolId) -> Cursor<'a> {
        Cursor::new(self.units[id.unit].source.text, self.symbol(id).start, id.unit)
    }

    fn all_symbols(&self) -> impl Iterator<Item = SymbolId> {
        let ids = |(unit, data): (usize, &Unit)| {
            (0..data.index.symbols.len()).map(move |index| SymbolId { unit, index })
        };
        self.units.iter().enumerate().flat_map(ids)
    }

    /// Asks for all that is to be seen from outside.
    pub(crate) fn request_roots(&mut self, options: &Options) -> Result<()> {
        let is_for_host = |&id: &SymbolId| {
            host_name(self.symbol(id).name).is_some() && self.symbol(id).linkage != TextLinkage::Imported
        };
        let mut roots: Vec<_> = self.all_symbols().filter(is_for_host).collect();
        let has_entry = roots.iter().any(|&id| self.symbol(id).name.starts_with(ENTRY_PREFIX));
        self.exports = if options.is_rust || has_entry { Exports::Unmangled } else { Exports::AsWritten };
        for &root in &roots {
            let symbol = self.symbol(root);
            if let Some(name) = host_name(symbol.name).filter(|name| !self.host_names.insert(name)) {
                let kind = if symbol.kind == SymbolKind::Data { "kernels or statics" } else { "kernels" };
                return Err(self
                    .cursor_at(root)
                    .error(format!("two {kind} are named `{}`", name.escape_ascii())));
            }
        }
        if !has_entry {
            roots =
                self.all_symbols().filter(|&id| self.is_exported(id) || self.is_marked_kernel(id)).collect();
        }
        roots.into_iter().try_for_each(|root| self.address(self.definition(root)?).map(drop))
    }

    fn is_exported(&self, id: SymbolId) -> bool {
        let index::Symbol { name, linkage, .. } = self.symbol(id);
        linkage == TextLinkage::External
            && !name.starts_with(b"llvm.")
            && match self.exports {
                Exports::AsWritten => true,
                Exports::Unmangled => {
                    host_name(name).is_some() || !is_mangled(name) && !self.host_names.contains(name)
                }
                Exports::Nothing => false,
            }
    }

    fn is_marked_kernel(&self, id: SymbolId) -> bool {
        let symbol = self.symbol(id);
        let mut cursor = self.cursor_at(id);
        let has_convention = || {
            let start = &cursor.rest()[..cursor.rest().len().min(80)];
            start.windows(4).any(|window| window == b"ptx_")
                && skip_to_result_type(&mut cursor).unwrap_or(false)
        };
        symbol.kind == SymbolKind::Definition
            && (self.units[id.unit].annotations.get(symbol.name).is_some_and(|a| a.is_kernel) || {
                has_convention
            }(
            ))
    }

    /// Asks for the definition of `name` to fill the import `target`. False if no module exports one that fits.
    pub(crate) fn request_import(&mut self, target: Symbol, name: &str) -> Result<bool> {
        let Some(id) = self.find_definition(name.as_bytes()) else { return Ok(false) };
        match (target, self.symbol(id).kind) {
            (Symbol::Function(func), SymbolKind::Definition) => {
                let signature = self.parse_signature(id)?;
                let mut header = self.header(&signature, &self.cursor_at(id))?;
                let import = &mut self.module.functions[func].header;
                let types = |header: &Header| header.params.iter().map(|param| param.ty).collect::<Vec<_>>();
                if header.results != import.results || types(&header) != types(import) {
                    return Ok(false);
                }
                header.name = std::mem::take(&mut import.name);
                *import = header;
                self.work.push_back(Work::Body(id, func, signature));
            }
            (Symbol::Global(global), SymbolKind::Data) => {
                self.module.globals[global].linkage = Linkage::Internal;
                self.work.push_back(Work::Global(id, global));
            }
            _ => return Ok(false),
        }
        self.units[id.unit].addresses[id.index].get_or_insert(target);
        Ok(true)
    }

    /// Reads all that has been asked for, and all that it refers to.
    pub(crate) fn run(&mut self) -> Result<()> {
        while let Some(work) = self.work.pop_front() {
            match work {
                Work::Body(id, func, signature) => {
                    self.module.functions[func] = body::translate(self, id, func, &signature)?;
                    self.definitions.push((func, id));
                }
                Work::Global(id, global) => {
                    self.initialising = Some(Symbol::Global(global));
                    let mut data = self.parse_global(id)?;
                    self.initialising = None;
                    // An address makes the back end write all that comes before it.
                    let last_address = data.relocations.last().map_or(0, |relocation| relocation.offset);
                    self.initialiser_bytes += last_address.max(data.bytes.len() as u64);
                    check_initialiser_bytes(self.initialiser_bytes, &self.cursor_at(id))?;
                    let name = self.symbol(id).name;
                    if host_name(name).is_some() {
                        data.constant = false;
                        data.space =
                            if name.starts_with(CONSTANT_PREFIX) { Space::Const } else { data.space };
                    }
                    let stand_in = &mut self.module.globals[global];
                    (data.name, data.linkage) = (std::mem::take(&mut stand_in.name), stand_in.linkage);
                    *stand_in = data;
                }
            }
        }
        body::name_argument_slots(&mut self.module, &self.parameter_variables);
        Ok(())
    }

    /// Takes `@name` and finds it in the cursor's own module.
    #[inline]
    pub(crate) fn parse_symbol(&self, cursor: &mut Cursor<'a>) -> Result<SymbolId> {
        let at = *cursor;
        let name = cursor.name(b'@')?;
        match self.units[at.unit].index.symbol_by_name.get(name) {
            Some(&index) => Ok(SymbolId { unit: at.unit, index }),
            None => Err(at.error(format!("`@{}` is not defined or declared", name.escape_ascii()))),
        }
    }

    fn definitions_of(&self, name: &[u8], linkage: TextLinkage) -> impl Iterator<Item = SymbolId> {
        let in_unit = move |(unit, data): (usize, &Unit)| {
            Some(SymbolId { unit, index: *data.index.symbol_by_name.get(name)? })
        };
        self.units
            .iter()
            .enumerate()
            .filter_map(in_unit)
            .filter(move |&id| self.symbol(id).linkage == linkage)
    }

    fn find_definition(&self, name: &[u8]) -> Option<SymbolId> {
        self.definitions_of(name, TextLinkage::External)
            .chain(self.definitions_of(name, TextLinkage::Shareable))
            .next()
    }

    /// The symbol that a reference to `id` means, once declarations and aliases are followed.
    pub(crate) fn definition(&self, mut id: SymbolId) -> Result<SymbolId> {
        for _ in 0..MAX_NESTING {
            if self.symbol(id).linkage != TextLinkage::Internal && self.units.len() > 1 {
                let name = self.symbol(id).name;
                if let Some(second) = self.definitions_of(name, TextLinkage::External).nth(1) {
                    return Err(self
                        .cursor_at(second)
                        .error(format!("two modules define `{}`", name.escape_ascii())));
                }
                id = self.find_definition(name).unwrap_or(id);
            }
            let mut cursor = self.cursor_at(id);
            if self.symbol(id).kind != SymbolKind::Data || !parse_prefix(&mut cursor)?.is_alias {
                return Ok(id);
            }
            id = self.parse_symbol(&mut Self::parse_alias_target(cursor)?)?;
        }
        Err(self.cursor_at(id).error("this alias stands for itself"))
    }

    /// Takes `@name`, and gives what it is in the result.
    pub(crate) fn address_of(&mut self, cursor: &mut Cursor<'a>) -> Result<Symbol> {
        let at = *cursor;
        let id = self.parse_symbol(cursor)?;
        if let Some(symbol) = self.units[id.unit].addresses[id.index] {
            return Ok(symbol);
        }
        let symbol = self.address(self.definition(id)?)?;
        if matches!(symbol, Symbol::Function(func) if self.module.functions[func].header.kernel.is_some()) {
            return Err(at.unsupported("taking the address of a kernel"));
        }
        self.units[id.unit].addresses[id.index] = Some(symbol);
        Ok(symbol)
    }

    fn address(&mut self, id: SymbolId) -> Result<Symbol> {
        if self.symbol(id).kind != SymbolKind::Data {
            let signature = self.parse_signature(id)?;
            return self.declare_function(id, signature).map(Symbol::Function);
        }
        if let Some(symbol) = self.existing(id) {
            return Ok(symbol);
        }
        let mut stand_in = GlobalData::new(self.unique_name(id), 0, Align::ONE);
        stand_in.linkage = self.linkage(id);
        let global = self.module.globals.push(stand_in);
        self.work.push_back(Work::Global(id, global));
        Ok(self.remember(id, Symbol::Global(global)))
    }

    pub(crate) fn declare_function(&mut self, id: SymbolId, mut signature: Signature<'a>) -> Result<FuncId> {
        let at = self.cursor_at(id);
        match self.existing(id) {
            Some(Symbol::Function(func)) => return Ok(func),
            Some(Symbol::Global(_)) => return Err(at.error("this function has the name of a global")),
            None => {}
        }
        let has_body = self.symbol(id).kind == SymbolKind::Definition;
        self.apply_kernel_marks(id, &mut signature)?;
        signature.attributes.kernel &= has_body;
        if !has_body && signature.parameters.iter().any(|parameter| parameter.by_value_bytes.is_some()) {
            return Err(at.unsupported("a `byval` parameter of a function with no body"));
        }
        let mut header = self.header(&signature, &at)?;
        header.name = self.unique_name(id);
        // The body comes later, so a header is all that this function may have yet.
        header.linkage = Linkage::Imported;
        let linkage = if header.kernel.is_some() { Linkage::Exported } else { self.linkage(id) };
        let func = self.module.functions.push(Function::new(header));
        self.module.functions[func].header.linkage = linkage;
        if has_body {
            self.work.push_back(Work::Body(id, func, signature));
        }
        self.remember(id, Symbol::Function(func));
        Ok(func)
    }

    /// A function with no body that the reader itself wants to call.
    pub(crate) fn import(&mut self, name: &str, params: &[Type], results: &[Type]) -> FuncId {
        if let Some(&Symbol::Function(func)) = self.by_name.get(name) {
            return func;
        }
        let mut header = Header::new(name, params, results);
        header.linkage = Linkage::Imported;
        let func = self.module.functions.push(Function::new(header));
        self.by_name.insert(name.to_owned(), Symbol::Function(func));
        func
    }

    /// The launch's dynamic shared memory, aligned for every use so far.
    pub(crate) fn dynamic_shared(&mut self, align: Align) -> Global {
        const NAME: &str = "warpsmith.dynamic_shared";
        let global = match self.by_name.get(NAME) {
            Some(&Symbol::Global(global)) => global,
            _ => self.module.globals.push(GlobalData::new(NAME, 0, align)),
        };
        self.by_name.insert(NAME.to_owned(), Symbol::Global(global));
        let data = &mut self.module.globals[global];
        (data.space, data.linkage, data.align) = (Space::Shared, Linkage::Imported, data.align.max(align));
        global
    }

    /// Whether a module's target is NVPTX or is not given, so that its assembly is PTX.
    pub(crate) fn may_target_gpu(&self, unit: usize) -> bool {
        let text = self.units[unit].source.text;
        let triple = memchr::memmem::find(text, b"target triple = \"");
        triple.is_none_or(|start| text[start..].starts_with(b"target triple = \"nvptx"))
    }

    fn existing(&self, id: SymbolId) -> Option<Symbol> {
        let symbol = self.symbol(id);
        self.units[id.unit].addresses[id.index].or_else(|| {
            self.by_name
                .get(&to_text(Some(symbol.name).filter(|_| symbol.linkage == TextLinkage::Imported)?))
                .copied()
        })
    }

    fn remember(&mut self, id: SymbolId, symbol: Symbol) -> Symbol {
        if self.symbol(id).linkage == TextLinkage::Imported {
            self.by_name.insert(self.module.symbol_name(symbol).to_owned(), symbol);
        }
        self.units[id.unit].addresses[id.index] = Some(symbol);
        symbol
    }

    fn linkage(&self, id: SymbolId) -> Linkage {
        match self.symbol(id).linkage {
            TextLinkage::Imported => Linkage::Imported,
            _ if self.is_exported(id) => Linkage::Exported,
            _ => Linkage::Internal,
        }
    }

    /// A symbol's own name, with a suffix if it is internal and something else may have that name.
    fn unique_name(&self, id: SymbolId) -> String {
        let name = self.symbol(id).name;
        let text = to_text(host_name(name).unwrap_or(name));
        if self.linkage(id) != Linkage::Internal || name.starts_with(ENTRY_PREFIX) {
            return text;
        }
        let in_other_unit = |(unit, data): (usize, &Unit)| {
            let other = data.index.symbol_by_name.get(name).filter(|_| unit != id.unit);
            other.is_some() && self.symbol(id).linkage == TextLinkage::Internal
        };
        let is_taken = self.by_name.contains_key(&text)
            || self.host_names.contains(name)
            || self.units.iter().enumerate().any(in_other_unit);
        if is_taken {
            format!("{text}.{}", self.module.functions.len() + self.module.globals.len())
        } else {
            text
        }
    }

    /// A second line of defence for text that people write: the reader has checked the same rules, with better
    /// positions. rustc's output is spared the cost.
    pub(crate) fn verify(&mut self) -> Result<()> {
        if (0..self.units.len()).all(|unit| self.is_from_rustc(unit)) {
            return Ok(());
        }
        let Err(error) = warpsmith_ir::verify(&self.module) else { return Ok(()) };
        let culprit = self
            .definitions
            .iter()
            .find(|&&(func, _)| self.module.functions[func].header.name == error.symbol);
        let at = culprit.map_or(Cursor { text: b"", position: 0, unit: 0 }, |&(_, id)| self.cursor_at(id));
        Err(at.error(format!("this is not valid: {error}")))
    }
}

/// The Rust path that a symbol stands for, without hashes.
pub(crate) fn demangle(name: &[u8]) -> Option<String> {
    Some(format!("{:#}", rustc_demangle::try_demangle(str::from_utf8(name).ok()?).ok()?))
}

/// Whether rustc made the name up.
fn is_mangled(name: &[u8]) -> bool {
    [&b"_ZN"[..], b"_R", b"warpsmith.", b"__rust", b"rust_", b"anon.", b"alloc_"]
        .iter()
        .any(|p| name.starts_with(p))
}
