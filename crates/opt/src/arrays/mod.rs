//! Decides where each array goes that is indexed at run time: registers, shared memory, a constant table, or `.local`.
//!
//! Moving an array can lose, so one cost model decides. It counts instructions and memory transactions for each
//! access, weighted by loop depth, and asks whether the lanes of a warp index alike. The arrays that gain most for
//! their size then take registers and shared memory while those last.

mod array;
mod lower;
mod machine;
mod registers;
mod shared;
mod tables;

use rustc_hash::FxHashSet;
use warpsmith_ir::analysis::SlotUses;
use warpsmith_ir::{
    Align, Block, Builder, Def, EntityRef, FuncId, Function, Global, GlobalData, Linkage, Loc, Module, Op,
    Placement, Slot, Space, Symbol, Value,
};

use self::array::{Array, find_arrays};
use self::lower::{Home, Lowering};
use self::machine::{ARRAY_REGISTERS, FORCED_ARRAY_REGISTERS, MAX_STATIC_SHARED_BYTES, Machine, WARP_LANES};
use self::registers::Registers;
use self::shared::{Shared, linear_thread_index};
use crate::flow::Flow;
use crate::indexed::IndexedAccesses;
use crate::occupancy::{Liveness, blocks_by_slot};
use crate::pass::Changed;
use crate::{Decision, Options, Reason};

/// The shared memory that a kernel declares itself, through all that it calls.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct OwnShared {
    bytes: u64,
    is_dynamic: bool,
}

impl OwnShared {
    pub(crate) fn of(module: &Module, kernel: FuncId) -> Self {
        let mut own = Self::default();
        if module.globals.values().all(|global| global.space != Space::Shared) {
            return own;
        }
        let (mut seen, mut pending) = (FxHashSet::default(), vec![Symbol::Function(kernel)]);
        while let Some(symbol) = pending.pop() {
            match symbol {
                _ if !seen.insert(symbol) => {}
                Symbol::Global(id) => {
                    let global = &module.globals[id];
                    pending.extend(global.relocations.iter().map(|relocation| relocation.target));
                    if global.space == Space::Shared {
                        own.bytes = own
                            .bytes
                            .saturating_add(global.size_bytes)
                            .saturating_add(global.align.bytes().into());
                        own.is_dynamic |= global.linkage == Linkage::Imported;
                    }
                }
                Symbol::Function(id) => pending.extend(symbols_in(&module.functions[id])),
            }
        }
        own
    }
}

/// The symbols that a function names, in dead code too.
fn symbols_in(func: &Function) -> impl Iterator<Item = Symbol> {
    let addresses = (0..func.value_count()).filter_map(|index| match func.def(Value::new(index)) {
        Def::Function(id) => Some(Symbol::Function(id)),
        Def::Global(id) => Some(Symbol::Global(id)),
        _ => None,
    });
    let ops = func.blocks().flat_map(|block| func.insts(block)).map(|&inst| func.op(inst));
    addresses
        .chain(ops.filter_map(|op| if let Op::Call(id) = op { Some(Symbol::Function(id)) } else { None }))
}

pub(crate) fn place_arrays(
    func: &mut Function,
    module: &mut Module,
    flow: &Flow,
    (options, own): (&Options, OwnShared),
    decisions: &mut Vec<Decision>,
) -> Changed {
    let uses = flow.slot_uses(func);
    let indexed = IndexedAccesses::new(func, module, flow, uses);
    let mut arrays = find_arrays(func, module, flow, uses, &indexed);
    if arrays.is_empty() {
        return Changed::Nothing;
    }
    let wish = |func: &Function, slot: Slot| func.slot(slot).placement.or(options.arrays);
    let mut decide = |func: &Function, slot: Slot, placement, reason| {
        decisions.push(Decision {
            function: func.header.name.clone(),
            slot: *func.slot(slot),
            placement,
            reason,
        });
    };
    let mut tables = vec![None; func.slots().len()];
    arrays.retain(|array| {
        let is_free = func.slot(array.slot).placement.is_none();
        let Some(table) = is_free.then(|| tables::as_table(func, uses, &indexed, array.slot)).flatten()
        else {
            return true;
        };
        tables[array.slot.index()] = Some(add_global(module, table));
        decide(func, array.slot, None, Reason::Constant);
        false
    });

    let gain = |array: &Array| {
        (array.cost_in_local() - array.cost_in_shared().min(array.cost_in_registers()))
            / array.size_bytes as f32
    };
    arrays.sort_by(|a, b| {
        func.slot(b.slot)
            .placement
            .is_some()
            .cmp(&func.slot(a.slot).placement.is_some())
            .then(gain(b).total_cmp(&gain(a)))
    });
    let mut room = Room::new(func, flow, uses, options, own);
    let places: Vec<(Place, Reason)> =
        arrays.iter().map(|array| room.choose(array, wish(func, array.slot))).collect();
    for (array, &(place, reason)) in arrays.iter().zip(&places) {
        decide(func, array.slot, Some(place.placement()), reason);
    }
    if tables.iter().all(Option::is_none) && places.iter().all(|(place, _)| matches!(place, Place::Local)) {
        return Changed::Nothing;
    }

    let (threads, shared_bytes) = (room.threads, room.shared_bytes());
    let homes = make_homes(
        func,
        module,
        arrays.iter().zip(places.iter().map(|place| place.0)),
        threads,
        shared_bytes,
    );
    read_tables_instead(func, flow, uses, &tables);
    Lowering { uses, indexed: &indexed, homes: &homes }.rewrite(func, flow);
    Changed::Graph
}

