//! Seeded random programs that are well defined, and look like unoptimised front-end output: most variables are
//! slots. They are heavy on memory, with overlapping accesses, copies, run-time indices and pointers held in variables,
//! inside counted loops, pointer loops, calls and irreducible cycles.

mod control;
mod expression;
mod memory;

use warpsmith_ir::{
    Align, BinaryOp, Builder, EntityRef, FuncId, Function, GlobalData, Header, Inline, Kernel, Module, Name,
    Special, Type, Value,
};

use self::memory::Object;
use crate::choices::Choices;

/// Each thread's part of the input and of the output.
pub(super) const BUFFER_BYTES: usize = 384;

/// The kernel's bound on its block.
pub(super) const MAX_THREADS: u32 = 32;

/// What a helper's pointer parameter points to.
const LENT_BYTES: u32 = 16;

struct Generator<'a> {
    rng: &'a mut Choices,
    build: Builder<'a>,
    objects: Vec<Object>,
    /// So many of the first objects are the cursors of loops, which no statement may assign.
    cursors: usize,
    /// Scalar variables, with whether statements may assign them.
    variables: Vec<(Value, Type, bool)>,
    /// Integers that dominate the current point.
    values: Vec<Value>,
    helpers: &'a [FuncId],
    messages: &'a [Name],
}

/// A kernel that takes an input and an output buffer, and its helpers. Each symbol holds `number`.
pub(super) fn program(number: u64, rng: &mut Choices) -> Module {
    let mut module = Module::new();
    let mut table = GlobalData::new(format!("table_{number}"), 32, align(8));
    (table.constant, table.bytes) = (true, (0..32).map(|_| rng.u8(..)).collect());
    let table = module.globals.push(table);
    let messages = ["first", "second", "third", "fourth"].map(|message| module.source.intern(message));
    let mut helpers = Vec::new();
    for index in (0..rng.usize(1..4)).rev() {
        let header = if index == 0 { kernel_header(number, rng) } else { helper_header(number, index, rng) };
        let outer = rng.enter();
        if outer.is_none() && index > 0 {
            continue;
        }
        let mut func = Function::new(header);
        let objects = vec![Object::new(func.global_address(table), 32, false)];
        let mut generator = Generator {
            rng,
            build: Builder::new(&mut func),
            objects,
            cursors: 0,
            variables: Vec::new(),
            values: Vec::new(),
            helpers: &helpers,
            messages: &messages,
        };
        match outer {
            None => generator.build.ret(&[]),
            Some(_) if index == 0 => generator.kernel(),
            Some(_) => generator.helper(FuncId::new(module.functions.len())),
        }
        outer.into_iter().for_each(|outer| rng.leave(outer));
        helpers.push(module.functions.push(func));
    }
    module
}

fn kernel_header(number: u64, rng: &mut Choices) -> Header {
    let (mut header, mut kernel) =
        (Header::kernel(format!("entry_{number}"), &[Type::PTR; 2]), Kernel::default());
    kernel.max_threads = Some(MAX_THREADS);
    header.kernel = Some(kernel);
    (header.params[0].no_alias, header.params[0].read_only, header.params[1].no_alias) =
        (true, true, rng.bool());
    header
}

fn helper_header(number: u64, index: usize, rng: &mut Choices) -> Header {
    let mut header = Header::new(format!("helper_{number}_{index}"), &[Type::PTR, Type::I32], &[Type::I32]);
    let lent = &mut header.params[0];
    (lent.no_alias, lent.read_only, lent.dereferenceable_bytes) =
        (!rng.one_in(4), rng.one_in(4), LENT_BYTES.into());
    header.inline = if rng.one_in(3) { Inline::Never } else { Inline::Auto };
    header
}

fn align(bytes: u32) -> Align {
    Align::new(bytes.into()).expect("it is a power of two")
}

impl Generator<'_> {
    /// Makes something that shrinking may leave out.
    fn part<T>(&mut self, make: impl FnOnce(&mut Self) -> T) -> Option<T> {
        let outer = self.rng.enter()?;
        let made = make(self);
        self.rng.leave(outer);
        Some(made)
    }

    fn kernel(&mut self) {
        let thread = self.build.special(Special::ThreadX);
        let [input, output] =
            [0, 1].map(|index| self.element(self.build.param(index), thread, BUFFER_BYTES as u32));
        self.objects.extend([Object::new(input, 64, false), Object::new(output, 64, true)]);
        self.body(14);
        let mut at = 64;
        for object in self.objects.clone()[3..].iter().filter(|object| !object.is_indirect) {
            self.part(|this| {
                if at + u64::from(object.size_bytes) <= BUFFER_BYTES as u64 - 8 && !this.rng.one_in(4) {
                    let to = this.build.field(output, at);
                    this.build.copy((to, align(4)), (object.address, align(4)), object.size_bytes.into());
                    at += u64::from(object.size_bytes);
                }
            });
        }
        let (to, digest) = (self.build.field(output, at), self.digest());
        self.build.store(to, digest, align(4));
        self.build.ret(&[]);
    }

    fn helper(&mut self, own: FuncId) {
        let is_writable = !self.build.func.header.params[0].read_only;
        self.objects.push(Object::new(self.build.param(0), LENT_BYTES, is_writable));
        self.values.push(self.build.param(1));
        self.body(4);
        if self.rng.one_in(5) {
            self.part(|this| this.recurse(own));
        }
        let digest = self.digest();
        self.build.ret(&[digest]);
    }

    fn body(&mut self, statements: usize) {
        for _ in 0..self.rng.usize(1..5) {
            self.part(Self::declare);
        }
        for _ in 0..self.rng.usize(1..4) {
            self.part(|this| {
                let ty = this.ty();
                let value = this.expression(ty, 1);
                this.variable(value, true);
            });
        }
        self.statements(statements, 3);
    }

    /// A hash of the variables, and of the newest values.
    fn digest(&mut self) -> Value {
        let mut digest = self.build.int(Type::I32, 1);
        let mut mix = |this: &mut Self, value: Value| {
            for shift in (0..this.build.func.ty(value).bits()).step_by(32) {
                let part = this.build.binary_const(BinaryOp::LShr, value, shift.into());
                let (part, mixed) =
                    (this.build.resize(part, Type::I32), this.build.binary_const(BinaryOp::Mul, digest, 31));
                digest = this.build.binary(BinaryOp::Add, mixed, part);
            }
        };
        for (address, ty, _) in self.variables.clone() {
            self.part(|this| {
                let value = this.build.load(ty, address, Align::ONE);
                mix(this, value);
            });
        }
        for value in self.values.clone().into_iter().rev().take(2) {
            self.part(|this| mix(this, value));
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
}
