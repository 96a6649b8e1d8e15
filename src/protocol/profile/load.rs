//! Reads a profile and those that it extends, and points each error at its line.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail};
use toml::de::{DeTable, DeValue};

use super::Profile;
use super::compile::{Fault, compile};
use super::file::{FORMAT, ProfileFile};

/// `chain` holds the files that are being read, each of which extends the next.
pub fn named(name: &Path, folder: &Path, chain: &mut Vec<PathBuf>) -> Result<Profile> {
    if let Some(profile) = built_in(name) {
        return Ok(profile);
    }
    let path = folder.join(name);
    let place = || {
        format!("cannot read the profile {} (those built in are rel410 and baked1)", path.display())
    };
    let source = crate::text::read(&path).with_context(place)?;
    let identity = fs::canonicalize(&path).with_context(place)?;
    if chain.contains(&identity) {
        bail!("{} extends itself", path.display());
    }
    chain.push(identity);
    text(&source, Some(&path), chain).with_context(|| path.display().to_string())
}

fn built_in(name: &Path) -> Option<Profile> {
    let is = |built_in| name.as_os_str().eq_ignore_ascii_case(built_in);
    is("rel410").then(Profile::rel410).or_else(|| is("baked1").then(Profile::baked1))
}

pub fn text(source: &str, path: Option<&Path>, chain: &mut Vec<PathBuf>) -> Result<Profile> {
    let mut file: ProfileFile = toml::from_str(source).map_err(|error| {
        let line = line_at(source, error.span().map_or(0, |span| span.start));
        anyhow!("line {line}: {}", error.message().trim_end())
    })?;
    let place = |key: &str| format!("line {}: {key}", line_of(source, key));
    if let Some(format) = file.format.filter(|&format| format != FORMAT) {
        bail!("{}: this vpxm reads profile format {FORMAT}, not {format}", place("format"));
    }
    let base = file.extends.as_ref().map(|name| match path.and_then(Path::parent) {
        Some(folder) => named(Path::new(name), folder, chain),
        None => {
            built_in(Path::new(name)).context("here a profile can extend only rel410 or baked1")
        }
    });
    let base = base.transpose().with_context(|| place("extends"))?;
    if let Some(stem) = path.and_then(Path::file_stem) {
        file.name.get_or_insert_with(|| stem.to_string_lossy().into_owned());
    }
    let merged = file.over(base.map(|base| base.0.file.clone()).unwrap_or_default());
    let compiled =
        compile(merged).map_err(|Fault { key, message }| anyhow!("{}: {message}", place(&key)))?;
    Ok(Profile(Arc::new(compiled)))
}

/// The line of as much of a dotted key as this file spells out.
fn line_of(source: &str, key: &str) -> usize {
    let Ok(root) = DeTable::parse(source) else { return 1 };
    let (mut table, mut start) = (root.get_ref(), 0);
    for part in key.split('.') {
        let Some((name, value)) = table.iter().find(|(name, _)| name.get_ref() == part) else {
            break;
        };
        start = name.span().start;
        let DeValue::Table(inner) = value.get_ref() else { break };
        table = inner;
    }
    line_at(source, start)
}

fn line_at(source: &str, byte: usize) -> usize {
    source.bytes().take(byte).filter(|&byte| byte == b'\n').count() + 1
}
