//! The libFuzzer program. `SBFC_FUZZ_TARGET` names its target.
#![no_main]

use std::sync::LazyLock;

use sbfc_fuzz::{Target, targets};

static TARGET: LazyLock<&Target> = LazyLock::new(|| {
    let name = std::env::var("SBFC_FUZZ_TARGET").unwrap_or_default();
    targets().find(|target| target.name == name).expect("SBFC_FUZZ_TARGET names a target")
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| (TARGET.run)(bytes));
