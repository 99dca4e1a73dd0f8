//! The exact placements at the edges of the analysis, and that each of these programs prints the right values.
//!
//! `#= stack heap` lists every placement that the sites on its line take.

use crate::common;

use std::collections::BTreeSet;

use common::{Project, repository};

const TYPES: &str = "property Dot { x: int = 0 }
property Link { dot: Dot = null, next: Link = null }
state Shelf { dot: Dot = null, link: Link = null }
";

fn repeat(count: usize, text: impl Fn(usize) -> String) -> String {
    (0..count).map(text).collect()
}

/// `entry` runs in the second frame, where the arena is in use, and then the third prints what `shelf.dot` holds.
#[track_caller]
fn places(flags: &str, declarations: &str, entry: &str, printed: &str) {
    let source = format!(
        "{TYPES}{declarations}\nfunction step(shelf: mut Shelf) {{\n{entry}\n}}\nprogram Placed {{ entry (shelf: mut Shelf) {{
          Mem.frame(); step(shelf); Mem.frame()
          if shelf.dot != null {{ print(shelf.dot.x) }}
        }} }}"
    );
    let project = Project::of(&source);
    let rows = project.fence(&format!("explain main.ludic --json {flags}")).succeeds().json();
    for (line, text) in (1..).zip(source.lines()) {
        let Some((_, wanted)) = text.split_once("#=") else { continue };
        let on_line = rows.as_array().unwrap().iter().filter(|row| row["line"] == line);
        let found: BTreeSet<&str> = on_line.map(|row| row["placement"].as_str().unwrap()).collect();
        assert_eq!(found, wanted.split_whitespace().collect(), "{text}");
    }
    project.shell(&format!("FENCE_GC_STRESS=1 fence run main.ludic --debug {flags}")).prints(printed);
}

#[test]
fn each_caller_chooses_through_any_depth_of_helpers() {
    let helpers = "function dot(x: int) -> Dot { return new Dot { x: x } }  #= stack frame heap
        function link(x: int) -> Link { return new Link { dot: dot(x) } }  #= stack
        function unwrap(x: int) -> Dot { return link(x).dot }";
    let entry = "print(unwrap(1).x)
        let dots = [unwrap(2)]  #= stack
        print(dots[0].x)
        shelf.dot = unwrap(3)";
    places("", helpers, entry, "1\n2\n3\n");
}

#[test]
fn a_carried_record_stays_on_the_stack_only_while_one_variable_holds_it() {
    let entry = "var sum = new Dot  #= stack
        for i in 1 .. 4 { sum = new Dot { x: sum.x + i } }  #= stack
        var last = new Dot
        var before = last
        for i in 1 .. 4 {
          before = last
          last = new Dot { x: i }  #= frame
        }
        print(`{sum.x} {before.x} {last.x}`)";
    places("", "", entry, "6 2 3\n");
}

#[test]
fn what_a_record_from_outside_the_loop_holds_leaves_the_stack() {
    let entry = "let holder = new Link { dot: new Dot }  #= stack
        for i in 1 .. 4 {
          let inner = new Link { dot: new Dot { x: i } }  #= stack
          let dot = new Dot { x: inner.dot.x * 10 }  #= frame
          print(holder.dot.x)
          holder.dot = dot
        }";
    places("", "", entry, "0\n10\n20\n");
}

#[test]
fn a_store_through_one_parameter_is_seen_through_another_only_where_they_alias() {
    let helper = "function pass(shelf: mut Shelf, a: Link, b: Link, dot: Dot) {
          a.dot = dot
          shelf.dot = b.dot
        }";
    let entry = "pass(shelf, new Link, new Link, new Dot { x: 1 })  #= stack
        let both = new Link  #= stack
        pass(shelf, both, both, new Dot { x: 2 })  #= heap";
    places("", helper, entry, "2\n");
}

#[test]
fn the_stack_takes_32_fields_and_8_elements() {
    let record =
        |fields: usize| format!("property R{fields} {{ {} }}\n", repeat(fields, |n| format!("f{n}: int = {n}, ")));
    let entry = "print((new R32).f31)  #= stack
        print((new R33).f32)  #= frame
        print([1, 2, 3, 4, 5, 6, 7, 8][7])  #= stack
        print([1, 2, 3, 4, 5, 6, 7, 8, 9][8])  #= frame";
    places("", &(record(32) + &record(33)), entry, "31\n32\n8\n9\n");
}

