//! Files to passages and keys. What a file holds is told from its first lines.

pub(crate) mod conllu;
mod entities;
pub(crate) mod key;
mod markup;
mod parses;
mod xml;

use std::io::{self, Read};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use bytes::Bytes;
use encoding_rs::UTF_8;

use self::key::Key;
use self::markup::{Event, Markup};
use super::corpus::{Corpus, Place};
use crate::input::blocks::Blocks;
use crate::input::decode;
use crate::run::timing::{Stage, within};
use crate::{Error, Fault, Format, Input, Result, RunOptions};

/// How much of a file is looked at to tell what it holds.
const HEAD_BYTES: usize = 1 << 16;
const XML_STARTS: [&str; 7] =
    ["<?xml", "<!doctype", "<!--", "<corpus", "<lexelt", "<contextfile", "<instance"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Xml,
    Archive,
    Conllu,
    /// A key, or running text.
    Other,
}

/// An input whose start has been looked at.
pub(crate) struct Source {
    pub input: Input,
    pub blocks: Blocks,
    pub kind: Kind,
    /// The encoding that the user or an XML declaration names.
    pub encoding: Option<String>,
    /// Stored bytes read so far.
    pub consumed: Arc<AtomicU64>,
}

/// The first line that is not blank or a comment, with its end if that has come.
fn first_line(head: &str) -> Option<&str> {
    head.split_inclusive('\n').find(|line| !line.trim().is_empty() && !line.starts_with('#'))
}

fn declared_encoding(head: &str) -> Option<String> {
    let Event::Open(tag) = Markup::new(head).next()? else { return None };
    let [encoding] = tag.attributes(["encoding"]);
    // A declaration that can be read as ASCII is not in UTF-16, whatever it says.
    encoding.filter(|name| !name.to_lowercase().starts_with("utf-16"))
}

impl Source {
    pub fn open(input: &Input, run: &RunOptions) -> Result<Self> {
        let consumed = Arc::<AtomicU64>::default();
        input.stored_len()?;
        let blocks = input.blocks(run.thread_count(), consumed.clone());
        let source = blocks.and_then(|blocks| Self::new(input.clone(), blocks, run));
        Ok(Self { consumed, ..source.map_err(Error::io(input))? })
    }

    fn new(input: Input, mut blocks: Blocks, run: &RunOptions) -> io::Result<Self> {
        let text =
            |head: &[u8]| UTF_8.decode(&head[..head.len().min(HEAD_BYTES)]).0.replace('\r', "\n");
        let head = blocks.peek(|head| {
            head.len() >= HEAD_BYTES || first_line(&text(head)).is_some_and(|it| it.ends_with('\n'))
        })?;
        let (is_archive, head) =
            (head.get(257..262) == Some(b"ustar") && head.contains(&0), text(&head));
        let named = if let Input::Path(path) = &input { Format::of_path(path) } else { None };
        let start = head.trim_start().to_lowercase();
        let kind = match run.read.format {
            Some(Format::Conllu) => Kind::Conllu,
            Some(_) => Kind::Other,
            None if is_archive => Kind::Archive,
            None if XML_STARTS.iter().any(|it| start.starts_with(it)) => Kind::Xml,
            None if named == Some(Format::Conllu) => Kind::Conllu,
            None if first_line(&head).is_some_and(conllu::is_first_word) => Kind::Conllu,
            None => Kind::Other,
        };
        let declared = || declared_encoding(head.trim_start()).filter(|_| kind == Kind::Xml);
        let encoding = run.read.encoding.clone().or_else(declared);
        Ok(Self { input, blocks, kind, encoding, consumed: Arc::default() })
    }

    /// Its contents as UTF-8 with newlines for line ends, unchecked.
    pub fn decoded(self) -> io::Result<Blocks> {
        decode::to_newlines(decode::to_utf8(self.blocks, self.encoding.as_deref())?.0, false)
    }

    /// All of its text, and the place before its first line.
    pub fn text(self) -> Result<(String, Place)> {
        let (place, mut bytes) =
            (Place { file: self.input.to_string().into(), line: 0 }, Vec::new());
        let read = self.decoded().and_then(|mut blocks| blocks.read_to_end(&mut bytes));
        read.map_err(Error::io(&place.file))?;
        match String::from_utf8(bytes) {
            Ok(text) => Ok((text, place)),
            Err(error) => {
                let good = &error.as_bytes()[..error.utf8_error().valid_up_to()];
                let line = memchr::memchr_iter(b'\n', good).count() as u64 + 1;
                Err(Place { line, ..place }.error(Fault::NotUtf8))
            }
        }
    }

