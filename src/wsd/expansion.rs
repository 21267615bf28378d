//! Expanded context: the content words of the documents that best match a passage.
//!
//! tantivy ranks the documents by BM25. It is given the engine's tokens, as their keys, so that
//! passages and documents are cut alike in every language.

use rayon::prelude::*;
use tantivy::collector::TopDocs;
use tantivy::query::BooleanQuery;
use tantivy::schema::{
    Field, IndexRecordOption, STORED, Schema, TextFieldIndexing, TextOptions, Value,
};
use tantivy::{Index, IndexWriter, Searcher, TantivyDocument, Term};

use super::corpus::{Corpus, Passage};
use super::describe::{Tokenised, is_word};
use crate::features::Tokens;
use crate::input::{Labels, Streams};
use crate::jobs::task::{Task, run};
use crate::record::Batch;
use crate::run::timing::Stage;
use crate::vector::simd::SimdLevel;
use crate::vector::slices::ranges;
use crate::{Error, FeatureSettings, Input, Result, RunOptions};

/// How many documents a passage is expanded with.
const DOCUMENTS: usize = 5;
/// A query has at most this many of a passage's words, the rarest.
const QUERY_WORDS: usize = 32;
/// A document gives at most this many words, its first.
const DOCUMENT_WORDS: usize = 300;
/// A word in more than one of this many documents is no content word.
const COMMON: u64 = 20;
const WRITER_BYTES: usize = 64 << 20;

fn failed(error: tantivy::TantivyError) -> Error {
    Error::Data(format!("the collection's index failed: {error}"))
}

fn spelled(key: u64) -> String {
    format!("{key:x}")
}

fn words(tokens: &Tokens, within: std::ops::Range<usize>) -> Vec<u64> {
    within.filter(|&token| is_word(tokens.text(token))).map(|token| tokens.keys()[token]).collect()
}

/// Gives the words of each record.
struct ListWords;

impl Task for ListWords {
    type Worker = Tokens;
    type Output = Vec<Vec<u64>>;

    fn worker(&self) -> Tokens {
        Tokens::default()
    }

    fn batch(&self, tokens: &mut Tokens, batch: &Batch, output: &mut Self::Output) -> Result<()> {
        tokens.scan(SimdLevel::current(), batch);
        let documents = ranges(tokens.record_ends()).map(|record| words(tokens, record));
        output.extend(documents.filter(|words| !words.is_empty()));
        Ok(())
    }
}

/// Documents that have been indexed, in a temporary folder.
pub struct Collection {
    searcher: Searcher,
    indexed: Field,
    stored: Field,
    /// By word: how many documents have it.
    frequencies: rustc_hash::FxHashMap<u64, u64>,
    _folder: tempfile::TempDir,
}

impl Collection {
    /// Indexes a document for each record of `inputs`, which can be in any format of text.
    pub fn index(inputs: &[Input], options: &RunOptions) -> Result<Self> {
        let mut schema = Schema::builder();
        let indexing = TextFieldIndexing::default()
            .set_tokenizer("whitespace")
            .set_index_option(IndexRecordOption::WithFreqs);
        let indexed =
            schema.add_text_field("words", TextOptions::default().set_indexing_options(indexing));
        let stored = schema.add_bytes_field("keys", STORED);
        let folder = tempfile::tempdir().map_err(Error::io("the temporary folder"))?;
        let index = Index::create_in_dir(&folder, schema.build()).map_err(failed)?;
        // With one thread and no merging, documents keep their order, and ties break the same way.
        let mut writer: IndexWriter =
            index.writer_with_num_threads(1, WRITER_BYTES).map_err(failed)?;
        writer.set_merge_policy(Box::new(tantivy::merge_policy::NoMergePolicy));
        let mut frequencies = rustc_hash::FxHashMap::default();
        let reading = options.reading(Labels::Ignored, Some(FeatureSettings::default()));
        run(&ListWords, Streams::open(inputs, reading)?, options, |documents| {
            for mut words in documents {
                let mut document = TantivyDocument::new();
                document.add_text(
                    indexed,
                    words.iter().map(|&it| spelled(it) + " ").collect::<String>(),
                );
                document.add_bytes(
                    stored,
                    bytemuck::cast_slice(&words[..words.len().min(DOCUMENT_WORDS)]),
                );
                writer.add_document(document).map_err(failed)?;
                words.sort_unstable();
                words.dedup();
                words.into_iter().for_each(|word| *frequencies.entry(word).or_default() += 1);
            }
            Ok(())
        })?;
        if frequencies.is_empty() {
            return Err(Error::Data("the collection has no words".into()));
        }
        writer.commit().map_err(failed)?;
        let searcher = index.reader().map_err(failed)?.searcher();
        Ok(Self { searcher, indexed, stored, frequencies, _folder: folder })
    }

    /// How many documents have a content word. In a handful of documents, two can share one.
    fn content(&self, word: u64) -> Option<u64> {
        let most = (self.searcher.num_docs() / COMMON).max(2);
        self.frequencies.get(&word).copied().filter(|&documents| documents <= most)
    }

    fn expand_passage(&self, text: &mut Tokenised, passage: &mut Passage) -> Result<()> {
        let mut query: Vec<(u64, u64)> = text
            .load(&passage.text)?
            .iter()
            .filter_map(|&word| Some((self.content(word)?, word)))
            .collect();
        query.sort_unstable();
        query.dedup();
        let term = |&(_, word): &(u64, u64)| Term::from_field_text(self.indexed, &spelled(word));
        let query =
            BooleanQuery::new_multiterms_query(query.iter().take(QUERY_WORDS).map(term).collect());
        passage.expansion.clear();
        for (_, address) in self
            .searcher
            .search(&query, &TopDocs::with_limit(DOCUMENTS).order_by_score())
            .map_err(failed)?
        {
            let document: TantivyDocument = self.searcher.doc(address).map_err(failed)?;
            let keys =
                document.get_first(self.stored).and_then(|it| it.as_bytes()).unwrap_or_default();
            let words = keys.as_chunks().0.iter().map(|&bytes| u64::from_le_bytes(bytes));
            passage.expansion.extend(words.filter(|&word| self.content(word).is_some()));
        }
        Ok(())
    }

    /// Gives each passage of a corpus its expanded context.
    pub fn expand(&self, corpus: &mut Corpus, options: &RunOptions) -> Result<()> {
        let marked = corpus.passages.par_iter_mut().filter(|passage| !passage.targets.is_empty());
        options.in_pool(Stage::Features, || {
            marked.try_for_each_init(Tokenised::default, |text, it| self.expand_passage(text, it))
        })
    }
}
