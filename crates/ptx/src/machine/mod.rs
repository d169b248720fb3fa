//! Machine code: PTX instructions in SSA form, between lowering and printing.
//!
//! A [`Node`] is an instruction together with the register that it defines. Constants, block parameters and the
//! results of instructions that have several are nodes too, but are in no block's schedule.
//! Registers have no type beyond their size, so a float and its bits are the same node.

mod bits;
mod builder;
mod op;
mod simplify;

use std::ops::{Index, IndexMut, Range};

use smallvec::SmallVec;
use warpsmith_ir::{FuncId, Loc, Space, Type};

pub(crate) use bits::{Bits, low_mask};
pub(crate) use builder::Builder;
pub(crate) use op::{Address, Atom, FloatOp, Logic, Memory, Mode, Op, Round, Scalar, Sign, Test};

/// An instruction, and the value that it gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Node(pub(crate) u32);

impl Node {
    pub(crate) const NONE: Self = Self(u32::MAX);

    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

pub(crate) type Nodes = SmallVec<[Node; 4]>;

/// A kind of register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Class {
    Pred,
    B32,
    B64,
    /// The instruction has no result, or lists its results as outputs.
    Void,
}

impl Class {
    pub(crate) fn bits(self) -> u32 {
        match self {
            Self::Pred | Self::Void => 1,
            Self::B32 => 32,
            Self::B64 => 64,
        }
    }

    pub(crate) fn mask(self) -> u64 {
        low_mask(self.bits())
    }

    /// Reads a register's bits as a two's complement number.
    pub(crate) fn signed(self, bits: u64) -> i64 {
        let spare = 64 - self.bits();
        (bits << spare) as i64 >> spare
    }
}

#[derive(Clone, Debug)]
pub(crate) struct NodeData {
    pub(crate) op: Op,
    pub(crate) class: Class,
    /// The inputs, then the [`Op::Output`] nodes.
    pub(crate) operands: Nodes,
    pub(crate) output_count: u32,
    pub(crate) bits: Bits,
    pub(crate) block: Label,
    pub(crate) loc: Loc,
    /// How many live instructions and edges read it. Valid once `passes::count_uses` has run.
    pub(crate) uses: u32,
}

impl NodeData {
    #[inline]
    pub(crate) fn inputs(&self) -> &[Node] {
        &self.operands[..self.operands.len() - self.output_count as usize]
    }

    #[inline]
    pub(crate) fn outputs(&self) -> &[Node] {
        &self.operands[self.operands.len() - self.output_count as usize..]
    }

    #[inline]
    pub(crate) fn is_live(&self) -> bool {
        self.uses > 0 || self.op.must_stay()
    }
}

/// A block of machine code. The first ones have the numbers of the IR's blocks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Label(pub(crate) u32);

impl Label {
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

/// An edge. Two edges of one block with the same target have the same arguments, so that every copy can be made
/// before the branch.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Jump {
    pub(crate) target: Label,
    pub(crate) args: Nodes,
}

impl From<Label> for Jump {
    fn from(target: Label) -> Self {
        Self { target, args: Nodes::new() }
    }
}

/// How a block ends.
#[derive(Clone, Debug, Default)]
pub(crate) enum End {
    Jump(Jump),
    /// Takes the first edge if the predicate is true.
    Branch(Node, [Jump; 2]),
    /// Goes to the target at an index, which is in range. There is one edge for each distinct target.
    Table {
        index: Node,
        targets: Vec<Label>,
        jumps: Vec<Jump>,
    },
    Return(Nodes),
    /// Panics at the site with this number.
    Panic(u32),
    #[default]
    Trap,
}

impl End {
    pub(crate) fn jumps(&self) -> &[Jump] {
        match self {
            Self::Jump(jump) => std::slice::from_ref(jump),
            Self::Branch(_, jumps) => jumps,
            Self::Table { jumps, .. } => jumps,
            Self::Return(_) | Self::Panic(_) | Self::Trap => &[],
        }
    }

