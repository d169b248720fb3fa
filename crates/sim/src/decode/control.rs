//! The instructions that end a basic block: branches, calls, barriers and warp collectives.

use super::Decoder;
use super::slots::bank_of;
use crate::program::{
    ALWAYS, Bank, Barrier, BlockId, Call, Collective, CollectiveKind, End, Guard, Place, Reduction, Slot,
};
use crate::syntax::{Function, Instruction, Label, Operand, Parsed, Symbol, Type};

pub(super) fn ends_block(mnemonic: &str) -> bool {
    let transfers = matches!(mnemonic, "bra" | "brx" | "call" | "ret" | "exit" | "trap");
    transfers || matches!(mnemonic, "bar" | "barrier" | "shfl" | "vote" | "match" | "redux")
}

fn parameter_types(function: &Function) -> Vec<Type> {
    let ty = |param: &Operand| match *param {
        Operand::Register(register) => Some(function.registers[register].ty),
        Operand::Own(variable, _) => Some(function.variables[variable].ty),
        _ => None,
    };
    function.params.iter().filter_map(ty).collect()
}

impl<'a> Decoder<'a> {
    pub(super) fn control(&mut self, instruction: &Instruction) -> Parsed {
        let (mnemonic, scope) = (instruction.mnemonic(), instruction.scope);
        let guard = std::mem::replace(&mut self.guard, Guard::NONE);
        if matches!(mnemonic, "bra" | "brx" | "call" | "ret") {
            self.flag("uni");
        }
        if mnemonic == "bra" {
            let Operand::Name(label) = &self.arity(1)?[0] else { return Err(self.error("expected a label")) };
            let target = self.code_label(scope, label)?;
            self.end_block(End::Branch(guard, target));
            return Ok(());
        }
        // A guard becomes a branch over the instruction's own block.
        let is_guarded = guard.slot != ALWAYS;
        let branch = self.program.blocks.len();
        if is_guarded {
            self.end_block(End::Continue);
        }
        match mnemonic {
            "ret" | "exit" | "trap" => {
                self.arity(0)?;
                match mnemonic {
                    "ret" => self.finish_with_return(!is_guarded)?,
                    "exit" => self.end_block(End::Exit { counts: !is_guarded }),
                    _ => self.end_block(End::Trap),
                }
            }
            "brx" => self.table(scope)?,
            "call" => self.call(scope)?,
            "bar" if self.flag("warp") => self.collective(mnemonic)?,
            "bar" | "barrier" => self.barrier(mnemonic == "bar")?,
            _ => self.collective(mnemonic)?,
        }
        if is_guarded {
            self.skip_to_here(branch, Guard { invert: !guard.invert, ..guard });
        }
        Ok(())
    }

    pub(super) fn finish_with_return(&mut self, counts: bool) -> Parsed {
        self.pack_results()?;
        self.end_block(End::Return { counts });
        Ok(())
    }

    /// The index of the instruction that a label stands before.
    fn code_label(&self, scope: u32, name: &str) -> Parsed<BlockId> {
        match self.function.label(scope, name) {
            Some(&Label::Code(index)) => Ok(index as BlockId),
            _ => Err(self.error(format!("there is no label `{name}` before an instruction"))),
        }
    }

