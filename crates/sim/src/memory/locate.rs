//! Finds the object that an address means, and words the error when an access does not fit it.

use super::{
    Buffer, Kind, LOCAL_BASE, MAX_LOCAL_BYTES, Memory, PARAM_BASE, SHARED_BASE, SHARED_SPACING_BITS,
    shared_address, window,
};
use crate::FaultKind;
use crate::error::{Stop, count};
use crate::program::Op;
use crate::syntax::Space;

#[derive(Clone, Copy)]
pub(super) enum Storage<'a> {
    Buffer(&'a Buffer),
    /// With the variable's index.
    Shared(usize),
    Local,
    Param,
}

/// Something that can be accessed: a buffer, a shared variable, the stack or the parameters.
#[derive(Clone, Copy)]
pub(super) struct Object<'a> {
    pub(super) storage: Storage<'a>,
    /// Its address in the instruction's state space.
    pub(super) address: u64,
    pub(super) size_bytes: u32,
    /// Where it starts in the storage.
    pub(super) offset_bytes: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Intent {
    Read,
    Write,
    Update,
}

impl Intent {
    pub(super) fn noun(self) -> &'static str {
        ["read", "write", "atomic update"][self as usize]
    }
}

impl Object<'_> {
    /// Whether an access of this size, a power of two, is inside it and aligned.
    #[inline(always)]
    pub(super) fn holds(&self, address: u64, size_bytes: u32) -> bool {
        let last = self.size_bytes.checked_sub(size_bytes);
        last.is_some_and(|last| address.wrapping_sub(self.address) <= last.into())
            && address & u64::from(size_bytes - 1) == 0
    }

    #[inline]
    pub(super) fn allows(&self, intent: Intent) -> bool {
        match self.storage {
            Storage::Buffer(buffer) => intent == Intent::Read || buffer.kind != Kind::Const,
            Storage::Shared(_) => true,
            Storage::Local => intent != Intent::Update,
            Storage::Param => intent == Intent::Read,
        }
    }
}

impl<'a> Memory<'a> {
    /// The object that `address` lies in or near.
    #[inline(always)]
    pub(super) fn locate(&self, space: Space, address: u64) -> Option<Object<'a>> {
        let (space, bias) = match space {
            Space::Generic => (self.space_of(address), window(self.space_of(address))),
            _ => (space, 0),
        };
        let address = address.wrapping_sub(bias);
        let near = |base: u64| address.abs_diff(base) < 16 * u64::from(MAX_LOCAL_BYTES);
        let (storage, start, size_bytes, offset_bytes) = match space {
            Space::Local if near(LOCAL_BASE) => (Storage::Local, LOCAL_BASE, self.frame.end, 0),
            Space::Param if near(PARAM_BASE) => (Storage::Param, PARAM_BASE, self.context.parameter_bytes, 0),
            Space::Shared => {
                let index = (address.wrapping_sub(SHARED_BASE) >> SHARED_SPACING_BITS) as usize;
                let bytes = self.context.shared_ranges.get(index)?;
                (
                    Storage::Shared(index),
                    shared_address(index, bytes.start),
                    bytes.end - bytes.start,
                    bytes.start,
                )
            }
            Space::Global | Space::Const => {
                let (base, buffer) = self.context.buffers.near(address.wrapping_add(window(space)))?;
                if buffer.space() != space {
                    return None;
                }
                (Storage::Buffer(buffer), base.wrapping_sub(window(space)), buffer.size_bytes, 0)
            }
            _ => return None,
        };
        Some(Object { storage, address: start.wrapping_add(bias), size_bytes, offset_bytes })
    }

    fn describe(&self, object: &Object<'_>) -> String {
        let name = match object.storage {
            Storage::Buffer(buffer) if buffer.kind == Kind::Freed => {
                return format!("{} (freed)", buffer.name);
            }
            Storage::Buffer(buffer) => &buffer.name,
            Storage::Shared(index) => &self.context.program.shared_variables[index].name,
            Storage::Local => "the thread's local memory",
            Storage::Param => "the kernel's parameters",
        };
        format!("{name} ({})", count(object.size_bytes.into(), "byte"))
    }

    /// Says why `lane` may not make this access.
    #[cold]
    pub(super) fn refuse(&self, op: &Op, intent: Intent, lane: usize, address: u64, size: u32) -> Box<Stop> {
        let space = op.shape.space;
        let verb = intent.noun();
        let access = format!("{} {verb} of {}", space.name(), count(size.into(), "byte"));
        let stop = |kind, message| Stop::new(kind, 1 << lane, op.origin, message);
        let Some(object) = self.locate(space, address) else {
            let message = format!("out-of-bounds {access} at address {address:#x}, {}", self.guess(address));
            return stop(FaultKind::OutOfBounds, message);
        };
        let (name, offset) = (self.describe(&object), address.wrapping_sub(object.address) as i64);
        let excess = offset + i64::from(size) - i64::from(object.size_bytes);
        if offset < 0 {
            let distance = count(offset.unsigned_abs(), "byte");
            stop(
                FaultKind::OutOfBounds,
                format!("out-of-bounds {access}, {distance} before the start of {name}"),
            )
        } else if excess > 0 {
            let distance = count(excess as u64, "byte");
            let message = format!(
                "out-of-bounds {access} at offset {offset}, which ends {distance} past the end of {name}"
            );
            stop(FaultKind::OutOfBounds, message)
        } else if !object.allows(intent) {
            let why = if let Storage::Local = object.storage { "takes no atomics" } else { "is read-only" };
            stop(FaultKind::Forbidden, format!("{access} at offset {offset} of {name}, which {why}"))
        } else {
            let message =
                format!("misaligned {access} at offset {offset} of {name}: not a multiple of {size}");
            stop(FaultKind::Misaligned, message)
        }
    }

    /// What an address that is no good in its own space may have been.
    fn guess(&self, address: u64) -> String {
        for space in [Space::Generic, Space::Shared, Space::Local, Space::Param, Space::Const] {
            let object = self.locate(space, address);
            if let Some(object) = object.filter(|it| address.wrapping_sub(it.address) < it.size_bytes.into())
            {
                return format!("which is a {} address in {}", space.name(), self.describe(&object));
            }
        }
        let is_junk = |half: u32| half >> 16 == crate::JUNK >> 16;
        match address {
            ..0x1_0000 => "which is null or close to it",
            _ if is_junk((address >> 32) as u32) || is_junk(address as u32) => "which looks uninitialised",
            _ => "which is near no buffer or variable",
        }
        .to_owned()
    }
}
