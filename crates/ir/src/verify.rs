//! Checks what every pass and the back end may rely on: types fit, and definitions dominate their uses.

use cranelift_entity::EntityRef;
use rustc_hash::FxHashSet;

use crate::analysis::{Cfg, DominatorTree};
use crate::text::mnemonic;
use crate::{
    AtomicOp, Block, CastOp, Def, Function, GlobalData, Header, Inst, Linkage, Loc, Module, Op, Space,
    Symbol, Terminator, Type, UnaryOp, Value,
};

/// A module that breaks a rule of the IR.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("in @{symbol}: {message}")]
#[non_exhaustive]
pub struct VerifyError {
    /// The function or global at fault.
    pub symbol: String,
    /// What is wrong.
    pub message: String,
    /// The source location of the instruction at fault.
    pub loc: Loc,
}

/// Checks every global and every function. Unreachable blocks are not checked.
pub fn verify(module: &Module) -> Result<(), VerifyError> {
    let error = |symbol: &str, message| VerifyError { symbol: symbol.to_owned(), message, loc: Loc::NONE };
    let mut seen = FxHashSet::default();
    let mut names = module
        .functions
        .values()
        .map(|func| &func.header.name)
        .chain(module.globals.values().map(|g| &g.name));
    if let Some(name) = names.find(|name| !seen.insert(*name)) {
        return Err(error(name, "the symbol is defined twice".into()));
    }
    for global in module.globals.values() {
        check_global(module, global).map_err(|message| error(&global.name, message))?;
    }
    module.functions.values().try_for_each(|func| verify_function(module, func))
}

/// Checks one function, which may have been [taken](Module::take_function) out of `module`.
pub fn verify_function(module: &Module, func: &Function) -> Result<(), VerifyError> {
    check_function(module, func).map_err(|(place, message)| {
        let (message, loc) = match place {
            Place::Header => (message, func.header.loc),
            Place::Inst(inst) => (format!("{inst}: {message}"), func.loc(inst)),
            Place::Terminator(block) => (format!("end of {block}: {message}"), func.terminator_loc(block)),
        };
        VerifyError { symbol: func.header.name.clone(), message, loc }
    })
}

#[derive(Clone, Copy)]
pub(crate) enum Place {
    Header,
    Inst(Inst),
    Terminator(Block),
}

fn require(holds: bool, message: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(message.to_owned()) }
}

fn exists(module: &Module, symbol: Symbol) -> bool {
    match symbol {
        Symbol::Function(id) => module.functions.is_valid(id),
        Symbol::Global(id) => module.globals.is_valid(id),
    }
}

pub(crate) fn check_global(module: &Module, global: &GlobalData) -> Result<(), String> {
    require(
        matches!(global.space, Space::Global | Space::Shared | Space::Const),
        "a global cannot lie in that space",
    )?;
    require(global.bytes.len() as u64 <= global.size_bytes, "the initial value is larger than the global")?;
    if global.space == Space::Shared || global.linkage == Linkage::Imported {
        require(
            global.bytes.is_empty() && global.relocations.is_empty(),
            "a shared or imported global has no initial value",
        )?;
    }
    let mut free = 0;
    for relocation in &global.relocations {
        require(relocation.offset >= free, "addresses in a global must be in order and must not overlap")?;
        free = relocation.offset.saturating_add(8);
        require(free <= global.size_bytes, "an address lies outside the global")?;
        require(exists(module, relocation.target), "an address names no symbol of this module")?;
    }
    Ok(())
}

fn check_header(func: &Function) -> Result<(), String> {
    let Header { params, results, linkage, kernel, .. } = &func.header;
    require(
        func.has_body() == (*linkage != Linkage::Imported),
        "a function has a body unless it is imported",
    )?;
    if let Some(kernel) = kernel {
        require(
            *linkage == Linkage::Exported && results.is_empty(),
            "a kernel is exported and returns nothing",
        )?;
        require(matches!(kernel.max_threads, None | Some(1..=1024)), "max_threads must be from 1 to 1024")?;
        require(kernel.min_blocks != Some(0), "min_blocks must not be 0")?;
        require(matches!(kernel.max_registers, None | Some(1..=255)), "max_registers must be from 1 to 255")?;
    }
    let by_value_fits = params
        .iter()
        .all(|param| param.by_value_bytes.is_none() || kernel.is_some() && param.ty == Type::PTR);
    require(by_value_fits, "only a kernel's pointer parameter can be by_value")?;
    let types = || func.params(Block::ENTRY).iter().map(|&param| func.ty(param));
    require(
        !func.has_body() || types().eq(params.iter().map(|param| param.ty)),
        "the entry block's parameters are not the function's",
    )
}

