//! Tests of the optimiser through its public interface.

mod files;
mod generate;
mod random;
mod run;
mod scale;
