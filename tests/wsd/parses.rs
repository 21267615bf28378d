//! CoNLL-U: as the parses of a sample, as a corpus, and as a stream to tag.

use crate::{folder, remarks, text};

/// CoNLL-U from words given as `form lemma part head relation misc`, with `|` between them.
fn sentence(words: &str) -> String {
    let row = |(word, id): (&str, u32)| {
        let [form, lemma, part, head, relation, misc] = word.split(' ').collect::<Vec<_>>()[..]
        else {
            panic!("{word}")
        };
        format!("{id}\t{form}\t{lemma}\t{part}\t_\t_\t{head}\t{relation}\t_\t{misc}\n")
    };
    words.split(" | ").zip(1..).map(row).collect::<String>() + "\n"
}

#[test]
fn spacys_parses_come_back_to_their_sample() {
    let scratch = folder();
    assert!(
        scratch
            .ok("wsd contexts test.xml")
            .starts_with("A bank gave them a loan at low interest.\nThey")
    );
    for features in ["default", "umd-gram", "paper"] {
        scratch
            .ok(&format!("wsd train train.xml --parses train.conllu --features {features} -o m"));
        scratch.ok("wsd tag m test.xml --parses test.conllu -o answers");
        assert!(
            scratch.json("wsd score answers test.key --json")["recall"].as_f64() > Some(0.8),
            "{features}"
        );
        assert!(remarks(&scratch, "wsd tag m test.xml").contains("which the input lacks"));
    }
    scratch.refuses("wsd train train.xml --features umd-gram -o m", "--parses");
    scratch.refuses(
        "wsd tag m test.xml --parses train.conllu",
        "the context of test.xml:3 has \"A bank",
    );
    scratch.refuses("wsd tag m test.xml test.xml --parses test.conllu", "the parses end before");
    scratch.refuses(
        "wsd tag m test.xml --parses test.conllu --parses test.conllu",
        "after the last context",
    );
}

/// The two senses have the same words in the same order, so only the parse can tell them apart.
#[test]
fn dependencies_are_features_however_a_parser_cuts_the_text() {
    let scratch = folder();
    let instance = |id: usize| {
        format!(
            "<instance id='{id}'><answer senseid='s{}'/><context>del <head>x</head> y</context></instance>",
            id % 2
        )
    };
    scratch.write(
        "a.xml",
        format!("<lexelt item='x'>{}</lexelt>", (0..4).map(instance).collect::<String>()),
    );
    let parse = |relation: &str| {
        let words = format!(
            "de de ADP 3 case _ | el el DET 3 det _ | x x NOUN 4 {relation} _ | y y VERB 0 root _"
        );
        format!("1-2\tdel\t_\t_\t_\t_\t_\t_\t_\t_\n{}", sentence(&words))
    };
    // The last two contexts are taken for one sentence.
    let joined = "del del X 2 case _ | x x NOUN 3 nsubj _ | y y VERB 0 root _ | del del X 5 case _ | x x NOUN 6 obj _ | y y VERB 3 conj _";
    scratch.write("a.conllu", parse("nsubj") + &parse("obj") + &sentence(joined));
    scratch.ok("wsd train a.xml --parses a.conllu --features umd-gram -o m");
    assert_eq!(scratch.ok("wsd tag m a.xml --parses a.conllu"), "x 0 s0\nx 1 s1\nx 2 s0\nx 3 s1\n");
}

#[test]
fn a_stream_gains_senses_and_loses_nothing() {
    let scratch = folder();
    let words =
        "Banks bank NOUN 2 nsubj SpaceAfter=No | plant plant VERB 0 root _ | plants _ _ 2 obj _";
    let input = format!("# text = x\n{}", sentence(words)).replace('\n', "\r\n");
    let tagged = scratch.piped("wsd tag m", &input[..]);
    let added = regex::Regex::new(r"Sense=\w+\|SenseScore=0\.\d{6}").unwrap();
    let expected = input.replace("=No", "=No|+").replace("obj\t_\t_", "obj\t_\t+");
    assert_eq!(added.replace_all(&tagged, "+"), expected);

    scratch.write("tagged.conllu", &tagged);
    scratch.refuses("wsd tag m tagged.conllu", "already has a field \"Sense\"");
    scratch.write("cut", sentence(words) + &input[..input.len() - 12]);
    scratch.refuses("wsd tag m cut", "cut:8: CoNLL-U has 10 columns");
    assert!(scratch.ok("wsd tag m cut --on-error skip").contains(&input[..input.len() - 12]));
    scratch.write("unended", sentence(words).trim_end());
    assert_eq!(scratch.ok("wsd tag m unended unended").matches("\n\n").count(), 2);
}

#[test]
fn conllu_with_senses_is_a_corpus() {
    let scratch = folder();
    scratch.write("a.conllu", scratch.ok("wsd tag m train.conllu"));
    scratch.ok("wsd train a.conllu -o again");
    scratch.write(
        "b.conllu",
        format!(
            "# sent_id = q\n{}",
            sentence("river river NOUN 2 compound _ | Bank bank NOUN 0 root Sense=shore,U")
        ),
    );
    scratch.ok("wsd tag again b.conllu --answers senseval -o answers");
    assert_eq!(text(&scratch, "answers"), "q.2 shore\n");
    assert_eq!(scratch.json("wsd score answers b.conllu --json")["recall"], 1.0);
}
