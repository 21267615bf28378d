//! Makes a stream UTF-8 with newlines for line ends.

use std::io::{self, BufRead};

use bytes::Bytes;
use encoding_rs::{DecoderResult, Encoding, UTF_8};

use super::HEAD_BYTES;
use super::blocks::Blocks;

/// Stands for bytes that the encoding does not allow, so that their record is reported as bad.
const NOT_UTF8: u8 = 0xFF;

fn transcode(mut blocks: Blocks, encoding: &'static Encoding) -> Blocks {
    let mut decoder = Some(encoding.new_decoder_without_bom_handling());
    Blocks::new(std::iter::from_fn(move || {
        let (block, is_last) = match blocks.next().transpose() {
            Ok(block) => (block.clone().unwrap_or_default(), block.is_none()),
            Err(error) => return Some(Err(error)),
        };
        let active = decoder.as_mut()?;
        let (mut rest, mut out, mut len) =
            (&block[..], vec![0; active.max_utf8_buffer_length(block.len())?], 0);
        loop {
            let (result, read, written) =
                active.decode_to_utf8_without_replacement(rest, &mut out[len..], is_last);
            (rest, len) = (&rest[read..], len + written);
            if !matches!(result, DecoderResult::Malformed(..)) {
                break;
            }
            out[len] = NOT_UTF8;
            len += 1;
        }
        decoder.take_if(|_| is_last);
        out.truncate(len);
        Some(Ok(out.into()))
    }))
}

/// The stream as UTF-8, and whether it had a byte-order mark, which wins over `label`.
pub fn to_utf8(mut blocks: Blocks, label: Option<&str>) -> io::Result<(Blocks, bool)> {
    let unknown = |label| {
        io::Error::other(format!("{label:?} is not an encoding. Try latin1, utf-16 or shift_jis"))
    };
    // Python spells several names with other hyphens than the standard does.
    let find = |label: &str| {
        let label = label.to_ascii_lowercase().replace("-sig", "");
        [label.replace('_', "-"), label.replace('-', ""), label]
            .iter()
            .find_map(|it| Encoding::for_label_no_replacement(it.as_bytes()))
    };
    let named = label.map(|label| find(label).ok_or_else(|| unknown(label))).transpose()?;
    let head = blocks.peek(|head| head.len() >= 3 || head.first().is_some_and(u8::is_ascii))?;
    let marked = Encoding::for_bom(&head);
    blocks.consume(marked.map_or(0, |(_, len)| len));
    let encoding = marked.map(|(encoding, _)| encoding).or(named).unwrap_or(UTF_8);
    Ok((if encoding == UTF_8 { blocks } else { transcode(blocks, encoding) }, marked.is_some()))
}

/// Turns carriage returns into newlines, in a stream that uses them alone. Elsewhere they are
/// white space. A table's cells can hold newlines, so there the first line end decides.
pub fn to_newlines(mut blocks: Blocks, is_table: bool) -> io::Result<Blocks> {
    let head = blocks.peek_lines(4 * HEAD_BYTES, |_| true)?;
    let head = &head[..head.len().min(4 * HEAD_BYTES)];
    let newline = memchr::memchr(b'\n', head);
    let first_line = &head[..newline.map_or(head.len(), |at| at.saturating_sub(1))];
    let ends_lines = if is_table {
        first_line.split(|&byte| byte == b'"').step_by(2).any(|bare| bare.contains(&b'\r'))
    } else {
        newline.is_none() && first_line.contains(&b'\r')
    };
    if !ends_lines {
        return Ok(blocks);
    }
    let translate =
        |block: Bytes| block.iter().map(|&byte| if byte == b'\r' { b'\n' } else { byte }).collect();
    Ok(Blocks::new(blocks.map(move |block| block.map(translate))))
}
