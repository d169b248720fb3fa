//! Writes the text form.

use std::fmt::{self, Display, Write};

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

use super::lexer::is_word_char;
use super::{VERSION, mnemonic};
use crate::analysis::reverse_postorder;
use crate::{
    Align, Block, Def, Edge, File, Flags, Function, GlobalData, Inline, Inst, Linkage, Loc, Module, Op,
    Param, Position, Slot, SourceType, Space, Symbol, Terminator, Type, Value, Variable,
};

impl Display for Module {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut printer = Printer::new(self, out);
        writeln!(printer.out, "wir {VERSION}")?;
        if !self.globals.is_empty() {
            writeln!(printer.out)?;
        }
        self.globals.values().try_for_each(|global| printer.global(global))?;
        for func in self.functions.values() {
            writeln!(printer.out)?;
            printer.function(func)?;
        }
        if !printer.tables.is_empty() {
            write!(printer.out, "\n{}", printer.tables)?;
        }
        Ok(())
    }
}

impl Function {
    /// This function alone in the text form, for dumps. Its locations and variables are named but not listed.
    pub fn display<'a>(&'a self, module: &'a Module) -> impl Display {
        fmt::from_fn(move |out| Printer::new(module, out).function(self))
    }
}

struct Printer<'a> {
    module: &'a Module,
    out: &'a mut dyn Write,
    /// The lines for files, types, variables and locations, which are numbered as they are first used.
    tables: String,
    files: FxHashMap<File, usize>,
    types: FxHashMap<SourceType, usize>,
    variables: FxHashMap<Variable, usize>,
    frames: FxHashMap<(Position, usize), usize>,
    locs: FxHashMap<Loc, usize>,
    /// The numbers of the current function's values, blocks and slots.
    values: Vec<u32>,
    blocks: Vec<u32>,
    slots: Vec<Option<u32>>,
}

fn quoted(text: &str) -> impl Display {
    fmt::from_fn(move |out| {
        out.write_char('"')?;
        for char in text.chars() {
            match char {
                '"' | '\\' => write!(out, "\\{char}")?,
                _ if char.is_control() => write!(out, "\\u{{{:x}}}", u32::from(char))?,
                _ => out.write_char(char)?,
            }
        }
        out.write_char('"')
    })
}

fn symbol(name: &str) -> impl Display {
    fmt::from_fn(move |out| {
        if !name.is_empty() && name.chars().all(is_word_char) {
            write!(out, "@{name}")
        } else {
            write!(out, "@{}", quoted(name))
        }
    })
}

fn constant(ty: Type, bits: u128) -> impl Display {
    fmt::from_fn(move |out| match ty {
        Type::I1 => write!(out, "{}", bits == 1),
        Type::F32 if f32::from_bits(bits as u32).is_finite() => {
            write!(out, "f32 {:?}", f32::from_bits(bits as u32))
        }
        Type::F64 if f64::from_bits(bits as u64).is_finite() => {
            write!(out, "f64 {:?}", f64::from_bits(bits as u64))
        }
        Type::Int(_) if ty.signed(bits).unsigned_abs() < 1 << 16 => write!(out, "{ty} {}", ty.signed(bits)),
        Type::Ptr(_) if bits < 1 << 16 => write!(out, "{ty} {bits}"),
        _ => write!(out, "{ty} {bits:#x}"),
    })
}

impl<'a> Printer<'a> {
    fn new(module: &'a Module, out: &'a mut dyn Write) -> Self {
        Self {
            module,
            out,
            tables: String::new(),
            files: FxHashMap::default(),
            types: FxHashMap::default(),
            variables: FxHashMap::default(),
            frames: FxHashMap::default(),
            locs: FxHashMap::default(),
            values: Vec::new(),
            blocks: Vec::new(),
            slots: Vec::new(),
        }
    }

    fn word_if(&mut self, wanted: bool, word: impl Display) -> fmt::Result {
        if wanted { write!(self.out, " {word}") } else { Ok(()) }
    }

