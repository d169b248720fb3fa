//! Finds the registers that a function may read before it has written them.
//!
//! Only those start out suspect, so that most warps never have a suspect register to keep track of.

use rustc_hash::FxHashMap;

use crate::program::{ALWAYS, Bank, Block, End, Function, Place, Program, Reduction, Slot};

/// Each register costs a walk over the blocks in which it is live. Beyond this many visits, the rest are
/// taken to be read unwritten, which is slower to run but just as right.
const MAX_VISITS: usize = 1 << 24;

#[derive(Default)]
struct Mentions {
    /// The blocks that read it before they write it.
    readers: Vec<usize>,
    /// Those that are sure to write it.
    writers: Vec<usize>,
}

/// `function` must be the last in `program.blocks`.
pub(super) fn read_before_written(program: &Program, function: &Function) -> Vec<Place> {
    let blocks = &program.blocks[function.entry as usize..];
    let mut mentions: FxHashMap<usize, Mentions> =
        function.places.iter().map(|it| (it.row(), <_>::default())).collect();
    let mut predecessors = vec![Vec::new(); blocks.len()];
    for (index, block) in blocks.iter().enumerate() {
        block.successors().for_each(|next| predecessors[(next - function.entry) as usize].push(index));
        each_mention(program, function, block, &mut |place, is_write| {
            if let Some(it) = mentions.get_mut(&place.row()).filter(|it| it.writers.last() != Some(&index)) {
                (if is_write { &mut it.writers } else { &mut it.readers }).push(index);
            }
        });
    }
    function.params.slots.iter().for_each(|&slot| drop(mentions.remove(&Place::narrow(slot).row())));

    // For each block, the latest register that it writes, and the latest that is live on entry to it.
    let (mut written, mut live) = (vec![usize::MAX; blocks.len()], vec![usize::MAX; blocks.len()]);
    let mut visits = 0;
    let is_live_at_entry = |place: &Place| {
        let row = place.row();
        let Some(Mentions { readers: mut stack, writers }) = mentions.remove(&row) else { return false };
        writers.into_iter().for_each(|block| written[block] = row);
        while let Some(block) = stack.pop() {
            visits += 1;
            if block == 0 || visits > MAX_VISITS {
                return true;
            }
            if std::mem::replace(&mut live[block], row) != row {
                stack.extend(predecessors[block].iter().filter(|&&before| written[before] != row));
            }
        }
        false
    };
    function.places.iter().copied().filter(is_live_at_entry).collect()
}

/// Visits in order what a block reads, with `false`, and what it is sure to write, with `true`.
fn each_mention(program: &Program, function: &Function, block: &Block, visit: &mut impl FnMut(Place, bool)) {
    let predicate = |slot| Place { bank: Bank::Predicate, slot };
    for index in block.ops.start as usize..block.ops.end as usize {
        let (op, flow) = (&program.ops[index], &program.flows[index]);
        visit(predicate(op.guard.slot), false);
        flow.each_read(op, |place| visit(place, false));
        if op.guard.slot == ALWAYS {
            flow.each_write(op, |place| visit(place, true));
        }
    }
    let narrow = |slots: &[Slot]| slots.iter().map(|&slot| Place::narrow(slot)).collect::<Vec<_>>();
    let (reads, writes) = match &block.end {
        End::Continue | End::Exit { .. } | End::Trap => return,
        End::Branch(guard, _) => return visit(predicate(guard.slot), false),
        End::Table(index, _) => return visit(Place::narrow(*index), false),
        End::Return { .. } => (narrow(&function.results.slots), Vec::new()),
        End::Call(call) => {
            visit(Place::wide(call.target), false);
            (narrow(&call.arguments.slots), narrow(&call.results.slots))
        }
        End::Barrier(barrier) => {
            let mut reads = narrow(&[barrier.id, barrier.threads.unwrap_or(barrier.id)]);
            let result = barrier.reduction.map(|(kind, result, vote)| {
                reads.push(predicate(vote));
                if let Reduction::Count = kind { Place::narrow(result) } else { predicate(result) }
            });
            (reads, result.into_iter().collect())
        }
        End::Collective(it) => {
            visit(it.value, false);
            (
                narrow(&[it.members, it.selectors[0], it.selectors[1]]),
                it.results().map(|result| result.0).collect(),
            )
        }
    };
    reads.into_iter().for_each(|place| visit(place, false));
    writes.into_iter().for_each(|place| visit(place, true));
}
