//! `vpxm bench`. No test here depends on how long anything takes.

use std::fs;
use std::num::NonZeroUsize;

use serde_json::{Value, json};
use tempfile::TempDir;
use twox_hash::XxHash3_128;
use vpxm::{FrameNumber, PixelHash, SimdLevel};
use vpxm_bench::{Comparison, Contender, Latency, Setup, SpeedChange};
use vpxm_image::Picture;

use crate::support::{BINARY, BLUE, Builder, RED, Run, moving, rect, vpxm, vpxm_with_stdin};

fn scalar() -> Contender {
    Contender::BuiltIn { threads: 1, simd: "scalar".into() }
}

fn project() -> TempDir {
    let folder = TempDir::new().unwrap();
    moving(6).save(folder.path().join("a.raw.bin"));
    folder
}

fn bench(folder: &TempDir, words: &str) -> Run {
    let line = format!("bench --runs 3 --run-time 0 {words}");
    vpxm(folder, &line.split(' ').collect::<Vec<_>>())
}

fn report(folder: &TempDir, words: &str) -> Value {
    serde_json::from_str(&bench(folder, &format!("--json {words}")).exits(0).stdout).unwrap()
}

/// Saves a run of `a.raw.bin` as `saved.json`, with its set-up changed by `edit`.
fn save_edited(folder: &TempDir, edit: impl FnOnce(&mut Value)) {
    bench(folder, "a.raw.bin --save saved.json").exits(0);
    let path = folder.path().join("saved.json");
    let mut saved: Value = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
    edit(&mut saved["captures"][0]["setups"][0]);
    fs::write(path, saved.to_string()).unwrap();
}

#[test]
fn every_set_up_draws_the_frames_that_hash_prints() {
    let folder = project();
    let options = "a.raw.bin --frames 1-4 --ss 4 --gamma linear";
    let words: Vec<_> = ["hash"].into_iter().chain(options.split(' ')).collect();
    let lines = vpxm(&folder, &words).exits(0).stdout;
    let hash = |line: &str| line[2..].parse::<PixelHash>().unwrap().0.to_be_bytes();
    let bytes: Vec<_> = lines.lines().flat_map(hash).collect();
    let expected = PixelHash(XxHash3_128::oneshot(&bytes)).to_string();

    let report = report(&folder, &format!("{options} --threads 1,3 --simd scalar,auto"));
    let capture = &report["captures"][0];
    assert_eq!([&capture["frames"], &capture["triangles"]], [4, 4 * 4]);
    assert_eq!(capture["samples"], 4 * 128 * 128 * 16);
    let setups = capture["setups"].as_array().unwrap();
    assert_eq!(Vec::from_iter(setups.iter().map(|setup| &setup["threads"])), [1, 3, 1, 3]);
    for setup in setups {
        assert_eq!(setup["output_hash"], expected);
        assert_eq!(setup["runs"].as_array().unwrap().len(), 3);
        let rate = |name: &str| setup[format!("{name}_per_second")].as_f64().unwrap();
        assert!((rate("triangles") / rate("frames") - 4.0).abs() < 1e-9);
        assert!((rate("samples") / rate("frames") - 128.0 * 128.0 * 16.0).abs() < 1e-3);
    }
}

#[test]
fn counters_show_what_was_culled() {
    let (folder, mut builder) = (project(), Builder::flat());
    builder.shape(RED, &rect(-90.0, -90.0, 200.0, 200.0, -32.0));
    builder.shape(BLUE, &rect(-9.0, -9.0, 9.0, 9.0, -64.0));
    builder.shape(BLUE, &rect(-9.0, -9.0, 9.0, 9.0, 64.0));
    builder.commit();
    builder.commit();
    builder.save(folder.path().join("wall.raw.bin"));
    let counters = &report(&folder, "wall.raw.bin")["captures"][0]["counters"];
    assert_eq!([&counters["draws_in_view"], &counters["draws_out_of_view"]], [2.0, 1.0]);
    assert!(counters["clusters_hidden"].as_f64().unwrap() >= 1.0, "{counters}");
}

