//! fastText's models: their scores, their imported files, and what is refused.

mod plain;

use sbfc::{Classifier, FeatureOptions, Input, Method, Model, Output, SimdLevel};

use self::plain::{HS, NS, OVA, Plain, SOFTMAX, Shape};
use crate::common::*;

const SMALL: Shape = Shape {
    version: 12,
    dim: 3,
    labels: 3,
    loss: SOFTMAX,
    word_ngrams: 2,
    minn: 2,
    maxn: 4,
    bucket: 101,
    is_pruned: false,
    knows_end: true,
};

fn random_shape(random: &mut Random) -> Shape {
    let mut pick = |choices: &[usize]| choices[random.below(choices.len())];
    let [minn, maxn] =
        [[0, 0], [2, 4], [2, 5], [1, 1], [0, 3], [3, 8], [4, 3]][pick(&[0, 0, 1, 2, 3, 4, 5, 6])];
    Shape {
        version: pick(&[11, 12, 12, 12]) as i32,
        dim: pick(&[1, 2, 5, 16, 20, 70]),
        labels: pick(&[1, 2, 2, 3, 7, 13, 40, 90]),
        loss: [HS, NS, SOFTMAX, OVA][pick(&[0, 0, 1, 2, 2, 3])],
        word_ngrams: pick(&[1, 2, 3, 5]),
        minn,
        maxn,
        bucket: pick(&[1, 64, 997, 5000]),
        is_pruned: pick(&[0, 1]) == 1,
        knows_end: pick(&[0, 1, 1]) == 1,
    }
}

/// Texts with every kind of token and separator, and some that are longer than a block.
fn awkward_texts(random: &mut Random) -> Vec<String> {
    let odd = [
        "<",
        ">",
        "😀𝔘",
        "é",
        "c1",
        "__label__c0",
        "__label__x",
        "x</s>",
        "\u{A0}",
        "a-word-of-more-than-sixteen-bytes",
    ];
    let mut texts = vec![String::new(), " \n".into(), "unknown".into(), "w1 </s> w2".into()];
    for (_, words) in examples(random.0, 20, 3) {
        let mut text = String::new();
        for word in words.split(' ') {
            text += if random.below(5) == 0 { odd[random.below(odd.len())] } else { word };
            text +=
                [" ", " ", "  ", "\n", "\r\n", "\t", "\0", "\x0B", "\x0C", ""][random.below(10)];
        }
        texts.push(text);
    }
    let long = texts[4..].concat().repeat(12);
    texts.extend([format!("{long} </s> {long}"), long, format!("w1 {} w2", "長いé".repeat(2500))]);
    texts
}

#[test]
fn scores_follow_the_plain_rules_at_every_simd_level() {
    let mut random = Random(16);
    for _ in 0..60 {
        let shape = random_shape(&mut random);
        let plain = Plain::new(shape, &mut random);
        let model = Model::from_bytes(&plain.file()).unwrap();
        let levels = SimdLevel::available().into_iter();
        let mut classifiers: Vec<_> =
            levels.map(|simd| Classifier::with_simd(&model, simd)).collect();
        // A score at the edge of a step of fastText's sigmoid table can fall on either side.
        let margin = if let NS | OVA = shape.loss { 1.0 / 128.0 } else { 0.001 };
        for text in awkward_texts(&mut random) {
            let mut found = classifiers.iter_mut().map(|classifier| {
                let scores = classifier.classify(&text).unwrap();
                scores
                    .answer()
                    .map(|_| (0..shape.labels).map(|class| scores.score(class)).collect::<Vec<_>>())
            });
            let (first, expected) = (found.next().unwrap(), plain.probabilities(&text));
            assert!(found.all(|other| other == first), "{shape:?}");
            assert_eq!(first.is_some(), expected.is_some(), "{shape:?} {text:.80}");
            for (found, expected) in first.iter().flatten().zip(expected.iter().flatten()) {
                assert!(
                    (found - expected).abs() < margin,
                    "{found} {expected} {shape:?} {text:.80}"
                );
            }
        }
    }
}

