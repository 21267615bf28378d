//! Translations of sentences, from files that go line by line with them or from a program.

use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::process::{Command, Stdio};

use rustc_hash::FxHashMap;

use super::lines::Lines;
use crate::error::excerpt;
use crate::wsd::corpus::{Passage, Translation, tidy};
use crate::{Error, Input, Result, RunOptions};

/// A translator that writes this many times what it was given, and a megabyte, has run away.
const MAX_GROWTH: u64 = 20;

/// Where translations come from, by language.
#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[cfg_attr(feature = "cli", command(about = None, long_about = None))]
pub struct TranslationOptions {
    /// A file with a translation of each sentence, one a line. Repeat it for more languages
    #[cfg_attr(feature = "cli", arg(long = "translation", value_name = "LANG=FILE", value_parser = by_language::<PathBuf>))]
    pub files: Vec<(String, PathBuf)>,
    /// A shell command that translates each line of its stdin, such as 'es=apertium -u eng-spa'
    #[cfg_attr(feature = "cli", arg(long = "translate", value_name = "LANG=COMMAND", value_parser = by_language::<String>))]
    pub commands: Vec<(String, String)>,
}

/// Checks a language's name, which becomes part of XML and of answers, and lower-cases it.
pub(super) fn language(name: &str) -> Result<String, String> {
    if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c)) {
        return Err(format!("{name:?} is not a language code such as fr"));
    }
    Ok(name.to_ascii_lowercase())
}

#[cfg(feature = "cli")]
fn by_language<T: From<String>>(argument: &str) -> Result<(String, T), String> {
    let parts = argument.split_once('=').filter(|(_, value)| !value.is_empty());
    let (name, value) = parts.ok_or("start with the language and =, as in es=…")?;
    Ok((language(name)?, value.to_owned().into()))
}

impl TranslationOptions {
    /// Whether no translation is named.
    pub fn is_empty(&self) -> bool {
        self.files.is_empty() && self.commands.is_empty()
    }

    /// The files that will be read.
    pub fn inputs(&self) -> Vec<Input> {
        self.files.iter().map(|(_, path)| Input::from_argument(path)).collect()
    }

    /// The languages of the files and then of the commands. Each may be named once.
    pub(super) fn languages(&self) -> Result<Vec<&str>> {
        let names = self.files.iter().map(|it| &*it.0).chain(self.commands.iter().map(|it| &*it.0));
        let names: Vec<&str> = names.collect();
        match (1..names.len()).find(|&at| names[..at].contains(&names[at])) {
            Some(at) => {
                Err(Error::Options(format!("{} has two translations. Give one", names[at])))
            }
            None => Ok(names),
        }
    }

    /// Forgets a language, and says whether it was named.
    pub fn remove(&mut self, language: &str) -> bool {
        let named = self.files.len() + self.commands.len();
        self.files.retain(|(name, _)| !name.eq_ignore_ascii_case(language));
        self.commands.retain(|(name, _)| !name.eq_ignore_ascii_case(language));
        self.files.len() + self.commands.len() < named
    }

    /// Gives each passage its translations, in place of any that it has in the same languages.
    pub fn add_to(&self, passages: &mut [Passage], run: &RunOptions) -> Result<()> {
        let total = passages.len() as u64;
        self.add_to_some(passages, &(1..=total).collect::<Vec<_>>(), total, run)
    }

    /// The same for some of `total` sentences, whose `lines` never fall.
    pub(super) fn add_to_some(
        &self,
        passages: &mut [Passage],
        lines: &[u64],
        total: u64,
        run: &RunOptions,
    ) -> Result<()> {
        let languages = self.languages()?;
        let read = self.inputs().into_iter().map(|input| read(&input, lines, total, run));
        let made = self.commands.iter().map(|(_, command)| translate(command, passages));
        let texts = read.chain(made).collect::<Result<Vec<_>>>()?;
        for (language, texts) in languages.into_iter().zip(texts) {
            for (Passage { translations, .. }, text) in passages.iter_mut().zip(texts) {
                translations.retain(|known| known.language != language);
                translations.push(Translation { language: language.into(), text });
            }
        }
        Ok(())
    }
}

fn read(input: &Input, wanted: &[u64], total: u64, run: &RunOptions) -> Result<Vec<String>> {
    let mut lines = Lines::open(input, run)?;
    let (mut found, mut last_filled) = (Vec::new(), 0);
    while lines.advance()? {
        let text = lines.text()?;
        if !text.is_empty() {
            last_filled = lines.number();
        }
        while wanted.get(found.len()) == Some(&lines.number()) {
            found.push(tidy(text));
        }
    }
    if lines.number() < total || last_filled > total {
        let problem = format!(
            "it has {} lines, and there are {total} sentences. Give one line for each",
            lines.number()
        );
        return Err(Error::file(input, problem));
    }
    Ok(found)
}

/// Sends each distinct sentence once, on one line. Empty ones are not sent, as programs drop them.
fn translate(command: &str, passages: &[Passage]) -> Result<Vec<String>> {
    let (mut sent, mut places) = (String::new(), FxHashMap::default());
    let place_of = |passage: &Passage| {
        let (line, next) = (tidy(&passage.text), places.len());
        (!line.is_empty()).then(|| {
            *places.entry(line).or_insert_with_key(|line| {
                sent.extend([line, "\n"]);
                next
            })
        })
    };
    let order: Vec<_> = passages.iter().map(place_of).collect();

    let name = format!("the translator `{command}`");
    let fail = |problem: String| Error::Data(format!("{name} {problem}"));
    let output = exchange(command, &sent).map_err(Error::io(&name))?.map_err(fail)?;
    let output = String::from_utf8(output).map_err(|_| fail("did not write UTF-8".into()))?;
    let lines: Vec<&str> = output.lines().map(str::trim).collect();
    if lines.len() < places.len() || lines[places.len()..].iter().any(|line| !line.is_empty()) {
        return Err(fail(format!(
            "was given {} lines and wrote {}. It must write one line for each",
            places.len(),
            lines.len()
        )));
    }
    // An empty line may stand for one that was dropped further up, with all between them moved.
    if let Some((sentence, _)) = sent
        .lines()
        .zip(&lines)
        .find(|(it, line)| line.is_empty() && it.contains(char::is_alphabetic))
    {
        return Err(fail(format!(
            "gave an empty line for {}. It must translate each line",
            excerpt(sentence)
        )));
    }
    Ok(order.iter().map(|place| tidy(place.map_or("", |place| lines[place]))).collect())
}

/// What a shell command writes when it is given `text`, or else what went wrong with it.
fn exchange(command: &str, text: &str) -> io::Result<Result<Vec<u8>, String>> {
    let [shell, flag] = if cfg!(windows) { ["cmd", "/C"] } else { ["sh", "-c"] };
    let mut child = Command::new(shell)
        .args([flag, command])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()?;
    let (mut stdin, stdout) = child.stdin.take().zip(child.stdout.take()).expect("both are piped");
    let limit = MAX_GROWTH * text.len() as u64 + (1 << 20);
    let mut output = Vec::new();
    std::thread::scope(|scope| {
        // A program that stops reading shows it by its status or by the lines that it leaves out.
        scope.spawn(move || stdin.write_all(text.as_bytes()).is_ok());
        stdout.take(limit).read_to_end(&mut output)
    })?;
    let status = child.wait()?;
    Ok(if output.len() as u64 == limit {
        Err(format!("wrote over {MAX_GROWTH} times as much as it was given"))
    } else if status.success() {
        Ok(output)
    } else {
        Err(format!("failed ({status})"))
    })
}
