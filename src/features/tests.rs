//! The vector tokeniser against a plain statement of its rule.

use std::collections::BTreeSet;
use std::iter::repeat;
use std::sync::LazyLock;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use regex::Regex;
use unicode_normalization::UnicodeNormalization;

use super::hash::{sequence_key, token_key};
use super::unicode::Tokeniser;
use super::*;
use crate::SimdLevel;
use crate::record::Batch;

static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let unspaced = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]";
    let mark = r"[\p{M}--\p{Variation_Selector}]";
    Regex::new(&format!(
        r"{unspaced}{mark}*|[[\p{{L}}\p{{N}}_{mark}]--{unspaced}]+|[^\s\x{{FEFF}}]"
    ))
    .unwrap()
});

const TOKENISERS: [Tokeniser; 2] = [Tokeniser::Lowering, Tokeniser::Folding];

/// It knows nothing of URLs.
fn plain_tokens(tokeniser: Tokeniser, text: &str) -> Vec<String> {
    let normal = if tokeniser == Tokeniser::Folding { fold::fold(text) } else { normalise(text) };
    TOKEN.find_iter(&normal).map(|token| token.as_str().to_owned()).collect()
}

/// The key of a token under tokeniser 2.
fn folding_key(token: &[u8]) -> u64 {
    let letters = token.iter().take(8).filter(|byte| byte.is_ascii_lowercase() || !byte.is_ascii());
    token_key(token) & !(15 << 32) | (letters.count() as u64) << 32
}

fn batch_of(texts: &[impl AsRef<str>]) -> Batch {
    let mut batch = Batch::default();
    for text in texts {
        batch.add_text(text.as_ref());
        batch.end_record(0, &[]);
    }
    batch
}

fn scan(
    (tokens, tokeniser): &mut (Tokens, Tokeniser),
    simd: SimdLevel,
    texts: &[impl AsRef<str>],
) -> Vec<Vec<String>> {
    let batch = batch_of(texts);
    tokens.scan(simd, &batch);
    let token = |at: usize| {
        let key = if *tokeniser == Tokeniser::Folding { folding_key } else { token_key };
        assert_eq!(tokens.padded_keys()[at], key(tokens.text(at)));
        String::from_utf8(tokens.text(at).to_vec()).unwrap()
    };
    crate::vector::slices::ranges(tokens.record_ends())
        .map(|record| record.map(token).collect())
        .collect()
}

fn scanner(tokeniser: Tokeniser) -> (Tokens, Tokeniser) {
    (Tokens::new(tokeniser), tokeniser)
}

fn tokens_by(tokeniser: Tokeniser, text: &str) -> Vec<String> {
    scan(&mut scanner(tokeniser), SimdLevel::current(), &[text]).remove(0)
}

fn tokens_of(text: &str) -> Vec<String> {
    tokens_by(Tokeniser::Folding, text)
}

