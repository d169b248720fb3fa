//! The back end's tests. Most run the same module on the reference interpreter and, as PTX, on the simulator.

mod harness;
mod operations;
mod programs;
