//! Values and buffers mean on the device what they mean on the host.

use core::num::NonZero;
use core::ops::Mul;
use warpsmith_device::*;

#[derive(Clone, Copy, Debug, PartialEq, DeviceCopy)]
pub struct Bytes<const N: usize>([u8; N]);

#[derive(Clone, Copy, Debug, PartialEq, DeviceCopy)]
#[repr(align(16))]
pub struct Aligned16<T>(T);

#[derive(Clone, Copy, Debug, PartialEq, DeviceCopy)]
#[repr(align(32))]
pub struct Aligned32<T>
where
    T: Copy,
{
    pub(crate) value: T,
}

#[derive(Clone, Copy, Debug, PartialEq, DeviceCopy)]
pub enum Light {
    Off,
    Lamp { is_on: bool, colour: Option<char> },
    Strip(NonZero<u16>, Option<Option<bool>>),
}

#[derive(Clone, Copy, Debug, PartialEq, DeviceCopy)]
#[repr(u8)]
pub enum Channel {
    Red = 1 << 0,
    Green = 1 << 1,
}

/// The bytes around the value would show a wrong offset.
#[kernel(instances(
    echo_3 = <Bytes<3>>, echo_7 = <Bytes<7>>, echo_12 = <(f32, f32, f32)>, echo_padded = <(u8, u64, u16)>,
    echo_16 = <Aligned16<[u32; 3]>>, echo_48 = <Aligned16<Bytes<33>>>, echo_32 = <Aligned32<u8>>,
    echo_512 = <Aligned32<[u64; 64]>>, echo_wide = <u128>, echo_enum = <Light>, echo_byte = <Channel>,
    echo_bool = <bool>, echo_char = <char>, echo_short = <i16>, echo_double = <f64>,
))]
pub fn echo<T: Copy>(before: u8, value: T, after: u8, out: Out<T>, bytes: Out<[u8; 2]>) {
    out.into_iter().for_each(|(_, out)| *out = value);
    bytes.into_iter().for_each(|(_, bytes)| *bytes = [before, after]);
}

/// Private, as its kernel need not be.
#[derive(Clone, Copy, DeviceCopy)]
struct Table {
    words: [u32; 100],
}

#[kernel]
fn look_up(table: Table, by_reference: &Table, indices: Out<u32>) {
    for (_, index) in indices {
        *index = table.words[*index as usize] ^ by_reference.words[99 - *index as usize];
    }
}

#[kernel]
pub fn switch_lights(lights: Out<Option<Light>>) {
    for (i, light) in lights {
        *light = match *light {
            None => Some(Light::Off),
            Some(Light::Off) => NonZero::new(i as u16).map(|count| Light::Strip(count, Some(None))),
            Some(Light::Lamp { is_on, colour }) => Some(Light::Lamp {
                is_on: !is_on,
                colour: colour.map_or(Some('é'), |it| char::from_u32(it as u32 + 1)),
            }),
            Some(Light::Strip(count, flag)) => flag.map(|flag| Light::Lamp {
                is_on: flag == Some(true),
                colour: char::from_u32(count.get().into()),
            }),
        };
    }
}

const N: u32 = 3;

#[kernel(max_threads = 32 * N, min_blocks = 2, max_registers = 40, instances(square = <f32, 2>, cube = <u64, N>))]
pub fn power<T: Copy + Mul<Output = T>, const N: u32>(values: Out<T>) {
    for (_, value) in values {
        *value = (1..N).fold(*value, |product, _| product * *value);
    }
}

/// # Safety
/// `to` has an element for each of `from`, and there is a thread for each.
#[kernel]
pub unsafe fn raw_copy(from: *const [u32], to: *mut u32) {
    let i = thread::rank();
    // SAFETY: as the caller promises.
    unsafe { *to.add(i) = (*from)[i] };
}