#[test]
fn the_table_names_every_stage_and_the_plot_has_a_panel_for_each_capture() {
    let folder = project();
    moving(1).save(folder.path().join("b.raw.bin"));
    let mut run = bench(&folder, "a.raw.bin b.raw.bin --plot plot.png").exits(0);
    for words in ["6 frames of 4 triangles", "1 frame of", "output hash", "p99", "is serial"] {
        run = run.says(words);
    }
    for scene in ["decode", "scene", "set-up", "tiles", "shading", "hash", "PNG"] {
        run = run.says(&format!("\n    {scene} "));
    }
    let plot = Picture::read(&folder.path().join("plot.png")).unwrap();
    assert_eq!(plot.size(), [1200, 800]);
    for panel in plot.as_plain().unwrap().rgb().chunks(1200 * 400 * 3) {
        let plotted = panel.chunks(1200 * 3).flat_map(|row| row[..915 * 3].chunks(3));
        assert!(plotted.filter(|pixel| pixel[2].saturating_sub(pixel[0]) > 60).count() > 8);
    }
}

#[test]
fn a_sweep_has_every_level_and_doubling_threads() {
    let threads = |cores| {
        let setups = Setup::sweep(NonZeroUsize::new(cores).unwrap());
        let slower_levels = SimdLevel::available().len() - 1;
        Vec::from_iter(setups[..setups.len() - slower_levels].iter().map(|it| it.threads.get()))
    };
    assert_eq!([threads(1), threads(4), threads(6)], [vec![1], vec![4, 2, 1], vec![6, 4, 2, 1]]);
    let run = bench(&project(), "a.raw.bin --sweep --frame 0").exits(0);
    SimdLevel::available().iter().fold(run, |run, level| run.says(&format!("  {level} ")));
}

#[test]
fn latency_is_summed_up_by_rank() {
    let times = (0..200).map(|frame| (FrameNumber(frame), ((frame * 7) % 200 + 1) as f64));
    let latency = Latency::of(times.collect());
    assert_eq!([latency.median_ms, latency.p99_ms, latency.worst_ms], [100.5, 198.0, 200.0]);
    assert_eq!(latency.worst_frame, FrameNumber(57));
}

#[test]
fn a_change_counts_only_beyond_the_noise_and_the_tolerance() {
    let verdict = |before: [f64; 5], speed: f64, tolerance| {
        let after = before.map(|rate| rate * speed);
        Comparison::new("a", scalar(), [(&before, ""), (&after, "")], tolerance).verdict
    };
    let (steady, noisy) = ([100.0, 100.5, 99.5, 100.2, 99.9], [100.0, 120.0, 80.0, 110.0, 90.0]);
    assert_eq!(verdict(steady, 0.9, 0.05), SpeedChange::Slower);
    assert_eq!(verdict(steady, 1.1, 0.05), SpeedChange::Faster);
    assert_eq!(verdict(steady, 0.97, 0.05), SpeedChange::Same);
    assert_eq!(verdict(steady, 0.97, 0.0), SpeedChange::Slower);
    assert_eq!(verdict(noisy, 0.9, 0.05), SpeedChange::Same);
    assert_eq!(verdict(noisy, 0.4, 0.05), SpeedChange::Slower);
    let one_disturbed = [100.0, 100.5, 99.5, 100.2, 20.0];
    assert_eq!(verdict(one_disturbed, 0.9, 0.05), SpeedChange::Slower);
}

#[test]
fn the_printed_interval_supports_the_verdict() {
    let mut random = fastrand::Rng::with_seed(2);
    let mut verdicts = std::collections::BTreeSet::new();
    for _ in 0..3000 {
        let (speed, noise) = (libm::exp(random.f64() * 3.0 - 1.5), random.f64() * random.f64());
        let [before, after] = [100.0, 100.0 * speed]
            .map(|rate| [(); 5].map(|()| rate * (1.0 + noise * random.f64())));
        let line = Comparison::new("a", scalar(), [(&before, ""), (&after, "")], 0.05).to_string();
        let words = line.split_once("frames/s,").unwrap().1.split([' ', '(', ')']);
        let numbers = Vec::from_iter(words.filter_map(|word| word.parse::<f64>().ok()));
        let [ratio, low, high] = numbers[..] else { panic!("{line}") };
        let is_supported = match &line[..6] {
            "faster" => low >= 1.0 && ratio >= 1.05,
            "SLOWER" => high <= 1.0 && ratio <= 0.953,
            _ if line.contains("--tolerance") => (0.952..=1.05).contains(&ratio),
            "unsure" => low <= 1.0 && high >= 1.0,
            _ => low >= 0.952 && high <= 1.05,
        };
        assert!(is_supported && low <= ratio && ratio <= high, "{line}");
        verdicts.insert(line[..6].to_owned());
    }
    assert_eq!(verdicts.len(), 4);
}

