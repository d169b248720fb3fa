//! Integer operations of any width, in terms of operations on whole containers.

use warpsmith_ir::{BinaryOp, IntCond, OverflowOp, UnaryOp};

use super::Val::{One, Two};
use super::{Lowering, Val};
use crate::machine::Sign::{Signed, Unsigned};
use crate::machine::{Builder, Class, Node, Op, Sign, low_mask};

impl Lowering<'_> {
    pub(super) fn int_binary(&mut self, op: BinaryOp, a: Val, b: Val, width: u32) -> Val {
        use BinaryOp::*;
        let sign = Sign::new(matches!(op, SMulHigh | SDiv | SRem | AShr | SMin | SMax));
        match op {
            Add => self.add(a, b),
            Sub => self.sub(a, b),
            Mul => self.mul(a, b),
            And => self.each(a, b, Builder::and),
            Or => self.each(a, b, Builder::or),
            Xor => self.each(a, b, Builder::xor),
            Shl => self.shl(a, b.low()),
            LShr | AShr => {
                let a = self.extend(sign, a, width);
                self.shr(sign, a, b.low())
            }
            UMulHigh | SMulHigh => self.mul_high_at(sign, a, b, width),
            UDiv | SDiv | URem | SRem if width > 64 => {
                self.unsupported("a division of more than 64 bits");
                a
            }
            _ => {
                let (a, b) = (self.extend(sign, a, width), self.extend(sign, b, width));
                match op {
                    UDiv | SDiv => One(self.quotient(sign, a.low(), b.low())),
                    URem | SRem => One(self.remainder(sign, a.low(), b.low())),
                    UMin | SMin => self.extremum(Op::Min(sign), a, b),
                    UMax | SMax => self.extremum(Op::Max(sign), a, b),
                    _ => unreachable!("{op} is not an integer operation"),
                }
            }
        }
    }

    fn extremum(&mut self, op: Op, a: Val, b: Val) -> Val {
        let is_signed = matches!(op, Op::Min(Signed) | Op::Max(Signed));
        match (a, b) {
            (One(a), One(b)) if !is_signed && self.b.both_narrow(Unsigned, a, b) => {
                One(self.b.narrowed(a, b, |builder, a, b| builder.pure(op, Class::B32, &[a, b])))
            }
            (One(a), One(b)) => One(self.b.pure(op, self.b.class(a), &[a, b])),
            _ => {
                let less = self.compare_containers(if is_signed { IntCond::Slt } else { IntCond::Ult }, a, b);
                if let Op::Min(_) = op { self.select(less, a, b) } else { self.select(less, b, a) }
            }
        }
    }

    fn mul_high_at(&mut self, sign: Sign, a: Val, b: Val, width: u32) -> Val {
        let (container, b) = (self.container_bits(a), self.extend(sign, b, width));
        if 2 * width <= container {
            let a = self.extend(sign, a, width);
            let product = self.mul(a, b);
            return self.shr_by(sign, product, width);
        }
        let scaled = self.shl_by(a, container - width);
        self.mul_high(sign, scaled, b)
    }

    pub(super) fn compare(&mut self, cond: IntCond, a: Val, b: Val, width: u32) -> Node {
        // Either extension keeps equality and unsigned order, so take the one that is there already.
        let needs_work = |sign, val: Val| match val {
            One(node) => self.b.code.as_const(node).is_none() && !self.b.bits(node).fits(sign, width),
            Two(..) => true,
        };
        let is_sign_extended = !needs_work(Signed, a) && !needs_work(Signed, b);
        let prefers_signed = is_sign_extended && (needs_work(Unsigned, a) || needs_work(Unsigned, b));
        let sign = Sign::new(cond.is_signed() || prefers_signed);
        let (a, b) = (self.extend(sign, a, width), self.extend(sign, b, width));
        self.compare_containers(cond, a, b)
    }

    /// The wrapped result, and whether it differs from the true one.
    pub(super) fn overflow(&mut self, op: OverflowOp, a: Val, b: Val, width: u32) -> (Val, Node) {
        let sign = Sign::new(matches!(op, OverflowOp::SAdd | OverflowOp::SSub | OverflowOp::SMul));
        let (container, zero) = (self.container_bits(a), self.like(a, 0));
        let (a, b) = (self.extend(sign, a, width), self.extend(sign, b, width));
        let wrapped = self.int_binary(op.wrapping(), a, b, width);
        let exact_width = if op.wrapping() == BinaryOp::Mul { 2 * width } else { width + 1 };
        let overflowed = match op {
            OverflowOp::USub => self.compare_containers(IntCond::Ult, a, b),
            _ if exact_width <= container && sign == Unsigned => {
                let greatest = self.like(a, (1 << width) - 1);
                self.compare_containers(IntCond::Ugt, wrapped, greatest)
            }
            _ if exact_width <= container => {
                let kept = self.extend(Signed, wrapped, width);
                self.compare_containers(IntCond::Ne, kept, wrapped)
            }
            OverflowOp::UAdd => self.compare_containers(IntCond::Ult, wrapped, a),
            OverflowOp::SAdd | OverflowOp::SSub => {
                let fell = self.compare_containers(IntCond::Slt, wrapped, a);
                let lowers = if op == OverflowOp::SAdd { IntCond::Slt } else { IntCond::Sgt };
                let should_fall = self.compare_containers(lowers, b, zero);
                self.b.xor(fell, should_fall)
            }
            _ => {
                let (high, low) = (self.mul_high_at(sign, a, b, width), self.extend(sign, wrapped, width));
                let expected = self.shr_by(sign, low, container);
                self.compare(IntCond::Ne, high, expected, width)
            }
        };
        (wrapped, overflowed)
    }

    pub(super) fn funnel(&mut self, is_left: bool, high: Val, low: Val, amount: Node, width: u32) -> Val {
        if width == 32 {
            let op = if is_left { Op::FunnelLeft } else { Op::FunnelRight };
            return One(self.b.pure(op, Class::B32, &[low.low(), high.low(), self.b.keeping(amount, 5)]));
        }
        let whole = self.b.word(width);
        let amount = self.remainder(Unsigned, amount, whole);
        let rest = self.b.sub(whole, amount);
        let (left, right) = if is_left { (amount, rest) } else { (rest, amount) };
        if let (64, Some(left @ ..64)) = (width, self.b.code.as_const(left)) {
            return One(self.funnel_halves(high.low(), low.low(), left as u32));
        }
        let low = self.extend(Unsigned, low, width);
        let (upper, lower) = (self.shl(high, left), self.shr(Unsigned, low, right));
        self.each(upper, lower, Builder::or)
    }

    pub(super) fn int_unary(&mut self, op: UnaryOp, val: Val, width: u32) -> Val {
        let spare = self.container_bits(val) - width;
        let count = match op {
            UnaryOp::Abs => return self.abs(val, width),
            UnaryOp::ByteSwap if width <= 32 => {
                return One(self.permute(val.low(), 0x0123 >> (spare / 2)));
            }
            UnaryOp::ByteSwap | UnaryOp::BitReverse => {
                let reversed = self.reverse(op, val);
                return self.shr_by(Unsigned, reversed, spare);
            }
            UnaryOp::Popcount => {
                let (val, mut total) = (self.extend(Unsigned, val, width), self.b.word(0));
                for node in val.nodes() {
                    let count = self.count(Op::Popcount, node);
                    total = self.b.add(total, count);
                }
                total
            }
            UnaryOp::Clz => {
                let val = self.extend(Unsigned, val, width);
                let count = self.leading_zeros(val);
                let count = self.b.add_const(count, u64::from(spare).wrapping_neg());
                self.b.promise(count, low_mask(width.ilog2() + 1))
            }
            UnaryOp::Ctz => {
                let stop = self.like(val, 1u128.unbounded_shl(width));
                let stopped = self.each(val, stop, Builder::or);
                let reversed = self.reverse(UnaryOp::BitReverse, stopped);
                self.leading_zeros(reversed)
            }
            _ => unreachable!("{op} is not an integer operation"),
        };
        self.resize(Unsigned, One(count), width)
    }

    fn abs(&mut self, val: Val, width: u32) -> Val {
        match self.extend(Signed, val, width) {
            One(node) => {
                let magnitude = self.b.pure(Op::Abs, self.b.class(node), &[node]);
                One(self.b.promise(magnitude, low_mask(self.b.bits(node).signed_width)))
            }
            val => {
                let signs = self.shr_by(Signed, val, 127);
                let flipped = self.each(val, signs, Builder::xor);
                self.sub(flipped, signs)
            }
        }
    }

    fn count(&mut self, op: Op, node: Node) -> Node {
        self.b.pure(op, Class::B32, &[node])
    }

    fn leading_zeros(&mut self, val: Val) -> Node {
        let in_low = self.count(Op::Clz, val.low());
        let Two(_, high) = val else { return in_low };
        let (in_high, past_high) = (self.count(Op::Clz, high), self.b.add_const(in_low, 64));
        let is_empty = self.b.compare_const(IntCond::Eq, high, 0);
        self.b.select(is_empty, past_high, in_high)
    }

    /// Rearranges a word's bytes: each hexadecimal digit of `selector` names a source byte.
    pub(super) fn permute(&mut self, word: Node, selector: u32) -> Node {
        let inputs = [word, self.b.word(0), self.b.word(selector)];
        self.b.pure(Op::Prmt, Class::B32, &inputs)
    }

    /// Reverses the bits or the bytes of a whole container.
    fn reverse(&mut self, op: UnaryOp, val: Val) -> Val {
        match val {
            Two(low, high) => Two(self.reverse(op, One(high)).low(), self.reverse(op, One(low)).low()),
            One(node) if op == UnaryOp::BitReverse => {
                One(self.b.pure(Op::BitReverse, self.b.class(node), &[node]))
            }
            One(node) => {
                let [low, high] =
                    [self.b.high(node), self.b.low(node)].map(|word| self.permute(word, 0x0123));
                One(self.b.pack(low, high))
            }
        }
    }
}
