//! An array that only ever holds one set of constants is one table for all threads, in global memory.

use warpsmith_ir::analysis::SlotUses;
use warpsmith_ir::{Function, GlobalData, Op, Slot};

use crate::indexed::IndexedAccesses;

/// The table that can stand for the slot: every write is a constant at a constant offset, and those that overlap
/// agree. A read before the write would have been undefined, so it may as well see it.
pub(super) fn as_table(
    func: &Function,
    uses: &SlotUses,
    indexed: &IndexedAccesses,
    slot: Slot,
) -> Option<GlobalData> {
    if indexed.of(slot)?.iter().any(|access| access.writes) {
        return None;
    }
    let data = func.slot(slot);
    let mut bytes: Vec<Option<u8>> = Vec::new();
    for access in uses.accesses(slot).iter().filter(|access| access.operand == 0) {
        let written = || func.as_const(func.args(access.inst)[1]).map(u128::to_le_bytes);
        let (pattern, period) = match func.op(access.inst) {
            Op::Load(_) => continue,
            Op::Store(_) => (written()?, 16),
            Op::MemSet(_) => (written()?, 1),
            _ => return None,
        };
        let (start, end) = (access.offset as usize, (access.offset + access.size_bytes) as usize);
        bytes.resize(bytes.len().max(end), None);
        for (byte, &new) in bytes[start..end].iter_mut().zip(pattern[..period].iter().cycle()) {
            (*byte.get_or_insert(new) == new).then_some(())?;
        }
    }
    let mut table = GlobalData::new("table", data.size_bytes.into(), data.align);
    (table.constant, table.bytes) = (true, bytes.into_iter().map(Option::unwrap_or_default).collect());
    Some(table)
}
