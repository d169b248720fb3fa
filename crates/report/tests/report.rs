//! Reports on small modules, in every format.

use serde_json::{Value, json};
use warpsmith_ptx::{ArrayDecision, KernelLocals, Options, Placement, Remedy, emit};
use warpsmith_report::Report;

fn locals(text: &str) -> Vec<KernelLocals> {
    let module = text.parse().unwrap_or_else(|error| panic!("{error}"));
    warpsmith_ir::verify(&module).unwrap();
    emit(&module, &Options::default()).unwrap().kernels
}

fn parsed(text: String) -> Value {
    serde_json::from_str(&text).unwrap()
}

const SOURCE: &str = "\
fn walk(i: usize) {
    let mut größe = Walker::new();
    let unrelated = 1;
    /* ü */ größe.visits[i % 8] += 1; // <b>&
}
";

/// Two pieces of one variable, the second indexed inside a library function that was inlined.
fn walker(path: &str) -> Vec<KernelLocals> {
    locals(&format!(
        r#"wir 1
        kernel @walk(%i: i64) {{
            $0 = slot 4 align 4 variable x0 !1
            $1 = slot 32 align 4 variable x0 offset 4 !1
        b0:
            store align 4 $0, i32 1
            %p: ptr = ptr_add $1, %i
            store align 4 %p, i32 1 !3
            return
        }}
        file f0 = {path:?} user
        file f1 = "core/index.rs" library
        !1 = f0:2:9 "walk"
        !2 = f0:4:13 "walk"
        !3 = f1:90:5 "index_mut" in !2
        type t0 = "u32" 4
        type t1 = "[u32; 8]" 32
        type t2 = "Walker<T>" 36 field("depth", 0, t0) field("visits", 4, t1)
        variable x0 = "größe" type t2"#
    ))
}

fn with_source(test: impl FnOnce(&str, Report)) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("my walk.rs");
    std::fs::write(&path, SOURCE.replace('\n', "\r\n")).unwrap();
    let path = path.to_str().unwrap();
    test(path, Report::new(&walker(path)));
}

#[test]
fn a_warning_quotes_the_declaration_and_the_users_line() {
    with_source(|path, report| {
        let expected = "\
warning[dynamic-index]: `größe` is in local memory (36 bytes per thread)
 --> PATH:2:13
  |
2 |     let mut größe = Walker::new();
  |             ^^^^^ declared here, of type `Walker<T>`
3 |     let unrelated = 1;
4 |     /* ü */ größe.visits[i % 8] += 1; // <b>&
  |             ------------------- it is indexed by a value known only at run time
  |
  = note: through `index_mut` at core/index.rs:90:5
  = note: 0 reads and 2 writes, in no loop; whether lanes index it alike is not known
  = note: in kernel `walk`
  = help: ";
        let text = report.human(false).replace(path, "PATH");
        assert!(text.starts_with(expected), "{text}");
        assert!(
            text.ends_with("\n\nkernel `walk`: 1 variable in 36 bytes of local memory per thread\n"),
            "{text}"
        );
        assert!(
            report.warnings(true).contains('\x1b')
                && report.denied(false).starts_with("error[dynamic-index]")
        );
    });
}

#[test]
fn a_missing_source_file_costs_only_the_quotation() {
    let text = Report::new(&walker("gone/walk.rs")).warnings(false);
    assert!(
        text.contains("--> gone/walk.rs:2:9") && text.contains("at run time at gone/walk.rs:4:13"),
        "{text}"
    );
}

#[test]
fn json_has_one_entry_for_the_pieces_of_a_variable() {
    let document = parsed(Report::new(&walker("walk.rs")).json());
    let (kernel, slot) = (&document["kernels"][0], &document["kernels"][0]["slots"][0]);
    assert_eq!(
        json!([document["version"], kernel["name"], kernel["local_bytes"], kernel["slots"][1]]),
        json!([1, "walk", 36, null])
    );
    let fields = ["variable", "file", "line", "bytes", "cause", "cause_line"].map(|name| &slot[name]);
    assert_eq!(json!(fields), json!(["größe", "walk.rs", 2, 36, "dynamic-index", 4]));
    assert_eq!(
        json!([slot["pieces"][0]["variable"], slot["pieces"][1]["variable"]]),
        json!(["größe.visits", "größe.depth"])
    );
}

#[test]
fn sarif_has_one_result_for_each_entry() {
    let document = parsed(Report::new(&walker("src/my walk#ü.rs")).sarif());
    let (run, result) = (&document["runs"][0], &document["runs"][0]["results"][0]);
    assert_eq!(json!([document["version"], run["results"][1]]), json!(["2.1.0", null]));
    assert_eq!(result["ruleId"], run["tool"]["driver"]["rules"][0]["id"]);
    let place = json!({"artifactLocation": {"uri": "src/my%20walk%23%C3%BC.rs"}, "region": {"startLine": 2, "startColumn": 9}});
    assert_eq!(result["locations"][0]["physicalLocation"], place);
    assert_eq!(result["relatedLocations"][0]["physicalLocation"]["region"]["startLine"], 4);
}

