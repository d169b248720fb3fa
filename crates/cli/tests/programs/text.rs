//! The methods of `str` whose bodies are not in the IR.

fn pick(word: u32) -> &'static str {
    const TEXTS: [&str; 8] = [
        "",
        "abab",
        "naïve café\u{2003}ΑΒΓ abababc \u{85}𝄞 and a tail that is long enough for the word-wise paths",
        "a,b,,c\r\nsecond line\nthird",
        "  42 ",
        "ab",
        "é",
        ",",
    ];
    TEXTS[word as usize % TEXTS.len()]
}

fn position(found: Option<usize>) -> u32 {
    found.map_or(u32::MAX, |index| index as u32)
}

pub fn run(input: &[u32; 16], out: &mut [u32; 16]) {
    let (text, needle) = (pick(input[0]), pick(input[1]));
    let bytes = [input[2].to_le_bytes(), (input[3] & 0x7F7F_BFDF).to_le_bytes()];
    out[0] = match str::from_utf8(&bytes.as_flattened()[input[4] as usize % 8..]) {
        Ok(valid) => valid.chars().count() as u32,
        Err(error) => 100 + 10 * error.valid_up_to() as u32 + error.error_len().unwrap_or(9) as u32,
    };
    out[1] = text.chars().count() as u32;
    out[2] = position(text.find(needle));
    out[3] = position(text.rfind(needle));
    out[4] = position(text.find('l')) ^ position(text.rfind('a')) << 8;
    out[5] = text.split(needle).map(|part| part.len() as u32 + 1).fold(0, |hash, n| hash.wrapping_mul(31).wrapping_add(n));
    out[6] = text.contains(needle) as u32 + 2 * text.as_bytes().contains(&(input[5] as u8)) as u32;
    out[7] = text.split_whitespace().count() as u32;
    out[8] = text.lines().map(str::len).max().unwrap_or(0) as u32;
    out[9] = text.trim().parse().unwrap_or(7);
    out[10] = text.cmp(needle) as u32;
    out[11] = text.eq_ignore_ascii_case("ABAB") as u32 + 2 * text.is_ascii() as u32;
    out[12] = text.split_once(',').map_or(0, |(_, rest)| rest.trim_start_matches("b,").len() as u32);
    out[13] = text.encode_utf16().map(u32::from).sum();
    out[14] = core::ffi::CStr::from_bytes_until_nul(bytes.as_flattened()).map_or(99, |c| c.to_str().map_or(98, str::len) as u32);
    out[15] = i64::from_str_radix(needle, 16).map_or(1, |value| value as u32);
}
