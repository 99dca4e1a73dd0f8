//! Where the work of `Job.parallel_for` runs, and what `fence explain` says of that.

use crate::common::Project;

const DECLARATIONS: &str = "property Dot { x: float, y: float }
    property Work { out: []int, src: []int, dots: []Dot, names: []string, width: int, total: int, next: fn() -> int }
    state Rules { scale: int = 2, costs: Dict = Dict.new() }
    function moved(dot: Dot) -> Dot { return new Dot { x: dot.x + dot.y, y: Math.sqrt(dot.y) } }
    function last_of(a: []int, b: []int, n: int) -> []int { if n == 0 { return a }; return last_of(b, a, n - 1) }
    function copied(a: []int) -> []int { let b = new []int; for i in 0 .. len(a) { push(b, a[i]) }; return b }
    function fib(n: int) -> int { if n < 2 { return n }; return fib(n - 1) + fib(n - 2) }";

#[test]
fn explain_says_where_each_piece_of_work_runs_and_why() {
    let cases = [
        ("c.out[i] = c.src[i + 1] * rules.scale", ""),
        ("for x in 0 .. c.width { c.out[i * c.width + x] += x }", ""),
        ("var k = i * 8; while k < i * 8 + 8 { c.out[k] = k; k += 1 }", ""),
        ("var dot = moved(c.dots[i]); for n in 0 .. 9 { dot = moved(dot) }; c.dots[i].x = dot.x", ""),
        ("if Job.is_worker() and c.names[i] == \"a\" { Sync.add(c.total, Hash.fnv1a(c.names[0])) }", ""),
        ("c.out[i] = Dict.get(rules.costs, c.names[i]) + Hash.crc32(c.names[i])", ""),
        ("c.out[i] = fib(i) + len(words(i)) + Map.get(i, 0)", ""),
        ("c.out[i] = len(Text.split(Text.upper(`{c.names[i]} {c.dots[i].x}`), \" \"))", ""),
        ("let own = new []Dot; for k in 0 .. i { push(own, moved(c.dots[k])); own[k / 2].x += 1 }", ""),
        ("let seen = Dict.new(); for k in 0 .. i { Dict.set(seen, `{k}`, k) }; c.out[i] = Dict.get(seen, \"7\")", ""),
        ("let own = copied(c.src); List.sort_by(own, fn(n: int) -> int { return n % i }); c.out[i] = own[0]", ""),
        ("last_of(words(9), words(9), i)[0] = 1", ""),
        ("c.out[i + 1] = 0", "writes something that another index may write"),
        ("for x in 0 .. 9 { c.out[i * 8 + x] = 0 }", "writes something"),
        ("var x = 0; while x < 8 { x += 1; c.out[i * 8 + x] = 0 }", "writes something"),
        ("var x = 0; while x < 8 { for n in 0 .. 2 { c.out[i * 8 + x] = 0; x += 1 } }", "writes something"),
        ("var dot = new Dot { x: 1, y: 1 }; for n in 0 .. 2 { dot.x = 0; dot = c.dots[0] }", "writes something"),
        ("c.total += i", "writes something"),
        ("c.out[i] = c.out[0]", "reads something that another index may write"),
        ("c.dots[i].x = c.dots[0].x", "reads something"),
        ("let own = [c.dots[0]]; own[0].x = 1", "writes something"),
        ("let own = new Work { out: words(9) }; if i > 3 { own.out = c.out }; own.out[0] = 1", "writes something"),
        ("let set = fn(xs: []int) { xs[0] = i }; set(words(i + 1)); set(c.out)", "writes something"),
        ("last_of(words(9), c.out, i)[0] = 1", "writes something"),
        ("List.sort(c.out)", "writes something"),
        ("c.out[i] = len(keep(words(i)))", "makes something that lives on the heap"),
        ("push(c.out, i)", "stores a reference in what it did not make, or changes the length"),
        ("c.names[i] = \"a\"", "stores a reference"),
        ("print(i)", "calls C, or a part of the library"),
        ("c.out[i] = Sync.add(c.total, 1)", "calls C"),
        ("c.out[i] = c.next()", "calls a function value"),
        ("c.out[i] = Screen.pixel(i, 0)", "calls C"),
    ];
    let cases = cases.into_iter();
    let first_line = DECLARATIONS.lines().count() + 1;
    let mut source = DECLARATIONS.to_string();
    for (n, (body, _)) in cases.clone().enumerate() {
        source += &format!(
            "\nfunction w{n}(rules: Rules, i: int, c: Work) {{ {body} }}; function go{n}(c: Work) {{ Job.parallel_for(9, fn w{n}, c) }}"
        );
    }
    let calls: String = cases.clone().enumerate().map(|(n, _)| format!("go{n}(null); ")).collect();
    let said = Project::of(&format!("{source}\nprogram P {{ entry {{ {calls} }} }}")).fence("explain main.ludic");
    for (n, (_, why)) in cases.enumerate() {
        let place = match why {
            "" => "every core".into(),
            _ => format!("the caller's thread\n        = at main.ludic:{}, the work {why}", first_line + n),
        };
        said.clone().succeeds().stdout_has(&format!("parallel_for in `go{n}`: {place}"));
    }
}