#[test]
fn html_quotes_source_as_text() {
    with_source(|_, report| {
        let page = report.html();
        assert!(page.contains("<mark>größe.visits[i % 8]</mark> += 1; // &lt;b&gt;&amp;</pre>"), "{page}");
    });
}

#[test]
fn names_stay_text_in_every_format() {
    let kernels = locals(
        r#"wir 1
        kernel @"<script>\u{1b}[2J"() {
            $0 = slot 4 align 4 variable x0
        b0:
            store align 4 $0, i32 1
            return
        }
        variable x0 = "`<img src=x>\"\u{1b}[2J""#,
    );
    let report = Report::new(&kernels);
    assert!(!report.human(false).contains('\x1b'));
    assert!(!report.html().contains("<script") && !report.html().contains("<img"));
    assert_eq!(parsed(report.json())["kernels"][0]["slots"][0]["variable"], "`<img src=x>\"\x1b[2J");
    assert_eq!(parsed(report.sarif())["runs"][0]["results"][0]["properties"]["kernel"], "<script>\x1b[2J");
}

#[test]
fn every_use_gets_its_cause_and_a_fitting_help() {
    let cases = [
        ("call @outside $0", "passed-to-call", "has no body here"),
        ("call @kept $0", "passed-to-call", "remove `#[inline(never)]` from `kept`"),
        ("call_indirect %p, $0", "passed-to-call", "function pointer"),
        ("call @again $0", "recursion", "into a loop"),
        ("store align 8 %p, $0", "address-stored", "a copy of `v`"),
        ("%x: i64 = ptrtoint $0", "address-cast", "offsets into `v`"),
        ("memset align 1 $0, i8 0, %n", "dynamic-index", "with constants"),
        ("store volatile align 4 $0, i32 0", "volatile", "plainly"),
        ("atomic_store relaxed device $0, i32 0", "atomic", "plain integer"),
        ("%q: ptr = select %c, $0, %p", "address-merged", "between values"),
        ("%e: i1 = icmp eq $0, %p", "address-compared", "compare indices"),
        ("store align 4 $0, i64 0", "out-of-bounds", "undefined behaviour"),
        ("store align 4 $0, i32 0", "not-optimised", "-O1"),
    ];
    for (instruction, cause, help) in cases {
        let kernels = locals(&format!(
            "wir 1
            import func @outside(ptr)
            func @kept(%p: ptr) inline_never {{\nb0:\nreturn\n}}
            func @again(%p: ptr) {{\nb0:\ncall @again %p\nreturn\n}}
            kernel @k(%p: ptr, %n: i64, %c: i1) {{\n$0 = slot 4 align 4 variable x0\nb0:\n{instruction}\nreturn\n}}
            variable x0 = \"v\""
        ));
        let report = Report::new(&kernels);
        let slot = &parsed(report.json())["kernels"][0]["slots"][0];
        assert_eq!(
            json!([slot["cause"], slot["file"], slot["bytes"]]),
            json!([cause, null, 4]),
            "{instruction}"
        );
        assert!(slot["help"].as_str().unwrap().contains(help), "{slot}");
        assert!(report.warnings(false).contains(slot["message"].as_str().unwrap()));
    }
}

#[test]
fn a_kernel_has_its_callees_slots_and_the_bytes_of_its_deepest_chain() {
    let function = |name, bytes| {
        format!("func @{name}() {{\n$0 = slot {bytes} align 4\nb0:\nstore align 4 $0, i32 0\nreturn\n}}\n")
    };
    let kernels = locals(&format!(
        "wir 1\n{}{}
        kernel @both() {{\n$0 = slot 8 align 4\n$1 = slot 400 align 4\nb0:\nstore align 4 $0, i32 0\ncall @small\ncall @large\nreturn\n}}
        kernel @clean() {{\nb0:\nreturn\n}}",
        function("small", 16),
        function("large", 64),
    ));
    let document = parsed(Report::new(&kernels).json());
    let sizes: Vec<&Value> =
        document["kernels"][0]["slots"].as_array().unwrap().iter().map(|slot| &slot["bytes"]).collect();
    assert_eq!(json!([document["kernels"][0]["local_bytes"], sizes]), json!([72, [64, 16, 8]]));
    let clean = Report::new(&kernels[1..]);
    assert!(clean.is_empty() && clean.warnings(true).is_empty() && !Report::new(&kernels).is_empty());
    assert_eq!(clean.human(false), "kernel `clean`: nothing in local memory\n");
}

