//! One request on the wire, through ureq. TLS trusts the system's certificates, and that cannot be turned off.

use std::error::Error;
use std::fs::File;
use std::io::{Read, Write};
use std::net::IpAddr;
use std::sync::atomic::AtomicI32;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, LazyLock, OnceLock};
use std::thread;
use std::time::Duration;

use ureq::http::{self, Uri};
use ureq::tls::{Certificate, RootCerts, TlsConfig};
use ureq::{Agent, Proxy};

const MOST_BYTES_IN_MEMORY: i32 = 256 << 20;
const PIECE_BYTES: usize = 64 << 10;
/// How long a server may say nothing.
const PATIENCE: Option<Duration> = Some(Duration::from_secs(60));

pub struct Header {
    name: Vec<u8>,
    pub value: Vec<u8>,
}

impl Header {
    pub fn new(name: &[u8], value: &[u8]) -> Self {
        Self { name: name.into(), value: value.into() }
    }

    pub fn is(&self, name: &[u8]) -> bool {
        self.name.eq_ignore_ascii_case(name)
    }
}

#[derive(Default)]
pub struct Order {
    pub method: Vec<u8>,
    pub url: Vec<u8>,
    pub headers: Vec<Header>,
    pub body: Vec<u8>,
}

pub struct Reply {
    pub status: u16,
    pub headers: Vec<Header>,
    pub body: Vec<u8>,
}

/// What a request shares with its transfer.
#[derive(Default)]
pub struct Progress {
    pub received: AtomicI32,
    pub announced: OnceLock<i32>,
    /// The transfer gives up if it finds this set.
    pub outcome: OnceLock<Result<Reply, String>>,
}

impl Progress {
    pub fn fail(&self, why: String) {
        _ = self.outcome.set(Err(why));
    }
}

static DIRECT: LazyLock<Agent> = LazyLock::new(|| agent(None));
static PROXIED: LazyLock<Agent> = LazyLock::new(|| agent(Proxy::try_from_env()));

fn agent(proxy: Option<Proxy>) -> Agent {
    let roots = rustls_native_certs::load_native_certs().certs;
    let roots: Vec<_> = roots.iter().map(|root| Certificate::from_der(root).to_owned()).collect();
    #[allow(deprecated, reason = "it lacks only post-quantum key exchange")]
    let ciphers = rustls::crypto::ring::default_provider();
    let tls = TlsConfig::builder()
        .unversioned_rustls_crypto_provider(ciphers.into())
        .root_certs(RootCerts::Specific(roots.into()));
    Agent::config_builder()
        .tls_config(tls.build())
        .proxy(proxy)
        .http_status_as_error(false)
        .allow_non_standard_methods(true)
        .timeout_resolve(PATIENCE)
        .timeout_connect(PATIENCE)
        .timeout_per_read(PATIENCE)
        .timeout_per_write(PATIENCE)
        .build()
        .new_agent()
}

/// A proxy would take such a host to be itself.
fn is_loopback(url: &Uri) -> bool {
    let host = url.host().unwrap_or_default().trim_matches(['[', ']']);
    host.eq_ignore_ascii_case("localhost") || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
}

pub fn start(order: Order, file: Option<File>, progress: &Arc<Progress>) {
    let shared = progress.clone();
    let transfer = move || _ = shared.outcome.set(run(order, file, &shared).map_err(|why| why.to_string()));
    if let Err(why) = thread::Builder::new().spawn(transfer) {
        progress.fail(why.to_string());
    }
}

fn run(order: Order, file: Option<File>, progress: &Progress) -> Result<Reply, Box<dyn Error>> {
    let mut request = http::Request::builder().method(&order.method[..]).uri(&order.url[..]);
    if !order.headers.iter().any(|header| header.is(b"accept-encoding")) {
        request = request.header("accept-encoding", "identity");
    }
    for Header { name, value } in order.headers {
        request = request.header(name, value);
    }
    let request = request.body(())?;
    let agent = if is_loopback(request.uri()) { &DIRECT } else { &PROXIED };
    let has_body = !order.body.is_empty() || matches!(&order.method[..], b"POST" | b"PUT" | b"PATCH");
    let response = if has_body { agent.run(request.map(|()| order.body)) } else { agent.run(request) };
    let (head, incoming) = response?.into_parts();

    let most = if file.is_some() { i32::MAX } else { MOST_BYTES_IN_MEMORY };
    if let Some(length) = incoming.content_length() {
        _ = progress.announced.set(within(length, most)?);
    }
    let mut body = Vec::new();
    match file {
        Some(file) => receive(incoming.into_reader(), file, most, progress)?,
        None => receive(incoming.into_reader(), &mut body, most, progress)?,
    }
    let headers = head.headers.iter().map(|(name, value)| Header::new(name.as_ref(), value.as_bytes())).collect();
    Ok(Reply { status: head.status.as_u16(), headers, body })
}

fn within(bytes: u64, most: i32) -> Result<i32, String> {
    i32::try_from(bytes).ok().filter(|&bytes| bytes <= most).ok_or_else(|| format!("its body passes {most} bytes"))
}

fn receive(mut from: impl Read, mut to: impl Write, most: i32, progress: &Progress) -> Result<(), Box<dyn Error>> {
    let (mut piece, mut total) = (vec![0; PIECE_BYTES], 0);
    loop {
        let count = from.read(&mut piece)?;
        if count == 0 || progress.outcome.get().is_some() {
            return Ok(());
        }
        total = within(total as u64 + count as u64, most)?;
        to.write_all(&piece[..count])?;
        progress.received.store(total, Relaxed);
    }
}
