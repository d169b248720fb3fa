//! Completes what the reader knows of the source with what only the file system can tell.

use std::collections::HashMap;
use std::path::{Component, Path, PathBuf};
use warpsmith_ir::{File, Module, Op, Origin, Position, SlotData};

/// The variables that `for`, `?`, `format_args!` and destructuring assignment declare in the user's own scope.
const DESUGARED_NAMES: [&str; 6] = ["iter", "val", "residual", "args", "lhs", "__next"];

/// Gives each file the origin of the innermost of `folders` that holds it, and the path that the user would type.
pub(crate) fn classify_files(module: &mut Module, folders: &[(PathBuf, Origin)]) {
    let here = std::env::current_dir().ok();
    for file in module.source.files.values_mut().filter(|file| Path::new(&file.path).is_absolute()) {
        let path = without_dots(Path::new(&file.path));
        let holders = folders.iter().filter(|(folder, _)| path.starts_with(folder));
        if let Some(&(_, origin)) = holders.max_by_key(|(folder, _)| folder.as_os_str().len()) {
            file.origin = origin;
        }
        let relative = here
            .as_ref()
            .filter(|_| file.origin == Origin::User)
            .and_then(|here| path.strip_prefix(here).ok());
        file.path = relative.unwrap_or(&path).to_string_lossy().into_owned();
    }
}

/// `#[kernel]` defines its entry point in the device library. This puts it at the first of the user's code that it runs.
pub(crate) fn locate_kernels(module: &mut Module) {
    for id in module.kernels().collect::<Vec<_>>() {
        let (func, source) = (&module.functions[id], &module.source);
        let users = |loc| source.frames(loc).filter(|at| source.files[at.file].origin == Origin::User).last();
        let Some(own) = source.frames(func.header.loc).next().filter(|_| users(func.header.loc).is_none())
        else {
            continue;
        };
        let found = func.blocks().flat_map(|block| func.insts(block)).find_map(|&inst| match func.op(inst) {
            Op::Call(callee) => users(func.loc(inst)).or_else(|| users(module.functions[callee].header.loc)),
            _ => users(func.loc(inst)),
        });
        if let Some(found) = found {
            module.functions[id].header.loc = module.source.loc(Position { function: own.function, ..found });
        }
    }
}

/// Resolves `.` and `..` by the text, unless a link makes that lead elsewhere.
fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for component in path.components() {
        if component == Component::ParentDir && !plain.is_symlink() && plain.file_name().is_some() {
            plain.pop();
        } else {
            plain.push(component);
        }
    }
    plain
}

/// Where a slot's variable is declared, if it has a name and that is in one of the user's files.
fn users_declaration(module: &Module, slot: &SlotData) -> Option<Position> {
    let position = module.source.frames(slot.loc).next()?;
    let is_named = !module.source.variables[slot.variable?].temporary;
    (is_named && module.source.files[position.file].origin == Origin::User).then_some(position)
}

/// Marks as temporaries the variables that look like the user's, but whose name is not in the source.
pub(crate) fn mark_desugared_variables(module: &mut Module) {
    let mut texts = HashMap::<File, Option<Vec<String>>>::new();
    let mut desugared = Vec::new();
    for slot in module.functions.values().flat_map(|func| func.slots().map(|slot| func.slot(slot))) {
        let (Some(position), Some(variable)) = (users_declaration(module, slot), slot.variable) else {
            continue;
        };
        let name = module.source.variables[variable].name.as_str();
        if !DESUGARED_NAMES.contains(&name) || position.column == 0 {
            continue;
        }
        let read = || {
            let path = Some(&module.source.files[position.file].path).filter(|path| path.ends_with(".rs"))?;
            Some(std::fs::read_to_string(path).ok()?.lines().map(str::to_owned).collect())
        };
        let lines = texts.entry(position.file).or_insert_with(read);
        let line = lines.as_ref().and_then(|lines| lines.get((position.line as usize).checked_sub(1)?));
        if line.is_some_and(|line| !binds(line, position.column, name)) {
            desugared.push(variable);
        }
    }
    for variable in desugared {
        module.source.variables[variable].temporary = true;
    }
}

/// Whether a pattern that binds `name` starts at this column. `for x in iter {` and `val?` only use the name.
fn binds(line: &str, column: u32, name: &str) -> bool {
    let rest: String = line.chars().skip(column as usize - 1).collect();
    let binding = rest.trim_start_matches("ref ").trim_start_matches("mut ");
    let Some(after) = binding.strip_prefix(name) else { return false };
    after.trim_start().is_empty()
        || after.starts_with(" in ")
        || after.trim_start().starts_with(['=', ':', ';', ',', ')', '|', '@', '}', ']'])
}

/// Keeps every variable that the user has named in `.local`.
pub(crate) fn pin_named_variables(module: &mut Module) {
    for id in module.functions.keys() {
        for slot in module.functions[id].slots() {
            let is_users = users_declaration(module, module.functions[id].slot(slot)).is_some();
            module.functions[id].slot_mut(slot).pinned |= is_users;
        }
    }
}
