//! The compiler's intrinsics, called as the device crate calls them.

#![allow(clashing_extern_declarations)]

use core::cell::UnsafeCell;
use warpsmith_device::{kernel, thread};

unsafe extern "C" {
    #[link_name = "warpsmith.nvvm.barrier0"]
    safe fn barrier();
    #[link_name = "warpsmith.shared"]
    safe fn shared(size: usize, align: usize) -> *mut u8;
    #[link_name = "warpsmith.dynamic_shared"]
    safe fn dynamic_shared(align: usize) -> *mut u32;
    #[link_name = "warpsmith.atomic.umax.i32"]
    fn atomic_max(to: *mut u32, value: u32, order: u32, scope: u32) -> u32;
    #[link_name = "warpsmith.unroll"]
    safe fn unroll(count: u32);
    #[link_name = "warpsmith.half.from_f32"]
    safe fn to_half(value: f32) -> u16;
    #[link_name = "warpsmith.pure_asm:hb:mov.b32 {_, $1}, $3; setp.gt.u32 $2, $3, 9; brev.b32 $0, $3;"]
    fn take_apart(high: *mut u16, is_large: *mut bool, word: u32) -> u32;
}

struct Static<T>(UnsafeCell<T>);
unsafe impl<T> Sync for Static<T> {}

#[unsafe(export_name = "warpsmith.static.LARGE")]
static LARGE: Static<[u32; 20_000]> = Static(UnsafeCell::new([7; 20_000]));
#[unsafe(export_name = "warpsmith.constant.SCALE")]
static SCALE: Static<u32> = Static(UnsafeCell::new(3));

#[inline(never)]
fn allocate<T, Site>(_: Site) -> *mut T {
    shared(const { size_of::<T>() }, const { align_of::<T>() }).cast()
}

/// Each instance has an array of its own, however often it is called and inlined.
#[inline(always)]
fn tile<const N: usize>() -> *mut u32 {
    allocate::<[u32; 64], _>(|| ()).cast()
}

/// rustc threads the second test into the first, which copies the barrier into both arms.
#[inline(always)]
unsafe fn exchange(t: usize) -> u32 {
    let is_odd = t % 2 == 1;
    if is_odd {
        unsafe { *tile::<1>().add(t) = 100 + t as u32 };
    }
    barrier();
    if is_odd { 0 } else { unsafe { *tile::<1>().add(t + 1) } }
}

#[kernel(max_threads = 64)]
unsafe fn features(out: *mut [u32; 8], rounds: u32) {
    let t = thread::global_index();
    unsafe {
        let (out, mut high, mut is_large) = (&mut *out.add(t), 0, false);
        *tile::<2>().add(t) = 200 + t as u32;
        *dynamic_shared(4).add(t) = 300 + t as u32;
        out[0] = exchange(t);
        let either = if t % 3 == 0 { tile::<2>() } else { dynamic_shared(64) };
        out[1] = *either.add(63 - t);
        let shared_or_global = if t < 10 { tile::<2>() } else { LARGE.0.get().cast::<u32>().add(19_000) };
        out[2] = *shared_or_global.add(t) * *SCALE.0.get();
        barrier();
        atomic_max(tile::<2>(), 1000 + t as u32, 0, 0);
        barrier();
        out[3] = *tile::<2>();
        out[4] = take_apart(&mut high, &mut is_large, 0x1_0001 * t as u32);
        out[5] = u32::from(high) + u32::from(is_large);
        out[6] = to_half(t as f32 + 1024.0).into();
        for round in 0..rounds + t as u32 {
            unroll(3);
            out[7] = out[7].wrapping_mul(31) ^ round;
        }
    }
}
