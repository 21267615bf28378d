//! CoNLL-U as one side of a parallel text: tokens as it gives them, each with its lemma.

use crate::Result;
use crate::wsd::parallel::lines::Lines;
use crate::wsd::read::conllu::Sentence;
use crate::wsd::syntax::Part;

/// What CoNLL-U says of a token. Either field is empty where its columns are.
pub struct Note<'a> {
    pub lemma: &'a str,
    /// How the token's part of speech ends an item, as in `.n`; or `.` for a closed class.
    pub suffix: &'a str,
}

impl<'a> Note<'a> {
    /// Reads a sentence's `Annotated::notes`.
    pub fn parse(notes: &'a str) -> Vec<Self> {
        let pairs = notes.lines().filter_map(|line| line.split_once('\t'));
        pairs.map(|(lemma, suffix)| Self { lemma, suffix }).collect()
    }
}

/// A sentence of CoNLL-U.
#[derive(Default)]
pub struct Annotated {
    /// The tokens, with a space after each.
    pub text: String,
    /// A line for each token.
    pub notes: String,
}

impl Annotated {
    pub fn read(lines: &mut Lines) -> Result<Option<Self>> {
        let (mut rows, mut first) = (String::new(), 0);
        while lines.advance()? {
            match lines.text()? {
                "" if rows.is_empty() => {}
                "" => break,
                _ if rows.len() > crate::MAX_RECORD_BYTES => {
                    return Err(lines.error(crate::Fault::TooLong));
                }
                row => {
                    first = if rows.is_empty() { lines.number() } else { first };
                    rows.extend([row, "\n"]);
                }
            }
        }
        let sentence = Sentence::parse(&rows)
            .map_err(|(line, problem)| lines.error_at(first + u64::from(line), problem))?;
        Ok((!rows.is_empty()).then(|| Self::new(&sentence)))
    }

    fn new(Sentence { passage, rows, .. }: &Sentence) -> Self {
        let mut annotated = Self::default();
        let words: Vec<_> = passage.words.iter().zip(rows).collect();
        // A token that is several words goes by the first of them that has content.
        for parts in words.chunk_by(|a, b| a.0.span == b.0.span) {
            let (word, row) =
                parts.iter().find(|it| it.0.part.suffix().is_some()).unwrap_or(&parts[0]);
            let form = passage.text[word.span.clone()].replace(' ', "_");
            let suffix =
                if word.part == Part::Unknown { "" } else { word.part.suffix().unwrap_or(".") };
            annotated.text.extend([if form.is_empty() { "_" } else { &form }, " "]);
            annotated.notes.extend([row.lemma, "\t", suffix, "\n"]);
        }
        annotated
    }
}
