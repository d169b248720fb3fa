//! Each check on a planted bug, beside the nearest kernel that is valid.
//!
//! A kernel's `#N` stands for line `N` of its source.

use warpsmith_sim::{Checks, Device, FaultKind};

use crate::{Test, test};

const ITEMS: &str = ".file 1 \"k.rs\"
    .shared .align 16 .b32 tile[256]; .shared .b32 flag; .global .align 8 .b32 cell[2];
    .func (.reg .b32 %y) same(.reg .b32 %x) { mov.u32 %y, %x; ret; }
    .func (.reg .b32 %y) fresh(.reg .b32 %x) { .local .b32 own; ld.local.u32 %y, [own]; st.local.u32 [own], %x; ret; }
    .func (.reg .b32 %y) keep(.reg .b32 %x, .reg .b32 %n) { .reg .pred %q; .reg .b32 %m; setp.ne.u32 %q, %n, 0;
        sub.u32 %m, %n, 1; @%q call (%m), keep, (%n, %m); mov.u32 %y, %x; ret; }
    .func sync() { barrier.sync 0; ret; }";
/// `%r14` is the thread's word of the tile, and `%r15` that of its neighbour in the warp.
const START: &str = ".local .align 16 .b8 frame[32]; mov.u32 %r13, tile; mad.lo.u32 %r14, %t, 4, %r13;
    xor.b32 %r15, %t, 1; mad.lo.u32 %r15, %r15, 4, %r13; add.u32 %r12, %i, 1;";

fn kernel(threads: u32, body: &str) -> Test {
    let body = (1..=9).fold(body.to_owned(), |body, line| {
        body.replace(&format!("#{line}"), &format!("\n.loc 1 {line} 0\n"))
    });
    test(threads, ITEMS, &format!("{START} {body}")).blocks(2)
}

#[track_caller]
fn finds(it: &Test, kind: FaultKind, line: u32, words: &str) {
    let fault = it.fault();
    let found = (fault.kind, fault.source.as_ref().map(|source| source.line));
    assert!(found == (kind, Some(line)) && fault.message.contains(words), "{fault}\n{}", it.ptx);
}

/// The checks let it run, and change nothing.
#[track_caller]
fn accepts(mut it: Test) {
    let checked = it.try_run().unwrap_or_else(|error| panic!("{error}\n{}", it.ptx));
    it.checks = Checks::NONE;
    assert_eq!(it.try_run().unwrap(), checked);
}

/// Branches on `%r1`.
fn decide(code: &str) -> Test {
    kernel(40, &format!("{code} setp.eq.u32 %p7, %r1, 5; #7 @%p7 bra end; #8 mov.u32 %r0, 1; end:"))
}

#[test]
fn a_bad_address_has_its_source_line() {
    finds(&kernel(32, "#3 ld.shared.u32 %r0, [%r14+1000];"), FaultKind::OutOfBounds, 3, "variable `tile`");
    finds(&kernel(32, "#4 st.global.u64 [%own], 0;"), FaultKind::Misaligned, 4, "not a multiple of 8");
}

