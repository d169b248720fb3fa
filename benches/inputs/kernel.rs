//! The workload as a kernel.

mod workload;

use warpsmith_device::{kernel, thread};

/// # Safety
/// Both buffers have an element for each thread.
#[kernel(max_threads = 128)]
pub unsafe fn entry(words: *const [u32; 64], out: *mut [u32; 16]) {
    let index = thread::global_index();
    // SAFETY: the elements exist, and no other thread has this index.
    unsafe { workload::summarise(&*words.add(index), &mut *out.add(index)) }
}
