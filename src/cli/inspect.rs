//! `sbfc inspect`

use std::path::PathBuf;

use crate::wsd::SenseModel;
use crate::wsd::parallel::InducedModel;
use crate::{Description, Result, Table};
use indicatif::DecimalBytes;

use crate::cli::status::{counted, open_model, print, print_json};

/// Verify a model's checksums and describe it
#[derive(clap::Args)]
pub struct Args {
    /// The model file
    model: PathBuf,
    /// Print the description as JSON
    #[arg(long)]
    json: bool,
    /// Show this many of each label's strongest features
    #[arg(long, value_name = "N", default_value_t = 8)]
    top: usize,
}

fn held_out(accuracy: f32) -> String {
    format!("held out    {:.1}% accurate", 100.0 * accuracy)
}

fn text(model: &Description, strongest: &[Vec<String>]) -> String {
    let unicode = match &model.unicode[..] {
        "" => String::new(),
        version => format!(", Unicode {}", version.escape_debug()),
    };
    let mut lines = vec![
        format!("method      {}", model.method),
        format!(
            "settings    {}",
            model.fasttext.map_or(model.settings.to_string(), |it| it.to_string())
        ),
        format!("trained on  {}", counted(model.records, "record")),
        format!(
            "file        {}, format version {}{unicode}, all checksums match",
            DecimalBytes(model.bytes as u64),
            model.format_version,
        ),
    ];
    lines.extend(model.held_out_accuracy.map(held_out));
    if let Some(target) = model.target {
        lines.push(format!("predicts    a number from {} to {}", target.min, target.max));
        lines.extend(target.held_out.map(|error| format!("held out    {error}")));
    }
    lines.extend(model.choices.iter().map(|choice| {
        let verdict = if choice.kept { "kept" } else { "left out" };
        format!(
            "{verdict:12}{}: a gain of {:.4} in held-out log loss",
            choice.features, choice.gain
        )
    }));
    lines.extend(model.vectors.map(|vectors| format!("vectors     {vectors}")));
    lines.extend(model.cut.map(|cut| format!("multi-label with a cut at {cut}")));
    lines.extend(
        (model.method == crate::Method::Knn)
            .then(|| "holds       the features of every training record".into()),
    );
    let mut groups = Table::new(["features", "rows", "min count", "group"], &[3]);
    for group in &model.groups {
        groups.push([
            group.features.to_string(),
            group.rows.to_string(),
            group.min_count.to_string(),
            group.name.clone(),
        ]);
    }
    let mut labels = Table::new(["records", "label", "strongest features"], &[1, 2]);
    for (label, features) in model.labels.iter().zip(strongest) {
        labels.push([label.records.to_string(), label.name.clone(), features.join(" | ")]);
    }
    format!("{}\n\n{groups}\n\n{labels}", lines.join("\n"))
}

fn senses_text(model: &SenseModel) -> String {
    let about = model.about();
    let (instances, words) =
        (counted(about.instances as u64, "instance"), counted(about.words as u64, "word"));
    let mut lines = vec![
        format!("method      {}", about.method),
        format!("features    {}", about.features),
        format!("trained on  {instances} of {words}"),
        format!("file        {}, all checksums match", DecimalBytes(model.file_len() as u64)),
    ];
    lines.extend(about.held_out_accuracy.map(held_out));
    lines.extend(about.vectors.map(|vectors| format!("vectors     {vectors}")));
    lines.join("\n")
}

fn print_induced(model: &InducedModel, is_json: bool) -> Result<()> {
    let (words, translations) = (model.words(), model.translations());
    if is_json {
        let about =
            serde_json::json!({"method": "induced", "words": words, "translations": translations});
        return print_json(&about);
    }
    let (words, translations) =
        (counted(words as u64, "word"), counted(translations as u64, "translation"));
    print(format_args!(
        "method      induced\nknows       {words}, {translations}\nfile        all checksums match"
    ))
}

pub fn run(args: Args) -> Result<()> {
    if InducedModel::is_at(&args.model) {
        return print_induced(&InducedModel::open(&args.model)?, args.json);
    }
    if SenseModel::is_at(&args.model) {
        let model = SenseModel::open(&args.model)?;
        return if args.json { print_json(model.about()) } else { print(senses_text(&model)) };
    }
    let model = open_model(&args.model)?;
    let (description, strongest) = (model.describe(), model.strongest_features(args.top));
    if !args.json {
        return print(text(&description, &strongest));
    }
    let mut json = serde_json::json!(description);
    strongest.into_iter().enumerate().for_each(|(class, features)| {
        json["labels"][class]["strongest_features"] = features.into()
    });
    print_json(&json)
}
