//! Host memory that a GPU can copy while the host goes on.

use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;

use warpsmith_device::DeviceCopy;

use crate::buffer::size_in_bytes;
use crate::{Device, Error};

/// A slice in page-locked host memory. Copies to and from it are faster, and only they overlap with other work.
#[derive(Debug)]
pub struct Pinned<T> {
    device: Device,
    elements: NonNull<[T]>,
}

// SAFETY: it owns its elements, as a `Box` does.
unsafe impl<T: Send> Send for Pinned<T> {}
// SAFETY: likewise.
unsafe impl<T: Sync> Sync for Pinned<T> {}

impl Device {
    /// `len` copies of `value` in page-locked host memory.
    pub fn pinned<T: DeviceCopy>(&self, value: T, len: usize) -> Result<Pinned<T>, Error> {
        let start = self.backend().allocate_pinned(size_in_bytes::<T>(len)?)?.cast::<T>();
        assert!(start.is_aligned(), "the driver aligns host memory for any type that a buffer can hold");
        // SAFETY: there is room for that many.
        (0..len).for_each(|index| unsafe { start.add(index).write(value) });
        Ok(Pinned { device: self.clone(), elements: NonNull::slice_from_raw_parts(start, len) })
    }
}

impl<T> Deref for Pinned<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        // SAFETY: the elements are ours, and all have been written.
        unsafe { self.elements.as_ref() }
    }
}

impl<T> DerefMut for Pinned<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: the elements are ours, and all have been written.
        unsafe { self.elements.as_mut() }
    }
}

impl<T> Drop for Pinned<T> {
    fn drop(&mut self) {
        // SAFETY: it was allocated so, and a copy under way would still borrow it.
        unsafe {
            self.device.backend().free_pinned(self.elements.cast(), self.elements.len() * size_of::<T>())
        }
    }
}
