//! The operations, what each means, and the one table of their effects.
//!
//! Arithmetic is total: it wraps, and nothing in it traps. [`evaluate`](crate::evaluate) is its definition.

use crate::{Align, AsmEffect, BarrierVote, FuncId, HalfFormat, HalfOp, Name, Slot, WarpOp};

/// What an instruction does. Each variant's comment gives `results = operands`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Op {
    /// `T = T, T`; for shifts, `T = T, i32`.
    Binary(BinaryOp),
    /// `T = T`.
    Unary(UnaryOp),
    /// `T, i1 = T, T`: the wrapped result, and whether it differs from the true one.
    Overflow(OverflowOp),
    /// `T = high: T, low: T, i32`: the upper half of `high:low` shifted left, modulo the width.
    FunnelLeft,
    /// `T = high: T, low: T, i32`: the lower half of `high:low` shifted right, modulo the width.
    FunnelRight,
    /// `F = F, F, F`: a product and a sum with one rounding.
    Fma,
    /// `f32 = f32`: the hardware's approximation. Only fast maths makes these, and they are never folded.
    Approx(ApproxOp),
    /// An operation on 16-bit floats.
    Half(HalfFormat, HalfOp),
    /// `i1 = T, T`, for integers and pointers.
    ICmp(IntCond),
    /// `i1 = F, F`.
    FCmp(FloatCond),
    /// `T = i1, T, T`.
    Select,
    /// `U = T`.
    Cast(CastOp),
    /// `ptr = ptr, i64`: adds a signed byte offset. The result points into the same object as the operand.
    PtrAdd,
    /// `T = ptr`.
    Load(Access),
    /// `= ptr, T`.
    Store(Access),
    /// `= to: ptr, from: ptr, bytes: i64`. The two ranges are disjoint or the same.
    MemCopy(Transfer),
    /// `= to: ptr, from: ptr, bytes: i64`. The two ranges may overlap.
    MemMove(Transfer),
    /// `= to: ptr, i8, bytes: i64`.
    MemSet(Access),
    /// `T = ptr`, naturally aligned.
    AtomicLoad(Atomicity),
    /// `= ptr, T`, naturally aligned.
    AtomicStore(Atomicity),
    /// `old: T = ptr, T`, naturally aligned.
    AtomicUpdate(AtomicOp, Atomicity),
    /// `old: T = ptr, expected: T, new: T`, naturally aligned. It never fails spuriously.
    CompareSwap(Atomicity),
    /// Orders this thread's accesses.
    Fence(Atomicity),
    /// Waits for every thread of the block that has not ended, and orders their accesses.
    Barrier,
    /// `T = i1`: a barrier that also combines a truth from each thread. All must wait at one of the same kind.
    BarrierVote(BarrierVote),
    /// An operation of several lanes of a warp.
    Warp(WarpOp),
    /// `results… = operands…`: inline PTX, whose text [`AsmPart`](crate::AsmPart) explains. An `i1` is a predicate
    /// there, and a pointer is in the space that its type says.
    Asm(AsmEffect, Name),
    /// `i32 =`: a special register, which never changes while a thread runs.
    Special(Special),
    /// `results… = arguments…`.
    Call(FuncId),
    /// `results… = callee: ptr, arguments…`.
    CallIndirect,
    /// `= i1`: the program promises that the operand is true. It emits no code.
    Assume,
    /// `= ptr`: the source wishes the array that the operand points into to be placed so. It emits no code.
    Place(Placement),
    /// The source wishes the innermost loop around this to be unrolled so many times: 1 is never, and 0 is fully.
    Unroll(u32),
    /// The slot's bytes become undefined and may be used from here on. A slot with no marker is always live.
    LifetimeStart(Slot),
    /// The slot is not used again before its next `LifetimeStart`.
    LifetimeEnd(Slot),
}

