//! Statics that the host sets.

use crate::{AnyBits, DeviceCopy};
use core::cell::UnsafeCell;
use core::ops::Deref;

/// The contents of a [`global`](crate::global) static that kernels only read, and the host may replace
/// between launches.
#[derive(Debug)]
#[repr(transparent)]
pub struct Uniform<T>(UnsafeCell<T>);

// SAFETY: nothing here changes the value, and the host does so only while no kernel of the module runs.
unsafe impl<T: Sync> Sync for Uniform<T> {}

impl<T: DeviceCopy> Uniform<T> {
    /// The value until the host writes another.
    pub const fn new(value: T) -> Self {
        Self(UnsafeCell::new(value))
    }

    /// The value.
    #[inline(always)]
    pub fn get(&self) -> T {
        // SAFETY: it does not change during a launch.
        unsafe { *self.0.get() }
    }
}

/// Lends a table in place. A reference into an enum could outlast its variant, so those have only `get`.
impl<T: AnyBits> Deref for Uniform<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        // SAFETY: it does not change during a launch.
        unsafe { &*self.0.get() }
    }
}
