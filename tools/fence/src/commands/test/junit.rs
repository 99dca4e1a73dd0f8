//! Test results as JUnit XML, in the form that CI services read.

use std::fmt::Write;

use super::{Case, Suite, Verdict};

pub fn xml(suites: &[Suite]) -> String {
    let all = totals(suites.iter().flat_map(|suite| &suite.cases));
    let mut xml = format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"fence test\" {all}>\n");
    for Suite { file, cases } in suites.iter().filter(|suite| !suite.cases.is_empty()) {
        let _ = writeln!(xml, "  <testsuite name=\"{}\" {}>", attribute(file), totals(cases.iter()));
        xml.extend(cases.iter().map(|case| testcase(file, case)));
        xml += "  </testsuite>\n";
    }
    xml + "</testsuites>\n"
}

fn totals<'a>(cases: impl Iterator<Item = &'a Case> + Clone) -> String {
    let count = |verdict| cases.clone().filter(|case| case.verdict == verdict).count();
    let (failures, errors) = (count(Verdict::Failed), count(Verdict::Broken));
    let time: f64 = cases.clone().map(|case| case.time.as_secs_f64()).sum();
    format!("tests=\"{}\" failures=\"{failures}\" errors=\"{errors}\" time=\"{time:.3}\"", cases.count())
}

fn testcase(suite: &str, case: &Case) -> String {
    let Case { name, at, output, time, .. } = case;
    let located = output.lines().find(|line| line.contains(".ludic:"));
    let (message, output) = (attribute(located.unwrap_or("failed")), escape(output));
    let body = match case.verdict {
        Verdict::Passed => format!("<system-out>{output}</system-out>"),
        Verdict::Failed => format!("<failure message=\"{message}\">{output}</failure>"),
        Verdict::Broken => format!("<error message=\"{message}\">{output}</error>"),
    };
    let [name, suite, file] = [name, suite, &at.file].map(attribute);
    let (line, time) = (at.line, time.as_secs_f64());
    format!(
        "    <testcase name=\"{name}\" classname=\"{suite}\" file=\"{file}\" line=\"{line}\" time=\"{time:.3}\">\
         {body}</testcase>\n"
    )
}

/// XML has no way to write most control characters, even as references.
fn escape(text: &str) -> String {
    let forbidden = |c: char| c < ' ' && !matches!(c, '\t' | '\n' | '\r') || matches!(c, '\u{fffe}' | '\u{ffff}');
    quick_xml::escape::escape(text.replace(forbidden, "\u{fffd}")).replace('\r', "&#13;")
}

/// A reader turns a tab or a line end in an attribute into a space, unless it is written as a reference.
fn attribute(text: &str) -> String {
    escape(text).replace('\t', "&#9;").replace('\n', "&#10;")
}
