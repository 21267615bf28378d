//! Tags records of running text, in which the known words are found by their forms.

use super::json::JsonSenses;
use super::{Found, Piece, Settler, already_has};
use crate::Result;
use crate::features::Tokens;
use crate::input::Layout;
use crate::input::json::scan::find;
use crate::jobs::task::Task;
use crate::output::annotate::json::{quoted, record_text};
use crate::record::Batch;
use crate::run::timing::{Stage, within};
use crate::vector::simd::SimdLevel;
use crate::vector::slices::{range_of, ranges};
use crate::wsd::context::{Context, Extras};
use crate::wsd::lexicon::Lexicon;
use crate::wsd::model::SenseModel;

pub struct TagText<'m> {
    model: &'m SenseModel,
    file: &'m str,
    name: &'m str,
    /// `"name":`
    key: String,
    senses: JsonSenses<'m>,
    is_json: bool,
    is_lines: bool,
}

pub struct Worker<'m> {
    tokens: Tokens,
    stems: Vec<u64>,
    lexicon: Lexicon<'m>,
    settler: Settler<'m>,
    found: Vec<Found>,
    whole_lines: Batch,
}

impl<'m> TagText<'m> {
    pub fn new(model: &'m SenseModel, file: &'m str, name: &'m str, layout: &Layout) -> Self {
        let (is_json, is_lines) = (matches!(layout, Layout::Json), matches!(layout, Layout::Lines));
        Self {
            model,
            file,
            name,
            key: quoted(name) + ":",
            senses: JsonSenses::new(model),
            is_json,
            is_lines,
        }
    }

    /// Appends a record up to where its senses go.
    fn open_record(&self, raw: &[u8], out: &mut Vec<u8>) -> Result<()> {
        if self.is_json {
            let object = record_text(raw).trim_ascii_end();
            if find(object, self.name).is_some() {
                return Err(already_has(self.file, self.name));
            }
            out.extend_from_slice(&object.as_bytes()[..object.len() - 1]);
        }
        if !self.is_json {
            out.push(b'{');
        } else if !out.trim_ascii_end().ends_with(b"{") {
            out.push(b',');
        }
        out.extend_from_slice(self.key.as_bytes());
        Ok(())
    }

    fn write(
        &self,
        batch: &Batch,
        texts: &Batch,
        tokens: &Tokens,
        mut found: &[Found],
        out: &mut Vec<u8>,
    ) -> Result<()> {
        for (record, text) in ranges(texts.text_ends()).enumerate() {
            let len = found.iter().take_while(|it| it.record as usize == record).count();
            let own = found.split_off(..len).expect("within the slice");
            if !batch.is_bad(record) {
                self.open_record(batch.raw(record), out)?;
                let span = |it: &Found| {
                    let (first, last) =
                        (tokens.span(it.range().start), tokens.span(it.range().end - 1));
                    first.start - text.start..last.end - text.start
                };
                self.senses.push(
                    out,
                    texts.text_of(record),
                    own.iter().map(|it| (it, span(it))),
                )?;
                out.push(b'}');
            } else if self.is_json {
                out.extend_from_slice(batch.raw(record).trim_ascii_end());
            }
            out.push(b'\n');
        }
        Ok(())
    }
}

impl<'m> Task for TagText<'m> {
    type Worker = Worker<'m>;
    type Output = Piece;
    /// The more text there is at a time, the more occurrences share the fetching of a classifier.
    const BATCH_BYTES: usize = 512 << 10;

    fn worker(&self) -> Worker<'m> {
        Worker {
            tokens: Tokens::with_spans(),
            stems: Vec::new(),
            lexicon: Lexicon::new(&self.model.forms),
            settler: Settler::new(self.model),
            found: Vec::new(),
            whole_lines: Batch::default(),
        }
    }

    fn batch(
        &self,
        worker: &mut Worker<'m>,
        batch: &Batch,
        (out, words): &mut Piece,
    ) -> Result<()> {
        let Worker { tokens, stems, lexicon, settler, found, whole_lines } = worker;
        let mut texts = batch;
        // Places count from the start of a line, so any labels that were cut out are put back.
        if self.is_lines && (0..batch.len()).any(|record| batch.labels(record).next().is_some()) {
            whole_lines.start(Default::default());
            for record in 0..batch.len() {
                whole_lines.add_text(record_text(batch.raw(record)));
                whole_lines.end_record(0, &[]);
            }
            texts = whole_lines;
        }
        found.clear();
        within(Stage::Features, || {
            tokens.scan(SimdLevel::current(), texts);
            tokens.stems(stems);
            lexicon.load(tokens.keys());
            for (record, own) in ranges(tokens.record_ends()).enumerate() {
                lexicon
                    .find(tokens.keys(), own, |at, word| found.push(Found::new(at, record, word)));
            }
        });
        let (text, reach) = (texts.text(), self.model.about().reach.into());
        let context = |found: &Found| Context {
            tokens,
            stems,
            text,
            passage: range_of(tokens.record_ends(), found.record as usize),
            head: found.range(),
            reach,
            extras: Extras::default(),
        };
        within(Stage::Score, || settler.settle(found, context))?;
        *words += found.len() as u64;
        within(Stage::Format, || self.write(batch, texts, tokens, found, out))
    }
}
