//! Records to features: tokens, their 64-bit keys, and each record's distinct keys by group.

mod bits;
mod blocks;
mod chars;
mod class;
mod distinct;
mod extract;
mod fold;
pub(crate) mod hash;
mod lists;
mod mixer;
mod normal;
pub(crate) mod parts;
pub(crate) mod pieces;
mod settings;
mod shared;
mod shorten;
pub(crate) mod spelling;
#[cfg(test)]
mod tests;
mod tokens;
mod unicode;
mod urls;

pub(crate) use bits::Mask;
pub(crate) use extract::{Extractor, GroupKeys};
pub(crate) use lists::KeyLists;
pub(crate) use normal::normalise;
pub(crate) use settings::Group;
pub use settings::{FeatureKind, FeatureOptions, FeatureSettings};
pub(crate) use shared::SharedExtractors;
pub(crate) use tokens::Tokens;
pub(crate) use unicode::first_char;

/// A record as the set of its active features, numbered by the model or counts that made it.
pub type Instance = roaring::RoaringBitmap;

/// The Unicode version of the tokeniser's tables.
pub(crate) fn unicode_version() -> String {
    let (major, minor, _) = unicode_normalization::UNICODE_VERSION;
    format!("{major}.{minor}")
}
