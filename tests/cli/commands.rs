//! Each command's options and output.

use crate::common::*;
use crate::scratch::Scratch;

const LABELS: &str = "sport\nweather\ncooking\nweather\ncooking\nsport\n";

#[test]
fn the_main_job_runs_on_compressed_files_and_pipes() {
    let here = Scratch::new();
    here.write("train.txt.zst", zstd(here.read("train.txt")));
    here.ok("train train.txt.zst -o from-zstd.sbfc");
    here.piped("train -o from-pipe.sbfc", gzip(here.read("train.txt")));
    assert!(here.read("from-zstd.sbfc") == here.read("topics.sbfc"));
    assert!(here.read("from-pipe.sbfc") == here.read("topics.sbfc"));

    let output = here.run("predict topics.sbfc", zstd(here.read("test.txt")));
    assert_eq!(output.stdout, LABELS.as_bytes());
    let summary = String::from_utf8(output.stderr).unwrap();
    assert!(
        summary.starts_with("Labelled 6 records in") && summary.lines().count() == 1,
        "{summary}"
    );
    assert!(here.run("predict topics.sbfc test.txt --quiet", "").stderr.is_empty());
}

#[test]
fn files_pipes_and_vector_levels_give_equal_bytes() {
    let here = Scratch::new();
    here.write("big.txt", corpus(1, 15_000, 45).concat());
    here.ok("train big.txt -o big.sbfc");
    let expected = here.ok("predict big.sbfc big.txt -k 2 --scores");
    assert!(here.piped("predict big.sbfc - -k 2 --scores", here.read("big.txt")) == expected);
    for level in sbfc::SimdLevel::available() {
        let run = |arguments| {
            here.command(arguments).env("SBFC_SIMD", level.name()).output().unwrap().stdout
        };
        assert!(run("train big.txt -o -") == here.read("big.sbfc"), "{}", level.name());
        assert!(
            run("predict big.sbfc big.txt -k 2 --scores") == expected.as_bytes(),
            "{}",
            level.name()
        );
    }
}

#[test]
fn predict_prints_top_labels_scores_and_thresholds() {
    let here = Scratch::new();
    let line = here.piped("predict topics.sbfc -k 9 --scores", "rain and wind\n");
    let fields: Vec<_> = line.trim_end().split('\t').collect();
    let scores: Vec<f64> =
        fields.iter().skip(1).step_by(2).map(|score| score.parse().unwrap()).collect();
    assert_eq!((fields[0], scores.len()), ("weather", 3));
    assert!(scores.is_sorted_by(|a, b| a >= b) && (scores.iter().sum::<f64>() - 1.0).abs() < 1e-5);

    let output = here.run("predict topics.sbfc -k 3 --threshold 0.3", "rain and wind\nzzz\n\n");
    assert_eq!(output.stdout, b"weather\n\n\n");
    assert!(String::from_utf8_lossy(&output.stderr).contains("2 records had no known feature"));
    here.refuses("predict topics.sbfc --threshold 65", "from 0 to 1");
}

#[test]
fn the_papers_rule_prints_raw_scores_and_refuses_thresholds() {
    let here = Scratch::new();
    let trained = here.run(
        "train -o paper.sbfc --method sbfc --ngrams 1",
        std::fs::read(fixture("paper-example.txt")).unwrap(),
    );
    assert!(String::from_utf8_lossy(&trained.stderr).contains("dropped 1 whose label occurs once"));
    assert_eq!(
        here.piped("predict paper.sbfc -k 2 --scores", "f2 f3\nf1 f4\n"),
        "atmosfera\t1.333333\tclima\t1.000000\natmosfera\t2.666667\tclima\t2.000000\n"
    );
    here.refuses("predict paper.sbfc --threshold 0.5", "a threshold is a probability");
}

#[test]
fn count_eval_and_inspect_report_what_they_read() {
    let here = Scratch::new();
    here.ok("count train.txt -o train.counts");
    here.piped("train -o again.sbfc", here.read("train.counts"));
    assert!(here.read("again.sbfc") == here.read("topics.sbfc"));

    let metrics = here.json("eval topics.sbfc test.txt --json");
    assert_eq!(
        (&metrics["records"], &metrics["accuracy"], &metrics["macro_f1"]),
        (&6.into(), &1.0.into(), &1.0.into())
    );
    assert_eq!(metrics["labels"]["sport"]["records"], 2);
    let model = here.json("inspect topics.sbfc --json");
    assert_eq!(
        (&model["method"], &model["ngrams"], &model["records"]),
        (&"tuned".into(), &2.into(), &30.into())
    );
    assert_eq!(model["bytes"], here.read("topics.sbfc").len());
    assert!(here.ok("inspect topics.sbfc").contains("all checksums match"));
}

#[test]
fn output_is_compressed_by_its_extension() {
    let here = Scratch::new();
    here.ok("predict topics.sbfc test.txt -o labels.txt.zst");
    assert_eq!(zstd::decode_all(&here.read("labels.txt.zst")[..]).unwrap(), LABELS.as_bytes());
    here.ok("predict topics.sbfc -o empty.gz");
    assert_eq!(
        std::io::read_to_string(flate2::read::GzDecoder::new(&here.read("empty.gz")[..])).unwrap(),
        ""
    );
    here.ok("train train.txt -o topics.sbfc.zst");
    assert_eq!(here.ok("predict topics.sbfc.zst test.txt"), LABELS);
}

