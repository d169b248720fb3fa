//! Turns each slot that is only loaded and stored whole into SSA values.
//!
//! ```text
//!     left:  store $s, %a; jump join          left:  jump join(%a)
//!     right: store $s, %b; jump join    =>    right: jump join(%b)
//!     join:  %v = load $s                     join(%v):
//! ```
//!
//! Parameters go on the iterated dominance frontier of the stores (Cytron et al., 1991), and only where the slot is
//! live. One walk of the dominator tree then renames all slots at once. A load before any store gives `undef`, and
//! so does one after a lifetime marker, which keeps half-written values from being carried round loops.
//! Globals are no slots, and a slot that is accessed in parts is left for SROA. Preserves the CFG.

use smallvec::SmallVec;
use warpsmith_ir::analysis::{DominanceFrontiers, Pointee, SlotUses};
use warpsmith_ir::{Block, EntityRef, Function, Inst, Op, Slot, Type, Value};

use crate::flow::Flow;
use crate::pass::Changed;

/// Also says whether any slot is still in use.
pub(crate) fn promote_slots(func: &mut Function, flow: &Flow) -> (Changed, bool) {
    let uses = flow.slot_uses(func);
    let types: Vec<Option<Type>> = func.slots().map(|slot| promoted_type(func, uses, slot)).collect();
    let is_used = |slot| uses.escape(slot).is_some() || !uses.accesses(slot).is_empty();
    let any_left = func.slots().any(|slot| types[slot.index()].is_none() && is_used(slot));
    if types.iter().all(Option::is_none) {
        return (Changed::Nothing, any_left);
    }
    let promotion = Promotion { flow, uses, types };
    let params = promotion.place_params(func);
    promotion.rename(func, &params);
    func.resolve_aliases();
    (Changed::Code, any_left)
}

/// The one type with which all of the slot is loaded and stored, if nothing else is done with it.
pub(crate) fn promoted_type(func: &Function, uses: &SlotUses, slot: Slot) -> Option<Type> {
    let data = func.slot(slot);
    if data.pinned || uses.escape(slot).is_some() {
        return None;
    }
    let mut types = uses.accesses(slot).iter().map(|access| match func.op(access.inst) {
        _ if access.size_bytes != data.size_bytes => None,
        Op::Load(_) => Some(func.ty(func.result(access.inst))),
        Op::Store(_) => Some(func.ty(func.args(access.inst)[1])),
        _ => None,
    });
    let first = types.next()??;
    types.all(|ty| ty == Some(first)).then_some(first)
}

struct Promotion<'a> {
    flow: &'a Flow,
    uses: &'a SlotUses,
    /// The type of each slot that is promoted.
    types: Vec<Option<Type>>,
}

/// What an instruction does with a promoted slot.
#[derive(Clone, Copy)]
enum Event {
    Load,
    Store,
    /// A lifetime marker, which stores `undef`.
    Reset,
    /// It adds to the slot's address.
    Offset,
}

/// What one block does with one slot.
#[derive(Clone, Copy)]
struct Summary {
    block: Block,
    /// It loads the value that the slot had on entry.
    reads_first: bool,
    stores: bool,
    resets: bool,
}

/// The slot that each new parameter stands for, by block.
type NewParams = Vec<SmallVec<[(Slot, Value); 1]>>;

