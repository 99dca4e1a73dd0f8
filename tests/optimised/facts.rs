//! Each optimisation on the least source that shows it: what is dumped, and that its switch takes it out.

use crate::common::Project;

/// `wanted` is the dump's lines for this optimisation. An instruction's number is shown as `_`, since it
/// changes with the parser.
#[track_caller]
fn shows(name: &str, declarations: &str, body: &str, wanted: &str) {
    let project = Project::of(&format!("{declarations}\nprogram Facts {{ entry {body} }}"));
    let lines = |flags: &str| {
        let dump =
            project.shell(&format!("fence-parse main.ludic {flags} | fence-escape | fence dump --section facts"));
        let (mut subject, mut lines) = (String::new(), String::new());
        for line in dump.succeeds().stdout.lines() {
            match line.strip_prefix(&format!("  {name}: ")) {
                Some(fact) if subject.starts_with("std.") => lines += &format!("{subject}: {}\n", without_line(fact)),
                Some(fact) => lines += &format!("{subject}: {}\n", without_numbers(fact)),
                None if !line.starts_with(' ') => subject = line.split([' ', ',']).nth(2).unwrap_or_default().into(),
                None => {}
            }
        }
        lines
    };
    let off = format!("--without={name}");
    assert_eq!(lines("").trim(), wanted.trim().replace("\n        ", "\n"));
    assert_eq!(lines(&off) + &lines("--without=all"), "");

    let [(code, printed), (plain_code, plain_printed)] = ["", &off].map(|flags| {
        project.fence(&format!("build main.ludic --emit-llvm -o main.ll {flags}")).succeeds();
        let printed = project.shell("fence link main.ll -o main && ./main").succeeds().stdout;
        (project.read("main.ll").split_once('\n').unwrap().1.to_string(), printed)
    });
    assert!(code != plain_code, "{off} changes no code");
    assert_eq!(printed, plain_printed);
}

fn without_numbers(fact: &str) -> String {
    let mut pieces = fact.split('%');
    let first = pieces.next().unwrap_or_default().to_string();
    pieces.fold(first, |text, piece| text + "_" + piece.trim_start_matches(|c: char| c.is_ascii_digit()))
}

/// The prelude's lines move as it is edited.
fn without_line(fact: &str) -> String {
    let Some((before, after)) = fact.split_once(" on line ") else { return without_numbers(fact) };
    without_numbers(before) + &without_numbers(after.trim_start_matches(|c: char| c.is_ascii_digit()))
}

#[test]
fn a_closure_is_made_again_on_the_branch_that_stores_it() {
    let declarations = "state Hooks { last: fn() -> int = null }";
    let body = "(hooks: mut Hooks) { let n = arg_count(); let f = fn() -> int { return n }; print(f()); if n > 5 { hooks.last = f } }";
    let facts = "entry: _ on line 2 makes _ again";
    shows("late_closures", declarations, body, facts);
}

#[test]
fn a_variable_that_carries_a_record_round_a_loop_owns_it() {
    let declarations = "property Vec { x: int = 0 }";
    let body = "{ var sum = new Vec; for i in 0 .. 4 { sum = new Vec { x: sum.x + i } }; print(sum.x) }";
    let facts = "entry: sum#0 has a copy of its own";
    shows("owning", declarations, body, facts);
}

#[test]
fn a_store_between_types_that_are_never_on_the_heap_has_no_barrier() {
    let declarations = "property Vec { x: int = 0 }
        property Pin { at: Vec = null }";
    let body = "{ let pin = new Pin; pin.at = new Vec; print(pin.at.x) }";
    let facts = "entry: _ on line 3 stores off the heap";
    shows("barriers", declarations, body, facts);
}

#[test]
fn a_capped_slice_that_is_only_measured_is_not_given_its_cap() {
    let declarations = "property Bag { @max(4) items: []int = null }";
    let body = "{ let bag = new Bag { items: [1] }; print(len(bag.items)) }";
    let facts = "entry: _ on line 2 gives its slice no other name";
    shows("caps", declarations, body, facts);
}