/// Text made of what is hard to tokenise: casing, composition, marks, long words and odd spaces.
fn awkward_text() -> impl Strategy<Value = String> {
    let piece = prop_oneof![
        "[a-cA-C0-9_ ]{0,12}",
        "[a-z]{14,70}",
        " {0,70}",
        "[\\x00-\\x7F]{1,4}",
        "[ΣσςΑΟΆİIıẞßÅÅΩǅȺⒶＡЖжЁ𐐀'.]{1,4}",
        "[eEjJạêα\u{300}\u{301}\u{302}\u{307}\u{30C}\u{316}\u{323}\u{344}\u{345}]{1,4}",
        "[कनड\u{93C}\u{94D}\u{958}য\u{9C7}\u{9BE}\u{BC6}\u{BBE}\u{CC6}\u{CC2}\u{CD5}ا\u{653}\u{651}\u{64E}]{1,5}",
        "[中文かカー\u{3099}ก\u{E38}\u{E48}\u{E31}๑ក\u{17D2}ဥ\u{102E}𠀀\u{F900}。]{1,30}",
        "[aıİ\u{AD}\u{200B}\u{200C}\u{34F}ßﬁ…，＿ａ²™½´ｶﾞｱำ\u{E4D}าեւևԵՒㄱㅏﻻﺑ𝐀ᾳᎠꭰ\u{301}\u{307}中ก\u{E48}]{1,9}",
        "[\u{1100}\u{1161}\u{11A8}가각]{1,4}",
        "[\u{85}\u{A0}\u{2000}\u{2028}\u{3000}\u{FEFF}\u{200D}\u{FE0F}\u{E0100}❤😀🏽’=\u{338}\u{20E3}]{1,3}",
    ];
    prop::collection::vec(piece, 0..14).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 600, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn every_level_gives_the_plain_tokens(texts in prop::collection::vec(awkward_text(), 0..5)) {
        for tokeniser in TOKENISERS {
            let expected: Vec<_> = texts.iter().map(|text| plain_tokens(tokeniser, text)).collect();
            let mut tokens = scanner(tokeniser);
            // Stale scratch must not leak into the next batch.
            scan(&mut tokens, SimdLevel::current(), &["中文 Жx".repeat(200)]);
            for simd in SimdLevel::available() {
                prop_assert_eq!(&scan(&mut tokens, simd, &texts), &expected, "at {}", simd.name());
            }
        }
    }

    #[test]
    fn equivalent_spellings_give_equal_tokens(text in awkward_text()) {
        let (nfd, nfkd): (String, String) = (text.nfd().collect(), text.nfkd().collect());
        prop_assert_eq!(tokens_by(Tokeniser::Lowering, &nfd), tokens_by(Tokeniser::Lowering, &text));
        prop_assert_eq!(tokens_of(&nfkd), tokens_of(&text));
    }

    #[test]
    fn urls_do_not_depend_on_their_place_in_a_batch(
        parts in prop::collection::vec("https://|www\\.|\\.com|/|[a-c.-]{1,30}|[ ,)ıﬁ／½]", 0..16),
        shift in 0..70usize,
    ) {
        let text = parts.concat();
        for simd in SimdLevel::available() {
            let found = scan(&mut scanner(Tokeniser::Folding), simd, &["½".repeat(shift % 2) + &" ".repeat(shift), text.clone()]);
            prop_assert_eq!(&found[1], &tokens_of(&text));
        }
    }

    #[test]
    fn groups_hold_each_feature_once(texts in prop::collection::vec(awkward_text(), 1..4)) {
        let settings = FeatureSettings { ngrams: 4, chars: 3, ..Default::default() };
        let mut extractor = Extractor::new(settings, SimdLevel::current());
        extractor.extract_named(&batch_of(&texts));
        for (record, text) in texts.iter().enumerate() {
            let words = plain_tokens(Tokeniser::Folding, text);
            let windows = words.iter().flat_map(|word| {
                let marked: Vec<char> = format!("<{word}>").chars().collect();
                marked.windows(3).map(String::from_iter).collect::<Vec<_>>()
            });
            let sequences = (1..=4).map(|len| words.windows(len).map(|run| run.join(" ")).collect());
            let groups: Vec<BTreeSet<String>> = sequences.chain([windows.collect()]).collect();
            for (group, expected) in groups.into_iter().enumerate() {
                let keys = &extractor.groups()[group];
                let mut found = Vec::new();
                for position in keys.range(record) {
                    let mut name = Vec::new();
                    extractor.name(&Batch::default(), group, position, &mut name);
                    let key_of = if group < 4 { folding_key } else { token_key };
                    let key = name.split(|&byte| byte == b' ').map(key_of).reduce(sequence_key);
                    prop_assert_eq!(key, Some(keys.all()[position]));
                    found.push(String::from_utf8(name).unwrap());
                }
                found.sort();
                prop_assert_eq!(found, Vec::from_iter(expected));
            }
        }
    }
}

#[test]
fn every_character_agrees_with_the_plain_rule() {
    // The regex crate's tables may be a Unicode version behind.
    let known = Regex::new(r"\p{Age=15.0}").unwrap();
    let characters: Vec<char> =
        ('\0'..'\u{E0200}').filter(|c| known.is_match(c.encode_utf8(&mut [0; 4]))).collect();
    for (tokeniser, run) in
        TOKENISERS.into_iter().flat_map(|it| repeat(it).zip(characters.chunks(2000)))
    {
        let mut tokens = scanner(tokeniser);
        let texts: Vec<String> = run.iter().map(|c| format!("a{c}{c}中{c}")).collect();
        for (found, text) in scan(&mut tokens, SimdLevel::current(), &texts).iter().zip(&texts) {
            assert_eq!(found, &plain_tokens(tokeniser, text), "{text:?}");
        }
    }
}

