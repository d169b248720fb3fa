//! Completes the operations at which the threads of a block wait for each other.

use super::thread::Wait;
use crate::{BarrierVote, Op, Type, WarpOp, evaluate};

/// For each thread, the results with which it can go on. `waits` has `None` for a thread that has ended.
pub(super) fn complete(waits: &[Option<Wait>]) -> Vec<Option<[u128; 2]>> {
    let mut results = Vec::with_capacity(waits.len());
    let at_barrier = barrier(waits);
    for warp in waits.chunks(32) {
        results.extend((0..warp.len()).map(|lane| match warp[lane].as_ref()?.op {
            Op::Warp(op) => in_warp(op, warp, lane),
            _ => at_barrier,
        }));
    }
    results
}

fn barrier(waits: &[Option<Wait>]) -> Option<[u128; 2]> {
    let threads = || waits.iter().flatten();
    let op = threads().next()?.op;
    threads().all(|wait| wait.op == op).then_some(())?;
    let Op::BarrierVote(vote) = op else { return Some([0; 2]) };
    let count = threads().filter(|wait| wait.args[0] == 1).count();
    let result = match vote {
        BarrierVote::All => (count == threads().count()).into(),
        BarrierVote::Any => (count > 0).into(),
        BarrierVote::Count => count as u128,
    };
    Some([result, 0])
}

fn in_warp(op: WarpOp, warp: &[Option<Wait>], lane: usize) -> Option<[u128; 2]> {
    let own = warp[lane].as_ref()?;
    let lanes = || warp.iter().enumerate().filter_map(|(lane, wait)| Some((lane, wait.as_ref()?)));
    if op == WarpOp::Active {
        return Some([lanes().map(|(lane, wait)| u128::from(wait.site == own.site) << lane).sum(), 0]);
    }
    let mask = own.args[0];
    let members = || lanes().filter(|(lane, _)| mask >> lane & 1 == 1);
    (mask >> lane & 1 == 1 && members().all(|(_, wait)| wait.op == own.op && wait.args[0] == mask))
        .then_some(())?;
    let Some(&value) = own.args.get(1) else { return Some([0; 2]) };
    let those = |test: &dyn Fn(u128) -> bool| -> u128 {
        members().map(|(lane, wait)| u128::from(test(wait.args[1])) << lane).sum()
    };
    let all_agree = those(&|other| other != value) == 0;
    let result = match op {
        WarpOp::All => (all_agree && value == 1).into(),
        WarpOp::Any => (!all_agree || value == 1).into(),
        WarpOp::Same => all_agree.into(),
        WarpOp::Ballot => those(&|other| other == 1),
        WarpOp::MatchAny => those(&|other| other == value),
        WarpOp::MatchAll => those(&|_| all_agree),
        _ if let Some(op) = op.reduction() => {
            let combine =
                |a, b| evaluate(Op::Binary(op), Type::I32, Type::I32, &[a, b]).expect("it is pure")[0];
            members().map(|(_, wait)| wait.args[1]).reduce(combine)?
        }
        _ => {
            let source = shuffle_source(op, lane as i32, own.args[2] as i32, own.args[3] as i32);
            let giver = members().find(|&(other, _)| other as i32 == source.unwrap_or(lane as i32));
            return Some([giver.map_or(0, |(_, wait)| wait.args[1]), source.is_some().into()]);
        }
    };
    Some([result, all_agree.into()])
}

fn shuffle_source(op: WarpOp, lane: i32, amount: i32, bounds: i32) -> Option<i32> {
    let (amount, segment) = (amount & 31, bounds >> 8 & 31);
    let limit = lane & segment | bounds & 31 & !segment;
    let source = match op {
        WarpOp::ShuffleUp => return Some(lane - amount).filter(|&source| source >= limit),
        WarpOp::ShuffleDown => lane + amount,
        WarpOp::ShuffleXor => lane ^ amount,
        _ => lane & segment | amount & !segment,
    };
    (source <= limit).then_some(source)
}
