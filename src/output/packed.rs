//! Writes the instance stream. `docs/file-formats.md` gives the layout.

use std::io;

use rustc_hash::FxHashMap;

use super::compress::zstd_frame;
use crate::container::PACKED;
use crate::features::{Extractor, FeatureSettings, Instance};
use crate::input::packed::{BlockHeader, BlockStart, MAX_BLOCK_BYTES};
use crate::record::Batch;
use crate::spill::arrays::{put, put_lists};
use crate::vector::simd::SimdLevel;
use crate::vector::slices::Lists;

/// A batch as one block, in a zstd frame of its own. Its dictionary holds only its own features.
pub fn pack_block(settings: FeatureSettings, batch: &Batch, is_last: bool) -> io::Result<Vec<u8>> {
    let mut extractor = Extractor::new(settings, SimdLevel::current());
    extractor.extract_named(batch);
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

    let mut plain_names = Vec::new();
    put_lists(&mut plain_names, &names);
    let mut contents = Vec::new();
    let header = BlockHeader { features: settings, labels, weights: batch.weights().to_vec() };
    put(&mut contents, &serde_json::to_vec(&header)?);
    put_lists(&mut contents, &dictionary);
    // Only training reads names, so they are compressed apart and cost classifying little.
    put(&mut contents, &zstd::bulk::compress(&plain_names, 1)?);
    put_lists(&mut contents, &record_labels);
    put(
        &mut contents,
        &batch.faults().iter().map(|&(record, _)| record as u32).collect::<Vec<_>>(),
    );
    let len = contents.len() + bitmaps.len();
    if len.max(plain_names.len()) > MAX_BLOCK_BYTES - size_of::<BlockStart>() {
        return Err(io::Error::other("a record has too many features to pack. Lower --ngrams"));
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
