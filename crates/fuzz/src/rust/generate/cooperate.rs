//! Barriers, shared memory, votes and shuffles, inside control flow on which the threads disagree.
//!
//! `group` is always exactly the lanes of the warp that are at this point of the source: a ballot before each
//! divergent branch says which go where. `told` is what the threads have told each other so far.

use super::types::Ty;
use super::{Generator, Variable};

/// Who is sure to be at a point.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Present {
    /// The lanes of `group`.
    Group,
    /// Every thread that has not returned.
    Survivors,
    Everyone,
}

impl Generator<'_> {
    pub(super) fn cooperate(&mut self) -> String {
        let mut text = String::from(
            "let (cells, group, mut told) = (shared![u32; 64], Group::WARP, input[0]);
cells[thread].set(told);\nblock::sync();\n",
        );
        self.variables.push(Variable::mutable("told", &Ty::WORD));
        text += &self.steps(4, Present::Everyone, 2);
        if self.rng.bool() {
            let leaves = self.expression(&Ty::Bool, 1);
            text += &format!(
                "let leaves = {leaves};\nlet staying = group.ballot(!leaves);
if leaves {{ out[63] = told; return; }}\nlet group = Group::of(staying);\n"
            );
            text += &self.steps(2, Present::Survivors, 1);
        }
        text
    }

    fn steps(&mut self, most: usize, present: Present, depth: u32) -> String {
        let count = self.rng.usize(most.div_ceil(2)..=most);
        (0..count)
            .filter_map(|_| self.part(|this| this.scoped(&[], None, |this| this.step(present, depth))))
            .collect()
    }

    fn step(&mut self, present: Present, depth: u32) -> String {
        let (word, cond) = (self.expression(&Ty::WORD, 1), self.expression(&Ty::Bool, 1));
        let has_block = present >= Present::Survivors;
        let nested = |this: &mut Self, present| this.steps(2, present, depth - 1);
        match self.rng.u8(..if depth == 0 { 8 } else { 15 }) {
            0..2 => format!("{{\n{}}}\n", self.statements(2, 1)),
            2..4 if has_block => format!(
                "cells[thread].set(told ^ {word});\nblock::sync();
told = join(told, cells[(thread + {}) % 64].get());\nblock::sync();\n",
                self.index(64, 1)
            ),
            4 if has_block => {
                format!("told = join(told, block::{}({cond}) as u32);\n", self.rng.pick(&["count", "any", "all"]))
            }
            5 if present == Present::Everyone => {
                let way = self.rng.pick(&["up", "down", "xor"]);
                format!("told = join(told, group.shuffle_{way}({word}, {} as u32));\n", self.index(32, 1))
            }
            2..8 => {
                let answer = match self.rng.u8(..6) {
                    0 => format!("{}({cond}) as u32", self.rng.pick(&["ballot", "any", "all"])),
                    1 => format!("{}({word})", self.rng.pick(&["sum", "max"])),
                    2 => format!("matching({word} % 4).mask()"),
                    _ => format!("shuffle({word}, member(group.mask(), {}))", self.expression(&Ty::WORD, 0)),
                };
                format!("told = join(told, group.{answer});\n")
            }
            8 if has_block => {
                let vote = self.rng.pick(&["any(cond)", "all(cond)", "count(cond) % 2 == 0"]);
                let [first, second] = [(); 2].map(|()| nested(self, present));
                format!("let cond = {cond};\nif block::{vote} {{\n{first}}} else {{\n{second}}}\n")
            }
            9 if has_block => {
                format!("for _ in 0..block::count({cond}) % 4 {{\n{}}}\n", nested(self, present))
            }
            // The same test on both sides of a barrier invites jump threading to copy it.
            10 if has_block => {
                let [before, after] = [(); 2].map(|()| self.scoped(&[], None, |this| this.statements(1, 0)));
                let between = nested(self, present);
                format!("{{ let once = {cond};\nif once {{\n{before}}}\n{{\n{between}}}\nblock::sync();\nif once {{\n{after}}} }}\n")
            }
            8..13 => {
                let [first, second] = [(); 2].map(|()| nested(self, Present::Group));
                format!(
                    "let cond = {cond};\nlet taken = group.ballot(cond);
if cond {{ let group = Group::of(taken);\n{first}}} else {{ let group = Group::of(group.mask() & !taken);\n{second}}}\n"
                )
            }
            _ => format!(
                "{{ let (mut group, trips) = (group, {word} % 4);\nfor trip in 0.. {{
let staying = group.ballot(trip < trips);\nif trip >= trips {{ break; }}\ngroup = Group::of(staying);\n{}}} }}\n",
                nested(self, Present::Group)
            ),
        }
    }
}