impl Promotion<'_> {
    #[inline]
    fn event(&self, func: &Function, inst: Inst) -> Option<(Slot, Event)> {
        let addressed = |event| match self.uses.pointee(func.args(inst)[0]) {
            Pointee::Exact(slot, _) | Pointee::Within(slot) => Some((slot, event)),
            _ => None,
        };
        let found = match func.op(inst) {
            Op::Load(_) => addressed(Event::Load),
            Op::Store(_) => addressed(Event::Store),
            Op::PtrAdd | Op::Cast(_) => addressed(Event::Offset),
            Op::LifetimeStart(slot) | Op::LifetimeEnd(slot) => Some((slot, Event::Reset)),
            _ => None,
        };
        found.filter(|(slot, _)| self.types[slot.index()].is_some())
    }

    fn summarise(&self, func: &Function) -> Vec<SmallVec<[Summary; 2]>> {
        let mut summaries: Vec<SmallVec<[Summary; 2]>> = vec![SmallVec::new(); self.types.len()];
        for &block in self.flow.cfg.order() {
            for &inst in func.insts(block) {
                let Some((slot, event)) = self.event(func, inst) else { continue };
                let list = &mut summaries[slot.index()];
                if list.last().is_none_or(|last| last.block != block) {
                    list.push(Summary { block, reads_first: false, stores: false, resets: false });
                }
                let Some(summary) = list.last_mut() else { continue };
                match event {
                    Event::Load => summary.reads_first |= !(summary.stores || summary.resets),
                    Event::Store => summary.stores = true,
                    Event::Reset => summary.resets = true,
                    Event::Offset => {}
                }
            }
        }
        summaries
    }

    /// The two shortcuts: no parameter is needed if every block stores before it loads, as when one block holds all
    /// accesses; nor if only one block stores, and it dominates each block that loads first.
    fn needs_params(&self, summaries: &[Summary]) -> bool {
        let mut readers = summaries.iter().filter(|summary| summary.reads_first);
        let mut writers = summaries.iter().filter(|summary| summary.stores);
        match (writers.next(), writers.next()) {
            (None, _) => false,
            (Some(only), None) => readers.any(|reader| {
                reader.block == only.block || !self.flow.tree().dominates(only.block, reader.block)
            }),
            _ => readers.next().is_some(),
        }
    }

    fn place_params(&self, func: &mut Function) -> NewParams {
        let cfg = &self.flow.cfg;
        let mut params = NewParams::new();
        if cfg.order().len() == 1 {
            return params;
        }
        let mut frontiers = None;
        // A block is in each of these sets for the slot whose id it holds.
        let (mut defines, mut live, mut placed) = (Vec::new(), Vec::new(), Vec::new());
        let mut pending = Vec::new();
        for (slot, summaries) in func.slots().zip(self.summarise(func)) {
            let Some(ty) = self.types[slot.index()].filter(|_| self.needs_params(&summaries)) else {
                continue;
            };
            let frontiers = frontiers.get_or_insert_with(|| {
                [&mut defines, &mut live, &mut placed]
                    .into_iter()
                    .for_each(|set| set.resize(cfg.block_count(), None));
                params.resize(cfg.block_count(), SmallVec::new());
                DominanceFrontiers::new(cfg, self.flow.tree())
            });
            let definitions = || {
                summaries
                    .iter()
                    .filter(|summary| summary.stores || summary.resets)
                    .map(|summary| summary.block)
            };
            let insert =
                |set: &mut Vec<Option<Slot>>, block: Block| set[block.index()].replace(slot) != Some(slot);
            definitions().for_each(|block| _ = insert(&mut defines, block));

            pending
                .extend(summaries.iter().filter(|summary| summary.reads_first).map(|summary| summary.block));
            while let Some(block) = pending.pop() {
                if insert(&mut live, block) {
                    let preds = cfg.preds(block).iter().map(|pred| pred.from);
                    pending.extend(preds.filter(|pred| defines[pred.index()] != Some(slot)));
                }
            }

            pending.extend(definitions());
            while let Some(block) = pending.pop() {
                for &join in frontiers.of(block) {
                    if live[join.index()] == Some(slot) && insert(&mut placed, join) {
                        params[join.index()].push((slot, func.append_param(join, ty)));
                        pending.push(join);
                    }
                }
            }
        }
        params
    }

    fn rename(&self, func: &mut Function, params: &NewParams) {
        let params_of = |block: Block| params.get(block.index()).map_or(&[][..], |params| params);
        let mut current: Vec<Option<Value>> = vec![None; self.types.len()];
        let mut undo: Vec<(Slot, Option<Value>)> = Vec::new();
        let mut scopes: Vec<usize> = Vec::new();
        for &block in self.flow.tree().preorder() {
            let depth = self.flow.tree().depth(block) as usize;
            if let Some(&mark) = scopes.get(depth) {
                undo.drain(mark..).rev().for_each(|(slot, old)| current[slot.index()] = old);
            }
            scopes.truncate(depth);
            scopes.push(undo.len());
            for &(slot, param) in params_of(block) {
                undo.push((slot, current[slot.index()].replace(param)));
            }
            func.retain_insts(block, |func, inst| {
                let Some((slot, event)) = self.event(func, inst) else { return true };
                let value = &mut current[slot.index()];
                match event {
                    Event::Load => {
                        let result = func.result(inst);
                        let value = value.unwrap_or_else(|| func.undef(func.ty(result)));
                        func.replace(result, value);
                    }
                    Event::Store => undo.push((slot, value.replace(func.args(inst)[1]))),
                    Event::Reset => undo.push((slot, value.take())),
                    Event::Offset => {}
                }
                false
            });
            for index in 0..func.edges(block).len() {
                for &(slot, param) in params_of(func.edges(block)[index].target) {
                    let value = current[slot.index()].unwrap_or_else(|| func.undef(func.ty(param)));
                    func.terminator_mut(block).edges_mut()[index].args.push(value);
                }
            }
        }
    }
}
