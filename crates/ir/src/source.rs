//! What is known of the source: files, locations, variables and their types.

use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;

use crate::{File, Loc, Name, SourceType, Variable};

/// The tables that let a report speak in the user's terms.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SourceMap {
    /// The source files.
    pub files: PrimaryMap<File, FileData>,
    /// The variables and temporaries that slots hold.
    pub variables: PrimaryMap<Variable, VariableData>,
    /// The types of variables. A type refers only to earlier ones.
    pub types: PrimaryMap<SourceType, SourceTypeData>,
    names: PrimaryMap<Name, Box<str>>,
    name_ids: FxHashMap<Box<str>, Name>,
    locs: PrimaryMap<Loc, LocData>,
    loc_ids: FxHashMap<LocData, Loc>,
}

/// A source file.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FileData {
    /// The path to show, which is absolute or relative to the folder that the compiler runs in.
    pub path: String,
    /// Whose code it is.
    pub origin: Origin,
}

impl FileData {
    /// A file at `path`.
    pub fn new(path: impl Into<String>, origin: Origin) -> Self {
        Self { path: path.into(), origin }
    }
}

keywords! {
    /// Whose code a file is, from the nearest to the user to the farthest.
    pub enum Origin {
        /// The file or crate being compiled.
        User = "user",
        /// Another crate.
        Dependency = "dependency",
        /// The standard library, the device library or the runtime.
        Library = "library",
    }
}

/// A place in a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Position {
    /// The file.
    pub file: File,
    /// The line, from 1.
    pub line: u32,
    /// The column in characters, from 1; 0 if it is not known.
    pub column: u32,
    /// The source name of the function around it.
    pub function: Option<Name>,
}

/// Locations form a rope, so that inlining costs one node per location however deep the chains are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum LocData {
    None,
    At(Position),
    Inlined { inner: Loc, call: Loc },
}

/// A variable or a temporary of the source.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct VariableData {
    /// Its name in the source; without debug information, or for a temporary, its name in the front end's IR.
    pub name: String,
    /// The front end made it up: the source has no such name.
    pub temporary: bool,
    /// Its type.
    pub ty: Option<SourceType>,
}

impl VariableData {
    /// A named variable of unknown type.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), temporary: false, ty: None }
    }
}

/// A type of the source language, as far as naming a part of a variable needs it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SourceTypeData {
    /// The type as the source writes it.
    pub name: String,
    /// Its size.
    pub size_bytes: u64,
    /// The fields of a struct or a tuple. Empty for every other type, enums and unions included.
    pub fields: Vec<Field>,
}

impl SourceTypeData {
    /// A type with no fields.
    pub fn new(name: impl Into<String>, size_bytes: u64) -> Self {
        Self { name: name.into(), size_bytes, fields: Vec::new() }
    }
}

/// A field of a source type.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Field {
    /// The name that follows the dot: `visits`, or `0` in a tuple.
    pub name: String,
    /// Where it starts, in bytes.
    pub offset: u64,
    /// Its type.
    pub ty: SourceType,
}

impl Default for SourceMap {
    fn default() -> Self {
        Self {
            files: PrimaryMap::new(),
            variables: PrimaryMap::new(),
            types: PrimaryMap::new(),
            names: PrimaryMap::new(),
            name_ids: FxHashMap::default(),
            locs: [LocData::None].into_iter().collect(),
            loc_ids: FxHashMap::default(),
        }
    }
}

impl SourceMap {
    /// The id of a string: a function's source name or a panic's message.
    pub fn intern(&mut self, text: &str) -> Name {
        if let Some(&name) = self.name_ids.get(text) {
            return name;
        }
        let name = self.names.push(text.into());
        self.name_ids.insert(text.into(), name);
        name
    }

    /// The string with this id.
    pub fn name(&self, name: Name) -> &str {
        &self.names[name]
    }

    /// The location of code at `position` that has not been inlined.
    pub fn loc(&mut self, position: Position) -> Loc {
        self.intern_loc(LocData::At(position))
    }

    /// The location of code at `inner` once it is inlined at `call`.
    #[inline]
    pub fn inlined(&mut self, inner: Loc, call: Loc) -> Loc {
        match (inner, call) {
            (Loc::NONE, known) | (known, Loc::NONE) => known,
            _ => self.intern_loc(LocData::Inlined { inner, call }),
        }
    }

    fn intern_loc(&mut self, data: LocData) -> Loc {
        *self.loc_ids.entry(data).or_insert_with(|| self.locs.push(data))
    }

    /// The code's own position, then that of each call that it was inlined through, outward.
    pub fn frames(&self, loc: Loc) -> impl Iterator<Item = Position> {
        let mut pending = smallvec::SmallVec::<[Loc; 8]>::from_slice(&[loc]);
        std::iter::from_fn(move || {
            loop {
                match self.locs[pending.pop()?] {
                    LocData::None => {}
                    LocData::At(position) => return Some(position),
                    LocData::Inlined { inner, call } => pending.extend([call, inner]),
                }
            }
        })
    }

    /// The position to show for `loc`: the innermost of the frames that are nearest to the user.
    pub fn user_position(&self, loc: Loc) -> Option<Position> {
        self.frames(loc).min_by_key(|position| self.files[position.file].origin)
    }

    /// The smallest field of `variable` that holds the bytes `offset..offset + size_bytes`, as the user would write
    /// it (`walker.visits`), and its type.
    pub fn field_path(
        &self,
        variable: Variable,
        mut offset: u64,
        size_bytes: u64,
    ) -> (String, Option<SourceType>) {
        let VariableData { name, ty, .. } = &self.variables[variable];
        let (mut path, mut ty) = (name.clone(), *ty);
        while let Some(outer) = ty.map(|ty| &self.types[ty]).filter(|outer| outer.size_bytes > size_bytes) {
            let holds = |field: &&Field| {
                field.offset <= offset
                    && offset - field.offset + size_bytes <= self.types[field.ty].size_bytes
            };
            let Some(field) = outer.fields.iter().find(holds) else { break };
            path.extend([".", &field.name]);
            (offset, ty) = (offset - field.offset, Some(field.ty));
        }
        (path, ty)
    }
}
