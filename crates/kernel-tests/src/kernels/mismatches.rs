//! Items whose text is the same for the host and the device, but whose types are not.

use warpsmith_device::*;

#[cfg(warpsmith)]
type Output<'a> = Out2d<'a, u32>;
#[cfg(not(warpsmith))]
type Output<'a> = Out<'a, u32>;

#[derive(Clone, Copy, DeviceCopy)]
pub struct Setting {
    #[cfg(warpsmith)]
    pub level: u8,
    #[cfg(not(warpsmith))]
    pub level: bool,
}

#[global]
static SETTING: Uniform<Option<[Setting; 0]>> = Uniform::new(None);

#[kernel]
pub fn other_kind(_output: Output) {}

#[kernel]
pub fn other_field(_settings: Out<Setting>) {}

#[cfg(test)]
#[allow(dead_code, reason = "only the types matter")]
mod tests {
    use super::*;
    use crate::support::{Outcome, Shape, open, refused};
    use core::sync::atomic::AtomicU32;
    use std::collections::HashSet;

    #[test]
    fn types_that_cfg_changes_are_refused() -> Outcome {
        let (device, mut module) = open();
        let (mut numbers, mut settings) = (device.upload(&[0])?, device.upload(&[Setting { level: true }])?);
        refused(module.launch::<other_kind>(Shape::new(1, 1), (&mut numbers,)), "is not this one");
        refused(module.launch::<other_field>(Shape::new(1, 1), (&mut settings,)), "is not this one");
        refused(module.read::<SETTING>(), "is not this one");
        Ok(())
    }

    /// The fingerprint of one kernel, beside each of these definitions of its parameter's type.
    macro_rules! fingerprints {
        ($({ $($items:item)* })*) => {[$({
            $($items)*
            #[kernel]
            fn same(_parameter: P) {}
            <same as abi::Kernel>::FINGERPRINT
        }),*]};
    }

    #[test]
    fn the_kind_and_the_structure_of_a_parameter_count() {
        let all = fingerprints! {
            { type P<'a> = Out<'a, u32>; }
            { type P<'a> = Out<'a, char>; }
            { type P<'a> = Out2d<'a, u32>; }
            { type P<'a> = OutRows<'a, u32>; }
            { type P<'a> = OutTiles<'a, u32, 2, 1>; }
            { type P<'a> = OutTiles<'a, u32, 1, 2>; }
            { type P<'a> = &'a [u32]; }
            { type P<'a> = &'a [AtomicU32]; }
            { type P<'a> = &'a u32; }
            { type P = *const u32; }
            { type P = *mut u32; }
            { type P = u32; }
            { type P = [(u8, bool); 2]; }
            { type P = [(bool, u8); 2]; }
            { type P = Result<u8, bool>; }
            { type P = Result<bool, u8>; }
            { #[derive(Clone, Copy, DeviceCopy)] struct P { a: u8, b: bool } }
            { #[derive(Clone, Copy, DeviceCopy)] struct P { a: bool, b: u8 } }
            { #[derive(Clone, Copy, DeviceCopy)] struct P { b: bool, a: u8 } }
            { #[derive(Clone, Copy, DeviceCopy)] enum P { A, B } }
            { #[derive(Clone, Copy, DeviceCopy)] enum P { A, B, C } }
            { #[derive(Clone, Copy, DeviceCopy)] enum P { A = N, B } const N: isize = 1; }
            { #[derive(Clone, Copy, DeviceCopy)] enum P { A = N, B } const N: isize = 2; }
            { #[derive(Clone, Copy, DeviceCopy)] enum P { A(u32), B } }
            { #[derive(Clone, Copy, DeviceCopy)] enum P { A(char), B(u32) } }
            { #[derive(Clone, Copy, DeviceCopy)] #[repr(u16)] enum P { A(u32), B } }
            { #[derive(Clone, Copy, DeviceCopy)] #[repr(u64)] enum P { A(u32) = 1 << 40, B } }
            { #[derive(Clone, Copy, DeviceCopy)] struct Below<const N: u8>(u8); type P = Below<1>; }
            { #[derive(Clone, Copy, DeviceCopy)] struct Below<const N: u8>(u8); type P = Below<2>; }
        };
        assert_eq!(HashSet::from(all).len(), all.len(), "{all:x?}");

        let [first, second] = fingerprints! {
            { #[derive(Clone, Copy, DeviceCopy, AnyBits, NoPadding)] struct P(u32, [u16; 2]); }
            { #[derive(Clone, Copy, DeviceCopy)] pub struct P(pub Word, [u16; 2]); type Word = u32; }
        };
        assert_eq!(first, second);
    }
}
