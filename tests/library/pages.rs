//! Scores of long, mixed and unknown text, by models that were trained on sentences.

use sbfc::{
    Classifier, FeatureOptions, FitOptions, Input, Method, Model, Output, SimdLevel, TrainOptions,
};

use crate::common::*;

/// Made-up languages: each has a name, its letters, and what stands between its words.
const LANGUAGES: [(&str, &str, &str); 6] = [
    ("aaa", "aeiobdgkl", " "),
    ("bbb", "aeumnprst", " "),
    ("ccc", "iouvwzfhc", " "),
    ("ddd", "аеиобдгкл", " "),
    ("eee", "αειοβδγκλ", " "),
    ("thai", "กขคงจฉชซญดตถทนบปผพมยรลวสหอ", ""),
];
const UNSEEN: (&str, &str, &str) = ("unseen", "աբգդեզէըթ", " ");

fn sentences((_, letters, space): (&str, &str, &str), count: usize, random: &mut Random) -> String {
    let letters: Vec<char> = letters.chars().collect();
    let word = |number: usize| -> String {
        let mut spelling = Random(number as u64);
        (0..3 + number % 5).map(|_| letters[spelling.below(letters.len())]).collect()
    };
    let mut sentence = |_| {
        let words = (0..8 + random.below(10)).map(|_| word(random.skewed(500)));
        words.collect::<Vec<_>>().join(space) + ". "
    };
    (0..count).map(&mut sentence).collect()
}

fn training_lines() -> Vec<String> {
    let random = &mut Random(1);
    let line = |at: usize| {
        let language = LANGUAGES[at % LANGUAGES.len()];
        // The script without spaces is rare, as it is in real sets, so that pieces stay short.
        let language = if language.2.is_empty() && at > 300 { LANGUAGES[at % 5] } else { language };
        format!("__label__{} {}\n", language.0, sentences(language, 1, random))
    };
    (0..1500).map(line).collect()
}

fn models() -> Vec<Model> {
    let several = FitOptions { multi_label: Some(true), ..Default::default() };
    let several = TrainOptions { fit: several, ..Default::default() };
    let all = [method(Method::Tuned), method(Method::Svm), method(Method::Nb), several];
    all.iter().map(|what| train(&training_lines(), what)).collect()
}

fn score_of(model: &Model, label: &str, text: &str) -> f64 {
    let class = model.labels().iter().position(|it| it.name == label).unwrap();
    model.classifier().classify(text).unwrap().score(class)
}

fn best_score(model: &Model, text: &str) -> f64 {
    let mut classifier = model.classifier();
    let scores = classifier.classify(text).unwrap();
    scores.answer().map_or(0.0, |class| scores.score(class))
}

fn characters(text: &str) -> f64 {
    text.chars().filter(|c| !c.is_whitespace()).count() as f64
}

#[test]
fn a_score_is_the_share_of_the_text_that_has_the_label() {
    let random = &mut Random(2);
    for model in models() {
        // The longest are tokenised in parts.
        for (own, others) in [(4, 36), (20, 20), (360, 40), (2000, 2000)] {
            for other in [LANGUAGES[1], LANGUAGES[3], LANGUAGES[5], UNSEEN] {
                let own = sentences(LANGUAGES[0], own, random);
                let text = own.clone() + &sentences(other, others, random);
                let (score, share) =
                    (score_of(&model, "aaa", &text), characters(&own) / characters(&text));
                // Unknown text has the prior, a fifth of which is this label's.
                let expected = share + if other == UNSEEN { (1.0 - share) / 5.0 } else { 0.0 };
                assert!(
                    (score - expected).abs() < 0.12,
                    "{score} for {expected} with {other:?} by {model:?}",
                    model = model.method()
                );
            }
        }
    }
}

