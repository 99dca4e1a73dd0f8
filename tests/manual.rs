//! Runs the commands that the README and the manual show.
//!
//! Each page is one shell session in a scratch folder that has `examples/`. In a `console` block, a line that opens with
//! `$ ` is a command, and the lines under it must be found, in order, in what it prints; `...` stands for anything. A
//! command may fail only if its block shows an error, or `echo $?` follows it. A `ludic` block whose first line is a
//! comment that names a file is saved as that file.

pub mod common;

use std::fs;
use std::path::Path;
use std::process::ExitCode;

use common::{Project, files_under, have, repository, run};
use libtest_mimic::{Arguments, Trial};

const MARK: &str = "\u{1}";
/// What pages run that a machine may lack.
const PROGRAMS: [&str; 4] = ["gdb", "git", "make", "python3"];

struct Step<'a> {
    command: String,
    shown: Vec<&'a str>,
}

fn steps(page: &str) -> Vec<Step<'_>> {
    let mut steps = Vec::new();
    for block in page.split("\n```").skip(1).step_by(2) {
        match block.split_once('\n') {
            Some(("console", session)) => {
                for line in session.lines() {
                    match line.strip_prefix("$ ") {
                        Some(command) => steps.push(Step { command: command.into(), shown: Vec::new() }),
                        None => steps.last_mut().expect("a console block opens with a command").shown.push(line),
                    }
                }
            }
            Some(("ludic", source)) => {
                let name = source.lines().next().and_then(|line| line.strip_prefix("# "));
                if let Some(name) = name.filter(|name| name.ends_with(".ludic") && !name.contains(' ')) {
                    steps.push(Step { command: format!("cat > {name} <<'END'\n{source}\nEND"), shown: Vec::new() });
                }
            }
            _ => {}
        }
    }
    steps
}

fn follow(steps: &[Step]) {
    let is_run = |program: &&str| steps.iter().any(|step| step.command.split(' ').any(|word| word == *program));
    if !PROGRAMS.into_iter().filter(is_run).all(have) {
        return;
    }
    // The function passes the status on to an `echo $?`.
    let mut script = format!("exec 2>&1\nmark() {{ printf '{MARK}%d{MARK}' $1; return $1; }}\n");
    script.extend(steps.iter().map(|step| format!("{}\nmark $?\n", step.command)));
    let project = Project::empty();
    run(project.command("cp", [Path::new("-R"), &repository("examples"), Path::new(".")])).succeeds();
    let printed = project.shell(&script).stdout;
    let mut parts = printed.split(MARK);
    for (index, Step { command, shown }) in steps.iter().enumerate() {
        let (output, status) = (parts.next().unwrap_or(""), parts.next().unwrap_or("none"));
        let context = format!("`{command}` gave status {status}, and printed:\n{output}");
        let is_asked = steps.get(index + 1).is_some_and(|next| next.command == "echo $?");
        let shows_error = shown.iter().any(|line| line.contains("error") || line.contains("failing the run"));
        assert!(status == "0" || is_asked || shows_error, "{context}");
        let mut rest = output;
        for piece in shown.iter().flat_map(|line| line.split("...")).map(str::trim) {
            rest = rest.split_once(piece).unwrap_or_else(|| panic!("{context}\nwanted {piece:?}")).1;
        }
    }
}

fn main() -> ExitCode {
    let pages = files_under(&repository("docs")).into_iter().chain([repository("README.md")]);
    let trials = pages.filter(|page| page.extension().is_some_and(|end| end == "md")).filter_map(|page| {
        let (name, text) = (page.file_name()?.display().to_string(), fs::read_to_string(&page).unwrap());
        (!steps(&text).is_empty()).then(|| {
            Trial::test(name, move || {
                follow(&steps(&text));
                Ok(())
            })
        })
    });
    libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit_code()
}
