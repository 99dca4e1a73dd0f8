//! What the workers share, and only read.

use std::borrow::Cow;

use fence_abi::{Slice, Target};
use fence_schema::analysis::Cells;
use fence_schema::ast::*;
use fence_schema::batches::Hindrance;
use fence_schema::container::{Damage, Reader};
use fence_schema::facts::{Fact, Facts};
use fence_schema::frames::Frames;
use fence_schema::options::{FenceMode, Options};
use fence_schema::placement::{Outlet, Plan};

use crate::ir::{Ty, Typed};
use crate::layout::Layout;
use crate::lower::Lowering;
use crate::symbols::{self, Symbols};

/// What the earlier stages wrote, and the machine to write code for.
#[derive(Clone, Copy)]
pub struct Input<'a> {
    pub ast: &'a Ast,
    pub plan: &'a Plan,
    pub facts: &'a Facts,
    pub frames: &'a Frames,
    pub options: &'a Options,
    pub target: Target,
}

impl<'a> Input<'a> {
    pub fn read(artifact: &Reader<'a>) -> Result<Self, Damage> {
        let (ast, plan, facts) = (artifact.ast()?, &artifact.placements()?.built, artifact.facts()?);
        let target = if artifact.options().is_wasm() { Target::WASM32 } else { Target::HOST };
        Ok(Self { ast, plan, facts, frames: artifact.frames()?, options: artifact.options(), target })
    }
}

pub struct Program<'a> {
    pub ast: &'a Ast,
    pub plan: &'a Plan,
    pub facts: &'a Facts,
    pub frames: &'a Frames,
    pub options: &'a Options,
    pub layout: Layout<'a>,
    pub symbols: Symbols,
    pub lowering: Lowering,
    cells: Cells<'a>,
    tags_calls: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Version {
    Plain,
    /// The function writes its result at the end of the caller's draft, and makes no string.
    Appending,
    /// A table's method is given the place of its key, which another call has found.
    Placed,
    /// A recursive function takes the count of calls that may still nest. Its plain version only passes calls on to this.
    Counting,
    /// What a small function calls in place of itself, so many levels down. It is inlined, which saves most calls.
    Unrolled(u8),
    /// What the last of those calls. It is the base case, and passes any other call on to the function.
    Base,
    /// What an unrolled function passes a call on to near the limit of depth. It has no copies, and checks each call.
    Careful,
    /// What recursive callers inline and try first. It has only the function's short ways out.
    Leaves,
}

impl Version {
    pub fn takes_count(self) -> bool {
        !matches!(self, Self::Plain | Self::Appending | Self::Placed)
    }

    /// Whether it is inlined into the function that it is a copy of.
    pub fn is_copy(self) -> bool {
        matches!(self, Self::Unrolled(_) | Self::Base)
    }
}

fn is_fenced(options: &Options) -> bool {
    options.fence.map_or(options.headless, |mode| mode != FenceMode::Off)
}

impl<'a> Program<'a> {
    pub fn new(Input { ast, plan, facts, frames, options, target }: Input<'a>) -> Self {
        let (layout, symbols, cells) = (Layout::new(ast, target), Symbols::new(ast, facts, options), Cells::new(ast));
        let tags_calls = is_fenced(options) && (options.dev || frames.calls.iter().any(|call| call.tag != 0));
        let has_workers = facts.batches.iter().any(|batch| batch.hindrance == Hindrance::None);
        let lowering = Lowering::new(target, options, facts.declares || tags_calls, has_workers);
        Self { ast, plan, facts, frames, options, layout, symbols, lowering, cells, tags_calls }
    }

