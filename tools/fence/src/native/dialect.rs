//! `fence-emit` writes what LLVM 15 reads. This rewrites the debug information that a later version has a better form for.

use std::borrow::Cow;

use fence_schema::units::PLAIN_FIXED;
use memchr::memmem;

use super::units::Unit;

/// What a debugger shows as a decimal, and the first LLVM that reads it.
const SCALED_FIXED: &str =
    r#"!DIFixedPointType(name: "fixed", size: 32, encoding: DW_ATE_signed_fixed, kind: Binary, factor: -16)"#;
const FIRST_WITH_FIXED: u32 = 21;

/// From this version on, LLVM turns each such call into a record, which takes a twelfth of its time in a debug build.
const DECLARING_CALL: &str = "\n call void @llvm.dbg.declare(metadata ";
const FIRST_WITH_RECORDS: u32 = 19;

/// No text of the user's has bare quotes or line ends, so none is taken for IR.
pub fn newest(unit: &Unit, major: u32) -> Cow<'_, str> {
    let mut text = Cow::from(&unit.text);
    // A module cannot mix records and calls, and an edited one may spell a call in any way.
    if major >= FIRST_WITH_RECORDS && !unit.untrusted {
        text = with_records(&unit.text).map_or(text, Cow::from);
    }
    if major >= FIRST_WITH_FIXED && memmem::find(text.as_bytes(), PLAIN_FIXED.as_bytes()).is_some() {
        text = text.replace(PLAIN_FIXED, SCALED_FIXED).into();
    }
    text
}

/// None if there is no call to rewrite.
fn with_records(text: &str) -> Option<String> {
    let (mut out, mut copied) = (String::with_capacity(text.len()), 0);
    for start in memmem::find_iter(text.as_bytes(), DECLARING_CALL) {
        let rest = &text[start + DECLARING_CALL.len()..];
        let line = &rest[..rest.find('\n')?];
        let (arguments, location) = line.rsplit_once("), !dbg ")?;
        let (slot, metadata) = arguments.split_once(", metadata ")?;
        let (variable, expression) = metadata.rsplit_once(", metadata ")?;
        out.extend([
            &text[copied..start],
            "\n #dbg_declare(",
            slot,
            ", ",
            variable,
            ", ",
            expression,
            ", ",
            location,
            ")",
        ]);
        copied = start + DECLARING_CALL.len() + line.len();
    }
    (copied > 0).then(|| out + &text[copied..])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn calls_become_records_only_where_llvm_reads_those() {
        let variable = r#"!DILocalVariable(name: "a, metadata ), !dbg ", line: 1)"#;
        let call = format!("{DECLARING_CALL}ptr %s1, metadata {variable}, metadata !DIExpression()), !dbg !7");
        let record = format!("\n #dbg_declare(ptr %s1, {variable}, !DIExpression(), !7)");
        let mut unit = Unit { name: String::new(), text: format!("start:{call}{call}\n ret void\n"), untrusted: false };
        assert_eq!(newest(&unit, 19), format!("start:{record}{record}\n ret void\n"));
        assert_eq!(newest(&unit, 18), unit.text);
        unit.untrusted = true;
        assert_eq!(newest(&unit, 19), unit.text);
    }
}
