//! Turns the syntax of a kernel, and of all that it can call, into a [`Program`].
//!
//! Each instruction's handler takes the modifiers that it understands. Any that is left over is an
//! error, so a variant that the simulator lacks cannot run as a different one.

mod access;
mod bits;
mod compare;
mod control;
mod convert;
mod float;
mod function;
mod half;
mod integer;
mod joins;
mod operands;
mod parameters;
mod slots;
mod softfloat;
mod system;
mod unwritten;

use crate::lanes::Routine;
use crate::program::{Action, BlockId, Flow, FlowKind, Guard, Op, Program, Role, Shape, Slot};
use crate::syntax::{Function, Instruction, Operand, Parsed, Position, Symbol, Type, Unit};
use crate::{Parameter, PtxError};

struct Decoder<'a> {
    unit: &'a Unit,
    kernel_parameters: &'a [Parameter],
    program: Program,
    /// The module's indices of the functions found so far, in the order of `program.functions`.
    reached: Vec<usize>,
    pool: slots::Pool,
    /// The module's indices of the variables in `program.shared_variables`; `None` is the dynamic part.
    shared: Vec<Option<usize>>,
    function: &'a Function,
    body: function::Body,
    /// The instruction at hand.
    at: Position,
    opcode: &'a str,
    modifiers: Vec<&'a str>,
    operands: &'a [Operand],
    guard: Guard,
}

pub(crate) fn decode(unit: &Unit, kernel: usize, kernel_parameters: &[Parameter]) -> Parsed<Program> {
    let mut decoder = Decoder {
        unit,
        kernel_parameters,
        // The first two predicates are `ALWAYS` and `CARRY`.
        program: Program { bank_sizes: [2, 0, 0], ..Program::default() },
        reached: Vec::new(),
        pool: slots::Pool::default(),
        shared: Vec::new(),
        function: &unit.functions[kernel],
        body: function::Body::default(),
        at: Position::default(),
        opcode: "",
        modifiers: Vec::new(),
        operands: &[],
        guard: Guard::NONE,
    };
    decoder.reach(kernel);
    while let Some(&next) = decoder.reached.get(decoder.program.functions.len()) {
        decoder.decode_function(&unit.functions[next])?;
    }
    decoder.place_dynamic_shared();
    Ok(decoder.program)
}

impl<'a> Decoder<'a> {
    fn reach(&mut self, function: usize) {
        if self.unit.functions[function].has_body && !self.program.function_ids.contains_key(&function) {
            self.program.function_ids.insert(function, self.reached.len());
            self.reached.push(function);
        }
    }

    /// An indirect call may go to any function whose address is in an initial value.
    fn reach_stored_functions(&mut self) {
        if std::mem::replace(&mut self.pool.has_indirect_calls, true) {
            return;
        }
        for relocation in self.unit.variables.iter().flat_map(|variable| &variable.relocations) {
            if let Some(&Symbol::Function(index)) = self.unit.symbols.get(&relocation.name)
                && !self.unit.functions[index].is_kernel
            {
                self.reach(index);
            }
        }
    }

    fn instruction(&mut self, instruction: &'a Instruction) -> Parsed {
        let mnemonic = instruction.mnemonic();
        let is_float = self.modifiers.last().and_then(|name| Type::named(name)).is_some_and(Type::is_float);
        match mnemonic {
            _ if control::ends_block(mnemonic) => self.control(instruction),
            "mov" => self.mov(),
            "ld" | "ldu" => self.load(),
            "st" => self.store(),
            "atom" | "red" => self.atomic(mnemonic == "atom"),
            "cvta" => self.cvta(),
            "isspacep" => self.isspacep(),
            "membar" | "fence" | "prefetch" | "prefetchu" => self.hint(mnemonic),
            "nanosleep" => self.nanosleep(),
            "activemask" => self.activemask(),
            "cvt" => self.convert(),
            "setp" => self.setp(),
            "set" => self.set(),
            "selp" => self.selp(),
            "slct" => self.slct(),
            "and" | "or" | "xor" | "not" | "cnot" | "lop3" => self.logic(mnemonic),
            "shl" | "shr" | "shf" => self.shift(mnemonic),
            "prmt" => self.permute(),
            "popc" | "clz" | "brev" | "bfind" | "bfe" | "bfi" | "bmsk" | "szext" | "fns" => {
                self.bit_field(mnemonic)
            }
            _ if is_float => self.float(mnemonic),
            _ => self.integer(mnemonic),
        }?;
        match self.modifiers.first() {
            Some(modifier) => Err(self.error(format!("the simulator does not support `.{modifier}` here"))),
            None => Ok(()),
        }
    }

