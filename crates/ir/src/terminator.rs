//! How a block ends, and the edges that leave it.

use smallvec::SmallVec;

use crate::{Block, Name, Value};

/// A short list of values.
pub type Values = SmallVec<[Value; 4]>;

/// A transfer of control, which gives the target's parameters their values, all at once.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edge {
    /// Where control goes. Several edges of one block may have the same target.
    pub target: Block,
    /// One argument for each parameter of the target.
    pub args: Values,
}

impl Edge {
    /// An edge to `target` with these arguments.
    pub fn new(target: Block, args: &[Value]) -> Self {
        Self { target, args: Values::from_slice(args) }
    }
}

impl From<Block> for Edge {
    fn from(target: Block) -> Self {
        Self { target, args: Values::new() }
    }
}

/// Names one edge of a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct EdgeId {
    /// The block that it leaves.
    pub from: Block,
    /// Its place in [`Terminator::edges`].
    pub index: u32,
}

/// The end of a block.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Terminator {
    /// Takes its one edge.
    Jump(Edge),
    /// Takes the first edge if the `i1` is true, and otherwise the second.
    Branch(Value, [Edge; 2]),
    /// Takes `edges[i + 1]` if the selector equals `cases[i]`, and otherwise `edges[0]`.
    Switch {
        /// An integer.
        selector: Value,
        /// Distinct values, zero-extended.
        cases: Vec<u128>,
        /// The default edge, then one for each case.
        edges: Vec<Edge>,
    },
    /// Leaves the function with its results.
    Return(Values),
    /// Stops the launch, with a message if one is known. Its site is the terminator's location.
    /// Nothing that the launch wrote can be read afterwards.
    Panic(Option<Name>),
    /// The program promises never to get here. A new block ends this way.
    #[default]
    Unreachable,
}

impl Terminator {
    /// The edges that leave the block.
    #[inline]
    pub fn edges(&self) -> &[Edge] {
        match self {
            Self::Jump(edge) => std::slice::from_ref(edge),
            Self::Branch(_, edges) => edges,
            Self::Switch { edges, .. } => edges,
            Self::Return(_) | Self::Panic(_) | Self::Unreachable => &[],
        }
    }

    /// The edges, to change.
    #[inline]
    pub fn edges_mut(&mut self) -> &mut [Edge] {
        match self {
            Self::Jump(edge) => std::slice::from_mut(edge),
            Self::Branch(_, edges) => edges,
            Self::Switch { edges, .. } => edges,
            Self::Return(_) | Self::Panic(_) | Self::Unreachable => &mut [],
        }
    }

    /// The condition, the selector or the results: every value used but the edges' arguments.
    #[inline]
    pub fn operands(&self) -> &[Value] {
        match self {
            Self::Branch(value, _) | Self::Switch { selector: value, .. } => std::slice::from_ref(value),
            Self::Return(values) => values,
            Self::Jump(_) | Self::Panic(_) | Self::Unreachable => &[],
        }
    }

    /// Every value used, the edges' arguments included.
    pub fn uses(&self) -> impl Iterator<Item = Value> {
        self.operands().iter().chain(self.edges().iter().flat_map(|edge| &edge.args)).copied()
    }

    /// Replaces every value used, the edges' arguments included, by what `map` gives for it.
    #[inline]
    pub fn map_uses(&mut self, mut map: impl FnMut(Value) -> Value) {
        match self {
            Self::Branch(value, _) | Self::Switch { selector: value, .. } => *value = map(*value),
            Self::Return(values) => values.iter_mut().for_each(|value| *value = map(*value)),
            Self::Jump(_) | Self::Panic(_) | Self::Unreachable => {}
        }
        for edge in self.edges_mut() {
            edge.args.iter_mut().for_each(|value| *value = map(*value));
        }
    }

    /// The index of the edge that a branch or a switch takes when its operand is `bits`.
    pub fn edge_taken(&self, bits: u128) -> usize {
        match self {
            Self::Branch(..) => usize::from(bits == 0),
            Self::Switch { cases, .. } => cases.iter().position(|&case| case == bits).map_or(0, |i| i + 1),
            _ => 0,
        }
    }
}
