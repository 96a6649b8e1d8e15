//! Captures that are cut, damaged, packed, or changed while they are read.

use std::io::{Read, Write};

use fastrand::Rng;
use vpxm::{Capture, Player, Profile};
use vpxm_wire::capture::{Action, ByteOffset};
use vpxm_wire::protocol::DiagnosticKind;

use crate::support::{PLAIN, moving, render, vpxm};

/// The frames that arrive, the error if any, and where the capture was cut.
fn play(capture: &Capture, keep_going: bool) -> (usize, Option<String>, Option<ByteOffset>) {
    let mut player =
        Player::with_profile(capture, Profile::rel410()).unwrap().keep_going(keep_going);
    let results: Vec<_> = player.by_ref().collect();
    let cut = player
        .diagnostics()
        .list()
        .into_iter()
        .find(|diagnostic| diagnostic.kind == DiagnosticKind::Cut);
    let error =
        results.iter().find_map(|result| result.as_ref().err()).map(|error| error.to_string());
    (results.iter().flatten().count(), error, cut.map(|cut| ByteOffset(cut.offset())))
}

/// Delivers a few bytes at a time, as a pipe may.
struct Trickle(std::io::Cursor<Vec<u8>>);

impl Read for Trickle {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        (&mut self.0).take(3).read(buffer)
    }
}

