//! Which features a record has. Models and counts store these settings.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::unicode::Tokeniser;
use crate::{Error, Result};

/// The longest token sequence, and the longest character n-gram.
const LONGEST: u8 = 8;

/// What a record is made of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum FeatureKind {
    /// Running text, which is tokenised.
    Text,
    /// A fixed number of symbols, each a feature together with its column.
    Columns,
    /// Features that are given by number or name.
    Sparse,
    /// Keys that the caller works out from a context, with a bit for each of up to eight groups.
    Context(u8),
}

impl fmt::Display for FeatureKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Text => "text",
            Self::Columns => "columns of symbols",
            Self::Sparse => "sparse feature ids",
            Self::Context(_) => "keys of contexts",
        })
    }
}

/// One kind of feature. Each group is weighted and normalised by itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Group {
    /// Sequences of this many tokens.
    Tokens(u8),
    /// Sequences of this many characters inside `<token>`.
    Chars(u8),
    /// Keys that the caller works out. Its number is that of its bit in the settings.
    Given(u8),
}

impl fmt::Display for Group {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Tokens(1) => write!(f, "tokens"),
            Self::Tokens(2) => write!(f, "token pairs"),
            Self::Tokens(len) => write!(f, "token {len}-grams"),
            Self::Chars(len) => write!(f, "character {len}-grams"),
            Self::Given(number) => write!(f, "group {number}"),
        }
    }
}

/// The feature settings of a model or of counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FeatureSettings {
    /// What a record is made of.
    pub kind: FeatureKind,
    /// Token sequences up to this length are features.
    pub ngrams: u8,
    /// Character sequences of this length are features; 0 for none.
    pub chars: u8,
    /// How many columns of features there are; 0 for the other kinds.
    pub columns: u32,
    /// The version of the rules that cut text into tokens. Files keep the one that made them.
    #[serde(default = "first_tokeniser")]
    pub tokeniser: u8,
    /// A model scores a record of more than twice this many tokens in pieces of at most this many.
    /// It is 0 where records are taken whole, as they always are in training.
    #[serde(default)]
    pub piece_tokens: u32,
    /// Whether a model judges unknown words by their spelling, with one more group of features.
    #[serde(default)]
    pub spelling: bool,
}

/// The tokeniser of new models, counts and packed streams.
const TOKENISER: u8 = 2;

/// Files up to format version 2 name no tokeniser, and features that are not text need none.
fn first_tokeniser() -> u8 {
    1
}

impl Default for FeatureSettings {
    fn default() -> Self {
        Self {
            kind: FeatureKind::Text,
            ngrams: 2,
            chars: 0,
            columns: 0,
            tokeniser: TOKENISER,
            piece_tokens: 0,
            spelling: false,
        }
    }
}

impl FeatureSettings {
    /// For a model that cuts text into features by itself. It has no groups to extract.
    pub(crate) const WHOLE_TEXT: Self = Self {
        kind: FeatureKind::Text,
        ngrams: 0,
        chars: 0,
        columns: 0,
        tokeniser: 0,
        piece_tokens: 0,
        spelling: false,
    };

    /// For records whose features are taken as they come.
    pub(crate) fn verbatim(kind: FeatureKind, columns: u32) -> Self {
        Self { kind, ngrams: 1, chars: 0, columns, tokeniser: first_tokeniser(), ..Self::default() }
    }

    pub(crate) fn rules(self) -> Tokeniser {
        match (self.kind, self.tokeniser) {
            (FeatureKind::Text, ..2) => Tokeniser::Lowering,
            (FeatureKind::Text, _) => Tokeniser::Folding,
            _ => Tokeniser::Verbatim,
        }
    }

    /// Whether the keys of tokens hold their [`letters`](super::hash::letters).
    pub(crate) fn counts_letters(self) -> bool {
        self.rules() == Tokeniser::Folding
    }

    /// The same features, of whole records.
    pub(crate) fn uncut(self) -> Self {
        Self { piece_tokens: 0, ..self }
    }

    pub(crate) fn checked(self) -> Result<Self> {
        if self.kind != FeatureKind::Text
            && (self.ngrams, self.chars, self.spelling) != (1, 0, false)
        {
            return Err(Error::Options(format!(
                "--ngrams and --chars are for text, and the input has {}",
                self.kind
            )));
        }
        if !(1..=LONGEST).contains(&self.ngrams) {
            return Err(Error::Options(format!("--ngrams must be from 1 to {LONGEST}")));
        }
        if self.chars > LONGEST {
            return Err(Error::Options(format!("--chars must be from 0 (none) to {LONGEST}")));
        }
        if !(1..=TOKENISER).contains(&self.tokeniser) {
            let version = self.tokeniser;
            return Err(Error::Options(format!("this release has no tokeniser {version}")));
        }
        Ok(self)
    }

    pub(crate) fn groups(self) -> impl Iterator<Item = Group> {
        let (ngrams, bits) = match self.kind {
            FeatureKind::Context(bits) => (0, bits),
            _ => (self.ngrams, 0),
        };
        let chars = (self.chars > 0).then_some(Group::Chars(self.chars));
        let given = (0..8).filter(move |number| bits >> number & 1 == 1);
        (1..=ngrams).map(Group::Tokens).chain(chars).chain(given.map(Group::Given))
    }
}

impl fmt::Display for FeatureSettings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.kind {
            FeatureKind::Text => {
                write!(f, "--ngrams {} --chars {}", self.ngrams, self.chars)?;
                f.write_str(if self.spelling { " --spelling" } else { "" })?;
                let is_old = self.tokeniser < TOKENISER;
                f.write_str(if is_old { " and the tokeniser of sbfc 0.3" } else { "" })
            }
            FeatureKind::Columns => write!(f, "{} {}", self.columns, self.kind),
            FeatureKind::Sparse | FeatureKind::Context(_) => self.kind.fmt(f),
        }
    }
}

/// The feature settings that a caller asks for. What is left out comes from the counts files
/// among the inputs, or else from the defaults.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct FeatureOptions {
    /// See [`FeatureSettings::ngrams`].
    pub ngrams: Option<u8>,
    /// See [`FeatureSettings::chars`].
    pub chars: Option<u8>,
}

impl FeatureOptions {
    pub(crate) fn over(self, base: FeatureSettings) -> Result<FeatureSettings> {
        let ngrams = self.ngrams.unwrap_or(base.ngrams);
        FeatureSettings { ngrams, chars: self.chars.unwrap_or(base.chars), ..base }.checked()
    }
}
