//! Runs a kernel that takes an input and an output buffer, and prints the simulator's counts.
//!
//!     cargo run -p warpsmith-sim --example run_ptx -- FILE.ptx KERNEL BLOCKS THREADS INPUT OUTPUT OUTPUT_BYTES

use std::{env, error::Error, fs};

use warpsmith_sim::{Arg, Dim3, run};

fn main() -> Result<(), Box<dyn Error>> {
    let words: Vec<String> = env::args().skip(1).collect();
    let [ptx, kernel, blocks, threads, input, output, output_bytes] = &words[..] else {
        return Err("usage: run_ptx FILE.ptx KERNEL BLOCKS THREADS INPUT OUTPUT OUTPUT_BYTES".into());
    };
    let (grid, block) = (Dim3::from(blocks.parse::<u32>()?), Dim3::from(threads.parse::<u32>()?));
    let (input, mut result) = (fs::read(input)?, vec![0; output_bytes.parse()?]);
    let args = &mut [Arg::Input(&input), Arg::Buffer(&mut result)];
    let stats =
        run(&fs::read_to_string(ptx)?, kernel, grid, block, args).map_err(|error| error.to_string())?;
    println!("{stats:?}");
    Ok(fs::write(output, result)?)
}
