//! What is known of a register's bits. It is how a narrow integer is extended only when it has to be.

use super::{Class, Code, Node, Op, Scalar, Sign};

/// The lowest `count` bits set, for any count.
pub(crate) fn low_mask(count: u32) -> u64 {
    u64::MAX.checked_shl(count).map_or(u64::MAX, |high| !high)
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Bits {
    /// The bits that may be set, so also a bound on the unsigned value.
    pub(crate) possible: u64,
    /// The value fits a two's complement number of this many bits.
    pub(crate) signed_width: u32,
}

impl Bits {
    /// What is known of a value that has no definition yet: joining anything with it gives that thing.
    pub(crate) const NOTHING: Self = Self { possible: 0, signed_width: 1 };

    pub(crate) fn unknown(class: Class) -> Self {
        Self { possible: class.mask(), signed_width: class.bits() }
    }

    pub(crate) fn exact(class: Class, bits: u64) -> Self {
        let signed = class.signed(bits);
        Self { possible: bits, signed_width: 65 - (signed ^ (signed >> 63)).leading_zeros() }
    }

    /// A value of `class` with at most these bits set.
    pub(crate) fn within(class: Class, possible: u64) -> Self {
        Self::new(class, possible, u32::MAX)
    }

    fn new(class: Class, possible: u64, signed_width: u32) -> Self {
        let possible = possible & class.mask();
        Self { possible, signed_width: signed_width.min(65 - possible.leading_zeros()).min(class.bits()) }
    }

    /// A value that is one or the other.
    pub(crate) fn join(self, other: Self) -> Self {
        Self {
            possible: self.possible | other.possible,
            signed_width: self.signed_width.max(other.signed_width),
        }
    }

    /// The value fits an unsigned number of this many bits.
    pub(crate) fn width(self) -> u32 {
        64 - self.possible.leading_zeros()
    }

    pub(crate) fn fits(self, sign: Sign, width: u32) -> bool {
        match sign {
            Sign::Unsigned => self.width() <= width,
            Sign::Signed => self.signed_width <= width,
        }
    }

    pub(crate) fn trailing_zeros(self) -> u32 {
        self.possible.trailing_zeros()
    }

    /// What is known of an operation's result.
    pub(super) fn of(code: &Code, op: Op, class: Class, inputs: &[Node]) -> Self {
        const ANY: u32 = u32::MAX;
        let input = |index: usize| inputs.get(index).map_or(Self::NOTHING, |&node| code[node].bits);
        let (a, b) = (input(0), input(1));
        let amount = || code.as_const(inputs[1]).map(|amount| amount.min(63) as u32);
        let up_to = |bound: Option<u64>| bound.map_or(u64::MAX, |bound| low_mask(64 - bound.leading_zeros()));
        let even_in_both = !low_mask(a.trailing_zeros().min(b.trailing_zeros()));
        let even_in_product = !low_mask(a.trailing_zeros() + b.trailing_zeros());
        let widest = a.signed_width.max(b.signed_width);
        let (possible, signed_width) = match op {
            Op::Add if a.possible & b.possible == 0 => (a.possible | b.possible, widest + 1),
            Op::Add => (up_to(a.possible.checked_add(b.possible)) & even_in_both, widest + 1),
            Op::Sub => (even_in_both, widest + 1),
            Op::Mul => {
                (up_to(a.possible.checked_mul(b.possible)) & even_in_product, a.signed_width + b.signed_width)
            }
            Op::MulWide(Sign::Unsigned) => (up_to(Some(a.possible * b.possible)) & even_in_product, ANY),
            Op::MulWide(Sign::Signed) => (even_in_product, a.signed_width + b.signed_width),
            Op::MulHigh(Sign::Unsigned) => {
                let bound = (u128::from(a.possible) * u128::from(b.possible)) >> class.bits();
                (up_to(Some(bound as u64)), ANY)
            }
            Op::Min(Sign::Unsigned) => {
                (low_mask(a.width().min(b.width())) & (a.possible | b.possible), widest)
            }
            Op::Min(_) | Op::Max(_) | Op::Select | Op::Or | Op::Xor => (a.possible | b.possible, widest),
            Op::And => (a.possible & b.possible, widest),
            Op::Shl => match amount() {
                Some(amount) => (a.possible << amount, a.signed_width + amount),
                None => {
                    let width = a.width() + b.possible.min(64) as u32;
                    (low_mask(width) & !low_mask(a.trailing_zeros()), ANY)
                }
            },
            Op::Shr(Sign::Unsigned) => (amount().map_or(low_mask(a.width()), |by| a.possible >> by), ANY),
            Op::Shr(Sign::Signed) => (u64::MAX, a.signed_width.saturating_sub(amount().unwrap_or(0)).max(1)),
            Op::Clz | Op::Popcount => (low_mask(code[inputs[0]].class.bits().ilog2() + 1), ANY),
            Op::Low | Op::Copy => (a.possible, a.signed_width),
            Op::High => (a.possible >> 32, a.signed_width.saturating_sub(32).max(1)),
            Op::Pack => (a.possible | b.possible << 32, b.signed_width + 32),
            Op::SignExtend(from) => {
                (!low_mask(a.trailing_zeros().min(from.into())), a.signed_width.min(from.into()))
            }
            Op::Convert { to: Scalar::Int(Sign::Unsigned, width), .. } => (low_mask(width.into()), ANY),
            Op::Convert { to: Scalar::Int(Sign::Signed, width), .. } => (u64::MAX, width.into()),
            Op::Load(memory) => (low_mask(8 * u32::from(memory.bytes)), ANY),
            _ => (u64::MAX, ANY),
        };
        Self::new(class, possible, signed_width)
    }
}
