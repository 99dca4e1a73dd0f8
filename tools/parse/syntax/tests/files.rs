//! What a formatter, an editor, the runtime and a lowering get from this crate.

use fence_syntax::*;

/// The lines that are marked `#~` must be just those that have errors.
fn errs_where_marked(source: &str) -> File {
    let file = File::parse(source.as_bytes(), Dialect::Program);
    let marked = (1..).zip(source.lines()).filter(|(_, line)| line.contains("#~")).map(|(number, _)| number);
    let found: Vec<u32> = file.errors.iter().map(|error| error.span.line()).collect();
    assert_eq!(found, marked.collect::<Vec<u32>>(), "{:#?}", file.errors);
    file
}

fn names(file: &File) -> Vec<&str> {
    file.decls.iter().filter_map(Decl::name).map(|name| file.symbols.text(name.sym)).collect()
}

#[test]
fn each_mistake_gives_one_error_and_the_rest_is_kept() {
    let file = errs_where_marked(
        "property Spot {
           x int  #~
           y: int
           z: = 1  #~
         }
         function walk(n: int) {
           let far = n +  #~
             2
           if n > 0 && far > 0 {  #~
             n++  #~
           }
           else {
             print('one')  #~
           }
           print(f(1 +,  #~
                   2
           ))
           match n {
             1 -> print(1)  #~
             2 => print(2)
             3 print(3)  #~
           }
           café = 1e5  #~
         }
         fn old(n: int) { return n }  #~
         @Queries(these: [Spot +])  #~
         handler Move { }
         namespace Kiln {
           function fire(heat) { }  #~
           function cool() { }
         }
         const LAST: int = 1"
            .replace("\n         ", "\n")
            .as_str(),
    );
    assert_eq!(names(&file), ["walk", "Kiln", "LAST"]);
}

#[test]
fn a_missing_or_stray_bracket_or_quote_is_one_error() {
    let file =
        errs_where_marked("function a() {\n  if true {\n    print(1)\n}\nfunction b() { }  #~\nfunction c() { }");
    assert_eq!(names(&file), ["a", "b", "c"]);
    let file = errs_where_marked("program P {\n  state S { n: int\n  function b() { }  #~\n  function c() { }\n}");
    assert_eq!(names(&file), ["b", "c"]);
    errs_where_marked("function a() {\n  print(1) }\n  print(2)  #~\n  print(3)\n}\nfunction b( { }  #~");
    errs_where_marked("program P {\n  function a() {\n    print(1) }\n  }\n  function b() { }  #~\n}");
    errs_where_marked("function a() {\n  print(1\n}  #~\nfunction b() { ? }  #~");
    errs_where_marked("function a() {\n  print(\"one)\n  print(\"two!\")  #~\n  print(\"three\")\n}");
    let file = errs_where_marked("program P {\n  function a() {\n    let n = 1  #~");
    assert_eq!(names(&file), ["a"]);
}

#[test]
fn errors_stop_at_their_limit() {
    assert_eq!(File::parse("const ?\n".repeat(5000).as_bytes(), Dialect::Program).errors.len(), MOST_ERRORS);
}

#[test]
fn a_byte_is_in_the_constructs_around_it() {
    let source = "# é\n@frame function f(xs: Box<int>) {\n  print(-xs.held + 1)  # one\n}\n";
    let file = File::parse(source.as_bytes(), Dialect::Program);
    let around =
        |word| file.around(source.find(word).unwrap()).map(|extent| &source[extent.bytes.clone()]).collect::<Vec<_>>();
    let (call, whole) = ("print(-xs.held + 1)", source["# é\n".len()..].trim_end());
    let block = &whole[whole.find('{').unwrap()..];
    assert_eq!(around("held"), ["xs.held", "-xs.held", "-xs.held + 1", "-xs.held + 1", call, call, block, whole]);
    assert_eq!(around("int>"), ["int", "<int>", "Box<int>", "xs: Box<int>", whole]);
    assert_eq!(&source[file.token_at(file.decls[0].name().unwrap().span).unwrap()], "f");
    let comments = file.lexemes.iter().filter(|lexeme| lexeme.kind == LexemeKind::Comment);
    assert_eq!(comments.map(|lexeme| &source[lexeme.bytes.clone()]).collect::<Vec<_>>(), ["# é", "# one"]);
}

#[test]
fn a_resource_file_keeps_its_good_rows() {
    let read = Rows::parse(b"sage { price: 4, patch: { x: 1 } }\nrue { price 2 }\nyarrow { doses: [{ drops: 3 }] }\n");
    let keys: Vec<_> = read.tree[read.rows].iter().map(|row| read.symbols.text(row.name.sym)).collect();
    assert_eq!(keys, ["sage", "yarrow"]);
    assert_eq!(read.errors.iter().map(|error| error.span.line()).collect::<Vec<_>>(), [2]);
}

#[test]
fn a_spliced_name_is_never_a_keyword_and_keeps_its_place() {
    let (mut tree, mut symbols): (Tree, Symbols) = Default::default();
    let [here, there] = [1, 9].map(|line| Span::new(FileId::of(0), line, 1));
    let given = Name { sym: sym::NEW, span: there };
    let sum = Quote::new(&mut tree, &mut symbols, here).with("given", given).expr("$given + $own");
    let Expr { kind: ExprKind::Binary(_, left, right), span } = tree[sum] else { panic!("this is no sum") };
    let described = [left, right].map(|side| tree.name(side).map(|name| (symbols.text(name.sym), name.span)));
    assert_eq!((span, described), (here, [Some(("new", there)), Some(("$own", here))]));
}
