//! Labels, phis and terminators.

use super::{Body, Flow};
use crate::cursor::{line_end, parse_decimal, to_text, word_start};
use crate::error::Result;
use crate::types::TypeId;
use rustc_hash::FxHashSet;
use warpsmith_ir::{Block, Edge, Op, Terminator, Type, Values};

/// A block of the text.
pub(super) struct Label<'a> {
    name: &'a [u8],
    /// Present once an edge leads here.
    pub(super) block: Option<Block>,
    /// After the label; once the block is reached, after its phis too.
    pub(super) first_instruction: usize,
    pub(super) end: usize,
    /// The type of each phi, and where it is.
    phis: Vec<(TypeId, usize)>,
    /// The predecessor's label, the phi's index and where the value is written; sorted.
    incoming: Vec<(usize, usize, usize)>,
}

impl<'a> Body<'_, 'a> {
    /// Splits the body into blocks. Besides labels, only comments and strings hold a colon.
    pub(super) fn find_labels(&mut self, start: usize, end: usize) -> Result<()> {
        let text = &self.cursor.text[..end];
        let label = |name, first_instruction| Label {
            name,
            block: None,
            first_instruction,
            end,
            phis: Vec::new(),
            incoming: Vec::new(),
        };
        let first_token = self.cursor.at(start).position;
        self.labels.push(label(b"", start));
        let mut position = start;
        while let Some(colon) =
            text.get(position..).and_then(|rest| memchr::memchr(b':', rest)).map(|n| position + n)
        {
            let line_start =
                memchr::memrchr(b'\n', &text[start..colon]).map_or(start, |newline| start + newline + 1);
            position = line_end(self.cursor.text, colon);
            let head = text[line_start..colon].trim_ascii_start();
            let mut at = self.cursor;
            at.position = colon - head.len();
            let mut after = at;
            let name = match head {
                [b'"', ..] => after.string()?,
                _ if word_start(text, colon) == at.position => after.word(),
                _ => continue,
            };
            if name.is_empty() || after.peek() != b':' {
                continue;
            }
            if at.position == first_token {
                self.labels.clear();
            } else if let Some(previous) = self.labels.last_mut() {
                previous.end = at.position;
            }
            if self.label_by_name.insert(name, self.labels.len()).is_some() {
                return Err(at.error(format!("the label `{}` is defined twice", to_text(name))));
            }
            self.labels.push(label(name, after.position + 1));
        }
        Ok(())
    }

    /// Takes `%name` and gives the index of that label.
    fn parse_label(&mut self) -> Result<usize> {
        let at = self.cursor;
        let name = self.cursor.name(b'%')?;
        match self.label_by_name.get(name) {
            Some(&label) => Ok(label),
            None if self.labels[0].name.is_empty() && parse_decimal(name) == Some(self.entry_number) => Ok(0),
            None => Err(at.error(format!("there is no label `{}` in this function", to_text(name)))),
        }
    }

    /// Takes `label %name`.
    pub(super) fn parse_target(&mut self) -> Result<usize> {
        self.cursor.expect_word("label")?;
        let at = self.cursor;
        Some(self.parse_label()?)
            .filter(|&label| label != 0)
            .ok_or_else(|| at.error("no branch may lead to the entry block"))
    }

    /// The edge from the current block to `target`, which is thereby reached.
    pub(super) fn edge_to(&mut self, target: usize) -> Result<Edge> {
        let resume = (self.cursor, self.start, self.loc);
        let edge = self.make_edge(target);
        (self.cursor, self.start, self.loc) = resume;
        edge
    }

    fn make_edge(&mut self, target: usize) -> Result<Edge> {
        let block = match self.labels[target].block {
            Some(block) => block,
            None => self.open_block(target)?,
        };
        let mut args = Values::new();
        for phi in 0..self.labels[target].phis.len() {
            let Label { phis, incoming, .. } = &self.labels[target];
            let (ty, position) = phis[phi];
            let Ok(entry) = incoming.binary_search_by_key(&(self.label, phi), |entry| (entry.0, entry.1))
            else {
                let name = self.labels[self.label].name;
                let name = if name.is_empty() { self.entry_number.to_string() } else { to_text(name) };
                return Err(self.cursor.at(position).error(format!("this `phi` has no value for `%{name}`")));
            };
            self.cursor.advance_to(incoming[entry].2);
            args.extend(self.operand(ty)?);
        }
        Ok(Edge { target: block, args })
    }

    /// Makes the block for a label, with a parameter for each scalar of each phi.
    fn open_block(&mut self, target: usize) -> Result<Block> {
        let block = self.func.create_block();
        let (mut phis, mut incoming, mut names) = (Vec::new(), Vec::new(), Vec::new());
        self.cursor.advance_to(self.labels[target].first_instruction);
        loop {
            self.start = self.cursor;
            let Some(name) = self.cursor.eat_phi_start() else { break };
            while self.cursor.peek().is_ascii_lowercase()
                && !crate::types::is_type_word(self.cursor.peek_word())
            {
                self.cursor.word();
            }
            let ty = self.parse_type()?;
            names.push((name, self.leaves(ty)?));
            loop {
                self.cursor.expect(b'[')?;
                let value = self.cursor.position;
                self.cursor.skip_item()?;
                self.cursor.expect(b',')?;
                incoming.push((self.parse_label()?, phis.len(), value));
                self.cursor.expect(b']')?;
                if !self.eat_operand_comma() {
                    break;
                }
            }
            self.tail()?;
            phis.push((ty, self.start.position));
        }
        let first_instruction = self.start.position;
        let from = std::mem::replace(&mut self.block, block);
        for ((name, leaves), &(ty, position)) in names.into_iter().zip(&phis) {
            self.start.position = position;
            let params: Values = leaves.iter().map(|leaf| self.func.append_param(block, leaf.0)).collect();
            self.define(name, ty, &params)?;
        }
        self.block = from;
        incoming.sort_unstable();
        let label = &mut self.labels[target];
        (label.block, label.first_instruction, label.phis, label.incoming) =
            (Some(block), first_instruction, phis, incoming);
        self.pending.push(target);
        Ok(block)
    }

    pub(super) fn end_with(&mut self, terminator: Terminator) -> Result<Flow> {
        self.build().terminate(terminator);
        Ok(Flow::End)
    }

    pub(super) fn jump(&mut self, target: usize) -> Result<Flow> {
        let edge = self.edge_to(target)?;
        self.end_with(Terminator::Jump(edge))
    }

    /// A loop's back edge carries what `#pragma unroll` asked for.
    fn branch_tail(&mut self) -> Result<()> {
        let unit = self.cursor.unit;
        let node = self.tail()?.loop_node.and_then(|node| self.reader.metadata_cursor(unit, node));
        let Some(list) = node else { return Ok(()) };
        let wish = |property| {
            let mut at = self.reader.metadata_cursor(unit, property)?;
            (at.eat(b'!') && at.eat(b'{') && at.eat(b'!')).then_some(())?;
            match at.string().ok()?.strip_prefix(b"llvm.loop.unroll.")? {
                b"full" | b"enable" => Some(0),
                b"disable" => Some(1),
                b"count" if at.eat(b',') && at.eat_word("i32") => at.number().ok()?.try_into().ok(),
                _ => None,
            }
        };
        if let Some(count) = self.reader.metadata_list(list).into_iter().find_map(wish) {
            self.build().inst(Op::Unroll(count), &[], &[]);
        }
        Ok(())
    }

    pub(super) fn branch(&mut self) -> Result<Flow> {
        if self.cursor.peek() == b'l' {
            let target = self.parse_target()?;
            self.branch_tail()?;
            return self.jump(target);
        }
        let (_, condition) = self.typed_scalar(|ty| ty == Type::I1, "`i1` or `label`")?;
        let mut targets = [0; 2];
        for target in &mut targets {
            self.cursor.expect(b',')?;
            *target = self.parse_target()?;
        }
        self.branch_tail()?;
        if let Some(bits) = self.func.as_const(condition) {
            return self.jump(targets[usize::from(bits == 0)]);
        }
        let edges = [self.edge_to(targets[0])?, self.edge_to(targets[1])?];
        self.end_with(Terminator::Branch(condition, edges))
    }

    pub(super) fn switch(&mut self) -> Result<Flow> {
        let (ty, selector) = self.typed_scalar(Type::is_int, "an integer type")?;
        self.cursor.expect(b',')?;
        let (mut targets, mut cases, mut seen) =
            (vec![self.parse_target()?], Vec::new(), FxHashSet::default());
        self.cursor.expect(b'[')?;
        while !self.cursor.eat(b']') {
            let at = self.cursor;
            let (case_type, case) = self.typed_scalar(Type::is_int, "a case or `]`")?;
            let case = self.func.as_const(case).filter(|&case| case_type == ty && seen.insert(case));
            cases.push(
                case.ok_or_else(|| at.error("the cases must be distinct constants of the selector's type"))?,
            );
            self.cursor.expect(b',')?;
            targets.push(self.parse_target()?);
        }
        self.tail()?;
        if let Some(bits) = self.func.as_const(selector) {
            return self
                .jump(targets[cases.iter().position(|&case| case == bits).map_or(0, |index| index + 1)]);
        }
        let edges = targets.into_iter().map(|target| self.edge_to(target)).collect::<Result<_>>()?;
        self.end_with(Terminator::Switch { selector, cases, edges })
    }

    pub(super) fn ret(&mut self) -> Result<Flow> {
        let at = self.cursor;
        if self.parse_type()? != self.result {
            return Err(
                at.expected(&format!("`{}`, which the function returns", self.types().name(self.result)))
            );
        }
        let values = if self.result == TypeId::VOID { Values::new() } else { self.operand(self.result)? };
        self.tail()?;
        self.end_with(Terminator::Return(values))
    }

    /// A panic stops the launch instead of unwinding, so nothing reaches a `resume` either.
    pub(super) fn unreachable(&mut self, is_resume: bool) -> Result<Flow> {
        if !is_resume {
            self.tail()?;
        }
        self.end_with(Terminator::Unreachable)
    }
}

impl<'a> crate::cursor::Cursor<'a> {
    /// Takes `%name = phi` and gives the name; if something else is next, moves an unspecified distance.
    fn eat_phi_start(&mut self) -> Option<&'a [u8]> {
        let name = (self.peek() == b'%').then(|| self.name(b'%').ok())??;
        (self.eat(b'=') && self.eat_word("phi")).then_some(name)
    }
}
