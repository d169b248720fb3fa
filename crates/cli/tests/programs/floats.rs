//! The float operations that are exact, on ordinary numbers and on every kind of bit pattern.

/// Rust promises nothing about a NaN's sign or payload.
fn bits(value: f64) -> u32 {
    if value.is_nan() { 1 } else { (value.to_bits() >> 32) as u32 ^ value.to_bits() as u32 }
}

pub fn run(input: &[u32; 16], out: &mut [u32; 16]) {
    let edges = [f32::NAN, f32::INFINITY, -0.0, 1e-42, -2.5, 0.5, 4e9, f32::MIN];
    let wild = |word: u32| edges.get(word as usize % 16).copied().unwrap_or(f32::from_bits(word));
    let tame = |word: u32| word as i32 as f32 / 65536.0;
    let (a, b, x, y, z) = (wild(input[0]), wild(input[1]), tame(input[2]), tame(input[3]), tame(input[4]));
    let (wide, other) = (f64::from(a) * 1.000_000_1, f64::from(x) / 3.0);
    let singles = [x * y + z, x.mul_add(y, z), a / b - a * b, a.abs().sqrt(), a % y, a.max(x) + b.min(y)];
    let rounded = [a.round() + x.floor(), a.round_ties_even() - y.ceil() * z.trunc(), (wide + other) as f32];
    for (out, value) in out.iter_mut().zip(singles.into_iter().chain(rounded)) {
        *out = bits(value.into());
    }
    out[9] = bits((wide / other).abs().sqrt().copysign(other));
    out[10] = bits(wide.mul_add(other, -0.1));
    out[11] = (a as i32 as u32) ^ (b as u32).rotate_left(7) ^ u32::from(x as u8) ^ (a as i16 as u32) << 9;
    out[12] = (wide as i64 >> 32) as u32 ^ (a as u64 >> 32) as u32 ^ wide as u32 ^ (wide as i32 as u32) >> 1;
    out[13] = bits(f64::from((u64::from(input[5]) << 32 | u64::from(input[6])) as f32));
    out[14] = [a < b, a >= b, a != b, a.is_finite(), b.is_subnormal()]
        .iter()
        .fold(0, |all, &bit| all << 1 | u32::from(bit));
    out[15] = a.partial_cmp(&b).map_or(7, |order| order as u32);
}