keywords! {
    /// An operation on two values.
    pub enum BinaryOp {
        /// Wrapping sum.
        Add = "add",
        /// Wrapping difference.
        Sub = "sub",
        /// Wrapping product.
        Mul = "mul",
        /// The upper half of the unsigned product.
        UMulHigh = "umulh",
        /// The upper half of the signed product.
        SMulHigh = "smulh",
        /// Unsigned quotient. Division by zero does not trap; here and below its result is unspecified.
        UDiv = "udiv",
        /// Signed quotient, rounded toward zero. `MIN / -1` is unspecified too.
        SDiv = "sdiv",
        /// Unsigned remainder.
        URem = "urem",
        /// Signed remainder, with the dividend's sign.
        SRem = "srem",
        /// Bitwise and.
        And = "and",
        /// Bitwise or.
        Or = "or",
        /// Bitwise exclusive or.
        Xor = "xor",
        /// Shift left by an unsigned `i32`. As in PTX, the width or more shifts every bit out.
        Shl = "shl",
        /// Shift right, filling with zeros.
        LShr = "lshr",
        /// Shift right, filling with the sign.
        AShr = "ashr",
        /// Unsigned minimum.
        UMin = "umin",
        /// Unsigned maximum.
        UMax = "umax",
        /// Signed minimum.
        SMin = "smin",
        /// Signed maximum.
        SMax = "smax",
        /// Sum, rounded to nearest even like all float arithmetic.
        FAdd = "fadd",
        /// Difference.
        FSub = "fsub",
        /// Product.
        FMul = "fmul",
        /// Quotient.
        FDiv = "fdiv",
        /// C's `fmod`.
        FRem = "frem",
        /// The smaller operand, or the one that is not NaN; -0 is below +0.
        FMin = "fmin",
        /// The larger operand, or the one that is not NaN.
        FMax = "fmax",
        /// The first operand's magnitude with the second's sign.
        CopySign = "copysign",
    }
}

keywords! {
    /// An operation on one value.
    pub enum UnaryOp {
        /// Leading zeros; the width for zero.
        Clz = "clz",
        /// Trailing zeros; the width for zero.
        Ctz = "ctz",
        /// Set bits.
        Popcount = "popcount",
        /// Reverses the bytes; the width is a multiple of 8.
        ByteSwap = "bswap",
        /// Reverses the bits.
        BitReverse = "bitrev",
        /// Wrapping absolute value.
        Abs = "abs",
        /// Flips the sign.
        FNeg = "fneg",
        /// Clears the sign.
        FAbs = "fabs",
        /// Correctly rounded square root.
        Sqrt = "sqrt",
        /// Rounds toward negative infinity.
        Floor = "floor",
        /// Rounds toward positive infinity.
        Ceil = "ceil",
        /// Rounds toward zero.
        FTrunc = "ftrunc",
        /// Rounds to the nearest integer, ties to even.
        RoundEven = "roundeven",
    }
}

keywords! {
    /// Arithmetic that also says whether it overflowed.
    pub enum OverflowOp {
        /// Unsigned sum.
        UAdd = "uadd_overflow",
        /// Signed sum.
        SAdd = "sadd_overflow",
        /// Unsigned difference.
        USub = "usub_overflow",
        /// Signed difference.
        SSub = "ssub_overflow",
        /// Unsigned product.
        UMul = "umul_overflow",
        /// Signed product.
        SMul = "smul_overflow",
    }
}

keywords! {
    /// A function that the GPU's special-function unit approximates.
    pub enum ApproxOp {
        /// Sine.
        Sin = "sin_approx",
        /// Cosine.
        Cos = "cos_approx",
        /// Two to the power.
        Exp2 = "exp2_approx",
        /// Binary logarithm.
        Log2 = "log2_approx",
    }
}

keywords! {
    /// A comparison of integers or pointers.
    pub enum IntCond {
        /// Equal.
        Eq = "eq",
        /// Not equal.
        Ne = "ne",
        /// Unsigned less.
        Ult = "ult",
        /// Unsigned less or equal.
        Ule = "ule",
        /// Unsigned greater.
        Ugt = "ugt",
        /// Unsigned greater or equal.
        Uge = "uge",
        /// Signed less.
        Slt = "slt",
        /// Signed less or equal.
        Sle = "sle",
        /// Signed greater.
        Sgt = "sgt",
        /// Signed greater or equal.
        Sge = "sge",
    }
}

keywords! {
    /// A comparison of floats. With a NaN operand the `O` forms are false and the `U` forms true.
    pub enum FloatCond {
        /// Ordered and equal.
        Oeq = "oeq",
        /// Ordered and not equal.
        One = "one",
        /// Ordered and less.
        Olt = "olt",
        /// Ordered and less or equal.
        Ole = "ole",
        /// Ordered and greater.
        Ogt = "ogt",
        /// Ordered and greater or equal.
        Oge = "oge",
        /// Neither is NaN.
        Ord = "ord",
        /// Unordered or equal.
        Ueq = "ueq",
        /// Unordered or not equal.
        Une = "une",
        /// Unordered or less.
        Ult = "ult",
        /// Unordered, or less or equal.
        Ule = "ule",
        /// Unordered or greater.
        Ugt = "ugt",
        /// Unordered, or greater or equal.
        Uge = "uge",
        /// Either is NaN.
        Uno = "uno",
    }
}

