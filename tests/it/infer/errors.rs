//! Mistakes in a profile, and `vpxm profile`.

use std::fs;

use tempfile::tempdir;
use vpxm::Profile;

use crate::support::{Run, moving, vpxm};

/// Replays a capture under `pod.toml`, with these files beside it.
fn replay_with(files: &[(&str, &str)]) -> Run {
    let folder = tempdir().unwrap();
    moving(1).save(folder.path().join("pod.bin"));
    files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
    vpxm(&folder, &["hash", "pod.bin", "--profile", "pod.toml"])
}

fn refused(lines: &str) -> Run {
    replay_with(&[("pod.toml", &format!("extends = 'rel410'\n\n{lines}"))]).exits(2)
}

#[test]
fn a_mistyped_key_names_its_line_and_the_choices() {
    refused("[types.5]\nmatrix_from = '4x3'")
        .says("pod.toml: line 4")
        .says("matrix_from")
        .says("matrix_form");
    refused("[types.5]\nwords.matrx = 4").says("line 4: types.5.words.matrx").says("matrix, label");
    refused("[types.12]\nrole = 'instanse'").says("line 4").says("instance");
    refused("[action.7]\nop = 'attach'").says("line 3").says("actions");
    refused("[actions.7]\nop = 'attach'\nwords.parent = 0").says("line 5").says("`child`");
    refused("[types.dcs]\nbytes = 8").says("line 3").says("`dcs`");
    refused("[types.12]\nwords.hidden = 2").says("line 4").says("role");
}

#[test]
fn a_word_past_the_end_of_its_struct_names_its_line() {
    refused("[types.5]\nbytes = 64\nwords.matrix = 4")
        .says("pod.toml: line 5: types.5.words.matrix: word 19 is past the end")
        .says("16 words");
    refused("[types.7]\nlinks = [2, 4]\nbytes = 16").says("line 4: types.7.links: word 4");
    refused("[vertices]\n5 = { normal = 3 }").says("line 4: vertices.5.normal: word 5");
}

#[test]
fn fields_that_overlap_are_refused() {
    refused("[types.5]\nwords.matrix = 4\nlinks = [19]")
        .says("line 5")
        .says("types.5.words.matrix");
    refused("[types.5]\nwords.matrix = 0").says("line 4").says("word 0");
}

#[test]
fn a_profile_that_extends_itself_names_the_line_of_each_step() {
    replay_with(&[("pod.toml", "# ours\nextends = './pod.toml'")])
        .exits(2)
        .says("pod.toml: line 2: extends")
        .says("extends itself");
    replay_with(&[
        ("pod.toml", "extends = 'base.toml'"),
        ("base.toml", "\n\nextends = 'pod.toml'"),
    ])
    .exits(2)
    .says("pod.toml: line 1: extends: base.toml: line 3: extends: pod.toml extends itself");
}

#[test]
fn a_profile_as_windows_saves_it_means_the_same() {
    let text = "extends = 'rel410'\n[types.5]\nwords.matrix = 4\n";
    let saved = format!("\u{feff}{}", text.replace('\n', " \r\n\r\n"));
    assert_eq!(Profile::parse(&saved).unwrap(), Profile::parse(text).unwrap());
}

#[test]
fn the_profile_command_prints_what_reads_back_the_same() {
    let folder = tempdir().unwrap();
    for (name, profile) in [("rel410", Profile::rel410()), ("baked1", Profile::baked1())] {
        vpxm(&folder, &["profile", name, "-o", "own.toml", "--force"]).exits(0);
        let whole = vpxm(&folder, &["profile", "own.toml"]).exits(0).stdout;
        assert_eq!(Profile::parse(&whole).unwrap(), profile);
    }
    vpxm(&folder, &["profile", "rel411"]).exits(2).says("rel410 and baked1");
}
