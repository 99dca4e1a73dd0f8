//! Holds the stage to plain searches over random call graphs, cycles included.
//!
//! Every function but `main` makes one text, and returns it or the result of one of its calls.

use std::collections::BTreeSet;

use fence_schema::ast::*;
use fence_schema::container::{Artifact, Content};
use fence_schema::frames::{FindingKind, Frames, Placement, Reach};
use fence_schema::meter::Meter;
use fence_schema::placement::*;
use fence_schema::table::{Id, Run};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

#[derive(Clone, Debug)]
struct Node {
    role: Role,
    hidden: bool,
    calls: Vec<Call>,
}

#[derive(Clone, Copy, Debug)]
struct Call {
    to: usize,
    region: Region,
    /// Where the caller puts the result.
    home: Home,
}

fn graphs() -> impl Strategy<Value = Vec<Node>> {
    (1..24usize).prop_flat_map(|count| {
        let regions = select(&[Region::Plain, Region::Plain, Region::Plain, Region::Declared, Region::Quiet][..]);
        let homes = select(&[Home::Frame, Home::Heap, Home::Caller(0), Home::Caller(0)][..]);
        let call = (0..count, regions, homes).prop_map(|(to, region, home)| Call { to, region, home });
        let roles = prop_oneof![7 => Just(Role::Plain), 1 => Just(Role::Root), 1 => Just(Role::Closed)];
        let node = (roles, prop::bool::weighted(0.2), prop::collection::vec(call, 0..4));
        prop::collection::vec(node.prop_map(|(role, hidden, calls)| Node { role, hidden, calls }), count)
    })
}

/// Function `n` is on line `n + 1`, and `main` comes last.
fn program(nodes: &[Node]) -> (Program, Plans) {
    let mut ast = Program { types: Type::BASIC.into_iter().collect(), ..Program::default() };
    ast.files.push(File { path: "graph.ludic".into(), prelude: false });
    let mut plan = ProgramPlan { type_outlets: Type::BASIC.iter().map(|_| Run::EMPTY).collect(), ..Default::default() };
    plan.outlets.push(Outlet { ty: TypeId::STRING, shape: ShapeId::NONE, lendable: false });
    for (index, node) in nodes.iter().enumerate() {
        let (func, span) = (FuncId::new(index), Span::new(FileId::of(0), index as u32 + 1, 1));
        let (mut body, mut uses) = (FuncBody::default(), Vec::new());
        let mut place = |inst, home| {
            let (keep, why) =
                if home == Home::Heap { (Keep::Kept, Why::SpansFrames) } else { (Keep::Local, Why::Returned) };
            uses.push(Use { func, inst, outlet: 0, home, keep, owner: Owner::Unknown, why, at: span, via: inst });
        };
        let number = body.code.push(Inst { op: Op::constant(1), ty: TypeId::INT, span });
        let parts = Run::append(&mut body.operands, [number]);
        let mut emit = |op, ty| body.code.push(Inst { op, ty, span });
        let text = emit(Op::Text { lone: false, parts }, TypeId::STRING);
        place(text, Home::Caller(0));
        for call in &node.calls {
            emit(Op::Block(call.region), TypeId::VOID);
            place(emit(Op::Call(FuncId::new(call.to), Run::EMPTY), TypeId::STRING), call.home);
            emit(Op::End, TypeId::VOID);
        }
        emit(Op::Return(text), TypeId::VOID);
        let name = ast.names.push(format!("f{index}"));
        let Node { role, hidden, .. } = *node;
        ast.funcs.push(Func { name, symbol: name, span, result: TypeId::STRING, role, hidden, ..Func::default() });
        ast.bodies.push(body);
        let uses = Run::append(&mut plan.uses.rows, uses);
        plan.funcs.push(FuncPlan { uses, outlets: Run::new(0, 1), ..FuncPlan::default() });
    }
    ast.name = ast.names.push("main".into());
    ast.main = ast.funcs.push(Func { name: ast.name, symbol: ast.name, result: TypeId::INT, ..Func::default() });
    let code = [(Op::constant(0), TypeId::INT), (Op::Return(Value::of(0)), TypeId::VOID)];
    let code = code.into_iter().map(|(op, ty)| Inst { op, ty, span: Span::default() }).collect();
    ast.bodies.push(FuncBody { code, ..FuncBody::default() });
    plan.funcs.push(FuncPlan { uses: Run::new(plan.uses.len(), 0), ..FuncPlan::default() });
    (ast, Plans { built: plan, release: None })
}

