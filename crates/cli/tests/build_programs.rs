//! Ordinary Rust links, and computes on the simulator what it computes in this process.

mod build_support;

use build_support::{HARNESS, Project, manifest};

type Run = fn(&[u32; 16], &mut [u32; 16]);

/// `ulps` is how far apart two results may be, as numbers.
fn check(project: &Project, input: &str, native: Run, ulps: u32) {
    check_with(project, input, native, ulps, &["-O0", "-O1", "-O2"]);
}

fn check_with(project: &Project, input: &str, native: Run, ulps: u32, settings: &[&str]) {
    let mut rng = fastrand::Rng::with_seed(10);
    let inputs: Vec<[u32; 16]> = (0..256).map(|_| std::array::from_fn(|_| rng.u32(..))).collect();
    project.write(
        "in.bin",
        inputs.as_flattened().iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>(),
    );
    for setting in settings {
        let launch = "--kernel entry --grid 4 --block 64 --device sim in:in.bin out:out.bin:16384";
        project.succeeds(&format!("run {input} {setting} --verify-each {launch}"));
        for (thread, (input, got)) in inputs.iter().zip(project.words("out.bin").chunks(16)).enumerate() {
            let mut expected = [0; 16];
            native(input, &mut expected);
            let agrees = got.iter().zip(expected).all(|(got, expected)| got.abs_diff(expected) <= ulps);
            assert!(agrees, "{setting}, thread {thread}:\n     got {got:x?}\nexpected {expected:x?}");
        }
    }
}

macro_rules! programs {
    ($($name:ident within $ulps:literal,)*) => {
        #[allow(unreachable_pub)]
        mod programs {
            $(pub(crate) mod $name;)*
            pub(crate) mod indexing;
            pub(crate) mod x86_crates;
        }
        $(#[test]
        fn $name() {
            let source = include_str!(concat!("programs/", stringify!($name), ".rs"));
            check(&Project::new(&[("kernel.rs", HARNESS), ("program.rs", source)]), "kernel.rs", programs::$name::run, $ulps);
        })*
    };
}

programs! {
    characters within 0,
    library within 0,
    maths within 4,
    numbers within 0,
    text within 0,
}

#[test]
fn indexed_arrays_are_right_wherever_they_are_placed() {
    let project =
        Project::new(&[("kernel.rs", HARNESS), ("program.rs", include_str!("programs/indexing.rs"))]);
    let settings = ["--arrays auto", "--arrays registers", "--arrays shared", "--arrays local"];
    check_with(&project, "kernel.rs", programs::indexing::run, 0, &settings);
    for setting in &settings[..3] {
        project.succeeds(&format!("build kernel.rs --arch sm_90 {setting} --deny-local -o kernel.ptx"));
    }
}

#[test]
fn threads_of_any_block_shape_have_their_own_share_of_shared_memory() {
    let source = "
        use warpsmith_device::{kernel, place, thread::*};
        #[kernel(max_threads = 60)]
        unsafe fn own(weights: [u32; 40], rounds: u32, out: *mut u32) {
            let number = (index().z * block_size().y + index().y) * block_size().x + index().x;
            let mut sums = [0u32; 7];
            place::shared(&sums);
            for (round, weight) in (0..rounds).zip(&weights) {
                sums[((number + round) % 7) as usize] += number * weight;
            }
            unsafe { *out.add(number as usize) = sums[(number % 7) as usize] };
        }";
    let project = Project::new(&[("kernel.rs", source)]);
    let launch = "--kernel own --grid 1 --block 5,3,4 --device sim";
    project.succeeds("build kernel.rs --deny-local -o kernel.ptx");
    project
        .succeeds(&format!("run kernel.ptx {launch} bytes:{} u32:15 out:out.bin:240", "02000000".repeat(40)));
    assert_eq!(project.words("out.bin"), (0..60).map(|number| 6 * number).collect::<Vec<_>>());
}

/// The versions are this crate's dev-dependencies, so cargo has them already.
#[test]
fn crates_that_choose_x86_code_work_with_their_default_features() {
    let project = Project::new(&[
        ("Cargo.toml", &manifest("kernels", "glam = '=0.30.9'\nlibm = '=0.2.16'\nsha2 = '=0.10.9'")),
        ("src/lib.rs", HARNESS),
        ("src/program.rs", include_str!("programs/x86_crates.rs")),
    ]);
    check(&project, ".", programs::x86_crates::run, 0);
}

