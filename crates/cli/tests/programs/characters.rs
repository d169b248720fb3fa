//! The methods of `char` that need Unicode's tables.

pub fn run(input: &[u32; 16], out: &mut [u32; 16]) {
    let limits = [0x80, 0x600, 0x3100, 0x2_0000];
    for ((word, limit), out) in input.iter().zip(limits).zip(out.chunks_exact_mut(4)) {
        let c = char::from_u32(word % limit).unwrap_or('ß');
        let classes = [c.is_alphabetic(), c.is_numeric(), c.is_lowercase(), c.is_uppercase(), c.is_whitespace(), c.is_control()];
        out[0] = classes.iter().fold(0, |bits, &class| bits << 1 | class as u32);
        out[1] = c.to_lowercase().map(u32::from).sum::<u32>() ^ c.to_uppercase().last().map_or(0, u32::from) << c.to_uppercase().count();
        for upper in c.to_uppercase() {
            out[2] = out[2] << 8 ^ upper as u32;
        }
        out[3] = c.escape_debug().len() as u32 + 100 * c.encode_utf8(&mut [0; 4]).split_at_mut(0).1.len() as u32;
    }
}
