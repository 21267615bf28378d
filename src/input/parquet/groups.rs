//! Row groups in order, with the chunks that a job needs fetched ahead of it.

use std::io;
use std::sync::Arc;

use super::footer::{Chunk, Footer};
use super::ids::row_group;
use super::pages::{Pages, pages};
use super::thrift::Struct;
use crate::input::columnar::Bounded;

/// A chunk up to this size is fetched whole, until its row group holds `HELD_BYTES`. Others are
/// streamed when their turn comes.
const SMALL_BYTES: u64 = 8 << 20;
const HELD_BYTES: u64 = 32 << 20;

/// Two chunks this close are fetched in one request.
const GAP_BYTES: u64 = 16 << 10;

/// No more row groups are started while this many bytes wait for the decoder.
const AHEAD_BYTES: u64 = 96 << 20;

/// Which leaves a job needs, each list in order.
pub struct Plan {
    pub decoded: Vec<usize>,
    /// Those, and any that are copied as they lie.
    pub fetched: Vec<usize>,
    /// Those that may be worth decompressing on several threads.
    pub text: Vec<usize>,
    /// Those whose dictionaries go with their values.
    pub categorical: Vec<usize>,
}

pub struct Group {
    /// Thrift's `RowGroup`.
    pub metadata: Struct,
    pub rows: u64,
    /// One for each fetched leaf.
    pub chunks: Vec<Chunk>,
}

impl Plan {
    pub fn chunk<'a>(&self, group: &'a Group, leaf: usize) -> &'a Chunk {
        &group.chunks[self.fetched.binary_search(&leaf).expect("decoded leaves are fetched")]
    }
}

/// The chunks to fetch whole, in the order in which they lie.
fn small_chunks(chunks: &[Chunk]) -> Vec<usize> {
    let mut total = 0;
    let is_small = |&at: &usize| {
        let len = chunks[at].stored_len();
        let fits = len <= SMALL_BYTES && total + len <= HELD_BYTES;
        total += if fits { len } else { 0 };
        fits
    };
    let mut small: Vec<_> = (0..chunks.len()).filter(is_small).collect();
    small.sort_by_key(|&at| chunks[at].range.start);
    small
}

fn fetch(chunks: &mut [Chunk], small: &[usize]) -> io::Result<()> {
    let ranges: Vec<_> = small.iter().map(|&at| (at, chunks[at].range.clone())).collect();
    for near in ranges.chunk_by(|(_, a), (_, b)| (a.end..=a.end + GAP_BYTES).contains(&b.start)) {
        let (start, end) = (near[0].1.start, near[near.len() - 1].1.end);
        let bytes = chunks[near[0].0].source.read(start..end)?;
        for (at, range) in near {
            let within = (range.start - start) as usize..(range.end - start) as usize;
            chunks[*at].held = Some(bytes.slice(within));
        }
    }
    Ok(())
}

/// A row group, and the pages of each decoded leaf.
pub type OpenGroup = (Group, Vec<Pages>);

pub struct Groups {
    footer: Arc<Footer>,
    plan: Arc<Plan>,
    threads: usize,
    next: usize,
    ahead: Bounded<io::Result<OpenGroup>>,
}

impl Groups {
    pub fn new(footer: Arc<Footer>, plan: Arc<Plan>, threads: usize) -> Self {
        let ahead = Bounded::new(footer.source.threads_to_fetch(threads), AHEAD_BYTES);
        Self { footer, plan, threads, next: 0, ahead }
    }

    /// Starts to fetch a row group.
    fn start(&mut self, metadata: Struct) -> io::Result<()> {
        let (footer, plan, threads) = (self.footer.clone(), self.plan.clone(), self.threads);
        let chunks = footer.chunks(&metadata, plan.fetched.iter().copied())?;
        let mut group = Group { rows: metadata.size(row_group::NUM_ROWS)?, metadata, chunks };
        let small = small_chunks(&group.chunks);
        let held: u64 = small.iter().map(|&at| group.chunks[at].stored_len()).sum();
        let sizes = plan.decoded.iter().map(|&leaf| plan.chunk(&group, leaf).uncompressed_len());
        // Small row groups are decompressed side by side, and large ones page beside page.
        let eager = Some(sizes.fold(0, u64::saturating_add))
            .filter(|&size| threads > 1 && size <= 2 * SMALL_BYTES);
        self.ahead.push(held + eager.unwrap_or(0), move || {
            fetch(&mut group.chunks, &small)?;
            let mut room = eager.unwrap_or(0);
            let open = |&leaf: &usize| -> io::Result<Pages> {
                let chunk = plan.chunk(&group, leaf);
                let is_parallel = eager.is_none() && plan.text.contains(&leaf);
                let descriptor = footer.schema.leaves[leaf].descriptor.clone();
                let mut rest = pages(chunk, descriptor, if is_parallel { threads } else { 1 })?;
                let mut first = Vec::new();
                while room > 0
                    && let Some(page) = rest.next().transpose()?
                {
                    room = room.saturating_sub(page.buffer().len() as u64);
                    first.push(Ok(page));
                }
                Ok(Box::new(first.into_iter().chain(rest)))
            };
            let pages = plan.decoded.iter().map(open).collect::<io::Result<_>>()?;
            Ok((group, pages))
        });
        Ok(())
    }
}

impl Iterator for Groups {
    type Item = io::Result<OpenGroup>;

    fn next(&mut self) -> Option<Self::Item> {
        while self.ahead.has_room()
            && let Some(metadata) = self.footer.groups.get(self.next).map(|group| group.fields())
        {
            self.next += 1;
            // The chunks of an empty row group have no pages, and often no offsets.
            if metadata.int(row_group::NUM_ROWS) != Some(0)
                && let Err(error) = self.start(metadata)
            {
                self.ahead.push(0, || Err(error));
            }
        }
        self.ahead.pop()
    }
}
