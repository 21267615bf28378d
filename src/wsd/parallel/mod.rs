//! Senses from parallel text, where a word's translation tells its sense.
//!
//! A [`Bitext`] gets its [`Links`] from the [`Aligner`] or from a file. With those, an
//! [`ExampleFinder`] makes training examples whose labels are translations, and [`induce`] learns
//! WordNet's senses with no labels at all.
//!
//! ```
//! use sbfc::wsd::parallel::{Aligner, Bitext, Splitting};
//! use sbfc::{Input, Output, RunOptions};
//!
//! let english = Input::bytes("the red car\nthe car\nthe red house\nthe house\n".repeat(5));
//! let french = Input::bytes("la voiture rouge\nla voiture\nla maison rouge\nla maison\n".repeat(5));
//! let run = RunOptions::default();
//! let bitext = Bitext::read(&english, &french, Splitting::Tokens, &run)?;
//! let (_, links) = Aligner::train(&bitext, &run)?;
//!
//! let mut lines = Vec::new();
//! links.write(Output::writer(&mut lines))?;
//! assert!(lines.starts_with(b"0-0 1-2 2-1\n0-0 1-1\n"));
//! # Ok::<(), sbfc::Error>(())
//! ```

mod align;
mod aligned;
mod bitext;
mod examples;
mod lines;
pub mod semeval;
mod senses;
mod translate;

pub use align::{Aligner, Links};
pub use bitext::{Bitext, LeftOut, MAX_TOKENS, Splitting};
pub use examples::{ExampleFinder, Examples, write_lexical_sample};
pub use senses::{Fallback, Induced, InducedAnswers, InducedModel, WordNet, induce};
pub use translate::TranslationOptions;
