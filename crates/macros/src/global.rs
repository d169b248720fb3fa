//! `#[global]`: exports a static, and adds a type of its name.

use crate::tokens::*;
use proc_macro::{Span, TokenStream, TokenTree};

pub(crate) fn expand(arguments: TokenStream, item: TokenStream) -> Result<TokenStream, Error> {
    let space = match arguments.to_string().as_str() {
        "" => "\"static\" Variable",
        "constant" => "\"constant\" ReadOnly",
        _ => return Err(Error::new(Span::call_site(), "#[global] takes nothing, or `constant`")),
    };
    let tokens: Vec<_> = item.clone().into_iter().collect();
    let (visibility, rest) = split_visibility(&tokens);
    if let [keyword, name, colon, rest @ ..] = rest
        && is_word(keyword, "static")
        && is_punct(colon, ':')
        && let TokenTree::Ident(name) = unwrapped(name)
    {
        let ty = stream(before_equals(rest));
        let identity = fingerprint(&ty);
        let holes = [ptx_name(&name)?, code(space), identity, stream(visibility), one(name), ty, item];
        return Ok(fill("::warpsmith_device::__global! { @ @ @ [ @ ] @ : @ , @ }", &holes));
    }
    Err(Error::new(Span::call_site(), "#[global] goes on a `static` that is not `mut`"))
}