keywords! {
    /// A conversion to the result's type.
    pub enum CastOp {
        /// To a narrower integer.
        Trunc = "trunc",
        /// To a wider integer, filling with zeros.
        ZExt = "zext",
        /// To a wider integer, filling with the sign.
        SExt = "sext",
        /// `f64` to `f32`.
        FpTrunc = "fptrunc",
        /// `f32` to `f64`.
        FpExt = "fpext",
        /// Float to unsigned as Rust's `as` does it: toward zero, saturating, and NaN gives 0.
        FpToUi = "fptoui",
        /// Float to signed, in the same way.
        FpToSi = "fptosi",
        /// Unsigned to the nearest float.
        UiToFp = "uitofp",
        /// Signed to the nearest float.
        SiToFp = "sitofp",
        /// Between an integer and a float of the same width.
        Bitcast = "bitcast",
        /// A pointer to `i64`.
        PtrToInt = "ptrtoint",
        /// `i64` to a pointer.
        IntToPtr = "inttoptr",
        /// Between a generic pointer and one in another space.
        SpaceCast = "spacecast",
    }
}

keywords! {
    /// How an atomic update combines memory with its operand.
    pub enum AtomicOp {
        /// Replaces it; any type.
        Swap = "swap",
        /// Wrapping sum.
        Add = "add",
        /// Wrapping difference.
        Sub = "sub",
        /// Bitwise and.
        And = "and",
        /// Negated bitwise and.
        Nand = "nand",
        /// Bitwise or.
        Or = "or",
        /// Bitwise exclusive or.
        Xor = "xor",
        /// Unsigned minimum.
        UMin = "umin",
        /// Unsigned maximum.
        UMax = "umax",
        /// Signed minimum.
        SMin = "smin",
        /// Signed maximum.
        SMax = "smax",
        /// Float sum.
        FAdd = "fadd",
        /// As [`BinaryOp::FMin`].
        FMin = "fmin",
        /// As [`BinaryOp::FMax`].
        FMax = "fmax",
        /// Counts up, and goes to zero from the operand or above.
        Inc = "inc",
        /// Counts down, and goes to the operand from zero or from above the operand.
        Dec = "dec",
    }
}

keywords! {
    /// A memory ordering of the C++ model.
    pub enum MemoryOrder {
        /// Atomic, and no more.
        Relaxed = "relaxed",
        /// Later accesses stay after it.
        Acquire = "acquire",
        /// Earlier accesses stay before it.
        Release = "release",
        /// Both.
        AcqRel = "acq_rel",
        /// Both, in one order that all threads agree on.
        SeqCst = "seq_cst",
    }
}

keywords! {
    /// The threads among which an operation is atomic.
    pub enum Scope {
        /// One block.
        Block = "block",
        /// One GPU.
        Device = "device",
        /// All GPUs and the host.
        System = "system",
    }
}

keywords! {
    /// A special register, under its PTX name.
    pub enum Special {
        /// The thread's x index in its block.
        ThreadX = "tid.x",
        /// The thread's y index in its block.
        ThreadY = "tid.y",
        /// The thread's z index in its block.
        ThreadZ = "tid.z",
        /// Threads in a block along x.
        BlockSizeX = "ntid.x",
        /// Threads in a block along y.
        BlockSizeY = "ntid.y",
        /// Threads in a block along z.
        BlockSizeZ = "ntid.z",
        /// The block's x index in the grid.
        BlockX = "ctaid.x",
        /// The block's y index in the grid.
        BlockY = "ctaid.y",
        /// The block's z index in the grid.
        BlockZ = "ctaid.z",
        /// Blocks in the grid along x.
        GridSizeX = "nctaid.x",
        /// Blocks in the grid along y.
        GridSizeY = "nctaid.y",
        /// Blocks in the grid along z.
        GridSizeZ = "nctaid.z",
        /// The thread's index in its warp.
        Lane = "laneid",
    }
}

