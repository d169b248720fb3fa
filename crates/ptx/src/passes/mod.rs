//! What happens to machine code between lowering and printing.

mod bytes;
mod coalesce;
mod copies;
mod fuse;
mod signs;
mod uses;
mod vectorize;

pub(crate) use coalesce::{Register, Registers};
pub(crate) use copies::sequence_copies;

use crate::machine::Code;

/// Improves the code, and gives each value its register.
pub(crate) fn run(code: &mut Code, fast_math: bool) -> Registers {
    uses::count_uses(code);
    signs::keep_nan_bits(code);
    // Before vectors are formed, because it can make a load sign-extend, and the elements of a vector extend alike.
    fuse::fuse(code, fast_math);
    uses::release_symbols(code);
    vectorize::vectorize(code);
    Registers::assign(code)
}