    fn label_operand(&self, scope: u32, operand: &Operand) -> Option<&'a Label> {
        let Operand::Name(name) = operand else { return None };
        self.function.label(scope, name)
    }

    fn table(&mut self, scope: u32) -> Parsed {
        let (true, [index, list]) = (self.flag("idx"), self.arity(2)?) else {
            return Err(self.unsupported());
        };
        let Some(Label::BranchTargets(names)) = self.label_operand(scope, list) else {
            return Err(self.error("expected the label of a `.branchtargets` list"));
        };
        let targets = names.iter().map(|name| self.code_label(scope, name)).collect::<Parsed<_>>()?;
        let index = self.source(index, Type::U32)?;
        self.end_block(End::Table(index, targets));
        Ok(())
    }

    fn call(&mut self, scope: u32) -> Parsed {
        let (results, rest) = match self.operands {
            [Operand::List(results), rest @ ..] => (&results[..], rest),
            rest => (&[][..], rest),
        };
        let (callee, arguments, hint) = match rest {
            [callee, Operand::List(arguments), hint @ ..] if hint.len() < 2 => (callee, &arguments[..], hint),
            [callee, hint @ ..] if hint.len() < 2 => (callee, &[][..], hint),
            _ => return Err(self.error("expected `(results), function, (arguments)`")),
        };
        let unit = self.unit;
        let function_named = |name: &String| match unit.symbols.get(name) {
            Some(&Symbol::Function(index)) => Some(&unit.functions[index]),
            _ => None,
        };
        if let Operand::Name(name) = callee
            && function_named(name).is_some_and(|function| !function.has_body)
            && let Some(types) = Self::system_call_types(name)
        {
            let (arguments, result_words) =
                (self.argument_words(arguments, types)?, self.signature_words(results)?);
            self.system_call(name, &arguments, &result_words)?;
            return self.unpack_registers(results, &result_words);
        }
        let types = if let Operand::Name(name) = callee {
            let function = function_named(name).filter(|function| function.has_body && !function.is_kernel);
            parameter_types(
                function.ok_or_else(|| {
                    self.error(format!("`{name}` is no `.func` with a body in this module"))
                })?,
            )
        } else {
            self.reach_stored_functions();
            match hint.first().and_then(|hint| self.label_operand(scope, hint)) {
                Some(Label::Prototype(types)) => types.clone(),
                Some(Label::CallTargets(names)) => {
                    function_named(&names[0]).map(parameter_types).unwrap_or_default()
                }
                _ => Vec::new(),
            }
        };
        let target = self.source(callee, Type::U64)?;
        let arguments = self.argument_words(arguments, &types)?;
        let result_words = self.signature_words(results)?;
        self.end_block(End::Call(Box::new(Call { target, arguments, results: result_words.clone() })));
        self.unpack_registers(results, &result_words)
    }

    fn barrier(&mut self, is_bar: bool) -> Parsed {
        self.flag("cta");
        let is_aligned = self.flag("aligned") || is_bar;
        let mode = self.one_of(&["sync", "arrive", "red"]).ok_or_else(|| self.unsupported())?;
        let (mut operands, mut reduction) = (self.operands, None);
        if let ("red", [result, middle @ .., vote]) = (mode, operands) {
            let (kind, ty) = match (self.one_of(&["popc", "and", "or"]), self.ty()?) {
                (Some("popc"), Type::U32) => (Reduction::Count, Type::U32),
                (Some("and"), Type::Pred) => (Reduction::All, Type::Pred),
                (Some("or"), Type::Pred) => (Reduction::Any, Type::Pred),
                _ => return Err(self.unsupported()),
            };
            reduction = Some((kind, self.destination(result, ty)?, self.source(vote, Type::Pred)?));
            operands = middle;
        }
        let (id, threads) = match operands {
            [id] if mode != "arrive" => (id, None),
            [id, threads] => (id, Some(self.source(threads, Type::U32)?)),
            _ => return Err(self.error("expected a barrier's number and a count of threads")),
        };
        let id = self.source(id, Type::U32)?;
        self.end_block(End::Barrier(Barrier { id, threads, waits: mode != "arrive", is_aligned, reduction }));
        Ok(())
    }

    fn collective(&mut self, mnemonic: &str) -> Parsed {
        use CollectiveKind::*;
        let modes = [
            "up", "down", "bfly", "idx", "all", "any", "uni", "ballot", "add", "and", "or", "xor", "min",
            "max",
        ];
        let (is_sync, mode, ty) = (self.flag("sync"), self.one_of(&modes), self.take(Type::named));
        let signed = ty == Some(Type::S32);
        let (kind, value_type, arity) = match (mnemonic, mode.unwrap_or(""), ty.unwrap_or(Type::B8)) {
            _ if !is_sync => return Err(self.unsupported()),
            ("bar", "", Type::B8) => (Sync, Type::B32, 1),
            ("shfl", "up", Type::B32) => (ShuffleUp, Type::B32, 5),
            ("shfl", "down", Type::B32) => (ShuffleDown, Type::B32, 5),
            ("shfl", "bfly", Type::B32) => (ShuffleButterfly, Type::B32, 5),
            ("shfl", "idx", Type::B32) => (ShuffleIndex, Type::B32, 5),
            ("vote", "all", Type::Pred) => (VoteAll, Type::Pred, 3),
            ("vote", "any", Type::Pred) => (VoteAny, Type::Pred, 3),
            ("vote", "uni", Type::Pred) => (VoteUniform, Type::Pred, 3),
            ("vote", "ballot", Type::B32) => (Ballot, Type::Pred, 3),
            ("match", "any", ty @ (Type::B32 | Type::B64)) => (MatchAny, ty, 3),
            ("match", "all", ty @ (Type::B32 | Type::B64)) => (MatchAll, ty, 3),
            ("redux", "add", Type::U32 | Type::S32) => (Sum, Type::B32, 3),
            ("redux", "min", Type::U32 | Type::S32) => (Min { signed }, Type::B32, 3),
            ("redux", "max", Type::U32 | Type::S32) => (Max { signed }, Type::B32, 3),
            ("redux", "and", Type::B32) => (And, Type::B32, 3),
            ("redux", "or", Type::B32) => (Or, Type::B32, 3),
            ("redux", "xor", Type::B32) => (Xor, Type::B32, 3),
            _ => return Err(self.unsupported()),
        };
        let operands = self.arity(arity)?;
        let members = self.source(&operands[arity - 1], Type::B32)?;
        let value = Place { bank: Bank::Narrow, slot: members };
        let mut it =
            Collective { kind, members, value, selectors: [members; 2], result: None, predicate: None };
        if let [destination, value, selectors @ .., _] = operands {
            it.value = Place { bank: bank_of(value_type), slot: self.source(value, value_type)? };
            for (slot, selector) in it.selectors.iter_mut().zip(selectors) {
                *slot = self.source(selector, Type::B32)?;
            }
            let (result, predicate) = match destination {
                _ if matches!(kind, VoteAll | VoteAny | VoteUniform) => (&Operand::Sink, destination),
                Operand::Pair(pair) if arity == 5 || kind == MatchAll => (&pair[0], &pair[1]),
                _ => (destination, &Operand::Sink),
            };
            it.result = self.optional_destination(result, Type::B32)?;
            it.predicate = self.optional_destination(predicate, Type::Pred)?;
        }
        self.end_block(End::Collective(it));
        Ok(())
    }

    fn optional_destination(&mut self, operand: &Operand, ty: Type) -> Parsed<Option<Slot>> {
        if let Operand::Sink = operand { Ok(None) } else { self.destination(operand, ty).map(Some) }
    }
}
