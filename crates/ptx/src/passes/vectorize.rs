//! Merges adjacent loads, and adjacent stores, into vectors where the alignment is known. ptxas rarely does.
//!
//! Within a block, accesses of one kind from one base gather in a group until something that may touch the same
//! bytes closes it. A vector load takes the place of its first element and a vector store that of its last, so
//! loads only move up and stores only move down, each past nothing that conflicts.

use warpsmith_ir::Space;

use crate::machine::{Class, Code, Memory, Mode, Node, Nodes, Op};

/// How many groups are open at once, and how many accesses one holds. Both keep the pass linear.
const MAX_GROUPS: usize = 8;
const MAX_MEMBERS: usize = 64;

#[derive(Clone, Copy)]
struct Member {
    /// Its index in the schedule.
    place: usize,
    base: Node,
    memory: Memory,
    is_store: bool,
}

impl Member {
    fn joins(&self, other: &Self) -> bool {
        let key = |member: &Self| {
            let Memory { space, mode, bytes, sign, .. } = member.memory;
            (member.base, member.is_store, space, mode, bytes, sign)
        };
        key(self) == key(other)
    }

    /// Must the two stay in order?
    fn conflicts(&self, other: &Self) -> bool {
        let (a, b) = (self.memory, other.memory);
        let share_a_space = a.space == b.space || a.space == Space::Generic || b.space == Space::Generic;
        let overlap = a.offset < b.offset + i32::from(b.bytes) && b.offset < a.offset + i32::from(a.bytes);
        let is_written = a.mode != Mode::ReadOnly && b.mode != Mode::ReadOnly;
        (self.is_store || other.is_store)
            && is_written
            && share_a_space
            && (self.base != other.base || overlap)
    }

    /// Could a later load of this one's group read what `store` writes? It might have any offset.
    fn is_fenced_by(&self, store: &Self) -> bool {
        Self { base: Node::NONE, ..*self }.conflicts(store)
    }
}

pub(super) fn vectorize(code: &mut Code) {
    let mut groups: Vec<Vec<Member>> = Vec::new();
    for index in 0..code.order.len() {
        for place in code.block(code.order[index]).body.clone().map(|place| place as usize) {
            let data = &code[code.schedule[place]];
            match data.op {
                Op::Load(memory) | Op::Store(memory)
                    if matches!(memory.mode, Mode::Plain | Mode::ReadOnly) && data.is_live() =>
                {
                    let is_store = matches!(data.op, Op::Store(_));
                    add(code, &mut groups, Member { place, base: data.operands[0], memory, is_store });
                }
                op if op.must_stay() => groups.drain(..).for_each(|group| close(code, group)),
                _ => {}
            }
        }
        groups.drain(..).for_each(|group| close(code, group));
    }
}

fn add(code: &mut Code, groups: &mut Vec<Vec<Member>>, access: Member) {
    let must_close = |group: &mut Vec<Member>| match group[0].is_store {
        _ if group.len() == MAX_MEMBERS => true,
        true => group.iter().any(|member| member.conflicts(&access)),
        false => group[0].is_fenced_by(&access),
    };
    groups.extract_if(.., must_close).for_each(|group| close(code, group));
    if let Some(group) = groups.iter_mut().find(|group| group[0].joins(&access)) {
        return group.push(access);
    }
    if groups.len() == MAX_GROUPS {
        close(code, groups.remove(0));
    }
    groups.push(vec![access]);
}

fn close(code: &mut Code, mut group: Vec<Member>) {
    if group.len() < 2 {
        return;
    }
    group.sort_by_key(|member| member.memory.offset);
    let Some(best) = group.iter().map(|member| member.memory).max_by_key(|memory| memory.align) else {
        return;
    };
    let mut rest = &group[..];
    while let Some(first) = rest.first() {
        let (offset, bytes) = (first.memory.offset, i32::from(first.memory.bytes));
        let align = 1 << ((offset - best.offset) | i32::from(best.align)).trailing_zeros();
        let is_vector = |&count: &usize| {
            let offsets = rest.iter().take(count).map(|member| member.memory.offset);
            count as i32 * bytes <= align && offsets.eq((0..count as i32).map(|index| offset + index * bytes))
        };
        // What is aligned to 16 bytes is padded to them, so three words of it can take the fourth along.
        let can_widen = first.memory.mode == Mode::ReadOnly && bytes == 4 && align == 16;
        let count =
            [4, 3, 2].into_iter().filter(|&count| count != 3 || can_widen).find(is_vector).unwrap_or(1);
        if count > 1 {
            merge(code, &rest[..count]);
        }
        rest = &rest[count..];
    }
}

fn merge(code: &mut Code, members: &[Member]) {
    let Member { base, memory, is_store, .. } = members[0];
    let mut elements: Nodes = members.iter().map(|member| code.schedule[member.place]).collect();
    if let [first, _, _] = elements[..] {
        elements.push(code.push(Op::Output, Class::B32, &[], code[first].block, code[first].loc));
    }
    let places = members.iter().map(|member| member.place);
    let place = if is_store { places.max() } else { places.min() }.expect("a vector has elements");
    let mut operands = Nodes::from_slice(&[base]);
    operands
        .extend(elements.iter().map(|&element| if is_store { code[element].operands[1] } else { element }));
    let model = &code[code.schedule[place]];
    let op = if is_store { Op::Store(memory) } else { Op::Load(memory) };
    let (vector, nothing) =
        (code.push(op, Class::Void, &[], model.block, model.loc), code.push_constant(Class::B32, 0));
    code[vector].operands = operands;
    code[vector].uses = 1;
    code[vector].output_count = if is_store { 0 } else { elements.len() as u32 };
    for (member, &element) in members.iter().zip(&elements) {
        code.schedule[member.place] = if member.place == place { vector } else { nothing };
        code[element].op = Op::Output;
    }
}
