//! Writes each target's seeds to a folder of its own under the given one, and lists the targets.

// Its instrumented code calls into libFuzzer, although it does no fuzzing.
use libfuzzer_sys as _;

fn main() -> std::io::Result<()> {
    let corpus = std::path::PathBuf::from(std::env::args_os().nth(1).expect("a folder is given"));
    for target in sbfc_fuzz::targets() {
        let folder = corpus.join(target.name);
        std::fs::create_dir_all(&folder)?;
        for (number, seed) in (target.seeds)().iter().enumerate() {
            std::fs::write(folder.join(format!("seed-{number}")), seed)?;
        }
        println!("{}", target.name);
    }
    Ok(())
}
