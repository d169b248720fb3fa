//! An array that is a little too large for its share of shared memory: the head goes there, and the tail stays in
//! `.local`. Few lanes then reach the tail, and in a stack or a heap hardly any.

use warpsmith_ir::{Align, Builder, Edge, Function, IntCond, Slot, SlotData, Type, Value, Values};

use super::lower::Offset;
use super::shared::Shared;

pub(super) struct Split {
    pub(super) head: Shared,
    /// A whole number of the head's units, so that no piece of an access lies across it.
    head_bytes: u32,
    pub(super) tail: Slot,
}

/// The bytes before `head_bytes`, and the others.
pub(super) fn halves(whole: SlotData, head_bytes: u32) -> (SlotData, SlotData) {
    let (mut head, mut tail) = (whole, whole);
    (head.size_bytes, tail.size_bytes) = (head_bytes, whole.size_bytes - head_bytes);
    tail.variable_offset += head_bytes;
    (head, tail)
}

impl Split {
    pub(super) fn new(func: &mut Function, array: Slot, head: Shared, head_bytes: u32) -> Self {
        let (_, mut tail) = halves(*func.slot(array), head_bytes);
        // Pieces are aligned to their size, which is at most a unit.
        tail.align = Align::of(Type::I64);
        Self { head, head_bytes, tail: func.create_slot(tail) }
    }

    /// Has `access` use the address of `offset` in whichever part holds it. It gives a value of type `ty`, if any.
    pub(super) fn access(
        &self,
        build: &mut Builder,
        offset: Offset,
        ty: Option<Type>,
        access: impl Fn(&mut Builder, Value) -> Option<Value>,
    ) -> Option<Value> {
        let in_part = |build: &mut Builder, is_head: bool| {
            let pointer =
                if is_head { self.head.address(build, offset) } else { self.in_tail(build, offset) };
            access(build, pointer)
        };
        if offset.last < self.head_bytes || offset.first >= self.head_bytes {
            return in_part(build, offset.last < self.head_bytes);
        }
        let (at, limit) = (offset.value(build), build.int(Type::I32, self.head_bytes.into()));
        let is_head = build.icmp(IntCond::Ult, at, limit);
        let [head, tail, join] = [(); 3].map(|()| build.func.create_block());
        build.branch(is_head, Edge::from(head), Edge::from(tail));
        for part in [head, tail] {
            build.block = part;
            let values: Values = in_part(build, part == head).into_iter().collect();
            build.jump(join, &values);
        }
        build.block = join;
        ty.map(|ty| build.func.append_param(join, ty))
    }

    fn in_tail(&self, build: &mut Builder, offset: Offset) -> Value {
        let bytes = Offset { constant: offset.constant - i64::from(self.head_bytes), ..offset }.value(build);
        let bytes = build.resize(bytes, Type::I64);
        build.ptr_add(build.func.slot_address(self.tail), bytes)
    }
}
