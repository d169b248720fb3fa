//! Every method of `f32` and `f64` that calls the maths library. Results are `f32` bits, compared with a tolerance.

macro_rules! method {
    ($choice:expr, $x:expr, $y:expr) => {{
        let (x, y) = ($x, $y);
        match $choice % 26 {
            0 => x.sin(),
            1 => x.cos(),
            2 => x.tan(),
            3 => (x / 8.0).asin(),
            4 => (x / 8.0).acos(),
            5 => x.atan(),
            6 => x.atan2(y),
            7 => x.sinh(),
            8 => x.cosh(),
            9 => x.tanh(),
            10 => x.asinh(),
            11 => (y + 2.0).acosh(),
            12 => (x / 9.0).atanh(),
            13 => x.exp(),
            14 => x.exp2(),
            15 => x.exp_m1(),
            16 => y.ln(),
            17 => y.ln_1p(),
            18 => y.log2(),
            19 => y.log10(),
            20 => y.log(3.0),
            21 => y.powf(x),
            22 => x.cbrt(),
            23 => x.hypot(y),
            24 => (x * 1e30).sin_cos().1,
            _ => x.mul_add(y, y.sqrt()).round(),
        }
    }};
}

pub fn run(input: &[u32; 16], out: &mut [u32; 16]) {
    let (x, y) = (input[0] as i32 as f32 / (1 << 28) as f32, (input[1] | 1) as f32 / (1 << 26) as f32);
    for (choice, out) in input[8..].iter().zip(out.chunks_exact_mut(2)) {
        out[0] = method!(choice, x, y).to_bits();
        out[1] = (method!(choice, f64::from(x), f64::from(y)) as f32).to_bits();
    }
}
