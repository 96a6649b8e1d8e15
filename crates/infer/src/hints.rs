//! Guesses about the words that are left, which only a person with the vendor's headers can judge.

use itertools::Itertools;
use vpxm_wire::protocol::NodeType;
use vpxm_wire::protocol::Role::{Dcs, Geogroup, Instance, Light, Lod, Material, View};

use crate::draft::{Setting, Table, inline, number, set};
use crate::floats::{Range, ranges, triple};
use crate::sample::Sample;
use crate::study::Findings;

/// A word with more bits that switch is a count or an address.
const MAX_FLAGS: u32 = 4;
/// One that names nodes of more types is a count or flags.
const MAX_NAMED_KINDS: usize = 2;

pub fn offer(sample: &Sample, findings: &mut Findings, kind: NodeType) {
    let Findings { profile, placement, draft, .. } = findings;
    let role = profile.node_type(kind).and_then(|layout| layout.role);
    let mut offer = |field: Option<Setting>, evidence: String| {
        let setting = field.map(|(key, value)| set(format!("words.{key}"), value));
        draft.offer(Table::Type(kind), setting, &format!("In {}: {evidence}.", sample.title(kind)));
    };
    let is_free = |word| !sample.is_known((kind, word)) && !placement.taken.contains(&(kind, word));
    let flushes = sample.flushes(kind);
    let mut words = ranges(&flushes);
    words.truncate(flushes.iter().map(|words| words.len()).min().unwrap_or(0));
    words.iter_mut().enumerate().for_each(|(word, range)| range.is_float &= is_free(word));
    let floats = |first: usize| words[first..].iter().take_while(|range| range.is_float);
    let is_used = |range: &Range| !range.is_within(0.0, 0.0);

    for word in (0..words.len()).filter(|&word| is_free(word)) {
        let column = placement.columns.iter().find(|it| it.slot == (kind, word));
        if let Some(kinds) = column.map(|it| &it.kinds).filter(|it| it.len() <= MAX_NAMED_KINDS) {
            let field = match (role, kinds.iter().map(|&it| sample.role(it)).all_equal_value()) {
                (Some(Geogroup), Ok(Some(Material))) => Some("back"),
                (Some(Instance), Ok(Some(Material))) => Some("material"),
                (Some(Material), Ok(None)) => Some("texture"),
                (Some(Light | View), Ok(Some(Dcs))) => Some("dcs"),
                _ => None,
            };
            let kinds = kinds.iter().map(|&kind| sample.title(kind)).join(" or ");
            offer(field.map(|it| number(it, word)), format!("word {word} names {kinds}"));
        }

        // A bit that switches during a node's life may hide it.
        let nodes = sample.of_kind(kind).iter().map(|&id| &sample.node(id).flushes);
        let steps = nodes.flat_map(|flushes| flushes.iter().tuple_windows());
        let switched = steps.fold(0, |bits, (a, b)| bits | (a.words[word] ^ b.words[word]));
        let are_flags = switched.count_ones() <= MAX_FLAGS && !words[word].varies();
        for bit in (0..32).filter(|bit| are_flags && switched >> bit & 1 == 1) {
            let mut keys = vec![number("word", word), number("bits", bit)];
            keys.extend((flushes[0][word] >> bit & 1 == 1).then(|| set("invert", true)));
            let evidence = format!("on or off? Bit {bit} of word {word} switches");
            offer(Some(inline("hidden", keys)), evidence);
        }

        // A lone 1.0 among zeros is a unit vector three times over.
        let is_light = role == Some(Light);
        let is_vector = floats(word).count() >= 3
            && (is_light || floats(word).take(3).filter(|it| is_used(it)).count() > 1);
        if is_vector && flushes.iter().all(|words| triple(words, word).is_normalized()) {
            let evidence = format!("a direction? A unit vector always starts at word {word}");
            offer(is_light.then(|| number("direction", word)), evidence);
        }

        for (near, far) in [(word, word + 1), (word + 1, word)] {
            if role == Some(Lod)
                && (floats(word).count() >= 2 && words[near].low >= 0.0 && is_used(&words[near]))
                && flushes.iter().all(|it| f32::from_bits(it[near]) < f32::from_bits(it[far]))
            {
                let evidence = format!("a range? Word {near} is always below word {far}");
                offer(Some(number("near", near)), evidence.clone());
                offer(Some(number("far", far)), evidence);
            }
        }
    }

    let fields = [(Light, "colour"), (Material, "emissive"), (View, "fog_colour")];
    let field = fields.iter().find(|it| Some(it.0) == role);
    let numbered = words.iter().enumerate().collect_vec();
    for run in numbered.split(|it| !it.1.is_within(0.0, 1.0)).filter(|run| run.len() >= 3) {
        let mut in_use = run.iter().filter(|it| is_used(it.1)).map(|it| it.0);
        if let Some((first, last)) = in_use.next().zip(in_use.next_back()) {
            let evidence = format!("a colour? Floats from 0 to 1 always fill words {first}-{last}");
            offer(field.map(|it| number(it.1, first)), evidence);
        }
    }
}
