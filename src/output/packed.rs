//! Writes the instance stream. `docs/file-formats.md` gives the layout.

use std::io;

use rustc_hash::FxHashMap;

use super::compress::zstd_frame;
use crate::container::PACKED;
use crate::features::parts::has_parts;
use crate::features::pieces::script_changes;
use crate::features::{Extractor, FeatureKind, FeatureSettings, Instance};
use crate::input::packed::{BlockHeader, BlockStart, Contents, MAX_BLOCK_BYTES};
use crate::record::Batch;
use crate::spill::arrays::{put, put_lists};
use crate::vector::simd::SimdLevel;
use crate::vector::slices::Lists;

fn zipped(lists: &Lists<u8>) -> io::Result<Vec<u8>> {
    let mut plain = Vec::new();
    put_lists(&mut plain, lists);
    if plain.len() > MAX_BLOCK_BYTES { Err(too_large()) } else { zstd::bulk::compress(&plain, 1) }
}

/// The texts that a block holds. Each run of ASCII white space becomes one space, so that the
/// stream does not show how the records were written; but a long record's bytes decide its parts.
fn texts(batch: &Batch, holds: Contents) -> Lists<u8> {
    let mut texts = Lists::default();
    for record in (0..batch.len()).filter(|_| holds != Contents::Bitmaps) {
        let (text, start) = (batch.text_of(record), texts.items.len());
        if holds == Contents::Text {
            texts.push(text);
            continue;
        }
        texts.items.extend_from_slice(text.trim_ascii());
        let (mut kept, mut after_space) = (start, false);
        for at in start..texts.items.len() {
            let (byte, is_space) = (texts.items[at], texts.items[at].is_ascii_whitespace());
            texts.items[kept] = if is_space { b' ' } else { byte };
            kept += usize::from(!(is_space & std::mem::replace(&mut after_space, is_space)));
        }
        texts.items.truncate(kept);
        texts.close();
    }
    texts
}

fn too_large() -> io::Error {
    io::Error::other("a record has too many features to pack. Lower --ngrams")
}

/// A batch as one block, in a zstd frame of its own. Its dictionary holds only its own features.
pub fn pack_block(settings: FeatureSettings, batch: &Batch, is_last: bool) -> io::Result<Vec<u8>> {
    let mut extractor = Extractor::new(settings, SimdLevel::current());
    let holds = match settings.kind {
        _ if has_parts(batch) => Contents::Text,
        FeatureKind::Text => Contents::Both,
        _ => Contents::Bitmaps,
    };
    let mut blank = Batch::default();
    if holds == Contents::Text {
        (0..batch.len()).for_each(|_| blank.end_record(0, &[]));
    }
    extractor.extract_named(if holds == Contents::Text { &blank } else { batch });
    let (mut dictionary, mut names, mut group_ids) =
        (Lists::<u64>::default(), Lists::default(), Vec::new());
    for (group, keys) in extractor.groups().iter().enumerate() {
        let mut known = FxHashMap::with_capacity_and_hasher(keys.all().len(), Default::default());
        let id = |(position, &key): (usize, &u64)| {
            *known.entry(key).or_insert_with(|| {
                extractor.name(batch, group, position, &mut names.items);
                names.close();
                dictionary.items.push(key);
                dictionary.items.len() as u32 - 1
            })
        };
        group_ids.push(keys.all().iter().enumerate().map(id).collect::<Vec<u32>>());
        dictionary.close();
    }

    let (mut labels, mut label_ids, mut record_labels) =
        (Vec::new(), FxHashMap::default(), Lists::<u32>::default());
    let (mut bitmaps, mut ids) = (Vec::new(), Vec::new());
    for record in 0..batch.len() {
        for label in batch.labels(record) {
            record_labels.items.push(*label_ids.entry(label).or_insert_with(|| {
                labels.push(label.to_owned());
                labels.len() as u32 - 1
            }));
        }
        record_labels.close();
        ids.clear();
        ids.extend(
            extractor
                .groups()
                .iter()
                .zip(&group_ids)
                .flat_map(|(keys, ids)| &ids[keys.range(record)]),
        );
        ids.sort_unstable();
        Instance::from_sorted_iter(ids.iter().copied())
            .map_err(io::Error::other)?
            .serialize_into(&mut bitmaps)?;
    }

    let mut contents = Vec::new();
    let header = BlockHeader {
        features: settings,
        labels,
        weights: batch.weights().to_vec(),
        holds,
        changes_script: !script_changes(extractor.tokens(), u32::MAX as usize).is_empty(),
    };
    put(&mut contents, &serde_json::to_vec(&header)?);
    put_lists(&mut contents, &dictionary);
    // Names and texts are often not read, so they are compressed apart and then cost little.
    put(&mut contents, &zipped(&names)?);
    put_lists(&mut contents, &record_labels);
    put(
        &mut contents,
        &batch.faults().iter().map(|&(record, _)| record as u32).collect::<Vec<_>>(),
    );
    let records = || 0..batch.len();
    put(&mut contents, &Vec::from_iter(records().map(|record| extractor.length(batch, record))));
    put(&mut contents, &zipped(&texts(batch, holds))?);
    let len = contents.len() + bitmaps.len();
    if len > MAX_BLOCK_BYTES - size_of::<BlockStart>() {
        return Err(too_large());
    }
    let start = BlockStart {
        magic: PACKED.magic,
        version: PACKED.version as u16,
        is_last: is_last.into(),
        len: len as u32,
    };
    // Keys and names do not compress further, and entropy-coding the rest saves little and slows
    // reading. A negative level leaves that step out.
    zstd_frame(&[bytemuck::bytes_of(&start), &contents, &bitmaps].concat(), -1)
}
