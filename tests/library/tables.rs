//! Tables, by the rules of the programs that write them.

use proptest::prelude::*;
use sbfc::{Columns, Format, Input, OnError, ReadOptions};

use crate::common::*;
use crate::reading::*;

fn quoting(quoting: bool, table: Format) -> ReadOptions {
    ReadOptions { quoting: Some(quoting), ..format(table) }
}

/// A cell as pandas writes it, or as Spark does.
fn written(cell: &str, delimiter: char, is_spark: bool) -> String {
    match cell.contains([delimiter, '"', '\n']) {
        true if is_spark => format!("\"{}\"", cell.replace('\\', r"\\").replace('"', "\\\"")),
        true => format!("\"{}\"", cell.replace('"', "\"\"")),
        false => cell.into(),
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 60,
        rng_seed: proptest::test_runner::RngSeed::Fixed(3),
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn what_a_writer_quotes_is_read_back(
        texts in prop::collection::vec("x(a|7|,|\t|\"|\n| |\\\\a){0,9}", 1..12),
        delimiter in prop::sample::select(vec![',', '\t']),
        is_spark: bool,
        is_text_last: bool,
    ) {
        let row = |text: &str, label: &str| match is_text_last {
            true => format!("{label}{delimiter}{text}\n"),
            false => format!("{text}{delimiter}{label}\n"),
        };
        let rows = texts.iter().map(|text| row(&written(text, delimiter, is_spark), "a"));
        let table = row("text", "label") + &rows.collect::<String>();
        let records = Columns::text(texts.clone()).with_labels(vec!["a"; texts.len()]);
        let expected = counted(&[Input::Columns(records)], Default::default())?;
        for bytes in [line_by_line(&table), table.clone().into()] {
            let found = classified(&one(bytes.clone()), Default::default(), OnError::Stop)?;
            prop_assert_eq!(found.records, texts.len() as u64, "{}", table);
            // A doubled backslash is undone only in a row that shows itself to be Spark's.
            let is_exact = !is_spark || !table.contains(r"\\");
            prop_assert!(!is_exact || counted(&one(bytes), Default::default())? == expected, "{}", table);
        }
    }
}

#[test]
fn a_cell_that_ends_in_a_backslash_is_not_taken_for_an_escape() {
    assert_reads_as(
        "text,label\n\"in C:\\, or D:\\\",a\n\"x, y\",b\n\"say \\\"\"hi\",b\n",
        Default::default(),
        "__label__a in C:\\, or D:\\\n__label__b x, y\n__label__b say \\\"hi",
    );
}

#[test]
fn tags_follow_a_quoted_cell_of_several_lines() {
    let table = "id\ttext\n1\t\"To whom,\n\tit may concern\"\n2\t\"one\n3\ttwo\"\n";
    let out = tagged(&one(table), Default::default());
    assert_eq!(out.lines().count(), 5);
    assert!(out.contains("\"To whom,\n\tit may concern\"\t") && out.contains("\"one\n3\ttwo\"\t"));
}

#[test]
fn a_tsv_that_quotes_nothing_keeps_every_row() {
    let (bare, pair) = ("a\tsay \"hi\" now\n", "b\t\"open\nc\tclose\"\n");
    let lines = "__label__a say \"hi\" now\n__label__b \"open\n__label__c close\"\n";
    let table = format!("label\ttext\n{bare}{pair}");
    assert_reads_as(line_by_line(&table), Default::default(), lines);
    assert_reads_as(table, Default::default(), lines);

    // Here the rows have been joined by the time that the file shows what it is.
    let table = format!("label\ttext\n{pair}{bare}");
    let said = message(counted(&one(table.clone()), Default::default()));
    assert!(said.starts_with("memory:4: ") && said.ends_with("--quoting no"), "{said}");
    assert_reads_as(table, quoting(false, Format::Tsv), lines);

    let across = "label\ta\tb\nx\t\"one\ttwo\"\ny\t\"never closed\tthree\n";
    let lines = "__label__x \"one two\"\n__label__y \"never closed three";
    assert_reads_as(across, fields(&["a", "b"], "label"), lines);
}

#[test]
fn a_stray_quote_that_closes_many_rows_later_is_reported_at_its_line() {
    for (delimiter, table_format, closed_at) in [(',', Format::Csv, 900), ('\t', Format::Tsv, 20)] {
        let row = |id: usize| {
            let text = match id {
                10 => "\"best screen",
                _ if id == closed_at => "it is 15\"",
                _ => "some words here",
            };
            format!("{id}{delimiter}{text}{delimiter}a\n")
        };
        let header = format!("id{delimiter}text{delimiter}label\n");
        let table = one(header + &(0..1000).map(row).collect::<String>());
        let said = message(classified(&table, Default::default(), OnError::Stop));
        assert!(said.starts_with("memory:12: a quote") && !said.contains("skip"), "{said}");
        let records = |read| classified(&table, read, OnError::Stop).unwrap().records as usize;
        assert_eq!(records(quoting(false, table_format)), 1000);
        assert_eq!(records(quoting(true, table_format)), 1010 - closed_at);
    }
}

#[test]
fn long_cells_with_a_delimiter_on_each_line_stay_whole() {
    let (verse, code) = ("the rain falls, the wind blows\n".repeat(30), "\tstep()\n".repeat(30));
    for table in [
        format!("text,label\n\"{verse}the end\",poem\nshort,other\n"),
        format!("id\ttext\n1\t\"def f():\n{code}\treturn\"\n2\tshort\n"),
        format!("id,text\n1,\"n,word\n{}9,z\"\n2,short\n", "1,a\n".repeat(30)),
    ] {
        assert_eq!(classified(&one(table), Default::default(), OnError::Stop).unwrap().records, 2);
    }
}

#[test]
fn a_row_of_empty_cells_keeps_its_place_and_a_blank_line_has_none() {
    let table = "text,label\nw1,a\n,\n\n \nw2,b\n";
    assert_eq!(classified(&one(table), Default::default(), OnError::Stop).unwrap().records, 3);
    assert!(tagged(&one(table), Default::default()).lines().nth(2).unwrap().starts_with(",,"));
    let as_lists =
        ReadOptions { label_separator: Some("|".into()), negatives: true, ..Default::default() };
    assert_reads_as(table, as_lists, "__label__a w1\n__label__b w2");
}

#[test]
fn fasttext_lines_are_read_under_a_tables_name() {
    let (inputs, _folder) = files(&[
        ("a.tsv", "__label__x\tone two\n__label__y\t__label__x\tthree\tfour\n"),
        ("b.tsv", "five, six\t__label__y\n"),
        ("c.csv", "__label__z , seven\n"),
    ]);
    assert_eq!(label_counts(&inputs, Default::default()).unwrap(), "x:2 y:2 z:1");
}

#[test]
fn skipping_is_advised_for_a_few_bad_rows_and_not_for_a_misread_file() {
    let said = |good: usize, bad: usize| {
        let table = format!("id,text\n{}{}", "1,fine\n".repeat(good), "2,too,many\n".repeat(bad));
        message(classified(&one(table), Default::default(), OnError::Stop))
    };
    assert!(said(50, 2).contains("--on-error skip"));
    for said in [said(0, 1), said(5, 50)] {
        assert!(said.contains("--delimiter") && !said.contains("skip"), "{said}");
    }
}

#[test]
fn the_header_does_not_depend_on_when_an_open_quote_is_settled() {
    let table = "2,\"t,id,text,x\nlabel\ttext\na\t\"one\nb\tc,\"d\n";
    let read = |bytes: Vec<u8>| {
        let summary = classified(&one(bytes), format(Format::Csv), OnError::Skip).unwrap();
        (summary.records, summary.skipped)
    };
    assert_eq!(read(line_by_line(table)), read(table.into()));
}
