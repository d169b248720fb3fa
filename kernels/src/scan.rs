//! The prefix sums of each row of a matrix. A block takes a row, 1,024 numbers at a time: each thread sums four,
//! each warp its threads by shuffles, and the warps meet in shared memory.

use warpsmith_device::thread::Dim3;
use warpsmith_device::vector::Vec4;
use warpsmith_device::{OutRows, block, kernel, shared, thread, warp};

const THREADS: u32 = 256;

/// Sums wrap.
#[kernel(max_threads = THREADS)]
pub fn scan(values: &[Vec4<u32>], sums: OutRows<Vec4<u32>>) {
    assert!(thread::block_size() == Dim3 { x: THREADS, y: 1, z: 1 });
    let of_warps = shared![u32; (THREADS / warp::SIZE) as usize];
    let (me, [width, _]) = (thread::index().x, sums.size());
    for row in sums {
        let values = &values[row.index() * width..][..width];
        let (mut mine, mut carry) = (row.into_iter(), 0u32);
        for _ in 0..width.div_ceil(THREADS as usize) {
            let element = mine.next();
            let mut four = element.as_ref().map_or([0; 4], |&(x, _)| values[x].to_array());
            for i in 1..4 {
                four[i] = four[i].wrapping_add(four[i - 1]);
            }
            let in_warp = warp::inclusive_scan(four[3], u32::wrapping_add);
            if me % warp::SIZE == warp::SIZE - 1 {
                of_warps[(me / warp::SIZE) as usize].set(in_warp);
            }
            block::sync();
            let mut before = in_warp.wrapping_sub(four[3]);
            for (other, total) in (0..).zip(of_warps) {
                if other == me / warp::SIZE {
                    before = before.wrapping_add(carry);
                }
                carry = carry.wrapping_add(total.get());
            }
            block::sync();
            if let Some((_, sum)) = element {
                *sum = four.map(|partial| partial.wrapping_add(before)).into();
            }
        }
    }
}
