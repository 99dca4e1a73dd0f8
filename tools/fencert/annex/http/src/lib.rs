//! The natives under `Http`. Only the program's thread touches a request; its transfer has a thread of its own.
//!
//! Invariant: a method, URL or header reaches the wire as the one piece of text that it was, or the request fails.

#![allow(unsafe_code)]

mod transfer;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fs::File;
use std::mem;
use std::os::fd::FromRawFd;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use fencert_annex::{Text, answer_with, lent, native};

use crate::transfer::{Header, Order, Progress, Reply};

const PENDING: i32 = -1;
const MOST_PARSED_HEADERS: usize = 256;

#[derive(Default)]
struct Request {
    /// None once it is sent.
    order: Option<Order>,
    saves_to: Option<Vec<u8>>,
    progress: Arc<Progress>,
    has_told_failure: bool,
}

impl Request {
    fn reply(&self) -> Option<&Reply> {
        self.progress.outcome.get()?.as_ref().ok()
    }

    fn body(&self) -> Option<&[u8]> {
        self.reply().filter(|_| self.saves_to.is_none()).map(|reply| &reply.body[..])
    }

    fn body_len(&self) -> Option<i32> {
        self.reply().map(|_| self.progress.received.load(Relaxed))
    }
}

thread_local! {
    /// The last handle, and the requests. No handle is used twice, so one that was freed finds nothing.
    static REQUESTS: RefCell<(i32, BTreeMap<i32, Request>)> = const { RefCell::new((0, BTreeMap::new())) };
}

fn add(request: Request) -> i32 {
    REQUESTS.with_borrow_mut(|(last, requests)| {
        *last += 1;
        requests.insert(*last, request);
        *last
    })
}

fn with<R>(handle: i32, act: impl FnOnce(&mut Request) -> Option<R>) -> Option<R> {
    REQUESTS.with_borrow_mut(|(_, requests)| act(requests.get_mut(&handle)?))
}

fn amend(handle: i32, change: impl FnOnce(&mut Order)) {
    with(handle, |request| request.order.as_mut().map(change));
}

fn text_of(handle: i32, text: impl FnOnce(&mut Request) -> Option<&[u8]>) -> *const u8 {
    with(handle, |request| Some(answer_with(text(request)))).unwrap_or_default()
}

#[native]
fn fence_annex_http_open(method: Text, url: Text) -> i32 {
    let order = Order { method: method.bytes().into(), url: url.bytes().into(), ..Order::default() };
    add(Request { order: Some(order), ..Request::default() })
}

#[native]
fn fence_annex_http_set(handle: i32, name: Text, value: Text) {
    amend(handle, |order| {
        order.headers.retain(|header| !header.is(name.bytes()));
        order.headers.push(Header::new(name.bytes(), value.bytes()));
    });
}

#[native]
unsafe fn fence_annex_http_body(handle: i32, data: *const u8, len: i32) {
    // SAFETY: the prelude passes no more than a slice's length, or else the program vouches for its buffer.
    amend(handle, |order| order.body = unsafe { lent(data, len) }.into());
}

#[native]
fn fence_annex_http_save_to(handle: i32, path: Text) {
    with(handle, |request| request.order.is_some().then(|| request.saves_to = Some(path.bytes().into())));
}

/// The file that the prelude must make before it sends the request.
#[native]
fn fence_annex_http_file_wanted(handle: i32) -> *const u8 {
    text_of(handle, |request| request.order.as_ref().and(request.saves_to.as_deref()))
}

#[native]
unsafe fn fence_annex_http_send(handle: i32, descriptor: i32) {
    // SAFETY: the prelude passes -1, or a descriptor that it has just opened and never uses again.
    let file = (descriptor >= 0).then(|| unsafe { File::from_raw_fd(descriptor) });
    with(handle, |request| {
        let order = request.order.take()?;
        match (&request.saves_to, file) {
            (Some(path), None) => request.progress.fail(format!("cannot write {:?}", String::from_utf8_lossy(path))),
            (_, file) => transfer::start(order, file, &request.progress),
        }
        Some(())
    });
}

#[native]
fn fence_annex_http_poll(handle: i32) -> i32 {
    with(handle, |request| match request.progress.outcome.get() {
        None => Some(PENDING),
        Some(outcome) => outcome.as_ref().ok().map(|reply| reply.status.into()),
    })
    .unwrap_or(0)
}

/// Why it failed, the first time that this is asked.
#[native]
fn fence_annex_http_failure(handle: i32) -> *const u8 {
    answer_with(with(handle, |request| {
        let why = request.progress.outcome.get()?.as_ref().err()?;
        (!mem::replace(&mut request.has_told_failure, true)).then(|| format!("the request failed: {why}"))
    }))
}

#[native]
fn fence_annex_http_text(handle: i32) -> *const u8 {
    text_of(handle, |request| request.body())
}

#[native]
fn fence_annex_http_header(handle: i32, name: Text) -> *const u8 {
    text_of(handle, |request| Some(&request.reply()?.headers.iter().find(|header| header.is(name.bytes()))?.value))
}

#[native]
fn fence_annex_http_body_len(handle: i32) -> i32 {
    with(handle, |request| request.body_len()).unwrap_or(0)
}

#[native]
fn fence_annex_http_received(handle: i32) -> i32 {
    with(handle, |request| match request.saves_to {
        Some(_) => Some(request.progress.received.load(Relaxed)),
        None => request.body_len(),
    })
    .unwrap_or(0)
}

#[native]
fn fence_annex_http_expected(handle: i32) -> i32 {
    with(handle, |request| match request.saves_to {
        Some(_) => request.progress.announced.get().copied(),
        None => request.body_len(),
    })
    .unwrap_or(-1)
}

#[native]
fn fence_annex_http_free(handle: i32) {
    if let Some(request) = REQUESTS.with_borrow_mut(|(_, requests)| requests.remove(&handle)) {
        request.progress.fail("it was freed".into());
    }
}

#[native]
unsafe fn fence_annex_http_parse(data: *const u8, len: i32) -> i32 {
    // SAFETY: the prelude passes no more than a slice's length, or else the program vouches for its buffer.
    let (reply, progress) = (parse(unsafe { lent(data, len) }), Progress::default());
    progress.received.store(reply.as_ref().map_or(0, |reply| reply.body.len() as i32), Relaxed);
    _ = progress.outcome.set(reply);
    add(Request { progress: progress.into(), ..Request::default() })
}

fn parse(raw: &[u8]) -> Result<Reply, String> {
    let mut headers = [httparse::EMPTY_HEADER; MOST_PARSED_HEADERS];
    let mut head = httparse::Response::new(&mut headers);
    let httparse::Status::Complete(head_bytes) = head.parse(raw).map_err(|why| why.to_string())? else {
        return Err("the reply ends before its headers do".into());
    };
    let headers = head.headers.iter().map(|header| Header::new(header.name.as_bytes(), header.value)).collect();
    Ok(Reply { status: head.code.unwrap_or(0), headers, body: raw[head_bytes..].into() })
}
