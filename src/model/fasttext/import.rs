//! Lays a fastText file out as the sections of a model.

use fearless_simd::dispatch;
use rustc_hash::FxHashSet;

use super::dictionary::{Buckets, Words};
use super::file::{Entry, File, Refusal};
use super::loss::Loss;
use super::matmul::{Stripes, to_stripes};
use super::rows::{LINE, RUN_ROWS, quantise, width_for};
use super::tokens::{END, LABEL_PREFIX};
use super::{Layout, SECTION};
use crate::container::{Sections, require};
use crate::model::header::Header;
use crate::model::{Label, Method};
use crate::spill::{Area, Budget};
use crate::vector::simd::SimdLevel;
use crate::{Error, Result};

/// What one unit of an integer row adds to a logit. Rounding to it moves a probability by less
/// than a quarter of this.
const LOGIT_STEP: f32 = 1.0 / 512.0;

/// `inspect` can name this many of the commonest words, if they were this common in training.
const MOST_NAMES: usize = 20_000;
const NAMED_FROM: u64 = 5;

/// Quantised rows and kept buckets may grow this many times, plus `LEAST_LIMIT`, when unpacked.
const MOST_GROWTH: usize = 128;
const LEAST_LIMIT: usize = 32 << 20;

const NOT_FINITE: &str = "a weight is not a finite number";

fn all_finite(values: &[f32]) -> bool {
    values.iter().fold(true, |all, value| all & value.is_finite())
}

fn labels(entries: &[Entry]) -> Result<Vec<Label>, String> {
    let label = |&Entry { text, count }: &Entry| {
        let text = text
            .strip_prefix(LABEL_PREFIX.as_bytes())
            .filter(|name| !name.is_empty())
            .unwrap_or(text);
        let name =
            String::from_utf8(text.to_vec()).unwrap_or_else(|_| text.escape_ascii().to_string());
        Label { name, records: count, weight: None }
    };
    let labels: Vec<Label> = entries.iter().map(label).collect();
    let mut seen = FxHashSet::default();
    let is_sound =
        |label: &Label| !label.name.is_empty() && !label.name.contains(['\t', '\n', '\r']);
    require(labels.iter().all(is_sound), "a label is empty or holds white space")?;
    require(labels.iter().all(|label| seen.insert(&label.name)), "it has a label twice")?;
    Ok(labels)
}

/// The commonest words, each on a line.
fn names(file: &File) -> Vec<u8> {
    let is_named = |word: &Entry| {
        word.count >= NAMED_FROM && word.text != END && str::from_utf8(word.text).is_ok()
    };
    file.words()
        .filter(is_named)
        .take(MOST_NAMES)
        .flat_map(|word| [word.text, b"\n"])
        .flatten()
        .copied()
        .collect()
}

struct InputMatrix<'a> {
    file: &'a File<'a>,
    /// The output matrix, if it is to be multiplied into the rows.
    fold: Option<Stripes<'a>>,
    width: usize,
    step: f32,
}

