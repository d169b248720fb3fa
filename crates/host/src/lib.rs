//! Buffers and kernel launches, on a GPU or on the simulator.
