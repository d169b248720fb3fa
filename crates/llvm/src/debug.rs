//! Debug information: locations, variables and their types.
//!
//! It never changes what a kernel computes, so a node that is missing or malformed is only unknown.

use crate::cursor::{Cursor, parse_decimal, to_text};
use crate::linker::Reader;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use warpsmith_ir::{
    Field, File, FileData, Loc, Name, Origin, Position, SourceType, SourceTypeData, Variable, VariableData,
};

/// How far chains of scopes and of inlined calls are followed, which also ends cycles.
const MAX_CHAIN: usize = 10_000;
/// How deeply the fields of a type are described.
const MAX_TYPE_DEPTH: usize = 32;
/// The function that `#[kernel]` wraps around the user's. It is left out of locations.
const ENTRY_POINT: &[u8] = b"__warpsmith_entry";

/// What the nodes of one module have become, by their numbers.
#[derive(Default)]
pub(crate) struct DebugCache {
    locs: FxHashMap<u64, Loc>,
    scopes: FxHashMap<u64, Option<Scope>>,
    files: FxHashMap<u64, File>,
    variables: FxHashMap<u64, Variable>,
    types: FxHashMap<u64, Option<SourceType>>,
    /// The module's own text as a source file.
    text_file: Option<File>,
}

#[derive(Clone, Copy)]
struct Scope {
    file: File,
    function: Option<Name>,
    is_entry_point: bool,
}

/// A node such as `!DILocation(line: 3, scope: !7)`.
struct Node<'a> {
    kind: &'a [u8],
    /// Each field's name and the first token of its value: a string's inside, or a reference without its `!`.
    fields: SmallVec<[(&'a [u8], &'a [u8]); 16]>,
}

impl<'a> Node<'a> {
    fn parse(mut cursor: Cursor<'a>) -> Option<Self> {
        cursor.eat_word("distinct");
        let mut node = Self { kind: cursor.name(b'!').ok()?, fields: SmallVec::new() };
        cursor.expect(b'(').ok()?;
        while !cursor.eat(b')') {
            let key = cursor.word();
            cursor.expect(b':').ok()?;
            cursor.eat(b'!');
            let value = if cursor.peek() == b'"' { cursor.string().ok()? } else { cursor.word() };
            node.fields.push((key, value));
            cursor.skip_item().ok()?;
            cursor.eat(b',');
        }
        Some(node)
    }

    fn get(&self, key: &str) -> Option<&'a [u8]> {
        self.fields.iter().find(|field| field.0 == key.as_bytes()).map(|field| field.1)
    }

    /// A number, or the number of another node.
    fn number(&self, key: &str) -> Option<u64> {
        self.get(key).and_then(parse_decimal)
    }

    fn text(&self, key: &str) -> Option<String> {
        self.get(key).map(to_text)
    }
}

