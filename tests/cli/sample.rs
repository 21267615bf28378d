//! `sbfc sample`

use crate::common::*;
use crate::scratch::Scratch;

fn numbers(lines: &str) -> Vec<usize> {
    lines.lines().map(|line| line.split(' ').next().unwrap().parse().unwrap()).collect()
}

#[test]
fn a_sample_depends_on_the_records_and_the_seed_alone() {
    let here = Scratch::new();
    let lines: Vec<_> =
        (0..60_000).map(|number| format!("{number} and some words of padding\n")).collect();
    here.write("all.txt", lines.concat());
    for (shard, range) in
        [0..7, 7..7, 7..41_000, 41_000..41_500, 41_500..60_000].into_iter().enumerate()
    {
        here.write(&format!("in/{shard}.txt.gz"), gzip(lines[range].concat()));
    }
    let sample = here.ok("sample all.txt -n 3000 --threads 1");
    for arguments in ["all.txt --threads 3", "in --threads 1", "in --threads 2", "in --threads 9"] {
        assert!(here.ok(&format!("sample {arguments} -n 3000")) == sample, "{arguments}");
    }
    assert!(here.piped("sample -n 3000", lines.concat()) == sample);

    let drawn = numbers(&sample);
    assert!(drawn.len() == 3000 && drawn.is_sorted_by(|a, b| a < b));
    // Each tenth expects 300, with a standard deviation of 16.
    for tenth in drawn.chunk_by(|a, b| a / 6000 == b / 6000) {
        assert!((240..360).contains(&tenth.len()), "{}", tenth.len());
    }
    assert!(numbers(&here.ok("sample in -n 100")).iter().all(|number| drawn.contains(number)));
    let other = numbers(&here.ok("sample in -n 3000 --seed 1"));
    assert!((100..200).contains(&other.iter().filter(|number| drawn.contains(number)).count()));
}

#[test]
fn copies_of_one_record_are_drawn_one_by_one() {
    let sample = Scratch::new().piped("sample -n 1000", "same\nother\n".repeat(5000));
    assert!((440..560).contains(&sample.matches("same").count()));
}

#[test]
fn records_keep_their_bytes_under_one_header() {
    let here = Scratch::new();
    here.write("in/a.csv", "\u{FEFF}id;text\r\n1;\"two\nlines\"\r\n");
    here.write("in/b.csv", "id;text\r\n");
    here.write("in/c.csv", "id;text\r\n2;=x");
    assert_eq!(here.ok("sample in -n 5"), "\u{FEFF}id;text\r\n1;\"two\nlines\"\r\n2;=x\n");
    assert_eq!(here.ok("sample in -n 0"), "\u{FEFF}id;text\r\n");

    here.write("a.jsonl", "{ \"text\": \"\\u00e9\" }\r\n\n{bad\n{\"text\":\"b\"}");
    here.ok("sample a.jsonl -n 5 -o out.jsonl.zst --on-error skip");
    let written = zstd::decode_all(&here.read("out.jsonl.zst")[..]).unwrap();
    assert_eq!(written, b"{ \"text\": \"\\u00e9\" }\r\n{\"text\":\"b\"}\n");

    here.write("other.csv", "text;id\r\nx;3\r\n");
    let before = here.list(".");
    for (arguments, cause) in [
        ("a.jsonl -o new.jsonl", "a.jsonl:3"),
        ("in other.csv -o new.csv", "columns differ"),
        ("in test.txt -o new", "format or its columns differ"),
        ("in -o new.jsonl", "does not convert"),
        ("in -o in/new.csv", "inside the input tree"),
        ("other.csv -o other.csv", "also an input"),
    ] {
        here.refuses(&format!("sample -n 1 {arguments}"), cause);
    }
    assert_eq!(here.list("."), before);
}

#[test]
#[cfg(feature = "parquet")]
fn parquet_shards_give_one_parquet_file_of_the_same_records() {
    let (here, all) = (Scratch::new(), examples(1, 9000, 3));
    for (shard, rows) in all.chunks(2000).enumerate() {
        here.write(&format!("in/{shard}.parquet"), parquet_file(rows));
    }
    here.write("all.txt", corpus(1, 9000, 3).concat());
    here.ok("train all.txt -o m.sbfc");
    here.ok("sample all.txt -n 500 -o few.txt");
    here.ok("sample in -n 500 -o few.parquet --threads 1");
    here.ok("sample in -n 500 -o again.parquet --threads 5");
    assert!(here.read("few.parquet") == here.read("again.parquet"));
    for command in ["predict m.sbfc --scores", "eval m.sbfc"] {
        assert_eq!(
            here.ok(&format!("{command} few.parquet")),
            here.ok(&format!("{command} few.txt"))
        );
    }
}
