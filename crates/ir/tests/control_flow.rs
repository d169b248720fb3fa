//! Dominators, frontiers and loops against their definitions, on random graphs, irreducible ones among them.

use warpsmith_ir::analysis::{Cfg, DominanceFrontiers, DominatorTree, LoopForest};
use warpsmith_ir::{Block, EntityRef, Function, Header, Loc, Terminator, Type};

fn random_graph(rng: &mut fastrand::Rng) -> Function {
    let mut func = Function::new(Header::new("f", &[Type::I8], &[]));
    let count = rng.usize(2..14);
    (1..count).for_each(|_| _ = func.create_block());
    for block in func.blocks() {
        let edges: Vec<_> = (0..rng.usize(1..4)).map(|_| Block::new(rng.usize(1..count)).into()).collect();
        let (selector, cases) = (func.params(Block::ENTRY)[0], (1..edges.len() as u128).collect());
        if rng.u8(..8) > 0 {
            func.set_terminator(block, Terminator::Switch { selector, cases, edges }, Loc::NONE);
        }
    }
    func
}

/// Is there a path from `from` to `to` that stays clear of `avoid`?
fn reaches(func: &Function, from: Block, to: Block, avoid: Block) -> bool {
    let (mut seen, mut pending) = (vec![avoid], vec![from]);
    while let Some(block) = pending.pop() {
        if !seen.contains(&block) {
            seen.push(block);
            pending.extend(func.edges(block).iter().map(|edge| edge.target));
        }
    }
    seen[1..].contains(&to)
}

#[test]
fn analyses_agree_with_their_definitions() {
    let mut rng = fastrand::Rng::with_seed(2);
    for _ in 0..3000 {
        let func = random_graph(&mut rng);
        let cfg = Cfg::new(&func);
        let tree = DominatorTree::new(&cfg);
        let (frontiers, loops) = (DominanceFrontiers::new(&cfg, &tree), LoopForest::new(&cfg, &tree));
        let dominates = |above, below| !reaches(&func, Block::ENTRY, below, above);
        for (&a, &b) in cfg.order().iter().flat_map(|a| cfg.order().iter().map(move |b| (a, b))) {
            assert_eq!(tree.dominates(a, b), dominates(a, b));
            let ends_here =
                cfg.preds(b).iter().any(|pred| dominates(a, pred.from)) && (a == b || !dominates(a, b));
            assert_eq!(frontiers.of(a).contains(&b), ends_here);
            let mut latches = cfg.preds(a).iter().map(|pred| pred.from).filter(|&latch| dominates(a, latch));
            let in_loop = latches.any(|latch| a == b || reaches(&func, b, latch, a));
            let found = loops.loops().find(|&found| loops.header(found) == a);
            assert_eq!(found.is_some_and(|found| loops.contains(found, b)), in_loop);
            assert_eq!(found.is_some_and(|found| loops.blocks(found).contains(&b)), in_loop);
            let place = |block| loops.order().iter().position(|&other| other == block);
            assert!(!dominates(a, b) || place(a) <= place(b));
        }
    }
}
