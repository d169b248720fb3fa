//! Follows the address of every slot: where it is accessed, and what keeps the slot in memory.
//!
//! SROA splits by the accesses found here, mem2reg promotes by them, and the report gives the escapes as causes.

use cranelift_entity::EntityRef;

use super::Cfg;
use crate::{Block, CastOp, Def, FuncId, Function, Inst, Loc, Op, Slot, Terminator, Value};

/// Why a slot cannot simply become SSA values, from the mildest to the gravest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum EscapeKind {
    /// An access at a constant offset lies partly or wholly outside the slot.
    OutOfBounds,
    /// The address is compared with another.
    Compared,
    /// A select or a block parameter chooses between this address and another.
    Merged,
    /// It is accessed at an offset, or over a length, that is known only at run time.
    DynamicIndex,
    /// An atomic operation accesses it.
    Atomic,
    /// A volatile operation accesses it.
    Volatile,
    /// The address is cast to an integer.
    AddressCast,
    /// The address is written to memory, or returned.
    AddressStored,
    /// The address is an argument of a call, of this function if the call is direct.
    PassedToCall(Option<FuncId>),
}

impl EscapeKind {
    /// Can the slot be reached through pointers that this analysis does not follow?
    pub fn leaks_address(self) -> bool {
        self >= Self::AddressCast
    }
}

/// One use that keeps a slot in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Escape {
    /// What kind of use it is.
    pub kind: EscapeKind,
    /// Where it is.
    pub loc: Loc,
}

/// A load, store, copy or fill of one slot, at a constant offset and within its bounds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SlotAccess {
    /// The instruction.
    pub inst: Inst,
    /// Its block.
    pub block: Block,
    /// Which operand is the address: 1 for the source of a copy, and otherwise 0.
    pub operand: u8,
    /// The first byte touched.
    pub offset: u32,
    /// How many bytes are touched.
    pub size_bytes: u32,
}

/// What a pointer is known to point into.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Pointee {
    /// No slot, but for those whose address leaks.
    Elsewhere,
    /// This byte of this slot, which may be out of bounds.
    Exact(Slot, i32),
    /// Somewhere in this slot.
    Within(Slot),
    /// Any of several slots, or a slot or something else.
    Several,
}

impl Pointee {
    /// The one slot that the pointer points into.
    #[inline]
    pub fn slot(self) -> Option<Slot> {
        match self {
            Self::Exact(slot, _) | Self::Within(slot) => Some(slot),
            Self::Elsewhere | Self::Several => None,
        }
    }
}

/// The accesses and escapes of every slot of a function. It goes stale with any change.
#[derive(Clone, Debug)]
pub struct SlotUses {
    pointees: Vec<Pointee>,
    starts: Vec<u32>,
    accesses: Vec<SlotAccess>,
    escapes: Vec<Option<Escape>>,
}

impl SlotUses {
    /// Analyses a function: one walk, and a few more if slot addresses reach a select or a block parameter.
    pub fn new(func: &Function, cfg: &Cfg) -> Self {
        let slots = func.slots().len();
        let mut walk = Walk {
            func,
            pointees: vec![Pointee::Elsewhere; if slots == 0 { 0 } else { func.value_count() }],
            accesses: Vec::new(),
            escapes: vec![None; slots],
            merges: Vec::new(),
        };
        if slots > 0 {
            for slot in func.slots() {
                walk.pointees[func.slot_address(slot).index()] = Pointee::Exact(slot, 0);
            }
            walk.classify_uses(cfg);
            if !walk.merges.is_empty() {
                walk.follow_merges(cfg);
            }
        }
        let (starts, accesses) = super::group(slots, &walk.accesses);
        Self { pointees: walk.pointees, starts, accesses, escapes: walk.escapes }
    }

    /// What `pointer` points into.
    #[inline]
    pub fn pointee(&self, pointer: Value) -> Pointee {
        self.pointees.get(pointer.index()).copied().unwrap_or(Pointee::Elsewhere)
    }

