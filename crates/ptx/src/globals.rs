//! Declares a module's variables, each after those whose address it holds.

use warpsmith_ir::{EntityRef, Global, GlobalData, Linkage, Loc, Relocation, Space, Symbol};

use crate::text::Hex;
use crate::{Context, Error, ErrorKind};

/// The size of the constant bank that holds a module's `.const` variables.
const MAX_CONST_BYTES: u64 = 64 * 1024;
/// More than any GPU holds, and little enough that sizes can be rounded and added.
const MAX_GLOBAL_BYTES: u64 = 1 << 40;
/// Every byte up to the last that is set has to be written out, however little input has asked for that.
const MAX_INITIAL_BYTES: u64 = 128 << 20;

/// The first PTX version with the `mask()` operator, which an unaligned address needs.
pub(crate) const MASK_VERSION: &str = "7.1";

pub(crate) fn has_unaligned_address(data: &GlobalData) -> bool {
    data.relocations.iter().any(|relocation| !relocation.offset.is_multiple_of(8))
}

/// The alignment that a variable is declared with: an internal one is raised so that vector accesses fit.
pub(crate) fn declared_align(data: &GlobalData) -> u32 {
    let for_addresses = if data.relocations.is_empty() { 1 } else { 8 };
    let for_vectors = match (data.linkage, data.space) {
        (Linkage::Internal, Space::Global) => data.size_bytes.clamp(4, 16).next_power_of_two() as u32,
        (Linkage::Internal, _) => 1 << (data.size_bytes | 16).trailing_zeros().max(2),
        _ => 1,
    };
    let for_atomics = if has_whole_words(data) { 4 } else { 1 };
    data.align.bytes().max(for_addresses).max(for_vectors).max(for_atomics)
}

/// An atomic operation on a byte works on its word, so whatever may be written here is laid out in words.
fn has_whole_words(data: &GlobalData) -> bool {
    match data.linkage {
        Linkage::Internal => true,
        Linkage::Imported => data.space == Space::Shared,
        _ => !data.constant && data.space != Space::Const,
    }
}

