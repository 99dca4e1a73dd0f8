//! What the workers share, and only read.

use std::borrow::Cow;

use fence_schema::ast::*;
use fence_schema::frames::Frames;
use fence_schema::options::{FenceMode, Options, Place};
use fence_schema::placement::{Outlet, Plan};

use crate::Input;
use crate::layout::Layout;
use crate::nulls::Nulls;
use crate::operand::{Operand, Ty};
use crate::recursion::{self, BaseCase};
use crate::recycling::Recycling;
use crate::streams::Streams;
use crate::survey::Survey;
use crate::symbols::{self, Symbols};

pub struct Program<'a> {
    pub ast: &'a Ast,
    pub plan: &'a Plan,
    pub frames: &'a Frames,
    pub options: &'a Options,
    pub layout: Layout<'a>,
    pub symbols: Symbols,
    pub survey: Survey,
    pub nulls: Nulls,
    pub streams: Streams,
    pub recycling: Recycling,
    has_tags: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Version {
    Plain,
    /// It writes its result at the end of the caller's draft, and makes no string.
    Appending,
    /// What a small function calls in place of itself, so many levels down. It is inlined, which saves most calls.
    Unrolled(u32),
    /// What the last of those calls. It is the base case, and passes any other call on to the function.
    Base,
}

/// In instructions.
const SMALL_HOST: usize = 160;

/// The values of the hidden argument by which a caller places one outlet.
pub mod home {
    pub const FRAME: i64 = 0;
    pub const HEAP: i64 = 1;
    /// In the storage that the next argument points to. Its low bit is `FRAME`'s, for a site that cannot use a loan.
    pub const LENT: i64 = 2;
}

impl<'a> Program<'a> {
    pub fn new(Input { ast, plan, frames, options }: Input<'a>) -> Self {
        let (layout, symbols) = (Layout::new(ast), Symbols::new(ast, options.debug));
        let survey = Survey::new(ast, plan, options);
        let (nulls, streams, recycling) = match options {
            Options { debug: false, dev: false, coverage: false, place: Place::Auto, .. } => {
                (Nulls::new(ast, &survey), Streams::new(ast, &survey.funcs), Recycling::new(ast, plan, &survey))
            }
            _ => Default::default(),
        };
        let has_tags = options.dev || frames.calls.iter().any(|call| call.tag != 0);
        Self { ast, plan, frames, options, layout, symbols, survey, nulls, streams, recycling, has_tags }
    }

