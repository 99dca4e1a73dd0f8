//! What a program built for WebAssembly can call, where there is no C library and no operating system.

/// The natives that need what a browser lacks, by the start of their symbols, and what that is.
pub const LACKING: [(&str, &str); 5] = [
    ("fence_run", "start other programs"),
    ("fence_process_", "start other programs"),
    ("fence_udp_", "open UDP sockets"),
    ("fence_keychain_", "reach the system's keychain"),
    ("fence_annex_http_", "open connections of its own"),
];

/// C functions that LLVM or Rust's own support library supplies under their names. Each has one right result.
const EXACT: [(&str, &str); 6] = [
    ("fabsf floorf ceilf roundf truncf sqrtf", "(float) -> float"),
    ("fabs floor ceil round trunc sqrt", "(double) -> double"),
    ("fminf fmaxf fmodf", "(float, float) -> float"),
    ("fmin fmax fmod", "(double, double) -> double"),
    ("ldexpf", "(float, int) -> float"),
    ("ldexp", "(double, int) -> double"),
];

/// C functions that fencert supplies, with `fence_c_` before their names.
const OWN: [(&str, &str); 10] = [
    ("sinf cosf tanf asinf acosf expf logf", "(float) -> float"),
    ("sin cos tan asin acos exp log", "(double) -> double"),
    ("atan2f powf", "(float, float) -> float"),
    ("atan2 pow", "(double, double) -> double"),
    ("atoi unsetenv puts", "(string) -> int"),
    ("abs putchar", "(int) -> int"),
    ("strlen", "(string) -> long"),
    ("strtod", "(string, pointer) -> double"),
    ("setenv", "(string, string, int) -> int"),
    ("getpid", "() -> int"),
];

fn find(table: &[(&str, &'static str)], name: &str) -> Option<&'static str> {
    table.iter().find(|(names, _)| names.split(' ').any(|own| own == name)).map(|&(_, signature)| signature)
}

/// How Ludic must declare a function of the C library, if a module can have it.
pub fn c_signature(name: &str) -> Option<&'static str> {
    find(&EXACT, name).or_else(|| find(&OWN, name))
}

/// The symbol of fencert's stand-in for a function of the C library.
pub fn stand_in(name: &str) -> Option<String> {
    find(&OWN, name).map(|_| format!("fence_c_{name}"))
}