/// Runs the stage, and lends what it wrote once that has passed the verifier.
fn analysed(nodes: &[Node], check: impl FnOnce(&Ast, &Frames)) {
    let (ast, plans) = program(nodes);
    let mut artifact = Artifact::new(Default::default(), &ast);
    artifact.append(plans.to_section()).unwrap();
    let input = artifact.open();
    let report = fence_frame::analyse(input.ast().unwrap(), input.placements().unwrap(), &mut Meter::default());
    artifact.append(report.to_section()).unwrap();
    let output = artifact.open();
    check(output.ast().unwrap(), output.frames().unwrap());
}

/// The fewest visible functions on a chain from a root to each function, by relaxing every call until nothing changes.
fn chain_lengths(nodes: &[Node]) -> Vec<Option<usize>> {
    let cost = |node: &Node| usize::from(!node.hidden);
    let mut lengths: Vec<_> = nodes.iter().map(|node| (node.role == Role::Root).then(|| cost(node))).collect();
    for (from, node) in nodes.iter().enumerate().cycle().take(nodes.len() * nodes.len()) {
        for call in node.calls.iter().filter(|call| call.region == Region::Plain && nodes[call.to].role != Role::Closed)
        {
            let through = lengths[from].map(|length| length + cost(&nodes[call.to]));
            lengths[call.to] = lengths[call.to].into_iter().chain(through).min();
        }
    }
    lengths
}

/// The homes that callers choose for a function's result, through the calls that `follow` allows.
fn homes(nodes: &[Node], func: usize, follow: impl Fn(usize, &Call) -> bool) -> BTreeSet<Placement> {
    let (mut seen, mut pending, mut homes) = (BTreeSet::from([func]), vec![func], BTreeSet::new());
    while let Some(callee) = pending.pop() {
        for (caller, node) in nodes.iter().enumerate() {
            for call in node.calls.iter().filter(|call| call.to == callee && follow(caller, call)) {
                match call.home {
                    Home::Caller(_) => pending.extend(seen.insert(caller).then_some(caller)),
                    home => homes.extend([if home == Home::Heap { Placement::Heap } else { Placement::Frame }]),
                }
            }
        }
    }
    homes
}

fn functions_with(frames: &Frames, kind: FindingKind) -> Vec<usize> {
    frames.of_kind(kind).iter().map(|finding| finding.func.index()).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Default::default() })]

    #[test]
    fn reach_and_chain_lengths_match_a_plain_search(nodes in graphs()) {
        let lengths = chain_lengths(&nodes);
        analysed(&nodes, |ast, frames| {
            for (func, &length) in ast.funcs.ids().zip(&lengths) {
                // A chain of nothing but hidden functions shows the last of them.
                assert_eq!(frames.chain(ast, func, Span::default()).len(), length.map_or(0, |length| length.max(1)));
                if let Reach::From { caller, .. } = frames.reach[func] {
                    let calls = &nodes[caller.index()].calls;
                    assert!(calls.iter().any(|call| call.to == func.index() && call.region == Region::Plain));
                }
            }
            let reached = Vec::from_iter((0..nodes.len()).filter(|&func| lengths[func].is_some()));
            assert_eq!(functions_with(frames, FindingKind::Alloc), reached);
        });
    }

    #[test]
    fn a_site_takes_the_homes_that_its_callers_choose(nodes in graphs()) {
        analysed(&nodes, |_, frames| {
            for func in 0..nodes.len() {
                let sites = frames.sites.iter().filter(|site| site.func.index() == func);
                let mut chosen = Vec::from_iter(homes(&nodes, func, |_, _| true));
                if chosen.is_empty() {
                    chosen.push(Placement::Frame);
                }
                assert_eq!(Vec::from_iter(sites.map(|site| site.placement)), chosen);
            }
        });
    }

    #[test]
    fn a_site_is_an_fkeep_when_frame_code_keeps_it(nodes in graphs()) {
        let in_frame: Vec<bool> = chain_lengths(&nodes).iter().map(Option::is_some).collect();
        let by_frame_code = |caller: usize, call: &Call| in_frame[caller] && call.region == Region::Plain;
        let kept = |&func: &usize| in_frame[func] && homes(&nodes, func, by_frame_code).contains(&Placement::Heap);
        let kept = Vec::from_iter((0..nodes.len()).filter(kept));
        analysed(&nodes, |_, frames| assert_eq!(functions_with(frames, FindingKind::Keep), kept));
    }
}
