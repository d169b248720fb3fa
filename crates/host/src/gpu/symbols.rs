//! The driver's functions: all that cust calls, and the few more that this crate does.
//!
//! cust expects the linker to supply these from `libcuda`, and a program linked that way cannot start
//! without a driver. Defined here, they satisfy the linker, and each passes its call on to the driver
//! if there is one. Only the width of an argument matters for that.

use std::ffi::c_void;
use std::sync::OnceLock;

use super::driver;

type Ptr = *mut c_void;

macro_rules! forward {
    ($($name:ident($($arg:ident: $ty:ty),*))*) => {$(
        #[unsafe(no_mangle)]
        pub(super) unsafe extern "C" fn $name($($arg: $ty),*) -> u32 {
            type Function = unsafe extern "C" fn($($ty),*) -> u32;
            static REAL: OnceLock<Result<Function, u32>> = OnceLock::new();
            // SAFETY: this is the signature that the driver API gives the symbol.
            let real = REAL.get_or_init(|| unsafe { driver::find(stringify!($name)) });
            // SAFETY: the caller has made this very call.
            driver::note(real.map_or_else(|code| code, |real| unsafe { real($($arg),*) }))
        }
    )*};
}

forward! {
    cuArray3DCreate_v2(a: Ptr, b: Ptr)
    cuArray3DGetDescriptor_v2(a: Ptr, b: Ptr)
    cuArrayDestroy(a: Ptr)
    cuCtxCreate_v2(a: Ptr, b: u32, c: i32)
    cuCtxDestroy_v2(a: Ptr)
    cuCtxGetApiVersion(a: Ptr, b: Ptr)
    cuCtxGetCacheConfig(a: Ptr)
    cuCtxGetCurrent(a: Ptr)
    cuCtxGetDevice(a: Ptr)
    cuCtxGetFlags(a: Ptr)
    cuCtxGetLimit(a: Ptr, b: u32)
    cuCtxGetSharedMemConfig(a: Ptr)
    cuCtxGetStreamPriorityRange(a: Ptr, b: Ptr)
    cuCtxPopCurrent_v2(a: Ptr)
    cuCtxPushCurrent_v2(a: Ptr)
    cuCtxSetCacheConfig(a: u32)
    cuCtxSetCurrent(a: Ptr)
    cuCtxSetLimit(a: u32, b: usize)
    cuCtxSetSharedMemConfig(a: u32)
    cuCtxSynchronize()
    cuDestroyExternalMemory(a: Ptr)
    cuDeviceGet(a: Ptr, b: i32)
    cuDeviceGetAttribute(a: Ptr, b: u32, c: i32)
    cuDeviceGetCount(a: Ptr)
    cuDeviceGetName(a: Ptr, b: i32, c: i32)
    cuDevicePrimaryCtxRelease_v2(a: i32)
    cuDevicePrimaryCtxReset_v2(a: i32)
    cuDevicePrimaryCtxRetain(a: Ptr, b: i32)
    cuDevicePrimaryCtxSetFlags_v2(a: i32, b: u32)
    cuDeviceTotalMem_v2(a: Ptr, b: i32)
    cuDriverGetVersion(a: Ptr)
    cuEventCreate(a: Ptr, b: u32)
    cuEventDestroy_v2(a: Ptr)
    cuEventElapsedTime(a: Ptr, b: Ptr, c: Ptr)
    cuEventQuery(a: Ptr)
    cuEventRecord(a: Ptr, b: Ptr)
    cuEventSynchronize(a: Ptr)
    cuExternalMemoryGetMappedBuffer(a: Ptr, b: Ptr, c: Ptr)
    cuFuncGetAttribute(a: Ptr, b: u32, c: Ptr)
    cuFuncGetModule(a: Ptr, b: Ptr)
    cuFuncGetParamInfo(a: Ptr, b: usize, c: Ptr, d: Ptr)
    cuFuncSetAttribute(a: Ptr, b: u32, c: i32)
    cuFuncSetCacheConfig(a: Ptr, b: u32)
    cuFuncSetSharedMemConfig(a: Ptr, b: u32)
    cuGetErrorName(a: u32, b: Ptr)
    cuGetErrorString(a: u32, b: Ptr)
    cuGraphAddKernelNode(a: Ptr, b: Ptr, c: Ptr, d: usize, e: Ptr)
    cuGraphCreate(a: Ptr, b: u32)
    cuGraphDebugDotPrint(a: Ptr, b: Ptr, c: u32)
    cuGraphDestroy(a: Ptr)
    cuGraphGetEdges(a: Ptr, b: Ptr, c: Ptr, d: Ptr)
    cuGraphGetNodes(a: Ptr, b: Ptr, c: Ptr)
    cuGraphKernelNodeGetParams(a: Ptr, b: Ptr)
    cuGraphNodeGetType(a: Ptr, b: Ptr)
    cuImportExternalMemory(a: Ptr, b: Ptr)
    cuInit(a: u32)
    cuLaunchHostFunc(a: Ptr, b: Ptr, c: Ptr)
    cuLaunchKernel(a: Ptr, b: u32, c: u32, d: u32, e: u32, f: u32, g: u32, h: u32, i: Ptr, j: Ptr, k: Ptr)
    cuLinkAddData_v2(a: Ptr, b: u32, c: Ptr, d: usize, e: Ptr, f: u32, g: Ptr, h: Ptr)
    cuLinkComplete(a: Ptr, b: Ptr, c: Ptr)
    cuLinkCreate_v2(a: u32, b: Ptr, c: Ptr, d: Ptr)
    cuLinkDestroy(a: Ptr)
    cuMemAdvise(a: u64, b: usize, c: u32, d: i32)
    cuMemAllocAsync(a: Ptr, b: usize, c: Ptr)
    cuMemAllocHost_v2(a: Ptr, b: usize)
    cuMemAllocManaged(a: Ptr, b: usize, c: u32)
    cuMemAlloc_v2(a: Ptr, b: usize)
    cuMemFreeAsync(a: u64, b: Ptr)
    cuMemFreeHost(a: Ptr)
    cuMemFree_v2(a: u64)
    cuMemGetInfo_v2(a: Ptr, b: Ptr)
    cuMemHostAlloc(a: Ptr, b: usize, c: u32)
    cuMemHostGetDevicePointer_v2(a: Ptr, b: Ptr, c: u32)
    cuMemPrefetchAsync(a: u64, b: usize, c: i32, d: Ptr)
    cuMemcpy2D_v2(a: Ptr)
    cuMemcpyAtoH_v2(a: Ptr, b: Ptr, c: usize, d: usize)
    cuMemcpyDtoDAsync_v2(a: u64, b: u64, c: usize, d: Ptr)
    cuMemcpyDtoD_v2(a: u64, b: u64, c: usize)
    cuMemcpyDtoHAsync_v2(a: Ptr, b: u64, c: usize, d: Ptr)
    cuMemcpyDtoH_v2(a: Ptr, b: u64, c: usize)
    cuMemcpyHtoA_v2(a: Ptr, b: usize, c: Ptr, d: usize)
    cuMemcpyHtoDAsync_v2(a: u64, b: Ptr, c: usize, d: Ptr)
    cuMemcpyHtoD_v2(a: u64, b: Ptr, c: usize)
    cuMemsetD16Async(a: u64, b: u16, c: usize, d: Ptr)
    cuMemsetD16_v2(a: u64, b: u16, c: usize)
    cuMemsetD32Async(a: u64, b: u32, c: usize, d: Ptr)
    cuMemsetD32_v2(a: u64, b: u32, c: usize)
    cuMemsetD8Async(a: u64, b: u8, c: usize, d: Ptr)
    cuMemsetD8_v2(a: u64, b: u8, c: usize)
    cuModuleGetFunction(a: Ptr, b: Ptr, c: Ptr)
    cuModuleGetGlobal_v2(a: Ptr, b: Ptr, c: Ptr, d: Ptr)
    cuModuleLoad(a: Ptr, b: Ptr)
    cuModuleLoadData(a: Ptr, b: Ptr)
    cuModuleLoadDataEx(a: Ptr, b: Ptr, c: u32, d: Ptr, e: Ptr)
    cuModuleUnload(a: Ptr)
    cuOccupancyAvailableDynamicSMemPerBlock(a: Ptr, b: Ptr, c: i32, d: i32)
    cuOccupancyMaxActiveBlocksPerMultiprocessor(a: Ptr, b: Ptr, c: i32, d: usize)
    cuOccupancyMaxPotentialBlockSize(a: Ptr, b: Ptr, c: Ptr, d: Ptr, e: usize, f: i32)
    cuStreamCreateWithPriority(a: Ptr, b: u32, c: i32)
    cuStreamDestroy_v2(a: Ptr)
    cuStreamGetFlags(a: Ptr, b: Ptr)
    cuStreamGetPriority(a: Ptr, b: Ptr)
    cuStreamSynchronize(a: Ptr)
    cuStreamWaitEvent(a: Ptr, b: Ptr, c: u32)
    cuSurfObjectCreate(a: Ptr, b: Ptr)
    cuSurfObjectDestroy(a: u64)
    cuSurfObjectGetResourceDesc(a: Ptr, b: u64)
    cuTexObjectCreate(a: Ptr, b: Ptr, c: Ptr, d: Ptr)
    cuTexObjectDestroy(a: u64)
    cuTexObjectGetResourceDesc(a: Ptr, b: u64)
    cuTexObjectGetResourceViewDesc(a: Ptr, b: u64)
}
