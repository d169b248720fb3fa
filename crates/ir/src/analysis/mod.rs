//! Analyses of functions and modules. Each is computed on demand and is a snapshot: nothing keeps it up to date.

mod call_graph;
mod cfg;
mod def_use;
mod dominators;
mod escape;
mod loops;

pub use call_graph::CallGraph;
pub use cfg::{Cfg, reverse_postorder};
pub use def_use::{DefUse, Use};
pub use dominators::{DominanceFrontiers, DominatorTree};
pub use escape::{Escape, EscapeKind, Pointee, SlotAccess, SlotUses};
pub use loops::{Loop, LoopForest};

/// Sorts items by their keys, which are below `key_count`, keeping their order otherwise.
/// Those with key `k` are `items[starts[k]..starts[k + 1]]`.
fn group<T: Copy>(key_count: usize, pairs: &[(usize, T)]) -> (Vec<u32>, Vec<T>) {
    let mut starts = vec![0u32; key_count + 2];
    for &(key, _) in pairs {
        starts[key + 2] += 1;
    }
    for index in 2..starts.len() {
        starts[index] += starts[index - 1];
    }
    let mut items = pairs.first().map_or_else(Vec::new, |&(_, filler)| vec![filler; pairs.len()]);
    for &(key, item) in pairs {
        items[starts[key + 1] as usize] = item;
        starts[key + 1] += 1;
    }
    starts.pop();
    (starts, items)
}
