//! Shared memory and barriers.

use warpsmith_device::shared::Dynamic;
use warpsmith_device::*;

/// Each thread reads back its own cell after a neighbour has overwritten it, which `&mut` would let the compiler skip.
#[kernel(max_threads = 96)]
pub fn pass_round(rounds: u32, mut out: Out<u32>) {
    let (cells, me) = (shared![u32; 96], thread::rank_in_block() as usize);
    let mut value = thread::rank() as u32;
    for _ in 0..rounds {
        cells[me].set(0);
        block::sync();
        cells[(me + 1) % 96].set(value + 1000);
        block::sync();
        value = cells[me].get();
    }
    *out.get_mut().unwrap().1 = value;
}

/// rustc's jump threading copies the barrier into both arms.
#[inline(never)]
fn swap_if(is_writer: bool, cells: &[Shared<u32>; 64], me: usize) -> u32 {
    if is_writer {
        cells[me].set(me as u32 * 3);
    }
    block::sync();
    if is_writer { 7 } else { cells[me ^ 1].get() }
}

#[kernel(max_threads = 64)]
pub fn barrier_between_tests(mut out: Out<[u32; 2]>) {
    let (cells, me) = (shared![u32; 64], thread::rank_in_block() as usize);
    let (is_odd, mut first) = (me % 2 == 1, 9);
    if is_odd {
        cells[me].set(me as u32 * 5);
    }
    block::sync();
    if !is_odd {
        first = cells[me + 1].get();
    }
    block::sync();
    *out.get_mut().unwrap().1 = [first, swap_if(!is_odd, cells, me)];
}

/// Gives the neighbour's value of the call before, so two instances that shared an array would show.
fn exchange<T: AnyBits, const N: usize>(value: Option<T>) -> T {
    let (cells, me) = (shared![T; N], thread::rank_in_block() as usize);
    if let Some(value) = value {
        cells[me].set(value);
    }
    block::sync();
    cells[me ^ 1].get()
}

#[kernel(max_threads = 32)]
pub fn separate_arrays(mut out: Out<[u32; 4]>) {
    let (first, second, me) = (shared![u32; 32], shared![u32; 32], thread::rank_in_block());
    first[me as usize].set(me + 100);
    second[me as usize].set(me + 200);
    exchange::<u32, 32>(Some(me + 300));
    exchange::<f32, 32>(Some(me as f32 + 400.0));
    let kept = [exchange::<u32, 32>(None), exchange::<f32, 32>(None) as u32];
    *out.get_mut().unwrap().1 =
        [first[me as usize ^ 1].get(), second[me as usize ^ 1].get(), kept[0], kept[1]];
}

#[kernel]
pub fn reverse_dynamic(input: &[u32], out: Out<u32>, mut room: Out<usize>) {
    let memory = Dynamic::new();
    let (tag, cells) = (memory.take::<u8>(1), memory.take::<u32>(input.len()));
    for i in thread::block_stride(input.len()) {
        cells[i].set(input[i]);
    }
    if thread::rank_in_block() == 0 {
        tag[0].set(1);
    }
    if let Some((_, room)) = room.get_mut() {
        *room = memory.rest::<u64>().len();
    }
    block::sync();
    for (i, out) in out {
        *out = cells[input.len() - 1 - i].get() + u32::from(tag[0].get());
    }
}

#[kernel]
pub fn vote_and_reduce(input: &[u32], mut out: Out<[u32; 7]>) {
    let (me, value) = (thread::rank_in_block(), input[thread::rank()]);
    // Composing affine maps is associative and not commutative.
    let [a, b] = block::reduce([value | 1, me], compose);
    let greatest = block::reduce(value, u32::max);
    let votes = [block::all(me != 40), block::any(me == 40), block::all(true)].map(u32::from);
    *out.get_mut().unwrap().1 =
        [a, b, greatest, block::count(value.is_multiple_of(3)), votes[0], votes[1], votes[2]];
}

pub(crate) fn compose([a, b]: [u32; 2], [c, d]: [u32; 2]) -> [u32; 2] {
    [a.wrapping_mul(c), b.wrapping_mul(c).wrapping_add(d)]
}

