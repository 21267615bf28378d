//! Senseval's lexical samples, all-words XML and SemCor.
//!
//! ```text
//! <lexelt item="bank.n"><instance id="1"><answer senseid="x"/><context>a <head>bank</head></context>
//! <sentence><wf lemma="a" pos="DET">a</wf><instance id="1" lemma="bank" pos="NOUN">bank</instance>
//! <s snum=1><wf pos=DT>a</wf><wf pos=NN lemma=bank lexsn=1:14:00::>bank</wf><punc>.</punc>
//! ```

use std::borrow::Cow;
use std::mem::take;

use super::markup::{Event, Markup, Tag};
use crate::wsd::corpus::{Corpus, Passage, Place, Target, Translation, tidy};
use crate::wsd::syntax::{Part, Word, name_key};
use crate::wsd::wordnet::part_of_lexsn;
use crate::{Error, OnError, Result};

/// Elements that a whole file closes.
const STRUCTURE: [&str; 8] =
    ["corpus", "lexelt", "instance", "context", "contextfile", "text", "sentence", "s"];

/// The elements that are open, with their lines.
type Open<'a> = Vec<(Cow<'a, str>, u64)>;

struct Reader<'a> {
    markup: Markup<'a>,
    file: &'a Place,
    open: Open<'a>,
    corpus: &'a mut Corpus,
    on_error: OnError,
}

impl<'a> Reader<'a> {
    fn place(&self) -> Place {
        Place { line: self.markup.line, ..self.file.clone() }
    }

