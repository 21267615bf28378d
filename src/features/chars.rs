//! Character n-grams: the windows of a token between the markers `<` and `>`.

use super::hash::{self, span_key};

/// One token between its markers, and where each of its characters starts.
#[derive(Default)]
pub struct CharWindows {
    marked: Vec<u8>,
    starts: Vec<u32>,
}

impl CharWindows {
    /// Moves on to another token.
    #[inline]
    pub fn load(&mut self, token: &[u8]) {
        self.marked.clear();
        self.marked.push(b'<');
        self.marked.extend_from_slice(token);
        self.marked.push(b'>');
        self.marked.extend_from_slice(&[0; hash::PADDING]);
        self.starts.clear();
        let offsets = 0..token.len() as u32 + 3;
        if token.is_ascii() {
            self.starts.extend(offsets);
        } else {
            self.starts.extend(offsets.filter(|&at| self.marked[at as usize] & 0xC0 != 0x80));
        }
    }

    /// The key of each window of `len` characters.
    #[inline]
    pub fn keys(&self, len: usize) -> impl Iterator<Item = u64> {
        self.starts.windows(len + 1).map(move |window| {
            span_key::<1>(&self.marked, window[0] as usize, (window[len] - window[0]) as usize)
        })
    }

    /// The text of one window.
    pub fn text(&self, window: usize, len: usize) -> &[u8] {
        &self.marked[self.starts[window] as usize..self.starts[window + len] as usize]
    }
}
