//! The `#[kernel]` attribute. Use it through `warpsmith-device`, which documents it.
//!
//! The attribute only takes the function's signature apart. What a parameter's type means is decided by
//! traits in `warpsmith-device`, so a type alias behaves like the type it names.
//!
//! This crate has no dependencies, because `warpsmith build` compiles it with plain `rustc`, offline.

mod signature;

use proc_macro::{Delimiter, Group, Ident, Literal, Punct, Spacing, Span, TokenStream, TokenTree};
use signature::{Signature, is_punct, split_at_commas};

/// Marks a function as a GPU kernel.
#[proc_macro_attribute]
pub fn kernel(arguments: TokenStream, item: TokenStream) -> TokenStream {
    expand(arguments, item.clone())
        .unwrap_or_else(|error| error.into_tokens().into_iter().chain(item).collect())
}

fn expand(arguments: TokenStream, item: TokenStream) -> Result<TokenStream, Error> {
    let options = Options::parse(arguments)?;
    let signature = Signature::parse(item.clone())?;

    let mut parameters = TokenStream::new();
    for (index, parameter) in signature.parameters.into_iter().enumerate() {
        // The prefix keeps a parameter from hiding a kernel of the same name. Reports leave it out.
        parameters
            .extend(code(&format!("__warpsmith_{}:", parameter.name.unwrap_or_else(|| index.to_string()))));
        parameters.extend(parameter.ty.into_iter().chain(code(",")));
    }
    let name = signature.name.to_string();
    let mut entry = TokenStream::from_iter([
        TokenTree::from(Literal::string(name.trim_start_matches("r#"))),
        signature.name.into(),
        Group::new(Delimiter::Parenthesis, parameters).into(),
        Group::new(Delimiter::Bracket, options.max_threads).into(),
    ]);
    entry.extend(code(if options.fast_math { "true" } else { "false" }));

    // Inlining the body into its entry point saves a call that -O0 would otherwise keep.
    let mut output = code(if signature.has_inline_attribute { "" } else { "#[inline(always)]" });
    output.extend(item);
    output.extend(code("::warpsmith_device::__entry_point!"));
    output.extend([TokenTree::from(Group::new(Delimiter::Brace, entry))]);
    Ok(output)
}

/// What stands between the attribute's parentheses.
#[derive(Default)]
struct Options {
    /// A constant expression, or nothing.
    max_threads: TokenStream,
    fast_math: bool,
}

impl Options {
    fn parse(arguments: TokenStream) -> Result<Self, Error> {
        let mut options = Self::default();
        for option in split_at_commas(arguments, false) {
            match (option[0].to_string().as_str(), &option[1..]) {
                ("fast_math", []) if !options.fast_math => options.fast_math = true,
                ("max_threads", [equals, value @ ..])
                    if is_punct(equals, '=') && !value.is_empty() && options.max_threads.is_empty() =>
                {
                    options.max_threads = value.iter().cloned().collect();
                }
                _ => {
                    let message = "#[kernel] takes `max_threads = N` and `fast_math`, each at most once";
                    return Err(Error::new(option[0].span(), message));
                }
            }
        }
        Ok(options)
    }
}

/// A misuse of the attribute, which becomes a `compile_error!` at the offending token.
struct Error {
    span: Span,
    message: &'static str,
}

impl Error {
    fn new(span: Span, message: &'static str) -> Self {
        Self { span, message }
    }

    fn into_tokens(self) -> TokenStream {
        let message = TokenTree::from(Literal::string(self.message));
        let mut tokens: [TokenTree; 3] = [
            Ident::new("compile_error", self.span).into(),
            Punct::new('!', Spacing::Alone).into(),
            Group::new(Delimiter::Brace, message.into()).into(),
        ];
        tokens.iter_mut().for_each(|token| token.set_span(self.span));
        tokens.into_iter().collect()
    }
}

fn code(text: &str) -> TokenStream {
    text.parse().expect("the macro's own code is well formed")
}