keywords! {
    /// Where each thread keeps an array that it indexes at run time.
    pub enum Placement {
        /// In registers, reached by selects.
        Registers = "registers",
        /// In its own share of the block's shared memory.
        Shared = "shared",
        /// In local memory.
        Local = "local",
    }
}

/// How a load, a store or a fill touches memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    /// What the address is known to be a multiple of. It may be below the type's size.
    pub align: Align,
    /// The access is observable: it is never removed, merged, split or reordered with another volatile one.
    pub volatile: bool,
}

impl Access {
    /// An access that is not volatile.
    pub fn plain(align: Align) -> Self {
        Self { align, volatile: false }
    }
}

/// How a copy touches memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Transfer {
    /// The destination's alignment.
    pub to: Align,
    /// The source's alignment.
    pub from: Align,
    /// As [`Access::volatile`].
    pub volatile: bool,
}

/// The ordering and scope of an atomic operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Atomicity {
    /// What it orders.
    pub order: MemoryOrder,
    /// Which threads it is atomic among.
    pub scope: Scope,
}

/// Promises about one instruction. If one is broken the result is unspecified, and nothing else happens.
/// Dropping a flag is always correct.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Flags(u8);

impl Flags {
    /// No promise.
    pub const NONE: Self = Self(0);
    /// `add`, `sub`, `mul`, `shl`, `trunc`: the unsigned result is the true one. `ptr_add`: the offset is not negative.
    pub const NO_UNSIGNED_WRAP: Self = Self(1);
    /// `add`, `sub`, `mul`, `shl`, `trunc`: the signed result is the true one.
    pub const NO_SIGNED_WRAP: Self = Self(2);
    /// Divisions and right shifts: nothing is left over.
    pub const EXACT: Self = Self(4);
    /// `ptr_add`: the offset is zero, or operand and result lie in one object or just past its end.
    pub const IN_BOUNDS: Self = Self(8);
    /// `load`: the pointer loaded is not null.
    pub const NON_NULL: Self = Self(16);

    /// `load`: nothing writes these bytes during the launch.
    pub const INVARIANT: Self = Self(32);

    pub(crate) const KEYWORDS: [(Self, &str); 6] = [
        (Self::IN_BOUNDS, "inbounds"),
        (Self::NO_UNSIGNED_WRAP, "nuw"),
        (Self::NO_SIGNED_WRAP, "nsw"),
        (Self::EXACT, "exact"),
        (Self::NON_NULL, "nonnull"),
        (Self::INVARIANT, "invariant"),
    ];

    /// Are all of `other`'s promises made here?
    #[inline]
    pub fn contains(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }
}

impl std::ops::BitOr for Flags {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl std::ops::BitAnd for Flags {
    type Output = Self;
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

/// What an operation does besides computing its results.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Effects {
    /// It may read memory.
    pub reads: bool,
    /// It may write memory, or make other threads' writes visible.
    pub writes: bool,
    /// It may fault, so it must not run where the program would not have run it.
    pub may_trap: bool,
    /// It must stay even if nothing uses its results.
    pub must_stay: bool,
    /// It may depend on which threads reach it together, so no branch may be added before it.
    pub convergent: bool,
}

impl Op {
    /// The operation's effects. Those of a call are the worst that a callee can have.
    #[inline]
    pub fn effects(self) -> Effects {
        const PURE: Effects =
            Effects { reads: false, writes: false, may_trap: false, must_stay: false, convergent: false };
        const READ: Effects = Effects { reads: true, may_trap: true, ..PURE };
        const WRITE: Effects = Effects { writes: true, may_trap: true, must_stay: true, ..PURE };
        const UPDATE: Effects = Effects { reads: true, ..WRITE };
        match self {
            Self::Binary(_) | Self::Unary(_) | Self::Overflow(_) | Self::FunnelLeft | Self::FunnelRight => {
                PURE
            }
            Self::Fma | Self::Approx(_) | Self::ICmp(_) | Self::FCmp(_) | Self::Select | Self::Cast(_) => {
                PURE
            }
            Self::PtrAdd | Self::Special(_) | Self::Half(..) | Self::Asm(AsmEffect::Pure, _) => PURE,
            Self::Load(Access { volatile: false, .. }) => READ,
            Self::Store(_) | Self::MemSet(_) => WRITE,
            Self::Load(_) | Self::MemCopy(_) | Self::MemMove(_) | Self::Fence(_) => UPDATE,
            Self::AtomicLoad(_) | Self::AtomicStore(_) | Self::AtomicUpdate(..) | Self::CompareSwap(_) => {
                UPDATE
            }
            Self::Barrier | Self::Call(_) | Self::CallIndirect => Effects { convergent: true, ..UPDATE },
            Self::BarrierVote(_) | Self::Warp(WarpOp::Sync) | Self::Asm(AsmEffect::Memory, _) => {
                Effects { convergent: true, ..UPDATE }
            }
            // Other lanes wait for these, whether or not this one wants the result.
            Self::Warp(_) | Self::Asm(AsmEffect::Ordered, _) => {
                Effects { may_trap: true, must_stay: true, convergent: true, ..PURE }
            }
            Self::Assume
            | Self::Place(_)
            | Self::Unroll(_)
            | Self::LifetimeStart(_)
            | Self::LifetimeEnd(_) => Effects { must_stay: true, ..PURE },
        }
    }

