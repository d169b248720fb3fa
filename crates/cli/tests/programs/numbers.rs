//! Operations that PTX has no instruction for, and parsing.

pub fn run(input: &[u32; 16], out: &mut [u32; 16]) {
    let wide = |words: &[u32]| words.iter().fold(0, |value, &word| value << 32 | u128::from(word));
    let fold = |value: u128| (value ^ value >> 32 ^ value >> 64 ^ value >> 96) as u32;
    let (a, b) = (wide(&input[..4]) >> (input[8] % 96), wide(&input[4..8]) >> (input[9] % 128) | 1);
    out[0] = fold(a / b);
    out[1] = fold(a % b);
    out[2] = fold((!a as i128 / b as i128) as u128);
    out[3] = fold((!a as i128 % b as i128) as u128);
    out[4] = fold((!a as i128 / 1024) as u128 ^ (!a as i128 % (1 << 70)) as u128 ^ (a / 8) ^ (a % 10));
    out[5] = (a as f32).to_bits() ^ (!a as i128 as f32).to_bits();
    out[6] = fold((a as f64).to_bits().into());
    let (x, y) = (f32::from_bits(input[10]), f32::from_bits(input[11]));
    out[7] = fold(x as u128) ^ fold((f64::from(y) * 3.0) as i128 as u128);
    let bits = |value: f64| if value.is_nan() { 1 } else { fold(value.to_bits().into()) };
    out[8] = bits((x % y).into());
    out[9] = bits(f64::from(x).rem_euclid(0.1));
    out[10] = bits(f64::from(input[12] % 50).powi(input[13] as i32 % 20));
    out[11] = input[14].isqrt() + a.max(1).ilog10();

    let mut text = *b"-00000000.00000000000e-00";
    for (byte, place) in text.iter_mut().zip(0..).filter(|(byte, _)| **byte == b'0') {
        *byte += ((input[place % 16] >> place) % 10) as u8;
    }
    let text = str::from_utf8(&text[input[15] as usize % 12..]).unwrap();
    out[12] = text.parse::<f32>().map_or(1, f32::to_bits);
    out[13] = text.parse::<f64>().map_or(1, bits);
    out[14] = ["9007199254740993", "inf", "", "x"][input[0] as usize % 4].parse::<f64>().map_or(1, bits);
    out[15] = text[..4].parse::<i16>().map_or(1, |value| value as u32) ^ text[2..3].parse::<core::num::NonZeroU8>().map_or(77, |value| value.get().into());
}
