//! The machine's operations. Nearly every one is a single PTX instruction, with its inputs in PTX's order.

use warpsmith_ir::{
    ApproxOp, Atomicity, FloatCond, FuncId, Global, IntCond, MemoryOrder, Scope, Space, Special,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Op {
    /// A constant, whose value is its `bits.possible`.
    Const,
    /// A block's parameter.
    Param,
    /// A result of the instruction that is its input.
    Output,
    /// One register of the function's parameter with this index: 0, or 1 for the top of a 128-bit one.
    Argument(u32, u8),
    Copy,
    /// An address in the symbol's own state space.
    AddressOf(Address),
    Special(Special),

    Add,
    Sub,
    Mul,
    MulHigh(Sign),
    /// 64 bits from two 32-bit inputs.
    MulWide(Sign),
    Mad,
    MadHigh(Sign),
    MadWide(Sign),
    Div(Sign),
    Rem(Sign),
    Min(Sign),
    Max(Sign),
    Abs,
    /// `low, high = low, high, low, high`: a carry chain of two instructions.
    AddPair,
    SubPair,

    And,
    Or,
    /// With all ones as the second input, this is `not`.
    Xor,
    /// Any function of three inputs, by its truth table.
    Lop3(u8),
    /// The amount is 32 bits wide, and the width or more shifts everything out.
    Shl,
    Shr(Sign),
    /// `low, high, amount`, the amount modulo 32.
    FunnelLeft,
    FunnelRight,
    /// `first, second, selector`.
    Prmt,
    /// `value, position, length`.
    Bfe(Sign),
    /// `field, base, position, length`.
    Bfi,
    /// These two give 32 bits, whatever they count.
    Clz,
    Popcount,
    BitReverse,

    /// The halves of a 64-bit register, and one made of `low, high`.
    Low,
    High,
    Pack,
    /// Fills the register with the sign of the input's lowest 8, 16 or 32 bits.
    SignExtend(u8),
    Convert {
        to: Scalar,
        from: Scalar,
        round: Round,
    },
    Float(FloatOp),

    Compare(Test),
    /// Joins a comparison of two inputs with a third, a predicate, which is negated if the flag is set.
    CompareWith(Test, Logic, bool),
    /// `if_true, if_false, predicate`.
    Select,

    ToGeneric(Space),
    FromGeneric(Space),
    IsLocal,
    /// `base`. A vector load has outputs.
    Load(Memory),
    /// `base, values…`.
    Store(Memory),
    /// `base, operand` or `base, expected, new`.
    Atomic(Atom, Space, Atomicity),
    Fence(Atomicity),
    /// The text with this index in `Code::templates`, which has outputs. If `must_stay`, it may do anything.
    Template {
        index: u32,
        must_stay: bool,
    },
    /// The call with this index in `Code::calls`.
    Call(u32),
}

impl Op {
    /// Must it run even if nothing reads its results?
    #[inline]
    pub(crate) fn must_stay(self) -> bool {
        match self {
            Self::Load(memory) => !matches!(memory.mode, Mode::Plain | Mode::ReadOnly),
            Self::Store(_) | Self::Atomic(..) | Self::Fence(_) | Self::Call(_) => true,
            Self::Template { must_stay, .. } => must_stay,
            _ => false,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Sign {
    Unsigned,
    Signed,
}

impl Sign {
    pub(crate) fn new(is_signed: bool) -> Self {
        if is_signed { Self::Signed } else { Self::Unsigned }
    }
}

/// Something that has a name in the PTX.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Address {
    Frame,
    Global(Global),
    Function(FuncId),
    /// The bytes of the kernel's by-value parameter with this index.
    Param(u32),
    /// A word that is zero, though ptxas cannot know it.
    OpaqueZero,
}

/// The type of one side of a conversion.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Scalar {
    Int(Sign, u8),
    Float(u8),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Round {
    Exact,
    Nearest,
    /// These four round to an integer.
    IntegerNearest,
    IntegerZero,
    IntegerDown,
    IntegerUp,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum FloatOp {
    Add,
    Sub,
    Mul,
    Div,
    Fma,
    Min,
    Max,
    /// `sign, magnitude`.
    CopySign,
    Neg,
    Abs,
    Sqrt,
    Rcp,
    ApproxDiv,
    ApproxSqrt,
    ApproxRsqrt,
    ApproxRcp,
    Approx(ApproxOp),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Test {
    Int(IntCond),
    Float(FloatCond),
}

impl Test {
    pub(crate) fn negated(self) -> Self {
        match self {
            Self::Int(cond) => Self::Int(cond.negated()),
            Self::Float(cond) => Self::Float(cond.negated()),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Logic {
    And,
    Or,
    Xor,
}

/// How a load or a store touches memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Memory {
    pub(crate) space: Space,
    pub(crate) mode: Mode,
    /// Of one element: 1, 2, 4 or 8.
    pub(crate) bytes: u8,
    /// How a load of fewer than four bytes fills its register.
    pub(crate) sign: Sign,
    /// What `base + offset` is known to be a multiple of, at most 16.
    pub(crate) align: u8,
    pub(crate) offset: i32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Mode {
    Plain,
    /// Nothing writes these bytes while the kernel runs.
    ReadOnly,
    Volatile,
    Atomic(MemoryOrder, Scope),
}

/// What `atom` can do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Atom {
    Swap,
    CompareSwap,
    /// On 16 bits, which the result has zero-extended.
    CompareSwapHalf,
    Add,
    FloatAdd,
    Inc,
    Dec,
    And,
    Or,
    Xor,
    Min(Sign),
    Max(Sign),
}
