//! `sbfc wsd examples`, and what is trained on them.

use sbfc::Input;
use sbfc::wsd::Corpus;

use crate::common::threads;
use crate::{Scratch, folder, text, with_remarks};

pub const BANKS: &str =
    "wsd examples --source banks.en --target banks.fr --language fr --words bank";
const LABELS: &str = "banque banque banque rive rive rive";

fn corpus(scratch: &Scratch, arguments: &str) -> Corpus {
    Corpus::read(&[Input::bytes(scratch.ok(arguments))], &threads(1)).unwrap()
}

fn labels(scratch: &Scratch, arguments: &str) -> String {
    let corpus = corpus(scratch, arguments);
    corpus.targets().map(|(_, target)| &*target.senses[0]).collect::<Vec<_>>().join(" ")
}

/// The labels for texts of one word, or of those linked by `links`, on each line.
fn labels_of(pairs: &[(&str, &str, usize)], links: &str, words: &str) -> String {
    let scratch = Scratch::new();
    let lines = |line: &dyn Fn(&str, &str) -> String| -> String {
        pairs
            .iter()
            .map(|(source, target, times)| (line(source, target) + "\n").repeat(*times))
            .collect()
    };
    scratch.write("a", lines(&|source, _| source.into()));
    scratch.write("b", lines(&|_, target| target.into()));
    scratch.write("links", lines(&|_, _| links.into()));
    let command = "wsd examples --source a --target b --links links --language xx --words";
    let found = labels(&scratch, &format!("{command} {words}"));
    let mut found: Vec<&str> = found.split(' ').collect();
    found.dedup();
    found.join(" ")
}

#[test]
fn two_texts_give_a_translation_chooser() {
    let scratch = folder();
    assert_eq!(labels(&scratch, BANKS), LABELS);
    scratch.ok(&format!("{BANKS} -o bank.xml"));
    scratch.ok("wsd train bank.xml -o m");
    let best = scratch.ok("wsd tag m test.data --answers best");
    assert_eq!(best, "bank.n.fr 1 :: banque;\nbank.n.fr 2 :: rive;\n");
    scratch.write("answers", best);
    assert_eq!(
        scratch.json("wsd score answers bank_gold.txt --measure best --json")["recall"],
        0.625
    );
    assert!(scratch.ok("wsd tag m test.data --answers oof").ends_with("2 ::: rive;banque;\n"));
}

#[test]
fn inflected_forms_are_grouped_and_other_words_are_not() {
    let plurals = [("jobs", "travaux", 30), ("job", "travail", 20), ("jobs", "Travaux", 1)];
    assert_eq!(labels_of(&plurals, "0-0", "job"), "travail");
    let accents = [("execution", "ejecución", 9), ("executions", "ejecuciones", 9)];
    assert_eq!(labels_of(&accents, "0-0", "execution"), "ejecución");
    let capitals = [("child", "Übung", 9), ("children", "Übungen", 9), ("child", "übung", 1)];
    assert_eq!(labels_of(&capitals, "0-0", "child/children"), "Übung");
    let alike = [("side", "part", 30), ("side", "partie", 20), ("sides", "parties", 9)];
    assert_eq!(labels_of(&alike, "0-0", "side"), "part partie");
    assert_eq!(
        labels_of(&[("tried", "essayé", 1), ("tries", "tente", 1)], "0-0", "try.v"),
        "essayé tente"
    );
}

#[test]
fn a_label_is_one_whole_word() {
    assert_eq!(labels_of(&[("(job)", "de (l'emploi),", 1)], "0-0 0-1", "job"), "emploi");
    assert_eq!(labels_of(&[("key-ring", "porte-clés.", 1)], "0-0", "key-ring"), "porte-clés");
    assert_eq!(labels_of(&[("bank", "大银行", 1)], "0-1 0-2", "bank"), "银行");
}

#[test]
fn an_article_that_is_linked_by_mistake_is_no_label() {
    let pairs = [("job", "emploi", 3), ("job", "la", 1), ("the", "la", 50)];
    assert_eq!(labels_of(&pairs, "0-0", "job"), "emploi");
}

#[test]
fn rare_labels_go_unless_they_are_asked_for() {
    let names: Vec<String> = ('a'..='l').map(|letter| letter.to_string().repeat(4)).collect();
    let counts = [900, 3, 3, 3, 3, 3, 3, 3, 3, 3, 2, 1];
    let pairs: Vec<_> =
        names.iter().zip(counts).map(|(name, count)| ("job", &**name, count)).collect();
    assert_eq!(labels_of(&pairs, "0-0", "job"), names[..10].join(" "));
    assert_eq!(labels_of(&pairs, "0-0", "job --rare-labels"), names.join(" "));
}

fn conllu(sentences: &[&[(&str, &str, &str)]]) -> String {
    let row = |(at, (form, lemma, part)): (usize, &(&str, &str, &str))| {
        format!("{}\t{form}\t{lemma}\t{part}\t_\t_\t_\t_\t_\t_\n", at + 1)
    };
    sentences
        .iter()
        .map(|words| words.iter().enumerate().map(row).collect::<String>() + "\n")
        .collect()
}