#[test]
fn noise_alone_seldom_raises_an_alarm() {
    let mut random = fastrand::Rng::with_seed(1);
    for runs in [3, 5, 20] {
        let mut rate = |_| (0..12).map(|_| random.f64()).sum::<f64>() + 30.0;
        let alarms = (0..4000).filter(|_| {
            let [before, after] = [(); 2].map(|()| Vec::from_iter((0..runs).map(&mut rate)));
            let sides = [(&before[..], ""), (&after[..], "")];
            Comparison::new("a", scalar(), sides, 0.0).verdict == SpeedChange::Slower
        });
        assert!(alarms.count() < 40, "with {runs} runs");
    }
}

#[test]
fn a_slowdown_from_a_saved_run_fails_under_any_name() {
    let folder = project();
    save_edited(&folder, |setup| setup["runs"] = json!([1e300, 1e300, 1e300]));
    fs::rename(folder.path().join("a.raw.bin"), folder.path().join("b.raw.bin")).unwrap();
    bench(&folder, "b.raw.bin --against saved.json").exits(1).says("SLOWER b.raw.bin");
}

#[test]
fn a_gain_passes_and_changed_pixels_are_mentioned() {
    let folder = project();
    save_edited(&folder, |setup| {
        (setup["runs"], setup["output_hash"]) = (json!([1e-300]), json!("other"));
    });
    bench(&folder, "a.raw.bin --against saved.json").exits(0).says("faster").says("pixels differ");
}

#[test]
fn a_saved_run_of_another_job_is_refused() {
    let folder = project();
    moving(2).save(folder.path().join("b.raw.bin"));
    save_edited(&folder, |setup| setup["threads"] = json!(999));
    let refused = |words| bench(&folder, &format!("{words} --against saved.json")).exits(2);
    refused("b.raw.bin").says("no capture with the bytes of b.raw.bin");
    refused("a.raw.bin --ss 1").says("--ss 2").says("--ss 1");
    refused("a.raw.bin --threads 1").says("no run of a.raw.bin on 1 thread");
    refused("a.raw.bin --save saved.json").says("it is the input");
    save_edited(&folder, |setup| setup["runs"] = json!([]));
    refused("a.raw.bin").says("rates above 0");
    for (text, why) in [("{\"format\":2}", "it has format 2"), ("0 1", "not what `vpxm bench")] {
        fs::write(folder.path().join("saved.json"), text).unwrap();
        refused("a.raw.bin").says(why);
    }
}

#[test]
fn another_build_is_given_the_same_job() {
    let folder = project();
    let words = "bench a.raw.bin --runs 3 --run-time 0 --json --frame -1 --far inf --profile rel410 \
                 --keep-going --tolerance inf --baseline";
    let words: Vec<_> = words.split(' ').chain([BINARY]).collect();
    let report: Value = serde_json::from_str(&vpxm(&folder, &words).exits(0).stdout).unwrap();
    assert_eq!(report["comparisons"][0]["same_pixels"], true);
    bench(&folder, "a.raw.bin --baseline ./missing").exits(2).says("cannot run ./missing");
}

#[test]
fn what_cannot_be_timed_is_refused() {
    let folder = project();
    moving(0).save(folder.path().join("empty.raw.bin"));
    bench(&folder, "empty.raw.bin").exits(2).says("has no frames");
    bench(&folder, "a.raw.bin --frame 6").exits(2).says("there is no frame 6");
    bench(&folder, "a.raw.bin --plot a.raw.bin").exits(2).says("it is the input");
    vpxm_with_stdin(&folder, &["bench", "-"], moving(1).bytes()).exits(2).says("save it to a file");
}

#[test]
fn damage_is_timed_only_with_keep_going() {
    let folder = project();
    let bytes = [moving(2).bytes(), b"not a record at all!", moving(1).bytes()].concat();
    fs::write(folder.path().join("torn.raw.bin"), bytes).unwrap();
    bench(&folder, "torn.raw.bin").exits(2);
    bench(&folder, "torn.raw.bin --keep-going").exits(0).says("3 frames").says("were skipped");
}

/// Runs `bench` on `a.raw.bin` with `vpxm render OPTIONS` as each renderer.
fn race(folder: &TempDir, renderers: &[&str], words: &str) -> Run {
    let commands = renderers
        .iter()
        .map(|options| format!("--renderer='{BINARY}' render {{capture}} {options}"));
    let line = format!("bench a.raw.bin --runs 3 --run-time 0 {words}");
    let words: Vec<_> = line.split(' ').map(String::from).chain(commands).collect();
    vpxm(folder, &words.iter().map(String::as_str).collect::<Vec<_>>())
}

