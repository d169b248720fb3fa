//! Writes pixels as a file that any viewer opens.

const HEADER_BYTES: u32 = 54;

/// A BMP file of little-endian `0xRRGGBB` words, in rows of `width` from the top down.
pub fn bitmap(pixels: &[u8], width: u32) -> Vec<u8> {
    let (size_bytes, planes_and_depth) = (pixels.len() as u32, 1 | 32 << 16);
    let file = [HEADER_BYTES + size_bytes, 0, HEADER_BYTES];
    // A negative height says that the top row comes first.
    let image =
        [40, width, (size_bytes / 4 / width).wrapping_neg(), planes_and_depth, 0, size_bytes, 0, 0, 0, 0];
    let words = file.into_iter().chain(image).flat_map(u32::to_le_bytes);
    b"BM".iter().copied().chain(words).chain(pixels.iter().copied()).collect()
}
