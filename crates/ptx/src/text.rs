//! Appends text without the `fmt` machinery, which would cost more than choosing the instructions.

/// Appends each argument to a `String`.
macro_rules! put {
    ($out:expr, $($piece:expr),+ $(,)?) => {{
        $(let piece = $piece; $crate::text::Piece::append_to(piece, &mut $out);)+
    }};
}

pub(crate) trait Piece {
    fn append_to(self, out: &mut String);
}

impl Piece for &str {
    #[inline]
    fn append_to(self, out: &mut String) {
        out.push_str(self);
    }
}

impl Piece for char {
    #[inline]
    fn append_to(self, out: &mut String) {
        out.push(self);
    }
}

impl Piece for u64 {
    fn append_to(mut self, out: &mut String) {
        let (mut digits, mut count) = ([0; 20], 0);
        while count == 0 || self > 0 {
            digits[count] = (self % 10) as u8;
            (self, count) = (self / 10, count + 1);
        }
        digits[..count].iter().rev().for_each(|digit| out.push(char::from(b'0' + (digit & 15))));
    }
}

impl Piece for u32 {
    #[inline]
    fn append_to(self, out: &mut String) {
        u64::from(self).append_to(out);
    }
}

impl Piece for i64 {
    fn append_to(self, out: &mut String) {
        if self < 0 {
            out.push('-');
        }
        self.unsigned_abs().append_to(out);
    }
}

/// A number in hexadecimal, with at least so many digits and no prefix.
pub(crate) struct Hex(pub(crate) u64, pub(crate) u32);

impl Piece for Hex {
    fn append_to(self, out: &mut String) {
        let Self(bits, least_digits) = self;
        for place in (0..(64 - bits.leading_zeros()).div_ceil(4).max(least_digits)).rev() {
            out.push(char::from(b"0123456789ABCDEF"[(bits >> (4 * place) & 15) as usize]));
        }
    }
}

/// A JSON string in printable ASCII, so that it cannot end the comment that holds it.
pub(crate) struct Json<'a>(pub(crate) &'a str);

impl Piece for Json<'_> {
    fn append_to(self, out: &mut String) {
        out.push('"');
        for unit in self.0.encode_utf16() {
            match unit {
                0x22 | 0x5c => put!(*out, '\\', char::from(unit as u8)),
                0x20..0x7f => out.push(char::from(unit as u8)),
                _ => put!(*out, "\\u", Hex(unit.into(), 4)),
            }
        }
        out.push('"');
    }
}
