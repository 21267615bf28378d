//! Made-up fastText models: their files, and their scores by a plain statement of the rules.

use std::collections::{BTreeMap, HashMap};

use crate::common::Random;

pub const HS: i32 = 1;
pub const NS: i32 = 2;
pub const SOFTMAX: i32 = 3;
pub const OVA: i32 = 4;

#[derive(Clone, Copy, Debug)]
pub struct Shape {
    pub version: i32,
    pub dim: usize,
    pub labels: usize,
    pub loss: i32,
    pub word_ngrams: usize,
    pub minn: usize,
    pub maxn: usize,
    pub bucket: usize,
    pub is_pruned: bool,
    pub knows_end: bool,
}

pub struct Plain {
    shape: Shape,
    /// Words, and then labels.
    entries: Vec<(String, u64)>,
    ids: HashMap<String, usize>,
    words: usize,
    kept: Option<BTreeMap<usize, usize>>,
    input: Vec<Vec<f32>>,
    output: Vec<Vec<f32>>,
}

fn hash(text: &str) -> u32 {
    text.bytes()
        .fold(2_166_136_261, |hash, byte| (hash ^ byte as i8 as u32).wrapping_mul(16_777_619))
}

fn sigmoid(x: f64) -> f64 {
    1.0 / (1.0 + (-x).exp())
}

impl Plain {
    pub fn new(shape: Shape, random: &mut Random) -> Self {
        let mut entries: Vec<_> = (0..60).map(|n| (format!("w{n}"), 100 - n)).collect();
        entries
            .extend(["Слово1,", "<", "a-word-of-more-than-sixteen-bytes"].map(|it| (it.into(), 9)));
        entries.extend(shape.knows_end.then(|| ("</s>".into(), 500)));
        let words = entries.len();
        // Many counts are equal, so the order of ties shows in the tree. One label has no prefix.
        let label = |n: usize| if n == 1 { "c1".into() } else { format!("__label__c{n}") };
        entries.extend((0..shape.labels).map(|n| (label(n), 1 + (shape.labels - n) as u64 / 3)));
        let kept = shape.is_pruned.then(|| {
            let mut buckets: Vec<usize> = (0..shape.bucket).collect();
            random.shuffle(&mut buckets);
            buckets[..shape.bucket / 3].iter().copied().zip(0..).collect::<BTreeMap<_, _>>()
        });
        let rows = words + kept.as_ref().map_or(shape.bucket, BTreeMap::len);
        let mut matrix = |rows: usize, scale: f32, rare_scale: f32| -> Vec<Vec<f32>> {
            let mut row = |_| {
                let scale = if random.below(20) == 0 { rare_scale } else { scale };
                (0..shape.dim).map(|_| scale * (random.below(2001) as f32 / 1000.0 - 1.0)).collect()
            };
            (0..rows).map(&mut row).collect()
        };
        // A few rows are too large to be stored as 16-bit integers.
        let scale = 4.0 / (shape.dim as f32).sqrt();
        let (input, output) = (matrix(rows, 2.0, 60.0), matrix(shape.labels, scale, scale));
        let ids = entries.iter().map(|entry| entry.0.clone()).zip(0..).collect();
        Self { shape, entries, ids, words, kept, input, output }
    }

    pub fn file(&self) -> Vec<u8> {
        let Shape { version, dim, labels, loss, word_ngrams, minn, maxn, bucket, .. } = self.shape;
        let (mut file, loss) = (Vec::new(), loss as usize);
        let start = [
            793_712_314,
            version as usize,
            dim,
            5,
            5,
            1,
            5,
            word_ngrams,
            loss,
            3,
            bucket,
            minn,
            maxn,
            100,
        ];
        file.extend(start.map(|it| (it as i32).to_le_bytes()).as_flattened());
        file.extend(1e-4_f64.to_le_bytes());
        file.extend(
            [self.entries.len(), self.words, labels]
                .map(|it| (it as i32).to_le_bytes())
                .as_flattened(),
        );
        let kept = self.kept.as_ref().map_or(-1, |kept| kept.len() as i64);
        file.extend([9999, kept].map(i64::to_le_bytes).as_flattened());
        for (id, (text, count)) in self.entries.iter().enumerate() {
            file.extend(
                [text.as_bytes(), &[0], &count.to_le_bytes(), &[u8::from(id >= self.words)]]
                    .concat(),
            );
        }
        for (&bucket, &row) in self.kept.iter().flatten().rev() {
            file.extend([bucket, row].map(|it| (it as i32).to_le_bytes()).as_flattened());
        }
        for matrix in [&self.input, &self.output] {
            file.push(0);
            file.extend([matrix.len(), dim].map(|it| (it as i64).to_le_bytes()).as_flattened());
            file.extend(matrix.iter().flatten().flat_map(|value| value.to_le_bytes()));
        }
        file
    }