    /// The slot's accesses at constant offsets, in reverse postorder of their blocks and in order within one.
    /// If the slot has no [`escape`](Self::escape), nothing else touches it.
    #[inline]
    pub fn accesses(&self, slot: Slot) -> &[SlotAccess] {
        &self.accesses[self.starts[slot.index()] as usize..self.starts[slot.index() + 1] as usize]
    }

    /// The gravest use that keeps the slot in memory; of equally grave ones, the first.
    #[inline]
    pub fn escape(&self, slot: Slot) -> Option<Escape> {
        self.escapes[slot.index()]
    }
}

struct Walk<'a> {
    func: &'a Function,
    pointees: Vec<Pointee>,
    accesses: Vec<(usize, SlotAccess)>,
    escapes: Vec<Option<Escape>>,
    /// Each slot whose address goes straight into a select or a block parameter, with the value that comes out.
    merges: Vec<(Slot, Value)>,
}

/// What one use does with a pointer.
enum Role {
    /// It gives this pointer into the same object, moved by so many bytes if that is known.
    Derives(Value, Option<i64>),
    /// It gives this pointer, which may also be another.
    Merges(Value),
    /// It reads or writes so many bytes, if that is known.
    Touches(Option<u64>),
    Escapes(EscapeKind),
}

fn role(func: &Function, inst: Inst, operand: usize) -> Role {
    let args = func.args(inst);
    let length = || func.as_const(args[2]).map(|bytes| bytes as u64);
    match func.op(inst) {
        Op::PtrAdd => Role::Derives(func.result(inst), func.as_const(args[1]).map(|bits| bits as i64)),
        Op::Cast(CastOp::SpaceCast) => Role::Derives(func.result(inst), Some(0)),
        Op::Select => Role::Merges(func.result(inst)),
        // A wish only holds the slot together until the optimiser has noted it.
        Op::ICmp(_) | Op::Place(_) => Role::Escapes(EscapeKind::Compared),
        Op::Call(callee) => Role::Escapes(EscapeKind::PassedToCall(Some(callee))),
        Op::CallIndirect => Role::Escapes(EscapeKind::PassedToCall(None)),
        Op::Store(_) | Op::AtomicStore(_) | Op::AtomicUpdate(..) | Op::CompareSwap(_) if operand > 0 => {
            Role::Escapes(EscapeKind::AddressStored)
        }
        Op::AtomicLoad(_) | Op::AtomicStore(_) | Op::AtomicUpdate(..) | Op::CompareSwap(_) => {
            Role::Escapes(EscapeKind::Atomic)
        }
        Op::Load(access) | Op::Store(access) | Op::MemSet(access) if access.volatile => {
            Role::Escapes(EscapeKind::Volatile)
        }
        Op::MemCopy(transfer) | Op::MemMove(transfer) if transfer.volatile => {
            Role::Escapes(EscapeKind::Volatile)
        }
        Op::Load(_) => Role::Touches(Some(func.ty(func.result(inst)).bytes().into())),
        Op::Store(_) => Role::Touches(Some(func.ty(args[1]).bytes().into())),
        Op::MemCopy(_) | Op::MemMove(_) | Op::MemSet(_) => Role::Touches(length()),
        _ => Role::Escapes(EscapeKind::AddressCast),
    }
}

fn note(worst: &mut Option<Escape>, escape: Escape) -> bool {
    let gravity =
        |kind| if let EscapeKind::PassedToCall(_) = kind { EscapeKind::PassedToCall(None) } else { kind };
    let is_graver = worst.is_none_or(|worst| gravity(escape.kind) > gravity(worst.kind));
    if is_graver {
        *worst = Some(escape);
    }
    is_graver
}

