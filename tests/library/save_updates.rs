//! Saved games after the program's declarations have changed.

use crate::common;

use std::fmt::Write;

use common::Project;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};

const NAMES: [&str; 6] = ["ash", "bog", "cob", "dew", "elm", "fen"];
/// Where the fields are declared, and how the program reaches each such place.
const OWNERS: [(&str, &str); 3] =
    [("state Run", "run"), ("property Frame", "Frame.of(0)"), ("property Knot", "run.knot")];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Int,
    Long,
    Text,
    Variant,
    Variants,
    Payload,
    DeclaredRow,
    ProvenRow,
    /// It is used as a row, and given a computed number.
    DoubtfulRow,
    MachineState,
}

/// The same names make up the program's enums, registry and machines.
#[derive(Clone, Debug)]
struct Version {
    names: Vec<&'static str>,
    fields: Vec<Field>,
}

#[derive(Clone, Copy, Debug)]
struct Field {
    number: usize,
    kind: Kind,
    /// Chooses what the field is set to.
    value: usize,
}

impl Field {
    fn path(self) -> String {
        format!("{}.f{}", OWNERS[self.number % 3].1, self.number)
    }

    fn declaration(self, first: &str) -> String {
        let name = format!("f{}", self.number);
        match self.kind {
            Kind::Int => format!("{name}: int = 77"),
            Kind::Long => format!("{name}: long = 77"),
            Kind::Text => format!("{name}: string = \"{first}\""),
            Kind::Variant => format!("{name}: Tile = Tile.{first}"),
            Kind::Variants => format!("{name}: [][]Tile = [[Tile.{first}]]"),
            Kind::Payload => format!("{name}: Deed = On(Tile.{first})"),
            Kind::DeclaredRow => format!("@Ref(Items) {name}: int = 0"),
            Kind::ProvenRow | Kind::DoubtfulRow | Kind::MachineState => format!("{name}: int = 0"),
        }
    }