#[test]
fn an_unwritten_value_is_followed_to_the_branch() {
    for code in [
        "",
        "setp.lt.u32 %p0, %t, 39; @%p0 mov.u32 %r1, 0;",
        "setp.lt.u32 %p0, %t, 39; @!%p0 bra skip; mov.u32 %r1, 0; skip:",
        "st.local.u16 [frame], 5; ld.local.u32 %r1, [frame];",
        "ld.local.s8 %r2, [frame+9]; shr.u32 %r1, %r2, 29;",
        "ld.shared.u32 %r2, [%r14]; st.local.v2.u32 [frame], {0, %r2}; ld.local.u64 %d1, [frame]; mov.b64 {_, %r1}, %d1;",
        "cvt.u64.u32 %d1, %r2; st.shared.u32 [%r14], %d1; bar.sync 0; ld.shared.u32 %r1, [%r15];",
        "mov.u32 %r1, 0; setp.lt.u32 %p0, %r2, 9; @%p0 mov.u32 %r1, 5;",
        "add.cc.u32 %r2, %r3, 1; addc.u32 %r1, 4, 0;",
        "add.f32 %r2, %r3, 1.0; setp.gt.f32 %p0, %r2, 0.5; selp.u32 %r1, 5, 6, %p0;",
        "call (%r1), same, (%r2);",
        "call (%r1), keep, (%r2, 3);",
        "call (%r1), fresh, (1); call (%r1), fresh, (1);",
        "atom.shared.add.u32 %r1, [flag], 1;",
        "setp.ne.u32 %p0, %t, 3; @%p0 mov.u32 %r2, 0; shfl.sync.idx.b32 %r1, %r2, 3, 31, -1;",
        "shfl.sync.down.b32 %r1, %t, 1, 31, -1;",
        "vote.sync.ballot.b32 %r1, %p0, -1;",
    ] {
        let mut it = decide(code);
        finds(&it, FaultKind::Uninitialised, 7, "decides a branch");
        it.checks.uninitialised = false;
        it.try_run().unwrap();
    }
}

#[test]
fn an_unwritten_value_may_not_choose_an_address_or_an_access() {
    let indexed =
        "ld.local.u32 %r1, [frame]; and.b32 %r1, %r1, 60; add.u32 %r1, %r1, %r13; #2 st.shared.u32 [%r1], 0;";
    finds(&kernel(1, indexed), FaultKind::Uninitialised, 2, "decides an address");
    finds(
        &kernel(1, "#2 @%p0 st.global.u32 [%own], 0;"),
        FaultKind::Uninitialised,
        2,
        "whether an instruction runs",
    );
    finds(&kernel(1, "#2 @%p0 trap;"), FaultKind::Uninitialised, 2, "a branch");
    finds(&kernel(1, "#2 bar.warp.sync %r1;"), FaultKind::Uninitialised, 2, "a member mask");
}

#[test]
fn unwritten_bits_may_be_copied_and_dropped() {
    for code in [
        "st.global.u32 [cell], %r2; st.local.u32 [frame], %r2; mov.u32 %r1, 0;",
        "st.local.u8 [frame+1], %t; ld.local.u32 %r2, [frame]; bfe.u32 %r1, %r2, 8, 8;",
        "st.local.u8 [frame], %t; ld.local.v2.u64 {%d1, %d2}, [frame]; st.local.v2.u64 [frame+16], {%d2, %d1}; ld.local.u8 %r1, [frame+24];",
        "st.shared.u16 [%r14+2], 5; bar.sync 0; ld.shared.u32 %r2, [%r15]; shr.u32 %r1, %r2, 16;",
        "mov.u64 %d1, frame; and.b32 %r2, %t, 31; mad.wide.u32 %d1, %r2, 1, %d1; st.local.u8 [%d1], %t; ld.local.s8 %r1, [%d1];",
        "xor.b32 %r3, %r2, %t; and.b32 %r3, %r3, 255; xor.b32 %r3, %r3, %r2; and.b32 %r1, %r3, 255;",
        "add.u32 %r3, %r2, %t; sub.u32 %r1, %r3, %r2;",
        "or.b32 %r1, %r2, 0x100;",
        "setp.lt.u32 %p0, %t, 99; selp.u32 %r1, %t, %r2, %p0;",
        "setp.gt.u32 %p0, %t, 99; setp.eq.and.u32 %p1, %r2, 5, %p0; selp.u32 %r1, 5, 6, %p1;",
        "mov.u32 %r1, 5; @%p0 mov.u32 %r1, 5;",
        "setp.lt.u32 %p0, %t, 9; @%p0 mov.u32 %r2, 1; @!%p0 mov.u32 %r2, 2; mov.u32 %r1, %r2;",
        "call (%r3), same, (%r2); call (%r1), same, (%t);",
        "call (%r3), keep, (%r2, 2); call (%r1), keep, (%t, 3);",
        "atom.shared.exch.b32 %r2, [%r14], 5; atom.shared.add.u32 %r1, [%r14], 1;",
        "setp.eq.u32 %p0, %t, 3; setp.eq.or.u32 %p0, %t, 35, %p0; @%p0 mov.u32 %r2, 5; shfl.sync.idx.b32 %r1, %r2, 3, 31, -1;",
        "shfl.sync.down.b32 %r2, %t, 1, 31, -1; setp.lt.u32 %p0, %t, 39; selp.u32 %r1, %r2, 0, %p0;",
    ] {
        accepts(decide(code));
    }
}

