//! How much each variable matters, where the others went, and what ptxas adds.

use serde_json::{Value, json};

use crate::build_support::{Outcome, Project};
use crate::{find, items, text, tool};

/// `rare` looks the costliest, in its two loops, but they run `n * n` times.
const KERNEL: &str = "use warpsmith_device::{kernel, thread};
#[inline(never)]
fn bump(a: &mut [u32; 48], i: usize) { a[i % 48] += 1; }
#[kernel]
pub unsafe fn mixed(out: *mut u32, n: usize) {
    let t = thread::global_index();
    let mut total = 0;
    {
        let mut rare = [0u32; 64];
        for i in 0..n { for j in 0..n { rare[(t + i * j) % 64] += 1; } }
        total += rare[n % 64];
    }
    {
        let mut busy = [0u32; 64];
        busy[t % 64] = 1;
        total += busy[(t + n) % 64];
    }
    let mut alike = [0u32; 100];
    alike[n % 100] = total;
    let mut lent = [0u32; 48];
    for i in 0..n { bump(&mut lent, i); }
    unsafe { *out.add(t) = alike[n / 2 % 100] + lent[0] };
}
#[kernel(max_threads = 64)]
pub unsafe fn placed(out: *mut u32, n: usize) { unsafe {
    let out = out.add(thread::global_index());
    let mut wide = [0u32; 32];
    let mut narrow = [0u32; 2];
    let pair = [*out, *out / 2];
    for i in 0..n { wide[*out.add(i) as usize % 32] += 1; narrow[*out.add(i) as usize % 2] ^= pair[0] + i as u32; }
    *out = wide[*out as usize % 32] + narrow[1] + pair[1];
} }
";

fn names(slots: &Value) -> Vec<&str> {
    items(slots).iter().map(|slot| text(&slot["variable"])).collect()
}

#[test]
fn entries_are_sorted_by_their_accesses_and_then_by_a_simulated_run() {
    let project = Project::new(&[("k.rs", KERNEL)]);
    let kernels = project.kernels("k.rs --no-ptxas");
    let slots = &find(&kernels, "name", "mixed")["slots"];
    assert_eq!(names(slots)[0], "rare");
    for (variable, depth, alike) in [
        ("rare", 2, json!(false)),
        ("busy", 0, json!(false)),
        ("alike", 0, json!(true)),
        ("lent", 1, json!(null)),
    ] {
        let accesses = &find(items(slots), "variable", variable)["accesses"];
        assert_eq!(
            json!([accesses["loop_depth"], accesses["lanes_alike"]]),
            json!([depth, alike]),
            "{variable}"
        );
    }
    let busy = &find(items(slots), "variable", "busy")["accesses"];
    assert_eq!(json!([busy["reads"], busy["writes"], busy["indexed"]]), json!([1, 2, 2]));

    let launch = "k.rs --kernel mixed --grid 1 --block 32 out:out.bin:128 u64:0";
    let kernels = project.kernels(&format!("{launch} --no-ptxas"));
    assert!(!project.path("out.bin").exists());
    let mixed = find(&kernels, "name", "mixed");
    assert_eq!(names(&mixed["slots"]), ["busy", "alike", "rare", "lent"]);
    // Filling costs one transaction for each word, and an access costs one for each word that some lane picks.
    let counts: Vec<_> = items(&mixed["slots"]).iter().map(|slot| &slot["simulated_transactions"]).collect();
    assert_eq!(json!(counts), json!([64 + 32 + 32, 100 + 1 + 1, 64 + 1, 48 + 1]));
    let offset = |variable| &find(items(&mixed["slots"]), "variable", variable)["pieces"][0]["frame_offset"];
    assert_eq!(offset("rare"), offset("busy"), "the test needs two variables that share bytes");
    project.succeeds(&format!("run {launch} --device sim --stats stats.json"));
    let stats = crate::json(&std::fs::read_to_string(project.path("stats.json")).unwrap());
    assert_eq!(mixed["simulated_transactions"], stats["local_transactions"]);
    project.fails("report k.rs --kernel absent --grid 1 --block 1", &["absent"]);
}

