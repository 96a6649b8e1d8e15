//! The viewer's server, over real sockets. The page is tested in tests/browser.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tempfile::tempdir;
use vpxm::Profile;
use vpxm_wire::capture::Action;

use crate::support::{BINARY, Builder, RED, moving, rect, vpxm};

struct Viewer {
    child: Child,
    host: String,
}

impl Viewer {
    fn start(capture: &Path, options: &[&str]) -> Self {
        Self::start_with(capture, options, Stdio::null())
    }

    fn start_with(capture: &Path, options: &[&str], stdin: Stdio) -> Self {
        let mut command = Command::new(BINARY);
        command.arg("view").arg(capture).args(options).args(["--ss", "1", "--gamma", "linear"]);
        let mut child =
            command.stdin(stdin).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let url = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Self { child, host: url.trim_start_matches("http://").trim_end_matches('/').into() }
    }

    /// The status code and the body.
    fn request(&self, line: &str, headers: &str, body: &str) -> (u16, Vec<u8>) {
        let mut stream = TcpStream::connect(&self.host).unwrap();
        let length = body.len();
        let head =
            format!("{line} HTTP/1.1\r\n{headers}Connection: close\r\nContent-Length: {length}");
        stream.write_all(format!("{head}\r\n\r\n{body}").as_bytes()).unwrap();
        let mut reply = Vec::new();
        stream.read_to_end(&mut reply).unwrap();
        let body = reply.split_off(memchr::memmem::find(&reply, b"\r\n\r\n").unwrap() + 4);
        let head = String::from_utf8_lossy(&reply);
        let code = head[9..12].parse().unwrap();
        assert!(code != 200 || head.contains("X-Content-Type-Options: nosniff"), "{head}");
        (code, body)
    }

    fn own_request(&self, line: &str, body: &str) -> (u16, Vec<u8>) {
        self.request(line, &format!("Host: {}\r\n", self.host), body)
    }

    fn ask(&self, question: Value) -> Vec<u8> {
        self.own_request("POST /ask", &question.to_string()).1
    }

    fn ask_json(&self, question: Value) -> Value {
        serde_json::from_slice(&self.ask(question)).unwrap()
    }

    fn picture(&self, frame: usize) -> Vec<u8> {
        let mut answer = self.ask(json!({ "ask": "picture", "frame": frame }));
        answer.split_off(memchr::memchr(b'\n', &answer).map_or(0, |caption| caption + 1))
    }

    #[track_caller]
    fn wait_for(&self, is_reached: impl Fn(&Value) -> bool) -> Value {
        let deadline = Instant::now() + Duration::from_secs(60);
        loop {
            let status: Value =
                serde_json::from_slice(&self.own_request("GET /status", "").1).unwrap();
            if is_reached(&status) {
                return status;
            }
            assert!(Instant::now() < deadline, "{status}");
            std::thread::sleep(Duration::from_millis(10));
        }
    }

    #[track_caller]
    fn wait_for_frames(&self, frames: usize) -> Value {
        self.wait_for(|status| status["frames"] == frames && status["is_indexed"] == true)
    }
}