    fn list<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        mut each: impl FnMut(&mut Self, T) -> fmt::Result,
    ) -> fmt::Result {
        for (index, item) in items.into_iter().enumerate() {
            self.out.write_str(if index == 0 { "" } else { ", " })?;
            each(self, item)?;
        }
        Ok(())
    }

    fn linkage(&mut self, linkage: Linkage) -> fmt::Result {
        if linkage == Linkage::Internal { Ok(()) } else { write!(self.out, "{linkage} ") }
    }

    fn global(&mut self, global: &GlobalData) -> fmt::Result {
        self.linkage(global.linkage)?;
        write!(
            self.out,
            "global {} {} align {}",
            symbol(&global.name),
            global.size_bytes,
            global.align.bytes()
        )?;
        self.word_if(global.space != Space::Global, format_args!("in {}", global.space))?;
        self.word_if(global.constant, "constant")?;
        if !global.bytes.is_empty() {
            self.out.write_str(" bytes \"")?;
            global.bytes.iter().try_for_each(|byte| write!(self.out, "{byte:02x}"))?;
            self.out.write_char('"')?;
        }
        for relocation in &global.relocations {
            let target = symbol(self.module.symbol_name(relocation.target));
            write!(self.out, " address({}, {target}, {})", relocation.offset, relocation.addend)?;
        }
        writeln!(self.out)
    }

    fn function(&mut self, func: &Function) -> fmt::Result {
        let (header, order) = (&func.header, reverse_postorder(func));
        self.number(func, &order);
        if header.kernel.is_none() {
            self.linkage(header.linkage)?;
        }
        write!(
            self.out,
            "{} {}(",
            if header.kernel.is_some() { "kernel" } else { "func" },
            symbol(&header.name)
        )?;
        self.list(header.params.iter().enumerate(), |this, (index, param)| {
            if func.has_body() {
                write!(this.out, "%{index}: ")?;
            }
            this.param(param)
        })?;
        self.out.write_str(if header.results.is_empty() { ")" } else { ") -> " })?;
        self.list(&header.results, |this, ty| write!(this.out, "{ty}"))?;
        let crate::Kernel { max_threads, min_blocks, max_registers } = header.kernel.unwrap_or_default();
        for (word, bound) in
            [("max_threads", max_threads), ("min_blocks", min_blocks), ("max_registers", max_registers)]
        {
            bound.map_or(Ok(()), |bound| write!(self.out, " {word} {bound}"))?;
        }
        self.word_if(header.inline != Inline::Auto, header.inline)?;
        self.word_if(header.fast_math, "fast_math")?;
        self.loc(header.loc)?;
        if !func.has_body() {
            return writeln!(self.out);
        }
        writeln!(self.out, " {{")?;
        func.slots().try_for_each(|slot| self.slot(func, slot))?;
        order.iter().try_for_each(|&block| self.block(func, block))?;
        writeln!(self.out, "}}")
    }

    fn number(&mut self, func: &Function, order: &[Block]) {
        self.values = vec![u32::MAX; func.value_count()];
        self.blocks = vec![0; func.block_count()];
        self.slots = vec![None; func.slots().len()];
        let mut next = 0..;
        for (number, &block) in (0..).zip(order) {
            self.blocks[block.index()] = number;
            let results = func.insts(block).iter().flat_map(|&inst| func.results(inst));
            for (value, number) in func.params(block).iter().copied().chain(results).zip(&mut next) {
                self.values[value.index()] = number;
            }
            let operands = func.insts(block).iter().flat_map(|&inst| func.args(inst)).copied();
            for value in operands.chain(func.terminator(block).uses()) {
                if let Def::Slot(slot) = func.def(func.resolve(value)) {
                    self.slots[slot.index()] = Some(0);
                }
            }
        }
        self.slots.iter_mut().flatten().zip(0..).for_each(|(slot, number)| *slot = number);
    }

    fn param(&mut self, param: &Param) -> fmt::Result {
        write!(self.out, "{}", param.ty)?;
        self.word_if(param.no_alias, "noalias")?;
        self.word_if(param.read_only, "readonly")?;
        self.word_if(param.non_null, "nonnull")?;
        self.word_if(param.align != Align::ONE, format_args!("align {}", param.align.bytes()))?;
        self.word_if(
            param.dereferenceable_bytes > 0,
            format_args!("dereferenceable {}", param.dereferenceable_bytes),
        )?;
        param.by_value_bytes.map_or(Ok(()), |bytes| write!(self.out, " by_value {bytes}"))
    }

    fn slot(&mut self, func: &Function, slot: Slot) -> fmt::Result {
        let Some(number) = self.slots[slot.index()] else { return Ok(()) };
        let data = func.slot(slot);
        write!(self.out, "    ${number} = slot {} align {}", data.size_bytes, data.align.bytes())?;
        self.word_if(data.pinned, "pinned")?;
        data.placement.map_or(Ok(()), |placement| write!(self.out, " {placement}"))?;
        if let Some(variable) = data.variable {
            let variable = self.variable(variable)?;
            write!(self.out, " variable x{variable}")?;
        }
        self.word_if(data.variable_offset > 0, format_args!("offset {}", data.variable_offset))?;
        self.loc(data.loc)?;
        match data.variable {
            Some(variable) => {
                writeln!(self.out, "  ; {}", quoted(&self.module.source.variables[variable].name))
            }
            None => writeln!(self.out),
        }
    }

    fn block(&mut self, func: &Function, block: Block) -> fmt::Result {
        write!(self.out, "b{}", self.blocks[block.index()])?;
        if block == Block::ENTRY || func.params(block).is_empty() {
            self.out.write_str(":\n")?;
        } else {
            self.out.write_char('(')?;
            self.definitions(func, func.params(block).iter().copied())?;
            self.out.write_str("):  ; each parameter is a phi\n")?;
        }
        func.insts(block).iter().try_for_each(|&inst| self.inst(func, inst))?;
        self.terminator(func, func.terminator(block))?;
        self.loc(func.terminator_loc(block))?;
        writeln!(self.out)
    }

    fn definitions(&mut self, func: &Function, values: impl Iterator<Item = Value>) -> fmt::Result {
        self.list(values, |this, value| {
            write!(this.out, "%{}: {}", this.values[value.index()], func.ty(value))
        })
    }

    fn inst(&mut self, func: &Function, inst: Inst) -> fmt::Result {
        let op = func.op(inst);
        if let Op::LifetimeStart(slot) | Op::LifetimeEnd(slot) = op {
            let Some(number) = self.slots[slot.index()] else { return Ok(()) };
            return writeln!(self.out, "    {} ${number}", mnemonic(op));
        }
        self.out.write_str("    ")?;
        self.definitions(func, func.results(inst))?;
        write!(self.out, "{}{}", if func.results(inst).len() == 0 { "" } else { " = " }, mnemonic(op))?;
        match op {
            Op::ICmp(cond) => write!(self.out, " {cond}")?,
            Op::FCmp(cond) => write!(self.out, " {cond}")?,
            Op::Place(placement) => write!(self.out, " {placement}")?,
            Op::BarrierVote(vote) => write!(self.out, " {vote}")?,
            Op::Warp(op) => write!(self.out, " {op}")?,
            Op::Half(_, op) => write!(self.out, " {op}")?,
            Op::Asm(effect, text) => write!(self.out, " {effect} {}", quoted(self.module.source.name(text)))?,
            Op::Unroll(count) => write!(self.out, " times {count}")?,
            Op::Special(register) => write!(self.out, " {register}")?,
            Op::Call(callee) => write!(self.out, " {}", symbol(&self.module.functions[callee].header.name))?,
            Op::Load(access) | Op::Store(access) | Op::MemSet(access) => {
                self.word_if(access.volatile, "volatile")?;
                write!(self.out, " align {}", access.align.bytes())?;
            }
            Op::MemCopy(transfer) | Op::MemMove(transfer) => {
                self.word_if(transfer.volatile, "volatile")?;
                write!(self.out, " align {} {}", transfer.to.bytes(), transfer.from.bytes())?;
            }
            Op::AtomicUpdate(op, how) => write!(self.out, " {op} {} {}", how.order, how.scope)?,
            Op::AtomicLoad(how) | Op::AtomicStore(how) | Op::CompareSwap(how) | Op::Fence(how) => {
                write!(self.out, " {} {}", how.order, how.scope)?;
            }
            _ => {}
        }
        for (flag, word) in Flags::KEYWORDS {
            self.word_if(func.flags(inst).contains(flag), word)?;
        }
        self.operands(func, func.args(inst))?;
        self.loc(func.loc(inst))?;
        writeln!(self.out)
    }

    fn operands(&mut self, func: &Function, values: &[Value]) -> fmt::Result {
        self.word_if(!values.is_empty(), "")?;
        self.list(values, |this, &value| this.value(func, value))
    }

    fn value(&mut self, func: &Function, value: Value) -> fmt::Result {
        let value = func.resolve(value);
        match func.def(value) {
            Def::Const(_) => {
                write!(self.out, "{}", constant(func.ty(value), func.as_const(value).unwrap_or(0)))
            }
            Def::Undef => write!(self.out, "{} undef", func.ty(value)),
            Def::Slot(slot) => write!(self.out, "${}", self.slots[slot.index()].unwrap_or(u32::MAX)),
            Def::Global(id) => write!(self.out, "{}", symbol(self.module.symbol_name(Symbol::Global(id)))),
            Def::Function(id) => {
                write!(self.out, "{}", symbol(self.module.symbol_name(Symbol::Function(id))))
            }
            Def::Result(_) | Def::Param(_) | Def::Alias(_) => {
                write!(self.out, "%{}", self.values[value.index()])
            }
        }
    }

    fn terminator(&mut self, func: &Function, terminator: &Terminator) -> fmt::Result {
        self.out.write_str(match terminator {
            Terminator::Jump(_) => "    jump",
            Terminator::Branch(..) => "    branch",
            Terminator::Switch { .. } => "    switch",
            Terminator::Return(_) => "    return",
            Terminator::Panic(_) => "    panic",
            Terminator::Unreachable => "    unreachable",
        })?;
        self.operands(func, terminator.operands())?;
        for (index, edge) in terminator.edges().iter().enumerate() {
            self.out.write_str(if terminator.operands().is_empty() { " " } else { ", " })?;
            if let (Terminator::Switch { cases, .. }, 1..) = (terminator, index) {
                write!(self.out, "{}: ", cases[index - 1])?;
            }
            self.edge(func, edge)?;
        }
        match terminator {
            Terminator::Panic(Some(message)) => {
                write!(self.out, " {}", quoted(self.module.source.name(*message)))
            }
            _ => Ok(()),
        }
    }

    fn edge(&mut self, func: &Function, edge: &Edge) -> fmt::Result {
        write!(self.out, "b{}", self.blocks[edge.target.index()])?;
        if edge.args.is_empty() {
            return Ok(());
        }
        self.out.write_char('(')?;
        self.list(&edge.args, |this, &value| this.value(func, value))?;
        self.out.write_char(')')
    }

    fn loc(&mut self, loc: Loc) -> fmt::Result {
        if !self.locs.contains_key(&loc) {
            let frames: Vec<Position> = self.module.source.frames(loc).collect();
            let number = frames.into_iter().try_rfold(0, |caller, position| self.frame(position, caller))?;
            self.locs.insert(loc, number);
        }
        let number = self.locs[&loc];
        self.word_if(number != 0, format_args!("!{number}"))
    }

    /// The number, from 1, of `position` inlined at the location numbered `caller`.
    fn frame(&mut self, position: Position, caller: usize) -> Result<usize, fmt::Error> {
        let (source, next) = (&self.module.source, self.frames.len() + 1);
        let number = *self.frames.entry((position, caller)).or_insert(next);
        if number == next {
            let next_file = self.files.len();
            let file = *self.files.entry(position.file).or_insert(next_file);
            if file == next_file {
                let data = &source.files[position.file];
                writeln!(self.tables, "file f{file} = {} {}", quoted(&data.path), data.origin)?;
            }
            write!(self.tables, "!{number} = f{file}:{}:{}", position.line, position.column)?;
            if let Some(function) = position.function {
                write!(self.tables, " {}", quoted(source.name(function)))?;
            }
            if caller != 0 {
                write!(self.tables, " in !{caller}")?;
            }
            writeln!(self.tables)?;
        }
        Ok(number)
    }

    fn variable(&mut self, variable: Variable) -> Result<usize, fmt::Error> {
        let next = self.variables.len();
        let number = *self.variables.entry(variable).or_insert(next);
        if number == next {
            let data = &self.module.source.variables[variable];
            let ty = data.ty.map(|ty| self.source_type(ty)).transpose()?;
            let temporary = if data.temporary { " temporary" } else { "" };
            write!(self.tables, "variable x{number} = {}{temporary}", quoted(&data.name))?;
            ty.map_or(Ok(()), |ty| write!(self.tables, " type t{ty}"))?;
            writeln!(self.tables)?;
        }
        Ok(number)
    }

    /// Lists a type after those of its fields.
    fn source_type(&mut self, root: SourceType) -> Result<usize, fmt::Error> {
        let mut pending = vec![(root, false)];
        while let Some((ty, fields_listed)) = pending.pop() {
            let data = &self.module.source.types[ty];
            if self.types.contains_key(&ty) {
                continue;
            }
            if !fields_listed {
                pending.push((ty, true));
                pending.extend(data.fields.iter().rev().map(|field| (field.ty, false)));
                continue;
            }
            write!(self.tables, "type t{} = {} {}", self.types.len(), quoted(&data.name), data.size_bytes)?;
            for field in &data.fields {
                write!(
                    self.tables,
                    " field({}, {}, t{})",
                    quoted(&field.name),
                    field.offset,
                    self.types[&field.ty]
                )?;
            }
            writeln!(self.tables)?;
            self.types.insert(ty, self.types.len());
        }
        Ok(self.types[&root])
    }
}
