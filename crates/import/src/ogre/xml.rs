//! XML elements that know their file and line. Names match in any letter case, as exporters differ.

use std::fmt::Display;
use std::path::Path;

use anyhow::Result;
use glam::Vec3;
use roxmltree::{Document, Node, ParsingOptions};

use crate::text::{self, MAX_TOKENS, Place, quoted};

pub struct XmlFile<'a> {
    path: &'a Path,
    document: Document<'a>,
    /// The offset of each line end, so that finding a line does not read the file again.
    line_ends: Vec<usize>,
}

impl<'a> XmlFile<'a> {
    pub fn parse(path: &'a Path, source: &'a str) -> Result<Self> {
        let options =
            ParsingOptions { allow_dtd: true, nodes_limit: MAX_TOKENS, ..Default::default() };
        let document = Document::parse_with_options(source, options)
            .map_err(|error| Place { file: path, line: error.pos().row as usize }.error(error))?;
        let line_ends = memchr::memchr_iter(b'\n', source.as_bytes()).collect();
        Ok(Self { path, document, line_ends })
    }

    pub fn root(&self, name: &str) -> Result<Element<'_>> {
        let root = Element { file: self, node: self.document.root_element() };
        if root.is(name) { Ok(root) } else { Err(root.error(format_args!("expected <{name}>"))) }
    }
}

#[derive(Clone, Copy, derive_more::Display)]
#[display("<{}>", node.tag_name().name())]
pub struct Element<'a> {
    file: &'a XmlFile<'a>,
    node: Node<'a, 'a>,
}

impl<'a> Element<'a> {
    pub fn place(self) -> Place<'a> {
        let line = self.file.line_ends.partition_point(|&end| end < self.node.range().start) + 1;
        Place { file: self.file.path, line }
    }

    pub fn error(self, message: impl Display) -> anyhow::Error {
        self.place().error(format_args!("{self}: {message}"))
    }

    /// In lower case.
    pub fn name(self) -> String {
        self.node.tag_name().name().to_ascii_lowercase()
    }

    pub fn is(self, name: &str) -> bool {
        self.node.tag_name().name().eq_ignore_ascii_case(name)
    }

    pub fn children(self) -> impl Iterator<Item = Self> {
        self.node.children().filter(Node::is_element).map(move |node| Self { node, ..self })
    }

    pub fn all(self, name: &str) -> impl Iterator<Item = Self> {
        self.children().filter(move |child| child.is(name))
    }

    /// The first child with any of these names.
    pub fn child(self, names: &[&str]) -> Option<Self> {
        self.children().find(|child| names.iter().any(|name| child.is(name)))
    }

    pub fn attribute(self, name: &str) -> Option<&'a str> {
        let mut attributes = self.node.attributes();
        attributes.find(|found| found.name().eq_ignore_ascii_case(name)).map(|found| found.value())
    }

    pub fn required(self, name: &str) -> Result<&'a str> {
        self.attribute(name).ok_or_else(|| self.error(format_args!("`{name}` is missing")))
    }

    pub fn says(self, name: &str, value: &str) -> bool {
        self.attribute(name).is_some_and(|found| found.eq_ignore_ascii_case(value))
    }

    pub fn number(self, name: &str) -> Result<f32> {
        text::number(self.required(name)?)
            .map_err(|fault| self.error(format_args!("`{name}`: {fault}")))
    }

    /// The first of these attributes that is there, else `default`.
    pub fn number_or(self, names: &[&str], default: f32) -> Result<f32> {
        let name = names.iter().find(|name| self.attribute(name).is_some());
        name.map_or(Ok(default), |name| self.number(name))
    }

    pub fn triple(self, [x, y, z]: [&str; 3]) -> Result<Vec3> {
        Ok(Vec3::new(self.number(x)?, self.number(y)?, self.number(z)?))
    }

    pub fn vector(self) -> Result<Vec3> {
        self.triple(["x", "y", "z"])
    }

    /// `r`, `g` and `b`, or a `value` that lists them, perhaps with an alpha.
    pub fn colour(self) -> Result<Vec3> {
        let Some(value) = self.attribute("value") else { return self.triple(["r", "g", "b"]) };
        let colour = text::numbers(value.split_whitespace().take(3));
        colour.map(Vec3::from_array).map_err(|fault| self.error(fault))
    }

    pub fn index(self, name: &str, count: usize) -> Result<u32> {
        let word = self.required(name)?;
        word.trim().parse().ok().filter(|&index: &u32| (index as usize) < count).ok_or_else(|| {
            self.error(format_args!("{} is not one of the {count} vertices", quoted(word)))
        })
    }
}
