//! Shuffles, votes and reductions.

use super::blocks::compose;
use warpsmith_device::warp::Group;
use warpsmith_device::*;

#[kernel(instances(shuffle_32 = <32>, shuffle_8 = <8>))]
pub fn shuffle_each_way<const WIDTH: u32>(operand: u32, mut out: Out<[u32; 4]>) {
    let (group, me) = (Group::tile::<WIDTH>(), thread::rank() as u32);
    *out.get_mut().unwrap().1 = [
        group.shuffle(me, operand),
        group.shuffle_up(me, operand),
        group.shuffle_down(me, operand),
        group.shuffle_xor(me, operand % WIDTH),
    ];
}

#[derive(Clone, Copy, Debug, PartialEq, DeviceCopy, AnyBits)]
pub struct Particle {
    mass: f64,
    charge: i16,
    position: [f32; 3],
}

#[kernel(instances(rotate_bytes = <u8>, rotate_doubles = <f64>, rotate_particles = <Particle>))]
pub fn rotate<T: AnyBits>(mut values: Out<T>) {
    let (_, value) = values.get_mut().unwrap();
    *value = warp::shuffle(*value, warp::lane() + 1);
}

#[kernel]
pub fn vote(input: &[u32], mut out: Out<[u32; 8]>) {
    let (value, lane) = (input[thread::rank()], warp::lane());
    let (same, same_wide) = (warp::matching(value >> 30), warp::matching(u64::from(value >> 30) << 40));
    warp::sync();
    *out.get_mut().unwrap().1 = [
        warp::ballot(value >> 31 == 1),
        warp::all(lane != 31).into(),
        warp::any(lane == 31).into(),
        same.mask(),
        same_wide.mask(),
        Group::tile::<4>().ballot(true),
        warp::lanes_below(),
        Group::active().mask() >> lane & 1,
    ];
}

/// With `is_sparse`, over every third lane, in a branch that the others do not take.
#[kernel(instances(combine_32 = <32>, combine_4 = <4>))]
pub fn combine<const WIDTH: u32>(input: &[u32], is_sparse: bool, mut out: Out<[u32; 8]>) {
    if is_sparse && warp::lane() % 3 != 1 {
        return;
    }
    let group = if is_sparse { Group::of(0x9249_2492) } else { Group::tile::<WIDTH>() };
    let value = input[thread::rank()];
    let [a, b] = group.inclusive_scan([value | 1, value >> 3], compose);
    let (signed, mixed) = (value as i32, group.reduce(value, |a, b| a ^ b));
    *out.get_mut().unwrap().1 = [
        a,
        b,
        mixed,
        group.sum(value),
        group.min(value),
        group.max(value),
        group.min(signed) as u32,
        group.max(signed) as u32,
    ];
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::support::{Outcome, Shape, open, scrambled};

    #[test]
    fn each_shuffle_keeps_its_own_value_at_the_edges() -> Outcome {
        let (device, module) = open();
        let (mut out, shape) = (device.zeroed(64)?, Shape::new(1, 64));
        for (width, operand) in
            [32, 8].into_iter().flat_map(|width| [0, 1, 7, 8, 16, 31].map(|it| (width, it)))
        {
            match width {
                32 => module.launch::<shuffle_each_way<32>>(shape, (operand, &mut out))?,
                _ => module.launch::<shuffle_each_way<8>>(shape, (operand, &mut out))?,
            }
            let expected = (0..64).map(|me| {
                let up = if me % width >= operand { me - operand } else { me };
                let down = if me % width + operand < width { me + operand } else { me };
                [me - me % width + operand % width, up, down, me ^ (operand % width)]
            });
            assert_eq!(out.to_vec()?, expected.collect::<Vec<_>>(), "width {width}, operand {operand}");
        }
        Ok(())
    }

    #[test]
    fn a_shuffle_carries_a_value_of_any_size() -> Outcome {
        let (device, module) = open();
        macro_rules! check {
            ($($ty:ty: $make:expr;)*) => {$(
                let mut values: Vec<$ty> = scrambled(32).into_iter().map($make).collect();
                let mut buffer = device.upload(&values)?;
                module.launch::<rotate<$ty>>(Shape::new(1, 32), (&mut buffer,))?;
                values.rotate_left(1);
                assert_eq!(buffer.to_vec()?, values);
            )*};
        }
        check! {
            u8: |n| (n >> 24) as u8;
            f64: |n| f64::from(n) / 3.0;
            Particle: |n| Particle { mass: f64::from(n) / 3.0, charge: n as i16, position: [1, 2, 3].map(|k| (n / k) as f32) };
        }
        Ok(())
    }

    #[test]
    fn votes_name_the_right_lanes() -> Outcome {
        let (device, module) = open();
        let (numbers, mut out) = (scrambled(64), device.zeroed(64)?);
        module.launch::<vote>(Shape::new(1, [8, 8]), (&device.upload(&numbers)?, &mut out))?;
        for (i, got) in out.to_vec()?.into_iter().enumerate() {
            let (warp, lane) = (&numbers[i / 32 * 32..][..32], i % 32);
            let mask =
                |test: &dyn Fn(u32) -> bool| (0..32).filter(|&k| test(warp[k])).map(|k| 1 << k).sum::<u32>();
            let same = mask(&|n| n >> 30 == warp[lane] >> 30);
            assert_eq!(
                got,
                [mask(&|n| n >> 31 == 1), 0, 1, same, same, 15 << (lane & 28), (1 << lane) - 1, 1]
            );
        }
        Ok(())
    }

    #[test]
    fn any_group_reduces_and_scans() -> Outcome {
        let (device, module) = open();
        let (numbers, shape) = (scrambled(64), Shape::new(1, 64));
        let input = device.upload(&numbers)?;
        for (width, is_sparse) in [(32, false), (4, false), (32, true)] {
            let mut out = device.zeroed(64)?;
            match width {
                32 => module.launch::<combine<32>>(shape, (&input, is_sparse, &mut out))?,
                _ => module.launch::<combine<4>>(shape, (&input, is_sparse, &mut out))?,
            }
            let takes_part = |i: usize| !is_sparse || i % 32 % 3 == 1;
            for (me, got) in out.to_vec()?.into_iter().enumerate().filter(|(me, _)| takes_part(*me)) {
                let members = |end| (me - me % width..end).filter(|&i| takes_part(i)).map(|i| numbers[i]);
                let all =
                    |combine: fn(u32, u32) -> u32| members(me - me % width + width).reduce(combine).unwrap();
                let [a, b] = members(me + 1).map(|n| [n | 1, n >> 3]).reduce(compose).unwrap();
                let signed = [
                    all(|a, b| (a as i32).min(b as i32) as u32),
                    all(|a, b| (a as i32).max(b as i32) as u32),
                ];
                let expected = [
                    a,
                    b,
                    all(|a, b| a ^ b),
                    all(u32::wrapping_add),
                    all(u32::min),
                    all(u32::max),
                    signed[0],
                    signed[1],
                ];
                assert_eq!(got, expected, "thread {me}, width {width}, sparse {is_sparse}");
            }
        }
        Ok(())
    }
}
