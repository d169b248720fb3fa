//! Everyday parts of `core` and `std` that mention formatting, the heap or the system on paths that never run.

use core::cell::{OnceCell, RefCell};
use core::fmt::Debug;
use core::hash::{Hash, Hasher};
use core::sync::atomic::{AtomicU32, Ordering};
use core::time::Duration;

/// Its vtable lists `Debug::fmt`.
trait Shape: Debug {
    fn area(&self) -> u32;
}

#[derive(Debug)]
struct Square(u32);

#[derive(Debug, Hash)]
struct Strip {
    width: u16,
    height: u8,
}

impl Shape for Square {
    fn area(&self) -> u32 {
        self.0.wrapping_mul(self.0)
    }
}

impl Shape for Strip {
    fn area(&self) -> u32 {
        u32::from(self.width) * u32::from(self.height)
    }
}

fn sum(values: &[u32], on_heap: bool) -> u32 {
    let add = |values: &[u32]| values.iter().fold(0_u32, |sum, &value| sum.wrapping_add(value));
    if on_heap { add(&Vec::from(values)) } else { add(values) }
}

pub fn run(input: &[u32; 16], out: &mut [u32; 16]) {
    let strip = Strip { width: input[1] as u16, height: input[2] as u8 };
    let shapes: [&dyn Shape; 2] = [&Square(input[0]), &strip];
    out[0] = shapes[input[3] as usize % 2].area();
    out[1] = sum(input, false);

    let mut sorted = *input;
    sorted.sort_unstable();
    assert!(sorted.is_sorted(), "{sorted:?} from {input:?}");
    out[2] = sorted.binary_search(&input[5]).map(|index| sorted[index]).unwrap();
    sorted.rotate_left(input[4] as usize % 16);
    out[3] = *sorted.select_nth_unstable(5).1;
    out[4] = (input[..2] < input[2..4]) as u32 + 2 * (input[..2] == input[2..4]) as u32;

    let mut hasher = std::hash::DefaultHasher::new();
    strip.hash(&mut hasher);
    out[5] = hasher.finish() as u32;
    let cell = RefCell::new(input[6]);
    *cell.borrow_mut() ^= OnceCell::new().get_or_init(|| input[7]);
    out[6] = core::hint::black_box(cell.into_inner());
    out[7] = (Duration::from_micros(input[8].into()) * 3 / 7).subsec_nanos();
    let counter = AtomicU32::new(input[9]);
    counter.fetch_max(input[10], Ordering::Relaxed);
    out[8] = counter.load(Ordering::Acquire);
    let pair: [u32; 2] = input[11..13].try_into().expect("two elements");
    assert_eq!(pair, [input[11], input[12]]);
    out[9] = (pair[0] as f32).clamp(1.0, 2.0 + pair[1] as f32).to_bits();
    // SAFETY: any bytes are valid `u16`s.
out[11] = unsafe { input.align_to::<[u16; 3]>() }.1.len() as u32;
out[10] = format_args!("plain").as_str().map_or(0, str::len) as u32;
}
