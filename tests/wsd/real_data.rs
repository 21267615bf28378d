//! The public tasks. Run with `SBFC_DATA=… cargo test -- --ignored`.

use sbfc::wsd::{
    AnswerStyle, Corpus, FeatureSet, FirstSenses, Grain, Score, SenseMap, SenseModel, SenseOptions,
};
use sbfc::{Input, Method, Output, RunOptions};

fn file(name: &str) -> Input {
    let data = std::env::var("SBFC_DATA").expect("SBFC_DATA names the data folder");
    Input::Path(format!("{data}/wsd/{name}").into())
}

fn corpus(names: &[&str]) -> Corpus {
    Corpus::read(&Vec::from_iter(names.iter().map(|name| file(name))), &RunOptions::default())
        .unwrap()
}

fn answers(train: &Corpus, test: &Corpus, options: &SenseOptions) -> Input {
    let (run, mut lines) = (RunOptions::default(), Vec::new());
    let model = SenseModel::train(train, options, &run).unwrap().model;
    let answers = model.answer(test, 1, &run).unwrap().answers;
    AnswerStyle::Senseval.write(&answers, None, Output::writer(&mut lines)).unwrap();
    Input::bytes(lines)
}

fn score(answers: &Input, key: &str, map: Option<&str>, grain: Grain) -> Score {
    let run = RunOptions::default();
    let map = map.map(|map| SenseMap::read(&file(map), &run).unwrap());
    sbfc::wsd::score(answers, &[file(key)], grain, map.as_ref(), &run).unwrap()
}

#[test]
#[ignore = "needs SBFC_DATA"]
fn the_scorer_gives_the_official_credits() {
    let credit = |answers: &Input, grain| {
        format!("{:.2}", score(answers, "senseval2/key", Some("senseval2/sensemap"), grain).correct)
    };
    let run = |name| file(&format!("senseval2/official-runs/{name}.answers.gz"));
    for (name, fine, coarse) in [
        ("umcp_englishl-", "2459.00", "2782.00"),
        ("jhu_english-JHU_final", "2780.00", "3086.00"),
        ("Haynes-IIT1", "1033.83", "1453.33"),
    ] {
        assert_eq!(
            [Grain::Fine, Grain::Coarse].map(|grain| credit(&run(name), grain)),
            [fine, coarse]
        );
    }
    // The official mixed run lists no instance of "colorless", and gives them no credit.
    let Input::Path(path) = run("umcp_englishl-") else { unreachable!() };
    let all =
        std::io::read_to_string(flate2::read::GzDecoder::new(std::fs::File::open(path).unwrap()))
            .unwrap();
    let listed: String =
        all.split_inclusive('\n').filter(|line| !line.starts_with("colorless ")).collect();
    assert_eq!(credit(&Input::bytes(listed), Grain::Mixed), "2601.26");
}

#[test]
#[ignore = "needs SBFC_DATA"]
fn the_lexical_samples_pass_maryland_and_the_winners() {
    let three =
        ["EnglishLS.train.zst", "EnglishLS.test.zst", "EnglishLS.test.key", "EnglishLS.sensemap"];
    let two =
        ["eng-lex-sample.training.xml.zst", "eng-lex-sample.evaluation.xml.zst", "key", "sensemap"];
    for (task, files, floors) in
        [("senseval3", three, [0.730, 0.660, 0.709]), ("senseval2", two, [0.655, 0.568, 0.643])]
    {
        let [train, test, key, map] = files.map(|name| format!("{task}/{name}"));
        let maryland = SenseOptions {
            method: Method::Svm,
            features: FeatureSet::Umd,
            first_senses: None,
            vectors: None,
        };
        let (train, test) = (corpus(&[&train]), corpus(&[&test]));
        let [default, maryland] =
            [SenseOptions::default(), maryland].map(|it| answers(&train, &test, &it));
        let runs = [(&default, Grain::Fine), (&maryland, Grain::Fine), (&maryland, Grain::Coarse)];
        let recalls = runs.map(|(answers, grain)| score(answers, &key, Some(&map), grain).recall);
        assert!(recalls.iter().zip(floors).all(|(&it, floor)| it >= floor), "{task}: {recalls:?}");
    }
}

#[test]
#[ignore = "needs SBFC_DATA"]
fn catalan_is_well_above_its_most_frequent_sense() {
    let corpus = corpus(&["senseval3/Catalan-dev.xml.zst", "senseval3/Catalan-dev.key"]);
    let found = corpus.cross_validate(&SenseOptions::default(), 5, &RunOptions::default()).unwrap();
    assert!(found.recall > found.most_frequent + 0.12, "{found:?}");
}

#[test]
#[ignore = "needs SBFC_DATA"]
fn semcor_beats_the_first_sense_on_all_words() {
    let (train, task) = (corpus(&["all-words/semcor3.0.tar.zst"]), "all-words/senseval2/senseval2");
    let wordnet = FirstSenses::installed_for(&train).unwrap();
    let options = SenseOptions { first_senses: wordnet.as_ref(), ..SenseOptions::default() };
    let answers = answers(&train, &corpus(&[&format!("{task}.data.xml")]), &options);
    let score = score(&answers, &format!("{task}.gold.key.txt"), None, Grain::Fine);
    // Without WordNet, the words that SemCor lacks have no answer.
    assert!(
        if wordnet.is_some() { score.f1 >= 0.685 } else { score.precision >= 0.62 },
        "{score:?}"
    );
}
