//! `warpsmith doctor`: says what this machine has, and what to do about each gap.

use crate::{Failure, output};
use std::env;
use std::process::{Command, Stdio};
use warpsmith_host::{Device, DeviceChoice, Error, Shape};

/// The oldest GPU that the default PTX runs on.
const DEFAULT_CAPABILITY: (u32, u32) = (7, 5);

const TRIAL: &str = ".version 6.0
.target sm_70
.address_size 64
.visible .entry trial(.param .u64 out) {
    .reg .b64 %out;
    ld.param.u64 %out, [out];
    st.u32 [%out], 42;
    ret;
}";

enum Finding {
    Fine(String),
    /// Something that warpsmith can do without, and how to get it.
    Gap(String, &'static str),
    /// Something that keeps kernels from being built or run, and how to mend it.
    Fault(String, &'static str),
}

pub(crate) fn run() -> Result<(), Failure> {
    let mut faults = 0;
    let mut show = |subject: &str, finding| {
        faults += usize::from(matches!(finding, Finding::Fault(..)));
        output::to_stdout(&match finding {
            Finding::Fine(what) => format!("ok       {subject}: {what}\n"),
            Finding::Gap(what, help) => format!("missing  {subject}: {what}\n         help: {help}\n"),
            Finding::Fault(what, help) => format!("error    {subject}: {what}\n         help: {help}\n"),
        })
    };
    show("rustc", rust_tool("rustc"))?;
    show("cargo", rust_tool("cargo"))?;
    gpus().into_iter().try_for_each(|(subject, finding)| show(&subject, finding))?;
    show("ptxas", ptxas())?;
    show("device", trial())?;
    match faults {
        0 => Ok(()),
        _ => Err("kernels cannot be built and run here until the errors above are mended".into()),
    }
}

/// What the tool, or the program that its variable names, prints for `--version`.
fn version_of(tool: &str) -> Result<String, String> {
    let program =
        env::var_os(tool.to_uppercase()).filter(|name| !name.is_empty()).unwrap_or_else(|| tool.into());
    let cannot = |why: &dyn std::fmt::Display| format!("cannot run `{}`: {why}", program.display());
    let output =
        Command::new(&program).arg("--version").stdin(Stdio::null()).output().map_err(|why| cannot(&why))?;
    if !output.status.success() {
        return Err(cannot(
            &String::from_utf8_lossy(&output.stderr).lines().next().unwrap_or("it has failed"),
        ));
    }
    Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

fn rust_tool(tool: &str) -> Finding {
    let numbers = |version: &str| {
        version.split('.').take(2).map(|part| part.parse().unwrap_or(0)).collect::<Vec<u32>>()
    };
    let needed = env!("CARGO_PKG_RUST_VERSION");
    match version_of(tool) {
        Ok(text) if numbers(text.split(' ').nth(1).unwrap_or_default()) >= numbers(needed) => {
            Finding::Fine(text)
        }
        Ok(text) => Finding::Fault(format!("{text} is older than {needed}"), "run `rustup update stable`"),
        Err(why) => Finding::Fault(why, "install stable Rust from https://rustup.rs"),
    }
}

fn gpus() -> Vec<(String, Finding)> {
    let gpus = match Device::gpus() {
        Ok(gpus) => gpus,
        Err(error) => {
            let help = "for a GPU, install NVIDIA's driver (no toolkit is needed), and see that `nvidia-smi` lists the \
                        card, that CUDA_VISIBLE_DEVICES does not hide it, and that a container has `--gpus all`";
            let why = if let Error::NoGpu(why) = error { why } else { error.to_string() };
            return vec![("GPU".to_owned(), Finding::Gap(why, help))];
        }
    };
    let version = gpus.first().map(|gpu| gpu.driver_version);
    let driver = version
        .map(|(major, minor)| ("driver".to_owned(), Finding::Fine(format!("supports CUDA {major}.{minor}"))));
    let cards = gpus.iter().enumerate().map(|(number, gpu)| {
        let ((major, minor), gibibytes) =
            (gpu.compute_capability, gpu.memory_bytes as f64 / f64::from(1 << 30));
        let what = format!(
            "{}, sm_{major}{minor}, {} multiprocessors, {gibibytes:.1} GiB",
            gpu.name, gpu.multiprocessors
        );
        let finding = match gpu.compute_capability {
            capability if capability >= DEFAULT_CAPABILITY => Finding::Fine(what),
            (7, _) => Finding::Gap(what, "the default PTX needs sm_75; build for `sm_70`"),
            _ => Finding::Gap(what, "warpsmith needs sm_70 or later; set WARPSMITH_DEVICE=sim"),
        };
        (format!("GPU {number}"), finding)
    });
    driver.into_iter().chain(cards).collect()
}

fn ptxas() -> Finding {
    match version_of("ptxas") {
        Ok(text) => {
            Finding::Fine(text.lines().find(|line| line.contains("release")).unwrap_or("found").to_owned())
        }
        Err(why) => Finding::Gap(
            why,
            "only the report's registers and spills need it; `pip install nvidia-cuda-nvcc` has one, which PTXAS can name",
        ),
    }
}

/// Launches a kernel where a program would.
fn trial() -> Finding {
    let launch = || {
        let device = Device::open(DeviceChoice::from_env()?)?;
        let (module, out) = (device.load(TRIAL)?, device.zeroed::<u32>(1)?);
        // SAFETY: the kernel writes one `u32` to its argument.
        unsafe { module.function("trial")?.launch(Shape::new(1, 1), &[out.address().to_le_bytes()]) }?;
        Ok::<_, Error>((device.name().to_owned(), out.to_vec()? == [42]))
    };
    let help = "WARPSMITH_DEVICE is auto, gpu, gpu:N or sim, and sim needs nothing";
    match launch() {
        Ok((name, true)) => Finding::Fine(format!("{name}, which has run a kernel")),
        Ok((name, false)) => Finding::Fault(format!("{name} has given a wrong result"), help),
        Err(error) => Finding::Fault(error.to_string(), help),
    }
}