#[test]
fn a_race_on_shared_memory_names_both_lines() {
    let far = "xor.b32 %r1, %t, 32; mad.lo.u32 %r1, %r1, 4, %r13;";
    let cases = [
        (
            "#1 st.shared.u32 [%r14], %r12; #2 ld.shared.u32 %r0, [%r15];",
            2,
            "this read and the write by thread (1, 0, 0) at k.rs:1",
        ),
        (
            "#1 ld.shared.u32 %r0, [%r15]; #2 st.shared.u32 [%r14], %r12;",
            2,
            "this write and the read by thread (30, 0, 0) at k.rs:1",
        ),
        ("#1 st.shared.u32 [flag], %r12;", 1, "race on shared variable `flag` at offset 0"),
        ("#1 st.shared.u8 [%r14+1], %r12; #2 ld.shared.u32 %r0, [%r15];", 2, "k.rs:1"),
        ("#1 st.shared.u32 [%r14], %r12; #2 ld.shared.v4.u32 {_, _, _, %r0}, [tile];", 2, "k.rs:1"),
        (
            "#1 st.shared.u32 [%r14], %r12; bar.warp.sync -1; #2 ld.shared.u32 %r0, [%r1];",
            1,
            "the read by thread (31, 0, 0) at k.rs:2",
        ),
        ("#1 st.shared.u32 [%r14], %r12; membar.cta; #2 ld.shared.u32 %r0, [%r15];", 2, "k.rs:1"),
        (
            "st.shared.u32 [%r14], %r12; bar.sync 0; #1 ld.shared.u32 %r0, [%r1]; #2 st.shared.u32 [%r14], 0;",
            1,
            "k.rs:2",
        ),
        (
            "#1 st.shared.u32 [%r14], 0; #2 red.shared.add.u32 [%r15], 1;",
            2,
            "this atomic update and the write",
        ),
        (
            "st.shared.u32 [flag], 0; bar.sync 0; #1 red.shared.add.u32 [flag], 1; #2 ld.shared.u32 %r0, [flag];",
            2,
            "k.rs:1",
        ),
    ];
    for (body, line, words) in cases {
        let mut it = kernel(64, &format!("{far} {body}"));
        finds(&it, FaultKind::Race, line, words);
        it.checks.shared_races = false;
        it.try_run().unwrap();
    }
}