impl Drop for Viewer {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn pixels(builder: &Builder) -> Vec<Vec<u8>> {
    builder.pictures().iter().map(|picture| picture.rgb().into()).collect()
}

/// Long enough for several checkpoints, with an upload under way at every commit.
fn long_capture() -> Builder {
    let mut builder = Builder::flat();
    let shape = builder.shape(RED, &rect(-40.0, -20.0, -10.0, 20.0, -64.0));
    for frame in 0..200 {
        builder.encoder.record(Action(45), &[0; 6000]).unwrap();
        builder.set_colour(shape.material, [frame as f32 / 200.0, 1.0, 0.0]);
        builder.encoder.record(Action(23), &[shape.geometry.0, 0, 4, 3]).unwrap();
        builder.commit();
        let points = rect(-40.0, -20.0, frame as f32 / 4.0, 20.0, -64.0);
        builder.encoder.record(Action(23), bytemuck::cast_slice(&points)).unwrap();
    }
    builder
}

#[test]
fn seeking_in_any_order_equals_playing_for_files_packed_files_and_pipes() {
    let (builder, folder) = (long_capture(), tempdir().unwrap());
    let (plain, packed) = (folder.path().join("plain"), folder.path().join("packed"));
    builder.save(&plain);
    fs::write(&packed, zstd::encode_all(builder.bytes(), 1).unwrap()).unwrap();
    let (expected, rng) = (pixels(&builder), &mut fastrand::Rng::with_seed(7));
    let piped = Viewer::start_with(Path::new("-"), &[], File::open(&packed).unwrap().into());
    for viewer in [Viewer::start(&plain, &[]), Viewer::start(&packed, &[]), piped] {
        viewer.wait_for_frames(200);
        let jumps = std::iter::repeat_with(|| rng.usize(..200)).take(30);
        for frame in jumps.chain((30..60).rev()).chain(190..200) {
            assert!(viewer.picture(frame) == expected[frame], "frame {frame}");
        }
        assert!(String::from_utf8(viewer.picture(200)).unwrap().contains("no frame 200"));
    }
}

#[test]
fn the_offsets_that_a_pick_gives_lead_to_their_records() {
    let folder = tempdir().unwrap();
    long_capture().save(folder.path().join("long"));
    let viewer = Viewer::start(&folder.path().join("long"), &[]);
    viewer.wait_for_frames(200);
    let pick = viewer.ask_json(json!({ "ask": "pick", "frame": 150, "pixel": [90, 64] }));
    let surface = &pick["surfaces"][0];
    for (offset, frame, name) in [
        (&surface["paint"][0]["flushed"], 150, "flush"),
        (&surface["geometry"]["vertices"], 149, "set_geom_verts"),
        (&surface["geometry"]["linked"], 0, "list_add"),
    ] {
        let page = viewer.ask_json(json!({ "ask": "records", "frame": 3, "offset": offset }));
        let record =
            page["records"].as_array().unwrap().iter().find(|record| record["offset"] == *offset);
        assert_eq!((&page["frame"], &record.unwrap()["name"]), (&frame.into(), &name.into()));
    }
}

#[test]
fn foreign_hosts_and_origins_are_refused() {
    let folder = tempdir().unwrap();
    moving(1).save(folder.path().join("one"));
    let viewer = Viewer::start(&folder.path().join("one"), &[]);
    let host = &viewer.host;
    assert!(host.starts_with("127.0.0.1:"));
    let local = host.replace("127.0.0.1", "localhost");
    for (headers, code) in [
        (format!("Host: {host}\r\nOrigin: http://{host}\r\n"), 200),
        (format!("Host: {local}\r\n"), 200),
        (String::new(), 403),
        (format!("Host: {}\r\n", host.replace("127.0.0.1", "example.test")), 403),
        (format!("Host: {}\r\n", host.replace("127.0.0.1", "localhost.example.test")), 403),
        (format!("Host: {host}\r\nHost: example.test\r\n"), 403),
        (format!("Host: {host}\r\nOrigin: http://example.test\r\n"), 403),
        (format!("Host: {host}\r\nOrigin: http://127.0.0.1:1\r\n"), 403),
        (format!("Host: {host}\r\nOrigin: null\r\n"), 403),
    ] {
        for line in ["GET /", "GET /status", "POST /ask"] {
            assert_eq!(
                viewer.request(line, &headers, r#"{"ask":"groups"}"#).0,
                code,
                "{line} {headers}"
            );
        }
    }
    assert_eq!(viewer.own_request("GET /../Cargo.toml", "").0, 404);
    assert_eq!(viewer.own_request("POST /ask", "{").0, 400);
}

#[test]
fn a_question_about_another_run_gets_no_answer() {
    let folder = tempdir().unwrap();
    moving(1).save(folder.path().join("one"));
    let [earlier, viewer] = [(); 2].map(|()| Viewer::start(&folder.path().join("one"), &[]));
    for (asked, code) in [(&viewer, 200), (&earlier, 204)] {
        let status = asked.wait_for_frames(1);
        let question = json!({ "ask": "picture", "as_of": [status["run"], status["epoch"]] });
        assert_eq!(viewer.own_request("POST /ask", &question.to_string()).0, code);
    }
}

#[test]
fn following_infers_again_and_starts_over() {
    let layout = "extends = 'rel410'\ntypes.5 = { bytes = 80, words.matrix = 3 }";
    let mut builder = Builder::new(Profile::parse(layout).unwrap(), "/device~vpx");
    let shape = builder.shape(RED, &rect(0.0, 0.0, 9.0, 9.0, -64.0));
    builder.commit();
    let (folder, menu_bytes, menu) = (tempdir().unwrap(), builder.bytes().len(), pixels(&builder));
    let path = folder.path().join("growing");
    builder.save(&path);
    let viewer = Viewer::start(&path, &["--follow"]);
    assert_eq!(viewer.wait_for_frames(1)["profile"], "rel410");

    builder.place(shape.geogroup, [20.0, 0.0, 0.0]);
    builder.place(shape.geogroup, [-30.0, 5.0, 0.0]);
    builder.commit();
    let mut file = File::options().append(true).open(&path).unwrap();
    builder.bytes()[menu_bytes..].chunks(7).for_each(|bytes| file.write_all(bytes).unwrap());
    viewer.wait_for(|status| {
        status["profile"] == "inferred" && status["frames"] == 2 && status["problem"].is_null()
    });
    assert!(viewer.picture(1) == pixels(&builder)[1] && viewer.picture(1) != menu[0]);

    fs::write(&path, moving(5).bytes()).unwrap();
    assert_eq!(viewer.wait_for_frames(5)["profile"], "rel410");
    assert!(viewer.picture(1) == pixels(&moving(5))[1]);
}

#[test]
fn what_cannot_be_viewed_is_refused_at_once() {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("notes.txt"), "not a capture").unwrap();
    moving(1).save(folder.path().join("one"));
    vpxm(&folder, &["view", "notes.txt"]).exits(2).says("not a VPXM capture");
    vpxm(&folder, &["view", "absent"]).exits(2).says("cannot read absent");
    vpxm(&folder, &["view", "-", "--follow"]).exits(2).says("only a plain file");
    vpxm(&folder, &["view", "one", "--against", "absent"]).exits(2).says("absent is not a folder");
    let first = Viewer::start(&folder.path().join("one"), &[]);
    let port = first.host.rsplit(':').next().unwrap();
    vpxm(&folder, &["view", "one", "--port", port]).exits(2).says("cannot listen on port");
}

#[test]
fn a_profile_is_read_again_when_it_is_saved() {
    let (folder, builder) = (tempdir().unwrap(), moving(3));
    let [capture, profile] = ["a.raw.bin", "a.toml"].map(|name| folder.path().join(name));
    builder.save(&capture);
    fs::write(&profile, "extends = 'rel410'").unwrap();
    let viewer = Viewer::start(&capture, &["--profile", profile.to_str().unwrap()]);
    viewer.wait_for_frames(3);
    let before = viewer.picture(2);

    fs::remove_file(&profile).unwrap();
    viewer.wait_for(|status| {
        status["profile_error"].as_str().is_some_and(|it| it.contains("a.toml"))
    });
    assert_eq!(viewer.picture(2), before);

    let edited = "extends = 'rel410'\nname = 'edited'\n[types.11]\nwords.diffuse = 11";
    fs::write(&profile, crate::support::utf16(edited)).unwrap();
    viewer.wait_for(|status| status["profile"] == "edited" && status["profile_error"].is_null());
    viewer.wait_for_frames(3);
    let options = "render a.raw.bin --profile a.toml --frame 2 --ss 1 --gamma linear -o a.png";
    vpxm(folder.path(), &options.split(' ').collect::<Vec<_>>()).exits(0);
    let mut reader =
        png::Decoder::new(BufReader::new(File::open(folder.path().join("a.png")).unwrap()))
            .read_info()
            .unwrap();
    let mut expected = vec![0; reader.output_buffer_size().unwrap()];
    reader.next_frame(&mut expected).unwrap();
    assert!(viewer.picture(2) == expected && before != expected);
}

#[test]
fn a_film_has_the_frames_in_order_and_ends_with_the_capture() {
    let (folder, builder) = (tempdir().unwrap(), moving(12));
    builder.save(folder.path().join("twelve"));
    let viewer = Viewer::start(&folder.path().join("twelve"), &[]);
    viewer.wait_for_frames(12);
    let body = viewer.own_request("POST /play", r#"{"ask": "picture", "frame": 3}"#).1;
    let (mut chunks, expected, mut frames) = (&body[..], pixels(&builder), Vec::new());
    let line = |bytes: &mut &[u8]| bytes.lines().next().unwrap().unwrap();
    while let length @ 1.. = usize::from_str_radix(&line(&mut chunks), 16).unwrap() {
        let mut picture = chunks.split_off(..length).unwrap();
        let caption: Value = serde_json::from_str(&line(&mut picture)).unwrap();
        let frame = caption["frame"].as_u64().unwrap() as usize;
        assert!(picture == expected[frame] && line(&mut chunks).is_empty(), "frame {frame}");
        frames.push(frame);
    }
    assert!(frames[0] == 3 && frames.is_sorted_by(|a, b| a < b), "{frames:?}");
    assert_eq!(chunks, b"\r\n");
}
