//! Drives the collector and the fence with random programs, beside a plain model of what is reachable.
//!
//! After every step, each object that the model reaches is intact, and the fence has given the model's verdicts. Freed
//! blocks are poisoned and soon reused, so one that is freed too early shows. In the end the heap holds exactly what
//! the model reaches.

#![allow(unsafe_code)]

mod program;

use std::collections::BTreeSet;

use fencert_fence::{self as fence, Mode, Settings, fence_mem_collect};
use fencert_memory::collection::{by_hand, fence_safepoint};
use fencert_memory::{allocate, list, mutator, object};
use fencert_system::global::exclusive;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use self::program::{Home, LOCALS, Program, ROOTS, Shape};

/// Numbers name locals and roots, and pick among an object's references.
#[derive(Clone, Debug)]
enum Step {
    New {
        local: usize,
        shape: Shape,
        home: Home,
        declared: bool,
    },
    Store {
        parent: usize,
        place: usize,
        child: usize,
    },
    Load {
        local: usize,
        parent: usize,
        place: usize,
    },
    Push {
        list: usize,
        child: usize,
        times: usize,
    },
    /// Copies a run of elements within a list.
    Shift {
        list: usize,
        to: usize,
        from: usize,
        count: usize,
    },
    SetRoot {
        root: usize,
        local: usize,
    },
    GetRoot {
        local: usize,
        root: usize,
    },
    Forget {
        local: usize,
    },
    Safepoint,
    Trial,
    /// A young collection, and this much of the old generation's marking.
    Slice {
        budget: usize,
    },
    Collect,
    EndFrame,
    AskKept,
    JudgeAfresh,
}

fn step() -> impl Strategy<Value = Step> {
    let (local, root, place) = (|| 0..LOCALS, || 0..ROOTS, || 0..400usize);
    let shape = prop_oneof![
        8 => Just(Shape::Record(0)),
        2 => (1..3usize).prop_map(Shape::Record),
        2 => prop_oneof![0..4u32, 60..300u32, Just(4200)].prop_map(Shape::List),
        2 => (0..40usize).prop_map(Shape::Text),
    ];
    let home = prop_oneof![4 => Just(Home::Heap), 1 => Just(Home::Arena), 1 => Just(Home::Spill)];
    prop_oneof![
        12 => (local(), shape, home, prop::bool::weighted(0.15))
            .prop_map(|(local, shape, home, declared)| Step::New { local, shape, home, declared }),
        16 => (local(), place(), local()).prop_map(|(parent, place, child)| Step::Store { parent, place, child }),
        8 => (local(), local(), place()).prop_map(|(local, parent, place)| Step::Load { local, parent, place }),
        3 => (local(), local(), 1..70usize).prop_map(|(list, child, times)| Step::Push { list, child, times }),
        3 => (local(), place(), place(), place()).prop_map(|(list, to, from, count)| Step::Shift { list, to, from, count }),
        4 => (root(), local()).prop_map(|(root, local)| Step::SetRoot { root, local }),
        5 => (local(), root()).prop_map(|(local, root)| Step::GetRoot { local, root }),
        2 => local().prop_map(|local| Step::Forget { local }),
        1 => Just(Step::Safepoint),
        5 => Just(Step::Trial),
        3 => prop_oneof![3 => 0..24usize, 1 => Just(usize::MAX)].prop_map(|budget| Step::Slice { budget }),
        3 => Just(Step::EndFrame),
        1 => prop_oneof![Just(Step::Collect), Just(Step::AskKept), Just(Step::JudgeAfresh)],
    ]
}

/// An object's number, or null.
type Id = Option<usize>;

struct Object {
    address: usize,
    shape: Shape,
    on_heap: bool,
    references: Vec<Id>,
    /// The bytes of its own block and of its elements', and whether each is declared.
    blocks: [(usize, bool); 2],
}

