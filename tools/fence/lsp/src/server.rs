//! The protocol: its handshake, its notifications, and when a request is answered.

use std::collections::BTreeMap;
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use crossbeam_channel::{never, select};
use fence_schema::options::Options;
use lsp_server::{Connection, ErrorCode, Message, Notification, Request, RequestId, Response};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::features::{self, Asked, Feature, Refusal};
use crate::programs::Entry;
use crate::text::{Selection, Text};
use crate::uri;
use crate::workspace::{Done, Task, Workspace};

/// How long after the last edit a large program's index and placement start by themselves.
const PAUSE: Duration = Duration::from_millis(200);
/// How long a large program's check waits after an edit. An editor asks for completions straight after one, and a check
/// on every core would make that answer several times as slow.
const HEAD_START: Duration = Duration::from_millis(5);

struct Server {
    connection: Connection,
    workspace: Workspace,
    /// The requests that wait for work, in order.
    waiting: Vec<(Request, Entry, Task)>,
    /// What the client shows for each file, and of which version.
    published: BTreeMap<PathBuf, (Option<i64>, Vec<Value>)>,
    last_edit: Instant,
    client: Value,
    requests_sent: i32,
    is_shut_down: bool,
}

#[derive(Deserialize)]
struct Change {
    range: Option<Selection>,
    text: String,
}

pub fn run(options: Options, cache: PathBuf) -> io::Result<bool> {
    let (connection, threads) = Connection::stdio();
    let (id, mut start) = connection.initialize_start().map_err(io::Error::other)?;
    let about = json!({ "name": "fence", "version": env!("CARGO_PKG_VERSION") });
    let greeting = json!({ "capabilities": features::capabilities(), "serverInfo": about });
    connection.initialize_finish(id, greeting).map_err(io::Error::other)?;

    let (done, finished) = crossbeam_channel::unbounded();
    let (workspace, client) = (Workspace::new(options, cache, done)?, start["capabilities"].take());
    let (waiting, published, requests_sent, is_shut_down) = Default::default();
    let last_edit = Instant::now();
    let mut server =
        Server { connection, workspace, waiting, published, last_edit, client, requests_sent, is_shut_down };
    server.watch_files();
    loop {
        let quiet = server.last_edit.elapsed();
        let is_awaited = |entry: &Entry, task| server.waiting.iter().any(|own| own.1 == *entry && own.2 == task);
        let delay = |task| if task == Task::Check { HEAD_START } else { PAUSE };
        server.workspace.start_work(|entry, task| quiet >= delay(task) || is_awaited(entry, task));
        let next = [HEAD_START, PAUSE].into_iter().find(|&delay| quiet < delay && !server.workspace.is_up_to_date());
        let pause = next.map_or_else(never, |delay| crossbeam_channel::at(server.last_edit + delay));
        let messages = if server.answers_soon() { never() } else { server.connection.receiver.clone() };
        select! {
            recv(messages) -> message => match message {
                Ok(Message::Request(request)) => server.request(request),
                Ok(Message::Notification(notice)) if notice.method != "exit" => _ = server.notice(notice),
                Ok(Message::Response(_)) => {}
                _ => break,
            },
            recv(finished) -> done => done.into_iter().for_each(|done| server.finish(done)),
            recv(pause) -> _ => {}
        }
    }
    drop(server.connection);
    threads.join().map(|()| server.is_shut_down)
}

impl Server {
    fn send(&self, message: impl Into<Message>) {
        // If the client has gone, the loop learns that from its next read.
        _ = self.connection.sender.send(message.into());
    }

    fn ask(&mut self, method: &str, params: Value) {
        self.requests_sent = self.requests_sent.wrapping_add(1);
        self.send(Request { id: self.requests_sent.into(), method: method.into(), params });
    }

    fn refuse(&self, id: RequestId, code: ErrorCode, message: &str) {
        self.send(Response::new_err(id, code as i32, message.into()));
    }

    fn watch_files(&mut self) {
        if self.client["workspace"]["didChangeWatchedFiles"]["dynamicRegistration"] == true {
            let (method, watchers) =
                ("workspace/didChangeWatchedFiles", [json!({ "globPattern": "**/*.{ludic,lres,xml,lss,po}" })]);
            let watch = json!({ "id": "sources", "method": method, "registerOptions": { "watchers": watchers } });
            self.ask("client/registerCapability", json!({ "registrations": [watch] }));
        }
    }

    /// A request about a small program is answered before the next message is read, so that no edit overtakes it.
    fn answers_soon(&self) -> bool {
        self.waiting.iter().any(|(_, entry, _)| self.workspace.program(entry).is_some_and(|own| own.is_small()))
    }