#[test]
fn tokens_follow_the_manual() {
    assert_eq!(tokens_of("Don't PANIC_42!!"), ["don", "'", "t", "panic_42", "!", "!"]);
    assert_eq!(tokens_of("Cafe\u{301} ΟΔΟΣ"), ["café", "οδοσ"]);
    assert_eq!(tokens_of("我爱NLP ที่นี่"), ["我", "爱", "nlp", "ที่", "นี่"]);
    assert_eq!(tokens_of("a \u{FE0F} b\u{FE0F}"), ["a", "\u{FE0F}", "b"]);
    assert_eq!(tokens_of("ok❤\u{FE0F} </s>"), ["ok", "❤", "<", "/", "s", ">"]);
    assert_eq!(tokens_by(Tokeniser::Lowering, "ΟΔΟΣ Ａß"), ["οδο\u{3C2}", "ａß"]);
}

#[test]
fn what_reads_the_same_is_the_same() {
    for (odd, plain) in [
        ("Ｔｈｅ ｂｒｉｄｇｅ， ｏｌｄ．", "the bridge, old."),
        ("𝐁𝐨𝐥𝐝 𝓈𝒸𝓇𝒾𝓅𝓉 ﬁne…", "bold script fine..."),
        ("Maß\u{AD}nah\u{AD}men \u{200E}zu\u{200B}erst", "MASSNAHMEN zuerst"),
        ("ÇALIŞANLARIN HAKLARI İÇİN", "çalışanların hakları için"),
        ("ｶﾞｲﾄﾞ", "ガイド"),
        ("ﺳﻼﻡ", "سلام"),
    ] {
        assert_eq!(tokens_of(odd), tokens_of(plain));
    }
}

#[test]
fn a_url_is_its_scheme_and_its_host() {
    for (text, expected) in [
        ("See HTTPS://www.Example.com/a/the-path?q=1, now", "see https example.com , now"),
        (
            "[a](http://b.org/c) or www.d.de/e or f.com/g.",
            "[ a ] ( http b.org ) or d.de or f.com .",
        ),
        ("见http://a.cn/x后", "见 http a.cn 后"),
        ("and/or 1.5/10 a.txt/b file:///c", "and / or 1 . 5 / 10 a . txt / b file : / / / c"),
        (" http://a.com/log-in ", "http : / / a . com / log - in"),
    ] {
        assert_eq!(tokens_of(text).join(" "), expected);
    }
}

#[test]
fn keys_are_pinned_because_files_store_them() {
    let keys = [
        token_key(b"the"),
        token_key("междометие".as_bytes()),
        sequence_key(token_key(b"a"), token_key(b"b")),
    ];
    assert_eq!(
        keys,
        [7_784_355_539_375_022_652, 7_949_948_074_741_461_922, 8_401_047_469_525_754_027]
    );
    assert_eq!(hash::scramble(1, 2), 1_890_666_066_088_778_109);
}

#[test]
fn similar_tokens_get_different_and_evenly_spread_keys() {
    let tokens = (0..400_000).flat_map(|n| [format!("{n}"), format!("identifier_{n:09}")]);
    let mut keys: Vec<u64> = tokens.map(|token| token_key(token.as_bytes())).collect();
    for shift in [0, 57] {
        let mut bins = [0usize; 128];
        keys.iter().for_each(|key| bins[(key >> shift) as usize % 128] += 1);
        assert!(bins.iter().all(|&count| count.abs_diff(6250) < 500), "{bins:?}");
    }
    keys.sort_unstable();
    keys.dedup();
    assert_eq!(keys.len(), 800_000);
}

#[test]
fn repeats_are_dropped_however_many_records_came_before() {
    let mut extractor = Extractor::new(FeatureSettings::default(), SimdLevel::current());
    let groups = extractor.extract(&batch_of(&vec!["a b a b a"; 70_000]));
    assert!(groups.iter().all(|group| (0..70_000).all(|record| group.of(record).len() == 2)));
}

#[test]
fn long_records_keep_each_key_once() {
    let text = |len: u64| -> String {
        (0..len).map(|n| format!("w{} ", hash::scramble(n, 0) % (len / 3 + 1))).collect()
    };
    let texts = [0, 9, 300, 5000, 1, 90_000, 700].map(text);
    for simd in SimdLevel::available() {
        let mut extractor = Extractor::new(FeatureSettings::default(), simd);
        let groups = extractor.extract(&batch_of(&texts));
        for (record, text) in texts.iter().enumerate() {
            let words: Vec<u64> =
                text.split_whitespace().map(|word| folding_key(word.as_bytes())).collect();
            let pairs = words.windows(2).map(|pair| sequence_key(pair[0], pair[1])).collect();
            for (group, mut expected) in groups.iter().zip([words, pairs]) {
                let mut seen = BTreeSet::new();
                expected.retain(|&key| seen.insert(key));
                assert!(group.of(record) == expected);
            }
        }
    }
}
