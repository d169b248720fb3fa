//! Checks operands against the types that an instruction gives them, and finds their slots.

use super::slots::bank_of;
use super::{Decoder, convert};
use crate::lanes::{Registers, Value, dense};
use crate::memory::{self, LOCAL_BASE, MAX_SHARED_VARIABLES, MAX_STATIC_SHARED_BYTES, Memory, PARAM_BASE};
use crate::program::{Action, Bank, Flow, FlowKind, Guard, Op, Preset, Role, SharedVariable, Slot};
use crate::syntax::{Operand, Parsed, Space, Symbol, Type};

impl Decoder<'_> {
    /// The declared type of a register, or `None` for another operand.
    pub(super) fn register_type(&self, operand: &Operand) -> Option<Type> {
        let &Operand::Register(register) = operand else { return None };
        Some(self.function.registers[register].ty)
    }

    fn sized_register(&mut self, register: usize, ty: Type) -> Parsed<Slot> {
        let declared = &self.function.registers[register];
        let describe =
            |ty: Type| if ty == Type::Pred { "a predicate".into() } else { format!("{} bits", ty.bits()) };
        if declared.ty.bits() != ty.bits() {
            let (name, found, wanted) = (&declared.name, describe(declared.ty), describe(ty));
            return Err(self.error(format!("`{name}` holds {found}, where {wanted} must go")));
        }
        Ok(self.register(register, 0))
    }

    pub(super) fn destination(&mut self, operand: &Operand, ty: Type) -> Parsed<Slot> {
        match operand {
            &Operand::Register(register) => self.sized_register(register, ty),
            Operand::Sink => Ok(self.scratch(bank_of(ty))),
            Operand::Name(name) => Err(self.error(format!("`{name}` is not a declared register"))),
            _ => Err(self.error("the destination must be a register")),
        }
    }

    pub(super) fn source(&mut self, operand: &Operand, ty: Type) -> Parsed<Slot> {
        let bank = bank_of(ty);
        match *operand {
            Operand::Register(register) => self.sized_register(register, ty),
            Operand::Not(register) if ty == Type::Pred => {
                let predicate = self.sized_register(register, ty)?;
                Ok(self.compute(super::bits::predicate_logic(), &[predicate; 3], !0xF0))
            }
            Operand::Literal(literal) => {
                let bits =
                    literal.bits(ty).ok_or_else(|| self.error("a number does not fit its operand's type"))?;
                Ok(self.constant(bank, bits))
            }
            Operand::Own(..) | Operand::Variable(..) if ty.bits() >= 32 => {
                let (address, space) = self.variable_address(operand)?;
                match (bank, space) {
                    (Bank::Wide, _) => Ok(address),
                    (_, Space::Global | Space::Const) => Err(self.error("this address needs 64 bits")),
                    _ => Ok(self.compute(convert::truncate(), &[address], 0)),
                }
            }
            Operand::Name(ref name) => {
                if let Some(slot) = self.special_register(name, ty) {
                    return slot;
                }
                match self.unit.symbols.get(name) {
                    Some(&Symbol::Function(index)) if bank == Bank::Wide => {
                        if !self.unit.functions[index].is_kernel {
                            self.reach(index);
                        }
                        Ok(self.constant(bank, memory::function_address(index)))
                    }
                    Some(_) => Err(self.error(format!("`{name}` cannot be used here"))),
                    _ if name.starts_with('%') => Err(self.error(format!(
                        "`{name}` is neither declared nor a special register that the simulator supports"
                    ))),
                    _ => Err(self.error(format!("`{name}` is not declared"))),
                }
            }
            _ => Err(self.error("expected a register or a number")),
        }
    }

    /// Like [`Self::source`], for `st` and `cvt`, which take the low bits of a wider register.
    pub(super) fn loose_source(&mut self, operand: &Operand, ty: Type) -> Parsed<Slot> {
        let held =
            self.register_type(operand).filter(|held| (ty.bits()..=64).contains(&held.bits())).unwrap_or(ty);
        let slot = self.source(operand, held)?;
        Ok(if bank_of(held) == bank_of(ty) { slot } else { self.compute(convert::truncate(), &[slot], 0) })
    }

    /// Like [`Self::destination`], for `ld` and `cvt`, which extend into a wider register. Returns the
    /// slot for the `ty` value and the register's own, to be passed to [`Self::widen`] afterwards.
    pub(super) fn loose_destination(&mut self, operand: &Operand, ty: Type) -> Parsed<(Slot, Option<Slot>)> {
        let held =
            self.register_type(operand).filter(|held| (ty.bits()..=64).contains(&held.bits())).unwrap_or(ty);
        let slot = self.destination(operand, held)?;
        Ok(if bank_of(held) == bank_of(ty) { (slot, None) } else { (self.scratch(Bank::Narrow), Some(slot)) })
    }

    pub(super) fn widen(&mut self, (narrow, wide): (Slot, Option<Slot>), ty: Type) {
        if let Some(wide) = wide {
            self.emit(convert::extend(ty.is_signed()), &[wide, narrow]);
        }
    }

    pub(super) fn guard_of(&mut self, operand: &Operand) -> Parsed<Guard> {
        match *operand {
            Operand::Register(register) => {
                Ok(Guard { slot: self.sized_register(register, Type::Pred)?, invert: 0 })
            }
            Operand::Not(register) => {
                Ok(Guard { slot: self.sized_register(register, Type::Pred)?, invert: !0 })
            }
            _ => Err(self.error("the guard must be a declared predicate")),
        }
    }

    /// A wide slot with a variable's address in its own state space, and that space.
    pub(super) fn variable_address(&mut self, operand: &Operand) -> Parsed<(Slot, Space)> {
        let (address, offset, space) = match *operand {
            Operand::Own(index, offset) => match self.body.frame_offsets[index] {
                Some(start) if self.function.is_kernel => {
                    (LOCAL_BASE + u64::from(start), offset, Space::Local)
                }
                Some(start) => {
                    return Ok((self.frame_address(offset.wrapping_add(start.into())), Space::Local));
                }
                None => match self.kernel_parameter(index) {
                    Some(start) => (PARAM_BASE + u64::from(start), offset, Space::Param),
                    None => return Err(self.error("only an incoming parameter has an address")),
                },
            },
            Operand::Variable(index, offset) => match &self.unit.variables[index] {
                variable if variable.space == Space::Shared => {
                    (self.shared_address(index)?, offset, Space::Shared)
                }
                variable if variable.is_extern => {
                    return Err(self.error(format!("`{}` is `.extern` and has no definition", variable.name)));
                }
                variable => {
                    return Ok((self.preset(Bank::Wide, Preset::Variable(index, offset)), variable.space));
                }
            },
            _ => unreachable!("the caller has matched a variable"),
        };
        let address = address.wrapping_add_signed(offset);
        Ok(match operand {
            &Operand::Variable(index, _) if self.unit.variables[index].is_extern => {
                (self.preset(Bank::Wide, Preset::DynamicShared(address)), space)
            }
            _ => (self.constant(Bank::Wide, address), space),
        })
    }

    pub(super) fn frame_address(&mut self, offset: i64) -> Slot {
        fn run(
            registers: &mut Registers,
            memory: &mut Memory<'_>,
            op: &Op,
            mask: u32,
        ) -> crate::error::Running {
            let address = (LOCAL_BASE + u64::from(memory.frame.start)).wrapping_add(op.immediate);
            u64::write(registers, op.slots[0], mask | op.spare_lanes, &[address; 32]);
            Ok(())
        }
        let slot = self.scratch(Bank::Wide);
        self.push(
            Op { immediate: offset as u64, spare_lanes: !0, ..self.op(Action::Access(run), &[slot]) },
            Flow::new(FlowKind::Plain, [Role::Write(Bank::Wide)]),
            1,
        );
        slot
    }

    /// Gives a shared variable its place at its first use. All `.extern` ones name the dynamic part,
    /// whose offset is known only at the end; here it is taken as 0.
    fn shared_address(&mut self, index: usize) -> Parsed<u64> {
        let variable = &self.unit.variables[index];
        let key = (!variable.is_extern).then_some(index);
        let position = self.shared.iter().position(|&known| known == key).unwrap_or(self.shared.len());
        if position == self.shared.len() {
            let start = u64::from(self.program.static_shared_bytes).next_multiple_of(variable.align_bytes);
            let end = start + variable.size_bytes;
            if key.is_some() && end > MAX_STATIC_SHARED_BYTES.into() {
                let limit = MAX_STATIC_SHARED_BYTES;
                return Err(variable
                    .at
                    .error(format!("static shared memory is past a GPU's limit of {limit} bytes")));
            }
            if position == MAX_SHARED_VARIABLES {
                return Err(variable
                    .at
                    .error(format!("the simulator's limit is {position} shared variables")));
            }
            let (name, bytes) = match key {
                Some(_) => (format!("shared variable `{}`", variable.name), Some(start as u32..end as u32)),
                None => ("dynamic shared memory".to_owned(), None),
            };
            self.program.static_shared_bytes =
                bytes.as_ref().map_or(self.program.static_shared_bytes, |it| it.end);
            self.program.shared_variables.push(SharedVariable { name, bytes });
            self.shared.push(key);
        }
        let start = self.program.shared_variables[position].bytes.as_ref().map_or(0, |bytes| bytes.start);
        Ok(memory::shared_address(position, start))
    }

    pub(super) fn place_dynamic_shared(&mut self) {
        if self.shared.contains(&None) {
            let dynamic = self.unit.variables.iter().filter(|it| it.space == Space::Shared && it.is_extern);
            let align = dynamic.map(|variable| variable.align_bytes as u32).fold(4, u32::max);
            self.program.static_shared_bytes = self.program.static_shared_bytes.next_multiple_of(align);
        }
    }

    pub(super) fn copy(&mut self, bank: Bank, to: Slot, from: Slot) {
        match bank {
            Bank::Predicate => self.emit_with(super::bits::predicate_logic(), &[to, from, from, from], 0xF0),
            Bank::Narrow => self.emit(dense!(|a: u32| -> u32 { a }), &[to, from]),
            Bank::Wide => self.emit(dense!(|a: u64| -> u64 { a }), &[to, from]),
        }
    }
}
