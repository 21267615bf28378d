//! Jobs on a bucket in memory, and reads from a server that fails.

use std::collections::BTreeMap;
use std::io::{self, Read, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use bytes::Bytes;
use futures_util::future::BoxFuture;
use futures_util::{StreamExt, TryStreamExt};
use object_store::list::{PaginatedListOptions, PaginatedListResult};
use object_store::memory::InMemory;
use object_store::{ListResult, ObjectStore};
use proptest::prelude::*;

use super::clients::{Client, Page};
use super::download::{self, Origin, Response};
use super::hub::HubPath;
use super::retry::{Attempt, Failure};
use crate::storage::{self, Contents};
use crate::{Counts, Input, Model, Output, TagOptions, TagSummary};

/// Short, so that a few objects take several.
const PAGE: usize = 7;

impl Client for InMemory {
    fn page<'a>(&'a self, prefix: &'a str, options: PaginatedListOptions) -> Page<'a> {
        Box::pin(async move {
            let mut objects: Vec<_> = self.list(None).try_collect().await?;
            let after = options.page_token.unwrap_or_default();
            objects.retain(|it| {
                it.location.as_ref().starts_with(prefix) && *it.location.as_ref() > *after
            });
            objects.truncate(options.max_keys.unwrap_or(PAGE));
            let page_token = objects.last().map(|last| last.location.to_string());
            let result =
                ListResult { objects, common_prefixes: Vec::new(), extensions: Default::default() };
            Ok(PaginatedListResult { result, page_token })
        })
    }

    fn keys(&self) -> &'static str {
        ""
    }
}

pub fn bucket(name: &str) -> Arc<dyn Client> {
    static BUCKETS: Mutex<BTreeMap<String, Arc<InMemory>>> = Mutex::new(BTreeMap::new());
    BUCKETS.lock().unwrap().entry(name.into()).or_default().clone()
}

fn put(path: impl AsRef<Path>, bytes: impl Into<Bytes>) {
    Output::file(path, &[]).unwrap().finish_with(bytes).unwrap();
}

/// The files of a tree, but for markers.
fn tree(folder: &Path) -> Vec<(PathBuf, Vec<u8>)> {
    let entries = storage::list(folder, |within| !within.ends_with(".sbfc")).unwrap();
    let files = entries.into_iter().filter(|(_, stat)| stat.file_len().is_some());
    files
        .map(|(within, _)| (within.clone(), storage::read(&folder.join(within)).unwrap()))
        .collect()
}

const LABELLED: &str =
    "__label__wet rain\n__label__dry sun\n__label__wet rain too\n__label__dry sun too\n";

fn model() -> Model {
    crate::train(&[Input::bytes(LABELLED)], &Default::default(), &Default::default()).unwrap().model
}

fn tag(input: &Path, output: &Path, what: &TagOptions) -> crate::Result<TagSummary> {
    let (models, inputs) = ([("m".into(), model())], [Input::Path(input.into())]);
    crate::tag(&models, &inputs, Some(output), what, &Default::default())
}

fn shard(number: usize, records: usize) -> String {
    let record = |n| format!("{{\"text\":\"{} {number}\"}}\n", ["rain", "sun"][n % 3 % 2]);
    (0..records).map(record).collect()
}

#[test]
fn a_job_on_a_bucket_gives_the_bytes_that_it_gives_on_a_disk() {
    let disk = tempfile::tempdir().unwrap();
    let roots = [disk.path(), Path::new("memory://job")];
    for root in roots {
        for n in 0..20 {
            let name = format!("in/k={}/{n}.jsonl{}", n % 3, ["", ".gz", ".zst"][n % 3]);
            put(root.join(name), shard(n, n * 10));
        }
        // It takes several ranges to read, and several parts to write.
        put(root.join("in/large.jsonl"), shard(0, 300_000));
        put(root.join("in-other/a.jsonl"), shard(0, 1));
        put(root.join("in/_temporary/0/a.jsonl"), shard(0, 1));
    }
    let split = TagOptions { split: Some(String::new()), ..Default::default() };
    for (name, what) in [("plain", TagOptions::default()), ("split", split)] {
        let [on_disk, in_bucket] = roots.map(|root| {
            let (input, output) = (root.join("in"), root.join(name));
            let part = TagOptions { part: "1/2".parse().ok(), ..what.clone() };
            assert_eq!(tag(&input, &output, &part).unwrap().shards_done, 10);
            let whole = tag(&input, &output, &what).unwrap();
            assert_eq!((whole.shards_done, whole.shards_skipped, whole.records), (11, 10, 301_900));
            whole.check().unwrap();
            tree(&output)
        });
        assert!(on_disk == in_bucket && on_disk.len() > 20);
    }
}

#[test]
fn a_bucket_has_the_guards_of_a_disk() {
    let [en, de, out] = ["en", "de", "out"].map(|name| Path::new("memory://guards").join(name));
    [&en, &de].iter().zip(0..).for_each(|(folder, n)| put(folder.join("0.jsonl"), shard(n, 5)));
    put(en.join("1.jsonl"), shard(1, 5));
    let refusal =
        |input, output: &Path| tag(input, output, &Default::default()).unwrap_err().to_string();
    assert!(refusal(&en, &en.join("tagged")).contains("inside the input tree"));
    assert!(refusal(&en, &de).contains("--force"));
    tag(&en, &out, &Default::default()).unwrap();
    assert!(refusal(&de, &out).contains("holds the results for"));

    put(en.join("0.jsonl"), shard(7, 5));
    storage::remove(&en.join("1.jsonl")).unwrap();
    let summary = tag(&en, &out, &Default::default()).unwrap();
    assert_eq!(summary.other_files, ["memory://guards/out/1.jsonl"]);
    assert!(summary.shards_done == 1 && summary.check().is_err());
}

