//! Arrays that every thread indexes its own way: bytes, halves, doubles and structs, moved, shifted and refilled.

#[derive(Clone, Copy, Default)]
struct Cell {
    hits: u8,
    total: u64,
    unread: u16,
}

fn shuffled(words: &[u32]) -> [u8; 20] {
    let mut order = core::array::from_fn(|i| i as u8);
    for (i, &word) in words.iter().enumerate() {
        <[u8]>::swap(&mut order, i, word as usize % 20);
    }
    order
}

pub fn run(input: &[u32; 16], out: &mut [u32; 16]) {
    const WEIGHTS: [f64; 5] = [0.5, 1.5, -2.0, 8.0, 0.125];
    let mut order = shuffled(input);
    order.copy_within(input[0] as usize % 5..12, input[1] as usize % 8);
    order[input[2] as usize % 7..9].fill(0xee);
    for (word, bytes) in out.iter_mut().zip(order.as_chunks().0) {
        *word = u32::from_le_bytes(*bytes);
    }

    let (mut cells, mut sums, mut halves) = ([Cell::default(); 6], [0.0; 5], [0u16; 11]);
    for &word in input {
        let cell = &mut cells[word as usize % 6];
        (cell.hits, cell.total, cell.unread) = (cell.hits + 1, cell.total + u64::from(word), word as u16);
        sums[(word >> 8) as usize % 5] += WEIGHTS[(word >> 16) as usize % 5];
        halves[(word >> 20) as usize % 11] ^= word as u16;
    }
    for i in 5..16 {
        let (cell, word) = (cells[input[i] as usize % 6], input[i - 5] as usize);
        out[i] = (cell.total >> cell.hits) as u32 ^ (sums[word % 5] as f32).to_bits() ^ u32::from(halves[word % 11]);
    }
}
