use std::process::ExitCode;

fn main() -> ExitCode {
    fence_driver::main(fence_driver::Bundle {
        runtime: include_bytes!(concat!(env!("OUT_DIR"), "/libfencert.a")),
        annexes: &[
            ("http", include_bytes!(concat!(env!("OUT_DIR"), "/libfencert_annex_http.a"))),
            ("library", include_bytes!(concat!(env!("OUT_DIR"), "/libfencert_annex_library.a"))),
        ],
        runtime_sources: include!(concat!(env!("OUT_DIR"), "/runtime_sources.rs")),
        sysroot: env!("FENCE_BUILT_WITH"),
        language_server: fence_lsp::serve,
    })
}
