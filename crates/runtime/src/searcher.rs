//! Prepares the search for one string in another, by Crochemore and Perrin's two-way algorithm (1991).
//!
//! The search itself is inline code of `core`, so these are twins of its private types, field by field.

#![allow(dead_code)]

#[derive(Debug)]
struct StrSearcher<'a> {
    haystack: &'a str,
    needle: &'a str,
    searcher: StrSearcherImpl,
}

#[derive(Debug)]
enum StrSearcherImpl {
    Empty(EmptyNeedle),
    TwoWay(TwoWaySearcher),
}

#[derive(Debug)]
struct EmptyNeedle {
    position: usize,
    end: usize,
    is_match_fw: bool,
    is_match_bw: bool,
    is_finished: bool,
}

#[derive(Debug)]
struct TwoWaySearcher {
    crit_pos: usize,
    crit_pos_back: usize,
    period: usize,
    byteset: u64,
    position: usize,
    end: usize,
    /// `usize::MAX` if the needle is not periodic.
    memory: usize,
    memory_back: usize,
}

export! {
    "<core::str::pattern::StrSearcher>::new" => fn new<'a>(haystack: &'a str, needle: &'a str) -> StrSearcher<'a> {
        let end = haystack.len();
        let searcher = if needle.is_empty() {
            StrSearcherImpl::Empty(EmptyNeedle { position: 0, end, is_match_fw: true, is_match_bw: true, is_finished: false })
        } else {
            StrSearcherImpl::TwoWay(factorise(needle.as_bytes(), end))
        };
        StrSearcher { haystack, needle, searcher }
    }
}

#[inline(always)]
fn factorise(needle: &[u8], end: usize) -> TwoWaySearcher {
    let length = needle.len();
    let (crit_pos, period) = critical_point(length, usize::MAX, |index| needle[index]);
    let byteset = needle.iter().fold(0, |set, byte| set | 1 << (byte & 63));
    let common = TwoWaySearcher {
        crit_pos,
        crit_pos_back: crit_pos,
        period,
        byteset,
        position: 0,
        end,
        memory: 0,
        memory_back: length,
    };
    if needle[..crit_pos] == needle[period..][..crit_pos] {
        let from_end = critical_point(length, period, |index| needle[length - 1 - index]).0;
        return TwoWaySearcher { crit_pos_back: length - from_end, ..common };
    }
    let period = crit_pos.max(length - crit_pos) + 1;
    TwoWaySearcher { period, memory: usize::MAX, memory_back: usize::MAX, ..common }
}

/// The later of the greatest suffixes under the two orders of bytes, with its period.
/// Each search stops early once it has found `known_period`.
#[inline(always)]
fn critical_point(length: usize, known_period: usize, byte: impl Fn(usize) -> u8) -> (usize, usize) {
    let mut best = (0, 0);
    let mut flip = 0_u8;
    loop {
        let (mut start, mut rival, mut matched, mut period) = (0, 1, 0, 1);
        while rival + matched < length {
            let (challenger, holder) = (byte(rival + matched) ^ flip, byte(start + matched) ^ flip);
            if challenger > holder {
                (start, rival, matched, period) = (rival, rival + 1, 0, 1);
            } else if challenger < holder || matched + 1 == period {
                (rival, matched) = (rival + matched + 1, 0);
                period = if challenger < holder { rival - start } else { period };
            } else {
                matched += 1;
            }
            if period == known_period {
                break;
            }
        }
        best = if start >= best.0 { (start, period) } else { best };
        if flip != 0 {
            return best;
        }
        flip = !flip;
    }
}

#[test]
fn equals_the_hosts_searcher_field_by_field() {
    let mut rng = fastrand::Rng::with_seed(6);
    for _ in 0..20_000 {
        let letters = rng.u8(1..4);
        let needle: String = (0..rng.usize(..9)).map(|_| char::from(b'a' + rng.u8(..letters))).collect();
        let (ours, hosts) = (new("haystack", &needle), "haystack".matches(needle.as_str()));
        assert!(format!("{hosts:?}").contains(&format!("{ours:?}")), "{ours:?}\n{hosts:?}");
        assert_eq!(size_of_val(&ours), size_of_val(&hosts));
    }
}
