//! `#[kernel]`: keeps the function, and adds a type of its name and an entry point for each instance.

use crate::signature::Signature;
use crate::tokens::*;
use proc_macro::{Ident, TokenStream, TokenTree};

pub(crate) fn expand(arguments: TokenStream, item: TokenStream) -> Result<TokenStream, Error> {
    let mut options = Options::parse(arguments)?;
    let signature = Signature::parse(item.clone())?;
    if options.instances.is_empty() {
        if let Some(generic) = signature.generics.first() {
            let message = "a generic kernel lists its instances: #[kernel(instances(name = <f32, 4>, …))]";
            return Err(Error::new(generic.name.span(), message));
        }
        options.instances.push(Instance { name: signature.name.clone(), arguments: Vec::new() });
    }

    // Inlining the body into its entry point saves a call that -O0 would otherwise keep.
    let mut output = code(if signature.has_inline_attribute { "" } else { "#[inline(always)]" });
    output.extend([item, marker_type(&signature)]);
    for instance in &options.instances {
        output.extend(entry_point(&signature, &options, instance)?);
    }
    Ok(output)
}

/// The type by which the host names the kernel. With braces, it leaves the function its name.
fn marker_type(signature: &Signature) -> TokenStream {
    let (mut generics, mut types) = (TokenStream::new(), TokenStream::new());
    for generic in &signature.generics {
        let name = one(generic.name.clone());
        match &generic.constant_type {
            Some(ty) => generics.extend(fill("const @ : @ ,", &[name, ty.clone()])),
            None => {
                [&mut generics, &mut types].into_iter().for_each(|it| it.extend([name.clone(), code(",")]))
            }
        }
    }
    // With the macro's own span, the type draws none of the user's lints.
    let mut name = signature.name.clone();
    name.set_span(proc_macro::Span::call_site());
    fill(
        "#[doc(hidden)] #[allow(non_camel_case_types, dead_code)]
         @ struct @ < @ > { _types: ::core::marker::PhantomData<( @ )> }",
        &[signature.visibility.clone(), one(name), generics, types],
    )
}

/// Aliases give the generic parameters their values, in two steps since a value may use a parameter's name.
fn entry_point(signature: &Signature, options: &Options, instance: &Instance) -> Result<TokenStream, Error> {
    if instance.arguments.len() != signature.generics.len() {
        let message = "an instance gives one argument for each type and constant parameter of the kernel";
        return Err(Error::new(instance.name.span(), message));
    }
    let [mut values, mut aliases, mut arguments] = [(); 3].map(|()| TokenStream::new());
    for (index, (generic, value)) in signature.generics.iter().zip(&instance.arguments).enumerate() {
        let hidden = code(&format!("__WARPSMITH{index}"));
        let define = |name, value| match &generic.constant_type {
            Some(ty) => fill("const @ : @ = @ ;", &[name, ty.clone(), value]),
            None => fill("type @ = @ ;", &[name, value]),
        };
        values.extend(define(hidden.clone(), value.clone()));
        aliases.extend(define(one(generic.name.clone()), hidden.clone()));
        arguments.extend([hidden, code(",")]);
    }
    let mut parameters = TokenStream::new();
    for (index, parameter) in signature.parameters.iter().enumerate() {
        // The prefix keeps a parameter from hiding a kernel of the same name. Reports leave it out.
        let name = parameter.name.clone().unwrap_or_else(|| index.to_string());
        let names = format!("__warpsmith_{name} __warpsmith_{index}_extent __Argument{index}: @ ,");
        parameters.extend(fill(&names, std::slice::from_ref(&parameter.ty)));
    }
    let safety = code(if signature.is_unsafe { "unsafe" } else { "safe" });
    let identity = [safety.clone(), signature.definition.clone(), values.clone()].into_iter().collect();
    let [max_threads, min_blocks, max_registers] = options.bounds.clone();
    Ok(fill(
        "#[allow(dead_code, unused_braces)]
         const _: () = { @ const _: () = { @
             ::warpsmith_device::__entry_point! { @ @ @ [ @ ] ( @ ) [ @ ] [ @ ] [ @ ] @ @ }
         }; };",
        &[
            values,
            aliases,
            ptx_name(&instance.name)?,
            safety,
            one(signature.name.clone()),
            arguments,
            parameters,
            max_threads,
            min_blocks,
            max_registers,
            code(if options.fast_math { "true" } else { "false" }),
            fingerprint(&identity),
        ],
    ))
}

const BOUNDS: [&str; 3] = ["max_threads", "min_blocks", "max_registers"];

/// What stands between the attribute's parentheses.
#[derive(Default)]
struct Options {
    /// A constant expression, or nothing, for each of [`BOUNDS`].
    bounds: [TokenStream; 3],
    fast_math: bool,
    instances: Vec<Instance>,
}

struct Instance {
    name: Ident,
    arguments: Vec<TokenStream>,
}

impl Options {
    fn parse(arguments: TokenStream) -> Result<Self, Error> {
        let mut options = Self::default();
        for option in split_at_commas(arguments, false) {
            let word = option[0].to_string();
            let bound = BOUNDS.iter().position(|&it| it == word).filter(|&it| options.bounds[it].is_empty());
            match (word.as_str(), &option[1..], bound) {
                ("fast_math", [], _) if !options.fast_math => options.fast_math = true,
                ("instances", [TokenTree::Group(list)], _) if options.instances.is_empty() => {
                    let list = split_at_commas(list.stream(), true);
                    options.instances =
                        list.iter().map(|it| Instance::parse(it)).collect::<Result<_, _>>()?;
                }
                (_, [equals, value @ ..], Some(bound)) if is_punct(equals, '=') && !value.is_empty() => {
                    options.bounds[bound] = stream(value);
                }
                _ => {
                    let message = "#[kernel] takes `max_threads = N`, `min_blocks = N`, `max_registers = N`, \
                                   `fast_math` and `instances(…)`, each at most once";
                    return Err(Error::new(option[0].span(), message));
                }
            }
        }
        if let Some(token) = options.bounds[1].clone().into_iter().next()
            && options.bounds[0].is_empty()
        {
            return Err(Error::new(token.span(), "`min_blocks` means nothing without `max_threads`"));
        }
        Ok(options)
    }
}

impl Instance {
    fn parse(tokens: &[TokenTree]) -> Result<Self, Error> {
        if let [name, equals, rest @ ..] = tokens
            && let TokenTree::Ident(name) = unwrapped(name)
            && is_punct(equals, '=')
            && let (arguments @ [_, ..], []) = split_generics(rest)
        {
            let arguments = split_at_commas(stream(arguments), true).iter().map(|it| stream(it)).collect();
            return Ok(Self { name, arguments });
        }
        Err(Error::new(tokens[0].span(), "an instance is written `name = <f32, 4>`"))
    }
}
