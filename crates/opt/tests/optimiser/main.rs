//! Tests of the optimiser through its public interface.

mod convergence;
mod files;
mod generate;
mod random;
mod run;
mod scale;