    /// The next event, or `None` at the end of a whole file.
    fn next(&mut self) -> Result<Option<Event<'a>>> {
        let event = self.markup.next();
        match (&event, self.open.last()) {
            (Some(Event::Open(tag)), _) if STRUCTURE.contains(&&*tag.name) => {
                self.open.push((tag.name.clone(), self.markup.line));
            }
            (Some(Event::Close(name)), _) => {
                let at = self.open.iter().rposition(|(open, _)| open == name);
                self.open.truncate(at.unwrap_or(self.open.len()));
            }
            (None, Some((name, line))) => {
                return Err(self.place().error(format_args!(
                    "the file is cut short: it ends inside the <{name}> of line {line}. Copy it again"
                )));
            }
            _ => {}
        }
        Ok(event)
    }

    /// The next event inside an element that is open and cannot hold another of its kind.
    fn next_in(&mut self, name: &str, start: &Place) -> Result<Option<Event<'a>>> {
        match self.next()? {
            Some(Event::Close(closed)) if closed == name => Ok(None),
            Some(Event::Open(tag)) if tag.name == name => {
                Err(start.error(format_args!("this <{name}> is never closed. Add </{name}>")))
            }
            event => Ok(event),
        }
    }

    /// The text up to the end of the element that has just opened.
    fn text_of(&mut self, name: &str) -> Result<String> {
        let (mut text, start) = (String::new(), self.place());
        while let Some(event) = self.next_in(name, &start)? {
            text.push_str(if let Event::Text(more) = &event { more } else { " " });
        }
        Ok(text)
    }

    fn context(&mut self, passage: &mut Passage, target: &mut Target) -> Result<()> {
        let (mut text, start) = (String::new(), self.place());
        while let Some(event) = self.next_in("context", &start)? {
            match event {
                Event::Text(more) => text.push_str(&more),
                Event::Open(tag) if matches!(&*tag.name, "head" | "sat") => {
                    passage.push(&take(&mut text));
                    let span = passage.push(&self.text_of(&tag.name)?);
                    if tag.name == "sat" {
                        passage.satellites.push(span);
                    } else if target.span.is_empty() {
                        // Further heads are the same word again, and have no answer of their own.
                        target.span = span;
                    }
                }
                _ => text.push(' '),
            }
        }
        passage.push(&text);
        Ok(())
    }

    fn instance(&mut self, tag: &Tag, item: Option<&String>) -> Result<()> {
        let mut passage = Passage { place: self.place(), ..Passage::default() };
        let [id] = tag.attributes(["id"]);
        let id = id.ok_or_else(|| passage.place.error("the <instance> has no id"))?;
        let outside = "the <instance> is not inside a <lexelt item=\"...\">, which names its word";
        let item = item.ok_or_else(|| passage.place.error(outside))?.clone();
        let mut target = Target { item, id, ..Target::default() };
        while let Some(event) = self.next_in("instance", &passage.place)? {
            let Event::Open(tag) = event else { continue };
            match &*tag.name {
                "answer" => target.senses.extend(tag.attributes(["senseid"]).into_iter().flatten()),
                "context" => self.context(&mut passage, &mut target)?,
                "translation" => {
                    let [language] = tag.attributes(["lang"]).map(Option::unwrap_or_default);
                    let text = tidy(&self.text_of("translation")?);
                    passage.translations.push(Translation { language, text });
                }
                _ => {}
            }
        }
        if target.span.is_empty() {
            let problem = format!(
                "instance {} has no head: its context must mark the word, as in <head>bank</head>",
                target.id
            );
            passage.place.reject(problem, self.on_error, &mut self.corpus.summary)?;
        }
        passage.targets.push(target);
        self.corpus.passages.push(passage);
        Ok(())
    }

    fn word(&mut self, tag: &Tag, sentence: &str, passage: &mut Passage) -> Result<()> {
        let [id, lemma, pos, lexsn, name] = tag.attributes(["id", "lemma", "pos", "lexsn", "pn"]);
        let form = self.text_of(&tag.name)?.replace('_', " ");
        let span = passage.push(&form);
        // SemCor files a name under "person", "group" or "location", and it is no use of that word.
        let (lemma, lexsn) = if name.is_some() { (None, None) } else { (lemma, lexsn) };
        let lemma = lemma.unwrap_or(form);
        let tagged = Part::of(pos.as_deref().unwrap_or(if tag.name == "punc" { "." } else { "" }));
        let part = lexsn.as_deref().and_then(part_of_lexsn).unwrap_or(tagged);
        if tag.name == "instance" || lexsn.is_some() {
            let id = id.unwrap_or_else(|| format!("{sentence}.t{:03}", passage.targets.len()));
            if span.is_empty() {
                let problem = format!("instance {id} has no head: it holds no word");
                self.place().reject(problem, self.on_error, &mut self.corpus.summary)?;
            }
            let senses = lexsn.iter().flat_map(|all| all.split(';'));
            let senses = senses.map(|lexsn| format!("{}%{lexsn}", lemma.to_lowercase())).collect();
            passage.targets.push(Target {
                item: part.item(&lemma),
                id,
                span: span.clone(),
                senses,
            });
        }
        passage.words.push(Word { span, lemma: name_key(&lemma), part, ..Word::default() });
        Ok(())
    }

    fn sentence(&mut self, tag: &Tag, document: &str) -> Result<()> {
        let mut passage = Passage { place: self.place(), is_all_words: true, ..Passage::default() };
        let [id, number] = tag.attributes(["id", "snum"]);
        let id = id.unwrap_or_else(|| format!("{document}.s{}", number.unwrap_or_default()));
        while let Some(event) = self.next_in(&tag.name, &passage.place)? {
            match event {
                Event::Open(tag) if matches!(&*tag.name, "wf" | "punc" | "instance") => {
                    self.word(&tag, &id, &mut passage)?;
                }
                _ => {}
            }
        }
        // Spare room would be a third of an all-words corpus's memory.
        passage.words.shrink_to_fit();
        passage.targets.shrink_to_fit();
        self.corpus.passages.push(passage);
        Ok(())
    }

    fn file(&mut self) -> Result<()> {
        let (mut item, mut document) = (None, None);
        while let Some(event) = self.next()? {
            match event {
                Event::Open(tag) => match &*tag.name {
                    "corpus" => {
                        let [language] = tag.attributes(["target"]);
                        let known = self.corpus.target_language.take();
                        if let (Some(known), Some(language)) = (&known, &language)
                            && known != language
                        {
                            return Err(self.place().error(format_args!(
                                "its senses are in {language}, and earlier ones in {known}. Use one target language at a time"
                            )));
                        }
                        self.corpus.target_language = known.or(language);
                    }
                    "lexelt" => [item] = tag.attributes(["item"]),
                    "context" => [document] = tag.attributes(["filename"]),
                    "instance" => self.instance(&tag, item.as_ref())?,
                    "sentence" | "s" => self.sentence(&tag, document.as_deref().unwrap_or(""))?,
                    _ => {}
                },
                Event::Close(name) if name == "lexelt" => item = None,
                _ => {}
            }
        }
        Ok(())
    }
}

/// Adds the passages of one file to `corpus`.
pub fn read(text: &str, file: &Place, on_error: OnError, corpus: &mut Corpus) -> Result<()> {
    let before = corpus.passages.len();
    Reader { markup: Markup::new(text), file, open: Vec::new(), corpus, on_error }.file()?;
    if corpus.passages.len() == before {
        let problem =
            "it has no <instance> and no <sentence>. To tag it as running text, add --format text";
        return Err(Error::file(&file.file, problem));
    }
    Ok(())
}
