//! The short cuts that only an optimised build takes give what a debug build gives, at their edges too.

#[path = "../common/mod.rs"]
pub mod common;
mod facts;
mod unsafe_code;

use common::{Outcome, Project};

/// Runs `body` before the arena opens, in the arena, and in an arena too small for it, in both kinds of build.
#[track_caller]
fn each_run(declarations: &str, body: &str, check: impl Fn(Outcome)) {
    let project = Project::of(&format!(
        "{declarations}\nfunction step() {{\n{body}\n}}
        program Edge {{ entry {{
          if arg_count() > 1 {{ Mem.frame() }}
          step()
        }} }}"
    ));
    for flags in ["", "--debug"] {
        project.fence(&format!("build main.ludic -o edge {flags}")).succeeds();
        for line in ["./edge", "./edge framed", "R3D_ARENA_MB=1 ./edge framed", "FENCE_GC_STRESS=1 ./edge framed"] {
            check(project.shell(line));
        }
    }
}

#[track_caller]
fn prints(declarations: &str, body: &str, printed: &str) {
    each_run(declarations, body, |outcome| assert_eq!(outcome.succeeds().stdout, printed));
}

#[test]
fn parts_streamed_into_a_template_keep_their_order() {
    let helpers = "function pad(n: int) -> string { if n < 10 { return `0{n}` }; return string(n) }
        function commas(n: int) -> string { if n < 1000 { return `{n}` }; return commas(n / 1000) + \",\" + string(n % 1000) }
        function cut(s: string) -> string { if len(s) > 3 { return s[0 .. 2] + \"..\" }; return s }
        function next(count: []int) -> string { count[0] += 1; return `#{count[0]}` }
        function none() -> string { return \"abc\"[1 .. 1] }";
    let body = "let count = [0]
        print(`{pad(7)}:{pad(12)} {commas(1234567)} {cut(\"long\")}{cut(\"ab\")}{none()}|{-5} {999} {1000} {true}`)
        print(`{count[0]} {next(count)} {count[0]} {`<{next(count)}{pad(count[0])}>`} {count[0]}`)
        print(len(`{none()}{none()}`))";
    prints(helpers, body, "07:12 1,234,567 lo..ab|-5 999 1000 1\n0 #1 1 <#202> 2\n0\n");
}

#[test]
fn a_draft_outgrows_the_arena_whole() {
    let helper = "function twice(s: string, n: int) -> string { if n == 0 { return s }; return twice(s, n - 1) + twice(s, n - 1) }";
    let body = "let big = `<{twice(\"0123456789\", 18)}>`
        let after = `{len(big)}`
        print(`{after} {big[0 .. 4]} {big[len(big) - 4 .. len(big)]}`)";
    prints(helper, body, "2621442 <012 789>\n");
}

#[test]
fn the_library_writes_text_of_every_length_into_a_draft() {
    const TEXT: &str = "Seventy bytes, or about that: Aa Zz @[`{ are at the Edges of the cases.";
    let body = format!(
        r#"let text = "{TEXT}"
        for n in 0 .. len(text) {{
          let s = text[0 .. n]
          print(`{{Text.upper(s)}}|{{Text.lower(s)}}|{{Text.pad_left("ab", n)}}|{{Text.pad_right(s, 40)}}|{{Text.repeat("-", n)}}`)
          print(Text.repeat(s, 2) + Text.repeat("ab", n) + Text.replace(text, "e", s) + Text.join([s, "", s], s))
        }}
        let big = `<{{Text.repeat("abc", 500000)}}{{Text.pad_left(">", 700000)}}`
        let bigger = Text.upper(Text.join([big, big], Text.replace(big, "b", "")))
        print(`{{len(bigger)}} {{bigger[0 .. 4]}} {{bigger[2200000 .. 2200005]}} {{bigger[len(bigger) - 2 .. len(bigger)]}}`)"#
    );
    let lines = (0..TEXT.len()).map(|n| {
        let (s, dashes) = (&TEXT[..n], "-".repeat(n));
        let rest = [s.repeat(2), "ab".repeat(n), TEXT.replace('e', s), [s, "", s].join(s)].concat();
        format!("{}|{}|{:>n$}|{s:40}|{dashes}\n{rest}\n", s.to_uppercase(), s.to_lowercase(), "ab")
    });
    prints("", &body, &(lines.collect::<String>() + "6100003 <ABC ><ACA  >\n"));
}

#[test]
fn an_arm_that_is_passed_on_has_no_poll_at_its_end() {
    let helpers = "property Node { n: int = 0, next: Node = null }
        function walk(node: Node, depth: int) -> Node {
          if depth > 0 {
            var link = fn(to: Node) { to.next = new Node { n: walk(node, 0).n + 1 } }
            while depth > 9 { depth -= 1; link = link }
            link(node)
          } else {
          }
          return new Node { n: node.n, next: node }
        }";
    prints(helpers, "print(walk(new Node, arg_count() + 12).next.next.n)", "1\n");
}

#[test]
fn a_null_from_a_streamed_helper_stops_at_the_hole() {
    let helpers = "function inner(n: int) -> string { if n > 0 { return `{n}` }; return null }
        function outer(n: int) -> string { return inner(n) }";
    let body = "print(outer(0) == null)\nprint(`a{outer(1)}`)\nprint(`a{outer(0)}`)";
    each_run(helpers, body, |outcome| {
        assert_eq!((outcome.status, outcome.stdout.as_str()), (Some(1), "1\na1\n"));
        assert!(outcome.stderr.starts_with("main.ludic:6: null reference"), "{}", outcome.stderr);
    });
}

#[test]
fn a_lent_slice_grows_under_all_of_its_names() {
    let helper = "function upto(n: int, each: fn([]int)) -> []int {
          let out = new []int
          for i in 0 .. n { push(out, i); each(out) }
          return out
        }";
    let body = "let xs = upto(300, fn(seen: []int) { if len(seen) % 7 == 0 { push(seen, -1) } })
        let early = view(xs, 5, 4)
        push(early, 9)
        print(`{len(xs)} {xs[7]} {xs[len(xs) - 1]} {early[2]} {early[4]} {xs[9]}`)";
    prints(helper, body, "349 -1 299 -1 9 8\n");
}

#[test]
fn a_null_closure_may_be_passed_and_stops_only_when_called() {
    let helpers = "function maybe(f: fn(int) -> int, call: bool) -> int {
          if call { return f(1) }
          return 0
        }
        function pick(k: int) -> fn(int) -> int { if k == 0 { return null }; return fn(x: int) -> int { return x + k } }";
    let body = "print(maybe(pick(0), false) + maybe(pick(2), true))\nprint(maybe(pick(0), true))";
    each_run(helpers, body, |outcome| {
        assert_eq!((outcome.status, outcome.stdout.as_str()), (Some(1), "3\n"));
        assert!(outcome.stderr.starts_with("main.ludic:2: null reference"), "{}", outcome.stderr);
    });
}

#[test]
fn an_unrolled_recursion_still_stops_at_the_end_of_the_stack() {
    each_run("function down(n: int) -> int { return down(n + 1) + 1 }", "print(down(0))", |outcome| {
        let stack = "main.ludic:1: stack overflow
  in down (main.ludic:1)
  ... the call above, 1500000 more times
  in step (main.ludic:3)
  in entry (main.ludic:7)
";
        assert_eq!(outcome.exits(1).stderr, stack);
    });
}

#[test]
fn an_inlined_leaf_stops_where_the_function_would() {
    let helpers = "enum Expr { Name(int), Not(Expr), Again }
        function value(expr: Expr, names: []int) -> int { match expr { Name(at) => return names[at]
          Not(inner) => return 1 - value(inner, names)
          Again => return value(expr, names) + 1 } }";
    let calls = "  in step (main.ludic:6)\n  in entry (main.ludic:10)\n";
    each_run(helpers, "print(value(Not(Name(3)), [1]))", |outcome| {
        let stack =
            "main.ludic:2: index out of range: 3, len 1\n  in value (main.ludic:2)\n  in value (main.ludic:3)\n";
        assert_eq!(outcome.exits(1).stderr, [stack, calls].concat());
    });
    each_run(helpers, "print(value(Again, [1]))", |outcome| {
        let stack =
            "main.ludic:4: stack overflow\n  in value (main.ludic:4)\n  ... the call above, 1500000 more times\n";
        assert_eq!(outcome.exits(1).stderr, [stack, calls].concat());
    });
}

#[test]
fn a_base_case_is_tested_once_and_stops_where_the_function_would() {
    let helpers = "property Link { next: Link = null, n: int = 0 }
        function make(n: int) -> Link { let link = new Link; link.n = n; if n > 0 { link.next = make(n - 1) }; return link }
        function last(link: Link) -> int { if link.n == -1 { return 0 }; return last(link.next) + 1 }
        function count(seen: []int) -> int { seen[0] += 1; if seen[0] == 11 { return 0 }; return count(seen) + 1 }";
    let body = "print(count([0]))\nfor n in 0 .. 9 { let top = make(n); var end = top
        while end.next != null { end = end.next }; end.n = -1; print(last(top)) }\nprint(last(make(2)))";
    each_run(helpers, body, |outcome| {
        assert_eq!((outcome.status, outcome.stdout.as_str()), (Some(1), "10\n0\n1\n2\n3\n4\n5\n6\n7\n8\n"));
        assert!(outcome.stderr.starts_with("main.ludic:3: null reference"), "{}", outcome.stderr);
    });
}

#[test]
fn a_filter_reads_only_what_it_keeps_and_grows_past_its_room() {
    let helper = "function later(xs: []int, turns: int, below: int) -> []int {
          let out = new []int
          for i in 0 .. turns { if i % 3 < below { push(out, xs[i + 1]) } }
          return out
        }";
    let body = "let xs = words(901)
        for i in 0 .. 901 { xs[i] = i }
        let most = later(xs, 900, 2)
        print(`{len(most)} {most[127]} {most[128]} {most[599]} {len(later(null, 9, 0))} {len(later([1, 2], 3, 1))}`)
        print(len(later([1, 2], 3, 2)))";
    each_run(helper, body, |outcome| {
        assert_eq!((outcome.status, outcome.stdout.as_str()), (Some(1), "600 191 193 899 0 1\n"));
        assert!(outcome.stderr.starts_with("main.ludic:3: index"), "{}", outcome.stderr);
    });
}

