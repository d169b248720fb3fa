//! What kernels have beyond arithmetic, from rustc and from clang: shared memory, barriers, warps and inline PTX.

mod build_support;

use std::fs;
use std::process::Command;

use build_support::Project;

/// Builds `input` at this level, has ptxas assemble the result if it is installed, and gives the PTX.
fn build(project: &Project, input: &str, level: u8) -> String {
    project.succeeds(&format!("build {input} -O{level} --verify-each -o k.ptx"));
    let mut ptxas = Command::new(std::env::var_os("PTXAS").unwrap_or_else(|| "ptxas".into()));
    match ptxas.args(["-arch=sm_75", "k.ptx", "-o", "k.cubin"]).current_dir(project.path("")).output() {
        Ok(output) => assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr)),
        Err(_) => eprintln!("skipped: ptxas is not installed"),
    }
    fs::read_to_string(project.path("k.ptx")).unwrap()
}

const LAUNCH: &str = "run k.ptx --kernel features --grid 1 --block 64 --shared 256 --device sim";

#[track_caller]
fn assert_has(ptx: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(ptx.contains(part), "{ptx}\nlacks `{part}`"));
}

#[test]
fn rust_reaches_the_intrinsics() {
    let project = Project::new(&[("k.rs", include_str!("gpu/intrinsics.rs"))]);
    let of_thread = |t: u32| {
        [
            if t % 2 == 1 { 0 } else { 101 + t },
            if t.is_multiple_of(3) { 263 - t } else { 363 - t },
            3 * if t < 10 { 200 + t } else { 7 },
            1063,
            (0x1_0001 * t).reverse_bits(),
            t + u32::from(t > 0),
            0x6400 + t,
            (0..5 + t).fold(0, |hash: u32, round| hash.wrapping_mul(31) ^ round),
        ]
    };
    for level in 0..=2 {
        let ptx = build(&project, "k.rs", level);
        project.succeeds(&format!("{LAUNCH} out:out.bin:2048 u32:5"));
        assert_eq!(project.words("out.bin"), (0..64).flat_map(of_thread).collect::<Vec<_>>(), "-O{level}");
        assert_has(
            &ptx,
            &[".visible .global .align 4 .b8 LARGE[80000]", ".visible .const", ".extern .shared .align 64"],
        );
        assert_eq!(ptx.matches("\n.shared ").count(), 2);
        if level == 2 {
            assert_has(
                &ptx,
                &["bar.sync 0;", "ld.const.u32", "atom.relaxed.cta.shared.max.u32", "\"nounroll\""],
            );
            assert_eq!((ptx.matches(", 31;").count(), ptx.contains(".local")), (3, false), "{ptx}");
        }
    }
}

#[test]
fn clang_cuda_runs_and_keeps_nothing_in_local_memory() {
    let project = Project::new(&[("k.ll", include_str!("gpu/cuda.ll"))]);
    project.write("in.bin", (0..256_u32).flat_map(u32::to_le_bytes).collect::<Vec<_>>());
    let sum = |t: u32| 40 * t + 20;
    let of_thread = |t: u32| {
        let (first, brain) = (t & 32, (257.0 * t as f32).to_bits());
        [
            sum(63 - t) + (t ^ 1),
            (first..first + 32).map(sum).sum(),
            (0..32).map(|lane| u32::from((first + lane).is_multiple_of(3)) << lane).sum(),
            40,
            first.wrapping_neg(),
            2 * if t == first { t } else { t - 1 },
            5 + sum(t / 2 + 1),
            if t > 10 { t / 4 } else { u32::MAX },
            f32::from_bits((brain + 0x7fff + (brain >> 16 & 1)) & 0xffff_0000) as u32,
            t + 1 + t % 2,
        ]
    };
    for level in 0..=2 {
        let ptx = build(&project, "k.ll", level);
        project.succeeds(&format!("{LAUNCH} in:in.bin out:out.bin:2560 out:totals.bin:12"));
        assert_eq!(project.words("out.bin"), (0..64).flat_map(of_thread).collect::<Vec<_>>(), "-O{level}");
        assert_eq!(project.words("totals.bin"), [2016, 4, 255]);
        if level == 2 {
            assert_has(&ptx, &["bar.sync 0;", "ld.global.nc.v4.u32", ".minnctapersm 2"]);
            assert!(!ptx.contains(".local"), "{ptx}");
        }
    }
}

#[test]
fn nvvm_intrinsics_become_their_instructions() {
    let cases: Vec<_> =
        include_str!("gpu/nvvm.txt").lines().filter_map(|line| line.split_once(" => ")).collect();
    let mut module = String::new();
    for (number, (call, _)) in cases.iter().enumerate() {
        let (ty, call) = call.split_once(' ').unwrap();
        let body = match ty {
            "void" => format!("call void @llvm.nvvm.{call}"),
            _ => format!("%r = call {ty} @llvm.nvvm.{call}\nstore {ty} %r, ptr %out"),
        };
        module += &format!("declare {ty} @llvm.nvvm.{}()\n", call.split_once('(').unwrap().0);
        module += &format!(
            "define ptx_kernel void @k{number}(ptr %out, ptr %p, i32 %i, i64 %l, float %f, double %d) {{\n{body}\nret void\n}}\n"
        );
    }
    let ptx = build(&Project::new(&[("k.ll", &module)]), "k.ll", 1);
    for (number, (_, instruction)) in cases.iter().enumerate() {
        let kernel = ptx.split(".entry ").find(|text| text.starts_with(&format!("k{number}(")));
        assert_has(kernel.unwrap(), &[instruction]);
    }
}
