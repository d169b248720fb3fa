//! PTX on a device: its kernels and its statics.

use std::borrow::Cow;
use std::collections::HashMap;
use std::mem::MaybeUninit;
use std::sync::Arc;

use warpsmith_device::abi::{Arguments, Global, Kernel, SafeKernel};

use crate::backend::{Loaded, Transfer};
use crate::{Device, Encoder, Error, Shape};

const FINGERPRINT_PREFIX: &str = "// warpsmith-fingerprint ";
const FINGERPRINT_VERSION: u32 = 1;

/// The [`Ptx`] that `warpsmith_build::kernels` has made in this package's build script.
///
/// With an argument, it is that of the `Script` of this name.
#[macro_export]
macro_rules! include_kernels {
    () => {
        $crate::include_kernels!("kernels")
    };
    ($name:literal) => {
        // SAFETY: the build script has compiled it.
        unsafe {
            $crate::Ptx::trusted(::core::include_str!(::core::concat!(
                ::core::env!("OUT_DIR"),
                "/",
                $name,
                ".ptx"
            )))
        }
    };
}

/// PTX text. That from [`include_kernels!`] allows typed launches; any `&str` or `String` converts to one that
/// allows only [untyped](Function) ones.
#[derive(Clone, Debug)]
pub struct Ptx<'a> {
    text: Cow<'a, str>,
    is_trusted: bool,
}

impl<'a> Ptx<'a> {
    /// Text that allows typed launches of the kernels whose fingerprints it holds.
    ///
    /// # Safety
    ///
    /// It is what a `warpsmith_build::Script` wrote, unchanged.
    pub const unsafe fn trusted(text: &'a str) -> Self {
        Self { text: Cow::Borrowed(text), is_trusted: true }
    }

    /// The text, for other CUDA libraries.
    pub fn as_str(&self) -> &str {
        &self.text
    }
}

impl<'a> From<&'a str> for Ptx<'a> {
    fn from(text: &'a str) -> Self {
        Self { text: text.into(), is_trusted: false }
    }
}

impl<'a> From<&'a String> for Ptx<'a> {
    fn from(text: &'a String) -> Self {
        text.as_str().into()
    }
}

impl From<String> for Ptx<'_> {
    fn from(text: String) -> Self {
        Self { text: text.into(), is_trusted: false }
    }
}

/// Kernels that are ready to launch on one device. Each module has statics of its own.
#[derive(Debug)]
pub struct Module {
    pub(crate) loaded: Arc<dyn Loaded>,
    pub(crate) device: Device,
    /// Of the source of each kernel and static; `None` if the text is not trusted.
    fingerprints: Option<HashMap<String, u64>>,
}

impl Device {
    /// Loads PTX, which on a GPU has the driver compile it.
    pub fn load<'a>(&self, ptx: impl Into<Ptx<'a>>) -> Result<Module, Error> {
        let ptx = ptx.into();
        let fingerprints = ptx.is_trusted.then(|| ptx.text.lines().filter_map(fingerprint).collect());
        Ok(Module { loaded: self.backend().load(&ptx.text)?.into(), device: self.clone(), fingerprints })
    }
}

fn fingerprint(line: &str) -> Option<(String, u64)> {
    #[derive(serde::Deserialize)]
    struct Comment {
        version: u32,
        name: String,
        fingerprint: String,
    }
    let comment: Comment = serde_json::from_str(line.strip_prefix(FINGERPRINT_PREFIX)?).ok()?;
    let number = u64::from_str_radix(&comment.fingerprint, 16).ok()?;
    (comment.version == FINGERPRINT_VERSION).then_some((comment.name, number))
}

