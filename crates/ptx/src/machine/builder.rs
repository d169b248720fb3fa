//! Appends machine instructions, and reuses an equal one that dominates.
//!
//! Lowering asks for whatever it needs, an extension or half a register, every time that it needs it. The builder
//! makes that cheap: `simplify` folds what known bits allow, equal nodes are shared, and dead ones are dropped later.

use rustc_hash::FxHashMap;
use warpsmith_ir::analysis::DominatorTree;
use warpsmith_ir::{self as ir, Loc};

use super::{Bits, Block, Class, Code, End, Label, Node, Nodes, Op};

pub(crate) struct Builder<'a> {
    pub(crate) code: Code,
    /// The location that new instructions get.
    pub(crate) loc: Loc,
    /// The current block can only panic. It makes its comparisons again, since sharing one with the code that goes on
    /// would hold a predicate there and keep it from being fused.
    pub(crate) is_doomed: bool,
    tree: &'a DominatorTree,
    current: Label,
    /// The IR block being lowered.
    scope: ir::Block,
    /// The current block does not dominate the rest of `scope`, so its nodes are not offered for reuse.
    in_side_block: bool,
    constants: FxHashMap<(Class, u64), Node>,
    computed: FxHashMap<(Op, Class, [Node; 3]), (Node, ir::Block)>,
}

impl<'a> Builder<'a> {
    pub(crate) fn new(tree: &'a DominatorTree, expected_nodes: usize) -> Self {
        let mut code = Code::default();
        code.nodes.reserve(expected_nodes + expected_nodes / 2);
        code.schedule.reserve(expected_nodes);
        Self {
            code,
            loc: Loc::NONE,
            is_doomed: false,
            tree,
            current: Label(0),
            scope: ir::Block::ENTRY,
            in_side_block: false,
            constants: FxHashMap::with_capacity_and_hasher(expected_nodes.min(64), Default::default()),
            computed: FxHashMap::with_capacity_and_hasher(expected_nodes, Default::default()),
        }
    }

    /// Makes a block with parameters of these classes.
    pub(crate) fn create_block(&mut self, params: impl IntoIterator<Item = Class>) -> Label {
        let label = Label(self.code.blocks.len() as u32);
        let first = self.code.nodes.len() as u32;
        for class in params {
            self.code.push(Op::Param, class, &[], label, Loc::NONE);
        }
        let params = first..self.code.nodes.len() as u32;
        self.code.blocks.push(Block {
            params,
            body: 0..0,
            end: End::Trap,
            end_loc: Loc::NONE,
            stays_rolled: false,
        });
        label
    }

    pub(crate) fn param(&self, label: Label, index: u32) -> Node {
        Node(self.code.block(label).params.start + index)
    }

    /// Starts the code of an IR block.
    pub(crate) fn begin_scope(&mut self, block: ir::Block) {
        self.scope = block;
        self.begin(Label(block.as_u32()));
    }

    /// Starts a block that dominates what remains of the IR block.
    pub(crate) fn begin(&mut self, label: Label) {
        (self.current, self.in_side_block) = (label, false);
        self.code.order.push(label);
        self.code.blocks[label.index()].body.start = self.code.schedule.len() as u32;
    }

    /// Starts a block that may be skipped.
    pub(crate) fn begin_side(&mut self, label: Label) {
        self.begin(label);
        self.in_side_block = true;
    }

    pub(crate) fn end(&mut self, end: End) {
        let block = &mut self.code.blocks[self.current.index()];
        (block.body.end, block.end, block.end_loc) = (self.code.schedule.len() as u32, end, self.loc);
    }

    pub(crate) fn is_in_current_block(&self, node: Node) -> bool {
        self.code[node].block == self.current
    }

    pub(crate) fn class(&self, node: Node) -> Class {
        self.code[node].class
    }

    pub(crate) fn bits(&self, node: Node) -> Bits {
        self.code[node].bits
    }

    /// The constant with these bits; those above the register are dropped.
    pub(crate) fn constant(&mut self, class: Class, bits: u64) -> Node {
        let bits = bits & class.mask();
        *self.constants.entry((class, bits)).or_insert_with(|| self.code.push_constant(class, bits))
    }

    pub(crate) fn word(&mut self, bits: u32) -> Node {
        self.constant(Class::B32, bits.into())
    }

    /// A constant of the same class as `like`.
    pub(crate) fn like(&mut self, like: Node, bits: u64) -> Node {
        self.constant(self.class(like), bits)
    }

    /// An operation with no effect and at most three inputs, just as it is given.
    pub(crate) fn pure(&mut self, op: Op, class: Class, inputs: &[Node]) -> Node {
        let bits = Bits::of(&self.code, op, class, inputs);
        if bits.possible == 0 {
            return self.constant(class, 0);
        }
        if self.is_doomed && matches!(op, Op::Compare(_)) {
            return self.emit(op, class, inputs);
        }
        let mut key = [Node::NONE; 3];
        key[..inputs.len()].copy_from_slice(inputs);
        let entry = self.computed.entry((op, class, key)).or_insert((Node::NONE, self.scope));
        if entry.0 != Node::NONE && self.tree.dominates(entry.1, self.scope) {
            return entry.0;
        }
        let node = self.code.push(op, class, inputs, self.current, self.loc);
        self.code[node].bits = bits;
        self.code.schedule.push(node);
        if !self.in_side_block {
            *entry = (node, self.scope);
        }
        node
    }

    /// The node itself, or a register that holds it if it is a constant.
    pub(crate) fn materialise(&mut self, node: Node) -> Node {
        if self.code[node].op == Op::Const { self.emit(Op::Copy, self.class(node), &[node]) } else { node }
    }

    /// An operation that is never shared.
    pub(crate) fn emit(&mut self, op: Op, class: Class, inputs: &[Node]) -> Node {
        let node = self.code.push(op, class, inputs, self.current, self.loc);
        if let Op::Load(_) = op {
            self.code[node].bits = Bits::of(&self.code, op, class, &[]);
        }
        self.code.schedule.push(node);
        node
    }

    /// An operation with any number of results.
    pub(crate) fn emit_with_outputs(&mut self, op: Op, inputs: &[Node], outputs: &[Class]) -> Nodes {
        let node = self.emit(op, Class::Void, inputs);
        let (block, loc) = (self.current, self.loc);
        let outputs: Nodes =
            outputs.iter().map(|&class| self.code.push(Op::Output, class, &[node], block, loc)).collect();
        self.code[node].operands.extend_from_slice(&outputs);
        self.code[node].output_count = outputs.len() as u32;
        outputs
    }

    /// PTX text that names its outputs, and then its inputs, as `$0`, `$1` and so on.
    pub(crate) fn template(
        &mut self,
        text: impl Into<String>,
        must_stay: bool,
        inputs: &[Node],
        outputs: &[Class],
    ) -> Nodes {
        let index = self.code.templates.len() as u32;
        self.code.templates.push(text.into());
        self.emit_with_outputs(Op::Template { index, must_stay }, inputs, outputs)
    }

    /// Records that a new node has no bit outside `possible`, for a reason that its inputs' bits do not show.
    pub(crate) fn promise(&mut self, node: Node, possible: u64) -> Node {
        let data = &mut self.code[node];
        if data.op != Op::Const {
            let narrowed = Bits::within(data.class, data.bits.possible & possible);
            data.bits = Bits { signed_width: narrowed.signed_width.min(data.bits.signed_width), ..narrowed };
        }
        node
    }
}
