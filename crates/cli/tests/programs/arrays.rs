//! Arrays that are indexed at run time, of several widths, inside structs and behind chosen references.

#[derive(Clone, Copy, Default)]
struct Bucket {
    count: u8,
    total: u64,
    latest: [u16; 3],
}

pub fn run(input: &[u32; 16], out: &mut [u32; 16]) {
    let mut buckets = [Bucket::default(); 5];
    let mut grid = [[0u8; 7]; 3];
    let (mut even, mut odd) = ([1u32; 4], [2u32; 4]);
    for (turn, &word) in input.iter().enumerate() {
        let index = word as usize >> 3;
        let bucket = &mut buckets[index % 5];
        bucket.latest[usize::from(bucket.count) % 3] = word as u16;
        bucket.count += 1;
        bucket.total += u64::from(word);
        grid[index % 3][index % 7] ^= (word >> 24) as u8;
        grid[turn % 3].copy_within(index % 4..index % 4 + 3, turn % 5);
        let side = if word % 2 == 0 { &mut even } else { &mut odd };
        side[index % 4] = side[turn % 4].wrapping_mul(3) ^ word;
    }
    buckets.swap(input[0] as usize % 5, input[1] as usize % 5);
    even.rotate_left(input[2] as usize % 4);
    for (out, bucket) in out.iter_mut().zip(buckets) {
        *out = (bucket.total >> 3) as u32 ^ u32::from(bucket.latest[input[3] as usize % 3]) << bucket.count;
    }
    for (out, row) in out[5..].iter_mut().zip(grid) {
        *out = row.iter().fold(0, |hash: u32, &byte| hash.wrapping_mul(33) ^ u32::from(byte));
    }
    out[8..12].copy_from_slice(&even);
    out[12..].copy_from_slice(&odd);
}
