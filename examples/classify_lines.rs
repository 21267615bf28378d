//! Labels each line of a file with one call to the library: `classify_lines MODEL FILE`.
//!
//! For a whole stream, `Model::predict` is faster, and uses every core.

use std::error::Error;
use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Write};

fn main() -> Result<(), Box<dyn Error>> {
    let [_, model, text] = &std::env::args_os().collect::<Vec<_>>()[..] else {
        return Err("usage: classify_lines MODEL FILE".into());
    };
    let model = sbfc::Model::open(model)?;
    let (mut classifier, mut out) = (model.classifier(), BufWriter::new(io::stdout().lock()));
    for line in BufReader::new(File::open(text)?).lines() {
        writeln!(out, "{}", classifier.classify(&line?)?.label())?;
    }
    Ok(out.flush()?)
}
