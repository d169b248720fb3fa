//! Makes a run of bounds checks one branch, ahead of the accesses that they guard.
//!
//! ```text
//!     branch %a, first, panic1                      branch (and %a, %b), both, which
//!     first:  load…; branch %b, second, panic2  =>  both:  load…; load…
//!     second: load…                                 which: branch %a, panic2, panic1
//! ```
//!
//! That saves a branch for each check. It matters more that ptxas moves no load above a branch: with the checks out of
//! the way, a thread waits for all its loads at once.
//!
//! Nothing that a launch wrote can be read after a panic, so a check may pass plain loads and stores. The panic is
//! still that of the first check to fail. Later passes would know less than before, so this runs last.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use warpsmith_ir::{
    BinaryOp, Block, Builder, Edge, EntityRef, Function, Inst, Loc, Module, Op, Terminator, Type, Value,
};

use crate::flow::Flow;
use crate::pass::Changed;
use crate::pattern::Pattern;

/// Each check's index is computed early, and holds a register until its access.
const MAX_CHECKS: usize = 16;

/// The most instructions that one check may bring forward.
const MAX_MOVED: usize = 8;

/// The most that a run may pass, which bounds how long those registers are held.
const MAX_PASSED: usize = 96;

/// A branch that either panics or goes on to a block that nothing else leads to.
#[derive(Clone, Copy)]
struct Check {
    block: Block,
    cond: Value,
    /// The value of `cond` that does not panic.
    passes_if: bool,
    next: Block,
    panic: Block,
    loc: Loc,
}

pub(crate) fn merge_checks(func: &mut Function, module: &Module, flow: &Flow) -> Changed {
    let mut is_taken = vec![false; func.block_count()];
    let mut changed = false;
    for &block in flow.cfg.order() {
        let Some(first) = Check::at(func, flow, block).filter(|_| !is_taken[block.index()]) else { continue };
        let (run, moved) = find_run(func, flow, first);
        run.iter().for_each(|check| is_taken[check.block.index()] = true);
        if run.len() > 1 {
            merge(func, module, &run, &moved);
            changed = true;
        }
    }
    Changed::graph_if(changed)
}

impl Check {
    fn at(func: &Function, flow: &Flow, block: Block) -> Option<Self> {
        let Terminator::Branch(cond, edges) = func.terminator(block) else { return None };
        let only_panics = |edge: &Edge| {
            matches!(func.terminator(edge.target), Terminator::Panic(_)) && func.insts(edge.target).is_empty()
        };
        let side = edges.iter().position(only_panics)?;
        let (panic, next, loc) = (edges[side].target, edges[1 - side].target, func.terminator_loc(block));
        let is_plain = edges.iter().all(|edge| edge.args.is_empty()) && flow.cfg.preds(next).len() == 1;
        is_plain.then_some(Self { block, cond: *cond, passes_if: side == 1, next, panic, loc })
    }
}

fn can_pass(op: Op) -> bool {
    match op {
        Op::Load(access) | Op::Store(access) => !access.volatile,
        Op::LifetimeStart(_) | Op::LifetimeEnd(_) => true,
        _ => op.is_pure(),
    }
}

/// The checks that can be made with `first`, and the instructions that they need for that.
fn find_run(func: &Function, flow: &Flow, first: Check) -> (SmallVec<[Check; 4]>, FxHashSet<Inst>) {
    let (mut passed, mut moved) = (FxHashSet::<Inst>::default(), FxHashSet::default());
    let (mut run, mut last) = (SmallVec::from_slice(&[first]), first);
    while run.len() < MAX_CHECKS
        && let Some(check) = Check::at(func, flow, last.next)
        && let insts = func.insts(check.block)
        && passed.len() + insts.len() <= MAX_PASSED
        && insts.iter().all(|&inst| can_pass(func.op(inst)))
    {
        passed.extend(insts);
        let (mut needed, mut pending) =
            (SmallVec::<[Inst; MAX_MOVED]>::new(), SmallVec::<[Value; 8]>::from_slice(&[check.cond]));
        while let Some(value) = pending.pop() {
            let is_new =
                |inst: &Inst| passed.contains(inst) && !moved.contains(inst) && !needed.contains(inst);
            let Some(inst) = func.def_inst(value).filter(is_new) else { continue };
            if !func.op(inst).is_pure() || needed.len() == MAX_MOVED {
                return (run, moved);
            }
            needed.push(inst);
            pending.extend_from_slice(func.args(inst));
        }
        moved.extend(needed);
        run.push(check);
        last = check;
    }
    (run, moved)
}

fn merge(func: &mut Function, module: &Module, run: &[Check], moved: &FxHashSet<Inst>) {
    let (first, last) = (run[0], run[run.len() - 1]);
    let mut build = Builder::at(func, first.block, first.loc);
    let mut all = outcome(&mut build, first, true);
    for &check in &run[1..] {
        let (early, rest): (Vec<Inst>, _) =
            build.func.insts(check.block).iter().partition(|inst| moved.contains(inst));
        *build.func.insts_mut(check.block) = rest;
        build.func.insts_mut(first.block).extend(early);
        *build.func.terminator_mut(check.block) = Terminator::Jump(check.next.into());
        let passes = outcome(&mut build, check, true);
        all = build.binary(BinaryOp::And, all, passes);
    }
    // Whatever fails after the last check with a panic of its own needs no test.
    let site = |check: &Check| {
        (
            build.func.terminator(check.panic),
            module.source.user_position(build.func.terminator_loc(check.panic)),
        )
    };
    let told_apart = run.iter().rposition(|check| site(check) != site(&last)).map_or(0, |index| index + 1);
    let mut failed = last.panic;
    for &check in run[..told_apart].iter().rev() {
        (build.block, build.loc) = (build.func.create_block(), check.loc);
        let fails = outcome(&mut build, check, false);
        build.branch(fails, check.panic, failed);
        failed = build.block;
    }
    (build.block, build.loc) = (first.block, first.loc);
    build.branch(all, first.next, failed);
}

/// Whether the check passes, or fails. A comparison is made afresh, so that each has one use and can be fused with it.
fn outcome(build: &mut Builder, check: Check, of_passing: bool) -> Value {
    let is_direct = check.passes_if == of_passing;
    match build.func.comparison_of(check.cond) {
        Some((cond, left, right)) => build.icmp(if is_direct { cond } else { cond.negated() }, left, right),
        None if is_direct => check.cond,
        None => {
            let truth = build.int(Type::I1, 1);
            build.binary(BinaryOp::Xor, check.cond, truth)
        }
    }
}
