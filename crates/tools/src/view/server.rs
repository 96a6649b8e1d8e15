//! HTTP on the loopback interface.
//!
//! Any web page can make the browser send requests here, directly or by rebinding its own name to
//! 127.0.0.1. The first shows in Origin and the second in Host, so both must be ours.

use std::io::{Read, Write};
use std::net::{Ipv4Addr, TcpListener};
use std::sync::Arc;
use std::thread;
use std::time::UNIX_EPOCH;

use anyhow::{Context, Result, anyhow};
use tiny_http::{Header, Method, Request, Response, Server};
use vpxm_replay::{Engine, Settings, Worker};
use vpxm_wire::capture::SpooledCapture;
use vpxm_wire::protocol::Profile;

use super::against::Against;
use super::api::{Answer, Api};
use super::event::{Notify, ViewerEvent};
use super::index::SharedIndex;
use super::indexer::Indexer;
use super::profile_watch;
use super::source::FrameSource;
use super::stamp::WatchedFile;

/// As many as a browser has connections, so that no status waits behind a slow picture.
const SERVING_THREADS: usize = 6;
const QUESTION_BYTES: u64 = 1 << 20;
const TEXT: &str = "text/plain; charset=utf-8";

/// Each file by its path on the server, from the folder that those paths start in.
macro_rules! assets {
    ($($folder:literal: $($name:literal),*;)*) => {
        &[$($(($name, include_str!(concat!($folder, $name))),)*)*]
    };
}

const ASSETS: &[(&str, &str)] = assets! {
    "assets/": "index.html", "view.css", "icon.svg", "main.js", "api.js", "session.js", "status.js", "screen.js",
        "transport.js", "fly.js", "toolbar.js", "panels.js", "facts.js", "pick.js", "nodes.js", "records.js";
    "../": "web/base.css", "web/dom.js", "web/keys.js", "web/theme.js", "web/state.js", "web/pictures.js",
        "web/compare.js", "web/loupe.js";
};

const HEADERS: [(&str, &str); 4] = [
    ("Cache-Control", "no-store"),
    ("Content-Security-Policy", "default-src 'self'; frame-ancestors 'none'; base-uri 'none'"),
    ("Cross-Origin-Resource-Policy", "same-origin"),
    ("X-Content-Type-Options", "nosniff"),
];

pub struct Viewer {
    server: Server,
    port: u16,
    api: Api,
}

struct Reply {
    status: u16,
    content_type: &'static str,
    body: Vec<u8>,
}

impl Reply {
    fn refusal(status: u16, why: impl ToString) -> Self {
        Self { status, content_type: TEXT, body: why.to_string().into_bytes() }
    }
}