impl Module {
    /// The device that it is on.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// Runs the kernel `K` to its end. `arguments` is a tuple, with one for each of its parameters:
    ///
    /// | Parameter | Argument |
    /// |---|---|
    /// | a `DeviceCopy` value | that value |
    /// | `&[T]`, `*const T`, `*const [T]` | `&buffer`, or any other [`Memory`](crate::Memory) of `T` |
    /// | `&T` | the same, of one element |
    /// | `Out<T>`, `OutTiles<T, W>`, `&[Atomic<T>]`, `&Atomic<T>`, `*mut T`, `*mut [T]` | `&mut buffer` |
    /// | `Out2d<T>`, `OutRows<T>`, `OutChunks<T>`, `OutTiles<T, W, H>` | `(&mut buffer, [width, height])` |
    /// | `Out3d<T>` | `(&mut buffer, [width, height, depth])` |
    pub fn launch<'env, K: SafeKernel>(
        &'env self,
        shape: Shape,
        arguments: impl Arguments<K, Encoder<'env>>,
    ) -> Result<(), Error> {
        // SAFETY: a safe kernel asks for nothing but valid arguments.
        unsafe { self.launch_unsafe::<K>(shape, arguments) }
    }

    /// As [`Self::launch`], for a kernel that is an `unsafe fn`.
    ///
    /// # Safety
    ///
    /// The launch keeps the kernel's contract.
    pub unsafe fn launch_unsafe<'env, K: Kernel>(
        &'env self,
        shape: Shape,
        arguments: impl Arguments<K, Encoder<'env>>,
    ) -> Result<(), Error> {
        // SAFETY: as the caller promises.
        self.device
            .scope(|scope| unsafe { scope.default_stream().launch_unsafe::<K>(self, shape, arguments) })
    }

    /// A thread for each of `len` elements, in blocks of the size at which a GPU holds most threads of `K`.
    pub fn shape_for<K: Kernel>(&self, len: usize) -> Result<Shape, Error> {
        Ok(Shape::covering(len, self.function(K::NAME)?.best_block_size(0)?))
    }

    /// The kernel of this name, for what needs no types.
    pub fn function(&self, name: &str) -> Result<Function<'_>, Error> {
        Ok(Function { module: self, name: name.to_owned(), resources: self.loaded.resources(name)? })
    }

    /// The value of the `#[global]` static `G`. With `&mut`, no kernel of the module can be running.
    pub fn read<G: Global>(&mut self) -> Result<G::Value, Error> {
        let mut value = MaybeUninit::<G::Value>::uninit();
        let transfer = Transfer::Download { to: value.as_mut_ptr().cast(), from: self.address_of::<G>()? };
        // SAFETY: the static has this type, and nothing is changing it.
        unsafe { self.device.transfer_now(transfer, size_of::<G::Value>()).map(|()| value.assume_init()) }
    }

    /// Sets the `#[global]` static `G`.
    pub fn write<G: Global>(&mut self, value: &G::Value) -> Result<(), Error> {
        let transfer =
            Transfer::Upload { to: self.address_of::<G>()?, from: std::ptr::from_ref(value).cast() };
        // SAFETY: the static has this type, and nothing is using it.
        unsafe { self.device.transfer_now(transfer, size_of::<G::Value>()) }
    }

    fn address_of<G: Global>(&self) -> Result<u64, Error> {
        self.check_fingerprint("static", G::NAME, G::FINGERPRINT)?;
        let variable = self.loaded.variable(G::NAME)?.filter(|&(_, size)| size >= size_of::<G::Value>());
        let missing = || Error::Refused(format!("the device has no static `{}` in this module", G::NAME));
        variable.map(|(address, _)| address).ok_or_else(missing)
    }

    /// Fails unless the PTX was compiled from the very item that the host's type describes.
    pub(crate) fn check_fingerprint(&self, kind: &str, name: &str, expected: u64) -> Result<(), Error> {
        Err(Error::Refused(match self.fingerprints.as_ref().map(|known| known.get(name)) {
            Some(Some(&found)) if found == expected => return Ok(()),
            Some(Some(_)) => format!(
                "the module's {kind} `{name}` is not this one: its source differs, or `cfg` changes its types"
            ),
            Some(None) => {
                format!("the module has no {kind} `{name}`; does build.rs name the code that holds it?")
            }
            None => format!("{kind} `{name}` is typed, so it needs a module from `include_kernels!()`"),
        }))
    }
}

/// A kernel that is known by its name alone.
#[derive(Clone, Debug)]
pub struct Function<'a> {
    pub(crate) module: &'a Module,
    pub(crate) name: String,
    resources: Option<Resources>,
}

/// What the driver has made of a kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Resources {
    /// Registers for each thread.
    pub registers: u32,
    /// Local memory for each thread, spills included.
    pub local_bytes: u32,
    /// Static shared memory for each block.
    pub shared_bytes: u32,
    /// The most threads in a block.
    pub max_threads: u32,
}

impl Function<'_> {
    /// `None` on the simulator, which allocates no registers.
    pub fn resources(&self) -> Option<Resources> {
        self.resources
    }

    /// The block size at which a GPU holds most threads, if each block has this much dynamic shared memory.
    /// The simulator says 256, or the kernel's `max_threads` if that is less.
    pub fn best_block_size(&self, shared_bytes: u32) -> Result<u32, Error> {
        self.module.loaded.best_block_size(&self.name, shared_bytes)
    }

    /// How many such blocks a multiprocessor holds at once; `None` on the simulator.
    pub fn blocks_per_multiprocessor(&self, threads: u32, shared_bytes: u32) -> Result<Option<u32>, Error> {
        self.module.loaded.blocks_per_multiprocessor(&self.name, threads, shared_bytes)
    }

    /// Runs the kernel to its end. Each argument is the bytes of one PTX parameter; only their sizes are checked.
    ///
    /// # Safety
    ///
    /// The kernel accesses only memory that nothing else is using, and leaves valid values in it.
    pub unsafe fn launch(&self, shape: Shape, arguments: &[impl AsRef<[u8]>]) -> Result<(), Error> {
        // SAFETY: as the caller promises.
        self.module
            .device
            .scope(|scope| unsafe { scope.default_stream().launch_untyped(self, shape, arguments) })
    }
}
