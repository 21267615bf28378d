//! The sense model's file.

use sbfc::wsd::SenseModel;

use crate::{folder, text};

/// This also pins the keys of the features.
#[test]
fn a_file_of_each_version_tags_as_it_did() {
    let scratch = folder();
    for version in ["v1", "v2"] {
        let expected = text(&scratch, &format!("{version}.expected"));
        assert_eq!(scratch.ok(&format!("wsd tag {version}.senses test.conllu")), expected);
        assert_eq!(scratch.json(&format!("inspect {version}.senses --json"))["words"], 3);
    }
}

#[test]
fn a_damaged_file_or_one_of_another_kind_is_refused() {
    let scratch = folder();
    let whole = scratch.read("m");
    for at in (0..whole.len()).step_by(97) {
        let mut flipped = whole.clone();
        flipped[at] ^= 4;
        for bytes in [&flipped[..], &whole[..at]] {
            scratch.write("bad", bytes);
            assert!(SenseModel::open(scratch.path("bad")).is_err(), "{at}");
        }
    }
    scratch.refuses("wsd tag topics.sbfc test.xml", "this is a model, not a");
    scratch.refuses("predict m test.txt", "word-sense model");
}
