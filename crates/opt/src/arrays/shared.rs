//! An array in shared memory. The copies of a block's threads alternate unit by unit, so that each lane keeps its own
//! bank whatever it indexes: unit `u` of thread `t` lies at `(u * threads + t) * unit_bytes`.

use warpsmith_ir::{BinaryOp, Builder, Flags, Op, Special, Type, Value};

use super::lower::Offset;

pub(super) struct Shared {
    /// The address of this thread's first unit.
    base: Value,
    threads: u32,
    pub(super) unit_bytes: u32,
}

/// The thread's index in its block, whatever the block's shape.
pub(super) fn linear_thread_index(build: &mut Builder) -> Value {
    let mut index = build.special(Special::ThreadZ);
    for (size, inner) in [(Special::BlockSizeY, Special::ThreadY), (Special::BlockSizeX, Special::ThreadX)] {
        let (size, inner) = (build.special(size), build.special(inner));
        let outer = build.binary(BinaryOp::Mul, index, size);
        index = build.binary(BinaryOp::Add, outer, inner);
    }
    index
}

fn advance(build: &mut Builder, pointer: Value, count: Value, scale: u32) -> Value {
    let bytes = build.binary_const(BinaryOp::Mul, count, scale.into());
    let bytes = build.cast(warpsmith_ir::CastOp::SExt, bytes, Type::I64);
    build.flagged(Op::PtrAdd, Flags::NONE, &[pointer, bytes], Type::PTR)
}

impl Shared {
    /// An array in the region at `start`, which is laid out for blocks of `threads` threads.
    pub(super) fn new(
        build: &mut Builder,
        start: Value,
        thread: Value,
        threads: u32,
        unit_bytes: u32,
    ) -> Self {
        Self { base: advance(build, start, thread, unit_bytes), threads, unit_bytes }
    }

    pub(super) fn address(&self, build: &mut Builder, mut offset: Offset) -> Value {
        let (unit, mut pointer) = (i64::from(self.unit_bytes), self.base);
        if let Some(variable) = offset.variable {
            if offset.stride.is_multiple_of(self.unit_bytes) {
                pointer = advance(build, pointer, variable, self.threads);
            } else {
                // Whole units of the constant stay apart, to be folded into the access.
                let bytes =
                    build.binary_const(BinaryOp::Add, variable, offset.constant.rem_euclid(unit).into());
                offset.constant -= offset.constant.rem_euclid(unit);
                let units = build.binary_const(BinaryOp::And, bytes, (-unit).into());
                let spread = build.binary_const(BinaryOp::Mul, units, (self.threads - 1).into());
                let spread = build.binary(BinaryOp::Add, spread, bytes);
                pointer = advance(build, pointer, spread, 1);
            }
        }
        let within = offset.constant.rem_euclid(unit);
        let constant =
            build.int(Type::I64, ((offset.constant - within) * i64::from(self.threads) + within).into());
        build.ptr_add(pointer, constant)
    }
}
