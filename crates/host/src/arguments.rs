//! Which of the host's values can be passed for which parameter, and the bytes that each becomes.

use std::marker::PhantomData;
use std::mem::MaybeUninit;

use warpsmith_device::abi::{Accept, Element, Reads, Writes};
use warpsmith_device::{DeviceCopy, Out, Out2d, Out3d, OutChunks, OutRows, OutTiles};

use crate::backend::Bytes;
use crate::stream::Gate;
use crate::{Buffer, Error, Lent, Slice, SliceMut, Span};
pub(crate) use sealed::Region;
use sealed::{Allows, Located};

/// Device memory that stays borrowed for `'env`: `&` or `&mut` of a [`Buffer`], a [`Span`] or a [`Lent`], or a
/// [`Slice`] or a [`SliceMut`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not memory on a device",
    note = "pass `&buffer` or `&mut buffer`"
)]
pub trait Memory<'env>: Located {}

mod sealed {
    use super::{Reads, Writes};
    use crate::stream::LastUse;

    /// Where some memory is.
    pub struct Region<'a> {
        pub(crate) device: &'a crate::Device,
        pub(crate) address: u64,
        pub(crate) len: usize,
        pub(crate) last_use: Option<&'a LastUse>,
    }

    pub trait Located {
        type Item: super::DeviceCopy;
        type Access;
        fn region(&self) -> Region<'_>;
    }

    #[diagnostic::on_unimplemented(message = "the kernel writes to this memory", note = "pass `&mut buffer`")]
    pub trait Allows<Wanted> {}
    impl<Given> Allows<Reads> for Given {}
    impl Allows<Writes> for Writes {}
}

macro_rules! memory {
    ($($access:ident: $ty:ty $(where $long:lifetime)?, |$this:ident| $span:expr, $last_use:expr;)*) => {$(
        impl<'env, 'a, T: DeviceCopy> Memory<'env> for $ty where $($long: 'env)? {}
        impl<'a, T: DeviceCopy> Located for $ty {
            type Item = T;
            type Access = $access;

            fn region(&self) -> Region<'_> {
                let $this = self;
                let span: &Span<T> = $span;
                Region { device: &span.device, address: span.address, len: span.len, last_use: $last_use }
            }
        }
    )*};
}

memory! {
    Reads: &'a Buffer<T> where 'a, |it| it, None;
    Reads: &'a Span<T> where 'a, |it| it, None;
    Reads: Slice<'a, T> where 'a, |it| it, None;
    Reads: &'a Slice<'_, T> where 'a, |it| it, None;
    Reads: &'a SliceMut<'_, T> where 'a, |it| it, None;
    Writes: &'a mut Buffer<T> where 'a, |it| it, None;
    Writes: &'a mut Span<T> where 'a, |it| it, None;
    Writes: SliceMut<'a, T> where 'a, |it| it, None;
    Writes: &'a mut SliceMut<'_, T> where 'a, |it| it, None;
    // The scope has borrowed these already, and puts their uses in order.
    Reads: &'a Lent<'_, T>, |it| &it.memory, Some(&it.last_use);
    Writes: &'a mut Lent<'_, T>, |it| &it.memory, Some(&it.last_use);
}

/// Collects the parameters of one launch. Whatever it accepts stays borrowed for `'env`.
///
/// Only generic code names it, in the bound `A: Arguments<K, Encoder<'env>>`.
pub struct Encoder<'env> {
    gate: Gate,
    parameters: Vec<Box<Bytes>>,
    first_error: Option<Error>,
    arguments: usize,
    borrows: PhantomData<&'env mut &'env ()>,
}

impl<'env> Encoder<'env> {
    pub(crate) fn new(gate: Gate) -> Self {
        Self { gate, parameters: Vec::new(), first_error: None, arguments: 0, borrows: PhantomData }
    }

    pub(crate) fn finish(self) -> Result<Vec<Box<Bytes>>, Error> {
        self.first_error.map_or(Ok(self.parameters), Err)
    }

    fn value<T: DeviceCopy>(&mut self, value: T) {
        // SAFETY: any value can be viewed as bytes that may be uninitialised.
        let bytes = unsafe {
            std::slice::from_raw_parts((&raw const value).cast::<MaybeUninit<u8>>(), size_of::<T>())
        };
        self.parameters.push(bytes.into());
    }