#[kernel]
pub fn nothing() {}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::support::{Outcome, Shape, open, refused, scrambled};

    #[test]
    fn values_of_any_size_and_alignment_arrive_whole() -> Outcome {
        let (device, module) = open();
        macro_rules! check {
            ($($ty:ty: $value:expr, $other:expr;)*) => {$(
                let (value, mut out, mut bytes): ($ty, _, _) = ($value, device.filled::<$ty>($other, 3)?, device.zeroed(1)?);
                module.launch::<echo<$ty>>(Shape::new(1, 2), (0xAB, value, 0xCD, &mut out, &mut bytes))?;
                assert_eq!((out.to_vec()?, bytes.to_vec()?), (vec![value; 3], vec![[0xAB, 0xCD]]));
            )*};
        }
        fn bytes<const N: usize>() -> Bytes<N> {
            Bytes(std::array::from_fn(|i| i as u8 + 1))
        }
        check! {
            Bytes<3>: bytes(), Bytes([0; 3]);
            Bytes<7>: bytes(), Bytes([0; 7]);
            (f32, f32, f32): (1.5, -2.0, 3.25), (0.0, 0.0, 0.0);
            (u8, u64, u16): (1, u64::MAX - 7, 300), (0, 0, 0);
            Aligned16<[u32; 3]>: Aligned16([7, 8, 9]), Aligned16([0; 3]);
            Aligned16<Bytes<33>>: Aligned16(bytes()), Aligned16(Bytes([0; 33]));
            Aligned32<u8>: Aligned32 { value: 77 }, Aligned32 { value: 0 };
            Aligned32<[u64; 64]>: Aligned32 { value: std::array::from_fn(|i| !0 / (i as u64 + 1)) }, Aligned32 { value: [0; 64] };
            u128: u128::MAX / 7, 0;
            Light: Light::Lamp { is_on: true, colour: Some('λ') }, Light::Off;
            Channel: Channel::Green, Channel::Red;
            bool: true, false;
            char: '🦀', ' ';
            i16: -5, 0;
            f64: 0.1, 0.0;
        }
        module.launch::<nothing>(Shape::new(1, 1), ())
    }

    #[test]
    fn a_parameter_is_indexed_in_place() -> Outcome {
        let (device, module) = open();
        let table = Table { words: scrambled(100).try_into().unwrap() };
        let mut expected: Vec<u32> = (0..100).map(|i| i * 37 % 100).collect();
        let (copy, mut indices) = (device.upload(&[table])?, device.upload(&expected)?);
        module.launch::<look_up>(Shape::new(2, 32), (table, &copy, &mut indices))?;
        look_up(table, &table, Out::new(&mut expected));
        assert_eq!(indices.to_vec()?, expected);
        refused(
            module.launch::<look_up>(Shape::new(1, 1), (table, copy.slice(..0), &mut indices)),
            "needs 1 element",
        );
        Ok(())
    }

    #[test]
    fn niches_are_read_and_written_as_the_host_has_them() -> Outcome {
        let (device, module) = open();
        let strip = |flag| Some(Light::Strip(NonZero::new(955).unwrap(), flag));
        let lamp = |is_on, colour| Some(Light::Lamp { is_on, colour });
        let mut lights =
            vec![Some(Light::Off), None, Some(Light::Off), lamp(true, None), lamp(false, Some(char::MAX))];
        lights.extend([lamp(true, Some('a')), strip(None), strip(Some(None)), strip(Some(Some(true)))]);
        let mut buffer = device.upload(&lights)?;
        for _ in 0..3 {
            module.launch::<switch_lights>(Shape::new(1, 4), (&mut buffer,))?;
            switch_lights(Out::new(&mut lights));
            assert_eq!(buffer.to_vec()?, lights);
        }
        Ok(())
    }

    #[test]
    fn a_generic_kernel_has_its_instances_and_bounds() -> Outcome {
        let (device, module) = open();
        let (mut floats, mut integers) = (device.upload(&[1.5, -3.0])?, device.upload(&[2, 100_000])?);
        module.launch::<power<f32, 2>>(Shape::new(1, 64), (&mut floats,))?;
        module.launch::<power<u64, 3>>(module.shape_for::<power<u64, 3>>(2)?, (&mut integers,))?;
        assert_eq!((floats.to_vec()?, integers.to_vec()?), (vec![2.25, 9.0], vec![8, 1_000_000_000_000_000]));
        refused(module.launch::<power<f32, 2>>(Shape::new(1, 65), (&mut floats,)), "at most 64 threads");

        let ptx = warpsmith_host::include_kernels!();
        let header = ptx.as_str().split(".entry cube(").nth(1).unwrap().split('{').next().unwrap();
        assert!(
            [".maxntid 96", ".minnctapersm 2", ".maxnreg 40"].iter().all(|it| header.contains(it)),
            "{header}"
        );
        Ok(())
    }

    #[test]
    fn an_unsafe_kernel_takes_pointers() -> Outcome {
        let (device, module) = open();
        let (from, mut to) = (device.upload(&scrambled(64))?, device.zeroed(64)?);
        // SAFETY: there are 64 of each.
        unsafe { module.launch_unsafe::<raw_copy>(Shape::new(2, 32), (&from, &mut to)) }?;
        assert_eq!(to.to_vec()?, scrambled(64));
        Ok(())
    }
}
