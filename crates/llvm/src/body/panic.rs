//! Turns calls of the standard library's panic functions into the `panic` terminator.
//!
//! The code just before such a call builds `fmt::Arguments`. It stores the addresses of variables, which would
//! keep them in memory, and those of `fmt` methods, which would pull in the formatting machinery. Nothing can be
//! read back after a panic, so that code is skipped unparsed.

use super::{Body, Callee, Flow};
use crate::constant::Scalar;
use crate::cursor::{Cursor, line_end};
use crate::error::Result;
use crate::index::SymbolKind;
use crate::linker::{Reader, SymbolId, demangle};
use crate::signature::{Signature, skip_argument_attributes};
use memchr::memmem;
use smallvec::SmallVec;
use std::ops::Range;
use warpsmith_ir::{Loc, Name, Position, Terminator};

/// The messages of the functions that are given none, by a part of the function's path.
const MESSAGES: [(&str, &str); 27] = [
    ("panic_bounds_check", "index out of bounds"),
    ("slice_error_fail", "byte index is out of bounds or not on a char boundary"),
    ("len_mismatch_fail", "the slices differ in length"),
    ("slice::index", "slice range out of bounds"),
    ("str_index_overflow", "string range out of bounds"),
    ("option::unwrap_failed", "called `Option::unwrap()` on a `None` value"),
    ("assert_failed", "assertion failed: `assert_eq!` or `assert_ne!`"),
    ("div_by_zero", "attempt to divide by zero"),
    ("rem_by_zero", "attempt to calculate the remainder with a divisor of zero"),
    ("add_overflow", "attempt to add with overflow"),
    ("sub_overflow", "attempt to subtract with overflow"),
    ("mul_overflow", "attempt to multiply with overflow"),
    ("div_overflow", "attempt to divide with overflow"),
    ("rem_overflow", "attempt to calculate the remainder with overflow"),
    ("neg_overflow", "attempt to negate with overflow"),
    ("shl_overflow", "attempt to shift left with overflow"),
    ("shr_overflow", "attempt to shift right with overflow"),
    ("overflow_panic", "arithmetic overflow"),
    ("nonpositive_argument", "argument of integer logarithm must be positive"),
    ("negative_argument", "argument of integer square root cannot be negative"),
    ("already_mutably_borrowed", "RefCell already mutably borrowed"),
    ("already_borrowed", "RefCell already borrowed"),
    ("ord_violation", "the comparison function does not implement a total order"),
    ("clamp", "`clamp` needs min <= max, and neither NaN"),
    ("misaligned_pointer", "misaligned pointer dereference"),
    ("null_pointer", "null pointer dereference"),
    ("process::abort", "aborted"),
];

#[derive(Clone, Copy)]
pub(crate) enum PanicFunction {
    Fixed(&'static str),
    /// Its first arguments are a string and its length, if they are constants.
    TakesString,
    /// Its first arguments are the two halves of `fmt::Arguments`.
    TakesFormat,
}

/// The bytes of a constant global, and the first global that it points to.
struct ConstantData {
    bytes: Vec<u8>,
    pointee: Option<SymbolId>,
}

fn is_standard_library(path: &str) -> bool {
    ["core::", "std::", "alloc::"].iter().any(|name| path.trim_start_matches('<').starts_with(name))
        // `<f32>::clamp::do_panic`: only the standard library has methods on primitive types.
        || path.starts_with('<') && path.split('>').next().is_some_and(|ty| !ty.contains("::"))
}

impl<'a> Reader<'a> {
    pub(super) fn panic_function(&self, id: SymbolId, signature: &Signature) -> Option<PanicFunction> {
        let symbol = self.symbol(id);
        let path = demangle(Some(symbol.name).filter(|_| signature.attributes.no_return)?)?;
        // A generic function may fail to return only because a closure of the user's does; its body tells.
        let is_plain = symbol.kind == SymbolKind::Declaration || signature.attributes.is_cold;
        let is_panic = is_plain || ["panic", "fail"].iter().any(|word| path.contains(word));
        if !is_standard_library(&path) || !is_panic || path.contains("process::exit") {
            return None;
        }
        Some(match MESSAGES.iter().find(|(part, _)| path.contains(part)) {
            Some(&(_, message)) => PanicFunction::Fixed(message),
            None if path.ends_with("_fmt") => PanicFunction::TakesFormat,
            None => PanicFunction::TakesString,
        })
    }

