//! Global variables, constants and aliases.

use crate::constant::Sink;
use crate::cursor::Cursor;
use crate::error::Result;
use crate::index::Linkage as TextLinkage;
use crate::linker::{Reader, SymbolId};
use crate::types::address_space;
use warpsmith_ir::{Align, GlobalData, Linkage, Space};

/// What stands between a global's `=` and its type.
pub(crate) struct Prefix {
    pub(crate) is_alias: bool,
    is_constant: bool,
    space: Space,
}

pub(crate) fn parse_prefix(cursor: &mut Cursor) -> Result<Prefix> {
    let (mut space, mut host_writes) = (Space::Global, false);
    loop {
        match cursor.peek_word() {
            word @ (b"global" | b"constant" | b"alias") => {
                cursor.skip(word);
                return Ok(Prefix {
                    is_alias: word == b"alias",
                    is_constant: word == b"constant" && !host_writes,
                    space,
                });
            }
            b"addrspace" if cursor.rest().starts_with(b"addrspace(") => {
                let at = *cursor;
                space = match address_space(cursor)? {
                    0 | 1 => Space::Global,
                    3 => Space::Shared,
                    4 => Space::Const,
                    number => return Err(at.unsupported(format!("a global in address space {number}"))),
                };
            }
            b"thread_local" => return Err(cursor.unsupported("a thread-local variable")),
            b"ifunc" => return Err(cursor.unsupported("an `ifunc`")),
            [] => return Err(cursor.expected("`global` or `constant`")),
            word => {
                host_writes |= word == b"externally_initialized";
                cursor.skip_attribute(word)?;
            }
        }
    }
}

pub(crate) fn parse_align(cursor: &mut Cursor) -> Result<Align> {
    let at = *cursor;
    Align::new(cursor.number()?).ok_or_else(|| at.error("an alignment is a power of two, at most 2^31"))
}

impl Reader<'_> {
    /// Reads a global with its initial value. The caller gives it its name.
    pub(crate) fn parse_global(&mut self, id: SymbolId) -> Result<GlobalData> {
        let is_imported = self.symbol(id).linkage == TextLinkage::Imported;
        let mut cursor = self.cursor_at(id);
        let prefix = parse_prefix(&mut cursor)?;
        let at = cursor;
        let ty = self.parse_type(&mut cursor)?;
        let types = self.types(&at);
        let size_bytes =
            if is_imported { types.layout(ty).size_bytes.unwrap_or(0) } else { types.size(ty, &at)? };
        let mut global = GlobalData::new(String::new(), size_bytes, types.layout(ty).align);
        global.space = prefix.space;
        global.constant = prefix.is_constant && !is_imported && global.space != Space::Shared;
        if is_imported {
            global.linkage = Linkage::Imported;
        } else {
            self.parse_constant(&mut cursor, ty, 0, &mut Sink::Initialiser(&mut global))?;
        }
        if global.space == Space::Shared && !(global.bytes.is_empty() && global.relocations.is_empty()) {
            return Err(at.error("shared memory cannot have an initial value; write `undef`"));
        }
        while cursor.eat(b',') {
            if cursor.eat_word("align") {
                let align = parse_align(&mut cursor)?;
                global.align = if global.relocations.is_empty() { align } else { align.max(global.align) };
            }
            while cursor.peek() != b',' && !cursor.starts_line() {
                cursor.skip_group()?;
            }
        }
        if !cursor.starts_line() && cursor.peek() != b'#' {
            return Err(cursor.expected("the end of the global"));
        }
        Ok(global)
    }

    /// The name that an alias stands for, and where it is written.
    pub(crate) fn parse_alias_target<'t>(mut cursor: Cursor<'t>) -> Result<Cursor<'t>> {
        cursor.skip_item()?;
        cursor.expect(b',')?;
        let line = &cursor.text[cursor.position..crate::cursor::line_end(cursor.text, cursor.position)];
        match memchr::memchr(b'@', line) {
            Some(distance) if memchr::memmem::find(line, b"getelementptr").is_none() => {
                Ok(cursor.at(cursor.position + distance))
            }
            _ => Err(cursor.unsupported("an alias of part of a global")),
        }
    }
}
