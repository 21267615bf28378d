//! A checksum of some training records, by which a model can tell them from any others. It leaves
//! out their labels, so that they are still recognised when some have been corrected.

use super::Counts;
use crate::Result;
use crate::features::hash::scramble;
use crate::model::counts::row_records;

impl Counts {
    /// Of the tokens, and of how many records have each. The first leaves those numbers out.
    fn fingerprints(&self) -> Result<[u64; 2]> {
        let add = |[a, b]: [u64; 2], [c, d]: [u64; 2]| [a.wrapping_add(c), b.wrapping_add(d)];
        let sums = self.budget.map_pieces(self.blocks(0), |_, block| {
            let tokens = block.keys.iter().zip(block.rows.iter());
            let hashes =
                tokens.map(|(&key, row)| [scramble(key, 0), scramble(key, row_records(row))]);
            Ok(hashes.fold([0; 2], add))
        })?;
        Ok(sums.into_iter().fold([0; 2], add))
    }

    /// Weights are left out, since the same records may be given again without them.
    pub(crate) fn fingerprint(&self) -> Result<u64> {
        let has_weights = self.weight() != self.records() as f64;
        Ok(self.fingerprints()?[usize::from(!has_weights)])
    }

    pub(crate) fn has_fingerprint(&self, fingerprint: u64) -> Result<bool> {
        Ok(self.fingerprints()?.contains(&fingerprint))
    }
}
