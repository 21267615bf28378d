//! Roaring bitmaps in the portable format, whose set bits are feature numbers.

use roaring::RoaringBitmap;

use super::memory::{Column, Columns};
use crate::Fault;
use crate::record::MAX_RECORD_BYTES;

/// Passes on each set bit under the name that LIBSVM's index of that number has.
pub fn each_feature(mut bytes: &[u8], each: &mut dyn FnMut(&str)) -> Result<(), Fault> {
    let bitmap = RoaringBitmap::deserialize_from(&mut bytes).ok().filter(|_| bytes.is_empty());
    let bitmap = bitmap.ok_or_else(|| {
        Fault::Malformed("the value is not a 32-bit roaring bitmap in the portable format".into())
    })?;
    // A few bytes of runs can stand for billions of bits, and each name takes two bytes or more.
    if bitmap.len() > MAX_RECORD_BYTES as u64 / 2 {
        return Err(Fault::TooLong);
    }
    let mut digits = [0; 10];
    for mut bit in &bitmap {
        let mut start = digits.len();
        while bit > 0 || start == digits.len() {
            start -= 1;
            (digits[start], bit) = (b'0' + (bit % 10) as u8, bit / 10);
        }
        each(str::from_utf8(&digits[start..]).expect("digits are ASCII"));
    }
    Ok(())
}

struct Bitmaps<B>(Vec<Option<B>>);

impl<B: AsRef<[u8]> + Send + Sync> Column for Bitmaps<B> {
    fn rows(&self) -> usize {
        self.0.len()
    }

    fn each(&self, row: usize, each: &mut dyn FnMut(&str)) -> Result<(), Fault> {
        self.0[row].as_ref().map_or(Ok(()), |bytes| each_feature(bytes.as_ref(), each))
    }
}

impl Columns {
    /// Records that are roaring bitmaps in the portable format. A set bit is the feature that has
    /// that index in LIBSVM's format, and `None` has no features.
    pub fn bitmaps(bitmaps: Vec<Option<impl AsRef<[u8]> + Send + Sync + 'static>>) -> Self {
        Self::sparse(Bitmaps(bitmaps))
    }
}
