//! Each feature of `fence lsp`, through the protocol, and `fence check --stdin-file`.

use crate::common::Project;
use crate::common::editor::{Editor, bytes};

use serde_json::{Value, json};

const MAIN: &str = "src/main.ludic";
const FOES: &str = "src/my foes.ludic";
const TEST: &str = "tests/foes.ludic";

fn game() -> Project {
    let main = "program Hunt {
  import \"my foes.ludic\"
  enum Gear { Low, High }
  state Camp { foes: []Foe = new []Foe, last: Foe = null }

  handler Tick(camp: mut Camp) phase Update {
    let label = \"é😀\"; let near = new Foe { hp: 1 }
    print(`😀 {Text.upper(label)} {near.hp + Gear.High}`)
    camp.last = hatch(hp: 2, speed: 3)
    push(camp.foes, camp.last)
  }
}
";
    let foes = "# One of the things that bite.
property Foe {
  hp: int = 0  # Bites that it can take.
  home: Box<Gear> = null
}
property Box<T> { held: T }

# Makes a foe,
# at full health.
function hatch(hp: int, speed: int) -> Foe {
  return new Foe { hp: hp * speed }
}
";
    let test = "program T {\n  import \"../src/my foes.ludic\"\n  enum Gear { Low }\n  \
                test \"hatches\" { expect_eq(hatch(2, 3).hp, 6) }\n}\n";
    let manifest = "entry \"src/main.ludic\"\nhook before lsp \"touch hooked\"\n";
    Project::with(&[("package.ludic", manifest), (MAIN, main), (FOES, &foes.replace('\n', "\r\n")), (TEST, test)])
}

fn with_game(open: &[&str], session: impl FnOnce(&mut Editor, &Project)) {
    let project = game();
    let mut editor = Editor::start(&project, &[]);
    open.iter().for_each(|name| editor.open(name));
    session(&mut editor, &project);
    editor.quit();
    assert!(!project.path("hooked").exists());
}

/// `line:text` of a range.
fn spot(editor: &Editor, name: &str, range: &Value) -> String {
    let text = editor.text(name);
    format!("{}:{}", range["start"]["line"].as_u64().unwrap() + 1, &text[bytes(&text, range)])
}

fn located(editor: &Editor, location: &Value) -> String {
    let name = editor.name(location["uri"].as_str().unwrap());
    format!("{name}:{}", spot(editor, &name, &location["range"]))
}

fn hover(editor: &mut Editor, name: &str, place: &str) -> String {
    editor.ask("hover", name, place)["contents"]["value"].as_str().unwrap_or_default().into()
}

fn labels(editor: &mut Editor, name: &str, place: &str) -> Vec<String> {
    let list = editor.ask("completion", name, place);
    list["items"].as_array().into_iter().flatten().map(|item| item["label"].as_str().unwrap().into()).collect()
}

/// Each hint, and the word that follows it.
fn hints(editor: &mut Editor, name: &str) -> Vec<String> {
    let (hints, text) = (editor.ask("inlayHint", name, ""), editor.text(name));
    let shown = hints.as_array().unwrap().iter().map(|hint| {
        let after = &text[bytes(&text, &json!({ "start": hint["position"], "end": hint["position"] })).start..];
        format!("{} {}", hint["label"].as_str().unwrap(), after.split([' ', '(']).next().unwrap())
    });
    shown.collect()
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(text.contains(part), "wanted {part:?} in {text:?}"));
}