    /// Passes the address, then the sizes, whose product must be the length.
    fn memory(&mut self, memory: &impl Memory<'env>, sizes: Option<&[usize]>) {
        self.arguments += 1;
        let region = memory.region();
        let product =
            |sizes: &[usize]| sizes.iter().try_fold(1_usize, |total, &size| total.checked_mul(size));
        let outcome = match sizes.filter(|sizes| product(sizes) != Some(region.len)) {
            Some([]) => Err(Error::Refused(format!("a reference needs 1 element, not {}", region.len))),
            Some(sizes) => {
                Err(Error::Refused(format!("the size {sizes:?} does not fit {} elements", region.len)))
            }
            None => self.gate.admit(&region),
        };
        if let Err(error) = outcome {
            self.first_error.get_or_insert(match error {
                Error::Refused(why) => Error::Refused(format!("argument {}: {why}", self.arguments)),
                other => other,
            });
        }
        self.value(region.address);
        sizes.into_iter().flatten().for_each(|&size| self.value(size));
    }

    fn slice(&mut self, memory: &impl Memory<'env>) {
        self.memory(memory, Some(&[memory.region().len]));
    }
}

// SAFETY: the type means the same on the device.
unsafe impl<T: DeviceCopy> Accept<fn(T), T> for Encoder<'_> {
    fn accept(&mut self, value: T) {
        self.arguments += 1;
        self.value(value);
    }
}

macro_rules! accept {
    ($([$($generics:tt)*] $parameter:ty, $argument:ty $(where [$($bounds:tt)*])?, |$encoder:ident, $pattern:pat_param| $body:expr;)*) => {$(
        // SAFETY: the memory holds valid elements and stays borrowed for `'env`, exclusively if the kernel
        // can write to it. `Encoder::memory` checks the sizes.
        unsafe impl<'env, $($generics)*> Accept<fn($parameter), $argument> for Encoder<'env> $(where $($bounds)*)? {
            fn accept(&mut self, $pattern: $argument) {
                let $encoder = self;
                $body
            }
        }
    )*};
}

macro_rules! accept_outputs {
    ($($([$($constant:ident)*])? for $output:ty, $argument:ty, |$encoder:ident, $pattern:pat_param| $body:expr;)*) => {accept! {$(
        [T, M: Memory<'env, Item = T, Access = Writes> $($(, const $constant: usize)*)?] $output, $argument,
            |$encoder, $pattern| $body;
    )*}};
}

accept_outputs! {
    for Out<'_, T>, M, |encoder, memory| encoder.slice(&memory);
    for Out2d<'_, T>, (M, [usize; 2]), |encoder, (memory, size)| encoder.memory(&memory, Some(&size));
    for Out3d<'_, T>, (M, [usize; 3]), |encoder, (memory, size)| encoder.memory(&memory, Some(&size));
    for OutRows<'_, T>, (M, [usize; 2]), |encoder, (memory, size)| encoder.memory(&memory, Some(&size));
    for OutChunks<'_, T>, (M, [usize; 2]), |encoder, (memory, size)| encoder.memory(&memory, Some(&size));
    [W H] for OutTiles<'_, T, W, H>, (M, [usize; 2]), |encoder, (memory, size)| encoder.memory(&memory, Some(&size));
    [W] for OutTiles<'_, T, W, 1>, M, |encoder, memory| encoder.memory(&memory, Some(&[memory.region().len, 1]));
    for *mut T, M, |encoder, memory| encoder.memory(&memory, None);
    for *mut [T], M, |encoder, memory| encoder.slice(&memory);
}

accept! {
    [P: Element, M: Memory<'env, Item = P::Stored>] &[P], M where [M::Access: Allows<P::Access>],
        |encoder, memory| encoder.slice(&memory);
    [T, M: Memory<'env, Item = T>] *const T, M, |encoder, memory| encoder.memory(&memory, None);
    [T, M: Memory<'env, Item = T>] *const [T], M, |encoder, memory| encoder.slice(&memory);
}

/// These are listed one by one, as any `M` could for all we know be a `DeviceCopy` reference.
macro_rules! accept_for_references {
    ($($memory:ty),*) => {accept! {$(
        ['a, 'b, P: Element<Stored = T>, T: DeviceCopy] &P, $memory
            where [$memory: Memory<'env, Item = T, Access: Allows<P::Access>>],
            |encoder, memory| encoder.memory(&memory, Some(&[]));
    )*}};
}
accept_for_references!(
    &'a Buffer<T>,
    &'a mut Buffer<T>,
    &'a Lent<'b, T>,
    &'a mut Lent<'b, T>,
    Slice<'a, T>,
    SliceMut<'a, T>
);