#[test]
fn a_librarys_variable_is_shown_at_the_users_call() {
    let kernels = locals(
        r#"wir 1
        func @sort(%i: i64) inline_never !2 {
            $0 = slot 64 align 4 variable x0 !2
        b0:
            memset align 4 $0, i8 0, %i !2
            return
        }
        kernel @k(%i: i64) {
        b0:
            call @sort %i !1
            return
        }
        file f0 = "mine.rs" user
        file f1 = "core/sort.rs" library
        !1 = f0:8:5 "k"
        !2 = f1:300:9 "sort"
        variable x0 = "scratch""#,
    );
    let slot = &parsed(Report::new(&kernels).json())["kernels"][0]["slots"][0];
    let fields = [&slot["file"], &slot["line"], &slot["cause_line"], &slot["inlined_through"][0]["line"]];
    assert_eq!(json!(fields), json!(["mine.rs", 8, 8, 300]));
    assert!(slot["help"].as_str().unwrap().starts_with("`scratch` belongs to `sort`"));
}

fn sized(slots: &[(&str, u32)]) -> Vec<KernelLocals> {
    let (mut declared, mut stores, mut variables) = (String::new(), String::new(), String::new());
    for (index, (name, bytes)) in slots.iter().enumerate() {
        declared += &format!("${index} = slot {bytes} align 4 variable x{index}\n");
        stores += &format!("store align 4 ${index}, i32 0\n");
        variables += &format!("variable x{index} = {name:?}\n");
    }
    locals(&format!("wir 1\nkernel @k() {{\n{declared}b0:\n{stores}return\n}}\n{variables}"))
}

#[test]
fn a_baseline_leaves_only_what_is_new_or_has_grown() {
    let baseline = Report::new(&sized(&[("same", 8), ("grown", 8), ("shrunk", 8), ("gone", 400)])).json();
    let kernels = sized(&[("same", 8), ("grown", 12), ("shrunk", 4), ("new", 4)]);
    let report = Report::new(&kernels);
    let slots = &parsed(report.beyond(&baseline).unwrap().json())["kernels"][0]["slots"];
    assert_eq!(json!([slots[0]["variable"], slots[1]["variable"], slots[2]]), json!(["grown", "new", null]));
    assert!(report.beyond(&report.json()).unwrap().is_empty());
    assert!(report.beyond(r#"{"version": 2}"#).unwrap_err().to_string().contains("its version is 2"));
    assert!(report.beyond("{\n[").unwrap_err().to_string().contains("line 2"));
}

#[test]
fn a_limit_leaves_only_the_kernels_above_it() {
    let kernels = sized(&[("a", 8), ("b", 8)]);
    assert!(
        Report::new(&kernels).exceeding(16).is_empty() && !Report::new(&kernels).exceeding(15).is_empty()
    );
}

#[test]
fn the_optimisers_decisions_reach_the_report() {
    let text = "wir 1\nkernel @k(%n: i64) {\n$0 = slot 800 align 4 variable x0\n$1 = slot 16 align 4 variable x1\nb0:
        memset align 4 $0, i8 0, %n\nreturn\n}\nvariable x0 = \"large\"\nvariable x1 = \"small\"";
    let module: warpsmith_ir::Module = text.parse().unwrap();
    let (func, mut options) = (module.functions.values().next().unwrap(), Options::default());
    for (slot, placement) in func.slots().zip([Placement::Local, Placement::Registers]) {
        options.decisions.push(ArrayDecision::new(
            "k".into(),
            *func.slot(slot),
            Some(placement),
            format!("of {placement}"),
        ));
    }
    options.decisions[0].remedy = Some(Remedy::Shrink(96));
    let kernels = emit(&module, &options).unwrap().kernels;
    let (report, text) = (Report::new(&kernels), Report::new(&kernels).warnings(false));
    assert!(
        text.contains("it stays there because of local")
            && text.contains("shrink `large` to at most 96 bytes"),
        "{text}"
    );
    assert_eq!(report.promoted(), "`small` (16 bytes) of kernel `k` is in registers because of registers\n");
    assert_eq!(parsed(report.json())["kernels"][0]["moved"][0]["to"], "registers");
}

#[test]
fn the_arrays_that_fields_became_are_drawn_end_to_end() {
    let kernels = locals(
        r#"wir 1
        kernel @k(%n: i64) {
            $0 = slot 32 align 4 variable x0
            $1 = slot 32 align 4 variable x0
        b0:
            memset align 4 $0, i8 0, %n
            memset align 4 $1, i8 0, %n
            return
        }
        variable x0 = "pairs""#,
    );
    let page = Report::new(&kernels).html();
    assert!(
        ["0 to 32: local memory", "32 to 64: local memory", "32 to 64: write"]
            .iter()
            .all(|bar| page.contains(bar)),
        "{page}"
    );
}