/// As [`play`], insisting that a stream fares as a file does.
fn play_bytes(bytes: &[u8], keep_going: bool) -> (usize, Option<String>, Option<ByteOffset>) {
    let outcome = play(&Capture::from_bytes(bytes), keep_going);
    let stream =
        Capture::from_reader("capture", Trickle(std::io::Cursor::new(bytes.into()))).unwrap();
    assert_eq!(play(&stream, keep_going), outcome);
    outcome
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn a_capture_cut_at_any_byte_keeps_its_whole_frames() {
    let builder = moving(3);
    let (mut reader, mut records) =
        (Capture::from_bytes(builder.bytes()).reader().unwrap(), Vec::new());
    while let Some(action) = reader.next_record().unwrap().map(|record| record.action) {
        records.push((reader.position().0, action));
    }
    for length in 4..=builder.bytes().len() as u64 {
        let whole = || records.iter().filter(|(end, _)| *end <= length);
        let frames = whole().filter(|(_, action)| *action == Action(9)).count();
        let end = whole().map(|(end, _)| *end).max().unwrap_or(0);
        let bytes = &builder.bytes()[..length as usize];
        assert_eq!(
            play_bytes(bytes, false),
            (frames, None, (end < length).then_some(ByteOffset(end))),
            "cut at {length}"
        );
        // Zeros may complete the last record, and so a commit whose action had arrived.
        let (padded_frames, error, cut) = play_bytes(&[bytes, &[0; 300]].concat(), false);
        assert!(
            padded_frames - frames <= 1 && error.is_none() && cut.is_some(),
            "zeros from {length}"
        );
    }
}

#[test]
fn damage_is_located_and_keep_going_resumes_after_it() {
    let (good, more) = (moving(2), moving(3));
    let junk: [(&[u8], &str); 4] = [
        (b"JUNK\x1b[2J VPXM in passing", "found \"JUNK\\x1b[2J"),
        (b"\0\0\0\0\0\0\0\0\0", "expected a record"),
        (b"VPXM\xff\xff\xff\xff", "past the limit"),
        (b"VPXM\0\0\x10\0", "runs over later records"),
    ];
    for (junk, cause) in junk {
        let bytes = [good.bytes(), junk, more.bytes()].concat();
        let (frames, error, _) = play_bytes(&bytes, false);
        let error = error.unwrap();
        assert!(
            frames == 2
                && error.contains(&format!("byte {}", good.bytes().len()))
                && error.contains(cause),
            "{error}"
        );
        assert_eq!(play_bytes(&bytes, true), (5, None, None));
    }
}

#[test]
fn keep_going_skips_an_oversized_upload_with_its_data() {
    let (mut builder, folder) = (moving(1), tempfile::tempdir().unwrap());
    let offset = builder.bytes().len().to_string();
    builder
        .encoder
        .record(Action(23), &[4, 0, 1 << 25, 3, 1, 1, 5, 1 << 25, 1f32.to_bits()])
        .unwrap();
    builder.encoder.record(Action(23), &[4; 126]).unwrap();
    builder.commit();
    builder.save(folder.path().join("a.bin"));
    assert_eq!(
        vpxm(&folder, &["hash", "a.bin"])
            .exits(2)
            .says(&offset)
            .says("limit of 16777216")
            .stdout
            .lines()
            .count(),
        1
    );
    vpxm(&folder, &["hash", "a.bin", "--frame", "0"]).exits(0);
    let run =
        vpxm(&folder, &["hash", "a.bin", "--keep-going"]).exits(0).says(&offset).says("skipped");
    let hashes: Vec<_> = run.stdout.split_whitespace().collect();
    assert_eq!(hashes[1], hashes[3]);
}

#[test]
fn other_files_are_named_for_what_they_are() {
    let shifted = [b"header ", moving(1).bytes()].concat();
    let cases: [(&[u8], &str); 5] = [
        (b"", "empty"),
        (&gzip(b""), "empty"),
        (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        (b"\x89PNG\r\n", "starts with \"\\x89PNG\\r\\n\", and no VPXM"),
        (&shifted, "VPXM first occurs at byte 7"),
    ];
    for (bytes, cause) in cases {
        let error = play_bytes(bytes, false).1.unwrap();
        assert!(error.contains(cause), "{error}");
    }
    assert_eq!(play_bytes(&shifted, true), (1, None, None));
}

#[test]
fn packed_captures_play_whole_cut_or_in_members() {
    let builder = moving(2000);
    let (bytes, plain) = (builder.bytes(), Capture::from_bytes(builder.bytes()));
    for pack in [gzip, |bytes: &[u8]| zstd::encode_all(bytes, 1).unwrap()] {
        let members = [pack(&bytes[..1001]), pack(&bytes[1001..])].concat();
        assert_eq!(play_bytes(&members, false), (2000, None, None));
        assert_eq!(
            Capture::from_bytes(&members[..]).content_hash().unwrap(),
            plain.content_hash().unwrap()
        );
        let (frames, error, cut) =
            play(&Capture::from_bytes(&members[..members.len() - 40]), false);
        assert!(
            (1..2000).contains(&frames) && error.is_none() && cut.is_some(),
            "{frames} {error:?}"
        );
    }
    let mut spoiled = gzip(bytes);
    let checksum = spoiled.len() - 6;
    spoiled[checksum] ^= 1;
    assert!(play(&Capture::from_bytes(spoiled), false).1.unwrap().contains("checksum"));
}

/// The limit on the data segment would stop any attempt to hold what it unpacks to.
#[test]
#[cfg(target_os = "linux")]
fn a_small_gzip_of_gigabytes_is_streamed() {
    let folder = tempfile::tempdir().unwrap();
    let bomb = [gzip(moving(1).bytes()), gzip(&vec![0; 32 << 20]).repeat(64)].concat();
    std::fs::write(folder.path().join("bomb.obj.gz"), bomb).unwrap();
    let capped = |arguments: &str| {
        let script = format!("ulimit -d 200000 && exec \"$0\" {arguments}");
        let mut shell = std::process::Command::new("sh");
        crate::support::Run::from(
            shell
                .args(["-c", &script, crate::support::BINARY])
                .current_dir(&folder)
                .output()
                .unwrap(),
        )
    };
    let replayed =
        capped("hash bomb.obj.gz --threads 1 --profile rel410").exits(0).says("cut short");
    assert_eq!(replayed.stdout.lines().count(), 1);
    capped("bake bomb.obj.gz -o baked.raw.bin").exits(2).says("limit of 512 MiB");
}

#[test]
#[cfg(unix)]
fn a_file_that_shrinks_is_an_error_and_one_that_grows_is_read_as_it_was() {
    let (builder, file) = (moving(3000), tempfile::NamedTempFile::new().unwrap());
    let whole = builder.bytes().len() as u64;
    for bytes in [builder.bytes().to_vec(), gzip(builder.bytes())] {
        for length in [0, 5000, bytes.len() as u64 - 30] {
            std::fs::write(&file, &bytes).unwrap();
            let capture = Capture::open(&file).unwrap();
            file.as_file().set_len(length).unwrap();
            let (frames, error, _) = play(&capture, true);
            assert!(
                frames <= 3000 && error.as_ref().is_some_and(|error| error.contains("shrank")),
                "{length} of {whole}: {error:?}"
            );
        }
    }
    std::fs::write(&file, builder.bytes()).unwrap();
    let capture = Capture::open(&file).unwrap();
    std::fs::OpenOptions::new()
        .append(true)
        .open(&file)
        .unwrap()
        .write_all(builder.bytes())
        .unwrap();
    assert_eq!(play(&capture, false), (3000, None, None));
}

#[test]
fn random_damage_gives_frames_or_an_error_and_spares_what_came_before() {
    let (builder, rng) = (moving(4), &mut Rng::with_seed(1));
    let pictures = builder.pictures();
    for _ in 0..400 {
        let (mut bytes, at) = (builder.bytes().to_vec(), rng.usize(..builder.bytes().len() - 4));
        bytes[at..at + 4].copy_from_slice(
            &[rng.u32(..), rng.u32(..12), f32::NAN.to_bits(), 1e38f32.to_bits()][rng.usize(..4)]
                .to_le_bytes(),
        );
        let player = Player::with_profile(&Capture::from_bytes(bytes), Profile::rel410())
            .unwrap()
            .keep_going(rng.bool());
        for frame in player
            .flatten()
            .filter(|frame| frame.size().is_ok_and(|[width, height]| width * height < 1 << 20))
        {
            let picture = render(&frame, &PLAIN);
            assert!(
                frame.offset.0 + 12 > at as u64 || picture == pictures[frame.number().0 as usize]
            );
        }
    }
}

#[test]
fn less_than_a_header_of_stray_bytes_at_the_end_is_a_cut() {
    let builder = moving(3);
    let (bytes, stray) = (builder.bytes(), b"\r\n\x1aJUNK!");
    let end = Some(ByteOffset(bytes.len() as u64));
    for count in 1..8 {
        assert_eq!(play_bytes(&[bytes, &stray[..count]].concat(), false), (3, None, end));
    }
    assert!(play_bytes(&[bytes, stray].concat(), false).1.is_some());

    let commit = &bytes[bytes.len() - 16..];
    let damaged = [bytes, stray, commit, &stray[..3]].concat();
    assert_eq!(play_bytes(&damaged, true).0, 4);
}

#[test]
fn a_padded_gzip_file_and_a_long_zstd_window_are_read() {
    let builder = moving(3);
    let (head, tail) = builder.bytes().split_at(101);
    for zeros in [1, 9, 10, 300_000] {
        let padded = [gzip(head), vec![0; zeros], gzip(tail), vec![0; zeros]].concat();
        assert_eq!(play_bytes(&padded, false), (3, None, None), "{zeros}");
    }
    let junk = [&gzip(builder.bytes())[..], &[0; 20], b"not another member"].concat();
    assert!(play_bytes(&junk, false).1.is_some());

    // The magic, no flags, a window of 2 GiB, and one last block that is stored as it is.
    let block = ((builder.bytes().len() as u32) << 3 | 1).to_le_bytes();
    let long =
        [&[0x28, 0xb5, 0x2f, 0xfd, 0, (31 - 10) << 3], &block[..3], builder.bytes()].concat();
    assert_eq!(play_bytes(&long, false), (3, None, None));
}