const STREAM: &str = "--frames all --format ppm";

#[test]
fn renderers_are_timed_and_their_pictures_compared() {
    let folder = project();
    let renderers =
        [STREAM, "--frames all -o {out}", "--frames all --format ppm --hide 404 --far 1"];
    let run = race(&folder, &renderers, "--with-vpxm --json --plot plot.png").exits(0);
    let found: Value = serde_json::from_str(&run.stdout).unwrap();
    let rows = found["captures"][0]["setups"].as_array().unwrap();
    let differing = Vec::from_iter(rows.iter().map(|row| row["differing"].as_str()));
    assert_eq!(differing, [None, Some(""), Some("0-5"), Some("")]);
    let own = report(&folder, "a.raw.bin");
    assert_eq!(rows[0]["output_hash"], own["captures"][0]["setups"][0]["output_hash"]);
    assert_eq!(rows[3]["renderer"], "vpxm");
    assert_eq!(rows[0]["steady_state"]["runs"].as_array().unwrap().len(), 3);
    assert!(rows[0]["latency"]["worst_frame"].as_u64() > Some(0) && rows[1]["latency"].is_null());
    let comparisons = found["comparisons"].as_array().unwrap();
    assert!(comparisons.iter().all(|it| it["compared_with"]["renderer"] == rows[0]["renderer"]));
    let of_vpxm = comparisons.iter().filter(|it| it["renderer"] == "vpxm");
    assert_eq!(Vec::from_iter(of_vpxm.map(|it| it["steady_state"] == true)), [false, true]);
    assert_eq!(Picture::read(&folder.path().join("plot.png")).unwrap().size(), [1200, 400]);
    race(&folder, &renderers, "--tolerance inf")
        .exits(0)
        .says("agree with A's")
        .says("differ from A's in 6 frames");
}

#[cfg(unix)]
#[test]
fn a_renderer_that_goes_blank_once_it_is_timed_is_caught() {
    for output in ["--format ppm", "-o {out}"] {
        let folder = project();
        let script =
            format!("test -e ran && far='--far 1'; touch ran; '{BINARY}' render \"$@\" $far");
        fs::write(folder.path().join("tires.sh"), script).unwrap();
        let renderer = format!("sh tires.sh {{capture}} --frames all {output}");
        let words = [
            "bench",
            "a.raw.bin",
            "--runs=3",
            "--run-time=0",
            "--with-vpxm",
            "--renderer",
            &renderer,
        ];
        let run = vpxm(&folder, &words).exits(1).says("drew frames 0-5 otherwise when timed");
        assert!(!run.says("the pixels differ").stdout.contains("agree"));
    }
}

#[test]
fn a_renderer_is_held_against_its_saved_run() {
    let folder = project();
    race(&folder, &[STREAM], "--save saved.json").exits(0);
    race(&folder, &[STREAM], "--against saved.json --tolerance inf")
        .exits(0)
        .says("in steady state");
    race(&folder, &["--frames 0- --format ppm"], "--against saved.json").exits(2).says("no run of");
    let path = folder.path().join("saved.json");
    let mut saved: Value = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
    saved["captures"][0]["setups"][0]["steady_state"]["runs"] = json!([1e300, 1e300, 1e300]);
    fs::write(path, saved.to_string()).unwrap();
    race(&folder, &[STREAM], "--against saved.json").exits(1).says("SLOWER");
}

#[test]
fn a_renderer_must_draw_the_frames_that_are_timed() {
    let folder = project();
    race(&folder, &["--frames 0-2 --format ppm"], "--json").exits(2).says("gave frames 0-2");
    race(&folder, &[STREAM], "--frames 0-2").exits(2).says("has no {frames}");
    race(&folder, &["--nonsense"], "--json").exits(2).says("--nonsense");
}

#[test]
fn a_run_saved_in_format_1_keeps_opening() {
    let (folder, saved) = (project(), include_str!("bench-format-1.json"));
    let now = report(&folder, "a.raw.bin");
    let mut saved: Value = serde_json::from_str(saved).unwrap();
    saved["captures"][0]["capture_hash"] = now["captures"][0]["capture_hash"].clone();
    fs::write(folder.path().join("old.json"), saved.to_string()).unwrap();
    let words = "a.raw.bin --threads 1 --simd scalar --tolerance inf --against old.json";
    bench(&folder, words).exits(0).says("same   a.raw.bin, 1 thread at scalar");
}