#[test]
fn a_new_slice_has_no_cap_until_it_is_handed_on() {
    let declarations = "property Bag { @max(40) items: []int = null }";
    let body = "{ let bag = new Bag; let items = new []int
        for i in 0 .. 3 { push(items, i) }
        for i in 0 .. 3 { push(items, i); bag.items = items }
        push(items, 9); print(len(items)) }";
    shows("caps", declarations, body, "entry: _ on line 3 pushes onto a slice that has no cap yet");
}

#[test]
fn a_state_that_is_never_copied_is_a_constant() {
    let declarations = "state Score { n: int = 3 }
        function shown(score: Score) -> int { return score.n }";
    let body = "(score: Score) { print(shown(score)) }";
    let facts = "Score: has one value";
    shows("lone_states", declarations, body, facts);
}

#[test]
fn a_parameter_that_is_always_given_a_new_record_is_never_null() {
    let declarations = "property Vec { x: int = 0 }
        function x_of(sure: Vec, unsure: Vec) -> int { return sure.x }";
    let body = "{ print(x_of(new Vec, null)) }";
    let facts = "x_of: never in sure#0";
    shows("nulls", declarations, body, facts);
}

#[test]
fn a_helper_writes_its_text_into_the_template_that_calls_it() {
    let declarations = "function tag(n: int) -> string { return `<{n}>` }";
    let body = "{ print(`a{tag(1)}`) }";
    let facts = "tag: can append its result
        tag: _ on line 1 is part 0 of _, when appending
        entry: _ on line 2 is part 1 of _";
    shows("streams", declarations, body, facts);
}

#[test]
fn a_new_record_is_written_over_the_one_that_its_field_alone_holds() {
    let declarations = "property Vec { x: int = 0 }
        property Mover { pos: Vec = new Vec }
        function step(mover: Mover) { mover.pos = new Vec { x: mover.pos.x + 1 } }";
    let body = "{ let mover = keep([new Mover])[0]; step(mover); step(mover); print(mover.pos.x) }";
    let facts = "step: _ on line 3 is a draft on the stack
        step: _ on line 3 writes over the old record, or else takes a block: Caller(0)";
    shows("recycling", declarations, body, facts);
}

#[test]
fn an_element_is_written_over_unless_it_is_still_in_use() {
    let declarations = "property Vec { x: int = 0 }; state Dots { all: []Vec = [new Vec] }
        function step(all: []Vec) -> int { let first = all[0]; all[len(all) - 1] = new Vec { x: 7 }; return first.x }";
    let body = "(dots: mut Dots) { step(dots.all); print(step(dots.all)) }";
    let facts = "step: _ on line 2 is a draft on the stack
        step: _ on line 2 writes over the old record, or else takes a block: Caller(0)
        step: _ on line 2 spares the record of _";
    shows("recycling", declarations, body, facts);
}

#[test]
fn a_variant_is_written_over_when_its_helper_may_give_the_old_one_back() {
    let declarations = "enum Mood { Idle(int), Asleep }; state Cat { mood: Mood = Idle(2) }
        function next(mood: Mood) -> Mood { match mood { Idle(n) => { if n > 0 { return Idle(n - 1) }; return Asleep }
        _ => return mood } }";
    let body = "(cat: mut Cat) { for i in 0 .. 4 { cat.mood = next(cat.mood) }; print(cat.mood == Asleep) }";
    let facts = "entry: _ on line 4 is a draft on the stack
        entry: _ on line 4 writes over the old record, or else takes a block: Heap
        entry: _ on line 4 may be given the record of _";
    shows("recycling", declarations, body, facts);
}