#[test]
fn diagnostics_follow_unsaved_buffers_across_files() {
    with_game(&[FOES], |editor, project| {
        let growth = &editor.diagnostics(MAIN, 1)[0];
        assert_eq!(json!([growth["code"], growth["severity"]]), json!(["fgrow", 2]));
        assert_eq!(spot(editor, MAIN, &growth["range"]), "10:push");
        assert_has(growth["message"].as_str().unwrap(), &["`Camp.foes`"]);

        editor.open(MAIN);
        editor.replace(MAIN, "push(camp.foes, camp.last)", "");
        editor.diagnostics(MAIN, 0);
        editor.replace(FOES, "function hatch", "function hatched");
        let error = &editor.diagnostics(MAIN, 1)[0];
        assert_eq!((spot(editor, MAIN, &error["range"]), &error["severity"]), ("9:hatch".into(), &json!(1)));
        editor.close(FOES);
        editor.diagnostics(MAIN, 0);

        editor.replace(MAIN, "near.hp", "neer.hp");
        let error = &editor.diagnostics(MAIN, 1)[0];
        assert_eq!(spot(editor, MAIN, &error["range"]), "8:neer");
        assert_has(error["message"].as_str().unwrap(), &["did you mean `near`?"]);
        editor.replace(MAIN, "neer.hp", "near.hp");

        editor.open_with("src/new.ludic", "function lone() -> int { return Gear.Middle }");
        assert_has(editor.diagnostics("src/new.ludic", 1)[0]["message"].as_str().unwrap(), &["no program imports"]);
        editor.replace(MAIN, "  enum", "  import \"new.ludic\"\n  enum");
        editor.replace("src/new.ludic", "lone", "joined");
        editor.ask("hover", MAIN, "hatch");
        editor.replace("src/new.ludic", "joined", "one");
        assert_has(editor.diagnostics("src/new.ludic", 1)[0]["message"].as_str().unwrap(), &["Middle"]);

        project.edit(FOES, "hp * speed", "hp *");
        editor
            .notify("workspace/didChangeWatchedFiles", json!({ "changes": [{ "uri": editor.uri(FOES), "type": 2 }] }));
        let error = &editor.diagnostics(FOES, 1)[0];
        assert_eq!(spot(editor, FOES, &error["range"]), "11:}");
    });
}

#[test]
fn hints_say_where_memory_lives_and_hover_says_why() {
    with_game(&[MAIN, FOES], |editor, _| {
        let placed = ["heap foes:", "stack new", "frame `😀", "frame Text.upper", "heap push"];
        assert_eq!(hints(editor, MAIN), placed);
        assert_eq!(hints(editor, FOES), ["heap new"]);
        let chain =
            ["**heap**", "returned from `hatch`", "`Tick` gets it from `hatch`", "`main.ludic:9`", "property Foe"];
        assert_has(&hover(editor, FOES, "new |Foe"), &chain);
        assert_has(editor.ask("inlayHint", FOES, "")[0]["tooltip"]["value"].as_str().unwrap(), &chain[..4]);

        editor.replace(MAIN, "    let label", "    if camp.\n    let label");
        assert_eq!(hints(editor, MAIN), placed);
        editor.replace(MAIN, "if camp.", "print(hatch(1, 1).hp)");
        assert_eq!(hints(editor, FOES), ["stack, heap new"]);
    });
}

#[test]
fn hover_gives_the_declaration_and_its_comment() {
    with_game(&[MAIN], |editor, _| {
        let hatch = "```ludic\nfunction hatch(hp: int, speed: int) -> Foe\n```\n\nMakes a foe,\nat full health.";
        assert_eq!(hover(editor, MAIN, "hat|ch"), hatch);
        assert_eq!(hover(editor, MAIN, "near.|hp"), "```ludic\nFoe.hp: int\n```\n\nBites that it can take.");
        assert_eq!(hover(editor, MAIN, "near|.hp"), "```ludic\nnear: Foe\n```");
        assert_has(&hover(editor, MAIN, "Text.|upper"), &["function Text.upper(s: string) -> string", "upper case"]);
        assert_has(&hover(editor, MAIN, "|print"), &["function print(", "standard output"]);
        let range = editor.ask("hover", MAIN, "(la|bel)")["range"].take();
        assert_eq!(spot(editor, MAIN, &range), "8:label");
        assert_eq!(editor.ask("hover", MAIN, "\n  |  print"), Value::Null);
    });
}

