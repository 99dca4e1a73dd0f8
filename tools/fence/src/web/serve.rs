//! Serves a built page to this machine alone, for `fence run`.

use std::ffi::OsString;
use std::io::Cursor;
use std::net::{Ipv4Addr, TcpListener};
use std::path::Path;
use std::process::ExitCode;
use std::{env, fs};

use serde_json::{Map, json};
use tiny_http::{Header, Response, Server};

use super::MODULE;
use super::page::{PAGE, data_block};
use crate::assets::BUNDLED_PACK;
use crate::error::{Context, Error, Result, say};

/// A browser keeps saves by port, so each run tries the same ones in the same order.
const PORTS: std::ops::Range<u16> = 8640..8660;
/// The variables that the runtime reads. No others are given to a page.
const VARIABLE_PREFIXES: [&str; 3] = ["FENCE_", "R3D_", "LUDIC_"];

/// Runs until it is interrupted. It reads the files anew for each request, so a reload shows a later build.
pub fn serve(folder: &Path, arguments: &[OsString]) -> Result<ExitCode> {
    let listener = listen()?;
    let address = listener.local_addr().cannot("listen on", "loopback")?;
    let server = Server::from_listener(listener, None).map_err(|why| why.to_string()).cannot("serve", folder)?;
    say(format_args!("fence: play it at http://{address}/ (Ctrl-C stops serving)"));
    let settings = settings_of_run(arguments);
    for request in server.incoming_requests() {
        let path = request.url().split('?').next().unwrap_or_default();
        let missing = || Response::from_string("not found\n").with_status_code(404);
        let response = file(folder, path, &settings).unwrap_or_else(missing);
        // A browser may hang up at any time, or be slow to read.
        std::thread::spawn(|| request.respond(response));
    }
    Err("the listener failed").cannot("serve", folder)
}

fn listen() -> Result<TcpListener> {
    let ports: Vec<u16> = match env::var("FENCE_PORT") {
        Ok(port) => vec![port.parse().map_err(|_| Error::Usage(format!("FENCE_PORT is {port:?}, which is no port")))?],
        Err(_) => PORTS.collect(),
    };
    let addresses: Vec<_> = ports.iter().map(|&port| (Ipv4Addr::LOCALHOST, port).into()).collect();
    TcpListener::bind(&addresses[..]).cannot("listen on", format!("port {}", ports[0]))
}

fn settings_of_run(arguments: &[OsString]) -> String {
    let text = |text: &OsString| text.to_string_lossy().into_owned();
    let variables = env::vars_os().map(|(name, value)| (text(&name), text(&value).into()));
    let env: Map<_, _> =
        variables.filter(|(name, _)| VARIABLE_PREFIXES.iter().any(|it| name.starts_with(it))).collect();
    data_block("run", &json!({ "args": arguments.iter().map(text).collect::<Vec<_>>(), "env": env }))
}

fn file(folder: &Path, path: &str, settings: &str) -> Option<Response<Cursor<Vec<u8>>>> {
    let (name, kind, ending) = match path.strip_prefix('/')? {
        "" | PAGE => (PAGE, "text/html; charset=utf-8", settings),
        MODULE => (MODULE, "application/wasm", ""),
        BUNDLED_PACK => (BUNDLED_PACK, "application/octet-stream", ""),
        _ => return None,
    };
    let mut content = fs::read(folder.join(name)).ok()?;
    content.extend(ending.as_bytes());
    let response = Response::from_data(content).with_header(Header::from_bytes("Content-Type", kind).ok()?);
    Some(response.with_header(Header::from_bytes("Cache-Control", "no-store").ok()?))
}