pub(crate) fn check_function(module: &Module, func: &Function) -> Result<(), (Place, String)> {
    check_header(func).map_err(|message| (Place::Header, message))?;
    for block in func.blocks() {
        let is_valid = |target: Block| target != Block::ENTRY && target.index() < func.block_count();
        require(
            func.edges(block).iter().all(|edge| is_valid(edge.target)),
            "an edge leads to the entry block, or to none",
        )
        .map_err(|message| (Place::Terminator(block), message))?;
    }
    let cfg = Cfg::new(func);
    let tree = DominatorTree::new(&cfg);
    let mut checker = Checker { module, func, tree, homes: vec![None; func.value_count()] };
    let mut placed = vec![false; func.inst_count()];
    for &block in cfg.order() {
        for &param in func.params(block) {
            require(func.def(param) == Def::Param(block), "the block has a parameter that is not its own")
                .map_err(|message| (Place::Terminator(block), message))?;
            checker.homes[param.index()] = Some(block);
        }
        for &inst in func.insts(block) {
            require(!std::mem::replace(&mut placed[inst.index()], true), "the instruction is in two places")
                .and_then(|()| checker.inst(block, inst))
                .map_err(|message| (Place::Inst(inst), message))?;
        }
        checker.terminator(block).map_err(|message| (Place::Terminator(block), message))?;
    }
    Ok(())
}

struct Checker<'a> {
    module: &'a Module,
    func: &'a Function,
    tree: DominatorTree,
    /// The block of each result and parameter met so far.
    homes: Vec<Option<Block>>,
}

fn listed(types: &[Type]) -> String {
    format!("({})", types.iter().map(Type::to_string).collect::<Vec<_>>().join(", "))
}

impl Checker<'_> {
    fn operand(&self, block: Block, value: Value) -> Result<Type, String> {
        require(value.index() < self.func.value_count(), "an operand is no value of this function")?;
        match self.func.def(value) {
            Def::Result(_) | Def::Param(_) => require(
                self.homes[value.index()].is_some_and(|home| self.tree.dominates(home, block)),
                "an operand is not defined on every path to here",
            )?,
            Def::Alias(_) => return Err("an operand is an alias".into()),
            Def::Global(id) => require(exists(self.module, Symbol::Global(id)), "no such global")?,
            Def::Function(id) => {
                let callable = self.module.functions.get(id).is_some_and(|func| func.header.kernel.is_none());
                require(callable, "only a function that is no kernel has an address")?;
            }
            Def::Const(_) | Def::Undef | Def::Slot(_) => {}
        }
        Ok(self.func.ty(value))
    }

    fn operands(&self, block: Block, values: &[Value]) -> Result<smallvec::SmallVec<[Type; 8]>, String> {
        values.iter().map(|&value| self.operand(block, value)).collect()
    }

    fn inst(&mut self, block: Block, inst: Inst) -> Result<(), String> {
        let (func, op) = (self.func, self.func.op(inst));
        let args = self.operands(block, func.args(inst))?;
        let results: smallvec::SmallVec<[Type; 8]> =
            func.results(inst).map(|result| func.ty(result)).collect();
        func.results(inst).for_each(|result| self.homes[result.index()] = Some(block));
        let fits = match op {
            Op::Call(callee) => {
                self.module.functions.get(callee).is_some_and(|Function { header, .. }| {
                    header.kernel.is_none()
                        && header.params.iter().map(|param| param.ty).eq(args.iter().copied())
                        && header.results[..] == results[..]
                })
            }
            Op::LifetimeStart(slot) | Op::LifetimeEnd(slot) => {
                slot.index() < func.slots().len() && args.is_empty() && results.is_empty()
            }
            Op::Asm(effect, text) => {
                effect.check(self.module.source.name(text), &args, &results).map(|()| true)?
            }
            _ => types_fit(op, &args, &results),
        };
        if fits {
            Ok(())
        } else {
            Err(format!(
                "this `{}` cannot take {} and give {}",
                mnemonic(op),
                listed(&args),
                listed(&results)
            ))
        }
    }

    fn terminator(&self, block: Block) -> Result<(), String> {
        let (func, terminator) = (self.func, self.func.terminator(block));
        let operands = self.operands(block, terminator.operands())?;
        match terminator {
            Terminator::Branch(..) => require(operands[0] == Type::I1, "a branch's condition must be an i1")?,
            Terminator::Switch { cases, edges, .. } => {
                require(operands[0].is_int(), "a switch's selector must be an integer")?;
                require(edges.len() == cases.len() + 1, "a switch has a default edge and one for each case")?;
                let mut seen = FxHashSet::default();
                let is_valid = |case: &u128| *case <= operands[0].mask() && seen.insert(*case);
                require(cases.iter().all(is_valid), "a switch's cases must differ and fit its selector")?;
            }
            Terminator::Return(_) if operands[..] != func.header.results[..] => {
                return Err(format!(
                    "this returns {}, not {}",
                    listed(&operands),
                    listed(&func.header.results)
                ));
            }
            _ => {}
        }
        for edge in terminator.edges() {
            let args = self.operands(block, &edge.args)?;
            let params = func.params(edge.target).iter().map(|&param| func.ty(param));
            if !params.clone().eq(args.iter().copied()) {
                return Err(format!(
                    "an edge passes {} to a block that takes {}",
                    listed(&args),
                    listed(&params.collect::<Vec<_>>())
                ));
            }
        }
        Ok(())
    }
}