#[test]
fn a_store_in_one_arm_need_not_spare_what_only_a_later_arm_reads() {
    let declarations = "enum Mood { Idle(int), Busy(int) }; state Cat { mood: Mood = Idle(2) }
        function step(cat: mut Cat) { match cat.mood { Idle(n) => cat.mood = Busy(n); Busy(n) => print(n) } }";
    let facts = "step: _ on line 2 is a draft on the stack
        step: _ on line 2 writes over the old record, or else takes a block: Heap";
    shows("recycling", declarations, "(cat: mut Cat) { step(cat); step(cat) }", facts);
}

#[test]
fn a_string_that_its_field_alone_holds_grows_in_place() {
    let declarations = r#"state Log { text: string = "", last: string = "" }
        function say(log: mut Log, line: string) { log.text += line; if len(log.text) > 3 { log.last = log.text } }"#;
    let body = r#"(log: mut Log) { for i in 0 .. 3 { say(log, "ab") }; print(log.last) }"#;
    let facts = "say: _ on line 2 is written onto the end of the string that it replaces
        say: _ on line 2 shares what it loads";
    shows("recycling", declarations, body, facts);
}

#[test]
fn a_small_recursion_is_unrolled_down_to_its_base_case() {
    let declarations = "function sum(n: int) -> int { if n == 0 { return 0 }; return n + sum(n - 1) }";
    let body = "{ print(sum(9)) }";
    let facts = "sum: takes its depth as an argument
        sum: is unrolled to depth 2
        sum: _ on line 1 runs before the call
        sum: _ on line 1 runs before the call
        sum: _ on line 1 runs before the call
        sum: _ on line 1 is the base case when true";
    shows("recursion", declarations, body, facts);
}

#[test]
fn an_interpreter_s_short_arms_are_copied_to_its_calls() {
    let declarations = "enum Expr { Number(int), Shown(int), Sum(Expr, Expr) }
        function value(expr: Expr) -> int { match expr {
          Number(n) => return n
          Sum(a, b) => return value(a) + value(b)
          Shown(n) => print(n) }; return 0 }";
    let body = "{ print(value(Sum(Shown(1), Sum(Number(2), Number(3))))) }";
    let facts = "value: has its short ways out copied into recursive callers
        value: _ on line 4 is left to the function itself";
    shows("leaves", declarations, body, facts);
}

#[test]
fn a_push_under_a_test_has_no_branch() {
    let body = "{ let odd = new []int; for i in 0 .. 9 { if i % 2 == 1 { push(odd, i) } }; print(len(odd)) }";
    let facts = "entry: _ on line 2 does _ with no branch";
    shows("filters", "", body, facts);
}

#[test]
fn a_chain_is_made_in_a_row_and_fetched_ahead() {
    let declarations = "property Link { next: Link = null }
        state Chain { first: Link = null }";
    let body = "(chain: mut Chain) {
        for i in 0 .. 3 { chain.first = new Link { next: chain.first } }
        var link = chain.first; while link != null { print(1); link = link.next } }";
    let facts = "entry: _ on line 4 makes a chain of Link as i#1 counts to _: Heap
        entry: _ on line 5 follows a link";
    shows("chains", declarations, body, facts);
}

#[test]
fn a_small_function_takes_the_code_of_its_closure() {
    let declarations = "function twice(f: fn(int) -> int) -> int { return f(f(1)) }";
    let body = "{ print(twice(fn(x: int) -> int { return x * 3 })) }";
    let facts = "twice: takes the code of its closures
        twice: is inlined where that code is known";
    shows("closure_code", declarations, body, facts);
}

#[test]
fn a_slice_can_be_read_before_its_check() {
    let declarations = "function first(xs: []long) -> long { return xs[0] }";
    let body = "{ print(first([long(7)])) }";
    let facts = "[]long: can be read early";
    shows("early_loads", declarations, body, facts);
}

#[test]
fn the_fields_of_a_record_overlap_nothing_else() {
    let declarations = "property Vec { x: int = 0 }";
    let body = "{ print((new Vec { x: 2 }).x) }";
    let facts = "Vec: overlaps nothing else";
    shows("alias_classes", declarations, body, facts);
}

