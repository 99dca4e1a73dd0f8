//! `unsafe` code costs the rest of a program its optimisations only if it can reach a reference or a string's bytes.

use crate::common::Project;

const DECLARATIONS: &str = r#"
    property Spot { x: int = 0 }
    property Tag { name: string = "tag", next: Spot = new Spot }
    extern function root(x: double) -> double = "sqrt"
    extern function number(text: string) -> int = "atoi"
    extern function set(to: pointer, byte: int, count: long) -> pointer = "memset"
    extern function end_of_number(text: string, end: []string, base: int) -> long = "strtol"
"#;

/// Whether strings may be raw. Every kind of build must print `printed`.
#[track_caller]
fn is_exposed(body: &str, printed: &str) -> bool {
    let project = Project::of(&format!("{DECLARATIONS}\nprogram Raw {{ entry {{\n{body}\n}} }}"));
    for flags in ["", "--without=all", "--debug"] {
        project.fence(&format!("run main.ludic --unsafe {flags}")).prints(printed);
    }
    let dump = project.shell("fence-parse main.ludic --unsafe | fence-escape | fence dump --section facts");
    dump.succeeds().stdout.contains("strings may be raw")
}

#[test]
fn numbers_and_memory_of_its_own_expose_nothing() {
    let body = "let own = bytes(4); own[0] = 7; print(own[0] + number(`4{int(root(4.0))}`)); free(own)
        let spots = [new Spot, new Spot]
        let counts = words(40)
        let first = data_of(counts)
        var sum = 0
        for i in 0 .. 40 { counts[i] += i; first[0] = i; sum += counts[0] }
        set(spots[1], 1, 1)
        set(offset(first, 4), 2, 1)
        print(`{sum} {spots[1].x} {counts[1]}`)";
    assert!(!is_exposed(body, "49\n780 1 2\n"));
}

#[test]
fn a_way_to_a_reference_or_to_text_exposes_all() {
    for (body, printed) in [
        ("let own = bytes(2); own[0] = 65; own[1] = 0; let text: string = own; print(len(text))", "1\n"),
        ("let text = `{123}`; let raw: pointer = text; raw[1] = 0; print(len(text))", "1\n"),
        ("let tag = new Tag; set(tag, 0, 16); print(tag.next == null)", "1\n"),
        ("let tags = [new Tag]; set(data_of(tags), 0, 8); print(tags[0] == null)", "1\n"),
        ("let end = [\"\"]; end_of_number(\"12 apples\", end, 10); print(len(end[0]))", "7\n"),
    ] {
        assert!(is_exposed(body, printed), "{body}");
    }
}
