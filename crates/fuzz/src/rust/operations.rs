//! Each of Rust's integer and float operations at each width, on every pair of edge values.
//!
//! An operation is an expression of `a` and `b`, which have the type `T`, and of a shift amount `n`.

use std::fmt::Write;

use super::{Case, INPUT_BYTES, OUTPUT_BYTES, THREADS};

pub(super) const INTEGERS: [(&str, u32); 12] = [
    ("u8", 8),
    ("i8", 8),
    ("u16", 16),
    ("i16", 16),
    ("u32", 32),
    ("i32", 32),
    ("u64", 64),
    ("i64", 64),
    ("u128", 128),
    ("i128", 128),
    ("usize", 64),
    ("isize", 64),
];

const OF_INTEGERS: &str = "
    a.wrapping_add(b); a.wrapping_sub(b); a.wrapping_mul(b); a.wrapping_neg(); a & b; a | b; a ^ b; !a
    a.overflowing_add(b).1; a.overflowing_sub(b).1; a.overflowing_mul(b).1; a.checked_mul(b).unwrap_or(5)
    a.saturating_add(b); a.saturating_sub(b); a.saturating_mul(b); a.abs_diff(b); a.midpoint(b)
    a.checked_div(b).unwrap_or(5); a.checked_rem(b).unwrap_or(5); a.checked_rem_euclid(b).unwrap_or(5)
    a / 7; a % 10; a / 64; a % 64; a.wrapping_pow(n % 9); a.checked_ilog2().unwrap_or(200)
    a.wrapping_shl(n); a.wrapping_shr(n); a.unbounded_shl(n); a.unbounded_shr(n); a.checked_shl(n).unwrap_or(5)
    a.rotate_left(n); a.rotate_right(n); a.rotate_left(3); a.swap_bytes(); a.reverse_bits()
    a.leading_zeros(); a.trailing_zeros(); a.count_ones(); a.leading_ones(); a.trailing_ones()
    a == b; a < b; a <= b; a.cmp(&b) as i8; a.min(b); a.max(b)
    a as u8; a as i8; a as u16; a as i16; a as u32; a as i32; a as u64; a as i64; a as i128
    (a as f32).to_bits(); (a as f64).to_bits()";

const OF_SIGNED: &str = "a.wrapping_abs(); a.unsigned_abs(); a.signum(); a.saturating_neg(); a / -3; a % -8";

const OF_UNSIGNED: &str =
    "a.isqrt(); a.checked_next_power_of_two().unwrap_or(5); a.is_power_of_two(); a.div_ceil(b | 1)";

/// These give floats. `min` and `max` may give either of two zeros, so the sum makes both positive.
const OF_FLOATS: &str = "
    a + b; a - b; a * b; a / b; a % b; -a; a.abs(); a.sqrt(); a.mul_add(b, a); a * b + a; a.recip()
    a + 0.0; a - 0.0; 0.0 - a; a * 1.0; a * 0.0; a * 2.0; a / 4.0; a / 3.0; a - a
    a.floor(); a.ceil(); a.trunc(); a.round(); a.round_ties_even(); a.fract(); a.signum(); a.rem_euclid(b)
    a.min(b) + 0.0; a.max(b) + 0.0; a.clamp(-0.5, 1.0); a.copysign(b); a.next_up(); a as f32; a as f64
    if a < b { a } else { b }; if a >= b { a } else { b }";

const FROM_FLOATS: &str = "
    a == b; a != b; a < b; a <= b; a > b; a >= b; !(a < b); a.total_cmp(&b) as i8; a.classify() as u8
    a.is_nan(); a.is_finite(); a.is_normal(); a.is_sign_negative()
    (-a).to_bits(); a.abs().to_bits(); (-a.abs()).to_bits(); a.copysign(-b).to_bits(); (-a).total_cmp(&b) as i8
    (if a < b { a } else { -b }).to_bits()
    a as u8; a as i8; a as u16; a as i16; a as u32; a as i32; a as u64; a as i64; a as u128; a as i128";

const AMOUNTS: [u32; 19] = [0, 1, 7, 8, 9, 15, 16, 17, 31, 32, 33, 63, 64, 65, 127, 128, 129, 256, u32::MAX];