    fn name(self, names: &[&'static str]) -> &'static str {
        names[self.value % names.len()]
    }

    fn set(self, names: &[&'static str]) -> String {
        let (path, name, index) = (self.path(), self.name(names), self.value % names.len());
        match self.kind {
            Kind::Int | Kind::Long => format!("{path} = {}", self.value),
            Kind::Text => format!("{path} = \"{name}\""),
            Kind::Variant => format!("{path} = Tile.{name}"),
            Kind::Variants => format!("{path} = [[Tile.{name}]]"),
            Kind::Payload => format!("{path} = On(Tile.{name})"),
            Kind::ProvenRow => format!("{path} = ITEM_{}", name.to_uppercase()),
            Kind::DeclaredRow | Kind::DoubtfulRow | Kind::MachineState => format!("{path} = arg_count() - 2 + {index}"),
        }
    }

    fn show(self, names: &[&str]) -> String {
        let path = self.path();
        match self.kind {
            Kind::Int | Kind::Long | Kind::Text => format!("print({path})"),
            Kind::Variant => format!("show({path})"),
            Kind::Variants => format!("show({path}[0][0])"),
            Kind::Payload => format!("match {path} {{ On(tile) => show(tile); _ => print(0) }}"),
            Kind::DeclaredRow | Kind::ProvenRow | Kind::DoubtfulRow => format!("print(Items[{path}].key)"),
            Kind::MachineState => {
                let states: String =
                    names.iter().map(|name| format!("state {name} {{ print(\"{name}\") }}\n")).collect();
                format!("machine {path} {{\n{states}}}")
            }
        }
    }

    fn is_number(self) -> bool {
        matches!(self.kind, Kind::Int | Kind::Long)
    }
}

impl Version {
    fn program(&self) -> String {
        let Self { names, fields } = self;
        let each = |line: &dyn Fn(&str) -> String| names.iter().map(|name| line(name) + "\n").collect::<String>();
        let mut text = format!("program Game {{\nenum Tile {{ {} }}\n", names.join(", "));
        text += &format!(
            "enum Deed {{ {}, On(Tile) }}\n",
            names.iter().map(|name| format!("No{name}")).collect::<Vec<_>>().join(", ")
        );
        text += "property Item { key: string = \"\" }\nregistry Items of Item as ITEM\nmodel Hero { Frame }\n";
        text += &each(&|name| format!("def Items {name} {{ }}"));
        for (owner, (declaration, _)) in OWNERS.iter().enumerate() {
            let own = fields.iter().filter(|field| field.number % 3 == owner).map(|field| field.declaration(names[0]));
            let own: Vec<_> = own.chain((owner == 0).then(|| "knot: Knot = new Knot".into())).collect();
            _ = writeln!(text, "{declaration} {{\n{}\n}}", own.join("\n"));
        }
        let arms = each(&|name| format!("Tile.{name} => print(\"{name}\")"));
        let set: Vec<_> = fields.iter().map(|field| field.set(names)).collect();
        let show: Vec<_> = fields.iter().map(|field| field.show(names)).collect();
        let (set, show) = (set.join("\n"), show.join("\n"));
        text + &format!(
            "function show(tile: Tile) {{ match tile {{\n{arms}}} }}\nentry (run: mut Run) {{\n\
             if arg(1) == \"save\" {{\nspawn Hero {{ }}\n{set}\nsave()\n}} else if load() {{\n{show}\n}}\n}}\n}}\n"
        )
    }

    /// What this version shows of a field after it loads `old`'s game. None if the meaning cannot be kept.
    fn loaded(&self, field: Field, old: &Self) -> Option<String> {
        let Some(saved) = old.fields.iter().find(|saved| saved.number == field.number) else {
            return Some(if field.is_number() { "77" } else { self.names[0] }.into());
        };
        let name = saved.name(&old.names);
        let place = |names: &[&str]| names.iter().position(|&own| own == name);
        match field.kind {
            _ if field.is_number() && saved.is_number() => Some(saved.value.to_string()),
            _ if field.kind != saved.kind => None,
            Kind::Text => Some(name.into()),
            Kind::DoubtfulRow => (place(&self.names) == place(&old.names)).then(|| name.into()),
            _ => place(&self.names).map(|_| name.into()),
        }
    }
}

/// A version, and one that has lost, gained, reordered and retyped some of its declarations.
fn versions() -> impl Strategy<Value = (Version, Version)> {
    use Kind::*;
    let kinds = [Int, Long, Text, Variant, Variants, Payload, DeclaredRow, ProvenRow, DoubtfulRow, MachineState];
    let names = |least| prop::sample::subsequence(NAMES.to_vec(), least..=NAMES.len()).prop_shuffle();
    let fields = prop::collection::vec((prop::sample::select(kinds.to_vec()), 0..60usize, 0..40u8), 4..12);
    (names(2), names(5), fields, 0..12usize).prop_map(|(old_names, new_names, fields, turn)| {
        let (mut old, mut new) = (Vec::new(), Vec::new());
        for (number, (kind, value, change)) in fields.into_iter().enumerate() {
            let field = Field { number, kind, value };
            let retyped = match (change, kind) {
                (12..24, Int) => Long,
                (12..24, Long) => Int,
                (24, _) => Text,
                _ => kind,
            };
            old.extend((change >= 6).then_some(field));
            new.extend((!(6..12).contains(&change)).then_some(Field { kind: retyped, ..field }));
        }
        let turn = turn % new.len().max(1);
        new.rotate_left(turn);
        (Version { names: old_names, fields: old }, Version { names: new_names, fields: new })
    })
}

#[test]
fn a_load_keeps_every_surviving_meaning_or_names_the_field_that_it_cannot() {
    let project = Project::of("");
    let check = |(old, new): (Version, Version)| {
        project.write("main.ludic", old.program());
        project.fence("run main.ludic --debug -- save").succeeds();
        project.write("main.ludic", new.program());
        let loaded = project.fence("run main.ludic --debug -- load").succeeds();
        let lost: Vec<_> = new.fields.iter().filter(|&&field| new.loaded(field, &old).is_none()).collect();
        if lost.is_empty() {
            let shown: String = new.fields.iter().filter_map(|&field| Some(new.loaded(field, &old)? + "\n")).collect();
            prop_assert_eq!(&loaded.stdout, &shown, "{}", &loaded);
        } else {
            let is_named = |field: &&Field| {
                loaded.stderr.contains(&format!(".f{}` ", field.number))
                    || field.kind == Kind::Payload && loaded.stderr.contains("`On.0` ")
            };
            prop_assert!(loaded.stdout.is_empty() && lost.iter().any(is_named), "{}", loaded);
        }
        Ok(())
    };
    let cases = std::env::var("PROPTEST_CASES").map_or(16, |cases| cases.parse().unwrap());
    let config = Config {
        cases,
        rng_seed: RngSeed::Fixed(5),
        failure_persistence: None,
        max_shrink_iters: 40,
        ..Config::default()
    };
    TestRunner::new(config).run(&versions(), check).unwrap();
}

fn saved_by_the_old_version() -> Project {
    let project = Project::copy_of("tests/programs/saves/before.ludic");
    project.fence("run before.ludic --debug --globals").succeeds();
    project.write("after.ludic", std::fs::read(common::repository("tests/programs/saves/after.ludic")).unwrap());
    project
}

#[test]
fn an_update_keeps_what_survives_and_defaults_what_is_new() {
    let project = saved_by_the_old_version();
    let wanted = std::fs::read_to_string(common::repository("tests/programs/saves/after.txt")).unwrap();
    project.fence("build after.ludic --globals -o after").succeeds();
    project.shell("FENCE_GC_STRESS=1 ./after").prints(&wanted);
}

#[test]
fn a_refusal_names_the_field_and_says_what_to_write() {
    let project = saved_by_the_old_version();
    let refused = |slot: &str, why: &str| {
        let outcome = project.fence(&format!("run after.ludic --debug --globals -- {slot}"));
        outcome.prints("0 1\n").stderr_has(&format!("cannot load {slot}: {why}"));
    };
    refused(
        "doubt.sav",
        "`Run.level` holds 1, which may stand for `bomb` of the registry `Items`, whose number has changed; write `@Ref(Items)`",
    );
    refused("mask.sav", "`Run.seen` has a bit set for `Wall` of the enum `Tile`");
    refused("index.sav", "`Run.notes` is indexed by `bomb` of the registry `Items`");
    refused("gone.sav", "`Run.deed` holds `Flee`, which the enum `Deed` no longer has; put `Flee` back");
    refused("wide.sav", "`Run.score` holds 5000000000, which its type cannot hold exactly");

    project.edit("after.ludic", "level: int", "@Ref(Items) level: int");
    project.fence("run after.ludic --debug --globals -- doubt.sav").prints("1 40\n");
}

#[test]
fn a_version_1_save_opens_in_a_later_version_of_its_game() {
    let project = Project::copy_of("tests/programs/saves/world.ludic");
    project.write("ludic.sav", std::fs::read(common::repository("tests/programs/saves/version_1.sav")).unwrap());
    let load = || project.fence("run world.ludic --debug -- load").succeeds().lacks("not loaded").stdout;
    let before = load();
    project.edit("world.ludic", "    label: string", "    age: int = 4\n    label: string");
    project.edit("world.ludic", "{ Rest, ", "{ Nap, Rest, ");
    project.edit("world.ludic", "      Rest =>", "      Nap, Rest =>");
    assert_eq!(load(), before);
}

#[test]
fn a_test_has_saves_of_its_own() {
    let project = Project::of(
        r#"program Saving {
  state Run { gold: int = 0 }
  test "slots" (run: mut Run) {
    expect(not load())
    run.gold = 5
    expect(save() and save("./slot.sav") and not save("nowhere/slot.sav"))
    run.gold = 0
    expect(load("slot.sav") and Fs.exists("slot.sav"))
    expect_eq(run.gold, 5)
    expect(Fs.remove("ludic.sav") and not Fs.remove("ludic.sav"))
  }
  test "a\tfresh start" { expect(not Fs.exists("ludic.sav")) }
}"#,
    );
    project.write("ludic.sav", "real\n");
    project.write("slot.sav", "real too\n");
    project.fence("test main.ludic --debug --junit junit.xml").succeeds();
    project.shell("cat ludic.sav slot.sav; grep -c 'a&#9;fresh' junit.xml").prints("real\nreal too\n1\n");
}

#[test]
fn every_replacing_write_follows_links_keeps_the_mode_and_touches_nothing_else() {
    let project = Project::of(
        r#"program Writes {
  entry {
    print(`{Fs.write_text("a", "a")} {Fs.write_bytes("b", buffer(3), 2)} {Fs.copy("c.tmp", "c")} {save("d")}`)
  }
}"#,
    );
    project.shell("mkdir to; echo c > c.tmp; for f in a b c d game; do echo old > to/$f; chmod 640 to/$f; ln -s to/$f $f; done").succeeds();
    project.fence("build main.ludic --debug -o game").succeeds();
    project.shell("(trap '' XFSZ; ulimit -f 0; ./game) | cat; cat a b c d").prints("0 0 0 0\nold\nold\nold\nold\n");
    project
        .shell("./game; cat to/a to/c c.tmp; stat -c %a to/*; ls -A to")
        .prints("1 1 1 1\nac\nc\n640\n640\n640\n640\n750\na\nb\nc\nd\ngame\n");
}
