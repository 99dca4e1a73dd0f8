//! The constants that name a line of source to fencert, and the home that an allocation gets.

use fence_abi::{Site, SiteKind};
use fence_schema::ast::*;
use fence_schema::placement::{Home, LENT_ROOM_BYTES};
use rustc_hash::FxHashMap;

use super::Writer;
use crate::data::site_value;

use crate::operand::{CString, Operand, Ty, put};
use crate::piece::Need;
use crate::program::{CALLING_SITE, home};
use crate::recycling::Part;

#[derive(Default)]
pub struct Sites<'a> {
    origins: Vec<(FileId, Operand<'a>)>,
    made: FxHashMap<(Operand<'a>, Operand<'a>, u32, u32), Operand<'a>>,
    constants: u32,
}

/// The first two arguments of an allocation.
pub struct Placed<'a> {
    pub home: Operand<'a>,
    pub loan: Operand<'a>,
}

impl<'a> Writer<'a> {
    /// The origin and the line that a failed check is blamed on.
    pub(super) fn here(&mut self) -> [(Ty, Operand<'a>); 2] {
        if !self.func.library {
            return [(Ty::Ptr, self.origin()), (Ty::I32, Operand::Int(self.span.line().into()))];
        }
        if !std::mem::replace(&mut self.loaded_caller, true) {
            let fields = [
                ("origin", "ptr", std::mem::offset_of!(Site, origin)),
                ("line", "i32", std::mem::offset_of!(Site, line)),
            ];
            for (name, ty, offset) in fields {
                put!(self.slots, " %{name}.at = getelementptr inbounds i8, ptr {CALLING_SITE}, i64 {offset}\n");
                put!(self.slots, " %{name}0 = load {ty}, ptr %{name}.at, !invariant.load !{{}}\n");
            }
        }
        [(Ty::Ptr, Operand::Named("%origin", 0)), (Ty::I32, Operand::Named("%line", 0))]
    }

    fn origin(&mut self) -> Operand<'a> {
        let file = self.span.file();
        if let Some(&(_, origin)) = self.sites.origins.iter().find(|(known, _)| *known == file) {
            return origin;
        }
        let (name, origin) = (self.private(), self.private());
        put!(self.data, "{name} = private unnamed_addr constant {}\n", CString(self.ast.name(self.func.name)));
        put!(
            self.data,
            "{origin} = private constant %Origin {{ ptr {name}, ptr @file{}, i64 {} }}\n",
            self.program.symbols.files[file],
            self.hash as i64
        );
        self.need(Need::FileName(file));
        self.sites.origins.push((file, origin));
        origin
    }

    pub(super) fn private(&mut self) -> Operand<'a> {
        self.sites.constants += 1;
        Operand::Private(self.hash, self.sites.constants)
    }

    /// This line, as making something that `descriptor` describes.
    pub(super) fn site(&mut self, descriptor: Operand<'a>, kind: SiteKind) -> Operand<'a> {
        let (origin, line) = (self.origin(), self.span.line());
        let key = (descriptor, origin, line, kind as u32);
        if let Some(&site) = self.sites.made.get(&key) {
            return site;
        }
        let site = self.private();
        put!(
            self.data,
            "{site} = private constant {}, align {}\n",
            site_value(descriptor, origin, line, kind),
            align_of::<Site>()
        );
        self.sites.made.insert(key, site);
        site
    }

    /// The user's line, for a library function or a native to blame.
    pub(super) fn calling_site(&mut self) -> (Ty, Operand<'a>) {
        (Ty::Ptr, if self.func.library { CALLING_SITE } else { self.site(Operand::Null, SiteKind::Call) })
    }

    /// The `%site` and `%at` of an allocation. Only what may be on the heap needs a line.
    pub(super) fn blame(&mut self, descriptor: Operand<'a>, kind: SiteKind) -> [(Ty, Operand<'a>); 2] {
        let passing = self.uses.first().is_some_and(|own| matches!(own.home, Home::Stack | Home::Frame));
        if passing && kind != SiteKind::Grow {
            return [(Ty::Ptr, descriptor), (Ty::Ptr, Operand::Null)];
        }
        [
            (Ty::Ptr, self.site(descriptor, kind)),
            (Ty::Ptr, if self.func.library { CALLING_SITE } else { Operand::Null }),
        ]
    }

    pub(super) fn shape_descriptor(&mut self, shape: ShapeId) -> Operand<'a> {
        self.need(Need::Shape(shape));
        Operand::Symbol(&self.program.symbols.shapes[shape], 0)
    }

    pub(super) fn type_descriptor(&mut self, ty: TypeId) -> Operand<'a> {
        self.need(Need::Type(ty));
        Operand::Symbol(&self.program.symbols.types[ty], 0)
    }

    pub(super) fn home(&self, outlet: usize) -> Home {
        self.uses.iter().find(|own| usize::from(own.outlet) == outlet).map_or(Home::Heap, |own| own.home)
    }

    /// Stack for the first elements of a slice. It is apart from the slice, which can so live in registers.
    pub(super) fn room(&mut self, outlet: usize) -> Operand<'a> {
        match self.home(outlet) {
            Home::Stack => self.storage(LENT_ROOM_BYTES.into()),
            Home::Caller(number) if self.program.outlets(self.id)[usize::from(number)].lendable => {
                Operand::Named("%room", number.into())
            }
            _ => Operand::Null,
        }
    }

    /// Places a site, or one outlet of a call. `bytes` is what it needs of the stack, if it can live there at all.
    pub(super) fn place(&mut self, outlet: usize, bytes: Option<u64>) -> Placed<'a> {
        self.place_in(if self.part() == Some(Part::Drafts) { Home::Stack } else { self.home(outlet) }, bytes)
    }

    pub(super) fn place_in(&mut self, home: Home, bytes: Option<u64>) -> Placed<'a> {
        let unlent = |home: i64| Placed { home: Operand::Int(home), loan: Operand::Null };
        match (home, bytes) {
            (Home::Stack, Some(bytes)) => Placed { home: Operand::Int(home::LENT), loan: self.storage(bytes) },
            (Home::Stack | Home::Frame, _) => unlent(home::FRAME),
            (Home::Heap | Home::Static, _) => unlent(home::HEAP),
            (Home::Caller(number), _) => {
                let (own, home) =
                    (&self.program.outlets(self.id)[usize::from(number)], Operand::Named("%home", number.into()));
                match bytes {
                    _ if !own.lendable => Placed { home, loan: Operand::Null },
                    Some(bytes) if bytes <= self.program.layout.loan(own) => {
                        Placed { home, loan: Operand::Named("%loan", number.into()) }
                    }
                    _ => Placed { home: value!(self, "and i32 {home}, {}", home::HEAP), loan: Operand::Null },
                }
            }
        }
    }
}
