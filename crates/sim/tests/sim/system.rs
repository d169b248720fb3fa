//! Printing, assertions, clocks and what the host can ask about a kernel.

use warpsmith_sim::{Device, Error, FaultKind, Module};

use crate::{Test, test};

fn text(name: &str, text: &str) -> String {
    let bytes: Vec<_> = text.bytes().chain([0]).map(|byte| byte.to_string()).collect();
    format!(".global .b8 {name}[] = {{{}}};\n", bytes.join(", "))
}

/// Each argument is a type and an operand.
fn print(threads: u32, format: &str, arguments: &[&str], after: &str) -> Test {
    let items = ".extern .func (.param .b32 r) vprintf(.param .b64 f, .param .b64 a);\n";
    let (mut body, mut end) = (".local .align 8 .b8 list[256]; cvta.global.u64 %d3, word;".to_owned(), 0u32);
    for (ty, value) in arguments.iter().map(|argument| argument.split_once(' ').unwrap()) {
        let size = if ty.ends_with("64") { 8 } else { 4 };
        end = end.next_multiple_of(size) + size;
        body += &format!("st.local.{ty} [list+{}], {value};", end - size);
    }
    body += "cvta.global.u64 %d1, format; cvta.local.u64 %d2, list; { .param .b64 f; .param .b64 a; .param .b32 r;
        st.param.b64 [f], %d1; st.param.b64 [a], %d2; call.uni (r), vprintf, (f, a); ld.param.b32 %r0, [r]; }";
    test(threads, &(text("format", format) + &text("word", "café") + items), &(body + after))
}

fn output(it: &Test) -> (String, Result<Vec<u32>, Error>) {
    let mut device = Device::new();
    let words = it.try_run_on(&mut device).map(|it| it.0);
    (String::from_utf8(device.take_output()).unwrap(), words)
}

/// The expected texts are glibc's.
#[test]
fn vprintf_formats_as_c_does() {
    let cases: [(&str, &[&str], &str); 9] = [
        (
            "%d %u %lld %hhd|%%",
            &["s32 -1", "s32 -1", "s64 -5000000000", "s32 384"],
            "-1 4294967295 -5000000000 -128|%",
        ),
        (
            "%5d|%-5d|%05d|%+.3d|% d|%.0d|",
            &["s32 42", "s32 42", "s32 -42", "s32 7", "s32 7", "s32 0"],
            "   42|42   |-0042|+007| 7||",
        ),
        ("%#x %#06X %#o %lx", &["u32 255", "u32 255", "u32 8", "s64 -1"], "0xff 0X00FF 010 ffffffffffffffff"),
        (
            "%c%s|%.*s|%*s|%s",
            &["u32 65", "u64 %d3", "u32 3", "u64 %d3", "s32 -7", "u64 %d3", "u64 0"],
            "Acafé|caf|café  |(null)",
        ),
        ("%f %.0f %#.0f %08.2f", &["f64 0.1", "f64 2.5", "f64 3.0", "f64 -1.005"], "0.100000 2 3. -0001.00"),
        (
            "%e %.0E %05f %G",
            &["f64 1234.5", "f64 1e-300", "f64 0dfff0000000000000", "f64 0d7ff8000000000000"],
            "1.234500e+03 1E-300  -inf NAN",
        ),
        (
            "%g %g %g %g %g %#g",
            &["f64 100000.0", "f64 999999.5", "f64 0.0001", "f64 0.00001", "f64 0.0", "f64 1.0"],
            "100000 1e+06 0.0001 1e-05 0 1.00000",
        ),
        (
            "%a %.1a %A %a",
            &["f64 1.0", "f64 1.97", "f64 -0.1", "f64 0.0"],
            "0x1p+0 0x2.0p+0 -0X1.999999999999AP-4 0x0p+0",
        ),
        ("%p %.17g", &["u64 4096", "f64 0.1"], "0x1000 0.10000000000000001"),
    ];
    for (format, arguments, expected) in cases {
        let (text, words) = output(&print(1, format, arguments, ""));
        assert_eq!((&*text, words.unwrap()[0] as usize), (expected, arguments.len()));
    }
}