/// Adds a global under a name that no symbol has.
fn add_global(module: &mut Module, mut global: GlobalData) -> Global {
    global.name = format!("warpsmith.{}.{}", global.name, module.globals.len());
    while module.globals.values().any(|other| other.name == global.name)
        || module.find_function(&global.name).is_some()
    {
        global.name.push('_');
    }
    module.globals.push(global)
}

fn read_tables_instead(func: &mut Function, flow: &Flow, uses: &SlotUses, tables: &[Option<Global>]) {
    for &block in flow.cfg.order().iter().filter(|_| tables.iter().any(Option::is_some)) {
        func.retain_insts(block, |func, inst| {
            let is_write = matches!(func.op(inst), Op::Store(_) | Op::MemSet(_));
            if is_write
                && uses.pointee(func.args(inst)[0]).slot().is_some_and(|slot| tables[slot.index()].is_some())
            {
                return false;
            }
            for operand in 0..func.args(inst).len() {
                if let Def::Slot(slot) = func.def(func.args(inst)[operand])
                    && let Some(&Some(table)) = tables.get(slot.index())
                {
                    func.args_mut(inst)[operand] = func.global_address(table);
                }
            }
            true
        });
    }
}

/// The new home of each array, by slot. What it needs computed goes at the start of the function.
fn make_homes<'a>(
    func: &mut Function,
    module: &mut Module,
    places: impl Iterator<Item = (&'a Array, Place)>,
    threads: u32,
    shared_bytes: u32,
) -> Vec<Option<Home>> {
    let mut homes: Vec<Option<Home>> = func.slots().map(|_| None).collect();
    let rest = std::mem::take(func.insts_mut(Block::ENTRY));
    let mut build = Builder::at(func, Block::ENTRY, Loc::NONE);
    let mut region = None;
    for (array, place) in places {
        homes[array.slot.index()] = match place {
            Place::Local => None,
            Place::Registers => {
                Some(Home::Registers(Registers::new(build.func, array.slot, array.register_type())))
            }
            Place::Shared { start_bytes } => {
                let (base, thread) = *region.get_or_insert_with(|| {
                    let mut data =
                        GlobalData::new("arrays", shared_bytes.into(), Align::of(warpsmith_ir::Type::I64));
                    data.space = Space::Shared;
                    (build.func.global_address(add_global(module, data)), linear_thread_index(&mut build))
                });
                let start = build.field(base, (start_bytes * threads).into());
                Some(Home::Shared(Shared::new(&mut build, start, thread, threads, array.shared_unit_bytes())))
            }
        };
    }
    func.insts_mut(Block::ENTRY).extend(rest);
    homes
}

#[derive(Clone, Copy)]
enum Place {
    Local,
    Registers,
    /// At this offset in each thread's share of the region.
    Shared {
        start_bytes: u32,
    },
}

impl Place {
    fn placement(self) -> Placement {
        match self {
            Self::Local => Placement::Local,
            Self::Registers => Placement::Registers,
            Self::Shared { .. } => Placement::Shared,
        }
    }
}

/// What is left of the registers and the shared memory. Arrays that are never live in one block share both.
struct Room<'a> {
    func: &'a Function,
    flow: &'a Flow,
    uses: &'a SlotUses,
    touching: Vec<Vec<Block>>,
    /// The kernel's bound, in whole warps.
    threads: u32,
    /// Each thread's share of shared memory when the model decides and when the user does, or why there is none.
    shared_limits: Result<(u32, u32), Reason>,
    taken: Vec<Taken>,
}

struct Taken {
    blocks: FxHashSet<Block>,
    registers: u32,
    shared: std::ops::Range<u32>,
    unit_bytes: u32,
}

