//! Operations that several threads perform together.

use crate::{BinaryOp, Type};

keywords! {
    /// What the lanes of a warp do together, as in PTX's `.sync` instructions.
    ///
    /// The first operand is the `i32` mask of the member lanes, and has the lane's own bit. The operation waits until
    /// every member that has not ended runs the same one with the same mask, at this instruction or another.
    pub enum WarpOp {
        /// `i32, i1 = mask, i32, lane: i32, bounds: i32`: another lane's value, and whether that lane was in range;
        /// if not, the lane's own value. `bounds` is PTX's: a segment mask in bits 8 to 12, and a clamp in 0 to 4.
        /// What comes from a lane that takes no part is unspecified.
        ShuffleIndex = "shuffle_idx",
        /// The same, from so many lanes below.
        ShuffleUp = "shuffle_up",
        /// The same, from so many lanes above.
        ShuffleDown = "shuffle_down",
        /// The same, from the lane whose index differs in these bits.
        ShuffleXor = "shuffle_xor",
        /// `i1 = mask, i1`: is it true in every member?
        All = "all",
        /// `i1 = mask, i1`: is it true in some member?
        Any = "any",
        /// `i1 = mask, i1`: is it the same in every member?
        Same = "same",
        /// `i32 = mask, i1`: the members in which it is true.
        Ballot = "ballot",
        /// `i32 = mask, T`, for `i32` and `i64`: the members that have this lane's value.
        MatchAny = "match_any",
        /// `i32, i1 = mask, T`: the members and true if all have one value; otherwise zero and false.
        MatchAll = "match_all",
        /// `i32 = mask, i32`: the members' wrapping sum.
        Add = "add",
        /// Their unsigned minimum.
        UMin = "umin",
        /// Their unsigned maximum.
        UMax = "umax",
        /// Their signed minimum.
        SMin = "smin",
        /// Their signed maximum.
        SMax = "smax",
        /// Their bitwise and.
        And = "and",
        /// Their bitwise or.
        Or = "or",
        /// Their bitwise exclusive or.
        Xor = "xor",
        /// `= mask`: also orders the members' accesses, which no other of these operations does.
        Sync = "sync",
        /// `i32 =`: the lanes that happen to run this instruction together. It has no mask, and does not wait.
        Active = "active",
    }
}

keywords! {
    /// What a barrier makes of one `i1` from each thread.
    pub enum BarrierVote {
        /// An `i1`: are all true?
        All = "all",
        /// An `i1`: is any true?
        Any = "any",
        /// An `i32`: how many are true.
        Count = "count",
    }
}

impl WarpOp {
    /// The operation that combines the members' values, if this is a reduction.
    pub fn reduction(self) -> Option<BinaryOp> {
        BinaryOp::from_keyword(self.keyword())
    }

    pub(crate) fn types_fit(self, args: &[Type], results: &[Type]) -> bool {
        const WORD: Type = Type::I32;
        use WarpOp::*;
        matches!(
            (self, args, results),
            (ShuffleIndex | ShuffleUp | ShuffleDown | ShuffleXor, [WORD, WORD, WORD, WORD], [WORD, Type::I1])
                | (All | Any | Same, [WORD, Type::I1], [Type::I1])
                | (Ballot, [WORD, Type::I1], [WORD])
                | (MatchAny, [WORD, WORD | Type::I64], [WORD])
                | (MatchAll, [WORD, WORD | Type::I64], [WORD, Type::I1])
                | (Add | UMin | UMax | SMin | SMax | And | Or | Xor, [WORD, WORD], [WORD])
                | (Sync, [WORD], [])
                | (Active, [], [WORD])
        )
    }
}

impl BarrierVote {
    /// The type of its result.
    pub fn result(self) -> Type {
        if self == Self::Count { Type::I32 } else { Type::I1 }
    }
}