#[test]
fn ordered_and_harmless_uses_of_shared_memory_are_no_races() {
    for body in [
        "st.shared.u32 [%r14], %r12; call sync; ld.shared.u32 %r0, [%r15]; bar.sync 0; st.shared.u32 [%r14], 0;",
        "st.shared.u32 [%r14], %r12; bar.warp.sync -1; ld.shared.u32 %r0, [%r15]; bar.warp.sync -1; st.shared.u32 [%r14], 0;",
        "st.shared.u32 [%r14], %r12; bar.sync 1, 64; ld.shared.u32 %r0, [tile+252];",
        "add.u32 %r1, %r13, %t; st.shared.u8 [%r1], %r12; ld.shared.u8 %r0, [%r1]; st.shared.u8 [%r1], 0;",
        "st.volatile.shared.u32 [%r14], %r12; ld.volatile.shared.u32 %r0, [%r15];",
        "st.shared.u32 [%r14], %r12; and.b32 %r1, %t, 1; setp.eq.u32 %p0, %r1, 1; @%p0 ret; bar.warp.sync -1; ld.shared.u32 %r0, [%r15];",
        "st.shared.u32 [flag], 7; ld.shared.u32 %r0, [flag];",
        "st.shared.u32 [flag], 0; bar.sync 0; red.shared.add.u32 [flag], 1; bar.sync 0; ld.shared.u32 %r0, [flag];",
        "st.shared.u32 [flag], 0; bar.sync 0; ld.shared.u32 %r1, [flag];
         again: mov.u32 %r2, %r1; add.u32 %r3, %r1, 1; atom.shared.cas.b32 %r1, [flag], %r2, %r3; setp.ne.u32 %p0, %r1, %r2; @%p0 bra again;",
        "st.shared.u32 [flag], 0; bar.sync 0; setp.ne.u32 %p0, %t, 63; @%p0 bra wait; st.shared.u32 [tile], 9; st.release.cta.shared.u32 [flag], 1;
         wait: ld.acquire.cta.shared.u32 %r1, [flag]; setp.eq.u32 %p0, %r1, 0; @%p0 bra wait; ld.shared.u32 %r0, [tile];",
    ] {
        accepts(kernel(64, body));
    }
}

#[test]
fn races_on_global_memory_are_found_on_request() {
    let first = "setp.ne.u32 %p0, %t, 0; @%p0 bra end;";
    let strict = |body: &str| {
        let mut it = kernel(64, &format!("{body} end:"));
        it.checks.global_races = true;
        it
    };
    let count =
        format!("{first} #1 ld.global.u32 %r1, [cell]; add.u32 %r1, %r1, 1; #2 st.global.u32 [cell], %r1;");
    finds(&strict(&count), FaultKind::Race, 1, "the write by thread (0, 0, 0) of block (0, 0, 0) at k.rs:2");
    kernel(64, &format!("{count} end:")).try_run().unwrap();
    finds(
        &strict("#1 st.global.u32 [%own], %r12; #2 ld.global.u32 %r0, [%out];"),
        FaultKind::Race,
        2,
        "race on `out`",
    );
    let clear = "setp.eq.u32 %p0, %i, 0; #1 @%p0 st.global.u32 [cell], 0; bar.sync 0; #2 red.global.add.u32 [cell], 1;";
    finds(&strict(clear), FaultKind::Race, 2, "of block (0, 0, 0) at k.rs:1");

    // The last block to finish reads what the first has left, which is valid only with the fence.
    let last = format!(
        "{first} setp.eq.u32 %p1, %i, 0; #1 @%p1 st.global.u32 [cell+4], 9; membar.gl; atom.global.add.u32 %r1, [cell], 1;
         setp.eq.u32 %p1, %r1, 1; #2 @%p1 ld.global.u32 %r0, [cell+4];"
    );
    accepts(strict(&last));
    finds(&strict(&last.replace("membar.gl;", "")), FaultKind::Race, 2, "k.rs:1");
    accepts(strict("atom.global.add.u32 %r0, [cell], 1; ld.global.u32 %r1, [cell+4];"));
}