#[test]
fn a_record_that_a_filter_took_is_not_written_over() {
    let declarations = "property Vec { x: int = 0 }
        property Mover { pos: Vec = new Vec }
        function advance(mover: Mover) { mover.pos = new Vec { x: mover.pos.x + 1 } }";
    let body = "let movers = keep([new Mover, new Mover])
        let taken = new []Vec
        advance(movers[1])
        for i in 0 .. len(movers) { if i > 0 { push(taken, movers[i].pos) } }
        advance(movers[1])
        print(`{taken[0].x} {movers[1].pos.x}`)";
    prints(declarations, body, "1 2\n");
}

#[test]
fn a_filter_writes_nothing_that_a_view_can_see() {
    let body = "let xs = [1, 2, 3]
        let all = view(xs, 0, 3)
        List.pop(xs)
        for i in 0 .. 4 { if i > arg_count() + 9 { push(xs, i + 7) } }
        print(all[2])";
    prints("", body, "3\n");
}

#[test]
fn a_null_that_a_view_or_a_saved_game_brings_is_checked() {
    let dot = "property Dot { x: int = 0 }";
    let body = "let dots = [new Dot, new Dot]\nlet all = view(dots, 0, 2)\nList.pop(dots)\nprint(all[1].x)";
    each_run(dot, body, |outcome| assert!(outcome.stderr.contains(":6: null reference"), "{}", outcome.stderr));

    let game = |dot_is: &str, does: &str| {
        format!(
            "{dot}\nproperty Pin {{ dot: Dot = {dot_is} }}\nstate Map {{ pin: Pin = new Pin }}
            program Pins {{ entry (map: mut Map) {{ {does} }} }}"
        )
    };
    let project = Project::with(&[
        ("a.ludic", &game("null", "save()")),
        ("b.ludic", &game("new Dot", "load(); print(map.pin.dot.x)")),
    ]);
    project.fence("run a.ludic --headless").succeeds();
    let outcome = project.fence("run b.ludic --headless");
    assert!(outcome.stderr.starts_with("b.ludic:4: null reference"), "{}", outcome.stderr);
}