#[test]
fn models_and_counts_are_kept_in_buckets() {
    let inputs = [Input::bytes(LABELLED)];
    let (counts, _) = crate::count(&inputs, &Default::default(), &Default::default()).unwrap();
    counts.save("memory://stored/counts/0.counts").unwrap();
    assert_eq!(Counts::open("memory://stored/counts/0.counts").unwrap().records(), 4);
    let inputs = Input::Path("memory://stored/counts".into()).expand().unwrap();
    let trained = crate::train(&inputs, &Default::default(), &Default::default()).unwrap().model;
    trained.save("memory://stored/m.sbfc.zst").unwrap();
    assert!(Model::open("memory://stored/m.sbfc.zst").unwrap().to_bytes() == model().to_bytes());
}

#[test]
fn an_upload_is_seen_only_once_it_is_finished() {
    let path = Path::new("memory://unseen/file");
    for len in [0, 100, 3 << 20, 16 << 20] {
        put(path, "old");
        let bytes: Vec<u8> = (0..len).map(|at: usize| (at % 251) as u8).collect();
        let start = || {
            let mut output = Output::file(path, &[]).unwrap();
            output.write_all(&bytes).map(|()| output).unwrap()
        };
        drop(start());
        let output = start();
        assert_eq!(storage::read(path).unwrap(), b"old");
        output.finish().unwrap();
        assert!(storage::read(path).unwrap() == bytes);
    }
}

/// Serves `bytes`, and breaks its answers after the lengths in `cuts`, in turn.
struct Unreliable {
    bytes: Bytes,
    cuts: Vec<usize>,
    has_ranges: bool,
    /// The request from which on the object has another version.
    changes_at: u64,
    requests: AtomicU64,
}

impl Unreliable {
    fn new(len: usize, cuts: Vec<usize>, has_ranges: bool) -> Self {
        let bytes = (0..len).map(|at| (at % 251) as u8).collect();
        Self { bytes, cuts, has_ranges, changes_at: u64::MAX, requests: 0.into() }
    }

    fn read(self) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        download::open(self, "file".as_ref())?.into_blocks().read_to_end(&mut bytes).map(|_| bytes)
    }
}

impl Origin for Unreliable {
    fn get(&self, range: Range<u64>) -> BoxFuture<'_, Attempt<Response>> {
        let (request, len) = (self.requests.fetch_add(1, Relaxed), self.bytes.len());
        let range = if self.has_ranges {
            range.start as usize..len.min(range.end as usize)
        } else {
            0..len
        };
        let mut bytes = self.bytes.slice(range);
        let cut = self.cuts.get(request as usize).filter(|&&cut| cut < bytes.len());
        bytes.truncate(cut.copied().unwrap_or(len));
        // An odd cut is a clean end that comes too early.
        let failure = cut.filter(|&cut| cut % 2 == 0).map(|_| Err(Failure::transient("cut")));
        let response = Response {
            len: Some(len as u64),
            version: Some((request >= self.changes_at).to_string()),
            is_range: self.has_ranges,
            body: futures_util::stream::iter([Ok(bytes)].into_iter().chain(failure)).boxed(),
        };
        Box::pin(async { Ok(response) })
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 24,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn a_read_that_breaks_goes_on_from_where_it_was(
        len in 0..10usize << 20,
        cuts in proptest::collection::vec(0..3usize << 20, 0..10),
        has_ranges: bool,
    ) {
        let server = Unreliable::new(len, cuts, has_ranges);
        let expected = server.bytes.clone();
        prop_assert!(server.read().unwrap() == expected);
    }
}

#[test]
fn a_read_never_joins_two_versions_and_never_tries_for_ever() {
    for has_ranges in [true, false] {
        let changing =
            Unreliable { changes_at: 1, ..Unreliable::new(3 << 20, vec![2 << 20], has_ranges) };
        assert!(
            changing.read().unwrap_err().to_string().contains("changed while it was being read")
        );
        let broken = Unreliable::new(100, vec![0; 100], has_ranges);
        assert!(broken.read().unwrap_err().to_string().contains("after 12 tries"));
    }
}

#[test]
fn a_range_is_fetched_without_what_lies_around_it() {
    let server = Unreliable::new(9 << 20, Vec::new(), true);
    let bytes = server.bytes.clone();
    let Ok(Contents::Remote(object)) = download::open(server, "a.parquet".as_ref()) else {
        panic!()
    };
    for range in [0..0, 10..20, 4000..5000, 1 << 20..9 << 20] {
        let pieces = object.pieces(range.start as u64..range.end as u64);
        assert!(pieces.collect::<io::Result<Vec<_>>>().unwrap().concat() == bytes[range]);
    }
}

#[test]
fn names_on_the_hub_are_read_as_its_file_system_reads_them() {
    for (name, expected) in [
        ("a/b/model.bin", ("models", "b", "main", "model.bin")),
        ("models/a/b@v1/x/y", ("models", "b", "v1", "x/y")),
        ("datasets/a/b/", ("datasets", "b", "main", "")),
        (
            "datasets/a/b@refs/convert/parquet/en/0.parquet",
            ("datasets", "b", "refs/convert/parquet", "en/0.parquet"),
        ),
        ("datasets/a/b@refs%2Fpr%2F3/data", ("datasets", "b", "refs/pr/3", "data")),
    ] {
        let path = HubPath::parse(name).unwrap();
        assert_eq!((path.kind, &path.name[..], &path.revision[..], &path.within[..]), expected);
    }
    for name in ["a", "a/b/../../c", "a/b@../c", "a//b"] {
        assert!(HubPath::parse(name).is_err(), "{name}");
    }
}
