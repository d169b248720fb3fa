// What every generated program may use, on the GPU and natively.
#![allow(warnings, arithmetic_overflow, overflowing_literals, unconditional_panic)]

type Input = [u32; 16];
type Output = [u32; 64];

/// A hash of everything about a value that Rust defines.
trait Mix: Copy {
    fn mix(self) -> u32;
}

fn join(hash: u32, next: u32) -> u32 {
    hash.wrapping_mul(0x0100_0193).rotate_left(5) ^ next
}

macro_rules! mix {
    ($($($ty:ty),+ => |$value:ident| $hash:expr;)*) => {$($(
        impl Mix for $ty {
            fn mix(self) -> u32 {
                let $value = self;
                $hash
            }
        }
    )+)*};
}

mix! {
    bool, u8, i8, u16, i16, u32, i32 => |value| value as u32;
    u64, i64, usize, isize => |value| join((value >> 32) as u32, value as u32);
    u128, i128 => |value| join(((value >> 64) as u64).mix(), (value as u64).mix());
    f32, f64 => |value| if value.is_nan() { 1 } else { value.to_bits().mix() };
}

impl<T: Mix, const N: usize> Mix for [T; N] {
    fn mix(self) -> u32 {
        let (mut hash, mut index) = (0, 0);
        while index < N {
            hash = join(hash, self[index].mix());
            index += 1;
        }
        hash
    }
}

impl<A: Mix, B: Mix> Mix for (A, B) {
    fn mix(self) -> u32 {
        join(self.0.mix(), self.1.mix())
    }
}

impl<T: Mix> Mix for Option<T> {
    fn mix(self) -> u32 {
        if let Some(value) = self { join(1, value.mix()) } else { 7 }
    }
}

/// Some lane of `mask`, chosen by `start`.
fn member(mask: u32, start: u32) -> u32 {
    (mask.rotate_right(start % 32).trailing_zeros() + start % 32) % 32
}

/// The `index`th 128 bits of the input.
fn operand(input: &Input, index: usize) -> u128 {
    let word = |at: usize| (input[4 * index + at] as u128) << (32 * at);
    word(0) | word(1) | word(2) | word(3)
}

/// Sets the `index`th 128 bits of the output.
fn put(out: &mut Output, index: usize, bits: u128) {
    let at = 4 * index;
    (out[at], out[at + 1], out[at + 2], out[at + 3]) =
        (bits as u32, (bits >> 32) as u32, (bits >> 64) as u32, (bits >> 96) as u32);
}

/// A float's bits, with all NaNs alike.
fn bits(value: f64) -> u128 {
    if value.is_nan() { 1 } else { value.to_bits() as u128 }
}

