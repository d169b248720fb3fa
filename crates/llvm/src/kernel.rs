//! The ways to mark a kernel apart from its calling convention: `!nvvm.annotations`, and the descriptors
//! that `#[kernel]` writes (the device crate's `abi` module defines them).

use crate::cursor::{Cursor, line_end};
use crate::error::Result;
use crate::linker::{Reader, SymbolId};
use crate::signature::{Signature, thread_bound};
use crate::types::TypeId;
use rustc_hash::FxHashMap;
use warpsmith_ir::Align;

pub(crate) const ENTRY_PREFIX: &[u8] = b"warpsmith.entry.";
const DESCRIPTOR_PREFIX: &[u8] = b"warpsmith.kernel.";
/// Statics that the host can read and write, in global and in constant memory.
const STATIC_PREFIX: &[u8] = b"warpsmith.static.";
pub(crate) const CONSTANT_PREFIX: &[u8] = b"warpsmith.constant.";

/// The name by which the host finds a kernel or a static that `warpsmith-device` has marked for it.
#[inline]
pub(crate) fn host_name(symbol: &[u8]) -> Option<&[u8]> {
    symbol.starts_with(b"warpsmith.").then_some(())?;
    [ENTRY_PREFIX, STATIC_PREFIX, CONSTANT_PREFIX].into_iter().find_map(|prefix| symbol.strip_prefix(prefix))
}

/// What `!nvvm.annotations` says of one function.
#[derive(Clone, Copy, Default)]
pub(crate) struct Annotation {
    pub(crate) is_kernel: bool,
    /// The bound on each of a block's dimensions.
    bounds: [Option<u64>; 3],
    min_blocks: Option<u64>,
    max_registers: Option<u64>,
}

impl<'a> Reader<'a> {
    pub(crate) fn parse_annotations(&self, unit: usize) -> Result<FxHashMap<&'a [u8], Annotation>> {
        let mut annotations = FxHashMap::<_, Annotation>::default();
        let Some(&position) = self.units[unit].index.named_metadata.get(&b"nvvm.annotations"[..]) else {
            return Ok(annotations);
        };
        for node in self.metadata_list(Cursor::new(self.units[unit].source.text, position, unit)) {
            let Some(mut cursor) = self.metadata_cursor(unit, node) else { continue };
            let line = &cursor.text[cursor.position..line_end(cursor.text, cursor.position)];
            let Some(distance) = memchr::memchr(b'@', line) else { continue };
            cursor.position += distance;
            let annotation = annotations.entry(cursor.name(b'@')?).or_default();
            while cursor.eat(b',') {
                cursor.expect(b'!')?;
                let key = cursor.string()?;
                cursor.expect(b',')?;
                let value = if cursor.eat_word("i32") { cursor.number().ok() } else { None };
                cursor.skip_item()?;
                match key {
                    b"kernel" => annotation.is_kernel = value == Some(1),
                    b"minctasm" => annotation.min_blocks = value,
                    b"maxnreg" => annotation.max_registers = value,
                    [name @ .., axis @ b'x'..=b'z'] if name == b"maxntid" || name == b"reqntid" => {
                        annotation.bounds[usize::from(axis - b'x')] = value;
                    }
                    _ => {}
                }
            }
        }
        Ok(annotations)
    }

    /// Adds to a function's signature what is said of it elsewhere in its module.
    pub(crate) fn apply_kernel_marks(&mut self, id: SymbolId, signature: &mut Signature) -> Result<()> {
        let (name, at) = (self.symbol(id).name, self.cursor_at(id));
        if let Some(kernel_name) = name.strip_prefix(ENTRY_PREFIX) {
            let descriptor =
                self.units[id.unit].index.symbol_by_name.get(&[DESCRIPTOR_PREFIX, kernel_name].concat()[..]);
            let descriptor = *descriptor.ok_or_else(|| at.error("this kernel has no descriptor"))?;
            let mut descriptor = self.parse_global(SymbolId { unit: id.unit, index: descriptor })?;
            descriptor.bytes.resize(descriptor.size_bytes.min(1 << 20) as usize, 0);
            let words: Vec<u64> =
                descriptor.bytes.as_chunks().0.iter().copied().map(u64::from_le_bytes).collect();
            return apply_descriptor(&words, signature).ok_or_else(|| {
                at.error(
                    "this kernel's descriptor does not fit it; use the warpsmith-device of this warpsmith",
                )
            });
        }
        if let Some(annotation) = self.units[id.unit].annotations.get(name) {
            signature.attributes.kernel |= annotation.is_kernel;
            signature.attributes.limit_registers(annotation.min_blocks, annotation.max_registers);
            if annotation.bounds.iter().any(Option::is_some) {
                let threads =
                    annotation.bounds.iter().flatten().try_fold(1_u64, |total, &n| total.checked_mul(n));
                signature.attributes.max_threads = Some(thread_bound(threads, &at)?);
            }
        }
        Ok(())
    }
}

fn apply_descriptor(words: &[u64], signature: &mut Signature) -> Option<()> {
    let &[version, max_threads @ 0..=1024, fast_math, ref rest @ ..] = words else {
        return None;
    };
    let layouts = match (version, rest) {
        (1, layouts) => layouts,
        (2, &[min_blocks, max_registers, ref layouts @ ..]) => {
            signature.attributes.limit_registers(Some(min_blocks), Some(max_registers));
            layouts
        }
        _ => return None,
    };
    signature.attributes.kernel = true;
    signature.attributes.max_threads = (max_threads > 0).then_some(max_threads as u32);
    signature.attributes.fast_math = fast_math != 0;
    let mut parameters = signature.parameters.iter_mut();
    for &[is_indirect, size_bytes, align] in layouts.as_chunks().0 {
        let parameter = parameters.next().filter(|parameter| parameter.ty.scalar().is_some())?;
        if is_indirect != 0 {
            (parameter.ty == TypeId::PTR).then_some(())?;
            parameter.by_value_bytes = Some(size_bytes.try_into().ok()?);
            parameter.promises.align = Align::new(align)?;
        } else if size_bytes == 16 {
            // A slice's length.
            parameters.next()?;
        }
    }
    parameters.next().is_none().then_some(())
}