#[test]
fn a_slight_leaning_does_not_grow_with_the_length() {
    let text = |records| {
        examples(3, records, 2).into_iter().map(|(_, text)| text + " ").collect::<String>()
    };
    for rule in [Method::Tuned, Method::Svm, Method::Nb] {
        let model = train(&corpus(1, 3000, 2), &method(rule));
        let scores = [300, 3000, 30_000].map(|records| score_of(&model, "c1", &text(records)));
        assert!(scores.iter().all(|score| (score - scores[2]).abs() < 0.1), "{rule}: {scores:?}");
        assert!((0.02..0.5).contains(&scores[2]), "{rule}: {scores:?}");
    }
}

#[test]
fn a_sentence_without_spaces_does_not_outvote_a_paragraph() {
    let random = &mut Random(3);
    for model in models() {
        for before in 0..=3 {
            let parts = [(0, before), (5, 1), (0, 3 - before)];
            let text = parts.map(|(language, count)| sentences(LANGUAGES[language], count, random));
            assert_eq!(model.classifier().classify(&text.concat()).unwrap().label(), "aaa");
        }
    }
}

#[test]
fn unknown_text_counts_against_confidence() {
    let random = &mut Random(4);
    let known = sentences(LANGUAGES[0], 1, random);
    let few_words = known.split(' ').take(3).collect::<Vec<_>>().join(" ");
    let table: String = (0..400).map(|n| format!("{}.{} | ", n * 7 % 100, n % 10)).collect();
    for model in models() {
        assert!(best_score(&model, &known) > 0.9, "{}", model.method());
        for junk in [
            sentences(UNSEEN, 4, random) + &few_words,
            sentences(UNSEEN, 100, random) + &few_words,
            table.clone() + &few_words,
            "| . | --- |".into(),
            "\u{200E}\u{200B}\u{200D}".into(),
        ] {
            assert!(best_score(&model, &junk) < 0.35, "{}: {junk}", model.method());
        }
    }
}

#[test]
fn a_url_does_not_outvote_its_sentence() {
    let (random, model) = (&mut Random(5), train(&training_lines(), &TrainOptions::default()));
    let path = sentences(LANGUAGES[1], 2, random).replace(". ", "/").replace(' ', "-");
    let text = format!("{} https://example.com/{path}", sentences(LANGUAGES[0], 1, random));
    assert!(score_of(&model, "aaa", &text) > 0.9);
}

/// Short, long, mixed, unknown and very long texts.
fn awkward_texts() -> Vec<String> {
    let random = &mut Random(6);
    let mut text = |parts: &[(usize, usize)]| -> String {
        let language = |number: usize| *LANGUAGES.get(number).unwrap_or(&UNSEEN);
        parts.iter().map(|&(number, count)| sentences(language(number), count, random)).collect()
    };
    let kinds: [&[_]; _] = [
        &[(0, 1)],
        &[(6, 3), (1, 1)],
        &[],
        &[(0, 2), (5, 1)],
        &[(1, 30), (6, 10), (3, 20)],
        &[(4, 1500), (0, 1500)],
        &[(2, 1)],
    ];
    kinds.map(&mut text).into()
}

fn packed(inputs: &[Input]) -> [Input; 1] {
    let mut bytes = Vec::new();
    sbfc::pack(inputs, Output::writer(&mut bytes), &FeatureOptions::default(), &threads(2))
        .unwrap();
    [Input::bytes(bytes)]
}

#[test]
fn every_route_gives_the_same_scores() {
    let texts = awkward_texts();
    for model in models() {
        let bits =
            |scores: sbfc::Scores| Vec::from_iter((0..6).map(|it| scores.score(it).to_bits()));
        let (mut alone, mut refused) = (String::new(), 0);
        for text in &texts {
            let expected = bits(model.classifier().classify(text).unwrap());
            for simd in SimdLevel::available() {
                let mut classifier = Classifier::with_simd(&model, simd);
                assert_eq!(bits(classifier.classify(text).unwrap()), expected, "{}", simd.name());
            }
            match model.classifier().instance(text) {
                Ok(instance) => assert_eq!(bits(model.classifier().score(&instance)), expected),
                Err(error) => refused += usize::from(error.to_string().contains("Use `classify`")),
            }
            let line = [Input::bytes(format!("{text}\n"))];
            let found = predictions(&model, &line, &threads(1)).unwrap();
            assert_eq!(predictions(&model, &packed(&line), &threads(1)).unwrap(), found);
            alone += &found;
        }
        assert_eq!(refused, 3);
        let all = [Input::bytes((texts.join("\n") + "\n").repeat(2))];
        for (inputs, count) in [(&all, 1), (&all, 3), (&packed(&all), 2)] {
            assert_eq!(predictions(&model, inputs, &threads(count)).unwrap(), alone.repeat(2));
        }
    }
}

