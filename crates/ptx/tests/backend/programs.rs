//! Seeded random programs: any control flow, irreducible loops included, with calls, mixed pointers and odd widths.
//!
//! `WARPSMITH_SEEDS=FIRST..END` runs other seeds than the usual few hundred.

use fastrand::Rng;
use warpsmith_ir::analysis::{Cfg, DominatorTree};
use warpsmith_ir::{
    Access, BinaryOp, Block, Builder, CastOp, Edge, EntityRef, FuncId, Function, Header, IntCond, Linkage,
    Module, Op, OverflowOp, Terminator, Transfer, Type, UnaryOp, Value,
};

use crate::harness::{align, assemble, edgy, is_division, run_both, safe_divisor, start_kernel, without_nan};

const THREADS: u32 = 32;
/// Every pointer that is passed around is aligned to 16 and has this many bytes behind it.
const REACH: u64 = 64;
const OUTPUT_BYTES: u64 = 4 * REACH;

#[test]
fn random_programs_compute_what_the_interpreter_does() {
    let seeds = std::env::var("WARPSMITH_SEEDS").unwrap_or_else(|_| "0..800".into());
    let (first, end) = seeds.split_once("..").expect("seeds are FIRST..END");
    for seed in first.parse().unwrap()..end.parse::<u64>().unwrap() {
        let mut rng = Rng::with_seed(seed);
        let module = random_module(&mut rng);
        let input: Vec<u8> = (0..u64::from(THREADS) * REACH / 4)
            .flat_map(|_| (edgy(&mut rng, 32) as u32).to_le_bytes())
            .collect();
        let (ptx, _) = run_both(
            &module,
            THREADS,
            &input,
            (u64::from(THREADS) * OUTPUT_BYTES) as usize,
            &format!("seed {seed}"),
        );
        if seed % 10 == 0 {
            assemble(&ptx, &["-O0"]);
        }
    }
}

fn random_module(rng: &mut Rng) -> Module {
    let mut module = Module::new();
    // A few types for each program, so that its values meet often.
    let usual = [8, 16, 32, 32, 32, 64, 64, 128];
    let mut types: Vec<Type> = (0..rng.usize(1..4))
        .map(|_| Type::Int(if rng.u8(..5) == 0 { rng.u8(2..=128) } else { usual[rng.usize(..8)] }))
        .collect();
    types.extend([Type::I1, Type::PTR].into_iter().filter(|_| rng.u8(..3) > 0));
    for index in 0..rng.usize(..3) {
        let mut some =
            |count| (0..rng.usize(..count)).map(|_| types[rng.usize(..types.len())]).collect::<Vec<_>>();
        let (params, results) = ([vec![Type::PTR], some(4)].concat(), some(4));
        let mut header = Header::new(format!("helper.{index}"), &params, &results);
        header.linkage = if rng.u8(..4) == 0 { Linkage::Exported } else { Linkage::Internal };
        let mut func = Function::new(header);
        let pool = func.params(Block::ENTRY).to_vec();
        Generator { b: Builder::new(&mut func), rng, module: &module, types: &types, pool }.body(None);
        module.functions.push(func);
    }
    let (mut func, input, output) = start_kernel(REACH as usize, OUTPUT_BYTES as usize);
    let mut b = Builder::new(&mut func);
    let pool = vec![output, b.slot(REACH as u32, align(16)), b.slot(REACH as u32, align(16))];
    pool.iter().for_each(|&memory| b.copy((memory, align(16)), (input, align(16)), REACH));
    Generator { b, rng, module: &module, types: &types, pool }.body(Some(output));
    module.functions.push(func);
    module
}

struct Generator<'a> {
    b: Builder<'a>,
    rng: &'a mut Rng,
    module: &'a Module,
    types: &'a [Type],
    /// The values that dominate the end of the current block.
    pool: Vec<Value>,
}

