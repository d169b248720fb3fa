//! Tests of the optimiser through its public interface.

mod convergence;
mod files;
mod run;
mod scale;
