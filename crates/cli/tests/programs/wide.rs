//! Integers of 64 and 128 bits: carries, products, division, shifts and conversions.

fn fold(value: u128) -> u32 {
    (0..4).fold(0, |hash: u32, word| hash.rotate_left(5) ^ (value >> (32 * word)) as u32)
}

pub fn run(input: &[u32; 16], out: &mut [u32; 16]) {
    let join = |words: &[u32]| words.iter().fold(0, |high, &low| high << 32 | u128::from(low));
    let (a, b, shift) = (join(&input[..4]), join(&input[4..8]) >> (input[8] % 128), input[9] % 128);
    let (x, y) =
        (a as i128, if input[10].is_multiple_of(2) { b as i128 } else { (b as i128).wrapping_neg() });
    let (sum, carried) = a.overflowing_add(b);
    *out = [
        sum ^ u128::from(carried),
        b.wrapping_sub(a),
        a.wrapping_mul(b),
        a.checked_div(b).unwrap_or(1),
        a.checked_rem(b).unwrap_or(2),
        x.checked_div(y).unwrap_or(3) as u128,
        x.checked_rem_euclid(y).unwrap_or(4) as u128,
        a << shift ^ (x >> shift) as u128,
        a.rotate_right(shift).swap_bytes(),
        (x >> 60).saturating_mul(y) as u128,
        (i128::from(x as i64) * i128::from(y as i64)) as u128,
        (b.leading_zeros() << 16 | a.count_ones() << 8 | u32::from(x < y) << 1 | u32::from(a < b)).into(),
        u128::from((y as f64).to_bits()) << 32 | u128::from((a as f32).to_bits()),
        (f64::from(input[11] as i32) * 1e29) as i128 as u128,
        ((a as u64 / 1_000_003) ^ (x as i64 % -77) as u64).into(),
        (a as u64).checked_div(b as u64).unwrap_or(5).into(),
    ]
    .map(fold);
}
