//! Reads fastText's `.bin` and `.ftz` files where they lie. They have no checksum, so every size and
//! index is checked.

use bytemuck::{Pod, pod_read_unaligned};

use super::settings::{FastTextLoss, FastTextSettings};
use crate::container::require;
use crate::model::counts::MAX_LABELS;

pub const MAGIC: [u8; 4] = 793_712_314_i32.to_le_bytes();

/// In each part of a product quantiser.
const CENTROIDS: usize = 256;
/// A dictionary entry has a NUL, a count and a type after its text.
const SHORTEST_ENTRY: usize = 10;

/// Why a file cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error("the fastText model is damaged: {0}. Copy it again")]
    Damaged(String),
    #[error("the fastText model has file version {0}, and sbfc reads versions 11 and 12")]
    Version(i32),
    #[error(
        "this fastText model holds word vectors (cbow or skipgram), and has no labels to predict. Use a model from `fasttext supervised`"
    )]
    WordVectors,
    #[error("the fastText model is past a limit, or is damaged: {0}")]
    Limit(String),
}

impl From<String> for Refusal {
    fn from(detail: String) -> Self {
        Self::Damaged(detail)
    }
}

/// A word or a label, and how often it was in the training text.
#[derive(Clone, Copy)]
pub struct Entry<'a> {
    pub text: &'a [u8],
    pub count: u64,
}

pub struct File<'a> {
    pub settings: FastTextSettings,
    pub word_count: usize,
    words: &'a [u8],
    pub labels: Vec<Entry<'a>>,
    /// If it was pruned: the buckets that it kept, in order, each with its row among them.
    pub kept: Option<Vec<[u32; 2]>>,
    pub input: Matrix<'a>,
    pub output: Matrix<'a>,
}

pub enum Matrix<'a> {
    Dense(&'a [u8]),
    Quantised { vectors: Quantised<'a>, norms: Option<Quantised<'a>> },
}

/// Rows that are cut into parts, each stored as the number of a centroid.
pub struct Quantised<'a> {
    codes: &'a [u8],
    part_width: usize,
    centroids: Vec<f32>,
}

fn floats(bytes: &[u8]) -> impl Iterator<Item = f32> {
    bytes.as_chunks().0.iter().map(|&float| f32::from_le_bytes(float))
}

impl Quantised<'_> {
    fn decode(&self, row: usize, values: &mut [f32]) {
        let codes = &self.codes[row * values.len().div_ceil(self.part_width)..];
        let tables = self.centroids.chunks(CENTROIDS * self.part_width);
        for ((part, table), &code) in values.chunks_mut(self.part_width).zip(tables).zip(codes) {
            let centroid = &table[usize::from(code) * part.len()..];
            part.iter_mut().zip(centroid).for_each(|(value, &stored)| *value = stored);
        }
    }
}

impl Matrix<'_> {
    /// Fills `values`, which is as long as a row.
    pub fn read_row(&self, row: usize, values: &mut [f32]) {
        match self {
            Self::Dense(bytes) => {
                let stored = floats(&bytes[row * size_of_val(values)..]);
                values.iter_mut().zip(stored).for_each(|(value, stored)| *value = stored);
            }
            Self::Quantised { vectors, norms } => {
                vectors.decode(row, values);
                if let Some(norms) = norms {
                    let mut norm = [0.0];
                    norms.decode(row, &mut norm);
                    values.iter_mut().for_each(|value| *value *= norm[0]);
                }
            }
        }
    }
}

struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn take(&mut self, items: usize, item_bytes: usize) -> Result<&'a [u8], String> {
        let bytes = items.checked_mul(item_bytes).and_then(|len| self.0.split_off(..len));
        bytes.ok_or_else(|| "it is cut short, or states a size that it cannot hold".into())
    }

    fn read<T: Pod>(&mut self) -> Result<T, String> {
        self.take(1, size_of::<T>()).map(pod_read_unaligned)
    }

    fn size<T: Pod + TryInto<usize>>(&mut self) -> Result<usize, String> {
        self.read::<T>()?.try_into().map_err(|_| "it states a negative size".into())
    }

    fn flag(&mut self) -> Result<bool, String> {
        let byte: u8 = self.read()?;
        require(byte <= 1, "a flag is neither 0 nor 1").map(|()| byte == 1)
    }

    fn settings(&mut self) -> Result<FastTextSettings, Refusal> {
        let [_magic, version] = self.read::<[i32; 2]>()?;
        if !(11..=12).contains(&version) {
            return Err(Refusal::Version(version));
        }
        let [dim, _, _, _, _, word_ngrams, loss, model, bucket, minn, maxn, _] =
            self.read::<[u32; 12]>()?;
        let _sampling_threshold: f64 = self.read()?;
        if let 1 | 2 = model {
            return Err(Refusal::WordVectors);
        }
        require(model == 3, "its kind of model is unknown")?;
        let losses = [FastTextLoss::Hs, FastTextLoss::Ns, FastTextLoss::Softmax, FastTextLoss::Ova];
        let loss = losses.get(loss.wrapping_sub(1) as usize);
        let settings = FastTextSettings {
            dim: dim as usize,
            loss: *loss.ok_or_else(|| "its loss is unknown".to_owned())?,
            word_ngrams: word_ngrams as usize,
            minn: minn as usize,
            // Classifiers had no character n-grams before version 12, whatever their options say.
            maxn: if version == 11 { 0 } else { maxn as usize },
            bucket,
        };
        settings.check().map(|()| settings).map_err(Refusal::Limit)
    }

    fn entry(&mut self, is_label: bool) -> Result<Entry<'a>, String> {
        let len = memchr::memchr(0, self.0).unwrap_or(self.0.len());
        let (text, _nul) = (self.take(len, 1)?, self.read::<u8>()?);
        let count = self.size::<i64>()? as u64;
        require(self.flag()? == is_label, "its dictionary mixes words and labels")?;
        Ok(Entry { text, count })
    }

    fn kept_buckets(&mut self, count: usize, buckets: u32) -> Result<Vec<[u32; 2]>, String> {
        let pairs = self.take(count, 8)?.chunks(8).map(pod_read_unaligned);
        let mut kept: Vec<[u32; 2]> = pairs.collect();
        kept.sort_unstable();
        let is_sound = kept.iter().all(|&[bucket, row]| bucket < buckets && (row as usize) < count)
            && kept.is_sorted_by(|a, b| a[0] < b[0]);
        require(is_sound, "its list of kept buckets is wrong").map(|()| kept)
    }

    fn quantiser(
        &mut self,
        codes: &'a [u8],
        [rows, dim]: [usize; 2],
    ) -> Result<Quantised<'a>, String> {
        let [own_dim, parts, part_width, last_width] =
            self.read::<[u32; 4]>()?.map(|it| it as usize);
        let is_sound = own_dim == dim
            && (1..=part_width).contains(&last_width)
            && parts.checked_sub(1).map(|whole| whole * part_width + last_width) == Some(dim)
            && rows.checked_mul(parts) == Some(codes.len());
        require(is_sound, "a quantiser does not fit its matrix")?;
        Ok(Quantised {
            codes,
            part_width,
            centroids: floats(self.take(dim * CENTROIDS, 4)?).collect(),
        })
    }

    fn matrix(
        &mut self,
        is_quantised: bool,
        [rows, dim]: [usize; 2],
    ) -> Result<Matrix<'a>, String> {
        let has_norms = is_quantised && self.flag()?;
        let shape = [self.size::<i64>()?, self.size::<i64>()?];
        require(shape == [rows, dim], "a matrix does not fit its dictionary and options")?;
        if !is_quantised {
            return self.take(rows, 4 * dim).map(Matrix::Dense);
        }
        let len = self.size::<i32>()?;
        let vectors = self.take(len, 1).and_then(|codes| self.quantiser(codes, shape))?;
        let norms = || self.take(rows, 1).and_then(|codes| self.quantiser(codes, [rows, 1]));
        Ok(Matrix::Quantised { vectors, norms: has_norms.then(norms).transpose()? })
    }
}

impl<'a> File<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Self, Refusal> {
        let mut reader = Reader(bytes);
        let settings = reader.settings()?;
        let [size, word_count, label_count] =
            [reader.size::<i32>()?, reader.size::<i32>()?, reader.size::<i32>()?];
        let [_tokens, kept_count] = reader.read::<[i64; 2]>()?;
        require(size == word_count + label_count, "its words and labels do not add up")?;
        require(label_count > 0, "it has no labels")?;
        Reader(reader.0).take(size, SHORTEST_ENTRY)?;
        if label_count > MAX_LABELS {
            let problem = format!("it has {label_count} labels, and sbfc takes {MAX_LABELS}");
            return Err(Refusal::Limit(problem));
        }

        let words = reader.0;
        (0..word_count).try_for_each(|_| reader.entry(false).map(drop))?;
        let labels = (0..label_count).map(|_| reader.entry(true)).collect::<Result<_, _>>()?;
        let kept = usize::try_from(kept_count).ok();
        let kept = kept.map(|count| reader.kept_buckets(count, settings.bucket)).transpose()?;

        let rows = word_count + kept.as_ref().map_or(settings.bucket as usize, Vec::len);
        let is_quantised = reader.flag()?;
        let input = reader.matrix(is_quantised, [rows, settings.dim])?;
        let is_quantised = reader.read::<u8>()? != 0 && is_quantised;
        let output = reader.matrix(is_quantised, [label_count, settings.dim])?;
        Ok(Self { settings, word_count, words, labels, kept, input, output })
    }

    /// Word `n` has row `n` of the input matrix.
    pub fn words(&self) -> impl Iterator<Item = Entry<'a>> {
        let mut reader = Reader(self.words);
        (0..self.word_count).map(move |_| reader.entry(false).expect("the words were checked"))
    }

    /// The rows of the input matrix: the words', and then the buckets'.
    pub fn row_count(&self) -> usize {
        self.word_count + self.kept.as_ref().map_or(self.settings.bucket as usize, Vec::len)
    }

    /// Reads a row of the input matrix, as if the kept buckets were stored in order.
    pub fn read_input_row(&self, row: usize, values: &mut [f32]) {
        let stored = match (&self.kept, row.checked_sub(self.word_count)) {
            (Some(kept), Some(rank)) => self.word_count + kept[rank][1] as usize,
            _ => row,
        };
        self.input.read_row(stored, values);
    }
}
