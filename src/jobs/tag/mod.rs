//! Tags a corpus shard by shard. A shard is all or nothing, so a job can be killed and rerun.

#[cfg(feature = "parquet")]
mod arrays;
mod distribution;
mod examples;
mod files;
mod heads;
mod marker;
mod options;
mod percentiles;
mod plan;
mod rules;
mod scale;
mod schedule;
mod scorer;
mod shard;
mod spread;
mod summary;
mod survey;
mod taggers;
mod tally;
mod task;

use std::path::Path;

#[cfg(feature = "parquet")]
pub use arrays::{TaggedTexts, tag_texts};
pub(crate) use distribution::Distribution;
pub use options::{Share, TagOptions};
pub use percentiles::Cut;
pub(crate) use scale::Scale;
pub use spread::SpreadJob;
pub use summary::{LabelSummary, ModelSummary, Quantiles, TagPart, TagSummary};

use self::plan::{Plan, Shard};
use self::rules::{RuleField, Rules};
use crate::model::Tagger;
use crate::storage::{self, location::resolve};
use crate::{Input, Model, OnError, Output, Result, RunOptions, Sidecar};

/// A job whose options have all been checked.
struct Job<'a> {
    taggers: Vec<Tagger<'a>>,
    rules: Rules,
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

impl<'a> Job<'a> {
    fn new(
        models: &'a [(String, Model)],
        output: Option<&Path>,
        options: &'a TagOptions,
        run: &RunOptions,
        plan: impl FnOnce() -> Result<Plan>,
    ) -> Result<Self> {
        let (taggers, rules) = options.prepare(models)?;
        let split = options.check_layout(&taggers, &rules, &run.read)?;

        let attributes = output.map(resolve).filter(|path| {
            path.parent().is_some_and(|parent| parent.ends_with("attributes"))
                && !storage::is_file(path)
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
        Ok(Self { split, taggers, rules, experiment, options, plan: plan()?, hash, is_dry: false })
    }

    fn run(&self, options: &RunOptions) -> Result<TagSummary> {
        let summary = self.work(options)?.summary(self, options)?;
        if summary.records > summary.errors && self.plan.shards.iter().any(Shard::is_pipe) {
            self.rules.fields.iter().try_for_each(RuleField::check)?;
        }
        Ok(summary)
    }
}

impl TagOptions {
    /// Replaces each percentile in the rules with its number in `inputs`, and lists those numbers.
    /// It also refuses a rule on a field that the records do not have.
    ///
    /// [`tag`] does this itself. The arguments are the same, and nothing is written.
    pub fn fix_percentiles(
        &mut self,
        models: &[(String, Model)],
        inputs: &[Input],
        output: Option<&Path>,
        options: &RunOptions,
    ) -> Result<Vec<Cut>> {
        let (mut cuts, (_, rules)) = (Vec::new(), self.prepare(models)?);
        let mut needs_input =
            rules.has_percentiles() || !rules.fields.iter().all(RuleField::is_confirmed);
        while needs_input {
            // Every part has to see the same shards.
            let whole = Self { part: None, examples: false, ..self.clone() };
            let plan = || Plan::new(models, inputs, None, output, &whole);
            let job = Job::new(models, output, &whole, options, plan)?;
            job.confirm_fields(options)?;
            for cut in job.next_cuts(options)? {
                let rules = match cut.option {
                    "keep" => &mut self.keep,
                    "drop" => &mut self.drop,
                    _ => &mut self.drop_spans,
                };
                rules
                    .iter_mut()
                    .filter(|it| **it == cut.rule)
                    .for_each(|it| it.clone_from(&cut.fixed_rule));
                cuts.push(cut);
            }
            needs_input = self.prepare(models)?.1.has_percentiles();
        }
        Ok(cuts)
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
    let what = &mut what.clone();
    let cuts = what.fix_percentiles(models, inputs, output, options)?;
    let job =
        Job::new(models, output, what, options, || Plan::new(models, inputs, None, output, what))?;
    Ok(TagSummary { cuts, ..job.run(options)? })
}

/// Starts the file for a job's [report](TagSummary::to_html). It quotes records, so it is no more
/// open to other users than the shards are, and it replaces none of them and no model.
pub fn open_report(
    path: &Path,
    models: &[(String, Model)],
    inputs: &[Input],
) -> Result<Output<'static>> {
    let (mut sources, _) = Input::expand_all(inputs.to_vec())?;
    let model_files = models.iter().flat_map(|(_, model)| model.source().paths());
    sources.extend(model_files.map(|path| Input::Path(path.into())).chain(inputs.to_vec()));
    Output::file(path, &sources)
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