#[test]
fn promoted_variables_are_counted_and_listed() {
    let report = Project::new(&[("k.rs", KERNEL)]).succeeds("report k.rs --all --no-ptxas").stdout;
    for part in [
        "kernel `placed`: nothing in local memory\n  variables: 2 moved to registers, 1 to shared memory, 0 left in local memory\n",
        "k.rs:27:9: `wide` (128 bytes) of kernel `placed` is in shared memory because",
        "`narrow` (8 bytes) of kernel `placed` is in registers because",
        "`total` (4 bytes) of kernel `mixed` is in registers because every access to it is at a constant offset",
    ] {
        assert!(report.contains(part), "no `{part}` in:\n{report}");
    }
}

/// One kernel whose slot ptxas promotes at `-O0`, one whose slot it cannot, and one with more values than registers.
fn for_ptxas() -> String {
    let each = |line: &dyn Fn(u32) -> String| (0..100).map(line).collect::<String>();
    let loads = each(&|i| format!("  %v{i} = load volatile i32, ptr addrspace(1) %p\n"));
    let stores = each(&|i| format!("  store volatile i32 %v{i}, ptr addrspace(1) %p\n"));
    format!(
        r#"define ptx_kernel void @removed(ptr %p, i32 %x) {{
  %a = alloca i32
  store i32 %x, ptr %a
  %y = load i32, ptr %a
  store i32 %y, ptr %p
  ret void
}}
define ptx_kernel void @kept(ptr %p, i32 %i, i32 %j) {{
  %a = alloca [256 x i32]
  %to = getelementptr i32, ptr %a, i32 %i
  store i32 %i, ptr %to
  %from = getelementptr i32, ptr %a, i32 %j
  %y = load i32, ptr %from
  store i32 %y, ptr %p
  ret void
}}
define ptx_kernel void @spills(ptr addrspace(1) %p) "nvvm.maxntid"="1024" {{
{loads}{stores}  ret void
}}"#
    )
}

#[test]
fn ptxas_adds_registers_spills_and_what_it_removed() {
    let Some(_) = tool("PTXAS", "ptxas") else { return };
    let project = Project::new(&[("k.ll", &for_ptxas())]);
    let kernels = project.kernels("k.ll -O0 --arch sm_90");
    let [removed, kept, spills] = ["removed", "kept", "spills"].map(|name| find(&kernels, "name", name));
    let frame = |kernel: &Value| {
        json!([
            kernel["ptxas"]["stack_frame_bytes"],
            kernel["ptxas"]["spill_store_bytes"],
            kernel["slots"][0]["removed_by_ptxas"]
        ])
    };
    assert_eq!([frame(removed), frame(kept)], [json!([0, 0, true]), json!([1024, 0, false])]);
    let figures = &spills["ptxas"];
    assert!(figures["spill_store_bytes"].as_u64() > Some(0) && spills["slots"] == json!([]), "{spills}");
    assert_eq!(json!([figures["registers"], figures["occupancy"]["warps"]]), json!([64, 32]));
    let built = project.succeeds("build k.ll -O0 -o k.ptx --ptxas").stderr;
    assert!(built.contains("ptxas removed it") && built.contains("occupancy: "), "{built}");

    project.write(
        "k.ll",
        for_ptxas()
            + "\ndeclare void @f()\ndefine ptx_kernel void @calls() {\n  call void @f()\n  ret void\n}",
    );
    let unlinked = project.kernels("k.ll -O0");
    assert_eq!(find(&unlinked, "name", "kept")["ptxas"]["stack_frame_bytes"], 1024);
}

#[test]
fn without_ptxas_spills_are_not_known() {
    let project = Project::new(&[("k.ll", &for_ptxas())]);
    for (program, why) in [("./absent", "ptxas is not installed"), ("false", "ptxas failed")] {
        let Outcome { status, stdout, .. } =
            Outcome::of(project.command("report k.ll").env("PTXAS", program));
        assert!(
            status == Some(0) && stdout.contains("spills:    not known") && stdout.contains(why),
            "{stdout}"
        );
    }
}
