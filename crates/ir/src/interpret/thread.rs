//! One interpreted thread: its call stack, and the execution of each instruction.

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use super::{FUNCTIONS, Fault, Interpreter};
use crate::{
    Align, ApproxOp, AtomicOp, BinaryOp, Block, CastOp, Def, FuncId, Function, Inst, Op, Special, Symbol,
    Terminator, Type, Value, evaluate,
};

const MAX_CALL_DEPTH: usize = 10_000;

/// What undefined memory holds.
const JUNK: u8 = 0xa5;

type Bits = SmallVec<[u128; 4]>;

/// Where a thread stands in its launch.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub(super) thread: [u32; 3],
    pub(super) block_size: [u32; 3],
    pub(super) block: [u32; 3],
    pub(super) grid_size: [u32; 3],
}

/// An operation at which a thread waits for others.
pub(super) struct Wait {
    pub(super) op: Op,
    pub(super) args: Bits,
    pub(super) site: (*const Function, Inst),
}

pub(super) enum Stop {
    /// The thread needs [`Thread::resume`].
    Waiting(Wait),
    Returned(Vec<u128>),
}

pub(super) struct Thread<'a> {
    place: Place,
    frame: Frame<'a>,
    callers: Vec<Frame<'a>>,
}

struct Frame<'a> {
    func: &'a Function,
    block: Block,
    /// The index in `block` of the next instruction.
    next: usize,
    values: Vec<u128>,
    slots: Vec<u64>,
}

impl<'a> Frame<'a> {
    fn new(machine: &mut Interpreter<'a>, id: FuncId, args: &[u128]) -> Result<Self, Fault> {
        let func =
            machine.module.functions.get(id).ok_or_else(|| Fault::BadCall("what is no function".into()))?;
        if !func.has_body() || args.len() != func.header.params.len() {
            return Err(Fault::BadCall(func.header.name.clone()));
        }
        let slots = func.slots().map(|slot| machine.memory.allocate(func.slot(slot).size_bytes.into(), JUNK));
        let slots = slots.collect::<Result<_, _>>()?;
        let mut frame =
            Self { func, block: Block::ENTRY, next: 0, values: vec![0; func.value_count()], slots };
        frame.enter(Block::ENTRY, args);
        Ok(frame)
    }

    fn enter(&mut self, block: Block, args: &[u128]) {
        (self.block, self.next) = (block, 0);
        self.assign(self.func.params(block).iter().copied(), args);
    }

    fn assign(&mut self, values: impl Iterator<Item = Value>, bits: &[u128]) {
        for (value, bits) in values.zip(bits) {
            self.values[value.index()] = bits & self.func.ty(value).mask();
        }
    }

    fn read(&self, machine: &Interpreter, values: &[Value]) -> Bits {
        let read = |&value: &Value| match self.func.def(value) {
            Def::Result(_) | Def::Param(_) => self.values[value.index()],
            Def::Slot(slot) => self.slots[slot.index()].into(),
            Def::Global(global) => machine.symbol_address(Symbol::Global(global)).into(),
            Def::Function(func) => machine.symbol_address(Symbol::Function(func)).into(),
            Def::Const(_) | Def::Undef | Def::Alias(_) => self.func.as_const(value).unwrap_or(0),
        };
        values.iter().map(read).collect()
    }
}

impl<'a> Thread<'a> {
    pub(super) fn new(
        machine: &mut Interpreter<'a>,
        place: Place,
        func: FuncId,
        args: &[u128],
    ) -> Result<Self, Fault> {
        Ok(Self { place, frame: Frame::new(machine, func, args)?, callers: Vec::new() })
    }