#[test]
fn a_loop_that_counts_through_no_slice_stays_rolled() {
    let body = "{ for i in 0 .. arg_count() { print(i) } }";
    let facts = "entry: _ on line 2 is not unrolled";
    shows("rolled_loops", "", body, facts);
}

#[test]
fn a_function_that_nests_too_many_loops_is_not_optimised() {
    let body = format!("{{ {} print(1) {} }}", "for i in 0 .. 1 { ".repeat(33), "}".repeat(33));
    shows("size_limit", "", &body, "entry: is not optimised");
}

#[test]
fn a_loop_polls_only_where_it_allocates() {
    let body = "{ for i in 0 .. 9 {\nif i == 4 {\nprint(`<{i}>`) } } }";
    shows("late_polls", "", body, "entry: _ on line 4 polls for its loop");
}

#[test]
fn strings_that_can_only_be_literals_are_compared_by_address() {
    let declarations = "property Unit { mood: string = \"idle\", name: string = \"\" }";
    let body = "{ let moods = [\"idle\", \"angry\"]; let names = [`unit {arg_count()}`]
        let unit = new Unit { mood: moods[arg_count() % 2], name: names[0] }
        print(unit.mood == \"angry\")
        print(unit.name == \"unit 1\") }";
    shows("literals", declarations, body, "entry: _ on line 4 compares addresses");
}

#[test]
fn a_query_tests_presence_and_counts_by_the_word() {
    let declarations = "property Hp { n: int = 1 }
        property Ill { n: int = 0 }";
    let body = "{ spawn Well { Hp { n: 2 } }; spawn Sick { Hp { n: 3 }, Ill { n: 1 } }
        for (hp) in query [Hp] where hp.n > 0 and not Ill.has(self()) { print(hp.n); despawn self() }
        print(Hp.count()) }";
    let facts = "entry: _ on line 4 takes only the entities for which _ is false
        entry: _ on line 4 changes only the entity of _
        entry: _ on line 5 only counts, in #2";
    shows("sifting", declarations, body, facts);
}

#[test]
fn a_short_query_has_a_plain_loop_too() {
    let body = "{ for i in 0 .. 70 { spawn Well { Hp { n: i } } }; for (hp) in query [Hp] { print(hp.n) } }";
    shows("dense_queries", "property Hp { n: int = 1 }", body, "entry: _ on line 2 walks a run with no gap plainly");
}

#[test]
fn a_query_leaps_to_a_rare_component() {
    let body = "{ for i in 0 .. 9000 { spawn Rock { Hp { } } }; attach King on 8200 { }; for (k) in query [King] { print(self()) } }";
    let facts = "entry: _ on line 2 passes over the words that a column leaves empty";
    shows("sparse_queries", "property Hp { n: int = 1 }; property King { n: int = 1 }", body, facts);
}

#[test]
fn a_string_that_one_variable_holds_grows_in_place() {
    let body = "{ var t = \"\"; for i in 0 .. 99 { t += `{i},`; print(Text.length(t)) }; print([t][0]) }";
    let facts = "entry: _ on line 2 is written onto the end of t#0
        entry: _ on line 2 lends the string to a call
        entry: _ on line 2 shares the string";
    shows("growing_text", "", body, facts);
}

#[test]
fn each_append_to_a_result_grows_it_in_declared_code_too() {
    let row = r##"@alloc_ok("a report") function row(n: int) -> string { var out = ""
        for i in 0 .. n {
          if i % 2 == 0 { out += "#" }
          out += "." }
        return out }"##;
    let facts = "row: _ on line 3 is written onto the end of out#1
        row: _ on line 4 is written onto the end of out#1
        row: _ on line 5 shares the string";
    shows("growing_text", row, "{ print(row(9)) }", facts);
}

#[test]
fn a_string_grows_in_place_until_its_frame_ends() {
    let body = r#"{ var row = ""; for i in 0 .. 9 { row += `{i},` }; Mem.frame(); print(len(row)) }"#;
    let facts = "entry: _ on line 2 is written onto the end of row#0
        entry: _ on line 2 may end a frame that row#0 outlasts";
    shows("growing_text", "", body, facts);
}

