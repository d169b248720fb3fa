//! Finds a kernel's name and parameter types in its tokens, and refuses what a kernel cannot be.

use crate::Error;
use proc_macro::{Delimiter, Group, Ident, Spacing, Span, TokenStream, TokenTree};

pub(crate) struct Signature {
    pub(crate) name: Ident,
    pub(crate) parameters: Vec<Parameter>,
    pub(crate) has_inline_attribute: bool,
}

pub(crate) struct Parameter {
    /// Absent if the parameter is a pattern.
    pub(crate) name: Option<String>,
    /// With named lifetimes replaced by `'_`, as the entry point declares none.
    pub(crate) ty: TokenStream,
}

impl Signature {
    pub(crate) fn parse(item: TokenStream) -> Result<Self, Error> {
        let tokens: Vec<_> = item.into_iter().collect();
        let not_a_function = || Error::new(Span::call_site(), "#[kernel] goes on a function");
        let keyword = tokens.iter().position(|token| is_word(token, "fn")).ok_or_else(not_a_function)?;
        let (qualifiers, rest) = tokens.split_at(keyword);
        if let Some(token) = qualifiers.iter().find(|token| is_word(token, "async")) {
            return Err(Error::new(token.span(), "a kernel cannot be `async`"));
        }
        let Some(TokenTree::Ident(name)) = rest.get(1).map(unwrapped) else { return Err(not_a_function()) };
        if !name.to_string().is_ascii() {
            return Err(Error::new(name.span(), "a kernel's name must be ASCII, as PTX names are"));
        }
        let [TokenTree::Group(parameters), after @ ..] = skip_lifetime_parameters(&rest[2..])? else {
            return Err(not_a_function());
        };
        if let [arrow, _, result, ..] = after
            && is_punct(arrow, '-')
            && result.to_string() != "()"
        {
            return Err(Error::new(
                result.span(),
                "a kernel returns nothing; write results through a pointer",
            ));
        }
        let parameters = split_at_commas(parameters.stream(), true);
        Ok(Self {
            name,
            parameters: parameters.iter().map(|tokens| parameter(tokens)).collect::<Result<_, _>>()?,
            has_inline_attribute: qualifiers.iter().any(|token| is_attribute(token, "inline")),
        })
    }
}

/// Steps over `<'a, 'b: 'a>`; a type or a constant among the generic parameters is an error.
fn skip_lifetime_parameters(tokens: &[TokenTree]) -> Result<&[TokenTree], Error> {
    if !tokens.first().is_some_and(|token| is_punct(token, '<')) {
        return Ok(tokens);
    }
    for (index, pair) in tokens.windows(2).enumerate() {
        if is_punct(&pair[1], '>') {
            return Ok(&tokens[index + 2..]);
        }
        if matches!(pair[1], TokenTree::Ident(_)) && !is_punct(&pair[0], '\'') {
            let message =
                "a kernel cannot be generic; write one for each instance, calling a generic function";
            return Err(Error::new(pair[1].span(), message));
        }
    }
    Ok(&[])
}

/// Takes `pattern: type` apart.
fn parameter(tokens: &[TokenTree]) -> Result<Parameter, Error> {
    if let Some(token) = tokens.iter().find(|token| is_attribute(token, "cfg")) {
        return Err(Error::new(token.span(), "a kernel's parameters cannot depend on #[cfg]"));
    }
    let joins_a_colon = |index: usize| {
        matches!(&tokens[index], TokenTree::Punct(p) if p.as_char() == ':' && p.spacing() == Spacing::Joint)
            && tokens.get(index + 1).is_some_and(|next| is_punct(next, ':'))
    };
    let colon =
        (1..tokens.len()).find(|&i| is_punct(&tokens[i], ':') && !joins_a_colon(i) && !joins_a_colon(i - 1));
    let Some(colon) = colon.filter(|&colon| !is_word(&tokens[colon - 1], "self")) else {
        return Err(Error::new(tokens[0].span(), "a kernel is a free function, not a method"));
    };
    let name = match unwrapped(&tokens[colon - 1]) {
        TokenTree::Ident(name) if name.to_string() != "_" => Some(name.to_string().replace("r#", "")),
        _ => None,
    };
    Ok(Parameter { name, ty: erase_lifetimes(tokens[colon + 1..].iter().cloned().collect())? })
}

fn erase_lifetimes(ty: TokenStream) -> Result<TokenStream, Error> {
    let mut after_quote = false;
    let erase = |token: TokenTree| {
        let is_lifetime = std::mem::replace(&mut after_quote, is_punct(&token, '\''));
        match &token {
            _ if is_word(&token, "fn") || is_word(&token, "dyn") || is_word(&token, "impl") => {
                Err(Error::new(token.span(), "a kernel's parameter cannot refer to code on the host"))
            }
            TokenTree::Ident(name) if is_lifetime && !is_word(&token, "static") => {
                Ok(Ident::new("_", name.span()).into())
            }
            TokenTree::Group(group) => {
                let mut erased = Group::new(group.delimiter(), erase_lifetimes(group.stream())?);
                erased.set_span(group.span());
                Ok(erased.into())
            }
            _ => Ok(token),
        }
    };
    ty.into_iter().map(erase).collect()
}

/// The non-empty runs between commas. In types, a comma between `<` and `>` does not count.
pub(crate) fn split_at_commas(tokens: TokenStream, holds_types: bool) -> Vec<Vec<TokenTree>> {
    let mut runs = Vec::new();
    let mut run: Vec<TokenTree> = Vec::new();
    let mut depth = 0_usize;
    for token in tokens {
        if holds_types && is_punct(&token, '<') {
            depth += 1;
        } else if is_punct(&token, '>') && !run.last().is_some_and(|last| is_punct(last, '-')) {
            depth = depth.saturating_sub(1);
        } else if is_punct(&token, ',') && depth == 0 {
            runs.push(std::mem::take(&mut run));
            continue;
        }
        run.push(token);
    }
    runs.push(run);
    runs.retain(|run| !run.is_empty());
    runs
}

/// Looks through the invisible group that `macro_rules!` puts around a fragment.
fn unwrapped(token: &TokenTree) -> TokenTree {
    match token {
        TokenTree::Group(group) if group.delimiter() == Delimiter::None => group.stream().into_iter().next(),
        _ => None,
    }
    .unwrap_or_else(|| token.clone())
}

pub(crate) fn is_punct(token: &TokenTree, character: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == character)
}

fn is_word(token: &TokenTree, word: &str) -> bool {
    matches!(token, TokenTree::Ident(ident) if ident.to_string() == word)
}

/// Whether this is the bracketed part of `#[name…]`.
fn is_attribute(token: &TokenTree, name: &str) -> bool {
    let TokenTree::Group(group) = token else { return false };
    group.delimiter() == Delimiter::Bracket
        && group.stream().into_iter().next().is_some_and(|t| is_word(&t, name))
}