#[test]
fn output_is_in_the_order_of_the_threads_and_ends_at_a_fault() {
    let expected = |threads| (0..threads).map(|i| format!("{i},")).collect::<String>();
    let it = print(40, "%u,", &["u32 %i"], "").blocks(30);
    it.expect(|_| 1);
    assert_eq!(output(&it).0, expected(1200));
    let (text, words) =
        output(&print(32, "%u,", &["u32 %i"], "setp.eq.u32 %p0, %i, 70; @%p0 trap;").blocks(30));
    assert!(words.is_err());
    assert_eq!(text, expected(96));
}

#[test]
fn vprintf_checks_its_format_and_its_strings() {
    for (format, argument, words) in [
        ("%n", "u64 0", "cannot print `%n`"),
        ("%", "u64 0", "cannot print `%`"),
        ("%99999999999d", "u32 0", "cannot print"),
        ("%.*f", "u32 70000", "cannot print"),
        ("%s", "u64 8", "out-of-bounds generic read of 1 byte"),
    ] {
        let fault = print(1, format, &[argument], "").fault();
        assert!(fault.message.contains(words), "{fault}");
    }
}

#[test]
fn a_failed_assertion_gives_its_text() {
    let items = ".extern .func __assertfail(.param .b64 a, .param .b64 b, .param .b32 c, .param .b64 d, .param .b64 e);";
    let body = "cvta.global.u64 %d1, what; cvta.global.u64 %d2, file; setp.eq.u32 %p0, %t, 3;
                @%p0 call __assertfail, (%d1, %d2, 12, %d2, 1);";
    let fault = test(8, &(text("what", "i < n") + &text("file", "a.cu") + items), body).fault();
    assert_eq!((fault.kind, fault.thread.x), (FaultKind::Trap, 3));
    assert_eq!(fault.message, "assertion `i < n` failed at a.cu:12");
}

#[test]
fn clocks_rise_and_a_sleep_moves_them_on() {
    let body = "mov.u32 %r1, %clock; mov.u64 %d1, %clock64; cvt.u32.u64 %r2, %d1; setp.lt.u32 %p0, %r1, %r2;
        mov.u64 %d2, %globaltimer; add.u64 %d2, %d2, 5000000000;
        wait: nanosleep.u32 1000000; mov.u64 %d3, %globaltimer; setp.lt.u64 %p1, %d3, %d2; @%p1 bra wait;
        mov.u32 %r3, %globaltimer_hi; selp.u32 %r0, %r3, 0, %p0;";
    test(32, "", body).blocks(3).expect(|_| 1);
}

#[test]
fn each_launch_has_its_number() {
    let (it, mut device) = (test(1, "", "mov.u64 %d1, %gridid; cvt.u32.u64 %r0, %d1;"), Device::new());
    assert_eq!([(); 2].map(|()| it.try_run_on(&mut device).unwrap().0[0]), [1, 2]);
}

#[test]
fn a_kernel_tells_its_bounds_and_shared_memory_may_pass_48_kib() {
    let items = ".shared .b32 small[5]; .extern .shared .align 16 .b8 big[];";
    let mut it = test(
        1,
        items,
        "st.shared.u32 [small], 1; st.shared.u32 [big+204796], 7; ld.shared.u32 %r0, [big+204796];",
    );
    it.ptx = it.ptx.replace("out) {", "out) .maxntid 16, 4 .minnctapersm 2 .maxnreg 32 {");
    it.launch.shared_bytes = 200 << 10;
    it.expect(|_| 7);
    let module = Module::parse(&it.ptx).unwrap();
    assert_eq!((module.kernels()[0].max_threads(), module.kernels()[0].static_shared_bytes()), (64, Ok(32)));
    it.launch.shared_bytes = 227 << 10;
    assert!(matches!(it.try_run(), Err(Error::Launch(_))));
}
