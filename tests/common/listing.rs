//! A whole project in one string: `main.ludic`, and then a line `--- name` before each other file.

use super::Project;

fn files(listing: &str) -> Vec<(&str, Vec<&str>)> {
    let mut files = vec![("main.ludic", Vec::new())];
    for line in listing.lines() {
        match line.trim_start().strip_prefix("--- ") {
            Some(name) => files.push((name, Vec::new())),
            None => files.last_mut().unwrap().1.push(line),
        }
    }
    files
}

pub fn project(listing: &str) -> Project {
    let project = Project::empty();
    files(listing).iter().for_each(|(name, lines)| project.write(name, lines.join("\n")));
    project
}

/// It prints these words, one a line.
#[track_caller]
pub fn runs(listing: &str, words: &str) {
    project(listing).fence("run --debug").prints(&(words.replace(' ', "\n") + "\n"));
}

/// Each line that ends in `#~ text` has an error that holds the text, or with `#~ warning: text` a warning. No other line
/// has either.
#[track_caller]
pub fn diagnoses(listing: &str) {
    let outcome = project(listing).fence("check --diagnostics=json").exits(1);
    let mut found = outcome.json().as_array().unwrap().clone();
    let mut missing = Vec::new();
    for (file, lines) in files(listing) {
        for (marker, line) in lines.iter().zip(1..).filter_map(|(text, line)| Some((text.split_once("#~ ")?.1, line))) {
            let (severity, text) = marker.strip_prefix("warning: ").map_or(("error", marker), |text| ("warning", text));
            let here: Vec<_> = found.extract_if(.., |one| one["file"] == file && one["line"] == line).collect();
            if !here.iter().any(|one| one["severity"] == severity && one["message"].as_str().unwrap().contains(text)) {
                missing.push(format!("{file}:{line}: wanted {marker:?}, got {}", serde_json::json!(here)));
            }
        }
    }
    missing.extend(found.iter().map(|one| format!("unwanted: {one}")));
    assert!(missing.is_empty(), "{}", missing.join("\n"));
}
