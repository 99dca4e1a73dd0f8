//! Appends how often each line ran to an LCOV file, in a build with `--coverage`.

use std::collections::BTreeMap;

use fencert_system::lent::{self, table};
use fencert_system::{environment, io, native, process, reports};

/// Only a build with `--coverage` calls this, so no other is linked with the report.
#[native]
fn fence_report_coverage() {
    process::at_exit(write);
}

fn write(_status: i32) {
    let program = process::program();
    let path = environment::variable("FENCE_COVERAGE").or_else(|| environment::variable("LUDIC_COVERAGE"));
    let Some(path) = path.filter(|_| program.line_count > 0) else { return };

    // A line of a generic or a specialised function has a counter in each copy.
    let mut files = BTreeMap::<&[u8], BTreeMap<u64, u64>>::new();
    // SAFETY: emit lists that many lines, each with its file and counter.
    unsafe {
        for line in table(program.lines, program.line_count) {
            *files.entry(lent::bytes(line.file.cast())).or_default().entry(line.line).or_default() += *line.count;
        }
    }
    let report: Vec<u8> = files.iter().flat_map(|(file, lines)| record(file, lines)).collect();
    // One write, so that tests that run side by side do not mix their records.
    if let Err(error) = reports::append(path.as_ref(), &report) {
        io::err(format!("cannot write coverage to {}: {error}\n", path.display()).as_bytes());
        process::fail_unless_exiting(1);
    }
}

fn record(file: &[u8], lines: &BTreeMap<u64, u64>) -> Vec<u8> {
    let counts: String = lines.iter().map(|(line, count)| format!("DA:{line},{count}\n")).collect();
    let hit = lines.values().filter(|&&count| count > 0).count();
    [b"SF:", file, format!("\n{counts}LF:{}\nLH:{hit}\nend_of_record\n", lines.len()).as_bytes()].concat()
}
