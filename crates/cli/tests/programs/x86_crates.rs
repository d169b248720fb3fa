//! Crates that use SSE, inline assembly or `cpuid` when they are built for x86-64.

use glam::{Mat4, Quat, Vec3A, Vec4};
use sha2::{Digest, Sha256, Sha512};

pub fn run(input: &[u32; 16], out: &mut [u32; 16]) {
    let floats = input.map(|word| word as i32 as f32 / 1e8);
    let (a, b) = (Vec4::from_slice(&floats), Vec4::from_slice(&floats[4..]));
    let moved = Mat4::from_cols_array(&floats).inverse() * a.min(b).abs().floor().max(b.round()).trunc();
    let turned = Quat::from_vec4(b).normalize() * Vec3A::from_vec4(a).cross(Vec3A::Y).normalize_or_zero();
    out[..4].copy_from_slice(&Vec4::select(a.cmplt(b), moved, turned.extend(a.length())).to_array().map(f32::to_bits));
    out[4] = a.cmpge(b).bitmask() + 16 * a.is_finite() as u32;
    out[5] = (a.max_element() + a.dot(b.recip())).to_bits();

    out[6] = libm::sqrtf(floats[0].abs()).to_bits();
    out[7] = libm::fma(floats[1].into(), libm::sqrt(input[2].into()), 0.1).to_bits() as u32;
    out[8] = (libm::fmaf(floats[3], floats[4], floats[5]) + libm::hypotf(floats[6], libm::sinf(floats[7]))).to_bits();

    let bytes = input.map(u32::to_le_bytes);
    let (short, long) = (Sha256::digest(bytes.as_flattened()), Sha512::digest(&bytes.as_flattened()[..input[0] as usize % 64]));
    out[9] = u32::from_le_bytes([short[0], short[9], short[20], short[31]]);
    #[cfg(target_arch = "x86_64")]
if is_x86_feature_detected!("sse4.2") {
    // SAFETY: the processor has the instruction.
    out[11] = unsafe { core::arch::x86_64::_mm_crc32_u32(0, input[0]) }.count_ones() / 33;
}
out[10] = u32::from_le_bytes([long[0], long[9], long[40], long[63]]);
}