#[derive(Default)]
struct Model {
    objects: Vec<Object>,
    locals: [Id; LOCALS],
    roots: [Id; ROOTS],
    floor: usize,
    held_at_start: usize,
    bad_frames: i64,
}

impl Model {
    fn reachable(&self) -> BTreeSet<usize> {
        let mut seen = BTreeSet::new();
        let mut pending: Vec<usize> = self.locals.iter().chain(&self.roots).flatten().copied().collect();
        while let Some(id) = pending.pop() {
            if seen.insert(id) {
                pending.extend(self.objects[id].references.iter().flatten());
            }
        }
        seen
    }

    fn bytes(&self, with_declared: bool) -> usize {
        let blocks = self.reachable().into_iter().flat_map(|id| self.objects[id].blocks);
        blocks.filter(|&(_, declared)| with_declared || !declared).map(|(bytes, _)| bytes).sum()
    }

    fn address(&self, id: Id) -> usize {
        id.map_or(0, |id| self.objects[id].address)
    }

    fn is_lasting(&self, id: Id) -> bool {
        id.is_none_or(|id| self.objects[id].on_heap)
    }

    /// The object in `parent`, if placement lets it refer to the one in `child`.
    fn may_hold(&self, parent: usize, child: usize) -> Id {
        self.locals[parent].filter(|&id| !self.objects[id].on_heap || self.is_lasting(self.locals[child]))
    }

    fn among_references(&self, id: Id, place: usize) -> Option<(usize, usize)> {
        Some((id?, place.checked_rem(self.objects[id?].references.len())?))
    }
}

struct Run {
    model: Model,
    program: Program,
    is_judged: bool,
}

impl Run {
    fn set_local(&mut self, local: usize, id: Id) {
        self.model.locals[local] = id;
        self.program.set_local(local, self.model.address(id));
    }

    fn take(&mut self, step: Step) {
        let Self { model, program, .. } = self;
        match step {
            Step::New { local, shape, home, declared } => {
                let id = model.objects.len();
                let make = || program.make(shape, home, id);
                let address = if declared { object::declared(make) } else { make() };
                let references = vec![None; program.references(address, shape).len()];
                let blocks = program.heap_bytes(address, shape).map(|bytes| (bytes, declared));
                model.objects.push(Object { address, shape, on_heap: home == Home::Heap, references, blocks });
                self.set_local(local, Some(id));
            }
            Step::Store { parent, place, child } => {
                if let Some((id, place)) = model.among_references(model.may_hold(parent, child), place) {
                    let (child, parent) = (model.locals[child], &model.objects[id]);
                    program.store(parent.address, parent.shape, place, model.address(child));
                    model.objects[id].references[place] = child;
                }
            }
            Step::Load { local, parent, place } => {
                if let Some((id, place)) = model.among_references(model.locals[parent], place) {
                    self.set_local(local, self.model.objects[id].references[place]);
                }
            }
            Step::Push { list, child, times } => {
                let Some(id) = model.may_hold(list, child) else { return };
                let (child, address) = (model.locals[child], model.address(model.locals[child]));
                let list = &mut model.objects[id];
                for _ in (0..times).filter(|_| matches!(list.shape, Shape::List(_))) {
                    if program.push(list.address, address) {
                        list.blocks[1] = (program.heap_bytes(list.address, list.shape)[1], false);
                    }
                    list.references.push(child);
                }
            }
            Step::Shift { list, to, from, count } => {
                let list = model.locals[list].map(|id| &mut model.objects[id]);
                if let Some(Object { address, shape: Shape::List(_), references, .. }) = list
                    && let len @ 1.. = references.len()
                {
                    let (to, from) = (to % len, from % len);
                    let count = count.min(len - to.max(from));
                    references.copy_within(from..from + count, to);
                    // SAFETY: it is a list, and both runs lie within it.
                    unsafe { list::fence_list_shift(*address as *mut _, to as u32, from as u32, count as u32) };
                }
            }
            Step::SetRoot { root, local } if model.is_lasting(model.locals[local]) => {
                model.roots[root] = model.locals[local];
                program.set_root(root, model.address(model.locals[local]));
            }
            Step::SetRoot { .. } => (),
            Step::GetRoot { local, root } => self.set_local(local, self.model.roots[root]),
            Step::Forget { local } => self.set_local(local, None),
            // SAFETY: between steps, every reference that is still needed is in a root.
            _ => unsafe { self.pause(step) },
        }
    }