/// One pointer, to shared or to global memory.
#[kernel(max_threads = 64)]
pub fn count_somewhere(input: &[u32], is_shared: bool, totals: &[Atomic<u32>]) {
    let (near, me) = (shared![u32; 4], thread::rank_in_block() as usize);
    if me < 4 {
        near[me].set(0);
    }
    block::sync();
    for i in thread::grid_stride(input.len()) {
        let bin = input[i] as usize % 4;
        let counter = if is_shared { near[bin].atomic().scoped() } else { &totals[bin] };
        counter.fetch_add(1, Ordering::Relaxed);
    }
    block::sync();
    if me < 4 {
        totals[4 + me].fetch_add(near[me].get(), Ordering::Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::support::{Outcome, Shape, open, scrambled};

    #[test]
    fn no_value_is_carried_across_a_barrier() -> Outcome {
        let (device, module) = open();
        let mut out = device.zeroed(192)?;
        module.launch::<pass_round>(Shape::new(2, 96), (5, &mut out))?;
        assert_eq!(out.to_vec()?, (0..192).map(|i| i / 96 * 96 + (i + 91) % 96 + 5000).collect::<Vec<u32>>());
        Ok(())
    }

    #[test]
    fn a_barrier_between_two_tests_of_one_condition_holds() -> Outcome {
        let (device, module) = open();
        let mut out = device.zeroed(64)?;
        module.launch::<barrier_between_tests>(Shape::new(1, 64), (&mut out,))?;
        let expected = (0..64).map(|me| if me % 2 == 1 { [9, (me - 1) * 3] } else { [(me + 1) * 5, 7] });
        assert_eq!(out.to_vec()?, expected.collect::<Vec<_>>());
        Ok(())
    }

    #[test]
    fn each_declaration_and_instance_has_one_array() -> Outcome {
        let (device, module) = open();
        let mut out = device.zeroed(32)?;
        module.launch::<separate_arrays>(Shape::new(1, 32), (&mut out,))?;
        assert_eq!(
            out.to_vec()?,
            (0..32).map(|me| [100, 200, 300, 400].map(|n| n + (me ^ 1))).collect::<Vec<_>>()
        );
        Ok(())
    }

    #[test]
    fn dynamic_shared_memory_goes_above_48_kib() -> Outcome {
        let (device, module) = open();
        for len in [10, 15_000, 100] {
            let numbers: Vec<_> = scrambled(len).iter().map(|n| n / 2).collect();
            let (input, mut out, mut room) =
                (device.upload(&numbers)?, device.zeroed(len)?, device.zeroed(1)?);
            let shape = Shape::new(2, 128).with_shared_bytes(4 * len as u32 + 8 + 24 + 7);
            module.launch::<reverse_dynamic>(shape, (&input, &mut out, &mut room))?;
            assert_eq!(out.to_vec()?, numbers.iter().rev().map(|n| n + 1).collect::<Vec<_>>());
            assert_eq!(room.to_vec()?, [3]);
        }
        Ok(())
    }

    #[test]
    fn a_block_of_any_size_votes_and_reduces() -> Outcome {
        let (device, module) = open();
        for block in [[1, 1, 1], [31, 1, 1], [33, 1, 1], [5, 3, 7], [32, 32, 1], [993, 1, 1]] {
            let threads = block.iter().product::<u32>() as usize;
            let numbers = scrambled(2 * threads);
            let (input, mut out) = (device.upload(&numbers)?, device.zeroed(2 * threads)?);
            module.launch::<vote_and_reduce>(Shape::new(2, block), (&input, &mut out))?;
            for (values, got) in numbers.chunks(threads).zip(out.to_vec()?.chunks(threads)) {
                let [a, b] =
                    values.iter().zip(0..).map(|(value, me)| [value | 1, me]).reduce(compose).unwrap();
                let (thirds, has_40) =
                    (values.iter().filter(|n| *n % 3 == 0).count() as u32, u32::from(threads > 40));
                let expected = [a, b, *values.iter().max().unwrap(), thirds, 1 - has_40, has_40, 1];
                assert_eq!(got, vec![expected; threads], "{block:?}");
            }
        }
        Ok(())
    }

    #[test]
    fn a_pointer_is_shared_or_global_by_a_flag() -> Outcome {
        let (device, module) = open();
        let numbers: Vec<_> = scrambled(500).iter().map(|n| n >> 9).collect();
        let counts = [0, 1, 2, 3].map(|bin| numbers.iter().filter(|n| *n % 4 == bin).count() as u32);
        for (is_shared, expected) in [(false, [counts, [0; 4]]), (true, [[0; 4], counts])] {
            let mut totals = device.zeroed(8)?;
            module.launch::<count_somewhere>(
                Shape::new(3, 64),
                (&device.upload(&numbers)?, is_shared, &mut totals),
            )?;
            assert_eq!(totals.to_vec()?, expected.concat());
        }
        Ok(())
    }
}
