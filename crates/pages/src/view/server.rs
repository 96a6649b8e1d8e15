//! HTTP on the loopback interface.
//!
//! Any web page can make the browser send requests here, directly or by rebinding its own name to
//! 127.0.0.1. The first shows in Origin and the second in Host, so both must be ours.

use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, TcpListener};
use std::thread;
use std::time::UNIX_EPOCH;

use anyhow::{Context, Result, anyhow};
use tiny_http::{Header, Method, Request, Response, Server};
use vpxm_replay::{Engine, Settings, Worker};
use vpxm_wire::protocol::Profile;

use super::against::Against;
use super::api::{Answer, Api, Question};
use super::index::SharedIndex;
use super::indexer::{Indexer, Terminal};
use super::profile_watch;
use super::source::FrameSource;
use super::stamp::WatchedFile;

/// As many as a browser has connections, so that no status waits behind a slow picture.
const SERVING_THREADS: usize = 6;
const QUESTION_BYTES: u64 = 1 << 20;
const BYTES: &str = "application/octet-stream";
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
    pub url: String,
    api: Api,
}

impl Viewer {
    /// Listens on `port`, or any free one for 0, and starts to read the capture.
    pub fn start(
        source: FrameSource,
        settings: Settings,
        against: Option<Against>,
        port: u16,
        engine: Engine,
        terminal: Terminal,
    ) -> Result<Self> {
        let given_profile = source.profile.as_ref().map(Profile::load).transpose()?;
        // A pipe cannot be read twice.
        let profile_file = source.profile.clone().filter(|path| path.is_file());
        let file = WatchedFile::new(&source.capture, source.follow);
        let place = || format!("cannot listen on port {port}");
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).with_context(place)?;
        let url = format!("http://{}/", listener.local_addr()?);
        let server = Server::from_listener(listener, None).map_err(|error| anyhow!(error))?;
        // Last of all that can fail, so that no decoder is left running.
        let (capture, original) = source.open()?;
        let name = capture.name().display().to_string();

        let index = SharedIndex::default();
        if let Some((path, first)) = profile_file.zip(given_profile.clone()) {
            let index = index.clone();
            thread::spawn(move || profile_watch::watch(&path, first, &index, terminal.warning));
        }
        let indexer = Indexer { capture, index: index.clone(), source: source.clone(), terminal };
        thread::spawn(|| indexer.run(given_profile));
        let api = Api {
            run: UNIX_EPOCH.elapsed().unwrap_or_default().as_micros() as u64,
            index,
            cursor: Default::default(),
            file,
            original,
            name,
            source,
            against,
            settings,
            engine,
        };
        Ok(Self { server, url, api })
    }

    /// Returns only if listening fails.
    pub fn serve(self) -> Result<()> {
        let serve = || -> io::Result<()> {
            let mut worker = self.api.engine.worker();
            loop {
                let request = self.server.recv().inspect_err(|_| self.server.unblock())?;
                // A tab that was closed is not an error.
                let _ = self.reply(&mut worker, request);
            }
        };
        thread::scope(|scope| {
            (1..SERVING_THREADS).for_each(|_| _ = scope.spawn(serve));
            serve().context("cannot accept connections")
        })
    }

    fn reply(&self, worker: &mut Worker, mut request: Request) -> io::Result<()> {
        if !is_ours(&request) {
            let why = format!("this viewer answers only its own page, {}", self.url);
            return refuse(request, 403, &why);
        }
        let path = String::from(request.url().split('?').next().unwrap_or_default());
        let answer = match (request.method(), &*path) {
            (Method::Get, "/status") => self.api.status(),
            (Method::Get | Method::Head, _) => return send_asset(request, &path),
            (Method::Post, "/ask" | "/play") => {
                let body = io::BufReader::new(request.as_reader().take(QUESTION_BYTES));
                match serde_json::from_reader(body) {
                    Ok(question) if path == "/play" => {
                        return self.play(worker, &question, request);
                    }
                    Ok(question) => self.api.answer(worker, question),
                    Err(error) => return refuse(request, 400, &error.to_string()),
                }
            }
            _ => return refuse(request, 405, "that method is not allowed here"),
        };
        // A frame that cannot be drawn is a message for the page to show, not an HTTP error.
        match answer {
            Ok(Answer::Json(body)) => send(request, 200, "application/json", &body),
            Ok(Answer::Files(body)) => send(request, 200, BYTES, &body),
            Ok(Answer::Outdated) => refuse(request, 204, ""),
            Err(error) => send(request, 200, TEXT, format!("{error:#}").as_bytes()),
        }
    }

    /// One long reply, as a request for each picture would cost the browser twice the time that drawing it does.
    /// The chunks are ours, since tiny_http holds back the end of one until the next begins.
    fn play(&self, worker: &mut Worker, question: &Question, request: Request) -> io::Result<()> {
        let (head, mut writer) = (head(&request, 200, BYTES, None)?, request.into_writer());
        writer.write_all(&head)?;
        let mut send_chunk = |bytes: &[u8]| {
            writer.write_all(
                &[format!("{:x}\r\n", bytes.len()).as_bytes(), bytes, b"\r\n"].concat(),
            )?;
            writer.flush()
        };
        self.api.play(worker, question, &mut send_chunk)?;
        send_chunk(&[])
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

fn send_asset(request: Request, path: &str) -> io::Result<()> {
    let name = if path == "/" { "index.html" } else { path.trim_start_matches('/') };
    let Some((_, text)) = ASSETS.iter().find(|(known, _)| *known == name) else {
        return refuse(request, 404, "there is no such page");
    };
    let content_type = match name.rsplit('.').next() {
        Some("html") => "text/html; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("svg") => "image/svg+xml",
        _ => "text/javascript; charset=utf-8",
    };
    send(request, 200, content_type, text.as_bytes())
}

fn refuse(request: Request, status: u16, why: &str) -> io::Result<()> {
    send(request, status, TEXT, why.as_bytes())
}

/// In one write: a header sent on its own would hold up the body until it was acknowledged, 40 ms later.
fn send(request: Request, status: u16, content_type: &str, body: &[u8]) -> io::Result<()> {
    let mut bytes = head(&request, status, content_type, Some(body.len()))?;
    if *request.method() != Method::Head {
        bytes.extend(body);
    }
    let mut writer = request.into_writer();
    writer.write_all(&bytes)?;
    writer.flush()
}

/// With no `length`, the body must come in chunks.
fn head(
    request: &Request,
    status: u16,
    content_type: &str,
    length: Option<usize>,
) -> io::Result<Vec<u8>> {
    let header = |(name, value)| Header::from_bytes(name, value).expect("the headers are ASCII");
    let headers = HEADERS.into_iter().chain([("Content-Type", content_type)]).map(header).collect();
    let response = Response::new(status.into(), headers, io::empty(), length, None);
    let (mut bytes, version) = (Vec::new(), request.http_version().clone());
    response.with_chunked_threshold(usize::MAX).raw_print(&mut bytes, version, &[], true, None)?;
    Ok(bytes)
}
