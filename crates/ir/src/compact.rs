//! Frees the garbage that passes leave in a function or a module.

use cranelift_entity::EntityRef;

use crate::analysis::{CallGraph, reverse_postorder};
use crate::{Block, Def, FuncId, Function, Global, Module, Op, Slot, Symbol, Type, Value, Values};

impl Module {
    /// Drops the functions and globals that nothing exported reaches, and compacts the other functions.
    /// What stays keeps its order, but not its id.
    pub fn compact(&mut self) {
        let graph = CallGraph::new(self);
        let mut functions = graph.bottom_up().to_vec();
        functions.sort_unstable();
        let function = |id| FuncId::new(functions.binary_search(&id).expect("a function in use is kept"));
        let global = |id| Global::new(graph.globals().binary_search(&id).expect("a global in use is kept"));
        for (id, mut func) in std::mem::take(&mut self.functions) {
            if functions.binary_search(&id).is_ok() {
                func.compact();
                func.renumber_symbols(function, global);
                self.functions.push(func);
            }
        }
        for (id, mut data) in std::mem::take(&mut self.globals) {
            if graph.globals().binary_search(&id).is_ok() {
                for relocation in &mut data.relocations {
                    relocation.target = match relocation.target {
                        Symbol::Function(id) => Symbol::Function(function(id)),
                        Symbol::Global(id) => Symbol::Global(global(id)),
                    };
                }
                self.globals.push(data);
            }
        }
    }
}

impl Function {
    /// Renumbers everything, dropping unreachable blocks, removed instructions, aliases, and slots whose address
    /// nothing uses. Afterwards blocks are numbered in reverse postorder, and slots keep their order.
    pub fn compact(&mut self) {
        if !self.has_body() {
            return;
        }
        self.resolve_aliases();
        let order = reverse_postorder(self);
        let mut copier = Copier {
            old: self,
            new: Self::without_body(self.header.clone()),
            values: vec![None; self.value_count()],
        };
        copier.new.reserve(order.iter().map(|&block| self.insts(block).len()).sum(), order.len());
        let slots = copier.copy_used_slots(&order);
        let mut blocks = vec![Block::ENTRY; self.block_count()];
        for &block in &order {
            blocks[block.index()] = copier.new.create_block();
        }
        for &block in &order {
            copier.copy_block(block, &blocks, &slots);
        }
        *self = copier.new;
    }

    /// This function's own value for a constant, an undefined value or a symbol's address in `other`.
    /// `None` for results, parameters and slots, which belong to one function.
    pub fn import_constant(&mut self, other: &Self, value: Value) -> Option<Value> {
        match other.def(value) {
            Def::Const(_) => Some(self.constant(other.ty(value), other.as_const(value)?)),
            Def::Undef => Some(self.undef(other.ty(value))),
            Def::Global(global) => Some(self.global_address(global)),
            Def::Function(func) => Some(self.function_address(func)),
            Def::Result(_) | Def::Param(_) | Def::Slot(_) | Def::Alias(_) => None,
        }
    }
}

struct Copier<'a> {
    old: &'a Function,
    new: Function,
    values: Vec<Option<Value>>,
}

impl Copier<'_> {
    fn copy_used_slots(&mut self, order: &[Block]) -> Vec<Option<Slot>> {
        let old = self.old;
        let mut used = vec![false; old.slots().len()];
        if !used.is_empty() {
            for &block in order {
                let operands = old.insts(block).iter().flat_map(|&inst| old.args(inst)).copied();
                operands.chain(old.terminator(block).uses()).for_each(|value| {
                    if let Def::Slot(slot) = old.def(value) {
                        used[slot.index()] = true;
                    }
                });
            }
        }
        let copy = |slot: Slot| {
            used[slot.index()].then(|| {
                let copy = self.new.create_slot(*old.slot(slot));
                self.values[old.slot_address(slot).index()] = Some(self.new.slot_address(copy));
                copy
            })
        };
        old.slots().map(copy).collect()
    }

    fn copy_block(&mut self, block: Block, blocks: &[Block], slots: &[Option<Slot>]) {
        let (old, copy) = (self.old, blocks[block.index()]);
        for &param in old.params(block) {
            self.values[param.index()] = Some(self.new.append_param(copy, old.ty(param)));
        }
        let mut insts = Vec::with_capacity(old.insts(block).len());
        for &inst in old.insts(block) {
            let op = match old.op(inst) {
                Op::LifetimeStart(slot) => slots[slot.index()].map(Op::LifetimeStart),
                Op::LifetimeEnd(slot) => slots[slot.index()].map(Op::LifetimeEnd),
                op => Some(op),
            };
            let Some(op) = op else { continue };
            let (mut args, mut types) = (Values::new(), smallvec::SmallVec::<[Type; 4]>::new());
            old.args(inst).iter().for_each(|&arg| args.push(self.value(arg)));
            old.results(inst).for_each(|result| types.push(old.ty(result)));
            let new = self.new.create_inst(op, &args, &types, old.loc(inst));
            self.new.set_flags(new, old.flags(inst));
            for (from, to) in old.results(inst).zip(self.new.results(new)) {
                self.values[from.index()] = Some(to);
            }
            insts.push(new);
        }
        *self.new.insts_mut(copy) = insts;
        let mut terminator = old.terminator(block).clone();
        terminator.map_uses(|value| self.value(value));
        for edge in terminator.edges_mut() {
            edge.target = blocks[edge.target.index()];
        }
        self.new.set_terminator(copy, terminator, old.terminator_loc(block));
    }

    #[inline]
    fn value(&mut self, value: Value) -> Value {
        *self.values[value.index()].get_or_insert_with(|| {
            self.new
                .import_constant(self.old, value)
                .expect("a definition comes before its uses in reverse postorder")
        })
    }
}
