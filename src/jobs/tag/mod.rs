//! Tags a corpus shard by shard. A shard is all or nothing, so a job can be killed and rerun.

mod files;
mod marker;
mod options;
mod plan;
mod rules;
mod schedule;
mod shard;
mod spread;
mod summary;
mod survey;
mod tally;
mod task;

use std::path::Path;

pub use options::{Share, TagOptions};
pub use spread::SpreadJob;
pub use summary::{LabelSummary, ModelSummary, Quantiles, TagPart, TagSummary};

use self::plan::Plan;
use self::rules::{Rule, check_compatible, find_label};
use crate::model::Tagger;
use crate::storage::location::resolve;
use crate::{Error, Input, Model, OnError, Result, RunOptions, Sidecar};

/// A job whose options have all been checked.
struct Job<'a> {
    taggers: Vec<Tagger<'a>>,
    keep: Vec<Rule>,
    drop: Vec<Rule>,
    /// The tagger whose labels name the folders.
    split: Option<usize>,
    experiment: Option<String>,
    options: &'a TagOptions,
    plan: Plan,
    /// Of everything but the input that decides a shard's output.
    hash: u64,
    /// Whether output is made and then thrown away.
    is_dry: bool,
}

fn taggers<'a>(models: &'a [(String, Model)], options: &TagOptions) -> Result<Vec<Tagger<'a>>> {
    let refuse = |problem: String| Err(Error::Options(problem));
    let Some((_, first)) = models.first() else {
        return refuse("there is no model to tag with".into());
    };
    let mut taggers = Vec::<Tagger>::new();
    for (name, model) in models {
        if name.is_empty() || taggers.iter().any(|tagger| tagger.name == name) {
            return refuse(format!(
                "each model needs a name of its own, and {name:?} is not. Write -m NAME=MODEL"
            ));
        }
        let (own, wanted) = (model.settings(), first.settings());
        if (own.kind, own.columns) != (wanted.kind, wanted.columns) {
            return refuse(format!(
                "the models take different records: {} and {}",
                wanted.kind, own.kind
            ));
        }
        taggers.push(Tagger { name, model, tracked: Vec::new(), shown: 0 });
    }
    for subject in &options.scores {
        let (tagger, class) = find_label(&taggers, subject)?;
        taggers[tagger].track(class);
    }
    for tagger in &mut taggers {
        // dolma's rules name a label's attribute, so every record needs the same ones.
        if options.all_scores
            || options.sidecar == Some(Sidecar::Dolma) && tagger.tracked.is_empty()
        {
            tagger.tracked = (0..tagger.model.labels().len()).collect();
        }
        tagger.shown = tagger.tracked.len();
    }
    Ok(taggers)
}

impl TagOptions {
    /// For each model, the classes whose scores are written besides the best one's.
    #[doc(hidden)]
    pub fn shown_classes(&self, models: &[(String, Model)]) -> Result<Vec<Vec<usize>>> {
        Ok(taggers(models, self)?.into_iter().map(|tagger| tagger.tracked).collect())
    }
}

impl<'a> Job<'a> {
    fn new(
        models: &'a [(String, Model)],
        output: Option<&Path>,
        options: &'a TagOptions,
        run: &RunOptions,
        plan: impl FnOnce() -> Result<Plan>,
    ) -> Result<Self> {
        let mut taggers = taggers(models, options)?;
        let mut rules = |texts: &[String]| {
            texts.iter().map(|text| Rule::parse(&mut taggers, text)).collect::<Result<Vec<_>>>()
        };
        let (keep, drop) = (rules(&options.keep)?, rules(&options.drop)?);
        check_compatible(&taggers, &keep)?;
        let split = options.split.as_ref().map(|name| {
            let found = taggers.iter().position(|tagger| name.is_empty() || tagger.name == name);
            found.ok_or_else(|| {
                Error::Options(format!("--split names {name:?}, and no model has that name"))
            })
        });
        let filters = !keep.is_empty() || !drop.is_empty();
        if options.rejects.is_some() && !filters {
            return Err(Error::Options("--rejects needs a --keep or --drop rule".into()));
        }
        if options.sidecar == Some(Sidecar::Dolma) && (filters || split.is_some()) {
            return Err(Error::Options(
                "dolma needs a row for every record, so its sidecars cannot be filtered or split"
                    .into(),
            ));
        }

        let attributes = output.map(resolve).filter(|path| {
            path.parent().is_some_and(|parent| parent.ends_with("attributes")) && !path.is_file()
        });
        let folder =
            attributes.and_then(|path| Some(path.file_name()?.to_string_lossy().into_owned()));
        let experiment = options
            .experiment
            .clone()
            .or(folder.filter(|_| options.sidecar == Some(Sidecar::Dolma)));
        let checksums: Vec<_> =
            models.iter().map(|(name, model)| (name, model.sections().checksum())).collect();
        let settings = (
            checksums,
            options,
            options.rejects.is_some(),
            &experiment,
            &run.read,
            run.on_error == OnError::Skip,
        );
        let hash = twox_hash::XxHash3_64::oneshot(
            &serde_json::to_vec(&settings).expect("options are plain data"),
        );
        Ok(Self {
            split: split.transpose()?,
            taggers,
            keep,
            drop,
            experiment,
            options,
            plan: plan()?,
            hash,
            is_dry: false,
        })
    }

    fn run(&self, options: &RunOptions) -> Result<TagSummary> {
        Ok(self.work(options)?.summary(self))
    }
}

/// Writes the records of `inputs` again with each named model's labels and scores.
///
/// An input may be a folder tree. `output` is a file for one input, a folder for more, and
/// standard output if it is `None`. In a folder, a shard that fails does not stop the others, and
/// is listed in [`TagSummary::failures`]. [`TagSummary::check`] says whether all went well.
pub fn tag(
    models: &[(String, Model)],
    inputs: &[Input],
    output: Option<&Path>,
    what: &TagOptions,
    options: &RunOptions,
) -> Result<TagSummary> {
    Job::new(models, output, what, options, || Plan::new(models, inputs, None, output, what))?
        .run(options)
}

/// Does all the work of [`tag`], compression included, and writes nothing.
pub(super) fn tag_without_writing(
    models: &[(String, Model)],
    inputs: &[Input],
    what: &TagOptions,
    options: &RunOptions,
) -> Result<TagSummary> {
    let folder = std::env::temp_dir().join("sbfc-unwritten/");
    let output = Some(folder.as_path());
    let job =
        Job::new(models, output, what, options, || Plan::new(models, inputs, None, output, what))?;
    Job { is_dry: true, ..job }.run(options)
}
