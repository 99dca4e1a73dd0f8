//! The constants that name a line of source to fencert, and the home that an allocation gets.

use fence_abi::{Origin, Site, SiteKind, offset};
use fence_schema::ast::*;
use fence_schema::facts::Fact;
use fence_schema::placement::{Home, LENT_ROOM_BYTES};

use super::writer::Writer;
use crate::ir::{Arith, CString, Ty, Typed, home, put};
use crate::piece::Need;
use crate::program::CALLING_SITE;

/// The first two arguments of an allocation.
pub struct Placed<'a> {
    pub home: Typed<'a>,
    pub loan: Typed<'a>,
}

impl<'a> Writer<'a> {
    /// The origin and the line that a failed check is blamed on.
    pub fn here(&mut self) -> [Typed<'a>; 2] {
        if !self.func.library {
            return [self.origin(), Ty::I32.int(self.ir.span.line())];
        }
        if !std::mem::replace(&mut self.loaded_caller, true) {
            self.ir.load_on_entry("%origin", Ty::Ptr, CALLING_SITE, offset!(self.layout.target, Site, origin));
            self.ir.load_on_entry("%line", Ty::I32, CALLING_SITE, offset!(self.layout.target, Site, line));
        }
        [Ty::Ptr.named("%origin", 0), Ty::I32.named("%line", 0)]
    }

    fn origin(&mut self) -> Typed<'a> {
        let file = self.ir.span.file();
        if let Some(&(_, origin)) = self.constants.origins.iter().find(|(known, _)| *known == file) {
            return origin;
        }
        let (name, origin) = (self.c_string(self.ast.name(self.func.name)), self.private());
        let (path, id) = (format_args!("@file{}", self.program.symbols.files[file]), self.constants.hash as i64);
        put!(
            self.ir.data,
            "{} = private constant {}\n",
            origin.operand,
            self.layout.record::<Origin>(&[&name.operand, &path, &id])
        );
        self.need(Need::FileName(file));
        self.constants.origins.push((file, origin));
        origin
    }

    pub fn c_string(&mut self, text: &str) -> Typed<'a> {
        let constant = self.private();
        put!(self.ir.data, "{} = private unnamed_addr constant {}\n", constant.operand, CString(text));
        constant
    }

    /// This line, as making something that `descriptor` describes.
    fn site(&mut self, descriptor: Typed<'a>, kind: SiteKind) -> Typed<'a> {
        let (origin, line) = (self.origin(), self.ir.span.line());
        let key = (descriptor.operand, origin.operand, line, kind as u32);
        if let Some(&site) = self.constants.sites.get(&key) {
            return site;
        }
        let (site, value) = (self.private(), self.layout.site(descriptor.operand, origin.operand, line, kind));
        put!(self.ir.data, "{} = private constant {value}, align {}\n", site.operand, self.layout.site_alignment);
        self.constants.sites.insert(key, site);
        site
    }

    /// The user's line, for a library function or a native to blame.
    pub fn calling_site(&mut self) -> Typed<'a> {
        if self.func.library { CALLING_SITE } else { self.site(Typed::NULL, SiteKind::Call) }
    }

    /// The `%site` and `%at` of an allocation. Only what may be on the heap needs a line.
    pub fn blame(&mut self, descriptor: Typed<'a>, kind: SiteKind) -> [Typed<'a>; 2] {
        let passing = self.uses.first().is_some_and(|own| matches!(own.home, Home::Stack | Home::Frame));
        if passing && kind != SiteKind::Grow {
            return [descriptor, Typed::NULL];
        }
        [self.site(descriptor, kind), if self.func.library { CALLING_SITE } else { Typed::NULL }]
    }

    pub fn shape_descriptor(&mut self, shape: ShapeId) -> Typed<'a> {
        self.need(Need::Shape(shape));
        Typed::symbol(&self.program.symbols.shapes[shape])
    }

    pub fn type_descriptor(&mut self, ty: TypeId) -> Typed<'a> {
        self.need(Need::Type(ty));
        Typed::symbol(&self.program.symbols.types[ty])
    }

    pub fn home(&self, outlet: usize) -> Home {
        self.uses.get(outlet).map_or(Home::Heap, |own| own.home)
    }

    /// Stack for the first elements of a slice. It is apart from the slice, which can so live in registers.
    pub fn room(&mut self, outlet: usize) -> Typed<'a> {
        match self.home(outlet) {
            Home::Stack => self.ir.storage(LENT_ROOM_BYTES.into()),
            Home::Caller(number) if self.program.outlets(self.id)[usize::from(number)].lendable => {
                Ty::Ptr.named("%room", number.into())
            }
            _ => Typed::NULL,
        }
    }

    /// Places a site, or one outlet of a call. `bytes` is what it needs of the stack, if it can live there at all.
    pub fn place(&mut self, outlet: usize, bytes: Option<u64>) -> Placed<'a> {
        let is_draft = self.has_fact(Fact::Drafts) || self.has_fact(Fact::Inlined);
        let placed = self.place_in(if is_draft { Home::Stack } else { self.home(outlet) }, bytes);
        match self.has_fact(Fact::Late) {
            true => Placed { home: self.ir.arith_int(Arith::Mul, placed.home, home::LATE), ..placed },
            false => placed,
        }
    }

    pub fn place_in(&mut self, home: Home, bytes: Option<u64>) -> Placed<'a> {
        let unlent = |home: Typed<'a>| Placed { home, loan: Typed::NULL };
        match (home, bytes) {
            (Home::Stack, Some(bytes)) => Placed { home: Ty::I32.int(home::LENT), loan: self.ir.storage(bytes) },
            (Home::Stack | Home::Frame, _) => unlent(Ty::I32.int(home::FRAME)),
            (Home::Heap | Home::Static, _) => unlent(Ty::I32.int(home::HEAP)),
            (Home::Caller(number), _) => {
                let (own, home) =
                    (&self.program.outlets(self.id)[usize::from(number)], Ty::I32.named("%home", number.into()));
                match bytes {
                    _ if !own.lendable => unlent(home),
                    Some(bytes) if bytes <= self.layout.loan(own) => {
                        Placed { home, loan: Ty::Ptr.named("%loan", number.into()) }
                    }
                    _ => unlent(self.ir.arith_int(Arith::And, home, home::HEAP)),
                }
            }
        }
    }

    /// The `%home`, `%site` and `%at` of a new string.
    pub fn place_text(&mut self, kind: SiteKind) -> [Typed<'a>; 3] {
        let (home, descriptor) = (self.place(0, None).home, self.type_descriptor(TypeId::STRING));
        let [site, at] = self.blame(descriptor, kind);
        [home, site, at]
    }
}
