//! Reads one function's slots and blocks.

use cranelift_entity::EntityRef;

use super::lexer::{Line, Parsed, literal};
use super::mnemonic;
use super::parse::{Names, Parser};
use crate::verify::{Place, check_function};
use crate::{
    Access, ApproxOp, AsmEffect, AtomicOp, Atomicity, BarrierVote, BinaryOp, Block, CastOp, Edge, Flags,
    FloatCond, Function, HalfFormat, HalfOp, IntCond, Linkage, MemoryOrder, Op, OverflowOp, Placement, Scope,
    Slot, SlotData, Special, Symbol, Terminator, Transfer, Type, UnaryOp, Value, WarpOp,
};

/// Fills in and verifies `func`. `lines` runs from its header to its closing brace, if it has a body.
pub(super) fn parse_body<'a>(parser: &mut Parser<'a>, func: &mut Function, lines: &[Line<'a>]) -> Parsed<()> {
    let mut body = Body {
        parser,
        func,
        values: Names::default(),
        blocks: Names::default(),
        slots: Names::default(),
        inst_lines: Vec::new(),
        terminator_lines: Vec::new(),
    };
    if body.func.header.linkage != Linkage::Imported {
        body.read(lines)?;
    }
    check_function(&body.parser.module, body.func).map_err(|(place, message)| match place {
        Place::Header => lines[0].error(message),
        Place::Inst(inst) => body.inst_lines[inst.index()].error(message),
        Place::Terminator(block) => body.terminator_lines[block.index()].error(message),
    })
}

struct Body<'a, 'p> {
    parser: &'p mut Parser<'a>,
    func: &'p mut Function,
    /// Every name starts as a placeholder, since a use may come first in the text.
    values: Names<&'a str, Value>,
    blocks: Names<&'a str, Block>,
    slots: Names<&'a str, Slot>,
    inst_lines: Vec<Line<'a>>,
    terminator_lines: Vec<Line<'a>>,
}

fn is_label(mut line: Line) -> bool {
    line.maybe(Some).is_some() && (line.at(":") || line.at("("))
}

/// `%name: type`.
fn definition<'a>(line: &mut Line<'a>) -> Parsed<(&'a str, Type)> {
    line.expect("%")?;
    let name = line.name()?;
    line.expect(":")?;
    Ok((name, line.ty()?))
}