#[test]
fn results_of_more_types_than_a_function_has_outlets_go_to_the_heap() {
    let types = repeat(14, |n| format!("property P{n} {{ n: int = {n} }}\n"));
    let all = format!("property All {{ {} }}\n", repeat(14, |n| format!("p{n}: P{n} = null, ")));
    let fills = repeat(14, |n| format!("all.p{n} = new P{n}  #= {}\n", if n < 12 { "stack" } else { "heap" }));
    let helper = format!("{types}{all}function fill_all(all: All) {{\n{fills}}}");
    places("", &helper, "let all = new All  #= stack\nfill_all(all)\nprint(all.p11.n + all.p13.n)", "24\n");
}

#[test]
fn a_returned_closure_is_kept_only_for_the_caller_that_stores_it() {
    let helpers = "property Timer { ring: fn() -> int = null }
        function twice(f: fn() -> int) -> int { return f() + f() }
        function later(n: int) -> fn() -> int { return fn() -> int { return n } }  #= stack heap
        let TIMER: Timer = new Timer
        function arm(timer: Timer, ring: fn() -> int) { timer.ring = ring }";
    let entry = "let dot = new Dot { x: 4 }  #= stack
        print(twice(fn() -> int { return dot.x }))  #= stack
        print(twice(fn() -> int { return 1 }))  #= static
        print(twice(later(3)))
        if dot.x == 4 { arm(TIMER, later(5)) }
        print(TIMER.ring())";
    places("", helpers, entry, "8\n2\n6\n5\n");
}

#[test]
fn a_closure_made_before_a_rare_store_allocates_only_there() {
    let helpers = "state Bell { ring: fn() -> int = null }
        function arm(bell: mut Bell, ring: fn() -> int) { bell.ring = ring }
        function turn(bell: mut Bell, n: int) -> int {
          let ring = fn() -> int { return n * 10 }  #= stack heap
          if n % 2 == 1 { return ring() }
          arm(bell, ring)
          return bell.ring()
        }";
    let entry = "let take = fn turn
        for n in 1 .. 6 {
          let before = Mem.allocated()
          print(`{take(n)} {Mem.allocated() > before}`)
        }";
    places("", helpers, entry, "10 0\n20 1\n30 0\n40 1\n50 0\n");
}

#[test]
fn a_closure_is_not_made_again_where_that_could_show() {
    let helpers = "property Bell { same: fn() -> int = null, late: fn() -> long = null, many: fn() -> bool = null }
        let BELL: Bell = new Bell
        function wait() { Mem.frame() }
        function compared(bell: Bell, n: int) {
          let ring = fn() -> int { return n }  #= heap
          if n == 1 { bell.same = ring }
          print(bell.same == ring)
        }
        function in_a_later_frame(bell: Bell, n: int) {
          let ring = fn() -> long { return n }
          wait()
          let before = Mem.allocated()
          if n == 1 { bell.late = ring }
          print(Mem.allocated() - before)
        }
        function in_a_loop(bell: Bell, n: int) {
          let ring = fn() -> bool { return n == 1 }  #= heap
          for i in 0 .. 3 { if i >= n { bell.many = ring } }
          print(bell.many())
        }";
    places("", helpers, "compared(BELL, 1); in_a_later_frame(BELL, 1); in_a_loop(BELL, 1)", "1\n0\n1\n");
}

#[test]
fn a_function_value_keeps_only_for_calls_of_its_own_type() {
    let helpers = "function shelve(shelf: mut Shelf, dot: Dot) { shelf.dot = dot }
        function read(dot: Dot) -> int { return dot.x }";
    let entry = "let keeper = fn shelve
        let reader = fn read
        keeper(new Dot { x: 1 })  #= heap
        print(reader(new Dot { x: 2 }))  #= stack";
    places("", helpers, entry, "2\n1\n");
}

#[test]
fn a_pending_argument_spans_the_frame_that_a_later_argument_ends() {
    let helpers = "function wait() -> int { Mem.frame(); return 1 }
        function sum(a: Dot, n: int, b: Dot) -> int { return a.x + n + b.x }";
    let entry = "print(sum(
          new Dot { x: 20 },  #= heap
          wait(),
          new Dot { x: 300 }))  #= stack";
    places("", helpers, entry, "321\n");
}

#[test]
fn the_flags_put_what_crosses_a_call_or_everything_on_the_heap() {
    let helper = "function read(dot: Dot) -> int { return dot.x }";
    for (flags, passed, alone) in [("", "stack", "stack"), ("--dev", "heap", "stack"), ("--place=heap", "heap", "heap")]
    {
        let entry = format!("print(read(new Dot {{ x: 1 }}))  #= {passed}\nprint((new Dot {{ x: 2 }}).x)  #= {alone}");
        places(flags, helper, &entry, "1\n2\n");
    }
}

