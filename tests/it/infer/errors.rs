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
    refused("[types.5]\nleast_bites = 8")
        .says("pod.toml: line 4")
        .says("least_bites")
        .says("least_bytes");
    refused("[types.5]\nwords.matrx = 4").says("line 4: types.5.words.matrx").says("matrix, label");
    refused("[types.12]\nrole = 'instanse'").says("line 4").says("instance");
    refused("[action.7]\nop = 'attach'").says("line 3").says("actions");
    refused("[actions.7]\nop = 'attach'\nwords.parent = 0").says("line 5").says("`child`");
    refused("[types.dcs]\nbytes = 8").says("line 3").says("`dcs`");
    refused("[types.12]\nwords.near = 2").says("line 4").says("role");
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
fn a_long_chain_of_files_is_read_and_its_mistake_is_found() {
    let (folder, count) = (tempdir().unwrap(), 5000);
    let path = |index: usize| folder.path().join(format!("{index}.toml"));
    for index in 0..count {
        let text = format!("extends = '{}.toml'\nactions.{}.op = 'ignore'", index + 1, index + 100);
        std::fs::write(path(index), text).unwrap();
    }
    std::fs::write(path(count), "extends = 'rel410'").unwrap();
    let actions = Profile::load(path(0)).unwrap().actions().count();
    assert_eq!(actions, Profile::rel410().actions().count() + count);
    std::fs::write(path(count), "extends = 'rel410'\ntypes.5.words.matrx = 4").unwrap();
    let message = format!("{:#}", Profile::load(path(0)).unwrap_err());
    assert!(message.contains("5000.toml: line 2: types.5.words.matrx"), "{message}");
    assert_eq!(message.matches("extends").count(), 4, "{message}");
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
    vpxm(&folder, &["profile", "rel411"]).exits(2).says("rel410, baked1 and baked2");
}

#[test]
fn a_mistake_in_a_field_a_repeat_or_a_variant_names_its_line_and_its_cause() {
    for (line, cause) in [
        (
            "types.5.words.hidden = { word = 3, bit = 2 }",
            "words.hidden.bit: unknown key `bit`; the choices are word",
        ),
        (
            "types.5.words.hidden = { word = 3, bits = 32 }",
            "hidden.bits: expected a number or a range",
        ),
        ("types.5.words.hidden = { bits = 3 }", "needs a `word`"),
        (
            "types.5.words.matrix = { word = 3, form = '3x3' }",
            "expected one of `4x4`, `4x3`, `3x4`",
        ),
        ("types.5.words = { matrix = 2, position = 20 }", "not both"),
        ("types.8.words.near = 1.5", "{ value = 1.0 }"),
        ("types.8.words.near = { word = 2, invert = true }", "`near` has no opposite"),
        (
            "types.8.words.near = { word = 2, bits = '0-7', as = 'float' }",
            "a float takes a whole word",
        ),
        ("types.11.words.emissive = [3, 4]", "has 3 numbers"),
        ("types.11.words.emissive = { word = 3, channels = 'r5g6b6' }", "8, 16, 24 or 32 bits"),
        ("types.11.words = { unlit = 3, fog_immune = 3 }", "write { word = 3 }"),
        ("types.13 = { role = 'instance', words.billboard = 3 }", "say what each value"),
        (
            "types.13 = { role = 'instance', words.billboard = { word = 3, table = { 1 = 'z' } } }",
            "table.1: expected one of",
        ),
        ("types.4.variant = { 1 = {} }", "say `by` which field"),
        ("types.4.variant = { by = 2, 16 = {}, 0x10 = {} }", "the value 16 is listed twice"),
        (
            "types.4.variant = { by = 2, 1 = { words.color = 3 } }",
            "variant.1.words.color: unknown field",
        ),
        ("types.4.unused = ['x']", "expected a number or a range"),
        ("actions.40 = { op = 'pose', words.node = 0 }", "pose needs a `matrix`"),
        ("actions.40 = { op = 'delete', repeat = { words.node = 0 } }", "`first` entry"),
        (
            "actions.40 = { op = 'delete', repeat = { first = 0, stride = 2, words.node = 2 } }",
            "past the end of the entry",
        ),
        (
            "actions.40 = { op = 'attach', repeat = { first = 1, words.child = 0 } }",
            "needs the word of `parent`",
        ),
        ("actions.3.repeat = { first = 2 }", "cannot repeat"),
        ("actions.23.vertex.uv = { via = 0, word = 3 }", "lie in the vertex"),
        ("actions.25.words.count = { from = 'header', word = 1 }", "expected one of `flush`"),
        ("format = 3", "formats 1 to 2, not 3"),
    ] {
        let error = Profile::parse(&format!("extends = 'rel410'\n\n{line}")).unwrap_err();
        let message = format!("{error:#}");
        assert!(message.starts_with("line 3: ") && message.contains(cause), "{line}: {message}");
    }
}

#[test]
fn the_example_profiles_print_as_text_that_means_the_same() {
    for name in ["profiles/alpha", "profiles/beta", "turret/turret"] {
        let profile = Profile::load(format!("docs/examples/{name}.toml")).unwrap();
        assert_eq!(Profile::parse(&profile.to_toml()).unwrap(), profile);
    }
}

#[test]
fn baked1_as_the_first_release_stored_it_is_still_baked1() {
    assert_eq!(Profile::load("golden/arena/profile.toml").unwrap(), Profile::baked1());
}