#[test]
fn completion_and_signatures_work_in_code_that_does_not_parse() {
    for padding in [0, 200_000] {
        // A program with so long a comment is large, and is answered from the index that it had before each edit.
        with_game(&[MAIN, FOES], |editor, _| {
            editor.replace(FOES, "# One", &format!("#{}\n\n# One", " ".repeat(padding)));
            editor.ask("definition", MAIN, "hatch");
            let mut last = "push(camp.foes, camp.last)".to_owned();
            let mut typing = |editor: &mut Editor, line: &str| {
                editor.replace(MAIN, &format!("    {last}\n  }}"), &format!("    {line}\n  }}"));
                last = line.into();
                format!("{line}|\n  }}")
            };
            for (line, wanted) in [
                ("if camp.", &["foes", "last"][..]),
                ("let a = (camp.foes[near.hp]).", &["hp", "home"]),
                ("print(hatch(1, 2).home.h", &["held"]),
                ("let fresh = hatch(1, 2)\n    while fresh.hm", &["home"]),
                ("match Gear.", &["Low", "High"]),
                ("camp.last = new Foe { hp: 1, ", &["hp", "home"]),
                ("print(`{near.", &["hp", "home"]),
                ("Text.to_i", &["to_int"]),
                ("# near.", &[]),
            ] {
                let place = typing(editor, line);
                assert_eq!(labels(editor, MAIN, &place), wanted, "{line}");
            }
            let place = typing(editor, "if true { let inner = 1 }; for row in 0 .. 3 { print(");
            let all = labels(editor, MAIN, &place).join(" ");
            assert!(!all.contains("inner") && !all.contains("speed"), "{all}");
            assert_has(&all, &["near label camp", "hatch", "Screen", "while", "print"]);

            let place = typing(editor, "hatc");
            let item = editor.ask("completion", MAIN, &place)["items"][0].take();
            let item = editor.request("completionItem/resolve", item).unwrap();
            assert_eq!(item["documentation"]["value"], "Makes a foe,\nat full health.");

            for (line, signature, active) in [
                ("hatch(max(1, 2), ", "function hatch(hp: int, speed: int) -> Foe", "speed: int"),
                ("hatch(speed: 1, hp: ", "function hatch(hp: int, speed: int) -> Foe", "hp: int"),
                ("print(Text.repeat(\"a,\", (1 + ", "function Text.repeat(s: string, n: int) -> string", "n: int"),
                ("push(", "function push(xs: []T, value: T)", "xs: []T"),
            ] {
                let place = typing(editor, line);
                let help = editor.ask("signatureHelp", MAIN, &place);
                let (shown, number) = (&help["signatures"][0], help["activeParameter"].as_u64().unwrap() as usize);
                assert_eq!(json!([shown["label"], shown["parameters"][number]["label"]]), json!([signature, active]));
            }
        });
    }
}

#[test]
fn a_file_that_is_broken_when_it_is_opened_still_has_its_names() {
    let project = Project::of(
        "program P {\n  import \"gone.ludic\"\n  property Dot { x: int }\n  entry {\n    let d = new Dot\n    d.\n",
    );
    let mut editor = Editor::start(&project, &[]);
    editor.open("main.ludic");
    assert_eq!(labels(&mut editor, "main.ludic", "d.|\n"), ["x"]);
    assert_has(&editor.request("textDocument/unheardOf", json!({})).unwrap_err(), &["unheardOf"]);
    editor.quit();
}