impl Generator<'_> {
    fn choose<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.rng.usize(..items.len())]
    }

    fn int_type(&mut self) -> Type {
        Some(self.choose(self.types)).filter(|ty| ty.is_int()).unwrap_or(self.types[0])
    }

    /// Mostly a recent value, so that expressions grow deep.
    fn pick(&mut self, ty: Type) -> Value {
        let reach = if self.rng.bool() { 2 } else { usize::MAX };
        let fitting: Vec<Value> = self
            .pool
            .iter()
            .rev()
            .copied()
            .filter(|&value| self.b.func.ty(value) == ty)
            .take(reach)
            .collect();
        match self.rng.u8(..12) {
            0 if ty.is_int() => self.b.func.constant(ty, edgy(self.rng, ty.bits())),
            _ if fitting.is_empty() => self.load(ty),
            _ => self.choose(&fitting),
        }
    }

    fn operand(&mut self, ty: Type) -> Value {
        if self.rng.u8(..3) == 0 {
            self.b.func.constant(ty, edgy(self.rng, ty.bits()))
        } else {
            self.pick(ty)
        }
    }

    fn amount(&mut self, width: u32) -> Value {
        let (variable, any) = (self.pick(Type::I32), self.rng.u32(..width + 2));
        match self.rng.u8(..5) {
            0 => self.b.binary_const(BinaryOp::And, variable, (width.next_power_of_two() - 1).into()),
            1 | 2 => self.b.int(Type::I32, (any & !7).into()),
            _ => self.b.int(Type::I32, any.into()),
        }
    }

    /// 0 or 16, by a detour that may wrap in 32 bits.
    fn offset(&mut self, bits: Value) -> Value {
        let (ty, bias) =
            (self.choose(&[Type::I32, Type::I64]), self.choose(&[0, 1, -1, 1 << 28, i128::from(i32::MAX)]));
        let (bits, zero, one) =
            (self.b.resize(bits, Type::I1), self.b.int(ty, -bias), self.b.int(ty, 1 - bias));
        let biased = self.b.select(bits, one, zero);
        let index = self.b.binary_const(BinaryOp::Add, biased, bias);
        let offset = self.b.binary_const(BinaryOp::Shl, index, 4);
        if ty == Type::I32 && self.rng.bool() {
            self.b.cast(CastOp::SExt, offset, Type::I64)
        } else {
            self.b.resize(offset, Type::I64)
        }
    }

    /// An address with `bytes` behind it, and its alignment.
    fn address(&mut self, bytes: u64) -> (Value, warpsmith_ir::Align) {
        let (mut base, step) = (
            self.pick(Type::PTR),
            self.choose(&[1, 4, bytes.next_power_of_two(), bytes.next_power_of_two()]),
        );
        if self.rng.u8(..5) == 0 && self.pool.iter().any(|&value| self.b.func.ty(value) == Type::I64) {
            let index = self.pick(Type::I64);
            let offset = self.offset(index);
            base = self.b.ptr_add(base, offset);
        }
        let offset = self.rng.u64(..=(REACH - 16 - bytes) / step) * step;
        (self.b.field(base, offset), align(self.choose(&[1, 4, 16, 16])).at_offset(offset))
    }

    fn load(&mut self, ty: Type) -> Value {
        let (address, align) = self.address(ty.bytes().into());
        self.b.load(ty, address, align)
    }

    fn instruction(&mut self) {
        use BinaryOp::*;
        let ty = self.int_type();
        let x = self.pick(ty);
        let value = match self.rng.u8(..26) {
            0..=11 => {
                let common = self.choose(&[And, And, Or, Or, Xor, Add, Add, Mul, Shl, Shl, LShr, LShr, AShr]);
                let op = Some(self.choose(BinaryOp::ALL))
                    .filter(|op| !op.is_float() && self.rng.bool())
                    .unwrap_or(common);
                let mut y = if op.is_shift() { self.amount(ty.bits()) } else { self.operand(ty) };
                if is_division(op) && !(2..=64).contains(&ty.bits()) {
                    return;
                } else if is_division(op)
                    && self.b.func.as_const(y).is_none_or(|bits| bits == 0 || bits == ty.mask())
                {
                    y = safe_divisor(&mut self.b, op, x, y);
                }
                self.b.binary(op, x, y)
            }
            12 => match self.choose(UnaryOp::ALL) {
                UnaryOp::ByteSwap if !ty.bits().is_multiple_of(8) => return,
                op if op.is_float() && ty.bits() <= 64 => {
                    let float = self.choose(&[Type::F32, Type::F64]);
                    let (into, back) = (
                        self.choose(&[CastOp::SiToFp, CastOp::UiToFp]),
                        self.choose(&[CastOp::FpToSi, CastOp::FpToUi]),
                    );
                    let float = self.b.cast(into, x, float);
                    let float = self.b.unary(op, float);
                    let float = without_nan(&mut self.b, float);
                    self.b.cast(back, float, ty)
                }
                op if op.is_float() => return,
                op => self.b.unary(op, x),
            },
            13 => {
                let (op, y) = (self.choose(OverflowOp::ALL), self.operand(ty));
                let (wrapped, overflowed) = self.b.overflow(op, x, y);
                self.pool.push(overflowed);
                wrapped
            }
            14 => {
                let (op, y, amount) =
                    (self.choose(&[Op::FunnelLeft, Op::FunnelRight]), self.pick(ty), self.amount(ty.bits()));
                self.b.value(op, &[x, y, amount], ty)
            }
            15 | 16 => self.condition(),
            17 => {
                let ty = self.choose(self.types);
                let (cond, first, second) = (self.condition(), self.pick(ty), self.pick(ty));
                self.b.select(cond, first, second)
            }
            18..=20 => {
                let (narrow, to) =
                    (self.choose(&[ty, ty, Type::I1, Type::I8, Type::I16, Type::I32]), self.int_type());
                let x = self.b.resize(x, narrow);
                if to.bits() > narrow.bits() && self.rng.bool() {
                    self.b.cast(CastOp::SExt, x, to)
                } else {
                    self.b.resize(x, to)
                }
            }
            21 | 22 => self.load(ty),
            23 => {
                let (address, align) = self.address(ty.bytes().into());
                return self.b.store(address, x, align);
            }
            24 => return self.transfer(),
            _ => return self.call(),
        };
        self.pool.push(value);
    }

    fn condition(&mut self) -> Value {
        let ty = self.choose(self.types);
        let (x, cond) = (self.pick(ty), if ty.is_ptr() { IntCond::Eq } else { self.choose(IntCond::ALL) });
        let y = if ty.is_ptr() { self.pick(ty) } else { self.operand(ty) };
        let compared = self.b.icmp(cond, x, y);
        if self.rng.u8(..3) > 0 {
            return compared;
        }
        let (op, other) =
            (self.choose(&[BinaryOp::And, BinaryOp::Or, BinaryOp::Xor]), self.operand(Type::I1));
        self.b.binary(op, compared, other)
    }

    fn transfer(&mut self) {
        let bytes = self.rng.u64(1..=32);
        let ((to, to_align), (from, from_align)) = (self.address(bytes), self.address(bytes));
        let (length, byte) = (self.b.int(Type::I64, bytes.into()), self.operand(Type::I8));
        match self.rng.bool() {
            true => self.b.inst(Op::MemSet(Access::plain(to_align)), &[to, byte, length], &[]),
            false => self.b.inst(
                Op::MemMove(Transfer { to: to_align, from: from_align, volatile: false }),
                &[to, from, length],
                &[],
            ),
        };
    }

    fn call(&mut self) {
        let Some(callee) = self.rng.choice(0..self.module.functions.len()).map(FuncId::new) else { return };
        let header = &self.module.functions[callee].header;
        let mut args: Vec<Value> = header.params.iter().map(|param| self.pick(param.ty)).collect();
        let op = if self.rng.u8(..6) == 0 { Op::CallIndirect } else { Op::Call(callee) };
        if op == Op::CallIndirect {
            args.insert(0, self.b.func.function_address(callee));
        }
        let inst = self.b.inst(op, &args, &header.results);
        self.pool.extend(self.b.func.results(inst));
    }

    /// Folds some values into `hash`, so that they matter.
    fn observe(&mut self, mut hash: Value) -> Value {
        for _ in 0..self.rng.u8(..3) {
            let ty = self.int_type();
            let value = self.pick(ty);
            let value = self.b.resize(value, Type::I128);
            for amount in [0, 64].into_iter().filter(|&amount| amount < ty.bits()) {
                let half = self.b.binary_const(BinaryOp::LShr, value, amount.into());
                let (half, mixed) =
                    (self.b.resize(half, Type::I64), self.b.binary_const(BinaryOp::Mul, hash, 0x9e37_79b1));
                hash = self.b.binary(BinaryOp::Add, mixed, half);
            }
        }
        hash
    }

    /// Makes blocks whose first edge leads ahead and whose others lead anywhere.
    fn skeleton(&mut self) -> Vec<Block> {
        let count = self.rng.usize(1..10);
        let blocks: Vec<Block> = std::iter::once(Block::ENTRY)
            .chain((0..count).map(|_| self.b.create_block([Type::I32, Type::I64]).0))
            .collect();
        for (index, &block) in blocks[..count].iter().enumerate() {
            for _ in 0..self.rng.u8(..5) {
                let ty = self.choose(self.types);
                self.b.func.append_param(blocks[index + 1], ty);
            }
            let edge_count = self.choose(&[1, 1, 2, 2, 2, 2, 4, 9]);
            let edges = (0..edge_count).map(|edge| {
                let may_go_back = edge == 1 && edge_count == 2 && self.rng.bool();
                blocks[if may_go_back {
                    self.rng.usize(1..=count)
                } else {
                    self.rng.usize(index + 1..=count.min(index + 3))
                }]
                .into()
            });
            *self.b.func.terminator_mut(block) =
                Terminator::Switch { selector: self.pool[0], cases: Vec::new(), edges: edges.collect() };
        }
        blocks
    }

    /// Every block takes the turns that loops have left, and a hash of values so far.
    fn body(mut self, output: Option<Value>) {
        let (blocks, memories) = (self.skeleton(), self.pool.clone());
        let tree = DominatorTree::new(&Cfg::new(self.b.func));
        let mut pools = vec![Vec::new(); blocks.len()];
        blocks[1..].iter().filter(|block| !tree.preorder().contains(block)).for_each(|&block| {
            *self.b.func.terminator_mut(block) = Terminator::Unreachable;
        });
        for &block in tree.preorder() {
            self.b.block = block;
            let (fuel, hash) = match (tree.parent(block), self.b.func.params(block)) {
                (Some(parent), [fuel, hash, params @ ..]) => {
                    self.pool = [&pools[parent.index()], params].concat();
                    (*fuel, *hash)
                }
                _ => (self.b.int(Type::I32, 4), self.b.int(Type::I64, 0)),
            };
            let is_short = block != Block::ENTRY && self.rng.u8(..3) == 0;
            (0..self.rng.u8(..if is_short { 2 } else { 20 })).for_each(|_| self.instruction());
            let hash = if is_short { hash } else { self.observe(hash) };
            if self.b.func.edges(block).is_empty() {
                self.finish(hash, output, &memories);
            } else {
                self.branch(fuel, hash);
            }
            pools[block.index()] = self.pool.clone();
        }
    }

    fn branch(&mut self, mut fuel: Value, hash: Value) {
        let targets: Vec<Block> = self.b.func.edges(self.b.block).iter().map(|edge| edge.target).collect();
        let mut cond = self.condition();
        if targets.iter().any(|&target| target <= self.b.block) {
            let zero = self.b.int(Type::I32, 0);
            let is_spent = self.b.icmp(IntCond::Sle, fuel, zero);
            (cond, fuel) =
                (self.b.binary(BinaryOp::Or, cond, is_spent), self.b.binary_const(BinaryOp::Sub, fuel, 1));
        }
        let mut edges: Vec<Edge> = Vec::new();
        for target in targets {
            let types: Vec<Type> =
                self.b.func.params(target)[2..].iter().map(|&param| self.b.func.ty(param)).collect();
            let args: Vec<Value> =
                [fuel, hash].into_iter().chain(types.into_iter().map(|ty| self.pick(ty))).collect();
            edges.push(Edge::new(target, &args));
        }
        let terminator = match &edges[..] {
            [only] => Terminator::Jump(only.clone()),
            [first, second] => Terminator::Branch(cond, [first.clone(), second.clone()]),
            _ => {
                let ty = self.int_type();
                let (selector, mask) = (self.pick(ty), self.choose(&[7, 15, 63, 0x8000_0101, -1]));
                let base = self.choose(&[0, 0, 40, u128::MAX - 3]);
                let selector = self.b.binary_const(BinaryOp::And, selector, mask);
                let selector = self.b.binary_const(BinaryOp::Add, selector, base as i128);
                let case = |_| {
                    (if self.rng.u8(..6) > 0 { self.rng.u128(..10) } else { edgy(self.rng, 32) })
                        .wrapping_add(base)
                        & ty.mask()
                };
                let mut cases: Vec<u128> = (1..edges.len()).map(case).collect();
                cases.sort_unstable();
                cases.dedup();
                // Dropping an edge only makes more values dominate.
                edges.truncate(cases.len() + 1);
                Terminator::Switch { selector, cases, edges }
            }
        };
        self.b.terminate(terminator);
    }

    fn finish(&mut self, hash: Value, output: Option<Value>, memories: &[Value]) {
        let Some(output) = output else {
            let results: Vec<Value> =
                self.b.func.header.results.clone().into_iter().map(|ty| self.pick(ty)).collect();
            self.b.store(memories[0], hash, align(8));
            return self.b.ret(&results);
        };
        for (index, &slot) in (1..).zip(&memories[1..]) {
            let address = self.b.field(output, index * REACH);
            self.b.copy((address, align(16)), (slot, align(16)), REACH);
        }
        let address = self.b.field(output, 3 * REACH);
        self.b.store(address, hash, align(8));
        self.b.ret(&[]);
    }
}
