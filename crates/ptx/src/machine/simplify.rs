//! The builder's arithmetic on whole registers, with the folds that make legalised code tidy.
//!
//! Three forms are kept canonical, and later passes rely on them: a constant is the second input, a constant
//! addend is outermost, and a 64-bit value whose halves are known apart is a `Pack` of them.

use warpsmith_ir::{IntCond, Space};

use super::Class::{B32, B64, Pred};
use super::Sign::{Signed, Unsigned};
use super::{Builder, Node, Op, Sign, Test, low_mask};

const LOW_HALF: u64 = 0xffff_ffff;

impl Builder<'_> {
    fn constant_last(&self, a: Node, b: Node) -> (Node, Node) {
        if self.code[a].op == Op::Const { (b, a) } else { (a, b) }
    }

    fn constants(&self, a: Node, b: Node) -> Option<(u64, u64)> {
        self.code.as_const(b).and_then(|second| Some((self.code.as_const(a)?, second)))
    }

    fn same(&mut self, op: Op, a: Node, b: Node) -> Node {
        self.pure(op, self.class(a), &[a, b])
    }

    /// Are both 64-bit values that 32 bits can hold?
    pub(crate) fn both_narrow(&self, sign: Sign, a: Node, b: Node) -> bool {
        self.class(a) == B64 && self.bits(a).fits(sign, 32) && self.bits(b).fits(sign, 32)
    }

    /// Does a 64-bit operation on the low halves alone.
    pub(crate) fn narrowed(&mut self, a: Node, b: Node, op: impl Fn(&mut Self, Node, Node) -> Node) -> Node {
        let (a, b) = (self.low(a), self.low(b));
        let result = op(self, a, b);
        self.widen(Unsigned, result)
    }

    pub(crate) fn add(&mut self, a: Node, b: Node) -> Node {
        let (a, b) = self.constant_last(a, b);
        if let Some(addend) = self.code.as_const(b) {
            if let Some(first) = self.code.as_const(a) {
                return self.like(a, first.wrapping_add(addend));
            }
            if addend == 0 {
                return a;
            }
        }
        if self.class(a) == B64 && self.bits(a).possible.saturating_add(self.bits(b).possible) <= LOW_HALF {
            return self.narrowed(a, b, Self::add);
        }
        self.same(Op::Add, a, b)
    }

    pub(crate) fn add_const(&mut self, a: Node, addend: u64) -> Node {
        let addend = self.like(a, addend);
        self.add(a, addend)
    }

    /// A value as a base and a constant addend.
    pub(crate) fn split_addend(&self, mut node: Node) -> (Node, u64) {
        let mut total = 0u64;
        // Two steps reach a slot's offset in the frame behind a field's offset in the slot.
        for _ in 0..2 {
            let Some((base, addend)) = self.code.as_with_const(node, Op::Add) else { break };
            (node, total) = (base, total.wrapping_add(addend));
        }
        (node, total)
    }

    pub(crate) fn sub(&mut self, a: Node, b: Node) -> Node {
        if let Some(subtrahend) = self.code.as_const(b) {
            return self.add_const(a, subtrahend.wrapping_neg());
        }
        if a == b {
            return self.like(a, 0);
        }
        if let (Op::ToGeneric(first), Op::ToGeneric(second)) = (self.code[a].op, self.code[b].op)
            && first == second
        {
            return self.same(Op::Sub, self.code[a].operands[0], self.code[b].operands[0]);
        }
        self.same(Op::Sub, a, b)
    }

    pub(crate) fn neg(&mut self, a: Node) -> Node {
        let zero = self.like(a, 0);
        self.sub(zero, a)
    }

    pub(crate) fn mul(&mut self, a: Node, b: Node) -> Node {
        let (a, b) = self.constant_last(a, b);
        if let Some(factor) = self.code.as_const(b) {
            if let Some(first) = self.code.as_const(a) {
                return self.like(a, first.wrapping_mul(factor));
            }
            if factor.is_power_of_two() {
                return self.shl_by(a, factor.ilog2());
            }
        }
        for sign in [Unsigned, Signed] {
            if self.both_narrow(sign, a, b) {
                return self.mul_wide(sign, a, b);
            }
        }
        self.same(Op::Mul, a, b)
    }

    fn mul_wide(&mut self, sign: Sign, a: Node, b: Node) -> Node {
        let halves = [self.low(a), self.low(b)];
        self.pure(Op::MulWide(sign), B64, &halves)
    }

    pub(crate) fn mul_high(&mut self, sign: Sign, a: Node, b: Node) -> Node {
        let (a, b) = self.constant_last(a, b);
        let top = self.class(a).bits() - 1;
        let is_unsigned = self.bits(a).fits(Unsigned, top) && self.bits(b).fits(Unsigned, top);
        self.same(Op::MulHigh(if is_unsigned { Unsigned } else { sign }), a, b)
    }

    pub(crate) fn and(&mut self, a: Node, b: Node) -> Node {
        let (a, b) = self.constant_last(a, b);
        if let Some(mask) = self.code.as_const(b) {
            if let Some(first) = self.code.as_const(a) {
                return self.like(a, first & mask);
            }
            if self.bits(a).possible & !mask == 0 {
                return a;
            }
            if let Some((inner, earlier)) = self.code.as_with_const(a, Op::And) {
                return self.and_const(inner, earlier & mask);
            }
            let bare = self.keeping(a, 64 - mask.leading_zeros());
            if bare != a {
                return self.and(bare, b);
            }
        }
        if a == b {
            return a;
        }
        if self.class(a) == B64 && self.bits(a).possible & self.bits(b).possible <= LOW_HALF {
            return self.narrowed(a, b, Self::and);
        }
        self.bitwise(Op::And, a, b, Self::and)
    }

    pub(crate) fn and_const(&mut self, a: Node, mask: u64) -> Node {
        let mask = self.like(a, mask);
        self.and(a, mask)
    }

    pub(crate) fn or(&mut self, a: Node, b: Node) -> Node {
        let (a, b) = self.constant_last(a, b);
        match (self.code.as_const(a), self.code.as_const(b)) {
            (Some(first), Some(second)) => self.like(a, first | second),
            (_, Some(0)) => a,
            (_, Some(bits)) if self.bits(a).possible & !bits == 0 => b,
            _ if a == b => a,
            _ => self.bitwise(Op::Or, a, b, Self::or),
        }
    }

    pub(crate) fn xor(&mut self, a: Node, b: Node) -> Node {
        let (a, b) = self.constant_last(a, b);
        match (self.code.as_const(a), self.code.as_const(b)) {
            (Some(first), Some(second)) => self.like(a, first ^ second),
            (_, Some(0)) => a,
            (_, Some(bits)) if let Some((inner, earlier)) = self.code.as_with_const(a, Op::Xor) => {
                let both = self.like(a, bits ^ earlier);
                self.xor(inner, both)
            }
            _ if a == b => self.like(a, 0),
            _ => self.bitwise(Op::Xor, a, b, Self::xor),
        }
    }

    pub(crate) fn not(&mut self, a: Node) -> Node {
        let ones = self.like(a, u64::MAX);
        self.xor(a, ones)
    }

    /// A bitwise operation; on 64 bits, half by half if one half needs no instruction.
    fn bitwise(&mut self, op: Op, a: Node, b: Node, again: fn(&mut Self, Node, Node) -> Node) -> Node {
        let is_trivial = |half: u64| {
            let is_all_ones = op != Op::Xor && self.code.as_const(b).is_some_and(|bits| bits & half == half);
            self.bits(a).possible & half == 0 || self.bits(b).possible & half == 0 || is_all_ones
        };
        if self.class(a) == B64 && (is_trivial(LOW_HALF) || is_trivial(!LOW_HALF)) {
            let (a_low, b_low, a_high, b_high) = (self.low(a), self.low(b), self.high(a), self.high(b));
            let (low, high) = (again(self, a_low, b_low), again(self, a_high, b_high));
            return self.pack(low, high);
        }
        self.same(op, a, b)
    }

    /// A node with the same lowest `width` bits, without a mask or an extension that only changes the others.
    pub(crate) fn keeping(&self, node: Node, width: u32) -> Node {
        let data = &self.code[node];
        match data.op {
            Op::And
                if self.code.as_const(data.operands[1]).is_some_and(|mask| !mask & low_mask(width) == 0) =>
            {
                data.operands[0]
            }
            Op::SignExtend(from)
                if u32::from(from) >= width && self.class(data.operands[0]) == data.class =>
            {
                data.operands[0]
            }
            _ => node,
        }
    }

    pub(crate) fn shl(&mut self, a: Node, amount: Node) -> Node {
        match self.code.as_const(amount) {
            Some(amount) => self.shl_by(a, amount as u32),
            None => self.shift(Op::Shl, a, amount),
        }
    }

    pub(crate) fn shr(&mut self, sign: Sign, a: Node, amount: Node) -> Node {
        match self.code.as_const(amount) {
            Some(amount) => self.shr_by(sign, a, amount as u32),
            None if self.bits(a).fits(Unsigned, self.class(a).bits() - 1) => {
                self.shift(Op::Shr(Unsigned), a, amount)
            }
            None => self.shift(Op::Shr(sign), a, amount),
        }
    }

    /// Rust masks every shift amount, which a funnel shift does for nothing.
    fn shift(&mut self, op: Op, a: Node, amount: Node) -> Node {
        let unmasked = self.keeping(amount, 5);
        if self.class(a) == B32
            && op != Op::Shr(Signed)
            && unmasked != amount
            && self.bits(amount).possible < 32
        {
            let possible = super::Bits::of(&self.code, op, B32, &[a, amount]).possible;
            let zero = self.word(0);
            let shifted = match op {
                Op::Shl => self.pure(Op::FunnelLeft, B32, &[zero, a, unmasked]),
                _ => self.pure(Op::FunnelRight, B32, &[a, zero, unmasked]),
            };
            return self.promise(shifted, possible);
        }
        self.same(op, a, amount)
    }

    pub(crate) fn shl_by(&mut self, a: Node, amount: u32) -> Node {
        let class = self.class(a);
        if amount == 0 {
            return a;
        }
        if amount >= class.bits() {
            return self.like(a, 0);
        }
        if let Some(bits) = self.code.as_const(a) {
            return self.like(a, bits << amount);
        }
        if let Some((inner, earlier)) = self.code.as_with_const(a, Op::Shr(Unsigned))
            && earlier == amount.into()
        {
            return self.and_const(inner, !low_mask(amount));
        }
        if class == B64 && amount >= 32 {
            let (zero, low) = (self.word(0), self.low(a));
            let high = self.shl_by(low, amount - 32);
            return self.pack(zero, high);
        }
        for sign in [Unsigned, Signed] {
            if class == B64 && amount < 31 && self.bits(a).fits(sign, 32) {
                let factor = self.like(a, 1 << amount);
                return self.mul_wide(sign, a, factor);
            }
        }
        let (a, amount) = (self.keeping(a, class.bits() - amount), self.word(amount));
        self.same(Op::Shl, a, amount)
    }

    pub(crate) fn shr_by(&mut self, sign: Sign, a: Node, amount: u32) -> Node {
        let class = self.class(a);
        let sign = if self.bits(a).fits(Unsigned, class.bits() - 1) { Unsigned } else { sign };
        if amount == 0 || (sign == Signed && self.bits(a).signed_width == 1) {
            return a;
        }
        if amount >= class.bits() && sign == Unsigned {
            return self.like(a, 0);
        }
        let amount = amount.min(class.bits() - 1);
        if let Some(bits) = self.code.as_const(a) {
            let shifted = if sign == Signed { (class.signed(bits) >> amount) as u64 } else { bits >> amount };
            return self.like(a, shifted);
        }
        if class == B64 && sign == Unsigned && (amount >= 32 || self.bits(a).fits(Unsigned, 32)) {
            let half = if amount >= 32 { self.high(a) } else { self.low(a) };
            let shifted = self.shr_by(Unsigned, half, amount % 32);
            return self.widen(Unsigned, shifted);
        }
        if let Some((inner, earlier)) = self.code.as_with_const(a, Op::Shr(sign)) {
            return self.shr_by(sign, inner, amount + earlier as u32);
        }
        let amount = self.word(amount);
        self.same(Op::Shr(sign), a, amount)
    }

    pub(crate) fn low(&mut self, a: Node) -> Node {
        let data = &self.code[a];
        match data.op {
            Op::Const => self.word(data.bits.possible as u32),
            Op::Pack | Op::SignExtend(32) => data.operands[0],
            Op::Shr(_) if let Some(amount @ 32..) = self.code.as_const(data.operands[1]) => {
                let high = self.high(data.operands[0]);
                self.shr_by(Signed, high, amount as u32 - 32)
            }
            _ => self.pure(Op::Low, B32, &[a]),
        }
    }

    pub(crate) fn high(&mut self, a: Node) -> Node {
        let data = &self.code[a];
        match data.op {
            Op::Const => self.word((data.bits.possible >> 32) as u32),
            Op::Pack => data.operands[1],
            _ => self.pure(Op::High, B32, &[a]),
        }
    }

    pub(crate) fn pack(&mut self, low: Node, high: Node) -> Node {
        if let Some((low, high)) = self.constants(low, high) {
            return self.constant(B64, low | high << 32);
        }
        if self.code[low].op == Op::Low {
            let whole = self.code[low].operands[0];
            let is_its_high = self.code[high].op == Op::High && self.code[high].operands[0] == whole;
            if is_its_high || (self.code.as_const(high) == Some(0) && self.bits(whole).fits(Unsigned, 32)) {
                return whole;
            }
        }
        self.pure(Op::Pack, B64, &[low, high])
    }

    /// Extends 32 bits to 64.
    pub(crate) fn widen(&mut self, sign: Sign, a: Node) -> Node {
        if sign == Unsigned || self.bits(a).fits(Unsigned, 31) {
            let zero = self.word(0);
            return self.pack(a, zero);
        }
        match self.code.as_const(a) {
            Some(bits) => self.constant(B64, B32.signed(bits) as u64),
            None => self.pure(Op::SignExtend(32), B64, &[a]),
        }
    }

    /// Fills a register above its lowest `width` bits with zeros or with their sign.
    pub(crate) fn extend(&mut self, sign: Sign, a: Node, width: u32) -> Node {
        let class = self.class(a);
        if self.bits(a).fits(sign, width) {
            return a;
        }
        if sign == Unsigned || self.bits(a).possible >> (width - 1) & 1 == 0 {
            return self.and_const(a, low_mask(width));
        }
        if let Some(bits) = self.code.as_const(a) {
            return self.like(a, ((bits << (64 - width)) as i64 >> (64 - width)) as u64);
        }
        if let Some((if_true, if_false)) = self.code.as_pair(a, Op::Select)
            && self.code[if_true].op == Op::Const
            && self.bits(if_false).fits(Signed, width)
        {
            let pred = self.code[a].operands[2];
            let if_true = self.extend(Signed, if_true, width);
            return self.select(pred, if_true, if_false);
        }
        let a = self.keeping(a, width);
        if self.bits(a).fits(Signed, width) {
            return a;
        }
        if class == B32 && matches!(width, 8 | 16) {
            return self.pure(Op::SignExtend(width as u8), class, &[a]);
        }
        let field = [a, self.word(0), self.word(width)];
        let extended = self.pure(Op::Bfe(Signed), class, &field);
        self.code[extended].bits.signed_width = width;
        extended
    }

    pub(crate) fn compare(&mut self, cond: IntCond, a: Node, b: Node) -> Node {
        let class = self.class(a);
        let holds = |first: u64, second: u64| {
            let order = match cond.is_signed() {
                true => class.signed(first).cmp(&class.signed(second)),
                false => first.cmp(&second),
            };
            match cond {
                IntCond::Eq => order.is_eq(),
                IntCond::Ne => order.is_ne(),
                IntCond::Ult | IntCond::Slt => order.is_lt(),
                IntCond::Ule | IntCond::Sle => order.is_le(),
                IntCond::Ugt | IntCond::Sgt => order.is_gt(),
                _ => order.is_ge(),
            }
        };
        if a == b {
            return self.constant(Pred, holds(0, 0).into());
        }
        match (self.code.as_const(a), self.code.as_const(b)) {
            (Some(first), Some(second)) => return self.constant(Pred, holds(first, second).into()),
            (Some(_), None) => return self.compare(cond.swapped(), b, a),
            (None, Some(bound)) => {
                let greatest = self.bits(a).possible;
                let is_ordered = !matches!(cond, IntCond::Eq | IntCond::Ne);
                let is_monotone = !cond.is_signed() || greatest >> (class.bits() - 1) == 0;
                if (is_ordered && is_monotone && holds(0, bound) == holds(greatest, bound))
                    || (!is_ordered && bound & !greatest != 0)
                {
                    return self.constant(Pred, holds(0, bound).into());
                }
                if !is_ordered && bound == greatest && bound.is_power_of_two() {
                    return self.compare_const(cond.negated(), a, 0);
                }
                if let Some((if_true, if_false)) = self.code.as_pair(a, Op::Select)
                    && let Some((if_true, if_false)) = self.constants(if_true, if_false)
                {
                    let pred = self.code[a].operands[2];
                    let arms = [if_true, if_false].map(|arm| self.constant(Pred, holds(arm, bound).into()));
                    return self.select(pred, arms[0], arms[1]);
                }
            }
            (None, None) => {}
        }
        if self.both_narrow(Signed, a, b) || (!cond.is_signed() && self.both_narrow(Unsigned, a, b)) {
            let (a, b) = (self.low(a), self.low(b));
            return self.compare(cond, a, b);
        }
        // One form for a comparison and its opposite, since most users negate for nothing.
        if self.code[b].op != Op::Const && a > b {
            return self.compare(cond.swapped(), b, a);
        }
        if matches!(cond, IntCond::Eq | IntCond::Ule | IntCond::Uge | IntCond::Sle | IntCond::Sge) {
            let opposite = self.compare(cond.negated(), a, b);
            return self.not(opposite);
        }
        self.pure(Op::Compare(Test::Int(cond)), Pred, &[a, b])
    }

    pub(crate) fn compare_const(&mut self, cond: IntCond, a: Node, bits: u64) -> Node {
        let b = self.like(a, bits);
        self.compare(cond, a, b)
    }

    pub(crate) fn select(&mut self, pred: Node, if_true: Node, if_false: Node) -> Node {
        if let Some(truth) = self.code.as_const(pred) {
            return if truth == 1 { if_true } else { if_false };
        }
        if if_true == if_false {
            return if_true;
        }
        if let (inner, true) = self.code.strip_not(pred) {
            return self.select(inner, if_false, if_true);
        }
        if self.class(if_true) == Pred {
            return self.select_predicate(pred, if_true, if_false);
        }
        if self.both_narrow(Unsigned, if_true, if_false) {
            return self.narrowed(if_true, if_false, |this, a, b| this.select(pred, a, b));
        }
        self.pure(Op::Select, self.class(if_true), &[if_true, if_false, pred])
    }

    fn select_predicate(&mut self, pred: Node, if_true: Node, if_false: Node) -> Node {
        let negated = self.not(pred);
        match (self.code.as_const(if_true), self.code.as_const(if_false)) {
            (Some(1), _) => self.or(pred, if_false),
            (_, Some(1)) => self.or(negated, if_true),
            _ => {
                let (first, second) = (self.and(pred, if_true), self.and(negated, if_false));
                self.or(first, second)
            }
        }
    }

    /// 1 or 0 in 32 bits.
    pub(crate) fn truth_to_word(&mut self, pred: Node) -> Node {
        if let Some((bit, 0)) = self.code.as_with_const(pred, Op::Compare(Test::Int(IntCond::Ne)))
            && self.class(bit) == B32
            && self.bits(bit).possible == 1
        {
            return bit;
        }
        let (one, zero) = (self.word(1), self.word(0));
        self.select(pred, one, zero)
    }

    /// The lowest bit of a register.
    pub(crate) fn word_to_truth(&mut self, word: Node) -> Node {
        let bit = self.and_const(word, 1);
        self.compare_const(IntCond::Ne, bit, 0)
    }

    /// Converts an address between two state spaces. Global addresses are generic ones as they stand.
    pub(crate) fn convert_address(&mut self, address: Node, from: Space, to: Space) -> Node {
        let is_generic = |space| matches!(space, Space::Generic | Space::Global);
        if from == to {
            return address;
        }
        let mut address = address;
        if !is_generic(from) {
            address = self.pure(Op::ToGeneric(from), B64, &[address]);
        }
        if !is_generic(to) {
            address = match self.code[address].op == Op::ToGeneric(to) {
                true => self.code[address].operands[0],
                false => self.pure(Op::FromGeneric(to), B64, &[address]),
            };
        }
        address
    }
}
