//! Statements, and those among them that branch, loop or call.

use warpsmith_ir::{Align, BinaryOp, Block, Builder, Edge, FuncId, IntCond, Op, Terminator, Type, Value};

use super::memory::Object;
use super::{Generator, LENT_BYTES};

impl Generator<'_> {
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

    pub(super) fn statements(&mut self, most: usize, depth: u32) {
        for _ in 0..self.rng.usize(1..=most) {
            self.part(|this| match this.rng.u8(..if depth == 0 { 32 } else { 48 }) {
                0..8 => this.assign(),
                8..16 => this.store(),
                16..20 => this.transfer(),
                20..22 => this.declare(),
                22..24 => this.point(),
                24..28 => this.call(),
                28 => this.swap(),
                29 if this.rng.bool() => this.update_atomically(),
                29 => this.return_early(),
                30 => this.checked_run(),
                31 => this.rotate(),
                32..38 => this.choose(depth - 1),
                38..44 => this.count(depth - 1),
                44..46 => this.walk(depth - 1),
                _ => this.wander(depth - 1),
            });
        }
    }

    fn call(&mut self) {
        let Some(&callee) = self.rng.choice(self.helpers) else { return };
        let Some((lent, _)) = self.window(LENT_BYTES, 8, true, false) else { return };
        let argument = self.expression(Type::I32, 1);
        let result = if self.rng.one_in(4) {
            let (other, cond) = (self.rng.pick(self.helpers), self.expression(Type::I1, 1));
            let [first, second] = [callee, other].map(|id| self.build.func.function_address(id));
            let pointer = self.build.select(cond, first, second);
            self.build.value(Op::CallIndirect, &[pointer, lent, argument], Type::I32)
        } else {
            self.build.call(callee, &[lent, argument], &[Type::I32])[0]
        };
        self.values.push(result);
    }

    /// Calls the helper itself until its argument's two lowest bits have run out, perhaps as its last act.
    pub(super) fn recurse(&mut self, own: FuncId) {
        let ((again, []), (done, [])) = (self.build.create_block([]), self.build.create_block([]));
        let (fuel, zero) =
            (self.build.binary_const(BinaryOp::And, self.build.param(1), 3), self.build.int(Type::I32, 0));
        let is_spent = self.build.icmp(IntCond::Eq, fuel, zero);
        self.build.branch(is_spent, done, again);
        self.build.block = again;
        let lent = self.window(LENT_BYTES, 8, true, false).map_or(self.build.param(0), |(lent, _)| lent);
        let less = self.build.binary_const(BinaryOp::Add, self.build.param(1), -1);
        let result = self.build.call(own, &[lent, less], &[Type::I32])[0];
        let result = if self.rng.bool() { result } else { self.build.binary(BinaryOp::Sub, less, result) };
        self.build.ret(&[result]);
        self.build.block = done;
    }

    fn return_early(&mut self) {
        if self.build.func.header.kernel.is_some() {
            return;
        }
        let (result, [leave, stay]) =
            (self.expression(Type::I32, 1), [(); 2].map(|()| self.build.func.create_block()));
        self.go_to_any(&[leave, stay]);
        self.build.block = leave;
        self.build.ret(&[result]);
        self.build.block = stay;
    }

    /// A loop whose parameters trade places, and are used after it: the hard cases of leaving SSA.
    fn rotate(&mut self) {
        let (ty, trips) = (self.ty(), self.index(6));
        let (trips, [a, b, c]) =
            (self.build.resize(trips, Type::I32), [(); 3].map(|()| self.expression(ty, 0)));
        let ((body, params), (exit, [])) =
            (self.build.create_block([Type::I32, ty, ty, ty]), self.build.create_block([]));
        self.build.jump(body, &[trips, a, b, c]);
        self.build.block = body;
        let [left, a, b, c] = params;
        let (sum, zero) = (self.build.binary(BinaryOp::Add, a, b), self.build.int(Type::I32, 0));
        let mut next = [a, b, c, sum];
        self.rng.shuffle(&mut next);
        let (goes_on, left) =
            (self.build.icmp(IntCond::Ne, left, zero), self.build.binary_const(BinaryOp::Add, left, -1));
        self.build.branch(goes_on, Edge::new(body, &[left, next[0], next[1], next[2]]), exit);
        self.build.block = exit;
        for value in [a, c] {
            self.variable(value, true);
        }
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
            (0..self.rng.pick(&[2, 2, 2, 3, 4])).map(|_| self.build.func.create_block()).collect();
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
        let first = if may_test_last && self.rng.one_in(3) { body } else { test };
        self.build.jump(first, &[]);
        self.build.block = test;
        let current = self.build.load(ty, counter, Align::ONE);
        let goes_on = self.build.icmp(cond, current, end);
        self.build.branch(goes_on, body, exit);
        self.build.block = body;
        if self.rng.one_in(12) {
            self.build.inst(Op::Unroll(self.rng.u32(..5)), &[], &[]);
        }
        let values = self.values.len();
        self.scope(depth);
        if self.rng.one_in(4) {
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
        let (ty, step) = (
            self.rng.pick(&[Type::I8, Type::I32, Type::I64, Type::I64]),
            self.rng.pick(&[1, 1, 1, 2, 3, 4, -1, -2]),
        );
        let (trips, is_known) =
            (if depth == 0 { self.rng.u32(1..24) } else { self.rng.u32(1..5) }, !self.rng.one_in(3));
        let origin = self.rng.pick(&[0, 0, 1, 5, 60, -3]) + if step < 0 { 48 } else { 0 };
        let trips = if is_known { self.build.int(ty, trips.into()) } else { self.index(trips + 1) };
        let (start, trips) = (self.build.int(ty, origin), self.build.resize(trips, ty));
        let travel = self.build.binary_const(BinaryOp::Mul, trips, step);
        let end = self.build.binary(BinaryOp::Add, start, travel);
        let conds = if step > 0 {
            [IntCond::Ne, IntCond::Ult, IntCond::Slt]
        } else {
            [IntCond::Ne, IntCond::Ugt, IntCond::Sgt]
        };
        let (counter, cond) = (self.variable(start, false), self.rng.pick(&conds));
        self.repeat(counter, (cond, end), is_known, depth, |build, current| {
            build.binary_const(BinaryOp::Add, current, step)
        });
    }

    /// A slice iterator.
    fn walk(&mut self, depth: u32) {
        let size_bytes = self.rng.pick(&[16, 24, 32]);
        let Some((start, _)) = self.window(size_bytes, 8, true, false) else { return };
        let end = if self.rng.bool() {
            self.build.field(start, size_bytes.into())
        } else {
            let length = self.index(size_bytes / 8 + 1);
            self.element(start, length, 8)
        };
        let (cursor, cond) = (self.variable(start, false), self.rng.pick(&[IntCond::Ne, IntCond::Ult]));
        self.cursors += 1;
        self.objects.insert(0, Object::behind(cursor));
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
            let targets = [self.rng.pick(&blocks), self.rng.pick(&blocks)];
            self.go_to_any(&targets);
            self.values.truncate(values);
        }
        self.build.block = exit;
    }
}