    pub fn outlets(&self, func: FuncId) -> &'a [Outlet] {
        self.plan.outlets(match self.ast.funcs[func].closure.some() {
            Some(shape) => self.plan.type_outlets[self.ast.shapes[shape].ty],
            None => self.plan.funcs[func].outlets,
        })
    }

    pub fn params(&self, func: FuncId) -> &'a [Local] {
        &self.ast.bodies[func].locals.rows[..self.ast.funcs[func].params.get() as usize]
    }

    pub fn versions(&self, func: FuncId) -> impl Iterator<Item = Version> + use<> {
        let appending = self.streams.appends(func).then_some(Version::Appending);
        let unrolled = (1..=self.unrolled_levels(func)).map(Version::Unrolled);
        [Version::Plain].into_iter().chain(appending).chain(unrolled).chain(self.base_case(func).map(|_| Version::Base))
    }

    fn unrolled_levels(&self, func: FuncId) -> u32 {
        let may = self.plan.funcs[func].recursive
            && self.optimises()
            && !self.options.coverage
            && !self.streams.appends(func);
        if may { recursion::unrolled_levels(&self.ast.bodies[func], func) } else { 0 }
    }

    pub fn base_case(&self, func: FuncId) -> Option<BaseCase> {
        (self.unrolled_levels(func) > 0).then(|| recursion::base_case(&self.ast.bodies[func], func))?
    }

    /// The version that one calls in place of the function itself.
    pub fn next_version(&self, func: FuncId, version: Version) -> Version {
        let level = if let Version::Unrolled(level) = version { level + 1 } else { 1 };
        match version {
            Version::Base => Version::Plain,
            _ if level <= self.unrolled_levels(func) => Version::Unrolled(level),
            _ => self.base_case(func).map_or(Version::Plain, |_| Version::Base),
        }
    }

    pub fn symbol(&self, func: FuncId, version: Version) -> Cow<'_, str> {
        match version {
            Version::Plain => Cow::from(&self.symbols.funcs[func]),
            Version::Unrolled(level) => {
                symbols::global(&format!("unrolled{level}"), self.ast.name(self.ast.funcs[func].symbol)).into()
            }
            Version::Base => symbols::global("base", self.ast.name(self.ast.funcs[func].symbol)).into(),
            Version::Appending => symbols::global("append", self.ast.name(self.ast.funcs[func].symbol)).into(),
        }
    }

    /// The declared parameters; a home and perhaps storage for each outlet; a library function's calling site; the
    /// code of closures; and the end of the draft.
    pub fn signature(&self, func: FuncId, version: Version) -> Vec<(Ty, Operand<'a>)> {
        let declared = (0..).zip(self.params(func));
        let mut params: Vec<_> =
            declared.map(|(n, param)| (self.layout.held(param.ty), Operand::Named("%p", n))).collect();
        for (number, outlet) in (0..).zip(self.outlets(func)).filter(|_| version != Version::Appending) {
            params.push((Ty::I32, Operand::Named("%home", number)));
            if outlet.lendable {
                params.push((Ty::Ptr, Operand::Named("%loan", number)));
                params.extend(self.ast.element(outlet.ty).map(|_| (Ty::Ptr, Operand::Named("%room", number))));
            }
        }
        params.extend(self.ast.funcs[func].library.then_some((Ty::Ptr, CALLING_SITE)));
        params.extend(self.closure_params(func).map(|number| (Ty::Ptr, Operand::Named("%code", number))));
        params.extend((version == Version::Appending).then_some((Ty::Ptr, DRAFT_END)));
        params
    }

    /// Whether the fence is on unless the environment says otherwise, so that its reports should name real callers.
    pub fn tags_calls(&self) -> bool {
        self.is_fenced() && self.has_tags
    }

    fn is_fenced(&self) -> bool {
        self.options.fence.map_or(self.options.headless, |mode| mode != FenceMode::Off)
    }

    /// Whether the frame judge is on, which is quicker if stores of null and shortened slices have barriers too.
    pub fn watches_drops(&self) -> bool {
        let asks = self.frames.asks;
        self.is_fenced()
            && match self.options.fence {
                None => asks.protocol || self.options.fence_warm.is_some(),
                Some(mode) => mode != FenceMode::Growth || asks.figures,
            }
    }

    pub fn optimises(&self) -> bool {
        !self.options.debug && !self.options.dev
    }

    /// How much of what a reference of this type names can be read early, which lets LLVM hoist it out of loops.
    pub fn readable_bytes(&self, ty: TypeId) -> Option<u32> {
        match self.ast.types[ty] {
            _ if !self.optimises() || self.survey.types[ty].raw => None,
            Type::Slice(_) => Some(size_of::<fence_abi::Slice>() as u32),
            // Only these are sure to be word-aligned, even as a component's row.
            Type::Record(shape) if self.ast.holds_references(shape) => Some(self.layout.sizes[shape]),
            _ => None,
        }
    }

    /// The parameters whose code is passed too.
    pub fn closure_params(&self, func: FuncId) -> impl Iterator<Item = u32> + use<'a> {
        let (ast, row) = (self.ast, &self.ast.funcs[func]);
        let called_by_name = row.closure.some().is_none()
            && row.export.some().is_none()
            && self.survey.callbacks.binary_search(&func).is_err();
        let params = if self.optimises() && called_by_name { self.params(func) } else { &[] };
        (0..)
            .zip(params)
            .filter(move |(_, param)| matches!(ast.types[param.ty], Type::Func { .. }))
            .map(|(number, _)| number)
    }

    /// Whether it takes a closure, and is small enough to be copied for each.
    pub fn is_small_host(&self, func: FuncId) -> bool {
        self.ast.bodies[func].code.len() <= SMALL_HOST
            && !self.plan.funcs[func].recursive
            && self.closure_params(func).next().is_some()
    }

    /// The global that holds the function's newest code, if `fence dev` can swap it.
    pub fn cell(&self, func: FuncId) -> Option<String> {
        let row = &self.ast.funcs[func];
        (self.options.dev && !row.library && row.closure.some().is_none())
            .then(|| symbols::global("cell", self.ast.name(row.symbol)))
    }

    /// What C code calls to run the function.
    pub fn callback(&self, func: FuncId) -> String {
        symbols::global("callback", self.ast.name(self.ast.funcs[func].symbol))
    }

    pub fn hash(&self, func: FuncId) -> u64 {
        symbols::hash(self.ast.name(self.ast.funcs[func].symbol))
    }

    /// A patch must find the running program's data in place of its own.
    pub fn visibility(&self) -> &'static str {
        if self.options.dev { "default" } else { "hidden" }
    }
}

pub const DRAFT_END: Operand = Operand::Named("%end", 0);
pub const CALLING_SITE: Operand = Operand::Named("%at", 0);
