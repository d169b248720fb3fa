//! The inputs of the instruction families: every pair of a type's edge values, then scattered bits.

pub(crate) const THREADS: usize = 1024;
const EDGES: usize = 26;

/// Each kind of operand, with the bits of its register.
#[rustfmt::skip]
pub(crate) const KINDS: [(&str, u32); 11] = [
    ("16", 16), ("32", 32), ("64", 64), ("n", 32), ("pred", 32),
    ("f16", 16), ("bf16", 16), ("f16x2", 32), ("bf16x2", 32), ("f32", 32), ("f64", 64),
];

pub(crate) fn kind_of(ty: &str) -> usize {
    let width = if ty.ends_with('8') { "16" } else { &ty[1..] };
    let find = |name| KINDS.iter().position(|kind| kind.0 == name);
    find(ty).or(find(width)).unwrap_or_else(|| panic!("there is no type `{ty}`"))
}

/// SplitMix64's finaliser.
fn scatter(seed: u64) -> u64 {
    let bits = seed.wrapping_add(1).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    let bits = (bits ^ bits >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    let bits = (bits ^ bits >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
    bits ^ bits >> 31
}

fn integer(bits: u32, edge: Option<usize>, noise: u64) -> u64 {
    let (top, middle) = (1u64 << (bits - 1), 1u64 << (bits / 2));
    #[rustfmt::skip]
    let edges: [u64; EDGES] = [
        0, 1, 2, 3, 7, 31, 32, 127, 128, 255, 256, !0, !1, !127, !128, top, top - 1, top + 1, top >> 1,
        middle, middle - 1, middle >> 1, 0x80_0000, 0x100_0001, 0x5555_5555_5555_5555, 0xFEDC_BA98_7654_3210,
    ];
    let scattered = if noise.is_multiple_of(3) { noise >> (noise >> 58) } else { noise };
    edge.map_or(scattered, |edge| edges[edge]) & u64::MAX >> (64 - bits)
}

fn float(bits: u32, fraction_bits: u32, edge: Option<usize>, noise: u64) -> u64 {
    let (sign, unit) = (1u64 << (bits - 1), 1u64 << fraction_bits);
    let (infinity, half) = (sign - unit, unit / 2);
    let one = (infinity / 2) & infinity;
    #[rustfmt::skip]
    let edges: [u64; EDGES] = [
        0, sign, 1, sign | 1, unit - 1, unit, sign | unit, unit + 1, one, sign | one, one + 1, one - 1,
        one - unit, one + half, sign | (one + unit + half / 2), one + unit + half, one - (u64::from(fraction_bits) + 1) * unit,
        one + 15 * unit, infinity - 1, sign | (infinity - 1), infinity, sign | infinity,
        infinity | half, sign | infinity | half | 5, infinity | 1, infinity | (half / 2 + 3),
    ];
    // Exponents where the integers' ranges end and where results underflow, and fractions that make ties.
    let fraction =
        [noise >> 8, noise >> 8 << (noise % u64::from(fraction_bits)), 0, !0][(noise >> 4) as usize % 4];
    let power =
        [0, 1, 7, 8, 15, 16, 23, 24, 31, 32, 52, 63, 64, -1, -14, -15, -24, -25, -126, -127, -149, 127, 128];
    let exponent = match noise % 4 {
        0 => noise >> 40 << fraction_bits,
        1 => (one - 4 * unit) + (noise >> 40) % 8 * unit,
        _ => one.wrapping_add((power[(noise >> 40) as usize % power.len()] as i64 as u64).wrapping_mul(unit)),
    };
    edge.map_or(scatter(noise) & sign | exponent & infinity | fraction & (unit - 1), |edge| edges[edge])
}

/// What `thread` gets as its first, second or third input of a kind.
pub(crate) fn operand(kind: usize, position: usize, thread: usize) -> u64 {
    let noise = scatter(((kind * 3 + position) * THREADS + thread) as u64);
    let edge =
        (thread < EDGES * EDGES).then(|| [thread / EDGES, thread % EDGES, noise as usize % EDGES][position]);
    let pair = |fraction_bits| {
        float(16, fraction_bits, None, noise) << 16 | float(16, fraction_bits, edge, scatter(noise))
    };
    const COUNTS: [u64; EDGES] =
        [0, 1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 23, 24, 30, 31, 32, 33, 40, 48, 62, 63, 64, 65, 128, 255];
    match KINDS[kind] {
        ("n", _) => edge.map_or(noise % 70, |edge| COUNTS[edge]),
        ("pred", _) => noise % 2,
        ("f16", _) => float(16, 10, edge, noise),
        ("bf16", _) => float(16, 7, edge, noise),
        ("f16x2", _) => pair(10),
        ("bf16x2", _) => pair(7),
        ("f32", _) => float(32, 23, edge, noise),
        ("f64", _) => float(64, 52, edge, noise),
        (_, bits) => integer(bits, edge, noise),
    }
}
