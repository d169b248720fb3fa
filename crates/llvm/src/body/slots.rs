//! Allocas become slots, and debug information says which variable each one holds.

use super::{Body, Flow, Local};
use crate::cursor::to_text;
use crate::error::Result;
use crate::signature::Parameter;
use crate::types::{TypeId, address_space};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::smallvec;
use warpsmith_ir::{
    Align, Block, Def, EntityRef, FuncId, Function, Loc, Module, Op, Origin, Slot, SlotData, Type, Value,
    VariableData,
};

/// What `#[kernel]` puts before the names of its entry point's parameters.
const ENTRY_PARAMETER_PREFIX: &[u8] = b"__warpsmith_";

/// What is learnt about a function's slots while its blocks are read.
#[derive(Default)]
pub(super) struct SlotNotes {
    drops_spills: bool,
    pub(super) has_spills: bool,
    /// Something other than a store used a spill slot, so the function has to be read again, keeping them.
    pub(super) spill_was_read: bool,
    /// A marker names memory that is not plainly one slot, so none of the markers can be trusted.
    has_unknown_lifetime: bool,
    /// Allocas outside the entry block, with their places in the text.
    late: Vec<(Slot, Block, usize)>,
}

impl SlotNotes {
    pub(super) fn new(drops_spills: bool) -> Self {
        Self { drops_spills, ..Self::default() }
    }
}

