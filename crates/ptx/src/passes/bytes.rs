//! Turns shifts, masks and ors that only move whole bytes of at most two words into one `prmt`.

use super::uses::rewrite;
use crate::machine::{Class, Code, Node, Op, Sign};

/// Where each byte of a word comes from: a node and one of its bytes, or `None` for zero.
type Shuffle = [Option<(Node, u32)>; 4];

/// Rewrites `node` if that makes one of its inputs dead. Inputs come first, so a tree collapses step by step.
pub(super) fn combine_bytes(code: &mut Code, node: Node) {
    if code[node].class != Class::B32 {
        return;
    }
    let owns = |input: Node| code[input].uses == 1 && code[input].block == code[node].block;
    for expand in [[true, true], [true, false], [false, true]] {
        let mut saves = false;
        let shuffle = describe(code, node, |index, input| {
            let inner =
                (expand[index] && owns(input)).then(|| describe(code, input, |_, leaf| itself(code, leaf)));
            saves |= inner.flatten().is_some();
            inner.flatten().unwrap_or_else(|| itself(code, input))
        });
        let Some(shuffle) = shuffle.filter(|_| saves) else { continue };
        if let Some((sources, selector)) = as_prmt(code, shuffle) {
            let [first, second] =
                sources.map(|source| source.unwrap_or_else(|| code.push_constant(Class::B32, 0)));
            let selector = code.push_constant(Class::B32, selector.into());
            return rewrite(code, node, Op::Prmt, &[first, second, selector]);
        }
    }
}

fn itself(code: &Code, node: Node) -> Shuffle {
    [0, 1, 2, 3].map(|byte| (code[node].bits.possible >> (8 * byte) & 0xff != 0).then_some((node, byte)))
}

/// The node's bytes, given those of its first and second input.
fn describe(code: &Code, node: Node, mut bytes_of: impl FnMut(usize, Node) -> Shuffle) -> Option<Shuffle> {
    let data = &code[node];
    let mut input = |index: usize| bytes_of(index, data.operands[index]);
    let whole_bytes =
        || code.as_const(data.operands[1]).filter(|bits| bits % 8 == 0).map(|bits| bits as usize / 8);
    let mut shuffle = [None; 4];
    match data.op {
        Op::Shl => {
            let by = whole_bytes()?;
            shuffle[by..].copy_from_slice(&input(0)[..4 - by]);
        }
        Op::Shr(Sign::Unsigned) => {
            let by = whole_bytes()?;
            shuffle[..4 - by].copy_from_slice(&input(0)[by..]);
        }
        Op::And => {
            let mask = (code.as_const(data.operands[1])? as u32).to_le_bytes();
            if mask.iter().any(|byte| !matches!(byte, 0 | 0xff)) {
                return None;
            }
            let bytes = input(0);
            shuffle = [0, 1, 2, 3].map(|index| bytes[index].filter(|_| mask[index] != 0));
        }
        Op::Or => {
            let (first, second) = (input(0), input(1));
            if (0..4).any(|index| first[index].is_some() && second[index].is_some()) {
                return None;
            }
            shuffle = [0, 1, 2, 3].map(|index| first[index].or(second[index]));
        }
        Op::Prmt => {
            let (selector, both) = (code.as_const(data.operands[2])?, [input(0), input(1)]);
            shuffle = [0, 4, 8, 12].map(|place| both.as_flattened()[(selector >> place & 7) as usize]);
        }
        _ => return None,
    }
    Some(shuffle)
}

/// The two words and the selector. A missing word is zero.
fn as_prmt(code: &Code, shuffle: Shuffle) -> Option<([Option<Node>; 2], u32)> {
    let mut sources = [None; 2];
    for (node, _) in shuffle.into_iter().flatten() {
        *sources.iter_mut().find(|source| source.is_none_or(|source| source == node))? = Some(node);
    }
    let bytes = sources.map(|source| source.map_or([None; 4], |source| itself(code, source)));
    let mut selector = 0;
    for (place, wanted) in (0..).step_by(4).zip(shuffle) {
        selector |= (bytes.as_flattened().iter().position(|&byte| byte == wanted)? as u32) << place;
    }
    Some((sources, selector))
}
