//! What `warpsmith run` does alike on the simulator and, through cust, on the stand-in driver.

mod run_support;

use run_support::Sandbox;

fn on_each_device(test: impl Fn(&Sandbox, &str)) {
    test(&Sandbox::new(), "k.ptx --device sim");
    if cfg!(target_os = "linux") {
        test(&Sandbox::new(), "k.ptx --device gpu");
    }
}

#[test]
fn buffers_go_in_and_come_out() {
    on_each_device(|sandbox, run| {
        sandbox.write_words("a", 0..96);
        sandbox
            .run(&format!("{run} --kernel scale --grid 2 --block 48 in:a out:b:392 i32:-3"))
            .expect(0, "running on");
        let expected: Vec<_> = (0..96).map(|x| (x * -3) as u32).chain([0, 0]).collect();
        assert_eq!(sandbox.words("b"), expected);
    });
}

#[test]
fn each_repeat_starts_from_the_same_buffers_and_variables() {
    on_each_device(|sandbox, run| {
        sandbox.write_words("a", [100]);
        sandbox.run(&format!("{run} --kernel bump --grid 1 --block 1 --repeat 4 inout:a")).expect(0, "");
        assert_eq!(sandbox.words("a"), [111]);
    });
}

#[test]
fn a_panic_names_its_site_and_thread_and_leaves_the_files_alone() {
    on_each_device(|sandbox, run| {
        sandbox.write_words("old", [7]);
        let line = format!("{run} --kernel panics --grid 3,40,2 --block 5,9 --stats s.json out:old:8");
        sandbox.run(&line).expect(
            1,
            "error: kernel `panics` panicked at src/café.rs:7:5: too \"far\"\n  in block (0, 2, 0), thread (0, 3, 0)\n",
        );
        assert_eq!(sandbox.words("old"), [7]);
        assert!(!sandbox.path("s.json").exists());
    });
}

#[test]
fn recursion_has_a_stack_that_can_be_raised() {
    on_each_device(|sandbox, run| {
        let run = format!("{run} --kernel recurse --grid 1 --block 1 out:sum:4");
        sandbox.run(&format!("{run} u32:100")).expect(0, "");
        assert_eq!(sandbox.words("sum"), [5050]);
        sandbox.run(&format!("{run} u32:200")).expect(1, "--stack-bytes");
        sandbox.run(&format!("{run} u32:200 --stack-bytes 65536")).expect(0, "");
        assert_eq!(sandbox.words("sum"), [20100]);
    });
}

#[test]
fn dynamic_shared_memory_can_pass_48_kib() {
    on_each_device(|sandbox, run| {
        let run = format!("{run} --kernel last_shared --grid 1 --block 1 out:size:4");
        sandbox.run(&format!("{run} --shared 100000")).expect(0, "");
        assert_eq!(sandbox.words("size"), [100_000]);
        sandbox.run(&format!("{run} --shared 300000")).expect(1, "shared memory");
    });
}

#[test]
fn an_empty_buffer_is_fine() {
    on_each_device(|sandbox, run| {
        sandbox.run(&format!("{run} --kernel panics --grid 1 --block 1 out:empty:0")).expect(0, "");
        assert_eq!(sandbox.words("empty"), [0; 0]);
    });
}

#[test]
fn a_launch_that_does_not_fit_the_kernel_is_refused() {
    on_each_device(|sandbox, run| {
        sandbox.write_words("a", 0..64);
        let cases = [
            (
                "--kernel scal --grid 1 --block 1",
                "no kernel named `scal`; the module has `scale`, `bump`, `panics`",
            ),
            ("--kernel scale --grid 1 --block 1 in:a", "takes 3 arguments (of 8, 8, 4 bytes), but got 1"),
            (
                "--kernel scale --grid 1 --block 1 in:a out:b:4 u64:1",
                "argument 3 has 8 bytes, but parameter `factor`",
            ),
            (
                "--kernel scale --grid 1 --block 13,5 in:a out:b:4 u32:1",
                "at most 64 threads in a block, not 65",
            ),
            ("--kernel endless --grid 1,0 --block 1", "the grid's y size is 0"),
            ("--kernel endless --grid 1 --block 32,33", "has 1056 threads"),
            ("--kernel bump --grid 1 --block 1 in:missing", "cannot read `missing`"),
            ("--kernel bump --grid 1 --block 1 out:no/b:4", "cannot write `no/b`"),
            ("--kernel bump --grid 1 --block 1 out:b:99999999999999", "past the limit"),
            ("--kernel scale --grid 1 --block 1 out:b:4 out:./b:4 u32:1", "named as an output twice"),
        ];
        for (line, message) in cases {
            sandbox.run(&format!("{run} {line}")).expect(1, message);
            assert!(!sandbox.path("b").exists(), "{line}");
        }
    });
}

#[test]
fn a_malformed_command_line_is_a_usage_error() {
    let sandbox = Sandbox::new();
    for line in ["--grid x", "--grid 1,1,1,1", "--grid 1 u32:-1", "--grid 1 out:b", "--grid 1 --repeat 0", ""]
    {
        sandbox.run(&format!("k.ptx --kernel bump --block 1 {line}")).expect(2, "error:");
    }
}
