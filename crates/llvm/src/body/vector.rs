//! Instructions that move the lanes of vectors about.

use super::{Body, Flow};
use crate::error::Result;
use crate::types::{Kind, TypeId};
use warpsmith_ir::{BinaryOp, IntCond, Type, Value, Values};

impl Body<'_, '_> {
    /// Takes a vector, and gives its type, the type of its lanes, and the lanes.
    fn vector_operand(&mut self) -> Result<(TypeId, TypeId, Values)> {
        let at = self.cursor;
        let (ty, lanes) = self.typed_operand()?;
        let Kind::Vector(lane, _) = self.types().layout(ty).kind else { return Err(at.expected("a vector")) };
        Ok((ty, lane, lanes))
    }

    /// `extractelement` and `insertelement`. An index known only at run time selects among the lanes.
    pub(super) fn vector_lane(&mut self, is_insert: bool) -> Result<Flow> {
        let (ty, lane_type, mut lanes) = self.vector_operand()?;
        self.cursor.expect(b',')?;
        let mut inserted = None;
        if is_insert {
            let at = self.cursor;
            let (given, value) = self.typed_operand()?;
            inserted = Some(
                *value.first().filter(|_| given == lane_type).ok_or_else(|| at.expected("a lane's type"))?,
            );
            self.cursor.expect(b',')?;
        }
        let (_, index) = self.typed_scalar(Type::is_int, "an integer index")?;
        self.tail()?;
        let (index, mut picked) = (self.resize(index, Type::I32), lanes[0]);
        for (number, lane) in lanes.iter_mut().enumerate() {
            let (old, new) = inserted.map_or((picked, *lane), |new| (*lane, new));
            picked = match self.func.as_const(index) {
                Some(constant) if constant == number as u128 => new,
                Some(_) => old,
                None => {
                    let number = self.func.constant(Type::I32, number as u128);
                    let is_this = self.build().icmp(IntCond::Eq, index, number);
                    self.build().select(is_this, new, old)
                }
            };
            if is_insert {
                *lane = picked;
            }
        }
        Ok(if is_insert {
            Flow::Value(ty, lanes)
        } else {
            Flow::Value(lane_type, Values::from_slice(&[picked]))
        })
    }

    pub(super) fn shuffle(&mut self) -> Result<Flow> {
        let (ty, lane_type, mut lanes) = self.vector_operand()?;
        self.cursor.expect(b',')?;
        let (second_type, _, second) = self.vector_operand()?;
        self.cursor.expect(b',')?;
        let (mask_type, _, mut mask) = self.vector_operand()?;
        self.tail()?;
        lanes.extend(second);
        let undef = self.func.undef(self.func.ty(lanes[0]));
        for choice in &mut mask {
            let lane = match self.func.as_const(*choice) {
                Some(index) => lanes.get(index as usize).copied(),
                None => (self.func.def(*choice) == warpsmith_ir::Def::Undef).then_some(undef),
            };
            let wrong =
                || self.start.error("`shufflevector` takes two vectors of one type and a constant mask");
            *choice = lane.filter(|_| second_type == ty).ok_or_else(wrong)?;
        }
        Ok(Flow::Value(self.types_mut().with_lane(mask_type, lane_type), mask))
    }

    /// Reads the bits of `lanes`, lowest first, as `count` values of type `to`, which have as many bits in all.
    pub(super) fn repack(&mut self, lanes: &[Value], to: Type, count: usize) -> Values {
        let from = self.func.ty(lanes[0]);
        if lanes.len() == count {
            return lanes.iter().map(|&lane| self.build().reinterpret(lane, to)).collect();
        }
        let (from_bits, to_bits) = (from.bits() as usize, to.bits() as usize);
        let lanes: Values =
            lanes.iter().map(|&lane| self.build().reinterpret(lane, Type::Int(from_bits as u8))).collect();
        let mut build = self.build();
        let gather = |index: usize| {
            let start = index * to_bits;
            let mut packed = None;
            for (number, &lane) in
                lanes.iter().enumerate().take((start + to_bits).div_ceil(from_bits)).skip(start / from_bits)
            {
                let distance = (number * from_bits) as i128 - start as i128;
                let piece =
                    if distance < 0 { build.binary_const(BinaryOp::LShr, lane, -distance) } else { lane };
                let piece = build.resize(piece, Type::Int(to_bits as u8));
                let piece =
                    if distance > 0 { build.binary_const(BinaryOp::Shl, piece, distance) } else { piece };
                packed = Some(packed.map_or(piece, |low| build.binary(BinaryOp::Or, low, piece)));
            }
            build.reinterpret(packed.expect("every result overlaps a lane"), to)
        };
        (0..count).map(gather).collect()
    }
}