    /// Adds its passages to `corpus`, or its lines to `key`.
    pub fn read(self, run: &RunOptions, corpus: &mut Corpus, key: &mut Key) -> Result<()> {
        let kind = self.kind;
        if kind == Kind::Archive {
            return self.read_archive(run, corpus, key);
        }
        let (text, file) = within(Stage::Read, || self.text())?;
        corpus.summary.bytes += text.len() as u64;
        within(Stage::Parse, || match kind {
            Kind::Xml => xml::read(&text, &file, run.on_error, corpus),
            Kind::Conllu => conllu::read(&text, &file, run.on_error, corpus),
            _ => key.add_lines(&text, &file),
        })
    }

    /// Reads the corpora and keys in a tar file, in the order of their names.
    fn read_archive(self, run: &RunOptions, corpus: &mut Corpus, key: &mut Key) -> Result<()> {
        let Self { input, blocks, .. } = self;
        let list = || -> io::Result<Vec<(String, Bytes)>> {
            let (mut archive, mut members) = (tar::Archive::new(blocks), Vec::new());
            for entry in archive.entries()? {
                let (mut entry, mut bytes) = (entry?, Vec::new());
                if entry.read_to_end(&mut bytes)? as u64 != entry.size() {
                    return Err(io::Error::other("the archive is cut short. Copy it again"));
                }
                members.push((format!("{input}/{}", entry.path()?.display()), bytes.into()));
            }
            // A decompressor finds a cut or a wrong checksum only at its end.
            io::copy(&mut archive.into_inner(), &mut io::sink())?;
            Ok(members)
        };
        let mut members = within(Stage::Read, list).map_err(Error::io(&input))?;
        members.sort();
        for (name, bytes) in members {
            let is_key = name.ends_with(".key") || name.ends_with(".key.txt");
            let member = Self::open(&Input::Named(name, bytes), run)?;
            if is_key || matches!(member.kind, Kind::Xml | Kind::Conllu) {
                member.read(run, corpus, key)?;
            }
        }
        Ok(())
    }
}

/// Inputs, the first of which has been opened to see what it holds.
pub struct Sources {
    pub(crate) first: Source,
    rest: Vec<Input>,
}

impl Sources {
    /// Fails at once if any input is missing.
    pub fn open(inputs: &[Input], run: &RunOptions) -> Result<Self> {
        inputs.iter().try_for_each(|input| input.stored_len().map(drop))?;
        let (first, rest) =
            inputs.split_first().ok_or_else(|| Error::Options("there is no input".into()))?;
        Ok(Self { first: Source::open(first, run)?, rest: rest.to_vec() })
    }

    /// Whether they are a lexical sample or an all-words corpus, and not running text or CoNLL-U.
    pub fn are_marked(&self) -> bool {
        matches!(self.first.kind, Kind::Xml | Kind::Archive)
    }

    pub(crate) fn each(self, run: &RunOptions) -> impl Iterator<Item = Result<Source>> {
        let rest = self.rest.into_iter().map(|input| Source::open(&input, run));
        std::iter::once(Ok(self.first)).chain(rest)
    }

    /// Reads them as [`Corpus::read`] does.
    pub fn read(self, run: &RunOptions) -> Result<Corpus> {
        let (mut corpus, mut keys) = (Corpus::default(), Vec::new());
        for source in self.each(run) {
            let (source, mut key) = (source?, Key::default());
            let name = source.input.to_string();
            source.read(run, &mut corpus, &mut key)?;
            keys.extend((!key.entries.is_empty()).then_some((name, key)));
        }
        for (name, key) in keys {
            if !key.label(&mut corpus) {
                let problem = match corpus.targets().next() {
                    Some((_, target)) => format!(
                        "this key is for another task: it starts with {} ({}), and the text with {} ({})",
 key.entries[0].id, key.entries[0].senses[0], target.id, target.item
                    ),
                    None => "it has no marked words. Give a lexical sample, an all-words corpus or CoNLL-U".into(),
                };
                return Err(Error::file(name, problem));
            }
        }
        corpus.summary.records = corpus.targets().count() as u64;
        Ok(corpus)
    }
}

impl Corpus {
    /// Reads lexical samples, all-words XML, SemCor, CoNLL-U and tar files of them. Any other
    /// input is a key, which gives their instances' senses.
    pub fn read(inputs: &[Input], run: &RunOptions) -> Result<Self> {
        Sources::open(inputs, run)?.read(run)
    }
}