#[test]
fn definitions_and_references_cross_files_and_reach_the_library() {
    with_game(&[MAIN], |editor, _| {
        let mut definition = |place| {
            let location = editor.ask("definition", MAIN, place);
            located(editor, &location)
        };
        assert_eq!(definition("near.h|p"), format!("{FOES}:3:hp"));
        assert_eq!(definition("hatch(|hp"), format!("{FOES}:10:hp"));
        assert_eq!(definition("{|near"), format!("{MAIN}:7:near"));
        assert!(definition("Text.|upper").ends_with(":upper"));
        let all = editor.ask("references", MAIN, "near.|hp");
        let all = Vec::from_iter(all.as_array().unwrap().iter().map(|location| located(editor, location)));
        assert_eq!(all, [(MAIN, 7), (MAIN, 8), (FOES, 3), (FOES, 11)].map(|(name, line)| format!("{name}:{line}:hp")));
        assert_eq!(editor.ask("documentHighlight", MAIN, "|camp").as_array().unwrap().len(), 4);
    });
}

#[test]
fn a_rename_reaches_the_tests_and_refuses_to_change_a_meaning() {
    with_game(&[MAIN], |editor, project| {
        let before = project.shell("echo abq | fence run --headless --debug").stdout_has("😀 é😀 2").stdout;
        let range = editor.ask("prepareRename", MAIN, "near.|hp");
        assert_eq!(spot(editor, MAIN, &range), "8:hp");
        let mut rename = |place, new| editor.rename(MAIN, editor.find(MAIN, place), new);
        for (place, new) in [("near.|hp", "health"), ("|hatch", "breed"), ("|speed", "pace"), ("Gear.|High", "Top")] {
            rename(place, new).unwrap();
        }
        for (place, new, why) in [
            ("|near", "label", "cause an error"),
            ("|breed", "while", "parse|error"),
            ("|near", "9 lives", "a name holds"),
            ("Text.|upper", "shout", "library"),
        ] {
            let refusal = rename(place, new).unwrap_err();
            assert!(why.split('|').any(|why| refusal.contains(why)), "{refusal}");
        }
        assert_has(&project.read(FOES), &["new Foe { health: hp * pace }\r\n"]);
        project.shell("echo abq | fence run --headless --debug").prints(&before);
        project.fence("check tests/foes.ludic").succeeds();

        editor.replace(
            MAIN,
            "    camp.last =",
            "    let a = 1\n    if true { let b = 2; print(a + b) }\n    camp.last =",
        );
        assert_has(&editor.rename(MAIN, editor.find(MAIN, "let |b"), "a").unwrap_err(), &["already means"]);
        editor.replace(MAIN, "print(a + b)", "print(a + )");
        assert_has(&editor.rename(MAIN, editor.find(MAIN, "let |a"), "c").unwrap_err(), &["syntax errors"]);
    });
}

#[test]
fn the_names_of_the_game_layer_are_found_and_renamed() {
    let project = Project::of(
        "program P {
          property Pos { x: int }; model Ant { Pos }; event Hit { force: int }
          property Herb { cost: int }; registry Herbs of Herb as HERB; def Herbs sage { cost: 4 }
          port Tower { now: fn() -> int }; bind Tower { now: fn noon }; function noon() -> int { return 12 }
          namespace Sun { alias peak = noon }
          @Queries(these: [Pos]) handler Walk { Pos.x += 1 }
          @On(Hit) handler Hurt { print(force + Sun.peak() + Tower.now() + Herbs[HERB_SAGE].cost) }
          entry { let ant = spawn Ant { Pos { x: 2 } }; tick_fixed(); disable Walk; emit Hit(force: Pos.of(ant).x) }
        }",
    );
    let (name, mut editor) = ("main.ludic", Editor::start(&project, &[]));
    editor.open(name);
    let row = editor.ask("definition", name, "HERB_|SAGE");
    assert_eq!(located(&editor, &row), "main.ludic:3:sage");
    assert_eq!(labels(&mut editor, name, "Pos.of(ant).|x"), ["x"]);
    assert_eq!(labels(&mut editor, name, "force: Pos.|of"), ["x", "of", "has", "count", "despawn_all"]);
    assert_has(&hover(&mut editor, name, "Tower.|now"), &["\nTower.now: fn() -> int\n"]);
    let names = ["Pos", "x:", "Ant", "Hit", "force", "Herbs", "cost", "Tower", "now", "noon", "Sun", "peak", "Walk"];
    for (number, old) in names.iter().enumerate() {
        assert_eq!(editor.rename(name, editor.find(name, old), &format!("N{number}")), Ok(()), "{old}");
        assert!(!editor.text(name).contains(old), "{old}");
    }
    editor.quit();
    project.fence("run --headless --debug").prints("31\n");
}

