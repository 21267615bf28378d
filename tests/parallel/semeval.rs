//! SemEval's measures.

use sbfc::Input;
use sbfc::wsd::parallel::semeval::Measure::{self, Accuracy, Best, OutOfFive};
use sbfc::wsd::parallel::semeval::{Score, score};

use crate::common::{message, threads};
use crate::folder;

fn scored(answers: &str, gold: &str, measure: Measure) -> sbfc::Result<Score> {
    let [answers, gold] = [answers, gold].map(|text| [Input::bytes(text.to_owned())]);
    score(&answers, &gold, measure, &threads(1))
}

#[test]
fn credit_follows_the_official_rules() {
    let gold = "\u{FEFF}w.n.fr 1 :: Bus 4;porte-clés 2;l'eau 1;Übung 1;part 0;pn 5;\r\n";
    for (answers, measure, credit) in [
        (":: bus;", Best, 0.5),
        (":: BUS;tram", Best, 0.25),
        (":: porte clés;", Best, 0.25),
        (":: part;", Best, 0.125),
        (":: leau;", Best, 0.125),
        (":: l'eau;", Best, 0.0),
        (":: übung;", Best, 0.0),
        (":: pn;", Best, 0.0),
        ("::: bus;bus;a;b;Übung;porte-clés;", OutOfFive, 1.125),
        (":: l'eau;", Accuracy, 1.0),
        ("::: tram;bus;", Accuracy, 0.0),
    ] {
        let found = scored(&format!("w.n.fr 1 {answers}"), gold, measure).unwrap();
        assert_eq!(found.recall, credit, "{answers}");
    }
}

#[test]
fn figures_are_means_over_the_words() {
    let gold = "a.n.fr 1 :: x 2;\na.n.fr 2 :: x 2;\na.n.fr 3 :: x 1;\nb.n.fr 1 :: y 1;z 1;\n";
    let answers = "a.n.fr 1 :: x;\na.n.fr 1 :: q;\na.n.fr 2 ::\na.n.fr 3 :: x;\nb.n.fr 1 :: z;\n";
    let Score { precision, recall, attempted, instances, unmatched, .. } =
        scored(answers, gold, Best).unwrap();
    assert_eq!((precision, recall, attempted, instances, unmatched), (0.75, 0.5, 0.75, 3, 1));
}

#[test]
fn the_wrong_files_are_refused() {
    let gold = "w.n.fr 1 :: x 2;\n";
    for (answers, gold, measure, cause) in [
        ("w.n.de 1 :: x;", gold, Best, "same words and language"),
        ("w.n.fr 1 ::: x;", gold, Best, "Use --measure oof"),
        ("w.n.fr 1 :: x;", gold, OutOfFive, "Use --measure best"),
        ("w.n 1 x", gold, Accuracy, "--answers best"),
        (gold, "w.n.fr 1 :: x;", Best, "Give the answers first"),
        (gold, "", Best, "no instance to score"),
    ] {
        let said = message(scored(answers, gold, measure));
        assert!(said.contains(cause), "{said}");
    }
}

#[test]
fn a_folder_stands_for_its_files() {
    let scratch = folder();
    scratch.write("gold/bank_gold.txt", scratch.read("bank_gold.txt"));
    scratch.write("gold/ring_gold.txt", "ring.n.fr 1 :: anneau 3;\n");
    scratch.write("run/ring.n.best", "ring.n.fr 1 :: anneau;\n");
    scratch.write("run/bank.n.oof", "bank.n.fr 2 ::: rive;berge;\n");
    assert_eq!(scratch.json("wsd score run gold --measure best --json")["recall"], 0.5);
    assert_eq!(scratch.json("wsd score run gold --measure oof --json")["recall"], 0.25);
}
