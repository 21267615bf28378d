//! What the tokeniser needs to know about a character, as one byte of flags.
//!
//! The build script shares this file and fills a table with these flags.

/// Code points that the table covers. Every later one is a token by itself.
pub const TABLE_LEN: usize = 0x4_0000;

/// A letter, digit or mark of a script that is written with spaces.
pub const WORD: u8 = 1;
/// Of a script that is written without spaces.
pub const UNSPACED: u8 = 1 << 1;
/// A combining mark other than a variation selector.
pub const MARK: u8 = 1 << 2;
/// Separates tokens.
pub const SPACE: u8 = 1 << 3;
/// The tokeniser's normal form replaces it.
pub const CHANGES: u8 = 1 << 4;
/// Has a combining class, so NFC may reorder it with a neighbour that has one too.
pub const NONSTARTER: u8 = 1 << 5;
/// NFC may compose it with an earlier character.
pub const JOINS_PREVIOUS: u8 = 1 << 6;
/// NFC may compose it, or a part of it, with a later character.
pub const JOINS_NEXT: u8 = 1 << 7;