    pub(super) fn run(&mut self, machine: &mut Interpreter<'a>) -> Result<Stop, Fault> {
        loop {
            machine.steps_left = machine.steps_left.checked_sub(1).ok_or(Fault::Limit("steps"))?;
            let func = self.frame.func;
            let Some(&inst) = func.insts(self.frame.block).get(self.frame.next) else {
                match self.terminate(machine)? {
                    Some(results) => return Ok(Stop::Returned(results.into_vec())),
                    None => continue,
                }
            };
            self.frame.next += 1;
            let args = self.frame.read(machine, func.args(inst));
            match func.op(inst) {
                op @ (Op::Barrier | Op::BarrierVote(_) | Op::Warp(_)) => {
                    return Ok(Stop::Waiting(Wait { op, args, site: (func, inst) }));
                }
                Op::Asm(..) => return Err(Fault::InlinePtx),
                Op::Call(callee) => self.call(machine, callee, &args)?,
                Op::CallIndirect => {
                    let index =
                        (args[0] as u64).wrapping_sub(FUNCTIONS).min(machine.module.functions.len() as u64);
                    self.call(machine, FuncId::new(index as usize), &args[1..])?;
                }
                _ => {
                    let results = self.execute(machine, inst, &args)?;
                    self.frame.assign(func.results(inst), &results);
                }
            }
        }
    }

    /// Gives its results to the operation that the thread waits at.
    pub(super) fn resume(&mut self, results: [u128; 2]) {
        let Frame { func, block, next, .. } = self.frame;
        self.frame.assign(func.results(func.insts(block)[next - 1]), &results);
    }

    fn call(&mut self, machine: &mut Interpreter<'a>, callee: FuncId, args: &[u128]) -> Result<(), Fault> {
        if self.callers.len() == MAX_CALL_DEPTH {
            return Err(Fault::Limit("call depth"));
        }
        self.callers.push(std::mem::replace(&mut self.frame, Frame::new(machine, callee, args)?));
        Ok(())
    }

    /// Runs the current block's terminator. Gives the thread's results if it ends.
    fn terminate(&mut self, machine: &mut Interpreter<'a>) -> Result<Option<Bits>, Fault> {
        let func = self.frame.func;
        let terminator = func.terminator(self.frame.block);
        let operands = self.frame.read(machine, terminator.operands());
        match terminator {
            Terminator::Unreachable => return Err(Fault::Unreachable),
            Terminator::Panic(message) => {
                return Err(Fault::Panic(
                    message.map(|message| machine.module.source.name(message).to_owned()),
                ));
            }
            Terminator::Return(_) => {
                self.frame.slots.drain(..).for_each(|slot| machine.memory.release(slot));
                let Some(caller) = self.callers.pop() else { return Ok(Some(operands)) };
                let results = caller.func.results(caller.func.insts(caller.block)[caller.next - 1]);
                if results.len() != operands.len() {
                    return Err(Fault::BadCall(func.header.name.clone()));
                }
                self.frame = caller;
                self.frame.assign(results, &operands);
            }
            Terminator::Jump(_) | Terminator::Branch(..) | Terminator::Switch { .. } => {
                let edge =
                    &terminator.edges()[operands.first().map_or(0, |&bits| terminator.edge_taken(bits))];
                let args = self.frame.read(machine, &edge.args);
                self.frame.enter(edge.target, &args);
            }
        }
        Ok(None)
    }