    /// Reads a constant of byte strings and pointers, as rustc writes them, without adding it to the module.
    fn peek_constant(&self, id: SymbolId) -> Option<ConstantData> {
        let mut cursor = self.cursor_at(self.definition(id).ok()?);
        let end = line_end(cursor.text, cursor.position);
        let mut data = ConstantData { bytes: Vec::new(), pointee: None };
        while let Some(distance) =
            memchr::memchr3(b'"', b'@', b'!', cursor.text.get(cursor.position..end).unwrap_or_default())
        {
            cursor.position += distance;
            match cursor.peek() {
                b'"' => data.bytes.extend_from_slice(&crate::cursor::unescape(cursor.string().ok()?)),
                b'@' => data.pointee = data.pointee.or(Some(self.parse_symbol(&mut cursor).ok()?)),
                _ => break,
            }
        }
        Some(data)
    }
}

/// An argument of a panic function, as far as its text tells.
#[derive(Clone, Copy)]
enum Argument {
    Global(SymbolId),
    Number(u64),
    Other,
}

impl<'a> Body<'_, 'a> {
    /// If the block in this range ends in a panic, the part of it that only prepares for that.
    pub(super) fn find_panic_set_up(&mut self, start: usize, end: usize) -> Option<Range<usize>> {
        let text = self.cursor.text;
        let mut line_starts = std::iter::successors(Some(end), |&after| {
            let before = text.get(start..after)?.trim_ascii_end();
            (!before.is_empty())
                .then(|| memchr::memrchr(b'\n', before).map_or(start, |newline| start + newline + 1))
        })
        .skip(1)
        .filter_map(|position| {
            let line = text[position..end].trim_ascii_start();
            (!matches!(line.first(), Some(b';' | b'#'))).then_some(end - line.len())
        });
        text[line_starts.next()?..].starts_with(b"unreachable").then_some(())?;
        let call = line_starts.next()?;
        let callee = self.callee_on_line(self.cursor.at(call))?;
        let Ok(Callee::Panic(_)) = self.reader.callee(callee) else { return None };
        let set_up = line_starts.take_while(|&line| self.is_set_up(self.cursor.at(line))).last()?;
        Some(set_up..call)
    }

    fn callee_on_line(&self, mut line: Cursor<'a>) -> Option<SymbolId> {
        let text = &line.text[line.position..line_end(line.text, line.position)];
        let call = memmem::find(text, b"call ")?;
        let callee = call + memchr::memchr2(b'@', b'%', &text[call..])?;
        line.position += callee;
        self.reader.parse_symbol(&mut line).ok()
    }

    /// Whether an instruction may be skipped on the way to a panic. A call of the user's may itself panic or print.
    fn is_set_up(&self, line: Cursor<'a>) -> bool {
        let mut cursor = line;
        if cursor.peek() == b'%' && !(cursor.name(b'%').is_ok() && cursor.eat(b'=')) {
            return false;
        }
        match cursor.word() {
            b"load" | b"store" => !matches!(cursor.peek_word(), b"volatile" | b"atomic"),
            b"call" | b"tail" => self.callee_on_line(line).is_some_and(|callee| {
                let name = self.reader.symbol(callee).name;
                name.starts_with(b"llvm.") && !name.starts_with(b"llvm.nvvm.") && name != b"llvm.trap"
                    || demangle(name).is_some_and(|path| {
                        path.contains("core::fmt::rt::") || path.contains("core::fmt::Arguments")
                    })
            }),
            b"getelementptr" | b"extractvalue" | b"insertvalue" | b"icmp" | b"select" | b"bitcast"
            | b"inttoptr" | b"ptrtoint" | b"zext" | b"sext" | b"trunc" | b"add" | b"sub" | b"mul"
            | b"shl" | b"or" | b"and" | b"xor" => true,
            _ => false,
        }
    }

    /// Ends the block at a call of a panic function, whose arguments are next.
    pub(super) fn panic(&mut self, function: PanicFunction) -> Result<Flow> {
        let args = self.panic_arguments()?;
        self.locate_unparsed();
        if let (false, Some(&Argument::Global(location))) = (self.has_debug_info, args.last()) {
            self.loc = self.caller_location(location).unwrap_or(self.loc);
        }
        let message = self.panic_message(function, &args);
        self.end_with(Terminator::Panic(message))
    }

