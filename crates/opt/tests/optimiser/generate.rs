//! Seeded random programs that are well defined, and look like unoptimised front-end output: every variable is a
//! slot. They are heavy on memory, with overlapping accesses, copies, run-time indices and pointers held in variables,
//! inside counted loops, pointer loops, calls and irreducible cycles.

use fastrand::Rng;
use warpsmith_ir::{
    Access, Align, BinaryOp, Block, Builder, CastOp, Edge, Flags, FuncId, Function, GlobalData, Header,
    Inline, IntCond, Kernel, Module, Name, Op, OverflowOp, Special, Terminator, Transfer, Type, UnaryOp,
    Value,
};

use crate::run::BUFFER_BYTES;

const WIDTHS: [u8; 14] = [1, 8, 8, 16, 24, 32, 32, 32, 32, 64, 64, 64, 96, 128];

/// What a helper's pointer parameter points to.
const LENT_BYTES: u32 = 16;

/// Memory whose every byte is defined.
#[derive(Clone, Copy)]
struct Object {
    /// Its address, or with `is_indirect` that of a variable which holds its address.
    address: Value,
    is_indirect: bool,
    size_bytes: u32,
    is_writable: bool,
    /// If not zero, it is only accessed as aligned elements of this size.
    element_bytes: u32,
}

struct Generator<'a> {
    rng: &'a mut Rng,
    build: Builder<'a>,
    objects: Vec<Object>,
    /// So many of the first objects are the cursors of loops, which no statement may assign.
    cursors: usize,
    /// Scalar variables, with whether statements may assign them.
    variables: Vec<(Value, Type, bool)>,
    /// Integers that dominate the current point.
    values: Vec<Value>,
    helpers: &'a [FuncId],
    message: Name,
}

/// A kernel that takes an input and an output buffer, and its helpers.
pub(crate) fn program(seed: u64) -> Module {
    let (mut rng, mut module) = (Rng::with_seed(seed), Module::new());
    let mut table = GlobalData::new("table", 32, align(8));
    (table.constant, table.bytes) = (true, (0..32).map(|_| rng.u8(..)).collect());
    let (table, message) = (module.globals.push(table), module.source.intern("out of bounds"));
    let mut helpers = Vec::new();
    for index in (0..rng.usize(1..4)).rev() {
        let mut header = match index {
            0 => Header::kernel("entry", &[Type::PTR; 2]),
            _ => Header::new(format!("helper{index}"), &[Type::PTR, Type::I32], &[Type::I32]),
        };
        if index == 0 {
            let mut kernel = Kernel::default();
            kernel.max_threads = Some(32);
            header.kernel = Some(kernel);
            (header.params[0].no_alias, header.params[0].read_only, header.params[1].no_alias) =
                (true, true, rng.bool());
        } else {
            (header.params[0].no_alias, header.params[0].dereferenceable_bytes) =
                (rng.u8(..4) > 0, LENT_BYTES.into());
            header.inline = if rng.u8(..3) == 0 { Inline::Never } else { Inline::Auto };
        }
        let mut func = Function::new(header);
        let table = Object {
            address: func.global_address(table),
            is_indirect: false,
            size_bytes: 32,
            is_writable: false,
            element_bytes: 0,
        };
        let (build, objects) = (Builder::new(&mut func), vec![table]);
        let mut generator = Generator {
            rng: &mut rng,
            build,
            objects,
            cursors: 0,
            variables: Vec::new(),
            values: Vec::new(),
            helpers: &helpers,
            message,
        };
        if index == 0 {
            generator.kernel()
        } else {
            generator.helper()
        }
        helpers.push(module.functions.push(func));
    }
    module
}

fn align(bytes: u32) -> Align {
    Align::new(bytes.into()).unwrap()
}