    pub fn outlets(&self, func: FuncId) -> &'a [Outlet] {
        self.plan.outlets(self.plan.funcs[func].outlets)
    }

    pub fn versions(&self, func: FuncId) -> impl Iterator<Item = Version> + use<> {
        let own = self.facts.funcs[func];
        let (appending, unrolled) =
            (own.appends.then_some(Version::Appending), (1..=own.unrolled).map(Version::Unrolled));
        let (base, careful) =
            (self.base_case(func).map(|_| Version::Base), (own.unrolled > 0).then_some(Version::Careful));
        let (counting, placed) = (own.counts.then_some(Version::Counting), own.takes_place.then_some(Version::Placed));
        [Version::Plain]
            .into_iter()
            .chain(appending)
            .chain(placed)
            .chain(counting)
            .chain(unrolled)
            .chain(base)
            .chain(careful)
            .chain(own.has_leaves.then_some(Version::Leaves))
    }

    /// The `If` that decides whether the function calls itself, and what its test gives when it does not.
    pub fn base_case(&self, func: FuncId) -> Option<(Value, bool)> {
        let notes = if self.facts.funcs[func].unrolled > 0 { self.facts.notes_of(func) } else { &[] };
        notes.iter().find_map(|note| if let Fact::BaseCase(when) = note.fact { Some((note.inst, when)) } else { None })
    }

    /// Under `fence dev`, a swapped function may close a cycle that the plan does not know of.
    pub fn may_recur(&self, func: FuncId) -> bool {
        let (own, row) = (&self.plan.funcs[func], &self.ast.funcs[func]);
        own.recursive || own.has_cell || self.options.dev && !row.library && row.closure.some().is_some()
    }

    /// The version of `func` that this version of `caller` calls.
    pub fn called_version(&self, caller: FuncId, version: Version, func: FuncId) -> Version {
        let level = if let Version::Unrolled(level) = version { level + 1 } else { 1 };
        let last = if self.facts.funcs[func].has_leaves { Version::Leaves } else { Version::Counting };
        match version {
            _ if !self.facts.funcs[func].counts || !self.plan.funcs[caller].recursive => Version::Plain,
            _ if caller != func => last,
            Version::Base => Version::Counting,
            Version::Careful => Version::Careful,
            _ if level <= self.facts.funcs[func].unrolled => Version::Unrolled(level),
            _ => self.base_case(func).map_or(last, |_| Version::Base),
        }
    }

    pub fn symbol(&self, func: FuncId, version: Version) -> Cow<'_, str> {
        let prefix = match version {
            Version::Plain => return Cow::from(&self.symbols.funcs[func]),
            Version::Unrolled(level) => &format!("unrolled{level}"),
            Version::Counting => "counting",
            Version::Careful => "careful",
            Version::Base => "base",
            Version::Leaves => "leaves",
            Version::Placed => "placed",
            Version::Appending => "append",
        };
        symbols::global(prefix, self.ast.name(self.ast.funcs[func].symbol)).into()
    }

    /// The declared parameters; a home and perhaps storage for each outlet; a library function's calling site; the
    /// code of closures; and the end of the draft, the place of a key, or the count of calls and where to say
    /// that the call is passed on.
    pub fn signature(&self, func: FuncId, version: Version) -> Vec<Typed<'static>> {
        let declared = (0..).zip(self.ast.params(func));
        let mut params: Vec<_> =
            declared.map(|(number, param)| self.layout.held(param.ty).named("%p", number)).collect();
        for (number, outlet) in (0..).zip(self.outlets(func)).filter(|_| version != Version::Appending) {
            params.push(Ty::I32.named("%home", number));
            if outlet.lendable {
                params.push(Ty::Ptr.named("%loan", number));
                params.extend(self.ast.element(outlet.ty).map(|_| Ty::Ptr.named("%room", number)));
            }
        }
        params.extend(self.ast.funcs[func].library.then_some(CALLING_SITE));
        params.extend(self.code_params(func).map(|number| Ty::Ptr.named("%code", number)));
        params.extend((version == Version::Appending).then_some(DRAFT_END));
        params.extend((version == Version::Placed).then_some(KEY_PLACE));
        params.extend(version.takes_count().then_some(CALLS_LEFT));
        params.extend((version == Version::Leaves).then_some(PASSED_ON));
        params
    }

    /// C's function may be `printf`, and a variadic call suits one of fixed parameters too, except in WebAssembly.
    pub fn is_variadic(&self, native: &Native) -> bool {
        native.effect == Effect::Reenters && !self.options.is_wasm()
    }

    /// Whether the fence is on unless the environment says otherwise, so that its reports should name real callers.
    pub fn tags_calls(&self) -> bool {
        self.tags_calls
    }

    /// Whether the frame judge is on, which is quicker if stores of null and shortened slices have barriers too.
    pub fn watches_drops(&self) -> bool {
        let asks = self.frames.asks;
        is_fenced(self.options)
            && match self.options.fence {
                None => asks.protocol || self.options.fence_warm.is_some(),
                Some(mode) => mode != FenceMode::Growth || asks.figures,
            }
    }

    pub fn is_never_null(&self, func: FuncId, value: Value) -> bool {
        self.facts.is_never_null(self.cells.source(func, value))
    }

    pub fn is_always_given(&self, func: FuncId, param: LocalId) -> bool {
        self.facts.is_never_null(self.cells.local(func, param))
    }

    /// How much of what a reference of this type names can be read early.
    pub fn readable_bytes(&self, ty: TypeId) -> Option<u32> {
        self.facts.types[ty].readable.then(|| match self.ast.types[ty] {
            Type::Record(shape) => self.layout.sizes[shape],
            _ => self.layout.target.size::<Slice>(),
        })
    }

    /// What an element of this type takes in a slice.
    pub fn element_bytes(&self, ty: TypeId) -> u32 {
        if self.facts.types[ty].inlined { self.layout.biggest[ty] } else { self.layout.stored_bytes(ty) }
    }

    /// The parameters whose code is passed too.
    pub fn code_params(&self, func: FuncId) -> impl Iterator<Item = u32> + use<'a> {
        let (ast, takes_code) = (self.ast, self.facts.funcs[func].takes_code);
        let params = (0..).zip(if takes_code { ast.params(func) } else { &[] });
        params.filter(move |(_, param)| matches!(ast.types[param.ty], Type::Func { .. })).map(|(number, _)| number)
    }

    /// The array that counts the function's lines.
    pub fn counters(&self, func: FuncId) -> String {
        format!("@counts{:x}", self.hash(func))
    }

    /// The global that holds the function's newest code, if `fence dev` can swap it.
    pub fn cell(&self, func: FuncId) -> Option<String> {
        self.plan.funcs[func].has_cell.then(|| symbols::global("cell", self.ast.name(self.ast.funcs[func].symbol)))
    }

    /// What C code calls to run the function.
    pub fn callback(&self, func: FuncId) -> String {
        symbols::global("callback", self.ast.name(self.ast.funcs[func].symbol))
    }

    pub fn hash(&self, func: FuncId) -> u64 {
        symbols::hash(self.ast.name(self.ast.funcs[func].symbol))
    }

    /// Whether units call one copy of the operations, as they can if LLVM inlines none. An edit may change the operations,
    /// which a patch could not swap.
    pub fn shares_operations(&self) -> bool {
        self.options.is_unoptimised() && !self.options.dev
    }

    /// A patch must find the running program's data in place of its own.
    pub fn visibility(&self) -> &'static str {
        if self.options.dev { "default" } else { "hidden" }
    }
}

pub const DRAFT_END: Typed = Ty::Ptr.named("%end", 0);
pub const KEY_PLACE: Typed = Ty::I32.named("%place", 0);
pub const CALLING_SITE: Typed = Ty::Ptr.named("%at", 0);
pub const CALLS_LEFT: Typed = Ty::I64.named("%left", 0);
pub const PASSED_ON: Typed = Ty::Ptr.named("%passed", 0);
