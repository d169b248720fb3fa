//! What only the simulator gives `warpsmith run`.

mod run_support;

use run_support::{KERNELS, Sandbox};

#[test]
fn it_says_what_it_is_and_gives_counts_but_no_time() {
    let sandbox = Sandbox::new();
    sandbox.write_words("a", 0..128);
    sandbox
        .run("k.ptx --device sim --kernel scale --grid 2 --block 64 --stats s.json in:a out:b:512 u32:1")
        .expect(0, "running on the simulator");
    let expected = serde_json::json!({
        "version": 1,
        "device": "simulator",
        "warp_instructions": 4 * 10,
        "global_transactions": 4 * 2,
        "local_transactions": 0,
        "shared_transactions": 0,
        "local_bytes": 0,
    });
    assert_eq!(sandbox.json("s.json"), expected);
}

#[test]
fn an_access_out_of_bounds_is_placed() {
    let sandbox = Sandbox::new();
    sandbox.write_words("a", 0..70);
    let line = 1 + KERNELS.lines().position(|line| line.contains("ld.global.u32")).unwrap();
    let message = format!(
        "error: out-of-bounds global read of 4 bytes at offset 280, which ends 4 bytes past the end of argument 1, \
         `in:a` (280 bytes)\n  at src/lib.rs:12:9\n  in kernel `scale`, block (1, 0, 0), thread (6, 0, 0), PTX line {line}\n"
    );
    sandbox
        .run("k.ptx --device sim --kernel scale --grid 9 --block 64 in:a out:b:4096 u32:1")
        .expect(1, &message);
}

#[test]
fn an_endless_loop_ends_however_many_blocks_there_are() {
    let line = "k.ptx --device sim --kernel endless --grid 2000000000 --block 1024 --max-steps 100000";
    Sandbox::new()
        .run(line)
        .expect(1, "step limit of 100000")
        .expect(1, "block (0, 0, 0)")
        .expect(1, "--max-steps");
}

#[test]
fn bad_ptx_is_placed_in_its_file() {
    let sandbox = Sandbox::new();
    sandbox.write("bad.ptx", ".version 7.0\n.entry k() {\n  frob.b32;\n}");
    let run = |file| sandbox.run(&format!("{file} --device sim --kernel k --grid 1 --block 1"));
    run("bad.ptx").expect(1, "bad.ptx:3:3: the simulator does not support the instruction `frob.b32`");
    run("none.ptx").expect(1, "cannot read none.ptx");
}

#[cfg(unix)]
#[test]
fn an_output_keeps_its_link_and_its_permissions() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let sandbox = Sandbox::new();
    sandbox.write_words("real", [1]);
    std::fs::set_permissions(sandbox.path("real"), std::fs::Permissions::from_mode(0o640)).unwrap();
    symlink("real", sandbox.path("link")).unwrap();
    sandbox.run("k.ptx --device sim --kernel bump --grid 1 --block 1 inout:link").expect(0, "");
    assert_eq!(sandbox.words("real"), [12]);
    assert_eq!(sandbox.path("real").metadata().unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn flags_choose_the_checks() {
    let sandbox = Sandbox::new();
    let racy = |space: &str, address: &str| {
        format!(
            ".version 7.0\n.target sm_75\n.address_size 64\n.shared .u32 cell;\n.visible .entry k(.param .u64 out) {{
            .reg .b32 %me; .reg .b64 %out; ld.param.u64 %out, [out]; mov.u32 %me, %tid.x;
            st.{space}.u32 [{address}], %me; ret; }}"
        )
    };
    sandbox.write("shared.ptx", racy("shared", "cell"));
    sandbox.write("global.ptx", racy("global", "%out"));
    let run = |words| sandbox.run(&format!("{words} --device sim --kernel k --grid 1 --block 64 out:o:4"));
    run("shared.ptx").expect(1, "race");
    run("shared.ptx --no-checks").expect(0, "");
    run("global.ptx").expect(0, "");
    run("global.ptx --check-global-races").expect(1, "race");
}
