//! What an editor needs of the front end: unsaved buffers, errors in code that half parses, and the index of references.

use std::fs;
use std::sync::Arc;

use fence_parse::{Goal, Outcome, Request, Unsaved};
use fence_schema::ast::Span;
use fence_schema::meter::Meter;

/// `saved` are on the disk, and `unsaved` in buffers. The entry is `main.ludic`.
fn compile(saved: &[(&str, &str)], unsaved: &[(&str, &str)], goal: Goal) -> Outcome {
    let (folder, mut buffers) = (tempfile::tempdir().unwrap(), Unsaved::default());
    saved.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
    unsaved.iter().for_each(|(name, text)| buffers.set(&folder.path().join(name), *text));
    let entry = folder.path().join("main.ludic");
    let request = Request { goal, files: Arc::new(buffers), ..Request::new(&entry, Default::default()) };
    fence_parse::compile(request, &mut Meter::default())
}

fn errors(outcome: &Outcome) -> Vec<String> {
    let shown = outcome
        .diagnostics
        .iter()
        .map(|error| format!("{}:{}", error.at.file.rsplit('/').next().unwrap(), error.at.line));
    shown.collect()
}

#[test]
fn a_buffer_hides_its_file_and_needs_none() {
    let saved =
        [("main.ludic", "program P { import \"*.ludic\"; entry { print(A + B) } }"), ("a.ludic", "const A: int = ?")];
    assert_eq!(errors(&compile(&saved, &[], Goal::Program)), ["a.ludic:1", "main.ludic:1"]);
    let edited = compile(&saved, &[("a.ludic", "const A: int = 1"), ("b.ludic", "const B: int = 2")], Goal::Program);
    assert!(edited.diagnostics.is_empty() && edited.program.is_some());
}

#[test]
fn syntax_errors_come_first_and_cause_no_others() {
    let main = "program P {
      import \"lost.ludic\"
      function typed() -> int { return \"text\" }
      function broken() -> int {
        let n = 1 +
        print(n.anything + missing)
        return n n
      }
      entry { let spot = new Spot { x: walk(HERB_SAGE) }; kiln_fire(Kiln.fire()); spawn Moth { } }
    }";
    let lost = "property Spot { x int }
      fn walk(n: int) { }
      namespace Kiln { function fire(heat) { } }
      model Moth { Spot }
      property Herb { }; registry Herbs of Herb as HERB
      def Herbs sage { ? }"
        .replace("\n      ", "\n");
    let outcome = compile(&[("main.ludic", main), ("lost.ludic", &lost)], &[], Goal::Program);
    let of_syntax = ["main.ludic:5", "main.ludic:7", "lost.ludic:1", "lost.ludic:2", "lost.ludic:3", "lost.ludic:6"];
    assert_eq!(errors(&outcome), [&of_syntax[..], &["main.ludic:3", "main.ludic:6"]].concat());
    assert!(outcome.program.is_none());
}

#[test]
fn each_name_leads_to_its_declaration() {
    let main = "program P {
      enum Gear { Low, High }
      property Box<T> { held: T }
      property Spot { x: int }
      model Moth { Spot }
      namespace Kiln { function fire(heat: int) -> int { return heat } }
      entry {
        var box = new Box<Gear> { held: Gear.High }
        let outer = fn() -> int { return box.held }
        box = null
        spawn Moth { Spot { x: Kiln.fire(heat: outer()) } }
        let wrong = 1 +
        print(Text.repeat(\"a\", wrong))
      }
    }";
    let Outcome { references, sources, .. } = compile(&[], &[("main.ludic", main)], Goal::References);
    let sources = sources.unwrap();
    let spelt = |at: Span| &main.lines().nth(at.line() as usize - 1).unwrap()[at.col() as usize - 1..];
    let on_line = |line| {
        let own = references.iter().filter(|one| !sources.in_prelude(one.at) && one.at.line() == line);
        let shown = own.filter(|one| spelt(one.at).starts_with(sources.text(one.name))).map(|one| {
            let place =
                if sources.in_prelude(one.declared) { "library".into() } else { one.declared.line().to_string() };
            format!(
                "{}>{place}{}",
                sources.text(one.name),
                one.ty.as_ref().map_or(String::new(), |ty| format!(":{ty}"))
            )
        });
        shown.collect::<Vec<_>>().join(" ")
    };
    assert_eq!(on_line(3), "Box>3 T>3 held>3:int T>3");
    assert_eq!(on_line(8), "box>8:Box<int> Box>3 Gear>2 held>3:int Gear>2 High>2");
    assert_eq!(on_line(9), "outer>9:fn() -> int box>8:Box<int> held>3:int");
    assert_eq!(on_line(10), "box>8:Box<int>");
    assert_eq!(on_line(11), "Moth>5 Spot>4 x>4:int Kiln>6 fire>6 heat>6 outer>9:fn() -> int");
    assert_eq!(on_line(13), "Text>library repeat>library wrong>12:?");
}

#[test]
fn only_the_prelude_that_is_mentioned_is_read_and_the_rest_is_still_suggested() {
    let program =
        |body: &str| compile(&[("main.ludic", &format!("program P {{ entry {{ {body} }} }}"))], &[], Goal::Program);
    let reads = |body: &str, wanted: &str| {
        let sources = program(body).sources.unwrap();
        sources.prelude().filter_map(|decl| decl.name()).any(|name| sources.text(name.sym) == wanted)
    };
    assert!(reads("Json.parse(\"1\")", "Val") && reads("json_parse(\"1\")", "Json"));
    assert!(["Audio", "Input", "Json", "Math", "frame_loop"].iter().all(|name| !reads("print(1)", name)));
    for (body, meant) in
        [("Jsno.parse(\"1\")", "Json"), ("is_som(none())", "is_some"), ("let v: Vectro = null", "Vector")]
    {
        assert_eq!(program(body).diagnostics[0].help, Some(format!("did you mean `{meant}`?")));
    }
}
