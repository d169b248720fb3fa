//! Memory on the GPU, and host memory that the GPU can write.

use std::ffi::{CString, c_void};
use std::ptr;

use cust::function::Function;
use cust::memory::DeviceBuffer;

use super::driver::{Doing, NOT_FOUND};
use super::symbols::*;
use crate::{Error, panic};

/// Bytes on the device that outlive `'a`.
#[derive(Clone, Copy)]
pub(super) struct Region<'a> {
    pub(super) address: u64,
    pub(super) size_bytes: usize,
    owner: std::marker::PhantomData<&'a ()>,
}

impl<'a> Region<'a> {
    pub(super) fn of_buffer(buffer: &'a DeviceBuffer<u8>) -> Self {
        Self { address: buffer.as_device_ptr().as_raw(), size_bytes: buffer.len(), owner: <_>::default() }
    }

    /// A variable of the function's module, unless there is none or the driver's compiler dropped it.
    pub(super) fn of_variable(function: &Function<'a>, name: &str) -> Result<Option<Self>, Error> {
        let Ok(name) = CString::new(name) else { return Ok(None) };
        let (mut module, mut address, mut size_bytes) = (ptr::null_mut::<c_void>(), 0u64, 0usize);
        // SAFETY: the function is alive, the name ends in NUL, and each pointer is to the type that is stored.
        let code = unsafe {
            cuFuncGetModule((&raw mut module).cast(), function.to_raw().cast())
                .doing("find the kernel's module")?;
            cuModuleGetGlobal_v2(
                (&raw mut address).cast(),
                (&raw mut size_bytes).cast(),
                module,
                name.as_ptr().cast_mut().cast(),
            )
        };
        if code == NOT_FOUND {
            return Ok(None);
        }
        code.doing("find a module variable")
            .map(|()| Some(Self { address, size_bytes, owner: <_>::default() }))
    }

    pub(super) fn write(self, bytes: &[u8]) -> Result<(), Error> {
        assert!(bytes.len() <= self.size_bytes, "a copy stays inside its region");
        if bytes.is_empty() {
            return Ok(());
        }
        // SAFETY: both sides have that many bytes, and the host's have been read when the call returns.
        unsafe { cuMemcpyHtoD_v2(self.address, bytes.as_ptr().cast_mut().cast(), bytes.len()) }
            .doing("copy to the GPU")
    }

    pub(super) fn read(self, bytes: &mut [u8]) -> Result<(), Error> {
        assert!(bytes.len() <= self.size_bytes, "a copy stays inside its region");
        if bytes.is_empty() {
            return Ok(());
        }
        // SAFETY: both sides have that many bytes, and the copy is complete when the call returns.
        unsafe { cuMemcpyDtoH_v2(bytes.as_mut_ptr().cast(), self.address, bytes.len()) }
            .doing("copy from the GPU")
    }
}

/// A panic record in mapped host memory, which can still be read after a trap.
#[derive(Debug)]
pub(super) struct MappedRecord {
    host: *mut panic::Record,
    pub(super) device_address: u64,
}

// SAFETY: the host only reads the memory, which belongs to no thread.
unsafe impl Send for MappedRecord {}
// SAFETY: likewise.
unsafe impl Sync for MappedRecord {}

impl MappedRecord {
    pub(super) fn new() -> Result<Self, Error> {
        const CU_MEMHOSTALLOC_DEVICEMAP: u32 = 2;
        let mut host: *mut panic::Record = ptr::null_mut();
        // SAFETY: the driver stores a pointer to that many bytes, aligned for any type.
        unsafe {
            cuMemHostAlloc((&raw mut host).cast(), size_of::<panic::Record>(), CU_MEMHOSTALLOC_DEVICEMAP)
        }
        .doing("allocate mapped host memory")?;
        let mut record = Self { host, device_address: 0 };
        // SAFETY: the allocation has succeeded, and no kernel knows of it yet.
        unsafe {
            host.write_volatile([0; 4]);
            cuMemHostGetDevicePointer_v2((&raw mut record.device_address).cast(), host.cast(), 0)
                .doing("map host memory")?;
        }
        Ok(record)
    }

    pub(super) fn read(&self) -> panic::Record {
        // SAFETY: the memory is ours until we are dropped, and any bits are a valid record.
        unsafe { self.host.read_volatile() }
    }
}

impl Drop for MappedRecord {
    fn drop(&mut self) {
        // SAFETY: it came from `cuMemHostAlloc`. After a trap this fails, and the context keeps the memory.
        unsafe { cuMemFreeHost(self.host.cast()) };
    }
}
