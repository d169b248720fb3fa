//! Each line with a comment must draw an error that holds the comment's text, and no other line may.

use warpsmith_device::*;
use warpsmith_host::*;

#[kernel]
fn copy(_: &[f32], _: Out<f32>) {}
#[global]
static GAIN: Uniform<f32> = Uniform::new(1.0);

fn input_and_output(module: Module, shape: Shape, mut y: Buffer<f32>) {
    module.launch::<copy>(shape, (&y, &mut y)); // also borrowed as immutable
}

fn read_while_running(device: Device, module: Module, shape: Shape, x: Buffer<f32>, mut y: Buffer<f32>) {
    device.scope(|scope| {
        scope.stream()?.launch::<copy>(&module, shape, (&x, &mut y))?;
        y.to_vec() // also borrowed as mutable
    });
}

fn write_while_running(device: Device, module: Module, shape: Shape, mut x: Buffer<f32>, mut y: Buffer<f32>) {
    device.scope(|scope| {
        scope.stream()?.launch::<copy>(&module, shape, (&x, &mut y))?;
        x.clear() // also borrowed as immutable
    });
}

fn free_while_running(device: Device, module: Module, shape: Shape, mut y: Buffer<f32>) {
    device.scope(|scope| {
        let x = device.zeroed(1)?;
        scope.stream()?.launch::<copy>(&module, shape, (&x, &mut y)) // does not live long enough
    });
}

fn change_a_static_while_running(device: Device, mut module: Module, shape: Shape, x: Buffer<f32>, mut y: Buffer<f32>) {
    device.scope(|scope| {
        scope.stream()?.launch::<copy>(&module, shape, (&x, &mut y))?;
        module.write::<GAIN>(&2.0) // also borrowed as immutable
    });
}

fn read_while_downloading(device: Device, x: Buffer<f32>, mut host: Pinned<f32>) {
    device.scope(|scope| {
        scope.stream()?.download(&mut host, &x)?;
        Ok(host[0]) // also borrowed as mutable
    });
}

fn keep_what_is_lent(device: Device, mut y: Buffer<f32>) {
    device.scope(|scope| Ok(scope.lend(&mut y))); // lifetime may not live long enough
}

fn own_twice(mut tiles: OutTiles<f32, 4, 4>) {
    let mut tile = tiles.get_mut().unwrap();
    let _both = (tile.step_mut([0, 0]), tile.step_mut([0, 0])); // more than once
}

fn main() {}
