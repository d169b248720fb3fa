//! Which accesses may touch the same bytes.
//!
//! A pointer's root says what it points into. Distinct slots and globals never overlap; no parameter points into
//! the function's own slots; and a `noalias` parameter overlaps nothing else that is identified. A root that is
//! none of these, such as a loaded pointer, may point anywhere.

use warpsmith_ir::{Block, Def, EntityRef, Function, Inst, Linkage, Module, Op, Param, Value};

use crate::pattern::Pattern;

/// Memory is divided into this many classes, and pointers of different classes never alias, but for class 0.
pub(crate) const CLASS_COUNT: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Object {
    Unknown,
    /// Nothing writes it while the function runs.
    Unchanging,
    /// What a parameter without `noalias` or an imported global points into.
    Outside,
    Global,
    /// A slot, or what a `noalias` parameter points into, with its class.
    Own(u8),
}

/// The bytes that one access touches.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Location {
    root: Value,
    object: Object,
    pub(crate) base: Value,
    pub(crate) offset: i64,
    /// `u32::MAX` if it is not known.
    pub(crate) size_bytes: u32,
}

/// What the function's header promises of `value`, if it is one of its parameters.
pub(crate) fn param_of(func: &Function, value: Value) -> Option<(usize, &Param)> {
    let is_param = func.def(value) == Def::Param(Block::ENTRY);
    let index = is_param.then(|| func.params(Block::ENTRY).iter().position(|&param| param == value))??;
    Some((index, &func.header.params[index]))
}

impl Location {
    pub(crate) fn new(func: &Function, module: &Module, pointer: Value, size_bytes: u32) -> Self {
        let (base, offset) = func.base_and_offset(func.resolve(pointer));
        let root = func.root_of(base);
        let object = match (func.def(root), param_of(func, root)) {
            (Def::Slot(slot), _) => Object::Own(2 + (slot.index() % 4) as u8),
            (Def::Global(global), _) if module.globals[global].constant => Object::Unchanging,
            (Def::Global(global), _) if module.globals[global].linkage == Linkage::Imported => {
                Object::Outside
            }
            (Def::Global(_), _) => Object::Global,
            (_, Some((_, param))) if param.no_alias && param.read_only || param.by_value_bytes.is_some() => {
                Object::Unchanging
            }
            (_, Some((index, param))) if param.no_alias => Object::Own(6 + (index % 2) as u8),
            (_, Some(_)) => Object::Outside,
            _ => Object::Unknown,
        };
        Self { root, object, base, offset, size_bytes }
    }

    /// What a plain load or a copy reads.
    pub(crate) fn read_by(func: &Function, module: &Module, inst: Inst) -> Option<Self> {
        let args = func.args(inst);
        match func.op(inst) {
            Op::Load(access) if !access.volatile => {
                Some(Self::new(func, module, args[0], func.ty(func.result(inst)).bytes()))
            }
            Op::MemCopy(transfer) | Op::MemMove(transfer) if !transfer.volatile => {
                Some(Self::new(func, module, args[1], length(func, args[2])))
            }
            _ => None,
        }
    }

    /// What a plain store, a copy or a fill writes. Any other instruction that writes may write anything.
    pub(crate) fn written_by(func: &Function, module: &Module, inst: Inst) -> Option<Self> {
        let args = func.args(inst);
        let size_bytes = match func.op(inst) {
            Op::Store(access) if !access.volatile => func.ty(args[1]).bytes(),
            Op::MemSet(access) if !access.volatile => length(func, args[2]),
            Op::MemCopy(transfer) | Op::MemMove(transfer) if !transfer.volatile => length(func, args[2]),
            _ => return None,
        };
        Some(Self::new(func, module, args[0], size_bytes))
    }

    pub(crate) fn is_unchanging(&self) -> bool {
        self.object == Object::Unchanging
    }

    pub(crate) fn may_be_in_slot(&self, func: &Function) -> bool {
        self.object == Object::Unknown || matches!(func.def(self.root), Def::Slot(_))
    }

    /// A read depends on the writes to this class.
    pub(crate) fn class(&self) -> usize {
        match self.object {
            Object::Unknown | Object::Unchanging => 0,
            Object::Outside | Object::Global => 1,
            Object::Own(class) => class.into(),
        }
    }

    /// The set of classes that a write here may change.
    pub(crate) fn classes_written(&self) -> u8 {
        if self.class() == 0 { u8::MAX } else { 1 << self.class() | 1 }
    }

    pub(crate) fn may_overlap(&self, other: &Self) -> bool {
        if self.base == other.base {
            let ends_before = |a: &Self, b: &Self| {
                a.size_bytes != u32::MAX
                    && b.offset.checked_sub(a.offset).is_some_and(|gap| gap >= a.size_bytes.into())
            };
            return !ends_before(self, other) && !ends_before(other, self);
        }
        self.root == other.root
            || match (self.object, other.object) {
                (Object::Unchanging, _) | (_, Object::Unchanging) => false,
                (Object::Unknown, _) | (_, Object::Unknown) => true,
                (Object::Own(_), _) | (_, Object::Own(_)) | (Object::Global, Object::Global) => false,
                _ => true,
            }
    }

    /// If all of `inner` lies in these bytes, how far in it starts.
    pub(crate) fn offset_of(&self, inner: &Self) -> Option<u32> {
        let skip = u32::try_from(inner.offset.checked_sub(self.offset)?).ok()?;
        let fits = self.size_bytes != u32::MAX && skip.checked_add(inner.size_bytes)? <= self.size_bytes;
        (self.base == inner.base && fits).then_some(skip)
    }
}

fn length(func: &Function, bytes: Value) -> u32 {
    func.as_const(func.resolve(bytes)).and_then(|bytes| bytes.try_into().ok()).unwrap_or(u32::MAX)
}

/// The set of classes that `inst` may change.
pub(crate) fn classes_written_by(func: &Function, module: &Module, inst: Inst) -> u8 {
    if !func.op(inst).effects().writes {
        return 0;
    }
    Location::written_by(func, module, inst).map_or(u8::MAX, |location| location.classes_written())
}

/// How many bytes from `root` on can be read at any point of the function without a fault.
pub(crate) fn readable_bytes(func: &Function, module: &Module, root: Value) -> u64 {
    match (func.def(root), param_of(func, root)) {
        (Def::Slot(slot), _) => func.slot(slot).size_bytes.into(),
        (Def::Global(global), _) => module.globals[global].size_bytes,
        (_, Some((_, param))) => param.by_value_bytes.map_or(param.dereferenceable_bytes, u64::from),
        _ => 0,
    }
}

/// May this plain load run where the program would not have run it? A slot's may not: its lifetime may not have begun.
/// Nor may a variable's, which another thread may be writing.
pub(crate) fn can_speculate_load(func: &Function, module: &Module, load: Inst) -> bool {
    let Op::Load(access) = func.op(load) else { return false };
    let (root, offset) = func.base_and_offset(func.resolve(func.args(load)[0]));
    let align = match (func.def(root), param_of(func, root)) {
        (Def::Global(global), _) if module.globals[global].constant => module.globals[global].align,
        (_, Some((_, param))) => param.align,
        _ => return false,
    };
    let end = u64::try_from(offset).map(|offset| offset + u64::from(func.ty(func.result(load)).bytes()));
    !access.volatile
        && align.at_offset(offset as u64) >= access.align
        && end.is_ok_and(|end| end <= readable_bytes(func, module, root))
}
