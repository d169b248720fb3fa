//! Loads that need not happen: of constants, of what was just stored, and of what was loaded before.
//!
//! Each class of memory has a version, which is the latest write to it on the way to here. Versions form chains, and
//! a join whose edges disagree starts a new one. A load walks back past the writes that cannot touch it; two loads of
//! one address that end at the same version are equal.

use warpsmith_ir::{
    Align, BinaryOp, CastOp, Def, EdgeId, EntityRef, Function, Inst, Module, Op, Symbol, Type, Value,
};

use super::{Expression, Simplifier};
use crate::alias::{CLASS_COUNT, Location, classes_written_by};
use crate::pass::Changed;
use crate::pattern::{Pattern, int_of_bytes};

/// How many writes a load walks back past.
const MAX_WALK: usize = 32;

/// An index into `Memory::writes`.
type Version = u32;

pub(super) struct Memory {
    /// `None` stands for anything having been written.
    writes: Vec<Option<Write>>,
    current: [Version; CLASS_COUNT],
    at_end: Vec<[Version; CLASS_COUNT]>,
    /// The classes that each loop writes, once a loop has been met.
    written_in_loops: Option<Vec<u8>>,
}

#[derive(Clone, Copy)]
struct Write {
    previous: Version,
    location: Location,
    /// What a store wrote.
    value: Option<Value>,
}

impl Memory {
    pub(super) fn new(func: &Function) -> Self {
        Self {
            writes: vec![None],
            current: [0; CLASS_COUNT],
            at_end: vec![[0; CLASS_COUNT]; func.block_count()],
            written_in_loops: None,
        }
    }

    fn write(&mut self, classes: u8, what: Option<(Location, Option<Value>)>) {
        for (_, version) in self.current.iter_mut().enumerate().filter(|(class, _)| classes >> class & 1 == 1)
        {
            self.writes.push(what.map(|(location, value)| Write { previous: *version, location, value }));
            *version = self.writes.len() as Version - 1;
        }
    }

    /// The latest version that may have changed `location`, and its write.
    fn last_write(&self, location: &Location) -> (Version, Option<Write>) {
        let mut version = if location.is_unchanging() { 0 } else { self.current[location.class()] };
        for _ in 0..MAX_WALK {
            match self.writes[version as usize] {
                Some(write) if !write.location.may_overlap(location) => version = write.previous,
                write => return (version, write),
            }
        }
        (version, None)
    }
}

/// What a load from a constant global at a constant offset gives: a value and, for an address, bytes to add to it.
pub(crate) fn load_constant(
    func: &mut Function,
    module: &Module,
    (base, offset): (Value, i64),
    ty: Type,
) -> Option<(Value, i64)> {
    let Def::Global(global) = func.def(base) else { return None };
    let global = &module.globals[global];
    let (start, size) = (u64::try_from(offset).ok()?, u64::from(ty.bytes()));
    if !global.constant
        || global.linkage == warpsmith_ir::Linkage::Imported
        || start + size > global.size_bytes
    {
        return None;
    }
    let next = global
        .relocations
        .get(global.relocations.partition_point(|relocation| relocation.offset + 8 <= start));
    if let Some(relocation) = next.filter(|relocation| relocation.offset < start + size) {
        let address = match relocation.target {
            _ if relocation.offset != start || ty != Type::PTR => return None,
            Symbol::Function(id) => func.function_address(id),
            Symbol::Global(id) => func.global_address(id),
        };
        return Some((address, relocation.addend));
    }
    let bytes = global.bytes.get(start as usize..).unwrap_or_default().iter().take(size as usize);
    Some((func.constant(ty, bytes.rev().fold(0, |bits, &byte| bits << 8 | u128::from(byte))), 0))
}

