//! Word vectors: reading them, and what they add to a model.

use std::fmt::Write;

use sbfc::{FitOptions, Input, Method, Model, RunOptions, TrainOptions, WordVectors};

use crate::common::{Random, gzip, message, method, text, threads, zstd};

const DIMENSIONS: usize = 12;
/// The words of each topic. Training texts have only the first half of them.
const WORDS: usize = 200;

/// Letters that say nothing of the topic, so that spelling cannot stand in for the vectors.
fn word(topic: usize, number: usize) -> String {
    let mut random = Random((topic * WORDS + number) as u64);
    (0..7).map(|_| char::from(b'a' + random.below(26) as u8)).collect()
}

/// A file without a header. If they are `telling`, the vectors of a topic's words lie together.
fn vector_file(topics: usize, telling: bool) -> String {
    let (mut file, mut random) = (String::new(), Random(7));
    for (number, topic) in (0..WORDS).flat_map(|number| (0..topics).map(move |it| (number, it))) {
        file += &word(topic, number);
        let mut centre = Random(topic as u64 + 99);
        for _ in 0..DIMENSIONS {
            let lean = (centre.below(200) as f32 - 100.0) * f32::from(telling);
            write!(file, " {}", (lean + random.below(100) as f32 - 50.0) / 64.0).unwrap();
        }
        file.push('\n');
    }
    file
}

/// A text whose words are mostly of one topic, and of one half of its words.
fn sentence(random: &mut Random, (topic, topics): (usize, usize), half: usize) -> String {
    let one = |_| {
        let topic = if random.below(5) == 0 { random.below(topics) } else { topic };
        word(topic, half * WORDS / 2 + random.below(WORDS / 2))
    };
    Vec::from_iter((0..5).map(one)).join(" ")
}

fn records(count: usize, topics: usize, half: usize) -> Vec<String> {
    let mut random = Random(half as u64);
    let line = |at| {
        format!(
            "__label__t{} {}\n",
            at % topics,
            sentence(&mut random, (at % topics, topics), half)
        )
    };
    (0..count).map(line).collect()
}

fn read(file: impl Into<bytes::Bytes>) -> sbfc::Result<WordVectors> {
    WordVectors::read(&Input::Named("v".into(), file.into()), &threads(2))
}

fn train(lines: &[String], what: &TrainOptions, vectors: &WordVectors) -> Model {
    sbfc::train_with_vectors(&text(lines), what, Some(vectors), &threads(2)).unwrap().model
}

fn accuracy(model: &Model, lines: &[String]) -> f64 {
    model.evaluate(&text(lines), &threads(1)).unwrap().0.accuracy
}

#[test]
fn words_that_training_lacks_get_their_neighbours_labels() {
    // Each layout of rows, and fits with and without the second discriminant.
    for (topics, count) in [(2, 60), (5, 100), (20, 1100), (40, 400), (40, 1200)] {
        let vectors = read(vector_file(topics, true)).unwrap();
        let (lines, unseen) = (records(count, topics, 0), records(300, topics, 1));
        let model = train(&lines, &TrainOptions::default(), &vectors);
        assert!(
            accuracy(&model, &unseen) > 0.75,
            "{topics} {count}: {}",
            accuracy(&model, &unseen)
        );
        assert!(accuracy(&model, &lines) > 0.85, "{topics} {count}");
        assert_eq!(model.describe().vectors.unwrap().words, topics * WORDS);
        assert!(accuracy(&crate::common::train(&lines, &TrainOptions::default()), &unseen) < 0.6);
    }
}

#[test]
fn vectors_that_tell_nothing_are_left_out() {
    let (lines, others) = (records(400, 4, 0), records(700, 4, 0));
    let plain = crate::common::train(&lines, &TrainOptions::default());
    for file in [vector_file(4, false), "un 1 0\ndeux 0 1\n".into()] {
        let model = train(&lines, &TrainOptions::default(), &read(file).unwrap());
        assert_eq!(model.describe().vectors.unwrap().words, 0);
        assert_eq!(accuracy(&model, &others), accuracy(&plain, &others));
    }
}

#[test]
fn order_threads_memory_and_counts_files_do_not_change_the_model() {
    let (file, mut lines) = (vector_file(3, true), records(1100, 3, 0));
    let expected = train(&lines, &TrainOptions::default(), &read(file.clone()).unwrap()).to_bytes();
    Random(1).shuffle(&mut lines);
    let tight = RunOptions { max_memory: Some(1 << 10), ..threads(1) };
    let vectors = WordVectors::read(&Input::bytes(file), &tight).unwrap();
    let counts = |part| {
        let counts = sbfc::count(&text(part), &Default::default(), &tight).unwrap().0;
        Input::bytes(counts.to_bytes().unwrap())
    };
    let inputs = [counts(&lines[..500]), counts(&lines[500..])];
    let trained =
        sbfc::train_with_vectors(&inputs, &TrainOptions::default(), Some(&vectors), &tight);
    assert!(trained.unwrap().model.to_bytes() == expected);
}

#[test]
fn a_model_names_no_word_for_its_vector_and_keeps_to_its_size() {
    let (vectors, lines) = (read(vector_file(5, true)).unwrap(), records(100, 5, 0));
    let bytes = train(&lines, &TrainOptions::default(), &vectors).to_bytes();
    for word in (0..WORDS).map(|number| word(0, number)) {
        let is_rare = lines.iter().filter(|line| line.contains(&word)).count() < 5;
        assert!(!is_rare || memchr::memmem::find(&bytes, word.as_bytes()).is_none(), "{word}");
    }
    let limit = bytes.len() as u64 * 2 / 3;
    let fit = FitOptions { max_size: Some(limit), ..Default::default() };
    let small = train(&lines, &TrainOptions { fit, ..Default::default() }, &vectors).describe();
    assert!(small.bytes as u64 <= limit && small.vectors.unwrap().words > 0, "{small:?}");
}

