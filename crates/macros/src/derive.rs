//! Implements a trait for a type, on condition that each of its fields has it.

use crate::tokens::*;
use proc_macro::{Delimiter, Group, Literal, Span, TokenStream, TokenTree};

const INTEGERS: [&str; 12] =
    ["u8", "u16", "u32", "u64", "u128", "usize", "i8", "i16", "i32", "i64", "i128", "isize"];

pub(crate) fn device_copy(item: TokenStream) -> Result<TokenStream, Error> {
    let item = Item::parse(item)?;
    let shape =
        fill("const SHAPE: u64 = ::warpsmith_device::abi::shape::<Self>(\"\", &[ @ ]);", &[item.shape()]);
    Ok(item.implement("DeviceCopy", shape))
}

pub(crate) fn any_bits(item: TokenStream) -> Result<TokenStream, Error> {
    Ok(Item::parse_struct(item)?.implement("AnyBits", TokenStream::new()))
}

pub(crate) fn no_padding(item: TokenStream) -> Result<TokenStream, Error> {
    let item = Item::parse_struct(item)?;
    if let Some(generic) = item.generics.first() {
        return Err(Error::new(generic[0].span(), "the padding of a generic struct cannot be checked"));
    }
    let sizes = item.fields().map(|it| fill("+ ::core::mem::size_of::< @ >()", std::slice::from_ref(&it.ty)));
    // The constant is in an impl because a field's type may say `Self`.
    Ok(fill(
        "@ const _: () = {
             trait __Fields { const BYTES: usize; }
             impl __Fields for @ { const BYTES: usize = 0 @ ; }
             ::core::assert!(
                 ::core::mem::size_of::< @ >() == < @ as __Fields>::BYTES,
                 \"the struct has padding; fill it with fields\"
             );
         };",
        &[
            item.implement("NoPadding", TokenStream::new()),
            one(item.name.clone()),
            sizes.collect(),
            one(item.name.clone()),
            one(item.name.clone()),
        ],
    ))
}

/// A struct or an enum, from which rustc has already removed what `cfg` turns off.
struct Item {
    name: TokenTree,
    is_enum: bool,
    /// What stands in its `#[repr(…)]` attributes.
    representation: Vec<TokenTree>,
    /// Each with its bounds, but without its default.
    generics: Vec<Vec<TokenTree>>,
    /// What follows `where`.
    conditions: TokenStream,
    /// A struct has one.
    variants: Vec<Variant>,
}

struct Variant {
    name: TokenTree,
    fields: Vec<Field>,
    discriminant: Option<TokenStream>,
}

struct Field {
    /// In a tuple, its index.
    name: TokenTree,
    ty: TokenStream,
}

impl Item {
    fn parse(item: TokenStream) -> Result<Self, Error> {
        let tokens: Vec<_> = item.into_iter().collect();
        let (_, [keyword, name, rest @ ..]) = split_visibility(&tokens) else {
            return Err(Error::new(Span::call_site(), "this derive goes on a struct or an enum"));
        };
        if is_word(keyword, "union") {
            return Err(Error::new(keyword.span(), "this trait cannot be derived for a union"));
        }
        let (generics, rest) = split_generics(rest);
        let (body, clause) = match rest {
            [TokenTree::Group(body), clause @ .., end] if is_punct(end, ';') => (Some(body), clause),
            [clause @ .., TokenTree::Group(body)] => (Some(body), clause),
            [clause @ .., _] => (None, clause),
            [] => (None, rest),
        };
        let is_enum = is_word(keyword, "enum");
        let variants = match body {
            Some(body) if is_enum => {
                split_at_commas(body.stream(), false).iter().map(|it| variant(it)).collect()
            }
            _ => vec![Variant {
                name: name.clone(),
                fields: body.map_or(Vec::new(), fields),
                discriminant: None,
            }],
        };
        let attributes = &tokens[..tokens.len() - skip_attributes(&tokens).len()];
        let is_repr = |words: &Vec<TokenTree>| words.first().is_some_and(|word| is_word(word, "repr"));
        let generics = split_at_commas(stream(generics), true);
        Ok(Self {
            name: name.clone(),
            is_enum,
            representation: attributes.iter().map(leaves).filter(is_repr).flatten().collect(),
            generics: generics.iter().map(|it| before_equals(skip_attributes(it)).to_vec()).collect(),
            conditions: clause.iter().skip(1).cloned().collect(),
            variants,
        })
    }

