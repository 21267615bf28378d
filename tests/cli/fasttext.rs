//! fastText's models on the command line.

use crate::common::fixture;
use crate::scratch::Scratch;

fn with_models() -> Scratch {
    let here = Scratch::new();
    for name in ["topics.bin", "languages.ftz"] {
        here.write(name, std::fs::read(fixture("fasttext").join(name)).unwrap());
    }
    here
}

#[test]
fn every_command_gives_the_same_before_and_after_importing() {
    let here = with_models();
    here.ok("import topics.bin -o imported.sbfc");
    for command in [
        "predict {} test.txt -k 3 --scores",
        "eval {} train.txt",
        "explain {} test.txt",
        "inspect {} --json",
    ] {
        let direct = here.ok(&command.replace("{}", "topics.bin"));
        assert!(direct.contains("sport"), "{direct}");
        assert_eq!(direct, here.ok(&command.replace("{}", "imported.sbfc")));
    }
    assert!(here.ok("inspect topics.bin").contains("-dim 4 -loss softmax -wordNgrams 2"));
    here.refuses("import topics.bin -o topics.bin", "topics.bin");
    here.refuses("import test.txt -o other.sbfc", "not an sbfc model or a fastText one");
}

#[test]
fn fasttext_and_native_models_mix_in_one_pass() {
    let here = with_models();
    here.write("pages.jsonl", "{\"text\":\"a late\\ngoal\"}\n{\"text\":\"la banque\"}\n");
    let tags = |models: &str| -> Vec<serde_json::Value> {
        let lines = here.ok(&format!("tag {models} pages.jsonl"));
        lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    };
    let models = [("a", "languages.ftz"), ("b", "topics.sbfc"), ("c", "topics.bin")];
    let together = tags(&models.map(|(name, file)| format!("-m {name}={file}")).join(" "));
    assert_eq!(together[1]["a"]["label"], "fr");
    for (name, file) in models {
        let alone = tags(&format!("-m {name}={file}"));
        assert!(alone.iter().map(|it| &it[name]).eq(together.iter().map(|it| &it[name])));
    }
}