#[test]
fn a_failed_run_leaves_every_file_as_it_was() {
    let here = Scratch::new();
    here.write("bad.txt", b"__label__a fine\n__label__b caf\xE9\n");
    here.write("empty.txt", "");
    here.write("labels.txt", "earlier");
    let before: Vec<_> = here.list(".").into_iter().map(|name| (here.read(&name), name)).collect();
    here.refuses("predict topics.sbfc bad.txt -o labels.txt", "bad.txt:2: ");
    here.refuses("train bad.txt -o topics.sbfc", "bad.txt:2: ");
    here.refuses("train empty.txt -o new.sbfc", "nothing to train on");
    here.refuses("train labels.txt -o new.sbfc", "no label");
    here.refuses("train train.txt missing.txt -o new.sbfc", "missing.txt");
    here.refuses("train train.txt -o ./train.txt", "also an input");
    here.refuses("train train.txt -o new.sbfc --ngrams 0", "--ngrams");
    here.refuses("predict topics.sbfc test.txt -o topics.sbfc", "also an input");
    here.refuses("predict test.txt topics.sbfc", "not an sbfc model");
    let stdin = std::fs::File::open(here.path("test.txt")).unwrap();
    assert!(
        !here
            .command("predict topics.sbfc -o test.txt")
            .stdin(stdin)
            .output()
            .unwrap()
            .status
            .success()
    );
    assert!(here.list(".").into_iter().map(|name| (here.read(&name), name)).eq(before));
}

#[test]
fn skipped_records_are_reported_even_when_quiet() {
    let output =
        Scratch::new().run("predict topics.sbfc -q --on-error skip", b"rain\n\xFF\ngoal\n");
    assert_eq!(output.stdout, b"weather\n\nsport\n");
    assert!(
        String::from_utf8_lossy(&output.stderr)
            .contains("skipped 1 bad record; the first is stdin:2")
    );
}

#[test]
fn explain_inspect_and_compare_say_why_and_how_well() {
    let here = Scratch::new();
    let explained = here.piped("explain topics.sbfc --top 1", "rain and butter in the wind\n");
    let lines: Vec<_> = explained.lines().filter(|line| !line.is_empty()).collect();
    let parts: f64 = lines[1..].iter().map(|line| line[..9].trim().parse::<f64>().unwrap()).sum();
    assert!(lines[0].starts_with("weather: ") && lines[2].ends_with("butter"), "{explained}");
    assert!((lines[0].rsplit(' ').next().unwrap().parse::<f64>().unwrap() - parts).abs() < 0.003);

    here.write("big.txt", corpus(1, 1500, 3).concat());
    let trained = here.run("train big.txt -o big.sbfc --max-size 20kB", "");
    assert!(
        String::from_utf8_lossy(&trained.stderr).contains("held-out accuracy")
            && here.read("big.sbfc").len() <= 20_000
    );
    let first = &here.json("inspect big.sbfc --json")["labels"][0];
    assert!(
        first["name"] == "c0"
            && first["strongest_features"][0].as_str().unwrap().starts_with("topic"),
        "{first}"
    );

    let compared = here.json("compare big.txt --methods svm,baseline --folds 3 --json");
    assert!(
        compared[0]["accuracy"].as_f64().unwrap()
            > compared[1]["accuracy"].as_f64().unwrap() + 0.15
    );
    here.refuses("compare test.txt --folds 50", "too few");
}

#[test]
fn a_report_shows_markup_as_text() {
    let here = Scratch::new();
    here.piped("train -o m.sbfc", "__label__<b>x rain\n__label__y goal\n");
    here.piped("eval m.sbfc --report r.html", "__label__y rain <script>alert(1)</script>\n");
    let page = String::from_utf8(here.read("r.html")).unwrap();
    assert!(page.contains("&#60;script&#62;alert(1)") && page.contains("&#60;b&#62;x"));
    assert!(!page.contains("<script") && !page.contains("<b>x"));
}

#[test]
fn labels_that_differ_only_in_their_spelling_are_pointed_out() {
    let here = Scratch::new();
    for (second, is_alike) in [("Café", true), ("cafe\u{301}", true), ("cafe", false)] {
        let output =
            here.run("train -q -o m.sbfc", format!("__label__café a\n__label__{second} b\n"));
        assert!(output.status.success());
        assert_eq!(String::from_utf8_lossy(&output.stderr).contains("separate classes"), is_alike);
    }
}

#[test]
fn temporary_space_that_cannot_be_used_is_named() {
    let here = Scratch::new();
    here.write("large.txt", corpus(1, 40_000, 30).concat());
    let mut command = here.command("train large.txt --max-memory 1MB --threads 2 -o m.sbfc");
    let output = command.env("TMPDIR", here.path("missing")).output().unwrap();
    let error = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.code() == Some(1) && error.lines().count() == 1, "{error}");
    assert!(error.contains("missing (TMPDIR") && !here.path("m.sbfc").exists(), "{error}");
}
