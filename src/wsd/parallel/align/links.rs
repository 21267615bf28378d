//! Links between tokens, and the Pharaoh format that aligners share: `0-0 1-2` on a line.

use std::fmt::Write;

use bytemuck::{Pod, Zeroable};

use crate::error::excerpt;
use crate::vector::slices::Lists;
use crate::wsd::parallel::bitext::{Bitext, Splitter, Splitting, Spool, is_usable};
use crate::wsd::parallel::lines::Lines;
use crate::{Input, Output, Result, RunOptions};

/// Two tokens that may translate each other, by their places from 0.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
pub struct Link {
    pub source: u16,
    pub target: u16,
    /// The probability, in units of one over `UNIT`.
    pub weight: u16,
}

impl Link {
    pub const UNIT: f32 = 4096.0;

    pub fn new([source, target]: [usize; 2], probability: f32) -> Self {
        Self {
            source: source as u16,
            target: target as u16,
            weight: (probability * Self::UNIT) as u16,
        }
    }

    pub fn places(self) -> [usize; 2] {
        [self.source.into(), self.target.into()]
    }

    /// Whether the geometric mean of the two directions' probabilities is a half or more.
    pub fn is_likely(&self) -> bool {
        f32::from(self.weight) >= Self::UNIT / 4.0
    }
}

/// The links of every sentence pair of a [`Bitext`].
pub struct Links {
    spool: Spool<Link>,
    blocks: usize,
    /// What they count on each side.
    pub(in crate::wsd::parallel) splitting: [Splitting; 2],
}

impl Links {
    pub(super) fn learnt(spool: Spool<Link>, bitext: &Bitext) -> Self {
        let splitting = bitext.sides.each_ref().map(|side| side.splitting);
        Self { spool, blocks: bitext.blocks(), splitting }
    }

    /// Reads and checks any aligner's links for a text.
    ///
    /// Other aligners count the words between spaces. Where the text was read as
    /// [`Splitting::Tokens`], the links count those instead if most lines that tell the two apart
    /// have a link past their last word.
    pub fn read(input: &Input, bitext: &Bitext, run: &RunOptions) -> Result<Self> {
        let mut lines = Lines::open(input, run)?;
        let mut links = Self::learnt(Spool::new()?, bitext);
        let mut readings = [[Splitting::Spaces; 2], links.splitting].map(Reading::new);
        let (mut splitter, mut telling) = (Splitter::default(), 0);
        let unequal = |lines: &Lines, what: &str| {
            let pairs = bitext.pairs();
            lines.error(format!(
                "{what}, and there are {pairs} sentence pairs. Give a line for each"
            ))
        };
        for block in 0..bitext.blocks() {
            let (words, text) = (bitext.words(block)?, bitext.text(block)?);
            let mut found = Lists::default();
            for (words, text) in words.pairs().zip(text.texts()) {
                if !lines.advance()? {
                    return Err(unequal(&lines, "the links end here"));
                }
                let mut line = parse_line(&lines)?;
                // A sentence that is too long has not been kept, so its links cannot be checked.
                if !is_usable(words) && words.iter().all(|words| !words.is_empty()) {
                    line.clear();
                }
                let spaced = text.map(|text| splitter.split(text, Splitting::Spaces).len());
                let lengths = [spaced, words.map(<[u32]>::len)];
                telling += u64::from(lengths[0] != lengths[1] && !line.is_empty());
                for (reading, lengths) in readings.iter_mut().zip(lengths) {
                    reading.check(lines.number(), &line, lengths);
                }
                // Places that do not fit 16 bits are out of range, and fail the whole file below.
                found.items.extend(line.into_iter().map(|places| Link::new(places, 1.0)));
                found.close();
            }
            links.spool.put(block, &found)?;
        }
        while lines.advance()? {
            if !lines.text()?.is_empty() {
                return Err(unequal(&lines, "the links go on"));
            }
        }
        let [spaces, tokens] = readings;
        let reading = if 2 * spaces.misfits > telling { tokens } else { spaces };
        match reading.first_misfit {
            Some((line, problem)) => Err(lines.error_at(line, problem)),
            None => {
                links.splitting = reading.splitting;
                Ok(links)
            }
        }
    }

    /// The likely links of every pair in a block.
    pub(in crate::wsd::parallel) fn block(&self, block: usize) -> Result<Lists<Link>> {
        let mut likely = Lists::default();
        for links in self.spool.get(block)?.iter() {
            likely.items.extend(links.iter().filter(|link| link.is_likely()));
            likely.close();
        }
        Ok(likely)
    }

    /// Writes a line for each sentence pair, and returns the number of links.
    pub fn write(&self, mut output: Output) -> Result<u64> {
        let mut count = 0;
        for block in 0..self.blocks {
            let (block, mut out) = (self.block(block)?, String::new());
            for links in block.iter() {
                for (at, Link { source, target, .. }) in links.iter().enumerate() {
                    let _ = write!(out, "{}{source}-{target}", if at == 0 { "" } else { " " });
                }
                out.push('\n');
            }
            count += block.items.len() as u64;
            output.push(out)?;
        }
        output.finish().map(|()| count)
    }
}

fn parse_line(lines: &Lines) -> Result<Vec<[usize; 2]>> {
    let parse = |text: &str| {
        let places =
            text.split_once('-').and_then(|(i, j)| Some([i.parse().ok()?, j.parse().ok()?]));
        places.ok_or_else(|| lines.error(format!("{} is not a link such as 0-1", excerpt(text))))
    };
    let mut links = lines.text()?.split_whitespace().map(parse).collect::<Result<Vec<_>>>()?;
    links.sort_unstable();
    links.dedup();
    Ok(links)
}

/// How well a file's links fit one way of counting tokens.
struct Reading {
    splitting: [Splitting; 2],
    misfits: u64,
    first_misfit: Option<(u64, String)>,
}

impl Reading {
    fn new(splitting: [Splitting; 2]) -> Self {
        Self { splitting, misfits: 0, first_misfit: None }
    }

    fn check(&mut self, line: u64, links: &[[usize; 2]], [sources, targets]: [usize; 2]) {
        if let Some([source, target]) = links.iter().find(|it| it[0] >= sources || it[1] >= targets)
        {
            self.misfits += 1;
            self.first_misfit.get_or_insert_with(|| {
                let problem = format!(
                    "the link {source}-{target} is out of range: the sentences have {sources} and \
                     {targets} tokens. Links count from 0, with the source first"
                );
                (line, problem)
            });
        }
    }
}