#[test]
fn a_key_of_small_numbers_is_put_together_in_registers() {
    let declarations = "function cell(x: int, y: int) -> string { return `{x},{y}` }";
    let body = "{ Mem.frame(); let d = Dict.new(); Dict.set(d, cell(7, -12), 3); print(Dict.keys(d)[0]) }";
    shows("packed_keys", declarations, body, "cell: _ on line 1 is put together in registers");
}

#[test]
fn a_key_that_may_be_long_is_remembered_by_its_parts() {
    let body = "{ Mem.frame(); print(Dict.has(Dict.new(), `the stage of quest {arg_count()}`)) }";
    shows("packed_keys", "", body, "entry: _ on line 2 is remembered by its parts");
}

#[test]
fn a_key_that_is_read_and_then_set_is_looked_up_once() {
    let declarations = "function count(d: Dict, key: string) { Dict.set(d, key, Dict.get_or(d, key, 5) + 1) }";
    let body = r#"{ let d = Dict.new(); count(d, "a"); count(d, "a"); print(Dict.size(d)) }"#;
    let facts = "count: _ on line 1 has the place that _ finds
        count: _ on line 1 has the place that _ finds
        std.Dict.set: can be given the place of its key
        std.Dict.set: _ may be given its place
        std.Dict.get_or: can be given the place of its key
        std.Dict.get_or: _ may be given its place";
    shows("shared_lookups", declarations, body, facts);
}

#[test]
fn a_lookup_is_inlined_and_its_key_only_passes() {
    let project = Project::of(
        "program Keys { function cell(x: int) -> string { return `{x},0` }\nentry { let d = Dict.new()
        Dict.set(d, cell(arg_count()), 1)
        print(Dict.get(d, cell(arg_count()))) } }",
    );
    let facts = |name: &str, flags: &str| {
        let line =
            format!("fence-parse main.ludic {flags} | fence-escape | fence dump --section facts --function entry");
        let dump = project.shell(&line).succeeds().stdout;
        Vec::from_iter(dump.lines().filter_map(|line| line.trim().strip_prefix(name)).map(without_numbers))
    };
    assert_eq!(facts("inlining: ", ""), [3, 3, 4, 4].map(|line| format!("_ on line {line} is inlined")));
    assert_eq!(facts("packed_keys: ", ""), ["_ on line 4 is only looked up, so it is on the stack"]);
    assert!(facts("inlining: ", "--without=inlining").is_empty());
    project.fence("run main.ludic --headless").prints("1\n");
}

#[test]
fn a_loop_over_a_grid_does_its_inner_turns_with_no_check() {
    let declarations =
        "function left_of(grid: [][]int, x: int, y: int) -> int { if x > 0 { return grid[y][x - 1] }; return 9 }";
    let body = "{ let y = arg_count(); let grid = [words(40), words(40)]; let row = new []int
        for x in 0 .. 40 { push(row, left_of(grid, x, y) + x) }
        print(`{row[0]} {row[39]}`) }";
    shows("stretches", declarations, body, "entry: _ on line 3 has a formula for a stretch of x#3");
}

#[test]
fn a_query_tests_the_rows_of_a_word_at_once() {
    let body = "{ for i in 0 .. 70 { spawn Well { Hp { n: i } } }; var least = 30
        for (hp) in query [Hp] where hp.n > least {
          hp.n = 0
          least += 9 }
        print(least) }";
    let facts = "entry: _ on line 3 tests the rows of a word at once
        entry: _ on line 5 may change what _ tested";
    shows("screening", "property Hp { n: int = 1 }", body, facts);
}

