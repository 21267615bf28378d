//! `sbfc inspect`

use std::path::PathBuf;

use indicatif::DecimalBytes;
use sbfc::{Description, Model, Result};

use crate::status::{counted, print, print_json};

/// Verify a model's checksums and describe it
#[derive(clap::Args)]
pub struct Args {
    /// The model file
    model: PathBuf,
    /// Print the description as JSON
    #[arg(long)]
    json: bool,
}

fn text(model: &Description) -> String {
    let mut lines = vec![
        format!("method      {}", model.method),
        format!("settings    {}", model.settings),
        format!("trained on  {}", counted(model.records, "record")),
        format!(
            "file        {}, format version {}, Unicode {}, all checksums match",
            DecimalBytes(model.bytes as u64),
            model.format_version,
            model.unicode.escape_debug()
        ),
        format!("\n{:>12} {:>10} {:>10}  group", "features", "rows", "min count"),
    ];
    for group in &model.groups {
        lines.push(format!(
            "{:>12} {:>10} {:>10}  {}",
            group.features, group.rows, group.min_count, group.name
        ));
    }
    lines.push(format!("\n{:>12}  label ({})", "records", model.labels.len()));
    lines.extend(
        model
            .labels
            .iter()
            .map(|label| format!("{:>12}  {}", label.records, sbfc::printable(&label.name))),
    );
    lines.join("\n")
}

pub fn run(args: Args) -> Result<()> {
    let description = Model::open(&args.model)?.describe();
    if args.json { print_json(&description) } else { print(text(&description)) }
}
