//! Collects the fields of one record, entry or vertex, and checks that they fit it and each other.

use std::ops::Range;

use toml::Value;

use super::grammar;
use super::reading::{Part, Span};
use super::syntax::{Item, Result, fault};
use super::{Reading, Words};
use crate::protocol::{Field, LayoutId, Meaning, WordBits};

#[derive(Clone, Default)]
pub struct WordsBuilder {
    readings: Vec<(Field, Reading)>,
    pub claims: Vec<Claim>,
    pub runs: Vec<(Meaning, Range<usize>)>,
    pub explained: WordBits,
    pub reads_other_records: bool,
}

/// Words that a key of the profile takes.
#[derive(Clone)]
pub struct Claim {
    key: String,
    words: Range<usize>,
    /// Written as more than a word's number, which shows that sharing the word is meant.
    may_share: bool,
}

impl WordsBuilder {
    /// Adds each entry as a field, which must be one of `choices`.
    pub fn fields<'a>(
        &mut self,
        entries: impl IntoIterator<Item = (&'a str, Item<'a>)>,
        choices: &[Field],
    ) -> Result<()> {
        let names: Vec<String> = choices.iter().map(Field::to_string).collect();
        for (name, item) in entries {
            let field = match names.iter().position(|choice| choice == name) {
                Some(index) => choices[index],
                None if names.is_empty() => return item.fault("this operation takes no words"),
                None => {
                    let names = names.join(", ");
                    return item.fault(format!("unknown field `{name}`; the choices are {names}"));
                }
            };
            let reading = grammar::field(field, &item)?;
            self.claim(Meaning::Field(field), &item, &reading);
            self.readings.push((field, reading));
        }
        Ok(())
    }

    /// Adds a name or a count that is not a field.
    pub fn integer(&mut self, meaning: Meaning, item: &Item<'_>) -> Result<Reading> {
        let reading = grammar::integer(item)?;
        self.claim(meaning, item, &reading);
        Ok(reading)
    }

    /// As [`Self::integer`], for one that a field may read too.
    pub fn selector(&mut self, item: &Item<'_>) -> Result<Reading> {
        let reading = grammar::integer(item)?;
        self.explain(&reading);
        Ok(reading)
    }

    /// Adds a field of one word that the profile leaves out, wherever else that word may belong.
    pub fn assume(&mut self, field: Field, word: usize) {
        let Some(word) = u16::try_from(word).ok().filter(|_| !self.has(field)) else { return };
        let reading = Reading::new(vec![Part::plain(word)], None, false);
        self.give_meaning(Meaning::Field(field), &reading);
        self.readings.push((field, reading));
    }

    /// Marks what the table lists as having no effect.
    pub fn unused(&mut self, table: &Item<'_>) -> Result<()> {
        for item in table.list("unused") {
            let (words, mask) = match item.value {
                Value::Table(_) => {
                    let table = item.table(&["word", "bits", "mask"])?;
                    let Some(word) = table.get("word") else {
                        return item.fault("say in which `word` these bits are");
                    };
                    (word, grammar::mask(table)?.0)
                }
                _ => (item, u32::MAX),
            };
            let (first, last) = words.range(u16::MAX.into())?.into_inner();
            self.explained.insert(first as usize..last as usize + 1, mask);
        }
        Ok(())
    }

    pub fn has(&self, field: Field) -> bool {
        self.readings.iter().any(|(placed, _)| *placed == field)
    }

    /// As [`Words::get`].
    pub fn get(&self, field: Field) -> Option<usize> {
        self.readings.iter().find(|(placed, _)| *placed == field)?.1.plain_start()
    }

    /// Adds the words that another table claims in the same record.
    pub fn include_claims(&mut self, claims: &[Claim]) {
        claims.iter().for_each(|claim| self.explained.insert(claim.words.clone(), u32::MAX));
        self.claims.splice(..0, claims.iter().cloned());
    }

    /// The first word after every field.
    pub fn end(&self) -> usize {
        self.claims.iter().map(|claim| claim.words.end).max().unwrap_or(0)
    }

    /// A label has the words up to the next field, or to the end of the struct.
    pub fn give_label_room(&mut self, struct_words: usize) {
        if let Some(start) = self.get(Field::Label) {
            let starts = self.claims.iter().map(|claim| claim.words.start);
            let room = start..starts.filter(|&next| next > start).min().unwrap_or(struct_words);
            self.runs.push((Meaning::Field(Field::Label), room.clone()));
            self.explained.insert(room, u32::MAX);
        }
    }

    /// `what` is the struct, entry or vertex that has this many bytes.
    pub fn check_size(&self, bytes: usize, what: &str) -> Result<()> {
        let words = bytes / 4;
        let beyond = self.claims.iter().filter(|claim| claim.words.end > words);
        let Some(claim) = beyond.min_by_key(|claim| claim.words.start) else { return Ok(()) };
        let last = claim.words.end - 1;
        let size = format!("{words} words ({bytes} bytes)");
        fault(&claim.key, format!("word {last} is past the end of the {what}, which has {size}"))
    }

    /// Fails if two fields overlap, unless the profile shows that this is meant.
    pub fn finish(mut self, id: LayoutId) -> Result<Words> {
        self.claims.sort_by_key(|claim| claim.words.start);
        for [first, second] in self.claims.array_windows() {
            let is_same = first.words == second.words;
            if second.words.start < first.words.end
                && !(is_same && (first.may_share || second.may_share))
            {
                let (word, other) = (second.words.start, &first.key);
                let hint = format!("; if both do read it, write {{ word = {word} }}");
                let hint = if is_same { &*hint } else { "" };
                return fault(&second.key, format!("word {word} also belongs to {other}{hint}"));
            }
        }
        Ok(Words::new(self.readings, self.explained, id))
    }

    fn claim(&mut self, meaning: Meaning, item: &Item<'_>, reading: &Reading) {
        self.give_meaning(meaning, reading);
        let may_share = !item.value.is_integer();
        let claim = |Span { words, .. }| Claim { key: item.key.clone(), words, may_share };
        self.claims.extend(reading.spans().map(claim));
    }

    fn give_meaning(&mut self, meaning: Meaning, reading: &Reading) {
        self.explain(reading);
        self.runs.extend(reading.spans().map(|span| (meaning, span.words)));
    }

    fn explain(&mut self, reading: &Reading) {
        self.reads_other_records |= reading.reads_other_records();
        reading.spans().for_each(|span| self.explained.insert(span.words, span.mask));
    }
}
