//! Decides where each array goes that is indexed at run time: registers, shared memory, a constant table, or `.local`.
//!
//! Moving an array can lose, so one cost model decides. It counts instructions and memory transactions for each
//! access, weighted by loop depth, and asks whether the lanes of a warp index alike. The arrays that gain most for
//! their size then take registers and shared memory while those last.

mod array;
mod lower;
mod machine;
mod registers;
mod room;
mod shared;
mod split;
mod tables;

pub(crate) use room::OwnShared;
use warpsmith_ir::analysis::SlotUses;
use warpsmith_ir::{
    Align, Block, Builder, Def, EntityRef, Function, Global, GlobalData, Loc, Module, Op, Placement, Slot,
    SlotData, Space,
};

use self::array::{Array, find_arrays};
use self::lower::{Home, Lowering};
use self::machine::Machine;
use self::registers::Registers;
use self::room::{Place, Room};
use self::shared::{Shared, linear_thread_index};
use self::split::Split;
use crate::flow::Flow;
use crate::pass::Changed;
use crate::{Decision, Options, Reason};

pub(crate) fn place_arrays(
    func: &mut Function,
    module: &mut Module,
    flow: &Flow,
    (options, own): (&Options, OwnShared),
    decisions: &mut Vec<Decision>,
) -> Changed {
    let uses = flow.slot_uses(func);
    let indexed = flow.indexed(func, module);
    let mut arrays = find_arrays(func, module, flow, uses, indexed);
    if arrays.is_empty() {
        return Changed::Nothing;
    }
    let wish = |func: &Function, slot: Slot| func.slot(slot).placement.or(options.arrays);
    let machine = Machine::of(options.compute_capability);
    let shared_share_bytes = machine.shared_bytes_at_half_occupancy(128) / 128;
    let mut decide = |array: &Array, slot: SlotData, placement, reason| {
        decisions.push(Decision {
            function: func.header.name.clone(),
            slot,
            placement,
            reason,
            lanes_differ: array.is_indexed_per_lane(),
            shared_share_bytes,
        });
    };
    let mut tables = vec![None; func.slots().len()];
    arrays.retain(|array| {
        let is_free = func.slot(array.slot).placement.is_none();
        let Some(table) = is_free.then(|| tables::as_table(func, uses, indexed, array.slot)).flatten() else {
            return true;
        };
        tables[array.slot.index()] = Some(add_global(module, table));
        decide(array, *func.slot(array.slot), None, Reason::Constant);
        false
    });

    let gain = |array: &Array| {
        (array.cost_in_local(machine) - array.cost_in_shared().min(array.cost_in_registers()))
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
        let mut slot = *func.slot(array.slot);
        if let Place::Split { head_bytes, .. } = place {
            let head;
            (head, slot) = split::halves(slot, head_bytes);
            decide(array, head, Some(Placement::Shared), Reason::Cheapest);
        }
        decide(array, slot, Some(place.placement()), reason);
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
    Lowering { uses, indexed, homes: &homes }.rewrite(func, flow);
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
            Place::Shared { start_bytes } | Place::Split { start_bytes, .. } => {
                let (base, thread) = *region.get_or_insert_with(|| {
                    let mut data =
                        GlobalData::new("arrays", shared_bytes.into(), Align::of(warpsmith_ir::Type::I64));
                    data.space = Space::Shared;
                    (build.func.global_address(add_global(module, data)), linear_thread_index(&mut build))
                });
                let start = build.field(base, (start_bytes * threads).into());
                let shared = Shared::new(&mut build, start, thread, threads, array.shared_unit_bytes());
                Some(match place {
                    Place::Split { head_bytes, .. } => {
                        Home::Split(Split::new(build.func, array.slot, shared, head_bytes))
                    }
                    _ => Home::Shared(shared),
                })
            }
        };
    }
    func.insts_mut(Block::ENTRY).extend(rest);
    homes
}
