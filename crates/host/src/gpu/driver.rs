//! Opens the CUDA driver at run time, and puts its error codes into words.

use std::cell::Cell;
use std::ffi::{CStr, c_char, c_void};
use std::ptr;
use std::sync::LazyLock;

use libloading::Library;

use super::symbols;
use crate::Error;

const FILE_NAME: &str = if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" };

pub(super) const SUCCESS: u32 = 0;
pub(super) const INVALID_VALUE: u32 = 1;
const NO_DEVICE: u32 = 100;
pub(super) const NOT_FOUND: u32 = 500;
pub(super) const NOT_READY: u32 = 600;
const NOT_SUPPORTED: u32 = 801;
const UNKNOWN: u32 = 999;

/// Never unloaded, so pointers to its functions stay valid.
static LIBRARY: LazyLock<Result<Library, libloading::Error>> = LazyLock::new(|| {
    // SAFETY: the driver is made to be opened in this way, and its initialisers ask nothing of us.
    unsafe { Library::new(FILE_NAME) }
});

thread_local! {
    /// cust folds many codes into "unknown", so the real one is kept for the message.
    static LAST_FAILURE: Cell<u32> = const { Cell::new(UNKNOWN) };
}

pub(super) fn load() -> Result<(), Error> {
    LIBRARY.as_ref().map(drop).map_err(|error| Error::NoGpu(format!("no CUDA driver was found ({error})")))
}

/// One of the driver's functions, or the code to return in its place.
///
/// # Safety
///
/// `F` must be a pointer to a function with that symbol's signature.
pub(super) unsafe fn find<F: Copy>(name: &str) -> Result<F, u32> {
    let library = LIBRARY.as_ref().map_err(|_| NO_DEVICE)?;
    // SAFETY: the caller vouches for the type.
    unsafe { library.get::<F>(name.as_bytes()) }.map(|symbol| *symbol).map_err(|_| NOT_SUPPORTED)
}

/// Remembers a failure, and returns a code that cust_raw can hold. Its result type is a Rust enum of
/// the codes of CUDA 11.4, for which a newer driver's code would be undefined behaviour.
pub(super) fn note(code: u32) -> u32 {
    if code != SUCCESS {
        LAST_FAILURE.set(code);
    }
    match code {
        0..=8 | 34 | 100..=102 | 200..=202 | 205..=224 | 300..=304 | 400 | 401 | 500 | 600 => code,
        700..=705 | 708..=720 | 800..=809 | 900..=911 => code,
        _ => UNKNOWN,
    }
}

/// The driver's name and words for this thread's latest failure.
pub(super) fn last_failure() -> String {
    let code = LAST_FAILURE.get();
    let text = |get: unsafe extern "C" fn(u32, *mut c_void) -> u32| {
        let mut text: *const c_char = ptr::null();
        // SAFETY: on success the function has stored a pointer to a static C string.
        unsafe {
            (get(code, (&raw mut text).cast()) == SUCCESS && !text.is_null())
                .then(|| CStr::from_ptr(text).to_string_lossy())
        }
    };
    match (text(symbols::cuGetErrorString), text(symbols::cuGetErrorName)) {
        (Some(words), Some(name)) => format!("{words} ({name})"),
        _ => format!("CUDA error {code}"),
    }
}

/// Turns the result of a call to the driver, direct or through cust, into ours.
pub(super) trait Doing<T> {
    fn doing(self, action: &str) -> Result<T, Error>;
}

impl<T> Doing<T> for cust::error::CudaResult<T> {
    fn doing(self, action: &str) -> Result<T, Error> {
        self.map_err(|_| Error::Driver { action: action.to_owned(), cause: last_failure() })
    }
}

impl Doing<()> for u32 {
    fn doing(self, action: &str) -> Result<(), Error> {
        if self == SUCCESS {
            Ok(())
        } else {
            Err(Error::Driver { action: action.to_owned(), cause: last_failure() })
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_code_that_cust_lacks_is_hidden_from_it_but_kept() {
        for code in [36, 46, 225, 226, 402, 721, 810, 912, 916] {
            assert_eq!((note(code), note(SUCCESS), LAST_FAILURE.get()), (UNKNOWN, SUCCESS, code));
        }
        assert_eq!(note(719), 719);
    }
}
