//! The `.param` space and the passing of arguments.
//!
//! As on a GPU, arguments travel in registers and cost no memory traffic: a `.param` variable is a
//! run of narrow slots. Only one whose address is taken is copied to the frame.

use super::slots::bank_of;
use super::{Decoder, bits, convert};
use crate::program::{Bank, Preset, Slot, Words};
use crate::syntax::{Operand, Parsed, Space, Type};

/// Each word of an argument takes a slot, so this bounds what one declaration can ask for.
const MAX_PARAM_BYTES: u64 = 1 << 20;

impl Decoder<'_> {
    /// The offset of one of the function's variables among the kernel's parameters.
    pub(super) fn kernel_parameter(&self, variable: usize) -> Option<u32> {
        // A kernel's parameters are its first variables.
        let parameter = self.kernel_parameters.get(variable).filter(|_| self.function.is_kernel)?;
        Some(parameter.offset_bytes as u32)
    }

    /// For each of the function's variables, whether it is a parameter that needs a copy in the frame.
    pub(super) fn addressed_parameters(&self) -> Vec<bool> {
        let function = self.function;
        let mut is_mentioned = vec![false; function.variables.len()];
        let takes_address = |opcode: &str| !opcode.starts_with("call") && !opcode.contains(".param");
        for instruction in function.instructions.iter().filter(|it| takes_address(&it.opcode)) {
            for operand in &instruction.operands {
                operand.each_leaf(&mut |leaf| {
                    if let &Operand::Own(variable, _) = leaf {
                        is_mentioned[variable] = true;
                    }
                });
            }
        }
        let mut is_addressed = vec![false; function.variables.len()];
        for param in function.params.iter().filter(|_| !function.is_kernel) {
            if let &Operand::Own(variable, _) = param {
                is_addressed[variable] = is_mentioned[variable];
            }
        }
        is_addressed
    }

    fn words_of(&mut self, variable: usize) -> Parsed<&[Slot]> {
        let declared = &self.function.variables[variable];
        if declared.space != Space::Param || self.kernel_parameter(variable).is_some() {
            return Err(self.error(format!("`{}` is no `.param` variable of a call", declared.name)));
        }
        if declared.size_bytes > MAX_PARAM_BYTES {
            return Err(declared.at.error("this parameter is past the simulator's limit of 1 MiB"));
        }
        if !self.body.param_words.contains_key(&variable) {
            let words = (0..declared.size_bytes.div_ceil(4)).map(|_| self.lasting(Bank::Narrow)).collect();
            self.body.param_words.insert(variable, words);
        }
        Ok(&self.body.param_words[&variable])
    }

    /// The slots through which these parameters, results or a call's results are passed.
    pub(super) fn signature_words(&mut self, operands: &[Operand]) -> Parsed<Words> {
        let mut words = Words::default();
        for operand in operands {
            let size_bytes = match (operand, self.register_type(operand)) {
                (&Operand::Own(variable, 0), _) => {
                    words.slots.extend(self.words_of(variable)?);
                    self.function.variables[variable].size_bytes as u32
                }
                (_, Some(ty)) if (8..=64).contains(&ty.bits()) => {
                    words.slots.extend((0..ty.bytes().div_ceil(4)).map(|_| self.lasting(Bank::Narrow)));
                    ty.bytes()
                }
                _ => return Err(self.error("calls pass `.param` variables and registers of 8 to 64 bits")),
            };
            words.sizes_bytes.push(size_bytes);
        }
        Ok(words)
    }

    /// Emits the function's prologue, and returns where callers put its arguments.
    pub(super) fn receive_arguments(&mut self) -> Parsed<Words> {
        let function = self.function;
        if function.is_kernel {
            return Ok(Words::default());
        }
        let words = self.signature_words(&function.params)?;
        self.unpack_registers(&function.params, &words)?;
        for param in &function.params {
            let &Operand::Own(variable, _) = param else { continue };
            let Some(start) = self.body.frame_offsets[variable] else { continue };
            let address = self.frame_address(start.into());
            for (offset, word) in (0..).step_by(4).zip(self.words_of(variable)?.to_vec()) {
                self.store_local_word(address, offset, word);
            }
        }
        Ok(words)
    }

    /// Moves values from `words` into those of `operands` that are registers.
    pub(super) fn unpack_registers(&mut self, operands: &[Operand], words: &Words) -> Parsed {
        for (operand, slots) in operands.iter().zip(words.values()) {
            let Some(ty) = self.register_type(operand) else { continue };
            let register = self.destination(operand, ty)?;
            match *slots {
                [low, high] => self.emit(convert::join_words(), &[register, low, high]),
                _ => self.copy(Bank::Narrow, register, slots[0]),
            }
        }
        Ok(())
    }

    /// The reverse, for the results of the function at hand.
    pub(super) fn pack_results(&mut self) -> Parsed {
        let words = self.body.results.clone();
        for (operand, slots) in self.function.results.iter().zip(words.values()) {
            let Some(ty) = self.register_type(operand) else { continue };
            let register = self.source(operand, ty)?;
            self.split_into(slots, register);
        }
        Ok(())
    }

    fn split_into(&mut self, words: &[Slot], value: Slot) {
        if let [low, high] = *words {
            self.emit(convert::truncate(), &[low, value]);
            self.emit(convert::high_word(), &[high, value]);
        } else {
            self.copy(Bank::Narrow, words[0], value);
        }
    }

    /// A call's arguments. A number takes its type from `types`, the callee's or the prototype's.
    pub(super) fn argument_words(&mut self, operands: &[Operand], types: &[Type]) -> Parsed<Words> {
        let mut words = Words::default();
        for (index, operand) in operands.iter().enumerate() {
            if let &Operand::Own(variable, 0) = operand {
                words.slots.extend(self.words_of(variable)?);
                words.sizes_bytes.push(self.function.variables[variable].size_bytes as u32);
                continue;
            }
            let ty = self
                .register_type(operand)
                .or(types.get(index).copied())
                .filter(|ty| (8..=64).contains(&ty.bits()));
            let ty = ty.ok_or_else(|| self.error(format!("argument {} matches no parameter", index + 1)))?;
            let value = self.source(operand, ty)?;
            if bank_of(ty) == Bank::Wide {
                let halves = [self.scratch(Bank::Narrow), self.scratch(Bank::Narrow)];
                self.split_into(&halves, value);
                words.slots.extend(halves);
            } else {
                words.slots.push(value);
            }
            words.sizes_bytes.push(ty.bytes());
        }
        Ok(words)
    }

    /// The slots that hold a `ty` at `offset` in a `.param` variable, and its bit position in the first.
    fn param_field(&mut self, variable: usize, offset: i64, ty: Type) -> Parsed<(Vec<Slot>, u64)> {
        let (declared, size) = (&self.function.variables[variable], i64::from(ty.bytes()));
        let start = self.kernel_parameter(variable);
        let (name, length) = (&declared.name, declared.size_bytes as i64);
        if offset < 0 || offset > length - size {
            return Err(
                self.error(format!("{size} bytes at offset {offset} are outside `{name}` ({length} bytes)"))
            );
        }
        let byte = (offset + i64::from(start.unwrap_or(0))) as usize;
        if !byte.is_multiple_of(size as usize) {
            return Err(self.error(format!("{size} bytes at offset {offset} of `{name}` are misaligned")));
        }
        let words = byte / 4..(byte + size as usize).div_ceil(4);
        let slots = match start {
            Some(_) => words.map(|word| self.preset(Bank::Narrow, Preset::Parameter(word as u32))).collect(),
            None => self.words_of(variable)?[words].to_vec(),
        };
        Ok((slots, byte as u64 % 4 * 8))
    }

    pub(super) fn load_param(&mut self, variable: usize, offset: i64, ty: Type, to: Slot) -> Parsed {
        let (words, position) = self.param_field(variable, offset, ty)?;
        match words[..] {
            [low, high] => self.emit(convert::join_words(), &[to, low, high]),
            _ => self.extract(to, words[0], position, ty),
        }
        Ok(())
    }

    pub(super) fn store_param(&mut self, variable: usize, offset: i64, ty: Type, from: Slot) -> Parsed {
        if self.kernel_parameter(variable).is_some() {
            return Err(self.error("a kernel's parameters are read-only"));
        }
        let (words, position) = self.param_field(variable, offset, ty)?;
        if ty.bits() >= 32 {
            self.split_into(&words, from);
        } else {
            let [position, length] = [position, ty.bits().into()].map(|it| self.constant(Bank::Narrow, it));
            self.emit(bits::insert_field(), &[words[0], from, words[0], position, length]);
        }
        Ok(())
    }
}
