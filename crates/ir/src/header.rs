//! What is known of a function without its body: its name, signature and attributes.

use crate::{Align, Loc, Type};

/// All that a caller may rely on.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Header {
    /// The symbol, unique among the module's functions and globals. Any text; the back end mangles it if it must.
    pub name: String,
    /// The parameters. The entry block has one of the same type for each.
    pub params: Vec<Param>,
    /// The types returned.
    pub results: Vec<Type>,
    /// Who else sees the symbol.
    pub linkage: Linkage,
    /// Present if the host launches this function. A kernel is exported, returns nothing and is never called.
    pub kernel: Option<Kernel>,
    /// What the source asks of the inliner.
    pub inline: Inline,
    /// Float operations in this body may be contracted and approximated.
    pub fast_math: bool,
    /// Where the function is defined.
    pub loc: Loc,
}

impl Header {
    /// The header of an internal function with no attributes.
    pub fn new(name: impl Into<String>, params: &[Type], results: &[Type]) -> Self {
        Self {
            name: name.into(),
            params: params.iter().copied().map(Param::new).collect(),
            results: results.to_vec(),
            linkage: Linkage::Internal,
            kernel: None,
            inline: Inline::Auto,
            fast_math: false,
            loc: Loc::NONE,
        }
    }

    /// The header of a kernel with no launch bound.
    pub fn kernel(name: impl Into<String>, params: &[Type]) -> Self {
        Self { linkage: Linkage::Exported, kernel: Some(Kernel::default()), ..Self::new(name, params, &[]) }
    }
}

/// One parameter, with what every caller promises about it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Param {
    /// Its type. The other fields apply to pointers only.
    pub ty: Type,
    /// During the call, bytes that are accessed through this pointer, and that anything writes, are accessed
    /// through no other. As with Rust's `&mut`, no pointer in memory is used to write its dereferenceable bytes.
    pub no_alias: bool,
    /// The function does not write through this pointer.
    pub read_only: bool,
    /// The pointer is not null.
    pub non_null: bool,
    /// The pointer is a multiple of this.
    pub align: Align,
    /// This many bytes can be read through the pointer at any time during the call.
    pub dereferenceable_bytes: u64,
    /// Kernels only: the host passes this many bytes, aligned to `align`, and the parameter is a generic
    /// pointer to them. It may only be offset, loaded from and copied from; to do more, copy it to a slot.
    pub by_value_bytes: Option<u32>,
}

impl Param {
    /// A parameter about which nothing is promised.
    pub fn new(ty: Type) -> Self {
        Self {
            ty,
            no_alias: false,
            read_only: false,
            non_null: false,
            align: Align::ONE,
            dereferenceable_bytes: 0,
            by_value_bytes: None,
        }
    }
}

/// What is known of a kernel's launches.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Kernel {
    /// No block has more threads than this.
    pub max_threads: Option<u32>,
    /// So many blocks should fit on a multiprocessor at once, which limits the registers of each thread.
    pub min_blocks: Option<u32>,
    /// A thread may use at most this many registers.
    pub max_registers: Option<u32>,
}

keywords! {
    /// Who sees a function or a global.
    pub enum Linkage {
        /// Only this module, so it may be changed or removed.
        Internal = "internal",
        /// Defined here, and visible to the host and to other modules.
        Exported = "export",
        /// Defined elsewhere: it has no body or initial value here.
        Imported = "import",
    }
}

keywords! {
    /// What the source asks of the inliner.
    pub enum Inline {
        /// Nothing.
        Auto = "inline_auto",
        /// `#[inline]`.
        Hint = "inline_hint",
        /// `#[inline(always)]`.
        Always = "inline_always",
        /// `#[inline(never)]`.
        Never = "inline_never",
    }
}