    fn rows(&self, text: &str) -> Vec<usize> {
        let Shape { version, minn, maxn, word_ngrams, .. } = self.shape;
        let (mut rows, mut buckets, mut hashes) = (Vec::new(), Vec::new(), Vec::new());
        let tokens = text.split([' ', '\t', '\r', '\n', '\x0B', '\x0C', '\0']);
        for token in
            tokens.filter(|it| !it.is_empty()).take_while(|&it| it != "</s>").chain(["</s>"])
        {
            match self.ids.get(token) {
                Some(&id) if id < self.words => rows.push(id),
                None if !token.starts_with("__label__") => {}
                _ => continue,
            }
            hashes.push(hash(token) as i32 as u64);
            let characters: Vec<char> = format!("<{token}>").chars().collect();
            for len in (minn.max(1)..=maxn).filter(|_| version == 12 && token != "</s>") {
                let within =
                    if len == 1 { &characters[1..characters.len() - 1] } else { &characters };
                buckets
                    .extend(within.windows(len).map(|it| u64::from(hash(&String::from_iter(it)))));
            }
        }
        for ngram in (2..=word_ngrams).flat_map(|len| hashes.windows(len)) {
            buckets.extend(
                ngram
                    .iter()
                    .copied()
                    .reduce(|all, next| all.wrapping_mul(116_049_371).wrapping_add(next)),
            );
        }
        for bucket in buckets.into_iter().map(|hash| hash as usize % self.shape.bucket) {
            let row = self.kept.as_ref().map_or(Some(bucket), |kept| kept.get(&bucket).copied());
            rows.extend(row.map(|row| self.words + row));
        }
        rows
    }

    /// Each label's probability, unless the text has no row.
    pub fn probabilities(&self, text: &str) -> Option<Vec<f64>> {
        let rows = Some(self.rows(text)).filter(|rows| !rows.is_empty())?;
        let mean = |at: usize| {
            rows.iter().map(|&row| f64::from(self.input[row][at])).sum::<f64>() / rows.len() as f64
        };
        let hidden: Vec<f64> = (0..self.shape.dim).map(mean).collect();
        let dot =
            |weights: &Vec<f32>| weights.iter().zip(&hidden).map(|(&a, b)| f64::from(a) * b).sum();
        let scores: Vec<f64> = self.output.iter().map(dot).collect();
        let share = |own: &f64| 1.0 / scores.iter().map(|other| (other - own).exp()).sum::<f64>();
        Some(match self.shape.loss {
            SOFTMAX => scores.iter().map(share).collect(),
            HS => self.down_the_tree(&scores),
            _ => scores.iter().map(|score| sigmoid((score * 32.0).floor() / 32.0)).collect(),
        })
    }

    /// Joins the two rarest groups of labels again and again. In a tie, a joined group goes before
    /// a label, an earlier group before a later one, and a later label before an earlier one.
    fn down_the_tree(&self, scores: &[f64]) -> Vec<f64> {
        let counts = self.entries[self.words..].iter().map(|entry| entry.1);
        let mut groups: Vec<_> =
            counts.zip(0..).map(|(count, n)| (count, 10_000 - n, vec![n])).collect();
        let mut probabilities = vec![1.0; groups.len()];
        for (node, score) in scores.iter().enumerate().take(groups.len() - 1) {
            groups.sort();
            let (left, right) = (groups.remove(0), groups.remove(0));
            left.2.iter().for_each(|&label| probabilities[label] *= sigmoid(-score));
            right.2.iter().for_each(|&label| probabilities[label] *= sigmoid(*score));
            groups.push((left.0 + right.0, node, [left.2, right.2].concat()));
        }
        probabilities
    }
}
