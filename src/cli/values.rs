//! The library's enums as values of options, with their names, aliases and help.

use clap::ValueEnum;
use clap::builder::PossibleValue;
use strum::{EnumMessage, VariantArray};

use crate::wsd::parallel::Fallback;
use crate::wsd::{AnswerStyle, FeatureSet};
use crate::{Format, Method, OnError, Sidecar, SpanUnit};

fn possible_value(variant: &(impl EnumMessage + ToString)) -> Option<PossibleValue> {
    let (name, spellings) = (variant.to_string(), variant.get_serializations());
    let value = PossibleValue::new(spellings.iter().find(|spelling| **spelling == name)?);
    let help = variant.get_documentation().map(|help| help.trim_end().replace('\n', " "));
    Some(
        value
            .aliases(spellings.iter().filter(|alias| **alias != name))
            .help(help.unwrap_or_default()),
    )
}

macro_rules! value_enums {
    ($($name:ty),*) => {$(
        impl ValueEnum for $name {
            fn value_variants<'a>() -> &'a [Self] {
                Self::VARIANTS
            }

            fn to_possible_value(&self) -> Option<PossibleValue> {
                possible_value(self).map(|value| {
                    // Models can be of this kind, but none is trained here.
                    let is_imported = value.get_name() == Method::FastText.to_string();
                    value.hide(is_imported)
                })
            }
        }
    )*};
}

value_enums!(AnswerStyle, Fallback, FeatureSet, Format, Method, OnError, Sidecar, SpanUnit);
