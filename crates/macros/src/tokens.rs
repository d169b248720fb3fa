//! Small tools for reading and writing tokens.

use proc_macro::{Delimiter, Group, Ident, Literal, Punct, Spacing, Span, TokenStream, TokenTree};

/// A misuse of a macro, which becomes a `compile_error!` at the offending token.
pub(crate) struct Error {
    span: Span,
    message: &'static str,
}

impl Error {
    pub(crate) fn new(span: Span, message: &'static str) -> Self {
        Self { span, message }
    }

    pub(crate) fn into_tokens(self) -> TokenStream {
        let message = TokenTree::from(Literal::string(self.message));
        let mut tokens: [TokenTree; 3] = [
            Ident::new("compile_error", self.span).into(),
            Punct::new('!', Spacing::Alone).into(),
            Group::new(Delimiter::Brace, message.into()).into(),
        ];
        tokens.iter_mut().for_each(|token| token.set_span(self.span));
        tokens.into_iter().collect()
    }

    /// Keeps the item, so that its users do not add errors of their own.
    pub(crate) fn beside(self, item: TokenStream) -> TokenStream {
        self.into_tokens().into_iter().chain(item).collect()
    }
}

pub(crate) fn code(text: &str) -> TokenStream {
    text.parse().expect("the macro's own code is well formed")
}

/// The tokens of `template`, with the next of `holes` for each `@`. The holes keep their spans.
pub(crate) fn fill(template: &str, holes: &[TokenStream]) -> TokenStream {
    fn walk(template: TokenStream, holes: &mut std::slice::Iter<'_, TokenStream>) -> TokenStream {
        let fill_one = |token: TokenTree| match &token {
            TokenTree::Group(group) => one(Group::new(group.delimiter(), walk(group.stream(), holes))),
            _ if is_punct(&token, '@') => holes.next().expect("each `@` has its tokens").clone(),
            _ => token.into(),
        };
        template.into_iter().map(fill_one).collect()
    }
    walk(code(template), &mut holes.iter())
}

pub(crate) fn one(token: impl Into<TokenTree>) -> TokenStream {
    token.into().into()
}

pub(crate) fn stream(tokens: &[TokenTree]) -> TokenStream {
    tokens.iter().cloned().collect()
}

/// The name under which the host finds an item.
pub(crate) fn ptx_name(name: &Ident) -> Result<TokenStream, Error> {
    let text = name.to_string();
    if !text.is_ascii() {
        return Err(Error::new(name.span(), "the name must be ASCII, as PTX names are"));
    }
    Ok(one(Literal::string(text.trim_start_matches("r#"))))
}

/// FNV-1a of the text without its white space, which depends on how rustc prints tokens.
pub(crate) fn fingerprint(tokens: &TokenStream) -> TokenStream {
    let text = tokens.to_string();
    let bytes = text.bytes().filter(|byte| !byte.is_ascii_whitespace());
    let mix = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01B3);
    one(Literal::u64_suffixed(bytes.fold(0xCBF2_9CE4_8422_2325, mix)))
}

/// The non-empty runs between commas. In types, a comma between `<` and `>` does not count.
pub(crate) fn split_at_commas(tokens: TokenStream, holds_types: bool) -> Vec<Vec<TokenTree>> {
    let mut runs = Vec::new();
    let mut run: Vec<TokenTree> = Vec::new();
    let mut depth = 0_usize;
    for token in tokens {
        // In an expression, only a turbofish opens a list of types.
        let in_types = holds_types || depth > 0 || run.last().is_some_and(|last| is_punct(last, ':'));
        if in_types && is_punct(&token, '<') {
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

/// Splits `<…> rest` into what is between the brackets and the rest. Without them, all is the rest.
pub(crate) fn split_generics(tokens: &[TokenTree]) -> (&[TokenTree], &[TokenTree]) {
    let mut depth = 0;
    for (index, token) in tokens.iter().enumerate() {
        if is_punct(token, '<') {
            depth += 1;
        } else if depth == 0 {
            break;
        } else if is_punct(token, '>') && !is_punct(&tokens[index - 1], '-') {
            depth -= 1;
            if depth == 0 {
                return (&tokens[1..index], &tokens[index + 1..]);
            }
        }
    }
    (&[], tokens)
}

/// The tokens before the first `=` that is not between `<` and `>`.
pub(crate) fn before_equals(tokens: &[TokenTree]) -> &[TokenTree] {
    let mut index = 0;
    while index < tokens.len() && !is_punct(&tokens[index], '=') {
        let (_, rest) = split_generics(&tokens[index..]);
        index = (tokens.len() - rest.len()).max(index + 1);
    }
    &tokens[..index]
}

pub(crate) fn skip_attributes(mut tokens: &[TokenTree]) -> &[TokenTree] {
    while let [hash, TokenTree::Group(_), rest @ ..] = tokens
        && is_punct(hash, '#')
    {
        tokens = rest;
    }
    tokens
}

/// Splits what follows the attributes into the visibility, which may be empty, and the rest.
pub(crate) fn split_visibility(tokens: &[TokenTree]) -> (&[TokenTree], &[TokenTree]) {
    let tokens = skip_attributes(tokens);
    let restricts = |group: &Group| {
        let words: Vec<_> = group.stream().into_iter().collect();
        match &words[..] {
            [only] => ["crate", "self", "super"].iter().any(|word| is_word(only, word)),
            _ => words.first().is_some_and(|first| is_word(first, "in")),
        }
    };
    tokens.split_at(match tokens {
        [word, TokenTree::Group(group), ..] if is_word(word, "pub") && restricts(group) => 2,
        [first, ..] if is_word(&unwrapped(first), "pub") || first.to_string().is_empty() => 1,
        _ => 0,
    })
}

/// Looks through the invisible group that `macro_rules!` puts around a fragment.
pub(crate) fn unwrapped(token: &TokenTree) -> TokenTree {
    match token {
        TokenTree::Group(group) if group.delimiter() == Delimiter::None => group.stream().into_iter().next(),
        _ => None,
    }
    .unwrap_or_else(|| token.clone())
}

pub(crate) fn is_punct(token: &TokenTree, character: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == character)
}

pub(crate) fn is_word(token: &TokenTree, word: &str) -> bool {
    matches!(token, TokenTree::Ident(ident) if ident.to_string() == word)
}

/// Whether this is the bracketed part of `#[name…]`.
pub(crate) fn is_attribute(token: &TokenTree, name: &str) -> bool {
    let TokenTree::Group(group) = token else { return false };
    group.delimiter() == Delimiter::Bracket
        && group.stream().into_iter().next().is_some_and(|t| is_word(&t, name))
}
