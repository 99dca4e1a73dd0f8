//! What the fence holds against a program, and how its report names the site, the callers and the holder.

use crate::common;

use common::{Outcome, Project};

/// Runs declarations whose `entry` judges its frames. Their first line is line 1, and the verdict must not depend on
/// placement or on when the collector runs.
fn judge(environment: &str, declarations: &str) -> Outcome {
    let project = Project::of(&format!("program Judged {{ {}\n}}", declarations.trim_start()));
    let run = |stress, flags| {
        let flags = format!("--headless --debug --unsafe --globals --fence=warn {flags}");
        project.shell(&format!("{environment} FENCE_GC_STRESS={stress} fence run main.ludic {flags}"))
    };
    let outcome = run(0, "");
    assert_eq!(outcome, run(1, "--place=heap"));
    outcome.succeeds()
}

#[test]
fn a_report_has_the_largest_sites_first_with_their_kinds_callers_and_holders() {
    let program = r#"
  property Row { label: string = null }
  state Bag { items: []Row = [new Row], note: string = null, cut: string = null, act: fn() -> int = null }
  function label(row: Row, n: int) -> void { row.label = `a long label, for the row with the number {n}` }
  function fill_bag(bag: mut Bag, n: int) -> void {
    label(bag.items[0], n)
    bag.note = string(n)
    bag.cut = bag.items[0].label[0 .. n]
    bag.act = fn() -> int { return n }
    push(bag.items, null)
  }
  entry (bag: mut Bag) {
    Mem.play()
    Mem.settled()
    Mem.frame()
    fill_bag(bag, 9)
    Mem.frame()
  }"#;
    let report = "\
alloc-fence: frame 1 kept +208 B (5 made, 1 freed)
  +80 B  fill_bag  main.ludic:9  grow
      from entry
      held by Bag.items
  +64 B  label  main.ludic:3  concat
      from fill_bag
      from entry
      held by Bag.items[] -> Row.label
  +32 B  fill_bag  main.ludic:7  substring
      from entry
      held by Bag.cut
  +24 B  fill_bag  main.ludic:6  string(n)
      from entry
      held by Bag.note
  +24 B  fill_bag  main.ludic:8  closure
      from entry
      held by Bag.act
";
    assert_eq!(judge("", program).stderr, report);
}

#[test]
fn a_report_shows_twelve_sites() {
    let pushes = "    bag.head = new Link { next: bag.head }\n".repeat(15);
    let program = format!(
        "property Link {{ next: Link = null }}\nstate Bag {{ head: Link = null }}\n\
         entry (bag: mut Bag) {{\nMem.play()\nMem.settled()\n{pushes}Mem.frame()\n}}"
    );
    let outcome = judge("", &program).stderr_has("and 3 more sites");
    assert_eq!(outcome.stderr.matches("new Link").count(), 12);
}

#[test]
fn every_kind_of_root_is_named_as_a_holder() {
    let program = r#"
  property Link { next: Link = null }
  property Tag { text: string = null }
  model Thing { Tag }
  enum Gift { Nothing, Wrapped(Link) }
  state Shelf { gift: Gift = null, act: fn() -> Link = null }
  var last: Link = null
  entry (shelf: mut Shelf) {
    let mine = new []Link
    let thing = spawn Thing { }
    Mem.play()
    Mem.settled()
    last = new Link
    push(mine, new Link)
    Tag.of(thing).text = `thing {thing}`
    shelf.gift = Wrapped(new Link)
    if thing >= 0 {
      let captured = new Link
      shelf.act = fn() -> Link { return captured }
    }
    Mem.frame()
  }"#;
    judge("", program)
        .stderr_has("main.ludic:12  new Link\n      held by last\n")
        .stderr_has("main.ludic:13  new Link\n      held by a variable in scope -> an element of a []Link\n")
        .stderr_has("main.ludic:14  concat\n      held by Tag.text\n")
        .stderr_has("main.ludic:15  new Link\n      held by Shelf.gift -> Wrapped.0\n")
        .stderr_has("main.ludic:17  new Link\n      held by Shelf.act -> closure.captured\n");
}

#[test]
fn entities_that_are_never_despawned_are_blamed_on_their_spawn() {
    let program = r#"
  property Spot { x: int = 0 }
  model Spark { Spot }
  entry {
    Mem.play()
    Mem.settled()
    for frame in 0 .. 12 {
      for i in 0 .. 100 { despawn spawn Spark { } }
      for i in 0 .. 100 { spawn Spark { } }
      Mem.frame()
    }
    print(Mem.bad_frames())
  }"#;
    judge("", program)
        .prints("1\n")
        .stderr_has("frame 10 kept +")
        .stderr_has("main.ludic:8  grow\n      held by the entity stores (1100 live: 1100 Spark)\n");
}

#[test]
fn raw_memory_is_held_until_it_is_freed_and_free_leaves_objects_alone() {
    let program = r#"
  property Link { value: int = 7 }
  state Shelf { link: Link = new Link }
  entry (shelf: mut Shelf) {
    Mem.play()
    Mem.settled()
    unsafe {
      free(bytes(500))
      free(shelf.link)
      free(intern("kept for good"))
      Mem.frame()
      var block = bytes(100)
      Mem.frame()
      block = resize(block, 40)
      let shrunk = Mem.kept()
      free(block)
      let freed = Mem.kept()
      print(`{shrunk} {freed} {Mem.bad_frames()} {shelf.link.value}`)
    }
  }"#;
    judge("", program).prints("40 0 1 7\n").stderr_has("frame 1 kept +100 B").stderr_has("main.ludic:11  alloc\n");
}

