//! Takes tokens off one line of the text form.

use std::borrow::Cow;
use std::str::FromStr;

use super::ParseError;
use crate::{Align, Space, Type};

pub(super) type Parsed<T> = Result<T, ParseError>;

/// Words are keywords, names and numbers alike.
pub(super) fn is_word_char(char: char) -> bool {
    char.is_ascii_alphanumeric() || matches!(char, '_' | '.' | '-')
}

/// A line, and how far it has been read.
#[derive(Clone, Copy)]
pub(super) struct Line<'a> {
    number: u32,
    text: &'a str,
    /// What is left, from its first token on.
    rest: &'a str,
}

impl<'a> Line<'a> {
    pub(super) fn new(number: u32, text: &'a str) -> Self {
        Self { number, text, rest: text.trim_start() }
    }

    /// An error at the next token.
    pub(super) fn error(&self, message: impl Into<String>) -> ParseError {
        let column = self.text[..self.text.len() - self.rest.len()].chars().count() as u32 + 1;
        ParseError { line: self.number, column, message: message.into() }
    }

    pub(super) fn expected(&self, what: &str) -> ParseError {
        match (self.peek_word(), self.rest.chars().next()) {
            (_, None | Some(';')) => self.error(format!("expected {what}, found the end of the line")),
            ("", Some(char)) => self.error(format!("expected {what}, found {char:?}")),
            (word, _) => self.error(format!("expected {what}, found `{word:.40}`")),
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.rest.is_empty() || self.at(";")
    }

    pub(super) fn finish(&self) -> Parsed<()> {
        if self.is_empty() { Ok(()) } else { Err(self.expected("the end of the line")) }
    }

    fn advance(&mut self, bytes: usize) {
        self.rest = self.rest[bytes..].trim_start();
    }

    pub(super) fn at(&self, punctuation: &str) -> bool {
        self.rest.starts_with(punctuation)
    }

    pub(super) fn eat(&mut self, punctuation: &str) -> bool {
        self.at(punctuation).then(|| self.advance(punctuation.len())).is_some()
    }

    pub(super) fn expect(&mut self, punctuation: &str) -> Parsed<()> {
        if self.eat(punctuation) { Ok(()) } else { Err(self.expected(&format!("`{punctuation}`"))) }
    }

    pub(super) fn peek_word(&self) -> &'a str {
        &self.rest[..self.rest.find(|char| !is_word_char(char)).unwrap_or(self.rest.len())]
    }

    pub(super) fn eat_word(&mut self, word: &str) -> bool {
        self.peek_word() == word && self.eat(word)
    }