impl<'a> Reader<'a> {
    pub(crate) fn metadata_cursor(&self, unit: usize, number: u64) -> Option<Cursor<'a>> {
        let data = &self.units[unit];
        Some(Cursor::new(data.source.text, data.index.metadata.get(number)?, unit))
    }

    /// The references in `!{!1, !2}`.
    pub(crate) fn metadata_list(&self, mut cursor: Cursor<'a>) -> Vec<u64> {
        cursor.eat_word("distinct");
        let mut more = cursor.eat(b'!') && cursor.eat(b'{');
        let mut numbers = Vec::new();
        while more && cursor.eat(b'!') {
            numbers.extend(cursor.number());
            more = cursor.eat(b',');
        }
        numbers
    }

    fn node(&self, unit: usize, number: u64) -> Option<Node<'a>> {
        Node::parse(self.metadata_cursor(unit, number)?)
    }

    pub(crate) fn is_from_rustc(&self, unit: usize) -> bool {
        self.rustc_version(unit).is_some()
    }

    /// The version, such as `1.95.0`, of the rustc that wrote a module.
    pub(crate) fn rustc_version(&self, unit: usize) -> Option<&'a str> {
        let data = &self.units[unit];
        let position = *data.index.named_metadata.get(&b"llvm.ident"[..])?;
        let idents = self.metadata_list(Cursor::new(data.source.text, position, unit));
        idents
            .iter()
            .filter_map(|&ident| self.metadata_cursor(unit, ident))
            .find_map(|at| at.rest().strip_prefix(b"!{!\"rustc version "))
            .and_then(|text| str::from_utf8(text.split(|byte| b" \"".contains(byte)).next()?).ok())
    }

    /// A place in the module's own text.
    pub(crate) fn text_loc(&mut self, at: &Cursor, function: Option<Name>) -> Loc {
        let unit = &mut self.units[at.unit];
        let (line, column) = unit.lines.line_and_column(unit.source.text, at.position);
        let new_file = || self.module.source.files.push(FileData::new(unit.source.name, unit.source.origin));
        let file = *unit.debug.text_file.get_or_insert_with(new_file);
        self.module.source.loc(Position { file, line, column, function })
    }

    /// A `DILocation` with the calls that it was inlined through.
    pub(crate) fn debug_loc(&mut self, unit: usize, number: u64) -> Loc {
        let mut chain = SmallVec::<[(u64, Loc); 8]>::new();
        let (mut next, mut loc) = (Some(number), Loc::NONE);
        while let Some(number) = next.filter(|_| chain.len() < MAX_CHAIN) {
            if let Some(&known) = self.units[unit].debug.locs.get(&number) {
                loc = known;
                break;
            }
            let Some(node) = self.node(unit, number) else { break };
            let scope = node.number("scope").and_then(|scope| self.scope(unit, scope));
            let scope = scope.filter(|scope| !scope.is_entry_point);
            chain.push((number, scope.map_or(Loc::NONE, |scope| self.loc_in(scope, &node))));
            next = node.number("inlinedAt");
        }
        for (number, own) in chain.into_iter().rev() {
            loc = self.module.source.inlined(own, loc);
            self.units[unit].debug.locs.insert(number, loc);
        }
        loc
    }

    /// Line 0 marks code that belongs to no one line.
    fn loc_in(&mut self, scope: Scope, node: &Node) -> Loc {
        let number = |key| node.number(key).and_then(|number| u32::try_from(number).ok()).unwrap_or(0);
        let position = Position {
            file: scope.file,
            line: number("line"),
            column: number("column"),
            function: scope.function,
        };
        if position.line == 0 { Loc::NONE } else { self.module.source.loc(position) }
    }

    /// Where the function of a `DISubprogram` is defined. A kernel's entry point is called by the kernel's name.
    pub(crate) fn subprogram_loc(&mut self, unit: usize, number: u64, symbol: &str) -> Loc {
        let (Some(mut scope), Some(node)) = (self.scope(unit, number), self.node(unit, number)) else {
            return Loc::NONE;
        };
        if scope.is_entry_point {
            scope.function = Some(self.module.source.intern(symbol));
        }
        self.loc_in(scope, &node)
    }

    fn scope(&mut self, unit: usize, number: u64) -> Option<Scope> {
        let mut chain = SmallVec::<[(u64, Option<File>); 8]>::new();
        let mut next = number;
        let mut scope = loop {
            if let Some(&known) = self.units[unit].debug.scopes.get(&next) {
                break known;
            }
            let Some(node) = self.node(unit, next).filter(|_| chain.len() < MAX_CHAIN) else { break None };
            let file = node.number("file").and_then(|file| self.file(unit, file));
            chain.push((next, file));
            match node.number("scope") {
                Some(parent) if node.kind != b"DISubprogram" => next = parent,
                _ => {
                    // rustc appends the generic arguments, which can run to pages.
                    let name = node.get("name").and_then(|name| name.split(|&byte| byte == b'<').next());
                    let function = name.map(|name| self.module.source.intern(&to_text(name)));
                    break file.map(|file| Scope {
                        file,
                        function,
                        is_entry_point: name == Some(ENTRY_POINT),
                    });
                }
            }
        };
        for (number, file) in chain.into_iter().rev() {
            scope = scope.map(|outer| Scope { file: file.unwrap_or(outer.file), ..outer });
            self.units[unit].debug.scopes.insert(number, scope);
        }
        scope
    }

    fn file(&mut self, unit: usize, number: u64) -> Option<File> {
        if let Some(&file) = self.units[unit].debug.files.get(&number) {
            return Some(file);
        }
        let node = self.node(unit, number)?;
        let path =
            std::path::Path::new(&node.text("directory").unwrap_or_default()).join(node.text("filename")?);
        let file = self.file_at(path.to_string_lossy().into_owned(), unit);
        self.units[unit].debug.files.insert(number, file);
        Some(file)
    }

    /// The source file with this path, which the module `unit` mentions.
    pub(crate) fn file_at(&mut self, path: String, unit: usize) -> File {
        let nearest = self.units[unit].source.origin;
        *self.files.entry(path).or_insert_with_key(|path| {
            let origin = if nearest == Origin::Library { nearest } else { guess_origin(path) };
            self.module.source.files.push(FileData::new(path, origin))
        })
    }

    /// A `DILocalVariable`, unless it has no name.
    pub(crate) fn debug_variable(&mut self, unit: usize, number: u64) -> Option<Variable> {
        if let Some(&variable) = self.units[unit].debug.variables.get(&number) {
            return Some(variable);
        }
        let node = self.node(unit, number)?;
        let mut data = VariableData::new(node.text("name")?);
        data.ty = node.number("type").and_then(|ty| self.source_type(unit, ty, 0));
        let variable = self.module.source.variables.push(data);
        self.units[unit].debug.variables.insert(number, variable);
        Some(variable)
    }

    fn source_type(&mut self, unit: usize, number: u64, depth: usize) -> Option<SourceType> {
        if let Some(&known) = self.units[unit].debug.types.get(&number) {
            return known;
        }
        if depth > MAX_TYPE_DEPTH {
            return None;
        }
        // Unknown while it is being described, which ends cycles.
        self.units[unit].debug.types.insert(number, None);
        let data = self.describe_type(unit, &self.node(unit, number)?, depth + 1);
        let ty = data.map(|data| self.module.source.types.push(data));
        self.units[unit].debug.types.insert(number, ty);
        ty
    }

    fn describe_type(&mut self, unit: usize, node: &Node, depth: usize) -> Option<SourceTypeData> {
        let name = node.text("name");
        let mut data =
            SourceTypeData::new(name.clone().unwrap_or_default(), node.number("size").unwrap_or(0) / 8);
        let list = node.number("elements").and_then(|list| self.metadata_cursor(unit, list));
        let elements = list.map(|list| self.metadata_list(list)).unwrap_or_default();
        let mut base = || {
            let base = self.source_type(unit, node.number("baseType")?, depth)?;
            Some(self.module.source.types[base].clone())
        };
        match node.get("tag").unwrap_or_default() {
            b"DW_TAG_typedef" | b"DW_TAG_const_type" | b"DW_TAG_volatile_type" | b"DW_TAG_restrict_type" => {
                data = base()?;
                data.name = name.unwrap_or(data.name);
            }
            b"DW_TAG_pointer_type" | b"DW_TAG_reference_type" if name.is_none() => {
                data.name = format!("{}*", base().map_or("void".to_owned(), |base| base.name));
            }
            b"DW_TAG_array_type" => {
                let element = base()?.name;
                let counts = elements.iter().filter_map(|&range| self.node(unit, range)?.number("count"));
                data.name = if self.is_from_rustc(unit) {
                    counts.rev().fold(element, |inner, count| format!("[{inner}; {count}]"))
                } else {
                    counts.fold(element, |outer, count| format!("{outer}[{count}]"))
                };
            }
            b"DW_TAG_structure_type" | b"DW_TAG_class_type" => {
                data.fields = elements.iter().filter_map(|&member| self.field(unit, member, depth)).collect();
                data.fields.retain(|field| {
                    field.offset.saturating_add(self.module.source.types[field.ty].size_bytes)
                        <= data.size_bytes
                });
            }
            _ => {}
        }
        Some(data)
    }

    fn field(&mut self, unit: usize, number: u64, depth: usize) -> Option<Field> {
        let node = self.node(unit, number).filter(|node| node.get("tag") == Some(b"DW_TAG_member"))?;
        let name = node.get("name")?;
        // rustc calls a tuple's fields `__0`, `__1`, and so on.
        let name = name.strip_prefix(b"__").filter(|digits| parse_decimal(digits).is_some()).unwrap_or(name);
        let ty = self.source_type(unit, node.number("baseType")?, depth)?;
        Some(Field { name: to_text(name), offset: node.number("offset").unwrap_or(0) / 8, ty })
    }
}

/// Whose code a file is, as far as its path tells.
fn guess_origin(path: &str) -> Origin {
    let path = path.replace('\\', "/");
    let starts = [
        "/rustc/",
        "/rust/deps/",
        "library/core/",
        "library/std/",
        "/usr/include/",
        "/usr/lib/",
        "/usr/local/cuda",
    ];
    if starts.iter().any(|start| path.starts_with(start)) || path.contains("/lib/rustlib/") {
        Origin::Library
    } else if path.contains("/registry/src/") || path.contains("/git/checkouts/") {
        Origin::Dependency
    } else {
        Origin::User
    }
}