#[test]
fn what_a_container_lets_go_of_is_no_longer_held() {
    let program = r#"
  property Link { next: Link = null }
  state Shelf { links: []Link = [new Link, new Link, new Link, new Link], names: Dict = Dict.new() }
  function show() -> void {
    let kept = Mem.kept()
    print(kept)
  }
  entry (shelf: mut Shelf) {
    Dict.set(shelf.names, `key {len(shelf.links)}`, 1)
    Mem.play()
    Mem.settled()
    List.pop(shelf.links)
    show()
    List.remove_at(shelf.links, 0)
    show()
    List.clear(shelf.links)
    show()
    Dict.remove(shelf.names, "key 4")
    show()
    Mem.frame()
  }"#;
    judge("", program).prints("-16\n-32\n-64\n-88\n");
}

#[test]
fn arguments_and_pending_operands_are_held_while_they_last() {
    let program = r#"
  property Link { next: Link = null }
  function show() -> int {
    let kept = Mem.kept()
    print(kept)
    return 0
  }
  function unused(link: Link, n: int) -> void { show() }
  entry {
    Mem.play()
    Mem.settled()
    unused(new Link, show())
    show()
    for i in 0 .. 2 {
      show()
      let turn = new Link
      show()
    }
    Mem.frame()
  }"#;
    judge("", program).prints("16\n16\n0\n0\n16\n0\n16\n");
}

#[test]
fn a_block_is_declared_by_when_it_was_made() {
    let program = r#"
  property Link { next: Link = null }
  state Shelf { a: Link = null, b: Link = null, c: Link = null, d: Link = null }
  function fresh() -> Link { return new Link }
  @alloc_ok("leaves early")
  function wrap(inner: Link) -> Link {
    while true { return new Link { next: inner } }
    return null
  }
  function show() -> void {
    let kept = Mem.kept()
    print(kept)
  }
  entry (shelf: mut Shelf) {
    Mem.play()
    Mem.settled()
    @alloc_ok("callees included")
    shelf.a = fresh()
    show()
    shelf.b = wrap(fresh())
    show()
    shelf.c = keep(new Link { next: fresh() })
    show()
    for i in 0 .. 3 {
      @alloc_ok("left by a jump")
      if i == 1 { break }
    }
    shelf.d = fresh()
    show()
    Mem.frame()
  }"#;
    judge("", program).prints("0\n16\n32\n48\n").stderr_has("+48 B  fresh  main.ludic:3  new Link");
}

#[test]
fn a_default_is_blamed_on_the_line_that_caused_it() {
    let program = r#"
  property Bag { items: []int = new []int }
  state Shelf { bag: Bag = null, list: []int = null }
  function put(shelf: mut Shelf, list: []int = [1, 2]) -> void { shelf.list = list }
  entry (shelf: mut Shelf) {
    Mem.play()
    Mem.settled()
    shelf.bag = new Bag
    put(shelf)
    Mem.frame()
  }"#;
    judge("", program)
        .stderr_has("main.ludic:7  new []int")
        .stderr_has("main.ludic:8  slice data")
        .lacks("main.ludic:1 ")
        .lacks("main.ludic:3 ");
}

#[test]
fn the_census_counts_what_variables_held_at_the_last_mark() {
    let program = r#"
  property Link { next: Link = null }
  entry {
    var memo: Link = null
    Mem.play()
    Mem.settled()
    for frame in 0 .. 5 {
      @alloc_ok("a memo")
      memo = new Link { next: memo }
      Mem.frame()
    }
  }"#;
    judge("R3D_ALLOC_CENSUS=/dev/stdout", program)
        .stdout_has("\ndeclared 80 (")
        .stdout_has("\ndsite 80 entry main.ludic:8 new Link\n");
}

#[test]
fn intern_overflows_once_at_each_limit_and_goes_on_with_copies() {
    let program = r#"program Names {
  entry {
    let padding = Text.repeat(".", Text.to_int(arg(2)))
    let first = intern(`{padding}0`)
    var last = first
    Mem.play()
    Mem.settled()
    for i in 0 .. Text.to_int(arg(1)) { last = intern(`{padding}{i}`) }
    Mem.collect()
    print(`{first[len(padding) .. len(first)]} {last[len(padding) .. len(last)]}`)
  }
}"#;
    let project = Project::of(program);
    project.fence("build main.ludic --headless --debug -o names").succeeds();
    project.shell("./names 196608 0").prints("0 196607\n");
    project.shell("./names 196609 0").exits(87).stderr_has("the intern table is full\n  main.ludic:8: ");
    project.shell("./names 15 1048576").prints("0 14\n");
    let warned = project.shell("R3D_ALLOC_FENCE=warn ./names 20 1048576").prints("0 19\n");
    assert_eq!(warned.stderr.matches("is full").count(), 1);
    let census = project.shell("R3D_ALLOC_FENCE=count R3D_ALLOC_CENSUS=/dev/stdout ./names 20 1048576").succeeds();
    census.stdout_has("\noverflows 1 (").stdout_has(" entry main.ludic:8 text\n");
}
