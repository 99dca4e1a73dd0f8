//! Lists `prelude/*.ludic` for the loader to embed.

use std::path::Path;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=prelude");
    let mut names = Vec::new();
    for entry in fs::read_dir("prelude")? {
        names.extend(entry?.file_name().into_string().ok().filter(|name| name.ends_with(".ludic")));
    }
    names.sort();
    let row =
        |name| format!("({name:?}, include_bytes!(concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/prelude/\", {name:?}))),");
    let list = format!("&[{}]", names.iter().map(row).collect::<String>());
    fs::write(Path::new(&env::var_os("OUT_DIR").expect("cargo sets OUT_DIR")).join("prelude.rs"), list)
}