#[test]
fn syntax_gives_the_outline_the_folds_the_colours_and_the_format() {
    fn outline(symbols: &Value) -> String {
        let each = symbols.as_array().into_iter().flatten();
        let each = each.map(|one| format!("{}({})", one["name"].as_str().unwrap(), outline(&one["children"])));
        Vec::from_iter(each).join(" ").replace("()", "")
    }
    with_game(&[MAIN, FOES], |editor, _| {
        assert_eq!(outline(&editor.ask("documentSymbol", MAIN, "")), "Hunt(Gear(Low High) Camp(foes last) Tick)");
        let folds = editor.ask("foldingRange", FOES, "");
        let folds = folds.as_array().unwrap().iter().map(|fold| json!([fold["startLine"], fold["endLine"]]));
        assert_eq!(Value::from_iter(folds), json!([[1, 3], [7, 8], [9, 10]]));

        editor.replace(MAIN, "let label = \"é😀\"", "let state = \"é😀\"; let label = state");
        let (tokens, text) = (editor.ask("semanticTokens/full", MAIN, ""), editor.text(MAIN));
        let numbers = Vec::from_iter(tokens["data"].as_array().unwrap().iter().map(|one| one.as_u64().unwrap()));
        let (mut line, mut start, mut shown) = (0, 0, String::new());
        for token in numbers.chunks(5) {
            (line, start) = (line + token[0], if token[0] == 0 { start + token[1] } else { token[1] });
            let at = |character| json!({ "line": line, "character": character });
            let kind = &editor.capabilities["semanticTokensProvider"]["legend"]["tokenTypes"][token[3] as usize];
            let word = &text[bytes(&text, &json!({ "start": at(start), "end": at(start + token[2]) }))];
            shown += &format!("{word}:{} ", kind.as_str().unwrap());
        }
        let local = "let:keyword state:variable \"é😀\":string let:keyword label:variable state:variable";
        assert_has(&shown, &["state:keyword Camp:struct", local, "Text:namespace upper:function", "High:enumMember"]);

        editor.replace(MAIN, "\"é😀\"; let label = state", "\"é😀\" ;let label=state");
        let edits = editor.ask("formatting", MAIN, "");
        editor.apply(MAIN, &edits);
        assert_eq!(editor.text(MAIN), text);
        editor.replace(MAIN, "label = state", "label=");
        assert_eq!(editor.ask("formatting", MAIN, ""), Value::Null);
        assert_eq!(outline(&editor.ask("documentSymbol", MAIN, "")), "Hunt(Gear(Low High) Camp(foes last) Tick)");
    });
}

#[test]
fn check_reads_one_file_from_standard_input() {
    let project = game();
    project.write("buffer", project.read(FOES).replace("hp * speed", "hp * sped"));
    let check = |flags: &str| project.shell(&format!("fence {flags} < buffer"));
    check("check --stdin-file './src/none/../my foes.ludic'")
        .exits(1)
        .stderr_has("foes.ludic:11: error")
        .stderr_has("hp * sped");
    assert_eq!(check("build --stdin-file src/my*.ludic --diagnostics=json").exits(1).json()[0]["file"], FOES);
    check("check --stdin-file other.ludic").succeeds().stderr_has("other.ludic: warning: the program does not read");
    project
        .shell("echo 'program P { entry { } }' | fence check new.ludic --stdin-file new.ludic")
        .prints("")
        .lacks("warn");
}
