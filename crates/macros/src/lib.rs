//! The attributes, derives and format parser of `warpsmith-device`, which documents them.
//!
//! They only take syntax apart. What a type means is decided by traits in `warpsmith-device`, so a type
//! alias behaves like the type it names.
//!
//! This crate has no dependencies, because `warpsmith build` compiles it with plain `rustc`, offline.

mod derive;
mod global;
mod kernel;
mod print;
mod signature;
mod tokens;

use proc_macro::TokenStream;
use tokens::Error;

/// Marks a function as a GPU kernel.
#[proc_macro_attribute]
pub fn kernel(arguments: TokenStream, item: TokenStream) -> TokenStream {
    kernel::expand(arguments, item.clone()).unwrap_or_else(|error| error.beside(item))
}

/// Marks a static that the host can read and write.
#[proc_macro_attribute]
pub fn global(arguments: TokenStream, item: TokenStream) -> TokenStream {
    global::expand(arguments, item.clone()).unwrap_or_else(|error| error.beside(item))
}

/// Implements `DeviceCopy` for a struct or an enum whose fields all have it.
#[proc_macro_derive(DeviceCopy)]
pub fn device_copy(item: TokenStream) -> TokenStream {
    derive::device_copy(item).unwrap_or_else(Error::into_tokens)
}

/// Implements `AnyBits` for a struct whose fields all have it.
#[proc_macro_derive(AnyBits)]
pub fn any_bits(item: TokenStream) -> TokenStream {
    derive::any_bits(item).unwrap_or_else(Error::into_tokens)
}

/// Implements `NoPadding` for a struct whose fields all have it, and fill it.
#[proc_macro_derive(NoPadding)]
pub fn no_padding(item: TokenStream) -> TokenStream {
    derive::no_padding(item).unwrap_or_else(Error::into_tokens)
}

#[doc(hidden)]
#[proc_macro]
pub fn parse_format(input: TokenStream) -> TokenStream {
    print::expand(input).unwrap_or_else(Error::into_tokens)
}