#[test]
fn models_that_fasttext_trained_give_what_it_prints() {
    for (name, extension) in [("topics", "bin"), ("languages", "ftz")] {
        let model = Model::open(fixture(&format!("fasttext/{name}.{extension}"))).unwrap();
        let found = predictions(&model, &[Input::Path(fixture("test.txt"))], &threads(1)).unwrap();
        let expected =
            std::fs::read_to_string(fixture(&format!("fasttext/{name}.expected"))).unwrap();
        assert_eq!(found.lines().count(), expected.lines().count());
        for (found, expected) in found.lines().zip(expected.replace("__label__", "").lines()) {
            for (found, expected) in found.split('\t').zip(expected.split(' ')) {
                match expected.parse::<f64>() {
                    Ok(expected) => {
                        assert!((found.parse::<f64>().unwrap() - expected).abs() < 1e-4)
                    }
                    Err(_) => assert_eq!(found, expected),
                }
            }
        }
    }
}

#[test]
fn results_ignore_threads_batches_and_what_the_cache_holds() {
    // Enough distinct tokens to fill the cache more than once.
    let mut lines = corpus(3, 6000, 3);
    lines.extend(
        (0..3000).map(|n| (0..100).map(|m| format!("t{n}x{m} ")).collect::<String>() + "\n"),
    );
    lines.extend(lines[..6000].to_vec());
    for shape in [SMALL, Shape { dim: 40, labels: 50, loss: HS, ..SMALL }] {
        let model = Model::from_bytes(&Plain::new(shape, &mut Random(1)).file()).unwrap();
        let whole = predictions(&model, &text(&lines), &threads(1)).unwrap();
        assert!(whole == predictions(&model, &text(&lines), &threads(3)).unwrap());
        assert!(whole.lines().take(6000).eq(whole.lines().skip(9000)));
        for (line, expected) in lines.iter().zip(whole.lines()).step_by(499) {
            let alone = predictions(&model, &[Input::bytes(line.clone())], &threads(1)).unwrap();
            assert_eq!(alone.trim_end(), expected);
        }
    }
}

#[test]
fn an_imported_model_is_checked_and_gives_the_same_scores() {
    let lines = text(&corpus(4, 200, 3));
    for shape in [SMALL, Shape { dim: 40, labels: 35, bucket: 9000, is_pruned: true, ..SMALL }] {
        let (file, mut imported) = (Plain::new(shape, &mut Random(2)).file(), Vec::new());
        Model::import(&Input::bytes(file.clone()), Output::writer(&mut imported)).unwrap();
        let [direct, reopened] = [&file, &imported].map(|bytes| Model::from_bytes(bytes).unwrap());
        assert_eq!(
            (reopened.method(), reopened.labels()[1].name.as_str()),
            (Method::FastText, "c1")
        );
        assert_eq!(reopened.describe().fasttext.unwrap().dim, shape.dim);
        let scores = |model| predictions(model, &lines, &threads(1)).unwrap();
        assert_eq!(scores(&direct), scores(&reopened));
        let middle = imported.len() / 2;
        imported[middle] ^= 1;
        assert!(message(Model::from_bytes(&imported)).contains("damaged"));
    }
}

#[test]
fn explanations_add_up_to_the_score() {
    let mut random = Random(5);
    for _ in 0..30 {
        let shape = random_shape(&mut random);
        let model = Model::from_bytes(&Plain::new(shape, &mut random).file()).unwrap();
        let mut classifier = model.classifier();
        for text in awkward_texts(&mut random).iter().step_by(3) {
            let explanation = classifier.explain(text).unwrap();
            let Some(probability) = explanation.probability else { continue };
            let parts: f64 = explanation.features.iter().map(|it| it.contribution).sum();
            assert!((explanation.bias + parts - explanation.score).abs() < 1e-6);
            let scores = classifier.classify(text).unwrap();
            let logs: Vec<f64> = (0..shape.labels).map(|class| scores.score(class).ln()).collect();
            let (found, expected) = match shape.loss {
                HS => (explanation.score.exp(), probability),
                SOFTMAX if logs.iter().any(|&log| log < -70.0) => continue,
                SOFTMAX => (
                    explanation.score,
                    probability.ln() - logs.iter().sum::<f64>() / logs.len() as f64,
                ),
                _ => (1.0 / (1.0 + (-explanation.score).exp()), probability),
            };
            assert!((found - expected).abs() < 0.01, "{found} {expected} {shape:?}");
        }
    }
}

