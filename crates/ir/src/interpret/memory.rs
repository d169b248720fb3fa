//! The interpreter's memory: separate objects, with every access checked.

use super::Fault;
use crate::Align;

/// An address is an object's number, from 1, above a 32-bit offset.
const OFFSET_BITS: u32 = 32;

/// All objects together may take this much.
const MAX_BYTES: u64 = 1 << 30;

#[derive(Debug, Default)]
pub(super) struct Memory {
    objects: Vec<Vec<u8>>,
    free: Vec<usize>,
    used_bytes: u64,
}

impl Memory {
    pub(super) fn allocate(&mut self, size_bytes: u64, fill: u8) -> Result<u64, Fault> {
        let total = self.used_bytes.checked_add(size_bytes).filter(|&total| total <= MAX_BYTES);
        self.used_bytes = total.ok_or(Fault::Limit("memory"))?;
        let index = self.free.pop().unwrap_or_else(|| {
            self.objects.push(Vec::new());
            self.objects.len() - 1
        });
        self.objects[index].resize(size_bytes as usize, fill);
        Ok((index as u64 + 1) << OFFSET_BITS)
    }

    /// Frees the object that starts at `address`.
    pub(super) fn release(&mut self, address: u64) {
        let index = (address >> OFFSET_BITS) as usize - 1;
        self.used_bytes -= self.objects[index].len() as u64;
        self.objects[index].clear();
        self.free.push(index);
    }

    pub(super) fn bytes(&mut self, address: u64, size_bytes: u64, align: Align) -> Result<&mut [u8], Fault> {
        if size_bytes == 0 {
            return Ok(&mut []);
        }
        if !address.is_multiple_of(align.bytes().into()) {
            return Err(Fault::Misaligned(address));
        }
        let object = self.objects.get_mut(((address >> OFFSET_BITS) as usize).wrapping_sub(1));
        let bytes = object
            .and_then(|object| object.get_mut(address as u32 as usize..)?.get_mut(..size_bytes as usize));
        bytes.ok_or(Fault::OutOfBounds(address))
    }

    pub(super) fn load(&mut self, address: u64, size_bytes: u32, align: Align) -> Result<u128, Fault> {
        let mut bytes = [0; 16];
        bytes[..size_bytes as usize].copy_from_slice(self.bytes(address, size_bytes.into(), align)?);
        Ok(u128::from_le_bytes(bytes))
    }

    pub(super) fn store(
        &mut self,
        address: u64,
        size_bytes: u32,
        align: Align,
        bits: u128,
    ) -> Result<(), Fault> {
        self.bytes(address, size_bytes.into(), align)?
            .copy_from_slice(&bits.to_le_bytes()[..size_bytes as usize]);
        Ok(())
    }
}
