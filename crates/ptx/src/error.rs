//! Why a module cannot become PTX.

use std::fmt;

use warpsmith_ir::{Loc, Module, Symbol};

use crate::Place;

/// Something in the module that PTX or the hardware cannot do.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Error {
    /// What it is.
    pub kind: ErrorKind,
    /// The function or global that has it.
    pub symbol: String,
    /// Where in the source, if that is known.
    pub place: Option<Box<Place>>,
}

/// What PTX or the hardware cannot do.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A construct that PTX has no form for.
    #[error("PTX cannot express {0}")]
    Unsupported(&'static str),
    /// More data than is reasonable to write out as text.
    #[error("the initial values of globals are over the limit of 128 MiB")]
    TooManyInitialValues,
    /// More memory than the hardware has.
    #[error("{bytes} bytes of {memory} are needed, and the hardware allows {limit_bytes}")]
    #[non_exhaustive]
    TooLarge {
        /// Which memory.
        memory: &'static str,
        /// How much is needed.
        bytes: u64,
        /// How much there is.
        limit_bytes: u64,
    },
}

impl ErrorKind {
    pub(crate) fn check_size(memory: &'static str, bytes: u64, limit_bytes: u64) -> Result<(), Self> {
        if bytes > limit_bytes { Err(Self::TooLarge { memory, bytes, limit_bytes }) } else { Ok(()) }
    }

    pub(crate) fn at(self, module: &Module, symbol: Symbol, loc: Loc) -> Error {
        let place = Place::of(&module.source, loc).map(Box::new);
        Error { kind: self, symbol: module.symbol_name(symbol).into(), place }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.place {
            Some(place) => {
                write!(out, "{place}: in `{}`: ", place.function.as_ref().unwrap_or(&self.symbol))?;
            }
            None => write!(out, "in `{}`: ", self.symbol)?,
        }
        self.kind.fmt(out)
    }
}

impl std::error::Error for Error {}
