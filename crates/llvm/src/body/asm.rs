//! Inline PTX, from LLVM's `asm` and from calls of `warpsmith.asm:OUTPUTS:TEXT`, which is how stable Rust writes it.

use super::{Body, Flow};
use crate::cursor::{Cursor, to_text};
use crate::error::Result;
use crate::types::{TypeId, window_between};
use warpsmith_ir::{Align, AsmEffect, AsmPart, Op, Type, Value, Values};

/// The effect that a symbol asks for, and the rest of its name, if it stands for inline PTX.
pub(super) fn in_name(symbol: &[u8]) -> Option<(AsmEffect, &[u8])> {
    let pure = || Some((AsmEffect::Pure, symbol.strip_prefix(b"warpsmith.pure_asm:")?));
    symbol.strip_prefix(b"warpsmith.asm:").map(|rest| (AsmEffect::Memory, rest)).or_else(pure)
}

/// The type of the registers that one of NVPTX's constraint letters stands for.
fn register_type(letter: &str) -> Option<Type> {
    Some(match letter {
        "b" => Type::I1,
        "c" | "h" => Type::I16,
        "r" => Type::I32,
        "l" | "N" => Type::I64,
        "f" => Type::F32,
        "d" => Type::F64,
        _ => return None,
    })
}

impl<'a> Body<'_, 'a> {
    /// Appends inline PTX. What is pure but too large to be an expression stays in its place instead.
    pub(super) fn ptx(
        &mut self,
        effect: AsmEffect,
        text: &str,
        args: &[Value],
        results: &[Type],
    ) -> Result<Values> {
        let types: Vec<Type> = args.iter().map(|&arg| self.func.ty(arg)).collect();
        let is_too_large = effect == AsmEffect::Pure && effect.check(text, &types, results).is_err();
        let effect = if is_too_large { AsmEffect::Ordered } else { effect };
        effect.check(text, &types, results).map_err(|fault| {
            self.start.unsupported(format!("inline PTX that is not well formed ({fault})"))
        })?;
        let op = Op::Asm(effect, self.reader.module.source.intern(text));
        let inst = self.build().inst(op, args, results);
        Ok(self.func.results(inst).collect())
    }

    /// The first arguments point to where the outputs that the name lists go; the call's own result comes first.
    pub(super) fn named_ptx(&mut self, effect: AsmEffect, name: &[u8], ty: TypeId) -> Result<Flow> {
        let (args, name) = (self.arguments(false)?.values, to_text(name));
        let mut results: Vec<Type> = self.leaves(ty)?.iter().map(|leaf| leaf.0).collect();
        let returned = results.len();
        let take_apart = || {
            let (letters, text) = name.split_once(':')?;
            let outputs: Option<Vec<Type>> = letters.split_inclusive(|_| true).map(register_type).collect();
            let (targets, inputs) = args.split_at_checked(letters.len())?;
            targets
                .iter()
                .all(|&target| self.func.ty(target).is_ptr())
                .then_some((text, outputs?, targets, inputs))
        };
        let Some((text, outputs, targets, inputs)) = take_apart() else {
            return Err(self.start.unsupported("inline PTX that lacks a letter and a pointer for an output"));
        };
        results.extend(outputs);
        let mut values = self.ptx(effect, text, inputs, &results)?;
        for (&target, value) in targets.iter().zip(values.drain(returned..)) {
            let mut build = self.build();
            let value = if build.func.ty(value) == Type::I1 { build.resize(value, Type::I8) } else { value };
            let align = Align::of(build.func.ty(value));
            build.store(target, value, align);
        }
        Ok(Flow::Value(ty, values))
    }

    /// LLVM's `asm`. Its operands are the outputs and then the inputs, of which a number is tied to that output.
    pub(super) fn constrained_ptx(
        &mut self,
        effect: AsmEffect,
        [text, constraints]: [&str; 2],
        args: &[Value],
        results: &[Type],
    ) -> Result<Values> {
        let effect = if constraints.contains("~{memory}") { AsmEffect::Memory } else { effect };
        let (outputs, inputs): (Vec<&str>, Vec<&str>) = constraints
            .split(',')
            .filter(|constraint| !constraint.is_empty() && !constraint.starts_with('~'))
            .partition(|constraint| constraint.starts_with('='));
        let at = self.start;
        let wrong = || at.unsupported(format!("inline assembly with the constraints `{constraints}`"));
        let output_types: Option<Vec<Type>> =
            outputs.iter().map(|output| register_type(output.trim_start_matches(['=', '&']))).collect();
        let output_types = output_types
            .filter(|types| types.len() == results.len() && inputs.len() == args.len())
            .ok_or_else(wrong)?;
        let (mut whole, mut registers) = (String::new(), Vec::new());
        let mut spellings: Vec<String> = (0..results.len()).map(|index| format!("${{{index}}}")).collect();
        for (&constraint, &arg) in inputs.iter().zip(args) {
            if let "n" | "i" = constraint {
                let bits =
                    self.func.as_const(arg).filter(|_| self.func.ty(arg).is_int()).ok_or_else(wrong)?;
                spellings.push(self.func.ty(arg).signed(bits).to_string());
                continue;
            }
            let tied =
                constraint.parse().ok().and_then(|index: usize| Some((index, *output_types.get(index)?)));
            let ty = tied.map(|tied| tied.1).or(register_type(constraint)).ok_or_else(wrong)?;
            let spelling = format!("${{{}}}", results.len() + registers.len());
            registers.push(self.fit_register(arg, ty).ok_or_else(wrong)?);
            if let Some((index, _)) = tied {
                let size = if ty == Type::I1 { "pred".into() } else { format!("b{}", ty.bits()) };
                whole += &format!("mov.{size} ${index}, {spelling};\n\t");
            }
            spellings.push(tied.map_or(spelling, |(index, _)| spellings[index].clone()));
        }
        for part in AsmPart::split(text) {
            whole += match part {
                AsmPart::Text("$") => "$$",
                AsmPart::Text(text) => text,
                AsmPart::Operand(index) => spellings.get(index).ok_or_else(wrong)?,
            };
        }
        let values = self.ptx(effect, &whole, &registers, &output_types)?;
        let fitted = values.iter().zip(results).map(|(&value, &ty)| {
            let value = self.fit_register(value, ty)?;
            Some(self.build().reinterpret(value, ty))
        });
        fitted.collect::<Option<_>>().ok_or_else(wrong)
    }

    /// Makes an integer of each argument that is a pointer into a window. `list` is where they are written.
    pub(super) fn in_their_windows(
        &mut self,
        mut args: Vec<Value>,
        mut list: Cursor<'a>,
    ) -> Result<Vec<Value>> {
        let mut index = 0;
        while (list.eat(b'(') || list.eat(b',')) && index < args.len() {
            let start = list;
            let ty = self.reader.parse_type(&mut list)?;
            if let Some(space) = window_between(&start, &list) {
                args[index] = self.address_as_integer(args[index], Some(space), Type::I64);
            }
            index += self.leaves(ty)?.len();
            list.skip_item()?;
        }
        Ok(args)
    }

    /// The value with as many bits as `ty`, which only an integer can be brought to.
    fn fit_register(&mut self, value: Value, ty: Type) -> Option<Value> {
        match self.func.ty(value) {
            own if own.bits() == ty.bits() => Some(value),
            own => (own.is_int() && ty.is_int()).then(|| self.resize(value, ty)),
        }
    }
}
