//! `sbfc wsd induce`, and tagging with its models.

use std::fmt::Write;

use sbfc::Input;
use sbfc::wsd::parallel::{Bitext, InducedModel, Splitting, WordNet, induce};

use crate::common::{Random, message, threads};
use crate::{Scratch, folder, with_remarks};

const INDUCE: &str = "wsd induce --source banks.en --target banks.fr --wordnet wordnet";
const TAG: &str = "all-words.xml --translation fr=all-words.fr";
const ANSWERS: &str = "money bank%1:01:02::\nriver bank%1:01:01::\nmud muddy%3:01:01::\n";

/// Draws a text from the model itself. Every word has three senses, every synset has three words
/// and two translations, and no two words share more than one synset.
fn plant(scratch: &Scratch, seed: u64) {
    const WORDS: usize = 40;
    const SHIFTS: [usize; 3] = [0, 1, 3];
    let key = |word: usize, rank: usize| format!("n{word}%1:01:0{rank}::");
    let mut files: [String; 6] = Default::default();
    let [index, english, foreign, test, test_foreign, answers] = &mut files;
    for (word, rank) in (0..WORDS).flat_map(|word| [0, 1, 2].map(|rank| (word, rank))) {
        writeln!(index, "{} {} {} 0", key(word, rank), (word + SHIFTS[rank]) % WORDS, rank + 1)
            .unwrap();
    }
    let mut random = Random(seed);
    *test += "<corpus>\n";
    for line in 0..1200 {
        let (mut words, mut translations, mut marked) =
            (String::new(), String::new(), String::new());
        for at in 0..2 + random.below(5) {
            let (synset, rank) = (random.below(WORDS), random.below(3));
            let word = (synset + WORDS - SHIFTS[rank]) % WORDS;
            words += &format!("n{word} ");
            translations += &format!("ж{synset}x{} ", random.below(2));
            if line < 100 {
                marked += &format!("<instance id=\"{line}.{at}\" pos=\"NOUN\">n{word}</instance>");
                writeln!(answers, "{line}.{at} {}", key(word, rank)).unwrap();
            }
        }
        if line < 100 {
            writeln!(test, "<sentence>{marked}</sentence>").unwrap();
            writeln!(test_foreign, "{translations}").unwrap();
        } else {
            writeln!(english, "{words}").unwrap();
            writeln!(foreign, "{translations}").unwrap();
        }
    }
    *test += "</corpus>\n";
    let names = ["wordnet/index.sense", "a", "b", "test.xml", "test.b", "key"];
    names.iter().zip(files).for_each(|(name, contents)| scratch.write(name, contents));
}

#[test]
fn planted_senses_are_recovered() {
    let scratch = Scratch::new();
    for seed in 0..3 {
        plant(&scratch, seed);
        let [source, target] = ["a", "b"].map(|name| Input::Path(scratch.path(name)));
        let bitext = Bitext::read(&source, &target, Splitting::Tokens, &threads(2)).unwrap();
        let wordnet = WordNet::read(&scratch.path("wordnet")).unwrap();
        let induced = induce(&bitext, None, &wordnet, &threads(2)).unwrap();
        assert!(induced.log_likelihoods.is_sorted(), "{:?}", induced.log_likelihoods);
        induced.model.write(sbfc::Output::file(scratch.path("m"), &[]).unwrap()).unwrap();
        scratch.ok("wsd tag m test.xml --translation xx=test.b --fallback none -o answers");
        let recall = scratch.json("wsd score answers key --json")["recall"].as_f64().unwrap();
        assert!(recall > 0.98, "{recall}");

        scratch.ok("wsd induce --source a --target b --wordnet wordnet -o again --threads 1");
        assert!(scratch.read("again") == scratch.read("m"));
    }
}

#[test]
fn nouns_follow_their_translations_and_other_words_get_the_first_sense() {
    let scratch = folder();
    scratch.write("links", "1-1\n".repeat(12));
    for links in ["", " --links links"] {
        let (_, remarks) = with_remarks(&scratch, &format!("{INDUCE}{links} -o m --verbose"));
        assert!(remarks.contains("iteration 2: log-likelihood") && remarks.contains("3 nouns"));
        assert_eq!(scratch.ok(&format!("wsd tag m {TAG}")), ANSWERS);
    }
    let nouns_only = scratch.ok(&format!("wsd tag m {TAG} --fallback likeliest"));
    assert_eq!(nouns_only, ANSWERS.replace(" muddy%3:01:01::", ""));
    scratch.write("all-words.fr", "\nInconnu\n");
    assert_eq!(scratch.ok(&format!("wsd tag m {TAG}")), ANSWERS.replace("02", "01"));
}

#[test]
fn what_is_missing_is_named() {
    let scratch = folder();
    scratch.refuses(&format!("{INDUCE}s -o m"), "index.sense");
    scratch.refuses(&format!("{} -o m", INDUCE.replace(".en", ".es")), "must be the English text");
    scratch.refuses("wsd tag v1.induced.zst all-words.xml", "needs one translation");
    scratch.refuses("predict v1.induced.zst test.txt", "this is a model of induced senses");
}

#[test]
fn a_file_of_each_version_opens_and_a_damaged_one_does_not() {
    let scratch = folder();
    assert_eq!(scratch.ok(&format!("wsd tag v1.induced.zst {TAG}")), ANSWERS);
    assert_eq!(scratch.ok(&format!("wsd tag v2.induced.zst {TAG}")), ANSWERS);
    let whole = zstd::decode_all(&scratch.read("v1.induced.zst")[..]).unwrap();
    for at in (8..whole.len()).step_by(211) {
        let mut flipped = whole.clone();
        flipped[at] ^= 1;
        for bytes in [&whole[..at], &flipped] {
            scratch.write("m", bytes);
            assert!(message(InducedModel::open(scratch.path("m"))).contains("damaged"));
        }
    }
}

#[test]
fn inspect_describes_an_induced_model() {
    let about = crate::folder().json("inspect v1.induced.zst --json");
    assert_eq!(about, serde_json::json!({"method": "induced", "words": 4, "translations": 3}));
}

#[test]
fn the_given_links_decide_the_pairs() {
    let scratch = folder();
    // These link each noun to the article before its translation.
    scratch.write("links", "1-0\n".repeat(12));
    scratch.ok(&format!("{INDUCE} --links links -o m"));
    let model = String::from_utf8_lossy(&scratch.read("m")).into_owned();
    assert!(model.contains("la\nles\n") && !model.contains("banque") && !model.contains("jumps"));
}

#[test]
fn one_model_learns_from_several_languages() {
    let scratch = folder();
    let text = |name| String::from_utf8(scratch.read(name)).unwrap();
    let german = |text: String| text.replace("banque", "geldhaus").replace("rive ", "ufer ");
    scratch.write("both.en", text("banks.en").repeat(2));
    scratch.write("both.xx", text("banks.fr") + &german(text("banks.fr")));
    scratch.write("all-words.de", german(text("all-words.fr")));
    scratch.write("blank", "\n\n");
    scratch.ok("wsd induce --source both.en --target both.xx --wordnet wordnet -o m");
    for french in ["all-words.fr", "blank"] {
        let given = format!("--translation fr={french} --translation de=all-words.de");
        assert_eq!(scratch.ok(&format!("wsd tag m all-words.xml {given}")), ANSWERS);
    }
}
