//! Each stage by itself, on one thread: `SBFC_DATA=… cargo bench`.

use std::hint::black_box;
use std::num::NonZeroUsize;
use std::time::Duration;

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use sbfc::{
    FeatureOptions, FitOptions, Input, Model, Output, PredictOptions, RunOptions, Stage,
    StageTimes, TrainOptions,
};

const SETS: [&str; 3] = ["imdb", "agnews_part", "ntrex_langid"];

fn stored(set: &str, part: &str) -> Vec<u8> {
    let data = std::env::var("SBFC_DATA").expect("SBFC_DATA names the data folder");
    std::fs::read(format!("{data}/text/{set}/{part}.txt.zst"))
        .expect("the set is in the data folder")
}

fn plain(set: &str, part: &str) -> Vec<u8> {
    zstd::decode_all(&stored(set, part)[..]).unwrap()
}

fn one_thread() -> RunOptions {
    RunOptions { threads: NonZeroUsize::new(1), ..Default::default() }
}

/// Benchmarks the time that `job` spends in each of `stages`, as the real pipeline runs it.
fn by_stage(
    criterion: &mut Criterion,
    name: String,
    bytes: usize,
    stages: &[Stage],
    job: impl Fn(),
) {
    let mut group = criterion.benchmark_group(name);
    group.throughput(Throughput::BytesDecimal(bytes as u64)).sample_size(10);
    group.warm_up_time(Duration::from_millis(100)).measurement_time(Duration::from_millis(500));
    for stage in stages {
        let once = |_| Duration::from_secs_f64(StageTimes::measure(1, &job).1.stages[stage]);
        group.bench_function(stage.to_string(), |bencher| {
            bencher.iter_custom(|runs| (0..runs).map(once).sum())
        });
    }
}

fn stages(criterion: &mut Criterion) {
    for set in SETS {
        let (train, test) = (plain(set, "train"), String::from_utf8(plain(set, "test")).unwrap());
        let (train_bytes, inputs) = (train.len(), [Input::bytes(train)]);
        let train = || sbfc::train(&inputs, &TrainOptions::default(), &one_thread()).unwrap().model;
        by_stage(
            criterion,
            format!("train/{set}"),
            train_bytes,
            &[Stage::Count, Stage::Merge, Stage::Fit],
            || drop(train()),
        );

        let (model, corpus) = (train(), [Input::bytes(stored(set, "test"))]);
        let stages = [Stage::Decompress, Stage::Parse, Stage::Features, Stage::Score];
        by_stage(criterion, format!("predict/{set}"), test.len(), &stages, || {
            model
                .predict(
                    &corpus,
                    Output::writer(std::io::sink()),
                    &PredictOptions::default(),
                    &one_thread(),
                )
                .unwrap();
        });
    }
}

fn one_record(criterion: &mut Criterion) {
    let inputs = [Input::bytes(stored("agnews_part", "train"))];
    let (counts, _) = sbfc::count(&inputs, &FeatureOptions::default(), &one_thread()).unwrap();
    let bytes = counts.fit(&FitOptions::default()).unwrap().to_bytes();
    criterion.bench_function("model/verify", |bencher| {
        bencher.iter(|| Model::from_bytes(&bytes).unwrap())
    });

    let model = Model::from_bytes(&bytes).unwrap();
    let (mut classifier, text) =
        (model.classifier(), "Shares fell on Monday as oil prices rose to a new record high.");
    let instance = classifier.instance(text).unwrap();
    criterion.bench_function("record/text", |bencher| {
        bencher.iter(|| classifier.classify(black_box(text)).unwrap().best())
    });
    criterion.bench_function("record/bitmap", |bencher| {
        bencher.iter(|| classifier.score(black_box(&instance)).best())
    });
}

criterion_group!(benches, stages, one_record);
criterion_main!(benches);