impl<'a> Room<'a> {
    fn new(
        func: &'a Function,
        flow: &'a Flow,
        uses: &'a SlotUses,
        options: &Options,
        own: OwnShared,
    ) -> Self {
        let bound = func.header.kernel.and_then(|kernel| kernel.max_threads);
        let threads = bound.unwrap_or(1).next_multiple_of(WARP_LANES);
        let left_of = |bytes: u32| {
            u64::from(bytes.min(MAX_STATIC_SHARED_BYTES)).saturating_sub(own.bytes) as u32 / threads
        };
        let shared_limits = match options.shared_budget_bytes {
            _ if func.header.kernel.is_none() => Err(Reason::NotInKernel),
            _ if bound.is_none() => Err(Reason::NoThreadBound),
            Some(budget) => Ok([left_of(u32::MAX).min(budget / threads); 2].into()),
            None if own.is_dynamic => Err(Reason::DynamicShared),
            None => Ok((
                left_of(Machine::of(options.compute_capability).shared_bytes_at_half_occupancy(threads)),
                left_of(u32::MAX),
            )),
        };
        Self {
            func,
            flow,
            uses,
            touching: blocks_by_slot(func, flow, uses),
            threads,
            shared_limits,
            taken: Vec::new(),
        }
    }

    fn shared_bytes(&self) -> u32 {
        self.taken.iter().map(|taken| taken.shared.end).max().unwrap_or(0) * self.threads
    }

    fn choose(&mut self, array: &Array, wish: Option<Placement>) -> (Place, Reason) {
        let touching = &self.touching[array.slot.index()];
        let mut blocks = Liveness::new(self.func, self.flow, self.uses, array.slot, touching).at_end;
        blocks.extend(touching);
        let neighbours: Vec<&Taken> =
            self.taken.iter().filter(|taken| !taken.blocks.is_disjoint(&blocks)).collect();
        let registers = array.register_count() + neighbours.iter().map(|taken| taken.registers).sum::<u32>();
        let fits_registers =
            registers <= if wish.is_some() { FORCED_ARRAY_REGISTERS } else { ARRAY_REGISTERS };

        // Threads run at their own pace, so arrays may share bytes only if each byte belongs to the same thread in both.
        let unit_bytes = array.shared_unit_bytes();
        let mut blocked: Vec<_> = neighbours
            .into_iter()
            .chain(self.taken.iter().filter(|taken| taken.unit_bytes != unit_bytes))
            .map(|taken| taken.shared.clone())
            .collect();
        blocked.sort_unstable_by_key(|range| range.start);
        let size_bytes = array.size_bytes.checked_next_multiple_of(unit_bytes).unwrap_or(u32::MAX);
        let start_bytes = blocked.iter().fold(0u32, |start, range| {
            if start.saturating_add(size_bytes) <= range.start {
                start
            } else {
                start.max(range.end).next_multiple_of(unit_bytes)
            }
        });
        let in_shared = self.shared_limits.and_then(|(chosen, forced)| {
            let limit_bytes = if wish.is_some() { forced } else { chosen };
            let free_bytes = limit_bytes.saturating_sub(start_bytes);
            if size_bytes <= free_bytes {
                Ok(Place::Shared { start_bytes })
            } else {
                Err(Reason::TooLarge { free_bytes })
            }
        });

        let (local, shared, in_registers) =
            (array.cost_in_local(), array.cost_in_shared(), array.cost_in_registers());
        let choice = match (wish, in_shared) {
            (Some(Placement::Registers), _) if fits_registers => (Place::Registers, Reason::Requested),
            (Some(Placement::Registers), _) => (Place::Local, Reason::TooManyRegisters),
            (Some(Placement::Shared), Ok(place)) => (place, Reason::Requested),
            (Some(Placement::Shared), Err(reason)) => (Place::Local, reason),
            (Some(_), _) => (Place::Local, Reason::Requested),
            (None, _)
                if fits_registers
                    && in_registers <= local
                    && (in_registers <= shared || in_shared.is_err()) =>
            {
                (Place::Registers, Reason::Cheapest)
            }
            (None, Ok(place)) if array.is_indexed_per_lane() && shared < local => (place, Reason::Cheapest),
            (None, _) if !array.is_indexed_per_lane() => (Place::Local, Reason::LanesAgree),
            (None, Err(reason)) => (Place::Local, reason),
            (None, Ok(_)) => (Place::Local, Reason::Cheapest),
        };
        match choice.0 {
            Place::Local => {}
            Place::Registers => {
                self.taken.push(Taken { blocks, registers: array.register_count(), shared: 0..0, unit_bytes })
            }
            Place::Shared { .. } => self.taken.push(Taken {
                blocks,
                registers: 0,
                shared: start_bytes..start_bytes + size_bytes,
                unit_bytes,
            }),
        }
        choice
    }
}