fn expressions(list: &str) -> impl Iterator<Item = String> {
    list.split([';', '\n']).map(str::trim).filter(|text| !text.is_empty()).map(str::to_owned)
}

pub(super) fn cases() -> Vec<Case> {
    let mut cases = Vec::new();
    // The last two are the 64-bit types again.
    for &(ty, width_bits) in &INTEGERS[..10] {
        let own = if ty.starts_with('i') { OF_SIGNED } else { OF_UNSIGNED };
        let operations = expressions(OF_INTEGERS).chain(expressions(own)).collect();
        cases.extend(cases_of(ty, "#as T", operations, &integer_edges(width_bits)));
    }
    let singles = float_edges().map(|value| (value as f32).to_bits().into());
    let singles: Vec<u128> = singles.chain([1, 0x007f_ffff, 0x4eff_ffff, 0x5eff_ffff, 0x3eff_ffff]).collect();
    let doubles = float_edges().map(|value| value.to_bits().into());
    let doubles: Vec<u128> = doubles.chain([1, 0x43df_ffff_ffff_ffff, 0x3fdf_ffff_ffff_ffff]).collect();
    for (ty, edges) in [("f32", singles), ("f64", doubles)] {
        let floats = expressions(OF_FLOATS).map(|text| format!("bits(({text}) as f64)"));
        cases.extend(cases_of(
            ty,
            "T::from_bits(#as _)",
            floats.chain(expressions(FROM_FLOATS)).collect(),
            &edges,
        ));
    }
    cases
}

fn integer_edges(width_bits: u32) -> Vec<u128> {
    let (sign, half) = (1u128 << (width_bits - 1), 1u128 << (width_bits / 2));
    let mut edges = vec![0, 1, 2, 3, 10, half - 1, half, half + 1, sign - 1, sign, sign + 1];
    edges.extend([1u128, 2, 7, half].map(u128::wrapping_neg));
    edges.push(0x0123_4567_89ab_cdef_f1e2_d3c4_b5a6_9788);
    // Halfway between two floats, and just above.
    for precision in [24, 53].into_iter().filter(|precision| precision + 2 < width_bits) {
        let tie = sign >> 1 | sign >> 1 >> precision;
        edges.extend([tie, tie + 1]);
    }
    edges
}

fn float_edges() -> impl Iterator<Item = f64> {
    let limits = [7, 8, 15, 16, 31, 32, 63, 64, 127, 128].map(|power| 2f64.powi(power));
    let small =
        [0.0, 0.5, 1.0, 1.5, 2.5, 0.1, 255.5, 8_388_607.5, f32::MIN_POSITIVE.into(), f64::MIN_POSITIVE];
    let large = [f32::MAX.into(), f64::MAX, f64::INFINITY, f64::NAN];
    small.into_iter().chain(limits).chain(large).flat_map(|value| [value, -value])
}

/// `read` makes a `T` of the 128 bits for which `#` stands.
fn cases_of(ty: &str, read: &str, operations: Vec<String>, edges: &[u128]) -> Vec<Case> {
    let pairs = edges.iter().flat_map(|&a| edges.iter().map(move |&b| [a, b, 0, 0]));
    let shifts = edges.iter().flat_map(|&a| AMOUNTS.map(|amount| [a, a, amount.into(), 0]));
    let rows = pairs.chain(shifts.filter(|_| !ty.starts_with('f')));
    let mut input: Vec<u8> = rows.flatten().flat_map(u128::to_le_bytes).collect();
    input.resize(input.len().next_multiple_of(THREADS * INPUT_BYTES), 0);
    let [a, b] = [0, 1].map(|index| read.replace('#', &format!("operand(input, {index}) ")));
    let case = |(number, operations): (usize, &[String])| {
        let mut source = format!(
            "type T = {ty};\npub fn run(_: usize, input: &Input, out: &mut Output) {{
    let (a, b, n) = ({a}, {b}, input[8]);\n"
        );
        for (index, operation) in operations.iter().enumerate() {
            _ = writeln!(source, "    put(out, {index}, ({operation}) as u128);");
        }
        Case {
            name: format!("{ty}_{number}"),
            source: source + "}\n",
            input: input.clone(),
            cooperates: false,
        }
    };
    operations.chunks(OUTPUT_BYTES / 16).enumerate().map(case).collect()
}