impl Op {
    /// Can the operation take and give these types? False for those that only a module can judge: direct calls,
    /// inline PTX and lifetime markers.
    pub fn accepts(self, args: &[Type], results: &[Type]) -> bool {
        types_fit(self, args, results)
    }
}

fn types_fit(op: Op, args: &[Type], results: &[Type]) -> bool {
    use Type::Ptr;
    let is_atomic = |ty: Type| matches!(ty.bits(), 8 | 16 | 32 | 64);
    let is_kind = |ty: Type, float: bool| if float { ty.is_float() } else { ty.is_int() };
    match (op, args, results) {
        (Op::Binary(op), &[a, b], &[r]) => {
            is_kind(a, op.is_float()) && a == r && b == if op.is_shift() { Type::I32 } else { a }
        }
        (Op::Unary(op), &[a], &[r]) => {
            is_kind(a, op.is_float()) && a == r && (op != UnaryOp::ByteSwap || a.bits() % 8 == 0)
        }
        (Op::Overflow(_), &[a, b], &[r, Type::I1])
        | (Op::FunnelLeft | Op::FunnelRight, &[a, b, Type::I32], &[r]) => a.is_int() && a == b && a == r,
        (Op::Fma, &[a, b, c], &[r]) => a.is_float() && [b, c, r] == [a; 3],
        (Op::ICmp(_), &[a, b], &[Type::I1]) => !a.is_float() && a == b,
        (Op::FCmp(_), &[a, b], &[Type::I1]) => a.is_float() && a == b,
        (Op::Select, &[Type::I1, a, b], &[r]) => a == b && a == r,
        (Op::Cast(op), &[from], &[to]) => cast_fits(op, from, to),
        (Op::PtrAdd, &[a @ Ptr(_), Type::I64], &[r]) => a == r,
        (Op::AtomicLoad(_), &[Ptr(_)], &[ty]) | (Op::AtomicStore(_), &[Ptr(_), ty], []) => is_atomic(ty),
        (Op::AtomicUpdate(op, _), &[Ptr(_), a], &[r]) => {
            is_atomic(a) && a == r && (op == AtomicOp::Swap || is_kind(a, op.is_float()))
        }
        (Op::CompareSwap(_), &[Ptr(_), a, b], &[r]) => is_atomic(a) && !a.is_float() && a == b && a == r,
        (Op::Half(_, op), ..) => op.types_fit(args, results),
        (Op::Warp(op), ..) => op.types_fit(args, results),
        (Op::BarrierVote(vote), [Type::I1], &[result]) => result == vote.result(),
        (Op::Approx(_), [Type::F32], [Type::F32])
        | (Op::Load(_), [Ptr(_)], [_])
        | (Op::Store(_), [Ptr(_), _], [])
        | (Op::MemCopy(_) | Op::MemMove(_), [Ptr(_), Ptr(_), Type::I64], [])
        | (Op::MemSet(_), [Ptr(_), Type::I8, Type::I64], [])
        | (Op::Fence(_) | Op::Barrier | Op::Unroll(_), [], [])
        | (Op::Special(_), [], [Type::I32])
        | (Op::CallIndirect, [Type::PTR, ..], _)
        | (Op::Place(_), [Ptr(_)], [])
        | (Op::Assume, [Type::I1], []) => true,
        _ => false,
    }
}

fn cast_fits(op: CastOp, from: Type, to: Type) -> bool {
    match op {
        CastOp::Trunc => from.is_int() && to.is_int() && from.bits() > to.bits(),
        CastOp::ZExt | CastOp::SExt => from.is_int() && to.is_int() && from.bits() < to.bits(),
        CastOp::FpTrunc => (from, to) == (Type::F64, Type::F32),
        CastOp::FpExt => (from, to) == (Type::F32, Type::F64),
        CastOp::FpToUi | CastOp::FpToSi => from.is_float() && to.is_int(),
        CastOp::UiToFp | CastOp::SiToFp => from.is_int() && to.is_float(),
        CastOp::Bitcast => {
            from.bits() == to.bits() && (from.is_int() && to.is_float() || from.is_float() && to.is_int())
        }
        CastOp::PtrToInt => from.is_ptr() && to == Type::I64,
        CastOp::IntToPtr => from == Type::I64 && to.is_ptr(),
        CastOp::SpaceCast => from.is_ptr() && to.is_ptr() && (from == Type::PTR) != (to == Type::PTR),
    }
}