#[test]
fn a_string_that_is_seldom_stored_stays_in_the_arena_until_then() {
    let declarations = "state Log { last: string = \"\" }
        function note(log: mut Log, n: int) {
          let line = `turn {n}`
          if n == 3 { log.last = line } }";
    let body = "(log: mut Log) { for n in 0 .. 5 { note(log, n); Mem.frame() }; print(log.last) }";
    let facts = "note: _ on line 3 stays in the arena until it is stored
        note: _ on line 3 can leave its string in the arena
        note: _ on line 4 copies such a string to the heap";
    shows("late_strings", declarations, body, facts);
}

#[test]
fn a_string_stays_in_the_arena_for_stores_that_exclude_each_other_in_a_frame_loop() {
    let body = "(log: mut Log) { for n in 0 .. 5 {
          if n > 0 { let line = `turn {n}`
            if n == 3 { log.last = line } else if n == 4 { log.next = line } }
          if n > 0 { let twice = `again {n}`
            if n == 3 { log.other = twice }; if n > 2 { log.other = twice } }
          Mem.frame() }
        print(log.last + log.next + log.other) }";
    let facts = "entry: _ on line 3 stays in the arena until it is stored
        entry: _ on line 3 can leave its string in the arena
        entry: _ on line 4 copies such a string to the heap
        entry: _ on line 4 copies such a string to the heap";
    shows("late_strings", "state Log { last: string, next: string, other: string }", body, facts);
}

#[test]
fn a_key_passes_through_a_small_function_of_the_program() {
    let declarations = "function stock(shop: Dict, item: string) -> int { return Dict.get(shop, item) + 1 }";
    let body = "{ Mem.frame(); print(stock(Dict.new(), `item {arg_count()}`)) }";
    let facts = "entry: _ on line 2 is only looked up, so it is on the stack
        entry: _ on line 2 is put together in registers";
    shows("packed_keys", declarations, body, facts);
}

#[test]
fn keys_that_are_built_alike_share_a_search() {
    let body = "{ let d = Dict.new(); let n = arg_count()
        if not Dict.has(d, `k{n + 1}`) { print(Dict.has(d, `k{n + 1}`)) }
        print(Dict.has(d, `k{n + 2}`)) }";
    let facts = "entry: _ on line 3 has the place that _ finds
        entry: _ on line 3 has the place that _ finds
        std.Dict.has: can be given the place of its key
        std.Dict.has: _ may be given its place";
    shows("shared_lookups", "", body, facts);
}

#[test]
fn a_screen_tests_names_and_tags_by_address_and_looks_past_what_it_cannot_test() {
    let types = r#"enum Task { Idle, Walk(int) }; property Hp { n: int = 1, side: string = "red", label: string = "", task: Task = Idle }"#;
    let body = r#"{ for i in 0 .. 70 { spawn Well { Hp { n: i, label: `{i % 2}` } } }; Hp.of(9).side = "blue"; Hp.of(8).task = Walk(3)
        for (hp) in query [Hp] where hp.side != "red" { print(hp.n) }
        for (hp) in query [Hp] { match hp.task { Idle => {}; Walk(steps) => print(steps) } }
        for (hp) in query [Hp] where hp.label == "1" and hp.n > 60 { print(hp.n) }
        for (hp) in query [Hp] where hp.label == "1" { print(hp.n) } }"#;
    let facts = "entry: _ on line 3 tests the rows of a word at once
        entry: _ on line 4 tests the rows of a word at once
        entry: _ on line 5 tests the rows of a word at once";
    shows("screening", types, body, facts);
}

#[test]
fn scratch_is_given_back_by_the_turn_or_function_that_keeps_none_of_it() {
    let helpers = "function measure(n: int) -> int { return len(words(n)) }
        function add(all: []int, n: int) { push(all, len(words(n))) }";
    let body = "{ Mem.frame(); let all = new []int; var last = all
        for i in 0 .. 9 { print(len(words(i)) + measure(i)) }
        for i in 0 .. 9 { add(all, i) }
        for i in 0 .. 9 { last = words(i) }
        print(len(all) + len(last)) }";
    let facts = "measure: gives the arena back as it returns
        entry: _ on line 4 gives the arena back in each turn";
    shows("rewinds", helpers, body, facts);
}

