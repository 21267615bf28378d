//! A record's senses as JSON.

use super::Found;
use crate::Result;
use crate::output::number::push_score;
use crate::wsd::model::SenseModel;

/// Appends a string without its quotes.
#[inline]
fn push_escaped(out: &mut Vec<u8>, text: &[u8]) {
    if text.iter().all(|&byte| byte >= b' ' && byte != b'"' && byte != b'\\') {
        return out.extend_from_slice(text);
    }
    let quoted = crate::output::annotate::json::quoted(&String::from_utf8_lossy(text));
    out.extend_from_slice(&quoted.as_bytes()[1..quoted.len() - 1]);
}

#[inline]
fn push_number(out: &mut Vec<u8>, number: usize) {
    serde_json::to_writer(out, &number).expect("a vector takes any bytes");
}

fn characters(text: &[u8]) -> usize {
    text.iter().filter(|&&byte| byte & 0xC0 != 0x80).count()
}

/// Appends the list of a record's senses. Each occurrence comes with its bytes in `text`, and is
/// given its place in code points.
#[inline]
pub fn push_senses<'f>(
    out: &mut Vec<u8>,
    model: &SenseModel,
    text: &[u8],
    found: impl Iterator<Item = (&'f Found, std::ops::Range<usize>)>,
) -> Result<()> {
    let (is_ascii, mut passed) = (text.is_ascii(), (0, 0));
    let mut place = |offset: usize| {
        passed = (
            offset,
            if is_ascii { offset } else { passed.1 + characters(&text[passed.0..offset]) },
        );
        passed.1
    };
    out.push(b'[');
    for (index, (found, span)) in found.enumerate() {
        let word = model.word(found.word)?;
        out.extend_from_slice(&b",{\"text\":\""[usize::from(index == 0)..]);
        push_escaped(out, &text[span.clone()]);
        out.extend_from_slice(b"\",\"word\":\"");
        push_escaped(out, word.item.as_bytes());
        out.extend_from_slice(b"\",\"sense\":\"");
        push_escaped(out, word.sense(found.class).as_bytes());
        out.extend_from_slice(b"\",\"score\":");
        push_score(out, found.score.into());
        out.extend_from_slice(b",\"start\":");
        push_number(out, place(span.start));
        out.extend_from_slice(b",\"end\":");
        push_number(out, place(span.end));
        out.push(b'}');
    }
    out.push(b']');
    Ok(())
}
