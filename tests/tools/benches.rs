//! The programs that measure Fence still compile. Running them takes peers and minutes, and is left to their runners.

use crate::common;

use std::path::PathBuf;

use common::{Project, files_under, repository, run};

/// Checks each file below `folder` whose name ends so, and gives those files.
fn check_all(folder: &str, ending: &str, flags: &[&str]) -> Vec<PathBuf> {
    let mut programs = files_under(&repository(folder));
    programs.retain(|file| file.to_string_lossy().ends_with(ending));
    assert!(!programs.is_empty(), "no program in {folder}");
    let project = Project::empty();
    for program in &programs {
        run(project.command("fence", [&["check", program.to_str().unwrap()], flags].concat())).succeeds();
    }
    programs
}

#[test]
fn every_workload_compiles_and_has_its_twins() {
    for program in check_all("benches", "/main.ludic", &[]) {
        for twin in ["main.c", "main.go", "expected.txt"] {
            assert!(program.with_file_name(twin).is_file(), "{} has no {twin}", program.display());
        }
    }
}

#[test]
fn every_family_of_the_library_benchmark_compiles_and_has_its_twin() {
    for program in check_all("benches/library/families", ".ludic", &["--unsafe"]) {
        assert!(program.with_extension("go").is_file(), "{} has no twin", program.display());
    }
}

#[test]
fn every_game_of_the_leak_corpus_compiles() {
    check_all("tests/leaks", "/main.ludic", &[]);
}
