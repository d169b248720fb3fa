//! Cuts PTX text into tokens, one ahead of the parser.

use super::{Literal, Parsed, Position};
use crate::PtxError;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Token<'a> {
    /// A name or an opcode, dots included: `%tid.x`, `ld.global.u32`.
    Word(&'a str),
    /// `.reg`, without the dot.
    Directive(&'a str),
    Number(Literal),
    /// Between the quotes, with its escapes as written.
    Text(&'a str),
    Mark(char),
    End,
}

pub(super) struct Lexer<'a> {
    text: &'a str,
    start: usize,
    offset: usize,
    line: u32,
    line_start: usize,
    pub(super) token: Token<'a>,
    pub(super) at: Position,
}

fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$')
}

impl<'a> Lexer<'a> {
    pub(super) fn new(text: &'a str) -> Parsed<Self> {
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        let at = Position::default();
        let mut lexer = Self { text, start: 0, offset: 0, line: 1, line_start: 0, token: Token::End, at };
        lexer.advance()?;
        Ok(lexer)
    }

    /// Returns the current token and moves to the next.
    pub(super) fn advance(&mut self) -> Parsed<Token<'a>> {
        self.skip_blanks()?;
        self.start = self.offset;
        self.at = self.here();
        let next = self.scan()?;
        Ok(std::mem::replace(&mut self.token, next))
    }

    pub(super) fn eat(&mut self, mark: char) -> Parsed<bool> {
        self.eat_token(Token::Mark(mark))
    }

    pub(super) fn eat_token(&mut self, token: Token<'_>) -> Parsed<bool> {
        let found = self.token == token;
        if found {
            self.advance()?;
        }
        Ok(found)
    }

    pub(super) fn expect(&mut self, mark: char) -> Parsed {
        if self.eat(mark)? { Ok(()) } else { Err(self.expected(&format!("`{mark}`"))) }
    }

    pub(super) fn word(&mut self, what: &str) -> Parsed<&'a str> {
        let Token::Word(word) = self.token else { return Err(self.expected(what)) };
        self.advance()?;
        Ok(word)
    }

    pub(super) fn integer<T: TryFrom<u64>>(&mut self) -> Parsed<T> {
        let Token::Number(Literal::Integer(value)) = self.token else {
            return Err(self.expected("an integer"));
        };
        let value = T::try_from(value).map_err(|_| self.at.error(format!("{value} is too large here")))?;
        self.advance()?;
        Ok(value)
    }

    /// A number with an optional minus sign.
    pub(super) fn literal(&mut self) -> Parsed<Literal> {
        let negative = self.eat('-')?;
        let Token::Number(number) = self.token else { return Err(self.expected("a number")) };
        self.advance()?;
        Ok(match number {
            _ if !negative => number,
            Literal::Integer(value) => Literal::Integer(value.wrapping_neg()),
            Literal::Single(bits) => Literal::Single(bits ^ 1 << 31),
            Literal::Double(bits) => Literal::Double(bits ^ 1 << 63),
        })
    }

    /// Any number of `+ 4`, `+ -4` and `- 4`, summed.
    pub(super) fn offset(&mut self) -> Parsed<i64> {
        let mut sum = 0i64;
        while self.eat('+')? || self.token == Token::Mark('-') {
            let negative = self.eat('-')?;
            let term = self.integer::<u64>()? as i64;
            sum = if negative { sum.wrapping_sub(term) } else { sum.wrapping_add(term) };
        }
        Ok(sum)
    }

    /// Skips up to and including the next `mark`.
    pub(super) fn skip_past(&mut self, mark: char) -> Parsed {
        while !self.eat(mark)? {
            if self.advance()? == Token::End {
                return Err(self.expected(&format!("`{mark}`")));
            }
        }
        Ok(())
    }

    pub(super) fn expected(&self, what: &str) -> PtxError {
        let found: String = self.text[self.start..self.offset].chars().take(60).collect();
        match self.token {
            Token::End => self.at.error(format!("expected {what}, found the end of the text")),
            _ => self.at.error(format!("expected {what}, found `{found}`")),
        }
    }

    fn here(&self) -> Position {
        Position { line: self.line, column: (self.offset - self.line_start + 1) as u32 }
    }

    fn peek(&self, ahead: usize) -> Option<u8> {
        self.text.as_bytes().get(self.offset + ahead).copied()
    }

    fn take_while(&mut self, keep: impl Fn(u8) -> bool) {
        let rest = &self.text.as_bytes()[self.offset..];
        self.offset += rest.iter().position(|&byte| !keep(byte)).unwrap_or(rest.len());
    }

    fn step(&mut self) {
        if self.peek(0) == Some(b'\n') {
            self.line = self.line.saturating_add(1);
            self.line_start = self.offset + 1;
        }
        self.offset += 1;
    }

    fn skip_blanks(&mut self) -> Parsed {
        loop {
            match (self.peek(0), self.peek(1)) {
                (Some(byte), _) if byte.is_ascii_whitespace() || byte == 0 => self.step(),
                (Some(b'/'), Some(b'/')) => self.take_while(|byte| byte != b'\n'),
                (Some(b'/'), Some(b'*')) => {
                    let length = self.text[self.offset + 2..].find("*/");
                    let length = length.ok_or_else(|| self.here().error("this comment never ends"))?;
                    (0..length + 4).for_each(|_| self.step());
                }
                _ => return Ok(()),
            }
        }
    }

    fn scan(&mut self) -> Parsed<Token<'a>> {
        let Some(first) = self.peek(0) else { return Ok(Token::End) };
        self.offset += 1;
        Ok(match first {
            b'0'..=b'9' => Token::Number(self.number()?),
            b'.' => {
                self.take_while(is_name_byte);
                Token::Directive(&self.text[self.start + 1..self.offset])
            }
            b'"' => Token::Text(self.text_literal()?),
            _ if first == b'%' || is_name_byte(first) => loop {
                self.take_while(|byte| is_name_byte(byte) || byte == b'.');
                if (self.peek(0), self.peek(1)) != (Some(b':'), Some(b':')) {
                    break Token::Word(&self.text[self.start..self.offset]);
                }
                self.offset += 2;
            },
            _ if first.is_ascii_punctuation() => Token::Mark(first.into()),
            _ => {
                let found = self.text[self.start..].chars().next().unwrap_or_default();
                return Err(self.at.error(format!("unexpected character {found:?}")));
            }
        })
    }

    fn text_literal(&mut self) -> Parsed<&'a str> {
        loop {
            self.take_while(|byte| !matches!(byte, b'"' | b'\\' | b'\n'));
            match (self.peek(0), self.peek(1)) {
                (Some(b'"'), _) => break,
                (Some(b'\\'), Some(escaped)) if escaped != b'\n' => self.offset += 2,
                _ => return Err(self.at.error("this string never ends")),
            }
        }
        self.offset += 1;
        Ok(&self.text[self.start + 1..self.offset - 1])
    }

    fn number(&mut self) -> Parsed<Literal> {
        self.take_while(|byte| byte.is_ascii_alphanumeric() || byte == b'.');
        let mantissa = self.text[self.start..self.offset].strip_suffix(['e', 'E']);
        let is_decimal = |digits: &str| digits.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.');
        if mantissa.is_some_and(is_decimal) && matches!(self.peek(0), Some(b'+' | b'-')) {
            self.offset += 1;
            self.take_while(|byte| byte.is_ascii_digit());
        }
        let text = &self.text[self.start..self.offset];
        let integer = |digits: &str, radix| {
            u64::from_str_radix(digits.strip_suffix('U').unwrap_or(digits), radix).ok().map(Literal::Integer)
        };
        let number = match text.split_at_checked(2) {
            Some(("0x" | "0X", digits)) => integer(digits, 16),
            Some(("0b" | "0B", digits)) => integer(digits, 2),
            Some(("0f" | "0F", digits)) if digits.len() == 8 => {
                u32::from_str_radix(digits, 16).ok().map(Literal::Single)
            }
            Some(("0d" | "0D", digits)) if digits.len() == 16 => {
                u64::from_str_radix(digits, 16).ok().map(Literal::Double)
            }
            _ if text.contains(['.', 'e', 'E']) => text.parse().ok().map(f64::to_bits).map(Literal::Double),
            _ => integer(text, if text.starts_with('0') { 8 } else { 10 }),
        };
        number.ok_or_else(|| self.at.error(format!("`{text}` is not a number of at most 64 bits")))
    }
}

/// Undoes C's escapes, in which LLVM writes the bytes of a path that are not ASCII.
pub(super) fn unescape(text: &str) -> String {
    let mut bytes = Vec::new();
    let mut rest = text.bytes().peekable();
    while let Some(byte) = rest.next() {
        if byte != b'\\' {
            bytes.push(byte);
            continue;
        }
        let octal = (0..3).map_while(|_| rest.next_if(|digit| matches!(digit, b'0'..=b'7')));
        match octal.map(|digit| digit - b'0').reduce(|high, low| high << 3 | low) {
            Some(value) => bytes.push(value),
            None => bytes.extend(rest.next()),
        }
    }
    String::from_utf8_lossy(&bytes).into_owned()
}