#[test]
fn a_thread_may_leave_before_a_barrier_but_not_go_round_it() {
    for (limit, meeting, words) in [
        (5, "bar.sync 0;", "thread (5, 0, 0) went round this barrier"),
        (32, "barrier.sync 0;", "thread (32, 0, 0) went round this barrier"),
        (40, "call sync;", "thread (40, 0, 0) went round this barrier"),
        (16, "shfl.sync.bfly.b32 %r0, %t, 1, 31, -1;", "thread (16, 0, 0) went round this instruction"),
        (40, "bar.warp.sync -1;", "thread (40, 0, 0) went round this instruction"),
    ] {
        let test = format!("setp.ge.u32 %p0, %t, {limit};");
        let mut it = kernel(64, &format!("{test} @%p0 bra after; #3 {meeting} #4 after:"));
        it.ptx = it.ptx.replace("sync() {", "sync() {\n.loc 1 3 0\n");
        finds(&it, FaultKind::SkippedBarrier, 3, words);
        it.checks.skipped_barriers = false;
        it.try_run().unwrap();
        accepts(kernel(64, &format!("st.global.u32 [%own], 1; {test} @%p0 ret; {meeting}")));
        accepts(kernel(64, &format!("{test} @!%p0 bra stay; st.global.u32 [%own], 1; ret; stay: {meeting}")));
    }
    let halves = "setp.ge.u32 %p0, %t, 16; @%p0 bra after; shfl.sync.bfly.b32 %r0, %t, 1, 31, 0xffff; after:";
    accepts(kernel(64, halves));
    accepts(kernel(
        64,
        "setp.ge.u32 %p0, %t, 16; @%p0 bra after; vote.sync.ballot.b32 %r0, !%p0, -1; after:",
    ));
    let rounds = "mov.u32 %r1, 0; again: #3 barrier.sync 0; #4 st.shared.u32 [%r14], %r1; add.u32 %r1, %r1, 32; setp.lt.u32 %p0, %r1, %t;";
    finds(
        &kernel(64, &format!("{rounds} @%p0 bra again;")),
        FaultKind::SkippedBarrier,
        3,
        "thread (0, 0, 0)",
    );
    accepts(kernel(64, &format!("{rounds} @!%p0 ret; bra again;")));
}

#[test]
fn a_shuffle_whose_members_wait_elsewhere_has_its_line() {
    let body = "setp.lt.u32 %p0, %t, 5; #2 @%p0 shfl.sync.idx.b32 %r0, %t, 0, 31, -1; #3 barrier.sync 0;";
    finds(&kernel(32, body), FaultKind::Deadlock, 2, "member mask 0xffffffff");
}

#[test]
fn a_loop_that_changes_nothing_is_found_long_before_the_step_limit() {
    for body in [
        "again: #5 bra again;",
        "again: #5 ld.volatile.global.u32 %r1, [cell]; setp.eq.u32 %p0, %r1, 0; @%p0 bra again;",
        "again: #5 xor.b32 %r0, %r0, 1; st.shared.u32 [%r14], %r0; bar.sync 0; bra again;",
    ] {
        let mut it = kernel(64, body).blocks(1);
        it.limits.max_steps = 60_000_000;
        finds(&it, FaultKind::EndlessLoop, 5, "endless loop");
    }
    let mut counting = kernel(1, "again: #5 add.u32 %r0, %r0, 1; bra again;").blocks(1);
    counting.limits.max_steps = 25_000_000;
    finds(&counting, FaultKind::StepLimit, 5, "may be an endless loop");
    // Only global memory changes here.
    let body = "again: red.global.add.u32 [cell], 1; ld.volatile.global.u32 %r1, [cell]; setp.lt.u32 %p0, %r1, 400000;
                mov.u32 %r1, 0; @%p0 bra again;";
    kernel(1, body).blocks(1).try_run().unwrap();
}

#[test]
fn all_but_global_races_are_checked_by_default() {
    let checks = *Device::new().checks_mut();
    assert!(checks.uninitialised && checks.shared_races && checks.skipped_barriers && !checks.global_races);
}

#[test]
fn an_update_of_a_byte_through_its_word_races_only_on_that_byte() {
    let beside_a_store_at = |offset: u32| {
        let body = format!(
            "st.shared.u32 [%r14], 0; bar.sync 0; setp.eq.u32 %p6, %t, 0; setp.eq.u32 %p7, %t, 32;
            #1 @%p6 st.shared.u8 [tile+{offset}], 5; @!%p7 bra end;
            #2 ld.relaxed.cta.shared.u32 %r1, [tile]; xor.b32 %r2, %r1, 0x100;
            #3 atom.relaxed.cta.shared.cas.b32 %r3, [tile], %r1, %r2; end:"
        );
        kernel(64, &body)
    };
    accepts(beside_a_store_at(0));
    finds(&beside_a_store_at(1), FaultKind::Race, 3, "the write by thread");
}
