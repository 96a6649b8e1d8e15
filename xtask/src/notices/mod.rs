//! `cargo xtask notices`: gathers the licences of all that the program is linked with.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use walkdir::WalkDir;

const FILE: &str = "THIRD-PARTY-NOTICES.txt";

/// One of each family that the release workflow builds for.
const TARGETS: [&str; 3] =
    ["x86_64-unknown-linux-gnu", "aarch64-apple-darwin", "x86_64-pc-windows-msvc"];

/// The crate that holds the bitmaps does not carry the font's own licence.
const FONT_LICENCE: &str = include_str!("OFL.txt");

const NO_FILE: &str = "These come with no licence file. The terms are those of the licence named.";

const HEADING: &str = "\
The vpxm program contains the Rust standard library (MIT OR Apache-2.0, by the Rust Project
Developers), the Rust crates and C libraries that are listed below, and bitmaps of the font Noto
Sans Mono. Each text follows the list of what it applies to. Where there is a choice between MIT and
Apache-2.0, vpxm takes MIT. `cargo xtask notices` writes this file.
";

/// Write THIRD-PARTY-NOTICES.txt, which the wheel and the archives carry
#[derive(clap::Args)]
pub struct Args {
    /// Write nothing, and exit with 1 if the file is out of date
    #[arg(long)]
    check: bool,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let (path, notices) = (crate::project_root().join(FILE), notices()?);
    if !args.check {
        fs::write(path, notices)?;
    } else if fs::read_to_string(path)? != notices {
        eprintln!("{FILE} is out of date: run `cargo xtask notices`");
        return Ok(ExitCode::FAILURE);
    }
    Ok(ExitCode::SUCCESS)
}

fn notices() -> Result<String> {
    let mut users_by_text = BTreeMap::<String, BTreeSet<String>>::new();
    users_by_text.entry(tidied(FONT_LICENCE)).or_default().insert("Noto Sans Mono".into());
    for package in linked_packages()? {
        let field = |key: &str| package[key].as_str().unwrap_or_default();
        let name = format!("{} {} ({})", field("name"), field("version"), field("license"));
        let folder = Path::new(field("manifest_path")).with_file_name("");
        let mut texts = licence_files(&folder)?;
        texts.retain(|(_, text)| !is_declined(text, field("license")));
        if texts.is_empty() {
            let user = format!("{name}: {}", field("repository"));
            users_by_text.entry(NO_FILE.into()).or_default().insert(user);
        }
        for (file, text) in texts {
            users_by_text.entry(text).or_default().insert(format!("{name}: {file}"));
        }
    }
    let rule = "=".repeat(100);
    let sections = users_by_text.into_iter().map(|(text, users)| {
        let users = Vec::from_iter(users).join("\n");
        format!("\n{rule}\n{users}\n{rule}\n\n{text}\n")
    });
    Ok(HEADING.to_owned() + &String::from_iter(BTreeSet::from_iter(sections)))
}

/// The metadata of each crate from a registry that ends up in the program.
fn linked_packages() -> Result<Vec<Value>> {
    let mut tree = vec!["tree", "--package=vpxm", "--edges=normal,no-proc-macro", "--prefix=none"];
    tree.extend(TARGETS.iter().flat_map(|target| ["--target", target]));
    let tree = cargo(&tree)?;
    let linked: BTreeSet<_> = tree.lines().map(|line| line.trim_end_matches(" (*)")).collect();
    let metadata: Value = cargo(&["metadata", "--format-version=1"])?.parse()?;
    let is_linked = |package: &&Value| {
        let [name, version] = ["name", "version"].map(|key| package[key].as_str().unwrap_or("?"));
        !package["source"].is_null() && linked.contains(&*format!("{name} v{version}"))
    };
    let packages = metadata["packages"].as_array().context("cargo lists no packages")?;
    Ok(packages.iter().filter(is_linked).cloned().collect())
}

/// By path within `folder`. The C library in a `-sys` crate has its own, a level down.
fn licence_files(folder: &Path) -> Result<Vec<(String, String)>> {
    let mut files = Vec::new();
    for entry in WalkDir::new(folder).max_depth(2) {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().to_lowercase();
        let is_notice = ["license", "licence", "copying", "copyright", "notice"]
            .iter()
            .any(|start| name.starts_with(start));
        if is_notice && entry.file_type().is_file() {
            let path = entry.path().strip_prefix(folder)?.to_string_lossy().replace('\\', "/");
            files.push((path, tidied(&fs::read_to_string(entry.path())?)));
        }
    }
    Ok(files)
}

/// Whether `text` is an alternative that we do not take: Apache where MIT is offered, or zstd's GPL.
fn is_declined(text: &str, licence: &str) -> bool {
    text.starts_with("Apache License") && licence.contains("MIT") && !licence.contains("AND Apache")
        || text.starts_with("GNU GENERAL PUBLIC LICENSE") && !licence.contains("GPL")
}

/// Without indentation, so that copies of one text are found to be the same.
fn tidied(text: &str) -> String {
    Vec::from_iter(text.trim().lines().map(str::trim)).join("\n")
}

fn cargo(args: &[&str]) -> Result<String> {
    let mut cargo = Command::new("cargo");
    let output = cargo.args(args).arg("--locked").current_dir(crate::project_root()).output()?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8(output.stdout)?)
}