    fn execute(&self, machine: &mut Interpreter<'a>, inst: Inst, args: &[u128]) -> Result<[u128; 2], Fault> {
        let (func, memory) = (self.frame.func, &mut machine.memory);
        let arg_type = |index: usize| func.ty(func.args(inst)[index]);
        let result_type = || func.ty(func.result(inst));
        let address = args.first().map_or(0, |&bits| bits as u64);
        let result = match func.op(inst) {
            Op::Load(access) => memory.load(address, result_type().bytes(), access.align)?,
            Op::AtomicLoad(_) => memory.load(address, result_type().bytes(), Align::of(result_type()))?,
            Op::Store(access) => {
                memory.store(address, arg_type(1).bytes(), access.align, args[1]).map(|()| 0)?
            }
            Op::AtomicStore(_) | Op::AtomicUpdate(..) | Op::CompareSwap(_) => {
                let ty = arg_type(1);
                let old = memory.load(address, ty.bytes(), Align::of(ty))?;
                let new = match func.op(inst) {
                    Op::AtomicUpdate(op, _) => update(op, ty, old, args[1]),
                    Op::CompareSwap(_) => [old, args[2]][usize::from(old == args[1])],
                    _ => args[1],
                };
                memory.store(address, ty.bytes(), Align::ONE, new).map(|()| old)?
            }
            Op::MemCopy(_) if (1..args[2]).contains(&args[0].abs_diff(args[1])) => {
                return Err(Fault::Overlap(address));
            }
            Op::MemCopy(transfer) | Op::MemMove(transfer) => {
                let bytes = memory.bytes(args[1] as u64, args[2] as u64, transfer.from)?.to_vec();
                memory.bytes(address, args[2] as u64, transfer.to)?.copy_from_slice(&bytes);
                0
            }
            Op::MemSet(access) => {
                memory.bytes(address, args[2] as u64, access.align)?.fill(args[1] as u8);
                0
            }
            Op::LifetimeStart(slot) | Op::LifetimeEnd(slot) => {
                memory
                    .bytes(self.frame.slots[slot.index()], func.slot(slot).size_bytes.into(), Align::ONE)?
                    .fill(JUNK);
                0
            }
            Op::Assume if args[0] == 0 => return Err(Fault::Unreachable),
            Op::Assume | Op::Place(_) | Op::Unroll(_) | Op::Fence(_) => 0,
            Op::Special(register) => self.place.read(register).into(),
            Op::Approx(op) => approximate(op, f32::from_bits(args[0] as u32)).to_bits().into(),
            Op::Cast(CastOp::SpaceCast) => args[0],
            op => {
                return Ok(
                    evaluate(op, arg_type(0), result_type(), args).expect("every other operation is pure")
                );
            }
        };
        Ok([result, 0])
    }
}

impl Place {
    fn read(&self, register: Special) -> u32 {
        let ([x, y, z], [width, height, depth]) = (self.thread, self.block_size);
        match register {
            Special::ThreadX => x,
            Special::ThreadY => y,
            Special::ThreadZ => z,
            Special::BlockSizeX => width,
            Special::BlockSizeY => height,
            Special::BlockSizeZ => depth,
            Special::BlockX => self.block[0],
            Special::BlockY => self.block[1],
            Special::BlockZ => self.block[2],
            Special::GridSizeX => self.grid_size[0],
            Special::GridSizeY => self.grid_size[1],
            Special::GridSizeZ => self.grid_size[2],
            Special::Lane => (x + width * (y + height * z)) % 32,
        }
    }
}

fn approximate(op: ApproxOp, x: f32) -> f32 {
    match op {
        ApproxOp::Sin => x.sin(),
        ApproxOp::Cos => x.cos(),
        ApproxOp::Exp2 => x.exp2(),
        ApproxOp::Log2 => x.log2(),
    }
}

fn update(op: AtomicOp, ty: Type, old: u128, operand: u128) -> u128 {
    let op = match op {
        AtomicOp::Swap => return operand,
        AtomicOp::Nand => return !(old & operand),
        AtomicOp::Inc => return if old >= operand { 0 } else { old + 1 },
        AtomicOp::Dec => return if old == 0 || old > operand { operand } else { old - 1 },
        AtomicOp::FMin => BinaryOp::FMin,
        AtomicOp::FMax => BinaryOp::FMax,
        AtomicOp::Add => BinaryOp::Add,
        AtomicOp::Sub => BinaryOp::Sub,
        AtomicOp::And => BinaryOp::And,
        AtomicOp::Or => BinaryOp::Or,
        AtomicOp::Xor => BinaryOp::Xor,
        AtomicOp::UMin => BinaryOp::UMin,
        AtomicOp::UMax => BinaryOp::UMax,
        AtomicOp::SMin => BinaryOp::SMin,
        AtomicOp::SMax => BinaryOp::SMax,
        AtomicOp::FAdd => BinaryOp::FAdd,
    };
    evaluate(Op::Binary(op), ty, ty, &[old, operand]).expect("binary operations are pure")[0]
}
