//! Reads a profile and those that it extends, and points each error at its line.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail};
use toml::de::{DeTable, DeValue};
use vpxm_base::files::line_at;

use super::Profile;
use super::compile::compile;
use super::file::{self, FORMAT};
use super::syntax::Fault;

/// `chain` holds the files that are being read, each of which extends the next.
pub fn named(name: &Path, folder: &Path, chain: &mut Vec<PathBuf>) -> Result<Profile> {
    if let Some(profile) = built_in(name) {
        return Ok(profile);
    }
    let path = folder.join(name);
    let hint = "those built in are rel410, baked1 and baked2";
    let place = || format!("cannot read the profile {} ({hint})", path.display());
    let source = vpxm_base::files::read_text(&path).with_context(place)?;
    let identity = fs::canonicalize(&path).with_context(place)?;
    if chain.contains(&identity) {
        bail!("{} extends itself", path.display());
    }
    chain.push(identity);
    text(&source, Some(&path), chain).with_context(|| path.display().to_string())
}

fn built_in(name: &Path) -> Option<Profile> {
    let is_named = |(built_in, _): &(&str, _)| name.as_os_str().eq_ignore_ascii_case(built_in);
    Profile::BUILT_IN.iter().position(is_named).map(Profile::built_in)
}

pub fn text(source: &str, path: Option<&Path>, chain: &mut Vec<PathBuf>) -> Result<Profile> {
    let mut file: toml::Table = toml::from_str(source).map_err(|error| {
        let line = line_at(source, error.span().map_or(0, |span| span.start));
        anyhow!("line {line}: {}", error.message().trim_end())
    })?;
    let place = |key: &str| format!("line {}: {key}", line_of(source, key));
    let is_readable = |format: &&toml::Value| matches!(format.as_integer(), Some(1..=FORMAT));
    if let Some(format) = file.get("format").filter(|format| !is_readable(format)) {
        bail!("{}: this vpxm reads profile formats 1 to {FORMAT}, not {format}", place("format"));
    }
    let base = file.get("extends").map(|name| {
        let name = Path::new(name.as_str().context("expected a name or a path, in quotes")?);
        match path.and_then(Path::parent) {
            Some(folder) => named(name, folder, chain),
            None => {
                built_in(name).context("here a profile can extend only rel410, baked1 or baked2")
            }
        }
    });
    let base = base.transpose().with_context(|| place("extends"))?;
    if let Some(stem) = path.and_then(Path::file_stem) {
        file.entry("name").or_insert(stem.to_string_lossy().into_owned().into());
    }
    let merged = file::over(file, base.map(|base| base.0.file.clone()).unwrap_or_default());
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
