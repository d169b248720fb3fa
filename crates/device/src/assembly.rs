//! Inline PTX.

/// Inline PTX, in an `unsafe` block.
///
/// `$0`, `$1` and so on are the operands, outputs first, and `$$` is a `$`. Each has its type in brackets: an
/// integer of 16 to 64 bits, `f32`, `f64`, `bool` (a predicate) or, for an input, a pointer (a generic address).
///
/// With `options(pure)` the outputs depend on the inputs alone, so the code may be moved, shared or dropped.
/// Otherwise it may touch memory and involve other threads. On the CPU it panics.
///
/// ```no_run
/// fn wide_product(a: u32, b: u32) -> (u32, u32) {
///     let (low, high);
///     // SAFETY: the instructions only compute.
///     unsafe {
///         warpsmith_device::ptx!(
///             "{ .reg .b64 both; mul.wide.u32 both, $2, $3; mov.b64 {$0, $1}, both; }",
///             out(u32) low, out(u32) high, in(u32) a, in(u32) b, options(pure)
///         );
///     }
///     (low, high)
/// }
/// ```
#[macro_export]
macro_rules! ptx {
    ($text:expr $(, out($out:tt) $place:expr)* $(, in($in:ty) $value:expr)* $(, options($pure:ident))? $(,)?) => {
        $crate::__ptx!([$($out $place,)*] [] ($text, [$($pure)?] $($in, $value;)*))
    };
}

/// Gives each output a temporary, then makes the call.
#[doc(hidden)]
#[macro_export]
macro_rules! __ptx {
    ([$out:tt $place:expr, $($left:tt)*] [$($done:tt)*] $rest:tt) => {
        $crate::__ptx!([$($left)*] [$($done)* temporary $out $place,] $rest)
    };
    ([] [$($temporary:ident $out:tt $place:expr,)*] ($text:expr, [$($pure:ident)?] $($in:ty, $value:expr;)*)) => {{
        $crate::__assembly! {
            ::core::concat!("warpsmith.", $($crate::__letter!($pure),)? "asm:", $($crate::__letter!($out),)* ":", $text),
            $(*mut $out,)* $($in,)*
        }
        $(let mut $temporary = ::core::mem::MaybeUninit::<$out>::uninit();)*
        __warpsmith_assembly($($temporary.as_mut_ptr(),)* $($value,)*);
        $($place = $temporary.assume_init();)*
    }};
}

#[doc(hidden)]
#[macro_export]
#[rustfmt::skip]
macro_rules! __letter {
    (pure) => { "pure_" };
    (bool) => { "b" };
    (u16) => { "h" }; (i16) => { "h" };
    (u32) => { "r" }; (i32) => { "r" };
    (u64) => { "l" }; (i64) => { "l" }; (usize) => { "l" }; (isize) => { "l" };
    (f32) => { "f" };
    (f64) => { "d" };
}

#[cfg(warpsmith)]
#[doc(hidden)]
#[macro_export]
macro_rules! __assembly {
    ($name:expr, $($ty:ty,)*) => {
        #[allow(clashing_extern_declarations)]
        unsafe extern "C" {
            #[link_name = $name]
            fn __warpsmith_assembly($(_: $ty),*);
        }
    };
}

#[cfg(not(warpsmith))]
#[doc(hidden)]
#[macro_export]
macro_rules! __assembly {
    ($name:expr, $($ty:ty,)*) => {
        const _: &str = $name;
        unsafe fn __warpsmith_assembly($(_: $ty),*) {
            $crate::abi::only_on_gpu()
        }
    };
}
