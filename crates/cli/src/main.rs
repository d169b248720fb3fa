//! The `warpsmith` command.

mod run;

use std::process::ExitCode;

use clap::Parser;

/// Compiles Rust kernels to PTX and runs them.
#[derive(Parser)]
#[command(name = "warpsmith", version)]
enum Command {
    /// Launch a kernel, on a GPU or on the simulator
    Run(run::Args),
}

fn main() -> ExitCode {
    let Command::Run(args) = Command::parse();
    let ptx = if args.input_is_ptx() { run::read_ptx(&args.input) } else { Err("expected a `.ptx` file".into()) };
    match ptx.and_then(|ptx| run::run(&args, &ptx)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(message) => {
            eprintln!("error: {message}");
            ExitCode::FAILURE
        }
    }
}