    fn error(&self, message: impl std::fmt::Display) -> PtxError {
        match self.opcode {
            "" => self.at.error(message.to_string()),
            opcode => self.at.error(format!("`{opcode}`: {message}")),
        }
    }

    fn unsupported(&self) -> PtxError {
        self.at.error(format!("the simulator does not support the instruction `{}`", self.opcode))
    }

    /// Takes the first modifier that `recognise` knows.
    fn take<T>(&mut self, recognise: impl Fn(&str) -> Option<T>) -> Option<T> {
        let (index, found) =
            self.modifiers.iter().enumerate().find_map(|(i, name)| Some((i, recognise(name)?)))?;
        self.modifiers.remove(index);
        Some(found)
    }

    fn one_of(&mut self, names: &[&'static str]) -> Option<&'static str> {
        self.take(|name| names.iter().copied().find(|&known| known == name))
    }

    fn flag(&mut self, name: &'static str) -> bool {
        self.one_of(&[name]).is_some()
    }

    fn ty(&mut self) -> Parsed<Type> {
        self.take(Type::named).ok_or_else(|| self.unsupported())
    }

    fn arity(&self, count: usize) -> Parsed<&'a [Operand]> {
        match self.operands.len() {
            found if found == count => Ok(self.operands),
            found => Err(self.error(format!("expected {count} operands, found {found}"))),
        }
    }

    /// Emits `routine` on the instruction's operands, which is all that most instructions need.
    fn apply(&mut self, routine: Option<Routine>) -> Parsed {
        self.apply_with(routine, 0)
    }

    fn apply_with(&mut self, routine: Option<Routine>, immediate: u64) -> Parsed {
        let routine = routine.ok_or_else(|| self.unsupported())?;
        let slots = self.bind(routine.types)?;
        self.emit_with(routine, &slots, immediate);
        Ok(())
    }

    /// The slots of a destination and its sources, which have these types.
    fn bind(&mut self, types: &[Type]) -> Parsed<Vec<Slot>> {
        let operands = self.arity(types.len())?;
        let mut slots = vec![self.destination(&operands[0], types[0])?];
        for (operand, &ty) in operands.iter().zip(types).skip(1) {
            slots.push(self.source(operand, ty)?);
        }
        Ok(slots)
    }

    fn emit(&mut self, routine: Routine, slots: &[Slot]) {
        self.emit_with(routine, slots, 0);
    }

    fn emit_with(&mut self, routine: Routine, slots: &[Slot], immediate: u64) {
        let spare_lanes = self.spare_lanes(slots::bank_of(routine.types[0]), &slots[..1]);
        let op = Op { immediate, spare_lanes, ..self.op(Action::Compute(routine.run), slots) };
        let mut banks = routine.types.iter().map(|&ty| slots::bank_of(ty));
        let roles = banks.next().map(Role::Write).into_iter().chain(banks.map(Role::Read));
        self.push(op, Flow::new(FlowKind::Plain, roles), routine.steps);
    }

    /// Says more about the operation that was emitted last.
    fn refine_flow(&mut self, kind: FlowKind) {
        self.program.flows.last_mut().expect("an operation has been emitted").kind = kind;
    }

    /// Emits `routine` into a slot that lasts until the end of the instruction.
    fn compute(&mut self, routine: Routine, sources: &[Slot], immediate: u64) -> Slot {
        let result = self.scratch(slots::bank_of(routine.types[0]));
        self.emit_with(routine, &[&[result], sources].concat(), immediate);
        result
    }

    fn op(&self, action: Action, used: &[Slot]) -> Op {
        let mut slots = [0; 5];
        slots[..used.len()].copy_from_slice(used);
        let (guard, origin) = (self.guard, self.origin());
        Op { action, slots, guard, spare_lanes: 0, immediate: 0, shape: Shape::default(), origin }
    }

    fn push(&mut self, op: Op, flow: Flow, steps: u32) {
        self.program.flows.push(flow);
        self.program.ops.push(op);
        self.body.steps = self.body.steps.saturating_add(steps);
    }

    fn origin(&self) -> u32 {
        self.program.origins.len() as u32 - 1
    }

    fn next_block(&self) -> BlockId {
        self.program.blocks.len() as BlockId
    }
}