#[test]
fn explanations_and_inspection_name_words_and_pairs() {
    let model = Model::open(fixture("fasttext/topics.bin")).unwrap();
    let explanation = model.classifier().explain("the goal the qqq").unwrap();
    let mut names: Vec<_> = explanation.features.iter().map(|it| &it.feature[..]).collect();
    names.sort_unstable();
    assert_eq!(names, ["goal", "goal the", "qqq </s>", "the", "the goal", "the qqq"]);
    let strongest = model.strongest_features(2);
    assert!(strongest.iter().any(|words| !words.is_empty()));
    for (label, words) in model.labels().iter().zip(strongest) {
        for word in words {
            assert_eq!(model.classifier().classify(&word).unwrap().label(), label.name);
        }
    }
}

#[test]
fn cut_changed_and_unsuitable_files_are_refused() {
    let quantised = std::fs::read(fixture("fasttext/languages.ftz")).unwrap();
    let dense = Plain::new(SMALL, &mut Random(3)).file();
    for file in [&quantised, &dense] {
        for len in (4..file.len()).step_by(7) {
            assert!(
                message(Model::from_bytes(&file[..len])).contains("fastText model is damaged"),
                "{len}"
            );
        }
    }
    let with = |at: usize, bytes: [u8; 4]| {
        let mut file = dense.clone();
        file[at..at + 4].copy_from_slice(&bytes);
        message(Model::from_bytes(&file))
    };
    assert!(with(4, 13_i32.to_le_bytes()).contains("file version 13"));
    assert!(with(36, 2_i32.to_le_bytes()).contains("word vectors"));
    assert!(with(8, i32::MAX.to_le_bytes()).contains("-dim is 2147483647"));
    assert!(with(40, 0_i32.to_le_bytes()).contains("-bucket is 0"));
    assert!(with(40, i32::MAX.to_le_bytes()).contains("does not fit"));
    assert!(with(64, (-1_i32).to_le_bytes()).contains("negative"));
    for at in [dense.len() - 4, dense.len() - 4 * 9 - 17 - 4] {
        assert!(with(at, f32::NAN.to_le_bytes()).contains("not a finite number"));
    }
}

#[test]
fn a_changed_byte_gives_a_refusal_or_probabilities() {
    let (mut random, file) = (Random(7), std::fs::read(fixture("fasttext/languages.ftz")).unwrap());
    let mut refused = 0;
    for _ in 0..1500 {
        let mut file = file.clone();
        let at = if random.below(2) == 0 { random.below(100) } else { random.below(file.len()) };
        file[at] = random.below(256) as u8;
        match Model::from_bytes(&file) {
            Ok(model) => assert!(
                (0.0..=1.0).contains(&model.classifier().classify("la banque").unwrap().score(0))
            ),
            Err(_) => refused += 1,
        }
    }
    assert!(refused > 300);
}

#[test]
fn what_needs_features_in_place_of_text_is_refused() {
    let (model, mut packed) = (Model::open(fixture("fasttext/topics.bin")).unwrap(), Vec::new());
    let records = text(&corpus(1, 20, 2));
    sbfc::pack(&records, Output::writer(&mut packed), &FeatureOptions::default(), &threads(1))
        .unwrap();
    let predict = |inputs: &[Input]| predictions(&model, inputs, &threads(1));
    assert_eq!(predict(&[Input::bytes(packed)]).unwrap(), predict(&records).unwrap());
    assert!(message(predict(&[Input::Path(fixture("formats/v2.pack"))])).contains("holds no text"));
    assert!(message(model.classifier().instance("goal")).contains("not instances"));
    assert!(
        message(sbfc::train(&records, &method(Method::FastText), &threads(1)))
            .contains("cannot train")
    );
    let native = Input::Path(fixture("formats/v2-compact.sbfc"));
    assert!(
        message(Model::import(&native, Output::writer(Vec::new()))).contains("needs no importing")
    );
}
