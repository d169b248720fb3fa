//! Counts the uses of each node. One that nothing live reads is dead, cycles through parameters included.

use crate::machine::{Code, End, Label, Node, Nodes, Op};

/// Also drops the blocks that folded branches have cut off.
pub(super) fn count_uses(code: &mut Code) {
    // The edges into each block are a list: the source, the edge's index, and the next entry.
    const NO_EDGE: u32 = u32::MAX;
    let mut last_edge = vec![NO_EDGE; code.blocks.len()];
    let mut edges: Vec<(Label, u32, u32)> = Vec::with_capacity(2 * code.order.len());
    let mut unvisited = vec![Label(0)];
    while let Some(label) = unvisited.pop() {
        for (index, jump) in (0..).zip(code.block(label).end.jumps()) {
            let next = std::mem::replace(&mut last_edge[jump.target.index()], edges.len() as u32);
            edges.push((label, index, next));
            if next == NO_EDGE {
                unvisited.push(jump.target);
            }
        }
    }
    code.order.retain(|label| label.0 == 0 || last_edge[label.index()] != NO_EDGE);

    let mut read: Vec<Node> = Vec::new();
    for &label in &code.order {
        read.extend(code.body(label).flat_map(|node| code[node].inputs()));
        read.extend(End::operands(&code.block(label).end));
    }
    while let Some(node) = read.pop() {
        let data = &mut code.nodes[node.index()];
        let was_live = data.is_live();
        data.uses += 1;
        if was_live {
            continue;
        }
        read.extend(data.inputs());
        if data.op == Op::Param {
            let position = node.0 - code.blocks[data.block.index()].params.start;
            let mut next = last_edge[data.block.index()];
            while next != NO_EDGE {
                let (from, index);
                (from, index, next) = edges[next as usize];
                read.push(code.blocks[from.index()].end.jumps()[index as usize].args[position as usize]);
            }
        }
    }
}

/// An address that every user names by its symbol needs no register.
pub(super) fn release_symbols(code: &mut Code) {
    let live = code.order.iter().flat_map(|&label| code.body(label));
    let named: Vec<Node> =
        live.filter(|&node| code.symbolic_base(node).is_some()).map(|node| code[node].operands[0]).collect();
    named.into_iter().for_each(|address| code[address].uses -= 1);
}

/// Makes a live node another operation with the same result, and keeps the counts right.
pub(super) fn rewrite(code: &mut Code, node: Node, op: Op, inputs: &[Node]) {
    inputs.iter().for_each(|&input| code[input].uses += 1);
    code[node].op = op;
    let mut released = std::mem::replace(&mut code[node].operands, Nodes::from_slice(inputs));
    while let Some(input) = released.pop() {
        code[input].uses -= 1;
        if !code[input].is_live() {
            released.extend_from_slice(code[input].inputs());
        }
    }
}
