//! What counts as white space. The build script shares this file.

/// Unicode white space, and the byte-order mark, which joined files leave in mid-stream.
pub fn is_space(c: char) -> bool {
    c.is_whitespace() || c == '\u{FEFF}'
}
