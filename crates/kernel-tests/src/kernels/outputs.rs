//! Each element goes to exactly one thread, whatever the launch's shape. These add, so that twice shows.

#![forbid(unsafe_code)]

use warpsmith_device::*;

#[kernel]
pub fn saxpy(a: f32, x: &[f32], y: Out<f32>) {
    for (i, y) in y {
        *y += a * x[i];
    }
}

#[kernel]
pub fn visit_list(out: Out<u32>) {
    out.into_iter().for_each(|(i, element)| *element += i as u32 + 1);
}

#[kernel]
pub fn visit_2d(out: Out2d<u32>) {
    let [width, _] = out.size();
    for ([x, y], element) in out {
        *element += (y * width + x) as u32 + 1;
    }
}

#[kernel]
pub fn visit_3d(mut out: Out3d<u32>) {
    let [width, height, _] = out.size();
    for ([x, y, z], element) in &mut out {
        *element += ((z * height + y) * width + x) as u32 + 1;
    }
}

#[kernel]
pub fn visit_chunks(out: OutChunks<u32>) {
    for (y, row) in out {
        let first = y * row.len();
        row.iter_mut().zip(first..).for_each(|(element, i)| *element += i as u32 + 1);
    }
}

#[kernel]
pub fn visit_rows(out: OutRows<u32>) {
    let [width, _] = out.size();
    for row in out {
        let y = row.index();
        row.into_iter().for_each(|(x, element)| *element += (y * width + x) as u32 + 1);
    }
}

#[kernel]
pub fn visit_tiles(out: OutTiles<u32, 12, 5>) {
    let [width, _] = out.size();
    for tile in out {
        let [left, top] = tile.origin();
        for ([x, y], element) in tile {
            *element += ((top + y) * width + left + x) as u32 + 1;
        }
    }
}

/// Steps beyond the tile, and ones that would wrap round, reach nobody else's element.
#[kernel]
pub fn visit_steps(out: OutTiles<u32, 12, 5>, huge: usize) {
    let ([width, _], at, size) = (out.size(), thread::index(), thread::block_size());
    for mut tile in out {
        let [left, top] = tile.origin();
        for step in 0..14 * 7 {
            let (i, j) = (step % 14, step / 14);
            let (x, y) = (at.x as usize + i * size.x as usize, at.y as usize + j * size.y as usize);
            if let Some(element) = tile.step_mut([i, j]) {
                *element += ((top + y) * width + left + x) as u32 + 1;
            }
        }
        assert!(tile.step_mut([huge, 0]).is_none() && tile.step_mut([0, huge]).is_none());
    }
}

#[kernel]
pub fn first_elements(mut list: Out<u32>, mut plane: Out2d<u32>, mut volume: Out3d<u32>) {
    if let Some((i, element)) = list.get_mut() {
        *element += i as u32 + 1;
    }
    if let Some(([x, y], element)) = plane.get_mut() {
        *element += (y * 7 + x) as u32 + 1;
    }
    if let Some(([x, y, z], element)) = volume.get_mut() {
        *element += (z * 35 + y * 7 + x) as u32 + 1;
    }
}

#[kernel(max_threads = 256)]
pub fn transpose(input: &[u32], output: OutTiles<u32, 32, 32>) {
    let staged = shared![u32; 32, 33];
    let [width, height] = output.size();
    for tile in output {
        let [left, top] = tile.origin();
        for [x, y] in tile.positions() {
            if left + y < width && top + x < height {
                staged[y][x].set(input[(left + y) * height + top + x]);
            }
        }
        block::sync();
        for ([x, y], element) in tile {
            *element = staged[x][y].get();
        }
        block::sync();
    }
}

