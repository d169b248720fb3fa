//! Statics, and the host's access to them.

use core::sync::atomic::AtomicU32;
use warpsmith_device::*;

const LEN: usize = 20_000;

#[global(constant)]
static OFFSET: Uniform<Option<u32>> = Uniform::new(Some(5));
#[global]
static WEIGHTS: Uniform<[u32; LEN]> = Uniform::new([1; LEN]);
#[global]
static HITS: [AtomicU32; LEN] = [const { AtomicU32::new(0) }; LEN];
#[global]
pub static TOTAL: Atomic<f64> = Atomic::new(0.5);
#[global]
static UNUSED: Uniform<u8> = Uniform::new(9);

static SQUARES: [u32; LEN] = {
    let (mut squares, mut i) = ([0; LEN], 0);
    while i < LEN {
        squares[i] = (i * i) as u32;
        i += 1;
    }
    squares
};

#[kernel]
pub fn weigh(indices: Out<u32>) {
    for (_, index) in indices {
        let i = *index as usize;
        *index = SQUARES[i] + WEIGHTS[i] + OFFSET.get().unwrap_or(1000);
        HITS[i].fetch_add(1, Ordering::Relaxed);
        TOTAL.fetch_add(1.0, Ordering::Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::support::{Outcome, Shape, open};

    #[test]
    fn the_host_reads_and_writes_statics_over_64_kib() -> Outcome {
        let (device, mut module) = open();
        assert_eq!((module.read::<OFFSET>()?, module.read::<UNUSED>()?), (Some(5), UNUSED.get()));
        let mut indices = device.upload(&[3, 19_999])?;
        module.launch::<weigh>(Shape::new(1, 2), (&mut indices,))?;
        assert_eq!(indices.to_vec()?, [9 + 1 + 5, 19_999 * 19_999 + 1 + 5]);

        module.write::<OFFSET>(&None)?;
        module.write::<WEIGHTS>(&std::array::from_fn(|i| 2 * i as u32))?;
        indices.write(&[4, 19_999])?;
        module.launch::<weigh>(Shape::new(1, 2), (&mut indices,))?;
        assert_eq!(indices.to_vec()?, [16 + 8 + 1000, 19_999 * 19_999 + 39_998 + 1000]);
        let hits = module.read::<HITS>()?;
        assert_eq!((&hits[2..6], hits[19_999], module.read::<TOTAL>()?), (&[0, 1, 1, 0][..], 2, 4.5));

        let mut another = device.load(warpsmith_host::include_kernels!())?;
        assert_eq!(another.read::<TOTAL>()?, 0.5);
        Ok(())
    }
}
