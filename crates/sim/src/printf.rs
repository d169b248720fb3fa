//! C's format strings, as far as CUDA's `printf` takes them.

/// A wider field or a longer precision is taken for a mistake. Rust's own formatting stops there too.
const MAX_FIELD_BYTES: usize = u16::MAX as usize - 8;

/// Where the values to print come from.
pub(crate) trait Arguments {
    type Error;
    /// The next value, which has 4 or 8 bytes and is aligned to its size.
    fn next(&mut self, size_bytes: u32) -> Result<u64, Self::Error>;
    /// The bytes from `address` up to a zero.
    fn string(&mut self, address: u64, max_bytes: usize) -> Result<Vec<u8>, Self::Error>;
    fn refuse(&self, message: String) -> Self::Error;
}

/// What stands between a `%` and its conversion's letter.
struct Field {
    flags: Vec<u8>,
    width: usize,
    precision: Option<usize>,
    /// Of an integer.
    bits: u32,
}

/// The text, or `None` if it is longer than `max_bytes`.
pub(crate) fn format<A: Arguments>(
    mut rest: &[u8],
    arguments: &mut A,
    max_bytes: usize,
) -> Result<Option<Vec<u8>>, A::Error> {
    let mut text = Vec::new();
    while let Some(&byte) = rest.split_off_first() {
        if byte != b'%' {
            text.push(byte);
        } else {
            let start = rest;
            let field = Field::parse(&mut rest, arguments)?;
            let letter = rest.split_off_first().copied().unwrap_or(0);
            let is_bounded =
                field.width.max(field.precision.filter(|_| letter != b's').unwrap_or(0)) <= MAX_FIELD_BYTES;
            if !is_bounded || !field.convert(letter, arguments, &mut text)? {
                let conversion = String::from_utf8_lossy(&start[..start.len() - rest.len()]);
                return Err(
                    arguments.refuse(format!("the simulator's `vprintf` cannot print `%{conversion}`"))
                );
            }
        }
        if text.len() > max_bytes {
            return Ok(None);
        }
    }
    Ok(Some(text))
}

fn take_while<'a>(rest: &mut &'a [u8], wanted: &[u8]) -> &'a [u8] {
    let taken;
    (taken, *rest) = rest.split_at(rest.iter().take_while(|byte| wanted.contains(byte)).count());
    taken
}

/// Digits, or `*` for an argument.
fn number<A: Arguments>(rest: &mut &[u8], arguments: &mut A) -> Result<i32, A::Error> {
    if let Some(after) = rest.strip_prefix(b"*") {
        *rest = after;
        return Ok(arguments.next(4)? as i32);
    }
    let digits = take_while(rest, b"0123456789").iter();
    Ok(digits.fold(0, |sum: i32, digit| sum.saturating_mul(10).saturating_add((digit - b'0').into())))
}

impl Field {
    fn parse<A: Arguments>(rest: &mut &[u8], arguments: &mut A) -> Result<Self, A::Error> {
        let mut flags = take_while(rest, b"-+ #0").to_vec();
        let width = number(rest, arguments)?;
        flags.extend((width < 0).then_some(b'-'));
        let mut precision = None;
        if let Some(after) = rest.strip_prefix(b".") {
            *rest = after;
            precision = usize::try_from(number(rest, arguments)?).ok();
        }
        let bits = match take_while(rest, b"hl") {
            b"" => 32,
            b"h" => 16,
            b"hh" => 8,
            _ => 64,
        };
        Ok(Self { flags, width: width.unsigned_abs() as usize, precision, bits })
    }

    fn has(&self, flag: u8) -> bool {
        self.flags.contains(&flag)
    }

