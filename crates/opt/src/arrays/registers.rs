//! An array in registers: a load is a tree of selects, and a store updates each register that it may hit.
//! Bytes and halves are packed into words, and reached by shifts.

use warpsmith_ir::{Align, BinaryOp, Builder, Function, IntCond, Op, Slot, Type, Value};

use super::lower::Offset;
use crate::pattern::{int_of_bytes, low_mask};

pub(super) struct Registers {
    ty: Type,
    /// A scalar slot for each unit, for mem2reg to promote.
    cells: Vec<Slot>,
}

/// The units that an access may fall in: `first`, and each `step` on up to `count` of them.
#[derive(Clone, Copy)]
struct Choices {
    first: u32,
    step: u32,
    count: u32,
    /// The offset of the chosen unit from that of `first`, plus less than a step; `None` if there is no choice.
    distance: Option<Value>,
}

impl Registers {
    pub(super) fn new(func: &mut Function, array: Slot, ty: Type) -> Self {
        let whole = *func.slot(array);
        let cell = |start: u32| {
            let mut data = whole;
            (data.size_bytes, data.align) = (ty.bytes(), Align::of(ty));
            data.variable_offset = whole.variable_offset.saturating_add(start);
            func.create_slot(data)
        };
        Self { ty, cells: (0..whole.size_bytes).step_by(ty.bytes() as usize).map(cell).collect() }
    }

    pub(super) fn unit_bytes(&self) -> u32 {
        self.ty.bytes()
    }

    pub(super) fn reset(&self, build: &mut Builder) {
        self.cells.iter().for_each(|&cell| _ = build.inst(Op::LifetimeStart(cell), &[], &[]));
    }

    fn choices(&self, build: &mut Builder, offset: Offset) -> Choices {
        let unit = self.unit_bytes();
        let step = if offset.stride.is_multiple_of(unit) { offset.stride / unit } else { 1 };
        let (first, last) = (offset.first / unit, (offset.last / unit).min(self.cells.len() as u32 - 1));
        let count = last.saturating_sub(first) / step + 1;
        // With whole steps, fields of one element share their distance, and so their comparisons.
        let origin = if offset.stride.is_multiple_of(unit) { offset.first } else { first * unit };
        let distance = offset.variable.filter(|_| count > 1);
        let distance = distance.map(|variable| {
            build.binary_const(BinaryOp::Add, variable, (offset.constant - i64::from(origin)).into())
        });
        Choices { first: first.min(last), step, count, distance }
    }

    fn cell(&self, build: &Builder, choices: Choices, index: u32) -> Value {
        build.func.slot_address(self.cells[(choices.first + index * choices.step) as usize])
    }

    /// The chosen unit, out of the choices `start..start + count`.
    fn pick(&self, build: &mut Builder, choices: Choices, start: u32, count: u32) -> Value {
        let Some(distance) = choices.distance.filter(|_| count > 1) else {
            return build.load(self.ty, self.cell(build, choices, start), Align::of(self.ty));
        };
        let (half, step_bytes) = (count.next_power_of_two() / 2, choices.step * self.unit_bytes());
        let (lower, upper) =
            (self.pick(build, choices, start, half), self.pick(build, choices, start + half, count - half));
        // One bit of the distance decides a whole level of the tree.
        let is_lower = if step_bytes.is_power_of_two() && choices.count > 4 {
            let (bit, zero) = (
                build.binary_const(BinaryOp::And, distance, (half * step_bytes).into()),
                build.int(Type::I32, 0),
            );
            build.icmp(IntCond::Eq, bit, zero)
        } else {
            let middle = build.int(Type::I32, ((start + half) * step_bytes).into());
            build.icmp(IntCond::Ult, distance, middle)
        };
        build.select(is_lower, lower, upper)
    }

    /// How many bits into its unit the offset lies.
    fn shift(&self, build: &mut Builder, offset: Offset) -> Value {
        if offset.variable.is_none() || offset.stride.is_multiple_of(self.unit_bytes()) {
            return build.int(Type::I32, (offset.first % self.unit_bytes() * 8).into());
        }
        let bytes = offset.value(build);
        let within = build.binary_const(BinaryOp::And, bytes, (self.unit_bytes() - 1).into());
        build.binary_const(BinaryOp::Shl, within, 3)
    }

    pub(super) fn read(&self, build: &mut Builder, offset: Offset, ty: Type) -> Value {
        let choices = self.choices(build, offset);
        let mut value = self.pick(build, choices, 0, choices.count);
        if ty.bytes() < self.unit_bytes() {
            let (bits, shift) =
                (build.reinterpret(value, int_of_bytes(self.unit_bytes())), self.shift(build, offset));
            let shifted = build.binary(BinaryOp::LShr, bits, shift);
            value = build.resize(shifted, int_of_bytes(ty.bytes()));
        }
        build.reinterpret(value, ty)
    }

    pub(super) fn write(&self, build: &mut Builder, offset: Offset, mut value: Value) {
        let (choices, size_bytes) = (self.choices(build, offset), build.func.ty(value).bytes());
        if size_bytes < self.unit_bytes() {
            let (word, shift) = (int_of_bytes(self.unit_bytes()), self.shift(build, offset));
            let old = self.pick(build, choices, 0, choices.count);
            let (old, part) =
                (build.reinterpret(old, word), build.reinterpret(value, int_of_bytes(size_bytes)));
            let (part, mask) =
                (build.resize(part, word), build.func.constant(word, low_mask(8 * size_bytes)));
            let (part, mask) =
                (build.binary(BinaryOp::Shl, part, shift), build.binary(BinaryOp::Shl, mask, shift));
            let others = build.binary_const(BinaryOp::Xor, mask, -1);
            let kept = build.binary(BinaryOp::And, old, others);
            value = build.binary(BinaryOp::Or, kept, part);
        }
        let (value, align) = (build.reinterpret(value, self.ty), Align::of(self.ty));
        let Some(mut distance) = choices.distance else {
            return build.store(self.cell(build, choices, 0), value, align);
        };
        if !offset.stride.is_multiple_of(self.unit_bytes()) {
            distance = build.binary_const(BinaryOp::And, distance, -i128::from(self.unit_bytes()));
        }
        for index in 0..choices.count {
            let (cell, here) = (
                self.cell(build, choices, index),
                build.int(Type::I32, (index * choices.step * self.unit_bytes()).into()),
            );
            let (is_hit, old) = (build.icmp(IntCond::Eq, distance, here), build.load(self.ty, cell, align));
            let new = build.select(is_hit, value, old);
            build.store(cell, new, align);
        }
    }
}
