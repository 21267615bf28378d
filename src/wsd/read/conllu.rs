//! CoNLL-U: a word on each line, in ten columns, and a blank line after each sentence.
//!
//! A word is marked by `Sense=` or `Instance=` in its last column, where `Item=` and `Chunk=` can
//! stand in for what would be worked out from the other columns.

use crate::error::excerpt;
use crate::wsd::corpus::{Corpus, Passage, Place, Target};
use crate::wsd::syntax::{Part, Word, chunks, name_key};
use crate::{OnError, Result};

const COLUMNS: usize = 10;
/// Each word's relations are searched for among all the others.
const MOST_WORDS: usize = 10_000;

/// The columns of a word's line that outlast parsing.
pub struct Row<'a> {
    pub lemma: &'a str,
    pub relation: &'a str,
    /// The last column, which is a slice of the sentence's lines.
    pub misc: &'a str,
}

impl<'a> Row<'a> {
    /// The value of `name=` in the last column.
    pub fn get(&self, name: &str) -> Option<&'a str> {
        self.misc.split('|').find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='))
    }
}

/// A passage with a row for each of its words.
#[derive(Default)]
pub struct Sentence<'a> {
    pub passage: Passage,
    pub rows: Vec<Row<'a>>,
    id: Option<&'a str>,
}

/// A line within a sentence, from 0, and what is wrong with it.
pub type BadLine = (u32, String);

/// Whether this looks like the line of a sentence's first word.
pub fn is_first_word(line: &str) -> bool {
    line.split('\t').count() == COLUMNS && (line.starts_with("1\t") || line.starts_with("1-"))
}

/// The length of the first sentence, with the blank lines around it.
pub fn sentence_len(bytes: &[u8]) -> usize {
    let is_blank = |line: &&[u8]| line.trim_ascii().is_empty();
    let mut lines = crate::input::parser::lines_of(bytes).peekable();
    let mut run = |blank: bool| {
        std::iter::from_fn(|| lines.next_if(|line| is_blank(line) == blank)).map(<[u8]>::len).sum()
    };
    [true, false, true].map(|blank| -> usize { run(blank) }).iter().sum()
}

impl<'a> Sentence<'a> {
    pub fn parse(lines: &'a str) -> Result<Self, BadLine> {
        let mut sentence = Self::default();
        // The token that several words make up, and the number of the last of them.
        let mut joined = (0..0, 0);
        let mut furthest_head = (0, 0);
        for (line, number) in lines.lines().zip(0..) {
            let line = line.trim_start_matches('\u{FEFF}').trim_ascii_end();
            if let Some(comment) = line.strip_prefix('#') {
                let id = comment.split_once('=').filter(|(name, _)| name.trim() == "sent_id");
                sentence.id = id.map(|(_, id)| id.trim()).or(sentence.id);
                continue;
            } else if line.is_empty() {
                continue;
            }
            let columns: Vec<&str> = line.split('\t').collect();
            let [id, form, lemma, upos, xpos, features, head, relation, _, misc] = columns[..]
            else {
                let found = columns.len();
                let problem = format!(
                    "CoNLL-U has {COLUMNS} columns between tabs, and this line has {found}: is the file cut short?"
                );
                return Err((number, problem));
            };
            let (passage, next) = (&mut sentence.passage, sentence.rows.len() + 1);
            if let Some(last) = id.split_once('-').and_then(|(_, last)| last.parse().ok()) {
                joined = (passage.push(form), last);
                continue;
            } else if id.contains('.') {
                continue;
            } else if id.parse() != Ok(next) {
                let problem = format!("word {next} was expected, and this is {}", excerpt(id));
                return Err((number, problem));
            }
            if next > MOST_WORDS {
                return Err((
                    number,
                    format!("the sentence is longer than the limit of {MOST_WORDS} words"),
                ));
            }
            let head: usize = (if head == "_" { Ok(0) } else { head.parse() })
                .map_err(|_| (number, format!("the head {} is no number", excerpt(head))))?;
            furthest_head = furthest_head.max((head, number));
            let span = if next <= joined.1 { joined.0.clone() } else { passage.push(form) };
            let tag =
                if xpos == "_" { name_key(upos) ^ name_key(features) } else { name_key(xpos) };
            let lemma = if lemma == "_" { "" } else { lemma };
            passage.words.push(Word {
                span,
                lemma: name_key(if lemma.is_empty() { form } else { lemma }),
                part: Part::of(if upos == "_" { xpos } else { upos }),
                tag,
                chunk: 0,
                head: head.checked_sub(1),
                relation: name_key(relation),
            });
            sentence.rows.push(Row { lemma, relation, misc });
        }
        if let (head, number) = furthest_head
            && head > sentence.rows.len()
        {
            let problem = format!("the sentence has no word {head}: is the file cut short?");
            return Err((number, problem));
        }
        sentence.add_chunks();
        Ok(sentence)
    }

    fn add_chunks(&mut self) {
        let relations: Vec<&str> = self.rows.iter().map(|row| row.relation).collect();
        let derived = chunks(&self.passage.words, &relations);
        for ((word, row), derived) in self.passage.words.iter_mut().zip(&self.rows).zip(derived) {
            let derived = if word.relation == 0 { "" } else { &derived };
            word.chunk = name_key(row.get("Chunk").unwrap_or(derived));
        }
    }

    /// The item that a word's columns name.
    pub fn item(&self, at: usize) -> String {
        let (row, word) = (&self.rows[at], &self.passage.words[at]);
        let lemma =
            if row.lemma.is_empty() { &self.passage.text[word.span.clone()] } else { row.lemma };
        row.get("Item").map_or_else(|| word.part.item(lemma), str::to_owned)
    }

    /// The passage, with its marked words. `number` names it if it has no `sent_id`.
    fn marked(mut self, number: usize) -> Passage {
        let sentence = self.id.map_or_else(|| format!("s{number}"), str::to_owned);
        for (at, row) in self.rows.iter().enumerate() {
            let (senses, id) = (row.get("Sense"), row.get("Instance"));
            if senses.or(id).is_some() {
                let senses = senses.unwrap_or("").split(',').filter(|sense| !sense.is_empty());
                self.passage.targets.push(Target {
                    item: self.item(at),
                    id: id.map_or_else(|| format!("{sentence}.{}", at + 1), str::to_owned),
                    span: self.passage.words[at].span.clone(),
                    senses: senses.map(str::to_owned).collect(),
                });
            }
        }
        self.passage
    }
}

/// Adds the sentences of one file to `corpus`.
pub fn read(mut text: &str, file: &Place, on_error: OnError, corpus: &mut Corpus) -> Result<()> {
    let mut place = Place { line: 1, ..file.clone() };
    while !text.is_empty() {
        let lines;
        (lines, text) = text.split_at(sentence_len(text.as_bytes()));
        match Sentence::parse(lines) {
            Ok(sentence) if sentence.rows.is_empty() => {}
            Ok(sentence) => {
                let passage = sentence.marked(corpus.passages.len() + 1);
                corpus.passages.push(Passage {
                    place: place.clone(),
                    is_all_words: true,
                    ..passage
                });
            }
            Err((line, problem)) => Place { line: place.line + u64::from(line), ..file.clone() }
                .reject(problem, on_error, &mut corpus.summary)?,
        }
        place.line += lines.matches('\n').count() as u64;
    }
    Ok(())
}
