//! Programs that draw frames for us: the user's own renderer, and another build of vpxm.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::str::FromStr;

use anyhow::{Context, Result, bail, ensure};
use tempfile::TempDir;

use crate::files::Temporary;
use crate::image::ImageFolder;

/// A command with `{capture}` and `{out}` in it. It comes only from the command line.
#[derive(Clone, Debug)]
pub struct OwnRenderer {
    text: String,
    words: Vec<String>,
}

/// Numbered PNG files, which are removed with this value.
pub struct Drawn {
    pub files: BTreeMap<u64, PathBuf>,
    _scratch: (TempDir, Temporary),
}

impl FromStr for OwnRenderer {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let words = shell_words::split(text)?;
        for place in ["{capture}", "{out}"] {
            let used = words.iter().skip(1).any(|word| word.contains(place));
            ensure!(used, "it needs {place}, as in 'python3 draw.py {{capture}} {{out}}'");
        }
        Ok(Self { text: text.into(), words })
    }
}

impl OwnRenderer {
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// The words are split before the paths go in, so no name can add an argument.
    pub(crate) fn words(&self, capture: &Path, out: &Path) -> Vec<OsString> {
        let fill = |word: &String| {
            let parts = word.split("{capture}").map(|part| {
                part.split("{out}").map(OsString::from).collect::<Vec<_>>().join(out.as_os_str())
            });
            parts.collect::<Vec<_>>().join(capture.as_os_str())
        };
        self.words.iter().map(fill).collect()
    }

    pub(crate) fn draw(&self, capture: &Path) -> Result<Drawn> {
        // An absolute path cannot be taken for an option.
        let capture = std::path::absolute(capture)?;
        run(|out| self.words(&capture, out))
    }
}

/// FrameSet the command that `words` gives for an empty folder, with no shell, and lists what it drew.
pub(crate) fn run(words: impl FnOnce(&Path) -> Vec<OsString>) -> Result<Drawn> {
    let (listed, scratch) =
        Temporary::make(tempfile::tempdir).context("cannot make a temporary folder")?;
    let (out, log_path) = (scratch.path().join("frames"), scratch.path().join("log"));
    fs::create_dir(&out)?;
    let (words, log) = (words(&out), File::create(&log_path)?);
    let program = words[0].display();
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]).stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log);
    let status = command.status().with_context(|| format!("cannot run {program}"))?;
    if !status.success() {
        let log = fs::read(log_path)?;
        let ending = String::from_utf8_lossy(&log[log.len().saturating_sub(400)..]);
        let ending: Vec<_> = ending.split_whitespace().collect();
        bail!("{program} failed ({status}); its output ends: {}", ending.join(" "));
    }
    let files = ImageFolder::below(&out)?.remove("").unwrap_or_default().numbered;
    ensure!(!files.is_empty(), "{program} wrote no numbered PNG files into {{out}}");
    Ok(Drawn { files, _scratch: (scratch, listed) })
}