impl Generator<'_> {
    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.rng.usize(..items.len())]
    }

    fn one_in(&mut self, odds: u32) -> bool {
        self.rng.u32(..odds) == 0
    }

    fn kernel(&mut self) {
        let thread = self.build.special(Special::ThreadX);
        let [input, output] =
            [0, 1].map(|index| self.element(self.build.param(index), thread, BUFFER_BYTES as u32));
        for (address, is_writable) in [(input, false), (output, true)] {
            self.objects.push(Object {
                address,
                is_indirect: false,
                size_bytes: 64,
                is_writable,
                element_bytes: 0,
            });
        }
        self.body(14);
        let mut at = 64;
        for object in self.objects.clone()[3..].iter().filter(|object| !object.is_indirect) {
            if at + u64::from(object.size_bytes) <= BUFFER_BYTES as u64 - 8 && !self.one_in(4) {
                let to = self.build.field(output, at);
                self.build.copy((to, align(4)), (object.address, align(4)), object.size_bytes.into());
                at += u64::from(object.size_bytes);
            }
        }
        let (to, digest) = (self.build.field(output, at), self.digest());
        self.build.store(to, digest, align(4));
        self.build.ret(&[]);
    }

    fn helper(&mut self) {
        self.objects.push(Object {
            address: self.build.param(0),
            is_indirect: false,
            size_bytes: LENT_BYTES,
            is_writable: true,
            element_bytes: 0,
        });
        self.values.push(self.build.param(1));
        self.body(4);
        let digest = self.digest();
        self.build.ret(&[digest]);
    }

    fn body(&mut self, statements: usize) {
        (0..self.rng.usize(1..5)).for_each(|_| self.declare());
        for _ in 0..self.rng.usize(1..4) {
            let ty = self.ty();
            let value = self.expression(ty, 1);
            self.variable(value, true);
        }
        self.statements(statements, 3);
    }

    fn digest(&mut self) -> Value {
        let mut digest = self.build.int(Type::I32, 1);
        for (address, ty, _) in self.variables.clone() {
            let value = self.build.load(ty, address, Align::ONE);
            for shift in (0..ty.bits()).step_by(32) {
                let part = self.build.binary_const(BinaryOp::LShr, value, shift.into());
                let (part, mixed) =
                    (self.build.resize(part, Type::I32), self.build.binary_const(BinaryOp::Mul, digest, 31));
                digest = self.build.binary(BinaryOp::Add, mixed, part);
            }
        }
        digest
    }

    fn variable(&mut self, initial: Value, is_assignable: bool) -> Value {
        let ty = self.build.func.ty(initial);
        let address = self.build.slot(ty.bytes(), Align::of(ty));
        self.build.store(address, initial, Align::ONE);
        if ty.is_int() {
            self.variables.push((address, ty, is_assignable));
        }
        address
    }

    /// Adds an array or a struct, filled in one of several ways; or a pointer variable.
    fn declare(&mut self) {
        let (size_bytes, element_bytes) =
            (self.pick(&[8, 16, 16, 24, 32, 32, 48]), self.pick(&[0, 0, 1, 2, 4, 4, 8]));
        if let Some((address, _)) = self.one_in(4).then(|| self.window(8, 8, true, false)).flatten() {
            let address = self.variable(address, false);
            return self.objects.push(Object {
                address,
                is_indirect: true,
                size_bytes: 8,
                is_writable: true,
                element_bytes: 0,
            });
        }
        let address = self.build.slot(size_bytes, align(8));
        self.mark(address, Op::LifetimeStart);
        if let Some(from) = self.rng.bool().then(|| self.window(size_bytes, 1, false, false)).flatten() {
            self.build.copy((address, align(8)), from, size_bytes.into());
        } else {
            self.fill((address, align(8)), size_bytes);
        }
        let is_writable = !self.one_in(5);
        self.objects.push(Object { address, is_indirect: false, size_bytes, is_writable, element_bytes });
    }

    fn mark(&mut self, address: Value, marker: fn(warpsmith_ir::Slot) -> Op) {
        if let warpsmith_ir::Def::Slot(slot) = self.build.func.def(address) {
            self.build.inst(marker(slot), &[], &[]);
        }
    }

    fn fill(&mut self, (to, align): (Value, Align), size_bytes: u32) {
        let (byte, length) = (self.expression(Type::I8, 0), self.build.int(Type::I64, size_bytes.into()));
        self.build.inst(Op::MemSet(Access::plain(align)), &[to, byte, length], &[]);
    }

    fn element(&mut self, base: Value, index: Value, stride: u32) -> Value {
        let flags = if self.one_in(5) { Flags::NONE } else { Flags::IN_BOUNDS | Flags::NO_UNSIGNED_WRAP };
        let (index, stride) = (self.build.resize(index, Type::I64), self.build.int(Type::I64, stride.into()));
        let offset = self.build.flagged(
            Op::Binary(BinaryOp::Mul),
            flags & Flags::NO_UNSIGNED_WRAP,
            &[index, stride],
            Type::I64,
        );
        self.build.flagged(Op::PtrAdd, flags, &[base, offset], Type::PTR)
    }

    /// An index below `count`, made so by arithmetic, and sometimes checked as well.
    fn index(&mut self, count: u32) -> Value {
        let ty = self.pick(&[Type::I8, Type::I32, Type::I64]);
        let any = self.expression(ty, 1);
        let is_checked = self.one_in(3);
        let slack = u32::from(is_checked && self.one_in(12));
        let index = match self.rng.bool() {
            true => self.build.binary_const(BinaryOp::URem, any, (count + slack).into()),
            false => self.build.binary_const(BinaryOp::UMin, any, (count + slack - 1).into()),
        };
        if is_checked {
            let ((fine, []), (panic, []), bound) =
                (self.build.create_block([]), self.build.create_block([]), self.build.int(ty, count.into()));
            let is_within = self.build.icmp(IntCond::Ult, index, bound);
            self.build.branch(is_within, fine, panic);
            self.build.block = panic;
            self.build.terminate(Terminator::Panic(Some(self.message)));
            self.build.block = fine;
        }
        index
    }

    /// The address of `size_bytes` bytes in some object, which is a multiple of `multiple`, with its alignment.
    fn window(
        &mut self,
        size_bytes: u32,
        multiple: u32,
        writes: bool,
        may_vary: bool,
    ) -> Option<(Value, Align)> {
        let fits = |object: &&Object| {
            object.size_bytes >= size_bytes
                && (object.is_writable || !writes)
                && size_bytes.is_multiple_of(object.element_bytes.max(1))
        };
        let object = *self.rng.choice(self.objects.iter().filter(fits).collect::<Vec<_>>())?;
        let base = if object.is_indirect {
            self.build.load(Type::PTR, object.address, align(8))
        } else {
            object.address
        };
        let multiple = multiple.max(object.element_bytes).max(if self.one_in(3) { 1 } else { 4 });
        let room = (object.size_bytes - size_bytes) / multiple;
        let skip = if self.one_in(3) { 0 } else { self.rng.u32(..=room) };
        let mut address = self.build.field(base, (skip * multiple).into());
        if may_vary && skip < room && self.one_in(if object.element_bytes == 0 { 8 } else { 2 }) {
            let step = self.rng.u32(1..=(room - skip).min(3));
            let count = self.rng.u32(2..=(room - skip) / step + 1);
            let index = self.index(count);
            address = self.element(address, index, step * multiple);
        }
        if may_vary
            && self.one_in(10)
            && let Some((other, _)) = self.window(size_bytes, multiple, writes, false)
        {
            let cond = self.expression(Type::I1, 1);
            address = self.build.select(cond, address, other);
        }
        Some((address, align(multiple)))
    }

    fn ty(&mut self) -> Type {
        Type::Int(self.pick(&WIDTHS))
    }

    fn constant(&mut self, ty: Type) -> Value {
        let power = 1u128 << self.rng.u32(..ty.bits());
        let choices = [
            0,
            1,
            self.rng.u128(..9),
            power,
            power - 1,
            !(power - 1),
            u128::MAX,
            self.rng.u128(..),
            0xff << (8 * self.rng.u32(..4)),
        ];
        let bits = self.pick(&choices);
        self.build.func.constant(ty, bits)
    }

    fn convert(&mut self, value: Value, ty: Type) -> Value {
        let is_wider = self.build.func.ty(value).bits() < ty.bits();
        if is_wider && self.one_in(4) {
            self.build.cast(CastOp::SExt, value, ty)
        } else {
            self.build.resize(value, ty)
        }
    }

    fn leaf(&mut self, ty: Type) -> Value {
        let value = match self.rng.u8(..10) {
            0..4 if !self.values.is_empty() => {
                self.values[self.values.len() - 1 - self.rng.usize(..self.values.len().min(6))]
            }
            0..7 if !self.variables.is_empty() => {
                let (address, ty, _) = self.variables[self.rng.usize(..self.variables.len())];
                self.build.load(ty, address, Align::ONE)
            }
            0..9 => {
                let ty = if self.one_in(8) {
                    self.pick(&[Type::F32, Type::F64])
                } else {
                    Type::Int(self.pick(&WIDTHS[1..]))
                };
                let may_vary = self.rng.bool();
                let Some((from, align)) = self.window(ty.bytes(), 1, false, may_vary) else {
                    return self.constant(Type::I32);
                };
                let loaded = self.build.load(ty, from, align);
                self.build.reinterpret(loaded, Type::Int(ty.bits() as u8))
            }
            _ => return self.constant(ty),
        };
        self.convert(value, ty)
    }

    fn expression(&mut self, ty: Type, depth: u32) -> Value {
        use BinaryOp::*;
        if depth == 0 {
            let leaf = self.leaf(ty);
            return self.build.resize(leaf, ty);
        }
        let inner = if ty == Type::I1 || self.one_in(4) { self.ty() } else { ty };
        let left = self.expression(inner, depth - 1);
        let right = if self.rng.bool() { self.constant(inner) } else { self.expression(inner, depth - 1) };
        let bits = self.rng.u32(..=inner.bits()) & self.pick(&[!0, !7]);
        let amount = if self.one_in(4) {
            self.expression(Type::I32, 0)
        } else {
            self.build.int(Type::I32, bits.into())
        };
        let (left, right) = if self.one_in(6) { (right, left) } else { (left, right) };
        let value = match self.rng.u8(if ty == Type::I1 { 0..6 } else { 3..20 }) {
            0..4 => {
                let cond = self.pick(IntCond::ALL);
                self.build.icmp(cond, left, right)
            }
            4..12 => {
                let op = self.pick(&[
                    Add, Add, Sub, Sub, Mul, And, And, Or, Or, Xor, UMin, UMax, SMin, SMax, UMulHigh,
                ]);
                self.build.binary(op, left, right)
            }
            12..15 => {
                let op = self.pick(&[Shl, Shl, LShr, LShr, AShr]);
                self.build.binary(op, left, amount)
            }
            15 => {
                let (op, divisor) =
                    (self.pick(&[UDiv, URem, SDiv, SRem]), self.build.binary_const(UMax, right, 1));
                self.build.binary(op, left, divisor)
            }
            16 => {
                let op = self.pick(OverflowOp::ALL);
                let (wrapped, flag) = self.build.overflow(op, left, right);
                self.build.select(flag, right, wrapped)
            }
            17 if self.rng.bool() => {
                let op = self.pick(&[
                    UnaryOp::Clz,
                    UnaryOp::Ctz,
                    UnaryOp::Popcount,
                    UnaryOp::Abs,
                    UnaryOp::BitReverse,
                ]);
                self.build.unary(op, left)
            }
            17 => {
                let op = self.pick(&[Op::FunnelLeft, Op::FunnelRight]);
                self.build.value(op, &[left, right, amount], inner)
            }
            _ => {
                let (cond, other) = (self.pick(IntCond::ALL), self.constant(inner));
                let cond = if self.rng.bool() {
                    self.build.icmp(cond, left, right)
                } else {
                    self.expression(Type::I1, 1)
                };
                let (first, second) = (self.pick(&[left, left, other]), self.pick(&[right, right, other]));
                self.build.select(cond, first, second)
            }
        };
        self.values.push(value);
        self.convert(value, ty)
    }

    /// Statements whose declarations and values end with them.
    fn scope(&mut self, depth: u32) {
        let (objects, variables, values) = (self.objects.len(), self.variables.len(), self.values.len());
        self.statements(3, depth);
        for object in self.objects.split_off(objects) {
            // A pointer variable may still point to it, and is not told.
            if !self.objects.iter().any(|outer| outer.is_indirect) {
                self.mark(object.address, Op::LifetimeEnd);
            }
        }
        self.variables.truncate(variables);
        self.values.truncate(values);
    }

    fn statements(&mut self, most: usize, depth: u32) {
        for _ in 0..self.rng.usize(1..=most) {
            match self.rng.u8(..if depth == 0 { 14 } else { 22 }) {
                0..4 => self.assign(),
                4..8 => self.store(),
                8..10 => self.transfer(),
                10 => self.declare(),
                11 => self.point(),
                12..14 => self.call(),
                14..17 => self.choose(depth - 1),
                17..20 => self.count(depth - 1),
                20 => self.walk(depth - 1),
                _ => self.wander(depth - 1),
            }
        }
    }

    fn assign(&mut self) {
        if let Some(&(address, ty, _)) =
            self.rng.choice(self.variables.iter().filter(|variable| variable.2).collect::<Vec<_>>())
        {
            let depth = self.rng.u32(..4);
            let value = if self.one_in(4) { self.constant(ty) } else { self.expression(ty, depth) };
            self.build.store(address, value, Align::ONE);
        }
    }

    fn store(&mut self) {
        let ty = Type::Int(self.pick(&WIDTHS[1..]));
        let mut value = self.expression(ty, 2);
        if ty == Type::I32 && self.one_in(4) {
            value = self.build.reinterpret(value, Type::F32);
        }
        if let Some((to, align)) = self.window(ty.bytes(), 1, true, true) {
            self.build.store(to, value, align);
        }
    }

    fn transfer(&mut self) {
        let size_bytes = self.pick(&[1, 3, 4, 8, 8, 12, 16, 16, 32]);
        let Some(to) = self.window(size_bytes, 1, true, true) else { return };
        let Some(from) = (!self.one_in(4)).then(|| self.window(size_bytes, 1, false, true)).flatten() else {
            return self.fill(to, size_bytes);
        };
        let length = if self.one_in(5) {
            self.index(size_bytes + 1)
        } else {
            self.build.int(Type::I64, size_bytes.into())
        };
        let length = self.build.resize(length, Type::I64);
        self.build.inst(
            Op::MemMove(Transfer { to: to.1, from: from.1, volatile: false }),
            &[to.0, from.0, length],
            &[],
        );
    }

    /// Points the newest pointer variable at an object that lives as long as it does.
    fn point(&mut self) {
        let Some(index) =
            self.objects.iter().rposition(|object| object.is_indirect).filter(|&index| index >= self.cursors)
        else {
            return;
        };
        let (variable, later) = (self.objects[index].address, self.objects.split_off(index));
        let may_vary = self.one_in(3);
        if let Some((address, _)) = self.window(8, 8, true, may_vary) {
            self.build.store(variable, address, align(8));
        }
        self.objects.extend(later);
    }

    fn call(&mut self) {
        let Some(&callee) = self.rng.choice(self.helpers) else { return };
        let Some((lent, _)) = self.window(LENT_BYTES, 8, true, false) else { return };
        let argument = self.expression(Type::I32, 1);
        let result = if self.one_in(4) {
            let (other, cond) = (self.pick(self.helpers), self.expression(Type::I1, 1));
            let [first, second] = [callee, other].map(|id| self.build.func.function_address(id));
            let pointer = self.build.select(cond, first, second);
            self.build.value(Op::CallIndirect, &[pointer, lent, argument], Type::I32)
        } else {
            self.build.call(callee, &[lent, argument], &[Type::I32])[0]
        };
        self.values.push(result);
    }

    /// Ends the block with a branch or a switch to these blocks.
    fn go_to_any(&mut self, targets: &[Block]) {
        if let &[first, second] = targets {
            let cond = self.expression(Type::I1, 2);
            return self.build.branch(cond, first, second);
        }
        let selector =
            if self.rng.bool() { self.index(targets.len() as u32) } else { self.expression(Type::I8, 1) };
        let edges = targets.iter().copied().map(Edge::from).collect();
        self.build.terminate(Terminator::Switch {
            selector,
            cases: (0..targets.len() as u128 - 1).collect(),
            edges,
        });
    }

    fn choose(&mut self, depth: u32) {
        let join = self.build.func.create_block();
        let arms: Vec<Block> =
            (0..self.pick(&[2, 2, 2, 3, 4])).map(|_| self.build.func.create_block()).collect();
        self.go_to_any(&arms);
        for arm in arms {
            self.build.block = arm;
            match self.rng.u8(..4) {
                0 => {}
                1 => self.scope(0),
                _ => self.scope(depth),
            }
            self.build.jump(join, &[]);
        }
        self.build.block = join;
    }

    /// Runs a body while `counter cond end`, tested before or after it, and sometimes leaves early.
    fn repeat(
        &mut self,
        counter: Value,
        (cond, end): (IntCond, Value),
        may_test_last: bool,
        depth: u32,
        step: impl Fn(&mut Builder, Value) -> Value,
    ) {
        let ty = self.build.func.ty(end);
        let [test, body, exit] = [(); 3].map(|()| self.build.func.create_block());
        let first = if may_test_last && self.one_in(3) { body } else { test };
        self.build.jump(first, &[]);
        self.build.block = test;
        let current = self.build.load(ty, counter, Align::ONE);
        let goes_on = self.build.icmp(cond, current, end);
        self.build.branch(goes_on, body, exit);
        self.build.block = body;
        let values = self.values.len();
        self.scope(depth);
        if self.one_in(4) {
            let rest = self.build.func.create_block();
            self.go_to_any(&[exit, rest]);
            self.build.block = rest;
        }
        let current = self.build.load(ty, counter, Align::ONE);
        let next = step(&mut self.build, current);
        self.build.store(counter, next, Align::ONE);
        self.build.jump(test, &[]);
        self.values.truncate(values);
        self.build.block = exit;
    }

    fn count(&mut self, depth: u32) {
        let (ty, step) =
            (self.pick(&[Type::I8, Type::I32, Type::I64, Type::I64]), self.pick(&[1, 1, 1, 2, 3, 4, -1, -2]));
        let (trips, is_known) =
            (if depth == 0 { self.rng.u32(1..24) } else { self.rng.u32(1..5) }, !self.one_in(3));
        let origin = self.pick(&[0, 0, 1, 5, 60, -3]) + if step < 0 { 48 } else { 0 };
        let trips = if is_known { self.build.int(ty, trips.into()) } else { self.index(trips + 1) };
        let (start, trips) = (self.build.int(ty, origin), self.build.resize(trips, ty));
        let travel = self.build.binary_const(BinaryOp::Mul, trips, step);
        let end = self.build.binary(BinaryOp::Add, start, travel);
        let conds = if step > 0 {
            [IntCond::Ne, IntCond::Ult, IntCond::Slt]
        } else {
            [IntCond::Ne, IntCond::Ugt, IntCond::Sgt]
        };
        let (counter, cond) = (self.variable(start, false), self.pick(&conds));
        self.repeat(counter, (cond, end), is_known, depth, |build, current| {
            build.binary_const(BinaryOp::Add, current, step)
        });
    }

    /// A slice iterator.
    fn walk(&mut self, depth: u32) {
        let size_bytes = self.pick(&[16, 24, 32]);
        let Some((start, _)) = self.window(size_bytes, 8, true, false) else { return };
        let end = if self.rng.bool() {
            self.build.field(start, size_bytes.into())
        } else {
            let length = self.index(size_bytes / 8 + 1);
            self.element(start, length, 8)
        };
        let (cursor, cond) = (self.variable(start, false), self.pick(&[IntCond::Ne, IntCond::Ult]));
        self.cursors += 1;
        self.objects.insert(
            0,
            Object { address: cursor, is_indirect: true, size_bytes: 8, is_writable: true, element_bytes: 0 },
        );
        self.repeat(cursor, (cond, end), false, depth, |build, current| build.field(current, 8));
        self.objects.remove(0);
        self.cursors -= 1;
    }

    /// Blocks that jump among each other at random until their fuel runs out.
    fn wander(&mut self, depth: u32) {
        let fuel = self.build.int(Type::I32, 5);
        let (fuel, exit) = (self.variable(fuel, false), self.build.func.create_block());
        let blocks: Vec<Block> = (0..self.rng.usize(2..4)).map(|_| self.build.func.create_block()).collect();
        self.go_to_any(&blocks);
        for &block in &blocks {
            self.build.block = block;
            let (values, onward) = (self.values.len(), self.build.func.create_block());
            self.scope(depth.min(1));
            let left = self.build.load(Type::I32, fuel, Align::ONE);
            let (left, zero) =
                (self.build.binary_const(BinaryOp::Add, left, -1), self.build.int(Type::I32, 0));
            self.build.store(fuel, left, Align::ONE);
            let is_spent = self.build.icmp(IntCond::Eq, left, zero);
            self.build.branch(is_spent, exit, onward);
            self.build.block = onward;
            let targets = [self.pick(&blocks), self.pick(&blocks)];
            self.go_to_any(&targets);
            self.values.truncate(values);
        }
        self.build.block = exit;
    }
}