#[test]
fn a_negative_index_is_reported_as_it_was_given() {
    each_run("", "print([1, 2][arg_count() % 1 - 3])", |outcome| {
        assert!(outcome.stderr.contains(": -3, len 2"), "{}", outcome.stderr)
    });
}

#[test]
fn text_and_paths_that_look_like_ir_stay_text() {
    let name = "a \"b\" \\5C %0 é.ludic";
    let source = "program Odd { entry {\nprint(\"\\\" ] }\\n@main = \\\\00 é\")\npanic(\"here\") } }";
    let project = Project::with(&[(name, source)]);
    for flags in ["", "--debug --coverage", "--dev"] {
        let outcome = project.shell(&format!("fence run '{name}' {flags} --title '\"\n; x'"));
        assert_eq!(outcome.stdout, "\" ] }\n@main = \\00 é\n");
        assert_eq!(outcome.stderr, format!("{name}:3: panic: here\n"));
    }
}

#[test]
fn a_loop_keeps_both_halves_of_its_condition_on_every_path_that_compiles() {
    let project = Project::copy_of("tests/conformance/faults/loop_keeps_both_halves_of_its_condition.ludic");
    let piped = "fence-parse *.ludic | fence-escape | fence-frame | fence-emit | fence link -o siege && ./siege";
    project.shell(piped).prints("10\n");
    for level in ["1", "3", "s", "'default<O2>,function(loop(indvars))'"] {
        project.shell(&format!("LUDIC_OPT={level} fence run *.ludic")).prints("10\n");
    }
}

