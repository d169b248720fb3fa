//! The small ids by which parts of a module refer to each other.

use cranelift_entity::entity_impl;

macro_rules! entities {
    ($($(#[$doc:meta])* $name:ident = $prefix:literal;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(u32);
        entity_impl!($name, $prefix);
    )*};
}

entities! {
    /// An SSA value of one function: a result, a block parameter, a constant or an address.
    Value = "v";
    /// An instruction of one function.
    Inst = "inst";
    /// A basic block of one function.
    Block = "b";
    /// A stack slot of one function.
    Slot = "s";
    /// A function of a module.
    FuncId = "func";
    /// A global variable of a module.
    Global = "global";
    /// A source file in a [`SourceMap`](crate::SourceMap).
    File = "f";
    /// An interned string in a [`SourceMap`](crate::SourceMap).
    Name = "name";
    /// A source position with the chain of calls that it was inlined through.
    Loc = "!";
    /// A source variable in a [`SourceMap`](crate::SourceMap).
    Variable = "x";
    /// A source-language type in a [`SourceMap`](crate::SourceMap).
    SourceType = "t";
}

impl Loc {
    /// No position is known.
    pub const NONE: Self = Self(0);
}

impl Block {
    /// Where every function starts. Its parameters are the function's, and no edge leads to it.
    pub const ENTRY: Self = Self(0);
}
