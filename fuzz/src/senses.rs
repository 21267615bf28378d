//! What `sbfc wsd` and `sbfc align` read.

use std::io::{Write, sink};
use std::sync::LazyLock;

use sbfc::Output;
use sbfc::wsd::parallel::semeval::{self, Measure};
use sbfc::wsd::parallel::{Bitext, ExampleFinder, InducedModel, Links, Splitting, WordNet, induce};
use sbfc::wsd::{Corpus, Grain, SenseMap, SenseModel, Sources};
use tempfile::NamedTempFile;

use crate::sections::{self, Stored};
use crate::{Target, fixture, fixture_path, fixtures, input, options, with_choices};

pub const TARGETS: &[Target] = &[
    Target {
        name: "corpora",
        run: use_corpus,
        seeds: || {
            let files = [".xml", ".sgml", "test.conllu", ".key"].map(|part| fixtures("wsd", part));
            [files.concat(), vec![fixture("parallel/test.data")]].concat()
        },
    },
    Target {
        name: "keys",
        run: use_lists,
        seeds: || {
            let files =
                ["wsd/test.key", "parallel/bank_gold.txt", "parallel/banks.fr", "wsd/test.conllu"];
            let wordnet = fixtures("parallel/wordnet", ".");
            let lines = ["a 2 b 3 c\n", "0-0 1p2 2?1\n\n", "banques\tbanque\n"].map(Vec::from);
            with_choices(
                &[0, 1, 2, 3, 4, 5, 6],
                &[&files.map(fixture)[..], &wordnet, &lines].concat(),
            )
        },
    },
    Target {
        name: "vectors",
        run: |bytes| _ = sbfc::WordVectors::read(&input(bytes), &options()),
        seeds: || {
            ["2 3\nrain 0.1 -2e-1 3 \ngoal 1 0 0\n", "é 1 2\r\n. . 0 1\r\n"].map(Vec::from).into()
        },
    },
    Target { name: "senses", run: use_sense_model, seeds: || sections::seeds(&STORED) },
];

fn corpus(name: &str) -> Corpus {
    Corpus::read(&[input(fixture(name))], &options()).expect("the fixture is good")
}

fn bitext() -> Bitext {
    let [source, target] =
        ["parallel/banks.en", "parallel/banks.fr"].map(|name| input(fixture(name)));
    Bitext::read(&source, &target, Splitting::Tokens, &options()).expect("the fixtures are good")
}

static MODEL: LazyLock<SenseModel> = LazyLock::new(|| {
    let trained = SenseModel::train(&corpus("wsd/train.xml"), &Default::default(), &options());
    trained.expect("the fixture is good").model
});

fn tag(model: &SenseModel, text: &[u8]) {
    if let Ok(sources) = Sources::open(&[input(text)], &options()) {
        let _ = model.tag(sources, Output::writer(sink()), &Default::default(), &options());
    }
}

/// XML, SGML, CoNLL-U, keys, tar files and running text.
fn use_corpus(bytes: &[u8]) {
    tag(&MODEL, bytes);
    if let Ok(corpus) = Corpus::read(&[input(bytes)], &options()) {
        let _ = corpus.write_contexts(Output::writer(sink()));
        let _ = MODEL.answer(&corpus, 2, &options());
    }
}

/// Answers, keys, sense maps, parallel text, links, lemmas, parses and WordNet. The first byte
/// chooses which.
fn use_lists(bytes: &[u8]) {
    static BITEXT: LazyLock<Bitext> = LazyLock::new(bitext);
    let Some((&choice, bytes)) = bytes.split_first() else { return };
    let (given, run) = ([input(bytes)], options());
    match choice % 7 {
        0 => {
            let map = SenseMap::read(&given[0], &run).ok();
            let grain = if map.is_some() { Grain::Mixed } else { Grain::Fine };
            let _ = sbfc::wsd::score(&given[0], &given, grain, map.as_ref(), &run);
        }
        1 => _ = semeval::score(&given, &given, Measure::Best, &run),
        2 => _ = Bitext::read(&given[0], &given[0], Splitting::Tokens, &run),
        3 => _ = Links::read(&given[0], &BITEXT, &run),
        4 => {
            _ = ExampleFinder::new(&["bank.n".into()], "fr")
                .and_then(|it| it.with_lemmas(&given[0], &run))
        }
        5 => _ = corpus("wsd/test.xml").add_parses(&given),
        _ => {
            let folder = tempfile::tempdir().expect("there is room");
            for (name, is_changed) in [("index.sense", choice < 128), ("data.noun", choice >= 128)]
            {
                let usual = fixture(&format!("parallel/wordnet/{name}"));
                let contents = if is_changed { bytes } else { &usual };
                std::fs::write(folder.path().join(name), contents).expect("there is room");
            }
            let _ = WordNet::read(folder.path());
        }
    }
}

static STORED: LazyLock<Vec<Stored>> = LazyLock::new(|| {
    let wordnet = WordNet::read(&fixture_path("parallel/wordnet")).expect("the fixtures are good");
    let induced =
        induce(&bitext(), None, &wordnet, &options()).expect("the fixtures are good").model;
    let mut today = [Vec::new(), Vec::new()];
    MODEL.write(Output::writer(&mut today[0])).expect("memory takes it");
    induced.write(Output::writer(&mut today[1])).expect("memory takes it");
    let files = [today.to_vec(), fixtures("wsd", ".senses"), fixtures("parallel", ".induced")];
    files.concat().into_iter().map(Stored::new).collect()
});

fn use_sense_model(bytes: &[u8]) {
    static MARKED: LazyLock<[Corpus; 2]> =
        LazyLock::new(|| [corpus("wsd/test.conllu"), corpus("parallel/all-words.xml")]);
    let Some(contents) = sections::changed(&STORED, bytes) else { return };
    let mut file = NamedTempFile::new().expect("there is room");
    file.write_all(&contents).expect("there is room");
    if let Ok(model) = SenseModel::open(file.path()) {
        let _ = model.answer(&MARKED[0], 2, &options());
        tag(&model, b"We sat on the river bank.\n");
    }
    if let Ok(model) = InducedModel::open(file.path()) {
        let _ = model.answer(&MARKED[1], Default::default(), &options());
    }
}
