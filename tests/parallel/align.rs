//! `sbfc align`

use std::collections::HashSet;

use crate::common::{Random, gzip, zstd};
use crate::{Scratch, folder, text, with_remarks};

/// Writes `a` and `b`, and returns each pair's true links. No word looks like its translation. The
/// second language swaps neighbours, adds particles and, if `verb_last`, moves a word to the end.
fn made_up(scratch: &Scratch, seed: u64, pairs: usize, verb_last: bool) -> Vec<HashSet<String>> {
    let (mut random, mut texts, mut truth) = (Random(seed), [String::new(), String::new()], vec![]);
    for _ in 0..pairs {
        let words: Vec<usize> = (0..3 + random.below(30)).map(|_| random.skewed(400)).collect();
        let mut order: Vec<usize> = (0..words.len()).collect();
        (1..words.len())
            .filter(|&at| words[at].is_multiple_of(5))
            .for_each(|at| order.swap(at - 1, at));
        order[1..].rotate_left(verb_last.into());
        let (mut translation, mut links) = (Vec::new(), HashSet::new());
        for at in order {
            translation.extend((random.below(10) == 0).then(|| "particle".to_owned()));
            links.insert(format!("{at}-{}", translation.len()));
            translation.push(format!("ж{}", 999 - words[at]));
        }
        let words: Vec<String> = words.iter().map(|word| format!("w{word}")).collect();
        texts[0] += &(words.join(" ") + "\n");
        texts[1] += &(translation.join(" ") + "\n");
        truth.push(links);
    }
    scratch.write("a", &texts[0]);
    scratch.write("b", &texts[1]);
    truth
}

#[test]
fn planted_links_are_found_in_either_word_order() {
    let scratch = Scratch::new();
    for (seed, verb_last) in [(1, false), (2, true)] {
        let (truth, found) = (made_up(&scratch, seed, 1500, verb_last), scratch.ok("align a b"));
        assert_eq!(found.lines().count(), truth.len());
        let (mut right, mut all) = (0, 0);
        for (line, truth) in found.lines().zip(&truth) {
            right += 2 * line.split(' ').filter(|link| truth.contains(*link)).count();
            all += line.split(' ').count() + truth.len();
        }
        assert!(right * 100 >= all * 95, "{right} of {all}");
    }
}

#[test]
fn links_do_not_depend_on_threads_or_vector_instructions() {
    let scratch = Scratch::new();
    made_up(&scratch, 3, 700, false);
    let expected = scratch.ok("align a b --threads 1");
    for level in sbfc::SimdLevel::available() {
        let output =
            scratch.command("align a b --threads 3").env("SBFC_SIMD", level.name()).output();
        assert!(output.unwrap().stdout == expected.as_bytes(), "{}", level.name());
    }
}

#[test]
fn files_as_people_save_them_give_the_same_links() {
    let scratch = folder();
    let (expected, french) = (scratch.ok("align banks.en banks.fr"), text(&scratch, "banks.fr"));
    let utf16 = |text: String| text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let variants: [Vec<u8>; _] = [
        format!("\u{FEFF}{}", french.replace('\n', "\r\n")).into(),
        french.trim_end().into(),
        format!("{french}\n\n").into(),
        french.to_uppercase().into(),
        french.replace('ê', "e\u{302}").into(),
        utf16(format!("\u{FEFF}{french}")),
        zstd(&french),
        gzip(&french),
    ];
    for variant in variants {
        assert_eq!(scratch.piped("align banks.en -", variant), expected);
    }
}

#[test]
fn links_count_the_tokens_that_are_asked_for() {
    let scratch = folder();
    let links = scratch.ok("align banks.en banks.fr --tokens tokens");
    let tokens = text(&scratch, "tokens");
    assert!(tokens.starts_with("The bank lends money . ||| La banque prête de l ' argent .\n"));
    assert!(links.lines().next().unwrap().ends_with("4-7"), "{links}");
    let links = scratch.ok("align banks.en banks.fr --tokenized");
    assert_eq!(links.lines().nth(2), Some("0-0 1-1 2-2 3-3"));
}

#[test]
fn pairs_that_cannot_be_aligned_keep_their_places() {
    let scratch = folder();
    let (english, french) = (text(&scratch, "banks.en"), text(&scratch, "banks.fr"));
    let (long, huge) = ("word ".repeat(1025), "x".repeat(100_000));
    scratch.write("a", format!("\nlost\n{long}\n{huge}\n{english}"));
    scratch.write("b", format!("perdu\n \nlong\nlong\n{french}"));
    let (links, remarks) = with_remarks(&scratch, "align a b --quiet");
    let lines: Vec<&str> = links.lines().collect();
    assert_eq!((lines.len(), &lines[..4]), (16, &[""; 4][..]));
    assert_eq!(lines[6], "0-0 1-1 2-2 3-3 4-4");
    assert!(
        remarks
            .contains("2 pairs are left unaligned because a sentence is empty; the first is a:1")
    );
    assert!(remarks.contains("too long (the limit is 1024 tokens); the first is a:3"), "{remarks}");

    scratch.write("a", [b"caf\xE9\n", english.as_bytes()].concat());
    scratch.write("b", format!("cafe\n{french}"));
    scratch.refuses("align a b", "a:1: the text is not valid UTF-8");
    assert!(scratch.ok("align a b --on-error skip").starts_with("\n0-0 1-1"));
    assert!(scratch.ok("align a b --encoding latin1").starts_with("0-0\n"));
}

#[test]
fn the_longest_sentences_and_the_shortest_texts_are_aligned() {
    let scratch = Scratch::new();
    let longest: String = (0..1024).map(|word| format!("{word} ")).collect();
    scratch.write("a", longest);
    assert_eq!(scratch.ok("align a a").split(' ').count(), 1024);
    for (contents, links) in [("", ""), ("\n", "\n"), ("one\n", "0-0\n")] {
        scratch.write("a", contents);
        assert_eq!(scratch.ok("align a a"), links);
    }
}

#[test]
fn a_textbook_example_is_aligned() {
    let scratch = Scratch::new();
    scratch.write("a", "the house\nthe book\na book\na house\n");
    scratch.write("b", "das haus\ndas buch\nein buch\nein haus\n");
    assert_eq!(scratch.ok("align a b"), "0-0 1-1\n".repeat(4));
}

#[test]
fn texts_that_do_not_match_are_refused() {
    let scratch = folder();
    scratch.refuses(
        "align banks.en all-words.fr -o out",
        "banks.en has 12 lines and all-words.fr has 2",
    );
    assert!(!scratch.path("out").exists());
    scratch.refuses("align - -", "only one");
    scratch.refuses("align banks.en banks.fr -o banks.fr", "also an input");
}
