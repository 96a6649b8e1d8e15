//! Guesses about the words that are left, which only a person with the vendor's headers can judge.

use itertools::Itertools;
use vpxm_wire::protocol::{NodeType, Role};

use super::draft::{Line, Table};
use super::placement::Placement;
use super::sample::{Sample, as_float};
use super::timeline::Column;

/// A word with more bits that switch is a count or an address.
const MAX_FLAGS: u32 = 4;
/// One that names nodes of more types is a count or flags.
const MAX_NAMED_KINDS: usize = 2;

pub fn hints(sample: &Sample, placement: &Placement) -> Vec<Line> {
    let mut lines = Vec::new();
    for &kind in sample.types.keys() {
        let is_instance = placement.census.instances.contains(&kind);
        let role = sample.role(kind).or(is_instance.then_some(Role::Instance));
        let columns = placement.columns.iter().filter(|it| it.kind == kind);
        let columns = columns.filter(|it| it.named_kinds.len() <= MAX_NAMED_KINDS);
        let width = sample.shortest_flush(kind);
        let is_free =
            |word| !sample.is_known_word(kind, word) && !placement.taken.contains(&(kind, word));
        let hints = Hints { sample, kind, role, free: (0..width).map(is_free).collect() };
        lines.extend(columns.map(|column| hints.name(column)));
        lines.extend((0..width).flat_map(|word| hints.flags(word)));
        lines.extend((0..width).filter_map(|word| hints.direction(word)));
        lines.extend((0..width).filter_map(|word| hints.range(word)));
        lines.extend(hints.colours());
    }
    lines
}

struct Hints<'a> {
    sample: &'a Sample,
    kind: NodeType,
    role: Option<Role>,
    /// By word, as far as the shortest flush goes.
    free: Vec<bool>,
}

impl Hints<'_> {
    fn line(&self, fields: impl IntoIterator<Item = String>, evidence: String) -> Line {
        let settings = fields.into_iter().map(|it| format!("words.{it}"));
        Line::new(Table::Type(self.kind), settings, evidence)
    }

    /// These words of every flush, if they are free and always floats.
    fn floats<const N: usize>(&self, first: usize) -> Option<Vec<[f32; N]>> {
        self.free.get(first..first + N).filter(|free| !free.contains(&false))?;
        let read = |words: &[u32]| words[first..].iter().map_while(|&it| as_float(it)).next_array();
        self.sample.flushes(self.kind).map(|row| read(&row.words)).collect()
    }

    fn name(&self, column: &Column) -> Line {
        let named = column.named_kinds.iter().map(|&kind| self.sample.role(kind));
        let field = match (self.role, named.dedup().exactly_one().ok()) {
            (Some(Role::Geogroup), Some(Some(Role::Material))) => Some("back"),
            (Some(Role::Instance), Some(Some(Role::Material))) => Some("material"),
            (Some(Role::Material), Some(None)) => Some("texture"),
            (Some(Role::Light), Some(Some(Role::Dcs))) => Some("dcs"),
            _ => None,
        };
        let kinds = column.named_kinds.iter().map(|&kind| self.sample.kind_name(kind)).join(" or ");
        let evidence =
            format!("Word {} is none, or names a node of this kind: {kinds}.", column.word);
        self.line(field.map(|field| format!("{field} = {}", column.word)), evidence)
    }

    /// A bit that switches during a node's life may hide it.
    fn flags(&self, word: usize) -> Vec<Line> {
        let (mut switched, mut set_at_first, mut nodes) = (0, [0; 32], 0);
        for &id in self.sample.of_kind(self.kind).iter().filter(|_| self.free[word]) {
            let mut values = self.sample.node(id).flushes.iter().map(|row| row.words[word]);
            let Some(first) = values.next() else { continue };
            switched |= values.fold(0, |bits, value| bits | (value ^ first));
            (0..32).for_each(|bit| set_at_first[bit] += first >> bit & 1);
            nodes += 1;
        }
        let line = |bit: usize| {
            let invert = if set_at_first[bit] * 2 > nodes { ", invert = true" } else { "" };
            let evidence = format!("On or off? Bit {bit} of word {word} switches.");
            self.line([format!("hidden = {{ word = {word}, bits = {bit}{invert} }}")], evidence)
        };
        let are_flags = switched.count_ones() <= MAX_FLAGS;
        (0..32).filter(|bit| are_flags && switched >> bit & 1 == 1).map(line).collect()
    }

    fn direction(&self, word: usize) -> Option<Line> {
        let vectors = self.floats::<3>(word)?;
        // A lone 1.0 among zeros is a unit vector three times over.
        let in_use = (0..3).filter(|&axis| vectors.iter().any(|it| it[axis] != 0.0)).count();
        let is_light = self.role == Some(Role::Light);
        let is_unit = vectors.iter().all(|&it| glam::Vec3::from(it).is_normalized());
        let evidence =
            format!("A direction? A unit vector always lies in words {word}-{}.", word + 2);
        (is_unit && (in_use > 1 || is_light))
            .then(|| self.line(is_light.then(|| format!("direction = {word}")), evidence))
    }

    fn range(&self, word: usize) -> Option<Line> {
        let ends = self.floats::<2>(word).filter(|_| self.role == Some(Role::Lod))?;
        let is_ordered =
            |near: usize| ends.iter().all(|it| 0.0 <= it[near] && it[near] < it[1 - near]);
        let near = (0..2).find(|&near| is_ordered(near) && ends.iter().any(|it| it[near] > 0.0))?;
        let (near, far) = (word + near, word + 1 - near);
        let evidence =
            format!("A range? The float in word {near} is always below the one in word {far}.");
        Some(self.line([format!("near = {near}"), format!("far = {far}")], evidence))
    }

    fn colours(&self) -> Vec<Line> {
        let holds = |word, test: fn(f32) -> bool| {
            self.floats::<1>(word).is_some_and(|all| all.iter().all(|it| test(it[0])))
        };
        let words = Vec::from_iter(0..self.free.len());
        let mut lines = Vec::new();
        for run in words.split(|&word| !holds(word, |value| (0.0..=1.0).contains(&value))) {
            let mut in_use = run.iter().filter(|&&word| !holds(word, |value| value == 0.0));
            if let (3.., Some(&first), Some(&last)) = (run.len(), in_use.next(), in_use.next_back())
            {
                let field = match self.role {
                    Some(Role::Light) => Some("colour"),
                    Some(Role::Material) => Some("emissive"),
                    Some(Role::View) => Some("fog_colour"),
                    _ => None,
                };
                let evidence =
                    format!("A colour? Floats from 0 to 1 always fill words {first}-{last}.");
                lines.push(self.line(field.map(|field| format!("{field} = {first}")), evidence));
            }
        }
        lines
    }
}
