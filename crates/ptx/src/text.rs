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
    #[inline]
    fn append_to(self, out: &mut String) {
        // The mask shows the compiler that each digit is one byte. Most numbers are registers, and short.
        let digit = |number: u64| char::from(b'0' + ((number % 10) as u8 & 15));
        if self >= 1000 {
            append_long(self / 1000, out);
        }
        if self >= 100 {
            out.push(digit(self / 100));
        }
        if self >= 10 {
            out.push(digit(self / 10));
        }
        out.push(digit(self));
    }
}

#[inline(never)]
fn append_long(number: u64, out: &mut String) {
    number.append_to(out);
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
