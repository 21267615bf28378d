//! Streams that are odd but sound, and formats that are not read.

use std::io::Write;

use sbfc::{Format, OnError, ReadOptions};

use crate::common::*;
use crate::reading::*;

fn bzip2(bytes: &str) -> Vec<u8> {
    let mut encoder = bzip2::write::BzEncoder::new(Vec::new(), bzip2::Compression::fast());
    encoder.write_all(bytes.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn zeros_after_a_member_are_padding_and_other_bytes_are_damage() {
    let (first, second) = ("__label__a one\n", "__label__b two\n");
    for compress in [|text: &str| gzip(text), bzip2] {
        for zeros in [1, 3, 700_000] {
            let padded =
                [compress(first), vec![0; zeros], compress(second), vec![0; zeros]].concat();
            assert_reads_as(padded, Default::default(), &[first, second].concat());
        }
        let junk = [&compress(first)[..], b"\0\0more than ten bytes of junk"].concat();
        assert!(refusal(&one(junk), Default::default()).contains("is damaged"));
        let whole = compress(first);
        assert!(refusal(&one(&whole[..whole.len() - 3]), Default::default()).contains("cut short"));
    }
}

#[test]
fn members_that_are_decoded_in_parallel_give_what_one_stream_gives() {
    // Stored members keep the file large, and show any bytes in them as they are.
    let stored = |text: &[u8]| {
        let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::none());
        encoder.write_all(text).unwrap();
        encoder.finish().unwrap()
    };
    let padding = " ".repeat(100_000);
    let line = |at: usize, odd: &[u8]| {
        [format!("{{\"text\":\"w{at}\"{padding}}}\n").as_bytes(), odd].concat()
    };
    // The second file has the start of a member inside each of its later ones.
    for odd in [&b""[..], b"\x1F\x8B\x08\n"] {
        let lines: Vec<_> = (0..24).map(|at| line(at, if at > 8 { odd } else { b"" })).collect();
        let file: Vec<u8> = lines.iter().flat_map(|line| stored(line)).collect();
        let read = |bytes: &[u8]| {
            let summary = classified(&one(bytes), Default::default(), OnError::Skip);
            summary
                .map(|it| (it.records, it.bytes, it.first_skipped.map(|error| error.to_string())))
        };
        assert_eq!(read(&file).unwrap(), read(&lines.concat()).unwrap());
        assert!(message(read(&file[..file.len() - 5])).contains("cut short"));
        let mut damaged = file;
        damaged[700_000] ^= 1;
        assert!(message(read(&damaged)).contains("damaged"));
    }
}

#[test]
fn a_stream_that_needs_a_dictionary_says_so() {
    let lines = corpus(1, 600, 3);
    // A trained dictionary has an id, which its frames name. Any text can serve as one too.
    for dictionary in [zstd::dict::from_samples(&lines, 2048).unwrap(), lines.concat().into()] {
        let mut compressor = zstd::bulk::Compressor::with_dictionary(3, &dictionary).unwrap();
        compressor.include_checksum(true).unwrap();
        let stream = compressor.compress(lines[590..].concat().as_bytes()).unwrap();
        let said = refusal(&one(stream), Default::default());
        assert!(said.contains("needs the dictionary") && !said.contains("damaged"), "{said}");
    }
}

#[test]
fn other_formats_are_refused_by_name() {
    let mut archive = tar::Builder::new(Vec::new());
    let mut header = tar::Header::new_ustar();
    header.set_size(4);
    archive.append_data(&mut header, "a.txt", &b"one\n"[..]).unwrap();
    let commented = format!("{}\n@RELATION weather\n", "% about the data\n".repeat(40));
    let cases: [(Vec<u8>, &str); _] = [
        ("@relation r\n@attribute text string\n@data\n'rain'\n".into(), "ARFF"),
        (commented.into(), "ARFF"),
        (gzip(archive.into_inner().unwrap()), "a tar archive"),
        (gzip(gzip("one\n")), "compressed twice"),
        (b"PK\x03\x04rest".into(), "a zip archive"),
        (b"Obj\x01\x04avro".into(), "Avro"),
        (b"\x07\0\0\0\0\0\0\0record".into(), "binary data"),
        ("version https://git-lfs.github.com/spec/v1\nsize 9\n".into(), "Git LFS"),
        ("<?xml version=\"1.0\"?>\n<a/>\n".into(), "XML"),
    ];
    for (bytes, name) in cases {
        let said = refusal(&one(bytes), Default::default());
        assert!(said.contains(name), "{said}");
    }
    let (inputs, _folder) = files(&[("a.ARFF", "% only a comment\n"), ("b.conllu", "# text\n")]);
    assert!(refusal(&inputs[..1], Default::default()).contains("ARFF"));
    assert!(refusal(&inputs[1..], Default::default()).contains("CoNLL-U"));
    assert_eq!(classified(&inputs, format(Format::Text), OnError::Stop).unwrap().records, 2);
}

#[test]
fn a_wrong_encoding_gets_the_advice_to_name_it() {
    let said =
        message(classified(&one(b"caf\xE9\nna\xEFve\nplain\n"), Default::default(), OnError::Stop));
    assert!(said.contains("--encoding latin1") && !said.contains("skip"), "{said}");
}

#[test]
fn vowpal_wabbits_ids_and_bases_are_passed_over() {
    let clean = counted(&one("1 |w goal\n2 3 |w rain\n"), ReadOptions::default()).unwrap();
    for same in [
        "doc1\t1 |w goal\n17\t2 3 'tag|w rain\n",
        "1 1.0 0.5 |w goal\n2 3 0 tag|w rain\n",
        "1\t|w goal\n2 3 |w\train\n",
    ] {
        assert!(counted(&one(same), ReadOptions::default()).unwrap() == clean, "{same}");
    }
}

#[test]
fn a_lines_text_does_not_depend_on_its_neighbours() {
    // A long line makes the stream store its text, and a label sends its batch down the slow path.
    let lines = format!("{}\n\u{FEFF}joined\n__label__a last\n", "many words ".repeat(300));
    let packed = |bytes: Vec<u8>| {
        let (mut out, features) = (Vec::new(), Default::default());
        sbfc::pack(&one(bytes), sbfc::Output::writer(&mut out), &features, &threads(1)).unwrap();
        out
    };
    assert!(packed(line_by_line(&lines)) == packed(lines.into()));
}
