//! A line of source and what it allocates, as reports name them.

use std::ffi::c_char;
use std::fmt;

use fence_abi::{Site, SiteKind, TAG_MASK, TAG_SHIFT, TypeKind};
use fencert_memory::header::Header;
use fencert_memory::outside;
use fencert_system::lent;

/// What a block is to its site, which may make both a slice and its elements.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum BlockRole {
    Object,
    Buffer,
    Entity,
    Outside(outside::Use),
}

/// What made some blocks: the site and the stamp in their header, and which part of the site's work they are.
#[derive(Clone, Copy)]
pub struct Maker {
    pub header: u64,
    pub part: BlockRole,
}

impl Maker {
    fn site(self) -> &'static Site {
        // SAFETY: the header was a live object's, or was made like one, and sites last.
        unsafe { Header(self.header).site() }
    }

    pub fn is_declared(self) -> bool {
        Header(self.header).is_declared()
    }

    pub fn place(self) -> SiteLine {
        SiteLine::of(self.site(), self.part)
    }

    pub fn callers(self) -> Vec<String> {
        super::callers::callers(self.site(), ((self.header & TAG_MASK) >> TAG_SHIFT) as u8)
    }
}

/// The copies of a site, one for each instance or calling context, are one place.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct SiteLine {
    pub file: String,
    pub line: u32,
    pub function: String,
    pub kind: String,
}

/// One of the program's static names.
pub fn name(name: *const c_char) -> String {
    // SAFETY: emit's names are static text.
    String::from_utf8_lossy(unsafe { lent::bytes(name.cast()) }).into_owned()
}

/// `FILE:LINE`.
pub fn line_of(site: &Site) -> String {
    let SiteLine { file, line, .. } = SiteLine::of(site, BlockRole::Object);
    format!("{file}:{line}")
}

impl SiteLine {
    pub fn of(site: &Site, part: BlockRole) -> Self {
        // SAFETY: a site's origin is static or null.
        let (function, file) = match unsafe { site.origin.as_ref() } {
            Some(origin) => (name(origin.function), name(origin.file)),
            None => ("?".into(), "?".into()),
        };
        Self { file, line: site.line, function, kind: kind(site, part) }
    }
}

impl fmt::Display for SiteLine {
    fn fmt(&self, to: &mut fmt::Formatter) -> fmt::Result {
        write!(to, "{}  {}:{}  {}", self.function, self.file, self.line, self.kind)
    }
}

fn kind(site: &Site, part: BlockRole) -> String {
    // SAFETY: a site's type is static or null.
    let ty = unsafe { site.ty.as_ref() };
    let kind = match (part, site.kind, ty) {
        (BlockRole::Outside(outside::Use::Entities), ..) | (BlockRole::Buffer, SiteKind::Grow, _) => "grow",
        (BlockRole::Outside(outside::Use::Raw), ..) => "alloc",
        (BlockRole::Outside(outside::Use::Images), ..) => "image",
        (BlockRole::Outside(outside::Use::Fonts), ..) => "font",
        (BlockRole::Outside(outside::Use::Sounds), ..) => "sound",
        (BlockRole::Outside(_), ..) => "handle",
        (BlockRole::Entity, ..) => "spawn",
        (BlockRole::Buffer, ..) => "slice data",
        (_, SiteKind::Concat, _) => "concat",
        (_, SiteKind::Number, _) => "string(n)",
        (_, SiteKind::Substring, _) => "substring",
        (_, SiteKind::Keep, _) => "keep",
        (.., Some(ty)) if ty.kind == TypeKind::Closure => "closure",
        (.., Some(ty)) if ty.kind != TypeKind::String => return format!("new {}", name(ty.name)),
        _ => "text",
    };
    kind.into()
}