#[test]
fn a_loop_makes_a_call_once_if_it_changes_nothing_that_the_call_reads() {
    let helpers = "function stat(d: Dict, who: string) -> int { return Dict.get(d, `{who}.hp`) }";
    let body = "{ let d = Dict.new(); let xs = words(9)
        for i in 0 .. 9 { xs[i] = stat(d, \"orc\") }
        for i in 0 .. 9 { xs[i] = stat(d, `orc{i}`) }
        for i in 0 .. 9 { Dict.set(d, \"orc.hp\", stat(d, \"orc\") + xs[i]) } }";
    shows("steady_calls", helpers, body, "entry: _ on line 3 makes the call at _ only once");
}

#[test]
fn a_loop_makes_a_call_once_for_each_name_until_a_branch_changes_what_it_reads() {
    let helpers = "property Unit { kind: string = \"orc\" }
        function stat(d: Dict, who: string) -> int { return Dict.get(d, `{who}.hp`) }";
    let body = "{ let d = Dict.new(); let units = [new Unit, new Unit]
        for i in 0 .. 2 {
          print(stat(d, units[i].kind))
          if i == 0 { Dict.set(d, \"orc.hp\", 5) } } }";
    let facts = "entry: _ on line 4 makes the call at _ only once
        entry: _ on line 5 is a key of the call that starts at _
        entry: _ on line 6 may change what the call that starts at _ gave";
    shows("steady_calls", helpers, body, facts);
}

#[test]
fn a_screen_reads_the_row_of_another_entity() {
    let body = "{ for i in 0 .. 70 { spawn Well { Hp { n: i } } }; let hero = 64 + arg_count()
        for (hp) in query [Hp] where hp.n > Hp.of(hero).n { print(hp.n) } }";
    shows("screening", "property Hp { n: int = 1 }", body, "entry: _ on line 3 tests the rows of a word at once");
}

#[test]
fn loading_a_game_makes_no_record_or_string_raw() {
    let project = Project::of(
        "program Loads { property Tag { name: string = \"\" }\nproperty Hp { n: int = 1 }
          entry { spawn Well { Tag { name: \"a\" }, Hp { n: 2 } }; save(); load() } }",
    );
    let dump = project.shell("fence-parse main.ludic | fence-escape | fence dump --section facts").succeeds().stdout;
    assert!(dump.contains(" Tag\n") && !dump.contains("be raw") && !dump.contains(", raw"), "{dump}");
}

#[test]
fn a_slice_that_lasts_no_longer_than_a_frame_holds_its_records_inline() {
    let declarations = "enum Order { Wait, Go(int, int) }";
    let body = "{ let orders = new []Order
        for i in 0 .. 40 { push(orders, Go(i, 2)) }
        match orders[39] { Wait => print(0); Go(x, y) => print(x * y) } }";
    let facts = "Order: lies in its slices
        entry: _ on line 3 is made on the stack, for its slice to copy";
    shows("inline_records", declarations, body, facts);
    let project = Project::of(&format!("{declarations}\nprogram Facts {{ entry {body} }}"));
    let explained = project.fence("explain main.ludic:3").succeeds().stdout;
    assert!(explained.contains(": Order in `entry`: inline\n"), "{explained}");
}

#[test]
fn a_list_that_is_written_out_and_only_read_is_read_from_constants() {
    let declarations = "let COSTS: []int = [3, 5]
        let spent: []int = [1, 2]
        function spend(from: []int) { from[0] += 1 }";
    let body = "{ spend(spent); for i in 0 .. len(COSTS) { print(COSTS[i] * spent[i]) } }";
    let facts = "entry: _ on line 4 has each turn written out
        entry: _ on line 4 reads the constants of COSTS
        entry: _ on line 4 reads the constants of COSTS";
    shows("constant_tables", declarations, body, facts);
}
