//! Gives every symbol a valid and unique PTX identifier.
//!
//! Names that the back end makes up inside a function start with `$` or `%`, and no symbol does.

use std::borrow::Cow;

use rustc_hash::FxHashSet;
use warpsmith_ir::analysis::CallGraph;
use warpsmith_ir::{EntityRef, FuncId, Global, Linkage, Module, Symbol};

pub(crate) const FRAME: &str = "__local_depot";
pub(crate) const PANIC_RECORD: &str = "__warpsmith_panic_record";
pub(crate) const OPAQUE_ZERO: &str = "__warpsmith_zero";

/// Ours, and those that ptxas refuses although they look like identifiers.
const RESERVED: [&str; 8] =
    [FRAME, PANIC_RECORD, OPAQUE_ZERO, "_", "WARP_SZ", "function_name", "inlined_at", "A7"];

pub(crate) struct Names<'a> {
    functions: Vec<Cow<'a, str>>,
    globals: Vec<Cow<'a, str>>,
}

impl<'a> Names<'a> {
    pub(crate) fn new(module: &'a Module, graph: &CallGraph) -> Self {
        let mut names = Self {
            functions: vec![Cow::Borrowed(""); module.functions.len()],
            globals: vec![Cow::Borrowed(""); module.globals.len()],
        };
        let functions =
            graph.bottom_up().iter().map(|&id| (module.functions[id].header.linkage, Symbol::Function(id)));
        let globals = graph.globals().iter().map(|&id| (module.globals[id].linkage, Symbol::Global(id)));
        let mut symbols: Vec<(Linkage, Symbol)> = functions.chain(globals).collect();
        // Valid names are kept as they are, and those that others see get the next choice.
        symbols.sort_by_cached_key(|&(linkage, symbol)| {
            (!is_valid(module.symbol_name(symbol)), linkage == Linkage::Internal, symbol)
        });
        let mut taken: FxHashSet<Cow<str>> = RESERVED.into_iter().map(Cow::Borrowed).collect();
        let mut clashes = 0;
        for (_, symbol) in symbols {
            let stem = sanitise(module.symbol_name(symbol));
            let mut name = stem.clone();
            while !taken.insert(name.clone()) {
                clashes += 1;
                name = format!("{stem}${clashes}").into();
            }
            match symbol {
                Symbol::Function(id) => names.functions[id.index()] = name,
                Symbol::Global(id) => names.globals[id.index()] = name,
            }
        }
        names
    }

    pub(crate) fn function(&self, id: FuncId) -> &str {
        &self.functions[id.index()]
    }

    pub(crate) fn global(&self, id: Global) -> &str {
        &self.globals[id.index()]
    }
}

fn can_start(letter: char) -> bool {
    letter.is_ascii_alphabetic() || letter == '_'
}

fn can_follow(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '_' || letter == '$'
}

fn is_valid(name: &str) -> bool {
    name.starts_with(can_start) && name.chars().all(can_follow)
}

fn sanitise(name: &str) -> Cow<'_, str> {
    if is_valid(name) {
        return name.into();
    }
    let mut valid = String::from(if name.starts_with(can_start) { "" } else { "_" });
    for letter in name.chars() {
        match letter {
            _ if can_follow(letter) => valid.push(letter),
            _ if letter.is_ascii() => valid.push('_'),
            _ => valid.push_str(&format!("$u{:x}$", u32::from(letter))),
        }
    }
    valid.into()
}