    unsafe fn pause(&mut self, step: Step) {
        // SAFETY: the caller is at a safepoint, and `frame` objects are dropped before a frame ends.
        unsafe {
            match step {
                Step::Slice { budget } => by_hand::collect_young(Some(budget)),
                Step::Trial => by_hand::collect_young(None),
                Step::Collect => {
                    fence_mem_collect();
                    assert_eq!(allocate::bytes_in_use(), self.program.bytes_of_others + self.model.bytes(true));
                }
                Step::EndFrame => {
                    for local in 0..LOCALS {
                        self.set_local(local, self.model.locals[local].filter(|&id| self.model.objects[id].on_heap));
                    }
                    fence::fence_mem_frame();
                    let held = self.model.bytes(false);
                    self.model.bad_frames += i64::from(self.is_judged && held > self.model.floor);
                    self.model.floor = self.model.floor.max(held);
                }
                Step::AskKept if self.is_judged => {
                    let kept = self.model.bytes(false) as i64 - self.model.held_at_start as i64;
                    assert_eq!(fence::fence_mem_kept(), kept);
                }
                Step::JudgeAfresh => {
                    fence::fence_mem_play();
                    fence::fence_mem_settled();
                    self.model.floor = self.model.bytes(false);
                    self.model.held_at_start = self.model.floor;
                }
                _ => fence_safepoint(),
            }
        }
    }

    fn check(&self) {
        for id in self.model.reachable() {
            let Object { address, shape, references, .. } = &self.model.objects[id];
            assert!(self.program.is_stamped(*address, *shape, id), "object {id} was freed");
            let wanted = references.iter().map(|&child| self.model.address(child));
            assert!(wanted.eq(self.program.references(*address, *shape).iter().copied()), "object {id} changed");
        }
        assert_eq!(fence::fence_mem_bad_frames(), self.model.bad_frames);
    }
}

fn run(steps: Vec<Step>, mode: Mode, census: bool) {
    let _statics = exclusive();
    mutator().configure_arena(4096, true);
    by_hand::prepare();
    // The census is never written, since no run ends, but asking for it changes the roots and takes surveys.
    fence::configure(Settings { mode, frame_mode: mode, census: census.then(Default::default), ..Settings::OFF });
    let mut run = Run { model: Model::default(), program: Program::start(), is_judged: mode != Mode::Off };
    run.take(Step::JudgeAfresh);
    for step in steps {
        if census && matches!(step, Step::Collect) {
            run.take(Step::AskKept);
        }
        run.take(step);
        run.check();
    }
    // With no full collection: the marking that is under way ends, and the next one frees what died meanwhile.
    for step in [Step::EndFrame, Step::Slice { budget: usize::MAX }, Step::Slice { budget: usize::MAX }] {
        run.take(step);
    }
    run.check();
    assert_eq!(allocate::bytes_in_use(), run.program.bytes_of_others + run.model.bytes(true));
}

proptest! {
    #![proptest_config(Config { cases: 192, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn the_collector_frees_exactly_what_is_dead(steps in prop::collection::vec(step(), 0..400)) {
        run(steps, Mode::Off, false);
    }

    #[test]
    fn the_fence_gives_the_verdicts_of_the_model(steps in prop::collection::vec(step(), 0..400), census: bool) {
        run(steps, Mode::Count, census);
    }
}
