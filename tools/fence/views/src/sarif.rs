//! Errors and findings as a SARIF 2.1.0 log, with each chain as a code flow.

use std::io::{self, Write};

use fence_schema::container::Reader;
use fence_schema::diagnostic::{Diagnostic, Location};
use fence_schema::frames::{Finding, FindingKind, Store, What};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use crate::{Analysis, Error, write_json};

const SCHEMA: &str = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
const ESCAPED_IN_PATHS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');
/// A longer code flow has only its root and its last calls.
const MOST_CALLS: usize = 16;
/// The rule of every error and warning of the compiler's.
const COMPILE: &str = "compile";

/// Writes the diagnostics, and the findings too if the program got as far as an artifact.
pub fn write(diagnostics: &[Diagnostic], reader: Option<&Reader>, out: &mut dyn Write) -> Result<(), Error> {
    Ok(write_log(diagnostics, reader.map(Analysis::of).transpose()?, out)?)
}

pub(crate) fn write_log(diagnostics: &[Diagnostic], analysis: Option<Analysis>, out: &mut dyn Write) -> io::Result<()> {
    let findings =
        analysis.iter().flat_map(|&analysis| analysis.frames.findings.iter().map(move |one| finding(analysis, one)));
    let results: Vec<Value> = diagnostics.iter().map(diagnostic).chain(findings).collect();
    let rules = FindingKind::ALL.map(|kind| (kind.word(), rule(kind)));
    let rules = [(COMPILE, ("error", "The program breaks a rule of the language"))].into_iter().chain(rules);
    let rules = rules.map(|(id, (level, text))| {
        json!({ "id": id, "shortDescription": { "text": text }, "defaultConfiguration": { "level": level } })
    });
    let driver = json!({ "name": "fence", "version": env!("CARGO_PKG_VERSION"), "rules": Value::from_iter(rules) });
    let mut run = json!({ "tool": { "driver": driver }, "columnKind": "unicodeCodePoints" });
    run["results"] = results.into();
    let mut log = json!({ "$schema": SCHEMA, "version": "2.1.0" });
    log["runs"] = vec![run].into();
    write_json(out, &log)
}

/// A kind's level and description.
fn rule(kind: FindingKind) -> (&'static str, &'static str) {
    match kind {
        FindingKind::Alloc => ("note", "Frame code allocates"),
        FindingKind::Keep => ("note", "What a frame allocates may outlive it"),
        FindingKind::Birth => ("note", "Code outside a frame leaves garbage for the collector"),
        FindingKind::Drop => ("warning", "A new handle is never handed on"),
        FindingKind::Leak => ("warning", "A record is released, and a handle that it owns is not"),
        FindingKind::Grow => ("warning", "Frames add to something long-lived, and nothing takes from it"),
    }
}

fn diagnostic(diagnostic: &Diagnostic) -> Value {
    let help = diagnostic.help.iter().map(|help| format!("\nhelp: {help}"));
    let text: String = [diagnostic.message.clone()].into_iter().chain(help).collect();
    let labels = diagnostic.labels.iter().enumerate().map(
        |(id, label)| json!({ "id": id, "physicalLocation": physical(&label.at), "message": message(&label.message) }),
    );
    json!({
        "ruleId": COMPILE,
        "level": diagnostic.severity,
        "message": message(&text),
        "locations": [{ "physicalLocation": physical(&diagnostic.at) }],
        "relatedLocations": Value::from_iter(labels),
    })
}

fn finding(analysis: Analysis, finding: &Finding) -> Value {
    let Analysis { ast, frames, .. } = analysis;
    let text = analysis.message(finding);
    let function = json!({ "name": ast.func_name(finding.func), "kind": "function" });
    let mut result = json!({
        "ruleId": finding.kind().word(),
        "level": rule(finding.kind()).0,
        "message": message(&text),
        "locations": [{ "physicalLocation": physical(&ast.locate(finding.span)), "logicalLocations": [function] }],
    });
    let mut chain = frames.chain(ast, finding.func, finding.span);
    if !chain.is_empty() {
        chain.drain(1..chain.len().saturating_sub(MOST_CALLS).max(1));
        let calls = chain.windows(2).map(|pair| {
            (pair[0].at, format!("`{}` reaches `{}`", ast.func_name(pair[0].func), ast.func_name(pair[1].func)))
        });
        let mut steps: Vec<_> = calls.chain([(finding.span, text)]).collect();
        if let What::Keep(_, Store::At(store)) = finding.what {
            steps.push((store, "it is stored here".into()));
        }
        let steps = steps.into_iter().map(|(at, text)| {
            json!({ "location": { "physicalLocation": physical(&ast.locate(at)), "message": message(&text) } })
        });
        result["codeFlows"] = json!([{ "threadFlows": [{ "locations": Value::from_iter(steps) }] }]);
    }
    result
}

/// In a SARIF message `{0}` is a placeholder and `[text](target)` a link, so the user's own are escaped.
fn message(text: &str) -> Value {
    json!({ "text": text.replace('{', "{{").replace('}', "}}").replace("](", "\\](") })
}

fn physical(at: &Location) -> Value {
    let scheme = if at.file.starts_with('/') { "file://" } else { "" };
    let uri = format!("{scheme}{}", utf8_percent_encode(&at.file, ESCAPED_IN_PATHS));
    let mut location = json!({ "artifactLocation": { "uri": uri } });
    if at.line > 0 {
        location["region"] = json!({ "startLine": at.line, "startColumn": at.col.max(1) });
    }
    location
}
