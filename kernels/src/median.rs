//! A 3×3 median filter. The window is lent to helpers, and every index is a constant once they are inlined.

use warpsmith_device::{Out2d, kernel};

fn order(window: &mut [u32; 9], low: usize, high: usize) {
    (window[low], window[high]) = (window[low].min(window[high]), window[low].max(window[high]));
}

fn sort_three(window: &mut [u32; 9], [a, b, c]: [usize; 3]) {
    order(window, a, b);
    order(window, b, c);
    order(window, a, b);
}

/// The median around one pixel. Past an edge the image repeats its last pixel.
pub fn filtered(image: &[u32], [width, height]: [usize; 2], [x, y]: [usize; 2]) -> u32 {
    let (left, right) = (x.saturating_sub(1), (x + 1).min(width - 1));
    let (above, below) = (y.saturating_sub(1), (y + 1).min(height - 1));
    let at = |x: usize, y: usize| image[y * width + x];
    #[rustfmt::skip]
    let mut window = [
        at(left, above), at(x, above), at(right, above),
        at(left, y), at(x, y), at(right, y),
        at(left, below), at(x, below), at(right, below),
    ];
    // With the rows and then the columns sorted, the median is that of the other diagonal.
    sort_three(&mut window, [0, 1, 2]);
    sort_three(&mut window, [3, 4, 5]);
    sort_three(&mut window, [6, 7, 8]);
    sort_three(&mut window, [0, 3, 6]);
    sort_three(&mut window, [1, 4, 7]);
    sort_three(&mut window, [2, 5, 8]);
    sort_three(&mut window, [2, 4, 6]);
    window[4]
}

#[kernel(max_threads = 256)]
pub fn median(image: &[u32], mut result: Out2d<u32>) {
    let size = result.size();
    if let Some((at, pixel)) = result.get_mut() {
        *pixel = filtered(image, size, at);
    }
}