#[test]
fn zeros_and_nans_have_one_sign() {
    let body = "let zero = float(arg_count() / 9)
        print(`{Math.max(-zero, zero)} {Math.min(-zero, zero)} {Math.clamp(-zero, float(0), float(1))}`)
        print(`{Math.max(zero / zero, float(1))} {Math.min(double(1), double(zero / zero))}`)
        print(`{float_bits(zero / zero)} {float_bits(float(0) / float(0))} {double_bits(Math.sqrt(double(zero) - 1))}`)";
    prints("", body, "0.0 0.0 0.0\n1.0 1.0\n2143289344 2143289344 9221120237041090560\n");
}

#[test]
fn a_view_stops_sharing_when_its_slice_outgrows_the_room_that_the_heap_gives() {
    let helper = "function pushes_shared(xs: []int) -> int {
          let first = view(xs, 0, 1)
          for i in 0 .. 999 { push(xs, i); xs[0] += 1; if first[0] != xs[0] { return i } }
          return -1
        }
        function upto(n: int) -> []int { let out = new []int; for i in 0 .. n { push(out, i) }; return out }";
    let body = "print(`{pushes_shared([1, 2])} {pushes_shared(words(3))} {pushes_shared(upto(3))} {pushes_shared(upto(200))}`)";
    prints(helper, body, "0 0 5 56\n");
}

