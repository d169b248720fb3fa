//! Runs the bodies of the cargo-fuzz targets, so that they keep working where libFuzzer is not built.

#[path = "../../../../fuzz/src/lib.rs"]
#[allow(unreachable_pub)]
mod targets;

#[test]
fn each_target_takes_a_valid_input_all_the_way_and_refuses_half_of_it() {
    let ll = include_bytes!("../gpu/cuda.ll");
    let wir = include_bytes!("../corners/moved_null.wir");
    let ptx = include_bytes!("../run_support/kernels.ptx");
    assert!(targets::ll(ll) && targets::wir(wir) && targets::ptx(ptx));
    assert!(!targets::ll(&ll[..ll.len() / 2]));
    assert!(!targets::wir(&wir[..wir.len() - 9]));
    assert!(!targets::ptx(&ptx[..ptx.len() - 9]));
}