    fn panic_arguments(&mut self) -> Result<SmallVec<[Argument; 6]>> {
        let mut args = SmallVec::new();
        self.cursor.expect(b'(')?;
        while !self.cursor.eat(b')') {
            if !args.is_empty() {
                self.cursor.expect(b',')?;
            }
            let ty = self.parse_type()?;
            skip_argument_attributes(&mut self.cursor)?;
            let mut value = self.cursor;
            args.push(match (value.peek(), ty.scalar()) {
                (b'@', _) => Argument::Global(self.reader.parse_symbol(&mut value)?),
                (b'0'..=b'9' | b'i', Some(ty))
                    if let Ok(Scalar::Bits(bits)) = self.reader.parse_scalar(&mut value, ty, 0) =>
                {
                    Argument::Number(bits as u64)
                }
                _ => Argument::Other,
            });
            self.cursor.skip_item()?;
        }
        Ok(args)
    }

    fn panic_message(&mut self, function: PanicFunction, args: &[Argument]) -> Option<Name> {
        let text = match (function, args) {
            (PanicFunction::Fixed(message), _) => return Some(self.reader.module.source.intern(message)),
            (_, [Argument::Global(text), second, ..]) => {
                let bytes = self.reader.peek_constant(*text).filter(|data| data.pointee.is_none())?.bytes;
                match (function, second) {
                    (PanicFunction::TakesString, &Argument::Number(length)) => {
                        bytes.get(..length as usize)?.to_vec()
                    }
                    // A plain string's length is kept, doubled and made odd, in place of the arguments' address.
                    (PanicFunction::TakesFormat, &Argument::Number(tagged)) => {
                        bytes.get(..tagged as usize / 2)?.to_vec()
                    }
                    (PanicFunction::TakesFormat, _) => decode_format(&bytes)?,
                    _ => return None,
                }
            }
            (PanicFunction::TakesFormat, _) => self.only_piece()?,
            _ => return None,
        };
        Some(self.reader.module.source.intern(str::from_utf8(&text).ok()?))
    }

    /// Older releases fill `fmt::Arguments` in memory: with the address of a table of strings, and for a plain
    /// message with the dangling address of an empty list of values.
    fn only_piece(&self) -> Option<Vec<u8>> {
        let start = self.labels[self.label].first_instruction;
        let before = self.cursor.text.get(start..self.start.position)?;
        let no_values = memmem::rfind(before, b"store ptr inttoptr (i64 8 to ptr)")?;
        let table = memmem::rfind(&before[..no_values], b"store ptr @")? + "store ptr ".len();
        let table =
            self.reader.peek_constant(self.reader.parse_symbol(&mut self.cursor.at(start + table)).ok()?)?;
        let length = u64::from_le_bytes(table.bytes.try_into().ok()?);
        Some(self.reader.peek_constant(table.pointee?)?.bytes).filter(|text| text.len() as u64 == length)
    }

    /// The position in a constant `core::panic::Location`: a file name, its length, a line and a column.
    fn caller_location(&mut self, location: SymbolId) -> Option<Loc> {
        let location = self.reader.peek_constant(location)?;
        let (&[length, _, line, column], []) = location.bytes.as_chunks::<4>() else { return None };
        let [length, line, column] = [length, line, column].map(u32::from_le_bytes);
        let path = self.reader.peek_constant(location.pointee?)?.bytes;
        let file = self
            .reader
            .file_at(str::from_utf8(path.get(..length as usize)?).ok()?.to_owned(), self.cursor.unit);
        (line > 0).then(|| self.reader.module.source.loc(Position { file, line, column, function: None }))
    }
}

/// Spells out the template that `format_args!` compiles to, with `{}` for each argument.
///
/// A byte below 0x80 is the length of the text after it, and 0x80 comes before a 16-bit length. From 0xC0 up it is
/// a placeholder, whose low bits say which options follow. Zero ends the template.
fn decode_format(mut template: &[u8]) -> Option<Vec<u8>> {
    let mut text = Vec::new();
    loop {
        let (literal, rest) = match template {
            [0] => return Some(text),
            [length @ 1..0x80, rest @ ..] => rest.split_at_checked(usize::from(*length))?,
            [0x80, low, high, rest @ ..] => {
                rest.split_at_checked(usize::from(u16::from_le_bytes([*low, *high])))?
            }
            [options @ 0xC0..=0xFF, rest @ ..] => {
                let option_bytes = 4 * (options & 1) + 2 * (options & 0b1110).count_ones() as u8;
                (&b"{}"[..], rest.get(usize::from(option_bytes)..)?)
            }
            _ => return None,
        };
        text.extend_from_slice(literal);
        template = rest;
    }
}