#[test]
fn parameters_arrive_as_the_host_lays_them_out() {
    let source = "
        #[derive(Clone, Copy)]
        #[repr(C, align(16))]
        struct Wide { scale: f32, table: [u16; 5] }
        type Text<'a> = &'a [u8];

        #[warpsmith_device::kernel]
        unsafe fn wide<'a>(three: [u8; 3], wide: Wide, on: bool, text: Text<'a>, (a, b): (f32, f32), big: u128, n: i8, out: *mut [u32]) {
            let out = unsafe { &mut *out };
            out[0] = three.map(u32::from).iter().sum();
            out[1] = (wide.scale * wide.table[three[2] as usize] as f32) as u32;
            out[2] = if on { text[text.len() - 1].into() } else { 0 };
            out[3] = (a * b) as u32;
            out[4] = (big >> 96) as u32;
            out[5] = (out.len() as i32 + i32::from(n)) as u32;
        }";
    let project = Project::new(&[("kernel.rs", source), ("text", "abc")]);
    let arguments = "bytes:010204 bytes:0000004001000200030004000500ffff u8:1 in:text u64:3 bytes:0000404000008040 \
                     bytes:00000000000000000000000009000000 i8:-2 out:out.bin:24 u64:6";
    for level in [0, 2] {
        project.succeeds(&format!(
            "run kernel.rs -O{level} --kernel wide --grid 1 --block 1 --device sim {arguments}"
        ));
        assert_eq!(project.words("out.bin"), [7, 10, 99, 12, 9, 4]);
    }
}

#[test]
fn threads_know_their_place_in_three_dimensions() {
    let source = "
        use warpsmith_device::{kernel, thread::*};
        #[kernel]
        unsafe fn place(out: *mut u32) {
            let flatten = |at: Dim3, size: Dim3| (at.z * size.y + at.y) * size.x + at.x;
            let threads = block_size().x * block_size().y * block_size().z;
            let number = flatten(block_index(), grid_size()) * threads + flatten(index(), block_size());
            unsafe { *out.add(number as usize) = number + 1000 * (global_size() + global_index()) as u32 };
        }";
    let project = Project::new(&[("kernel.rs", source)]);
    project.succeeds("run kernel.rs --kernel place --grid 2,3,2 --block 3,2,4 --device sim out:out.bin:1152");
    let expected: Vec<_> = (0..288).map(|n| n + 1000 * (6 + n / 24 % 2 * 3 + n % 3)).collect();
    assert_eq!(project.words("out.bin"), expected);
}

#[test]
fn odd_wide_integers_get_routines_with_no_rustc_at_hand() {
    let text = "
        define ptx_kernel void @k(ptr %out, i32 %n, float %x) {
          %a = sext i32 %n to i96
          %q = sdiv i96 -79228162514264337593543950, %a
          %r = srem i96 %a, 4
          %s = fptosi float %x to i72
          %f = frem float %x, 7.0
          %1 = insertvalue <{ i96, i96, i72, float }> undef, i96 %q, 0
          %2 = insertvalue <{ i96, i96, i72, float }> %1, i96 %r, 1
          %3 = insertvalue <{ i96, i96, i72, float }> %2, i72 %s, 2
          %4 = insertvalue <{ i96, i96, i72, float }> %3, float %f, 3
          store <{ i96, i96, i72, float }> %4, ptr %out, align 4
          ret void
        }";
    let project = Project::new(&[("wide.ll", text)]);
    let mut command = project
        .command("run wide.ll --kernel k --grid 1 --block 1 --device sim out:out.bin:52 i32:-7 f32:1e30");
    assert!(command.env("RUSTC", "no such program").env("PATH", "").output().unwrap().status.success());
    let bytes = std::fs::read(project.path("out.bin")).unwrap();
    assert_eq!(bytes[..12], (79_228_162_514_264_337_593_543_950_i128 / 7).to_le_bytes()[..12]);
    assert_eq!(bytes[16..28], (-3_i128).to_le_bytes()[..12]);
    assert_eq!(bytes[32..41], (i128::MAX >> 56).to_le_bytes()[..9]);
    assert_eq!(bytes[48..], (1e30_f32 % 7.0).to_le_bytes());
}

#[test]
fn formatting_that_only_an_address_leads_to_needs_no_body_in_llvm_text() {
    let text = "
        declare i1 @_ZN4core3fmt3num7Display3fmt17h0000000000000000E(ptr, ptr)
        define ptx_kernel void @k(ptr %out) {
            %formatter = alloca ptr
            store ptr @_ZN4core3fmt3num7Display3fmt17h0000000000000000E, ptr %formatter
            store i32 7, ptr %out
            ret void
        }";
    let project = Project::new(&[("kernel.ll", &text.replace("\n        ", "\n"))]);
    project.succeeds("run kernel.ll -O0 --kernel k --grid 1 --block 1 --device sim out:out.bin:4");
    assert_eq!(project.words("out.bin"), [7]);
}

/// The `Option` that an output gives is told from `None` by its pointer, which an assumption says is not null.
#[test]
fn an_outputs_element_is_not_tested_for_null() {
    let kernel = "#[warpsmith_device::kernel]
        fn fill(mut out: warpsmith_device::Out2d<u32>) {
            if let Some((_, cell)) = out.get_mut() { *cell = 7 }
        }";
    let ptx = Project::new(&[("kernel.rs", kernel)]).succeeds("build kernel.rs -o -").stdout;
    assert_eq!(ptx.matches("setp.").count(), 3, "only `x`, `y` and `z` are tested: {ptx}");
}
