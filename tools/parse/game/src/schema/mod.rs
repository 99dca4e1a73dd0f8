//! The program's schema, which describes it to an editor, and `Build`, which gives the program that schema's hash.
//!
//! A schema tells of what was written, with its comments, and of nothing that a lowering made. So `pages` reads the
//! files again, with their trivia. `data` lists what an editor of data needs, and `code` and `function_values` are the
//! code map.

mod code;
mod data;
mod function_values;
mod json;
mod lang;
mod pages;

use fence_check::{Checker, Lowering, Operand};
use fence_schema::ast::{Op, TypeId};
use fence_syntax::{Arg, List, Name};

use self::json::object;
use self::pages::Pages;
use crate::helpers::{self, Helper};
use crate::registries::UNITS;

pub const LOWERING: Lowering = Lowering { function, finish, ..Lowering::NONE };

fn function(cx: &mut Checker, name: Name, args: List<Arg>) -> Option<Operand> {
    let text = match helpers::left_by_prelude(cx, name)? {
        "is_windowed" => return Some(Operand::known(cx.src.options.windowed.into(), TypeId::BOOL, name.span)),
        "window_title" => cx.src.options.title.as_deref().unwrap_or(cx.src.text(cx.src.name.sym)),
        "app_name" => &cx.src.app.name,
        "app_id" => &cx.src.app.id,
        "app_version" => &cx.src.app.version,
        called @ "schema_hash" => {
            let func = Helper { name: called, params: &[], result: TypeId::LONG }.func_at_the_end(cx, |cx, span| {
                let is_wanted = cx.has_whole_code() && !cx.src.options.release;
                let hash = if is_wanted { fnv1a(document(cx).as_bytes()) } else { 0 };
                let hash = cx.code.constant(hash as i64, TypeId::LONG, span);
                cx.code.act(Op::Return(hash), span);
            });
            return Some(helpers::call_for_prelude(cx, func, args, name.span));
        }
        _ => return None,
    };
    Some(Operand::made(cx.code.literal(text.as_bytes(), name.span), TypeId::STRING, name.span))
}

fn finish(cx: &mut Checker) {
    cx.description.schema = cx.src.asks.schema.then(|| document(cx));
}

pub fn fnv1a(bytes: &[u8]) -> u64 {
    bytes.iter().fold(0xCBF2_9CE4_8422_2325, |hash, &byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01B3))
}

fn document(cx: &Checker) -> String {
    let pages = Pages::read(cx);
    let document = object! {
        schema_version: 1,
        program: cx.src.text(cx.src.name.sym),
        records: data::records(&pages),
        registries: data::registries(&pages),
        consts: data::consts(&pages),
        functions: data::functions(&pages),
        components: data::components(&pages),
        natives: data::natives(&pages),
        units: UNITS.map(|(unit, _)| unit).to_vec(),
        lang: lang::describe(cx.src),
        code: code::map(&pages),
    };
    document.outlined()
}