impl Simplifier<'_> {
    pub(super) fn save_memory(&mut self) {
        self.memory.at_end[self.block.index()] = self.memory.current;
    }

    pub(super) fn merge_memory(&mut self, pending: &[EdgeId]) {
        let mut states = self.arrivals[self.block.index()]
            .iter()
            .map(|arrival| self.memory.at_end[arrival.edge.from.index()]);
        let first = states.next();
        let differing = |state: [Version; CLASS_COUNT]| {
            (0..CLASS_COUNT).fold(0, |classes, class| {
                classes | u8::from(first.is_some_and(|first| first[class] != state[class])) << class
            })
        };
        let mut changed = states.map(differing).fold(0, |all, classes| all | classes);
        if first.is_none() || !pending.iter().all(|edge| self.flow.tree().dominates(self.block, edge.from)) {
            changed = u8::MAX;
        } else if !pending.is_empty() {
            changed |= self.classes_written_in_loop();
        }
        self.memory.current = first.unwrap_or_default();
        self.memory.write(changed, None);
    }

    fn classes_written_in_loop(&mut self) -> u8 {
        let loops = self.flow.loops();
        let written = self.memory.written_in_loops.get_or_insert_with(|| {
            let mut written = vec![0; loops.loops().len()];
            for (&block, within) in
                loops.order().iter().filter_map(|block| Some((block, loops.innermost(*block)?)))
            {
                let classes = self
                    .func
                    .insts(block)
                    .iter()
                    .map(|&inst| classes_written_by(self.func, self.module, inst));
                written[within.index()] |= classes.fold(0, |all, classes| all | classes);
            }
            for (inner, outer) in loops.loops().filter_map(|inner| Some((inner, loops.parent(inner)?))) {
                written[outer.index()] |= written[inner.index()];
            }
            written
        });
        loops.innermost(self.block).map_or(u8::MAX, |within| written[within.index()])
    }

    /// Handles any instruction that is not pure.
    pub(super) fn visit_effect(&mut self, inst: Inst) {
        self.raise_alignment(inst);
        let args = self.func.args(inst);
        let is_needless = match self.func.op(inst) {
            Op::Load(access) if !access.volatile => return self.visit_load(inst),
            Op::Store(access) if !access.volatile => {
                self.func.is_undef(args[1]) || self.is_already_there(args[0], args[1])
            }
            Op::MemSet(access) if !access.volatile => self.func.as_const(args[2]) == Some(0),
            Op::MemCopy(transfer) | Op::MemMove(transfer) if !transfer.volatile => {
                self.func.as_const(args[2]) == Some(0) || args[0] == args[1]
            }
            Op::CallIndirect => {
                self.make_direct(inst);
                false
            }
            _ => false,
        };
        if is_needless {
            return self.note(Changed::Code);
        }
        if let Some(location) = Location::written_by(self.func, self.module, inst) {
            let value = matches!(self.func.op(inst), Op::Store(_)).then(|| self.func.args(inst)[1]);
            self.memory.write(location.classes_written(), Some((location, value)));
        } else if self.func.op(inst).effects().writes {
            self.memory.write(u8::MAX, None);
        }
        self.keep(inst);
    }

    fn raise_alignment(&mut self, inst: Inst) {
        let mut op = self.func.op(inst);
        let raise = |align: &mut Align, operand: usize| {
            let known = Align::new(1 << self.fact(self.func.args(inst)[operand]).trailing_zeros().min(4));
            *align = known.map_or(*align, |known| known.max(*align));
        };
        match &mut op {
            Op::Load(access) | Op::Store(access) | Op::MemSet(access) => raise(&mut access.align, 0),
            Op::MemCopy(transfer) | Op::MemMove(transfer) => {
                raise(&mut transfer.to, 0);
                raise(&mut transfer.from, 1);
            }
            _ => return,
        }
        self.func.set_op(inst, op);
    }

    fn make_direct(&mut self, inst: Inst) {
        let Def::Function(callee) = self.func.def(self.func.args(inst)[0]) else { return };
        if crate::devirtualise::can_call(self.func, inst, &self.module.functions[callee].header) {
            let args = self.func.args(inst)[1..].to_vec();
            self.func.set_op(inst, Op::Call(callee));
            self.func.set_args(inst, &args);
            self.note(Changed::Code);
        }
    }

    fn load_expression(location: &Location, ty: Type, version: Version) -> Option<Expression> {
        let op = Op::Load(warpsmith_ir::Access::plain(Align::ONE));
        Some(Expression {
            op,
            ty,
            args: [location.base.as_u32(), i32::try_from(location.offset).ok()? as u32, version],
        })
    }

    fn is_already_there(&self, pointer: Value, value: Value) -> bool {
        let ty = self.func.ty(value);
        if !self
            .func
            .defined_by(value)
            .is_some_and(|(op, [from])| matches!(op, Op::Load(_)) && from == pointer)
            || !ty.bits().is_multiple_of(8)
        {
            return false;
        }
        let location = Location::new(self.func, self.module, pointer, ty.bytes());
        let key = Self::load_expression(&location, ty, self.memory.last_write(&location).0);
        // Lifetime markers make no version, though they clear a slot.
        !location.may_be_in_slot(self.func)
            && key.and_then(|key| self.numbers.get(&key)).is_some_and(|&(loaded, _)| loaded == value)
    }

    fn visit_load(&mut self, inst: Inst) {
        let (pointer, result) = (self.func.args(inst)[0], self.func.result(inst));
        let ty = self.func.ty(result);
        let location = Location::new(self.func, self.module, pointer, ty.bytes());
        if let Some((base, addend)) =
            load_constant(self.func, self.module, (location.base, location.offset), ty)
        {
            let offset = self.func.constant(Type::I64, addend as u128);
            let value = if addend == 0 {
                base
            } else {
                self.emit(Op::PtrAdd, warpsmith_ir::Flags::NONE, &[base, offset], ty)
            };
            return self.replace(result, value);
        }
        let (version, write) = self.memory.last_write(&location);
        if let Some(value) = write.and_then(|write| self.part_of_stored(write, &location, ty)) {
            return self.replace(result, value);
        }
        if let Some(key) = Self::load_expression(&location, ty, version) {
            let earlier = self.numbers.entry(key).or_insert((result, self.block));
            let promises_no_more = self.func.flags(inst).contains(self.func.flags_of(earlier.0));
            if earlier.0 != result && promises_no_more && self.flow.tree().dominates(earlier.1, self.block) {
                let value = earlier.0;
                return self.replace(result, value);
            }
            *earlier = (result, self.block);
        }
        let fact = self.facts.of_result(self.func, self.func.op(inst), self.func.flags(inst), &[pointer], ty);
        self.facts.define(result, fact);
        self.keep(inst);
    }

    /// What a load of `location` gives, if `write` stored all of it.
    fn part_of_stored(&mut self, write: Write, location: &Location, ty: Type) -> Option<Value> {
        let (mut value, skip) = (self.func.resolve(write.value?), write.location.offset_of(location)?);
        let stored = self.func.ty(value);
        if stored == ty {
            return Some(value);
        } else if stored.is_ptr() || ty.is_ptr() || skip * 8 >= stored.bits() {
            return None;
        }
        if stored.is_float() {
            value = self.cast(CastOp::Bitcast, value, int_of_bytes(stored.bytes()));
        }
        let shifted = self.binary_const(BinaryOp::LShr, value, (8 * skip).into());
        let bits = self.resize(shifted, Type::int(ty.bits())?);
        Some(if ty.is_float() { self.cast(CastOp::Bitcast, bits, ty) } else { bits })
    }
}
