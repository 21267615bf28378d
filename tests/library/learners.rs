//! The other learners, multi-label data, and models that explain themselves.

use std::collections::{BTreeMap, BTreeSet};

use sbfc::{
    FeatureOptions, FitOptions, Input, Method, Metrics, Model, Output, PredictOptions, TrainOptions,
};

use crate::common::*;

fn measure(model: &Model, lines: &[String]) -> Metrics {
    model.evaluate(&text(lines), &threads(2)).unwrap().0
}

fn fitted(fit: FitOptions) -> TrainOptions {
    TrainOptions { fit, ..Default::default() }
}

/// Every other record is two records joined, with the labels of both.
fn multi_label_corpus(seed: u64, classes: usize) -> Vec<String> {
    let join =
        |three: &[String]| [format!("{} {}", three[0].trim_end(), three[1]), three[2].clone()];
    corpus(seed, 6000, classes).chunks(3).flat_map(join).collect()
}

#[test]
fn the_held_out_estimate_is_close_to_accuracy_on_new_records() {
    for classes in [2, 90] {
        for rule in [Method::Tuned, Method::Svm, Method::Nb, Method::Sbfc, Method::Baseline] {
            let model = train(&corpus(1, 6000, classes), &method(rule));
            let (estimate, metrics) = (
                model.describe().held_out_accuracy.unwrap(),
                measure(&model, &corpus(2, 4000, classes)),
            );
            assert!(
                (f64::from(estimate) - metrics.accuracy).abs() < 0.05,
                "{rule}: {estimate} and {}",
                metrics.accuracy
            );
            assert!(
                rule != Method::Svm || metrics.accuracy > 0.7 && metrics.ece.unwrap() < 0.08,
                "{:?}",
                metrics.ece
            );
        }
    }
}

#[test]
fn naive_bayes_agrees_with_its_formula() {
    let set =
        |text: &str| text.replace(',', " ,").split(' ').map(str::to_owned).collect::<BTreeSet<_>>();
    let training: Vec<_> =
        examples(7, 600, 4).into_iter().map(|(label, text)| (label, set(&text))).collect();
    let vocabulary: BTreeSet<_> = training.iter().flat_map(|record| &record.1).collect();
    let mut what = method(Method::Nb);
    what.features.ngrams = Some(1);
    let model = train(&corpus(7, 600, 4), &what);
    for (_, text) in examples(8, 30, 4) {
        let likelihood = |label: &sbfc::Label| {
            let own: Vec<_> = training.iter().filter(|record| record.0 == label.name).collect();
            let mass = own.iter().map(|record| record.1.len()).sum::<usize>() + vocabulary.len();
            let chance = |word: &String| {
                (own.iter().filter(|record| record.1.contains(word)).count() + 1) as f64
                    / mass as f64
            };
            own.len() as f64
                * set(&text)
                    .iter()
                    .filter(|word| vocabulary.contains(word))
                    .map(chance)
                    .product::<f64>()
        };
        let expected: Vec<f64> = model.labels().iter().map(likelihood).collect();
        let mut classifier = model.classifier();
        let scores = classifier.classify(&text).unwrap();
        assert!((0..4).all(|class| {
            (scores.score(class) - expected[class] / expected.iter().sum::<f64>()).abs() < 1e-5
        }));
    }
}

#[test]
fn multi_label_models_give_sets_of_labels() {
    for (rule, classes) in [(Method::Tuned, 30), (Method::Svm, 30), (Method::Svm, 2)] {
        let (training, test) = (multi_label_corpus(1, classes), multi_label_corpus(2, classes));
        let several = train(&training, &method(rule));
        let one = train(
            &training,
            &fitted(FitOptions { method: rule, multi_label: Some(false), ..Default::default() }),
        );
        assert!(several.cut().is_some() && one.cut().is_none());
        assert!(measure(&several, &test).micro_f1 > measure(&one, &test).micro_f1 + 0.03, "{rule}");

        let mut out = Vec::new();
        several
            .predict(
                &text(&test),
                Output::writer(&mut out),
                &PredictOptions { scores: true, ..Default::default() },
                &threads(2),
            )
            .unwrap();
        let out = String::from_utf8(out).unwrap();
        let others: Vec<f64> = out
            .lines()
            .flat_map(|line| line.split('\t').skip(3).step_by(2))
            .map(|score| score.parse().unwrap())
            .collect();
        assert!(
            others.len() > 200
                && others.iter().all(|&score| score >= several.cut().unwrap())
                && out.lines().filter(|line| line.is_empty()).count() < test.len() / 100
        );
    }
}

