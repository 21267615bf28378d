//! Reduces a URL to two tokens, its scheme and its host.
//!
//! The words of a path would otherwise outvote the sentence around them. A record that is only a
//! URL has no such sentence, and keeps all of its tokens.

use std::ops::Range;

use memchr::memchr;

use super::blocks::{BLOCK, Shape, blank, join};
use crate::vector::slices::range_of;

/// A host with one of these ends, or that starts with `www.`, needs no scheme before it.
const DOMAINS: [&[u8]; 5] = [b".com", b".org", b".net", b".edu", b".gov"];

fn is_in_host(byte: &u8) -> bool {
    matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'.' | b'-')
}

fn is_in_url(byte: &u8) -> bool {
    byte.is_ascii_graphic() && !b"\"'<>)]|\\".contains(byte)
}

struct Url {
    whole: Range<usize>,
    /// What stands between the scheme and the host, such as `://www.`.
    gap: Range<usize>,
    host_end: usize,
}

/// The URL whose host starts or ends at this slash.
fn url_at(text: &[u8], slash: usize) -> Option<Url> {
    let back = |end: usize, test: fn(&u8) -> bool| {
        end - text[..end].iter().rev().take_while(|&byte| test(byte)).count()
    };
    let forth = |start: usize, test: fn(&u8) -> bool| {
        start + text[start..].iter().take_while(|&byte| test(byte)).count()
    };
    let (start, gap_start, host) = if text[..slash].ends_with(b":/") {
        (back(slash - 2, u8::is_ascii_lowercase), slash - 2, slash + 1)
    } else {
        let start = back(slash, is_in_host);
        let host = &text[start..slash];
        let is_host = host.starts_with(b"www.") || DOMAINS.iter().any(|end| host.ends_with(end));
        (is_host && host.last().is_some_and(u8::is_ascii_alphanumeric))
            .then_some((start, start, start))?
    };
    let gap = gap_start..host + if text[host..].starts_with(b"www.") { 4 } else { 0 };
    let host_end = back(forth(host, is_in_host), |byte| b".-".contains(byte));
    (host_end > gap.end).then(|| {
        let end = back(forth(host_end, is_in_url), |byte| b".,;:!?".contains(byte));
        Url { whole: start..end, gap, host_end }
    })
}

/// Reduces the URLs that have a slash in one of `blocks`. The records stop at `ends`. Returns
/// whether any was left as it is, because it is a whole record.
pub fn reduce(blocks: &[u32], ends: &[u32], folded: &mut [u8], shapes: &mut [Shape]) -> bool {
    let (mut done, mut has_lone_url) = (0, false);
    for start in blocks.iter().map(|&block| block as usize * BLOCK) {
        done = start.max(done);
        while let Some(ahead) = folded.get(done..start + BLOCK).and_then(|it| memchr(b'/', it)) {
            done += ahead + 1;
            let Some(Url { whole, gap, host_end }) = url_at(folded, done - 1) else { continue };
            done = whole.end.max(done);
            let record = range_of(ends, ends.partition_point(|&end| end as usize <= whole.start));
            let is_blank = |part: Range<usize>| folded[part].iter().all(|&byte| byte == 0);
            if is_blank(whole.end..record.end) && is_blank(record.start..whole.start) {
                has_lone_url = true;
                continue;
            }
            join(shapes, gap.end..host_end);
            blank(folded, shapes, gap);
            blank(folded, shapes, host_end..whole.end);
        }
    }
    has_lone_url
}
