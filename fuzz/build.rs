//! Links each target whose reader is Ludic code with its guest, which `fuzz/run` has compiled.

fn main() {
    for guest in ["json", "saved_game", "net_message"] {
        let object = format!("{}/target/{guest}.o", env!("CARGO_MANIFEST_DIR"));
        println!("cargo::rerun-if-changed={object}");
        println!("cargo::rustc-link-arg-bin={guest}={object}");
    }
}