impl Viewer {
    /// Listens on `port`, or any free one for 0, and starts to read the capture.
    pub fn start(
        source: FrameSource,
        settings: Settings,
        against: Option<Against>,
        port: u16,
        engine: Engine,
        notify: impl Fn(ViewerEvent<'_>) + Send + Sync + 'static,
    ) -> Result<Self> {
        let given_profile = source.profile.as_ref().map(Profile::load).transpose()?;
        // A pipe cannot be read twice.
        let profile_file = source.profile.clone().filter(|path| path.is_file());
        let file = WatchedFile::new(&source.capture, source.follow);
        let capture = SpooledCapture::open(&source.capture, source.follow)?;
        let name = capture.name().display().to_string();
        let place = || format!("cannot listen on port {port}");
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).with_context(place)?;
        let port = listener.local_addr()?.port();
        let server = Server::from_listener(listener, None).map_err(|error| anyhow!(error))?;

        let index = SharedIndex::default();
        let notify: Notify = Arc::new(notify);
        let edits = profile_file
            .zip(given_profile.clone())
            .map(|(path, first)| profile_watch::watch(path, first, index.clone(), notify.clone()));
        let indexer = Indexer {
            capture,
            index: index.clone(),
            given_profile,
            source: source.clone(),
            edits,
            notify,
        };
        thread::spawn(|| indexer.run());
        let api = Api {
            run: UNIX_EPOCH.elapsed().unwrap_or_default().as_micros() as u64,
            index,
            cursor: Default::default(),
            file,
            name,
            source,
            against,
            settings,
            engine,
        };
        Ok(Self { server, port, api })
    }

    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}/", self.port)
    }

    /// Returns only if listening fails.
    pub fn serve(self) -> Result<()> {
        let serve = || -> std::io::Result<()> {
            let mut worker = self.api.engine.worker();
            loop {
                let mut request = self.server.recv().inspect_err(|_| self.server.unblock())?;
                let reply = self.reply(&mut worker, &mut request);
                // A tab that was closed is not an error.
                let _ = send(request, reply);
            }
        };
        thread::scope(|scope| {
            (1..SERVING_THREADS).for_each(|_| _ = scope.spawn(serve));
            serve().context("cannot accept connections")
        })
    }

    fn reply(&self, worker: &mut Worker, request: &mut Request) -> Reply {
        if !is_ours(request) {
            return Reply::refusal(
                403,
                format_args!("this viewer answers only its own page, {}", self.url()),
            );
        }
        let path = request.url().split('?').next().unwrap_or_default();
        let answer = match (request.method(), path) {
            (Method::Get, "/status") => self.api.status(),
            (Method::Get | Method::Head, _) => return asset(path),
            (Method::Post, "/ask") => {
                let body = std::io::BufReader::new(request.as_reader().take(QUESTION_BYTES));
                match serde_json::from_reader(body) {
                    Ok(question) => self.api.answer(worker, question),
                    Err(error) => return Reply::refusal(400, error),
                }
            }
            _ => return Reply::refusal(405, "that method is not allowed here"),
        };
        // A frame that cannot be drawn is a message for the page to show, not an HTTP error.
        let (content_type, body) = match answer {
            Ok(Answer::Json(body)) => ("application/json", body),
            Ok(Answer::Files(body)) => ("application/octet-stream", body),
            Ok(Answer::Outdated) => return Reply::refusal(204, ""),
            Err(error) => (TEXT, format!("{error:#}").into_bytes()),
        };
        Reply { status: 200, content_type, body }
    }
}

/// The port in Host is left free, as a tunnel may change it. Origin must then match it.
fn is_ours(request: &Request) -> bool {
    let values = |name| {
        let headers = request.headers().iter().filter(move |header| header.field.equiv(name));
        headers.map(|header| header.value.as_str())
    };
    let hosts: Vec<_> = values("Host").collect();
    let [host] = hosts[..] else { return false };
    let with_port = host.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok());
    let name = with_port.map_or(host, |(name, _)| name);
    ["127.0.0.1", "localhost"].iter().any(|ours| name.eq_ignore_ascii_case(ours))
        && values("Origin").all(|origin| origin.strip_prefix("http://") == Some(host))
}

fn asset(path: &str) -> Reply {
    let name = if path == "/" { "index.html" } else { path.trim_start_matches('/') };
    let Some((_, text)) = ASSETS.iter().find(|(known, _)| *known == name) else {
        return Reply::refusal(404, "there is no such page");
    };
    let content_type = match name.rsplit('.').next() {
        Some("html") => "text/html; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("svg") => "image/svg+xml",
        _ => "text/javascript; charset=utf-8",
    };
    Reply { status: 200, content_type, body: text.as_bytes().into() }
}

/// In one write: a header sent on its own would hold up the body until it was acknowledged, 40 ms later.
fn send(request: Request, Reply { status, content_type, body }: Reply) -> std::io::Result<()> {
    let mut bytes = Vec::with_capacity(body.len() + 512);
    let mut response =
        Response::from_data(body).with_status_code(status).with_chunked_threshold(usize::MAX);
    for (name, value) in HEADERS.into_iter().chain([("Content-Type", content_type)]) {
        response.add_header(Header::from_bytes(name, value).expect("the headers are ASCII"));
    }
    let (version, is_head) = (request.http_version().clone(), *request.method() == Method::Head);
    response.raw_print(&mut bytes, version, &[], is_head, None)?;
    let mut writer = request.into_writer();
    writer.write_all(&bytes)?;
    writer.flush()
}
