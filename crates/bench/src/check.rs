//! Holds a result against the expected one.

/// The first byte at which the result is wrong.
///
/// With a tolerance the bytes are `f32`s. Each may be off by that fraction of its own size plus the mean size, since
/// a sum that cancels keeps the errors of its terms.
pub(crate) fn first_wrong_byte(got: &[u8], expected: &[u8], tolerance: Option<f32>) -> Option<usize> {
    if got == expected {
        return None;
    }
    let differs_from = |start: usize| (start..expected.len()).find(|&at| got.get(at) != Some(&expected[at]));
    let Some(tolerance) = tolerance else { return differs_from(0) };
    let (words, _) = expected.as_chunks();
    let size =
        |word: &[u8; 4]| Some(f64::from(f32::from_le_bytes(*word)).abs()).filter(|size| size.is_finite());
    let mean = words.iter().filter_map(size).sum::<f64>() / words.len() as f64;
    let is_right = |got: &[u8; 4], expected: &[u8; 4]| {
        let [got_number, number] = [got, expected].map(|word| f64::from(f32::from_le_bytes(*word)));
        got == expected
            || got_number.is_nan() && number.is_nan()
            || size(expected)
                .is_some_and(|size| (got_number - number).abs() <= f64::from(tolerance) * (size + mean))
    };
    let wrong = got.as_chunks().0.iter().zip(words).position(|(got, expected)| !is_right(got, expected));
    wrong.map(|index| 4 * index).or_else(|| differs_from(4 * words.len()))
}

#[cfg(test)]
mod tests {
    use super::first_wrong_byte;

    #[test]
    fn a_tolerance_allows_rounding_and_nothing_else() {
        let check = |got: [f32; 2], expected: [f32; 2], tolerance| {
            let [got, expected] = [got, expected].map(|numbers| numbers.map(f32::to_le_bytes).concat());
            first_wrong_byte(&got, &expected, tolerance)
        };
        assert_eq!(check([2.0, 1.000001], [2.0, 1.0], None), Some(4));
        assert_eq!(check([2.0, 1.000001], [2.0, 1.0], Some(1e-5)), None);
        assert_eq!(check([2.0, 1e-6], [2.0, 0.0], Some(1e-5)), None);
        assert_eq!(check([2.0, 1.001], [2.0, 1.0], Some(1e-5)), Some(4));
        assert_eq!(check([f32::NAN, 1.0], [2.0, 1.0], Some(1e-5)), Some(0));
        assert_eq!(check([2.0, 1.0], [f32::INFINITY, 1.0], Some(1e-5)), Some(0));
        assert_eq!(first_wrong_byte(&[0, 0, 0, 0, 1], &[0; 5], Some(1.0)), Some(4));
    }
}
