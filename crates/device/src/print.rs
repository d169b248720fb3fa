//! What [`print!`](crate::print!) can print.

use crate::half::{bf16, f16};

/// Prints from a kernel. The text appears on the host's standard output when it next waits for the device.
///
/// The values are `bool` and numbers of up to 64 bits, at most 32 of them. A placeholder is
/// `{name:[<>][+][#][0][width][.precision][x|X|o|e|E|?]}`. The driver does the formatting, as C does: a float
/// with no precision gets 7 significant digits, or 15 for `f64`, and an exponent looks like `e+03`. On the
/// CPU this is `std`'s macro. Import it by name, since through `*` it is ambiguous with that one.
///
/// ```
/// use warpsmith_device::{kernel, println, thread};
///
/// #[kernel]
/// fn greet(x: f32) {
///     println!("thread {:3} has {x:.2}", thread::rank());
/// }
/// ```
///
/// ```compile_fail,E0277
/// warpsmith_device::println!("{:?}", [1, 2]);
/// ```
#[macro_export]
macro_rules! print {
    ($($input:tt)+) => { $crate::__print!("", $($input)+) };
}

/// [`print!`](crate::print!), and a new line.
#[macro_export]
macro_rules! println {
    () => { $crate::__print!("\n", "") };
    ($($input:tt)+) => { $crate::__print!("\n", $($input)+) };
}

#[cfg(warpsmith)]
#[doc(hidden)]
#[macro_export]
macro_rules! __print {
    ($($input:tt)*) => { $crate::abi::parse_format!($($input)*) };
}

#[cfg(not(warpsmith))]
#[doc(hidden)]
#[macro_export]
macro_rules! __print {
    ($ending:literal, $($input:tt)*) => {
        if false {
            $crate::abi::parse_format!($ending, $($input)*)
        } else {
            $crate::__std::print!("{}{}", ::core::format_args!($($input)*), $ending)
        }
    };
}

/// The format must be in global memory, so it is a constant, made for the types at hand.
#[doc(hidden)]
#[macro_export]
macro_rules! __vprintf {
    (
        $size:literal ($($binding:ident = $expression:expr,)*) ($($value:ident $ty:ident $value_style:literal,)*)
        ($($text:literal $prefix:literal $piece_ty:ident $align:literal $flags:literal $precision:literal $style:literal,)*)
        $last:literal $ending:literal
    ) => {
        match ($(&$expression,)*) {
            ($($binding,)*) => {
                #[inline(always)]
                #[allow(non_snake_case, clippy::too_many_arguments)]
                fn __warpsmith_print<$($ty: $crate::print::Print + ?Sized),*>($($ty: &$ty),*) {
                    let format = const {
                        &$crate::print::Format::<$size>::EMPTY
                            $(.text($text).text($prefix).value::<$piece_ty>($align, $flags, $precision, $style))*
                            .text($last)
                            .text($ending)
                    };
                    // SAFETY: each value's type has chosen its conversion.
                    unsafe { format.print(&[$($crate::print::word($ty, $value_style)),*]) }
                }
                __warpsmith_print($($value),*)
            }
        }
    };
}

/// A value that a kernel can print.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot print `{Self}`",
    note = "it prints `bool` and numbers of up to 64 bits"
)]
pub trait Print: sealed::Convert {}

use sealed::{Convert, Kind};

mod sealed {
    #[derive(Clone, Copy)]
    pub enum Kind {
        Signed,
        Unsigned,
        /// With the precision that it has by default.
        Float(&'static str),
        Text,
    }

    pub trait Convert {
        const KIND: Kind;
        /// The eight bytes that `vprintf` reads.
        fn word(&self, style: char) -> u64;
    }
}

macro_rules! printable {
    ($($($ty:ty),*: $kind:expr, |$value:ident, $style:tt| $word:expr;)*) => {$($(
        impl Print for $ty {}
        impl Convert for $ty {
            const KIND: Kind = $kind;

            #[inline(always)]
            fn word(&self, $style: char) -> u64 {
                let $value = *self;
                $word
            }
        }
    )*)*};
}

printable! {
    u8, u16, u32, u64, usize: Kind::Unsigned, |value, _| value as u64;
    i8, i16, i32, i64, isize: Kind::Signed, |value, style| if style == ' ' { value as u64 } else { value as u64 & u64::MAX >> (64 - 8 * size_of_val(&value)) };
    f16, bf16: Kind::Float(".7"), |value, _| value.to_f64().to_bits();
    f32: Kind::Float(".7"), |value, _| f64::from(value).to_bits();
    f64: Kind::Float(".15"), |value, _| value.to_bits();
    bool: Kind::Text, |value, _| if value { c"true" } else { c"false" }.as_ptr() as u64;
}

impl<T: Print + ?Sized> Print for &T {}
impl<T: Print + ?Sized> Convert for &T {
    const KIND: Kind = T::KIND;

    #[inline(always)]
    fn word(&self, style: char) -> u64 {
        T::word(self, style)
    }
}

#[doc(hidden)]
#[inline(always)]
pub fn word<T: Print + ?Sized>(value: &T, style: char) -> u64 {
    value.word(style)
}

/// A C format. `N` leaves room for a NUL at its end.
#[doc(hidden)]
#[repr(C)]
pub struct Format<const N: usize> {
    bytes: [u8; N],
    len: usize,
}

impl<const N: usize> Format<N> {
    pub const EMPTY: Self = Self { bytes: [0; N], len: 0 };

    const fn push(mut self, text: &str, doubled: u8) -> Self {
        let mut rest = text.as_bytes();
        while let [byte, after @ ..] = rest {
            assert!(*byte != 0, "a kernel cannot print a NUL");
            (self.bytes[self.len], self.len, rest) = (*byte, self.len + 1, after);
            if *byte == doubled {
                (self.bytes[self.len], self.len) = (*byte, self.len + 1);
            }
        }
        self
    }

    pub const fn text(self, text: &str) -> Self {
        self.push(text, b'%')
    }

    pub const fn value<T: Print + ?Sized>(
        self,
        align: char,
        flags: &str,
        precision: &str,
        style: char,
    ) -> Self {
        let (precision, conversion) = match (T::KIND, style) {
            (Kind::Signed, ' ') => ("", "lld"),
            (Kind::Unsigned, ' ') => ("", "llu"),
            (Kind::Signed | Kind::Unsigned, 'x') => ("", "llx"),
            (Kind::Signed | Kind::Unsigned, 'X') => ("", "llX"),
            (Kind::Signed | Kind::Unsigned, 'o') => ("", "llo"),
            (Kind::Float(digits), ' ') if precision.is_empty() => (digits, "g"),
            (Kind::Float(_), ' ') => (precision, "f"),
            (Kind::Float(_), 'e') => (precision, "e"),
            (Kind::Float(_), 'E') => (precision, "E"),
            (Kind::Text, ' ') => (precision, "s"),
            _ => panic!("a kernel cannot print this type in this style"),
        };
        let is_left = align == '<' || align == ' ' && matches!(T::KIND, Kind::Text);
        self.push(if is_left { "%-" } else { "%" }, 0).push(flags, 0).push(precision, 0).push(conversion, 0)
    }

    /// # Safety
    /// There is a word of the right kind for each conversion.
    #[inline(always)]
    pub unsafe fn print(&'static self, words: &[u64]) {
        // The driver reads them from memory, so a warning about that would help nobody.
        crate::place::local(words);
        intrinsic!("vprintf", (self.bytes.as_ptr() => *const u8, words.as_ptr().cast() => *const u8) -> i32, 0);
    }
}
