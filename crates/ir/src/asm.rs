//! Inline PTX: what it may do, and how its text names its operands.

use crate::Type;

keywords! {
    /// What inline PTX may do besides computing its results.
    pub enum AsmEffect {
        /// Nothing, and it cannot fault, so it may be moved, shared and removed. It has one result, and at most
        /// three operands.
        Pure = "pure",
        /// It touches no memory that the rest of the program writes, but runs just where it is written.
        Ordered = "ordered",
        /// Anything.
        Memory = "memory",
    }
}

/// A piece of the text of inline PTX.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AsmPart<'a> {
    /// To be written as it stands.
    Text(&'a str),
    /// The register of a result or an operand. The results are counted first.
    Operand(usize),
}

impl<'a> AsmPart<'a> {
    /// Splits a text in LLVM's notation: `$1` and `${1}` are operands, and `$$` is a dollar sign. So is any other `$`.
    pub fn split(mut text: &'a str) -> impl Iterator<Item = Self> {
        std::iter::from_fn(move || {
            let (part, rest) = Self::first(text)?;
            text = rest;
            Some(part)
        })
    }

    fn first(text: &'a str) -> Option<(Self, &'a str)> {
        let Some(after) = text.strip_prefix('$') else {
            let (plain, rest) = text.split_at(text.find('$').unwrap_or(text.len()));
            return (!plain.is_empty()).then_some((Self::Text(plain), rest));
        };
        let (number, rest) = match after.strip_prefix('{').and_then(|inside| inside.split_once('}')) {
            Some(braced) => braced,
            None => after.split_at(after.find(|c: char| !c.is_ascii_digit()).unwrap_or(after.len())),
        };
        Some(if !number.is_empty() && number.bytes().all(|byte| byte.is_ascii_digit()) {
            (Self::Operand(number.parse().unwrap_or(usize::MAX)), rest)
        } else {
            (Self::Text("$"), after.strip_prefix('$').unwrap_or(after))
        })
    }
}

impl AsmEffect {
    /// Checks that inline PTX with this effect, text and types is well formed.
    pub fn check(self, text: &str, args: &[Type], results: &[Type]) -> Result<(), &'static str> {
        let count = args.len() + results.len();
        if !text.bytes().all(|byte| byte.is_ascii_graphic() || byte.is_ascii_whitespace()) {
            Err("inline PTX must be printable ASCII")
        } else if !args.iter().chain(results).all(|ty| matches!(ty.bits(), 1 | 16 | 32 | 64)) {
            Err("an operand of inline PTX has 1, 16, 32 or 64 bits")
        } else if AsmPart::split(text).any(|part| matches!(part, AsmPart::Operand(index) if index >= count)) {
            Err("this inline PTX names more operands than it has")
        } else if self == Self::Pure && (args.len() > 3 || results.len() != 1) {
            Err("pure inline PTX has one result and at most three operands")
        } else {
            Ok(())
        }
    }
}

#[cfg(test)]
mod tests {
    use super::AsmPart::{self, Operand, Text};

    #[test]
    fn only_numbers_are_operands() {
        let parts: Vec<_> = AsmPart::split("a $10,${2}3 $$4 $L ${x} $").collect();
        let dollar = Text("$");
        let start = [Text("a "), Operand(10), Text(","), Operand(2), Text("3 ")];
        assert_eq!(parts[..5], start);
        assert_eq!(parts[5..], [dollar, Text("4 "), dollar, Text("L "), dollar, Text("{x} "), dollar]);
    }
}