#[kernel]
pub fn sum_rows(input: &[u32], width: usize, sums: OutTiles<u32, 1>) {
    for tile in sums {
        let row = &input[tile.origin()[0] * width..][..width];
        let mine = thread::block_stride(width).fold(0, |sum: u32, x| sum.wrapping_add(row[x]));
        let total = block::reduce(mine, u32::wrapping_add);
        tile.into_iter().for_each(|(_, sum)| *sum = total);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::support::{Outcome, Shape, open, refused, scrambled, shapes};

    fn counting(len: u32) -> Vec<u32> {
        (1..=len).collect()
    }

    #[test]
    fn saxpy_gives_the_cpus_bits() -> Outcome {
        let (device, module) = open();
        let x: Vec<f32> = scrambled(1000).into_iter().map(|n| n as f32 / 7.0).collect();
        let mut expected = vec![0.1; 1000];
        let (input, mut y) = (device.upload(&x)?, device.upload(&expected)?);
        module.launch::<saxpy>(module.shape_for::<saxpy>(1000)?, (0.3, &input, &mut y))?;
        saxpy(0.3, &x, Out::new(&mut expected));
        assert_eq!(y.to_vec()?, expected);
        Ok(())
    }

    #[test]
    fn every_shape_covers_every_output_once() -> Outcome {
        let (device, module) = open();
        for (shape, [width, height, depth]) in shapes()
            .into_iter()
            .flat_map(|shape| [[29, 11, 3], [1, 40, 2], [0, 4, 4], [5, 0, 1]].map(|size| (shape, size)))
        {
            let (size, len) = ([width, height * depth], width * height * depth);
            let mut out = device.zeroed::<u32>(len)?;
            let check = |out: &mut warpsmith_host::Buffer<u32>, name: &str| {
                assert_eq!(out.to_vec()?, counting(len as u32), "{name}, {shape:?}, {size:?}");
                out.clear()
            };
            module.launch::<visit_list>(shape, (&mut out,))?;
            check(&mut out, "list")?;
            module.launch::<visit_2d>(shape, ((&mut out, size),))?;
            check(&mut out, "2d")?;
            module.launch::<visit_3d>(shape, ((&mut out, [width, height, depth]),))?;
            check(&mut out, "3d")?;
            module.launch::<visit_chunks>(shape, ((&mut out, size),))?;
            check(&mut out, "chunks")?;
            module.launch::<visit_rows>(shape, ((&mut out, size),))?;
            check(&mut out, "rows")?;
            module.launch::<visit_tiles>(shape, ((&mut out, size),))?;
            check(&mut out, "tiles")?;
            module.launch::<visit_steps>(shape, ((&mut out, size), 1 << 32))?;
            check(&mut out, "steps")?;
        }
        Ok(())
    }

    #[test]
    fn a_first_element_is_unique_in_three_dimensions() -> Outcome {
        let (device, module) = open();
        let [mut list, mut plane, mut volume] =
            [device.zeroed(150)?, device.zeroed(35)?, device.zeroed(105)?];
        let arguments = (&mut list, (&mut plane, [7, 5]), (&mut volume, [7, 5, 3]));
        module.launch::<first_elements>(Shape::covering_3d([7, 5, 3], [4, 2, 2]), arguments)?;
        assert_eq!([list.to_vec()?, plane.to_vec()?, volume.to_vec()?], [150, 35, 105].map(counting));
        Ok(())
    }

    #[test]
    fn sizes_must_multiply_to_the_length() -> Outcome {
        let (device, module) = open();
        let mut out = device.zeroed::<u32>(12)?;
        for size in [[5, 3], [2, 5], [(1 << 63) + 6, 2]] {
            refused(module.launch::<visit_2d>(Shape::new(1, 1), ((&mut out, size),)), "argument 1: the size");
        }
        let every_thread = Shape::new([i32::MAX as u32, 65_535, 65_535], 1024);
        refused(module.launch::<visit_list>(every_thread, (&mut out,)), "fewer than 2^63 threads");
        Ok(())
    }

    #[test]
    fn a_block_writes_a_tile_or_one_result() -> Outcome {
        let (device, module) = open();
        let numbers = scrambled(45 * 70);
        let (input, mut output) = (device.upload(&numbers)?, device.zeroed(45 * 70)?);
        module.launch::<transpose>(Shape::new([2, 2], [32, 8]), (&input, (&mut output, [70, 45])))?;
        assert_eq!(output.to_vec()?, (0..45 * 70).map(|i| numbers[i % 70 * 45 + i / 70]).collect::<Vec<_>>());

        let sum = |row: &[u32]| row.iter().copied().fold(0, u32::wrapping_add);
        for shape in shapes() {
            let mut sums = device.zeroed(9)?;
            module.launch::<sum_rows>(shape, (&input, 350, &mut sums))?;
            assert_eq!(sums.to_vec()?, numbers.chunks(350).map(sum).collect::<Vec<_>>(), "{shape:?}");
        }
        Ok(())
    }
}