#[test]
fn lemmas_come_from_a_list_or_from_conllu() {
    let scratch = folder();
    scratch.write("lemmas", "\u{FEFF}Banques\tbanque\r\n\r\nrive\tbord\r\nrives\tbord\r\n");
    assert_eq!(
        labels(&scratch, &format!("{BANKS} --lemmas lemmas")),
        LABELS.replace("rive", "bord")
    );
    scratch.write("lemmas", conllu(&[&[("rives", "rive", "NOUN"), ("banques", "caisse", "NOUN")]]));
    assert!(
        labels(&scratch, &format!("{BANKS} --lemmas lemmas"))
            .starts_with("banque caisse banque rive rive")
    );
    scratch.write("lemmas", "rive\trive\nrive\trives\n");
    scratch.refuses(&format!("{BANKS} --lemmas lemmas"), "Swap its columns");
    scratch.write("lemmas", "rives rive\n");
    scratch.refuses(&format!("{BANKS} --lemmas lemmas"), "lemmas:1: expected a form, a tab");

    scratch.write("a", conllu(&[&[("Geese", "goose", "NOUN")], &[("goose", "goose", "VERB")]]));
    scratch.write("b", conllu(&[&[("Oies", "oie", "NOUN")], &[("pince", "pincer", "VERB")]]));
    let command = "wsd examples --source a --target b --language fr --words goose";
    assert_eq!(labels(&scratch, command), "oie");
    assert_eq!(labels(&scratch, &format!("{command}.v")), "pincer");
    scratch.write("b", text(&scratch, "b").replace("\tVERB", ""));
    scratch.refuses(command, "b:3: CoNLL-U has 10 columns");
}

#[test]
fn links_may_count_tokens_or_the_words_between_spaces() {
    let scratch = folder();
    let marked =
        |name| text(&scratch, name).lines().map(|line| format!("\"{line}\n")).collect::<String>();
    ["banks.en", "banks.fr"].into_iter().for_each(|name| scratch.write(name, marked(name)));
    scratch.ok("align banks.en banks.fr -o own");
    scratch.write("spaced", "1-1 0-0\r\n".repeat(12));
    for links in ["own", "spaced", "spaced --tokenized"] {
        assert_eq!(labels(&scratch, &format!("{BANKS} --links {links}")), LABELS, "{links}");
    }
    scratch.refuses(&format!("{BANKS} --links own --tokenized"), "own:1: the link");
}

#[test]
fn links_that_do_not_fit_are_refused() {
    let scratch = folder();
    let good = "0-0 1-1\n".repeat(11);
    for (links, cause) in [
        (
            format!("{good}1-5\n"),
            "links:12: the link 1-5 is out of range: the sentences have 4 and 5",
        ),
        (format!("{good}4294967297-0\n"), "links:12: the link 4294967297-0 is out of range"),
        (format!("{good}1:1\n"), "links:12: \"1:1\" is not a link"),
        (good.clone(), "links:11: the links end here, and there are 12 sentence pairs"),
        (good.repeat(2), "links:13: the links go on"),
    ] {
        scratch.write("links", links);
        scratch.refuses(&format!("{BANKS} --links links -o out.xml"), cause);
        assert!(!scratch.path("out.xml").exists());
    }
}

#[test]
fn markup_in_the_text_stays_text() {
    let scratch = Scratch::new();
    let sentence = "bank <head>&amp;</head></context> \"]]>";
    scratch.write("a", format!("{sentence}\u{1}\n"));
    scratch.write("b", "rive\n");
    scratch.write("links", "0-0\n");
    let command = "wsd examples --source a --target b --links links --words bank --translation es=a --language";
    let passage = corpus(&scratch, &format!("{command} fr")).passages.remove(0);
    assert_eq!((&*passage.text, &*passage.translations[0].text), (sentence, sentence));
    assert_eq!(passage.targets[0].span, 0..4);
    scratch.refuses(&format!("{command} f\"r"), "not a language code");
}

#[test]
fn words_without_examples_are_named() {
    let scratch = folder();
    assert!(with_remarks(&scratch, &format!("{BANKS},otter -q")).1.contains("of otter.n"));
    scratch.refuses(&format!("{BANKS}er"), "no translated occurrence of banker.n");
}

#[test]
fn translations_decide_where_the_english_cannot() {
    let scratch = folder();
    scratch.write("banks.en", "The bank is here.\n".repeat(12));
    scratch.write("links", "1-1\n".repeat(12));
    let sources = "--links links --translation es=banks.es --translation FR=banks.fr -o bank.xml";
    let (_, remarks) = with_remarks(&scratch, &format!("{BANKS} {sources}"));
    assert!(
        remarks.contains("into fr is not used")
            && !text(&scratch, "bank.xml").contains("lang=\"fr")
    );
    scratch.ok("wsd train bank.xml --features paper -o m");
    let tag = "wsd tag m test.data --translation es=test.es";
    scratch.write("test.es", "La orilla\nEl banco\n");
    assert_eq!(scratch.ok(tag), "bank.n 1 rive\nbank.n 2 banque\n");
    scratch.write("test.es", "La orilla\n");
    scratch.refuses(tag, "test.es: it has 1 lines, and there are 2 sentences");
    scratch.refuses(&format!("{BANKS} --translation es=test.es"), "there are 12 sentences");
    scratch.refuses(&format!("{tag} --translation es=banks.es"), "es has two translations");
}
