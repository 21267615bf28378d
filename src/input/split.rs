//! Cuts a chunk into smaller ones, for jobs that write far more for a record than they read.

use bytes::Bytes;

use super::chunks::Part;
use super::parser::Parser;

/// Where newlines do not tell records apart, a record is taken to have at least this many bytes.
const LEAST_RECORD_BYTES: usize = 4;

/// How many bytes at the front are about `most` whole records, and at least one.
fn front_len(bytes: &Bytes, parser: &dyn Parser, most: usize) -> usize {
    let Some(framing) = parser.framing() else {
        return memchr::memchr_iter(b'\n', bytes).nth(most - 1).map_or(bytes.len(), |at| at + 1);
    };
    let doubling = std::iter::successors(Some(most * LEAST_RECORD_BYTES), |len| Some(2 * len));
    let mut lens = doubling.take_while(|&len| len < bytes.len());
    lens.find_map(|len| Some(framing.whole_len(&bytes[..len])).filter(|&whole| whole > 0))
        .unwrap_or(bytes.len())
}

/// Takes about `most` records from the front of a part, unless it has no more than those.
pub fn take_front(part: &mut Part, parser: Option<&dyn Parser>, most: usize) -> Option<Part> {
    match (part, parser) {
        (Part::Records(bytes), Some(parser)) => {
            let len = front_len(bytes, parser, most);
            (len < bytes.len()).then(|| Part::Records(bytes.split_to(len)))
        }
        #[cfg(feature = "parquet")]
        (Part::Rows(rows), _) => (rows.len() > most).then(|| Part::Rows(rows.split_to(most))),
        _ => None,
    }
}