impl InputMatrix<'_> {
    /// Fills `rows` with the stored values of those from `first` on.
    fn convert(&self, first: usize, rows: &mut [f32]) -> Result<()> {
        /// So many vectors stay in cache while they are multiplied.
        const AT_ONCE: usize = 64;
        let (dim, scale) = (self.file.settings.dim, 1.0 / self.step);
        let (mut vectors, mut products) = (Vec::new(), Vec::new());
        for (rows, first) in rows.chunks_mut(AT_ONCE * self.width).zip((first..).step_by(AT_ONCE)) {
            let count = rows.len() / self.width;
            vectors.resize(count * dim, 0.0);
            vectors
                .chunks_mut(dim)
                .zip(first..)
                .for_each(|(vector, row)| self.file.read_input_row(row, vector));
            let values = match self.fold {
                Some(matrix) => {
                    products.resize(count * matrix.outputs(), 0.0);
                    matrix.multiply(SimdLevel::current(), &vectors, dim, &mut products);
                    products.chunks(matrix.outputs())
                }
                None => vectors.chunks(dim),
            };
            for (row, values) in rows.chunks_mut(self.width).zip(values) {
                row.iter_mut().zip(values).for_each(|(to, from)| *to = from * scale);
            }
            require(all_finite(rows), NOT_FINITE).map_err(Error::Data)?;
        }
        Ok(())
    }

    fn write(&self, budget: &Budget, sections: &mut Sections) -> Result<()> {
        let (len, run_len) = (self.file.row_count() * self.width, RUN_ROWS * self.width);
        let bounds: Vec<usize> = (0..len).step_by(run_len).chain([len]).collect();
        if self.width <= LINE {
            let mut area = Area::new::<f32>(budget, len)?;
            area.fill(&bounds, 0, |run, rows| self.convert(run * RUN_ROWS, rows))?;
            sections.push_area("rows", area);
            return Ok(());
        }
        let mut area = Area::new::<i16>(budget, len)?;
        let floats = area.fill(&bounds, 8 * run_len, |run, integers: &mut [i16]| {
            let mut rows = vec![0.0; integers.len()];
            self.convert(run * RUN_ROWS, &mut rows)?;
            let floats = dispatch!(SimdLevel::current().level, _simd => quantise(&rows, self.width, integers));
            Area::copy_of(budget, bytemuck::cast_slice(&floats))
        })?;
        sections.push_area("rows", area);
        floats.into_iter().for_each(|floats| sections.push_area("floats", floats));
        Ok(())
    }
}

/// The sections of a model with the scores of this fastText file, which messages call `name`.
pub fn import(name: &str, bytes: &[u8], budget: &Budget) -> Result<Sections> {
    let file = File::parse(bytes).map_err(|refusal| Error::file(name, refusal))?;
    let growth = file.row_count() * 4 * width_for(file.settings.dim.min(file.labels.len()))
        + file.labels.len() * 4 * file.settings.dim
        + file.settings.bucket as usize / 8;
    if growth > MOST_GROWTH * bytes.len() + LEAST_LIMIT {
        let problem = format!("it would unpack to over {MOST_GROWTH} times its size");
        return Err(Error::file(name, Refusal::Limit(problem)));
    }
    convert(&file, budget).map_err(|error| match error {
        Error::Data(detail) => Error::file(name, Refusal::Damaged(detail)),
        other => other,
    })
}

fn convert(file: &File, budget: &Budget) -> Result<Sections> {
    let (settings, labels) = (file.settings, labels(&file.labels).map_err(Error::Data)?);
    let (loss, dim) = (Loss::new(settings.loss, &labels), settings.dim);
    let mut output = vec![0.0; labels.len() * dim];
    output.chunks_mut(dim).enumerate().for_each(|(label, row)| file.output.read_row(label, row));
    require(all_finite(&output), NOT_FINITE).map_err(Error::Data)?;
    loss.reduce(&mut output, dim);

    // The output layer is linear, so it can be applied to each row now, and not to each mean later.
    let is_folded = width_for(output.len() / dim) <= width_for(dim);
    let width = width_for(dim.min(output.len() / dim));
    let norm = |row: &[f32]| row.iter().map(|weight| weight * weight).sum::<f32>().sqrt();
    let gain = if is_folded { 1.0 } else { output.chunks(dim).map(norm).fold(1.0, f32::max) };
    let step = if width <= LINE { 1.0 } else { LOGIT_STEP / gain };
    let stripes = to_stripes(&output, dim);

    let mut sections = Sections::default();
    let layout = Layout { settings, words: file.word_count as u32, is_folded, step };
    let header = Header::imported(Method::FastText, loss.link(), labels);
    sections.push("header", serde_json::to_vec(&header).expect("the header is plain data"));
    sections.push(SECTION, serde_json::to_vec(&layout).expect("the layout is plain data"));
    sections.push("names", names(file));
    Words::write(file, budget, &mut sections)?;
    Buckets::write(file, &mut sections);
    let fold = is_folded.then_some(Stripes { weights: &stripes, dim });
    InputMatrix { file, fold, width, step }.write(budget, &mut sections)?;
    let output = if is_folded { &[] } else { bytemuck::cast_slice(&stripes) };
    sections.push_area("output", Area::copy_of(budget, output)?);
    Ok(sections)
}
