//! `warpsmith bench`, away from the checkout.

mod build_support;
mod run_support;

use build_support::{Outcome, Project};
use serde_json::Value;

fn kernels(json: &str, device: &str) -> Vec<Value> {
    let json: Value = serde_json::from_str(json).unwrap();
    assert_eq!((&json["version"], &json["device"]), (&1.into(), &device.into()));
    json["kernels"].as_array().unwrap().clone()
}

#[test]
fn the_simulator_counts_what_promotion_saves_and_gives_no_time() {
    let project = Project::new(&[]);
    let table = project.succeeds("bench --device sim --report --json b.json").stdout;
    assert!(
        table.contains("kernel `nbody`: nothing in local memory") && table.contains("not times"),
        "{table}"
    );
    let json = std::fs::read_to_string(project.path("b.json")).unwrap();
    assert!(!json.contains("milliseconds") && !table.contains(" ms"));
    let kernels = kernels(&json, "simulator");
    assert!(kernels.len() >= 7);
    for kernel in kernels {
        let [local, textbook, best] = ["local", "textbook", "best"]
            .map(|name| kernel["variants"][name]["local_transactions"].as_u64().unwrap());
        assert!(local > textbook && local > best, "{kernel:#}");
    }
}

#[test]
fn ptxas_cannot_promote_the_local_variant() {
    let project = Project::new(&[]);
    project.succeeds("bench --save-ptx ptx");
    for name in warpsmith_bench::KERNELS.iter().map(|kernel| kernel.name) {
        let frame = |variant| run_support::assemble(&project.path(&format!("ptx/{name}.{variant}.ptx")));
        if let (Some(local), Some(textbook), Some(best)) = (frame("local"), frame("textbook"), frame("best"))
        {
            assert!(local > 0 && local >= textbook.max(best), "{name}: {local}, {textbook}, {best}");
        }
    }
}

#[test]
fn a_wrong_result_gives_no_figures() {
    let project = Project::new(&[]);
    project.succeeds("bench --only median --save-ptx ptx");
    let ptx = std::fs::read_to_string(project.path("ptx/median.best.ptx")).unwrap();
    project.write("ptx/median.best.ptx", ptx.replace("max.u32", "min.u32"));
    let line = "bench --only median --device sim --load-ptx ptx --json b.json";
    project.fails(line, &["the `best` variant of `median` gives a wrong result"]);
    assert!(!project.path("b.json").exists());
}

#[cfg(target_os = "linux")]
#[test]
fn a_gpu_gives_times_and_speedups() {
    let project = Project::new(&[]);
    let mut command = project.command("bench --only median --device gpu --small --repeat 3 --json b.json");
    run_support::use_stand_in(&mut command, &project.path("driver"));
    let Outcome { status, stdout, stderr } = Outcome::of(&mut command);
    assert_eq!(status, Some(0), "{stderr}");
    let json = std::fs::read_to_string(project.path("b.json")).unwrap();
    let variants = &kernels(&json, "Stand-in driver on the simulator (not a GPU)")[0]["variants"];
    let [local, textbook] =
        ["local", "textbook"].map(|name| variants[name]["gpu_milliseconds"].as_f64().unwrap());
    assert!(stdout.contains(&format!(" {:.2}x\n", local / textbook)) && local > textbook, "{stdout}");
    assert_eq!(
        (&variants["local"]["local_bytes"], &variants["textbook"]["local_bytes"]),
        (&36.into(), &0.into())
    );
}
