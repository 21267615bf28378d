//! Every method and set of features learns, in any language.

use sbfc::wsd::{Corpus, SenseModel, SenseOptions};
use sbfc::{Input, RunOptions};

use crate::common::{Random, threads};
use crate::{folder, text};

#[test]
fn every_method_answers_every_instance_and_tags_text() {
    let scratch = folder();
    for method in ["tuned", "svm", "nb", "knn", "sbfc", "sbfc1", "sbfc2", "baseline"] {
        for features in ["default", "umd", "paper"] {
            scratch
                .ok(&format!("wsd train train.xml -o m --method {method} --features {features}"));
            scratch.ok("wsd tag m test.xml -o answers");
            let score = scratch.json("wsd score answers test.key --json");
            let recall = score["recall"].as_f64().unwrap();
            assert_eq!(score["attempted"], 1.0);
            assert!(
                if method == "baseline" { recall == 0.5 } else { recall > 0.5 },
                "{method} {features}: {recall}"
            );
        }
        assert!(scratch.piped("wsd tag m", "the bank account").contains("\"money\""), "{method}");
    }
}

#[test]
fn the_default_gives_the_key() {
    let scratch = folder();
    assert_eq!(scratch.ok("wsd tag m test.xml"), text(&scratch, "test.key"));
}

#[test]
fn translations_are_features_and_answers_take_semevals_layouts() {
    let scratch = folder();
    let instance = |id: usize, answer: &str, spanish: &str| {
        format!(
            "<instance id=\"{id}\">{answer}<context>the <head>coach</head> left</context>\
             <translation lang=\"es\">{spanish}</translation></instance>"
        )
    };
    let sample = |instances: &[String]| {
        format!(
            "<corpus target=\"fr\"><lexelt item=\"coach.n\">{}</lexelt></corpus>",
            instances.concat()
        )
    };
    let (bus, trainer) = ("<answer senseid=\"car de ligne\"/>", "<answer senseid=\"entraîneur\"/>");
    let train = [
        (bus, "el autocar"),
        (bus, "un autocar"),
        (bus, "ese autocar"),
        (trainer, "el entrenador"),
        (trainer, "un entrenador"),
    ];
    let train: Vec<_> = (1..).zip(train).map(|(id, it)| instance(id, it.0, it.1)).collect();
    scratch.write("a.xml", sample(&train));
    scratch
        .write("b.xml", sample(&[instance(1, "", "su entrenador"), instance(2, "", "su autocar")]));
    scratch.ok("wsd train a.xml -o m --features paper");
    assert_eq!(scratch.ok("wsd tag m b.xml"), "coach.n 1 entraîneur\ncoach.n 2 car_de_ligne\n");
    assert!(
        scratch.ok("wsd tag m b.xml --answers best").starts_with("coach.n.fr 1 :: entraîneur;\n")
    );
    assert!(
        scratch
            .ok("wsd tag m b.xml --answers oof")
            .ends_with("coach.n.fr 2 ::: car de ligne;entraîneur;\n")
    );
    assert!(crate::remarks(&scratch, "wsd tag m").contains("translations into es"));
}

#[test]
fn unspaced_chinese_needs_no_segmenter() {
    let scratch = folder();
    scratch.ok("wsd train chinese.xml -o m");
    let tagged = scratch.piped("wsd tag m", "哥哥下午打篮球，然后打电话，说比赛很有意思。\n");
    let tagged: serde_json::Value = serde_json::from_str(&tagged).unwrap();
    let found = tagged["senses"].as_array().unwrap().iter();
    let found: Vec<_> =
        found.map(|it| format!("{} {} {}", it["sense"], it["start"], it["end"])).collect();
    assert_eq!(found, ["\"play\" 4 5", "\"call\" 10 11", "\"fun\" 19 21"]);
}

/// Words whose next word tells the sense in `clear` of ten cases. `sense` picks each instance's.
fn planted(
    seed: u64,
    words: usize,
    instances: usize,
    clear: usize,
    sense: fn(&mut Random, usize) -> usize,
) -> Corpus {
    let (mut random, mut xml) = (Random(seed), String::new());
    for word in 0..words {
        xml += &format!("<lexelt item=\"w{word}\">");
        for id in 0..instances {
            let sense = sense(&mut random, id);
            let clue = if random.below(10) < clear { format!("c{sense}") } else { "of".into() };
            let noise: String = (0..12).map(|_| format!("n{} ", random.skewed(300))).collect();
            xml += &format!(
                "<instance id=\"{id}\"><answer senseid=\"s{sense}\"/>\
                 <context>{noise}the <head>w{word}</head> {clue} .</context></instance>"
            );
        }
        xml += "</lexelt>";
    }
    Corpus::read(&[Input::bytes(xml)], &RunOptions::default()).unwrap()
}

fn train(corpus: &Corpus, run: &RunOptions) -> SenseModel {
    SenseModel::train(corpus, &SenseOptions::default(), run).unwrap().model
}

/// Holding a record out must not give its label away, whether senses are tiny or exactly even.
#[test]
fn held_out_accuracy_is_what_new_instances_get() {
    let (run, tiny, even) =
        (threads(2), |random: &mut Random, _| random.skewed(6), |_: &mut Random, id| id % 2);
    for (words, instances, sense) in
        [(60, 30, tiny as fn(&mut Random, usize) -> usize), (1, 2000, even)]
    {
        let [seen, unseen] = [1, 2].map(|seed| planted(seed, words, instances, 6, sense));
        let model = train(&seen, &run);
        let answers = model.answer(&unseen, 1, &run).unwrap().answers;
        let right = unseen
            .targets()
            .zip(&answers)
            .filter(|((_, it), answer)| it.senses[0] == answer.senses[0].0);
        let accuracy = right.count() as f32 / answers.len() as f32;
        let estimate = model.about().held_out_accuracy.unwrap();
        assert!(
            accuracy > 0.62 && (accuracy - estimate).abs() < 0.05,
            "{words}: {accuracy} {estimate}"
        );
    }
}

#[test]
fn a_model_is_the_same_at_any_thread_count() {
    let corpus = planted(3, 20, 40, 8, |random, _| random.skewed(4));
    let [one, four] = [1, 4].map(|count| {
        let mut bytes = Vec::new();
        train(&corpus, &threads(count)).write(sbfc::Output::writer(&mut bytes)).unwrap();
        bytes
    });
    assert!(one == four);
}

#[test]
fn cross_validation_finds_a_clue_only_where_there_is_one() {
    let validate = |clear| {
        let corpus = planted(4, 10, 60, clear, |random, _| random.below(3));
        corpus.cross_validate(&SenseOptions::default(), 4, &threads(2)).unwrap()
    };
    let (clear, blind) = (validate(10), validate(0));
    assert!(clear.recall > 0.95 && clear.most_frequent < 0.45, "{clear:?}");
    assert!(blind.recall < 0.45 && blind.instances == 600, "{blind:?}");
}