    /// Takes the next word if `convert` makes something of it.
    pub(super) fn maybe<T>(&mut self, convert: impl FnOnce(&'a str) -> Option<T>) -> Option<T> {
        let word = self.peek_word();
        let converted = (!word.is_empty()).then_some(word).and_then(convert)?;
        self.advance(word.len());
        Some(converted)
    }

    /// Takes the next word, of which `convert` must make `what`.
    pub(super) fn take<T>(&mut self, what: &str, convert: impl FnOnce(&'a str) -> Option<T>) -> Parsed<T> {
        self.maybe(convert).ok_or_else(|| self.expected(what))
    }

    pub(super) fn name(&mut self) -> Parsed<&'a str> {
        self.take("a name", Some)
    }

    pub(super) fn number<T: FromStr>(&mut self) -> Parsed<T> {
        self.take("a number in range", |word| word.parse().ok())
    }

    /// The number after `keyword`, if that comes next.
    pub(super) fn number_after<T: FromStr>(&mut self, keyword: &str) -> Parsed<Option<T>> {
        self.eat_word(keyword).then(|| self.number()).transpose()
    }

    pub(super) fn alignment(&mut self) -> Parsed<Align> {
        self.take("a power of two", |word| Align::new(word.parse().ok()?))
    }

    /// `align N`, or no alignment if that does not come next.
    pub(super) fn align(&mut self) -> Parsed<Align> {
        if self.eat_word("align") { self.alignment() } else { Ok(Align::ONE) }
    }

    pub(super) fn ty(&mut self) -> Parsed<Type> {
        self.take("a type", type_named)
    }

    pub(super) fn string(&mut self) -> Parsed<String> {
        let mut rest = self.rest.strip_prefix('"').ok_or_else(|| self.expected("a string"))?;
        let mut text = String::new();
        loop {
            let stop =
                rest.find(['"', '\\']).ok_or_else(|| self.error("this string has no closing quote"))?;
            text.push_str(&rest[..stop]);
            let Some(escaped) = rest[stop..].strip_prefix('\\') else {
                self.rest = rest[stop + 1..].trim_start();
                return Ok(text);
            };
            let (char, after) = unescape(escaped).ok_or_else(|| {
                Self { rest: &rest[stop..], ..*self }.error("unknown escape: write \\\", \\\\ or \\u{…}")
            })?;
            text.push(char);
            rest = after;
        }
    }

    pub(super) fn symbol(&mut self) -> Parsed<Cow<'a, str>> {
        self.expect("@")?;
        if self.at("\"") { self.string().map(Cow::Owned) } else { self.name().map(Cow::Borrowed) }
    }

    /// One or more items with commas between them.
    pub(super) fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(",") {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// A list in parentheses; nothing if no parenthesis comes next.
    pub(super) fn parenthesised<T>(&mut self, item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        if !self.eat("(") || self.eat(")") {
            return Ok(Vec::new());
        }
        let items = self.list(item)?;
        self.expect(")").map(|()| items)
    }

    /// The line from each `%name:` on, wherever it stands outside strings and comments.
    pub(super) fn definitions(mut self) -> impl Iterator<Item = Self> {
        std::iter::from_fn(move || {
            while !self.is_empty() {
                let start = self;
                if self.at("\"") {
                    self.string().ok()?;
                } else if self.eat("%") {
                    if self.maybe(Some).is_some() && self.eat(":") {
                        return Some(start);
                    }
                } else if self.maybe(Some).is_none() {
                    self.advance(self.rest.chars().next()?.len_utf8());
                }
            }
            None
        })
    }
}

fn unescape(text: &str) -> Option<(char, &str)> {
    if let Some(unicode) = text.strip_prefix("u{") {
        let (digits, after) = unicode.split_once('}')?;
        return Some((char::from_u32(u32::from_str_radix(digits, 16).ok()?)?, after));
    }
    ['"', '\\'].into_iter().find_map(|char| Some((char, text.strip_prefix(char)?)))
}

fn type_named(word: &str) -> Option<Type> {
    match word {
        "f32" => Some(Type::F32),
        "f64" => Some(Type::F64),
        "ptr" => Some(Type::PTR),
        _ => match word.strip_prefix("ptr.") {
            Some(space) => Space::from_keyword(space).map(Type::Ptr),
            None => Type::int(word.strip_prefix('i')?.parse().ok()?),
        },
    }
}

/// The bits of a literal of type `ty`: hexadecimal bits, a decimal integer of either sign, or a decimal float.
pub(super) fn literal(ty: Type, word: &str) -> Option<u128> {
    let bits = match (word.strip_prefix("0x"), ty) {
        (Some(digits), _) => u128::from_str_radix(digits, 16).ok()?,
        (None, Type::F32) => word.parse::<f32>().ok()?.to_bits().into(),
        (None, Type::F64) => word.parse::<f64>().ok()?.to_bits().into(),
        (None, _) if word.starts_with('-') => {
            word.parse::<i128>().ok().filter(|&value| ty.signed(value as u128) == value)? as u128 & ty.mask()
        }
        (None, _) => word.parse().ok()?,
    };
    (bits <= ty.mask()).then_some(bits)
}
