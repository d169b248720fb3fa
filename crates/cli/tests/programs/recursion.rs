//! Direct and mutual recursion to a different depth in each lane, with references into outer frames.

struct Link<'a> {
    value: u32,
    outer: Option<&'a Link<'a>>,
}

fn descend(words: &[u32], outer: Option<&Link<'_>>) -> u32 {
    match words {
        [value, rest @ ..] if value % 8 != 0 => {
            descend(rest, Some(&Link { value: *value, outer })).rotate_left(1)
        }
        _ => std::iter::successors(outer, |link| link.outer)
            .fold(1, |hash: u32, link| hash.wrapping_mul(31) ^ link.value),
    }
}

fn quicksort(words: &mut [u32]) {
    let Some((&mut pivot, rest)) = words.split_last_mut() else { return };
    let mut smaller = 0;
    for index in 0..rest.len() {
        if rest[index] < pivot {
            rest.swap(index, smaller);
            smaller += 1;
        }
    }
    words.swap(smaller, words.len() - 1);
    quicksort(&mut words[..smaller]);
    quicksort(&mut words[smaller + 1..]);
}

fn ping(n: u32) -> (u32, u64) {
    if n < 2 { (n, 1) } else { (pong(n / 2) as u32 ^ n, pong(n / 5) + 1) }
}

fn pong(n: u32) -> u64 {
    let (low, high) = ping(n.saturating_sub(1));
    high * 3 + u64::from(low % 16)
}

pub fn run(input: &[u32; 16], out: &mut [u32; 16]) {
    let mut sorted = *input;
    quicksort(&mut sorted);
    *out = sorted;
    out[0] ^= descend(input, None);
    out[1] ^= pong(input[0] % 300) as u32;
}