/// The pool starts with the first batch that it runs, so the count of threads shows whether one did.
#[test]
fn threads_start_only_if_the_slices_are_apart_and_the_lowest_index_stops_the_run() {
    let project = Project::of(
        "program P {
          property Work { out: []int, src: []int, width: int }
          function shift(i: int, c: Work) { c.out[i * c.width] = c.src[i] + 1 }
          function fail(i: int, c: Work) {
            if i == 3 { for n in 0 .. 30000000 { c.out[i] = Hash.mix(c.out[i] + n) } }
            if i >= 3 { c.out[i] = c.src[i + 1000] }
          }
          entry {
            let c = new Work { out: words(101), src: words(101), width: int(arg(1) != \"narrow\") }
            if arg(1) == \"overlapping\" { c.out = view(c.src, 1, 100) }
            if arg(1) == \"failing\" { Job.parallel_for(100, fn fail, c) }
            let before = len(Fs.list(\"/proc/self/task\"))
            Job.parallel_for(100, fn shift, c)
            print(`{c.out[99]} {len(Fs.list(\"/proc/self/task\")) - before}`)
          }
        }",
    );
    project.fence("build main.ludic --headless -o work").succeeds();
    let workers = std::thread::available_parallelism().unwrap().get() - 1;
    project.shell("./work apart").prints(&format!("1 {workers}\n"));
    project.shell("./work overlapping").prints("100 0\n");
    project.shell("./work narrow").prints("0 0\n");
    let failed =
        project.shell("./work failing").exits(1).stderr_has("main.ludic:6: index out of range: 1003, len 101\n");
    assert_eq!(failed.stderr.matches("index out").count(), 1);
}

#[test]
fn spawned_work_runs_beside_the_program_whatever_that_does_to_its_context() {
    let project = Project::copy_of("tests/programs/machine/background.ludic");
    project.fence("explain background.ludic").stdout_has("Job.spawn in `overlapping`: in the background").stdout_has(
        "Job.spawn in `named`: the caller's thread\n        = at background.ludic:14, the work uses more than",
    );
    for mode in ["fence run", "FENCE_GC_STRESS=1 fence run --debug"] {
        let outcome = project.shell(&format!("{mode} background.ludic --headless --fence=off")).exits(1);
        assert_eq!(outcome.stdout, "0 0\n1 7 49 8\n258 1\n0 1 4 9\n1 2\n1 3\n", "{outcome}");
        outcome.stderr_has("background.ludic:12: index out of range: 9, len 1");
    }
}
