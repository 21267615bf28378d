//! Stored files: every kind of model, counts and packed streams.

use std::num::NonZeroUsize;
use std::sync::LazyLock;

use sbfc::{FitOptions, Format, Method, Model, Output, PredictOptions, RunOptions, TrainOptions};

use crate::sections::{self, Stored};
use crate::{Target, fixture, fixtures, input, options};

const TEXT: &str =
    "__label__a rain and wind\n__label__b a late goal\n__label__a cold rain\n__label__b the goal\n";
const COLUMNS: &str = "a,b,c,left\nb,a,c,right\na,a,d,left\nb,b,d,right\n";
const NUMBERS: &str = "text,n\nrain and wind,1\na late goal,4.5\ncold rain,2\nthe goal,3\n";

pub const TARGETS: &[Target] = &[
    Target {
        name: "models",
        run: |bytes| _ = sections::changed(&MODELS, bytes).map(|file| use_model(&file)),
        seeds: || sections::seeds(&MODELS),
    },
    Target {
        name: "imported",
        run: |bytes| _ = sections::changed(&IMPORTED, bytes).map(|file| use_model(&file)),
        seeds: || sections::seeds(&IMPORTED),
    },
    Target { name: "fasttext", run: use_model, seeds: fasttext_files },
    Target { name: "counts", run: use_counts, seeds: || sections::seeds(&COUNTS) },
    Target { name: "packed", run: use_packed, seeds: packed_streams },
];

fn method(method: Method) -> TrainOptions {
    TrainOptions { fit: FitOptions { method, ..Default::default() }, ..Default::default() }
}

fn of_numbers() -> RunOptions {
    let mut run = options();
    run.read.target_field = Some("n".into());
    run
}

fn trained(records: &str, what: TrainOptions, run: &RunOptions) -> Model {
    sbfc::train(&[input(records)], &what, run).expect("the records are good").model
}

/// Those of earlier releases, and one of today's for each engine, layout of rows and link.
static MODELS: LazyLock<Vec<Stored>> = LazyLock::new(|| {
    let classes = |count: usize| {
        (0..2 * count).map(|at| format!("__label__{} rain w{at}\n", at / 2)).collect::<String>()
    };
    let (mut columns, mut negatives) = (options(), options());
    (columns.read.format, negatives.read.negatives) = (Some(Format::Timbl), true);
    let rules =
        [Method::Tuned, Method::Svm, Method::Nb, Method::Sbfc, Method::Knn, Method::Baseline];
    let models = rules.map(|rule| trained(TEXT, method(rule), &options())).into_iter().chain([
        trained(&classes(5), Default::default(), &options()),
        trained(&classes(40), Default::default(), &options()),
        trained(&format!("{TEXT}a late wind\n"), Default::default(), &negatives),
        trained(COLUMNS, method(Method::Knn), &columns),
        trained(NUMBERS, Default::default(), &of_numbers()),
    ]);
    models
        .map(|model| model.to_bytes())
        .chain(fixtures("formats", ".sbfc"))
        .map(Stored::new)
        .collect()
});

fn fasttext_files() -> Vec<Vec<u8>> {
    [fixtures("fasttext", ".bin"), fixtures("fasttext", ".ftz")].concat()
}

static IMPORTED: LazyLock<Vec<Stored>> = LazyLock::new(|| {
    let import = |file: Vec<u8>| Model::from_bytes(&file).expect("the file is good").to_bytes();
    fasttext_files().into_iter().map(import).map(Stored::new).collect()
});

/// A model that opens must answer any text, and a probability must be a number.
fn use_model(file: &[u8]) {
    let Ok(model) = Model::from_bytes(file) else { return };
    model.describe();
    let (mut classifier, mut classes) = (model.classifier(), Vec::new());
    for text in ["", "rain and a late goal w3", "1=a\n2=a\n3=c", "le vent 語 xq"] {
        if let Ok(scores) = classifier.classify(text) {
            scores.labels(&mut classes);
            assert!(!scores.score(scores.best()).is_nan(), "a score is not a number");
        }
    }
    let _ = classifier.explain("cold rain");
    model.strongest_features(1);
    let what = PredictOptions { k: NonZeroUsize::new(3), scores: true, ..Default::default() };
    let page = input("the rain and the goal ".repeat(80));
    let _ = model.predict(&[page], Output::writer(std::io::sink()), &what, &options());
}

static COUNTS: LazyLock<Vec<Stored>> = LazyLock::new(|| {
    let counted = |(records, run): (Vec<u8>, RunOptions)| {
        let (counts, mut file) =
            (sbfc::count(&[input(records)], &Default::default(), &run), Vec::new());
        counts
            .and_then(|counts| counts.0.write(Output::writer(&mut file)))
            .expect("the records are good");
        file
    };
    let today = [(fixture("train.txt"), options()), (NUMBERS.into(), of_numbers())].map(counted);
    today.into_iter().chain(fixtures("formats", ".counts")).map(Stored::new).collect()
});

fn use_counts(bytes: &[u8]) {
    let Some(file) = sections::changed(&COUNTS, bytes) else { return };
    let rule = [Method::Tuned, Method::Tuned, Method::Nb, Method::Sbfc][usize::from(bytes[0] >> 6)];
    let _ = sbfc::train(&[input(file)], &method(rule), &options());
}

/// A packed stream's only checksums are zstd's, and it is read without zstd too.
fn packed_streams() -> Vec<Vec<u8>> {
    let pack = |records: &str| {
        let mut stream = Vec::new();
        let packed = sbfc::pack(
            &[input(records)],
            Output::writer(&mut stream),
            &Default::default(),
            &options(),
        );
        packed.expect("the records are good");
        zstd::decode_all(&stream[..]).expect("it was just written")
    };
    let long = format!("__label__a {}\n", "rain ".repeat(400));
    [vec![pack(TEXT), pack(&long)], fixtures("formats", ".pack")].concat()
}

fn use_packed(stream: &[u8]) {
    static MODEL: LazyLock<Model> = LazyLock::new(|| trained(TEXT, Default::default(), &options()));
    let records = [input(stream)];
    if MODEL.evaluate(&records, &options()).is_ok() {
        let _ = sbfc::count(&records, &Default::default(), &options());
    }
}