#[test]
fn explanations_of_pieces_add_up() {
    for model in &models()[..3] {
        let mut classifier = model.classifier();
        for text in awkward_texts().iter().filter(|text| !text.is_empty()) {
            let explanation = classifier.explain(text).unwrap();
            let scores = classifier.classify(text).unwrap();
            assert_eq!(explanation.label, scores.label());
            assert_eq!(explanation.probability, Some(scores.score(scores.best())));
            let parts = explanation.features.iter().map(|it| it.contribution);
            assert!((explanation.bias + parts.sum::<f64>() - explanation.score).abs() < 1e-6);
            let names = explanation.features.iter().map(|it| &it.feature);
            assert_eq!(
                std::collections::BTreeSet::from_iter(names).len(),
                explanation.features.len()
            );
        }
    }
}

#[test]
fn a_very_long_record_is_still_one_set_of_features() {
    let cycle: String = (0..3000).map(|n| format!("w{n} 中文{} ", n % 7)).collect();
    let (short, long) = (cycle.repeat(2), cycle.repeat(30));
    let model_of = |text: &str| {
        let mut lines = corpus(1, 300, 3);
        lines.splice(100..100, vec![format!("__label__long {text}\n"); 2]);
        let mut what = method(Method::Sbfc);
        what.features = FeatureOptions { ngrams: Some(3), chars: Some(3) };
        train(&lines, &what)
    };
    let model = model_of(&short);
    assert!(model_of(&long).to_bytes() == model.to_bytes());

    // Each of its pairs is in it once, so none may be lost between its parts.
    let once: String = (0..90_000).map(|n| format!("w{n} ")).collect();
    let lines = [format!("__label__long {once}\n"), "__label__short x\n".into()];
    let model = train(&[lines.clone(), lines].concat(), &method(Method::Sbfc1));
    assert_eq!(model.classifier().classify(&once).unwrap().score(0), 90_000.0 + 89_999.0);
}

#[test]
fn files_of_tokeniser_1_keep_it() {
    let old = Model::open(fixture("formats/v1-tuned.sbfc")).unwrap();
    let rain = "cold rain and wind";
    let lines =
        [Input::bytes(format!("ｒａｉｎ\n{rain}\n{}\n", format!("{rain} zzz ").repeat(99)))];
    let found = predictions(&old, &lines, &threads(1)).unwrap();
    let [fullwidth, short, long] = found.lines().collect::<Vec<_>>()[..] else { panic!() };
    assert!(fullwidth.is_empty() && short == long, "{found}");
    assert_eq!(predictions(&old, &packed(&lines), &threads(1)).unwrap(), found);

    let training = [Input::Path(fixture("train.txt"))];
    let new = sbfc::train(&training, &TrainOptions::default(), &threads(1)).unwrap().model;
    let error = message(predictions(&new, &[Input::Path(fixture("formats/v2.pack"))], &threads(1)));
    assert!(error.contains("tokeniser") && error.contains("Pack it again"), "{error}");
    let (counts, _) = sbfc::count(&training, &FeatureOptions::default(), &threads(1)).unwrap();
    let error = message(counts.plus(&sbfc::Counts::open(fixture("formats/v2.counts")).unwrap()));
    assert!(error.contains("tokeniser"), "{error}");
}
