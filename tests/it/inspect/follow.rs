use std::fs::{self, OpenOptions};
use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use serde_json::Value;
use vpxm::Profile;
use vpxm_wire::capture::Follower;

use super::Saved;
use crate::support::{BINARY, Builder, RED, moving, rect};

fn append(path: &Path, bytes: &[u8]) {
    OpenOptions::new().append(true).open(path).unwrap().write_all(bytes).unwrap();
}

#[test]
fn a_follower_starts_over_on_a_file_that_shrank_regrew_or_was_replaced() {
    let changes: [fn(&Path); 3] = [
        |path| fs::write(path, b"o").unwrap(),
        |path| fs::write(path, b"another, and longer").unwrap(),
        |path| vpxm_base::files::write(path, b"old").unwrap(),
    ];
    // Windows refuses to rename over a file that is open.
    for change in changes.into_iter().take(if cfg!(windows) { 2 } else { 3 }) {
        let saved = Saved::new(b"old");
        let path = saved.0.path().join("c.bin");
        let mut restarts = 0;
        let mut change = Some(change);
        let read = |mut follower: Follower| {
            let mut first = [0];
            follower.read_exact(&mut first)?;
            if let Some(change) = change.take() {
                follower.read_exact(&mut [0; 2])?;
                change(&path);
                follower.read_exact(&mut [0])?;
            }
            Ok(first[0])
        };
        let on_restart = || {
            restarts += 1;
            Ok(())
        };
        let first = Follower::open(&path).unwrap().restarting(read, on_restart).unwrap();
        assert_eq!((first, restarts), (fs::read(&path).unwrap()[0], 1));
    }
}

/// `dump --follow`, which is killed on drop.
struct Following(Child, mpsc::Receiver<String>);

impl Following {
    fn start(path: &Path, action: &str) -> Self {
        let mut command = Command::new(BINARY);
        command.arg("dump").arg(path).args(["--follow", "--json", "--action", action]);
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let (lines, (sender, receiver)) =
            (BufReader::new(child.stdout.take().unwrap()).lines(), mpsc::channel());
        std::thread::spawn(move || {
            lines.map_while(Result::ok).try_for_each(|line| sender.send(line))
        });
        Self(child, receiver)
    }

    fn record(&self) -> Value {
        serde_json::from_str(&self.1.recv_timeout(Duration::from_secs(60)).expect("a line"))
            .unwrap()
    }
}

impl Drop for Following {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

#[test]
fn dump_keeps_up_and_starts_over() {
    let (short, long) = (moving(1), moving(2));
    let split = short.bytes().len() + 5;
    let saved = Saved::new(&long.bytes()[..split]);
    let path = saved.0.path().join("c.bin");
    let following = Following::start(&path, "draw_scene");
    let next_commit = || {
        let record = following.record();
        (record["frame"].as_u64().unwrap(), record["offset"].as_u64().unwrap() as usize + 16)
    };
    assert_eq!(next_commit(), (0, short.bytes().len()));
    append(&path, &long.bytes()[split..]);
    assert_eq!(next_commit(), (1, long.bytes().len()));
    let mut fresh = Builder::flat();
    fresh.commit();
    fs::write(&path, fresh.bytes()).unwrap();
    assert_eq!(next_commit(), (0, fresh.bytes().len()));
}

#[test]
fn dump_infers_again_when_an_arena_loads_after_the_menus() {
    let layout = "extends = 'rel410'\n[types.5]\nbytes = 80\nwords = { matrix = 3 }";
    let mut builder = Builder::new(Profile::parse(layout).unwrap(), "");
    builder.commit();
    let (saved, menus) = (Saved::new(builder.bytes()), builder.bytes().len());
    let path = saved.0.path().join("c.bin");
    let following = Following::start(&path, "flush");
    let view = following.record();
    let model = builder.shape(RED, &rect(0.0, 0.0, 9.0, 9.0, 0.0));
    for step in 1..9 {
        builder.place(model.geogroup, [step as f32, 2.5, -64.0]);
    }
    builder.commit();
    append(&path, &builder.bytes()[menus..]);
    assert_eq!(following.record(), view, "it starts over");
    let dcs =
        std::iter::repeat_with(|| following.record()).find(|flush| flush["fields"]["type"] == 5);
    assert_eq!(dcs.unwrap()["fields"]["matrix"][10], 2.5);
    let types = &saved.json("info")["types"];
    assert_eq!([&types[1]["type"], &types[1]["inferred"]], [5, 8 * 64]);
}
