//! Inline PTX, and our own instructions that need 16-bit registers.

use warpsmith_ir::{AsmEffect, AsmPart, Inst, Name, Type};

use super::{Lowering, Val};
use crate::abi::classes;
use crate::machine::{Class, Node, Nodes};

impl Lowering<'_> {
    pub(super) fn inline_ptx(&mut self, inst: Inst, effect: AsmEffect, text: Name) {
        let func = self.func;
        let operand = |&arg| (func.ty(arg), self.exported(arg).low());
        let inputs: Vec<(Type, Node)> = func.args(inst).iter().map(operand).collect();
        let results: Vec<Type> = func.results(inst).map(|result| func.ty(result)).collect();
        let text = self.context.module.source.name(text);
        let outputs = self.typed_template(text, effect != AsmEffect::Pure, &inputs, &results);
        func.results(inst).zip(outputs).for_each(|(result, node)| self.define(result, Val::One(node)));
    }

    /// A template whose operands are all registers of their types' sizes. The machine has none of 16 bits, so those
    /// are declared in a scope around the text.
    pub(super) fn typed_template(
        &mut self,
        text: &str,
        must_stay: bool,
        inputs: &[(Type, Node)],
        results: &[Type],
    ) -> Nodes {
        let types: Vec<Type> = results.iter().copied().chain(inputs.iter().map(|input| input.0)).collect();
        let halves =
            || (0..).zip(&types).filter(|(_, ty)| **ty == Type::I16).map(|(index, _): (u32, _)| index);
        let (has_halves, first_input) = (halves().next().is_some(), results.len() as u32);
        let mut whole = String::from(if has_halves { "{ " } else { "" });
        halves().for_each(|index| put!(whole, ".reg .b16 %half", index, "; "));
        for index in halves().filter(|&index| index >= first_input) {
            put!(whole, "cvt.u16.u32 %half", index, ", $", index, "; ");
        }
        for part in AsmPart::split(text) {
            match part {
                AsmPart::Text("$") => whole.push_str("$$"),
                AsmPart::Text(text) => whole.push_str(text),
                AsmPart::Operand(index) if types[index] == Type::I16 => put!(whole, "%half", index as u32),
                AsmPart::Operand(index) => put!(whole, "${", index as u32, '}'),
            }
        }
        // The text may end in a comment.
        whole.push_str(if has_halves { "\n\t" } else { "" });
        for index in halves().filter(|&index| index < first_input) {
            put!(whole, "cvt.u32.u16 $", index, ", %half", index, "; ");
        }
        whole.push_str(if has_halves { "}" } else { "" });
        // How a constant is spelt depends on the instruction's type, which only ptxas knows.
        let inputs: Nodes = inputs.iter().map(|&(_, node)| self.b.materialise(node)).collect();
        let classes: Vec<Class> = results.iter().map(|&ty| classes(ty)[0]).collect();
        let outputs = self.b.template(whole, must_stay, &inputs, &classes);
        for (&output, _) in outputs.iter().zip(results).filter(|(_, ty)| **ty == Type::I16) {
            self.b.promise(output, 0xffff);
        }
        outputs
    }
}
