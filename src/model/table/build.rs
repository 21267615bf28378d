//! Fills a lookup table, run by run, so that it need not fit in memory.

use super::{Bucket, MISS, NO_ROW, SPILLED, filter_bit, home};
use crate::Result;
use crate::model::weights::Features;
use crate::spill::{Area, Budget, working_bytes};

const FEATURES_PER_BUCKET: usize = 4;
/// The same where size matters more than speed.
const FEATURES_PER_COMPACT_BUCKET: usize = 6;

impl Bucket {
    fn put(&mut self, lane: usize, key: u64, row: u32) {
        (self.fingerprints[lane], self.rows[lane]) = (key as u32, row);
    }
}

/// Puts a feature in the first bucket that has room, and marks those that it passes.
fn place<'a>(buckets: impl Iterator<Item = &'a mut Bucket>, key: u64, row: u32) -> bool {
    for bucket in buckets {
        if let Some(lane) = bucket.rows[..MISS].iter().position(|&row| row == NO_ROW) {
            bucket.put(lane, key, row);
            return true;
        }
        bucket.rows[MISS] = SPILLED;
        bucket.fingerprints[MISS] |= filter_bit(key);
    }
    false
}

/// Builds a table. `stored` gives each row number its stored form.
pub fn build(
    budget: &Budget,
    features: &Features,
    stored: &[u32],
    is_compact: bool,
) -> Result<Area> {
    let runs = &features.runs;
    let len = features.len
        / if is_compact { FEATURES_PER_COMPACT_BUCKET } else { FEATURES_PER_BUCKET }
        + 1;
    let mut area = Area::new::<Bucket>(budget, len)?;
    let starts: Vec<usize> = (0..=runs.len()).map(|run| run * len / runs.len()).collect();
    let left_over = area.fill(&starts, working_bytes(runs), |run, buckets: &mut [Bucket]| {
        let (features, mut moved) = (runs[run].get()?, Vec::new());
        let home = |key| home(key, len) - starts[run];
        // Keys rise, so the features of a bucket come together.
        let (mut last, mut lane, mut held) = (0, 0, [(0, 0); MISS]);
        for (&key, &number) in features.keys.iter().zip(&features.rows) {
            let at = home(key);
            lane = std::hint::select_unpredictable(std::mem::replace(&mut last, at) == at, lane, 0);
            let Some(bucket) = buckets.get_mut(at) else {
                moved.push((number, key));
                continue;
            };
            let mut into = lane;
            if lane == MISS {
                // The least used feature moves on, so that spills are seldom looked up.
                into = (0..MISS).max_by_key(|&lane| held[lane]).unwrap_or(0);
                moved.push(held[into].max((number, key)));
                if held[into] < (number, key) {
                    continue;
                }
            }
            held[into] = (number, key);
            bucket.put(into, key, stored[number as usize]);
            lane = (lane + 1).min(MISS);
        }
        moved.retain(|&(number, key)| {
            !place(buckets[home(key)..].iter_mut(), key, stored[number as usize])
        });
        Ok(moved)
    })?;
    for (number, key) in left_over.into_iter().flatten() {
        let (before, from_home) = area.items::<Bucket>().split_at_mut(home(key, len));
        place(from_home.iter_mut().chain(before), key, stored[number as usize]);
    }
    Ok(area)
}
