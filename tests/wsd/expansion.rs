//! Expanded context.

use crate::folder;

/// The test contexts share no content word with training, and only the collection joins them.
#[test]
fn similar_documents_lend_their_words() {
    let scratch = folder();
    let sample = |instances: &[(&str, &str)]| {
        let instance = |(id, (sense, clue)): (usize, &(&str, &str))| {
            format!(
                "<instance id='{id}'><answer senseid='{sense}'/><context>{clue} the <head>bank</head></context></instance>"
            )
        };
        format!(
            "<lexelt item='bank'>{}</lexelt>",
            instances.iter().enumerate().map(instance).collect::<String>()
        )
    };
    scratch.write(
        "a.xml",
        sample(&[("money", "loan"), ("money", "cheque"), ("shore", "reeds"), ("shore", "boat")]),
    );
    scratch.write("b.xml", sample(&[("shore", "heron"), ("money", "mortgage")]));
    let documents =
        ["the loan cheque mortgage interest", "the reeds boat heron river", "the weather"];
    scratch.write("news.jsonl", documents.map(|it| format!("{{\"text\":\"{it}\"}}\n")).concat());
    scratch.refuses("wsd train a.xml --features umd-docexp -o m", "--collection");
    scratch.ok("wsd train a.xml --features umd-docexp --method svm --collection news.jsonl -o m");
    assert_eq!(
        scratch.ok("wsd tag m b.xml --collection news.jsonl"),
        "bank 0 shore\nbank 1 money\n"
    );
    assert_ne!(scratch.ok("wsd tag m b.xml"), "bank 0 shore\nbank 1 money\n");
}
