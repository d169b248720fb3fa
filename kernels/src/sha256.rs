//! SHA-256 of many 32-byte messages, by the `sha2` crate as it comes from crates.io.

use sha2::{Digest, Sha256};
use warpsmith_device::{Out, kernel};

/// Bytes are held as little-endian words, which a GPU loads faster.
pub fn digest(message: &[u32; 8]) -> [u32; 8] {
    let bytes: [u8; 32] = Sha256::digest(message.map(u32::to_le_bytes).as_flattened()).into();
    let (words, _) = bytes.as_chunks();
    std::array::from_fn(|i| u32::from_le_bytes(words[i]))
}

#[kernel(max_threads = 128)]
pub fn sha256(messages: &[[u32; 8]], mut digests: Out<[u32; 8]>) {
    if let Some((i, result)) = digests.get_mut() {
        *result = digest(&messages[i]);
    }
}