#[test]
fn balancing_takes_the_class_sizes_out_of_the_odds() {
    let training = corpus(1, 3000, 12);
    let models = [false, true]
        .map(|balance| train(&training, &fitted(FitOptions { balance, ..Default::default() })));
    let [plain, balanced] = models.each_ref().map(|model| {
        let mut classifier = model.classifier();
        let scores = classifier.classify("w1 w2 w3").unwrap();
        scores.score(11) / scores.score(0)
    });
    let sizes = models[0].labels()[0].records as f64 / models[0].labels()[11].records as f64;
    assert!(
        sizes > 10.0 && (balanced / plain / sizes - 1.0).abs() < 1e-3,
        "{plain}, {balanced} and {sizes}"
    );
    let refused = fitted(FitOptions { method: Method::Sbfc, balance: true, ..Default::default() });
    assert!(message(sbfc::train(&text(&training), &refused, &threads(1))).contains("--balance"));
}

#[test]
fn a_model_is_cut_to_a_size_at_little_cost() {
    let (training, test) = (corpus(1, 5000, 8), corpus(2, 3000, 8));
    for rule in [Method::Tuned, Method::Svm, Method::Nb] {
        let limited = |size| {
            sbfc::train(
                &text(&training),
                &fitted(FitOptions { method: rule, max_size: Some(size), ..Default::default() }),
                &threads(2),
            )
        };
        let whole = train(&training, &method(rule));
        let size = whole.to_bytes().len() as u64;
        assert!(limited(size).unwrap().model.to_bytes() == whole.to_bytes());
        let small = limited(size / 10).unwrap().model;
        assert!(small.to_bytes().len() as u64 <= size / 10);
        assert!(measure(&small, &test).accuracy > measure(&whole, &test).accuracy - 0.03, "{rule}");
        assert!(message(limited(100)).contains("--max-size is too small"));
    }
}

#[test]
fn the_default_learns_not_to_count_a_stock_phrase_word_by_word() {
    // A long phrase leans one way, and a single word is never wrong.
    let record = |random: &mut Random| {
        let class = random.below(3);
        let phrase = if random.below(4) == 0 { (class + 1) % 3 } else { class };
        let stock: String = (0..20)
            .filter(|_| random.below(10) > 0)
            .map(|at| format!(" stock{phrase}x{at}"))
            .collect();
        let sure = format!("sure{class}x{}", random.below(5));
        // It also turns up as noise, beside a word that says so.
        let noise = if random.below(2) == 0 {
            format!("not sure{}x{}", random.below(3), random.below(5))
        } else {
            String::new()
        };
        format!("__label__c{class} {sure}{stock} {noise} w{}\n", random.below(1000))
    };
    let lines = |seed| {
        let mut random = Random(seed);
        (0..4000).map(|_| record(&mut random)).collect::<Vec<_>>()
    };
    let [tuned, nb] = [Method::Tuned, Method::Nb]
        .map(|rule| measure(&train(&lines(1), &method(rule)), &lines(2)).accuracy);
    assert!(tuned > 0.95 && nb < 0.8, "{tuned} and {nb}");
}

#[test]
fn a_threshold_gives_exactly_the_labels_that_reach_it() {
    for (rule, classes) in
        [(Method::Tuned, 100), (Method::Svm, 100), (Method::Svm, 3), (Method::Nb, 9)]
    {
        let model = train(&multi_label_corpus(1, classes), &method(rule));
        let (mut classifier, mut found, mut expected) =
            (model.classifier(), Vec::new(), Vec::new());
        for (_, text) in examples(2, 50, classes) {
            let scores = classifier.classify(&text).unwrap();
            for least in
                [0.0, 1e-9, 0.01, 0.3, 0.9999, 1.0, scores.score(scores.best()), scores.score(2)]
            {
                scores.at_least(least, &mut found);
                scores.top(usize::MAX, &mut expected);
                expected.retain(|&class| scores.score(class) >= least);
                assert_eq!(found, expected, "{rule} at {least}");
            }
        }
    }
}