#[test]
fn a_recursion_overflows_at_one_depth_in_every_build() {
    let project = Project::of(
        "function down(n: int) -> int { if n == 0 { return 0 }; let near = [n, 1]; return down(n - 1) + near[1] }
        function round(n: int) -> int { if n == 0 { return 0 }; let again = fn round; return again(n - 1) + 1 }
        function turn(n: int) -> int { return down(n) }
        function both(n: int, m: int) -> int { if n == 0 { return turn(m) }; return both(n - 1, m) + 1 }
        program Deep { entry {
          print(`{both(1000, 1499000)} {down(1500000)} {round(1000)}`)
          print(both(1001, 1499000))
        } }",
    );
    for flags in ["", "--debug", "--place=heap", "--dev"] {
        let outcome = project.fence(&format!("run main.ludic {flags}")).exits(1);
        let stack = "main.ludic:1: stack overflow
  in down (main.ludic:1)
  ... the call above, 1498999 more times
  in turn (main.ludic:3)
  in both (main.ludic:4)
  ... the call above, 1001 more times
  in entry (main.ludic:7)
";
        assert_eq!((&*outcome.stdout, &*outcome.stderr), ("1500000 1500000 1000\n", stack));
    }
}

#[test]
fn vectors_and_rectangles_cross_to_and_from_c_as_structs() {
    let c = "typedef struct { int x, y; } Pair;
        typedef struct { int x, y, w, h; } Box;
        Pair swap(Pair p) { return (Pair){p.y, p.x}; }
        Box grow(double unused, Box b, int by) { return (Box){b.x, b.y, b.w + (by << 16), b.h + (by << 16)}; }
        int late(int a, int b, int c, int d, int e, Box box, int f, Pair p) { return e + (box.h >> 16) * 10 + f * 100 + p.y * 1000; }
        int last(int a, int b, int c, int d, int e, Box box) { return box.x >> 16; }
        int back(Pair (*f)(int, int, int, Pair, int, Box, int)) { return f(0, 0, 0, (Pair){1, 2}, 0, (Box){0, 0, 0, 3 << 16}, 4).y; }";
    let source = "extern function swap(p: IVec2) -> IVec2 = \"swap\"
        extern function grow(unused: double, b: Rect, by: int) -> Rect = \"grow\"
        extern function late(a: int, b: int, c: int, d: int, e: int, box: Rect, f: int, p: IVec2) -> int = \"late\"
        extern function last(a: int, b: int, c: int, d: int, e: int, box: Rect) -> int = \"last\"
        extern function back(f: fn(int, int, int, IVec2, int, Rect, int) -> IVec2) -> int = \"back\"
        function called(a: int, b: int, c: int, p: IVec2, d: int, box: Rect, e: int) -> IVec2 {
          return IVec2.make(0, IVec2.y(p) * 100 + int(Rect.h(box)) * 10 + e)
        }
        program Structs { entry { unsafe {
          let box = Rect.make(1.0, 2.0, 3.0, 4.0)
          print(`{IVec2.y(swap(IVec2.make(5, 6)))} {int(Rect.h(grow(0.5, box, 3)))}`)
          print(`{late(0, 0, 0, 0, 5, box, 3, IVec2.make(1, 2))} {last(0, 0, 0, 0, 0, box)} {back(fn called)}`)
        } } }";
    let project = Project::with(&[("main.ludic", source), ("structs.c", c)]);
    for flags in ["", "--debug"] {
        project.fence(&format!("run main.ludic --unsafe --link structs.c {flags}")).prints("5 7\n2345 1 234\n");
    }
}

#[test]
fn a_null_part_of_a_template_stops_the_run_after_the_parts_that_follow_it() {
    let project = Project::of(
        "program Parts {
          function tag(n: int) -> string { if n > 1 { return null }; return `[{6 / n}]` }
          function first(text: string, n: int) -> string { return text[0 .. n] }
          entry {
            var none = \"some\"; let n = Text.to_int(arg(2)); if arg_count() > 0 { none = null }
            if arg(1) == \"plain\" { print(`{none} {tag(n)}`) }
            if arg(1) == \"called\" { print(`{tag(2)} {first(\"ab\", 3 - n)}`) }
          }
        }",
    );
    project.fence("build main.ludic -o main").succeeds();
    for (args, wanted) in
        [("plain 0", ":2: division"), ("plain 1", ":6: null"), ("called 0", ":3: index"), ("called 1", ":7: null")]
    {
        let stopped = project.shell(&format!("./main {args}")).stderr;
        assert!(stopped.contains(wanted), "{args}: {stopped}");
    }
}

