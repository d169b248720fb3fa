//! The dominator tree, by the Semi-NCA algorithm (Georgiadis, "Linear-Time Algorithms for Dominators and Related
//! Problems", 2005), and dominance frontiers.

use cranelift_entity::EntityRef;

use super::Cfg;
use crate::Block;

/// Which blocks lie on every path from the entry to a block. It answers for reachable blocks only.
#[derive(Clone, Debug)]
pub struct DominatorTree {
    nodes: Vec<Node>,
    preorder: Vec<Block>,
}

#[derive(Clone, Copy, Debug)]
struct Node {
    /// The immediate dominator; the entry has itself.
    parent: Block,
    depth: u32,
    /// The block's subtree is `preorder[start..start + size]`.
    start: u32,
    size: u32,
}

impl DominatorTree {
    /// Computes the tree.
    pub fn new(cfg: &Cfg) -> Self {
        let mut nodes = vec![Node { parent: Block::ENTRY, depth: 0, start: 0, size: 0 }; cfg.block_count()];
        let order = cfg.order();
        if let [] | [_] = order {
            nodes.iter_mut().take(1).for_each(|entry| entry.size = 1);
            return Self { nodes, preorder: order.to_vec() };
        }
        for (block, parent) in immediate_dominators(cfg) {
            nodes[block.index()].parent = parent;
            nodes[block.index()].size = 1;
        }
        for &block in order[1..].iter().rev() {
            let Node { parent, size, .. } = nodes[block.index()];
            nodes[parent.index()].size += size;
        }
        let mut preorder = vec![Block::ENTRY; order.len()];
        let mut next_child = vec![1; nodes.len()];
        for &block in &order[1..] {
            let parent = nodes[block.index()].parent.index();
            let (start, depth) = (next_child[parent], nodes[parent].depth + 1);
            let node = &mut nodes[block.index()];
            (node.start, node.depth) = (start, depth);
            next_child[parent] += node.size;
            next_child[block.index()] = start + 1;
            preorder[start as usize] = block;
        }
        Self { nodes, preorder }
    }

    /// The nearest other block that dominates `block`; `None` for the entry.
    #[inline]
    pub fn parent(&self, block: Block) -> Option<Block> {
        (block != Block::ENTRY).then(|| self.nodes[block.index()].parent)
    }

    /// How many other blocks dominate `block`.
    #[inline]
    pub fn depth(&self, block: Block) -> u32 {
        self.nodes[block.index()].depth
    }

    /// Does every path to `below` pass through `above`? A block dominates itself. Constant time.
    #[inline]
    pub fn dominates(&self, above: Block, below: Block) -> bool {
        let above = &self.nodes[above.index()];
        self.nodes[below.index()].start.wrapping_sub(above.start) < above.size
    }

    /// The blocks in a depth-first walk of the tree, children in reverse postorder of the CFG. In a reducible
    /// graph, a block therefore comes after all its predecessors but those that it dominates.
    #[inline]
    pub fn preorder(&self) -> &[Block] {
        &self.preorder
    }

    /// The blocks that `block` dominates, itself first.
    #[inline]
    pub fn subtree(&self, block: Block) -> &[Block] {
        let node = &self.nodes[block.index()];
        &self.preorder[node.start as usize..][..node.size as usize]
    }

    /// The deepest block that dominates both.
    pub fn common_dominator(&self, mut first: Block, second: Block) -> Block {
        while !self.dominates(first, second) {
            first = self.nodes[first.index()].parent;
        }
        first
    }
}

/// Each reachable block with its immediate dominator. Below, a block is known by its depth-first number.
fn immediate_dominators(cfg: &Cfg) -> impl Iterator<Item = (Block, Block)> {
    let count = cfg.search.len();
    let block = |number: usize| cfg.search[number].0;
    let mut numbers = vec![0; cfg.block_count()];
    (0..).zip(&cfg.search).for_each(|(number, (block, _))| numbers[block.index()] = number);
    let mut dominators: Vec<u32> = cfg.search.iter().map(|&(_, parent)| parent).collect();

    // `ancestors` is the forest of the blocks handled so far, with compressed paths; `least[b]` is the least
    // semidominator on the path from `b` up to `ancestors[b]`, which is left out.
    let mut ancestors = dominators.clone();
    let mut semis: Vec<u32> = (0..count as u32).collect();
    let mut least = semis.clone();
    let mut path = Vec::new();
    for number in (1..count).rev() {
        let mut semi = dominators[number];
        for pred in cfg.preds(block(number)) {
            let pred = numbers[pred.from.index()];
            let mut top = pred;
            while top > number && ancestors[top] as usize > number {
                path.push(top);
                top = ancestors[top] as usize;
            }
            while let Some(below) = path.pop() {
                let above = ancestors[below] as usize;
                least[below] = least[below].min(least[above]);
                ancestors[below] = ancestors[above];
            }
            semi = semi.min(least[pred]);
        }
        (semis[number], least[number]) = (semi, semi);
    }
    for number in 1..count {
        while dominators[number] > semis[number] {
            dominators[number] = dominators[dominators[number] as usize];
        }
    }
    (0..count).map(move |number| (block(number), block(dominators[number] as usize)))
}

/// For each block, the joins where its dominance ends (Cytron et al., 1991).
#[derive(Clone, Debug)]
pub struct DominanceFrontiers {
    /// The frontier of block `b` is `joins[starts[b]..starts[b + 1]]`.
    starts: Vec<u32>,
    joins: Vec<Block>,
}

impl DominanceFrontiers {
    /// Computes the frontiers by walking up from the predecessors of each join.
    pub fn new(cfg: &Cfg, tree: &DominatorTree) -> Self {
        let mut pairs = Vec::new();
        let mut last_join = vec![Block::ENTRY; cfg.block_count()];
        for &join in cfg.order().iter().filter(|&&join| cfg.preds(join).len() > 1) {
            let stop = tree.nodes[join.index()].parent;
            for pred in cfg.preds(join) {
                let mut runner = pred.from;
                while runner != stop && std::mem::replace(&mut last_join[runner.index()], join) != join {
                    pairs.push((runner.index(), join));
                    runner = tree.nodes[runner.index()].parent;
                }
            }
        }
        let (starts, joins) = super::group(cfg.block_count(), &pairs);
        Self { starts, joins }
    }

    /// The blocks that `block` does not strictly dominate, though it dominates one of their predecessors.
    #[inline]
    pub fn of(&self, block: Block) -> &[Block] {
        &self.joins[self.starts[block.index()] as usize..self.starts[block.index() + 1] as usize]
    }
}