#[test]
fn svm_refuses_counts() {
    let (counts, _) =
        sbfc::count(&text(&corpus(1, 50, 2)), &FeatureOptions::default(), &threads(1)).unwrap();
    assert!(message(counts.fit(&method(Method::Svm).fit)).contains("counts do not hold them"));
    let mut file = Vec::new();
    counts.write(Output::writer(&mut file)).unwrap();
    assert!(
        message(sbfc::train(&[Input::bytes(file)], &method(Method::Svm), &threads(1)))
            .contains("counts do not hold them")
    );
}

#[test]
fn contributions_add_up_to_what_the_kernel_scores() {
    let rules = [
        Method::Tuned,
        Method::Svm,
        Method::Nb,
        Method::Sbfc,
        Method::Sbfc1,
        Method::Sbfc2,
        Method::Baseline,
    ];
    for (rule, classes) in
        rules.into_iter().flat_map(|rule| [2, 9, 70].map(|classes| (rule, classes)))
    {
        let mut what = method(rule);
        what.features.chars = (rule != Method::Nb).then_some(4);
        let model = train(&corpus(1, 900, classes), &what);
        let mut classifier = model.classifier();
        for text in examples(2, 10, classes).into_iter().map(|(_, text)| text + " w0") {
            let explanation = classifier.explain(&text).unwrap();
            let scores = classifier.classify(&text).unwrap();
            let logs: Vec<f64> =
                (0..model.labels().len()).map(|class| scores.score(class).ln()).collect();
            let centred = logs[scores.best()] - logs.iter().sum::<f64>() / logs.len() as f64;
            let expected =
                if rule.gives_probabilities() { centred } else { scores.score(scores.best()) };
            let sum = explanation.bias
                + explanation.features.iter().map(|it| it.contribution).sum::<f64>();
            assert_eq!(explanation.label, scores.label());
            assert!(
                (sum - expected).abs() < 1e-3 && (sum - explanation.score).abs() < 1e-9,
                "{rule}: {sum} and {expected}"
            );
        }
    }
}

#[test]
fn evaluation_lists_places_confusions_coverage_and_mistakes() {
    let lines = |text: &str| text.split_inclusive('\n').map(str::to_owned).collect::<Vec<_>>();
    let model = train(
        &lines("__label__a\n__label__a\n__label__a\n__label__b\n__label__b\n__label__c\n"),
        &method(Method::Baseline),
    );
    let metrics = measure(
        &model,
        &lines("__label__a one\n__label__b two\n__label__b three\n__label__c four\n"),
    );
    assert_eq!(
        metrics.top_k_accuracy,
        BTreeMap::from([(1, 0.25), (2, 0.75), (3, 1.0), (4, 1.0), (5, 1.0)])
    );
    assert!(
        metrics
            .confusions
            .iter()
            .map(|it| (&it.label[..], &it.predicted[..], it.records))
            .eq([("b", "a", 2), ("c", "a", 1)])
    );
    assert!(metrics.mistakes.iter().map(|it| &it.text[..]).eq(["four", "three", "two"]));
    assert!(
        metrics
            .coverage
            .iter()
            .all(|row| row.threshold <= 0.5 && row.coverage == 1.0 && row.accuracy == 0.25)
    );
}

#[test]
fn ten_thousand_labels_work() {
    let lines: Vec<_> = (0..20_000)
        .map(|n| {
            format!("__label__{0} the item{0} of shelf{1} w{2}\n", n % 10_000, n % 100, n % 37)
        })
        .collect();
    let model = train(&lines, &TrainOptions::default());
    assert!(model.labels().len() == 10_000 && measure(&model, &lines[..500]).accuracy == 1.0);
}
