//! The intrinsics that `warpsmith-device` needs and NVVM lacks. `docs/intrinsics.md` lists them.

use super::Body;
use warpsmith_ir::{
    Align, AtomicOp, Atomicity, GlobalData, HalfFormat, HalfOp, Inline, Linkage, MemoryOrder, Op, Placement,
    Scope, Space, Type, Value, Values,
};

/// Dynamic shared memory is aligned at least for the widest vector.
const DYNAMIC_SHARED_ALIGN: u64 = 16;

impl Body<'_, '_> {
    /// `name` follows `warpsmith.`.
    pub(super) fn device_intrinsic(
        &mut self,
        name: &str,
        args: &[Value],
        results: &[Type],
    ) -> Option<Values> {
        let (family, member) = name.split_once('.').unwrap_or((name, ""));
        let number = |value| u64::try_from(self.func.as_const(value)?).ok();
        let atomicity = |order, scope| {
            let (order, scope) = (number(order)? as usize, number(scope)? as usize);
            Some(Atomicity { order: *MemoryOrder::ALL.get(order)?, scope: *Scope::ALL.get(scope)? })
        };
        let (op, operands) = match (family, args) {
            ("place", _) => (Op::Place(Placement::from_keyword(member)?), args),
            ("unroll", &[count]) => (Op::Unroll(number(count)?.try_into().ok()?), &[][..]),
            ("fence", &[order, scope]) => (Op::Fence(atomicity(order, scope)?), &[][..]),
            ("atomic", &[ref operands @ .., order, scope]) => {
                let atomicity = atomicity(order, scope)?;
                let op = match member {
                    "load" => Op::AtomicLoad(atomicity),
                    "store" => Op::AtomicStore(atomicity),
                    "compare_swap" => Op::CompareSwap(atomicity),
                    _ => Op::AtomicUpdate(AtomicOp::from_keyword(member)?, atomicity),
                };
                (op, operands)
            }
            ("half" | "bfloat", _) => {
                let op = match member {
                    "from_f32" | "from_f64" => HalfOp::Narrow,
                    "to_f32" => HalfOp::Widen,
                    _ => HalfOp::from_keyword(member)?,
                };
                (Op::Half(if family == "half" { HalfFormat::F16 } else { HalfFormat::BF16 }, op), args)
            }
            ("shared", &[size, align]) => {
                return Some(self.shared_array(number(size)?, Align::new(number(align)?)?));
            }
            ("dynamic_shared", &[align]) => {
                let global =
                    self.reader.dynamic_shared(Align::new(number(align)?.max(DYNAMIC_SHARED_ALIGN))?);
                return Some(Values::from_slice(&[self.func.global_address(global)]));
            }
            ("vprintf", _) if args.iter().map(|&arg| self.func.ty(arg)).eq([Type::PTR; 2]) => {
                let vprintf = self.reader.import("vprintf", &[Type::PTR; 2], &[Type::I32]);
                let header = &self.reader.module.functions[vprintf].header;
                (header.params.iter().map(|param| param.ty).eq([Type::PTR; 2])
                    && header.results == [Type::I32])
                .then_some(())?;
                return Some(self.build().call(vprintf, args, &[Type::I32]));
            }
            _ => return None,
        };
        self.checked(op, operands, results)
    }

    /// Appends an instruction, if the types fit it.
    pub(super) fn checked(&mut self, op: Op, args: &[Value], results: &[Type]) -> Option<Values> {
        let types: Vec<Type> = args.iter().map(|&arg| self.func.ty(arg)).collect();
        op.accepts(&types, results).then_some(())?;
        let inst = self.build().inst(op, args, results);
        Some(self.func.results(inst).collect())
    }

    /// Each call in the text is one array. It becomes a global at once, so that later copies of the code share it.
    /// The function around the call is `inline(never)` only to keep rustc from making copies first.
    fn shared_array(&mut self, size_bytes: u64, align: Align) -> Values {
        let globals = &mut self.reader.module.globals;
        let mut array = GlobalData::new(format!("warpsmith.shared.{}", globals.len()), size_bytes, align);
        (array.space, array.linkage) = (Space::Shared, Linkage::Internal);
        if self.func.header.inline == Inline::Never {
            self.func.header.inline = Inline::Always;
        }
        Values::from_slice(&[self.func.global_address(globals.push(array))])
    }
}