#[test]
fn a_query_passes_over_no_holder_of_a_rare_component() {
    let declarations = "property Spot { x: int = 0 }; property Crown { x: int = 0 }; model Pawn { Spot }
        function crowned() -> string {
          var all = `{Crown.count()}:`
          for (crown) in query [Crown, {Pawn}] { all += ` {self()}`; if self() == 63 { attach Crown on 8192 } }
          return all
        }";
    let body = "for i in 0 .. 13000 { spawn Pawn { } }
        print(crowned())
        let ends = [63, 64, 4095, 4096, 12999]
        for i in 0 .. len(ends) { attach Crown on ends[i] }
        print(crowned())
        let saved = buffer(World.size())
        World.save(saved)
        for i in 0 .. 3 { detach Crown on ends[i] }
        despawn 12999
        print(crowned())
        attach Crown on 4094
        print(crowned())
        World.load(saved, len(saved))
        print(crowned())";
    let all = "63 64 4095 4096 8192 12999";
    prints(declarations, body, &format!("0:\n5: {all}\n2: 4096 8192\n3: 4094 4096 8192\n6: {all}\n"));
}

#[test]
fn a_name_from_a_saved_game_equals_its_literal() {
    let declarations = "property Badge { name: string = \"orc\", tags: []string = [\"orc\"] }";
    let body = "spawn Wearer { Badge { name: \"elf\" } }
        let saved = buffer(World.size())
        World.save(saved)
        World.load(saved, len(saved))
        for (badge) in query [Badge] { print(`{badge.name == \"elf\"} {badge.tags[0] == \"orc\"}`) }";
    prints(declarations, body, "1 1\n");
}

#[test]
fn a_literal_is_itself_in_every_unit() {
    let step = |number: usize| {
        let filler = "total = total * 31 + len(`{total} {name}`)\n".repeat(6);
        format!(
            "function step{number}(name: string) -> int {{
              var total = arg_count()\n{filler}
              return int(name == \"orc\" and total != 0) + step{}(\"orc\")
            }}\n",
            number + 1
        )
    };
    let (steps, last) = (String::from_iter((0..150).map(step)), "function step150(name: string) -> int { return 0 }");
    let project = Project::of(&format!("{steps}{last}\nprogram Names {{ entry {{ print(step0(\"orc\")) }} }}"));
    assert!(project.fence("build main.ludic -o main --stats").succeeds().counter("units compiled") > 2);
    assert_eq!(project.shell("./main").succeeds().stdout, "150\n");
}

#[test]
fn a_key_has_the_digits_of_its_numbers_whatever_their_size() {
    let sizes = [0, 9, 99, 100, 999, 1000, 1001, 10_020, 100_000, 999_999, 1_000_000, i32::MAX];
    let numbers = Vec::from_iter(sizes.into_iter().flat_map(|size| [size, -size - 1, -size]));
    let body = format!(
        "let numbers = {numbers:?}
        for i in 0 .. len(numbers) {{ for k in 0 .. len(numbers) {{
          let d = Dict.new()
          Dict.set(d, `{{numbers[i]}},{{numbers[k]}}`, 1)
          print(`{{Dict.keys(d)[0]}} {{Dict.get(d, `{{numbers[i]}},{{numbers[k]}}`)}}`)
        }} }}"
    );
    let lines = numbers.iter().flat_map(|a| numbers.iter().map(move |b| format!("{a},{b} 1\n")));
    prints("", &body, &String::from_iter(lines));
}

#[test]
fn a_substring_equals_only_the_literal_with_its_length_and_bytes() {
    let body = r#"let text = Text.lower("ABCDEFGHIJ")
        var seen = ""
        for n in 0 .. 11 {
          let s = text[0 .. n]
          seen += `{s == ""}{"a" == s}{s == "abcdefg"}{s != "abcdefgh"}{s == "abcdefgx"}{s == "abcdefghi"} `
        }
        print(seen)"#;
    prints("", body, "100100 010100 000100 000100 000100 000100 000100 001100 000000 000101 000100 \n");
}
