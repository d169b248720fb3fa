//! Pointer arithmetic, shaped so that an indexed address is one `mad` and its constant part sits in the access.
//!
//! ```text
//! ptr_add p, (zext (shl nuw (add nuw i, 1), 2))   =>   mad.wide.u32 a, i, 4, p;  ld [a+4]
//! ```

use warpsmith_ir::{self as ir, BinaryOp, Block, CastOp, EntityRef, Flags, Function, Space, Type, Value};

use super::Lowering;
use crate::machine::{Class, Node, Sign};

/// How many operations of an offset are looked through.
const MAX_STEPS: usize = 8;

/// How far an offset is taken apart.
#[derive(Clone, Copy, PartialEq)]
enum Wanted {
    /// An index and a scale.
    Product,
    /// An addend as well.
    Parts,
    /// The same, right only modulo 2^32.
    LowParts,
}

/// An offset as `index * scale + addend`, modulo 2^64.
struct Linear {
    index: Value,
    /// How an `i32` index is extended.
    sign: Sign,
    scale: u64,
    addend: u64,
}

/// Finds the values that have to be in a register, unlike an address whose constant part every user can absorb.
pub(super) fn find_materialised(func: &Function, order: &[Block]) -> Vec<bool> {
    let mut materialised = vec![false; func.value_count()];
    for &block in order {
        for &inst in func.insts(block) {
            let addresses = match func.op(inst) {
                ir::Op::Load(_) | ir::Op::Store(_) | ir::Op::PtrAdd | ir::Op::MemSet(_) => 1,
                ir::Op::MemCopy(_) | ir::Op::MemMove(_) => 2,
                _ => 0,
            };
            func.args(inst)[addresses..].iter().for_each(|arg| materialised[arg.index()] = true);
        }
        func.terminator(block).uses().for_each(|value| materialised[value.index()] = true);
    }
    materialised
}

impl Lowering<'_> {
    pub(super) fn ptr_add(&mut self, pointer: Value, offset: Value, result: Value) -> Node {
        self.short_addresses[result.index()] = self.short_address(pointer, offset, result);
        let pointer = self.flowing_into(pointer, result).low();
        let (base, addend) = self.b.split_addend(pointer);
        if let Some(offset) = self.func.as_const(offset) {
            return self.b.add_const(base, addend.wrapping_add(offset as u64));
        }
        // Moving constants outward pays only if the users take them for nothing.
        let is_absorbed = !self.materialised[result.index()];
        let (base, addend) = if is_absorbed { (base, addend) } else { (pointer, 0) };
        let linear = self.linear(offset, if is_absorbed { Wanted::Parts } else { Wanted::Product });
        let (mut index, scale) = (self.node(linear.index), self.b.constant(Class::B64, linear.scale));
        if self.b.class(index) == Class::B32 {
            index = self.b.widen(linear.sign, index);
        }
        let scaled = self.b.mul(index, scale);
        let sum = self.b.add(base, scaled);
        self.b.add_const(sum, addend.wrapping_add(linear.addend))
    }

    /// The address in 32 bits, which is all that a shared or a local access reads, if accesses are all that want it.
    /// Arithmetic that wraps in 32 bits can then be folded too.
    fn short_address(&mut self, pointer: Value, offset: Value, result: Value) -> Option<(Node, u32)> {
        if self.materialised[result.index()]
            || !matches!(self.pointer(result).space, Space::Shared | Space::Local)
        {
            return None;
        }
        let short = self.short_addresses[pointer.index()];
        if let Some(offset) = self.func.as_const(offset) {
            return short.map(|(base, addend)| (base, addend.wrapping_add(offset as u32)));
        }
        let (base, addend) = short.unwrap_or_else(|| {
            let pointer = self.flowing_into(pointer, result).low();
            let (base, addend) = self.b.split_addend(pointer);
            (self.b.low(base), addend as u32)
        });
        let linear = self.linear(offset, Wanted::LowParts);
        let index = self.val(linear.index);
        let (index, scale) = (self.resize(Sign::Unsigned, index, 32).low(), self.b.word(linear.scale as u32));
        let scaled = self.b.mul(index, scale);
        Some((self.b.add(base, scaled), addend.wrapping_add(linear.addend as u32)))
    }

    fn linear(&mut self, offset: Value, wanted: Wanted) -> Linear {
        let mut linear = Linear { index: offset, sign: Sign::Unsigned, scale: 1, addend: 0 };
        for _ in 0..MAX_STEPS {
            let Some(next) = self.look_through(&linear, wanted) else { break };
            linear = next;
        }
        linear
    }

    fn look_through(&mut self, outer: &Linear, wanted: Wanted) -> Option<Linear> {
        let takes_addends = wanted != Wanted::Product;
        let (func, inst) = (self.func, self.func.def_inst(outer.index)?);
        let (args, ty) = (func.args(inst), func.ty(outer.index));
        let op = match func.op(inst) {
            ir::Op::Cast(op @ (CastOp::ZExt | CastOp::SExt)) if func.ty(args[0]) == Type::I32 => {
                return Some(Linear { index: args[0], sign: Sign::new(op == CastOp::SExt), ..*outer });
            }
            ir::Op::Cast(CastOp::Trunc) if wanted == Wanted::LowParts && func.ty(args[0]) == Type::I64 => {
                return Some(Linear { index: args[0], sign: Sign::Unsigned, ..*outer });
            }
            ir::Op::Binary(op) => op,
            _ => return None,
        };
        let bits = func.as_const(args[1])?;
        let (inner, whole) = (self.node(args[0]), self.node(outer.index));
        // What another block has computed may have been hoisted out of this loop.
        if !self.b.is_in_current_block(whole) {
            return None;
        }
        let greatest = u128::from(self.b.bits(inner).possible);
        let constant = if outer.sign == Sign::Signed { ty.signed(bits) as u64 } else { bits as u64 };
        let (factor, addend) = match op {
            BinaryOp::Add if takes_addends => (1, constant),
            BinaryOp::Or if takes_addends && greatest & bits == 0 => (1, constant),
            BinaryOp::Mul => (constant, 0),
            BinaryOp::Shl if bits < 31 => (1 << bits, 0),
            _ => return None,
        };
        // An extension commutes only with arithmetic that does not wrap.
        let promise =
            if outer.sign == Sign::Signed { Flags::NO_SIGNED_WRAP } else { Flags::NO_UNSIGNED_WRAP };
        let is_small = greatest * u128::from(factor) + u128::from(addend) < 1 << 31;
        let is_exact =
            ty == Type::I64 || wanted == Wanted::LowParts || is_small || func.flags(inst).contains(promise);
        let scale = outer.scale.wrapping_mul(factor);
        let addend = outer.addend.wrapping_add(addend.wrapping_mul(outer.scale));
        (is_exact && scale < 1 << 31).then_some(Linear { index: args[0], sign: outer.sign, scale, addend })
    }
}