    /// What it reads, the edges' arguments apart.
    pub(crate) fn operands(&self) -> &[Node] {
        match self {
            Self::Branch(node, _) | Self::Table { index: node, .. } => std::slice::from_ref(node),
            Self::Return(nodes) => nodes,
            Self::Jump(_) | Self::Panic(_) | Self::Trap => &[],
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Block {
    /// The parameters are nodes in a row.
    pub(crate) params: Range<u32>,
    /// Its part of [`Code::schedule`].
    pub(crate) body: Range<u32>,
    pub(crate) end: End,
    pub(crate) end_loc: Loc,
    /// It heads a loop that ptxas must not unroll.
    pub(crate) stays_rolled: bool,
}

impl Block {
    pub(crate) fn params(&self) -> impl Iterator<Item = Node> + use<> {
        self.params.clone().map(Node)
    }
}

/// What one call passes and gets back.
#[derive(Clone, Debug)]
pub(crate) struct CallSite {
    /// `None` if the first input is the function's address.
    pub(crate) callee: Option<FuncId>,
    pub(crate) params: Vec<Type>,
    pub(crate) results: Vec<Type>,
}

/// The machine code of one function.
#[derive(Debug, Default)]
pub(crate) struct Code {
    pub(crate) nodes: Vec<NodeData>,
    pub(crate) blocks: Vec<Block>,
    /// The blocks in the order of the text. Each comes after those that dominate it.
    pub(crate) order: Vec<Label>,
    /// The instructions of all blocks, each after its inputs. Those that are not live are skipped.
    pub(crate) schedule: Vec<Node>,
    pub(crate) calls: Vec<CallSite>,
    /// PTX in the notation of [`AsmPart`](warpsmith_ir::AsmPart), with its semicolons.
    pub(crate) templates: Vec<String>,
}

impl Code {
    /// Adds a node that is in no schedule yet.
    #[inline]
    pub(crate) fn push(&mut self, op: Op, class: Class, inputs: &[Node], block: Label, loc: Loc) -> Node {
        let (operands, bits) = (Nodes::from_slice(inputs), Bits::unknown(class));
        self.nodes.push(NodeData { op, class, operands, output_count: 0, bits, block, loc, uses: 0 });
        Node(self.nodes.len() as u32 - 1)
    }

    pub(crate) fn push_constant(&mut self, class: Class, bits: u64) -> Node {
        let node = self.push(Op::Const, class, &[], Label(0), Loc::NONE);
        self[node].bits = Bits::exact(class, bits & class.mask());
        node
    }

    #[inline]
    pub(crate) fn as_const(&self, node: Node) -> Option<u64> {
        let data = &self[node];
        matches!(data.op, Op::Const).then_some(data.bits.possible)
    }

    /// The two inputs of `node`, if it is an `op`.
    #[inline]
    pub(crate) fn as_pair(&self, node: Node, op: Op) -> Option<(Node, Node)> {
        let data = &self[node];
        (data.op == op).then(|| (data.operands[0], data.operands[1]))
    }

    /// The first input and the constant second one of `node`, if it is such an `op`.
    #[inline]
    pub(crate) fn as_with_const(&self, node: Node, op: Op) -> Option<(Node, u64)> {
        let (left, right) = self.as_pair(node, op)?;
        Some((left, self.as_const(right)?))
    }

    /// A predicate without its negation, and whether it had one.
    #[inline]
    pub(crate) fn strip_not(&self, pred: Node) -> (Node, bool) {
        self.as_with_const(pred, Op::Xor).map_or((pred, false), |(inner, _)| (inner, true))
    }

    /// The symbol that an instruction can name in place of its first input: the base of an access, or of a constant
    /// offset.
    #[inline]
    pub(crate) fn symbolic_base(&self, node: Node) -> Option<Address> {
        let data = &self[node];
        let takes_symbol = match data.op {
            Op::Load(Memory { space, .. }) | Op::Store(Memory { space, .. }) | Op::Atomic(_, space, _) => {
                space != Space::Generic
            }
            Op::Add => self.as_const(data.operands[1]).is_some_and(|offset| offset < 1 << 31),
            _ => false,
        };
        match takes_symbol.then(|| self[data.operands[0]].op) {
            Some(Op::AddressOf(Address::Function(_))) => None,
            Some(Op::AddressOf(address)) => Some(address),
            _ => None,
        }
    }

    pub(crate) fn block(&self, label: Label) -> &Block {
        &self.blocks[label.index()]
    }

    /// The live instructions of a block.
    pub(crate) fn body(&self, label: Label) -> impl Iterator<Item = Node> {
        let Range { start, end } = self.block(label).body;
        self.schedule[start as usize..end as usize].iter().copied().filter(|&node| self[node].is_live())
    }

    /// Each live parameter that an edge sets, with its argument.
    pub(crate) fn transfers(&self, jump: &Jump) -> impl Iterator<Item = (Node, Node)> {
        let pairs = self.block(jump.target).params().zip(jump.args.iter().copied());
        pairs.filter(|&(param, _)| self[param].uses > 0)
    }
}

impl Index<Node> for Code {
    type Output = NodeData;

    #[inline]
    fn index(&self, node: Node) -> &NodeData {
        &self.nodes[node.index()]
    }
}

impl IndexMut<Node> for Code {
    #[inline]
    fn index_mut(&mut self, node: Node) -> &mut NodeData {
        &mut self.nodes[node.index()]
    }
}
