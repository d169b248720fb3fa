#![no_std]
#[unsafe(no_mangle)]
pub fn check(x: u32) { assert!(x != 0, "no zeros"); }
