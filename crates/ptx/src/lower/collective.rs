//! Barriers, and what the lanes of a warp do together.

use warpsmith_ir::{BarrierVote, BinaryOp, EntityRef, Inst, IntCond, Special, WarpOp};

use super::{Lowering, Val, uniform};
use crate::abi::classes;
use crate::machine::{Class, End, Jump, Node, Nodes, Op};

impl Lowering<'_> {
    /// rustc copies a barrier into both arms of a branch, so a warp may not arrive as one, as `bar` needs. Only
    /// where it surely does is that cheaper form used.
    pub(super) fn barrier(&mut self, inst: Inst, vote: Option<BarrierVote>) {
        let (context, id, cfg, tree) = (self.context, self.id, self.cfg, self.tree);
        let uniform = self.uniform_blocks.get_or_insert_with(|| uniform::find_blocks(context, id, cfg, tree));
        let stem = if uniform[self.block.index()] { "bar" } else { "barrier" };
        let rest = match vote {
            None => ".sync 0;",
            Some(BarrierVote::All) => ".red.and.pred $0, 0, $1;",
            Some(BarrierVote::Any) => ".red.or.pred $0, 0, $1;",
            Some(_) => ".red.popc.u32 $0, 0, $1;",
        };
        self.collective(inst, [stem, rest].concat());
    }

    pub(super) fn warp(&mut self, inst: Inst, op: WarpOp) {
        let (func, args) = (self.func, self.func.args(inst));
        if let Some(reduction) = op.reduction().filter(|_| self.context.options.arch.capability() < 80) {
            let (mask, value) = (self.node(args[0]), self.node(args[1]));
            let result = self.reduce_by_shuffles(reduction, mask, value);
            return self.define(func.result(inst), Val::One(result));
        }
        let is_wide = args.last().is_some_and(|&value| func.ty(value).bits() == 64);
        let text = match op {
            WarpOp::ShuffleIndex => "shfl.sync.idx.b32 $0|$1, $3, $4, $5, $2;",
            WarpOp::ShuffleUp => "shfl.sync.up.b32 $0|$1, $3, $4, $5, $2;",
            WarpOp::ShuffleDown => "shfl.sync.down.b32 $0|$1, $3, $4, $5, $2;",
            WarpOp::ShuffleXor => "shfl.sync.bfly.b32 $0|$1, $3, $4, $5, $2;",
            WarpOp::All => "vote.sync.all.pred $0, $2, $1;",
            WarpOp::Any => "vote.sync.any.pred $0, $2, $1;",
            WarpOp::Same => "vote.sync.uni.pred $0, $2, $1;",
            WarpOp::Ballot => BALLOT,
            WarpOp::MatchAny if is_wide => "match.any.sync.b64 $0, $2, $1;",
            WarpOp::MatchAny => "match.any.sync.b32 $0, $2, $1;",
            WarpOp::MatchAll if is_wide => "match.all.sync.b64 $0|$1, $3, $2;",
            WarpOp::MatchAll => "match.all.sync.b32 $0|$1, $3, $2;",
            WarpOp::Add => "redux.sync.add.s32 $0, $2, $1;",
            WarpOp::UMin => "redux.sync.min.u32 $0, $2, $1;",
            WarpOp::UMax => "redux.sync.max.u32 $0, $2, $1;",
            WarpOp::SMin => "redux.sync.min.s32 $0, $2, $1;",
            WarpOp::SMax => "redux.sync.max.s32 $0, $2, $1;",
            WarpOp::And => "redux.sync.and.b32 $0, $2, $1;",
            WarpOp::Or => "redux.sync.or.b32 $0, $2, $1;",
            WarpOp::Xor => "redux.sync.xor.b32 $0, $2, $1;",
            WarpOp::Sync => "bar.warp.sync $0;",
            WarpOp::Active => "activemask.b32 $0;",
            _ => unreachable!("every warp operation has an instruction, but {op} has none"),
        };
        self.collective(inst, text.into());
    }

    fn collective(&mut self, inst: Inst, text: String) {
        let func = self.func;
        let mut inputs: Nodes = func.args(inst).iter().map(|&arg| self.node(arg)).collect();
        // The value that the threads share follows the mask, if there is one, and cannot be a constant.
        if let Some(value) = inputs.iter_mut().take(2).next_back().filter(|_| func.results(inst).len() > 0) {
            *value = self.b.materialise(*value);
        }
        let classes: Vec<Class> = func.results(inst).map(|result| classes(func.ty(result))[0]).collect();
        let outputs = self.b.template(text, true, &inputs, &classes);
        func.results(inst).zip(outputs).for_each(|(result, node)| self.define(result, Val::One(node)));
    }

    /// A butterfly: after step `k`, each member has the result for its aligned group of `2 << k` lanes.
    ///
    /// A full warp shuffles across each bit. Otherwise any member of the neighbouring group will do, as all have the
    /// same; and there may be none. The ballot leaves out the lanes that have ended or never existed.
    fn reduce_by_shuffles(&mut self, op: BinaryOp, mask: Node, value: Node) -> Node {
        let (yes, value) = (self.b.constant(Class::Pred, 1), self.b.materialise(value));
        let yes = self.b.materialise(yes);
        let members = self.b.template(BALLOT, true, &[mask, yes], &[Class::B32])[0];
        let is_full = self.b.compare_const(IntCond::Eq, members, u32::MAX.into());
        let (full, partial, join) =
            (self.b.create_block([]), self.b.create_block([]), self.b.create_block([Class::B32]));
        self.branch(is_full, full.into(), partial.into());
        for label in [full, partial] {
            self.b.begin_side(label);
            let mut result = value;
            for size in [1, 2, 4, 8, 16] {
                result = if label == full {
                    let (everyone, distance) = (self.b.word(u32::MAX), self.b.word(size));
                    self.combine_with_lane(op, "bfly", [everyone, result, distance])
                } else {
                    let neighbours = self.neighbouring_members(members, size);
                    let zeros = self.b.pure(Op::Clz, Class::B32, &[neighbours]);
                    let top = self.b.word(31);
                    let source = self.b.sub(top, zeros);
                    let is_alone = self.b.compare_const(IntCond::Eq, neighbours, 0);
                    let lane = self.special(Special::Lane);
                    let source = self.b.select(is_alone, lane, source);
                    let combined = self.combine_with_lane(op, "idx", [mask, result, source]);
                    self.b.select(is_alone, result, combined)
                };
            }
            self.b.end(End::Jump(Jump { target: join, args: Nodes::from_slice(&[result]) }));
        }
        self.b.begin(join);
        self.b.param(join, 0)
    }

    /// The members among the `size` lanes that are paired with this lane's group of that size.
    fn neighbouring_members(&mut self, members: Node, size: u32) -> Node {
        let (lane, distance, group) =
            (self.special(Special::Lane), self.b.word(size), self.b.word((1 << size) - 1));
        let partner = self.b.xor(lane, distance);
        let first = self.b.and_const(partner, (32 - size).into());
        let group = self.b.shl(group, first);
        self.b.and(members, group)
    }

    /// `inputs` are the mask, the value and the lane.
    fn combine_with_lane(&mut self, op: BinaryOp, mode: &str, inputs: [Node; 3]) -> Node {
        let text = format!("shfl.sync.{mode}.b32 $0, $2, $3, 31, $1;");
        let other = self.b.template(text, true, &inputs, &[Class::B32])[0];
        self.int_binary(op, Val::One(inputs[1]), Val::One(other), 32).low()
    }
}

const BALLOT: &str = "vote.sync.ballot.b32 $0, $2, $1;";
