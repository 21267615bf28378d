//! Tags CoNLL-U, in which a word is known by its lemma and part of speech. A record is a sentence.

use std::io;
use std::sync::Arc;

use super::{Found, Piece, Settler, already_has};
use crate::input::chunks::Chunker;
use crate::input::parser::{Cursor, Framing, Parser, lines_of};
use crate::input::{Layout, Origin, Stream};
use crate::jobs::task::Task;
use crate::output::number::push_score;
use crate::record::Batch;
use crate::wsd::corpus::Passage;
use crate::wsd::describe::Describer;
use crate::wsd::lexicon::Lexicon;
use crate::wsd::model::SenseModel;
use crate::wsd::read::Source;
use crate::wsd::read::conllu::{Sentence, sentence_len};
use crate::wsd::syntax::{Part, Word, lemma_of};
use crate::{Error, Fault, Format, Result};

struct Sentences;

impl Parser for Sentences {
    fn parse(&self, cursor: &mut Cursor, budget: usize, batch: &mut Batch) -> io::Result<()> {
        let stop = cursor.rest.len().saturating_sub(budget);
        while cursor.rest.len() > stop {
            let raw = cursor.rest.split_off(..sentence_len(cursor.rest)).expect("within the slice");
            let lines = simdutf8::basic::from_utf8(raw).map_err(|_| (0, Fault::NotUtf8));
            let check =
                |lines| Sentence::parse(lines).map_err(|(line, it)| (line, Fault::Malformed(it)));
            match lines.and_then(check) {
                Ok(_) => batch.end_record(cursor.line, raw),
                Err((line, fault)) => batch.end_bad_record(cursor.line + line, raw, fault),
            }
            cursor.line += memchr::memchr_iter(b'\n', raw).count() as u32;
        }
        Ok(())
    }

    fn label_hint(&self) -> String {
        String::new()
    }

    fn framing(&self) -> Option<&dyn Framing> {
        Some(self)
    }
}

impl Framing for Sentences {
    fn whole_len(&self, bytes: &[u8]) -> usize {
        let ends = lines_of(bytes).scan(0, |end, line| {
            *end += line.len();
            Some((*end, line.ends_with(b"\n") && line.trim_ascii().is_empty()))
        });
        ends.filter(|&(_, is_blank)| is_blank).last().map_or(0, |(end, _)| end)
    }
}

pub fn stream(source: Source) -> Result<Stream> {
    let (name, parser) = (source.input.to_string(), Arc::new(Sentences));
    let blocks = source.decoded().map_err(Error::io(&name))?;
    Ok(Stream::Records {
        origin: Origin::new(name, Format::Conllu, Layout::Lines, String::new()).into(),
        parts: Box::new(Chunker::new(blocks, parser.clone())),
        parser: Some(parser),
    })
}

/// A passage with all that CoNLL-U can give.
pub fn parsed_passage() -> Passage {
    let word = Word { part: Part::Noun, relation: 1, ..Word::default() };
    Passage { words: vec![word], ..Passage::default() }
}

pub(super) struct TagConllu<'m> {
    model: &'m SenseModel,
    file: &'m str,
    name: &'m str,
}

impl<'m> TagConllu<'m> {
    pub fn new(model: &'m SenseModel, file: &'m str, name: &'m str) -> Result<Self> {
        if name.is_empty() || name.contains(|c: char| c.is_whitespace() || "|=".contains(c)) {
            return Err(Error::Options("in CoNLL-U, --name must be a word without | or =".into()));
        }
        Ok(Self { model, file, name })
    }

    /// The word of the model that a word of a loaded sentence is.
    fn identify(
        &self,
        sentence: &Sentence,
        at: usize,
        describer: &Describer,
        lexicon: &Lexicon,
    ) -> Option<u32> {
        let (row, word) = (&sentence.rows[at], &sentence.passage.words[at]);
        let tokens = Some(describer.text.within(&word.span)).filter(|it| !it.is_empty())?;
        if row.get("Item").is_none() && (row.lemma.is_empty() || word.part == Part::Unknown) {
            return lexicon.word(&describer.text.tokens.keys()[tokens]);
        }
        // An auxiliary has none of the senses of the verb that it is spelled like.
        let item = Some(sentence.item(at)).filter(|_| !row.relation.starts_with("aux"))?;
        let lemma = lemma_of(&item);
        let dashed = || self.model.find(&format!("{lemma}-{}", item.get(lemma.len() + 1..)?));
        self.model.find(&item).or_else(dashed).or_else(|| self.model.find(lemma))
    }

    /// Appends a sentence's lines, with the senses in their last column.
    fn write(
        &self,
        lines: &str,
        sentence: &Sentence,
        found: &[Found],
        out: &mut Vec<u8>,
    ) -> Result<()> {
        let mut copied = 0;
        for found in found {
            let misc = sentence.rows[found.range().start].misc;
            let start = misc.as_ptr().addr() - lines.as_ptr().addr();
            out.extend_from_slice(&lines.as_bytes()[copied..start]);
            copied = start + misc.len();
            let (kept, name) =
                (if misc == "_" { String::new() } else { format!("{misc}|") }, self.name);
            let sense = self.model.word(found.word)?.sense(found.class).replace('|', "\\p");
            out.extend_from_slice(format!("{kept}{name}={sense}|{name}Score=").as_bytes());
            push_score(out, found.score.into());
        }
        out.extend_from_slice(&lines.as_bytes()[copied..]);
        Ok(())
    }
}

impl<'m> Task for TagConllu<'m> {
    type Worker = (Describer, Lexicon<'m>, Settler<'m>);
    type Output = Piece;

    fn worker(&self) -> Self::Worker {
        (Describer::default(), Lexicon::new(&self.model.forms), Settler::new(self.model))
    }

    fn batch(
        &self,
        worker: &mut Self::Worker,
        batch: &Batch,
        (out, words): &mut Piece,
    ) -> Result<()> {
        let (describer, lexicon, settler) = worker;
        for raw in (0..batch.len()).map(|record| batch.raw(record)) {
            let parsed =
                str::from_utf8(raw).ok().and_then(|it| Some((it, Sentence::parse(it).ok()?)));
            let Some((lines, sentence)) = parsed else {
                out.extend_from_slice(raw);
                continue;
            };
            if sentence.rows.iter().any(|row| row.get(self.name).is_some()) {
                return Err(already_has(self.file, self.name));
            }
            let passage = &sentence.passage;
            describer.load(passage)?;
            let known = |at| {
                Some(Found::new(at..at + 1, 0, self.identify(&sentence, at, describer, lexicon)?))
            };
            let mut found: Vec<Found> = (0..sentence.rows.len()).filter_map(known).collect();
            settler.settle(&mut found, |found| {
                let at = found.range().start;
                let mut context =
                    describer.context(passage, &passage.words[at].span).expect("it has tokens");
                context.extras.word = Some(at);
                context
            })?;
            *words += found.len() as u64;
            self.write(lines, &sentence, &found, out)?;
            // The next file's first sentence must not run on from this one's last.
            if !sentence.rows.is_empty() && Sentences.whole_len(raw) < raw.len() {
                out.extend_from_slice(if raw.ends_with(b"\n") { b"\n" } else { b"\n\n" });
            }
        }
        Ok(())
    }
}