impl<'a> Body<'_, 'a> {
    pub(super) fn alloca(&mut self, name: &[u8]) -> Result<Flow> {
        // rustc numbers repeated names: `x.dbg.spill`, `x.dbg.spill3`.
        let digits = name.iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
        if self.slots.drops_spills && name[..name.len() - digits].ends_with(b".dbg.spill") {
            self.slots.has_spills = true;
            self.skip_instruction();
            return Ok(Flow::Spill);
        }
        let ty = self.parse_type()?;
        let (mut size_bytes, mut align) =
            (self.types().size(ty, &self.start)?, self.types().layout(ty).align);

        while self.cursor.peek() == b',' && self.cursor.at(self.cursor.position + 1).peek() != b'!' {
            self.cursor.eat(b',');
            if self.cursor.eat_word("align") {
                align = crate::global::parse_align(&mut self.cursor)?;
            } else if self.cursor.peek_word() == b"addrspace" {
                address_space(&mut self.cursor)?;
            } else {
                let (_, count) = self.typed_scalar(Type::is_int, "a number of elements")?;
                let variable = || self.start.unsupported("an `alloca` whose size is known only at run time");
                let count = self.func.as_const(count).ok_or_else(variable)?;
                size_bytes = size_bytes.saturating_mul(count.try_into().unwrap_or(u64::MAX));
            }
        }
        self.tail()?;
        let size_bytes =
            size_bytes.try_into().map_err(|_| self.start.unsupported("a variable of 4 GiB or more"))?;
        let loc =
            if self.has_debug_info { Loc::NONE } else { self.reader.text_loc(&self.start, self.source_name) };
        // rustc calls its temporaries `_7` or `7`.
        let is_temporary = self.has_debug_info || digits + usize::from(name.starts_with(b"_")) == name.len();
        let slot = self.create_slot(size_bytes, align, name, is_temporary, loc);
        if self.block != Block::ENTRY {
            self.slots.late.push((slot, self.block, self.start.position));
        }
        Ok(Flow::Value(TypeId::PTR, smallvec![self.func.slot_address(slot)]))
    }

    pub(super) fn create_slot(
        &mut self,
        size_bytes: u32,
        align: Align,
        name: &[u8],
        temporary: bool,
        loc: Loc,
    ) -> Slot {
        let mut variable = VariableData::new(to_text(name));
        variable.temporary = temporary;
        let mut data = SlotData::new(size_bytes, align);
        (data.variable, data.loc) = (Some(self.reader.module.source.variables.push(variable)), loc);
        self.func.create_slot(data)
    }

    /// Gives the function its own copy of a parameter that is passed by value.
    pub(super) fn copy_parameter(&mut self, parameter: &Parameter, pointer: Value, size_bytes: u32) -> Value {
        let (align, name) = (parameter.promises.align, parameter.name);
        let name = name.strip_prefix(ENTRY_PARAMETER_PREFIX).unwrap_or(name);
        let slot = self.create_slot(size_bytes, align, name, false, self.func.header.loc);
        let address = self.func.slot_address(slot);
        self.build().copy((address, align), (pointer, align), size_bytes.into());
        address
    }

    /// Takes a `%name` if it is an address in a spill slot.
    #[inline]
    pub(super) fn eat_spill(&mut self) -> bool {
        let mut after = self.cursor;
        let found = self.slots.has_spills
            && after.peek() == b'%'
            && after
                .name(b'%')
                .is_ok_and(|name| self.locals.get(name).is_some_and(|local| local.start == Local::SPILL));
        if found {
            self.cursor = after;
        }
        found
    }

    /// `llvm.lifetime.start` or `llvm.lifetime.end`. Before LLVM 22 a size came first.
    pub(super) fn lifetime_marker(&mut self, is_start: bool, args: &[Value]) {
        let covers = |slot| match *args {
            [size, _] => {
                self.func.as_const(size).is_some_and(|size| size >= self.func.slot(slot).size_bytes.into())
            }
            _ => true,
        };
        match args.last().map(|&pointer| self.func.def(pointer)) {
            Some(Def::Slot(slot)) if covers(slot) => {
                self.build().inst(
                    if is_start { Op::LifetimeStart(slot) } else { Op::LifetimeEnd(slot) },
                    &[],
                    &[],
                );
            }
            Some(Def::Undef) => {}
            _ => self.slots.has_unknown_lifetime = true,
        }
    }

    /// A line such as `#dbg_declare(ptr %x, !12, !DIExpression(), !15)`.
    pub(super) fn debug_record(&mut self) -> Result<()> {
        if self.cursor.eat_word("#dbg_declare") {
            self.declare_variable();
        } else if !self.cursor.rest().starts_with(b"#dbg_") {
            return Err(self.cursor.expected("an instruction"));
        }
        self.skip_instruction();
        Ok(())
    }

    /// Reads the arguments of `#dbg_declare` or of `llvm.dbg.declare`, leaving the cursor anywhere among them.
    pub(super) fn declare_variable(&mut self) -> Option<()> {
        let next_node = |body: &mut Self| {
            body.cursor.eat(b',').then(|| body.cursor.eat_word("metadata"))?;
            body.cursor.eat(b'!').then_some(())
        };
        self.cursor.eat(b'(');
        self.cursor.eat_word("metadata");
        self.parse_type().ok()?;
        let local = *self.locals.get(self.cursor.name(b'%').ok()?).filter(|local| local.count == 1)?;
        let address = self.pool[local.start as usize];
        next_node(self)?;
        let variable = self.cursor.number().ok()?;
        next_node(self)?;
        (self.cursor.eat_word("DIExpression") && self.cursor.eat(b'(')).then_some(())?;
        let mut offset_bits = 0;
        if self.cursor.eat_word("DW_OP_LLVM_fragment") && self.cursor.eat(b',') {
            offset_bits = self.cursor.number().ok()?;
            self.cursor.eat(b',');
            self.cursor.number().ok()?;
        }
        // With any other operation, the address is not that of the variable.
        self.cursor.eat(b')').then_some(())?;
        match next_node(self).and_then(|()| self.cursor.number().ok()) {
            Some(location) => self.loc = self.reader.debug_loc(self.cursor.unit, location),
            None => self.locate_unparsed(),
        }
        let mut declared = SlotData::new(0, Align::ONE);
        declared.variable_offset = (offset_bits / 8).try_into().ok()?;
        declared.loc = Some(self.loc).filter(|&loc| loc != Loc::NONE)?;
        let parameter = self.func.params(Block::ENTRY).iter().position(|&param| param == address);
        let holder = match self.func.def(address) {
            Def::Slot(slot) => Some(*self.func.slot(slot)),
            _ => self.reader.parameter_variables.get(&(self.id, parameter?)).copied(),
        };
        if holder.is_some_and(|holder| {
            rank(&self.reader.module, &holder) <= origin(&self.reader.module, declared.loc)
        }) {
            return None;
        }
        declared.variable = Some(self.reader.debug_variable(self.cursor.unit, variable)?);
        match self.func.def(address) {
            Def::Slot(slot) => adopt(self.func.slot_mut(slot), &declared),
            _ => _ = self.reader.parameter_variables.insert((self.id, parameter?), declared),
        }
        Some(())
    }

    pub(super) fn finish_slots(&mut self) -> Result<()> {
        if self.slots.has_unknown_lifetime {
            for block in self.func.blocks() {
                self.func.retain_insts(block, |func, inst| {
                    !matches!(func.op(inst), Op::LifetimeStart(_) | Op::LifetimeEnd(_))
                });
            }
        }
        if self.has_debug_info {
            locate_temporaries(&mut self.func);
        }
        match first_reallocated(&self.func, &self.slots.late) {
            Some(position) => Err(self.start.at(position).error(
                "this `alloca` is in a loop and its address may outlive an iteration; move it to the entry block",
            )),
            None => Ok(()),
        }
    }
}

