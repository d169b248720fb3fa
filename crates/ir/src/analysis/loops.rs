//! Natural loops and how they nest. A cycle with several entries is no loop here.

use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};

use super::{Cfg, DominatorTree};
use crate::Block;

/// A natural loop of one function.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Loop(u32);
entity_impl!(Loop, "loop");

/// The loops of a function.
#[derive(Clone, Debug)]
pub struct LoopForest {
    loops: PrimaryMap<Loop, LoopData>,
    innermost: Vec<Option<Loop>>,
    /// The reachable blocks in a reverse postorder that keeps each loop together.
    order: Vec<Block>,
    places: Vec<u32>,
}

#[derive(Clone, Copy, Debug)]
struct LoopData {
    header: Block,
    parent: Option<Loop>,
    depth: u32,
    /// The loop's blocks are `order[start..start + size]`.
    start: u32,
    size: u32,
}

impl LoopForest {
    /// Finds the loops, in near-linear time.
    pub fn new(cfg: &Cfg, tree: &DominatorTree) -> Self {
        let mut forest = Self {
            loops: PrimaryMap::new(),
            innermost: vec![None; cfg.block_count()],
            order: cfg.order().to_vec(),
            places: vec![u32::MAX; cfg.block_count()],
        };
        forest.discover(cfg, tree);
        forest.arrange(cfg);
        forest
    }

    /// Walks back from each header's latches, inner loops first, hopping over the loops already found.
    fn discover(&mut self, cfg: &Cfg, tree: &DominatorTree) {
        let mut outermost: Vec<Loop> = Vec::new();
        let mut pending = Vec::new();
        for &header in cfg.order().iter().rev() {
            pending.extend(
                cfg.preds(header).iter().map(|pred| pred.from).filter(|&from| tree.dominates(header, from)),
            );
            if pending.is_empty() {
                continue;
            }
            let this = self.loops.push(LoopData { header, parent: None, depth: 1, start: 0, size: 1 });
            outermost.push(this);
            self.innermost[header.index()] = Some(this);
            while let Some(block) = pending.pop() {
                let (entered_at, size) = match self.innermost[block.index()] {
                    None => {
                        self.innermost[block.index()] = Some(this);
                        (block, 1)
                    }
                    Some(mut inner) => {
                        while outermost[inner.index()] != inner {
                            outermost[inner.index()] = outermost[outermost[inner.index()].index()];
                            inner = outermost[inner.index()];
                        }
                        if inner == this {
                            continue;
                        }
                        outermost[inner.index()] = this;
                        self.loops[inner].parent = Some(this);
                        (self.loops[inner].header, self.loops[inner].size)
                    }
                };
                self.loops[this].size += size;
                pending.extend(cfg.preds(entered_at).iter().map(|pred| pred.from));
            }
        }
    }

    fn arrange(&mut self, cfg: &Cfg) {
        // The next free place in each loop, and last in the function itself.
        let mut next = vec![0; self.loops.len() + 1];
        let outside = self.loops.len();
        for &block in cfg.order() {
            let within = self.innermost[block.index()];
            if let Some(this) = within.filter(|&this| self.loops[this].header == block) {
                let LoopData { parent, size, .. } = self.loops[this];
                let parent_index = parent.map_or(outside, Loop::index);
                self.loops[this].depth = parent.map_or(1, |parent| self.loops[parent].depth + 1);
                self.loops[this].start = next[parent_index];
                next[this.index()] = next[parent_index];
                next[parent_index] += size;
            }
            let place = &mut next[within.map_or(outside, Loop::index)];
            self.order[*place as usize] = block;
            self.places[block.index()] = *place;
            *place += 1;
        }
    }

    /// Every loop, inner ones before those around them.
    pub fn loops(&self) -> impl ExactSizeIterator<Item = Loop> + DoubleEndedIterator + use<> {
        (0..self.loops.len()).map(Loop::new)
    }

    /// The block through which the loop is entered.
    #[inline]
    pub fn header(&self, this: Loop) -> Block {
        self.loops[this].header
    }

    /// The loop just around this one.
    #[inline]
    pub fn parent(&self, this: Loop) -> Option<Loop> {
        self.loops[this].parent
    }

    /// The loop's blocks, those of inner loops included, header first and each after its dominators.
    #[inline]
    pub fn blocks(&self, this: Loop) -> &[Block] {
        let data = &self.loops[this];
        &self.order[data.start as usize..][..data.size as usize]
    }

    /// Is the block in the loop, or in one inside it? Constant time; false for a block made after this analysis.
    #[inline]
    pub fn contains(&self, this: Loop, block: Block) -> bool {
        let data = &self.loops[this];
        self.places.get(block.index()).is_some_and(|place| place.wrapping_sub(data.start) < data.size)
    }

    /// The smallest loop that holds the block.
    #[inline]
    pub fn innermost(&self, block: Block) -> Option<Loop> {
        self.innermost[block.index()]
    }

    /// How many loops hold the block.
    #[inline]
    pub fn depth(&self, block: Block) -> u32 {
        self.innermost(block).map_or(0, |this| self.loops[this].depth)
    }

    /// The reachable blocks, each after its dominators, with the blocks of each loop together.
    #[inline]
    pub fn order(&self) -> &[Block] {
        &self.order
    }
}