#[test]
fn a_sealed_build_assumes_the_worst_only_where_code_may_outlast_a_swap() {
    let helpers = "function dot(x: int) -> Dot { return new Dot { x: x } }  #= stack heap
        function read(dot: Dot) -> int { return dot.x }
        function wait() -> int { Mem.frame(); return read(new Dot { x: 4 }) }  #= heap
        function inner() -> int { return read(new Dot { x: 5 }) }  #= stack";
    let entry = "print(read(dot(1)) + inner())
        let twice = fn(own: Dot) -> int { return read(dot(own.x * 2)) }
        print(twice(new Dot { x: 1 }))  #= heap";
    places("--dev --sealed", helpers, entry, "6\n2\n");
}

#[test]
fn the_frames_of_the_workloads_put_nothing_on_the_heap() {
    for workload in ["hud", "pathfind", "closures"] {
        let project = Project::copy_of(repository("benches").join(workload).join("main.ludic"));
        project.edit("main.ludic", "0 .. FRAMES", "0 .. 30");
        project.edit("main.ludic", "Mem.frame()", "Mem.frame(); eprint(Mem.allocated())");
        let outcome = project.fence("run main.ludic --debug --fence=off").succeeds();
        let figures: Vec<u64> = outcome.stderr.lines().map(|line| line.parse().unwrap()).collect();
        assert!(figures[0] > 0 && figures == [figures[0]; 30], "{workload}: {figures:?}");
    }
}

/// Each function passes its record on, stores another in it, and calls through one of three function types.
fn chain(functions: usize, closed: bool) -> String {
    let results = ["int", "string", "Dot"];
    let bodies = repeat(functions, |n| {
        let next =
            if n + 1 < functions || closed { format!("f{}(link, n - 1)", (n + 1) % functions) } else { "link".into() };
        let (result, value) = (results[n % 3], ["n", "`{n}`", "own.dot"][n % 3]);
        format!(
            "function f{n}(link: Link, n: int) -> Link {{
              if n == 0 {{ return link }}
              link.dot = new Dot {{ x: n }}
              let read = fn(own: Link) -> {result} {{ return {value} }}
              read(link)
              return {next}
            }}\n"
        )
    });
    format!("{TYPES}{bodies}program Chain {{ entry {{ print(f0(new Link, 9).dot.x) }} }}")
}

#[test]
fn a_cycle_of_functions_is_looked_at_only_a_few_times_and_keeps_its_precision() {
    let [open, closed] = [false, true].map(|closed| {
        let project = Project::of(&chain(500, closed));
        let outcome = project.fence("explain main.ludic --json --stats").succeeds().lacks("\"heap\"");
        let counted = outcome.stderr.lines().find(|line| line.contains("functions analysed")).unwrap();
        counted.split_whitespace().find_map(|word| word.parse::<usize>().ok()).unwrap()
    });
    assert!(open >= 1000 && closed <= 3 * open, "{open} looks without the cycle, and {closed} with it");
}

/// The `indvars` pass of LLVM 22 drops the limit of such a loop.
#[test]
fn an_optimised_loop_that_pushes_and_reads_the_first_element_keeps_its_limit() {
    let source = "program Pushes {
      state Tank { fuel: int = 0 }
      function turns(tank: mut Tank) -> int {
        tank.fuel -= 1
        if tank.fuel > 0 { return 10 }
        return 0
      }
      entry (tank: mut Tank) {
        tank.fuel = 28 + arg_count()
        let xs = words(arg_count() + 1)
        print(xs[arg_count()])
        for i in 0 .. turns(tank) { push(xs, xs[0]) }
        print(len(xs))
      }
    }";
    Project::of(source).fence("run main.ludic").prints("0\n12\n");
}

#[test]
fn a_closure_with_two_holders_counts_once_in_every_build() {
    let project = Project::of(
        "program Twice {
          state Hooks { first: fn() -> int = null, second: fn() -> int = null }
          function alias_across_a_frame(n: int) {
            let hook = fn() -> int { return n }
            if n > 0 {
              let alias = hook
              print(Mem.kept())
            }
          }
          function store_twice(hooks: mut Hooks, n: int) {
            let hook = fn() -> int { return n }
            if n > 0 { hooks.first = hook }
            if n > 0 { hooks.second = hook }
          }
          entry (hooks: mut Hooks) {
            Mem.play()
            Mem.settled()
            alias_across_a_frame(arg_count())
            store_twice(hooks, arg_count())
            print(Mem.kept())
          }
        }",
    );
    for flags in ["--debug", "--debug --without=all"] {
        project.fence(&format!("run {flags}")).prints("24\n24\n");
    }
}
