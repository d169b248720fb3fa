//! Takes scalars apart into their bytes, and puts them together, as stores and loads would.

use warpsmith_ir::{BinaryOp, Builder, Type, Value};

use crate::pattern::int_of_bytes;

pub(crate) fn as_int(build: &mut Builder, value: Value) -> Value {
    build.reinterpret(value, int_of_bytes(build.func.ty(value).bytes()))
}

/// The bytes of `value` from `offset` on, as a `ty`.
pub(crate) fn extract(build: &mut Builder, value: Value, offset: u32, ty: Type) -> Value {
    if ty.bytes() == build.func.ty(value).bytes() {
        return build.reinterpret(value, ty);
    }
    let mut bits = as_int(build, value);
    if offset > 0 {
        bits = build.binary_const(BinaryOp::LShr, bits, (8 * offset).into());
    }
    let bits = build.resize(bits, int_of_bytes(ty.bytes()));
    build.reinterpret(bits, ty)
}

/// `part`'s bytes at `offset` in an integer of type `wide` that is otherwise zero.
pub(crate) fn widen(build: &mut Builder, part: Value, offset: u32, wide: Type) -> Value {
    let bits = as_int(build, part);
    let bits = build.resize(bits, wide);
    if offset > 0 { build.binary_const(BinaryOp::Shl, bits, (8 * offset).into()) } else { bits }
}

/// The `ty` whose every byte is `byte`.
pub(crate) fn repeat_byte(build: &mut Builder, byte: Value, ty: Type) -> Value {
    const EVERY_BYTE: u128 = u128::MAX / 0xff;
    if let Some(bits) = build.func.as_const(byte) {
        return build.func.constant(ty, bits * EVERY_BYTE);
    }
    let wide = build.resize(byte, int_of_bytes(ty.bytes()));
    let repeated = build.binary_const(BinaryOp::Mul, wide, EVERY_BYTE as i128);
    build.reinterpret(repeated, ty)
}
