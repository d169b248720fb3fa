//! Ordinary Rust for the benchmarks to compile and to run: iterators, enums, a sort, and arrays of both kinds.

#[derive(Clone, Copy)]
enum Shape {
    Circle(f32),
    Box { sides: [f32; 2] },
    Nothing,
}

fn shape(word: u32) -> Shape {
    match word % 3 {
        0 => Shape::Circle(f32::from(word as u8)),
        1 => Shape::Box { sides: [8, 16].map(|shift| f32::from((word >> shift) as u8)) },
        _ => Shape::Nothing,
    }
}

fn area(shape: Shape) -> Option<f32> {
    match shape {
        Shape::Circle(radius) => Some(core::f32::consts::PI * radius * radius),
        Shape::Box { sides } => Some(sides.iter().product()),
        Shape::Nothing => None,
    }
}

#[unsafe(no_mangle)]
pub fn summarise(words: &[u32; 64], out: &mut [u32; 16]) {
    out[0] = words.iter().copied().map(shape).filter_map(area).sum::<f32>().to_bits();
    out[1] = words.windows(2).filter(|pair| pair[0] < pair[1]).count() as u32;

    let mut counts = [0u16; 32];
    words.iter().flat_map(|word| word.to_le_bytes()).for_each(|byte| counts[usize::from(byte >> 3)] += 1);
    out[2] = counts.iter().enumerate().max_by_key(|&(_, &count)| count).map_or(0, |(bin, _)| bin as u32);

    let mut sums: [u32; 12] = core::array::from_fn(|row| words[5 * row..][..5].iter().fold(0, |a, b| a ^ b));
    sums.sort_unstable();
    out[4..].copy_from_slice(&sums);
}