impl<'a> Body<'a, '_> {
    fn read(&mut self, lines: &[Line<'a>]) -> Parsed<()> {
        let mut closing = lines[lines.len() - 1];
        self.declare(lines)?;
        for (mut line, param) in lines[0].definitions().zip(self.func.params(Block::ENTRY).to_vec()) {
            self.bind(&line.clone(), definition(&mut line)?.0, param)?;
        }
        let mut open: Option<Block> = None;
        for &line in &lines[1..lines.len() - 1] {
            open = match open {
                None if line.at("$") => self.slot(line).map(|()| None)?,
                None if is_label(line) => Some(self.label(line)?),
                None => return Err(line.expected("a block's label")),
                Some(_) if is_label(line) => {
                    return Err(line.error("the block before this one has no terminator"));
                }
                Some(block) => self.statement(block, line)?.then_some(block),
            };
        }
        if open.is_some() || self.terminator_lines.is_empty() {
            return Err(closing.expected("a block with a terminator"));
        }
        self.func.resolve_aliases();
        closing.expect("}").and_then(|()| closing.finish())
    }

    fn declare(&mut self, lines: &[Line<'a>]) -> Parsed<()> {
        for &line in lines {
            if is_label(line) {
                self.blocks.define(&line, line.peek_word(), self.func.create_block())?;
            }
            for at in line.definitions() {
                let (name, ty) = definition(&mut at.clone())?;
                self.values.define(&at, name, self.func.placeholder(ty))?;
            }
        }
        if !self.func.has_body() {
            return Err(lines[0].error("a function that is not imported needs a block"));
        }
        for index in 0..self.func.header.params.len() {
            self.func.append_param(Block::ENTRY, self.func.header.params[index].ty);
        }
        Ok(())
    }

    fn bind(&mut self, at: &Line, name: &'a str, value: Value) -> Parsed<()> {
        self.values.get(at, &name).map(|placeholder| self.func.replace(placeholder, value))
    }

    fn slot(&mut self, mut line: Line<'a>) -> Parsed<()> {
        let at = line;
        line.expect("$")?;
        let name = line.name()?;
        line.expect("=")?;
        line.expect("slot")?;
        let data = SlotData {
            size_bytes: line.number()?,
            align: line.align()?,
            pinned: line.eat_word("pinned"),
            placement: line.maybe(Placement::from_keyword),
            variable: line.eat_word("variable").then(|| self.parser.variables.take(&mut line)).transpose()?,
            variable_offset: line.number_after("offset")?.unwrap_or(0),
            loc: self.parser.loc(&mut line)?,
        };
        self.slots.define(&at, name, self.func.create_slot(data))?;
        line.finish()
    }

    fn label(&mut self, mut line: Line<'a>) -> Parsed<Block> {
        let block = self.blocks.take(&mut line)?;
        for (name, ty) in line.parenthesised(definition)? {
            let param = self.func.append_param(block, ty);
            self.bind(&line, name, param)?;
        }
        line.expect(":")?;
        line.finish().map(|()| block)
    }

    /// Reads an instruction or a terminator, and says whether the block goes on.
    fn statement(&mut self, block: Block, mut line: Line<'a>) -> Parsed<bool> {
        let at = line;
        if let Some(terminator) = self.terminator(&mut line)? {
            self.func.set_terminator(block, terminator, self.parser.loc(&mut line)?);
            self.terminator_lines.push(at);
            return line.finish().map(|()| false);
        }
        let mut results = Vec::new();
        if line.at("%") {
            results = line.list(definition)?;
            line.expect("=")?;
        }
        if results.len() > Function::MAX_RESULTS {
            return Err(at.error(format!("an instruction has at most {} results", Function::MAX_RESULTS)));
        }
        let op = self.op(&mut line)?;
        let mut flags = Flags::NONE;
        while let Some((flag, _)) = line.maybe(|word| Flags::KEYWORDS.into_iter().find(|flag| flag.1 == word))
        {
            flags = flags | flag;
        }
        let args = self.operands(&mut line)?;
        let types: Vec<Type> = results.iter().map(|&(_, ty)| ty).collect();
        let inst = self.func.create_inst(op, &args, &types, self.parser.loc(&mut line)?);
        self.func.set_flags(inst, flags);
        self.func.insts_mut(block).push(inst);
        self.inst_lines.push(at);
        for ((name, _), result) in results.into_iter().zip(self.func.results(inst)) {
            self.bind(&at, name, result)?;
        }
        line.finish().map(|()| true)
    }

    fn op(&mut self, line: &mut Line<'a>) -> Parsed<Op> {
        if let Some(op) = line.maybe(op_without_immediates) {
            return Ok(op);
        }
        let at = *line;
        Ok(match line.take("an instruction", Some)? {
            "icmp" => Op::ICmp(line.take("an integer condition", IntCond::from_keyword)?),
            "fcmp" => Op::FCmp(line.take("a float condition", FloatCond::from_keyword)?),
            "special" => Op::Special(line.take("a special register", Special::from_keyword)?),
            "place" => Op::Place(line.take("a placement", Placement::from_keyword)?),
            "barrier_vote" => Op::BarrierVote(line.take("a vote", BarrierVote::from_keyword)?),
            "warp" => Op::Warp(line.take("a warp operation", WarpOp::from_keyword)?),
            "asm" => {
                let effect = line.take("`pure`, `ordered` or `memory`", AsmEffect::from_keyword)?;
                Op::Asm(effect, self.parser.module.source.intern(&line.string()?))
            }
            "unroll" => Op::Unroll(line.number_after("times")?.unwrap_or(0)),
            word if let Some(format) = HalfFormat::from_keyword(word) => {
                Op::Half(format, line.take("an operation on 16-bit floats", HalfOp::from_keyword)?)
            }
            "load" => Op::Load(access(line)?),
            "store" => Op::Store(access(line)?),
            "memset" => Op::MemSet(access(line)?),
            "memcpy" => Op::MemCopy(transfer(line)?),
            "memmove" => Op::MemMove(transfer(line)?),
            "atomic_load" => Op::AtomicLoad(atomicity(line)?),
            "atomic_store" => Op::AtomicStore(atomicity(line)?),
            "atomic_update" => {
                Op::AtomicUpdate(line.take("an atomic operation", AtomicOp::from_keyword)?, atomicity(line)?)
            }
            "compare_swap" => Op::CompareSwap(atomicity(line)?),
            "fence" => Op::Fence(atomicity(line)?),
            "lifetime_start" => Op::LifetimeStart(self.slot_name(line)?),
            "lifetime_end" => Op::LifetimeEnd(self.slot_name(line)?),
            "call" => match self.parser.symbol(line)? {
                Symbol::Function(callee) => Op::Call(callee),
                Symbol::Global(_) => return Err(at.error("only a function can be called")),
            },
            _ => return Err(at.expected("an instruction")),
        })
    }

    fn slot_name(&self, line: &mut Line<'a>) -> Parsed<Slot> {
        line.expect("$")?;
        self.slots.take(line)
    }

    fn operands(&mut self, line: &mut Line<'a>) -> Parsed<Vec<Value>> {
        if line.is_empty() || line.at("!") { Ok(Vec::new()) } else { line.list(|line| self.value(line)) }
    }

    fn value(&mut self, line: &mut Line<'a>) -> Parsed<Value> {
        if line.eat("%") {
            return self.values.take(line);
        }
        if line.at("$") {
            return Ok(self.func.slot_address(self.slot_name(line)?));
        }
        if line.at("@") {
            return Ok(match self.parser.symbol(line)? {
                Symbol::Function(func) => self.func.function_address(func),
                Symbol::Global(global) => self.func.global_address(global),
            });
        }
        if let Some(truth) = line.maybe(|word| word.parse::<bool>().ok()) {
            return Ok(self.func.constant(Type::I1, truth.into()));
        }
        let ty = line.ty().map_err(|_| line.expected("a value, such as `%x` or `i32 1`"))?;
        if line.eat_word("undef") {
            return Ok(self.func.undef(ty));
        }
        let bits = line.take("a literal that fits its type", |word| literal(ty, word))?;
        Ok(self.func.constant(ty, bits))
    }

    fn terminator(&mut self, line: &mut Line<'a>) -> Parsed<Option<Terminator>> {
        Ok(Some(if line.eat_word("jump") {
            Terminator::Jump(self.edge(line)?)
        } else if line.eat_word("branch") {
            Terminator::Branch(self.value(line)?, [self.next_edge(line)?, self.next_edge(line)?])
        } else if line.eat_word("switch") {
            let selector = self.value(line)?;
            let (mut cases, mut edges) = (Vec::new(), vec![self.next_edge(line)?]);
            while line.eat(",") {
                cases.push(
                    line.take("a case that fits the selector", |word| literal(self.func.ty(selector), word))?,
                );
                line.expect(":")?;
                edges.push(self.edge(line)?);
            }
            Terminator::Switch { selector, cases, edges }
        } else if line.eat_word("return") {
            Terminator::Return(self.operands(line)?.into())
        } else if line.eat_word("panic") {
            let message = line.at("\"").then(|| line.string()).transpose()?;
            Terminator::Panic(message.map(|message| self.parser.module.source.intern(&message)))
        } else if line.eat_word("unreachable") {
            Terminator::Unreachable
        } else {
            return Ok(None);
        }))
    }

    fn next_edge(&mut self, line: &mut Line<'a>) -> Parsed<Edge> {
        line.expect(",")?;
        self.edge(line)
    }

    fn edge(&mut self, line: &mut Line<'a>) -> Parsed<Edge> {
        let target = self.blocks.take(line)?;
        Ok(Edge::new(target, &line.parenthesised(|line| self.value(line))?))
    }
}

fn op_without_immediates(word: &str) -> Option<Op> {
    let plain = [
        Op::FunnelLeft,
        Op::FunnelRight,
        Op::Fma,
        Op::Select,
        Op::PtrAdd,
        Op::Barrier,
        Op::CallIndirect,
        Op::Assume,
    ];
    (BinaryOp::from_keyword(word).map(Op::Binary))
        .or_else(|| UnaryOp::from_keyword(word).map(Op::Unary))
        .or_else(|| CastOp::from_keyword(word).map(Op::Cast))
        .or_else(|| OverflowOp::from_keyword(word).map(Op::Overflow))
        .or_else(|| ApproxOp::from_keyword(word).map(Op::Approx))
        .or_else(|| plain.into_iter().find(|&op| mnemonic(op) == word))
}

fn access(line: &mut Line) -> Parsed<Access> {
    Ok(Access { volatile: line.eat_word("volatile"), align: line.align()? })
}

fn transfer(line: &mut Line) -> Parsed<Transfer> {
    let volatile = line.eat_word("volatile");
    let is_aligned = line.peek_word() == "align";
    let to = line.align()?;
    Ok(Transfer { volatile, to, from: if is_aligned { line.alignment()? } else { to } })
}

fn atomicity(line: &mut Line) -> Parsed<Atomicity> {
    Ok(Atomicity {
        order: line.take("a memory order", MemoryOrder::from_keyword)?,
        scope: line.take("a scope", Scope::from_keyword)?,
    })
}