#[test]
fn numbers_are_learnt_too() {
    let mut random = Random(3);
    let mut table = String::from("text,grade\n");
    for topic in (0..150).map(|at| at % 2) {
        writeln!(
            table,
            "{},{}",
            sentence(&mut random, (topic, 2), 0),
            10 + 4 * topic + random.below(2)
        )
        .unwrap();
    }
    let mut run = threads(2);
    run.read.target_field = Some("grade".into());
    run.read.format = Some(sbfc::Format::Csv);
    let vectors = read(vector_file(2, true)).unwrap();
    let trained =
        sbfc::train_with_vectors(&[Input::bytes(table)], &Default::default(), Some(&vectors), &run);
    let model = trained.unwrap().model;
    for (topic, wanted) in [(0, 10.5), (1, 14.5)] {
        let unseen = Vec::from_iter((WORDS - 4..WORDS).map(|number| word(topic, number))).join(" ");
        let value = model.classifier().classify(&unseen).unwrap().value().unwrap();
        assert!((value - wanted).abs() < 1.0, "{value} for {wanted}");
    }
}

#[test]
fn every_way_of_saving_a_file_gives_the_same_model() {
    let (glove, lines) = (vector_file(2, true), records(60, 2, 0));
    let model =
        |file: Vec<u8>| train(&lines, &TrainOptions::default(), &read(file).unwrap()).to_bytes();
    let (expected, numbers) = (model(glove.clone().into()), " 1".repeat(DIMENSIONS));
    let word2vec = format!("{} {DIMENSIONS}\n{}", 2 * WORDS, glove.replace('\n', " \n"));
    let utf16 = [0xFEFF].into_iter().chain(word2vec.encode_utf16()).flat_map(u16::to_le_bytes);
    let files: [Vec<u8>; _] = [
        zstd(&word2vec),
        gzip(&glove),
        utf16.collect(),
        format!("\u{FEFF}\n{}\n\n", word2vec.replace('\n', "\r\n")).into(),
        glove.replace('\n', "\r").into(),
        glove.replace(' ', "\t").trim_end().into(),
        // Phrases, white space, words without vectors and words that are cut short are passed over.
        format!("{glove}. . .{numbers}\n {numbers}\nnone{}\n", numbers.replace('1', "0")).into(),
        [glove.as_bytes(), b"caf\xC3", numbers.as_bytes()].concat(),
        // The spelling in lower case wins.
        format!("{}{numbers}\n{glove}", word(0, 0).to_uppercase()).into(),
    ];
    for (at, file) in files.into_iter().enumerate() {
        assert!(model(file) == expected, "file {at}");
    }
}

#[test]
fn a_bad_file_is_refused_with_its_place() {
    let long = format!("{}b 1 2\n", "a 1 2 3\n".repeat(200_000));
    let wide = format!("a{}\n", " 1".repeat(1025));
    let cases: [(&[u8], &str); _] = [
        (b"a 1 2 3\n\nb 1 2\n", "v:3: the word \"b\" has 2 numbers, and line 1 has 3"),
        (b"a 1 2\nb 1 2 3\n", "v:2: the word \"b\" has 3 numbers"),
        (b"a 1 2\n7 1\n", "v:2: the word \"7\" has 1 numbers"),
        (long.as_bytes(), "v:200001: the word \"b\""),
        (b"2 3\na 1 2\nb 1 2\n", "v:2: the word \"a\" has 2 numbers, and the header says 3"),
        (b"3 2\na 1 2\nb 1 2\n", "v:1: the header says 3 words, and the file has 2"),
        (b"1 2\na 1 2\nb 1 2\n", "v:1: the header says 1 words, and the file has 2"),
        (b"a 1 2\nb 1 nan\n", "v:2: \"nan\" is not a finite number"),
        (b"a 1 2\nb 1,5 2\n", "v:2: \"1,5\" is not a finite number"),
        (b"a,1,2\n", "v:1: expected a word and its numbers"),
        (b"My vectors\na 1 2\n", "v:1: expected a word and its numbers"),
        (b"1 2\nthe \x00\x00\x80\x3f\xcd\xcc\x4c\x3e\n", "v:2: this is a binary file"),
        (b"\xba\x16\x4f\x2f\x0c\x00\x00\x00\x2c\x01\x00\x00", "v:1: this is a binary file"),
        (wide.as_bytes(), "v:1: vectors must have 2 to 1024 dimensions, not 1025"),
        (b"\n \n", "v: the file has no word vectors"),
    ];
    for (file, expected) in cases {
        let found = message(read(file.to_vec()));
        assert!(found.starts_with(expected), "{found}");
    }
}

#[test]
fn other_methods_and_features_are_refused() {
    let vectors = read("a 1 2\n").unwrap();
    let refusal = |input: &'static str, what| {
        message(sbfc::train_with_vectors(
            &[Input::bytes(input)],
            &what,
            Some(&vectors),
            &threads(1),
        ))
    };
    assert!(refusal("__label__a b\n", method(Method::Nb)).contains("does not go with --method nb"));
    assert!(
        refusal("1 1:1 3:1\n-1 2:1\n", TrainOptions::default()).contains("--vectors is for text")
    );
}
