//! A client of the real `fence lsp`, which keeps its buffers as an editor does.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, PipeWriter, Read, Write};
use std::ops::Range;
use std::sync::mpsc::{Receiver, channel};

use serde_json::{Value, json};

use super::{PATIENCE, Project};

pub struct Editor<'a> {
    project: &'a Project,
    server: duct::Handle,
    input: PipeWriter,
    output: Receiver<Value>,
    /// The version of the last edit, or the id of the last request.
    count: i64,
    /// Each open file's version and text.
    buffers: BTreeMap<String, (i64, String)>,
    /// The last that was published for each address.
    published: BTreeMap<String, Value>,
    pub capabilities: Value,
}

fn read_message(output: &mut impl BufRead) -> Option<Value> {
    let mut header = String::new();
    (0..2).try_for_each(|_| output.read_line(&mut header).ok().map(drop))?;
    let length = header.trim().strip_prefix("Content-Length: ")?.parse().ok()?;
    serde_json::from_reader(output.take(length)).ok()
}

pub fn position(text: &str, byte: usize) -> Value {
    let line = text[..byte].rsplit('\n').next().unwrap();
    json!({ "line": text[..byte].matches('\n').count(), "character": line.encode_utf16().count() })
}

pub fn bytes(text: &str, range: &Value) -> Range<usize> {
    let byte = |at: &Value| {
        let start: usize = text.split_inclusive('\n').take(at["line"].as_u64().unwrap() as usize).map(str::len).sum();
        let units = text[start..].encode_utf16().take(at["character"].as_u64().unwrap() as usize);
        start + String::from_utf16(&Vec::from_iter(units)).unwrap().len()
    };
    byte(&range["start"])..byte(&range["end"])
}

impl<'a> Editor<'a> {
    pub fn start(project: &'a Project, flags: &[&str]) -> Self {
        let ((its_input, input), (from_it, its_output)) = (std::io::pipe().unwrap(), std::io::pipe().unwrap());
        let command =
            project.command("fence", [&["lsp"], flags].concat()).stdin_file(its_input).stdout_file(its_output);
        let server = command.stderr_capture().unchecked().start().unwrap();
        let ((heard, output), mut from_it) = (channel(), BufReader::new(from_it));
        std::thread::spawn(move || {
            std::iter::from_fn(|| read_message(&mut from_it)).try_for_each(|one| heard.send(one))
        });
        let (count, buffers, published, capabilities) = Default::default();
        let mut editor = Self { project, server, input, output, count, buffers, published, capabilities };
        editor.capabilities =
            editor.request("initialize", json!({ "capabilities": {} })).unwrap()["capabilities"].take();
        editor.notify("initialized", json!({}));
        editor
    }

    /// The server must leave cleanly, with no panic on the way.
    pub fn quit(mut self) {
        self.request("shutdown", Value::Null).unwrap();
        self.notify("exit", Value::Null);
        let output = self.server.wait_timeout(PATIENCE).unwrap().unwrap();
        assert_eq!((output.status.code(), String::from_utf8_lossy(&output.stderr)), (Some(0), "".into()));
    }

    fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        let body = message.to_string();
        self.input.write_all(format!("Content-Length: {}\r\n\r\n{body}", body.len()).as_bytes()).unwrap();
    }

    fn receive(&mut self) -> Value {
        let message = self.output.recv_timeout(PATIENCE).expect("the server says no more");
        if message["method"] == "textDocument/publishDiagnostics" {
            self.published.insert(message["params"]["uri"].as_str().unwrap().into(), message["params"].clone());
        }
        message
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.send(json!({ "method": method, "params": params }));
    }

    /// The result, or the error's message.
    pub fn request(&mut self, method: &str, params: Value) -> Result<Value, String> {
        self.count += 1;
        self.send(json!({ "id": self.count, "method": method, "params": params }));
        loop {
            let mut message = self.receive();
            if message["id"] == self.count && message["method"].is_null() {
                return message["error"]["message"]
                    .as_str()
                    .map(String::from)
                    .map_or(Ok(message["result"].take()), Err);
            }
        }
    }

    pub fn uri(&self, name: &str) -> String {
        format!("file://{}", self.project.root().canonicalize().unwrap().join(name).display()).replace(' ', "%20")
    }

    pub fn name(&self, uri: &str) -> String {
        uri.trim_start_matches(&self.uri("")).trim_start_matches("file://").replace("%20", " ")
    }

    /// The buffer, or else the file.
    pub fn text(&self, name: &str) -> String {
        self.buffers.get(name).map_or_else(|| self.project.read(name), |(_, text)| text.clone())
    }

    pub fn open(&mut self, name: &str) {
        self.open_with(name, &self.project.read(name));
    }

    pub fn open_with(&mut self, name: &str, text: &str) {
        self.count += 1;
        self.buffers.insert(name.into(), (self.count, text.into()));
        let document = json!({ "uri": self.uri(name), "languageId": "ludic", "version": self.count, "text": text });
        self.notify("textDocument/didOpen", json!({ "textDocument": document }));
    }

    pub fn close(&mut self, name: &str) {
        self.buffers.remove(name);
        self.notify("textDocument/didClose", json!({ "textDocument": { "uri": self.uri(name) } }));
    }

    pub fn splice(&mut self, name: &str, bytes: Range<usize>, new: &str) {
        self.count += 1;
        let (version, text) = self.buffers.get_mut(name).unwrap();
        let range = json!({ "start": position(text, bytes.start), "end": position(text, bytes.end) });
        text.replace_range(bytes, new);
        *version = self.count;
        let (document, change) =
            (json!({ "uri": self.uri(name), "version": self.count }), json!({ "range": range, "text": new }));
        self.notify("textDocument/didChange", json!({ "textDocument": document, "contentChanges": [change] }));
    }

    #[track_caller]
    pub fn replace(&mut self, name: &str, old: &str, new: &str) {
        let start = self.text(name).find(old).expect(old);
        self.splice(name, start..start + old.len(), new);
    }

    /// Makes the server's edits, in a buffer if the file has one.
    pub fn apply(&mut self, name: &str, edits: &Value) {
        let mut text = self.text(name);
        for edit in edits.as_array().unwrap().iter().rev() {
            text.replace_range(bytes(&text, &edit["range"]), edit["newText"].as_str().unwrap());
        }
        if self.buffers.contains_key(name) {
            self.splice(name, 0..self.text(name).len(), &text);
        }
        self.project.write(name, text);
        self.notify("workspace/didChangeWatchedFiles", json!({ "changes": [{ "uri": self.uri(name), "type": 2 }] }));
    }

    /// A request with all that any takes: a position, the whole range, and the new name of a rename.
    pub fn ask_at(&mut self, feature: &str, name: &str, byte: usize, new_name: &str) -> Result<Value, String> {
        let text = self.text(name);
        let params = json!({
            "textDocument": { "uri": self.uri(name) },
            "position": position(&text, byte),
            "range": { "start": position(&text, 0), "end": position(&text, text.len()) },
            "context": { "includeDeclaration": true },
            "newName": new_name,
        });
        self.request(&format!("textDocument/{feature}"), params)
    }

    /// Where the `|` of `place` is, when the rest of that is found in the file.
    #[track_caller]
    pub fn find(&self, name: &str, place: &str) -> usize {
        self.text(name).find(&place.replace('|', "")).expect(place) + place.find('|').unwrap_or(0)
    }

    #[track_caller]
    pub fn ask(&mut self, feature: &str, name: &str, place: &str) -> Value {
        self.ask_at(feature, name, self.find(name, place), "").unwrap()
    }

    /// Renames, and saves the files that change.
    pub fn rename(&mut self, name: &str, byte: usize, new_name: &str) -> Result<(), String> {
        let edit = self.ask_at("rename", name, byte, new_name)?;
        edit["changes"].as_object().unwrap().iter().for_each(|(uri, edits)| self.apply(&self.name(uri), edits));
        Ok(())
    }

    /// Waits for a file's diagnostics to be those of its latest version, and for there to be so many.
    pub fn diagnostics(&mut self, name: &str, count: usize) -> Vec<Value> {
        let (uri, version) = (self.uri(name), self.buffers.get(name).map(|(version, _)| *version));
        loop {
            let shown = self.published.get(&uri).filter(|shown| shown["version"].as_i64() == version);
            match shown.and_then(|shown| shown["diagnostics"].as_array()) {
                Some(all) if all.len() == count => return all.clone(),
                other => _ = (println!("{name}: {other:?}"), self.receive()),
            }
        }
    }
}
