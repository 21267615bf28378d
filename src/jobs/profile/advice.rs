//! What would relieve a bottleneck. No remedy is named that a run cannot use, or uses already.

use super::Workload;
use crate::input::{Labels, Stream, Streams};
use crate::run::timing::Stage;
use crate::storage::compression::Compression;
use crate::{FeatureKind, Format, Input, Method, Model, Result, RunOptions};

/// What is known of a profiled job. `--stats` knows none of it.
#[derive(Clone, Copy, Default)]
pub struct Setting {
    predicts: bool,
    trains: bool,
    /// Whether it tags, and writes whole records.
    copies: bool,
    is_fasttext: bool,
    /// Whether the model takes more than single words, or the training options ask for that.
    has_more_than_words: bool,
    is_one_file: bool,
    /// Of the first file.
    format: Option<Format>,
    compression: Option<Compression>,
}

impl Setting {
    pub fn of(workload: &Workload, inputs: &[Input], options: &RunOptions) -> Result<Self> {
        let (files, _) = Input::expand_all(inputs.to_vec())?;
        let mut setting = Self { is_one_file: files.len() == 1, ..Self::default() };
        let features = match workload {
            Workload::Predict(model, _) | Workload::Tag(model, _) => {
                let model = Model::open(model)?;
                setting.is_fasttext = model.method() == Method::FastText;
                let own = model.settings();
                setting.has_more_than_words =
                    own.kind == FeatureKind::Text && (own.ngrams > 1 || own.chars > 0);
                Some(own)
            }
            Workload::Train(what) => {
                setting.has_more_than_words =
                    what.features.ngrams != Some(1) || what.features.chars > Some(0);
                None
            }
        };
        setting.predicts = matches!(workload, Workload::Predict(..));
        setting.trains = matches!(workload, Workload::Train(_));
        setting.copies = matches!(workload, Workload::Tag(_, what) if what.sidecar.is_none());
        if let Some(first) = files.first() {
            let (streams, compression) =
                Streams::one(first, None, options.reading(Labels::Ignored, features))?;
            if let Some(Stream::Records { origin, .. }) = streams.first() {
                (setting.format, setting.compression) = (Some(origin.format), compression);
                setting.has_more_than_words &= origin.features.kind == FeatureKind::Text;
            }
        }
        Ok(setting)
    }

    /// `is_serial` says that one thread does this stage while others wait for it.
    pub fn advice(self, stage: Stage, is_serial: bool) -> &'static str {
        let is_slow_codec = self.compression.is_some_and(|it| it != Compression::Zstd);
        let is_packed = self.format == Some(Format::Packed);
        let may_pack = (self.predicts || self.trains) && !self.is_fasttext && !is_packed;
        let may_simplify = self.has_more_than_words && !self.is_fasttext && !is_packed;
        match stage {
            Stage::Read if self.is_fasttext => {
                "Opening the model and the input takes longest. A file from `sbfc import` opens at once, and a longer input repays the opening."
            }
            Stage::Read if self.is_one_file => {
                "Opening and cutting the input takes longest. A longer input repays the opening, and shards are cut in parallel."
            }
            Stage::Read => {
                "Opening and cutting the input takes longest. It costs least with large files on a local disk."
            }
            Stage::Decompress if is_slow_codec => {
                "Decompression takes longest. zstd decodes several times faster, and on many cores if it has many frames (pzstd)."
            }
            Stage::Decompress if is_serial && self.compression.is_some() => {
                "Decompression sets the pace, as one zstd frame decodes on one core. Recompress with pzstd, or use more shards."
            }
            Stage::Decompress if is_serial => {
                "Decoding sets the pace, and one thread does it for each file. More files are decoded at once."
            }
            Stage::Decompress => {
                "Decoding the input takes longest. It scales with threads, given enough files or frames."
            }
            Stage::Parse if may_pack => {
                "Parsing takes longest. It scales with threads; for repeated runs, `sbfc pack` does it once."
            }
            Stage::Parse => "Parsing takes longest. It scales with threads.",
            Stage::Features if may_simplify => {
                "Making features takes longest. It scales with threads; training with --ngrams 1 and no --chars makes fewer."
            }
            Stage::Features if may_pack => {
                "Making features takes longest. It scales with threads; for repeated runs, `sbfc pack` does it once."
            }
            Stage::Features => "Making features takes longest. It scales with threads.",
            Stage::Score if may_simplify => {
                "Scoring takes longest. It scales with threads; a model trained with --ngrams 1 and no --chars has less to look up."
            }
            Stage::Score => "Scoring takes longest. It scales with threads.",
            Stage::Count | Stage::Merge if may_simplify => {
                "Counting takes longest. It scales with threads; --ngrams 1 without --chars counts less."
            }
            Stage::Count | Stage::Merge => "Counting takes longest. It scales with threads.",
            Stage::Fit => {
                "Fitting takes longest. It scales with threads, and grows little with more records."
            }
            Stage::Format if self.copies => {
                "Writing records out takes longest. Sidecars (--sidecar) leave the text out."
            }
            Stage::Format => "Formatting the results takes longest. It scales with threads.",
            Stage::Compress if is_slow_codec && self.copies => {
                "Compressing the output takes longest, and it is compressed as the input is. Use zstd shards, or write sidecars (--sidecar)."
            }
            Stage::Compress if is_slow_codec => {
                "Compressing the output takes longest, and it is compressed as the input is. zstd shards are faster."
            }
            Stage::Compress if self.copies => {
                "Compressing the output takes longest. Sidecars (--sidecar) are far smaller."
            }
            Stage::Compress => "Compressing the output takes longest. It scales with threads.",
            Stage::Write | Stage::Waiting => {
                "Writing takes longest. A smaller output or a faster disk would help."
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_remedy_is_named_only_where_it_applies() {
        let all = |setting: Setting| {
            Stage::ALL
                .map(|stage| [false, true].map(|it| setting.advice(stage, it)).concat())
                .concat()
        };
        let zstd = Setting { compression: Some(Compression::Zstd), ..Setting::default() };
        let gzip = Setting { compression: Some(Compression::Gzip), ..zstd };
        let pairs = Setting { predicts: true, has_more_than_words: true, ..zstd };
        for (remedy, applies, does_not) in [
            ("--sidecar", Setting { copies: true, ..zstd }, zstd),
            ("zstd shards", gzip, zstd),
            ("pzstd", zstd, Setting { format: Some(Format::Parquet), ..Setting::default() }),
            ("sbfc pack", pairs, Setting { copies: true, ..zstd }),
            ("sbfc pack", pairs, Setting { format: Some(Format::Packed), ..pairs }),
            ("--ngrams", pairs, Setting { has_more_than_words: false, ..pairs }),
            ("--ngrams", pairs, Setting { is_fasttext: true, ..pairs }),
        ] {
            assert!(all(applies).contains(remedy) && !all(does_not).contains(remedy), "{remedy}");
        }
    }
}