    /// Do the results depend on the operands alone, with no effect? Such an instruction may run anywhere.
    #[inline]
    pub fn is_pure(self) -> bool {
        let effects = self.effects();
        !(effects.reads || effects.must_stay)
    }
}

impl BinaryOp {
    /// May the operands be swapped?
    pub fn is_commutative(self) -> bool {
        use BinaryOp::*;
        matches!(
            self,
            Add | Mul
                | UMulHigh
                | SMulHigh
                | And
                | Or
                | Xor
                | UMin
                | UMax
                | SMin
                | SMax
                | FAdd
                | FMul
                | FMin
                | FMax
        )
    }

    /// Is the second operand an `i32` shift amount?
    pub fn is_shift(self) -> bool {
        matches!(self, Self::Shl | Self::LShr | Self::AShr)
    }

    /// Does it work on floats?
    pub fn is_float(self) -> bool {
        use BinaryOp::*;
        matches!(self, FAdd | FSub | FMul | FDiv | FRem | FMin | FMax | CopySign)
    }
}

impl AtomicOp {
    /// Does it work on floats only?
    pub fn is_float(self) -> bool {
        matches!(self, Self::FAdd | Self::FMin | Self::FMax)
    }
}

impl UnaryOp {
    /// Does it work on floats?
    pub fn is_float(self) -> bool {
        use UnaryOp::*;
        matches!(self, FNeg | FAbs | Sqrt | Floor | Ceil | FTrunc | RoundEven)
    }
}

impl OverflowOp {
    /// The operation that gives the first result.
    pub fn wrapping(self) -> BinaryOp {
        match self {
            Self::UAdd | Self::SAdd => BinaryOp::Add,
            Self::USub | Self::SSub => BinaryOp::Sub,
            Self::UMul | Self::SMul => BinaryOp::Mul,
        }
    }
}

impl IntCond {
    /// The condition that holds exactly when this one does not.
    #[must_use]
    pub fn negated(self) -> Self {
        use IntCond::*;
        match self {
            Eq => Ne,
            Ne => Eq,
            Ult => Uge,
            Ule => Ugt,
            Ugt => Ule,
            Uge => Ult,
            Slt => Sge,
            Sle => Sgt,
            Sgt => Sle,
            Sge => Slt,
        }
    }

    /// The condition that says the same with the operands swapped.
    #[must_use]
    pub fn swapped(self) -> Self {
        use IntCond::*;
        match self {
            Eq | Ne => self,
            Ult => Ugt,
            Ule => Uge,
            Ugt => Ult,
            Uge => Ule,
            Slt => Sgt,
            Sle => Sge,
            Sgt => Slt,
            Sge => Sle,
        }
    }

    /// Does it read its operands as signed?
    pub fn is_signed(self) -> bool {
        matches!(self, Self::Slt | Self::Sle | Self::Sgt | Self::Sge)
    }
}

impl FloatCond {
    /// The condition that holds exactly when this one does not.
    #[must_use]
    pub fn negated(self) -> Self {
        use FloatCond::*;
        match self {
            Oeq => Une,
            One => Ueq,
            Olt => Uge,
            Ole => Ugt,
            Ogt => Ule,
            Oge => Ult,
            Ord => Uno,
            Ueq => One,
            Une => Oeq,
            Ult => Oge,
            Ule => Ogt,
            Ugt => Ole,
            Uge => Olt,
            Uno => Ord,
        }
    }
}