    fn parse_struct(item: TokenStream) -> Result<Self, Error> {
        match Self::parse(item)? {
            item if item.is_enum => {
                Err(Error::new(item.name.span(), "an enum cannot be `AnyBits`: some bits name no variant"))
            }
            item => Ok(item),
        }
    }

    fn fields(&self) -> impl Iterator<Item = &Field> {
        self.variants.iter().flat_map(|variant| &variant.fields)
    }

    fn implement(&self, name_of_trait: &str, items: TokenStream) -> TokenStream {
        let path = code(&format!("::warpsmith_device::{name_of_trait}"));
        let mut bounds = code("Self: ::core::marker::Copy + 'static,");
        bounds.extend(self.fields().map(|field| fill("@ : @ ,", &[field.ty.clone(), path.clone()])));
        bounds.extend(self.conditions.clone());
        let (mut parameters, mut arguments) = (TokenStream::new(), TokenStream::new());
        for generic in &self.generics {
            let named = generic.iter().filter(|token| !is_word(token, "const"));
            arguments.extend(named.take_while(|token| !is_punct(token, ':')).cloned().chain(code(",")));
            parameters.extend([stream(generic), code(",")]);
        }
        fill(
            "#[automatically_derived] #[allow(private_bounds)] unsafe impl < @ > @ for @ < @ > where @ { @ }",
            &[parameters, path, one(self.name.clone()), arguments, bounds, items],
        )
    }

    /// Constant expressions, each with its comma, for all that decides the type's layout and values.
    ///
    /// Only a struct's offsets can be asked for. An enum's follow from its `repr` and its fields.
    fn shape(&self) -> TokenStream {
        let number =
            |value| fill("( @ as u128 >> 64) as u64, @ as u64,", &[TokenStream::clone(&value), value]);
        let mut outline: TokenStream = self.representation.iter().chain([&self.name]).cloned().collect();
        let mut parts = TokenStream::new();
        for generic in self.generics.iter().filter(|generic| is_word(&generic[0], "const")) {
            parts.extend(number(one(generic[1].clone())));
        }
        let tag = self.representation.iter().find(|word| INTEGERS.iter().any(|it| is_word(word, it)));
        let tag = tag.cloned().map_or_else(|| code("isize"), one);
        for variant in &self.variants {
            outline.extend([code(";"), one(variant.name.clone())]);
            if let Some(value) = &variant.discriminant {
                outline.extend(code("="));
                parts.extend(number(fill(
                    "::core::convert::identity::< @ >( @ )",
                    &[tag.clone(), value.clone()],
                )));
            }
            for Field { name, ty } in &variant.fields {
                outline.extend([code(","), one(name.clone())]);
                parts
                    .extend(fill("< @ as ::warpsmith_device::DeviceCopy>::SHAPE,", std::slice::from_ref(ty)));
                if !self.is_enum {
                    parts.extend(fill("::core::mem::offset_of!(Self, @ ) as u64,", &[one(name.clone())]));
                }
            }
        }
        fill("@ , @", &[fingerprint(&outline), parts])
    }
}

/// The tokens without their brackets.
fn leaves(token: &TokenTree) -> Vec<TokenTree> {
    match token {
        TokenTree::Group(group) => group.stream().into_iter().flat_map(|it| leaves(&it)).collect(),
        _ => vec![token.clone()],
    }
}

fn variant(tokens: &[TokenTree]) -> Variant {
    let tokens = split_visibility(tokens).1;
    let equals = tokens.iter().position(|token| is_punct(token, '='));
    Variant {
        name: tokens[0].clone(),
        fields: if let Some(TokenTree::Group(group)) = tokens.get(1) { fields(group) } else { Vec::new() },
        discriminant: equals.map(|equals| stream(&tokens[equals + 1..])),
    }
}

fn fields(group: &Group) -> Vec<Field> {
    let field = |(index, tokens): (usize, &Vec<TokenTree>)| match split_visibility(tokens).1 {
        [name, _, ty @ ..] if group.delimiter() == Delimiter::Brace => {
            Field { name: name.clone(), ty: stream(ty) }
        }
        ty => Field { name: Literal::usize_unsuffixed(index).into(), ty: stream(ty) },
    };
    split_at_commas(group.stream(), true).iter().enumerate().map(field).collect()
}
