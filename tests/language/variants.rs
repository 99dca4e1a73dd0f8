//! Files as editors and other systems really save them give the same result, or a message that names the cause.

use crate::common;

use std::os::unix::fs::symlink;

use common::Project;
use serde_json::json;

const FILES: [(&str, &str); 6] = [
    ("package.ludic", "# Größe\nentry \"sköld/主 game.ludic\"\nfence warm 7\n"),
    (
        "sköld/主 game.ludic",
        "# Привет\nprogram Game {\n  import \"części/*.ludic\"\n  import \"acme.dice\"\n  entry {\n    \
         print(`{Towns[0].name}\n{len(MOTTO)} {roll()}`)\n  }\n}\n",
    ),
    (
        "sköld/części/towns.ludic",
        "property Town {\n  name: string\n}\nregistry Towns of Town from \"données/towns.lres\"\n\
         const MOTTO: string = \"é\nb\" # no newline may follow\n",
    ),
    ("données/towns.lres", "# “quoted”\nfirst {\n  name: \"Zürich\u{a0}“東”\"\n}\n"),
    ("ludic_modules/acme.dice/index.ludic", "function roll() -> int {\n  return 6\n}\n"),
    ("elsewhere/empty.txt", ""),
];

const PRINTED: &str = "Zürich\u{a0}“東”\n4 6\n";

fn saved(save: impl Fn(&str) -> String) -> Project {
    let project = Project::empty();
    FILES.iter().for_each(|(name, text)| project.write(name, save(text)));
    project
}

#[test]
fn line_ends_tabs_and_byte_order_marks_change_nothing() {
    let ways: [fn(&str) -> String; 5] = [
        |text| text.replace('\n', "\r\n"),
        |text| format!("\u{feff}{text}"),
        |text| text.replace("  ", "\t").replace("fence ", "fence\t"),
        |text| text.trim_end().into(),
        |text| format!("\u{feff}{}", text.trim_end().replace('\n', "\r\n")),
    ];
    for save in ways {
        let project = saved(save);
        project.fence("run --debug").prints(PRINTED);
        let summary = project.shell("fence-parse . --check --summary s.json && cat s.json").json();
        assert_eq!(summary["options"]["fence_warm"], 7);
    }
}

#[test]
fn a_project_builds_from_any_folder_and_through_links() {
    let project = saved(str::to_owned);
    symlink("..", project.path("elsewhere/project")).unwrap();
    symlink("../sköld/主 game.ludic", project.path("elsewhere/link.ludic")).unwrap();
    for line in [
        "cd sköld/części && fence run --debug",
        "cd elsewhere && fence run --debug project",
        "cd elsewhere && fence run --debug link.ludic",
        "root=$PWD && cd .. && fence run --debug \"$root/sköld/主 game.ludic\"",
    ] {
        project.shell(line).prints(PRINTED);
    }
}

#[test]
fn a_file_that_is_reached_through_a_link_too_is_read_once() {
    let project = Project::with(&[
        ("main.ludic", "program P { import \"real/a.ludic\"; import \"link/a.ludic\"; entry { a() } }"),
        ("real/a.ludic", "function a() { }"),
    ]);
    symlink("real", project.path("link")).unwrap();
    project.fence("check").succeeds();
}

#[test]
fn columns_count_characters() {
    let project = Project::of("\u{feff}program P { entry { print(\"é東🙂\" + first)\r\n\tprint(`ü\n  ñ{second}`) } }");
    let errors = project.fence("check --diagnostics=json").exits(1).json();
    let places: Vec<_> = errors.as_array().unwrap().iter().map(|error| [&error["line"], &error["col"]]).collect();
    assert_eq!(json!(places), json!([[1, 35], [3, 5]]));
}

#[test]
fn a_file_in_another_form_gets_a_message_that_names_the_cause() {
    type Save = fn(&str) -> Vec<u8>;
    let ways: [(Save, &str); 5] = [
        (|text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(), "UTF-16"),
        (|text| text.encode_utf16().flat_map(u16::to_be_bytes).collect(), "UTF-16"),
        (|text| text.replace('\n', "\r").into(), "CR alone"),
        (|text| text.replace(" \"", " “").into(), "curly quote"),
        (|text| text.replace(" \"", "\u{a0}\"").into(), "non-breaking space"),
    ];
    for (name, text) in &FILES[..4] {
        for (save, cause) in ways {
            let project = saved(str::to_owned);
            project.write(name, save(text));
            project.fence("check").exits(1).stderr_has(&format!("{name}:")).stderr_has(cause);
        }
    }
}

#[test]
fn an_accent_in_a_name_is_named() {
    Project::of("program P { propriété Size { } }")
        .fence("check")
        .exits(1)
        .stderr_has("only ASCII letters, digits and `_`, not `é`");
}

#[test]
fn make_notices_a_new_manifest_in_a_folder_of_any_name() {
    for folder in ["my game", "a,b (c)", "d#e:f$g"].into_iter().filter(|_| common::have("make")) {
        let project = Project::with(&[("Makefile", "p.ast:\n\t@echo stale\ninclude p.d\n")]);
        project.write(format!("{folder}/main.ludic"), "program P { entry { } }");
        let build = format!("fence-parse '{folder}/main.ludic' --depfile p.d -o p.ast");
        project.shell(&format!("{build} && find . -exec touch -d '1 hour ago' {{}} + && make -q")).succeeds();
        project.write(format!("{folder}/package.ludic"), "fence off");
        project.shell("make -s").prints("stale\n");
    }
}

#[test]
fn make_reads_every_name_in_a_depfile_as_a_name() {
    if !common::have("make") {
        return;
    }
    let names = ["a b", "c#d", "e$(error f)", "g:h", "i%j", "k;l", "m=n", "o[p]", "q*", "r\\s", "t|u", "v'w\"", "é(x)"];
    let project = Project::with(&[
        ("main.ludic", "program P { import \"parts/*.ludic\"; entry { } }"),
        ("Makefile", "p.ast:\n\tfence-parse main.ludic --depfile p.ast.d -o p.ast\n-include p.ast.d\n"),
    ]);
    let path = |name: &str| format!("parts/{name}.ludic");
    names.iter().for_each(|name| project.write(path(name), ""));
    let settle =
        || project.shell("make && find . -exec touch -d '1 hour ago' {} + && touch -d '1 minute ago' p.ast && make -q");
    for name in names {
        settle().succeeds();
        project.write(path(name), "# changed");
        assert_eq!(project.shell("make -q").status, Some(1), "a change to {name} is missed");
    }
    settle().succeeds();
    project.write("package.ludic", "fence off");
    project.shell("make -q").exits(1);
    names.iter().for_each(|name| std::fs::remove_file(project.path(path(name))).unwrap());
    settle().succeeds();
}
