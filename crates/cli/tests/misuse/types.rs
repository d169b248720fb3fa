//! Each line with a comment must draw an error that holds the comment's text, and no other line may.

use warpsmith_device::*;
use warpsmith_host::*;

#[derive(Clone, Copy)]
struct Borrowed(&'static u32);

#[derive(Clone, Copy, DeviceCopy)] // cannot be copied between the host and the device
enum Hidden { Nothing, Text { text: Option<&'static str> } }

#[kernel]
fn scale(_: f32, _: &[f32], _: Out<f32>) {}
#[kernel]
fn count(_: &[Atomic<f32>]) {}
#[kernel]
fn image(_: Out2d<f32>) {}
#[kernel]
fn borrow(_: Borrowed) {}
#[kernel]
unsafe fn raw(_: *mut f32) {}
#[kernel(instances(fill_f32 = <f32>))]
fn fill<T>(_: Out<T>) {}
#[global]
static GAIN: Uniform<f32> = Uniform::new(1.0);

fn launches(device: Device, mut module: Module, shape: Shape, x: Buffer<f32>, mut y: Buffer<f32>, mut n: Buffer<u32>) {
    module.launch::<scale>(shape, (2.0, &x, &mut y));
    module.launch::<scale>(shape, (2.0_f64, &x, &mut y)); // cannot be given `f64`
    module.launch::<scale>(shape, (2.0, &n, &mut y)); // Buffer<u32>`
    module.launch::<scale>(shape, (2.0, &x, &y)); // Writes
    module.launch::<scale>(shape, (2.0, &x)); // does not fit the parameters of kernel `scale`
    module.launch::<scale>(shape, (2.0, &[1.0_f32][..], &mut y)); // cannot be given `&[f32]`
    module.launch::<count>(shape, (&y,)); // atomics take `&mut buffer`
    module.launch::<image>(shape, (&mut y,)); // cannot be given
    module.launch::<borrow>(shape, (Borrowed(&1),)); // cannot be copied between the host and the device
    module.launch::<raw>(shape, (&mut y,)); // is not a safe kernel
    module.launch::<fill<u32>>(shape, (&mut n,)); // `fill<u32>` is not a safe kernel
    module.write::<GAIN>(&1_u32); // mismatched types
    device.upload(&["text"]); // cannot be copied between the host and the device
    device.zeroed::<char>(1); // not every bit pattern
    std::mem::swap(&mut *y.slice_mut(..), &mut *y.slice_mut(..)); // cannot be known at compilation time
}

fn in_a_kernel(mut out: Out<f32>, x: f32) {
    out.clone(); // no method named `clone`
    shared![Option<u32>; 4]; // not every bit pattern
    warp::shuffle('a', 0); // not every bit pattern
    warpsmith_device::println!("{}", "text"); // a kernel cannot print
}

fn main() {}
