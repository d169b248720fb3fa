//! Trait objects, function pointers and destructors, chosen differently by each lane.

use std::cell::Cell;

trait Shape {
    fn area(&self) -> u32;
    fn grow(&mut self, by: u8) -> [u32; 3] {
        [self.area(), by.into(), 0]
    }
}

struct Square(u16);
struct Slab<'a>([u8; 3], &'a Cell<u32>);

impl Shape for Square {
    fn area(&self) -> u32 {
        u32::from(self.0).pow(2)
    }
}

impl Shape for Slab<'_> {
    fn area(&self) -> u32 {
        self.0.iter().map(|&side| u32::from(side)).product()
    }
    fn grow(&mut self, by: u8) -> [u32; 3] {
        self.0 = self.0.map(|side| side.wrapping_add(by));
        self.0.map(u32::from)
    }
}

impl Drop for Slab<'_> {
    fn drop(&mut self) {
        self.1.set(self.1.get() ^ self.area());
    }
}

pub fn run(input: &[u32; 16], out: &mut [u32; 16]) {
    let dropped = Cell::new(0);
    let operations: [fn(u32, u32) -> u32; 3] = [u32::wrapping_sub, u32::min, |a, b| a.rotate_right(b)];
    for (&word, out) in input.iter().zip(&mut *out) {
        let [a, b, c, d] = word.to_le_bytes();
        let (mut square, mut slab) = (Square(word as u16), Slab([a, b, c], &dropped));
        let shape: &mut dyn Shape = if d % 2 == 0 { &mut square } else { &mut slab };
        let [x, y, z] = shape.grow(d);
        *out =
            operations[usize::from(d) % 3](shape.area() ^ x, y + z).wrapping_add(size_of_val(shape) as u32);
    }
    out[15] ^= dropped.get();
}