    fn sign(&self, is_negative: bool) -> &'static str {
        let positive = if self.has(b'+') {
            "+"
        } else if self.has(b' ') {
            " "
        } else {
            ""
        };
        if is_negative { "-" } else { positive }
    }

    /// Returns whether `letter` is a conversion.
    fn convert<A: Arguments>(
        &self,
        letter: u8,
        arguments: &mut A,
        text: &mut Vec<u8>,
    ) -> Result<bool, A::Error> {
        let (prefix, body, takes_zeros): (String, Vec<u8>, bool) = match letter {
            b'%' => (String::new(), vec![b'%'], false),
            b'c' => (String::new(), vec![arguments.next(4)? as u8], false),
            b's' => match arguments.next(8)? {
                0 => (String::new(), b"(null)".into(), false),
                address => {
                    (String::new(), arguments.string(address, self.precision.unwrap_or(usize::MAX))?, false)
                }
            },
            b'p' => match arguments.next(8)? {
                0 => (String::new(), b"(nil)".into(), false),
                address => ("0x".into(), format!("{address:x}").into(), true),
            },
            b'd' | b'i' | b'u' | b'o' | b'x' | b'X' => {
                let (prefix, digits) = self.integer(letter, arguments.next(self.bits.max(32) / 8)?);
                (prefix.into(), digits.into(), self.precision.is_none())
            }
            b'e' | b'f' | b'g' | b'a' | b'E' | b'F' | b'G' | b'A' => {
                let (value, style) = (f64::from_bits(arguments.next(8)?), letter.to_ascii_lowercase());
                let radix = if style == b'a' && value.is_finite() { "0x" } else { "" };
                let prefix = format!("{}{radix}", self.sign(value.is_sign_negative()));
                (prefix, self.float(style, value.abs()).into(), value.is_finite())
            }
            _ => return Ok(false),
        };
        let (start, gap) = (text.len(), self.width.saturating_sub(prefix.len() + body.len()));
        let [before, between, after] = match () {
            _ if self.has(b'-') => [0, 0, gap],
            _ if self.has(b'0') && takes_zeros => [0, gap, 0],
            _ => [gap, 0, 0],
        };
        text.extend(std::iter::repeat_n(b' ', before).chain(prefix.bytes()));
        text.extend(std::iter::repeat_n(b'0', between).chain(body).chain(std::iter::repeat_n(b' ', after)));
        if letter.is_ascii_uppercase() {
            text[start..].make_ascii_uppercase();
        }
        Ok(true)
    }

    /// The sign or the mark of the radix, and the digits.
    fn integer(&self, letter: u8, bits: u64) -> (&'static str, String) {
        let top = bits << (64 - self.bits);
        let (signed, unsigned) = (top as i64 >> (64 - self.bits), top >> (64 - self.bits));
        let (prefix, digits) = match letter {
            b'd' | b'i' => (self.sign(signed < 0), signed.unsigned_abs().to_string()),
            b'u' => ("", unsigned.to_string()),
            b'o' => ("", format!("{unsigned:o}")),
            _ => (if self.has(b'#') && unsigned != 0 { "0x" } else { "" }, format!("{unsigned:x}")),
        };
        let digits = digits.trim_start_matches('0');
        let least = if letter == b'o' && self.has(b'#') { digits.len() + 1 } else { 0 };
        (prefix, format!("{digits:0>0$}", self.precision.unwrap_or(1).max(least)))
    }

    fn float(&self, style: u8, magnitude: f64) -> String {
        if !magnitude.is_finite() {
            return if magnitude.is_nan() { "nan" } else { "inf" }.to_owned();
        }
        let scientific = |decimals: usize| {
            let text = format!("{magnitude:.decimals$e}");
            let (digits, exponent) = text.split_once('e').expect("Rust writes an exponent");
            let exponent: i32 = exponent.parse().expect("Rust writes it in decimal");
            (digits.to_owned(), format!("e{exponent:+03}"), exponent)
        };
        let precision = self.precision.unwrap_or(6);
        let (mut digits, suffix, _) = match style {
            b'f' => (format!("{magnitude:.precision$}"), String::new(), 0),
            b'e' => scientific(precision),
            b'a' => hexadecimal(magnitude, self.precision),
            _ => match (precision.max(1) as i32, scientific(precision.max(1) - 1)) {
                (significant, (.., exponent)) if (-4..significant).contains(&exponent) => {
                    (format!("{magnitude:.0$}", (significant - 1 - exponent) as usize), String::new(), 0)
                }
                (_, parts) => parts,
            },
        };
        if !digits.contains('.') {
            digits.push('.');
        }
        if !self.has(b'#') {
            let trims_zeros = style == b'g' || style == b'a' && self.precision.is_none();
            let kept = if trims_zeros { digits.trim_end_matches('0') } else { &digits };
            digits.truncate(kept.trim_end_matches('.').len());
        }
        digits + &suffix
    }
}

/// The digits of `%a`, what follows them, and the exponent.
fn hexadecimal(magnitude: f64, precision: Option<usize>) -> (String, String, i32) {
    const DIGITS: usize = 13;
    let (biased, fraction) = ((magnitude.to_bits() >> 52) as i32, magnitude.to_bits() << 12 >> 12);
    let exponent = if magnitude == 0.0 { 0 } else { biased.max(1) - 1023 };
    let precision = precision.unwrap_or(DIGITS);
    let unit = (1u64 << (4 * DIGITS.saturating_sub(precision))) as f64;
    let significand =
        (((u64::from(biased != 0) << 52 | fraction) as f64 / unit).round_ties_even() * unit) as u64;
    let digits = format!("{significand:014x}");
    (format!("{}.{:0<precision$.precision$}", &digits[..1], &digits[1..]), format!("p{exponent:+}"), exponent)
}
