//! Reads and links LLVM IR text into warpsmith's IR.
