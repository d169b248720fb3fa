//! Statics that point at text, tables, functions, each other and themselves.

struct State {
    name: &'static str,
    weights: &'static [i16],
    step: fn(u32) -> u32,
    next: [&'static State; 2],
}

static WEIGHTS: [i16; 5] = [-3, 1000, 7, -32768, 12];
static START: State =
    State { name: "start", weights: &WEIGHTS, step: u32::reverse_bits, next: [&START, &MIDDLE] };
static MIDDLE: State =
    State { name: "in the middle", weights: &[1, -1], step: |x| x ^ x >> 7, next: [&END, &START] };
static END: State =
    State { name: "", weights: WEIGHTS.split_at(2).1, step: u32::swap_bytes, next: [&MIDDLE, &END] };

const SQUARES: [u16; 100] = {
    let (mut squares, mut i) = ([0; 100], 0);
    while i < 100 {
        squares[i] = (i * i) as u16;
        i += 1;
    }
    squares
};

pub fn run(input: &[u32; 16], out: &mut [u32; 16]) {
    let mut state = &START;
    for (&word, out) in input.iter().zip(out) {
        let index = word as usize >> 4;
        let letter = state.name.as_bytes().get(index % 8).map_or(0, |&letter| u32::from(letter));
        let weight = i32::from(state.weights[index % state.weights.len()]);
        *out = (state.step)(word).wrapping_add_signed(weight) ^ letter << 8 ^ u32::from(SQUARES[index % 100]);
        state = state.next[word as usize & 1];
        *out ^= u32::from(std::ptr::eq(state, &END));
    }
}
