//! Reads a profile and those that it extends, and points each error at its line.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Error, Result, anyhow, bail, ensure};
use toml::Table;
use toml::de::{DeTable, DeValue};
use vpxm_base::files::{line_at, read_text};

use super::Profile;
use super::compile::compile;
use super::file::{self, FORMAT};
use super::syntax::Fault;

/// An error in a file that others extend names this many of those.
const MAX_NAMED_FILES: usize = 4;

/// A profile's text, and its file if it has one.
pub struct Source {
    pub path: Option<PathBuf>,
    pub text: String,
}

pub fn named(name: &Path) -> Result<Profile> {
    let mut seen = HashSet::new();
    built_in(name).map_or_else(|| chain(Source::read(name.into(), &mut seen)?, seen), Ok)
}

fn built_in(name: &Path) -> Option<Profile> {
    let is_named = |(built_in, _): &(&str, _)| name.as_os_str().eq_ignore_ascii_case(built_in);
    Profile::BUILT_IN.iter().position(is_named).map(Profile::built_in)
}

/// `top` with all that it extends. `seen` has the files that have been read.
pub fn chain(top: Source, mut seen: HashSet<PathBuf>) -> Result<Profile> {
    let (mut sources, mut files, mut next) = (Vec::new(), Vec::new(), Some(top));
    while let Some(source) = next.take() {
        let file = source.parse().map_err(|error| extended_by(&sources, error))?;
        let base = file.get("extends").cloned();
        files.push(file);
        let folder = source.path.as_deref().and_then(Path::parent).map(Path::to_owned);
        sources.push(source);
        let follow = |name: toml::Value| {
            let name = Path::new(name.as_str().context("expected a name or a path, in quotes")?);
            match (built_in(name), folder) {
                (Some(base), _) => files.push(base.0.file.clone()),
                (None, Some(folder)) => next = Some(Source::read(folder.join(name), &mut seen)?),
                (None, None) => bail!("here a profile can extend only rel410, baked1 or baked2"),
            }
            Ok(())
        };
        base.map_or(Ok(()), follow).map_err(|error| extended_by(&sources, error))?;
    }
    let compiled = compile(files.into_iter().rfold(Table::new(), file::over));
    compiled.map(|compiled| Profile(Arc::new(compiled))).map_err(|Fault { key, message }| {
        let spelt = |&index: &usize| sources[index].find(&key).0;
        let index = (0..sources.len()).rev().max_by_key(spelt).unwrap_or(0);
        extended_by(&sources[..index], anyhow!("{}: {message}", sources[index].place(&key)))
    })
}

fn extended_by(sources: &[Source], error: Error) -> Error {
    let nearest = sources.iter().rev().take(MAX_NAMED_FILES);
    nearest.fold(error, |error, source| error.context(source.place("extends")))
}

impl Source {
    fn read(path: PathBuf, seen: &mut HashSet<PathBuf>) -> Result<Self> {
        let hint = "those built in are rel410, baked1 and baked2";
        let place = || format!("cannot read the profile {} ({hint})", path.display());
        let text = read_text(&path).with_context(place)?;
        let is_new = seen.insert(fs::canonicalize(&path).with_context(place)?);
        ensure!(is_new, "{} extends itself", path.display());
        Ok(Self { path: Some(path), text })
    }

    fn parse(&self) -> Result<Table> {
        let mut file: Table = toml::from_str(&self.text).map_err(|error| {
            let line = self.line(error.span().map_or(0, |span| span.start));
            anyhow!("{line}: {}", error.message().trim_end())
        })?;
        let is_readable = |format: &&toml::Value| matches!(format.as_integer(), Some(1..=FORMAT));
        if let Some(format) = file.get("format").filter(|format| !is_readable(format)) {
            let place = self.place("format");
            bail!("{place}: this vpxm reads profile formats 1 to {FORMAT}, not {format}");
        }
        if let Some(stem) = self.path.as_deref().and_then(Path::file_stem) {
            file.entry("name").or_insert(stem.to_string_lossy().into_owned().into());
        }
        Ok(file)
    }

    fn place(&self, key: &str) -> String {
        format!("{}: {key}", self.line(self.find(key).1))
    }

    fn line(&self, byte: usize) -> String {
        let file = self.path.as_ref().map(|path| format!("{}: ", path.display()));
        format!("{}line {}", file.unwrap_or_default(), line_at(&self.text, byte))
    }

    /// How many parts of a dotted key it spells out, and the byte at which the last of those starts.
    fn find(&self, key: &str) -> (usize, usize) {
        let Ok(root) = DeTable::parse(&self.text) else { return (0, 0) };
        let (mut table, mut found) = (root.get_ref(), (0, 0));
        for part in key.split('.') {
            let Some((name, value)) = table.iter().find(|(name, _)| name.get_ref() == part) else {
                break;
            };
            found = (found.0 + 1, name.span().start);
            let DeValue::Table(inner) = value.get_ref() else { break };
            table = inner;
        }
        found
    }
}
