//! Cuts a format string into text and placeholders. The device crate makes a C format of them, once the
//! types are known.

use crate::tokens::*;
use proc_macro::{Ident, Literal, Span, TokenStream, TokenTree};

/// What CUDA's `vprintf` takes.
const MAX_VALUES: usize = 32;
/// Room for a placeholder in the C format, beside its own flags.
const CONVERSION_BYTES: usize = 16;

/// The input is `"ending", "format", arguments…`.
pub(crate) fn expand(input: TokenStream) -> Result<TokenStream, Error> {
    let runs = split_at_commas(input, false);
    let no_format = |span| Error::new(span, "the format must be a string literal");
    let [ending, format, given @ ..] = &runs[..] else { return Err(no_format(Span::call_site())) };
    let literal = unwrapped(&format[0]);
    let source = escaped_text(&literal.to_string()).ok_or_else(|| no_format(literal.span()))?;
    let fail = |message| Error::new(literal.span(), message);

    let mut arguments: Vec<_> = given.iter().map(|tokens| argument(tokens)).collect();
    let [mut pieces, mut values] = [TokenStream::new(), TokenStream::new()];
    let (mut next, mut count, mut rest) = (0, 0, source.as_str());
    loop {
        let (text, placeholder);
        (text, placeholder, rest) =
            split_at_placeholder(rest).ok_or_else(|| fail("a brace has no partner"))?;
        let text = code(&format!("\"{text}\""));
        let Some(placeholder) = placeholder else {
            let size = one(Literal::usize_unsuffixed(2 * source.len() + CONVERSION_BYTES * (count + 1)));
            let bind = |(index, (_, value)): (usize, &(_, TokenStream))| {
                fill(&format!("__value{index} = @ ,"), std::slice::from_ref(value))
            };
            let bindings = arguments.iter().enumerate().map(bind).collect();
            let holes = [size, bindings, values, pieces, text, stream(ending)];
            return Ok(fill("::warpsmith_device::__vprintf!( @ ( @ ) ( @ ) ( @ ) @ @ )", &holes));
        };
        let (name, spec) = placeholder.split_once(':').unwrap_or((placeholder, ""));
        let index = if name.is_empty() {
            next += 1;
            next - 1
        } else if let Ok(index) = name.parse() {
            index
        } else if let Some(index) = arguments.iter().position(|(known, _)| known == name) {
            index
        } else if name.starts_with(|c: char| c.is_alphabetic() || c == '_')
            && name.chars().all(|c| c.is_alphanumeric() || c == '_')
        {
            arguments.push((name.to_owned(), one(Ident::new(name, literal.span()))));
            arguments.len() - 1
        } else {
            return Err(fail("a placeholder names its argument by a number or an identifier"));
        };
        if index >= arguments.len() {
            return Err(fail("the format has more placeholders than there are arguments"));
        } else if count == MAX_VALUES {
            return Err(fail("a kernel prints at most 32 values at once"));
        }
        let spec = Spec::parse(spec).ok_or_else(|| {
            fail("a kernel's format is `{:[<>][+][#][0][width][.precision][x|X|o|e|E|?]}`, with numbers for sizes")
        })?;
        let Spec { prefix, align, flags, precision, style } = spec;
        values.extend(code(&format!("__value{index} __Type{count} {style:?},")));
        let piece = format!("@ {prefix:?} __Type{count} {align:?} {flags:?} {precision:?} {style:?},");
        pieces.extend(fill(&piece, &[text]));
        count += 1;
    }
}

/// The name, which may be empty, and the expression.
fn argument(tokens: &[TokenTree]) -> (String, TokenStream) {
    match tokens {
        [TokenTree::Ident(name), equals, first, ..] if is_punct(equals, '=') && !is_punct(first, '=') => {
            (name.to_string(), stream(&tokens[2..]))
        }
        _ => (String::new(), stream(tokens)),
    }
}

/// What would stand between the quotes of an ordinary string literal.
fn escaped_text(literal: &str) -> Option<String> {
    let raw = literal.strip_prefix('r');
    let text = raw.unwrap_or(literal).trim_matches('#').strip_prefix('"')?.strip_suffix('"')?;
    Some(if raw.is_some() { text.replace('\\', "\\\\").replace('"', "\\\"") } else { text.to_owned() })
}

/// The text before the first placeholder, what is between its braces, and the rest.
fn split_at_placeholder(mut source: &str) -> Option<(String, Option<&str>, &str)> {
    let mut text = String::new();
    while let Some(first) = source.chars().next() {
        let (kept, skipped) = match first {
            '\\' if source.starts_with("\\u") => (source.find('}')? + 1, 0),
            '\\' => (2, 0),
            '{' | '}' if source[1..].starts_with(first) => (1, 1),
            '{' => return source[1..].split_once('}').map(|(inside, rest)| (text, Some(inside), rest)),
            '}' => return None,
            _ => (first.len_utf8(), 0),
        };
        text.push_str(source.get(..kept)?);
        source = &source[kept + skipped..];
    }
    Some((text, None, ""))
}

struct Spec<'a> {
    prefix: &'static str,
    align: char,
    /// The sign, the zero and the width, as C writes them.
    flags: String,
    /// With its dot.
    precision: &'a str,
    style: char,
}

impl<'a> Spec<'a> {
    fn parse(mut text: &'a str) -> Option<Self> {
        let mut take = |choices: &[char]| {
            let first = text.chars().next().filter(|first| choices.contains(first))?;
            text = &text[1..];
            Some(first)
        };
        let (align, sign, hash, zero) = (take(&['<', '>']), take(&['+']), take(&['#']), take(&['0']));
        let (sizes, style) =
            text.split_at(text.find(|c: char| c != '.' && !c.is_ascii_digit()).unwrap_or(text.len()));
        let (width, precision) = sizes.split_at(sizes.find('.').unwrap_or(sizes.len()));
        let mut width: u16 = if width.is_empty() { 0 } else { width.parse().ok()? };
        precision.strip_prefix('.').map_or(Ok(0), str::parse::<u16>).ok()?;
        let style = match style {
            "" | "?" => ' ',
            "x" | "X" | "o" | "e" | "E" => style.chars().next()?,
            _ => return None,
        };
        // C leaves the prefix off a zero, so it is written as text, which spaces cannot precede.
        let prefix = match (hash, style) {
            (None, _) => "",
            (_, 'x' | 'X') if zero.is_some() || width == 0 => "0x",
            _ => return None,
        };
        width = width.saturating_sub(prefix.len() as u16);
        let mut flags: String = sign.into_iter().chain(zero).collect();
        flags.extend((width > 0).then(|| width.to_string()));
        Some(Self { prefix, align: align.filter(|_| zero.is_none()).unwrap_or(' '), flags, precision, style })
    }
}
