//! Closures that borrow and move, generics, and chains of iterators.

fn twice<T>(mut step: impl FnMut(T) -> T, start: T) -> T {
    let once = step(start);
    step(once)
}

fn counter(mut next: u32, stride: u32) -> impl FnMut() -> u32 {
    move || {
        next = next.wrapping_add(stride);
        next
    }
}

pub fn run(input: &[u32; 16], out: &mut [u32; 16]) {
    let mut calls = 0;
    let mix = |(a, b): (u32, u8)| {
        calls += 1;
        (a.rotate_left(b.into()) ^ input[calls], b.wrapping_mul(3))
    };
    out[0] = twice(mix, (input[0], input[1] as u8)).0;
    out[1] = twice(|x: u64| x.wrapping_mul(x) >> 7, input[2].into()) as u32 ^ calls as u32;
    out[2] = input.iter().filter(|&&word| word % 3 == 0).map(|word| word >> 8).sum();
    out[3] = input.windows(2).position(|pair| pair[0] / 2 > pair[1]).map_or(99, |at| at as u32);
    out[4] = input.iter().flat_map(|word| word.to_le_bytes()).skip(3).step_by(5).map(u32::from).sum();
    out[5] = input.iter().rev().take_while(|&&word| word > 1 << 29).count() as u32;
    out[6] = input.iter().zip(0..).max_by_key(|(word, _)| word.count_ones()).map_or(0, |(_, at)| at);
    let running = input.iter().scan(0u32, |sum, &word| {
        *sum = sum.checked_add(word >> 2)?;
        Some(*sum)
    });
    for (out, value) in
        out[7..].iter_mut().zip(running.chain(std::iter::repeat_with(counter(input[3], input[4]))))
    {
        *out = value;
    }
}
