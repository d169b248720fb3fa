//! Implements a marker trait for a type, on condition that each of its fields has it.

use crate::tokens::*;
use proc_macro::{Delimiter, Group, Span, TokenStream, TokenTree};

pub(crate) fn expand(
    item: TokenStream,
    name_of_trait: &str,
    takes_enums: bool,
) -> Result<TokenStream, Error> {
    let tokens: Vec<_> = item.into_iter().collect();
    let (_, [keyword, name, rest @ ..]) = split_visibility(&tokens) else {
        return Err(Error::new(Span::call_site(), "this derive goes on a struct or an enum"));
    };
    let is_enum = is_word(keyword, "enum");
    if is_enum && !takes_enums {
        return Err(Error::new(keyword.span(), "an enum cannot be `AnyBits`: some bits name no variant"));
    } else if is_word(keyword, "union") {
        return Err(Error::new(keyword.span(), "this trait cannot be derived for a union"));
    }
    let (generics, rest) = split_generics(rest);
    let (body, clause) = match rest {
        [TokenTree::Group(body), clause @ .., end] if is_punct(end, ';') => (Some(body), clause),
        [clause @ .., TokenTree::Group(body)] => (Some(body), clause),
        [clause @ .., _] => (None, clause),
        [] => (None, rest),
    };

    let path = code(&format!("::warpsmith_device::{name_of_trait}"));
    let mut bounds = code("Self: ::core::marker::Copy + 'static,");
    for ty in body.into_iter().flat_map(|body| if is_enum { variant_types(body) } else { field_types(body) })
    {
        bounds.extend(fill("@ : @ ,", &[ty, path.clone()]));
    }
    bounds.extend(clause.iter().skip(1).cloned());
    let (mut parameters, mut arguments) = (TokenStream::new(), TokenStream::new());
    for generic in split_at_commas(stream(generics), true) {
        let generic = before_equals(skip_attributes(&generic));
        let named = generic.iter().filter(|token| !is_word(token, "const"));
        arguments.extend(named.take_while(|token| !is_punct(token, ':')).cloned().chain(code(",")));
        parameters.extend([stream(generic), code(",")]);
    }
    Ok(fill(
        "#[automatically_derived] #[allow(private_bounds)] unsafe impl < @ > @ for @ < @ > where @ {}",
        &[parameters, path, one(name.clone()), arguments, bounds],
    ))
}

fn variant_types(body: &Group) -> Vec<TokenStream> {
    let of_variant = |variant: &Vec<TokenTree>| match split_visibility(variant).1 {
        [_, TokenTree::Group(fields), ..] => field_types(fields),
        _ => Vec::new(),
    };
    split_at_commas(body.stream(), false).iter().flat_map(of_variant).collect()
}

fn field_types(fields: &Group) -> Vec<TokenStream> {
    let name_tokens = if fields.delimiter() == Delimiter::Brace { 2 } else { 0 };
    let fields = split_at_commas(fields.stream(), true);
    fields.iter().map(|field| stream(&split_visibility(field).1[name_tokens..])).collect()
}