/// A constant is padded to whole vectors, because a load of three words may take the fourth along.
pub(crate) fn declared_bytes(data: &GlobalData) -> u64 {
    if data.constant && data.linkage != Linkage::Imported && declared_align(data) >= 16 {
        data.size_bytes.max(1).next_multiple_of(16)
    } else if has_whole_words(data) {
        data.size_bytes.max(1).next_multiple_of(4)
    } else {
        data.size_bytes.max(1)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Unseen,
    /// The variables that it points to are being declared.
    Open,
    /// It is open, and one of those points back, so it has been declared ahead.
    Announced,
    Done,
}

pub(crate) fn declare_all(context: &Context, out: &mut String) -> Result<(), Error> {
    let module = context.module;
    let mut states = vec![State::Unseen; module.globals.len()];
    let (mut const_bytes, mut initial_bytes, mut stack) = (0, 0, Vec::new());
    for &root in context.graph.globals() {
        let data = &module.globals[root];
        check(context, data, &mut const_bytes, &mut initial_bytes)
            .map_err(|kind| kind.at(module, Symbol::Global(root), Loc::NONE))?;
    }
    for &root in context.graph.globals() {
        if states[root.index()] == State::Unseen {
            states[root.index()] = State::Open;
            stack.push((root, module.globals[root].relocations.iter()));
        }
        while let Some((global, relocations)) = stack.last_mut() {
            match relocations.next().map(|relocation| relocation.target) {
                Some(Symbol::Global(target)) if states[target.index()] == State::Unseen => {
                    states[target.index()] = State::Open;
                    stack.push((target, module.globals[target].relocations.iter()));
                }
                Some(Symbol::Global(target)) if states[target.index()] == State::Open => {
                    states[target.index()] = State::Announced;
                    declare(context, target, ".extern ", out);
                    out.push_str(";\n");
                }
                Some(_) => {}
                None => {
                    let state = std::mem::replace(&mut states[global.index()], State::Done);
                    define(context, *global, state == State::Announced, out);
                    stack.pop();
                }
            }
        }
    }
    Ok(())
}

fn check(
    context: &Context,
    data: &GlobalData,
    const_bytes: &mut u64,
    initial_bytes: &mut u64,
) -> Result<(), ErrorKind> {
    ErrorKind::check_size("memory for one variable", data.size_bytes, MAX_GLOBAL_BYTES)?;
    *initial_bytes += initialised_bytes(data);
    if *initial_bytes > MAX_INITIAL_BYTES {
        return Err(ErrorKind::TooManyInitialValues);
    }
    if data.space == Space::Const {
        *const_bytes += data.size_bytes;
        ErrorKind::check_size("constant memory", *const_bytes, MAX_CONST_BYTES)?;
    }
    for relocation in &data.relocations {
        match relocation.target {
            Symbol::Function(_) if relocation.addend != 0 => {
                return Err(ErrorKind::Unsupported("an initial value that points into a function's code"));
            }
            Symbol::Global(target) if context.module.globals[target].space == Space::Shared => {
                return Err(ErrorKind::Unsupported("an initial value that points to shared memory"));
            }
            _ => {}
        }
    }
    Ok(())
}

/// What an initialiser leaves out is zero.
fn initialised_bytes(data: &GlobalData) -> u64 {
    let last_byte = data.bytes.iter().rposition(|&byte| byte != 0).map_or(0, |index| index as u64 + 1);
    last_byte.max(data.relocations.last().map_or(0, |relocation| relocation.offset + 8))
}

fn holds_words(data: &GlobalData) -> bool {
    !data.relocations.is_empty() && !has_unaligned_address(data)
}

fn declare(context: &Context, global: Global, linkage: &str, out: &mut String) {
    let data = &context.module.globals[global];
    let (ty, element_bytes) = match data.relocations.is_empty() {
        true => (" .b8 ", 1),
        false if holds_words(data) => (" .u64 ", 8),
        false => (" .u8 ", 1),
    };
    put!(*out, linkage, '.', data.space.keyword(), " .align ", declared_align(data), ty);
    put!(*out, context.names.global(global), '[');
    if data.linkage != Linkage::Imported || (data.space != Space::Shared && data.size_bytes > 0) {
        put!(*out, declared_bytes(data).div_ceil(element_bytes));
    }
    out.push(']');
}

fn define(context: &Context, global: Global, announced: bool, out: &mut String) {
    let data = &context.module.globals[global];
    let linkage = match data.linkage {
        Linkage::Imported => ".extern ",
        // ptxas matches a forward declaration only with a visible definition.
        Linkage::Internal if !announced => "",
        _ => ".visible ",
    };
    declare(context, global, linkage, out);
    let end = initialised_bytes(data);
    let step = if holds_words(data) { 8 } else { 1 };
    let mut relocations = data.relocations.iter().peekable();
    for offset in (0..end).step_by(step) {
        out.push_str(match offset {
            0 => " = {",
            _ if offset.is_multiple_of(32) => ",\n\t",
            _ => ", ",
        });
        relocations.next_if(|relocation| relocation.offset + 8 <= offset);
        match relocations.peek().filter(|relocation| relocation.offset <= offset) {
            Some(relocation) if step == 8 => address(context, relocation, out),
            Some(relocation) => {
                put!(*out, "0x", Hex(0xff << (8 * (offset - relocation.offset)), 2), '(');
                address(context, relocation, out);
                out.push(')');
            }
            None => {
                let bytes = data.bytes.get(offset as usize..).unwrap_or_default().iter().take(step);
                put!(*out, bytes.rev().fold(0, |word, &byte| word << 8 | u64::from(byte)));
            }
        }
    }
    out.push_str(if end > 0 { "};\n" } else { ";\n" });
}

fn address(context: &Context, relocation: &Relocation, out: &mut String) {
    match relocation.target {
        Symbol::Function(func) => put!(*out, context.names.function(func)),
        Symbol::Global(global) => put!(*out, "generic(", context.names.global(global), ')'),
    }
    if relocation.addend != 0 {
        put!(*out, '+', relocation.addend);
    }
}
