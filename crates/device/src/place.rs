//! Says where each thread should keep an array that it indexes at run time, overruling the compiler's cost model.
//!
//! ```
//! let mut counts = [0_u32; 32];
//! warpsmith_device::place::shared(&counts);
//! counts[warpsmith_device::thread::global_index() % 32] += 1;
//! ```
//!
//! A call emits no code, does not make the array's address escape, and never changes a result. It is a wish: the
//! array stays in local memory if it cannot go where asked, and below `-O2` nothing is placed.

macro_rules! placements {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[inline(always)]
        pub fn $name<T: ?Sized>(array: &T) {
            #[cfg(warpsmith)]
            unsafe extern "C" {
                #[link_name = concat!("warpsmith.place.", stringify!($name))]
                safe fn mark(array: *const u8);
            }
            #[cfg(not(warpsmith))]
            fn mark(_: *const u8) {}
            mark(array as *const T as *const u8);
        }
    )*};
}

placements! {
    /// In registers, where each access costs instructions in proportion to the array's length.
    registers;
    /// In the thread's own part of shared memory. The kernel needs `max_threads`.
    shared;
    /// In local memory, which also accepts it there: it gets no warning, and passes `--deny-local` and
    /// `--baseline`. That holds for any variable, whatever keeps it in memory.
    local;
}
