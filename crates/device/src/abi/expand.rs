//! The second halves of `#[kernel]` and `#[global]`, which see this crate's `cfg` and `$crate`.

/// Exports the item under a name when compiling for the GPU. On the host it is only type-checked.
#[cfg(warpsmith)]
#[doc(hidden)]
#[macro_export]
macro_rules! __export {
    ($name:expr, $item:item) => {
        #[unsafe(export_name = $name)]
        $item
    };
}

/// Exports the item under a name when compiling for the GPU. On the host it is only type-checked.
#[cfg(not(warpsmith))]
#[doc(hidden)]
#[macro_export]
macro_rules! __export {
    ($name:expr, $item:item) => {
        #[allow(dead_code)]
        $item
    };
}

/// An item of the [`Pass`](super::Pass) for a parameter's type.
#[doc(hidden)]
#[macro_export]
macro_rules! __pass {
    ($ty:ty, $item:ident) => {
        <$crate::abi::Mode<{ $crate::abi::Probe::<$ty>::IS_DIRECT }> as $crate::abi::Pass<$ty>>::$item
    };
}

/// Marks a kernel as safe to launch, if it is.
#[doc(hidden)]
#[macro_export]
macro_rules! __safety {
    (safe $kernel:ty) => {
        // SAFETY: the function is not `unsafe`.
        unsafe impl $crate::abi::SafeKernel for $kernel {}
    };
    (unsafe $kernel:ty) => {};
}

/// The entry point, the descriptor and the host's view of one instance of a kernel.
#[doc(hidden)]
#[macro_export]
macro_rules! __entry_point {
    (
        $name:literal $safety:tt $function:ident [$($generics:tt)*]
        ($($parameter:ident $extent:ident $argument:ident: $ty:ty,)*)
        [$($max_threads:expr)?] [$($min_blocks:expr)?] [$($max_registers:expr)?] $fast_math:literal $text_hash:literal
    ) => {
        #[allow(unused_imports)]
        use $crate::abi::Indirect as _;

        $(::core::assert!(::core::matches!($max_threads as i128, 1..=1024), "max_threads must be from 1 to 1024");)?
        $(::core::assert!(::core::matches!($min_blocks as i128, 1..=32), "min_blocks must be from 1 to 32");)?
        $(::core::assert!(::core::matches!($max_registers as i128, 16..=255), "max_registers must be from 16 to 255");)?
        $(::core::assert!(::core::mem::size_of::<$ty>() != 0, "a kernel parameter cannot be zero-sized");)*

        $crate::__export! {
            ::core::concat!("warpsmith.entry.", $name),
            #[allow(unused_unsafe, unused_variables, non_snake_case, clippy::too_many_arguments)]
            unsafe fn __warpsmith_entry($($parameter: $crate::__pass!($ty, Raw), $extent: $crate::__pass!($ty, Extent)),*) {
                let launch = ();
                // SAFETY: whoever launches the kernel passes valid arguments and keeps its contract.
                let () = unsafe {
                    $function::<$($generics)*>($($crate::__pass!($ty, receive)($parameter, $extent, &launch)),*)
                };
            }
        }

        const __WARPSMITH_LAYOUTS: &[$crate::abi::Layout] = &[$(
            if $crate::abi::Probe::<$ty>::IS_DIRECT {
                $crate::abi::layout::<$crate::__pass!($ty, Raw)>(false)
            } else {
                $crate::abi::layout::<$ty>(true)
            },
            $crate::abi::layout::<$crate::__pass!($ty, Extent)>(false),
        )*];
        $crate::__export! {
            ::core::concat!("warpsmith.kernel.", $name),
            static __WARPSMITH_DESCRIPTOR: [u64; $crate::abi::descriptor_words(__WARPSMITH_LAYOUTS)] = $crate::abi::descriptor(
                [
                    $crate::abi::VERSION,
                    0 $(+ $max_threads as u64)?,
                    $fast_math as u64,
                    0 $(+ $min_blocks as u64)?,
                    0 $(+ $max_registers as u64)?,
                ],
                __WARPSMITH_LAYOUTS,
            );
        }
        $crate::__export! {
            ::core::concat!("warpsmith.fingerprint.", $name),
            static __WARPSMITH_FINGERPRINT: [u8; 16] =
                $crate::abi::digits(<$function<$($generics)*> as $crate::abi::Kernel>::FINGERPRINT);
        }

        // SAFETY: this is the entry point's name.
        unsafe impl $crate::abi::Kernel for $function<$($generics)*> {
            const NAME: &'static str = $name;
            const FINGERPRINT: u64 = $crate::abi::mix($text_hash, &[$(
                $crate::__pass!($ty, KIND),
                $crate::abi::Probe::<$crate::__pass!($ty, Element)>::SHAPE,
            )*]);
        }
        $crate::__safety!($safety $function<$($generics)*>);

        // SAFETY: each argument is passed as its parameter, in order.
        #[allow(private_bounds, non_snake_case, unused_variables)]
        unsafe impl<__Encoder, $($argument),*> $crate::abi::Arguments<$function<$($generics)*>, __Encoder> for ($($argument,)*)
        where
            $(__Encoder: $crate::abi::Accept<fn($ty), $argument>,)*
        {
            #[inline]
            fn encode(self, encoder: &mut __Encoder) {
                let ($($parameter,)*) = self;
                $(<__Encoder as $crate::abi::Accept<fn($ty), $argument>>::accept(encoder, $parameter);)*
            }
        }
    };
}

/// An exported static, and the host's view of it.
#[doc(hidden)]
#[macro_export]
macro_rules! __global {
    ($name:literal $space:literal $bound:ident $text_hash:literal [$($visibility:tt)*] $marker:ident: $ty:ty, $item:item) => {
        $crate::__export!(::core::concat!("warpsmith.", $space, ".", $name), $item);

        #[doc(hidden)]
        #[allow(non_camel_case_types, dead_code, clippy::upper_case_acronyms)]
        $($visibility)* struct $marker {}

        // SAFETY: this is the static's name and type.
        unsafe impl $crate::abi::Global for $marker {
            const NAME: &'static str = $name;
            const FINGERPRINT: u64 = $crate::abi::shape::<$ty>("", &[$text_hash, <Self::Value as $crate::DeviceCopy>::SHAPE]);
            type Value = <$ty as $crate::abi::Variable>::Value;
        }

        const _: () = {
            const fn check<T: $crate::abi::$bound>() {}
            check::<$ty>();
            $crate::__export! {
                ::core::concat!("warpsmith.fingerprint.", $name),
                static __WARPSMITH_FINGERPRINT: [u8; 16] = $crate::abi::digits(<$marker as $crate::abi::Global>::FINGERPRINT);
            }
        };
    };
}
