//! Character n-grams: the windows of a token between the markers `<` and `>`.

use super::hash::{self, prefix_key};
use super::mixer::{Mixer, Mixing, with_mixer};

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

    /// Appends the key of each window of `len` characters.
    #[inline]
    pub fn push_keys(&self, len: usize, keys: &mut Vec<u64>) {
        with_mixer(PushKeys { windows: self, len, keys });
    }

    /// The text of one window.
    pub fn text(&self, window: usize, len: usize) -> &[u8] {
        &self.marked[self.starts[window] as usize..self.starts[window + len] as usize]
    }
}

struct PushKeys<'a> {
    windows: &'a CharWindows,
    len: usize,
    keys: &'a mut Vec<u64>,
}

impl Mixing for PushKeys<'_> {
    type Output = ();

    #[inline(always)]
    fn run(self, mixer: impl Mixer) {
        let CharWindows { marked, starts } = self.windows;
        for (&start, &end) in starts.iter().zip(starts.iter().skip(self.len)) {
            self.keys.push(prefix_key(mixer, &marked[start as usize..], (end - start) as usize));
        }
    }
}
