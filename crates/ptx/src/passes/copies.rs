//! Orders the copies of a parallel assignment so that none overwrites what a later one reads.

use std::hash::Hash;

use rustc_hash::FxHashMap;

/// Calls `copy(to, from)` for a sequence with the effect of all `(to, from)` pairs at once. The destinations are
/// distinct. A cycle is broken through `spare(register)`, which is in no pair and may be the same for every cycle.
pub(crate) fn sequence_copies<R: Copy + Eq + Hash>(
    pairs: &[(R, R)],
    mut spare: impl FnMut(R) -> R,
    mut copy: impl FnMut(R, R),
) {
    let moving = || pairs.iter().copied().filter(|(to, from)| to != from);
    if pairs.len() <= 8 && moving().all(|(to, _)| moving().all(|(_, from)| from != to)) {
        return moving().for_each(|(to, from)| copy(to, from));
    }
    let mut sources: FxHashMap<R, R> = moving().collect();
    let mut readers: FxHashMap<R, u32> = FxHashMap::default();
    moving().for_each(|(_, from)| *readers.entry(from).or_default() += 1);
    // A destination that nothing reads can be written, and that may free its source in turn.
    for (mut to, _) in moving() {
        while readers.get(&to).is_none_or(|&count| count == 0)
            && let Some(from) = sources.remove(&to)
        {
            copy(to, from);
            readers.entry(from).and_modify(|count| *count -= 1);
            to = from;
        }
    }
    // Only cycles are left.
    for (start, _) in moving() {
        if sources.contains_key(&start) {
            let (saved, mut to) = (spare(start), start);
            copy(saved, start);
            while let Some(from) = sources.remove(&to) {
                copy(to, if from == start { saved } else { from });
                to = from;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::sequence_copies;

    #[test]
    fn sequenced_copies_equal_the_parallel_ones() {
        const SPARE: usize = 16;
        let mut rng = fastrand::Rng::with_seed(1);
        for round in 0..20_000 {
            let mut targets: Vec<usize> = (0..rng.usize(1..=SPARE)).collect();
            let mut sources = targets.clone();
            rng.shuffle(&mut targets);
            // Permutations are all cycles; free choices give trees that hang off them.
            if round % 2 == 0 {
                sources.fill_with(|| rng.usize(..targets.len()));
            }
            let pairs: Vec<_> = targets.into_iter().zip(sources).filter(|_| rng.u8(..8) > 0).collect();
            let mut expected: Vec<usize> = (0..=SPARE).collect();
            let (mut registers, mut copies) = (expected.clone(), 0);
            pairs.iter().for_each(|&(to, from)| expected[to] = from);
            sequence_copies(
                &pairs,
                |_| SPARE,
                |to, from| (registers[to], copies) = (registers[from], copies + 1),
            );
            assert_eq!(registers[..SPARE], expected[..SPARE], "{pairs:?}");
            assert!(2 * copies <= 3 * pairs.len(), "{pairs:?} took {copies} copies");
        }
    }
}
