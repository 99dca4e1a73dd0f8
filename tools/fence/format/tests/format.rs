//! The rules by example, and the formatter's promises on real files with random spacing.

use std::path::Path;

use fence_format::{Kind, files_under, format, parse};
use fence_syntax::{LexemeKind, Tok};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};

fn formatted(source: &str, kind: Kind) -> String {
    String::from_utf8(format(source.as_bytes(), kind).unwrap()).unwrap()
}

const UNTIDY: &str = "program P{
property Box < T >{held:T,all:[ ] [ ]T}
const WIDE:    int=-1#aligned
entry (s:S){exit (1)}
  @ alloc_ok (\"why\")
\tfunction pick<T> (a :Box<Box<T> >,b:Box<Box<T>>,f:fn (int)->int)->[]int{\x20\x20
for(p)in query[ Pos,{ Foe } ]where(p.x>- 1){despawn self ( )}
for i in 0..len(a . all){print(`{ i+1 }  x`) ;i-=~ 1}
   # alone
let query=[1,- 2,(3)] # beside
                      # and on
match query [0]-1{
1,2=>
return[s[1..2],s[1 .. 2]]
_=>{}
}
draw(1,
     2,fn(){
go()
})
if not(a){
}else{
wide(
1
)
}
}
}";

const TIDY: &str = "program P {
  property Box<T> { held: T, all: [][]T }
  const WIDE:    int = -1 #aligned
  entry (s: S) { exit(1) }
  @alloc_ok(\"why\")
  function pick<T>(a: Box<Box<T> >, b: Box<Box<T>>, f: fn(int) -> int) -> []int {
    for (p) in query [Pos, {Foe}] where (p.x > -1) { despawn self() }
    for i in 0 .. len(a.all) { print(`{ i+1 }  x`); i -= ~1 }
    # alone
    let query = [1, -2, (3)] # beside
                             # and on
    match query[0] - 1 {
      1, 2 =>
        return [s[1..2], s[1 .. 2]]
      _ => {}
    }
    draw(1,
         2, fn() {
           go()
         })
    if not (a) {
    } else {
      wide(
        1
      )
    }
  }
}
";

#[test]
fn each_rule_holds_in_a_file_as_people_save_it() {
    assert_eq!(formatted(UNTIDY, Kind::Source), TIDY);
    let as_saved = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    assert_eq!(formatted(&as_saved(UNTIDY), Kind::Source), as_saved(TIDY));
    assert_eq!(format(b"let s:string=\"\xe9\" #\xe9", Kind::Source).unwrap(), b"let s: string = \"\xe9\" #\xe9\n");
    assert_eq!(formatted("sage{cost:-1,tags:[{a:1}]}", Kind::Resource), "sage { cost: -1, tags: [{ a: 1 }] }\n");
    assert_eq!(formatted("", Kind::Source), "");
    assert_eq!(format(b"entry {\nlet = }", Kind::Source).unwrap_err()[0].span.line(), 2);
}

#[test]
fn only_the_ludic_blocks_of_a_page_change() {
    let page = |declared: &str, quoted: &str| {
        format!(
            "a=b\n```ludic\n{declared}\n```\n- item\n  > ~~~ludic\n  > {quoted}\n  > ~~~\n\n```ludic\nif a{{ … }}\n```\n\
             ````text\n```ludic\nlet a=1\n```\n````\n"
        )
    };
    let (untidy, tidy) =
        (page("entry{ \nf( )\n}", "if a{\n  > b=1\n  > }"), page("entry {\n  f()\n}", "if a {\n  >   b = 1\n  > }"));
    assert_eq!(formatted(&untidy, Kind::Markdown), tidy);
    assert_eq!(formatted(&untidy.replace('\n', "\r\n"), Kind::Markdown), tidy.replace('\n', "\r\n"));
}

/// Every file of the repository's programs that parses.
fn corpus() -> Vec<Vec<u8>> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../..");
    let folders =
        ["examples", "tests/conformance", "tests/language", "tools/parse/prelude"].map(|name| root.join(name));
    let files = folders.iter().flat_map(|folder| files_under(folder)).map(Result::unwrap);
    let sources = files.filter(|(_, kind)| *kind == Kind::Source).map(|(path, _)| std::fs::read(path).unwrap());
    sources.chain([UNTIDY.into()]).filter(|source| parse(source, Kind::Source).errors.is_empty()).collect()
}

/// The tokens and comments, line ends among them, but for those that end the file.
fn words(source: &[u8]) -> Vec<&[u8]> {
    let file = parse(source, Kind::Source);
    let kept = file.lexemes.iter().filter(|lexeme| lexeme.kind != LexemeKind::Space);
    let mut words: Vec<_> = kept.map(|lexeme| &source[lexeme.bytes.clone()]).collect();
    while words.pop_if(|last| last.trim_ascii().is_empty()).is_some() {}
    words
}

/// Puts the `gaps` in turn after each token, where that changes no token.
fn respaced(source: &[u8], gaps: &[&str]) -> Vec<u8> {
    let (file, mut result, mut gaps) = (parse(source, Kind::Source), Vec::new(), gaps.iter().cycle());
    let is_text = |kind| matches!(kind, LexemeKind::Token(Tok::Backtick | Tok::Str(_), _));
    for pair in file.lexemes.windows(2) {
        let (text, gap) = (&source[pair[0].bytes.clone()], gaps.next().unwrap());
        let sides = [result.last(), source.get(pair[0].bytes.end)];
        match (pair[0].kind, pair[1].kind) {
            (LexemeKind::Space, _) if sides.iter().flatten().any(|byte| b"\n()[]{},:".contains(byte)) => {}
            _ => result.extend(text),
        }
        match (pair[0].kind, pair[1].kind) {
            (LexemeKind::Comment | LexemeKind::ByteOrderMark, _) => {}
            (left, right) if is_text(left) || is_text(right) => {}
            (_, LexemeKind::Token(Tok::Line, _)) if *gap == "#" && source[pair[1].bytes.start] == b'\n' => {
                result.extend(b"# note");
            }
            _ => result.extend(gap.trim_matches('#').as_bytes()),
        }
    }
    result
}

fn keeps_its_promises(source: &[u8]) {
    let once = format(source, Kind::Source).unwrap();
    assert!(words(&once) == words(source), "tokens changed in:\n{}", String::from_utf8_lossy(source));
    assert_eq!(String::from_utf8_lossy(&format(&once, Kind::Source).unwrap()), String::from_utf8_lossy(&once));
}

#[test]
fn formatting_keeps_every_token_and_comment_and_twice_changes_nothing() {
    let corpus = corpus();
    assert!(corpus.len() > 100);
    corpus.iter().for_each(|source| keeps_its_promises(source));
    let gaps = vec(select(&["", "", "", " ", " ", "  ", "\t", "       ", "#"][..]), 1..40);
    let config = Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() };
    proptest!(config, |(file in 0..corpus.len(), gaps in gaps, is_crlf: bool)| {
        let mut source = respaced(&corpus[file], &gaps);
        if is_crlf {
            source = String::from_utf8_lossy(&source).replace('\n', "\r\n").into();
        }
        prop_assume!(parse(&source, Kind::Source).errors.is_empty());
        keeps_its_promises(&source);
    });
}
