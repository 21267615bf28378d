//! The source words that examples are wanted for, and where they occur.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::features::normalise;
use crate::wsd::parallel::aligned::Sentence;
use crate::wsd::parallel::bitext::{Note, Splitter, Splitting};
use crate::wsd::syntax::lemma_of;
use crate::{Error, Result};

/// An occurrence of a chosen word.
pub struct Head {
    /// Its place in `Heads::items`.
    pub item: usize,
    pub span: Range<usize>,
    pub is_inflected: bool,
}

#[derive(Default)]
pub struct Heads {
    /// Such as `coach.n`.
    pub items: Vec<String>,
    /// The items that each form can be.
    by_form: FxHashMap<String, Vec<usize>>,
    /// Of any form.
    most_tokens: usize,
}

/// The regular English inflections of a noun or a verb.
fn inflections(lemma: &str, is_verb: bool) -> Vec<String> {
    let is_vowel = |c| "aeiou".contains(c);
    let before_y = lemma.strip_suffix('y').filter(|stem| !stem.ends_with(is_vowel));
    let hisses = ["s", "x", "z", "ch", "sh", "o"].iter().any(|end| lemma.ends_with(end));
    let mut forms = vec![format!("{lemma}s")];
    forms.extend(before_y.map(|stem| format!("{stem}ies")));
    forms.extend(hisses.then(|| format!("{lemma}es")));
    if is_verb {
        let stem = lemma.strip_suffix('e').unwrap_or(lemma);
        forms.extend([format!("{stem}ed"), format!("{stem}ing"), format!("{lemma}ing")]);
        forms.extend(before_y.map(|stem| format!("{stem}ied")));
    }
    forms
}

impl Heads {
    /// Takes words such as `coach`, `run.v` and `child/children`.
    pub fn new(words: &[String]) -> Result<Self> {
        let (mut heads, mut splitter) = (Self::default(), Splitter::default());
        for word in words.iter().map(|word| normalise(word.trim())).filter(|it| !it.is_empty()) {
            let mut forms: Vec<String> = word.split('/').map(|form| form.trim().into()).collect();
            let item = forms.remove(0);
            let lemma = lemma_of(&item).to_owned();
            let item = format!("{lemma}.{}", item.get(lemma.len() + 1..).unwrap_or("n"));
            if forms.is_empty() && item.ends_with(['n', 'v']) {
                forms = inflections(&lemma, item.ends_with('v'));
            }
            forms.push(lemma);
            if forms.iter().any(|form| splitter.split(form, Splitting::Spaces).len() != 1) {
                return Err(Error::Options(format!(
                    "{word:?} is not one word. Separate words with commas, and forms with /"
                )));
            }
            if !heads.items.contains(&item) {
                for form in forms {
                    let tokens = splitter.split(&form, Splitting::Tokens).len();
                    heads.most_tokens = heads.most_tokens.max(tokens);
                    heads.by_form.entry(form).or_default().push(heads.items.len());
                }
                heads.items.push(item);
            }
        }
        if heads.items.is_empty() {
            return Err(Error::Options("name at least one word with --words".into()));
        }
        Ok(heads)
    }

    /// The chosen words in a sentence, by their lemmas and parts of speech where it has those.
    pub fn find(&self, sentence: &Sentence, splitter: &mut Splitter) -> Vec<Head> {
        let head = |span: Range<usize>, note: Option<&Note>| {
            let form = normalise(&sentence.text[span.clone()]);
            let lemma = note.filter(|note| !note.lemma.is_empty()).map(|it| normalise(it.lemma));
            let fits =
                |&&item: &&usize| self.items[item].ends_with(note.map_or("", |it| it.suffix));
            let &item = self.by_form.get(lemma.as_ref().unwrap_or(&form))?.iter().find(fits)?;
            Some(Head { item, span, is_inflected: form != lemma_of(&self.items[item]) })
        };
        if !sentence.notes.is_empty() {
            let tokens = sentence.spans.iter().zip(&sentence.notes);
            return tokens.filter_map(|(span, note)| head(span.clone(), Some(note))).collect();
        }
        // A word with a hyphen, or of an unspaced script, is a few tokens that touch.
        let mut found = Vec::new();
        for run in
            splitter.split(sentence.text, Splitting::Tokens).chunk_by(|a, b| a.end == b.start)
        {
            for (at, first) in run.iter().enumerate() {
                let lasts = run[at..].iter().take(self.most_tokens);
                found.extend(lasts.filter_map(|last| head(first.start..last.end, None)));
            }
        }
        found
    }
}
