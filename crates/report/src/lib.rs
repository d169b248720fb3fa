//! Renders warpsmith's local-memory report.