/// How far from the user the code at `loc` is.
fn origin(module: &Module, loc: Loc) -> u8 {
    module
        .source
        .frames(loc)
        .next()
        .map_or(Origin::Library, |position| module.source.files[position.file].origin) as u8
}

/// Several variables can share a slot. The first of the lowest rank names it.
fn rank(module: &Module, slot: &SlotData) -> u8 {
    let is_named = slot.variable.is_some_and(|variable| !module.source.variables[variable].temporary);
    if is_named { origin(module, slot.loc) } else { u8::MAX }
}

fn adopt(slot: &mut SlotData, declared: &SlotData) {
    (slot.variable, slot.variable_offset, slot.loc) =
        (declared.variable, declared.variable_offset, declared.loc);
}

/// A slot with no declaration is where it is first used.
fn locate_temporaries(func: &mut Function) {
    let mut locs: Vec<Loc> = func.slots().map(|slot| func.slot(slot).loc).collect();
    if !locs.contains(&Loc::NONE) {
        return;
    }
    for &inst in func.blocks().flat_map(|block| func.insts(block)) {
        let marked = if let Op::LifetimeStart(slot) = func.op(inst) { Some(Def::Slot(slot)) } else { None };
        for def in func.args(inst).iter().map(|&arg| func.def(arg)).chain(marked) {
            if let Def::Slot(slot) = def
                && locs[slot.index()] == Loc::NONE
            {
                locs[slot.index()] = func.loc(inst);
            }
        }
    }
    for (slot, loc) in func.slots().zip(locs) {
        func.slot_mut(slot).loc = if loc == Loc::NONE { func.header.loc } else { loc };
    }
}

/// An `alloca` that runs again gives new memory, where a slot gives the same. That shows only if an old address
/// is kept, so this finds one that is in a cycle and whose address is stored or carried along an edge.
fn first_reallocated(func: &Function, late: &[(Slot, Block, usize)]) -> Option<usize> {
    if late.is_empty() {
        return None;
    }
    let slot_of = |mut value| {
        while let Some(inst) = func.def_inst(value).filter(|&inst| func.op(inst) == Op::PtrAdd) {
            value = func.args(inst)[0];
        }
        if let Def::Slot(slot) = func.def(value) { Some(slot) } else { None }
    };
    let mut kept = FxHashSet::default();
    for block in func.blocks() {
        for &inst in func.insts(block) {
            let skipped = match func.op(inst) {
                Op::Store(_) => 1,
                Op::Load(_) | Op::PtrAdd | Op::MemCopy(_) | Op::MemMove(_) | Op::MemSet(_) | Op::Call(_) => {
                    continue;
                }
                _ => 0,
            };
            kept.extend(func.args(inst)[skipped..].iter().filter_map(|&arg| slot_of(arg)));
        }
        kept.extend(func.terminator(block).uses().filter_map(slot_of));
    }
    let is_in_cycle = |start: Block| {
        let (mut seen, mut pending) = (FxHashSet::default(), vec![start]);
        while let Some(block) = pending.pop() {
            pending.extend(
                func.edges(block).iter().map(|edge| edge.target).filter(|&target| seen.insert(target)),
            );
        }
        seen.contains(&start)
    };
    late.iter().find(|(slot, block, _)| kept.contains(slot) && is_in_cycle(*block)).map(|late| late.2)
}

/// rustc passes a large argument or result as the address of one of the caller's temporaries, and only the callee
/// has a name for it. This gives the temporary that name.
pub(crate) fn name_argument_slots(module: &mut Module, variables: &FxHashMap<(FuncId, usize), SlotData>) {
    if variables.is_empty() {
        return;
    }
    for id in module.functions.keys() {
        let func = &module.functions[id];
        let mut renames = Vec::new();
        for &inst in func.blocks().flat_map(|block| func.insts(block)) {
            let Op::Call(callee) = func.op(inst) else { continue };
            for (index, &arg) in func.args(inst).iter().enumerate() {
                if let (Def::Slot(slot), Some(declared)) = (func.def(arg), variables.get(&(callee, index)))
                    && rank(module, declared) == Origin::User as u8
                    && rank(module, func.slot(slot)) == u8::MAX
                {
                    renames.push((slot, *declared, func.loc(inst)));
                }
            }
        }
        // In reverse, so that the first call wins.
        for (slot, mut declared, call) in renames.into_iter().rev() {
            declared.loc = module.source.inlined(declared.loc, call);
            adopt(module.functions[id].slot_mut(slot), &declared);
        }
    }
}