impl Walk<'_> {
    fn escape(&mut self, slot: Slot, kind: EscapeKind, loc: Loc) {
        note(&mut self.escapes[slot.index()], Escape { kind, loc });
    }

    /// Handles the pointers that come from one slot by offsets alone. Definitions come before their uses.
    fn classify_uses(&mut self, cfg: &Cfg) {
        let func = self.func;
        for &block in cfg.order() {
            for &inst in func.insts(block) {
                for (operand, arg) in func.args(inst).iter().enumerate() {
                    let pointee = self.pointees[arg.index()];
                    if let Some(slot) = pointee.slot() {
                        self.classify_operand(block, inst, operand, slot, pointee);
                    }
                }
            }
            let loc = func.terminator_loc(block);
            for value in func.terminator(block).operands() {
                if let Some(slot) = self.pointees[value.index()].slot() {
                    self.escape(slot, EscapeKind::AddressStored, loc);
                }
            }
            for edge in func.edges(block) {
                for (arg, &param) in edge.args.iter().zip(func.params(edge.target)) {
                    if let Some(slot) = self.pointees[arg.index()].slot() {
                        self.escape(slot, EscapeKind::Merged, loc);
                        self.merges.push((slot, param));
                    }
                }
            }
        }
    }

    fn classify_operand(&mut self, block: Block, inst: Inst, operand: usize, slot: Slot, pointee: Pointee) {
        let loc = self.func.loc(inst);
        match (role(self.func, inst, operand), pointee) {
            (Role::Derives(result, step), _) => {
                let offset = match (pointee, step) {
                    (Pointee::Exact(_, offset), Some(step)) => {
                        i32::try_from(step.wrapping_add(offset.into())).ok()
                    }
                    _ => None,
                };
                self.pointees[result.index()] =
                    offset.map_or(Pointee::Within(slot), |at| Pointee::Exact(slot, at));
            }
            (Role::Merges(result), _) => {
                self.escape(slot, EscapeKind::Merged, loc);
                self.merges.push((slot, result));
            }
            (Role::Touches(Some(size)), Pointee::Exact(_, offset)) => {
                let room = u64::try_from(offset)
                    .ok()
                    .and_then(|at| u64::from(self.func.slot(slot).size_bytes).checked_sub(at));
                if room.is_some_and(|room| size <= room) {
                    let (operand, offset, size_bytes) = (operand as u8, offset as u32, size as u32);
                    self.accesses
                        .push((slot.index(), SlotAccess { inst, block, operand, offset, size_bytes }));
                } else {
                    self.escape(slot, EscapeKind::OutOfBounds, loc);
                }
            }
            (Role::Touches(_), _) => self.escape(slot, EscapeKind::DynamicIndex, loc),
            (Role::Escapes(kind), _) => self.escape(slot, kind, loc),
        }
    }

    /// Handles the pointers that have passed a merge: finds what each points into, and charges the slots that flow
    /// into it with its uses.
    fn follow_merges(&mut self, cfg: &Cfg) {
        let func = self.func;
        let mut flows = Vec::new();
        let mut worst: Vec<Option<Escape>> = vec![None; func.value_count()];
        let mut touched: Vec<Option<Loc>> = vec![None; func.value_count()];
        for &block in cfg.order() {
            for &inst in func.insts(block) {
                let loc = func.loc(inst);
                for (operand, &arg) in
                    func.args(inst).iter().enumerate().filter(|(_, arg)| func.ty(**arg).is_ptr())
                {
                    match role(func, inst, operand) {
                        Role::Derives(result, step) => flows.push(Flow { from: arg, to: result, step }),
                        Role::Merges(result) => flows.push(Flow { from: arg, to: result, step: Some(0) }),
                        Role::Touches(Some(_)) => _ = touched[arg.index()].get_or_insert(loc),
                        Role::Touches(None) => {
                            note(&mut worst[arg.index()], Escape { kind: EscapeKind::DynamicIndex, loc });
                        }
                        Role::Escapes(kind) => _ = note(&mut worst[arg.index()], Escape { kind, loc }),
                    }
                }
            }
            if let Terminator::Return(values) = func.terminator(block) {
                let escape = Escape { kind: EscapeKind::AddressStored, loc: func.terminator_loc(block) };
                values.iter().for_each(|value| _ = note(&mut worst[value.index()], escape));
            }
            for edge in func.edges(block) {
                let pairs =
                    edge.args.iter().zip(func.params(edge.target)).filter(|(arg, _)| func.ty(**arg).is_ptr());
                flows.extend(pairs.map(|(&from, &to)| Flow { from, to, step: Some(0) }));
            }
        }
        let varying = self.spread_pointees(&flows);
        for (index, loc) in touched.into_iter().enumerate() {
            if let Some(loc) = loc.filter(|_| varying[index]) {
                note(&mut worst[index], Escape { kind: EscapeKind::DynamicIndex, loc });
            }
        }
        spread_escapes_back(&flows, &mut worst);
        for (slot, merged) in std::mem::take(&mut self.merges) {
            if let Some(escape) = worst[merged.index()].filter(|escape| escape.kind > EscapeKind::Merged) {
                self.escape(slot, escape.kind, escape.loc);
            }
        }
    }

    /// Gives merged pointers their pointee, and says which pointers have an offset that varies at run time.
    fn spread_pointees(&mut self, flows: &[Flow]) -> Vec<bool> {
        let func = self.func;
        let by_source: Vec<(usize, Flow)> = flows.iter().map(|&flow| (flow.from.index(), flow)).collect();
        let (starts, by_source) = super::group(func.value_count(), &by_source);
        // `None` is "nothing flows here yet", which lets a pointer that walks a slot in a loop stay within it.
        let mut known: Vec<Option<Pointee>> = self.pointees.iter().copied().map(Some).collect();
        for flow in flows {
            known[flow.to.index()] = None;
        }
        let mut varying = vec![false; func.value_count()];
        let is_source = |value: &Value| known[value.index()].is_some() && func.def(*value) != Def::Undef;
        let mut pending: Vec<Value> = flows.iter().map(|flow| flow.from).filter(is_source).collect();
        pending.sort_unstable();
        pending.dedup();
        while let Some(from) = pending.pop() {
            for flow in &by_source[starts[from.index()] as usize..starts[from.index() + 1] as usize] {
                let arriving = match (known[from.index()].unwrap_or(Pointee::Elsewhere), flow.step) {
                    (Pointee::Exact(slot, offset), step) => step
                        .and_then(|step| i32::try_from(step.wrapping_add(offset.into())).ok())
                        .map_or(Pointee::Within(slot), |offset| Pointee::Exact(slot, offset)),
                    (other, _) => other,
                };
                let joined = match known[flow.to.index()] {
                    Some(old) if old != arriving => match old.slot() {
                        Some(slot) if arriving.slot() == Some(slot) => Pointee::Within(slot),
                        _ => Pointee::Several,
                    },
                    _ => arriving,
                };
                let varies = varying[flow.to.index()]
                    || varying[from.index()]
                    || flow.step.is_none()
                    || matches!(joined, Pointee::Within(_));
                if (known[flow.to.index()], varying[flow.to.index()]) != (Some(joined), varies) {
                    (known[flow.to.index()], varying[flow.to.index()]) = (Some(joined), varies);
                    pending.push(flow.to);
                }
            }
        }
        self.pointees = known.into_iter().map(|pointee| pointee.unwrap_or(Pointee::Elsewhere)).collect();
        varying
    }
}

/// The pointer `to` may be `from`, moved by `step` bytes.
#[derive(Clone, Copy)]
struct Flow {
    from: Value,
    to: Value,
    step: Option<i64>,
}

/// Charges each pointer with the gravest use of any pointer that it flows into.
fn spread_escapes_back(flows: &[Flow], worst: &mut [Option<Escape>]) {
    let by_target: Vec<(usize, Value)> = flows.iter().map(|flow| (flow.to.index(), flow.from)).collect();
    let (starts, sources) = super::group(worst.len(), &by_target);
    let mut pending: Vec<usize> = (0..worst.len()).rev().filter(|&index| worst[index].is_some()).collect();
    while let Some(index) = pending.pop() {
        let Some(escape) = worst[index] else { continue };
        for source in &sources[starts[index] as usize..starts[index + 1] as usize] {
            if note(&mut worst[source.index()], escape) {
                pending.push(source.index());
            }
        }
    }
}