    /// None if it is not understood, which the protocol gives no way to say.
    fn notice(&mut self, Notification { method, mut params }: Notification) -> Option<()> {
        let document = params.get_mut("textDocument").map(Value::take).unwrap_or_default();
        let (address, version) = (document["uri"].as_str(), document["version"].as_i64().unwrap_or(0));
        match &*method {
            "textDocument/didOpen" => {
                let path = uri::path(address?);
                let text = Text::new(&path, document["text"].as_str()?.into());
                self.workspace.close(&path);
                self.published.entry(path.clone()).and_modify(|shown| shown.0 = None);
                self.workspace.set(path, address?.into(), version, text);
            }
            "textDocument/didChange" => {
                let path = uri::path(address?);
                let mut text = Text::new(&path, self.workspace.documents.get(&path)?.text.string.clone());
                for change in Vec::<Change>::deserialize(params.get("contentChanges")?).ok()? {
                    let bytes = change.range.map_or(0..text.string.len(), |at| text.byte(at.start)..text.byte(at.end));
                    text.string.replace_range(bytes.start..bytes.end.max(bytes.start), &change.text);
                    text = Text::new(&path, text.string);
                }
                self.workspace.set(path, address?.into(), version, text);
                self.drop_waiting(ErrorCode::ContentModified, |request| {
                    request.params["textDocument"]["uri"] == document["uri"]
                });
            }
            "textDocument/didClose" => self.workspace.close(&uri::path(address?)),
            "textDocument/didSave" | "workspace/didChangeWatchedFiles" => self.workspace.reload(),
            "$/cancelRequest" => {
                let id = RequestId::deserialize(&params["id"]).ok()?;
                self.drop_waiting(ErrorCode::RequestCanceled, |request| request.id == id);
                return Some(());
            }
            _ => return None,
        }
        self.last_edit = Instant::now();
        if method != "textDocument/didChange" {
            self.catch_up();
        }
        Some(())
    }

    fn drop_waiting(&mut self, code: ErrorCode, is_dropped: impl Fn(&Request) -> bool) {
        for (request, ..) in Vec::from_iter(self.waiting.extract_if(.., |(request, ..)| is_dropped(request))) {
            self.refuse(request.id, code, "the request is out of date");
        }
    }

    fn request(&mut self, request: Request) {
        match (&*request.method, features::named(&request.method)) {
            _ if self.is_shut_down => self.refuse(request.id, ErrorCode::InvalidRequest, "the server has shut down"),
            ("shutdown", _) => {
                self.drop_waiting(ErrorCode::RequestCanceled, |_| true);
                self.is_shut_down = true;
                self.send(Response::new_ok(request.id, ()));
            }
            (_, Some(feature)) => self.answer(request, feature),
            (method, None) => self.refuse(request.id, ErrorCode::MethodNotFound, &format!("there is no `{method}`")),
        }
    }

    fn answer(&mut self, request: Request, feature: &Feature) {
        let Some(asked) = Asked::new(&self.workspace, &request.params) else {
            return self.send(Response::new_ok(request.id, feature.about_nothing(request.params)));
        };
        let entry = asked.document.entry.as_ref();
        let stale = entry.and_then(|entry| feature.needs.iter().find(|&&task| !self.workspace.is_fresh(entry, task)));
        let may_try = stale.is_none() || feature.is_hurried && asked.program.is_some_and(|own| !own.is_small());
        let answer = may_try.then(|| catch_unwind(AssertUnwindSafe(|| (feature.answer)(&asked))));
        match (answer, entry.cloned().zip(stale)) {
            // What is out of date may only lack the answer.
            (None | Some(Ok(Ok(Value::Null))), Some((entry, &task))) => self.waiting.push((request, entry, task)),
            (Some(Ok(Ok(result))), _) => self.send(Response { id: request.id, response_result: Ok(result) }),
            (Some(Ok(Err(Refusal(why)))), _) => self.refuse(request.id, ErrorCode::RequestFailed, &why),
            _ => self.refuse(request.id, ErrorCode::InternalError, "this is a fault in Fence; see the server's log"),
        }
    }

    fn finish(&mut self, done: Done) {
        let has_placed = done.has_placed();
        self.workspace.finish(done);
        self.catch_up();
        // An edit in one file can move what another allocates.
        if has_placed && self.client["workspace"]["inlayHint"]["refreshSupport"] == true {
            self.ask("workspace/inlayHint/refresh", Value::Null);
        }
    }

    fn catch_up(&mut self) {
        self.publish();
        for (request, entry, task) in std::mem::take(&mut self.waiting) {
            if self.workspace.is_fresh(&entry, task) {
                self.request(request);
            } else {
                self.waiting.push((request, entry, task));
            }
        }
    }

    /// Sends the diagnostics that have changed, and those of each new version of a buffer.
    fn publish(&mut self) {
        let mut all = self.workspace.diagnostics();
        let gone = Vec::from_iter(self.published.keys().filter(|path| !all.contains_key(path.as_path())).cloned());
        all.extend(gone.iter().map(|path| (Path::new(path), Vec::new())));
        for (path, diagnostics) in all {
            let document = self.workspace.documents.get(path);
            let is_settled =
                document.and_then(|own| own.entry.as_ref()).is_none_or(|own| self.workspace.is_settled(own));
            let shown = (document.map(|document| document.version), diagnostics);
            if is_settled && self.published.get(path) != Some(&shown) {
                let mut params = json!({ "uri": self.workspace.uri(path), "diagnostics": shown.1 });
                shown.0.inspect(|&version| params["version"] = version.into());
                self.send(Notification { method: "textDocument/publishDiagnostics".into(), params });
                self.published.insert(path.into(), shown);
            }
        }
        gone.iter().for_each(|path| _ = self.published.remove(path));
    }
}
