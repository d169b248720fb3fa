//! Reads LLVM IR files one by one, and prints how fast: `cargo run --release --example read FILE.ll…`.

use std::time::Instant;
use warpsmith_llvm::{Options, Source, read};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    for path in std::env::args().skip(1) {
        let text = std::fs::read(&path)?;
        let mut best = f64::MAX;
        for _ in 0..20 {
            let start = Instant::now();
            let program = read(&[Source::new(&path, &text)], &Options::default())?;
            best = best.min(start.elapsed().as_secs_f64());
            drop(program);
        }
        println!("{:8.3} ms {:6.0} MB/s  {path}", best * 1e3, text.len() as f64 / best / 1e6);
    }
    Ok(())
}
